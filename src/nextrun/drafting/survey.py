"""A sheet of earlier runs as the user has explained it so far, and what is still to be asked."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nextrun.capacity import MAX_LONG_ROWS, MAX_RUNS
from nextrun.drafting.columns import SheetColumn
from nextrun.drafting.curves import find_curves
from nextrun.drafting.exports import by_sample, sample_column, with_settings
from nextrun.drafting.relations import conditions
from nextrun.drafting.replicates import Replicates, find_replicates, numbered_headers
from nextrun.drafting.roles import GOALS, OUTCOMES, Role, bookkeeping, propose_roles, thinned
from nextrun.drafting.totals import left_out_parts
from nextrun.drafting.vocabulary import NOTES
from nextrun.drafting.workbook import gather, with_units_shown
from nextrun.errors import Fault, NextrunError, Remedy, Wording
from nextrun.sheets import Matcher, TableSource, fold, quoted, read_tables
from nextrun.sheets.grids import check_rows
from nextrun.spec import Column
from nextrun.spec.layout import SheetLayout

MOST_ASKED = 30  # cells of one column, at one time


@dataclass(frozen=True)
class Answers:
    roles: Sequence[tuple[str, Role]] = ()  # naming any parameter names them all
    cells: Mapping[tuple[str, str], float | str] = field(default_factory=dict)  # by column and text
    rows: Mapping[str, str] = field(default_factory=dict)  # "run" or "skip", by label
    sheet: str | None = None
    decimal: str | None = None
    numeric: Mapping[str, bool] = field(default_factory=dict)  # by column: numbers, or else categories
    replicates: Sequence[str] = ()  # numbered headers that are surely replicates, without their number
    wide: bool = False  # each row is a run, though the sheet looks like a long export


class Survey:
    def __init__(self, source: TableSource, answers: Answers) -> None:
        self.source, self.answers = source, answers
        runs = [label for label, kind in answers.rows.items() if kind == "run"]
        levels = {fold(label).rstrip(":") for label in runs}
        tables = read_tables(source, sheet=answers.sheet, limit=MAX_LONG_ROWS, levels=levels)
        tables = list(map(with_units_shown, tables))
        stated = SheetLayout.model_validate({"rows": answers.rows, "decimal": answers.decimal})
        tables, layout = (tables, stated) if answers.wide else by_sample(tables, stated)
        tables, self.settings_sheet = with_settings(tables, layout.id) if layout.id else (tables, None)
        self.columns = gather(tables, [n for n, role in answers.roles if role in GOALS], answers.decimal)
        self.tables = [table for table, _ in self.columns[0].parts]
        check_rows(sum(len(table.rows) for table in self.tables), MAX_RUNS)
        self.long = layout.long if any(table.samples is not None for table in self.tables) else None
        self.sheets = [table.sheet for table in self.tables if table.sheet]
        self.other_sheets = [table.sheet for table in tables if table.sheet not in ("", *self.sheets)]
        self.unsure_rows = list(
            dict.fromkeys([*answers.rows, *(x for t in self.tables for x in t.unsure.values())])
        )
        self._confirmed = list(answers.replicates)
        named = self._take_answers()
        self.curves = find_curves(self.columns, {c for c, role in named.items() if role not in OUTCOMES})
        points = {column: curve.name for curve in self.curves for column in curve.columns}
        rest = [column for column in self.columns if column not in points]
        groups = (_agreeing(group, named) for group in find_replicates(rest, self._confirmed))
        self.replicates = [group for group in groups if len(group.readings) > 1]
        settings = [c for c in rest if named.get(c, "parameter") == "parameter" and not c.analyte]
        for column in left_out_parts([c for c in settings if not bookkeeping(c)]):
            column.count_gaps_as_zero()
        self.roles = propose_roles(self.columns, named, self.replicates, points)
        self.parameters, self.outcomes = self.having("parameter"), self.having(*OUTCOMES)
        sample = sample_column(self.having("extra"), bool(self.parameters))
        self.id = (
            layout.id if self.long else sample.header if sample else None
        )  # the header of the samples' names
        notes = [column for column in self.columns if column.words & NOTES]
        told = [np.array(c.typed) != "" for c in (*self.having("status"), *notes)]
        told += [np.ones(len(self.columns[0].texts), dtype=bool)] if self.id else []
        told += [~c.absent | (np.array(c.typed) != np.array(c.texts)) for c in self.outcomes]
        recorded = np.flatnonzero(np.any(told, axis=0))
        self.compared_rows = thinned(recorded)
        self.conditions = dict(conditions(self.parameters, recorded))
        for column in (column for column in self.conditions if column.numeric):
            column.count_gaps_as_zero()  # as a rule does
        # The cells that are not numbers and, for a parameter, the gaps in rows that would be recorded.
        self.unclear = {c: c.unread * c.numeric for c in self.parameters}
        self.unclear |= {c: c.unmeasured * c.numeric for c in self.outcomes}
        for column in (column for column in self.parameters if column not in self.conditions):
            self.unclear[column][:0] = sorted({column.texts[i] for i in recorded[column.absent[recorded]]})

    def having(self, *roles: str) -> list[SheetColumn]:
        return [column for column in self.columns if self.roles[column].role in roles]

    def notes(self, other_sheet: str, one_row_each: str) -> list[str]:
        """How the sheet was read. The two remedies say how the user would choose otherwise."""
        notes = []
        if len(self.sheets) > 1:
            notes.append(f"Took {quoted(self.sheets)} for one study. If they are not, {other_sheet}.")
        if self.other_sheets:
            notes.append(f"Did not read {quoted(self.other_sheets)}: other columns, or copies of rows.")
        if self.long:
            notes.append(
                f"Read it as a row for each sample ('{self.id}') and analyte ('{self.long.name}'), with the "
                f"results under '{self.long.value}'. If each row is a run, {one_row_each}."
            )
        if self.settings_sheet:
            notes.append(f"Took the samples' settings from the sheet '{self.settings_sheet}'.")
        if self.id and not self.parameters:
            notes.append(
                "The sheet has no settings, so add the parameters yourself. Record it once each run has its "
                "sample's name."
            )
        return notes

    def with_roles(self, changes: Iterable[tuple[str, Role]] = ()) -> Answers:
        """Answers that name every column, so that a change moves no other but its fellow replicates."""
        roles = {proposal.header: proposal.role for proposal in self.roles.values()}
        fellows = {c.header: [c.header for c in g.columns] for g in self.replicates for c in g.columns}
        for header, role in (change for change in changes if change[0] in roles):
            following = fellows.get(header, ()) if role in OUTCOMES else ()
            roles |= {header: role} | {other: role for other in following if roles[other] in OUTCOMES}
        pooled = [*self._confirmed, *(group.stem for group in self.replicates)]
        return replace(self.answers, roles=list(roles.items()), replicates=pooled)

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
        further = {column for group in self.replicates for column in group.readings[1:]}
        headers = Counter(column.header for column in used if column not in further)
        if twice := [header for header, n in headers.items() if n > 1]:
            raise NextrunError(f"More than one column is headed {quoted(twice)}. Rename all but one.")
        if len(self.having("status")) > 1:
            raise NextrunError("Only one column can be the status.")
        if needs_goal and not goals:
            raise NextrunError("No column holds numbers to maximize or minimize. Add one, or name one.")
        if not (self.parameters or self.id):
            why = "".join(f" '{p.header}' {p.reason}." for p in self.roles.values() if p.reason)
            remedy = Wording("Name the settings with --parameter.", "Mark each column that you set.")
            raise NextrunError(f"No column looks like a setting.{why} " + remedy)

    def _take_answers(self) -> dict[SheetColumn, Role]:
        """Tells each column what the user has said of it, and gives the roles that were named."""
        named: dict[SheetColumn, Role] = {}
        for name, role in self.answers.roles:
            if any(named.setdefault(column, role) != role for column in self._named(name)):
                raise NextrunError(f"The column '{name}' is named twice. Give it one role.")
        for (name, text), meaning in self.answers.cells.items():
            for column in self._named(name):
                column.meanings[text] = meaning
        for name, numeric in self.answers.numeric.items():
            self._named(name)[0].said_numeric = numeric
        for column in (column for column, role in named.items() if role in OUTCOMES):
            # A goal can only be a number, and so can a result in which numbers are the rule.
            least = 1 if named[column] in GOALS else max(1, len(column.odd))
            if column.said_numeric is None and len(column.distinct) >= least and not column.grades:
                column.said_numeric = True
        return named

    def _named(self, name: str) -> list[SheetColumn]:
        """The column, or the replicates that have this name before their numbers."""
        headers, matcher = [column.header for column in self.columns], Matcher([Column(name=name)])
        found = [self.columns[j] for j in matcher.match(headers).get(name, [])]
        found = [column for column in found if column.name == name] or found  # T is not t
        if len({column.header for column in found}) == 1:
            return found
        if family := next((f for f in numbered_headers(self.columns) if matcher.match([f.stem])), None):
            self._confirmed.append(family.stem)
            return list(family.readings)
        problem = "Several columns may be" if found else "There is no column"
        choices = quoted([column.header for column in found] or headers, most=100)
        raise NextrunError(f"{problem} '{name}' in {self.tables[0].title}. Name one of {choices}.")


def _agreeing(group: Replicates, named: Mapping[SheetColumn, Role]) -> Replicates:
    """Without the columns that the user has given another role than the outcome's."""
    role = next((role for role in OUTCOMES if role in [*map(named.get, group.columns)]), "result")
    kept = [column for column in group.columns if named.get(column, role) == role]
    readings = tuple(column for column in group.readings if column in kept)
    return replace(group, readings=readings, mean=group.mean if group.mean in kept else None)
