"""The chance that the true outcomes of a setting miss a limit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from nextrun.arrays import Floats, Ints
from nextrun.handover import tuning
from nextrun.models import Surrogate
from nextrun.surrogates import Surrogates
from nextrun.surrogates.predictive import latent_band

FAILURES = "failed runs"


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

    def fantasize(self, x: Floats) -> "Limit":
        return replace(self, surrogate=self.surrogate.fantasize(x))


@dataclass(frozen=True, eq=False)
class Risk:
    """Every σ is multiplied by `widening`, and the limits lie further out by `optimism` σ."""

    surrogates: Surrogates
    widening: float = tuning.WIDENING
    optimism: float = 0.0
    least_success: float = tuning.LEAST_SUCCESS

    @cached_property
    def limits(self) -> list[Limit]:
        models = ((outcome, self.surrogates.model(outcome.name)) for outcome in self.surrogates.spec.limits)
        return [
            Limit(
                o.name,
                model.surrogate,
                *latent_band(o, model.scale),
                tuning.GRADE_NARROWING if o.values else 1.0,
            )
            for o, model in models
            if model
        ]

    @property
    def causes(self) -> list[str]:
        return [*(f"the limit on {limit.name}" for limit in self.limits), FAILURES]

    def by_cause(self, points: Floats) -> Floats:
        """A row for each of `causes`."""
        x = self.surrogates.space.features(points)
        missed = (ndtr(-(limit.room(x) + self.optimism) / self.widening).sum(axis=0) for limit in self.limits)
        return np.array([*missed, self._failing(x)])

    def __call__(self, points: Floats) -> Floats:
        return _either(self.by_cause(points))

    def shares_outside(self, points: Floats) -> Floats:
        """The share of the points that miss a limit, in each of many joint draws of the true outcomes.

        Joint draws are dear, so a few of the risky points stand for all.
        """
        rng, chances = np.random.default_rng(0), self.by_cause(points)
        failing, doubt = chances[-1] > 0, np.sqrt(_either(chances) * (chances[-1] == 0))
        rows, weights = weighted_sample(doubt + 1e-12, tuning.DRAWN_POINTS)
        x = self.surrogates.space.features(points[rows])
        outside = np.zeros((tuning.DRAWS, len(rows)), dtype=bool)
        for limit in self._in_doubt(chances):
            mean = limit.surrogate.mean(x)
            draws = mean + self.widening * limit.narrowing * (
                limit.surrogate.sample(x, tuning.DRAWS, rng) - mean
            )
            outside |= (draws < limit.low) | (draws > limit.high)
        return np.asarray(outside @ weights / len(points) + failing.mean())

    def _in_doubt(self, chances: Floats) -> Iterator[Limit]:
        return (limit for limit, row in zip(self.limits, chances, strict=False) if row.max() > 1e-6)

    def _failing(self, x: Floats) -> Floats:
        """1 where runs fail more often than usual. Those that fail by bad luck do so at any setting."""
        log_success = self.surrogates.log_success
        if log_success is None:
            return np.zeros(len(x))
        return np.asarray(np.exp(log_success(x)) < self.least_success * self._usual_success, dtype=float)

    @cached_property
    def _usual_success(self) -> float:
        surrogates = self.surrogates
        assert surrogates.log_success is not None
        done = surrogates.x[surrogates.runs.done][-tuning.START_POINTS :]
        return float(np.exp(np.quantile(surrogates.log_success(done), 0.75))) if len(done) else 1.0


def weighted_sample(sizes: Floats, count: int) -> tuple[Ints, Floats]:
    """Up to `count` rows, taken in proportion to their sizes, and how many rows each stands for."""
    running = np.cumsum(sizes)
    rows, times = np.unique(
        running.searchsorted((np.arange(count) + 0.5) / count * running[-1]), return_counts=True
    )
    return rows, times * running[-1] / (count * sizes[rows])


def _either(chances: Floats) -> Floats:
    return np.asarray(1 - (1 - chances.clip(max=1)).prod(axis=0))
