"""Looking for a peak that the head start does not know of, once its own has little left to give.

A head start leads straight to its peak. If that one is real but not the highest, no run elsewhere is expected
to beat it, and expected improvement stays there. So the rest of the space gets a cold campaign, with a model
and a best run of its own, like a restart of a trust region (Eriksson et al. 2019).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from itertools import pairwise

import numpy as np

from nextrun.acquisition import AcquisitionContext, expected_improvement
from nextrun.arrays import Bools, Floats
from nextrun.models.transfer import tuning
from nextrun.planner.strategy import ModelBased, Step, Strategy, strategy_for
from nextrun.planner.warm_start import context_before_runs
from nextrun.surrogates import Surrogates

BARRED = 1e3  # taken off a log score: such a point is chosen only where there is no other


@dataclass(frozen=True, eq=False, kw_only=True)
class WithColdSearch(ModelBased):
    """Gives a run to the cold campaign where that expects far more gain than the campaign itself does."""

    cold: Strategy
    barred: Callable[[Floats], Bools]  # the points that the cold campaign keeps out of

    def step(self, pool: Floats) -> Step:
        ours = _log_gain(self.context, pool) - math.log(tuning.OTHER_PEAK_CHANCE)
        if ours < tuning.COLD_GAIN and len(rest := pool[~self.barred(pool)]):
            context = self.cold.context if isinstance(self.cold, ModelBased) else None
            if context is None or not len(context.front) or ours < _log_gain(context, rest):
                step = self.cold.step(rest)
                return Step(
                    lambda points: step.score(points) - BARRED * self.barred(points), effort=step.effort
                )
        return replace(super().step(pool), lazy=False)

    def fantasize(self, points: Floats) -> ModelBased:
        rest = points[~self.barred(points)]
        return ModelBased.fantasize(
            replace(self, cold=self.cold.fantasize(rest)) if len(rest) else self, points
        )


def with_cold_search(
    surrogates: Surrogates, fixed_features: Floats, strategy: Strategy, seeds: Floats
) -> tuple[Strategy, Floats]:
    """The strategy and the points to search near, with a cold campaign if a head start led to the best run.

    That takes one goal and the default method. Cheap runs and other levels of a context get none.
    """
    spec, runs = surrogates.spec, surrogates.runs
    if not (surrogates.head_starts and isinstance(strategy, ModelBased) and strategy.exploring):
        return strategy, seeds
    plain = spec.method.acquisition == "auto" and not (strategy.widening or surrogates.focus)
    if not (plain and len(spec.objectives) == 1 and len(strategy.context.front) and len(seeds)):
        return strategy, seeds
    promised = _promised_region(surrogates, fixed_features)
    if promised is None or not promised(seeds[:1])[0]:
        return strategy, seeds

    def barred(points: Floats) -> Bools:
        """The cold campaign knows of no failures but its own."""
        if (log_success := surrogates.log_success) is None:
            return promised(points)
        return promised(points) | (log_success(surrogates.space.features(points)) < math.log(0.5))

    unguessed = tuple(parameter.model_copy(update={"guess": None}) for parameter in spec.parameters)
    elsewhere = Surrogates(
        replace(spec, parameters=unguessed, related={}, expectations={}),
        replace(runs, status=np.where(promised(surrogates.points), "cancelled", runs.status)),
    )
    cold, near = strategy_for(elsewhere, fixed_features)
    same = {field.name: getattr(strategy, field.name) for field in fields(strategy)}
    return WithColdSearch(**same, cold=cold, barred=barred), np.concatenate([seeds, near])


def _promised_region(surrogates: Surrogates, fixed_features: Floats) -> Callable[[Floats], Bools] | None:
    """A test of whether points are among the best by the head starts alone; None if they have no view."""
    before = context_before_runs(surrogates, fixed_features)
    if not (before.objectives and (goal := before.objectives[0]).modelled):
        return None

    def cost(points: Floats) -> Floats:
        return goal.cost(goal.mean(points, before.features(points)))

    best_first = np.argsort(surrogates.rank, kind="stable")
    made = cost(surrogates.points[best_first[surrogates.runs.done[best_first]]])
    # Where the best run outside lies at the rim, the cold campaign is climbing the same peak, so it widens.
    edges = np.quantile(cost(surrogates.head_starts.sample), tuning.PROMISED_SHARES)
    edge = next((edge for edge, rim in pairwise(edges) if (made[made > edge][:1] > rim).all()), edges[-1])
    return lambda points: cost(points) <= edge


def _log_gain(context: AcquisitionContext, points: Floats) -> float:
    """The most improvement that any of the points is expected to give, in its model's standard deviations."""
    return float(expected_improvement(context)(points).max())
