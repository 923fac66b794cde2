"""The sheets of an xlsx, xls or ods workbook as grids."""

import io
import re
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatchcase

from python_calamine import (
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nextrun.errors import NextrunError
from nextrun.sheets.formatting import Formatting, formatting_of
from nextrun.sheets.grids import Grid, Upload, check_size, grid_of
from nextrun.sheets.words import Cell, Percent, Unusable, fold


def workbook_grids(file: Upload, pattern: str | None) -> tuple[list[Grid], bool]:
    """The sheets that the pattern names or, if it names none, the visible ones; and whether it named any."""
    try:
        if file.data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
                check_size(sum(part.file_size for part in archive.infolist()), f"{file.name}, once unpacked,")
        formatting = formatting_of(file.data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        named = [s.name for s in sheets if s.name == pattern] or list(_matching(visible, pattern))
        grids = [grid_of(name, _rows(book, name, formatting(name))) for name in named or visible]
    except PasswordError:
        raise NextrunError(f"{file.name} is locked with a password. Save a copy without one.") from None
    except (NextrunError, MemoryError):
        raise
    except Exception as error:  # the readers of zip, XML and xls each have many ways to say so
        raise NextrunError(
            f"{file.name} is damaged or is not a workbook ({error}). Save it again as xlsx or CSV."
        ) from error
    return grids, bool(named)


def _matching(names: list[str], pattern: str | None) -> Iterator[str]:
    choices = [fold(choice) for choice in re.split("[,;]", pattern)] if pattern else []
    for name in names:
        if any(fold(name) == choice or fnmatchcase(fold(name), choice) for choice in choices):
            yield name


def _rows(book: CalamineWorkbook, name: str, formatting: Formatting) -> list[list[Cell]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=formatting.merged is None)
    rows: list[list[Cell]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    for row in rows:
        if CellError in map(type, row):
            row[:] = [Unusable(cell.value) if isinstance(cell, CellError) else cell for cell in row]
    width = len(rows[0]) if rows else 0
    for i, j in formatting.percent:
        if i < len(rows) and j < width and type(rows[i][j]) in (int, float):
            rows[i][j] = Percent(rows[i][j])
    for (i, j), text in formatting.unusable.items():
        if i < len(rows) and j < width:
            rows[i][j] = Unusable(text)
    merged = sheet.merged_cell_ranges if formatting.merged is None else formatting.merged
    for (top, j), (bottom, _) in merged:  # a cell merged down the rows holds for each of them
        for row in rows[top + 1 : bottom + 1] if j < width else ():
            if any(cell is not None for cell in row):
                row[j] = rows[top][j]
    return rows
