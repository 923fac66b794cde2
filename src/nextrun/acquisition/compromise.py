"""`weight`: one place on the Pareto front, where the goals' weighted shortfalls are equal (Chebyshev).

A shortfall is the share of the way from a goal's best value on the front to its worst.
"""

import math
from dataclasses import dataclass

import numpy as np

from nextrun import tuning
from nextrun.acquisition import AcquisitionContext, chebyshev_improvement
from nextrun.arrays import Floats, Score
from nextrun.pareto import pareto_mask
from nextrun.search.regions import permitted_region
from nextrun.spec import Spec
from nextrun.surrogates import Surrogates

LEAST_SPAN = 0.1  # in standard deviations of the readings: goals that hardly conflict get no say by it


def goal_weights(spec: Spec) -> Floats | None:
    """Their sum is 1. None where there is no compromise to make.

    Runs cannot aim for a window without a set-point, so then goals with no weights count equally.
    """
    weighted = spec.aim == "window" or any(objective.weight is not None for objective in spec.objectives)
    if len(spec.objectives) < 2 or not weighted:
        return None
    weights = np.array([objective.weight or 1.0 for objective in spec.objectives])
    weights /= weights.max()
    return np.asarray(weights / weights.sum())


def needs_choice(spec: Spec) -> bool:
    """Whether there are several goals, and nothing says how to trade one for another."""
    return len(spec.objectives) > 1 and goal_weights(spec) is None


@dataclass(frozen=True, eq=False)
class Compromise:
    weights: Floats
    ideal: Floats
    span: Floats

    @classmethod
    def on(cls, front: Floats, weights: Floats) -> "Compromise":
        return cls(weights, front.min(axis=0), np.maximum(np.ptp(front, axis=0), LEAST_SPAN))

    def score(self, context: AcquisitionContext, turn: int) -> Score | None:
        """The expected fall in the loss. None on the turns that go to the whole front."""
        if turn % tuning.FRONT_EVERY == 0:
            return None
        return chebyshev_improvement(context, self.weights, (self.ideal, self.span))

    def loss(self, costs: Floats) -> Floats:
        """Of costs with a row for each objective."""
        terms = (self.weights / self.span)[:, None] * (costs - self.ideal[:, None])
        return np.asarray(terms.max(axis=0) + tuning.CHEBYSHEV_AUGMENTATION * terms.sum(axis=0))


def expected_compromise(
    surrogates: Surrogates, context: AcquisitionContext, fixed_features: Floats
) -> Compromise | None:
    """On the front that the models expect. That of the runs is too short, once they gather in one place."""
    weights = goal_weights(surrogates.spec)
    if weights is None or len(context.objectives) < len(weights):
        return None
    forecast = context.forecast(
        permitted_region(surrogates, fixed_features).sample(tuning.FRONT_SAMPLE, np.random.default_rng(0))
    )
    likely = context.log_feasible(forecast) >= math.log(tuning.LEAST_CHANCE)
    costs = np.concatenate([context.front, context.costs(forecast).T[likely]])
    costs = costs if len(costs) else context.costs(forecast).T
    return Compromise.on(costs[pareto_mask(costs)], weights) if len(costs) else None
