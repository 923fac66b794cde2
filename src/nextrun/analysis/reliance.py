"""When the runs are too few, or the models too poor, for a set-point to be recommended."""

import numpy as np

from nextrun.analysis.checks import FEWEST_READINGS, Check
from nextrun.analysis.ranking import Ranking
from nextrun.wording import counted, listed, setting_text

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
        fixed = listed(f"{name} = {setting_text(value)}" for name, value in ranking.fixed.items())
        return f"{NOT_YET}: no run is near {fixed}. Make runs there."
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


def _setting_count(ranking: Ranking) -> float:
    """That are allowed. It is infinite where there are far more than runs."""
    region = ranking.region
    return len(region.listed()) if region.size <= 10 * len(ranking.runs) else np.inf
