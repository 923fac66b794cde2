"""When the best use of a run is to make an earlier one again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.records import cost_of
from nextrun.space.region import Region
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates
from nextrun.surrogates.findings import shifts_of


class Repeat(NamedTuple):
    point: Floats  # one row
    note: str


def wanted_repeat(surrogates: Surrogates, region: Region) -> Repeat | None:
    """At most one for a batch, and only of a run that the region still allows."""
    candidates, space = surrogates.spec.candidates, surrogates.space
    for objective in surrogates.spec.objectives:
        for row, reason in (*_too_good(surrogates, objective), *_reference(surrogates, objective)):
            point = surrogates.points[[row]]
            listed = candidates is None or space.keys(point)[0] in space.keys(region.listed())
            if listed and surrogates.obeys_rules[row] and region.contains(point)[0]:
                return Repeat(
                    point, f"The first of these repeats run {surrogates.runs.number[row]}, {reason}."
                )
    return None


def _too_good(surrogates: Surrogates, objective: Outcome) -> Iterator[tuple[int, str]]:
    """A reading that was set aside, and would be the best if it were true."""
    name, runs = objective.name, surrogates.runs
    if not len(rows := surrogates.set_aside(name)):
        return
    values, (lowest, highest) = surrogates.values(name), objective.extent
    costs, kept = cost_of(objective, values), surrogates.kept(name)
    best = costs[kept[surrogates.within_limits[kept]]].min(initial=np.inf)
    keys, live = surrogates.space.keys(surrogates.points), runs.finished | runs.pending | runs.just_cancelled
    for row in rows[np.argsort(costs[rows], kind="stable")].tolist():
        alone = np.count_nonzero(live & (keys == keys[row])) == 1
        credible = lowest <= values[row] <= highest and not surrogates.placeholders[row]
        if costs[row] < best and alone and credible and runs.done[row] and surrogates.within_limits[row]:
            yield row, f"whose {name} is so good that it needs a second reading before it is believed"


def _reference(surrogates: Surrogates, objective: Outcome) -> Iterator[tuple[int, str]]:
    """After a shift, the run that seems best, while its value today is still in doubt."""
    name, runs, model = objective.name, surrogates.runs, surrogates.model(objective.name)
    if model is None or all(shift.effect.fresh for shift in shifts_of(surrogates, objective)):
        return
    keys, kept = surrogates.space.keys(surrogates.points), surrogates.kept(name)
    live = np.flatnonzero(runs.finished | runs.pending | runs.just_cancelled)
    if (
        np.unique(keys[live]).size
        < np.unique(keys[live[: -tuning.REFERENCE_EVERY]]).size + tuning.REFERENCE_EVERY
    ):
        return  # one of the latest runs was a repeat
    rows = kept[(runs.done & surrogates.within_limits)[kept]]
    mean, sd = model.surrogate.predict(surrogates.x[rows])
    if not len(rows):
        return
    i = cost_of(objective, model.scale.from_latent(mean)).argmin()
    if sd[i] ** 2 > tuning.REFERENCE_DOUBT * model.surrogate.noise:
        yield int(rows[i]), f"as a reference: it tells the change in {name} from the effect of the settings"
