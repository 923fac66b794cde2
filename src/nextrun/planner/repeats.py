"""When to make an earlier run again: to test what is suspected, or as a reference after a change."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats, Ints
from nextrun.records import cost_of
from nextrun.search.regions import other_than, within_reach
from nextrun.space.region import Region
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates, TimeEffectFinding, outliers_of, shifts_of

MOST_TRIED = 50  # runs, for one that the region allows


class Repeat(NamedTuple):
    point: Floats  # one row
    row: int
    reason: str


def wanted_repeats(surrogates: Surrogates, region: Region, size: int) -> list[Repeat]:
    """For up to half of a batch, in an order that the region, `max_change` and `per_batch` allow."""
    space, found = surrogates.space, list[Repeat]()
    runs, shared = surrogates.runs, [parameter.per_batch for parameter in surrogates.spec.parameters]
    for rows, reason in _wanted(surrogates):
        points = _settable(surrogates, rows := rows[:MOST_TRIED])
        taken = np.concatenate(
            [surrogates.points[runs.pending | _cancelled(surrogates)], *(r.point for r in found)]
        )
        allowed = space.obeys_rules(points) & region.contains(points) & other_than(space, taken)(points)
        if surrogates.spec.candidates is not None:
            allowed &= np.isin(space.keys(points), space.keys(region.listed()))
        if allowed.any() and 2 * len(found) < size:
            point = points[[allowed.argmax()]]
            found.append(Repeat(point, int(rows[allowed.argmax()]), reason))
            region = within_reach(region.pinned(np.where(shared, point[0], np.nan)), point[0])
    return found


def repeat_notes(surrogates: Surrogates, repeats: list[Repeat]) -> list[str]:
    places = ["The first of these", *["The next"] * len(repeats)]
    return [
        f"{place} repeats run {surrogates.runs.number[repeat.row]}, {repeat.reason}."
        for place, repeat in zip(places, repeats, strict=False)
    ]


def _wanted(surrogates: Surrogates) -> Iterator[tuple[Ints, str]]:
    """For each question, the runs whose repeat would answer it, the most telling first."""
    spec = surrogates.spec
    tested = [outcome for outcome in spec.modelled if not spec.bears_on_safety(outcome.name)]
    odd = [each for outcome in tested for each in outliers_of(surrogates, outcome) if not each.established]
    for each in sorted(odd, key=lambda each: surrogates.rank[each.row]):
        if surrogates.runs.done[each.row] and _times_run(surrogates, each.row) < tuning.MOST_REPEATS:
            yield each.rows, f"to settle whether its {each.outcome.name} was a mistake"
    if not (shifts := [shift for outcome in tested for shift in shifts_of(surrogates, outcome)]):
        return
    lately, waiting = _recent_repeats(surrogates)
    if (
        (suspected := [s for s in shifts if not s.established])
        and lately < tuning.MOST_REPEATS
        and not waiting
    ):
        name = suspected[0].outcome.name
        yield (
            _most_changed(surrogates, suspected[0]),
            f"to tell a change in {name} from the effect of the settings",
        )
    elif not lately:
        for outcome in {
            s.outcome.name: s.outcome for s in shifts if s.kind != "batch" and s.outcome.goal is not None
        }.values():
            yield (
                _reference(surrogates, outcome),
                f"as a reference: it shows how much {outcome.name} has changed",
            )


def _settable(surrogates: Surrogates, rows: Ints) -> Floats:
    """The settings of some runs, with each step and list kept to."""
    points, space = surrogates.points[rows], surrogates.space
    inside = (points >= space.axes.low) & (points <= space.axes.high)
    loose = space.axes.continuous | [parameter.context for parameter in surrogates.spec.parameters]
    return space.conditions.canonical(np.where(loose | ~inside, points, space.axes.snap(points)))


def _cancelled(surrogates: Surrogates) -> Bools:
    """A repeat that was cancelled is not asked for again."""
    return np.asarray((surrogates.whole.runs.status == "cancelled") & (surrogates.runs.batch > 0))


def _times_run(surrogates: Surrogates, row: int) -> int:
    keys = surrogates.space.keys
    return int(
        np.isin(
            keys(surrogates.points[surrogates.runs.finished]), keys(_settable(surrogates, np.array([row])))
        ).sum()
    )


def _recent_repeats(surrogates: Surrogates) -> tuple[int, bool]:
    """How many of the latest runs repeat an earlier one, and whether one of those is still pending."""
    runs = surrogates.runs
    rows = surrogates.timeline.in_order(runs.finished | runs.pending | runs.just_cancelled)
    first = np.unique(surrogates.space.keys(surrogates.points[rows]), return_index=True)[1]
    again = np.setdiff1d(np.arange(len(rows)), first)
    recent = rows[again[again >= len(rows) - tuning.REPEATS_AMONG]]
    return len(recent), bool((runs.pending | runs.just_cancelled)[recent].any())


def _most_changed(surrogates: Surrogates, shift: TimeEffectFinding) -> Ints:
    """The runs that it would have changed most, and of those the best."""
    usable = surrogates.runs.done[shift.measured] & np.isin(
        shift.measured, surrogates.kept(shift.outcome.name)
    )
    usable &= surrogates.readings(shift.outcome.name).side[shift.measured] == 0
    sizes = np.rint(3 * np.abs(shift.offsets) / np.abs(shift.offsets).max())
    order = np.lexsort((surrogates.rank[shift.measured], -sizes))
    return np.compress((usable & (sizes > 0))[order], shift.measured[order])


def _reference(surrogates: Surrogates, objective: Outcome) -> Ints:
    """After a lasting change, the run that seems best, while its value today is still in doubt. Or no run."""
    model, kept = surrogates.model(objective.name), surrogates.kept(objective.name)
    assert model is not None
    rows = kept[(surrogates.runs.done & surrogates.within_limits)[kept]]
    mean, sd = model.surrogate.predict(surrogates.x[rows])
    best = np.argsort(cost_of(objective, model.scale.from_latent(mean)))[:1]
    return np.compress(sd[best] ** 2 > tuning.REFERENCE_VARIANCE * model.surrogate.noise, rows[best])
