"""In real Chromium: a page that is out of date replaces nothing, and what was typed is never lost."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.web.actions import fill_in, press, record, stored, visit


@pytest.fixture
def grid(reactor, robot, page, server):
    """The first page, with three pending runs."""
    for n, temperature in ((2, 90), (1, 92)):
        robot.post("/api/suggest", json={"n": n, "fixed": {"temperature": temperature}}).raise_for_status()
    page.goto(server.link)
    expect(page.get_by_text("3 runs waiting")).to_be_visible()
    return page


def test_the_second_of_two_tabs_is_shown_both_values(earlier, page, server, robot):
    page.goto(server.link)
    other = page.context.new_page()
    for tab, text in ((page, "70"), (other, "71")):
        tab.goto(f"{server.address}/run?number=1")
        tab.get_by_label("yield").fill(text)
    press(page, "Save the correction")
    expect(page.get_by_text("corrected from 65 to 70")).to_be_visible()
    press(other, "Save the correction")
    expect(other.locator(".message")).to_contain_text("yield is 71 here, but run 1 has 70")
    record(robot, {"run": 1, "yield": 72}, correct=True)
    press(other, "Replace the stored values")
    expect(other.locator(".message")).to_contain_text("run 1 has 72")
    press(other, "Replace the stored values")
    expect(other.get_by_text("corrected from 72 to 71")).to_be_visible()


@pytest.mark.parametrize("status", ["done", "failed", "cancelled"])
def test_keeping_the_stored_values_drops_only_the_disputed_cell(grid, robot, status):
    for label, text in {
        "yield of run 2": "71",
        "impurity of run 2": "0.4",
        "note on run 2": "cloudy",
    }.items():
        grid.get_by_label(label).fill(text)
    record(robot, {"run": 2, "yield": 70, "status": status})
    press(grid, "Save the results")
    press(grid, "Keep the stored values")
    expect(grid.get_by_text("You typed impurity = 0.4, note = cloudy, which is not saved")).to_be_visible()
    expect(grid.get_by_text("The rest of what you typed")).to_be_visible()
    press(grid, "Save the results")
    expect(grid.get_by_text("Updated run 2")).to_be_visible()
    assert stored(robot, "status", "yield", "impurity", "note")[1] == (status, 70, 0.4, "cloudy")


def test_a_runs_page_also_keeps_the_undisputed_fields(earlier, page, server, robot):
    visit(page, server, "/run?number=1")
    fill_in(page, **{"yield": "71", "impurity": "0.4", "Note": "cloudy"})
    record(robot, {"run": 1, "yield": 70}, correct=True)
    press(page, "Save the correction")
    press(page, "Keep the stored values")
    expect(page.get_by_text("The rest of what you typed")).to_be_visible()
    expect(page.get_by_label("yield")).to_have_value("70")
    press(page, "Save the correction")
    expect(page.get_by_text("Updated run 1")).to_be_visible()
    assert stored(robot, "yield", "impurity", "note")[0] == (70, 0.4, "cloudy")


def test_an_unsaved_value_does_not_come_back_in_another_unit(grid, reactor, file, robot):
    for label, text in {"yield of run 1": "81", "impurity of run 1": "0.4", "yield of run 2": "50"}.items():
        grid.get_by_label(label).fill(text)
    file.write_text(reactor.replace('unit = "%"', 'unit = "g"'), encoding="utf-8")
    grid.reload()
    expect(grid.get_by_text("You typed yield = 81 %")).to_be_visible()
    expect(grid.get_by_label("yield of run 1")).to_have_value("")
    grid.get_by_label("yield of run 1").fill("4")
    expect(grid.get_by_text("You typed yield = 81 %")).to_have_count(0)
    press(grid, "Save the results")
    expect(grid.get_by_text("Recorded run 1.")).to_be_visible()
    assert stored(robot, "yield", "impurity")[:2] == [(4, 0.4), (None, None)]
    press(grid, "Discard")
    expect(grid.get_by_text("You typed")).to_have_count(0)


def test_a_value_is_removed_and_a_run_made_pending(earlier, page, server, robot):
    page.goto(f"{server.address}/run?number=1&token={server.token}")
    page.get_by_label("impurity").fill("")
    press(page, "Save the correction")
    expect(page.get_by_text("impurity removed")).to_be_visible()
    page.get_by_label("Status").select_option("pending")
    press(page, "Save the correction")
    expect(page.get_by_role("region", name="History of the run")).to_contain_text("reopened")
    assert stored(robot, "status", "yield", "impurity")[0] == ("pending", None, None)


def test_a_stale_tab_cancels_no_finished_run(grid, robot):
    record(robot, {"run": 2, "yield": 50})
    press(grid, "Mark the empty rows as cancelled")
    press(grid, "Save the results")
    expect(grid.locator(".messages .message")).to_contain_text("run 2 has done")
    press(grid, "Keep the stored values")
    expect(grid.get_by_text("2 runs waiting")).to_be_visible()
    press(grid, "Save the results")
    expect(grid.get_by_text("No run is waiting")).to_be_visible()
    assert stored(robot, "status") == [("cancelled",), ("done",), ("cancelled",)]


def test_typed_values_outlast_the_finishing_of_their_run(grid, robot):
    grid.get_by_label("yield of run 1").fill("81.5")
    record(robot, *({"run": run, "yield": 50} for run in (1, 2, 3)))
    grid.reload()
    expect(grid.get_by_text("You typed yield = 81.5")).to_be_visible()
    press(grid, "Save the results")
    press(grid, "Mine are right: save them")
    expect(grid.get_by_text("corrected from 50 to 81.5")).to_be_visible()
    expect(grid.get_by_text("You typed")).to_have_count(0)


def test_saving_covers_every_page(reactor, robot, page, server):
    lines = "".join(f"{50 + i / 4},THF,,planned\n" for i in range(390))
    robot.post("/api/record/sheet?name=plan.csv", content="temperature,solvent,yield,note\n" + lines)
    page.goto(server.link)
    page.get_by_label("yield of run 1", exact=True).fill("11")
    page.get_by_role("link", name="Next", exact=True).click()
    page.get_by_label("yield of run 390").fill("22")
    expect(page.get_by_text("1 run on other pages")).to_be_visible()
    press(page, "Save the results")
    expect(page.get_by_text("Recorded 2 runs (1, 390)")).to_be_visible()


def test_each_cell_is_stored_as_typed_whatever_the_others_hold(grid, robot):
    grid.get_by_label("yield of run 1").fill("81.125")
    grid.get_by_label("yield of run 2").fill("12.345")
    grid.get_by_label("temperature of run 1").fill("88,5")
    grid.get_by_label("temperature of run 3").fill("91")
    grid.get_by_label("note on run 3").fill("in the oven")
    press(grid, "Save the results")
    expect(grid.get_by_text("1 run waiting")).to_be_visible()
    assert stored(robot, "temperature", "yield") == [(88.5, 81.125), (90, 12.345), (91, None)]
    expect(grid.get_by_label("note on run 3")).to_have_value("in the oven")
    grid.get_by_label("note on run 3").fill("")
    press(grid, "Save the results")
    expect(grid.get_by_text("note removed")).to_be_visible()


def test_a_retry_after_a_lost_answer_adds_the_run_once(reactor, browser, server, robot):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.link)
        page.get_by_text("Type in a run").click()
        form = page.locator("form[name=earlier]")
        form.get_by_label("temperature").fill("80")
        form.get_by_label("solvent").select_option("THF")
        form.get_by_label("yield").fill("5")
        page.route("**/api/record", lambda route: (route.fetch(), route.abort()), times=1)
        press(page, "Add the run")
        expect(page.get_by_text("does not answer")).to_be_visible()
        press(page, "Add the run")
        expect(page.get_by_text("Added run 1")).to_be_visible()
    assert stored(robot, "yield") == [(5,)]


def test_a_downloaded_sheet_is_previewed_as_read(grid, tmp_path):
    with grid.expect_download() as download:
        grid.get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename == "reactor-pending.csv"
    sheet = pd.read_csv(download.value.path()).assign(**{"yield": [81.25, None, None]})
    sheet.to_csv(tmp_path / "runs.csv", index=False, sep=";", decimal=",")
    grid.set_input_files("[type=file]", tmp_path / "runs.csv")
    expect(grid.get_by_role("region", name="The values as read")).to_contain_text("81.25")


def test_a_pending_run_that_an_edit_forbids_is_named(grid, reactor, file):
    file.write_text(reactor.replace('"THF"', '"DMF"').replace("150", "80"), encoding="utf-8")
    grid.reload()
    expect(grid.get_by_text("outside its range, 50 to 80").first).to_be_visible()
    expect(grid.get_by_label("yield of run 3")).to_be_visible()


def test_another_server_on_this_computer_learns_nothing(reactor, browser, server):
    heard = []

    class Listener(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as other, browser.new_context() as context:
        threading.Thread(target=other.serve_forever).start()
        try:
            page = context.new_page()
            page.goto(server.address)
            expect(page.get_by_role("heading")).to_have_text("This page needs its link")
            page.goto(server.link)
            expect(page.get_by_text("No run is waiting")).to_be_visible()
            assert server.token not in page.url
            page.goto(f"http://127.0.0.1:{other.server_port}/")
            assert page.evaluate("localStorage.length") == 0
        finally:
            other.shutdown()
        assert context.cookies() == []
    assert heard and server.token not in "".join(heard)
