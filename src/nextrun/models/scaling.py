"""An outcome's values to and from the latent scale, on which it is modelled.

Values are standardized, then warped by a shifted logarithm whose strength is fitted. The warp works
on the span of the values seen, so it does not depend on the unit or its zero.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats
from nextrun.models.hyperparameters import Parameterized, Pullback, Values
from nextrun.models.marginals import Marginal
from nextrun.models.observations import Observations


@dataclass(frozen=True)
class Warp(Parameterized):
    """ln(1 + (e^skew - 1) v) / skew standardized; v spans 0 to 1 on the values seen."""

    low: float
    span: float
    skew: float = 1.0  # positive where high values are the long tail
    shift: float = 0.0
    size: float = 1.0

    def at(self, values: Values) -> "Warp":
        skew = float(values["skew"])
        return Warp(self.low, self.span, math.copysign(max(abs(skew), 1e-4), skew))  # at 0 it is 0/0

    def standardizing(self, values: Floats) -> "Warp":
        bent = replace(self, shift=0.0, size=1.0)(values)
        return replace(self, shift=float(bent.mean()), size=float(bent.std()))

    def differentiated(self, values: Floats, exact: Bools) -> tuple[Floats, float, Pullback]:
        """Values within its span, warped and standardized among themselves; and the log Jacobian.

        A bound has a probability and no density, so it adds nothing to that. Otherwise a few equal bounds
        would draw the warp's steep end onto their number.
        """
        count, k, v = len(values), math.expm1(self.skew), (values - self.low) / self.span
        grown = 1 + k * v
        logs, rates = np.log(grown), v / grown * (k + 1)
        centred, numbers = logs - logs.sum() / count, np.count_nonzero(exact)
        size = math.copysign(math.sqrt(centred @ centred / count), self.skew)
        latent = centred / size

        def pullback(slope: Floats) -> dict[str, Any]:
            size_rate = float(latent @ rates) / count / size
            latent_rate = (rates - rates.sum() / count) / size - latent * size_rate
            return {"skew": slope @ latent_rate - numbers * ((k + 1) / k - size_rate) + rates @ exact}

        return latent, numbers * math.log(k / size / self.span) - float(logs @ exact), pullback

    def slope(self, values: Floats) -> Floats:
        """By how much the warp stretches a small difference at each value."""
        v = np.clip((values - self.low) / self.span, *self._curved)
        return np.asarray(1 / (self._slopes(v) * self.span * self.size))

    def __call__(self, values: Floats) -> Floats:
        v = (values - self.low) / self.span
        inside = np.clip(v, *self._curved)
        bent = np.log1p(math.expm1(self.skew) * inside) / self.skew + (v - inside) / self._slopes(inside)
        return np.asarray((bent - self.shift) / self.size)

    def inverse(self, latent: Floats) -> Floats:
        bent, k = latent * self.size + self.shift, math.expm1(self.skew)
        first, last = (math.log1p(k * end) / self.skew for end in self._curved)
        inside = np.minimum(np.maximum(bent, first), last)
        v = np.expm1(self.skew * inside) / k
        return np.asarray(self.low + self.span * (v + (bent - inside) * self._slopes(v)))

    def beyond(self, values: Floats) -> Floats:
        """How far values lie outside those that were seen."""
        return np.asarray(np.maximum(np.abs(values - self.low - self.span / 2) - self.span / 2, 0))

    @property
    def _curved(self) -> tuple[float, float]:
        """A long tail is carried on for a way, since a rise that was steepening seldom stops at once."""
        return (0.0, 1 + tuning.TAIL_REACH) if self.skew > 0 else (-tuning.TAIL_REACH, 1.0)

    def _slopes(self, v: Floats) -> Floats:
        return self.skew * (v + 1 / math.expm1(self.skew))


@dataclass(frozen=True)
class Logarithm(Warp):
    """The warp whose pole is the outcome's zero. Its curve goes on toward that, and some way upward."""

    @property
    def _curved(self) -> tuple[float, float]:
        return (1e-6 - 1) / math.expm1(self.skew), tuning.LOG_REACH


@dataclass(frozen=True)
class Scale:
    centre: float
    spread: float
    warp: Warp | None = None

    def standardized(self, values: Floats) -> Floats:
        return (values - self.centre) / self.spread

    def to_latent(self, values: Floats) -> Floats:
        return self.warp(self.standardized(values)) if self.warp else self.standardized(values)

    def observed(self, observations: Observations) -> Observations:
        """On the latent scale."""
        y = self.to_latent(observations.y)
        ends = (observations.low, observations.high)
        low, high = (y, y) if observations.exact.all() else map(self.to_latent, ends)
        known_sd = observations.known_sd * (self.slope(observations.y) if observations.known_sd.any() else 0)
        return replace(observations, y=y, low=low, high=high, known_sd=known_sd)

    def slope(self, values: Floats) -> Floats:
        """Of the latent scale, by the outcome's own."""
        return (
            self.warp.slope(self.standardized(values)) if self.warp else np.ones_like(values)
        ) / self.spread

    def from_latent(self, latent: Floats) -> Floats:
        return self.centre + self.spread * (self.warp.inverse(latent) if self.warp else latent)

    def moments(
        self, marginal: Marginal, possible: tuple[float, float] = (-math.inf, math.inf)
    ) -> tuple[Floats, Floats]:
        """The mean and standard deviation in the outcome's units, of a distribution on the latent scale.

        The mean is held to what is possible. The spread is not, or an impossible forecast would seem sure.
        """
        nodes, weights = marginal.quadrature()
        values = self.warp.inverse(nodes) if self.warp else nodes
        middle = weights @ values
        # No reading says how the warp goes on beyond them.
        unseen = tuning.TAIL_SD * self.warp.beyond(middle) if self.warp else 0.0
        sd = self.spread * np.sqrt(weights @ (values - middle) ** 2 + unseen**2)
        mean = (weights @ (self.centre + self.spread * values).clip(*possible)).clip(*possible)
        return mean, np.minimum(sd, (possible[1] - possible[0]) / 2)


def plain_scale(values: Floats, marks: Sequence[float], noise_sd: float | None = None) -> Scale:
    """`marks` are limits and targets: they give the size of an outcome that has not varied yet."""
    size = float(np.abs(values).max()) or 1.0  # squares of the values themselves could overflow
    centre, spread = float(values.mean()), size * float((values / size).std())
    if spread <= 1e-12 * abs(centre):
        spread = max((abs(mark - centre) for mark in marks), default=0.0) or abs(centre) or 1.0
    return Scale(centre, max(spread, noise_sd or 0.0))


def log_scale(plain: Scale, values: Floats) -> Scale:
    """For values that differ. If some are not above zero, the pole lies below them by the gap to the next."""
    low, high = float(values.min()), float(values.max())
    pole = 0.0 if low > 0 else 2 * low - float(values[values > low].min())
    skew = math.log((high - pole) / (low - pole))
    bent = Logarithm(float(plain.standardized(np.array(low))), (high - low) / plain.spread, skew)
    return replace(plain, warp=bent.standardizing(plain.standardized(values)))


def spans_decades(values: Floats) -> bool:
    """Whether none is negative, and the positive ones do so by more than one stray value at each end."""
    distinct = np.unique(values[values > 0])
    if len(distinct) < 3 or values.min() < 0:
        return False
    inner = distinct[1:-1] if len(distinct) > 4 else distinct
    wide = distinct[-1] >= tuning.LOG_SPAN * distinct[0] and inner[-1] >= tuning.LOG_SPAN**0.5 * inner[0]
    return bool(wide)
