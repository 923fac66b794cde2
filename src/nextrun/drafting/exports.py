"""An instrument's or a LIMS's export, as a table with a row for each sample."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from nextrun.drafting.columns import SheetColumn, words_of
from nextrun.drafting.vocabulary import YIELDS
from nextrun.errors import NextrunError
from nextrun.sheets import (
    Table,
    conversion,
    fold,
    is_long,
    is_number,
    long_layout,
    sample_header,
    sample_key,
    shown,
    widen,
)
from nextrun.sheets.long_rows import place_of
from nextrun.sheets.numerals import unmistakable
from nextrun.sheets.problems import Problems
from nextrun.spec.layout import SheetLayout
from nextrun.spec.stored_reading import split_sign

_MARKED = re.compile(r"the result is marked '(.*)'\.")


def by_sample(tables: Sequence[Table], stated: SheetLayout) -> tuple[list[Table], SheetLayout]:
    """The tables, with those that have a row for each reading made wide, and the keys that do that."""
    found = next(filter(None, map(_as_export, sorted(tables, key=lambda table: -len(table.rows)))), None)
    if found is None:
        return list(tables), stated
    layout = stated.model_copy(update={"id": found.id or "run", "long": found.long})
    return [_widened(table, layout) if is_long(table, layout) else table for table in tables], layout


def with_settings(tables: Sequence[Table], id: str) -> tuple[list[Table], str | None]:
    """Joins a sheet that lists the samples to the one sheet of their results. Also gives the first's name."""
    exports = [table for table in tables if table.samples is not None]
    for table in (table for table in tables if table.samples is None and len(exports) == 1):
        if (j := place_of(table, id)) is None:
            continue
        (export,), rows = exports, {sample_key(shown(cell)): i for i, cell in enumerate(table.columns[j])}
        samples = list(map(sample_key, export.samples or ()))
        own = [k for k, header in enumerate(table.headers) if k != j and header not in export.headers]
        if len(rows) < len(table.rows) or not (own and rows.keys() & samples):
            continue
        waiting = sorted(rows.keys() - samples)  # their results have not come yet
        order, more, width = (
            [rows.get(key) for key in (*samples, *waiting)],
            len(waiting),
            len(export.headers),
        )
        columns = [[*cells, *[None] * more] for cells in export.columns]
        joined = replace(
            export,
            headers=[*export.headers, *(table.headers[k] for k in own)],
            columns=[*columns, *([None if i is None else table.columns[k][i] for i in order] for k in own)],
            rows=[*export.rows, *[0] * more],
            units=export.units | {width + n: table.units[k] for n, k in enumerate(own) if k in table.units},
            gathered={*export.gathered, *range(width, width + len(own))},
        )
        return [joined if t is export else t for t in tables if t is not table], table.sheet
    return list(tables), None


def sample_column(columns: Sequence[SheetColumn], has_settings: bool) -> SheetColumn | None:
    """Among a wide table's columns, the lab's own names for its runs. A count that starts at 1 is none."""
    for column in columns:
        table, j = column.places[0]
        if sample_header(table) == table.headers[j]:
            names = set(map(sample_key, column.texts)) - {""}
            is_count = has_settings and column.numeric and column.distinct[:1].tolist() in ([0], [1])
            return column if len(names) == len(column.texts) and not is_count else None
    return None


def _as_export(table: Table) -> SheetLayout | None:
    """Its `id` and `long`, unless each row has a yield of its own, and so is a run."""
    if not ((layout := long_layout(table)) and layout.long):
        return None
    samples = table.columns[table.headers.index(layout.id or "run")]
    for j, header in enumerate(table.headers):
        if header != layout.long.value and words_of(header) & YIELDS:
            results = {
                (shown(a), shown(b)) for a, b in zip(samples, table.columns[j], strict=True) if is_number(b)
            }
            if len(results) > len(dict(results)):
                return None
    return layout


def _widened(table: Table, layout: SheetLayout) -> Table:
    """Its mistakes are left for recording to name, but a row marked Rejected is a question."""
    problems = Problems()
    wide = widen(_in_usual_units(table, layout), layout, problems=problems)
    own = {f"{header.lower()} (sheet)": header for header in table.headers}  # as a draft has to name them
    wide.headers = [own.get(header, header) for header in wide.headers]
    try:
        problems.check("")
    except NextrunError as error:
        marks = ((fault.row, _MARKED.fullmatch(fault.message)) for fault in error.faults)
        return replace(wide, unsure=wide.unsure | {row: mark[1] for row, mark in marks if row and mark})
    return wide


def _in_usual_units(table: Table, layout: SheetLayout) -> Table:
    """A unit that converts to its analyte's commonest moves into the result's cell, to keep one column."""
    assert layout.long is not None
    name, value, unit = (
        place_of(table, h or "") for h in (layout.long.name, layout.long.value, layout.long.unit)
    )
    if name is None or value is None or unit is None:
        return table
    pairs = [
        (fold(shown(a)), shown(u)) for a, u in zip(table.columns[name], table.columns[unit], strict=True)
    ]
    used: dict[str, list[str]] = defaultdict(list)
    for (analyte, text), _ in Counter(pairs).most_common():
        used[analyte] += [text] if text else []
    usual = {(a, u): units[0] for a, units in used.items() for u in units[1:] if conversion(u, units[0])}
    columns = list(table.columns)
    values, units = list(columns[value]), list(columns[unit])
    for i, pair in ((i, pair) for i, pair in enumerate(pairs) if pair in usual):
        text = values[i] if isinstance(values[i], str) else unmistakable(values[i])
        values[i], units[i] = (
            f"{text} {pair[1]}" if is_number(split_sign(text)[1]) else values[i],
            usual[pair],
        )
    columns[value], columns[unit] = values, units
    return replace(table, columns=columns)
