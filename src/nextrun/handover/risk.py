"""The chance that the true outcomes of a setting miss a limit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from nextrun.arrays import Floats
from nextrun.handover import tuning
from nextrun.handover.bad_runs import Failures
from nextrun.models import Surrogate
from nextrun.surrogates import Surrogates
from nextrun.surrogates.predictive import latent_band


@dataclass(frozen=True, eq=False)
class Limit:
    """A measured outcome's limits, on its latent scale."""

    name: str
    surrogate: Surrogate
    low: float
    high: float
    narrowing: float  # a factor on σ

    def room(self, x: Floats) -> Floats:
        """How many standard deviations the mean lies inside the low limit, and the high one."""
        marginal = self.surrogate.marginal(x)
        return np.array([-marginal.score(self.low), marginal.score(self.high)]) / self.narrowing

    def margins(self, x: Floats, sigmas: float, noisy: bool = False) -> Floats:
        """How far the mean, moved outward by `sigmas`, lies inside each limit that there is."""
        marginal = self.surrogate.marginal(x, noisy)
        low, high = marginal.quantile(sigmas * self.narrowing * np.array([[-1.0], [1.0]]))
        return np.asarray(np.array([low - self.low, self.high - high])[np.isfinite([self.low, self.high])])

    def fantasize(self, x: Floats) -> "Limit":
        return replace(self, surrogate=self.surrogate.fantasize(x))


def modelled_limits(surrogates: Surrogates) -> list[Limit]:
    return [
        Limit(
            o.name, model.surrogate, *latent_band(o, model.scale), tuning.GRADE_NARROWING if o.values else 1.0
        )
        for o in surrogates.spec.limits
        if (model := surrogates.model(o.name))
    ]


@dataclass(frozen=True, eq=False)
class Risk:
    """The chance at each point that a true outcome misses a limit. It is 1 where runs fail.

    The points were chosen for their predictions, so every σ is widened.
    """

    surrogates: Surrogates

    @cached_property
    def limits(self) -> list[Limit]:
        return modelled_limits(self.surrogates)

    def __call__(self, points: Floats) -> Floats:
        x, met = self.surrogates.space.features(points), 1.0 * (Failures(self.surrogates).margin(points) >= 0)
        for limit in self.limits:
            met *= 1 - ndtr(-limit.room(x) / tuning.WIDENING).sum(axis=0).clip(max=1)
        return np.asarray(1 - met)
