"""Tells a sheet that was recorded before, perhaps renamed, re-saved, grown or edited, from another day's.

Two different results at the same settings in both are taken to be no coincidence. One may be, as
with a control that reads 0 every day, and then the file's name decides.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from nextrun.editing import View
from nextrun.recording.conflict import CORRECT, NEW, refusal
from nextrun.recording.pairing import Pairer, Pairs, key_of
from nextrun.recording.receipt import named, rows_have
from nextrun.recording.rows import OWN_NUMBER, Row, same
from nextrun.storage import StoredRun

_TITLE = re.compile(
    r"(?:copy of )?(.*?)(?: ?\(\d+\)| - copy| copy(?: \d+)?)*(?:\.\w+)?(?: \[(.*)\])?", re.DOTALL
)


@dataclass
class Recognition:
    runs: dict[Row, StoredRun] = field(default_factory=dict)  # for the rows that were recorded before
    sheets: dict[str, int] = field(default_factory=dict)  # by title: the earlier sheet that each continues
    notes: list[str] = field(default_factory=list)
    doubtful: bool = False  # `new` would have read some rows as replicates


def title_of(row: Row) -> str:
    tab = row.results.sheet[row.index]
    return f"{row.results.name} [{tab}]" if tab else row.results.name


def recognize(view: View, rows: Sequence[Row], correct: bool, new: bool) -> Recognition:
    found = Recognition()
    if all(row.number is not None for row in rows) or not rows[0].results.from_file:
        return found
    claimed: set[int] = set()
    resembling: list[_Likeness] = []
    for likeness in sorted(_likenesses(view, rows), key=lambda x: x.rank, reverse=True):
        if likeness.sheet in claimed:
            continue
        if any(row in found.runs for row in likeness.unnumbered):
            likeness = likeness.without(found.runs)
        verdict = likeness.verdict(alone=likeness.title not in found.sheets)
        if verdict == "unsure" and not (correct or new):
            raise likeness.question()
        if verdict == "other" or (new and not likeness.certain):
            resembling.append(likeness)
            continue
        claimed.add(likeness.sheet)
        found.sheets.setdefault(likeness.title, likeness.sheet)
        found.runs |= likeness.unnumbered
        found.doubtful |= not likeness.certain
        if not likeness.same_name and likeness.unnumbered:
            found.notes.append(
                f"{likeness.title} has the results of {likeness.earlier_title}, and was taken as a copy of "
                f"it. If they were measured again, record it with {NEW}."
            )
    twins = {
        row: run.number
        for likeness in resembling
        for row, run in likeness.pairs.alike.items()
        if row.number is None and row not in found.runs
    }
    if twins and not new:
        found.notes.append(
            f"{rows_have(len(twins))} the same settings and results as {named(sorted(set(twins.values())))} "
            "of an earlier sheet, and will count as measured again. Cancel any that is only a copy."
        )
    return found


def _likenesses(view: View, rows: Sequence[Row]) -> list["_Likeness"]:
    named_runs = {row.number for row in rows}
    tabs: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        tabs[title_of(row)].append(row)
    sheets: dict[int, list[StoredRun]] = defaultdict(list)
    for run in view.stored:
        if run.sheet:
            sheets[run.sheet].append(run)
    found = []
    for title, own in tabs.items() if sheets else ():
        pairer, elsewhere = Pairer(view, own), named_runs - {row.number for row in own}
        for runs in sheets.values():
            pairs = pairer.pair([run for run in runs if run.number not in elsewhere], ())
            if pairs.alike or pairs.edited:
                found.append(_Likeness(view, pairer, title, len(own), runs, pairs))
    return found


@dataclass
class _Likeness:
    """How one sheet of the file compares with one earlier sheet."""

    view: View
    pairer: Pairer
    title: str
    rows: int
    runs: Sequence[StoredRun]
    pairs: Pairs

    @property
    def sheet(self) -> int:
        return self.runs[0].sheet

    @property
    def earlier_title(self) -> str:
        return self.runs[-1].sheet_name

    @property
    def rank(self) -> tuple[bool, bool, int, int]:
        return self.certain, self.same_name and self._complete, len(self.pairs.alike), self.sheet

    @cached_property
    def unnumbered(self) -> dict[Row, StoredRun]:
        return {row: run for row, run in self._paired.items() if row.number is None}

    @cached_property
    def same_name(self) -> bool:
        return any(_same_title(self.title, title) for title in {run.sheet_name for run in self.runs})

    @cached_property
    def certain(self) -> bool:
        """Not even `new` records it twice."""
        numbered_alike = all(
            OWN_NUMBER in row.extras and row.extras[OWN_NUMBER] == run.extras.get(OWN_NUMBER)
            for row, run in self.pairs.edited.items()
        )
        unchanged = bool(self.pairs.alike) and numbered_alike and not self._relabelled
        return self.same_name and self._complete and unchanged

    def without(self, taken: dict[Row, StoredRun]) -> "_Likeness":
        pairs = self.pairer.pair(self.runs, taken)
        return _Likeness(self.view, self.pairer, self.title, self.rows, self.runs, pairs)

    def verdict(self, alone: bool) -> Literal["same", "other", "unsure"]:
        """`alone`: no other earlier sheet has been recognized in this one."""
        alike, edited = len(self.pairs.alike), len(self.pairs.edited)
        outcomes = [outcome.name for outcome in self.view.spec.measured]
        telling = len({key_of(row.values, outcomes) for row in self.pairs.alike if row.measured})
        strong = telling >= 3 or (telling == 2 and 2 * alike > len(self.runs))
        if self._relabelled:
            return "unsure" if telling >= 3 else "other"
        if self.same_name and alike + edited:
            nothing_else = alone and alike + edited == self.rows
            if strong or nothing_else or (self._complete and (alike or alone)):
                return "same"
            return "unsure" if telling >= 2 else "other"
        if self._complete and telling >= 2 and alike > edited:
            return "same"
        return "unsure" if strong and self.unnumbered else "other"

    def question(self) -> Exception:
        faults = [
            row.fault(f"the same settings and results as run {run.number}.")
            for row, run in sorted(self.pairs.alike.items(), key=lambda pair: pair[0].index)
        ]
        cause = (
            f"{self.title} repeats rows of {self.earlier_title}, which was recorded, but is not a plain copy:"
        )
        remedy = (
            f"If they are the same experiments, add {CORRECT}: none is recorded twice. "
            f"If they were measured again, add {NEW}."
        )
        return refusal(cause, faults, remedy, "correct", "new")

    @cached_property
    def _paired(self) -> dict[Row, StoredRun]:
        return self.pairs.alike | self.pairs.edited

    @cached_property
    def _complete(self) -> bool:
        """It has a row for each run that the earlier sheet had when it was first recorded."""
        first = min(run.sheet_revision for run in self.runs)
        paired = {run.number for run in self._paired.values()}
        return all(run.number in paired for run in self.runs if run.sheet_revision == first)

    @cached_property
    def _relabelled(self) -> bool:
        """An extra column, such as a date or a sample's name, differs in every row."""
        pairs = list(self.unnumbered.items())
        return bool(pairs) and any(
            all(
                not same(row.extras.get(name, old := run.extras.get(name)), old) and old is not None
                for row, run in pairs
            )
            for name in pairs[0][0].extras.keys() - {"note"}
        )


def _same_title(a: str, b: str) -> bool:
    """Whatever the format, and whatever a browser or file manager adds to the name of a copy."""
    (file_a, tab_a), (file_b, tab_b) = (_TITLE.fullmatch(x.casefold()).groups() for x in (a, b))  # type: ignore[union-attr]
    return file_a == file_b and (tab_a == tab_b or not tab_a or not tab_b)
