"""An outcome as an acquisition sees it: a distribution at each point, a goal and limits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.models import Marginal, NormalMarginal, SampledMarginal, Surrogate, Warp
from nextrun.models.composed import KNOWN_SD


@dataclass(frozen=True, eq=False, kw_only=True)
class Quantity(ABC):
    sign: float = 0.0  # 1 to minimize, -1 to maximize, 0 for a target or a limit alone
    target: float | None = None
    low: float = -math.inf
    high: float = math.inf

    @abstractmethod
    def predict(self, points: Floats, x: Floats) -> Marginal:
        """At some points, whose features are x."""

    def mean(self, points: Floats, x: Floats) -> Floats:
        return self.predict(points, x).mean

    @property
    def modelled(self) -> Surrogate | None:
        """What a run would teach of. None where the quantity is known."""
        return None

    def fantasize(self, x: Floats, exactly: bool = False) -> Self:
        return self

    def planning(self, x: Floats, feasible: Bools, exactly: bool) -> Self:
        """Once runs are planned at x, some of which are expected to meet the limits."""
        return self.fantasize(x, exactly)

    def noise(self, marginal: Marginal) -> Floats | float:
        """The variance of a new reading at the points of this marginal."""
        return self.modelled.noise if self.modelled else 0.0

    @property
    def objective(self) -> bool:
        return self.sign != 0 or self.target is not None

    @property
    def limited(self) -> bool:
        return self.low > -math.inf or self.high < math.inf

    def cost(self, values: Floats) -> Floats:
        return self.sign * values if self.target is None else np.abs(values - self.target)

    def log_improvement(self, edges: Floats, marginal: Marginal) -> Floats:
        """ln E[(edge - cost)⁺], counting only values within the limits. The edges broadcast."""
        if self.target is None:
            limits = sorted((self.sign * self.low, self.sign * self.high))
            return marginal.beside(0, self.sign).log_shortfall(edges, *limits)
        low, high = self.low - self.target, self.high - self.target
        sides = [(1, max(low, 0), high), (-1, max(-high, 0), -low)]
        parts = [marginal.beside(self.target, way).log_shortfall(edges, a, b) for way, a, b in sides if a < b]
        return np.asarray(np.logaddexp.reduce(parts)) if parts else np.full_like(edges + marginal.mean, -700)


@dataclass(frozen=True, eq=False)
class Measured(Quantity):
    surrogate: Surrogate
    warp: Warp | None = None  # to undo; without it the quantity stays on the latent scale

    def predict(self, points: Floats, x: Floats) -> Marginal:
        marginal = self.surrogate.marginal(x)
        if self.warp is None:
            return marginal.trimmed(self.sign) if isinstance(marginal, SampledMarginal) else marginal
        middle, better = self.warp.inverse(marginal.quantile(np.array([[0.0], [-self.sign]])))
        return NormalMarginal(
            middle, np.maximum(np.abs(better - middle), 1e-9)
        )  # it matches on the good side

    def mean(self, points: Floats, x: Floats) -> Floats:
        return self.warp.inverse(self.surrogate.mean(x)) if self.warp else self.surrogate.mean(x)

    @property
    def modelled(self) -> Surrogate:
        return self.surrogate

    def fantasize(self, x: Floats, exactly: bool = False) -> Self:
        return replace(self, surrogate=self.surrogate.fantasize(x, exactly))


@dataclass(frozen=True, eq=False)
class Calculated(Quantity):
    """A known function of the settings."""

    function: Callable[[Floats], Floats]

    def predict(self, points: Floats, x: Floats) -> Marginal:
        return NormalMarginal(self.function(points), np.full(len(points), KNOWN_SD))
