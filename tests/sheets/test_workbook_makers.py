"""Workbooks as programs other than Excel write them, and the formats that only Excel writes."""

import io
import struct
import zipfile

import pytest
import xlwt

from nextrun.errors import NextrunError
from nextrun.sheets import Upload, read_tables

ROWS = [["T", "y"], [10, 1], [20, 2], [30, 3]]
CELL = '<c r="B3"><v>2</v></c>'
SHEET, STYLES, BOOK = "xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/workbook.xml"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@pytest.fixture
def spec(spec_with):
    return spec_with({"T": {"range": [0, 100]}}, {"y": {"goal": "max", "unit": "%"}})


def zipped(name, parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    return Upload(name, data.getvalue())


def edited(book, *edits):
    archive = zipfile.ZipFile(io.BytesIO(book.data))
    parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for part, old, new in edits:
        assert old in parts[part]
        parts[part] = parts[part].replace(old, new, 1)
    return zipped(book.name, parts)


@pytest.mark.parametrize(
    "edit",
    [
        (STYLES, '<fill><patternFill patternType="none"/></fill>', "<fill/>"),
        (STYLES, '<color theme="1"/>', '<color rgb="black"/>'),
        ("docProps/core.xml", 'W3CDTF">', 'W3CDTF">some day '),
        (SHEET, f'<c r="A3"><v>20</v></c>{CELL}', f'{CELL}<c r="A3"><v>20</v></c>'),
        (SHEET, CELL, "<c><f t='shared' ref='B3:B4' si='0'>T1[[#This Row],[y '[%]]</f><v>2</v></c>"),
        ("xl/_rels/workbook.xml.rels", '"worksheets/sheet1.xml"', '"/xl/worksheets/Sheet1.xml"'),
    ],
)
def test_what_a_spreadsheet_puts_up_with(read, workbook, spec, edit):
    assert read(edited(workbook(Runs=ROWS), edit), spec).outcomes["y"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("calculation", ['fullCalcOnLoad="1"', 'calcMode="manual" calcOnSave="0"', ""])
def test_a_zero_counts_only_if_it_was_calculated(read, refusal, workbook, spec, calculation):
    book = edited(
        workbook(Runs=ROWS),
        (SHEET, '<v>1</v></c></row><row r="3"', '<f>A2/10</f><v>1</v></c></row><row r="3"'),
        (SHEET, CELL, '<c r="B3"><f>A3-20</f><v>0</v></c>'),
        (BOOK, 'fullCalcOnLoad="1"', calculation),
    )
    if calculation:
        assert "row 3, column B ('y'): the formula has not" in str(refusal(book, spec))
    else:
        assert read(book, spec).outcomes["y"].tolist() == [1, 0, 3]


def test_an_east_asian_date_is_a_date(refusal, workbook, spec):
    assert "is a date" in str(refusal(workbook(Runs=[*ROWS, [40, (46389, 56)]]), spec))


def test_cells_keep_their_places_beside_a_far_one(read, workbook, spec):
    def edit(sheet):
        sheet.set_row(1, 30)
        sheet.set_row(4, options={"hidden": True})
        sheet.write("XFD1048576", "x")

    rows = [[], [], ["", "T", ("", "0%"), "y"], ["", 10, "", (0.5, "0%")], ["", 20, "", (0.6, "0%")]]
    results = read(workbook(edit, Runs=rows), spec)
    assert (results.row.tolist(), results.outcomes["y"].tolist()) == ([4, 5], [50, 60])
    assert "hidden or filtered out in runs.xlsx, sheet 'Runs': row 5." in results.notes[1]


def test_xls_from_a_library(read, refusal, spec):
    def book(cell):
        made = xlwt.Workbook()
        made.add_sheet("Log").write(2, 1, 20270104, xlwt.easyxf(num_format_str="yyyy-mm-dd"))
        sheet = made.add_sheet("Runs")
        for i, row in enumerate([*ROWS, [40, cell]]):
            for j, value in enumerate(row):
                sheet.write(i, j, value)
        sheet.row(2).hidden = True
        made.save(data := io.BytesIO())
        return Upload("runs.xls", data.getvalue())

    results = read(book(0), spec)
    assert (results.outcomes["y"].tolist(), results.notes[0][-6:]) == ([1, 2, 3, 0], "row 3.")
    assert "row 5, column B ('y'): the formula has not" in str(refusal(book(xlwt.Formula("A5/2")), spec))


def ods(*rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    header = "".join(
        f'<table:table-cell office:value-type="string"><text:p>{name}</text:p></table:table-cell>'
        for name in "Ty"
    )
    table = f"<table:table-row>{header}</table:table-row>{''.join(rows)}"
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Bob\'s &quot;x&quot;">{table}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped("runs.ods", {"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})


def ods_row(attributes, text, row=""):
    first = '<table:table-cell office:value-type="float" office:value="10"/>'
    second = f"<table:table-cell {attributes}>{text and f'<text:p>{text}</text:p>'}</table:table-cell>"
    return f"<table:table-row {row}>{first}{second}</table:table-row>"


def test_ods_with_groups_untyped_cells_and_a_far_one(read, spec):
    grouped = ods_row('office:value-type="float" office:value="1"', "1", 'table:visibility="collapse"')
    gap = '<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
    far = '<table:table-cell table:number-columns-repeated="16000"/><table:table-cell><text:p>x</text:p>'
    book = ods(
        "<table:table-row-group>" * 3 + grouped + "</table:table-row-group>" * 3,
        ods_row("", "2"),
        f"{gap}<table:table-row>{far}</table:table-cell></table:table-row>",
    )
    results = read(book, spec)
    assert results.outcomes["y"].tolist() == [1, 2]
    assert "Left out row 1000004" in results.notes[0] and results.notes[1].endswith("row 2.")


@pytest.mark.parametrize(
    ("attributes", "text", "cause"),
    [
        ('office:value-type="float" office:value="0"', "#DIV/0!", "'#DIV/0!' is not a number"),
        ('office:value-type="float" office:value="0"', "Err:502", "'Err:502' is not a number"),
        ('office:value-type="float" office:value="0"', "", "not been calculated"),
        ("", "", "not been calculated"),
    ],
)
def test_ods_formulas_with_no_result(refusal, spec, attributes, text, cause):
    assert cause in str(refusal(ods(ods_row(f'table:formula="of:=1/0" {attributes}', text)), spec))


def test_xlsb(read, spec):
    def record(kind, data=b""):
        return (
            (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7]))
            + bytes([len(data)])
            + data
        )

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    def links(**targets):
        each = (f'<Relationship Id="{k}" Type="{LINKS}/{k}" Target="{path}"/>' for k, path in targets.items())
        return f"<Relationships>{''.join(each)}</Relationships>"

    cells = b""
    for i, row in enumerate([ROWS[0], [10, 0.5], [20, 60]]):
        cells += record(0, struct.pack("<IIHBBBI", i, 0, 300, 0, 0x10 * (i == 2), 0, 0))
        for j, value in enumerate(row):
            place = struct.pack("<II", j, value == 0.5)
            cells += record(6, place + text(value)) if i == 0 else record(5, place + struct.pack("<d", value))
    styles = b"".join(record(47, struct.pack("<HH12x", 0, number)) for number in (0, 164))
    parts = {
        "_rels/.rels": links(officeDocument="xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": links(worksheet="worksheets/sheet1.bin", styles="styles.bin"),
        "xl/workbook.bin": record(156, struct.pack("<II", 0, 1) + text("worksheet") + text("Runs"))
        + record(144)
        + record(132),
        "xl/styles.bin": record(615, b"\1\0\0\0")
        + record(44, struct.pack("<H", 164) + text("0.0%"))
        + record(617, b"\2\0\0\0")
        + styles,
        "xl/worksheets/sheet1.bin": record(129)
        + record(148, struct.pack("<4I", 0, 2, 0, 1))
        + record(145)
        + cells
        + record(146)
        + record(130),
    }
    results = read(zipped("runs.xlsb", parts), spec)
    assert (results.outcomes["y"].tolist(), results.notes[0][-6:]) == ([50, 60], "row 3.")


def test_a_limit_on_rows_is_exact():
    levels = Upload("levels.csv", "\n".join(["name", *(f"level {k}" for k in range(51))]).encode())
    assert len(read_tables(levels, limit=51)[0].rows) == 51
    with pytest.raises(NextrunError, match="51 rows is more than the limit of 50"):
        read_tables(levels, limit=50)


def test_a_far_cell_in_a_sheet_that_declares_a_wrong_size(read, workbook, spec):
    with zipfile.ZipFile(io.BytesIO(workbook(lambda s: s.write("XFD1048576", "x"), Runs=ROWS).data)) as book:
        parts = {name: book.read(name).replace(b'"A1:XFD1048576"', b'"A1"') for name in book.namelist()}
    assert read(zipped("runs.xlsx", parts), spec).outcomes["y"].tolist() == [1, 2, 3]


def test_a_panic_in_calamine_is_an_ordinary_refusal(refusal, workbook, spec):
    assert "runs.xlsx" in str(refusal(workbook(Runs=[*ROWS, [40, (-1e18, "yyyy-mm-dd")]]), spec))


def test_only_the_sheet_that_is_read_has_to_be_short_enough(read, refusal, workbook, spec, monkeypatch):
    monkeypatch.setattr("nextrun.sheets.results.MAX_RUNS", 10)
    long = [[i, i] for i in range(1100)]
    assert read(workbook(Runs=ROWS, Trace=long), spec).outcomes["y"].tolist() == [1, 2, 3]
    assert "1,100 rows in runs.xlsx, sheet 'Runs'" in str(refusal(workbook(Runs=[["T", "y"], *long]), spec))


@pytest.mark.parametrize("code", ['0" min"', '0.0\\ "min";-0.0\\ "min"', 'General" min"', "ods"])
def test_a_unit_in_a_number_format_counts(read, refusal, workbook, spec_with, code):
    def spec(**keys):
        return spec_with({"T": {"range": [0, 100]}}, {"y": {"goal": "max", **keys}})

    book = workbook(Runs=[["T", "y"], [10, (30, code)]])
    if code == "ods":
        book = ods(ods_row('office:value-type="float" office:value="30"', "30 min"))
    assert "the unit is min, but y is in h" in str(refusal(book, spec(unit="h")))
    assert read(book, spec(unit="h", convert={"min": "1/60"})).outcomes["y"].tolist() == [0.5]
    for unit in ({}, {"unit": "minutes"}, {"unit": "min/kg"}):
        assert read(book, spec(**unit)).outcomes["y"].tolist() == [30]


def test_number_formats_cannot_put_two_units_in_a_column(refusal, workbook, spec):
    book = workbook(Runs=[["T", "y"], [(30, '0" min"'), 1], [(2, '0" h"'), 1]])
    assert "row 3, column A ('T'): the unit is h, but T is in min" in str(refusal(book, spec))
