"""Finds the rows that were recorded before, in a sheet that may since be renamed, grown or edited.

Rows are paired with each earlier sheet's runs by their run numbers and by hashes of their cells. Then:

- under the same name it is the same sheet, if either of the two holds all of the other;
- under another name it is a copy, if it holds whole sheets with two or more different results;
- a row or two that recur, such as a daily control, are replicates;
- anything else is a question.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from nextrun.dates import is_date, undated
from nextrun.editing import RunTable
from nextrun.errors import Fault, Wording
from nextrun.recording.conflict import NEW
from nextrun.recording.receipt import named, rows_have
from nextrun.recording.rows import OWN_NUMBER, REMARK, RecordOptions, Row, key_of, same, sample_names
from nextrun.storage import StoredRun

Key = Callable[[Mapping[str, Any], Mapping[str, Any]], Hashable]  # of a row's values and extras

CONTROLS = 2  # rows that may recur from sheet to sheet by chance
_TAB = ", sheet "
_COPY_MARKS = re.compile(r"^copy of |(?: ?\(\d+\)| - copy| copy(?: \d+)?)+$")


@dataclass
class Recognition:
    runs: dict[Row, StoredRun] = field(default_factory=dict)  # for the rows that were recorded before
    continued: dict[str, int] = field(default_factory=dict)  # by title: the earlier sheet that each extends
    doubts: list[Fault] = field(default_factory=list)  # those of the rows that only the user can settle
    notes: list[str] = field(default_factory=list)


@dataclass
class _Overlap:
    runs: Sequence[StoredRun]  # of the earlier sheet
    named: int  # how many of them today's rows name by number
    alike: dict[Row, StoredRun] = field(default_factory=dict)  # as the run is, or was before a fix
    edited: dict[Row, StoredRun] = field(default_factory=dict)  # with other results, or one other setting

    @property
    def pairs(self) -> dict[Row, StoredRun]:
        return self.alike | self.edited

    @property
    def whole(self) -> bool:
        return self.named + len(self.pairs) == len(self.runs)

    @property
    def results(self) -> set[Hashable]:
        """The different results that recur."""
        return {key_of(row.values, row.results.outcomes) for row in self.alike if row.measured}

    def relabelled(self, counts: Callable[[Any], bool] = lambda _: True) -> bool:
        """Whether each row has another label than its run, such as a date or a vial."""
        return bool(self.pairs) and all(
            any(
                counts(label) and not REMARK.fullmatch(name) and not same(label, run.extras.get(name, label))
                for name, label in row.extras.items()
            )
            for row, run in self.pairs.items()
        )


def recognize(view: RunTable, rows: Sequence[Row], options: RecordOptions) -> Recognition:
    """The stored runs that a file's unnumbered rows gave before, and the rows where that is in doubt."""
    found = Recognition()
    if all(row.number is not None for row in rows) or not rows[0].results.from_file:
        return found
    sheets: dict[tuple[int, tuple[str, str]], list[StoredRun]] = defaultdict(list)
    for run in sorted((run for run in view.stored if run.sheet), key=lambda run: -run.sheet_revision):
        sheets[run.sheet, _name(run.sheet_name)].append(run)
    tabs: dict[str, list[Row]] = defaultdict(list)
    for row in rows if sheets else ():
        tabs[title_of(row)].append(row)
    numbers = {row.number for row in rows}
    for title, own in tabs.items():
        pairer = _Pairer(view, own, numbers)
        for age, key in enumerate([key for key in sheets if _same_name(key[1], _name(title))]):
            overlap = pairer.overlap(sheets[key], found.runs)
            if _is_same_sheet(overlap, len(own), age == 0, options.new):
                found.runs |= overlap.pairs
                found.continued[title] = sheets.pop(key)[0].sheet
                break
    if options.new and found.runs:
        found.notes.append(
            "To record rows of this very sheet once more, copy them to a file of another name."
        )
    elif sheets and not options.new:
        _find_copies(_Pairer(view, rows, numbers), list(sheets.values()), found)
    return found


def _is_same_sheet(overlap: _Overlap, rows: int, latest: bool, new: bool) -> bool:
    """Whether an earlier sheet of the same name is this one. Any but the `latest` has to match exactly."""
    nothing_else = overlap.named + len(overlap.pairs) == rows
    own_numbers = all(
        OWN_NUMBER in row.extras and row.extras[OWN_NUMBER] == run.extras.get(OWN_NUMBER)
        for row, run in overlap.pairs.items()
    )
    if not latest or (new and not (own_numbers and overlap.alike)):
        return overlap.whole and not overlap.edited and not overlap.relabelled() and (latest or nothing_else)
    return (overlap.whole or nothing_else) and not overlap.relabelled(is_date)


