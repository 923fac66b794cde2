"""A workbook's values from calamine, with what its markup makes of them."""

import io
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from nextrun.capacity import MAX_CELLS, check_capacity
from nextrun.errors import NextrunError
from nextrun.sheets.cells import Cell, Percent, TextWithUnit, Unusable, fold
from nextrun.sheets.grids import CellGrid, Upload
from nextrun.sheets.workbooks.markup import Markup, Place, Positions

Rows = dict[int, list[Cell]]  # from 0, each up to its last value


def workbook_grids(file: Upload, pattern: str | None, limit: int) -> list[CellGrid]:
    """The sheets that the pattern names or, if it names none, the visible ones."""
    try:
        return _grids(file, pattern, limit)
    except (NextrunError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # each reader has its own, and a panic in calamine is no Exception
        raise NextrunError(
            f"{file.name} is damaged, locked with a password, or not a workbook ({error}). Save it again as "
            "xlsx or CSV, with no password."
        ) from error


def _grids(file: Upload, pattern: str | None, limit: int) -> list[CellGrid]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    book, markup_of = _open(file)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    choices = [fold(choice) for choice in re.split("[,;]", pattern)] if pattern else []
    named = [sheet.name for sheet in sheets if sheet.name == pattern] or [
        name for name in visible if any(fold(name) == c or fnmatchcase(fold(name), c) for c in choices)
    ]
    grids = []
    for name in named or visible:
        markup = markup_of(name)
        grid = CellGrid(file.name, name, bool(named), hidden={i + 1 for i in markup.hidden})
        for (i, j), formula in markup.sums.items():
            grid.sums.setdefault(i + 1, {})[j] = formula
        for (i, j), unit in markup.number_units.items():
            grid.units.setdefault(j, {})[i + 1] = unit
        rows = _rows(_load(markup.copy) if markup.copy else book, name, markup)
        grids.append(grid.fill(((i + 1, rows[i]) for i in sorted(rows)), limit))
    return grids


def _load(data: bytes) -> Any:
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_filelike(io.BytesIO(data))


def _open(file: Upload) -> tuple[Any, Callable[[str], Markup]]:
    """calamine's workbook, and what gives the markup of a sheet by its name."""
    from nextrun.sheets.workbooks import ods, xlsb, xlsx
    from nextrun.sheets.workbooks.archives import Archive

    if not file.data.startswith(b"PK"):
        from nextrun.sheets.workbooks.xls import XlsMarkup

        return _load(file.data), XlsMarkup(file.data)
    if "content.xml" in (archive := Archive(file)):
        return _load(ods.without_repeats(archive)), ods.OdsMarkup(archive)
    index = "xl/workbook.xml" if "xl/workbook.xml" in archive else archive.related("")["officeDocument"]
    return _load(file.data), (xlsb.XlsbMarkup if index.endswith(".bin") else xlsx.XlsxMarkup)(archive, index)


def _rows(book: Any, name: str, markup: Markup) -> Rows:
    from python_calamine import CellError

    sheet = book.get_sheet_by_name(name, load_merged_cells=markup.merged is None)
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    for row in values:
        while row and row[-1] is None:
            row.pop()
        if CellError in map(type, row):
            row[:] = [Unusable(cell.value) if isinstance(cell, CellError) else cell for cell in row]
    cells = _Cells(name, {} if markup.positions else {i: row for i, row in enumerate(values) if row})
    cells.unpack(values, markup.positions)
    for place, cell in markup.instead.items():
        cells[place] = cell
    for place in markup.percent:
        if type(number := cells[place]) in (int, float):
            cells[place] = Percent(number)
    for place, unit in markup.units.items():
        if type(text := cells[place]) is str:
            cells[place] = TextWithUnit(text, unit)
    for (top, j), (bottom, _) in sheet.merged_cell_ranges if markup.merged is None else markup.merged:
        for i in filter(cells.rows.get, range(top + 1, bottom + 1)):  # it holds for each of its rows
            cells[i, j] = cells[top, j]
    return cells.rows


class _Cells:
    def __init__(self, sheet: str, rows: Rows) -> None:
        self.rows, self._sheet, self._width = rows, sheet, 0

    def __getitem__(self, place: Place) -> Cell:
        row = self.rows.get(place[0], ())
        return row[place[1]] if place[1] < len(row) else None

    def __setitem__(self, place: Place, cell: Cell) -> None:
        i, j = place
        if j < len(row := self.rows.get(i, [])):
            row[j] = cell
        elif cell is not None:
            if j >= self._width or not row:
                self._width, self.rows[i] = max(self._width, j + 1), row
                what = f"cells in the rows and columns of sheet '{self._sheet}'"
                remedy = "Delete stray cells far from the table."
                check_capacity(self._width * len(self.rows), MAX_CELLS, what, remedy)
            row += [*[None] * (j - len(row)), cell]

    def unpack(self, values: list[list[Cell]], positions: Positions) -> None:
        for row, (numbers, columns) in zip(values, positions, strict=False):
            for cell, own in zip(row, columns, strict=False):
                for i in numbers if cell is not None else ():
                    for j in own:
                        self[i, j] = cell
