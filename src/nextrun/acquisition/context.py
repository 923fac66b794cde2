"""What the models expect of a run, and how that changes as more runs are planned."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextrun.acquisition.quantities import Quantity
from nextrun.arrays import Floats, Score
from nextrun.models import Marginal
from nextrun.pareto import pareto_mask


@dataclass(frozen=True, eq=False)
class Forecast:
    """Of each quantity at some points. `mean` and `sd` are those of the marginals, as quantities × points."""

    x: Floats
    marginals: list[Marginal]
    mean: Floats
    sd: Floats
    log_success: Floats


@dataclass(frozen=True, eq=False)
class AcquisitionContext:
    """What an acquisition function needs: the posteriors, their limits, and the feasible Pareto front."""

    quantities: tuple[Quantity, ...]  # the objectives first
    features: Callable[[Floats], Floats]
    log_success: Score | None
    front: Floats  # runs × objectives: the expected costs of the best feasible runs, made or planned
    typical: Floats  # the costs of a poor run
    relative: bool = False  # whether planned runs count as exactly known, as the incumbents do

    @cached_property
    def objectives(self) -> tuple[Quantity, ...]:
        return tuple(quantity for quantity in self.quantities if quantity.objective)

    def forecast(self, points: Floats) -> Forecast:
        x, shape = self.features(points), (len(self.quantities), len(points))
        marginals = [quantity.predict(points, x) for quantity in self.quantities]
        mean, sd = np.empty(shape), np.empty(shape)
        for i, marginal in enumerate(marginals):
            mean[i], sd[i] = marginal.mean, marginal.sd
        return Forecast(
            x, marginals, mean, sd, self.log_success(x) if self.log_success else np.zeros(len(points))
        )

    def costs(self, forecast: Forecast) -> Floats:
        """The cost of each mean, with a row for each objective."""
        costs = [
            objective.cost(mean) for objective, mean in zip(self.objectives, forecast.mean, strict=False)
        ]
        return np.reshape(costs, (len(costs), forecast.mean.shape[1]))

    def lead(self, forecast: Forecast) -> Floats:
        """By how much each mean could worsen, in every objective, before the front dominates it."""
        gaps = self.front.T[:, :, None] - self.costs(forecast)[:, None]
        return np.asarray(gaps.max(axis=0).min(axis=0))

    def log_within_limits(self, forecast: Forecast, objectives: bool = True) -> Floats:
        """The log probability of feasibility at each point, with the limits taken as independent.

        With `objectives` off, it leaves out the limits that the expected improvement has counted.
        """
        total = np.zeros(forecast.mean.shape[1])
        for quantity, marginal in zip(self.quantities, forecast.marginals, strict=True):
            if quantity.limited and (objectives or not quantity.objective):
                total += marginal.log_probability_between(quantity.low, quantity.high)
        return total

    def log_feasible(self, forecast: Forecast, objectives: bool = True) -> Floats:
        return forecast.log_success + self.log_within_limits(forecast, objectives)

    def relative_to(self, x: Floats) -> "AcquisitionContext":
        """With the objectives known exactly at the incumbents, since only differences from them count."""
        sure = (q.fantasize(x, exactly=True) if q.objective else q for q in self.quantities)
        # A front's ends would be run again and again for their noise. One objective has augmented EI.
        return replace(self, quantities=tuple(sure), relative=len(self.objectives) > 1)

    def reaching(self, costs: Floats) -> "AcquisitionContext":
        """With these costs, as runs × objectives, added to the front."""
        if not self.objectives:
            return self
        front = np.concatenate([self.front, costs])
        return replace(self, front=front[pareto_mask(front)])

    def fantasize(self, points: Floats) -> "AcquisitionContext":
        """As if runs at these points had given what is expected of them."""
        x = self.features(points)
        means = [quantity.mean(points, x) for quantity in self.quantities]
        inside = np.ones(len(x), dtype=bool)
        for quantity, mean in zip(self.quantities, means, strict=True):
            inside &= (quantity.low <= mean) & (mean <= quantity.high)
        surer = tuple(q.planning(x, inside, self.relative and q.objective) for q in self.quantities)
        costs = [
            objective.cost(mean[inside]) for objective, mean in zip(self.objectives, means, strict=False)
        ]
        return replace(self, quantities=surer).reaching(np.transpose(costs))
