"""Integrated expected conditional improvement (Gramacy and Lee), for one measured objective."""

import numpy as np

from nextrun import tuning
from nextrun.acquisition.context import AcquisitionContext
from nextrun.acquisition.improvement import Bonus
from nextrun.arrays import Floats, Score
from nextrun.models import NormalMarginal


def conditional_improvement(
    context: AcquisitionContext, references: Floats, bonus: Bonus | None = None
) -> Score:
    """How far a run would lower the improvement still expected over the references, on average.

    Each reference is weighted by its feasibility. A run teaches nothing if it fails, but may miss a limit.
    """
    objective, best = context.objectives[0], context.front[0]
    surrogate, forecast = objective.modelled, context.forecast(references)
    assert surrogate is not None
    log_weights = context.log_feasible(forecast, objectives=False)
    before = log_weights + objective.log_improvement(best, NormalMarginal(forecast.mean[0], forecast.sd[0]))
    kept = np.argsort(-before)[: tuning.IECI_REFERENCES]  # the rest have next to nothing to lose
    x, top = context.features(references[kept]), before.max()
    columns = np.array([forecast.mean[0], forecast.sd[0], log_weights, before])
    mean, sd, log_weights, before = columns[:, kept, None]

    def score(points: Floats) -> Floats:
        there = context.forecast(points)
        learnt = surrogate.covariance(x, there.x) ** 2 / (there.sd[0] ** 2 + surrogate.noise)
        after = log_weights + objective.log_improvement(
            best, NormalMarginal(mean, np.sqrt(np.maximum(sd**2 - learnt, 1e-14)))
        )
        fall = (np.exp(before - top) - np.exp(np.maximum(after - top, -700))).sum(axis=0) / len(references)
        gain = np.log(np.maximum(fall, 1e-300)) + top
        if bonus:
            gain = np.logaddexp(gain, bonus(there))
        return np.asarray(gain + there.log_success)

    return score
