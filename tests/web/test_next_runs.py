"""The first page, in real Chromium: planning a batch and entering its results."""

import re
import threading

import pytest
from playwright.sync_api import expect

import nextrun.campaign.suggesting
from tests.web.actions import choose_sheet, press, record, stored, visit

PLANT = """
[parameters]
temperature = { range = [50, 150] }
pressure = { range = [1, 10] }
humidity = { range = [20, 90], context = true }
[outcomes]
yield = { goal = "max", unit = "%" }
impurity = { max = 0.5 }
colour = {}
"""
FIXED = {"temperature": 60, "pressure": 2, "humidity": 50}


def test_the_goals_are_shown_and_two_settings_can_be_changed(campaign, page, server, robot):
    campaign(PLANT)
    robot.post("/api/suggest", json={"fixed": FIXED}).raise_for_status()
    page.goto(server.link)
    goals = page.get_by_role("region", name="Goals").get_by_role("listitem")
    expect(goals).to_have_text(["yield (%): maximize", "impurity: at most 0.5"])

    for name, text in {"temperature": "140", "pressure": "9", "yield": "1234.561"}.items():
        page.get_by_label(f"{name} of run 1").fill(text)
    press(page, "Save the results")
    expect(page.locator(".message.warning")).to_contain_text("far from those of the run")
    press(page, "Mine are right: save them")
    expect(page.get_by_text("Recorded run 1.")).to_be_visible()
    assert stored(robot, "temperature", "pressure") == [(140, 9)]

    record(robot, {"run": 1, "yield": 1234.564}, correct=True)
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("row").nth(1).get_by_role("cell")).to_contain_text(["1234.561", "1234.564"])


def test_a_stray_context_is_asked_about_and_a_decimal_comma_is_read(campaign, page, server, robot):
    campaign(PLANT)
    page.goto(server.link)
    form = page.locator("form[name=batch]")
    form.get_by_label("How many").fill("1")
    form.get_by_label("humidity").fill("550")
    form.get_by_text("Hold some settings fixed").click()
    form.get_by_label("pressure").fill("1,250")
    press(page, "Suggest runs")
    expect(form.locator(".message")).to_contain_text("humidity = 550 is outside its range, 20 to 90")
    assert stored(robot) == []

    form.get_by_label("humidity").fill("90,5")
    press(page, "Suggest runs")
    press(page, "It is right: plan for it")
    expect(form.get_by_label("pressure")).to_have_accessible_description(re.compile("reads two ways"))
    form.get_by_label("pressure").fill("2,5")
    press(page, "Suggest runs")
    press(page, "It is right: plan for it")
    expect(page.get_by_text("1 run waiting")).to_be_visible()
    assert stored(robot, "humidity", "pressure") == [(90.5, 2.5)]


def test_no_field_is_off_the_screen_with_seven_parameters(campaign, page, server, robot):
    parameters = "".join(f"setting_number_{i} = {{ range = [0, 1000] }}\n" for i in range(7))
    campaign(f'[parameters]\n{parameters}[outcomes]\nyield = {{ goal = "max" }}\nimpurity = {{ max = 1 }}')
    robot.post("/api/suggest", json={"n": 2}).raise_for_status()
    page.goto(server.link)
    expect(page.get_by_text("2 runs waiting")).to_be_visible()
    for width in (390, 820, 1280, 1920):
        page.set_viewport_size({"width": width, "height": 1400})
        for field in ("setting_number_0 of run 1", "impurity of run 1", "note on run 1"):
            expect(page.get_by_label(field)).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_role("columnheader", name="impurity")).to_be_visible()  # a table, where one fits


def test_a_broken_safety_limit_is_no_success(campaign, page, server, robot):
    text = '[parameters]\nx = { range = [0, 1] }\n[outcomes]\ny = { goal = "max" }\n'
    campaign(text + "wall = { max = 150, safety = true }", x=[0.2, 0.25], y=[1, 2], wall=[100, 101])
    robot.post("/api/confirm", json={"n": 2, "run": 1}).raise_for_status()
    page.goto(server.link)
    for name, text in {"y": "3", "wall": "170"}.items():
        page.get_by_label(f"{name} of run 3").fill(text)
    press(page, "Save the results")
    expect(page.locator(".messages .error")).to_contain_text("The safety limit on wall was broken by run 3")
    expect(page.locator(".message.success")).to_have_count(0)


