"""The sheets of an xlsx, xls or ods workbook as grids. Columns count from 0, and rows from 1."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from typing import Any

from nextrun.capacity import check_capacity
from nextrun.errors import NextrunError
from nextrun.sheets.grids import Grid, Upload, check_size
from nextrun.sheets.words import Cell, Heading, Percent, Unusable, fold, letters

_MAX_CELLS = 30_000_000
_STRICT = re.compile(rb"purl\.oclc\.org/ooxml/(\w+)")
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]')  # in a number format: only printed
_AGGREGATE = re.compile(r"\b(?:AVERAGE|SUM|MEDIAN|MIN|MAX|STDEV|VAR|COUNT|SUBTOTAL)[\w.]*\(([^()]*)\)")


class _Sheet:
    """Takes each row's cells from the left, and keeps nothing for the empty rows between them."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.width = grid, 0
        self.rows: dict[int, list[Cell]] = {}
        self.merged: list[tuple[int, int, int]] = []  # first row, last row and column

    def put(self, number: int, j: int, value: Cell, code: str = "", formula: str = "") -> None:
        row = self.rows.setdefault(number, [])
        if j >= self.width or not row:
            self.width = max(self.width, j + 1)
            what = f"cells in the rows and columns of sheet '{self.grid.sheet}'"
            check_capacity(
                self.width * len(self.rows), _MAX_CELLS, what, "Delete stray cells far from the table."
            )
        if j > len(row):
            row += [None] * (j - len(row))
        row.append(_as_shown(value, code) if code else value)
        if formula and _sums_column(formula, j):
            self.grid.sums.setdefault(number, {})[j] = formula

    def finish(self, limit: int) -> Grid:
        for top, bottom, j in self.merged:  # a cell merged down the rows holds for each of them
            for cell in self.rows.get(top, [])[j : j + 1]:
                for row in filter(None, map(self.rows.get, range(top + 1, bottom + 1))):
                    row += [None] * (j + 1 - len(row))
                    row[j] = cell
        return self.grid.fill(sorted(self.rows.items()), limit)


Sheets = Iterator[tuple[str, bool, Callable[[_Sheet], None]]]  # the name, whether visible, and what fills it


def workbook_grids(file: Upload, pattern: str | None, limit: int) -> list[Grid]:
    """The sheets that the pattern names or, if it names none, the visible ones."""
    choices, grids = [fold(choice) for choice in re.split("[,;]", pattern)] if pattern else [], []
    try:
        with warnings.catch_warnings(action="ignore"):  # of features that only matter in saving
            sheets = list(_sheets(file))
            visible = [sheet for sheet in sheets if sheet[1]]
            named = [sheet for sheet in sheets if sheet[0] == pattern] or [
                s for s in visible if any(fold(s[0]) == c or fnmatchcase(fold(s[0]), c) for c in choices)
            ]
            for name, _, fill in named or visible:
                fill(sheet := _Sheet(Grid(file.name, name, bool(named))))
                grids.append(sheet.finish(limit))
    except (NextrunError, MemoryError):
        raise
    except Exception as error:  # the readers of zip, XML and xls each have many ways to say so
        raise NextrunError(
            f"{file.name} is damaged, locked with a password, or not a workbook ({error}). Save it again as "
            "xlsx or CSV, with no password."
        ) from error
    return grids


def _sheets(file: Upload) -> Sheets:
    if not file.data.startswith(b"PK"):
        return _xls(file.data)
    archive = zipfile.ZipFile(io.BytesIO(file.data))
    check_size(sum(part.file_size for part in archive.infolist()), f"{file.name}, once unpacked,")
    if "content.xml" in archive.namelist():
        return _ods(file.data)
    data, index = io.BytesIO(file.data), archive.read("xl/workbook.xml")
    if _STRICT.search(index):  # the same XML under names that openpyxl does not know
        with zipfile.ZipFile(data := io.BytesIO(), "w") as usual:
            for name in archive.namelist():
                usual.writestr(name, _STRICT.sub(rb"schemas.openxmlformats.org/\1/2006", archive.read(name)))
    return _xlsx(data, uncalculated=bool(re.search(rb'fullCalcOnLoad="(1|true)', index)))


def _as_shown(value: Cell, code: str) -> Cell:
    percent, unit = _meaning(code)
    if percent and type(value) in (int, float):
        return Percent(value)
    return Heading(value, unit) if unit and type(value) is str else value


@lru_cache(maxsize=1024)
def _meaning(code: str) -> tuple[bool, str]:
    """Whether a number format shows percent, and the unit that it puts after a text, as our headers do."""
    unit = re.fullmatch(r"@ \((.+)\)", _LITERAL.sub(r"\1\2", code))
    return "%" in _LITERAL.sub("", code), unit[1] if unit else ""


def _sums_column(formula: str, j: int) -> bool:
    """True for =AVERAGE(C2:C9) in column C, but not for =MAX(C1:C4)+1, which counts the rows."""
    own = re.compile(rf"\b{letters(j)}\$?\d+\]?[:,;]\W*{letters(j)}\$?\d|^10\d,.*\[")
    return not re.search(r"\+ ?\d+$", formula) and any(map(own.search, _AGGREGATE.findall(formula)))


