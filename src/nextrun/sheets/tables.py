"""The table within a grid: under its header, and without units rows, totals and remarks."""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, islice, repeat, takewhile, zip_longest

from nextrun.errors import Fault, NextrunError
from nextrun.sheets.cells import Cells, fold, is_empty, letters, shown
from nextrun.sheets.grids import CellGrid
from nextrun.sheets.non_data_rows import RowHints, subheadings, summaries_and_remarks, units_in
from nextrun.sheets.numerals import is_number, marks_shown, texts_of

_TITLE_ROWS = 25


@dataclass
class Analyte:
    """Where a column's cells stood in the long table that it was made from."""

    name: str
    rows: list[int]  # 0 for a sample that has no such row
    units: list[str] | None = None  # of each cell, where they differ


@dataclass
class Table:
    """Headers and columns of raw cells, with where each came from for messages."""

    file: str  # empty for a table from Python
    sheet: str
    headers: list[str]
    columns: list[Cells]
    rows: list[int]  # as the user counts them
    header_row: int | None = None
    units: dict[int, str] = field(default_factory=dict)  # by column, from a row of units
    separator: str | None = None  # empty for a workbook, and None for a table from Python or JSON
    code_page: str = ""  # a sentence for the user, where one had to be guessed
    chosen: bool = False  # by a pattern
    banners: list[str] = field(default_factory=list)  # by column: the word above its header, such as Results
    labels: Collection[int] = ()  # columns whose cells may only look like numbers
    notes: list[str] = field(default_factory=list)
    unsure: dict[int, str] = field(default_factory=dict)  # by row: the label of what may be a summary
    cell_units: dict[int, list[str]] = field(default_factory=dict)  # by column: what number formats show
    # Only for a table that was long, and has been made wide:
    samples: list[str] | None = None
    analytes: dict[int, Analyte] = field(default_factory=dict)  # by column
    titles: dict[int, str] = field(default_factory=dict)  # by column: where the long table has it
    gathered: Collection[int] = ()  # the columns about single readings, with all a sample's entries
    look_alikes: Collection[
        int
    ] = ()  # analytes that the campaign lacks, though their headers fit its columns
    # By replicate column: for each reading that is there only by the order of rows, the dates in its row.
    unnumbered: dict[str, list[tuple[str, ...] | None]] = field(default_factory=dict)
    unknown_samples: Collection[str] = ()  # no run has these names, so their results were not read

    @property
    def title(self) -> str:
        return title_of(self.file, self.sheet)

    @cached_property
    def decimal_marks(self) -> set[str]:
        return marks_shown(texts_of(cells) for j, cells in enumerate(self.columns) if j not in self.labels)

    def row_of(self, j: int | None, row: int | None) -> int | None:
        """Where the user finds the cell. For an analyte's header, that is its first row."""
        if j is None or j not in self.analytes:
            return row
        rows = self.analytes[j].rows
        if row is None or row == self.header_row:
            return min(filter(None, rows))
        return rows[bisect_left(self.rows, row)] or row

    def column_label(self, j: int) -> str:
        if j in self.titles:
            return self.titles[j]
        if not self.file:
            return f"column '{self.headers[j]}'"
        return f"column {letters(j)} ('{self.headers[j]}')" if self.headers[j] else f"column {letters(j)}"


def title_of(file: str, sheet: str) -> str:
    return f"{file}, sheet '{sheet}'" if sheet else file or "the table"


def rows_text(rows: Sequence[int], most: int = 500) -> str:
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return ("row " if len(rows) == 1 else "rows ") + ", ".join(map(str, rows[:most])) + more


def likely_header(grid: CellGrid, levels: Collection[str] = ()) -> int:
    """The first row with nearly as many different words as any, above those that start with a level."""
    below = takewhile(lambda row: fold(shown(row[0])) not in levels, grid.rows[1:_TITLE_ROWS])
    counts = [
        len({cell for cell in row if isinstance(cell, str) and cell.strip() and not is_number(cell)})
        for row in (grid.rows[0], *below)
    ]
    return next(i for i, count in enumerate(counts) if count >= 0.7 * max(counts))


def cut_table(grid: CellGrid, top: int, hints: RowHints, found: Mapping[str, list[int]]) -> Table:
    """The table whose header is the grid's row `top`. `found` has the places of the campaign's columns."""
    grid.check_whole(title_of(grid.file, grid.sheet))
    header, rows, numbers = grid.rows[top], grid.rows[top + 1 :], grid.numbers[top + 1 :]
    headers = [" ".join(shown(cell).split()) for cell in header]
    table = Table(grid.file, grid.sheet, headers, [], [], grid.numbers[top], chosen=grid.chosen)
    table.separator, table.code_page = grid.separator, grid.code_page
    table.notes += [grid.code_page] if grid.code_page else []
    telling = [found[name][0] for name in hints.telling if found.keys() >= set(hints.telling)]

    def is_data(row: Cells) -> bool:
        return bool(telling) and all(j < len(row) and row[j] not in (None, "") for j in telling)

    headings = [header, *takewhile(lambda row: row == header or not is_data(row), subheadings(header, rows))]
    table.units = {j: unit for row in headings for j, unit in units_in(header, row).items()}
    keep = [row not in headings for row in rows]
    rows, numbers = list(compress(rows, keep)), list(compress(numbers, keep))
    keys = [[found[name][0] for name in key] for key in hints.keys if found.keys() >= set(key)]
    sums = list(map(grid.sums.get, numbers, repeat({})))
    non_data = summaries_and_remarks(rows, sums, len(header), keys or [[]], hints, is_data)
    table.unsure = {numbers[i]: label for i, label in non_data.items() if label}
    if left_out := sorted(numbers[i] for i, label in non_data.items() if not label):
        table.notes.append(f"Left out {rows_text(left_out)} of {table.title}: totals or remarks, not runs.")
    keep = [i not in non_data for i in range(len(rows))]
    table.rows, rows = list(compress(numbers, keep)), list(compress(rows, keep))
    table.cell_units = {j: [units.get(row, "") for row in table.rows] for j, units in grid.units.items()}
    if hidden := sorted(grid.hidden.intersection(table.rows)):
        table.notes.append(
            f"Also read what is hidden or filtered out in {table.title}: {rows_text(hidden, 20)}."
        )
    if grid.separator:
        _check_widths(table, rows)
    else:  # a workbook's column may have cells and no header
        headers += [""] * (max(map(len, rows), default=0) - len(headers))
    gap = "" if grid.separator else None
    table.columns += islice(zip_longest(*rows, fillvalue=gap), len(headers))
    table.columns += [(gap,) * len(rows)] * (len(headers) - len(table.columns))
    above = [shown(cell) for cell in grid.rows[top - 1]] if top else []
    above = above if any(above[1:]) else []  # a word in the first column alone is a title
    table.banners = [next(filter(None, above[j::-1]), "") for j in range(len(headers))]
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
