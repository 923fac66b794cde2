"""The columns that the campaign does not know, as plain values to keep with each run."""

import math
import re
from collections.abc import Collection, Iterator
from functools import partial

import numpy as np

from nextrun.arrays import Objects
from nextrun.dates import DAY_FIRST_ADVICE, date_text, possible_dates
from nextrun.sheets.cells import NOT_MEASURED, Cell, Cells, fold, letters, per_cell, sample_key, scalar, shown
from nextrun.sheets.headers import header_key, label_key
from nextrun.sheets.numbers import NumberColumn
from nextrun.sheets.problems import Problem
from nextrun.sheets.reader import Reader
from nextrun.spec import Value

_SAFE_AS_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]\d\d?)?")  # not 007, nor well 2E5
_LABEL = re.compile(
    r"(\b|_)(lot|batch|charge|sample|vial|entry|page|version|id|no|nr|number|ref|code|label|name)\W*$|#",
    re.IGNORECASE,
)
_ENDS_IN_ZERO = re.compile(r"\d+[.,]\d+0")
_USUAL_NAMES = {"note": "note", "notes": "note", "date": "date"}


def read_extras(
    reader: Reader, places: list[int], reserved: Collection[str]
) -> Iterator[tuple[int, str, Objects]]:
    """Each of these columns that holds anything, with its place and a name of its own."""
    table, layout, taken = reader.table, reader.layout, set(reserved)
    labels = {label_key(name): name for name in layout.labels}
    for j in places:
        header, cells = table.headers[j] or f"column {letters(j)}", table.columns[j]
        label = labels.pop(label_key(header), None)
        name = label or _USUAL_NAMES.get(header_key(header), header)
        read = partial(_from_file, NumberColumn(table, cells, name, None, layout.decimal))
        as_text = name == "note" or (table.separator and _are_labels("id" if label else header, cells))
        values = per_cell(
            cells, (lambda c: shown(c) or None) if as_text else read if table.file else plain_value
        )
        if label and label == layout.id_label:
            values = per_cell(cells, lambda cell: shown(cell) if sample_key(shown(cell)) else None)
        if layout.date and label == layout.labels[-1]:
            values = list(_dates(reader, j))
        if any(value is not None for value in values):
            while name in taken:
                name = f"{name} (sheet)"
            taken.add(name)
            yield j, name, np.array(values, dtype=object)


def _dates(reader: Reader, j: int) -> Iterator[str | None]:
    texts = list(map(shown, reader.table.columns[j]))
    found = possible_dates(texts, reader.layout.day_first)
    for row, text in zip(reader.table.rows, texts, strict=True):
        if len(dates := list(map(date_text, found[text]))) != 1 and fold(text) not in NOT_MEASURED:
            cause = f"'{text}' may be {' or '.join(dates)}" if dates else f"'{text}' is not a date"
            problem = Problem(
                cause, "Write dates as in 2024-01-31." + (" " + DAY_FIRST_ADVICE if dates else "")
            )
            reader.problems.add(reader.table, j, reader.table.headers[j], row, problem)
        yield dates[0] if dates else None


def plain_value(cell: Cell) -> Value | None:
    """The cell as JSON and a database can hold it."""
    cell = cell if isinstance(cell, np.datetime64 | np.timedelta64) else scalar(cell)
    if (isinstance(cell, int) and cell.bit_length() <= 64) or (type(cell) is float and math.isfinite(cell)):
        return cell
    return shown(cell) or None


def _are_labels(header: str, cells: Cells) -> bool:
    """Lot 1.10 is not lot 1.1, though a mass of 1.10 is one of 1.1."""
    return bool(_LABEL.search(header)) and any(map(_ENDS_IN_ZERO.fullmatch, cells))


def _from_file(column: NumberColumn, cell: Cell) -> Value | None:
    """The same value from a CSV file as from a workbook. A number that reads two ways stays text."""
    if column.table.separator and _SAFE_AS_NUMBER.fullmatch(cell):
        cell = number if isinstance(number := column.value(cell), float) else cell
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else plain_value(cell)
