"""An outcome as an acquisition sees it: a normal distribution at each point, a goal and limits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nextrun.arrays import Floats
from nextrun.models import Surrogate, Warp
from nextrun.models.normal import log_shortfall

KNOWN_SD = 1e-7


@dataclass(frozen=True, eq=False, kw_only=True)
class Quantity(ABC):
    sign: float = 0.0  # 1 to minimize, -1 to maximize, 0 for a target or a limit alone
    target: float | None = None
    low: float = -math.inf
    high: float = math.inf

    @abstractmethod
    def predict(self, points: Floats, x: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation at some points, whose features are x."""

    def fantasize(self, x: Floats, exactly: bool = False) -> Self:
        return self

    @property
    def objective(self) -> bool:
        return self.sign != 0 or self.target is not None

    @property
    def limited(self) -> bool:
        return self.low > -math.inf or self.high < math.inf

    def cost(self, values: Floats) -> Floats:
        return self.sign * values if self.target is None else np.abs(values - self.target)

    def log_improvement(self, edges: Floats, mean: Floats, sd: Floats) -> Floats:
        """ln E[(edge - cost)⁺], counting only values within the limits. The arrays broadcast."""
        if self.target is None:
            return log_shortfall(
                edges, self.sign * mean, sd, *sorted((self.sign * self.low, self.sign * self.high))
            )
        off, low, high = mean - self.target, self.low - self.target, self.high - self.target
        sides = [(off, max(low, 0), high), (-off, max(-high, 0), -low)]
        parts = [log_shortfall(edges, centre, sd, start, end) for centre, start, end in sides if start < end]
        return np.asarray(np.logaddexp.reduce(parts)) if parts else np.full_like(edges + mean, -700)


@dataclass(frozen=True, eq=False)
class Measured(Quantity):
    surrogate: Surrogate
    warp: Warp | None = None  # to undo; without it the quantity stays on the latent scale

    def predict(self, points: Floats, x: Floats) -> tuple[Floats, Floats]:
        mean, sd = self.surrogate.predict(x)
        if self.warp is None:
            return mean, sd
        middle, better = self.warp.inverse(np.array([mean, mean - self.sign * sd]))
        return middle, np.maximum(np.abs(better - middle), 1e-9)  # a normal that matches on the good side

    def fantasize(self, x: Floats, exactly: bool = False) -> Self:
        return replace(self, surrogate=self.surrogate.fantasize(x, exactly))


@dataclass(frozen=True, eq=False)
class Calculated(Quantity):
    """A known function of the settings."""

    function: Callable[[Floats], Floats]

    def predict(self, points: Floats, x: Floats) -> tuple[Floats, Floats]:
        return self.function(points), np.full(len(points), KNOWN_SD)
