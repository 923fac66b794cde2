"""When the runs are too few, or the models too poor, for a set-point to be recommended."""

from typing import Any

import numpy as np

from nextrun.analysis.cross_validation import FEWEST_READINGS, Check
from nextrun.analysis.ranking import Ranking
from nextrun.arrays import Floats
from nextrun.wording import amount, counted, listed, setting_text

NOT_YET = "No setting can be recommended yet"


def unreliable(ranking: Ranking) -> list[Check]:
    """The checks that speak against a recommendation. Goals decide, or else limits.

    A model need not explain readings that all met their limit. Nor is one needed once every setting was run.
    """
    surrogates, doubtful = ranking.surrogates, []
    for check in [check for check in ranking.checks if check.outcome.goal is not None] or ranking.checks:
        settings = len(np.unique(surrogates.space.keys(surrogates.points[check.rows])))
        harmless = check.outcome.goal is None and (surrogates.margins(check.outcome)[check.rows] >= 0).all()
        excused = settings >= _setting_count(ranking) or (harmless and check.verdict != "early")
        if check.verdict not in ("good", "rough") and not excused:
            doubtful.append(check)
    return doubtful


def what_is_needed(ranking: Ranking) -> str:
    """Before any setting can be recommended. Empty where nothing is."""
    surrogates = ranking.surrogates
    if not (ranking.runs.done.any() and ranking.informed):
        return f"{NOT_YET}: it takes results for every goal and limit. Record more results."
    if ranking.fixed and not (ranking.in_view & ranking.runs.done).any():
        return f"{NOT_YET}: no run is near {settings_text(ranking.fixed)}. Make runs there."
    if not (checks := unreliable(ranking)):
        return ""
    name = checks[0].outcome.name
    if checks[0].verdict == "early":
        settings = len(np.unique(surrogates.space.keys(surrogates.points[checks[0].rows])))
        cause = f"{name} was measured at {counted(settings, 'setting')}, and a check takes {FEWEST_READINGS}"
    elif checks[0].verdict == "constant":
        cause = f"every result for {name} is the same"
    else:
        cause = f"the model of {name} does not predict runs that it has not seen"
    return f"{NOT_YET}: {cause}. Make more runs."


def borrows_enough(ranking: Ranking) -> bool:
    """Whether runs at other fixed values or levels allow a guess, and no check speaks against it."""
    whole, keys = ranking.whole, ranking.whole.space.keys
    counts = [len(np.unique(keys(whole.points[whole.measured(o.name)]))) for o in ranking.spec.steering]
    return min(counts, default=0) >= FEWEST_READINGS and all(
        c.verdict == "early" for c in unreliable(ranking)
    )


def none_likely(ranking: Ranking) -> str:
    """Why there is no set-point, where the models are good enough to name one."""
    surrogates = ranking.surrogates
    if ranking.spec.safety_limits:
        return (
            f"No setting {today_text(ranking)} is known to be safe and likely to be feasible. "
            "Ask for a suggestion."
        )
    met = (surrogates.runs.done & surrogates.within_limits).any()
    cause = "none is likely to give a result within every limit" if met else "no run has met every limit"
    return f"{NOT_YET}: {cause}. Make more runs, check the limits, or widen the ranges."


def today_text(ranking: Ranking) -> str:
    """The word "today", with the context and the fixed settings."""
    numbers = (p.name for p in ranking.spec.parameters if p.context and not p.categorical)
    given = {name: ranking.held[name] for name in numbers} | ranking.fixed
    return f"today at {settings_text(given)}" if given else "today"


def settings_text(settings: dict[str, Any]) -> str:
    return listed(f"{name} = {setting_text(value)}" for name, value in settings.items())


def untested_gains(ranking: Ranking, point: Floats) -> list[str]:
    """A sentence for each goal that is expected to be better at this setting than any feasible run read."""
    if not ranking.spec.objectives:
        return []
    surrogates, notes = ranking.surrogates, []
    goals, feasible = surrogates.spec.objectives, surrogates.runs.done & surrogates.within_limits
    readings = {g.name: surrogates.readings(g.name).without(surrogates.set_aside(g.name)) for g in goals}
    read = {name: each.value[feasible] for name, each in readings.items()}
    expected = {goal.name: surrogates.outcome(goal.name, point)[0] for goal in goals}
    for goal, costs, cost in zip(goals, surrogates.costs(read).T, surrogates.costs(expected)[0], strict=True):
        if goal.name in surrogates.spec.formulas or goal.values or not np.isfinite(costs).any():
            continue
        if readings[goal.name].side[feasible][np.nanargmin(costs)]:  # it may have been better than its bound
            continue
        hoped, best = (
            amount(x, goal) for x in (expected[goal.name][0], read[goal.name][np.nanargmin(costs)])
        )
        if cost < np.nanmin(costs) and hoped != best:
            notes.append(
                f"No run has read {goal.name} as good as the {hoped} expected at the set-point: "
                f"the best within the limits is {best}. Confirm it before you count on it."
            )
    return notes


def _setting_count(ranking: Ranking) -> float:
    """That are allowed. It is infinite where there are far more than runs."""
    region = ranking.region
    return len(region.listed()) if region.size <= 10 * len(ranking.runs) else np.inf
