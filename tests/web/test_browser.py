"""Whole rounds in real Chromium, with no terminal."""

import re

from playwright.sync_api import expect

from tests.web.actions import choose_sheet, fill_in, paste, press


def drop_sheet(page, text):
    page.evaluate(
        """(text) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "dropped.csv"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        text,
    )


def test_a_whole_round(page, server, robot):
    page.goto(server.link)
    parameters = page.get_by_role("group", name="Parameter")
    outcomes = page.get_by_role("group", name="Outcome")
    fill_in(parameters.nth(0), Name="temperature", Unit="°C", From="150", To="50")
    fill_in(parameters.nth(1), Name="pressure", From="20", To="80")
    fill_in(outcomes.nth(0), Name="yield")
    press(page, "Add an outcome")
    fill_in(outcomes.nth(1), Name="energy", At_most="200")
    for row, goal in zip(outcomes.all(), ("Maximize", "Minimize"), strict=True):
        row.get_by_role("combobox", name="Goal").select_option(goal)
    press(page, "Create the campaign")
    expect(parameters.nth(0).locator(".fault")).to_be_visible()
    fill_in(parameters.nth(0), From="50", To="150")
    press(page, "Create the campaign")

    page.get_by_label("How many").fill("6")
    press(page, "Suggest runs")
    expect(page.get_by_text("Runs 1 to 6 are in the table")).to_be_visible()
    paste(page.get_by_label("yield of run 1"), "60\t100\r\n70\tlots\r\n")
    page.get_by_label("status of run 3").select_option("failed")
    press(page, "Save the results")
    expect(page.get_by_label("energy of run 2")).to_have_accessible_description(re.compile("lots"))
    page.reload()
    expect(page.get_by_label("yield of run 2")).to_have_value("70")
    page.get_by_label("energy of run 2").fill("120,5")
    press(page, "Save the results")
    expect(page.get_by_text("3 runs waiting")).to_be_visible()

    choose_sheet(page, "run,yield,energy\n4,80,150\n5,high,160\n6,50,170\n")
    expect(page.locator(".message.error")).to_contain_text("high")
    assert robot.get("/api/runs?status=pending").json()["total"] == 3
    drop_sheet(page, "run,yield,energy\n4,80,150\n5,90,260\n6,50,170\n")
    press(page, "Record the sheet")
    expect(page.get_by_text("No run is waiting")).to_be_visible()

    page.get_by_text("Paste a table").click()
    page.get_by_label("Cells copied").fill("run\tyield\n6\t55\n")
    press(page, "Check")
    press(page, "Replace the stored values")
    expect(page.get_by_text("corrected from 50 to 55")).to_be_visible()

    page.get_by_role("link", name="Results", exact=True).click()
    front = page.get_by_role("region", name="The best runs").get_by_role("rowheader")
    expect(front).to_have_count(3)
    assert sorted(front.all_inner_texts()) == ["1", "2", "4"]
    for figure in page.locator("figure").all():
        figure.scroll_into_view_if_needed()
        expect(figure.locator(".main-svg").first).to_be_visible()
    expect(page.locator("[data-figure=front] .point").first).to_be_attached()

    page.get_by_role("link", name="Next runs").click()
    press(page, "Suggest runs")
    expect(page.get_by_role("columnheader", name="Chance of meeting the limits")).to_be_visible()
    expect(page.locator("[data-run='7']")).to_contain_text("expect")
    page.get_by_role("link", name="API for lab robots").click()
    expect(page.get_by_role("heading", name="/api/suggest")).to_be_visible()


def test_from_a_sheet_to_a_correction_a_prediction_and_an_edit(page, server, robot, file):
    page.goto(server.link)
    rows = "".join(
        f"{t},{s},{t / 2 + 5 * (s == 'THF')}\n" for t in (60, 83, 100, 120) for s in ("MeOH", "THF")
    )
    drop_sheet(page, "temperature (°C),solvent,yield (%)\n" + rows)
    page.get_by_label("yield (%)").select_option("Maximize")
    press(page, "Create the campaign")

    page.get_by_role("link", name="All runs").click()
    page.get_by_role("link", name="2", exact=True).click()
    page.get_by_label("yield").fill("35.5")
    press(page, "Save the correction")
    expect(page.get_by_role("region", name="History of the run")).to_contain_text("35.5")

    for status in ("cancelled", "done"):
        page.get_by_label("Status").select_option(status)
        press(page, "Save the correction")
        expect(page.locator(".status")).to_have_text(status)
        page.wait_for_load_state()

    page.get_by_role("link", name="What if").click()
    page.get_by_role("textbox", name="temperature").fill("hot")
    expect(page.locator(".fault")).to_contain_text("hot")
    page.get_by_role("textbox", name="temperature").fill("90")
    expected = robot.post("/api/predict", json={"rows": [{"temperature": 90, "solvent": "THF"}]}).json()[
        "rows"
    ][0]
    expect(page.locator("#prediction")).to_contain_text(f"{expected['yield_predicted']:#.4g} ±")

    page.get_by_role("link", name="Plan", exact=True).click()
    page.get_by_role("link", name="Edit it as text").click()
    page.get_by_role("textbox").fill("repeats = true\n" + file.read_text(encoding="utf-8"))
    press(page, "Save the file")
    expect(page.locator(".message.success")).to_be_visible()
    assert file.read_text(encoding="utf-8").startswith("repeats = true")


def test_names_and_notes_stay_text(page, server, robot, file):
    markup = "<img src=x class=injected>'\"</textarea>"
    form = {
        "parameters": [
            {"name": f"a{markup}", "low": 0, "high": 1, "unit": markup},
            {"name": "b", "kind": "categories", "levels": f"{markup}\nplain"},
        ],
        "outcomes": [{"name": f"y{markup}"}],
    }
    robot.post("/api/setup/form", json=form).raise_for_status()
    rows = [
        {f"a{markup}": i / 9, "b": markup, f"y{markup}": i, "note": markup, markup: markup} for i in range(9)
    ]
    robot.post("/api/record", json={"rows": rows}).raise_for_status()
    robot.post("/api/suggest", json={}).raise_for_status()
    page.goto(server.link)
    drawn = {
        "/": ".grid",
        "/results": ".main-svg",
        "/what-if": "[data-settings]",
        "/runs": "table",
        "/run?number=1": "form",
    }
    for path, last in (drawn | {"/file": "textarea"}).items():
        page.goto(server.address + path)
        page.mouse.wheel(0, 600)
        expect(page.locator(last).first).to_be_attached()
        expect(page.locator("main")).to_contain_text("<img src=x")
        expect(page.locator(".injected")).to_have_count(0)
