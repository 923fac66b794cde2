"""Expected improvement (EI) of one objective, times the probability of feasibility."""

import numpy as np

from nextrun import tuning
from nextrun.acquisition.context import AcquisitionContext, Score
from nextrun.acquisition.learned_ei import Correction
from nextrun.acquisition.quantities import Measured
from nextrun.arrays import Floats


def expected_improvement(
    context: AcquisitionContext, bonus: Score | None = None, correction: Correction | None = None
) -> Score:
    """`bonus` is a log gain to add, by features.

    Under noise, plain EI keeps making runs beside the best one, which show no slope. So a run counts for
    less the less it would add to what is known: the augmented EI of Huang et al. (2006).
    """
    objective, best = context.objectives[0], context.front[0]

    def score(points: Floats) -> Floats:
        forecast = context.forecast(points)
        gain = objective.log_improvement(best, forecast.mean[0], forecast.sd[0])
        if tuning.AUGMENTED_EI and isinstance(objective, Measured):
            gain += np.log(1 - (1 + forecast.sd[0] ** 2 / objective.surrogate.noise) ** -0.5 + 1e-12)
        if bonus:
            gain = np.logaddexp(gain, bonus(forecast.x))
        gain += context.log_feasible(forecast, objectives=False)
        return gain + correction(forecast, gain) if correction else gain

    return score
