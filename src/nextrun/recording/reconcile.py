"""Gives each row its run: the one it names, the one it gave before, a pending one, or a new one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nextrun.capacity import MAX_RUNS, check_capacity
from nextrun.editing import View
from nextrun.recording.conflict import refusal
from nextrun.recording.likeness import title_of
from nextrun.recording.merging import Merge, check_merges, merge
from nextrun.recording.numbers import settle_numbers
from nextrun.recording.pairing import key_on
from nextrun.recording.receipt import Receipt
from nextrun.recording.recognition import recognize
from nextrun.recording.remarks import remarks
from nextrun.recording.rows import Row, rows_of, same
from nextrun.sheets import Results
from nextrun.storage import Stamp, StoredRun


def reconcile(
    view: View, results: Results, correct: bool = False, new: bool = False
) -> tuple[list[StoredRun], Receipt]:
    """The runs to store, new or changed, and the receipt for them."""
    every_row = rows_of(view, results)
    rows = [row for row in every_row if row.has_result or _is_an_edit(view, row)]
    notes = [*results.notes, *settle_numbers(view, rows, correct, new)]
    known = recognize(view, rows, correct, new)
    targets = known.runs | {row: view.run(row.number) for row in rows if row.number is not None}
    _refuse_missing_settings(view, [row for row in rows if row not in targets])
    targets |= _pending_twins(view, rows, targets)
    merges = [merge(view, row, targets[row]) for row in rows if row in targets]
    fresh = [row for row in rows if row not in targets]
    check_merges(view, merges, correct, bool(fresh), known.doubtful)
    if fresh:
        check_room(view, len(fresh))

    stamp = Stamp(view.snapshot, results.name)
    changed = [m for m in merges if m.changed]
    saved = {m.row: stamp.changed_run(m.run, m.status, m.data, m.changes) for m in changed}
    saved |= {row: stamp.new_run(row.status, view.data(row.values), row.extras) for row in fresh}
    if results.from_file:
        _mark_sheets(saved, [*(m.row for m in changed if m.run.status == "pending"), *fresh], known.sheets)
    receipt = replace(
        _tally(changed),
        added=tuple(saved[row].number for row in fresh),
        unchanged=len(merges) - len(changed),
        empty=len(every_row) - len(rows),
        notes=(*notes, *known.notes, *remarks(view, saved, merges)),
    )
    return list(saved.values()), receipt


def complete_run(view: View, results: Results) -> list[StoredRun]:
    """The run that the one row names, with its result, if it is still pending."""
    (row,) = rows_of(view, results)
    run = view.run(row.number)
    if run.status != "pending" or not row.has_result:
        return []
    merged = merge(view, row, run)
    return [Stamp(view.snapshot, "closed loop").changed_run(run, merged.status, merged.data, merged.changes)]


def cancel_runs(view: View, numbers: Iterable[Any]) -> tuple[list[StoredRun], Receipt]:
    runs = {run.number: run for run in map(view.run, numbers)}
    stamp = Stamp(view.snapshot)
    saved = [
        stamp.changed_run(run, "cancelled", {}, ()) for run in runs.values() if run.status != "cancelled"
    ]
    notes = [f"Run {run.number} was cancelled already." for run in runs.values() if run.status == "cancelled"]
    return saved, Receipt(cancelled=tuple(run.number for run in saved), notes=tuple(notes))


def check_room(view: View, more: int) -> None:
    remedy = "Nothing was stored. Start a new campaign from the runs that matter most."
    check_capacity(len(view.stored) + more, MAX_RUNS, "runs in one campaign", remedy)


def _is_an_edit(view: View, row: Row) -> bool:
    """A note or a corrected setting, as typed. In a sheet, a row with no result is just not filled in."""
    if row.number is None or row.results.from_file or row.results.outcomes:
        return False
    if not view.has(row.number):
        return True
    return bool(row.extras) or (bool(row.values) and view.run(row.number).finished)


def _refuse_missing_settings(view: View, rows: Sequence[Row]) -> None:
    names = view.runs.settings.keys()
    faults = [
        row.fault(f"there is no value for {name}.", name)
        for row in rows
        if not names <= row.values.keys()
        for name in names
        if name not in row.values
    ]
    if faults:
        remedy = "Fill in the settings, or give the number of the run that the result belongs to."
        raise refusal("A row with no run number needs every setting:", faults, remedy)


def _pending_twins(view: View, rows: Sequence[Row], targets: dict[Row, StoredRun]) -> dict[Row, StoredRun]:
    """The pending runs that rows with no number complete, the oldest first."""
    if len(targets) == len(rows):
        return {}
    names, taken = list(view.runs.settings), {run.number for run in targets.values()}
    key, waiting = key_on(view.spec.parameters), defaultdict(list)
    for i in np.flatnonzero(view.runs.pending).tolist():
        if (run := view.stored[i]).number not in taken:
            values = view.values(run)
            waiting[key(values, {})].append((run, values))
    twins = {}
    for row in rows if waiting else ():
        runs = waiting.get(key(row.values, {}), []) if row not in targets else []
        for place, (_, values) in enumerate(runs):
            if all(same(row.values[name], values[name]) for name in names):
                twins[row] = runs.pop(place)[0]
                break
    return twins


def _mark_sheets(saved: dict[Row, StoredRun], rows: Sequence[Row], continued: dict[str, int]) -> None:
    """Note which sheet gave these runs their results, so that it is known when it comes again."""
    sheets = dict(continued)
    for row in rows:
        run, title = saved[row], title_of(row)
        sheet = sheets.setdefault(title, run.number)
        saved[row] = run._replace(sheet=sheet, sheet_name=title, sheet_revision=run.revision)


def _tally(changed: Sequence[Merge]) -> Receipt:
    completed, updated, cancelled = list[int](), list[int](), list[int]()
    for m in changed:
        if m.status == m.run.status:
            updated.append(m.run.number)
        elif m.status == "cancelled":
            cancelled.append(m.run.number)
        else:
            (completed if m.run.status == "pending" else updated).append(m.run.number)
    return Receipt(completed=tuple(completed), updated=tuple(updated), cancelled=tuple(cancelled))
