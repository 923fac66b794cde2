"""Integrated expected conditional improvement (Gramacy and Lee), for one measured objective."""

import math

import numpy as np

from nextrun.acquisition.outlook import Outlook, Score
from nextrun.arrays import Floats
from nextrun.models.gp import Posterior

MOST_REFERENCES = 96
SURPRISE_SHARE = 0.2  # a mean over the region is smaller than a gain at its best point


def conditional_improvement(outlook: Outlook, references: Floats, surprise: Score | None = None) -> Score:
    """How far a run would lower the improvement still expected over the references, on average.

    Each reference is weighted by its feasibility. A run teaches nothing if it fails, but may miss a limit.
    """
    objective, best = outlook.objectives[0], outlook.front[0]
    posterior, forecast = objective.source, outlook.forecast(references)
    assert isinstance(posterior, Posterior)
    log_weights = outlook.log_feasible(forecast, objectives=False)
    before = log_weights + objective.log_improvement(best, forecast.mean[0], forecast.sd[0])
    kept = np.argsort(-before)[:MOST_REFERENCES]  # the rest have next to nothing to lose
    x, top = outlook.features(references[kept]), before.max()
    columns = np.array([forecast.mean[0], forecast.sd[0], log_weights, before])
    mean, sd, log_weights, before = columns[:, kept, None]

    def score(points: Floats) -> Floats:
        there = outlook.forecast(points)
        learnt = posterior.covariance(x, there.x) ** 2 / (there.sd[0] ** 2 + objective.noise)
        after = log_weights + objective.log_improvement(
            best, mean, np.sqrt(np.maximum(sd**2 - learnt, 1e-14))
        )
        fall = (np.exp(before - top) - np.exp(np.maximum(after - top, -700))).sum(axis=0) / len(references)
        gain = np.log(np.maximum(fall, 1e-300)) + top
        if surprise:
            gain = np.logaddexp(gain, math.log(SURPRISE_SHARE) + surprise(there.x))
        return np.asarray(gain + there.log_success)

    return score
