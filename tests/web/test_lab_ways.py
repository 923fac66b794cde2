"""A round as labs work: from the keyboard, by two users on PostgreSQL, and through LibreOffice."""

import shutil
import subprocess
from xml.sax.saxutils import escape

import pytest
from playwright.sync_api import expect

from tests.web.actions import press, stored, visit


def tab_to(page, control):
    """Fails for a control that Tab does not reach."""
    expect(control).to_be_visible()
    target = control.element_handle()
    for _ in range(80):
        if target.evaluate("(control) => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {control}")


def test_a_whole_round_from_the_keyboard(earlier, page, server, robot, accessible):
    def enter(role, name):
        tab_to(page, page.get_by_role(role, name=name, exact=True))
        page.keyboard.press("Enter")

    def type_results(runs, results):
        for name, texts in results.items():
            tab_to(page, page.get_by_label(f"{name} of run {runs[0]}"))
            page.keyboard.type("".join(f"{text}\n" for text in texts))
        expect(page.get_by_role("button", name="Save the results")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.get_by_text("No run is waiting")).to_be_visible()
        expect(page.locator(":focus")).to_contain_text("Recorded")

    page.goto(server.link)
    tab_to(page, page.get_by_label("How many"))
    page.keyboard.type("2\n")
    expect(page.get_by_text("2 runs waiting")).to_be_visible()
    accessible(page)
    runs = stored(robot, "temperature", "solvent")[6:]
    yields = [90 - abs(t - 110) / 2 - 5 * (solvent == "THF") for t, solvent in runs]
    type_results([7, 8], {"yield": yields, "impurity": [f"{t / 70:.4f}" for t, _ in runs]})

    enter("link", "Set-point")
    (best,) = robot.get("/api/best", params={"model": True}).json()["rows"]
    expect(page.locator(".answer")).to_have_text("The set-point")
    enter("button", "Plan confirmation runs")
    type_results([9, 10, 11], {o: [f"{best[f'{o}_predicted']:.4f}"] * 3 for o in ("yield", "impurity")})
    expect(page.locator(".verdict")).to_contain_text("Confirmed")

    enter("link", "All runs")
    enter("link", "11")
    tab_to(page, page.get_by_label("Note"))
    page.keyboard.type("handed over\n")
    expect(page.get_by_text("Updated run 11")).to_be_visible()
    accessible(page)
    for path in ("/runs", "/history", "/docs"):
        visit(page, server, path)
        accessible(page)


def test_two_users_share_a_campaign_on_postgresql(reactor, file, postgres_url, serve, browser):
    files = [file, file.parent.with_name("office") / file.name]
    with browser.new_context() as lab, browser.new_context() as office:
        first, second = pages = lab.new_page(), office.new_page()
        for each, page in zip(files, pages, strict=True):
            each.parent.mkdir(exist_ok=True)
            each.write_text(f'storage = "{postgres_url}"\n{reactor}', encoding="utf-8")
            page.goto(serve(each).link)
            page.get_by_label("How many").fill("2")
        for page in pages:
            press(page, "Suggest runs")
        for page in pages:
            expect(page.get_by_text("are in the table below")).to_be_visible()
        for page in pages:
            page.reload()
            expect(page.get_by_text("4 runs waiting")).to_be_visible()

        first.get_by_label("yield of run 1").fill("70")
        second.get_by_label("yield of run 1").fill("71")
        second.get_by_label("yield of run 2").fill("40")
        press(first, "Save the results")
        expect(first.get_by_text("Recorded run 1.")).to_be_visible()
        press(second, "Save the results")
        expect(second.locator(".message.warning")).to_contain_text("yield is 71 here, but run 1 has 70")
        press(second, "Keep the stored values")
        expect(second.get_by_text("3 runs waiting")).to_be_visible()
        press(second, "Save the results")
        expect(second.get_by_text("Recorded run 2.")).to_be_visible()

        first.get_by_role("link", name="All runs").click()
        rows = first.get_by_role("region", name="Runs", exact=True).locator("tbody tr")
        expect(rows.locator("td:nth-of-type(4)")).to_have_text(["", "", "40", "70"])
    assert not list(file.parent.parent.rglob("*.db"))


