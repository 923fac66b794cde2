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
from nextrun.arrays import Floats
from nextrun.models.hyperparameters import Part, Pullback, Values
from nextrun.models.observations import Observations

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS /= _WEIGHTS.sum()


@dataclass(frozen=True)
class Warp(Part):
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
        bent = Warp(self.low, self.span, self.skew)(values)
        return replace(self, shift=float(bent.mean()), size=float(bent.std()))

    def differentiated(self, values: Floats) -> tuple[Floats, float, Pullback]:
        """Values within its span, warped and standardized among themselves; and the log Jacobian."""
        count, k, v = len(values), math.expm1(self.skew), (values - self.low) / self.span
        grown = 1 + k * v
        logs, rates = np.log(grown), v / grown * (k + 1)
        log_sum, rate_sum = float(logs.sum()), float(rates.sum())
        centred = logs - log_sum / count
        size = math.copysign(math.sqrt(centred @ centred / count), self.skew)
        latent = centred / size

        def pullback(slope: Floats) -> dict[str, Any]:
            size_rate = float(latent @ rates) / count / size
            latent_rate = (rates - rate_sum / count) / size - latent * size_rate
            return {"skew": slope @ latent_rate - count * ((k + 1) / k - size_rate) + rate_sum}

        return latent, count * math.log(k / size / self.span) - log_sum, pullback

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
        return replace(observations, y=y, low=low, high=high, known_sd=observations.known_sd / self.spread)

    def from_latent(self, latent: Floats) -> Floats:
        return self.centre + self.spread * (self.warp.inverse(latent) if self.warp else latent)

    def moments(
        self, mean: Floats, sd: Floats, possible: tuple[float, float] | None = None
    ) -> tuple[Floats, Floats]:
        """A latent normal's mean and standard deviation in the outcome's units, held to what is possible."""
        if self.warp is None and possible is None:
            return self.from_latent(mean), self.spread * sd
        latent = mean + _NODES[:, None] * sd
        values = self.warp.inverse(latent) if self.warp else latent
        if possible:
            values = values.clip(*self.standardized(np.array(possible)))
        middle = _WEIGHTS @ values
        expected = (self.centre + self.spread * middle).clip(*possible or (-np.inf, np.inf))
        # No reading says how the warp goes on beyond them.
        unseen = tuning.TAIL_DOUBT * self.warp.beyond(middle) if self.warp else 0.0
        return expected, self.spread * np.sqrt(_WEIGHTS @ (values - middle) ** 2 + unseen**2)


def plain_scale(values: Floats, marks: Sequence[float], noise_sd: float | None = None) -> Scale:
    """`marks` are limits and targets: they give the size of an outcome that has not varied yet."""
    size = float(np.abs(values).max()) or 1.0  # squares of the values themselves could overflow
    centre, spread = float(values.mean()), size * float((values / size).std())
    if spread <= 1e-12 * abs(centre):
        spread = max((abs(mark - centre) for mark in marks), default=0.0) or abs(centre) or 1.0
    return Scale(centre, max(spread, noise_sd or 0.0))
