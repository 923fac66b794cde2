"""Whether a sheet's run numbers are this campaign's or the lab's own."""

import math
from collections.abc import Sequence

from nextrun.editing import RunTable
from nextrun.errors import Fault
from nextrun.recording.conflict import ADD, NEW, refusal
from nextrun.recording.rows import ID_COLUMN, OWN_NUMBER, RecordOptions, Row, find_samples, same
from nextrun.spec import Parameter, Value
from nextrun.storage import StoredRun
from nextrun.wording import text_of

FAR = 0.25  # of a parameter's range: more than a lab misses a setting by
OFF = 0.1  # more than it misses two settings by

FAR_CAUSE = "These settings are far from those of the run with that number or name:"
AS_NEW = (
    "If the run column is the lab's own numbering, " + ADD + NEW + ": the rows become new runs, "
    f"and their numbers are kept as '{OWN_NUMBER}'."
)


def settle_numbers(
    view: RunTable, rows: Sequence[Row], options: RecordOptions
) -> tuple[list[str], list[Fault]]:
    """Make the lab's own numbers an extra column, and refuse numbers that cannot be ours.

    Returns notes, and the settings that are so far from their run's that the number may be wrong.
    """
    numbered = [row for row in rows if row.number is not None and not row.by_name]
    known = [row for row in numbered if view.has(row.number)]
    far = {row: gaps for row in known if _is_far(gaps := _gaps(view, row))}
    foreign = [row for row in rows if row.foreign]
    fits = len(known) == len(numbered) and not far and not foreign
    # Beside rows with no number, `new` may be meant for those, so numbers that fit are still ours.
    said_so = options.new and (not fits or len(numbered) == len(rows))
    # Readings with nothing else to place them by cannot be new runs: `new` makes them further replicates.
    said_so = said_so and any(row.results.settings or row.sample or not row.results.long for row in numbered)
    if numbered and (said_so or (not fits and _surely_their_own(view, numbered, known))):
        for row in numbered:
            row.extras[OWN_NUMBER], row.number = row.number, None
        find_samples(view, numbered)
        note = f"The run column was taken as the lab's own numbering, and is kept as '{OWN_NUMBER}'."
        return [note], _check_samples(view, rows)
    if foreign and view.stored and not options.new:
        faults = [row.fault(f"its {ID_COLUMN} is not this campaign's.", ID_COLUMN) for row in foreign]
        remedy = "Record it in the campaign that it came from. To copy its rows here as new runs, "
        remedy += ADD + NEW + "."
        raise refusal("The sheet was written by another campaign:", faults, remedy, "new")
    if unknown := [row for row in numbered if not view.has(row.number)]:
        span = (
            f"This campaign's runs go from 1 to {len(view.stored)}:"
            if view.stored
            else "There are no runs yet:"
        )
        faults = [row.fault(f"there is no run {row.number}.", "run") for row in unknown]
        remedy = "Check the number, or leave it out and give the settings to add a new run."
        if view.runs.settings.keys() <= {*unknown[0].values, *unknown[0].inactive}:
            raise refusal(span, faults, f"{remedy} " + AS_NEW, "new")
        raise refusal(span, faults, remedy)
    far_samples = _check_samples(view, rows)
    # Whoever has seen a run means that run, and confirms a far setting only while it is a suggestion.
    far = {row: far[row] for row in far if options.seen is None or view.run(row.number).status == "pending"}
    faults = [_far_fault(view, row, _beyond(gaps, OFF)) for row, gaps in far.items()]
    if options.seen is None and _other_experiments(view, far, len(numbered)):
        really = "If the runs were really made so, correct one setting of one run at a time."
        raise refusal(FAR_CAUSE, faults, AS_NEW + f" {really}", "new")
    return [], faults + far_samples


def _check_samples(view: RunTable, rows: Sequence[Row]) -> list[Fault]:
    """Refuses two rows for one run, and gives the settings that are far from those of their sample's run."""
    _refuse_repeats([row for row in rows if row.number is not None])
    gaps = {row: _gaps(view, row) for row in rows if row.by_name and row.results.settings}
    return [_far_fault(view, row, _beyond(own, OFF)) for row, own in gaps.items() if _is_far(own)]


