"""Rows under a header that are no runs: units, types, totals and remarks."""

import re
from collections.abc import Collection, Iterator

from nextrun.sheets.numerals import is_number
from nextrun.sheets.units import is_unit
from nextrun.sheets.words import NOT_MEASURED, STATUS_WORDS, Cells, fold, is_empty, shown

_NEARBY = 20  # rows that show what a column usually holds
_TYPES = """type data metadata input output float double int integer number numeric str string text
categorical category continuous discrete parameter factor objective response outcome"""
_TYPE_WORDS = frozenset(_TYPES.split())
_NO_UNITS = NOT_MEASURED | _TYPE_WORDS | {"unit", "units"}
_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|sum|mean|averages?|avg|median|st(andar)?d?\.? ?dev(iation)?"
    r"|summe|gesamt|mittelwert|moyenne|promedio|合計|合计|平均)( .{1,20})?"
)
_MAYBE_TOTAL = re.compile(r"min(imum)?|max(imum)?|sd|std|rsd|cv|count|n")  # also a name, or a sample


def subheadings(header: Cells, rows: list[Cells]) -> Iterator[Cells]:
    """The first rows, as long as they give units or types."""
    for i, row in enumerate(rows[:3]):
        if row != header and not _describes_columns(header, row, rows[i + 1 : i + _NEARBY]):
            return
        yield row


def units_in(header: Cells, row: Cells) -> dict[int, str]:
    cells = enumerate(zip(header, row, strict=False))
    texts = {j: re.sub(r"^[(\[](.*)[)\]]$", r"\1", shown(cell)) for j, (name, cell) in cells if cell != name}
    return {j: text for j, text in texts.items() if fold(text) not in _NO_UNITS}


def _describes_columns(header: Cells, row: Cells, below: list[Cells]) -> bool:
    words = [fold(shown(cell)) for cell in row if not is_empty(cell)]
    if any(map(is_number, row)) or any(word in STATUS_WORDS for word in words):
        return False
    if len(words) > 1 and _TYPE_WORDS.issuperset(words):
        return True
    places = [j for j, unit in units_in(header, row).items() if is_unit(unit) or unit != shown(row[j])]
    if not any(word.strip("[-]") for word in words):  # a dash says that a column has no unit
        places = [j for j, cell in enumerate(row) if not is_empty(cell)]
    return any(is_number(cell) for j in places for cell in _column(below, j))


def totals_and_remarks(rows: list[Cells], width: int, levels: Collection[str] | None) -> list[int]:
    """The indices of such rows. `levels` are folded words that are surely data, where they are known."""
    found: list[int] = []
    last_total = -2
    for i, row in enumerate(rows):
        filled = ((j, cell) for j, cell in enumerate(row) if cell is not None and cell != "")
        j, first = next(filled)
        if not isinstance(first, str) or first[0] in "0123456789":
            continue
        word = fold(first).rstrip(":")
        if word in (levels or ()) or word in STATUS_WORDS:
            continue
        if next(filled, None) is None and width > 2 and not is_number(first):
            found.append(i)
        elif (sure := _TOTAL.fullmatch(word)) or _MAYBE_TOTAL.fullmatch(word):
            others = _column([other for other in rows[:_NEARBY] if other is not row], j)
            unlike_its_column = any(map(is_number, others)) or (others and all(map(is_empty, others)))
            usual = others.count(first) > (0 if levels is None else len(others) / 2)
            if unlike_its_column or last_total == i - 1 or (sure and others and not usual):
                found.append(last_total := i)
    return found


def _column(rows: list[Cells], j: int) -> list[object]:
    return [cell for row in rows for cell in row[j : j + 1]]
