"""The sampling error of a standard deviation of few normal readings, and a noise that follows the settings.

The standard deviation s of n readings of scatter σ is σ √(χ² / k), where χ² has k = n - 1 degrees of freedom.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma, gammaln, polygamma

from nextrun.arrays import Floats, Ints
from nextrun.models.marginals import Marginal, NormalMarginal
from nextrun.models.surrogate import Surrogate


def log_error(counts: Ints) -> tuple[Floats, Floats]:
    """The mean and standard deviation of ln(s / σ), by the count of readings (Bartlett and Kendall 1946)."""
    half = (counts - 1) / 2
    return (digamma(half) - np.log(half)) / 2, np.sqrt(polygamma(1, half)) / 2


def lognormal_error(count: int) -> tuple[float, float]:
    """The log mean and log variance of the lognormal that has the mean and variance of s / σ.

    It is true to the upper tail, where limits lie. The moments of the logarithm are set by the lower one.
    """
    log_mean = float(gammaln(count / 2) - gammaln((count - 1) / 2) - np.log((count - 1) / 2) / 2)
    return 2 * log_mean, -2 * log_mean


@dataclass(frozen=True, eq=False)
class WithReadingError(Surrogate):
    """The true values of another model, with a new reading's error given for each point."""

    truth: Surrogate
    variance: Callable[[Floats], Floats | float]
    bias: float = 0.0

    @property
    def noise(self) -> float:
        return self.truth.noise

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        return self.truth.predict(x)

    def mean(self, x: Floats) -> Floats:
        return self.truth.mean(x)

    def covariance(self, a: Floats, b: Floats) -> Floats:
        return self.truth.covariance(a, b)

    def fantasize(self, x: Floats, exactly: bool = False) -> "WithReadingError":
        return replace(self, truth=self.truth.fantasize(x, exactly))

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self.truth.leave_one_out()

    def marginal(self, x: Floats, noisy: bool = False) -> Marginal:
        if not noisy:
            return self.truth.marginal(x)
        mean, sd = self.predict(x)
        return NormalMarginal(mean + self.bias, np.sqrt(sd**2 + self.variance(x)))
