"""The table within a grid: under its header, and without units rows, totals and remarks."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

from nextrun.errors import Fault, NextrunError
from nextrun.sheets.grids import Grid
from nextrun.sheets.numerals import marks_shown, parse_numeral, texts_of
from nextrun.sheets.units import is_unit
from nextrun.sheets.words import NOT_MEASURED, STATUS_WORDS, Cell, Cells, fold, is_empty, shown

HEADER_WITHIN = 100  # rows from the top
_TYPES = """type data metadata input output float double int integer number numeric str string text
categorical category continuous discrete parameter factor objective response outcome"""
_TYPE_WORDS = frozenset(_TYPES.split())
_TOTAL = re.compile(
    r"(grand |sub-?)?totals?|sum|mean|averages?|avg|median|st(andar)?d?\.? ?dev(iation)?"
    r"|summe|gesamt|mittelwert|moyenne|promedio|合計|合计|平均"
)
_MAYBE_TOTAL = re.compile(r"min(imum)?|max(imum)?|sd|std|rsd|cv|count|n")  # also a name, or a sample


@dataclass
class Table:
    file: str  # empty for a table from Python
    sheet: str
    headers: list[str]
    columns: list[Cells]
    rows: list[int]  # as the user counts them
    header_row: int | None = None
    units: dict[int, str] = field(default_factory=dict)  # by column, from a row of units
    separator: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return title_of(self.file, self.sheet)

    @cached_property
    def decimal_marks(self) -> set[str]:
        return marks_shown(map(texts_of, self.columns))

    def column_label(self, j: int) -> str:
        if not self.file:
            return f"column '{self.headers[j]}'"
        return f"column {letters(j)} ('{self.headers[j]}')" if self.headers[j] else f"column {letters(j)}"


def title_of(file: str, sheet: str) -> str:
    return f"{file}, sheet '{sheet}'" if sheet else file or "the table"


def letters(j: int) -> str:
    return (letters(j // 26 - 1) if j >= 26 else "") + chr(ord("A") + j % 26)


def rows_text(rows: Sequence[int], most: int = 500) -> str:
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return ("row " if len(rows) == 1 else "rows ") + ", ".join(map(str, rows[:most])) + more


def is_number(cell: Cell) -> bool:
    if isinstance(cell, str):
        numeral = parse_numeral(cell)
        return numeral is not None and (numeral.unit is None or is_unit(numeral.unit))
    return isinstance(cell, int | float) and not isinstance(cell, bool) and not is_empty(cell)


def likely_header(grid: Grid) -> int:
    """With no names to look for: the first row that has nearly as many different words as any."""
    counts = [
        len({cell for cell in row if isinstance(cell, str) and cell.strip() and not is_number(cell)})
        for row in grid.rows[: HEADER_WITHIN // 4]
    ]
    return next(i for i, count in enumerate(counts) if count >= 0.7 * max(counts))


def cut_table(file: str, grid: Grid, top: int, levels: Collection[str] | None = None) -> Table:
    """The table whose header is the grid's row `top`. `levels` are folded words that are surely data."""
    header, rows, numbers = grid.rows[top], grid.rows[top + 1 :], grid.numbers[top + 1 :]
    headers = [" ".join(shown(cell).split()) for cell in header]
    table = Table(file, grid.sheet, headers, [], [], grid.numbers[top], separator=grid.separator)
    headings = [header]
    for row in rows[:3]:
        if row != header and not _describes_columns(row, rows[len(headings) : len(headings) + 20]):
            break
        headings.append(row)
        table.units |= {} if row == header else _units_in(row)
    asides = _asides(rows, headings, levels)
    if left_out := [numbers[i] for i in asides if rows[i] not in headings]:
        table.notes.append(f"Left out {rows_text(left_out)} of {table.title}: totals or remarks, not runs.")
    table.rows = [number for i, number in enumerate(numbers) if i not in asides]
    rows = [row for i, row in enumerate(rows) if i not in asides]
    _check_widths(table, rows)
    width = len(headers)
    rows = [row if len(row) >= width else (*row, *[""] * (width - len(row))) for row in rows]
    table.columns = [tuple(map(itemgetter(j), rows)) for j in range(width)]
    return table


def _describes_columns(row: Cells, below: list[Cells]) -> bool:
    """Whether the row gives units or types."""
    words = {j: shown(cell) for j, cell in enumerate(row) if not is_empty(cell)}
    if any(is_number(row[j]) or fold(word) in STATUS_WORDS for j, word in words.items()):
        return False
    if len(words) > 1 and all(fold(word) in _TYPE_WORDS for word in words.values()):
        return True
    return any(
        (is_unit(unit) or unit != words[j])
        and any(is_number(cell) for row in below for cell in row[j : j + 1])
        for j, unit in _units_in(row).items()
    )


def _units_in(row: Cells) -> dict[int, str]:
    texts = {j: re.sub(r"^[(\[](.*)[)\]]$", r"\1", shown(cell)) for j, cell in enumerate(row)}
    no_units = NOT_MEASURED | _TYPE_WORDS | {"unit", "units"}
    return {j: text for j, text in texts.items() if fold(text) not in no_units}


def _asides(rows: list[Cells], headings: list[Cells], levels: Collection[str] | None) -> dict[int, None]:
    """The rows, in order, that are no runs: headers again, totals, and remarks in a row of their own."""
    asides: dict[int, None] = {}
    for i, row in enumerate(rows):
        if row in headings:
            asides[i] = None
            continue
        filled = ((j, cell) for j, cell in enumerate(row) if cell is not None and cell != "")
        j, first = next(filled)
        if not isinstance(first, str) or first[0] in "0123456789-":
            continue
        word = fold(first).rstrip(":")
        if word in (levels or ()) or word in STATUS_WORDS:
            continue
        if next(filled, None) is None and len(headings[0]) > 2 and not is_number(first):
            asides[i] = None
        elif (sure := _TOTAL.fullmatch(word)) or _MAYBE_TOTAL.fullmatch(word):
            others = [cell for other in rows[:20] if other is not row for cell in other[j : j + 1]]
            unlike_its_column = any(map(is_number, others)) or all(map(is_empty, others))
            if unlike_its_column or i - 1 in asides or (sure and (levels is not None or first not in others)):
                asides[i] = None
    return asides


def _check_widths(table: Table, rows: list[Cells]) -> None:
    """A separator inside a cell pushes the cells after it into the wrong columns."""
    width = len(table.headers)
    uneven = table.separator == "," and len(set(map(len, rows))) > 1
    long = [
        number
        for number, row in zip(table.rows, rows, strict=True)
        if len(row) > width and (uneven or not all(map(is_empty, row[width:])))
    ]
    if long:
        problem = f"more cells than the {width} of the header"
        raise NextrunError(
            f"{table.title} has {problem} in {rows_text(long)}. Put quotation marks round any cell "
            f"that holds a {table.separator!r}, such as a note or a number with a decimal comma.",
            [Fault(f"This row has {problem}.", row=number) for number in long],
        )
