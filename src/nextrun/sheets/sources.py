"""Tables from files and from Python, and the choice among a workbook's sheets."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from typing import Any

import pandas as pd

from nextrun.capacity import MAX_RUNS
from nextrun.errors import NextrunError
from nextrun.sheets.grids import Grid, Upload, check_rows, decoded, load, text_grid
from nextrun.sheets.headers import Matcher
from nextrun.sheets.tables import Table, cut_table, likely_header, title_of
from nextrun.sheets.words import shown

Source = str | PathLike[str] | Upload | pd.DataFrame | Sequence[Mapping[str, Any]] | Mapping[str, Any]

_HEADER_WITHIN = 100  # rows from the top
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Book:
    """The sheets of a file that hold anything. What it is comes from its bytes, not from its suffix."""

    name: str
    grids: list[Grid]
    chosen: bool = False  # by a pattern


def open_source(
    source: Source, limit: int, sheet: str | None = None, usual: str | None = None
) -> Book | Table:
    """The pattern `sheet` has to name a sheet of a workbook; the `usual` pattern need not."""
    if not isinstance(source, str | PathLike | Upload):
        return _python_table(source, limit)
    file = load(source)
    if file.data.startswith(_WORKBOOK_STARTS):
        from nextrun.sheets.workbooks import workbook_grids

        grids, chosen = workbook_grids(file, sheet or usual)
        if sheet and not chosen:
            names = [grid.sheet for grid in grids]
            raise NextrunError(f"No sheet of {file.name} matches '{sheet}'. It has {quoted(names)}.")
    else:
        text, encoding = decoded(file)
        if re.match(r"\s*\[\s*[{\]]", text):
            return _json_table(file.name, text, limit)
        grids, chosen = [text_grid(file.name, text, encoding, limit)], False
    if not any(grid.rows for grid in grids):
        raise NextrunError(f"{file.name} is empty. It needs a row of column names, and rows under it.")
    return Book(file.name, [grid for grid in grids if grid.rows], chosen)


def read_tables(source: Source, *, sheet: str | None = None) -> list[Table]:
    """A table for each sheet that holds anything, for when there are no names to look for."""
    return all_tables(source, MAX_RUNS, sheet)


def quoted(names: Iterable[str], most: int = 30) -> str:
    listed = [f"'{name}'" for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def all_tables(
    source: Source, limit: int, sheet: str | None = None, levels: Collection[str] | None = None
) -> list[Table]:
    """Every table in the source, for when there are no names to look for."""
    book = open_source(source, limit, sheet)
    if isinstance(book, Table):
        return [book]
    return [cut_table(book.name, grid, likely_header(grid, levels or ()), levels) for grid in book.grids]


def find_tables(
    book: Book | Table, matcher: Matcher, suffices: Callable[[Collection[str]], bool], levels: Collection[str]
) -> list[Table]:
    """The table that has the wanted columns, or all that do among the sheets that a pattern chose."""
    if isinstance(book, Table):
        return [book]
    heads = [_Head.of(grid, matcher) for grid in book.grids]
    related = [head for head in heads if head.names]
    if not related:
        raise _nothing_found(book, matcher)
    taken = related if book.chosen else [head for head in related if suffices(head.names)]
    taken = [head for head in taken if head.has_rows] or [max(taken or related, key=lambda h: len(h.names))]
    if len(taken) > 1 and not book.chosen:
        raise NextrunError(
            f"{len(taken)} sheets of {book.name} have the campaign's columns: "
            f"{quoted(head.grid.sheet for head in taken)}. Name one with --sheet (sheet= in Python), or "
            'several with a pattern such as "*" or "Week*".'
        )
    tables = [cut_table(book.name, head.grid, head.top, levels) for head in taken]
    most = max(len(head.names) for head in taken)
    passed = [
        h for h in heads if h not in taken and (book.chosen or (h.has_rows and 2 * len(h.names) > most))
    ]
    if passed:
        names = quoted(head.grid.sheet for head in passed)
        tables[0].notes.append(f"Not read from {book.name}, for lack of columns or rows: {names}.")
    return tables


@dataclass(frozen=True, eq=False)
class _Head:
    """The row of a grid that has the most of the wanted names."""

    grid: Grid
    top: int
    names: Collection[str]

    @classmethod
    def of(cls, grid: Grid, matcher: Matcher) -> "_Head":
        best = cls(grid, 0, ())
        for top, row in enumerate(grid.rows[:_HEADER_WITHIN]):
            names = matcher.match([shown(c) for c in row if isinstance(c, str) and c.strip("0123456789.,-")])
            if len(names) > len(best.names):
                best = cls(grid, top, names)
        return best

    @property
    def has_rows(self) -> bool:
        return len(self.grid.rows) > self.top + 1


def _nothing_found(book: Book, matcher: Matcher) -> NextrunError:
    grid = max(book.grids, key=lambda grid: len(grid.rows))
    seen = quoted(filter(None, map(shown, grid.rows[likely_header(grid)])))
    return NextrunError(
        f"{book.name} has none of the columns {quoted(column.name for column in matcher.columns)}. The "
        f"headers of {title_of(book.name, grid.sheet)} seem to be {seen}. Rename them, or list them under "
        f"`columns` in the campaign file. {grid.doubt}".rstrip()
    )


def _python_table(source: object, limit: int) -> Table:
    if isinstance(source, Mapping | pd.Series):
        source = _as_rows(dict(source.items()))
    elif isinstance(source, Iterator):
        source = list(islice(source, limit + 1))
    if isinstance(source, pd.DataFrame):
        check_rows(len(source), limit)
        index = source.index
        if any(name is not None and name not in source.columns for name in index.names):
            source = source.reset_index(allow_duplicates=True)
        headers, columns = list(source.columns), source.to_numpy(dtype=object).T.tolist()
    elif isinstance(source, Sequence) and all(isinstance(row, Mapping) for row in source):
        check_rows(len(source), limit)
        headers = list(dict.fromkeys(key for row in source for key in row))
        columns = [[row.get(key) for row in source] for key in headers]
    else:
        raise NextrunError(
            f"Expected the path of a sheet, a DataFrame or a list of dicts, not this {type(source).__name__}."
        )
    return Table(
        "", "", [str(header).strip() for header in headers], columns, list(range(1, len(source) + 1))
    )


def _as_rows(columns: dict[Any, Any]) -> Source:
    """One row, or a list of values for some of the columns."""
    if not any(map(pd.api.types.is_list_like, columns.values())):
        return [columns]
    try:
        return pd.DataFrame(columns)
    except (TypeError, ValueError) as error:
        raise NextrunError(f"The dict does not make a table: {error}. Give a list of rows.") from None


def _json_table(name: str, text: str, limit: int) -> Table:
    try:
        table = _python_table(json.loads(text), limit)
    except (ValueError, RecursionError) as error:
        raise NextrunError(
            f"{name} is not valid JSON: {error}. It should be a list of row objects."
        ) from error
    table.file = name
    return table
