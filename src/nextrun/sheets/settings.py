"""Tables of settings, such as candidates, and tables of descriptors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextrun.arrays import Floats
from nextrun.capacity import MAX_CANDIDATES
from nextrun.errors import NextrunError
from nextrun.sheets.cells import NOT_MEASURED, Cells, fold, per_cell, quoted, shown
from nextrun.sheets.headers import Matcher
from nextrun.sheets.level_matching import Levels
from nextrun.sheets.non_data_rows import RowHints
from nextrun.sheets.numbers import NumberColumn
from nextrun.sheets.numerals import parse_numeral
from nextrun.sheets.problems import Problem, Problems
from nextrun.sheets.reader import Reader, level_words
from nextrun.sheets.table_search import TableSource, find_tables, is_frame, read_tables
from nextrun.sheets.tables import Table, rows_text
from nextrun.spec import Parameter
from nextrun.spec.layout import SheetLayout

_NO_LAYOUT = SheetLayout()


def read_settings(
    source: TableSource,
    parameters: Sequence[Parameter],
    *,
    sheet: str | None = None,
    layout: SheetLayout = _NO_LAYOUT,
    notes: list[str] | None = None,
) -> dict[str, NDArray[Any]]:
    """A full column for each parameter; only context may be absent, and only `only_if` leaves gaps."""
    matcher, problems = Matcher(parameters), Problems()
    needed = {parameter.name for parameter in parameters if not (parameter.context or parameter.only_if)}
    gaps = {p.name: object if p.categorical else float for p in parameters if p.only_if}
    hints = RowHints(level_words(parameters), layout.rows, [needed], [p.name for p in parameters])
    tables = find_tables(source, sheet, MAX_CANDIDATES, matcher, hints)
    if not any(table.rows or table.unsure for table in tables):
        raise NextrunError(f"There are no rows in {tables[0].title}. It needs a row for each setting.")
    readers = [Reader(table, matcher, layout, problems) for table in tables]
    parts = [reader.settings(parameters, needed) for reader in readers]
    empty = Problem("there is no value", "Every row needs a value for each parameter.")
    for reader, part in zip(readers, parts, strict=True):
        for name, values in part.items():
            cells = reader.cells(name)  # those that are wrong and not empty have been noted already
            for i in np.flatnonzero(pd.isna(values)).tolist():
                if name not in gaps and fold(shown(cells[i])) in NOT_MEASURED:
                    problems.add(reader.table, reader.found[name], name, reader.table.rows[i], empty)
        part |= {name: np.full(len(reader.table.rows), None, gaps[name]) for name in gaps.keys() - part}
    problems.check("The settings cannot be read.")
    if notes is not None:
        notes += [note for table in tables for note in table.notes]
    shared = [name for name in parts[0] if all(name in part for part in parts)]
    return {name: np.concatenate([part[name] for part in parts]) for name in shared}


def read_descriptors(
    source: TableSource,
    parameter: Parameter,
    *,
    layout: SheetLayout = _NO_LAYOUT,
    notes: list[str] | None = None,
) -> Floats:
    """A row for each level, and the columns that have a number for every level and tell some apart."""
    (table, key, places), problems = table_of_levels(source, parameter), Problems()
    others = (j for j in range(len(table.columns)) if j != key and (j > key or table.headers[j]))
    columns = [_descriptor(table, j, places, layout, problems) for j in others]
    problems.check(f"The descriptors of {parameter.name} cannot be read.")
    useful = [c for c in columns if np.isfinite(c).all() and (len(places) == 1 or c.min() < c.max())]
    if not useful:
        raise NextrunError(
            f"No column of {table.title} has a number for each level of {parameter.name} and differs "
            "between them. Add one, or remove `descriptors`."
        )
    if notes is not None:
        notes += table.notes
    return np.column_stack(useful)


def table_of_levels(source: TableSource, parameter: Parameter) -> tuple[Table, int, list[int]]:
    """The sheet of its descriptors, the column that names the levels, and the place of each level's row."""
    if is_frame(source) and not pd.api.types.is_numeric_dtype(source.index):
        source = source.reset_index(allow_duplicates=True)
    names = [str(level) for level in parameter.values or ()]
    levels = Levels(names, parameter.renamed)
    tables = read_tables(source, limit=MAX_CANDIDATES, levels=level_words([parameter]))
    named = [(t, j) for t in tables for j in Matcher([parameter]).match(t.headers).get(parameter.name, [])]
    named += [(t, j) for t in tables for j in range(min(len(t.columns), 5))]
    keys = ((t, j, _rows_by_level(t.columns[j], levels)) for t, j in named)
    table, key, rows = max(keys, key=lambda found: len(found[2]), default=(tables[0], 0, {}))
    if missing := [name for name in names if name not in rows]:
        raise NextrunError(
            f"There is no row for {quoted(missing)} in {table.title}. The descriptors of {parameter.name} "
            "need a row for each level, with its name in the first column."
        )
    for name, places in rows.items():
        if len(places) > 1:
            where = rows_text([table.rows[i] for i in places])
            raise NextrunError(f"'{name}' is in {where} of {table.title}. Keep one row for each level.")
    return table, key, [rows[name][0] for name in names]


def _rows_by_level(cells: Cells, levels: Levels) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for i, meant in enumerate(per_cell(cells, levels.meant_by)):
        if len(meant) == 1:
            rows.setdefault(meant[0], []).append(i)
    return rows


def _descriptor(table: Table, j: int, places: list[int], layout: SheetLayout, problems: Problems) -> Floats:
    """Column j's number for each level, with NaN for text or a gap."""
    cells, header = [table.columns[j][i] for i in places], table.headers[j]
    values = NumberColumn(table, cells, header, "%", layout.decimal).values()
    if not isinstance(values, list):
        return values
    numeric = all((numeral := parse_numeral(shown(cell))) and numeral.unit in (None, "%") for cell in cells)
    for i, value in zip(places, values, strict=True):
        if numeric and isinstance(value, Problem):
            problems.add(table, j, header, table.rows[i], value)
    return np.array([np.nan if isinstance(value, Problem) else value for value in values])
