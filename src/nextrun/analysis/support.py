"""Where the runs do not support a prediction, in words."""

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.planner import safe_set
from nextrun.surrogates import Surrogates
from nextrun.wording import amount, listed, setting_text

FAR_SD = 0.5  # of the readings' own standard deviation


def unknown_notes(surrogates: Surrogates) -> list[str]:
    """For each outcome that has readings and no prediction yet."""
    notes = []
    for outcome in surrogates.spec.shown:
        unread = not all(
            len(surrogates.measured(p.name)) for p in surrogates.spec.measured_parts(outcome.name)
        )
        if surrogates.known(outcome.name) or unread:
            continue
        readings = surrogates.readings(outcome.name)[surrogates.measured(outcome.name)]
        reason = f"that takes results at {tuning.FEWEST_SETTINGS} different settings"
        if len(readings) >= tuning.FEWEST_SETTINGS and not np.ptp(readings.value):
            side = {-1: "below ", 1: "above "}.get(int(readings.side.max() or readings.side.min()), "")
            reason = f"every reading so far is {side}{amount(readings.value[0], outcome, 6)}"
        notes.append(f"{outcome.name} is not known yet: {reason}.")
    return notes


def unsafe_notes(surrogates: Surrogates, points: Floats) -> list[str]:
    """Where safe mode would not allow some of these settings. A prediction alone does not clear them."""
    if not len(rows := np.flatnonzero(~safe_set(surrogates, points)) + 1):
        return []
    which = "these settings" if len(points) == 1 else f"the settings in row {listed(map(str, rows), 6)}"
    return [f"No run shows that {which} are safe. The hazard there may be far worse than predicted."]


def extrapolation_notes(surrogates: Surrogates, points: Floats) -> list[str]:
    """Whether some of these settings lie outside the runs, or far from all of them."""
    space, done = surrogates.space, surrogates.points[surrogates.runs.done]
    outside, had, has = [], space.conditions.applies(done), space.conditions.applies(points)
    for j, (name, values) in enumerate(space.values(points).items()):
        tried = done[had[:, j], j]
        new = (points[:, j] < tried.min(initial=np.inf)) | (points[:, j] > tried.max(initial=-np.inf))
        new = has[:, j] & (~np.isin(points[:, j], tried) if space.axes.categorical[j] else new)
        if new.any():
            outside.append(f"{name} = {setting_text(values[int(new.argmax())])}")
    if outside:
        return [f"The model extrapolates here: no run has reached {listed(outside)}."]
    for outcome in surrogates.spec.objectives:
        read = surrogates.values(outcome.name)[surrogates.kept(outcome.name)]
        if len(read) and (surrogates.outcome(outcome.name, points)[1] > FAR_SD * read.std()).any():
            return [f"The model extrapolates here: no run is close enough to tell {outcome.name} well."]
    return []
