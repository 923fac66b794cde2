"""Which parameters matter: total-effect Sobol indices of a model's mean, by Jansen's estimator."""

from collections.abc import Callable

import numpy as np

from nextrun.arrays import Floats
from nextrun.surrogates import Surrogates

PREDICTIONS = 4096  # about as many are made, whatever the number of parameters
FEWEST_PAIRS = 24


def importance(surrogates: Surrogates, name: str, sample: Floats) -> Floats:
    return importance_to(lambda points: surrogates.outcome(name, points)[0], surrogates, sample)


def importance_to(predict: Callable[[Floats], Floats], surrogates: Surrogates, sample: Floats) -> Floats:
    """For each parameter, the share of the variance over the sample that involves it.

    An interaction counts for every parameter in it, so the shares can add up to more than 1.
    """
    dimensions = sample.shape[1]
    pairs = max(FEWEST_PAIRS, PREDICTIONS // (dimensions + 1))
    rng = np.random.default_rng(0)
    conditions = surrogates.space.conditions
    sample = conditions.filled_from(sample, sample)
    base, other = (sample[rng.choice(len(sample), pairs, replace=len(sample) < pairs)] for _ in range(2))
    swapped = np.eye(dimensions + 1, dimensions, k=-1, dtype=bool)[:, None, :]
    points = conditions.canonical(np.where(swapped, other, base).reshape(-1, dimensions))
    means = predict(points).reshape(dimensions + 1, pairs)
    means = means[:, np.isfinite(means).all(axis=0)]  # a formula can be undefined
    if not means.size or np.ptp(means) <= 1e-12 * np.abs(means).max():
        return np.zeros(dimensions)
    means /= np.ptp(means)  # the square of a tiny probability would underflow
    shares: Floats = np.mean((means[1:] - means[0]) ** 2, axis=1) / (2 * means.var())
    return shares.clip(max=1)
