"""Which late results the answer waits for: those of the runs that lead on what is in."""

import numpy as np

from nextrun.analysis.ranking import Ranking
from nextrun.arrays import Bools, Ints
from nextrun.pareto import pareto_mask
from nextrun.records import stated_limits
from nextrun.spec import CurveScore, Outcome
from nextrun.spec.model import ReplicateSd
from nextrun.wording import listed, runs_named

LEAST_HOPE = 0.05  # the chance of meeting a limit below which a late result is not worth waiting for


def waiting_sentences(ranking: Ranking) -> list[str]:
    """Names the runs that read better than any complete one, may meet every limit, and lack a result."""
    missing = {o.name: awaited(ranking, o.name) for o in ranking.spec.objectives + ranking.spec.limits}
    if not len(rows := _leading(ranking, missing)):
        return _unfinished_curves(ranking)
    names = listed(name for name, lacks in missing.items() if lacks[rows].any())
    verb = "reads" if len(rows) == 1 else "read"
    runs = runs_named(ranking.runs.number[rows])
    return [f"The answer waits for {names} in {runs}, which {verb} best on the results that are in."]


def awaited(ranking: Ranking, name: str) -> Bools:
    """For each setting, whether this result is open for want of a reading. One that is set aside is not."""
    read = ranking.surrogates.readings(name).ends
    lacking = np.zeros(len(read), dtype=bool)
    for part in ranking.spec.measured_parts(name):
        of, least = (part.of, 2) if isinstance(part, ReplicateSd) else (part.name, 1)
        lacking |= ranking.surrogates.readings(of).count < least
    return np.asarray(np.bincount(ranking.leader, ~lacking | np.isfinite(read).all(axis=1), len(read)) == 0)


def lacking_points(ranking: Ranking, outcome: Outcome, row: int) -> list[str]:
    """The points that a curve's distance takes in, and that no run at this setting has read."""
    names = ranking.spec.derived[outcome.name].names if isinstance(outcome, CurveScore) else ()
    return [name for name in names if np.isnan(ranking.values[name][row])]


def _unfinished_curves(ranking: Ranking) -> list[str]:
    """Names the runs whose early points promise a closer match than the best run's, or else the closest."""
    surrogates, goals = ranking.surrogates, ranking.spec.objectives
    if len(goals) != 1 or not isinstance(goals[0], CurveScore) or not surrogates.known(name := goals[0].name):
        return []
    rows = np.flatnonzero(
        ranking.leads & awaited(ranking, name) & surrogates.obeys_rules & ~surrogates.unsafe
    )
    if not len(rows):
        return []
    expected = surrogates.outcome(name, surrogates.points[rows])[0]
    rows = rows[expected <= (ranking.values[name][ranking.best[0]] if len(ranking.best) else expected.min())]
    runs = runs_named(ranking.runs.number[rows])
    return (
        [f"The rest of {name} is still to come in {runs}, and is expected to match best."]
        if len(rows)
        else []
    )


def _leading(ranking: Ranking, missing: dict[str, Bools]) -> Ints:
    spec, surrogates = ranking.spec, ranking.surrogates
    goals = [j for j, o in enumerate(spec.objectives) if not missing[o.name][ranking.leads].all()]
    if not goals or not (late := np.any(list(missing.values()), axis=0)).any():
        return np.empty(0, dtype=int)
    costs = ranking.costs[:, goals]
    hopeful = ranking.leads & late & surrogates.obeys_rules & ~np.isnan(costs).any(axis=1)
    hopeful &= ~np.isin(ranking.leader, ranking.leader[surrogates.unsafe])
    for outcome in spec.limits:
        margins = ranking.readings[outcome.name].margin(*stated_limits(outcome))
        open_ = missing[outcome.name] & np.isnan(margins) & (not outcome.safety)
        hopeful &= (margins >= 0) | open_
        rows = np.flatnonzero(hopeful & open_ & surrogates.known(outcome.name))
        if len(rows) and (predictive := surrogates.predictive(outcome.name, surrogates.points[rows])):
            hopeful[rows] = predictive.log_within_limits(noisy=True) >= np.log(LEAST_HOPE)
    rows = np.flatnonzero(hopeful)
    rows = rows[pareto_mask(costs[rows])]
    for row in ranking.best:
        rows = rows[(costs[rows] < costs[row]).any(axis=1)]
    return rows
