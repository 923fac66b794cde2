"""The negative log marginal likelihood, less its constant, with its analytic gradient.

theta holds the logarithms of each lengthscale and of the local, linear, quadratic, curved and noise
variances, and last the warp's skew.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.kernel import Kernel, Layout, distances
from nextrun.models.linalg import add_to_diagonal, whitener
from nextrun.models.scaling import Warp

CONSTANT = 1.2
SMALLEST_NOISE = 1e-7


@dataclass(frozen=True, eq=False)
class Likelihood:
    layout: Layout
    x: Floats
    y: Floats  # standardized
    known_noise: float | None = None  # a variance
    ends: tuple[float, float] | None = None  # of all the values, where they may be warped

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        kernel, noise = self.kernel(theta), self.noise(theta)
        y, y_by_skew, stretching, stretching_by_skew = self._warped(theta)
        z, size, bends = kernel.embed(self.x)
        dots = z @ z.T
        distance = distances(dots, size, size)
        decay = np.exp(-distance)
        local = kernel.matern(distance, decay)
        white = whitener(add_to_diagonal(local + kernel.trend(dots) + bends @ bends.T, noise))
        slope = white.T @ white
        weights = slope @ y
        value = 0.5 * float(y @ weights) - float(np.log(white.diagonal()).sum()) - stretching

        slope -= weights[:, None] * weights  # now twice the value's derivative by each covariance
        by_dots, by_bends = slope * dots, np.vecdot(bends.T, bends.T @ slope)
        linear, quadratic = kernel.linear / kernel.norm, kernel.quadratic / kernel.norm**2
        by_linear, by_quadratic = linear * by_dots.sum(), quadratic * np.vdot(by_dots, dots)
        by_curved = by_bends.sum()
        by_noise = (noise - SMALLEST_NOISE) * slope.trace() if self.known_noise is None else 0.0
        by_skew = weights @ y_by_skew - stretching_by_skew

        pairs = distance + 1
        pairs *= decay
        pairs *= slope
        pairs *= 5 / 3 * kernel.local
        by_columns = pairs.sum(axis=0) @ (z * z) - by_bends
        pairs += linear * slope
        pairs += 2 * quadratic * by_dots
        by_columns -= np.vecdot(z.T, z.T @ pairs)
        by_norm = (by_linear + 2 * by_quadratic + by_curved) / kernel.norm
        by_columns += by_norm * self.layout.variance * kernel.stretch**2
        doubled = [np.vdot(slope, local), by_linear, by_quadratic, by_curved, by_noise, 2 * by_skew]
        return value, np.concatenate([np.bincount(self.layout.group, by_columns), 0.5 * np.array(doubled)])

    def kernel(self, theta: Floats) -> Kernel:
        values = np.exp(theta[:-2])
        local, linear, quadratic, curved = values[-4:].tolist()
        return Kernel(self.layout, values[:-4], local, linear, quadratic, curved, CONSTANT)

    def noise(self, theta: Floats) -> float:
        return (math.exp(theta[-2]) if self.known_noise is None else self.known_noise) + SMALLEST_NOISE

    def warp(self, theta: Floats) -> Warp | None:
        if self.ends is None:
            return None
        skew = _skew(theta)
        bent = np.log1p(math.expm1(skew) * self._shares) / skew
        return Warp(skew, self.ends[0], self.ends[1] - self.ends[0], float(bent.mean()), float(bent.std()))

    @cached_property
    def _shares(self) -> Floats:
        assert self.ends is not None
        return (self.y - self.ends[0]) / (self.ends[1] - self.ends[0])

    def _warped(self, theta: Floats) -> tuple[Floats, Floats, float, float]:
        """The latent values and the log Jacobian of the warp, each with its derivative by the skew."""
        if self.ends is None:
            return self.y, np.zeros(len(self.y)), 0.0, 0.0
        skew, count = _skew(theta), len(self.y)
        k = math.expm1(skew)
        grown = 1 + k * self._shares
        logs, rates = np.log(grown), self._shares / grown * (k + 1)
        log_sum, rate_sum = float(logs.sum()), float(rates.sum())
        centred = logs - log_sum / count
        size = math.copysign(math.sqrt(centred @ centred / count), skew)
        y = centred / size
        size_rate = float(y @ rates) / count / size
        y_by_skew = (rates - rate_sum / count) / size - y * size_rate
        stretching = count * math.log(k / size / (self.ends[1] - self.ends[0])) - log_sum
        return y, y_by_skew, stretching, count * ((k + 1) / k - size_rate) - rate_sum


def _skew(theta: Floats) -> float:
    """Kept off zero, where the formulas are 0/0."""
    return math.copysign(max(abs(float(theta[-1])), 1e-4), theta[-1])
