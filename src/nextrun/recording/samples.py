"""The lab's own names for runs: each means one run, and an unknown one is never passed over."""

from collections.abc import Sequence

from nextrun.editing import RunTable
from nextrun.errors import Wording, did_you_mean
from nextrun.recording.conflict import ADD, SHOWN, SKIP, refusal
from nextrun.recording.rows import RecordOptions, Row, sample_names
from nextrun.sheets import quoted, sample_key
from nextrun.wording import listed, runs_named


def tells_of_sample(view: RunTable, row: Row) -> bool:
    """Whether a row with no result still has news: a run's name, or something about a named sample."""
    if not row.sample:
        return row.results.long and bool(row.extras)
    if row.sample in row.results.unknown_samples:
        return True
    if row.number is None or row.by_name:
        return bool(row.values) or len(row.extras) > 1
    if not view.has(row.number):
        return True
    label = view.spec.sheet.id_label or ""
    known = [sample_names(view)[row.number - 1], *view.replaced(view.run(row.number)).get(label, ())]
    return row.results.long or row.extras[label] not in known


def without_unknown(
    view: RunTable, rows: Sequence[Row], options: RecordOptions
) -> tuple[list[Row], list[str]]:
    """Refuses samples that are neither a run nor described by settings, or leaves them out with a note."""
    if not any(row.sample for row in rows):
        return list(rows), []
    runs, needed = view.runs_by_sample, view.runs.settings.keys()
    _refuse_shared_names(view, rows, runs)
    unknown = [
        row
        for row in rows
        if row.sample in row.results.unknown_samples  # also if a run got the name since the sheet was read
        or (row.sample and row.number is None and not needed <= {*row.values, *row.inactive})
    ]
    if not unknown:
        return list(rows), []
    if options.skip_unknown:
        left_out = set(unknown)
        note = f"Left out, since no run has such a name: {quoted(row.sample for row in unknown)}."
        return [row for row in rows if row not in left_out], [note]
    label, recent = view.spec.sheet.id_label, list(filter(None, sample_names(view)))[-1000:]
    faults = []
    for k, row in enumerate(unknown):
        lacking = [name for name in needed if name not in row.values and name not in row.inactive]
        why = f", and it has no value for {listed(lacking)}." if needed & row.values.keys() else "."
        hint = did_you_mean(row.sample, recent) if k < SHOWN else ""
        faults.append(row.fault(f"no run is named '{row.sample}'{why}{hint}", label))
    remedy: str = Wording(
        f"Give each run its sample's name first: fill in '{label}' in the sheet of pending runs and record "
        f'that, or type --run N "{label}={unknown[0].sample}".',
        f"Give each run its sample's name first: type it under “{label}” in the run's row, and save.",
    )
    remedy += " A sample that comes with all its settings is a new run. To leave these samples out, "
    raise refusal("These samples are not known:", faults, remedy + ADD + SKIP + ".", "skip_unknown")


def _refuse_shared_names(view: RunTable, rows: Sequence[Row], runs: dict[str, list[int]]) -> None:
    """Runs that shared a name before `id` was stated may keep it, but are found only by their numbers."""
    given = {row.number: sample_key(row.sample) for row in rows if row.sample}
    first: dict[str, Row] = {}
    faults, label = [], view.spec.sheet.id_label
    for row in (row for row in rows if row.sample):
        key = sample_key(row.sample)
        holders = [number for number in runs.get(key, ()) if given.get(number, key) == key]
        if row.number in holders:
            continue
        if holders:
            faults.append(row.fault(f"'{row.sample}' is the name of {runs_named(holders)}.", label))
        elif first.setdefault(key, row) is not row:
            faults.append(row.fault(f"'{row.sample}' is also in {first[key].place}.", label))
    if faults:
        remedy = "Give each run a name of its own, and one row. To free a name, erase it from its run."
        raise refusal("A sample's name has to mean one run:", faults, remedy)