def _gaps(view: RunTable, row: Row) -> dict[str, float]:
    """How far each setting that differs is from the run's, as a share of its range."""
    run = view.run(row.number)
    stored = view.values(run)
    if row.values == stored:
        return {}
    return {
        parameter.name: _gap(parameter, value, stored[parameter.name])
        for parameter in view.spec.parameters
        if parameter.name in stored
        and (value := row.values.get(parameter.name, stored[parameter.name])) != stored[parameter.name]
        and not parameter.context
        and not _once_had(view, run, parameter.name, value)
    }


def _gap(parameter: Parameter, a: Value, b: Value) -> float:
    low, high = parameter.bounds
    if isinstance(a, str) or isinstance(b, str) or low == high:
        return 1.0
    if parameter.log and a > 0 and b > 0:
        return abs(math.log(a / b)) / math.log(high / low)
    return abs(a - b) / (high - low)


def _beyond(gaps: dict[str, float], share: float) -> list[str]:
    return [name for name, gap in gaps.items() if gap > share]


def _is_far(gaps: dict[str, float]) -> bool:
    return bool(gaps) and (bool(_beyond(gaps, FAR)) or len(_beyond(gaps, OFF)) > 1)


def _once_had(view: RunTable, run: StoredRun, name: str, value: Value) -> bool:
    """Whether the run had this value before a correction or a change of unit, as an old sheet shows it."""
    stored = [run.data[version.key] for version in view.columns[name].versions if version.key in run.data]
    return any(same(value, old) for old in [*stored, *view.replaced(run).get(name, ())])


def _surely_their_own(view: RunTable, numbered: Sequence[Row], known: Sequence[Row]) -> bool:
    """Whether the numbers are the lab's: nextrun gave none like them, or these rows had them before."""
    names = [parameter.name for parameter in view.spec.parameters if not parameter.only_if]
    if not known and not view.runs.batch.any():
        return all(name in row.values for row in numbered for name in names)
    by_number = {row.number: row for row in numbered if OWN_NUMBER not in row.extras}
    for run in view.stored:
        if row := by_number.get(run.extras.get(OWN_NUMBER)):
            stored = view.values(run)
            if names[0] in row.values and all(same(row.values.get(n, stored[n]), stored[n]) for n in names):
                return True
    return False


def _other_experiments(view: RunTable, far: dict[Row, dict[str, float]], numbered: int) -> bool:
    """Whether the rows look like other experiments altogether, and not like ours with a typo."""
    chosen = [parameter.name for parameter in view.spec.parameters if not parameter.context]
    # One setting changed and the rest exactly as suggested is a typo, even if it is in every row.
    strange = [
        row
        for row, gaps in far.items()
        if _beyond(gaps, FAR) and (len(gaps) > 1 or len(row.values.keys() & chosen) == 1)
    ]
    several_settings = any(len(_beyond(gaps, FAR)) > max(1, len(chosen) / 3) for gaps in far.values())
    return several_settings or len(strange) > max(1, numbered / 2)


def _far_fault(view: RunTable, row: Row, names: Sequence[str]) -> Fault:
    stored = view.values(view.run(row.number))
    theirs, ours = (
        ", ".join(f"{name} = {text_of(values[name])}" for name in names) for values in (row.values, stored)
    )
    return row.fault(f"{theirs}, but run {row.number} has {ours}.", names[0])


def _refuse_repeats(numbered: Sequence[Row]) -> None:
    first: dict[int | None, Row] = {}
    faults = [
        row.fault(f"run {row.number} is also in {first[row.number].place}.", "run")
        for row in numbered
        if first.setdefault(row.number, row) is not row
    ]
    if faults:
        remedy = "Keep one row for each run. For a replicate, empty the run number and keep the settings."
        if all(row.by_name for row in numbered):
            remedy = "Keep one row for each sample, with any replicates side by side. Record a workbook's "
            remedy += "sheets one at a time."
        raise refusal("A run has more than one row:", faults, remedy)
