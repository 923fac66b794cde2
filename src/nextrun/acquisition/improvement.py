"""Expected improvement (EI) of one objective, times the probability of feasibility."""

import numpy as np

from nextrun.acquisition.context import AcquisitionContext, Score
from nextrun.acquisition.learned_ei import Correction
from nextrun.arrays import Floats


def expected_improvement(
    context: AcquisitionContext, bonus: Score | None = None, correction: Correction | None = None
) -> Score:
    """`bonus` is a log gain to add, by features."""
    objective, best = context.objectives[0], context.front[0]

    def score(points: Floats) -> Floats:
        forecast = context.forecast(points)
        gain = objective.log_improvement(best, forecast.mean[0], forecast.sd[0])
        if bonus:
            gain = np.logaddexp(gain, bonus(forecast.x))
        gain += context.log_feasible(forecast, objectives=False)
        return gain + correction(forecast, gain) if correction else gain

    return score
