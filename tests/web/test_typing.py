"""In real Chromium: what is typed or pasted is stored as it was meant, and shown as it was typed."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.actions import fill_in, paste, press, record, stored, visit

PLANT = """
[parameters]
x = { range = [0, 100] }
[outcomes]
y = { goal = "max" }
twice = { formula = "2 * y" }
z = {}
w = {}
"""
COMMA = '[sheet]\ndecimal = ","\n'


@pytest.fixture
def table(campaign, robot, page, server):
    """Opens the first page of a campaign with two pending runs."""

    def show(text):
        campaign(text)
        robot.post("/api/suggest", json={"n": 2}).raise_for_status()
        visit(page, server, "/")
        expect(page.get_by_text("2 runs waiting")).to_be_visible()

    return show


def save(page):
    press(page, "Save the results")
    expect(page.get_by_text("Recorded 2 runs")).to_be_visible()


@pytest.mark.parametrize("sheet", ["", COMMA, '[sheet]\ndecimal = "."\n'], ids=["no mark", "comma", "point"])
def test_a_number_reads_back_as_it_is_printed(campaign, page, server, robot, sheet):
    campaign(PLANT + sheet, x=[1.125], y=[81.125], z=["<2.1250"])
    visit(page, server, "/run?number=1")
    x, y, _, z = page.get_by_label("The run as stored").get_by_role("cell").all_inner_texts()[1:5]
    in_field = page.locator("[name=y]").input_value()
    typed = {"x": x, "y": y, "z": z, "w": in_field}
    fill_in(page, **{name: text.replace("5", "6") for name, text in typed.items()})
    press(page, "Save the correction")
    expect(page.get_by_text("corrected from 81.125 to 81.126")).to_be_visible()
    assert stored(robot, "x", "y", "z", "w") == [(1.126, 81.126, 2.126, 81.126)]
    fixed = robot.post("/api/suggest", json={"fixed": {"x": in_field}}).json()
    assert fixed["rows"][0]["x"] == 81.125


def test_among_decimal_commas_the_earlier_results_tell_a_likely_thousand(campaign, robot):
    campaign(PLANT + COMMA, x=[1, 2], y=[980, 1400], z=[1.1, 2.5])

    def typed(**cells):
        rows = [{"x": "3", **cells}]
        return robot.post("/api/record", json={"rows": rows}, headers={"nextrun-page": "1"})

    assert "Type 1,255 or 1255" in typed(y="1.255").text
    typed(y="1255", z="1.255").raise_for_status()
    assert stored(robot, "y", "z")[2] == (1255, 1.255)


def test_among_decimal_commas_a_likely_thousand_is_asked_about(table, page, robot):
    table(PLANT + COMMA)
    page.get_by_label("y of run 1").fill("1.250")
    press(page, "Save the results")
    expect(page.get_by_label("y of run 1")).to_have_accessible_description(re.compile("Type 1,250 or 1250"))
    paste(page.get_by_label("y of run 1"), "1.255\r\n2,5\r\n")
    press(page, "It is 1255")
    paste(page.get_by_label("z of run 1"), "1.255\r\n2,5\r\n")
    press(page, "It is 1,255")
    save(page)
    assert stored(robot, "y", "z") == [(1255, 1.255), (2.5, 2.5)]


@pytest.mark.parametrize(
    ("block", "answer", "rows"),
    [
        ("1\t2\t3\t4\n5\t10\t6\t7", None, [(1, 3, 4), (5, 6, 7)]),
        ("1\t2\t3\n5\t10\t6", "Yes: skip those cells", [(1, 3, None), (5, 6, None)]),
        ("1\t3\t4\n5\t6\t7", "No: every cell is to be pasted", [(1, 3, 4), (5, 6, 7)]),
        ("1\t3\t4\tdone\n5\t6\t7\tfailed", "No: every cell is to be pasted", [(1, 3, 4), (5, 6, 7)]),
    ],
)
def test_a_block_may_hold_a_formulas_column_or_leave_it_out(table, page, robot, block, answer, rows):
    table(PLANT)
    paste(page.get_by_label("y of run 1"), block)
    if answer:
        expect(page.get_by_label("y of run 1")).to_have_value("")
        press(page, answer)
    save(page)
    assert stored(robot, "y", "z", "w") == rows


def test_a_block_with_a_column_too_many_is_refused(campaign, page, server, robot):
    campaign(PLANT.replace("w = {}", "w = { max = 3 }"), x=[1, 30, 60], y=[1, 2, 3], w=[2, 3, 4])
    robot.post("/api/suggest", json={}).raise_for_status()
    visit(page, server, "/")
    expect(page.get_by_role("columnheader", name="chance of meeting")).to_be_visible()
    paste(page.get_by_label("z of run 4"), "1\t2\t3")
    expect(page.get_by_text("does not fit the table")).to_be_visible()


def test_a_pasted_cell_may_hold_line_breaks_and_quotes(table, page, robot):
    table(PLANT)
    paste(page.get_by_label("w of run 1"), "1\t\tcloudy\n2")
    expect(page.get_by_text("does not fit the table")).to_be_visible()
    paste(page.get_by_label("w of run 1"), '1\t\t"cloudy,\nthen ""clear"""\r\n2\t\t"old" 5" pipe\r\n')
    save(page)
    assert stored(robot, "w", "note") == [(1, 'cloudy, then "clear"'), (2, '"old" 5" pipe')]


@pytest.mark.parametrize("status", ["failed", "cancelled"])
def test_a_measurement_leaves_the_status_that_the_form_shows(campaign, page, server, robot, status):
    campaign(PLANT)
    robot.post("/api/suggest", json={}).raise_for_status()
    record(robot, {"run": 1, "status": status})
    visit(page, server, "/run?number=1")
    fill_in(page, y="5")
    press(page, "Save the correction")
    expect(page.get_by_text("Updated run 1")).to_be_visible()
    assert stored(robot, "status", "y") == [(status, 5)]


def test_a_marked_field_says_what_to_do(table, page):
    table(PLANT)
    page.get_by_label("status of run 1").select_option("done")
    press(page, "Save the results")
    remedy = re.compile("has no result.*Give one, or choose failed")
    expect(page.get_by_label("status of run 1")).to_have_accessible_description(remedy)
    page.get_by_label("y of run 1").fill("lots")
    press(page, "Save the results")
    remedy = re.compile("'lots' is not a number. Correct such cells, or say .* in the plan")
    expect(page.get_by_label("y of run 1")).to_have_accessible_description(remedy)


def test_a_first_replicate_asks_and_all_runs_shows_every_digit(campaign, page, server, robot):
    outcomes = 'y = { goal = "max", replicates = ["H1", "H2"], noise = "y_sd" }\nz = {}'
    campaign(f"[parameters]\nx = {{ range = [0, 9] }}\n[outcomes]\n{outcomes}", x=[1], y=[80.123456])
    visit(page, server, "/run?number=1")
    for name, text in {"H1": "70", "y_sd": "0.125", "z": "1234.5678"}.items():
        page.locator(f"[name={name}]").fill(text)
    press(page, "Save the correction")
    expect(page.locator(".message")).to_contain_text("H1 would replace y = 80.123456")
    press(page, "Keep the stored values")
    expect(page.get_by_text("The rest of what you typed")).to_be_visible()
    press(page, "Save the correction")
    expect(page.get_by_text("Updated run 1")).to_be_visible()
    page.get_by_role("link", name="All runs").click()
    expect(page.get_by_role("cell")).to_contain_text(["80.123456", "0.125", "1234.5678"])
