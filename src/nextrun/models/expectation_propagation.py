"""Expectation propagation (EP; Minka, 2001) for censored, ordinal and binary observations.

A bound (as in a Tobit model), a grade or a pass is only known to lie within an interval. Each is replaced by
the Gaussian site that has the same effect.
"""

import numpy as np
from scipy.special import log_ndtr

from nextrun.arrays import Floats
from nextrun.models.linalg import add_to_diagonal, inverse_cholesky, squares

ROUNDS, DAMPING, SETTLED = 30, 0.6, 0.01
FAR = 1e3  # standard deviations that stand for an open end
VAGUEST = 1e-6  # a precision


def expectation_propagation(
    mean: Floats, covariance: Floats, low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """For normal readings, each between its low and high: the stand-in of each, and the variance to add.

    A reading whose low is its high is exact, and stands for itself.
    """
    y, added, exact = low.copy(), np.zeros(len(low)), low == high
    if exact.all():
        return y, added
    among, mean_among = covariance[~exact][:, ~exact], mean[~exact]
    if exact.any():
        root = inverse_cholesky(covariance[exact][:, exact])
        explained = covariance[~exact][:, exact] @ root.T
        among, mean_among = (
            among - explained @ explained.T,
            mean_among + explained @ (root @ (y - mean)[exact]),
        )
    y[~exact], added[~exact] = _sites(mean_among, among, low[~exact], high[~exact])
    return y, added


def _sites(mean: Floats, covariance: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Updated all at once, and damped."""
    precision, pull = np.full(len(mean), VAGUEST), np.zeros(len(mean))
    low, high = low - mean, high - mean
    for _ in range(ROUNDS):
        root = inverse_cholesky(add_to_diagonal(covariance.copy(), 1 / precision))
        diagonal, target = squares(root.T), pull / precision
        cavity = target - root.T @ (root @ target) / diagonal  # of each reading, given the others
        variance = np.maximum(1 / diagonal - 1 / precision, 1e-9)
        inside, inside_variance = truncated_moments(cavity, np.sqrt(variance), low, high)
        new_precision = np.maximum(1 / inside_variance - 1 / variance, VAGUEST)
        new_pull = inside * (new_precision + 1 / variance) - cavity / variance
        change = np.abs((new_pull - pull - (new_precision - precision) * inside) * np.sqrt(inside_variance))
        precision += DAMPING * (new_precision - precision)
        pull += DAMPING * (new_pull - pull)
        if change.max() < SETTLED:
            break
    return mean + pull / precision, 1 / precision


def truncated_moments(mean: Floats, sd: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a normal that is cut to an interval."""
    a, b = ((low - mean) / sd).clip(-FAR, FAR - 1), ((high - mean) / sd).clip(1 - FAR, FAR)
    side = np.where(a + b > 0, -1.0, 1.0)  # mirrored into the lower tail, where log_ndtr is precise
    a, b = np.minimum(side * a, side * b), np.maximum(side * a, side * b)
    log_mass = log_ndtr(b) + np.log(-np.expm1(np.minimum(log_ndtr(a) - log_ndtr(b), -1e-15)))
    at_a, at_b = (np.exp(-0.5 * end**2 - log_mass) / np.sqrt(2 * np.pi) for end in (a, b))
    shift = (at_a - at_b).clip(a, b)
    share = (1 + a * at_a - b * at_b - shift**2).clip(1e-4, 1)
    return mean + side * sd * shift, share * sd**2
