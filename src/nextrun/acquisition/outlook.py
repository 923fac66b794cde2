"""What the models expect of a run, and how that changes as more runs are planned."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextrun.acquisition.normal import log_band, log_shortfall
from nextrun.arrays import Floats
from nextrun.models.gp import Posterior
from nextrun.models.scaling import Warp
from nextrun.pareto import pareto_mask

Score = Callable[[Floats], Floats]

KNOWN_SD = 1e-7
JITTER = 1e-6


@dataclass(frozen=True, eq=False)
class Quantity:
    """An outcome: a posterior over features, or a known function of points."""

    source: Posterior | Callable[[Floats], Floats]
    noise: float = 0.0
    sign: float = 0.0  # 1 to minimize, -1 to maximize, 0 for a target or a limit alone
    target: float | None = None
    low: float = -math.inf
    high: float = math.inf
    own_variance: float = 0.0  # what each setting has to itself, beyond the posterior's
    boldness: float = 1.0  # a factor on σ
    warp: Warp | None = None  # to undo; without it the quantity stays on the latent scale

    @property
    def objective(self) -> bool:
        return self.sign != 0 or self.target is not None

    @property
    def limited(self) -> bool:
        return self.low > -math.inf or self.high < math.inf

    def predict(self, points: Floats, x: Floats) -> tuple[Floats, Floats]:
        if not isinstance(self.source, Posterior):
            return self.source(points), np.full(len(points), KNOWN_SD)
        mean, sd = self.source.predict(x)
        if self.own_variance or self.boldness != 1:
            sd = self.boldness * np.sqrt(sd**2 + self.own_variance)
        if self.warp is None:
            return mean, sd
        middle, better = self.warp.inverse(np.array([mean, mean - self.sign * sd]))
        return middle, np.maximum(np.abs(better - middle), 1e-9)  # a normal that matches on the good side

    def given(self, x: Floats, exactly: bool = False) -> "Quantity":
        if isinstance(self.source, Posterior):
            return replace(self, source=self.source.given(x, JITTER if exactly else self.noise))
        return self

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
class Forecast:
    """Means and standard deviations at some points, with a row for each quantity."""

    x: Floats
    mean: Floats
    sd: Floats
    log_success: Floats


@dataclass(frozen=True, eq=False)
class Outlook:
    quantities: tuple[Quantity, ...]  # the objectives first
    features: Callable[[Floats], Floats]
    log_success: Score | None
    front: Floats  # expected costs of the best feasible runs, made or planned
    typical: Floats  # the costs of a poor run

    @cached_property
    def objectives(self) -> tuple[Quantity, ...]:
        return tuple(quantity for quantity in self.quantities if quantity.objective)

    def forecast(self, points: Floats) -> Forecast:
        x, shape = self.features(points), (len(self.quantities), len(points))
        mean, sd = np.empty(shape), np.empty(shape)
        for i, quantity in enumerate(self.quantities):
            mean[i], sd[i] = quantity.predict(points, x)
        return Forecast(x, mean, sd, self.log_success(x) if self.log_success else np.zeros(len(points)))

    def costs(self, forecast: Forecast) -> Floats:
        """The cost of each mean, with a row for each objective."""
        costs = [
            objective.cost(mean) for objective, mean in zip(self.objectives, forecast.mean, strict=False)
        ]
        return np.reshape(costs, (len(costs), forecast.mean.shape[1]))

    def log_within_limits(self, forecast: Forecast, objectives: bool = True) -> Floats:
        """With `objectives` off, it leaves out the limits that the expected improvement has counted."""
        total = np.zeros(forecast.mean.shape[1])
        for quantity, mean, sd in zip(self.quantities, forecast.mean, forecast.sd, strict=True):
            if quantity.limited and (objectives or not quantity.objective):
                total += log_band(mean, sd, quantity.low, quantity.high)
        return total

    def log_feasible(self, forecast: Forecast, objectives: bool = True) -> Floats:
        return forecast.log_success + self.log_within_limits(forecast, objectives)

    def tried(self, points: Floats) -> "Outlook":
        """Surer of the outcomes at these points, with the means as they were."""
        x = self.features(points)
        return replace(self, quantities=tuple(quantity.given(x) for quantity in self.quantities))

    def sure_of(self, x: Floats) -> "Outlook":
        """With the objectives known exactly at the incumbents, or a repeat would seem able to beat itself."""
        sure = (q.given(x, exactly=True) if q.objective else q for q in self.quantities)
        return replace(self, quantities=tuple(sure))

    def bolder(self, factor: float, margin: float) -> "Outlook":
        """With the objectives' σ widened, and a front that only a gain of `margin` improves."""
        wider = (replace(q, boldness=q.boldness * factor) if q.objective else q for q in self.quantities)
        return replace(self, quantities=tuple(wider), front=self.front - margin)

    def reaching(self, costs: Floats) -> "Outlook":
        if not self.objectives:
            return self
        front = np.concatenate([self.front, costs])
        return replace(self, front=front[pareto_mask(front)])

    def given(self, points: Floats) -> "Outlook":
        """As if runs at these points had given what is expected of them."""
        forecast = self.forecast(points)
        inside = [(q.low <= m) & (m <= q.high) for q, m in zip(self.quantities, forecast.mean, strict=True)]
        return self.tried(points).reaching(self.costs(forecast).T[np.all(inside, axis=0)])
