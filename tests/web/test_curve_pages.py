"""Curves on the form and in the table, over HTTP and in real Chromium."""

import math
import tomllib

import pytest
from playwright.sync_api import expect

from tests.web.actions import column, fill_in, paste, press, stored, visit

PLAN = "[parameters]\nx = {{ range = [0, 10] }}\n[outcomes]\ny = {{ at = {}, goal = 5 }}\n"
SHORT, LONG = PLAN.format("[1, 2, 4]"), PLAN.format("{ from = 1, to = 40, step = 1 }")


def saved(robot, **fields):
    plan = robot.get("/api/plan").json()
    plan["form"]["outcomes"][0] |= fields
    return robot.put("/api/plan", json=plan)


def outcomes(file):
    return tomllib.loads(file.read_text(encoding="utf-8"))["outcomes"]


def test_the_form_sets_up_a_curve(reactor, file, page, server):
    visit(page, server, "/plan")
    press(page, "Add an outcome")
    row = page.locator("[data-item=Outcome]").last
    fill_in(row, Name="released")
    row = column(page, "Outcome released")
    row.get_by_label("Kind").select_option("A curve")
    fill_in(row, Places="1, 2, 4", Wanted="20\t50\t80", Upper="30; -; 90", Unit_of="h")
    page.locator("form[name=plan] [type=submit]").click()
    expect(page.locator(".message.success")).to_be_visible()
    upper = pytest.approx([30, math.nan, 90], nan_ok=True)
    assert outcomes(file)["released"] == {"at": [1, 2, 4], "at_unit": "h", "goal": [20, 50, 80], "max": upper}


def test_the_form_keeps_what_it_shows_and_marks_mistakes_at_their_fields(campaign, file, robot):
    text = LONG.replace("goal = 5", f"goal = 5, max = {[math.nan] * 39 + [9]}")
    campaign(text + 'late = { formula = "y_40 - y_1", max = 3 }\n')
    before = file.read_text(encoding="utf-8")
    saved(robot).raise_for_status()
    assert file.read_text(encoding="utf-8") == before
    for field, text in [("wanted", "1, 2"), ("at", "1 to 40 by 7"), ("band_low", "low")]:
        assert [fault["field"] for fault in saved(robot, **{field: text}).json()["faults"]] == [
            f"outcomes.{field}"
        ]
    saved(robot, name="z").raise_for_status()
    assert outcomes(file)["late"]["formula"] == "z_40 - z_1"


def test_a_wanted_curve_is_read_only_from_the_campaigns_folder(campaign, file, robot):
    campaign(SHORT)
    for folder in (file.parent, file.parent.parent):
        (folder / "wanted.csv").write_text("h,y\n1,3\n4,6\n", encoding="utf-8")
    assert "campaign's folder" in saved(robot, wanted="../wanted.csv").text
    saved(robot, wanted="wanted.csv").raise_for_status()
    assert outcomes(file)["y"]["goal"] == "wanted.csv"


def test_a_column_is_pasted_as_a_short_curve(campaign, page, server, robot):
    campaign(SHORT)
    robot.post("/api/suggest", json={"n": 3}).raise_for_status()
    visit(page, server, "/")
    paste(page.get_by_label("y_1 of run 1"), "1\n2\n3\n")
    press(page, "The curve of this run")
    paste(page.get_by_label("y_1 of run 2"), "1\t2\t4\n4\t5\t6\n")
    expect(page.locator("form[name=pending] .message")).to_contain_text("starts with the curve’s places")
    paste(page.get_by_label("y_1 of run 2"), "4\t5\t6\n")
    paste(page.get_by_label("y_1 of run 3"), "7\n8\n9\n")  # too long to be anything else
    press(page, "Save the results")
    expect(page.locator("form[name=pending] .message")).to_contain_text("Recorded")
    assert stored(robot, "y_1", "y_2", "y_4") == [(1, 2, 3), (4, 5, 6), (7, 8, 9)]


def test_a_long_curve_is_pasted_corrected_and_drawn(campaign, page, server, robot, accessible):
    campaign(LONG)
    robot.post("/api/suggest", json={"n": 2}).raise_for_status()
    visit(page, server, "/")
    readings, message = [f"{place}.5" for place in range(1, 41)], page.locator("form[name=pending] .message")
    paste(page.get_by_label("y of run 1"), "\n".join(["header", *readings]))
    expect(message).to_contain_text("takes 40 readings")
    paste(page.get_by_label("y of run 1"), "\n".join(readings))
    paste(page.get_by_label("y of run 2"), "\t".join(["", *readings[:-1]]))
    accessible(page)
    press(page, "Save the results")
    expect(message).to_contain_text("Recorded")
    assert stored(robot, "y_1", "y_20", "y_40") == [(1.5, 20.5, 40.5), (None, 19.5, 39.5)]

    visit(page, server, "/run?number=1")
    field = page.get_by_label("y, 40 readings")
    field.fill(field.input_value().replace("1.5; 2.5;", "7; ;", 1))
    press(page, "Save the correction")
    expect(page.locator(".message.success")).to_be_visible()
    assert stored(robot, "y_1", "y_2", "y_3")[0] == (7, None, 3.5)

    visit(page, server, "/results")
    page.locator("[data-figure=curves]").scroll_into_view_if_needed()
    expect(page.locator("[data-figure=curves] .legend")).to_contain_text("wanted")
    assert "y_20" not in page.locator("main").inner_text()


def test_a_field_with_too_few_readings_is_refused(campaign, robot):
    campaign(LONG)
    answer = robot.post("/api/record", json={"rows": [{"x": "1", "y": "4"}]}, headers={"nextrun-page": "1"})
    assert [(fault["field"], fault["row"]) for fault in answer.json()["faults"]] == [("y", 1)]
    assert stored(robot) == []


def test_the_form_splits_bare_lists_and_asks_where_one_may_be_a_number(campaign, file, robot):
    campaign(SHORT)
    saved(robot, at="1,2,8", wanted="0,5 1 2").raise_for_status()
    assert outcomes(file)["y"] == {"at": [1, 2, 8], "goal": [0.5, 1, 2]}
    assert "may be one number or 2" in saved(robot, at="1, 2", wanted="10,80").text


def test_the_figure_takes_each_of_its_own_choices(campaign, robot):
    campaign(SHORT, x=[0, 1, 2, 3], y_1=[0, 1, 2, 3], y_2=[0, 2, 4, 6], y_4=[0, 3, 6, 9])
    (entry,) = (entry for entry in robot.get("/api/figures").json() if entry["name"] == "curves")
    (name,) = (option["name"] for option in entry["options"] if option["label"] == "Run")
    for choice, drawn in [("the best", "run 3"), ("1", "run 1")]:
        traces = robot.get("/api/figures/curves", params={name: choice}).json()["data"]
        assert traces[-1]["name"] == drawn
