"""In Chromium: the campaign form asks where it would have to guess, and keeps what was typed."""

import pytest
from playwright.sync_api import expect

from tests.web.actions import choose_sheet, column, fill_in, press, stored, visit
from tests.web.test_setup_pages import saved, wait_for_campaign


def test_set_up_has_the_fields_that_a_sheet_needs(page, server, robot):
    page.goto(server.link)
    choose_sheet(page, "Time (h),Solvent,Yield (%)\n1,THF,12\n2,DMF,45\n0.5,THF,8\n1.5,DMF,67\n")
    fill_in(column(page, "Parameter Time"), Unit="min", From="10", To="150")
    press(page, "Create the campaign")
    expect(page.get_by_label("Multiply by")).to_have_value("60")
    expect(page.get_by_label("Multiply by")).to_be_visible()
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert stored(robot, "Time")[:2] == [(60,), (120,)]


def test_set_up_asks_which_level_the_sheet_means(page, server, robot):
    page.goto(server.link)
    choose_sheet(page, "Time (h),Solvent,Yield (%)\n1,THF,12\n2,DMF,45\n0.5,THF,8\n1.5,DMF,67\n")
    fill_in(column(page, "Parameter Solvent"), Values="oxolane\nDMF")
    press(page, "Create the campaign")
    expect(page.get_by_label("Earlier name")).to_have_value("THF")
    page.get_by_label("Is now").fill("oxolane")
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert stored(robot, "Solvent")[:2] == [("oxolane",), ("DMF",)]


def test_a_plan_with_no_runs_has_the_fields_that_a_head_start_needs(reactor, page, server, file):
    file.with_name("old.csv").write_text("temperature (K),solvent,yield\n350,THF,5\n")
    visit(page, server, "/plan")
    page.get_by_text("Head starts from other work").click()
    press(page, "Add a head start")
    page.get_by_label("Campaign or sheet").select_option("old.csv")
    press(page, "Save the plan")
    expect(page.locator(".fault")).to_contain_text("under “Other units”")
    row = column(page, "Parameter temperature")
    row.get_by_text("Earlier values and other units").click()
    row.get_by_role("button", name="Add a unit").click()
    fill_in(row, From_unit="K", Multiply_by="1", Then_add="-273.15")
    press(page, "Save the plan")
    expect(page.get_by_text("Saved. Every run")).to_be_visible()
    assert saved(file)["parameters"]["temperature"]["convert"] == {"K": [1, -273.15]}


PAINT = """\
rules = ["oil + wax + water == 100"]

[parameters]
oil = { range = [0, 80] }
wax = { range = [0, 80] }
water = { range = [0, 80] }
time = { range = [6, 120], unit = "min", convert = { s = "1/60" } }
solvent = { values = ["MeOH", "THF"] }
speed = { values = [10, 20] }

[outcomes]
gloss = { goal = "max" }
drying = { max = 30, unit = "min" }
"""
RUN = {"oil": [50], "wax": [30], "water": [20], "time": [30], "solvent": ["THF"], "speed": [10]}


@pytest.fixture
def plan(campaign, page, server):
    campaign(PAINT, **RUN, gloss=[9], drying=[30])
    visit(page, server, "/plan")
    return page


def save(page):
    press(page, "Save the plan")
    expect(page.get_by_text("Saved. Every run")).to_be_visible()


def test_a_new_unit_converts_the_runs_the_range_and_the_limit_exactly(plan, robot, file):
    for name in ("Parameter time", "Outcome drying"):
        fill_in(column(plan, name), Unit="h")
    press(plan, "Save the plan")
    expect(column(plan, "Outcome drying").get_by_label("Multiply by")).to_have_value("1/60")
    save(plan)
    time = {"range": [0.1, 2], "unit": "h", "convert": {"s": "1/3600", "min": "1/60"}}
    assert (saved(file)["parameters"]["time"], saved(file)["outcomes"]["drying"]["max"]) == (time, 0.5)
    assert stored(robot, "time", "drying") == [(0.5, 0.5)]

    fill_in(column(plan, "Outcome drying"), At_most="30")
    press(plan, "Save the plan")
    press(plan, "They are right as they stand")
    save(plan)
    assert saved(file)["outcomes"]["drying"]["max"] == 30