def _find_copies(pairer: "_Pairer", sheets: Sequence[Sequence[StoredRun]], found: Recognition) -> None:
    taken, whole, rest = set(found.runs), list[_Overlap](), list[Sequence[StoredRun]]()
    for runs in sorted(sheets, key=len, reverse=True):
        overlap = pairer.overlap(runs, taken)
        if overlap.whole and len(overlap.alike) > len(overlap.edited) and not overlap.relabelled():
            whole.append(overlap)
            taken.update(overlap.pairs)
        elif overlap.alike:
            rest.append(runs)
    if len(set().union(*(overlap.results for overlap in whole))) > 1:
        found.runs |= {row: run for overlap in whole for row, run in overlap.pairs.items()}
        files = sorted({overlap.runs[0].sheet_name.partition(_TAB)[0] for overlap in whole})
        found.notes.append(
            f"The sheet has the results of {' and '.join(files[:3])}, and was taken as a copy. "
            "If they were measured again, " + Wording(f"record it with {NEW}.", "add them as new runs.")
        )
    else:
        rest += [overlap.runs for overlap in whole]
    twins: dict[Row, StoredRun] = {}
    for runs in rest:
        overlap = pairer.overlap(runs, found.runs)
        most = len(overlap.results) > 1 and 2 * len(overlap.alike) > len(runs)
        if len(overlap.results) > CONTROLS or (
            not overlap.relabelled() and (most or len(overlap.alike) > CONTROLS)
        ):
            found.runs |= overlap.pairs
            for row, run in sorted(overlap.pairs.items(), key=lambda pair: pair[0].index):
                found.doubts.append(row.fault(f"like run {run.number}, from {run.sheet_name}."))
        else:
            twins |= overlap.alike
    if numbers := [run.number for row, run in twins.items() if row not in found.runs]:
        found.notes.append(
            f"{rows_have(len(numbers))} the same settings and results as {named(numbers)} "
            "of an earlier sheet, and will count as measured again. Cancel any that is only a copy."
        )


class _Pairer:
    """Looks rows up by ever looser hashes, so its work grows with the rows plus the runs."""

    def __init__(self, view: RunTable, rows: Sequence[Row], numbers: Collection[int | None]) -> None:
        self._view, self._numbers = view, numbers
        self._rows = [row for row in rows if row.number is None]
        given = set[str]().union(*(row.values for row in self._rows))
        settings, outcomes = given & view.runs.settings.keys(), given - view.runs.settings.keys()
        labels = set[str]().union(*(row.extras for row in self._rows))
        self._keys: list[Key] = [
            # Labels go first, so that replicates in a sheet that was sorted anew keep their own.
            lambda values, extras: (key_of(values, given), *(undated(extras.get(name)) for name in labels)),
            lambda values, _: key_of(values, given),
            lambda values, _: key_of(values, settings),
            lambda values, _: key_of(values, outcomes),
        ]
        self._indexes: dict[Key, dict[Hashable, list[Row]]] = {}

    def overlap(self, runs: Sequence[StoredRun], taken: Collection[Row]) -> _Overlap:
        left = {run.number: run for run in runs if run.number not in self._numbers}
        found = _Overlap(runs, len(runs) - len(left))
        for key in self._keys:
            if left and key not in self._indexes:
                self._indexes[key] = defaultdict(list)
                for row in self._rows:
                    self._indexes[key][key(row.values, row.extras)].append(row)
            free: dict[Hashable, Iterator[Row]] = {}
            for run in list(left.values()):
                values = self._view.values(run)
                wanted = key(values, run.extras)
                for row in free.setdefault(wanted, iter(self._indexes[key].get(wanted, ()))):
                    if row in taken or row in found.alike or row in found.edited:
                        continue
                    differing = self._differing(row, run, values)
                    if row.sample and (differing or not row.measured) and self._is_named(run):
                        continue  # another sample
                    if len(differing & self._view.runs.settings.keys()) <= (1 if row.measured else 0):
                        (found.edited if differing else found.alike)[row] = left.pop(run.number)
                        break
        return found

    def _is_named(self, run: StoredRun) -> bool:
        return bool(sample_names(self._view)[run.number - 1])

    def _differing(self, row: Row, run: StoredRun, values: Mapping[str, Any]) -> set[str]:
        names = {name for name, value in row.values.items() if not same(value, values.get(name, value))}
        replaced = self._view.replaced(run) if names else {}
        names = {n for n in names if not any(same(row.values[n], old) for old in replaced.get(n, ()))}
        return names if run.status == "pending" or run.once_was(row.status) else names | {"status"}


def title_of(row: Row) -> str:
    tab = row.results.sheet[row.index]
    return f"{row.results.name}{_TAB}{tab}" if tab else row.results.name


@lru_cache(maxsize=1024)
def _name(title: str) -> tuple[str, str]:
    """The file and the tab, whatever the format and whatever a browser adds to the name of a copy."""
    file, _, tab = title.casefold().partition(_TAB)
    return _COPY_MARKS.sub("", PurePath(file).stem), tab


def _same_name(a: tuple[str, str], b: tuple[str, str]) -> bool:
    return a[0] == b[0] and (a[1] == b[1] or not a[1] or not b[1])