def _xlsx(data: io.BytesIO, uncalculated: bool) -> Sheets:
    from openpyxl import load_workbook
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    book: Any = load_workbook(data, read_only=True, keep_links=False)

    class Parser(WorkSheetParser):  # type: ignore[misc]
        """A sheet's rows have formulas or their results, and no merged cells. Its parser has all three."""

        def parse_cell(self, element: Any) -> Any:
            cell = super().parse_cell(element)
            if element.find(FORMULA_TAG) is not None:
                formula = self.parse_formula(element)
                cell["formula"] = formula if isinstance(formula, str) else getattr(formula, "text", "=")
            return cell

    def fill(source: Any, sheet: _Sheet) -> None:
        dates = book.epoch, book._date_formats, book._timedelta_formats
        parser = Parser(source._get_source(), source._shared_strings, True, *dates)
        results, zeros = set(), []
        for number, row in parser.parse():
            for cell in row:
                value, formula, j = cell["value"], cell.get("formula", ""), cell["column"] - 1
                if cell["data_type"] == "e":
                    value = Unusable(value)
                elif isinstance(value, str):
                    value = value.replace("_x000D_", "")  # a carriage return, which openpyxl leaves escaped
                elif formula and cell["data_type"] == "n":
                    results.add(value)
                    zeros += [(number, j, formula)] if value == 0 else []
                    value = Unusable(formula) if value is None else value
                if value is not None:
                    sheet.put(number, j, value, cell["style_id"] and code(source, cell["style_id"]), formula)
        # Programs that write formulas without calculating them leave no result, or a zero for each.
        for number, j, formula in zeros if uncalculated and results <= {0, None} else ():
            sheet.rows[number][j] = Unusable(formula)
        merged = parser.merged_cells.mergeCell if parser.merged_cells else ()
        sheet.merged = [(area.min_row, area.max_row, area.min_col - 1) for area in merged]

    code = lru_cache(None)(lambda source, style: ReadOnlyCell(source, 1, 1, None, "n", style).number_format)
    return ((s.title, s.sheet_state == "visible", partial(fill, s)) for s in book.worksheets)


def _xls(data: bytes) -> Sheets:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    codes = [getattr(book.format_map.get(style.format_key), "format_str", "") for style in book.xf_list]

    def date(value: float) -> Cell:
        moment = xlrd.xldate_as_datetime(value, book.datemode)
        return moment.time() if value < 1 else moment

    kinds = {xlrd.XL_CELL_DATE: date, xlrd.XL_CELL_BOOLEAN: bool}
    kinds[xlrd.XL_CELL_ERROR] = lambda value: Unusable(xlrd.error_text_from_code[value])

    def fill(source: Any, sheet: _Sheet) -> None:
        for number, row in enumerate(source.get_rows(), 1):
            for j, cell in enumerate(row):
                if cell.value != "":
                    value = kinds[cell.ctype](cell.value) if cell.ctype in kinds else cell.value
                    sheet.put(number, j, value, codes[cell.xf_index])
        sheet.merged = [(top + 1, bottom, j) for top, bottom, j, _ in source.merged_cells]

    return ((s.name, not s.visibility, partial(fill, s)) for s in book.sheets())


def _ods(data: bytes) -> Sheets:
    from odfdo import Document

    def fill(source: Any, sheet: _Sheet) -> None:
        top = 1
        for row in source.get_elements("table:table-row | */table:table-row | */*/table:table-row"):
            numbers, left = range(top, top := top + (row.repeated or 1)), 0
            cells = [(range(left, left := left + (cell.repeated or 1)), cell) for cell in row.children]
            for columns, cell in cells:
                if (cell.type or cell.formula) and not cell.is_covered():
                    value, formula = _ods_value(cell), (cell.formula or "").removeprefix("of:")
                    for number, j in ((number, j) for number in numbers for j in columns):
                        sheet.put(number, j, value, "", formula)
                    sheet.merged.append((numbers[0], numbers[0] + cell.span_area()[1] - 1, columns[0]))

    book = Document(io.BytesIO(data))
    return (
        (s.name or "", book.get_table_displayed(s.name or ""), partial(fill, s)) for s in book.body.tables
    )


def _ods_value(cell: Any) -> Cell:
    lines = [paragraph.inner_text for paragraph in cell.get_elements("text:p")]
    text = "\n".join(lines)
    if cell.get_attribute("calcext:value-type") == "error" or not (cell.type or lines):
        return Unusable(text or cell.formula.removeprefix("of:"))
    if cell.type in ("float", "currency", "percentage"):
        return (Percent if cell.type == "percentage" else float)(cell.value)
    value = cell.value
    unit = isinstance(value, str) and re.fullmatch(r" \((.+)\)", text.removeprefix(value))
    return Heading(value, unit[1]) if unit else value
