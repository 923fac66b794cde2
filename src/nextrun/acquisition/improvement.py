"""Expected improvement (EI) of one objective, times the probability of feasibility."""

from collections.abc import Callable
from functools import partial

import numpy as np

from nextrun import tuning
from nextrun.acquisition.context import AcquisitionContext, Forecast
from nextrun.acquisition.learned_ei import Correction
from nextrun.arrays import Floats, Score

Bonus = Callable[[Forecast], Floats]  # a log gain to add
BLOCK = 100  # the first one nearly always shows that a campaign has not converged


def expected_improvement(
    context: AcquisitionContext, bonus: Bonus | None = None, correction: Correction | None = None
) -> Score:
    """Log EI for one objective, weighted by feasibility.

    Under noise, plain EI keeps making runs beside the best one, which show no slope. So a run counts for less
    the less it would add to what is known: the augmented EI of Huang et al. (2006).
    """
    return feasible_gain(context, partial(_log_improvement, context), bonus, correction)


def converged(context: AcquisitionContext, bonus: Bonus, pool: Floats) -> bool:
    """Whether the expected improvement is as nothing beside the exploration bonus, all over the pool."""
    count = 1 + len(pool) // BLOCK
    forecasts = (context.forecast(pool[first::count]) for first in range(count))
    return all(_log_improvement(context, f).max() + tuning.CONVERGED < bonus(f).max() for f in forecasts)


def _log_improvement(context: AcquisitionContext, forecast: Forecast) -> Floats:
    objective = context.objectives[0]
    gain = objective.log_improvement(context.front[0], forecast.marginals[0])
    if tuning.AUGMENTED_EI and objective.modelled:
        noise = objective.noise(forecast.marginals[0])
        gain += np.log(1 - (1 + forecast.sd[0] ** 2 / noise) ** -0.5 + 1e-12)
    return gain


def feasible_gain(
    context: AcquisitionContext,
    log_gain: Callable[[Forecast], Floats],
    bonus: Bonus | None,
    correction: Correction | None = None,
) -> Score:
    """The log of a gain plus any exploration bonus, times the chance of a feasible run."""

    def score(points: Floats) -> Floats:
        forecast = context.forecast(points)
        gain = log_gain(forecast)
        if bonus:
            gain = np.logaddexp(gain, bonus(forecast))
        total = gain + context.log_feasible(forecast, objectives=False)
        return total + correction(points, forecast, total) if correction else total

    return score
