"""Expected improvement of one objective, guarded against the ways in which it stalls."""

import math

import numpy as np

from nextrun.acquisition.experience import Correction
from nextrun.acquisition.outlook import Outlook, Score
from nextrun.arrays import Floats

OVERCONFIDENCE = 0.05  # the chance that the model is too sure of a point
WIDENING, MOST_WIDENING = 3.0, 0.15  # σ then grows by this multiple, up to this much


def expected_improvement(
    outlook: Outlook, surprise: Score | None = None, correction: Correction | None = None
) -> Score:
    """`surprise` is a log gain to add, by features.

    A model that is too sure keeps repeating its best run, often on an edge, in place of a step to
    the side. So a small σ is given a heavier tail, and a run counts for less the less it would add
    to what is known (the augmented EI of Huang et al. 2006).
    """
    objective, best = outlook.objectives[0], outlook.front[0]

    def score(points: Floats) -> Floats:
        forecast = outlook.forecast(points)
        mean, sd = forecast.mean[0], forecast.sd[0]
        if not objective.noise:  # a formula
            gain = objective.log_improvement(best, mean, sd)
        else:
            wider = sd + np.minimum(WIDENING * sd, MOST_WIDENING)
            usual, unusual = objective.log_improvement(best, mean, np.array([sd, wider]))
            gain = np.logaddexp(usual, math.log(OVERCONFIDENCE) + unusual)
            gain += np.log(1 - (1 + sd**2 / objective.noise) ** -0.5 + 1e-12)
        if surprise:
            gain = np.logaddexp(gain, surprise(forecast.x))
        gain += outlook.log_feasible(forecast, objectives=False)
        return gain + correction(forecast, gain) if correction else gain

    return score
