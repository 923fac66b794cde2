"""Gives each row its run: the one it names, the one it gave before, a pending one, or a new one."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nextrun.capacity import MAX_RUNS, check_capacity
from nextrun.editing import RunTable
from nextrun.errors import Fault, NextrunError, Wording
from nextrun.recording.conflict import ADD, CORRECT, NEW, Conflict, Option, refusal
from nextrun.recording.merging import Merge, merge, open_questions, refuse_old_sheet
from nextrun.recording.receipt import Receipt, named, tally
from nextrun.recording.recognition import Recognition, recognize, title_of
from nextrun.recording.replicates import Placement, place_replicates
from nextrun.recording.rows import REMARK, UNUSED, RecordOptions, Row, key_of, rows_of, same
from nextrun.recording.run_numbers import AS_NEW, FAR_CAUSE, settle_numbers
from nextrun.recording.samples import tells_of_sample, without_unknown
from nextrun.sheets import Results
from nextrun.spec.stored_reading import lies_outside
from nextrun.storage import Stamp, StoredRun
from nextrun.wording import listed, text_of


def reconcile(view: RunTable, results: Results, options: RecordOptions) -> tuple[list[StoredRun], Receipt]:
    """The runs to store, new or changed, and the receipt for them."""
    every_row = rows_of(view, results, options)
    rows = [row for row in every_row if row.has_result or row.typed or _is_worth_keeping(view, row)]
    empty = len(every_row) - len(rows)
    try:
        notes, far = settle_numbers(view, rows, options)
        if unnamed := options.erase.keys() - {row.number for row in rows}:
            raise NextrunError(f"Nothing was changed. `erase` names run {min(unnamed)}, but no row does.")
        rows, left_out = without_unknown(view, rows, options)
        known = recognize(view, rows, options)
        targets = known.runs | {row: view.run(row.number) for row in rows if row.number is not None}
        _refuse_missing_settings(view, rows, targets)
        targets |= _matching_pending_runs(view, rows, targets)
        placement = place_replicates(view, targets, options)
        notes += [*left_out, *placement.notes]
        merges = [
            merge(view, r, targets[r], options.erase.get(r.number or 0, ())) for r in rows if r in targets
        ]
        fresh = [row for row in rows if row not in targets]
        _ask(view, merges, far, known, placement, options, refuse_old_sheet(view, merges, bool(fresh)))
    except Conflict as conflict:
        conflict.rows = _as_read(rows, {}) if options.dry_run else ()
        raise
    if fresh:
        check_room(view, len(fresh))

    stamp = Stamp(view.snapshot, results.name)
    changed = [m for m in merges if m.differences]
    saved = {m.row: stamp.changed_run(m.run, m.status, m.data, m.changes) for m in changed}
    saved |= {row: stamp.new_run(row.status, view.data(row.values), row.extras) for row in fresh}
    for row, run in saved.items() if results.from_file else ():
        if row not in targets or targets[row].status == "pending" != run.status:  # to know the sheet again
            sheet = known.continued.setdefault(title := title_of(row), run.number)
            saved[row] = run._replace(sheet=sheet, sheet_name=title, sheet_revision=run.revision)
    receipt = replace(
        tally(
            (run.number, targets[r].status if r in targets else None, run.status) for r, run in saved.items()
        ),
        unchanged=len(merges) - len(changed),
        empty=empty,
        notes=(*results.notes, *notes, *known.notes, *_remarks(view, saved, merges)),
        dry_run=options.dry_run,
        rows=_as_read(rows, targets | saved) if options.dry_run else (),
    )
    return list(saved.values()), receipt


def _ask(
    view: RunTable,
    merges: Sequence[Merge],
    far: Sequence[Fault],
    known: Recognition,
    placement: Placement,
    options: RecordOptions,
    old: bool,
) -> None:
    """Raises one Conflict that lists every change in need of consent, unless the options give it."""
    faults = [*known.doubts, *placement.doubts, *far, *open_questions(view, merges, options)]
    if not faults or (options.correct and options.seen is None and options.confirm is None):
        return
    corrections = [(m, difference) for m in merges for difference in m.corrections]
    cause = FAR_CAUSE if len(far) == len(faults) else "These values differ from the stored ones:"
    remedy = "To replace the stored values, " + ADD + CORRECT + ". The history keeps the old ones."
    answers: list[Option] = ["correct"]
    if known.doubts:
        cause = "These rows repeat an earlier sheet, but this is not a plain copy:"
        remedy = "If they are the same experiments, " + ADD + CORRECT + ", and none is recorded twice."
    elif placement.doubts and len(placement.doubts) == len(faults):
        cause = "These readings equal stored ones, but have another date:"
        remedy = "If they are the same readings, " + ADD + CORRECT + "."
    if options.seen is not None:
        remedy = "If yours are right, confirm them. The history keeps the old ones."
    elif old:
        remedy = "The sheet is older than those changes. To undo them all the same, " + ADD + CORRECT + "."
    elif not all(m.row.by_name for m in merges) and (
        far
        or known.runs
        or any(m.row.results.from_file and d.column in view.runs.settings for m, d in corrections)
    ):
        remedy += " " + AS_NEW if far else " If the rows are other experiments, " + ADD + NEW + " instead."
        answers.append("new")
    elif placement.may_be_further:
        remedy += " If they are further replicates, " + ADD + NEW + " instead."
        answers.append("new")
    if any((d.column, d.old) == ("status", "failed") and not m.row.stated for m, d in corrections):
        remedy += " To add measurements to a run that stays failed, give its status as failed"
        remedy += " in a sheet with a row for each run." if merges[0].row.results.long else "."
    if placement.full:
        remedy += f" If they are further replicates, give {listed(placement.full)} more " + Wording(
            "`replicates` in the campaign file first.", "repeated readings in the plan first."
        )
    if options.confirm is not None:
        if options.confirm == Conflict("", faults, answers).confirm:
            return
        cause = f"The rows or the runs have changed since you were asked. {cause}"
    raise refusal(cause, faults, remedy, *answers)


def complete_run(view: RunTable, results: Results) -> list[StoredRun]:
    """The run that the one row names, with its result, if it is still pending."""
    (row,) = rows_of(view, results, RecordOptions())
    run = view.run(row.number)
    if run.status != "pending" or row.status == "pending":
        return []
    if "note" in row.extras and "note" in run.extras:  # nobody is there to ask
        row.extras["note"] = f"{run.extras['note']}; {row.extras['note']}"
    merged = merge(view, row, run)
    return [Stamp(view.snapshot, "closed loop").changed_run(run, merged.status, merged.data, merged.changes)]


def check_room(view: RunTable, more: int) -> None:
    remedy = "Nothing was stored. Start a new campaign from the runs that matter most."
    check_capacity(len(view.stored) + more, MAX_RUNS, "runs in one campaign", remedy)


def _is_worth_keeping(view: RunTable, row: Row) -> bool:
    """A row with no result is just not filled in yet, unless it has a new remark, or a word for a result."""
    if tells_of_sample(view, row):
        return True
    remarks = {name: text for name, text in row.extras.items() if REMARK.fullmatch(name)}
    if remarks and view.has(row.number):
        run = view.run(row.number)
        earlier = view.replaced(run)
        return any(
            text not in (run.extras.get(name), *earlier.get(name, ())) for name, text in remarks.items()
        )
    unexplained = row.results.status[row.index] != "done"
    was_run = row.results.explained[row.index] and not view.has(row.number)
    return bool(was_run or (remarks and unexplained)) and view.runs.settings.keys() <= {
        *row.values,
        *row.inactive,
    }


def _as_read(rows: Sequence[Row], runs: Mapping[Row, StoredRun]) -> tuple[dict[str, Any], ...]:
    heads: list[StoredRun | Row] = [runs.get(row, row) for row in rows]
    return tuple(
        {"run": h.number, "status": h.status, **r.values, **r.extras}
        for h, r in zip(heads, rows, strict=True)
    )


def _refuse_missing_settings(view: RunTable, rows: Sequence[Row], targets: Mapping[Row, StoredRun]) -> None:
    """A stored run can lack one too, if the row makes a conditional parameter apply."""
    names = view.runs.settings.keys()
    faults = [
        row.fault(f"there is no value for {name}.", name)
        for row in rows
        if not names <= row.values.keys()
        for name in (view.spec.conditions if row in targets else names)
        if name not in row.values and name not in row.inactive
        if row not in targets or name not in view.values(targets[row])
    ]
    if (
        faults
        and not targets.keys().isdisjoint(rows)
        and all(f.field in view.spec.conditions for f in faults)
    ):
        raise refusal("A run needs every setting that applies to it:", faults, "Fill in the settings.")
    if faults:
        remedy = "Fill in the settings, or give the number of the run that the result belongs to."
        raise refusal("A row with no run number needs every setting:", faults, remedy)


def _matching_pending_runs(
    view: RunTable, rows: Sequence[Row], targets: dict[Row, StoredRun]
) -> dict[Row, StoredRun]:
    """The pending runs that rows with no number complete, the oldest first."""
    if len(targets) == len(rows):
        return {}
    names, taken = list(view.runs.settings), {run.number for run in targets.values()}
    waiting = defaultdict(list)
    for i in np.flatnonzero(view.runs.pending).tolist():
        if (run := view.stored[i]).number not in taken:
            waiting[key_of(view.values(run), names)].append(run)
    twins = {}
    for row in (row for row in rows if waiting and row not in targets and not row.foreign):
        runs = waiting.get(key_of(row.values, names), [])
        if twin := next(
            (r for r in runs if all(same(row.values.get(n), view.values(r).get(n)) for n in names)), None
        ):
            runs.remove(twin)
            twins[row] = twin
    return twins


def _remarks(view: RunTable, saved: Mapping[Row, StoredRun], merges: Sequence[Merge]) -> Iterator[str]:
    """What the user should hear about results that were accepted."""
    for m in merges:
        for column, old, new, _ in (d for d in m.corrections if d.old is not None):
            was = text_of(old)
            change = f"removed (it was {was})" if new is None else f"corrected from {was} to {text_of(new)}"
            yield f"Run {m.run.number}: {column} {change}."
    for status in ("cancelled", "failed"):
        kept = (m for m in merges if m.status == status != m.row.status and m.row.has_result)
        if numbers := [m.run.number for m in kept if m.differences or status == "cancelled"]:
            yield (
                f"Still {status}: {named(numbers)}. To change that, record only the run's number and its "
                "new status" + Wording(f", with {CORRECT}.", ", as a correction.")
            )
    waiting = (run for row, run in saved.items() if run.status == "pending" and not row.sample)
    if numbers := [run.number for run in waiting if run.number > len(view.stored)]:
        yield (
            f"Kept as pending, with a remark but no result: {named(numbers)}. Did such a run fail? Then mark "
            "it as failed, so that the model avoids it. If it does not count, cancel it."
        )
    for outcome in view.spec.safety_limits:
        if numbers := _outside(saved, outcome.reading_names, outcome.min, outcome.max):
            yield f"The safety limit on {outcome.name} was broken by {named(numbers)}."
    for outcome in view.spec.measured:
        if outcome.possible and (numbers := _outside(saved, outcome.reading_names, *outcome.possible)):
            low, high = map(text_of, outcome.possible)
            yield (
                f"{outcome.name} is beyond what is possible, {low} to {high}, in {named(numbers)}. "
                "That is kept as the scatter of a measurement, so check for a typing mistake."
            )
    for name in view.spec.conditions:
        if numbers := [run.number for row, run in saved.items() if name + UNUSED in row.extras]:
            yield f"{name} does not apply in {named(numbers)}, so it is only kept, as '{name}{UNUSED}'."
    for parameter in view.spec.parameters:
        if not parameter.categorical and (numbers := _outside(saved, [parameter.name], *parameter.bounds)):
            low, high = map(text_of, parameter.bounds)
            yield (
                f"{parameter.name} is outside its range, {low} to {high}, in {named(numbers)}. "
                "Such runs are kept and inform the model, so check for a typing mistake."
            )


def _outside(
    saved: Mapping[Row, StoredRun], names: Sequence[str], low: float | None, high: float | None
) -> list[int]:
    floor, ceiling = -math.inf if low is None else low, math.inf if high is None else high
    return sorted(
        {
            run.number
            for name in names
            for row, run in saved.items()
            if type(value := row.values.get(name)) is not float or not floor <= value <= ceiling
            if lies_outside(value, low, high)
        }
    )