@pytest.fixture
def held(monkeypatch):
    """Planning goes on until this is set, or until it is stopped."""
    release, plan = threading.Event(), nextrun.campaign.suggesting.plan

    def held_plan(surrogates, n, fixed, progress):
        while not release.wait(0.05):
            progress(1, n)
        return plan(surrogates, n, fixed, progress)

    monkeypatch.setattr(nextrun.campaign.suggesting, "plan", held_plan)
    yield release
    release.set()


def test_stop_in_one_tab_leaves_the_batch_of_another(reactor, page, server, robot, held):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(server.link)
    press(page, "Suggest runs")
    expect(page.get_by_text("Planning: 1 of 4")).to_be_visible()
    other.get_by_label("How many").fill("2")
    press(other, "Suggest runs")
    expect(other.get_by_text("Planning: 0 of 2")).to_be_visible()
    press(other, "Stop")
    expect(other.get_by_text("Planning was stopped")).to_be_visible()

    other.reload()
    press(other, "Stop that batch")
    expect(other.get_by_text("asked for in another tab")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Planning: 1 of 4")).to_be_visible()
    held.set()
    for tab in (page, other):
        expect(tab.get_by_text("4 runs waiting")).to_be_visible()


def test_a_batch_can_be_asked_for_while_another_tab_plans(reactor, page, server, held):
    page.goto(server.link)
    press(page, "Suggest runs")
    expect(page.get_by_text("Planning: 1 of 4")).to_be_visible()
    press(page, "Suggest runs")
    expect(page.get_by_text("still being planned")).to_be_visible()
    other = page.context.new_page()
    other.goto(server.link)
    expect(other.get_by_text("Planning for another tab")).to_be_visible()
    other.get_by_label("How many").fill("2")
    press(other, "Suggest runs")
    expect(other.get_by_text("Planning: 0 of 2. An earlier batch goes first")).to_be_visible()
    held.set()
    expect(other.get_by_text("Runs 5 to 6 are in the table")).to_be_visible()


def test_a_condition_can_be_switched_in_the_table(campaign, page, server, robot):
    campaign("""
        [parameters]
        additive = { values = ["none", "A"] }
        dose = { range = [1, 5], only_if = "additive != 'none'" }
        [outcomes]
        feel = { values = [1, 2, 3], goal = "max" }
        haze = { max = 1, detection_limit = 0.02 }
    """)
    for additive in ("none", "A"):
        robot.post("/api/suggest", json={"fixed": {"additive": additive}}).raise_for_status()
    visit(page, server, "/")
    typed = {
        1: {"additive": "A", "feel": "4"},
        2: {"additive": "none", "dose": "", "feel": "1", "haze": "n.d."},
    }
    for run, cells in typed.items():
        for name, text in cells.items():
            page.get_by_label(f"{name} of run {run}").fill(text)
    for name, text in {"feel": "3", "dose": "2"}.items():
        press(page, "Save the results")
        expect(page.get_by_label(f"{name} of run 1")).to_have_attribute("aria-invalid", "true")
        page.get_by_label(f"{name} of run 1").fill(text)
    press(page, "Save the results")
    press(page, "Mine are right: save them")
    expect(page.get_by_text("No run is waiting")).to_be_visible()
    assert stored(robot, "additive", "dose", "feel", "haze") == [("A", 2, 3, None), ("none", None, 1, 0.02)]


def test_a_sheet_that_was_measured_again_is_added_as_new_runs(reactor, page, server, robot):
    sheet = "temperature,solvent,yield\n60,THF,40\n90,THF,70\n"
    robot.post("/api/record/sheet?name=monday.csv", content=sheet).raise_for_status()
    page.goto(server.link)
    choose_sheet(page, sheet)
    expect(page.locator("form[name=sheet] .message")).to_contain_text("add them as new runs")
    press(page, "Record them as new runs")
    press(page, "Record the sheet")
    expect(page.get_by_text("Added 2 runs")).to_be_visible()
