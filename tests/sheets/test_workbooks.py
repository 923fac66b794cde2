import io
import re
import tracemalloc
import zipfile
from datetime import date, time

import openpyxl
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P

from nextrun import capacity
from nextrun.sheets import Upload

HEADER = ["temperature", "solvent", "yield"]


def saved(book, name):
    data = io.BytesIO()
    book.save(data)
    return Upload(name, data.getvalue())


def test_percent_cells_in_xlsx(read, workbook):
    rows = [
        [80, "THF", (0.85, "0%")],
        [81, "THF", (0.073, "0.0%")],
        [82, "THF", (64, '0"%"')],
        [83, "THF", 12],
    ]
    results = read(workbook(Runs=[[], ["", *HEADER], *(["", *row] for row in rows)]))
    assert results.outcomes["yield"].tolist() == [85, 7.3, 64, 12]


def test_percent_and_merged_cells_in_xls(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Runs")
    for j, header in enumerate(HEADER):
        sheet.write(0, j, header)
    sheet.write_merge(1, 2, 0, 0, 80)
    for i, (value, code) in enumerate([(0.85, "0.00%"), (12, "General")], 1):
        sheet.write(i, 1, "THF")
        sheet.write(i, 2, value, xlwt.easyxf(num_format_str=code))
    results = read(saved(book, "runs.xls"))
    assert results.outcomes["yield"].tolist() == [85, 12]
    assert results.settings["temperature"].tolist() == [80, 80]


def test_percent_repeated_and_merged_cells_in_ods(read):
    def cell(value, kind="float", **more):
        made = TableCell(valuetype=kind, **({} if kind == "string" else {"value": value}), **more)
        made.addElement(P(text=str(value)))
        return made

    book, table = OpenDocumentSpreadsheet(), Table(name="Runs")
    for repeats, cells in [
        (2, []),
        (1, [cell(header, "string") for header in HEADER]),
        (2, [cell(70), cell("THF", "string"), cell(0.85, "percentage")]),
        (1, [cell(80, numberrowsspanned=2), cell("THF", "string"), cell(12)]),
        (1, [CoveredTableCell(), cell("NA", "string"), cell(0.07, "percentage")]),
        (1_000_000, []),
    ]:
        row = TableRow(numberrowsrepeated=repeats)
        for part in [TableCell(numbercolumnsrepeated=2), *cells]:
            row.addElement(part)
        table.addElement(row)
    book.spreadsheet.addElement(table)
    results = read(saved(book, "runs.ods"))
    assert results.outcomes["yield"].tolist() == [85, 85, 12, 7]
    assert results.settings["temperature"].tolist() == [70, 70, 80, 80]
    assert results.row.tolist() == [4, 5, 6, 7]


def test_a_percent_cell_needs_to_know_the_scale(read, refusal, workbook, spec_with):
    book = workbook(Runs=[HEADER, [80, "THF", (0.85, "0%")]])
    bare = spec_with(outcomes={"yield": {"goal": "max"}})
    assert 'unit = "%" to read 85% as 85' in str(refusal(book, bare))
    fraction = spec_with(outcomes={"yield": {"goal": "max", "unit": "fraction"}})
    assert read(book, fraction).outcomes["yield"].tolist() == [0.85]
    headed = workbook(Runs=[[*HEADER[:2], "yield (%)"], [80, "THF", (0.85, "0%")]])
    assert read(headed, bare).outcomes["yield"].tolist() == [85]


def test_a_bare_fraction_among_percent_cells_reads_two_ways(refusal, workbook):
    error = refusal(workbook(Runs=[HEADER, [80, "THF", (0.85, "0%")], [90, "THF", 0.6]]))
    assert "may be 0.6% or 60%" in str(error)


def test_levels_that_a_spreadsheet_converted(read, workbook, spec_with):
    levels = ["8-1", "22-2", "3-45", "19", "007", "1:2", "5%", "true"]
    dates = [
        (day, "d-mmm") for day in (date(2024, 8, 1), date(2024, 1, 8), date(2024, 2, 22), date(1945, 3, 1))
    ]
    cells = [*dates, "1-Aug", 19, 7, (time(1, 2), "h:mm"), (0.05, "0%"), True]
    book = workbook(Runs=[["block", "yield"], *([cell, 1] for cell in cells)])
    results = read(book, spec_with({"block": {"values": levels}}))
    assert results.settings["block"].tolist() == ["8-1", "8-1", "22-2", "3-45", "8-1", *levels[3:]]


def test_a_date_that_may_be_two_levels_is_refused(refusal, workbook, spec_with):
    book = workbook(Runs=[["block", "yield"], [(date(2024, 8, 1), "d-mmm"), 1]])
    assert "'1-8', '8-1'" in str(refusal(book, spec_with({"block": {"values": ["8-1", "1-8"]}})))


def test_a_number_that_became_a_date_is_refused(refusal, workbook):
    assert "is a date" in str(refusal(workbook(Runs=[HEADER, [80, "THF", (date(2024, 5, 12), "d.mmm")]])))


def test_formulas_give_their_results_and_errors_are_named(read, refusal, workbook):
    def book(result):
        return workbook(lambda s: s.write_formula("C2", "=A2/2", value=result), Runs=[HEADER, [80, "THF"]])

    assert read(book(40)).outcomes["yield"].tolist() == [40]
    assert "sheet 'Runs', row 2, column C ('yield'): '#DIV/0!'" in str(refusal(book("#DIV/0!")))
    assert "not been calculated" in str(refusal(book(0)))


def test_a_formula_with_no_result_is_not_an_empty_cell(refusal):
    book = openpyxl.Workbook()
    for row in [HEADER, [80, "THF", 5], [90, "THF", "=A3/2"]]:
        book.active.append(row)
    assert [fault.row for fault in refusal(saved(book, "runs.xlsx")).faults] == [3]


def test_a_merged_cell_holds_for_its_rows(read, workbook):
    rows = [HEADER, [None, "THF", 1], [None, "MeOH", 2]]
    results = read(workbook(lambda sheet: sheet.merge_range("A2:A3", 80), Runs=rows))
    assert results.settings["temperature"].tolist() == [80, 80]


def test_the_sheet_with_the_columns_is_found(read, workbook):
    book = workbook(
        About=[["temperature", "is measured in the bath"]], Blank=[HEADER], Data=[HEADER, [80, "THF", 1]]
    )
    assert read(book).place(0) == "runs.xlsx, sheet 'Data', row 2"


def test_several_sheets_need_a_pattern(read, refusal, workbook, spec_with):
    book = workbook(
        Week1=[HEADER, [80, "THF", 1]],
        week2=[["Solvent", "Temperature", "status", "vial"], ["NA", 90, "failed", "a"]],
        Old=[HEADER, [70, "THF", 3]],
    )
    assert "'Week1', 'week2', 'Old'" in str(refusal(book))
    assert "It has 'Week1'" in str(refusal(book, sheet="Month*"))
    results = read(book, sheet="week*")
    assert results.sheet.tolist() == ["Week1", "week2"]
    assert results.outcomes["yield"].tolist() == pytest.approx([1, float("nan")], nan_ok=True)
    assert results.status.tolist() == [None, "failed"]
    assert results.extras["vial"].tolist() == [None, "a"]
    assert results.extras["sheet"].tolist() == ["Week1", "week2"]
    usual = spec_with(pattern="Week1, Old")
    assert read(book, usual).outcomes["yield"].tolist() == [1, 3]
    assert len(read(workbook(Runs=[HEADER, [80, "THF", 1]]), usual)) == 1


def test_a_chosen_sheet_that_lacks_a_column_is_not_passed_over(refusal, workbook):
    book = workbook(A=[HEADER, [80, "THF", 1]], B=[["heat", *HEADER[1:]], [80, "THF", 1]])
    assert "sheet 'B': there is no column for 'temperature'" in str(refusal(book, sheet="*"))


def test_sheets_must_agree_on_a_unit_that_the_campaign_does_not_give(refusal, workbook, spec_with):
    book = workbook(A=[["time (h)", "yield"], [1, 1]], B=[["time (min)", "yield"], [60, 1]])
    assert "an earlier sheet has h" in str(refusal(book, spec_with({"time": {"range": [0, 9]}}), sheet="*"))


def test_stated_cells_hold_for_numbers_and_among_percent_cells(read, workbook, spec_with):
    book = workbook(Runs=[HEADER, [80, "THF", (0.85, "0%")], [-999, "THF", "<LOD"]])
    results = read(book, spec_with(cells={"<LOD": 0.5, "-999": 20}))
    assert (results.settings["temperature"][1], results.outcomes["yield"][1]) == (20, 0.5)


def test_a_header_merged_over_a_row_of_units(read, workbook):
    book = workbook(
        lambda s: s.merge_range("A1:A2", "temperature"), Runs=[HEADER, [None, None, "%"], [80, "THF", 1]]
    )
    assert read(book).row.tolist() == [3]


def test_a_hidden_sheet_is_read_only_by_name(read, workbook):
    book = workbook(lambda s: s.hide(), New=[HEADER, [80, "THF", 1]], Backup=[HEADER, [80, "THF", 2]])
    assert read(book).outcomes["yield"].tolist() == [1]
    assert read(book, sheet="Backup").outcomes["yield"].tolist() == [2]


@pytest.mark.parametrize("place", ["AB1000000", "XFD1048576"])
@pytest.mark.parametrize("stray", ["x", 5])
def test_a_stray_cell_far_away_costs_no_memory(read, workbook, place, stray):
    book = workbook(lambda sheet: sheet.write(place, stray), Runs=[HEADER, [80, "THF", 1]])
    tracemalloc.start()
    results = read(book)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert results.row.tolist() == [2]
    assert "Left out row 10" in results.notes[0]


def test_a_row_of_averages_is_no_run(read, refusal, workbook, spec_with):
    def book(*cells):
        def edit(sheet):
            for j, cell in enumerate(cells):
                sheet.write(3, j, cell, None, 2) if isinstance(cell, str) else sheet.write(3, j, cell)

        return workbook(edit, Runs=[["x", "yield"], [1, 1], [3, 3]])

    x = {"x": {"range": [0, 9]}}
    results = read(book("=AVERAGE(A2:A3)", "=ROUND(AVERAGE($B$2:$B$3),1)"), spec_with(x))
    assert (results.row.tolist(), "row 4" in results.notes[0]) == ([2, 3], True)
    assert len(read(book(2, "=AVERAGE(D4:F4)"), spec_with(x))) == 3
    centre = book("=AVERAGE(A2:A3)", 7)
    assert "may be a run" in str(refusal(centre, spec_with(x)))
    assert len(read(centre, spec_with(x, rows={"=AVERAGE(A2:A3)": "run"}))) == 3


def test_the_size_limit_holds_once_unpacked(refusal, workbook):
    data = io.BytesIO(workbook(Runs=[HEADER]).data)
    with zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/media/padding", bytes(capacity.MAX_SHEET_BYTES))
    assert "once unpacked" in str(refusal(Upload("runs.xlsx", data.getvalue())))


def test_a_workbook_saved_as_strict_open_xml(read, workbook):
    usual, data = zipfile.ZipFile(io.BytesIO(workbook(Runs=[HEADER, [80, "THF", 1]]).data)), io.BytesIO()
    namespace = re.compile(rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006")
    with zipfile.ZipFile(data, "w") as strict:
        for name in usual.namelist():
            strict.writestr(name, namespace.sub(rb"purl.oclc.org/ooxml/\1", usual.read(name)))
    assert read(Upload("runs.xlsx", data.getvalue())).outcomes["yield"].tolist() == [1]
