"""The warm-start design: most of a campaign's first runs go where its head start expects the best."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from nextrun import tuning as general
from nextrun.acquisition import (
    AcquisitionContext,
    chebyshev_improvement,
    hypervolume_improvement,
    log_novelty,
    spread,
    swept_weights,
)
from nextrun.acquisition.from_surrogates import context_of
from nextrun.arrays import Floats, Score
from nextrun.models import OutcomeModel, model_before_runs
from nextrun.models.head_start_selection import height_odds
from nextrun.models.transfer import tuning
from nextrun.surrogates import Surrogates

POOR = 3.0  # standard deviations below a typical run: against this, only the expected value counts


class _BeforeRuns(Surrogates):
    """The models that the head starts alone give. None of the runs is finished."""

    def _fitted(self, name: str) -> OutcomeModel | None:
        return model_before_runs(request) if (request := self.fit_request(name)).signed_starts else None


@dataclass(frozen=True, eq=False)
class WarmStart:
    surrogates: Surrogates
    context: AcquisitionContext
    seeds: Floats  # points to search near

    def score(self, placed: Floats) -> Score | None:
        """For the run after these. None where that one should be spread out as if nothing were known."""
        context, turn, starts = self.context, len(placed), self.surrogates.head_starts
        if not turn and starts.guessed.any() and not (starts.sources or self.surrogates.spec.expectations):
            curve, count = starts.peak
            return lambda points: np.log(curve(context.features(points), np.zeros((1, count)))[0] + 1e-300)
        informed = any(quantity.modelled for quantity in context.quantities)
        by_formula = self.surrogates.spec.expectations and not starts.sources
        every = tuning.FORMULA_SPREAD_EVERY if by_formula else tuning.SPREAD_EVERY
        if not informed:
            return None
        if (turn + 1) % every == 0 or self._let_down:
            return self._central(placed) if turn == (1 if self._let_down else every - 1) else None
        gain, numeric = self._gain(placed[-general.MOST_AVOIDED :], turn), self.surrogates.layout.numeric
        cost = 12 * numeric / len(starts.guessed)
        cost *= tuning.EDGE_COST if starts.sources else tuning.CURVE_EDGE_COST
        return lambda points: gain(points) - context.features(points) ** 2 @ cost

    @cached_property
    def _let_down(self) -> bool:
        return promise_odds(self.surrogates) < -tuning.PROMISE_ODDS

    def _central(self, placed: Floats) -> Score | None:
        """Where a cold start begins. To balance runs that crowd in one corner, a design goes to the other."""
        space = self.surrogates.space
        if space.axes.categorical.all():
            return None
        features = space.features.undescribed
        region, tried = features(self.surrogates.head_starts.sample), features(placed)

        def score(points: Floats) -> Floats:
            x = features(points)
            return spread(x, region, tried[:0]) + tuning.APART * log_novelty(x, tried) + self.shunned(points)

        return score

    def _gain(self, placed: Floats, turn: int) -> Score:
        context = self.context.fantasize(placed) if turn else self.context
        if not (count := len(context.objectives)):
            return partial(_feasible_and_new, context, context.features(placed))
        if count == 1:
            return partial(_plain_improvement, context)
        boxed = hypervolume_improvement(context, None) if count <= general.MOST_BOXED_OBJECTIVES else None
        return boxed or chebyshev_improvement(context, swept_weights(count, turn))

    def shunned(self, points: Floats) -> Floats:
        """Runs that are spread out still keep away from where the sources' failed."""
        chance = self.context.log_success
        return tuning.SHUNNING * chance(self.context.features(points)) if chance else np.zeros(len(points))


def _feasible_and_new(context: AcquisitionContext, placed: Floats, points: Floats) -> Floats:
    forecast = context.forecast(points)
    return context.log_feasible(forecast) + general.HOLDING_OFF * log_novelty(forecast.x, placed)


def _plain_improvement(context: AcquisitionContext, points: Floats) -> Floats:
    """With nothing measured, a run is not worth less for being where the sources are sure."""
    forecast = context.forecast(points)
    gain = context.objectives[0].log_improvement(context.front[0], forecast.marginals[0])
    return gain + context.log_feasible(forecast, objectives=False)


def warm_start_of(surrogates: Surrogates, fixed_features: Floats) -> WarmStart | None:
    """None with no head start, and once there are readings enough to have found it wanting."""
    starts = surrogates.head_starts
    if not starts or (_testable(surrogates) and not _followed(surrogates)):
        return None
    context = context_before_runs(surrogates, fixed_features)
    if chance := surrogates.log_success:
        context = replace(context, log_success=lambda x: general.SUCCESS_POWER * chance(x))
    seeds = np.where(np.isnan(fixed_features), starts.guess, fixed_features)[None][
        : int(starts.guessed.any())
    ]
    if context.objectives:
        typical = np.median(context.costs(context.forecast(starts.sample)), axis=1)
        context = replace(context, typical=typical).reaching(typical[None] + POOR * (len(typical) == 1))
    return WarmStart(surrogates, context, seeds)


def context_before_runs(surrogates: Surrogates, fixed_features: Floats) -> AcquisitionContext:
    """What the head starts alone expect, as if no run had been made."""
    spec, runs = surrogates.spec, surrogates.runs
    unrun = replace(runs, status=np.full(len(runs), "cancelled"))
    before = _BeforeRuns(spec, unrun, surrogates.focus)
    # A guess says where the best is and not how good, so it cannot be held against a limit.
    outcomes = tuple(
        outcome.model_copy(update={"min": None, "max": None})
        if any(_unscaled(before, part.name) for part in spec.measured_parts(outcome.name))
        else outcome
        for outcome in spec.outcomes
    )
    if outcomes != spec.outcomes:
        before = _BeforeRuns(replace(spec, outcomes=outcomes), unrun, surrogates.focus)
    return replace(context_of(before, fixed_features)[0], features=surrogates.space.features)


def _unscaled(before: Surrogates, name: str) -> bool:
    return (model := before.model(name)) is not None and not any(start.scale for start in model.head_starts)


def starting_runs(surrogates: Surrogates) -> int:
    """How many must have finished before the models choose. Runs that crowd teach a cold model little."""
    if not surrogates.head_starts or not _testable(surrogates):
        return general.STARTING_RUNS
    if _followed(surrogates):
        return tuning.STARTING_RUNS
    return (
        tuning.UNAIDED_STARTING_RUNS if any(surrogates.head_starts.offers.values()) else general.STARTING_RUNS
    )


def promise_odds(surrogates: Surrogates) -> float:
    """The log odds that the readings are as good as the head starts promised, and not just typical."""
    return sum(height_odds(surrogates.fit_request(outcome.name)) for outcome in surrogates.spec.modelled)


def _testable(surrogates: Surrogates) -> bool:
    return any(len(surrogates.measured(o.name)) >= tuning.STARTING_RUNS for o in surrogates.spec.modelled)


def _followed(surrogates: Surrogates) -> bool:
    return any((model := surrogates.model(o.name)) and model.head_starts for o in surrogates.spec.modelled)
