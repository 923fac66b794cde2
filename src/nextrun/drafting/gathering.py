"""Which sheets of a workbook hold the runs, and their columns side by side."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nextrun.drafting.status import StatusColumn, status_column
from nextrun.drafting.survey import Observed
from nextrun.drafting.vocabulary import TO_MAXIMIZE
from nextrun.errors import NextrunError
from nextrun.sheets import quoted
from nextrun.sheets.headers import Matcher, header_key
from nextrun.sheets.tables import Table
from nextrun.sheets.units import same_unit, split_header
from nextrun.sheets.words import shown
from nextrun.spec import Column


@dataclass(frozen=True)
class Gathered:
    tables: list[Table]
    columns: list[Observed]  # those of the main sheet, in its order
    status: StatusColumn | None


def gather(tables: Sequence[Table], goals: Sequence[str]) -> Gathered:
    """The main sheet, those laid out like it, and those that say which of the same settings failed."""
    filled = [table for table in tables if table.rows]
    if not filled:
        raise NextrunError(
            f"There are no rows under the header of {tables[0].title}, so nothing to draft from."
        )
    main = max(filled, key=lambda table: (_promise(table, goals), _rows_like(table, filled)))
    places = {id(main): _places(main, main)}
    seen = _contents(main, places[id(main)]) if len(filled) > 1 else set()
    for table in sorted(filled, key=lambda table: -len(table.rows)):
        found = _places(main, table)
        if table is not main and _belongs(main, table, found):
            contents = _contents(table, found)
            if 2 * len(contents & seen) < len(
                contents
            ):  # otherwise it is a copy, and its runs would count twice
                places[id(table)] = found
                seen |= contents
    used = [table for table in filled if id(table) in places]
    columns = [_column(header, [(t, places[id(t)].get(j)) for t in used]) for j, header in _named(main)]
    return Gathered(used, columns, next(filter(None, map(status_column, used)), None))


def pattern_of(used: Sequence[Table], tables: Sequence[Table], asked: str | None) -> str | None:
    """A pattern that chooses the sheets in use among those that the pattern `asked` for gave."""
    if len(used) < len(tables):
        return ", ".join(re.sub(r"[,;\[\]*]", "?", table.sheet) for table in used)
    return (asked or ("*" if len(used) > 1 else None)) if used[0].sheet else None


def column_named(name: str, columns: Sequence[Observed]) -> Observed:
    headers = [column.header for column in columns]
    places = Matcher([Column(name=name)]).match(headers).get(name, [])
    if len(places) != 1:
        problem = "Several columns may be" if places else "There is no column"
        choices = quoted([headers[j] for j in places] or headers, most=100)
        raise NextrunError(
            f"{problem} '{name}' in {columns[0].parts[0][0].file or 'the table'}. Name one of {choices}."
        )
    return columns[places[0]]


def _named(table: Table) -> list[tuple[int, str]]:
    return [(j, header) for j, header in enumerate(table.headers) if header]


def _promise(table: Table, goals: Sequence[str]) -> int:
    if goals:
        return len(Matcher([Column(name=goal) for goal in goals]).match(table.headers))
    return any(Observed(header, []).words & TO_MAXIMIZE for header in table.headers)


def _rows_like(table: Table, tables: Sequence[Table]) -> int:
    keys = list(map(header_key, table.headers))
    return sum(len(other.rows) for other in tables if list(map(header_key, other.headers)) == keys)


def _places(main: Table, table: Table) -> dict[int, int]:
    """Where the main sheet's columns are in another: by header, or else by position and unit."""
    if table is main:
        return {j: j for j, _ in _named(main)}
    keys = {header_key(header): j for j, header in _named(table)}
    found = {j: keys[key] for j, header in _named(main) if (key := header_key(header)) in keys}
    if len(table.headers) == len(main.headers) and 2 * len(found) >= len(main.headers):
        for j in set(range(len(main.headers))) - {*found, *found.values()}:
            ours, theirs = split_header(main.headers[j])[1], split_header(table.headers[j])[1]
            if ours and theirs and same_unit(ours, theirs):
                found[j] = j
    return found


def _belongs(main: Table, table: Table, found: dict[int, int]) -> bool:
    """Whether it has nearly the main sheet's columns, or a status and mostly columns of the main sheet."""
    if status_column(table) and not status_column(main):
        return len(found) > 1 and 2 * len(found) >= len(_named(table))
    return len(found) >= 0.75 * max(len(_named(table)), len(_named(main)))


def _contents(table: Table, found: dict[int, int]) -> set[tuple[str, ...]]:
    return set(zip(*(map(shown, table.columns[found[j]]) for j in sorted(found)), strict=True))


def _column(header: str, parts: list[tuple[Table, int | None]]) -> Observed:
    others = {header_key(t.headers[j]): t.headers[j] for t, j in parts if j is not None}
    return Observed(header, parts, [other for key, other in others.items() if key != header_key(header)])
