"""Which late results the answer waits for: those of the runs that lead on what is in."""

import numpy as np

from nextrun.analysis.ranking import Ranking
from nextrun.arrays import Bools, Ints
from nextrun.pareto import pareto_mask
from nextrun.records import band
from nextrun.spec import CurveScore
from nextrun.wording import listed, runs_named


def waiting_sentences(ranking: Ranking) -> list[str]:
    """Names the runs that read better than any complete one, miss no limit so far, and lack a result."""
    missing = {o.name: _missing(ranking, o.name) for o in ranking.spec.objectives + ranking.spec.limits}
    if not len(rows := _leading(ranking, missing)):
        return _unfinished_curves(ranking)
    names = listed(name for name, lacks in missing.items() if lacks[rows].any())
    verb = "reads" if len(rows) == 1 else "read"
    runs = runs_named(ranking.runs.number[rows])
    return [f"The answer waits for {names} in {runs}, which {verb} best on the results that are in."]


def _unfinished_curves(ranking: Ranking) -> list[str]:
    """Names the runs whose early points promise a closer match than the best run's, or else the closest."""
    surrogates, goals = ranking.surrogates, ranking.spec.objectives
    if len(goals) != 1 or not isinstance(goals[0], CurveScore) or not surrogates.known(name := goals[0].name):
        return []
    read = np.sum([~np.isnan(surrogates.values(point)) for point in ranking.spec.derived[name].names], axis=0)
    unfinished = np.isinf(ranking.readings[name].ends[:, 1]) & (read < len(ranking.spec.derived[name].names))
    rows = np.flatnonzero(ranking.leads & unfinished & surrogates.obeys_rules & ~surrogates.unsafe)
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


def _missing(ranking: Ranking, name: str) -> Bools:
    """For each setting, whether none of its runs has this result. One that is set aside was not late."""
    read = ~np.isnan(ranking.surrogates.readings(name).ends[:, 0])
    return np.asarray(np.bincount(ranking.leader, read, len(read)) == 0)


def _leading(ranking: Ranking, missing: dict[str, Bools]) -> Ints:
    spec, surrogates = ranking.spec, ranking.surrogates
    goals = [j for j, o in enumerate(spec.objectives) if not missing[o.name][ranking.leads].all()]
    if not goals or not (late := np.any(list(missing.values()), axis=0)).any():
        return np.empty(0, dtype=int)
    costs = ranking.costs[:, goals]
    hopeful = ranking.leads & late & surrogates.obeys_rules & ~np.isnan(costs).any(axis=1)
    hopeful &= ~np.isin(ranking.leader, ranking.leader[surrogates.unsafe])
    for outcome in spec.limits:
        met = ranking.readings[outcome.name].margin(*band(outcome)) >= 0
        hopeful &= met if outcome.safety else met | missing[outcome.name]
    rows = np.flatnonzero(hopeful)
    rows = rows[pareto_mask(costs[rows])]
    for row in ranking.best:
        rows = rows[(costs[rows] < costs[row]).any(axis=1)]
    return rows
