"""A sheet of earlier runs as the user has explained it so far, and what is still to be asked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from nextrun.drafting.columns import SheetColumn
from nextrun.drafting.roles import GOALS, Role, propose_roles
from nextrun.drafting.workbook import gather
from nextrun.errors import Fault, NextrunError, Remedy, Wording
from nextrun.sheets import Matcher, Source, quoted, read_tables
from nextrun.spec import Column

_MOST_ASKED = 30  # cells of one column


@dataclass(frozen=True)
class Answers:
    roles: Sequence[tuple[str, Role]] = ()  # naming any parameter names them all
    cells: Mapping[tuple[str, str], float | str] = field(default_factory=dict)  # by column and text
    rows: Mapping[str, str] = field(default_factory=dict)  # "run" or "skip", by label
    sheet: str | None = None
    decimal: str | None = None


class Survey:
    def __init__(self, source: Source, answers: Answers) -> None:
        self.source, self.answers = source, answers
        tables = read_tables(source, sheet=answers.sheet)
        self.columns = gather(tables, [n for n, role in answers.roles if role in GOALS], answers.decimal)
        self.tables = [table for table, _ in self.columns[0].parts]
        self.sheets = [table.sheet for table in self.tables if table.sheet]
        self.other_sheets = [table.sheet for table in tables if table.sheet not in ("", *self.sheets)]
        self.unsure_rows = list(dict.fromkeys(x for table in self.tables for x in table.unsure.values()))
        for (name, text), meaning in answers.cells.items():
            self._named(name)[0].meanings[text] = meaning
        named: dict[SheetColumn, Role] = {}
        for name, role in answers.roles:
            if any(named.setdefault(column, role) != role for column in self._named(name)):
                raise NextrunError(f"The column '{name}' is named twice. Give it one role.")
        self.roles = propose_roles(self.columns, named)
        self.parameters, self.outcomes = self.having("parameter"), self.having(*GOALS, "result")
        measured = np.any([~column.absent for column in self.outcomes], axis=0)
        # The cells that are not numbers and, for a parameter, the gaps in rows with results.
        self.unclear = {c: c.unread[:_MOST_ASKED] * c.numeric for c in self.parameters}
        self.unclear |= {c: c.unmeasured[:_MOST_ASKED] * c.numeric for c in self.outcomes}
        for column in self.parameters:
            self.unclear[column] += sorted(
                {column.texts[i] for i in np.flatnonzero(column.absent & measured)}
            )

    def having(self, *roles: str) -> list[SheetColumn]:
        return [column for column in self.columns if self.roles[column].role in roles]

    def check(self, *, needs_goal: bool = True) -> None:
        """Raise if these roles cannot make a campaign."""
        used, goals = (*self.parameters, *self.outcomes), self.having(*GOALS)
        for c in used:
            if c.numeric and c.two_ways:
                message = f"'{c.two_ways[0]}' under '{c.header}' reads two ways. "
                message += Wording("Give --decimal.", "Choose the decimal mark.")
                raise NextrunError(message, [Fault(message, remedies=(Remedy("decimal"),))])
            if not (len(c.distinct) or c.grades if c in goals else c.counts):
                raise NextrunError(f"The column '{c.header}' holds no numbers. Name another.")
        if twice := [header for header, n in Counter(c.header for c in used).items() if n > 1]:
            raise NextrunError(f"More than one column is headed {quoted(twice)}. Rename all but one.")
        if len(self.having("status")) > 1:
            raise NextrunError("Only one column can be the status.")
        if needs_goal and not goals:
            raise NextrunError("No column holds numbers to maximize or minimize. Add one, or name one.")
        if not self.parameters:
            why = "".join(f" '{p.header}' {p.reason}." for p in self.roles.values() if p.reason)
            remedy = Wording("Name the settings with --parameter.", "Mark each column that you set.")
            raise NextrunError(f"No column looks like a setting.{why} " + remedy)

    def _named(self, name: str) -> list[SheetColumn]:
        headers = [column.header for column in self.columns]
        found = [self.columns[j] for j in Matcher([Column(name=name)]).match(headers).get(name, [])]
        found = [column for column in found if column.name == name] or found  # T is not t
        if len({column.header for column in found}) != 1:
            problem = "Several columns may be" if found else "There is no column"
            choices = quoted([column.header for column in found] or headers, most=100)
            raise NextrunError(f"{problem} '{name}' in {self.tables[0].title}. Name one of {choices}.")
        return found
