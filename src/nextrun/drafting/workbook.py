"""Which sheets of a workbook hold the runs, and their columns side by side."""

from collections.abc import Sequence
from dataclasses import replace

from nextrun.drafting.columns import SheetColumn, name_and_unit, words_of
from nextrun.drafting.roles import status_words
from nextrun.drafting.vocabulary import TO_MAXIMIZE
from nextrun.errors import NextrunError
from nextrun.sheets import Matcher, Table, conversion, header_key, is_unit, same_unit, shown
from nextrun.sheets.numerals import unmistakable
from nextrun.spec import Column


def gather(tables: Sequence[Table], goals: Sequence[str], decimal: str | None = None) -> list[SheetColumn]:
    """The columns of the main sheet, of those laid out like it, and of those that say which runs failed."""
    filled = sorted((table for table in tables if table.rows), key=lambda table: -len(table.rows))
    if not filled:
        raise NextrunError(
            f"There are no rows under the header of {tables[0].title}, so nothing to draft from."
        )
    main = max(
        filled, key=lambda t: (_promise(t, goals), sum(len(o.rows) for o in filled if o.headers == t.headers))
    )
    headers = {j: header for j, header in enumerate(main.headers) if header}
    places = {id(main): {j: j for j in headers}}
    seen = _contents(main, places[id(main)]) if len(filled) > 1 else set()
    for table in (table for table in filled if table is not main):
        found, width = _places(main, table), len(list(filter(None, table.headers)))
        tells_failures = (
            len(found) > 1 and 2 * len(found) >= width and _has_status(table) and not _has_status(main)
        )
        alike = tells_failures or len(found) >= 0.75 * max(width, len(headers))
        if alike and 2 * len((rows := _contents(table, found)) & seen) < len(
            rows
        ):  # a copy would count twice
            places[id(table)] = found
            seen |= rows
    used = [table for table in tables if id(table) in places]
    columns = [SheetColumn(h, [(t, places[id(t)].get(j)) for t in used], decimal) for j, h in headers.items()]
    for header in dict.fromkeys(
        h for t in used for j, h in enumerate(t.headers) if h and j not in places[id(t)].values()
    ):
        parts = [(t, t.headers.index(header) if header in t.headers else None) for t in used]
        columns.append(SheetColumn(header, parts, decimal))
    return columns


def with_units_shown(table: Table) -> Table:
    """A unit that a number format shows counts as typed in its cell, unless the header rules it out."""
    columns = list(table.columns)
    for j, units in table.cell_units.items():
        stated = table.units.get(j) or name_and_unit(table.headers[j])[1]
        known = {unit for unit in set(units) if is_unit(unit) and (not stated or conversion(unit, stated))}
        columns[j] = [
            f"{unmistakable(cell)} {unit}" if unit in known and isinstance(cell, int | float) else cell
            for cell, unit in zip(columns[j], units, strict=True)
        ]
    return replace(table, columns=columns)


def _promise(table: Table, goals: Sequence[str]) -> int:
    if goals:
        return len(Matcher([Column(name=goal) for goal in goals]).match(table.headers))
    return any(words_of(header) & TO_MAXIMIZE for header in table.headers)


def _has_status(table: Table) -> bool:
    return any(status_words(SheetColumn(header, [(table, j)])) for j, header in enumerate(table.headers))


def _places(main: Table, table: Table) -> dict[int, int]:
    """Where the main sheet's columns are in another: by header, by name, or by position and unit."""
    found: dict[int, int] = {}
    for key in (header_key, lambda header: header_key(name_and_unit(header)[0])):
        free = {key(h): k for k, h in enumerate(table.headers) if h and k not in found.values()}
        found |= {
            j: free.pop(key(h)) for j, h in enumerate(main.headers) if j not in found and key(h) in free
        }
    if len(table.headers) == len(main.headers) and 2 * len(found) >= len(main.headers):
        for j in set(range(len(main.headers))) - {*found, *found.values()}:
            ours, theirs = name_and_unit(main.headers[j])[1], name_and_unit(table.headers[j])[1]
            found |= {j: j} if ours and theirs and same_unit(ours, theirs) else {}
    return found


def _contents(table: Table, found: dict[int, int]) -> set[tuple[str, ...]]:
    return set(zip(*(map(shown, table.columns[found[j]]) for j in sorted(found)), strict=True))
