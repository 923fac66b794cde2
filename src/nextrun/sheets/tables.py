"""The table within a grid: under its header, and without units rows, totals and remarks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, takewhile
from operator import itemgetter

from nextrun.errors import Fault, NextrunError
from nextrun.sheets.asides import subheadings, totals_and_remarks, units_in
from nextrun.sheets.grids import Grid
from nextrun.sheets.numerals import is_number, marks_shown, texts_of
from nextrun.sheets.words import Cells, fold, is_empty, shown

_TITLE_ROWS = 25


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
    doubt: str = ""  # about its letters
    notes: list[str] = field(default_factory=list)
    unsure: dict[int, str] = field(default_factory=dict)  # by row: the label of what may be a summary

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


def likely_header(grid: Grid, levels: Collection[str] = ()) -> int:
    """The first row with nearly as many different words as any, above those that start with a level."""
    below = takewhile(lambda row: fold(shown(row[0])) not in levels, grid.rows[1:_TITLE_ROWS])
    counts = [
        len({cell for cell in row if isinstance(cell, str) and cell.strip() and not is_number(cell)})
        for row in (grid.rows[0], *below)
    ]
    return next(i for i, count in enumerate(counts) if count >= 0.7 * max(counts))


def cut_table(file: str, grid: Grid, top: int, levels: Collection[str] | None = None) -> Table:
    """The table whose header is the grid's row `top`. `levels` are folded words that are surely data."""
    header, rows, numbers = grid.rows[top], grid.rows[top + 1 :], grid.numbers[top + 1 :]
    headers, width = [" ".join(shown(cell).split()) for cell in header], len(header)
    table = Table(file, grid.sheet, headers, [], [], grid.numbers[top], separator=grid.separator)
    if grid.doubt:
        table.doubt, table.notes = grid.doubt, [grid.doubt]
    headings = [header, *subheadings(header, rows)]
    table.units = {j: unit for row in headings for j, unit in units_in(header, row).items()}
    keep = [row not in headings for row in rows]
    if asides := [i for i in totals_and_remarks(rows, width, levels) if keep[i]]:
        where = rows_text([numbers[i] for i in asides])
        table.notes.append(f"Left out {where} of {table.title}: totals or remarks, not runs.")
        for i in asides:
            keep[i] = False
    table.rows, rows = list(compress(numbers, keep)), list(compress(rows, keep))
    _check_widths(table, rows)
    rows = [row if len(row) >= width else (*row, *[""] * (width - len(row))) for row in rows]
    table.columns = [tuple(map(itemgetter(j), rows)) for j in range(width)]
    return table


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
