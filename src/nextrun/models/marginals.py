"""The distribution of one quantity at each of some points. Arrays have the points along their last axis.

Chances and expectations are in logarithms, so that far tails keep their order.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr

from nextrun.arrays import Floats, Ints
from nextrun.models.normal import log_difference, log_h

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
KNOTS = np.array([-2.4, -1.8, -1.4, -1.0, -0.6, -0.3, 0.0, 0.3, 0.6, 1.0, 1.4, 1.8, 2.4])  # normal scores
_H_AT_KNOTS = np.exp(log_h(KNOTS[1:-1]))[:, None]
_FINE = np.linspace(-4, 4, 65)
FLATTEST = 1e-9


@dataclass(frozen=True, eq=False)
class Marginal(ABC):
    mean: Floats  # the value to expect once the point has been run
    sd: Floats

    @abstractmethod
    def quantile(self, score: Floats | float) -> Floats:
        """The value that is as far into a tail as this normal score."""

    @abstractmethod
    def score(self, value: Floats | float) -> Floats:
        """The inverse of `quantile`."""

    @abstractmethod
    def log_below(self, edges: Floats | float) -> Floats:
        """ln E[(edge - y)⁺]."""

    @abstractmethod
    def beside(self, origin: float, sign: float) -> "Marginal":
        """That of sign × (y - origin)."""

    @abstractmethod
    def quadrature(self) -> tuple[Floats, Floats]:
        """Values, as nodes × points, and the weights that turn them into an expectation."""

    def log_probability_between(self, low: float, high: float) -> Floats:
        """ln P(low ≤ y ≤ high)."""
        if low == -math.inf:  # with no high either, this gives 0
            return np.asarray(log_ndtr(self.score(high)))
        if high == math.inf:
            return np.asarray(log_ndtr(-self.score(low)))
        below, above = self.score(low), self.score(high)
        # Mirrored into the lower tail, where log_ndtr is precise.
        return log_difference(log_ndtr(np.minimum(above, -below)), log_ndtr(np.minimum(below, -above)))

    def log_shortfall(self, edges: Floats, low: float, high: float) -> Floats:
        """ln E[(edge - y)⁺], counting only y in [low, high]."""
        top = np.minimum(edges, high)
        value = self.log_below(top)
        if high < math.inf:
            value = np.logaddexp(value, _log(edges - top) + log_ndtr(self.score(high)))
        if low > -math.inf:
            z = self.score(low)
            below = np.logaddexp(self.log_below(low), _log(edges - low) + log_ndtr(z))
            ceiling = _log(edges - low) + log_ndtr(-z)  # holds where the difference cancels
            value = np.minimum(log_difference(value, below), ceiling)
        return np.asarray(value)


@dataclass(frozen=True, eq=False)
class NormalMarginal(Marginal):
    def quantile(self, score: Floats | float) -> Floats:
        return self.mean + score * self.sd

    def score(self, value: Floats | float) -> Floats:
        return (value - self.mean) / self.sd

    def log_below(self, edges: Floats | float) -> Floats:
        return np.asarray(np.log(self.sd) + log_h(self.score(edges)))

    def beside(self, origin: float, sign: float) -> "NormalMarginal":
        return NormalMarginal(sign * (self.mean - origin), self.sd)

    def quadrature(self) -> tuple[Floats, Floats]:
        return self.quantile(_NODES[:, None]), _WEIGHTS / _WEIGHTS.sum()


@dataclass(frozen=True, eq=False)
class SampledMarginal(Marginal):
    """Known by samples. Its quantiles are straight between `KNOTS`, and go straight on beyond them.

    So it has normal tails where the samples end, and its expected improvement has a closed form.
    """

    quantiles: Floats  # knots × points
    squared_slopes: Floats | None = None  # of a formula by each of its parts, as parts × points

    @classmethod
    def of(cls, mean: Floats, samples: Floats) -> "SampledMarginal":
        """From samples × points. Those that are NaN are left out."""
        ordered, counts = np.sort(samples, axis=0), np.count_nonzero(~np.isnan(samples), axis=0)
        places = (ndtr(KNOTS)[:, None] * counts - 0.5).clip(0, np.maximum(counts - 1, 0))
        below, above = (np.take_along_axis(ordered, f(places).astype(int), 0) for f in (np.floor, np.ceil))
        quantiles = below + places % 1 * (above - below) + FLATTEST * KNOTS[:, None]
        sd = np.maximum(np.subtract(*quantiles[KNOTS.searchsorted([1.0, -1.0])]) / 2, FLATTEST)
        return cls(np.where(np.isnan(mean), quantiles[len(KNOTS) // 2], mean), sd, quantiles)

    @classmethod
    def joined(cls, blocks: "list[SampledMarginal]") -> "SampledMarginal":
        """Of the points of one block after another."""
        if len(blocks) == 1:
            return blocks[0]
        names = ["mean", "sd", "quantiles", "squared_slopes"][: 3 if blocks[0].squared_slopes is None else 4]
        return cls(*(np.hstack([getattr(block, name) for block in blocks]) for name in names))

    def trimmed(self, sign: float) -> "SampledMarginal":
        """With the tail of low costs, sign × y, no longer than the other one.

        A long tail comes from dividing by something unsure, or from carrying a warp on beyond the readings.
        It is longest where least is known, so the expected improvement would send every run to a corner.
        """
        if not sign:
            return self
        costs, middle = (sign * self.quantiles)[:: int(sign)], len(KNOTS) // 2
        costs[:middle] = np.maximum(costs[:middle], 2 * costs[middle] - costs[:middle:-1])
        return replace(self, quantiles=sign * costs[:: int(sign)])

    def quantile(self, score: Floats | float) -> Floats:
        piece = np.asarray(KNOTS[1:-1].searchsorted(score))
        return np.asarray(
            self._at(self.quantiles, piece) + (score - KNOTS[piece]) * self._at(self._slopes, piece)
        )

    def score(self, value: Floats | float) -> Floats:
        return self._located(value)[1]

    def log_below(self, edges: Floats | float) -> Floats:
        """It is the integral of the quantile's slope times Φ, which is h on each straight piece."""
        piece, score = self._located(edges)
        bends = np.cumsum(np.vstack([0 * self.sd, -np.diff(self._slopes, axis=0) * _H_AT_KNOTS]), axis=0)
        last = np.log(self._at(self._slopes, piece)) + log_h(score)
        return np.where(piece == 0, last, _log(np.exp(last) + self._at(bends, piece)))

    def beside(self, origin: float, sign: float) -> "SampledMarginal":
        return SampledMarginal(
            sign * (self.mean - origin), self.sd, sign * (self.quantiles - origin)[:: int(sign)]
        )

    def quadrature(self) -> tuple[Floats, Floats]:
        weights = np.exp(-0.5 * _FINE**2)
        return self.quantile(_FINE[:, None]), weights / weights.sum()

    @cached_property
    def _slopes(self) -> Floats:
        return np.asarray(np.maximum(np.diff(self.quantiles, axis=0) / np.diff(KNOTS)[:, None], FLATTEST))

    def _located(self, value: Floats | float) -> tuple[Ints, Floats]:
        """The straight piece that each value lies on, and its normal score."""
        piece = sum((knot < value for knot in self.quantiles[1:-1]), np.zeros(len(self.sd), dtype=int))
        return piece, KNOTS[piece] + (value - self._at(self.quantiles, piece)) / self._at(self._slopes, piece)

    @staticmethod
    def _at(table: Floats, piece: Ints) -> Floats:
        return table[piece, np.arange(table.shape[1])]


def _log(values: Floats) -> Floats:
    return np.log(np.maximum(values, 1e-300))
