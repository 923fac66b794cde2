"""What a row changes in the run that it belongs to, and which changes need the user's word."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nextrun.editing import RunTable
from nextrun.errors import Fault, NextrunError, did_you_mean
from nextrun.recording.conflict import CORRECT, refusal
from nextrun.recording.rows import RecordOptions, Row, new_entries, same
from nextrun.runs import Status
from nextrun.sheets import label_key
from nextrun.spec import Value
from nextrun.spec.layout import JOINER
from nextrun.spec.stored_reading import mean_disagrees, with_signs
from nextrun.storage import Change, StoredRun, local_time
from nextrun.wording import listed, text_of


class Difference(NamedTuple):
    column: str
    old: Any
    new: Any
    corrects: bool  # it undoes something that a person entered


@dataclass(slots=True)
class Merge:
    """What one row would make of a stored run: its new status, the data to store and the differences."""

    row: Row
    run: StoredRun
    status: Status
    data: dict[str, Value | None] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    displaced: dict[str, list[str]] = field(default_factory=dict)  # see `_displaced`

    @property
    def corrections(self) -> list[Difference]:
        return [difference for difference in self.differences if difference.corrects]


def merge(view: RunTable, row: Row, run: StoredRun, erase: Collection[str] = ()) -> Merge:
    """Compares a row with its run, and asks nothing. `erase` names the columns to empty."""
    stored = view.values(run)
    _settle_means(view, row, run, stored)
    found = Merge(row, run, _status(view, row, run, stored))
    if found.status == run.status and row.values == stored and not (row.extras or erase):
        return found
    _check_erasable(view, row, erase)
    singles = (name for o in view.spec.measured if o.name in erase for name in o.replicates)
    erase = [*erase, *(name for name in singles if name not in row.values)]
    found.displaced = _displaced(view, row, stored, erase)
    erase = [*erase, *found.displaced]
    outcomes = view.spec.readings
    if (
        found.status == "done"
        and erase
        and outcomes
        and outcomes.isdisjoint({*stored, *row.values} - {*erase})
    ):
        found.status = "pending"
    if found.status == "pending" != run.status:
        erase = [*erase, *(column.name for column in view.spec.entered)]
    pending, from_file = run.status == "pending", row.results.from_file
    if found.status != run.status:
        returns = from_file and found.status != "done" and run.once_was(found.status)
        corrects = returns if pending else from_file or found.status != "cancelled"
        found.differences.append(Difference("status", run.status, found.status, corrects))
    present = {**{n: v for n, v in run.extras.items() if n not in view.columns}, **stored, **view.extras(run)}
    wanted = {**row.values, **row.extras, **dict.fromkeys(erase)}
    for name in (name for name in row.gathered if name in row.extras and name in present):
        is_date = view.spec.sheet.date and name == view.spec.sheet.labels[-1]
        wanted[name] = present[name] if is_date else _with_entries(present[name], row.extras[name])
    changed = {name: new for name, new in wanted.items() if not same(present.get(name), new)}
    replaced = view.replaced(run) if changed else {}
    for name, new in changed.items():
        old = present.get(name)
        if name in row.gathered:
            corrects = False
        elif old is None:  # an old sheet may still hold a value that was removed
            corrects = from_file and any(same(new, gone) for gone in replaced.get(name, ()))
        else:  # a suggestion is not a record: the lab's real settings replace it without a question
            corrects = not (pending and run.batch and name in view.runs.settings and name not in replaced)
        found.differences.append(Difference(name, old, new, corrects))
        if (history := view.columns.get(name)) is None:
            spellings = [
                h for h in run.extras if name in view.spec.sheet.labels and label_key(h) == label_key(name)
            ]
            found.changes += [("extras", header, old, new) for header in spellings or [name]]
            continue
        if new is None:  # also from under its earlier units and names
            found.data |= dict.fromkeys(version.key for version in history.versions)
            if (header := history.adopted_extra(run)) is not None:
                found.changes.append(("extras", header, run.extras[header], None))
        found.data[history.key] = new
        if not pending or old is not None or replaced:
            found.changes.append(("data", history.key, old, new))
    return found


def _with_entries(old: Value, new: Value) -> Value:
    more = new_entries(text_of(new).split(JOINER), [old])
    return JOINER.join([text_of(old), *more]) if more else old


def _settle_means(view: RunTable, row: Row, run: StoredRun, stored: Mapping[str, Value]) -> None:
    for outcome in view.spec.measured:
        name = outcome.name
        if name in row.values and not stored.keys().isdisjoint(outcome.replicates):
            if not any(
                same(row.values[name], known) for known in (view.reading(name, run), stored.get(name))
            ):
                fault = row.fault(
                    f"{name} of run {run.number} is the mean of {listed(outcome.replicates)}.", name
                )
                raise refusal("A mean cannot be changed by itself:", [fault], "Correct the single readings.")
            del row.values[name]


def _displaced(
    view: RunTable, row: Row, stored: Mapping[str, Value], erase: Collection[str]
) -> dict[str, list[str]]:
    """The outcomes whose one stored value would give way to the row's replicates, with those replicates."""
    found = {}
    for outcome in view.spec.measured:
        name, given = outcome.name, [single for single in outcome.replicates if single in row.values]
        if given and name in stored and name not in erase and stored.keys().isdisjoint(outcome.replicates):
            singles = [row.values[single] for single in given]
            if mean_disagrees(stored[name], singles) and not any(same(stored[name], x) for x in singles):
                found[name] = given
    return found


