"""Results by sample, in real Chromium and over HTTP."""

import tomllib

from playwright.sync_api import expect

from tests.web.actions import choose_sheet, press, stored

EXPORT = "Sample ID,Analyte,Result,Units\nS-1,Yield,81.5,%\nS-1,Impurity,<0.05,\nBlank,Yield,0,%\n"


def test_an_export_from_its_proposed_keys_to_its_results(reactor, file, page, server, robot):
    robot.post("/api/suggest", json={"n": 2}).raise_for_status()
    page.goto(server.link)
    choose_sheet(page, EXPORT)
    message = page.locator("form[name=sheet] .message")
    expect(message).to_contain_text("the analytes under 'Analyte'")
    press(page, "Change the plan, and read it so")
    expect(message).to_contain_text("no run is named 'S-1'")
    long = {"name": "Analyte", "value": "Result", "unit": "Units"}
    assert tomllib.loads(file.read_text(encoding="utf-8"))["sheet"] == {"id": "Sample ID", "long": long}

    page.get_by_label("Sample ID of run 2").fill("S-1")
    press(page, "Save the results")
    expect(page.get_by_text("Updated run 2.")).to_be_visible()
    choose_sheet(page, EXPORT)
    expect(message).not_to_contain_text("named 'S-1'")
    press(page, "Leave those samples out")
    press(page, "Record the sheet")
    expect(page.get_by_text("Recorded run 2.")).to_be_visible()
    assert stored(robot, "Sample ID", "yield", "impurity") == [(None, None, None), ("S-1", 81.5, 0.05)]


def test_the_plan_shows_and_changes_the_keys(reactor, file, robot):
    file.write_text(
        reactor + '[sheet]\nlong = { name = "Test", value = "Value", at = "h" }\n', encoding="utf-8"
    )
    plan = robot.get("/api/plan").json()
    assert (plan["form"]["long_name"], plan["form"]["long_at"]) == ("Test", "h")
    refused = robot.put("/api/plan", json=plan | {"form": plan["form"] | {"long_value": ""}})
    assert [fault["field"] for fault in refused.json()["faults"]] == ["long_value"]
    robot.put(
        "/api/plan", json=plan | {"form": plan["form"] | {"long_at": "", "id": "Vial"}}
    ).raise_for_status()
    sheet = tomllib.loads(file.read_text(encoding="utf-8"))["sheet"]
    assert sheet == {"long": {"name": "Test", "value": "Value"}, "id": "Vial"}