GEL = """
[parameters]
cure = { range = [40, 120], step = 0.5, unit = "°C" }
[outcomes]
yield = { goal = "max", unit = "%" }
haze = { max = 1 }
stable = { values = ["fail", "pass"], min = "pass" }
[sheet]
date = "made"
"""
TYPED = [
    {"yield": "81,5", "haze": "<0,05", "stable": "pass", "made": "13.03.2024"},
    {"yield": "=100*3/8", "haze": "0,125", "stable": "FAIL", "made": "14.03.2024"},
    {"status": "failed", "note": "Rührer defekt"},
]
FILTERS = {"xlsx": "Calc MS Excel 2007 XML", "ods": "calc8", "csv": "Text - txt - csv (StarCalc)"}
MACRO = """
Sub Enter(sheet, row, header, text)
  column = 0
  Do While InStr(sheet.getCellByPosition(column, 0).String, header) <> 1 And column < 50
    column = column + 1
  Loop
  sheet.getCellByPosition(column, row).FormulaLocal = text
End Sub

Sub Save(book, address, filter, options)
  Dim how(1) As New com.sun.star.beans.PropertyValue
  how(0).Name = "FilterName" : how(0).Value = filter
  how(1).Name = "FilterOptions" : how(1).Value = options
  book.storeToURL(address, how())
End Sub

Sub Main
  book = StarDesktop.loadComponentFromURL("{source}", "_blank", 0, Array())
  {steps}
  book.close(True)
End Sub
"""
GERMAN = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N">
  <prop oor:name="ooSetupSystemLocale"><value>de-DE</value></prop>
</item>
<item oor:path="/org.openoffice.Setup/Office">
  <prop oor:name="ooSetupInstCompleted"><value>true</value></prop>
</item>
</oor:items>"""


def fill_in_with_libreoffice(soffice, source):
    """Types into the sheet as a user with German settings would, and saves it in each format."""
    profile = source.with_name("profile")
    command = [soffice, "--headless", "--norestore", f"-env:UserInstallation={profile.as_uri()}"]
    subprocess.run([*command, "--terminate_after_init"], check=True, timeout=200)
    saved = [source.with_name(f"filled.{suffix}") for suffix in FILTERS]
    steps = [
        f'Enter(book.Sheets(0), {row}, "{header}", "{text}")'
        for row, cells in enumerate(TYPED, 1)
        for header, text in cells.items()
    ]
    for path, name in zip(saved, FILTERS.values(), strict=True):
        steps.append(f'Save(book, "{path.as_uri()}", "{name}", "{"59,34,76" * (path.suffix == ".csv")}")')
    code = escape(MACRO.format(source=source.as_uri(), steps="\n  ".join(steps)))
    module = '<s:module xmlns:s="http://openoffice.org/2000/script" s:name="Module1" s:language="StarBasic">'
    (profile / "user/basic/Standard/Module1.xba").write_text(f"{module}{code}</s:module>", encoding="utf-8")
    (profile / "user/registrymodifications.xcu").write_text(GERMAN, encoding="utf-8")
    subprocess.run([*command, "macro:///Standard.Module1.Main"], check=True, timeout=200)
    return saved


def test_a_sheet_goes_through_libreoffice_and_back(campaign, page, server, robot, need, tmp_path):
    need(soffice := shutil.which("soffice"), "LibreOffice on PATH")
    campaign(GEL)
    robot.post("/api/suggest", json={"n": 3}).raise_for_status()
    page.goto(server.link)
    with page.expect_download() as download:
        page.get_by_role("link", name="Excel").click()
    download.value.save_as(tmp_path / "pending.xlsx")
    workbook, *others = fill_in_with_libreoffice(soffice, tmp_path / "pending.xlsx")

    page.set_input_files("[type=file]", workbook)
    press(page, "Record the sheet")
    expect(page.get_by_text("Recorded 3 runs")).to_be_visible()
    assert stored(robot, "status", "yield", "haze", "haze_bound", "stable", "made", "note") == [
        ("done", 81.5, 0.05, "<", "pass", "2024-03-13", None),
        ("done", 37.5, 0.125, "", "fail", "2024-03-14", None),
        ("failed", None, None, "", None, None, "Rührer defekt"),
    ]
    for same in others:
        page.reload()
        page.set_input_files("[type=file]", same)
        expect(page.locator("form[name=sheet] .message")).to_contain_text("3 rows have already been recorded")
