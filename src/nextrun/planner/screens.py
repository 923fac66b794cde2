"""How boldly a screen of categories is explored. One poor pairing should not write a level off."""

import numpy as np

from nextrun.acquisition.outlook import Outlook
from nextrun.models.prior import MANY_LEVELS
from nextrun.planner.surrogates import Surrogates

BOLDNESS, LEAST_BOLDNESS, MOST_BOLDNESS = 1.25, 1.1, 3.0  # the first with as many runs as levels
FRONT_BOLDNESS = 1.5  # with several objectives
PORTFOLIO = (1.0, 0.67, 1.0, 1.5)  # for the first runs of a batch; the last holds for the rest
MARGIN = 0.25  # in standard deviations of the outcome


def boldness(surrogates: Surrogates) -> float:
    """A factor on the objectives' σ, which is high while there are few runs for each level."""
    if len(surrogates.spec.objectives) > 1:
        return FRONT_BOLDNESS
    levels = surrogates.layout.levels[: len(surrogates.spec.parameters)].clip(max=MANY_LEVELS).sum()
    return float(np.clip(BOLDNESS * levels / surrogates.runs.finished.sum(), LEAST_BOLDNESS, MOST_BOLDNESS))


def for_next_run(outlook: Outlook, screen: float, planned: int) -> Outlook:
    """A batch holds safe guesses and long shots, and a better level is worth more than a small step."""
    objective = outlook.objectives[0]
    # A formula is exact, and a target or a limit may leave no room for the margin.
    if not objective.noise or not objective.sign or objective.limited:
        return outlook
    return outlook.bolder(PORTFOLIO[min(planned, len(PORTFOLIO) - 1)], MARGIN * screen)
