"""Everything that is wrong with a table, gathered into one message."""

import json
from collections import defaultdict
from dataclasses import dataclass

from nextrun.errors import Fault, NextrunError, Remedy, Wording, joined
from nextrun.sheets.tables import Table, rows_text

ON_THE_FORM = "under “How your sheets are read” in the plan"
UNDER_COLUMNS = Wording("under `columns` in the campaign file.", "among the other headers in the plan.")

_MOST_LINES = 200


@dataclass(frozen=True)
class Problem:
    cause: str
    remedy: str
    remedies: tuple[Remedy, ...] = ()  # the same, for a form to ask


def literal(value: str | float) -> str:
    """The value as a remedy has to give it, for pasting into the campaign file."""
    return json.dumps(value, ensure_ascii=False)


class Problems:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, str, Problem], list[int]] = defaultdict(list)
        self._faults: list[Fault] = []
        self._code_pages: set[str] = set()

    def add(self, table: Table, j: int | None, field: str, row: int | None, problem: Problem) -> None:
        """`j` is the table's column and `field` the campaign's name for it."""
        title, row = table.title if table.file else "", table.row_of(j, row)
        rows = self._rows[title, "" if j is None else table.column_label(j), problem]
        rows += [] if row is None else [row]
        self._faults.append(Fault(f"{problem.cause}.", field, row, problem.remedies, problem.remedy))
        self._code_pages |= {table.code_page} - {""}

    def check(self, consequence: str) -> None:
        if not self._faults:
            return
        groups = list(self._rows.items())[:_MOST_LINES]
        lines, remedies = [], dict.fromkeys(problem.remedy for (_, _, problem), _ in groups)
        for (title, column, problem), rows in groups:
            place = ", ".join(filter(None, [title, rows_text(rows) if rows else "", column]))
            lines.append(f"  {place}: {problem.cause}." if place else f"  {problem.cause}.")
        if len(self._rows) > _MOST_LINES:
            lines.append(f"  and {len(self._rows) - _MOST_LINES:,} more.")
        count = f"{len(self._faults):,} things need" if len(self._faults) > 1 else "One thing needs"
        text = joined(
            "\n", [f"{consequence} {count} attention:", *lines, *list(remedies)[:5], *self._code_pages]
        )
        raise NextrunError(text, self._faults)