def _check_erasable(view: RunTable, row: Row, names: Collection[str]) -> None:
    for name in names:
        erasable = [*view.columns, "note", *view.spec.sheet.labels, *view.extra_names.values()]
        if name in view.runs.settings and name not in row.inactive:
            reason = "every run needs its settings. Give the right value, or cancel the run."
        elif name not in erasable:
            reason = f"it is not a measured outcome or an extra column.{did_you_mean(str(name), erasable)}"
        elif name in row.values or name in row.extras:
            reason = "it is also given a value."
        else:
            continue
        message = f"Nothing was changed. '{name}' cannot be removed: {reason}"
        raise NextrunError(message, [row.fault(f"it cannot be removed: {reason}", name)])


def _status(view: RunTable, row: Row, run: StoredRun, stored: Mapping[str, Value]) -> Status:
    """Outcomes alone finish a pending run. They overturn another status only if they are news."""
    if run.status == "cancelled" and row.results.from_file and run.once_was(row.status):
        return run.status  # the sheet is older than the cancelling
    if row.stated or not row.measured:
        return row.stated or run.status
    if run.status == "cancelled":
        return run.status if view.spec.readings & stored.keys() else "done"
    if run.status == "failed":
        goals = [{*outcome.reading_names} for outcome in view.spec.objectives if outcome.formula is None]
        news = all(names & row.values.keys() and not names & stored.keys() for names in goals)
        return "done" if goals and news else run.status
    return "done"


def open_questions(view: RunTable, merges: Sequence[Merge], options: RecordOptions) -> Iterator[Fault]:
    """Each change that would replace something which its author has not seen."""
    for m in merges:
        seen = with_signs((options.seen or {}).get(m.run.number, {}))
        stale_status = seen.get("status", m.run.status) != m.run.status
        if m.differences and stale_status and m.status == m.run.status:
            message = f"run {m.run.number} was {seen['status']} when you saw it, but is {m.run.status} now."
            yield m.row.fault(message, "status")
        for d in m.differences:
            if d.column in m.displaced:
                for single in m.displaced[d.column]:
                    yield m.row.fault(
                        f"{single} would replace {d.column} = {_text(d.old)} in run {m.run.number}. "
                        "To keep that value, give it as one of the replicates.",
                        single,
                    )
            elif not same(seen[d.column], d.old) if d.column in seen else d.corrects:
                saw = f" You saw {_text(seen[d.column])}." if d.column in seen else ""
                yield _fault(view, m, d, saw)


def refuse_old_sheet(view: RunTable, merges: Sequence[Merge], adds_runs: bool) -> bool:
    """Whether the sheet would undo later corrections. Raises if it also holds anything new."""
    _refuse_old_units(view, merges)
    corrections = [(m, difference) for m in merges for difference in m.corrections]
    stale = [(m, d) for m, d in corrections if m.row.results.from_file and _undoes(view, m.run, d)]
    other_news = len(stale) < len(corrections) or any(m.differences and not m.corrections for m in merges)
    if stale and (adds_runs or other_news):
        raise refusal(
            "The sheet is older than these changes, and would undo them:",
            [_fault(view, *pair) for pair in stale],
            "Put the stored values in these cells, or empty the rows, and record the sheet again. "
            "To go back to an old value, record it alone with " + CORRECT + ".",
        )
    return bool(stale)


def _undoes(view: RunTable, run: StoredRun, difference: Difference) -> bool:
    if run.status == "pending":
        return False  # a run that is done again may well give the same result
    if difference.column == "status":
        return run.once_was(difference.new)
    return any(same(difference.new, old) for old in view.replaced(run).get(difference.column, ()))


def _fault(view: RunTable, merged: Merge, difference: Difference, more: str = "") -> Fault:
    column, run = difference.column, merged.run
    who, date = run.who, run.date
    for event in run.events():
        if any(view.change(change)[0] == column for change in event.changes):
            who, date = event.who, event.date
    if column == "status" and not merged.row.stated and difference.new == "done":
        message = f"this result would make run {run.number} done, but it is {run.status}"
        return merged.row.fault(f"{message} (from {who}, {local_time(date)}).{more}", column)
    return merged.row.fault(
        f"{column} is {_text(difference.new)} here, but run {run.number} has {_text(difference.old)} "
        f"(from {who}, {local_time(date)}).{more}",
        column,
    )


def _text(value: object) -> str:
    return "nothing" if value is None else text_of(value)


def _refuse_old_units(view: RunTable, merges: Sequence[Merge]) -> None:
    """A sheet written before a unit changed has the old numbers, perhaps with no unit in its header."""
    faults = [
        m.row.fault(f"{name} = {text_of(value)} may be in {old[0].unit}, not {history.unit}.", name)
        for name, history in view.columns.items()
        if (old := [version for version in history.versions if version.unit and version.unit != history.unit])
        for m in merges
        if (value := m.data.get(history.key)) is not None and name not in m.row.results.unit_stated
        if any(same(value, m.run.data.get(version.key)) for version in old)
        or (m.row.sheet_id and history.unit_mark not in m.row.sheet_id)
    ]
    if faults:
        remedy = "Put the column's unit in its header, in brackets after the name, and it is converted."
        raise refusal("The sheet is older than a change of unit:", faults, remedy)
