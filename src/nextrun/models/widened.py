"""Surrogates that add variance to another: of a suspected reading or shift, and of an impossible forecast."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.models.linalg import squared_distances, squares
from nextrun.models.surrogate import Surrogate

NARROWEST = 1e-3


@dataclass(frozen=True, eq=False)
class WithSuspects(Surrogate):
    """A model that was fitted without some readings, each of which is as likely to be true as not.

    If true, a reading is a narrow peak or pit, which ends before the nearest other run. So near it the
    prediction lies half-way to it, with both answers within one standard deviation.
    """

    others: Surrogate
    stretch: Floats  # of each column of x, for distances
    x: Floats  # of the suspects
    reach: Floats
    heights: Floats  # how far each lies from what the others predict

    @classmethod
    def of(
        cls, others: Surrogate, stretch: Floats, x: Floats, heights: Floats, kept: Floats
    ) -> "WithSuspects":
        nearest = np.sqrt(squared_distances(x * stretch, kept * stretch).min(axis=1))
        return cls(others, stretch, x, nearest.clip(NARROWEST, tuning.SUSPECT_REACH), heights)

    @property
    def noise(self) -> float:
        return self.others.noise

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        (mean, sd), halves = self.others.predict(x), self._halves(x)
        return mean + halves.sum(axis=1), np.sqrt(sd**2 + squares(halves))

    def mean(self, x: Floats) -> Floats:
        return np.asarray(self.others.mean(x) + self._halves(x).sum(axis=1))

    def covariance(self, a: Floats, b: Floats) -> Floats:
        return self.others.covariance(a, b) + self._halves(a) @ self._halves(b).T

    def fantasize(self, x: Floats, exactly: bool = False) -> "WithSuspects":
        """A run that is planned there will settle it, so the rest of the batch need not."""
        heights = self.heights if exactly else self.heights * (1 - self._shapes(x)).prod(axis=0)
        return replace(self, others=self.others.fantasize(x, exactly), heights=heights)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self.others.leave_one_out()

    def _halves(self, x: Floats) -> Floats:
        return self._shapes(x) * self.heights / 2

    def _shapes(self, x: Floats) -> Floats:
        """Points × suspects: 1 at a suspect, and 0 beyond its reach."""
        apart = squared_distances(x * self.stretch, self.x * self.stretch) / self.reach**2
        return np.asarray(np.maximum(1 - apart, 0) ** 2)


@dataclass(frozen=True, eq=False)
class WithSuspectedShift(Surrogate):
    """A model that is not corrected for a shift or drift which is as likely to be real as not.

    Its mean stands, and half the squared error that it would then have is added to its variance.
    """

    steady: Surrogate
    shifted_mean: Callable[[Floats], Floats]  # today's value if the shift is real

    @property
    def noise(self) -> float:
        return self.steady.noise

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean, sd = self.steady.predict(x)
        return mean, np.sqrt(sd**2 + (self.shifted_mean(x) - mean) ** 2 / 2)

    def mean(self, x: Floats) -> Floats:
        return self.steady.mean(x)

    def covariance(self, a: Floats, b: Floats) -> Floats:
        rows, columns = (self.shifted_mean(x) - self.steady.mean(x) for x in (a, b))
        return self.steady.covariance(a, b) + np.outer(rows, columns) / 2

    def fantasize(self, x: Floats, exactly: bool = False) -> Surrogate:
        """The first run that is planned will test the shift, so the rest of the batch need not."""
        return self.steady.fantasize(x, exactly)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self.steady.leave_one_out()


@dataclass(frozen=True, eq=False)
class WithinPossible(Surrogate):
    """A forecast beyond what is possible is known to be wrong by that much, and so is that much less sure."""

    free: Surrogate
    low: float
    high: float
    before: Surrogate | None = None  # `free` before any run was planned, where some are

    @property
    def noise(self) -> float:
        return self.free.noise

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean, sd = self.free.predict(x)
        return mean.clip(self.low, self.high), sd * self._widening(x, mean)

    def mean(self, x: Floats) -> Floats:
        return self.free.mean(x).clip(self.low, self.high)

    def covariance(self, a: Floats, b: Floats) -> Floats:
        rows, columns = (self._widening(x, self.free.mean(x)) for x in (a, b))
        return rows[:, None] * self.free.covariance(a, b) * columns

    def fantasize(self, x: Floats, exactly: bool = False) -> "WithinPossible":
        return replace(self, free=self.free.fantasize(x, exactly), before=self.before or self.free)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        mean, sd = self.free.leave_one_out()
        return mean.clip(self.low, self.high), np.hypot(sd, mean - mean.clip(self.low, self.high))

    def _widening(self, x: Floats, mean: Floats) -> Floats:
        """A factor on σ, so that a planned run lowers this variance as it lowers the rest."""
        excess, factors = mean - mean.clip(self.low, self.high), np.ones(len(x))
        if (beyond := excess != 0).any():
            sd = (self.before or self.free).predict(x[beyond])[1]
            factors[beyond] = np.hypot(1, excess[beyond] / sd)
        return factors
