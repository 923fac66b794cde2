"""Tables from files and from Python, and the choice among a workbook's sheets."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import pandas as pd

from nextrun.capacity import MAX_RUNS
from nextrun.errors import Fault, NextrunError, Remedy, Wording
from nextrun.sheets.cells import Cells, quoted, scalar, shown
from nextrun.sheets.grids import CellGrid, Upload, check_rows, load, read_text, text_grid
from nextrun.sheets.headers import Matcher
from nextrun.sheets.non_data_rows import RowHints
from nextrun.sheets.problems import UNDER_COLUMNS
from nextrun.sheets.tables import Table, cut_table, likely_header, title_of
from nextrun.sheets.workbooks import workbook_grids

Row = Mapping[str, Any]
TableSource: TypeAlias = "str | PathLike[str] | Upload | pd.DataFrame | Sequence[Row] | Row"

_HEADER_WITHIN = 100  # rows from the top
_EXPLAINED = 2_000  # rows that show what kind of table it is
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_frame(value: object) -> TypeGuard["pd.DataFrame"]:
    """Answers for anything else without loading pandas."""
    return hasattr(value, "iloc") and isinstance(value, pd.DataFrame)


def _open(
    source: TableSource, limit: int, sheet: str | None, usual: str | None = None
) -> list[CellGrid] | Table:
    """A file's grids, or a table from Python or JSON. `sheet` must match a sheet; `usual` need not."""
    if not isinstance(source, str | PathLike | Upload):
        return _python_table(source, limit)
    file = load(source)
    if file.data.startswith(_WORKBOOK_STARTS):  # suffixes are often wrong
        grids = workbook_grids(file, sheet or usual, limit)
        if sheet and not any(grid.chosen for grid in grids):
            names = quoted(grid.sheet for grid in grids)
            raise NextrunError(f"No sheet of {file.name} matches '{sheet}'. It has {names}.")
    else:
        notes: list[str] = []
        text = read_text(file, notes=notes)
        if re.match(r"\s*\[\s*[{\]]", text):
            try:
                return replace(_python_table(json.loads(text), limit), file=file.name, notes=notes)
            except (ValueError, RecursionError) as error:
                raise NextrunError(f"{file.name} is not a valid JSON list of rows: {error}.") from error
        grids = [text_grid(file.name, text, "".join(notes), limit)]
    if not any(grid.rows for grid in grids):
        raise NextrunError(f"{file.name} is empty. It needs a row of column names, and rows under it.")
    return [grid for grid in grids if grid.rows]


def read_tables(
    source: TableSource, *, sheet: str | None = None, limit: int = MAX_RUNS, levels: Collection[str] = ()
) -> list[Table]:
    """A table for each sheet that holds anything, for when there are no names to look for."""
    if isinstance(grids := _open(source, limit, sheet), Table):
        return [grids]
    tables = [cut_table(grid, likely_header(grid, levels), RowHints(levels), {}) for grid in grids]
    check_rows(max(len(table.rows) for table in tables), limit)
    return tables


