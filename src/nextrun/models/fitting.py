"""The most probable kernel, noise and warp."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from nextrun.arrays import Floats
from nextrun.models.kernel import Kernel, Layout
from nextrun.models.likelihood import Likelihood
from nextrun.models.prior import MANY_LEVELS, Prior
from nextrun.models.scaling import Warp

PRIOR = Prior()
RELATEDNESS = 0.4  # how much of related outcomes' differences between lengthscales is expected here
AMPLE_RUNS = 4  # for each lengthscale
FURTHEST = 6.0  # standard deviations of the prior
FIRST_STEP = 0.5  # likewise; L-BFGS begins with a step of length 1
SMALLEST_GAIN = 0.1  # in log probability: a finer fit predicts no better


class Fit(NamedTuple):
    kernel: Kernel
    noise: float
    warp: Warp | None


def fit(likelihood: Likelihood, related: Sequence[Kernel] = ()) -> Fit:
    """What matters to `related` outcomes probably matters here too.

    A cache spares `predict` the fits that `suggest` has just made.
    """
    data = likelihood.layout.key, likelihood.x.tobytes(), likelihood.y.tobytes()
    lengths = tuple(np.log([kernel.lengthscales for kernel in related]).mean(axis=0)) if related else ()
    theta = _most_probable(_Job((data, likelihood.known_noise, likelihood.ends), PRIOR, lengths, likelihood))
    return Fit(likelihood.kernel(theta), likelihood.noise(theta), likelihood.warp(theta))


@dataclass(frozen=True)
class _Job:
    key: tuple[object, ...]
    prior: Prior
    related_lengths: tuple[float, ...]  # logarithms
    likelihood: Likelihood = field(compare=False)


@lru_cache(maxsize=32)
def _most_probable(job: _Job) -> Floats:
    """Searches in standard scores of the prior, which makes the problem round."""
    centre, factor = _normal(job.prior, job.likelihood.layout, len(job.likelihood.y))
    if lengths := job.related_lengths:
        centre[: len(lengths)] += RELATEDNESS * (np.array(lengths) - np.mean(lengths))
    offset = 100 * len(job.likelihood.y)  # L-BFGS stops on a relative gain; this makes that an absolute one

    def objective(steps: Floats) -> tuple[float, Floats]:
        scores = FIRST_STEP * steps
        value, gradient = job.likelihood(centre + factor @ scores.clip(-FURTHEST, FURTHEST))
        return offset + value + 0.5 * float(scores @ scores), FIRST_STEP * (gradient @ factor + scores)

    tolerance = SMALLEST_GAIN / offset / float(np.finfo(float).eps)
    steps = fmin_l_bfgs_b(objective, np.zeros(len(centre)), factr=tolerance, pgtol=0.05, maxfun=50)[0]
    return np.asarray(centre + factor @ (FIRST_STEP * steps).clip(-FURTHEST, FURTHEST))


def _normal(prior: Prior, layout: Layout, runs: int) -> tuple[Floats, Floats]:
    """The prior's mean of theta, and a square root of its covariance."""
    count, trend = len(layout.categorical), prior.trend_sd
    many, screen = math.log(count / 4), layout.screen
    lengths = prior.length + prior.length_growth * many + prior.screen_length * screen
    levels = np.log(layout.levels.clip(2, MANY_LEVELS) / 6)
    by_levels = prior.level_length + prior.screen_level_length * screen
    lengths += layout.categorical * (prior.category_length + by_levels * levels)
    linear = prior.linear + prior.screen_linear * screen
    quadratic = prior.quadratic + prior.screen_quadratic * screen
    noise = prior.noise + prior.listed_noise * layout.listed + prior.screen_noise * screen
    length_sd = prior.length_sd * math.exp(prior.length_spread_growth * max(many, 0))
    factor = np.diag(
        [*[length_sd] * count, prior.local_sd, trend, trend, trend, prior.noise_sd, prior.skew_sd]
    )
    together = math.sqrt(length_sd**2 + count * prior.shared_length_sd**2)
    factor[:count, :count] += (together - length_sd) / count
    others = [prior.local, linear, quadratic, prior.curved, noise, 0.0]
    firmness = prior.screen_firmness * screen / (1 + (runs / (AMPLE_RUNS * count)) ** 4)
    return np.concatenate([lengths, others]), factor * math.exp(-firmness)