def test_a_unit_that_is_put_back_has_its_factors_again(plan, file):
    for unit in ("h", "min"):
        fill_in(column(plan, "Parameter time"), Unit=unit, To="120")
    save(plan)
    assert file.read_text(encoding="utf-8").endswith(PAINT)


def test_a_line_that_may_be_several_values_is_asked_about(plan, file):
    for name, text, reading in [
        ("speed", "30,60", "one number, 30.60"),
        ("speed", "100 200 300", "one number, 100200300"),
        ("solvent", "MeOH THF DMF", "'MeOH THF DMF' would be one level"),
    ]:
        fill_in(column(plan, f"Parameter {name}"), Values=text)
        press(plan, "Save the plan")
        expect(column(plan, f"Parameter {name}")).to_contain_text(reading)
    assert file.read_text(encoding="utf-8").endswith(PAINT)
    fill_in(column(plan, "Parameter speed"), Values="0,5\n1,5")
    fill_in(column(plan, "Parameter solvent"), Values="MeOH\tTHF\tethyl acetate")
    save(plan)
    assert saved(file)["parameters"]["speed"]["values"] == [0.5, 1.5]
    assert saved(file)["parameters"]["solvent"]["values"] == ["MeOH", "THF", "ethyl acetate"]


def test_removing_a_part_of_a_mixture_asks_for_the_total(plan, file):
    column(plan, "Parameter water").get_by_role("button", name="Remove this parameter").click()
    press(plan, "Save the plan")
    expect(plan.get_by_text("Do the other parts still add up to 100?")).to_be_visible()
    assert saved(file)["rules"] == ["oil + wax + water == 100"]
    press(plan, "Yes, they do")
    save(plan)
    assert saved(file)["rules"] == ["oil + wax == 100"]


def test_a_mixture_has_a_field_for_its_tolerance(plan, file):
    plan.get_by_text("Mixtures and rules").click()
    plan.get_by_label("Give or take").fill("0,2")
    save(plan)
    assert saved(file)["rules"] == ["oil + wax + water == 100 ± 0.2"]
    plan.reload()
    expect(plan.get_by_label("Give or take")).to_have_value("0.2")
    expect(plan.locator("[name=rules]")).to_have_value("")


def test_a_closed_fold_says_what_it_holds_before_anything_is_typed(plan):
    expect(plan.locator("summary", has_text="Mixtures and rules")).to_contain_text("Mixtures: 1")


def test_saved_goes_with_the_next_change(plan, server):
    save(plan)
    fill_in(column(plan, "Parameter oil"), To="90")
    expect(plan.get_by_text("Saved. Every run")).to_have_count(0)
    visit(plan, server, "/file")
    press(plan, "Save the file")
    expect(plan.get_by_text("Saved. Every run")).to_be_visible()
    plan.get_by_role("textbox").press("x")
    expect(plan.get_by_text("Saved. Every run")).to_have_count(0)
    plan.get_by_role("textbox").press("Backspace")


def test_what_is_typed_during_a_save_is_kept(plan, file):
    held = []
    plan.route(
        "**/api/plan", lambda route: held.append(route) if route.request.method == "PUT" else route.fallback()
    )
    fill_in(column(plan, "Parameter oil"), To="90")
    press(plan, "Save the plan")
    fill_in(column(plan, "Parameter wax"), To="70")
    held[0].fallback()
    expect(plan.get_by_text("is not saved yet")).to_be_visible()
    plan.unroute("**/api/plan")
    save(plan)
    assert [saved(file)["parameters"][name]["range"][1] for name in ("oil", "wax")] == [90, 70]


@pytest.mark.parametrize("was", ['was = "time", ', ""], ids=["with runs", "with none"])
def test_what_was_typed_follows_a_rename_in_another_tab(campaign, page, server, file, was):
    campaign(PAINT, **(RUN | {"gloss": [9]} if was else {}))
    visit(page, server, "/plan")
    fill_in(column(page, "Parameter time"), To="170")
    fill_in(column(page, "Outcome drying"), At_most="25")
    theirs = PAINT.replace("time = { ", f"wait = {{ {was}").partition("drying")[0]
    file.write_text(theirs, encoding="utf-8")
    press(page, "Save the plan")
    warning = page.locator(".message.warning")
    expect(warning).to_contain_text("time is now called wait.")
    expect(warning).to_contain_text("drying was removed. You had typed there: “At most” is now 25.")
    save(page)
    assert saved(file)["parameters"]["wait"]["range"] == [6, 170]