def find_tables(
    source: TableSource,
    sheet: str | None,
    limit: int,
    matcher: Matcher,
    hints: RowHints,
    explain: Callable[[Table], None] = lambda _: None,
) -> list[Table]:
    """The table that has the wanted columns, or all that do among the sheets that a pattern chose.

    Where none has all that a row needs, `explain` sees each table and may raise a more helpful error.
    """
    if isinstance(grids := _open(source, limit, sheet, hints.pattern), Table):
        return [grids]
    file, chosen = grids[0].file, grids[0].chosen
    heads = [max(_heads(grid, matcher), key=lambda head: len(head.names)) for grid in grids]
    related = [head for head in heads if head.names]
    whole = [head for head in related if any(head.names.keys() >= set(key) for key in hints.keys)]
    for table in () if whole else filter(None, map(_opening, grids)):
        explain(table)
    if not related:
        grid = max(grids, key=lambda grid: len(grid.rows))
        seen = quoted(filter(None, map(shown, grid.rows[likely_header(grid)])))
        raise NextrunError(
            f"{file} has none of the columns {quoted(column.name for column in matcher.columns)}. The "
            f"headers of {title_of(file, grid.sheet)} seem to be {seen}. Rename them, or list them "
            + UNDER_COLUMNS
            + f" {grid.code_page}".rstrip()
        )
    taken = related if chosen else [head for head in whole if head.names.keys() & hints.any_of]
    taken = [head for head in taken if head.has_rows] or [max(taken or related, key=lambda h: len(h.names))]
    if len(taken) > 1 and not chosen:
        message = (
            f"{len(taken)} sheets of {file} have the campaign's columns: "
            f"{quoted(head.grid.sheet for head in taken)}. Name one "
            + Wording("with --sheet (sheet= in Python)", "in “Sheet of the workbook”")
            + ' or, if they hold runs of one study, several with a pattern such as "*" or "Week*".'
        )
        raise NextrunError(message, [Fault(message, remedies=(Remedy("sheet"),))])
    tables = [cut_table(head.grid, head.top, hints, head.names) for head in taken]
    check_rows(sum(len(table.rows) for table in tables), limit)
    most = max(len(head.names) for head in taken)
    near = [head for head in heads if chosen or (head.has_rows and 2 * len(head.names) > most)]
    if passed := quoted(head.grid.sheet for head in near if head not in taken):
        tables[0].notes.append(f"Not read from {file}, for lack of columns or rows: {passed}.")
    return tables


def _opening(grid: CellGrid) -> Table | None:
    """The first rows under what looks like the header, if they make a table."""
    first = replace(grid, rows=grid.rows[:_EXPLAINED], numbers=grid.numbers[:_EXPLAINED], count=0)
    try:
        return cut_table(first, likely_header(grid), RowHints(), {})
    except NextrunError:
        return None


class _Head(NamedTuple):
    grid: CellGrid
    top: int
    names: dict[str, list[int]]
    has_rows: bool


def _heads(grid: CellGrid, matcher: Matcher) -> Iterator[_Head]:
    """Each row that may be the header, with the wanted names that it has."""
    for top, row in enumerate(grid.rows[:_HEADER_WITHIN]):
        words = [shown(cell) if isinstance(cell, str) and cell.strip("0123456789.,-") else "" for cell in row]
        # A number may be a place on a curve, but only in a row that has a name too.
        names = matcher.match(words) and matcher.match(list(map(shown, row)))
        yield _Head(grid, top, names, top + 1 < len(grid.rows))


def _python_table(source: object, limit: int) -> Table:
    if isinstance(source, Iterator):
        source = list(islice(source, limit + 1))
    if isinstance(source, Sequence) and all(isinstance(row, Mapping) for row in source):
        check_rows(len(source), limit)
        headers = list(dict.fromkeys(key for row in source for key in row))
        columns: list[Cells] = [[row.get(key) for row in source] for key in headers]
    elif isinstance(source, pd.DataFrame):
        check_rows(len(source), limit)
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        headers, columns = source.columns.tolist(), source.to_numpy(dtype=object).T.tolist()
        for j, kind in enumerate(source.dtypes):
            if kind.kind == "f" and kind.itemsize < 8:  # as objects, these gained digits
                columns[j] = list(map(scalar, source.iloc[:, j].to_numpy()))
    elif isinstance(source, pd.Series):
        return _python_table(dict(zip(source.index, source.to_numpy(), strict=True)), limit)
    elif isinstance(source, Mapping):  # one row, or a list of values for some of the columns
        try:
            rows = pd.DataFrame(source) if any(map(pd.api.types.is_list_like, source.values())) else [source]
        except (TypeError, ValueError, OverflowError) as error:
            raise NextrunError(f"The dict does not make a table: {error}. Give a list of rows.") from None
        return _python_table(rows, limit)
    else:
        raise NextrunError(
            f"Expected the path of a sheet, a DataFrame or a list of dicts, not this {type(source).__name__}."
        )
    return Table("", "", [str(name).strip() for name in headers], columns, list(range(1, len(source) + 1)))
