"""What a row changes in the run that it belongs to, and which changes need the user's word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nextrun.editing import View
from nextrun.errors import Fault, NextrunError
from nextrun.recording.conflict import CORRECT, NEW, Option, refusal
from nextrun.recording.rows import Row, same
from nextrun.runs import Status
from nextrun.spec import Value
from nextrun.storage import Change, StoredRun, local_time
from nextrun.wording import text_of


class Difference(NamedTuple):
    column: str
    old: Any
    new: Any


@dataclass(slots=True)
class Merge:
    row: Row
    run: StoredRun
    status: Status
    data: dict[str, Value] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    corrections: list[Difference] = field(default_factory=list)  # those that replace a recorded value

    @property
    def changed(self) -> bool:
        return bool(self.data or self.changes) or self.status != self.run.status


def merge(view: View, row: Row, run: StoredRun) -> Merge:
    stored = view.values(run)
    found = Merge(row, run, _status(view, row, run, stored))
    # A suggestion is not a record: the lab's real settings replace it without a question.
    recorded = run.status != "pending"
    typed_cancel = found.status == "cancelled" and not row.results.from_file
    if recorded and found.status != run.status and not typed_cancel:
        found.corrections.append(Difference("status", run.status, found.status))
    for name, value in row.values.items() if (recorded or row.has_result) and row.values != stored else ():
        old = stored.get(name)
        if not same(old, value):
            key = view.columns[name].key
            found.data[key] = value
            if recorded or old is not None:
                found.changes.append(("data", key, old, value))
            if recorded and old is not None:
                found.corrections.append(Difference(name, old, value))
    extras = view.extras(run) if row.extras else {}
    for name, value in row.extras.items():
        old = extras.get(name)
        if not same(old, value):
            found.changes.append(("extras", name, old, value))
            if recorded and old is not None:
                found.corrections.append(Difference(name, old, value))
    return found


def _status(view: View, row: Row, run: StoredRun, stored: Mapping[str, Value]) -> Status:
    """Outcomes alone finish a pending run. They overturn another status only if they are news."""
    if run.status == "cancelled" and row.results.from_file and run.once_was(row.status):
        return run.status  # the sheet is older than the cancelling
    if row.stated or not row.measured:
        return row.stated or run.status
    if run.status == "cancelled":
        return run.status if any(outcome.name in stored for outcome in view.spec.measured) else "done"
    if run.status == "failed":
        goals = [outcome.name for outcome in view.spec.objectives if outcome.formula is None]
        return "done" if goals and all(n in row.values and n not in stored for n in goals) else run.status
    return "done"


def check_merges(view: View, merges: Sequence[Merge], correct: bool, adds_runs: bool, doubtful: bool) -> None:
    """Refuse what would replace a recorded value without the user's word, or with it but by accident."""
    _refuse_old_units(view, merges)
    corrections = [(m, difference) for m in merges for difference in m.corrections]
    if not corrections:
        return
    stale = [(m, d) for m, d in corrections if m.row.results.from_file and _undoes(view, m.run, d)]
    other_news = (
        adds_runs or len(stale) < len(corrections) or any(m.changed and not m.corrections for m in merges)
    )
    if stale and other_news:
        raise refusal(
            "The sheet is older than these changes, and would undo them:",
            [_fault(view, *pair) for pair in stale],
            "Put the stored values in these cells, or empty the rows, and record the sheet again. "
            f"To go back to an old value, record it alone with {CORRECT}.",
        )
    if not correct:
        raise _ask_to_correct(view, corrections, bool(stale), doubtful)


def _ask_to_correct(
    view: View, corrections: Sequence[tuple[Merge, Difference]], stale: bool, doubtful: bool
) -> NextrunError:
    remedy = f"To replace the stored values, add {CORRECT}. The history keeps the old ones."
    options: list[Option] = ["correct"]
    other_settings = any(m.row.results.from_file and d.column in view.runs.settings for m, d in corrections)
    if stale:
        remedy = f"The sheet is older than those changes. To undo them all the same, add {CORRECT}."
    elif doubtful or other_settings:
        remedy += f" If the rows are other experiments, add {NEW} instead."
        options.append("new")
    if any((d.column, d.old) == ("status", "failed") and not m.row.stated for m, d in corrections):
        remedy += " To add measurements to a run that stays failed, give its status as failed."
    faults = [_fault(view, *pair) for pair in corrections]
    return refusal("These values differ from the stored ones:", faults, remedy, *options)


def _undoes(view: View, run: StoredRun, difference: Difference) -> bool:
    if difference.column == "status":
        return run.once_was(difference.new)
    return any(same(difference.new, old) for old in view.replaced(run).get(difference.column, ()))


def _fault(view: View, merged: Merge, difference: Difference) -> Fault:
    column, run = difference.column, merged.run
    who, date = run.who, run.date
    for event in run.events():
        if any(view.change(change)[0] == column for change in event.changes):
            who, date = event.who, event.date
    return merged.row.fault(
        f"{column} is {text_of(difference.new)} here, but run {run.number} has {text_of(difference.old)} "
        f"(from {who}, {local_time(date)}).",
        column,
    )


def _refuse_old_units(view: View, merges: Sequence[Merge]) -> None:
    """A sheet written before a unit changed has the old numbers, perhaps with no unit in its header."""
    faults = [
        m.row.fault(f"{name} = {text_of(m.data[lineage.key])} is in {era.unit}, not {lineage.unit}.", name)
        for name, lineage in view.columns.items()
        for era in lineage.eras
        if era.unit and era.unit != lineage.unit
        for m in merges
        if lineage.key in m.data and same(m.data[lineage.key], m.run.data.get(era.key))
    ]
    if faults:
        remedy = "Put the old unit in the header, in brackets after the name, and the column is converted."
        raise refusal("The sheet is older than a change of unit:", faults, remedy)
