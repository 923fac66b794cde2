"""The columns that the campaign does not know, as plain values to keep with each run."""

import math
import re
from collections.abc import Collection, Iterator
from functools import partial

import numpy as np

from nextrun.arrays import Objects
from nextrun.sheets.headers import header_key
from nextrun.sheets.numerals import parse_numeral
from nextrun.sheets.tables import Table, letters
from nextrun.sheets.words import Cell, Cells, is_empty, per_cell, shown
from nextrun.spec import Value

_SAFE_AS_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]\d\d?)?")  # not 007, nor well 2E5
_LABEL = re.compile(
    r"(\b|_)(lot|batch|charge|sample|vial|entry|page|version|id|no|nr|number|ref|code|label|name)\W*$|#",
    re.IGNORECASE,
)
_ENDS_IN_ZERO = re.compile(r"\d+[.,]\d+0")
_USUAL_NAMES = {"note": "note", "notes": "note", "date": "date"}


def read_extras(table: Table, places: list[int], reserved: Collection[str]) -> Iterator[tuple[str, Objects]]:
    """Each of these columns that holds anything, under a name of its own."""
    taken = set(reserved)
    for j in places:
        header = table.headers[j] or f"column {letters(j)}"
        name = _USUAL_NAMES.get(header_key(header), header)
        as_text = name == "note" or (table.separator and _are_labels(header, table.columns[j]))
        read = _text if as_text else partial(_from_file, table) if table.file else plain_value
        values = per_cell(table.columns[j], read)
        if any(value is not None for value in values):
            while name in taken:
                name = f"{name} (sheet)"
            taken.add(name)
            yield name, np.array(values, dtype=object)


def plain_value(cell: Cell) -> Value | None:
    """The cell as JSON can hold it."""
    cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
    if isinstance(cell, int) or (type(cell) is float and math.isfinite(cell)):
        return cell
    return None if is_empty(cell) else shown(cell)


def _are_labels(header: str, cells: Cells) -> bool:
    """Lot 1.10 is not lot 1.1, though a mass of 1.10 is one of 1.1."""
    if not _LABEL.search(header):
        return False
    return any(_ENDS_IN_ZERO.fullmatch(cell) for cell in cells if isinstance(cell, str))


def _text(cell: Cell) -> Value | None:
    return shown(cell) or None


def _from_file(table: Table, cell: Cell) -> Value | None:
    """The same value from a CSV file as from a workbook. A number that reads two ways stays text."""
    if table.separator and _SAFE_AS_NUMBER.fullmatch(cell) and (numeral := parse_numeral(cell)):
        usual = "." if "." in cell and table.separator != ";" else ""
        marks = (table.decimal_marks or {usual}) if numeral.two_ways else set(numeral.readings)
        if len(readings := {numeral.readings.get(mark) for mark in marks}) == 1 and None not in readings:
            cell = float(numeral.readings[min(marks)])
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else plain_value(cell)
