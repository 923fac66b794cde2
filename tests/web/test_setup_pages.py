"""Setting up and changing the plan in Chromium."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

from tests.web.actions import choose_sheet, column, fill_in, press, stored, visit

SHEET = """\
Entry,Temp (°C),Additive,Yield (%),Impurity (%)
1,rt,,12,trace
2,60,LiCl,45,0.3
3,80,,8,0.9
4,100,LiCl,67,1.2
5,rt,TBAB,33,0.2
6,65,,51,0.4
"""


def saved(file):
    return tomllib.loads(file.read_text(encoding="utf-8"))


def wait_for_campaign(page):
    expect(page.get_by_role("button", name="Suggest runs")).to_be_visible()


def test_a_limit_alone_is_a_limit_and_every_slip_is_marked_at_once(page, server, file, accessible):
    page.goto(server.link)
    first, second = page.get_by_role("group", name="Parameter").all()
    fill_in(first, Name="temperature", From="50", To="150")
    second.get_by_label("Kind").select_option("Categories")
    fill_in(second, Name="solvent", Values="MeOH,\nMeOH, THF\nTHF\nthf")
    fill_in(column(page, "Outcome"), Name="yield")
    press(page, "Add an outcome")
    fill_in(page.get_by_role("group", name="Outcome").last, Name="impurity", At_most="0.5")
    page.get_by_text("Mixtures and rules").click()
    page.get_by_label("Rules, which").fill("temperature > 200")
    press(page, "Create the campaign")

    faults = page.locator(".fault")
    expected = ["'MeOH,', 'MeOH, THF'", "'THF', 'thf'", "Goal: Choose one", "No setting could be found"]
    expect(faults).to_contain_text(expected)
    accessible(page)
    assert not file.exists()

    page.reload()
    page.get_by_text("Mixtures and rules").click()
    page.get_by_label("Rules, which").fill("temperature > 60")
    column(page, "Outcome yield").get_by_label("Goal").first.select_option("Maximize")
    fill_in(second, Values="Co\nCO")
    press(page, "Create the campaign")
    press(page, "It is right as typed")
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert saved(file) == {
        "rules": ["temperature > 60"],
        "parameters": {"temperature": {"range": [50, 150]}, "solvent": {"values": ["Co", "CO"]}},
        "outcomes": {"yield": {"goal": "max"}, "impurity": {"max": 0.5}},
    }


def test_a_mixture_is_set_up_from_the_keyboard_alone(page, server, file):
    def tab_to(control):
        for _ in range(40):
            page.keyboard.press("Tab")
            if control.evaluate("(control) => control === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {control}")

    page.goto(server.link)
    for row, name in zip(page.get_by_role("group", name="Parameter").all(), ("oil", "wax"), strict=True):
        for label, text in {"Name": name, "From": "0", "To": "80"}.items():
            tab_to(row.get_by_role("textbox", name=label, exact=True))
            page.keyboard.type(text)
    steps = [
        (column(page, "Outcome").get_by_role("textbox", name="Name"), "gloss"),
        (page.get_by_role("combobox", name="Goal"), "Max"),
        (page.locator("summary", has_text="Mixtures"), "\n"),
        (page.get_by_role("button", name="Add a mixture"), "\n "),
        (page.get_by_role("checkbox", name="wax"), " "),
        (page.get_by_label("Add up to"), "100\n"),
    ]
    for control, keys in steps:
        tab_to(control)
        page.keyboard.type(keys)
    wait_for_campaign(page)
    assert saved(file)["rules"] == ["oil + wax == 100"]
    assert saved(file)["outcomes"] == {"gloss": {"goal": "max"}}


def test_choices_about_a_sheet_survive_a_new_draft_a_refusal_and_a_reload(
    page, server, robot, file, accessible
):
    page.goto(server.link)
    choose_sheet(page, SHEET)
    expect(page.get_by_role("cell", name="trace")).to_be_visible()
    fill_in(column(page, "Parameter Temp"), To="120")
    page.get_by_label("Role of Impurity (%)").select_option("Minimize")  # after the draft was made
    expect(column(page, "Outcome Impurity").get_by_role("combobox", name="Goal")).to_have_value("min")
    page.get_by_label("“rt” under Temp").fill("22")
    page.get_by_label("An empty cell under Additive").fill("none")
    page.keyboard.press("Tab")
    expect(column(page, "Parameter Temp").get_by_role("textbox", name="From", exact=True)).to_have_value("22")
    press(page, "Create the campaign")
    expect(page.get_by_label("“trace” under")).to_have_accessible_description("Say what it stands for.")
    expect(page.get_by_label("“trace” under")).to_be_focused()
    accessible(page)
    assert not list(file.parent.iterdir())

    page.reload()
    page.get_by_label("“trace” under").fill("a little")
    press(page, "Create the campaign")
    expect(page.get_by_label("“trace” under")).to_have_accessible_description(re.compile("Type a number"))
    page.get_by_label("“trace” under").fill("<0.1")
    fill_in(column(page, "Parameter Additive"), Name="salt")
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert saved(file)["parameters"]["Temp"]["range"] == [22, 120]
    assert saved(file)["outcomes"]["Impurity"]["goal"] == "min"
    assert stored(robot, "Temp", "salt", "Impurity", "Impurity_bound")[0] == (22, "none", 0.1, "<")


def test_an_edit_asks_what_the_stored_runs_need(earlier, page, server, robot, accessible):
    visit(page, server, "/plan")
    fill_in(column(page, "Parameter temperature"), Unit="K", From="320", To="420")
    fill_in(column(page, "Parameter solvent"), Values="MeOH\noxolane")
    fill_in(column(page, "Outcome yield"), Name="assay")
    press(page, "Add a parameter")
    fill_in(page.get_by_role("group", name="Parameter").last, Name="stirring", From="100", To="800")
    press(page, "Save the plan")
    expect(page.locator(".question")).to_have_count(4)
    expect(page.get_by_label("Then add")).to_have_value("273.15")
    accessible(page)
    page.get_by_label("Is now").fill("oxolane")
    fill_in(column(page, "Parameter stirring"), Its_value="300")
    column(page, "Outcome assay").get_by_role("combobox", name="It is").select_option(
        "yield, under a new name"
    )
    page.reload()
    press(page, "Save the plan")
    expect(page.get_by_text("Saved. Every run")).to_be_visible()
    assert stored(robot, "temperature", "solvent", "stirring", "assay")[1] == (333.15, "oxolane", 300, 60)


def test_a_stale_form_shows_the_other_change_and_then_keeps_both(reactor, page, server, file):
    visit(page, server, "/plan")
    fill_in(column(page, "Parameter temperature"), From="40")
    theirs = reactor.replace("150", "160")
    file.write_text(theirs, encoding="utf-8")
    press(page, "Save the plan")
    expect(page.locator(".message.warning")).to_contain_text("temperature, “To” is now 160.")
    assert file.read_text(encoding="utf-8") == theirs
    press(page, "Save the plan")
    expect(page.get_by_text("Saved. Every run")).to_be_visible()
    assert saved(file)["parameters"]["temperature"]["range"] == [40, 160]


def test_the_editor_marks_each_mistake_at_its_line(reactor, page, server, file, accessible):
    commented = f"# Method: https://example.org/a, ask ann@example.org\n{reactor}"
    file.write_text(commented, encoding="utf-8")
    visit(page, server, "/file")
    text = page.get_by_role("textbox")
    expect(text).to_have_value(commented)
    text.fill(commented.replace('"THF"', '"THF'))
    press(page, "Save the file")
    expect(page.locator("#mistakes li")).to_have_text([re.compile("Line 6 .*quote that is never closed")])
    text.fill(commented.replace("50, 150", "150, 50").replace("max = 2", "mx = 2"))
    press(page, "Save the file")
    expect(page.locator(".gutter .marked")).to_have_text(["5", "10"])
    expect(page.locator("#mistakes li")).to_contain_text(["[50, 150]", "Did you mean 'max'"])
    accessible(page)
    text.fill(commented)


def test_back_shows_what_was_saved(reactor, page, server):
    visit(page, server, "/file")
    page.get_by_role("link", name="Change it in the form").click()
    fill_in(column(page, "Parameter temperature"), To="170")
    press(page, "Save the plan")
    expect(page.get_by_text("Saved. Every run")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("textbox")).to_have_value(reactor.replace("150", "170"))
    page.get_by_role("textbox").fill(reactor)
    press(page, "Save the file")
    expect(page.get_by_text("Saved. Every run")).to_be_visible()
    page.goto("about:blank")
    page.go_back()
    expect(page.get_by_role("textbox")).to_have_value(reactor)
