"""Which score chooses the next run: the starting design's, or an acquisition's."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nextrun import tuning
from nextrun.acquisition import (
    AcquisitionContext,
    Bonus,
    Forecast,
    MetaFeatures,
    chebyshev_improvement,
    conditional_improvement,
    confidence_bound,
    expected_improvement,
    hypervolume_improvement,
    learned_ei,
    log_novelty,
    spread,
    swept_weights,
)
from nextrun.acquisition.composite import CompositeObjective, sampling_planned_runs
from nextrun.acquisition.compromise import Compromise, expected_compromise
from nextrun.acquisition.from_surrogates import context_of
from nextrun.acquisition.improvement import converged
from nextrun.arrays import Floats, Score
from nextrun.handover.window_acquisition import Widening, widening
from nextrun.planner.learned_correction import meta_features_of
from nextrun.planner.learning import Learning, learning
from nextrun.planner.warm_start import WarmStart, starting_runs, warm_start_of
from nextrun.safety import method_for
from nextrun.spec import Method
from nextrun.surrogates import Surrogates


@dataclass(frozen=True, eq=False)
class Step:
    score: Score
    lazy: bool = False  # no score is higher than it was for the run before
    effort: float = 1.0


@dataclass(frozen=True, eq=False)
class InitialDesign:
    """Spreads runs out until there are results to learn from."""

    surrogates: Surrogates
    placed: Floats
    warm_start: WarmStart | None = None  # a head start chooses most of them

    def step(self, pool: Floats) -> Step:
        if self.warm_start and (score := self.warm_start.score(self.placed)):
            return Step(score)
        every = self.surrogates.space.features.undescribed  # or typical levels would always go first
        count = min(tuning.DESIGN_SAMPLE, 1 + len(pool) // 3)
        sample = self.surrogates.space.shares.draw(pool, count, np.random.default_rng(0), repeats=True)
        # A setting that is held would put the runs of other batches far away, and draw these to the middle.
        free = np.ptp(every(pool), axis=0) > 0
        free |= not free.any()
        region, placed = every(pool[sample])[:, free], every(self.placed[-tuning.MOST_FANTASIES :])[:, free]
        shunned = self.warm_start.shunned if self.warm_start else lambda _: 0.0
        return Step(lambda points: spread(every(points)[:, free], region, placed) + shunned(points), effort=0)

    def fantasize(self, points: Floats) -> "InitialDesign":
        return replace(self, placed=np.concatenate([self.placed, points]))


@dataclass(frozen=True, eq=False)
class ModelBased:
    """Chooses runs by what the models expect of them."""

    context: AcquisitionContext
    method: Method
    turn: int
    tried: Floats | None  # features of the runs made and planned; None keeps to the models' advice
    had_front: bool  # before any run was planned
    exploring: bool  # whether a converged campaign may get the exploration bonus
    refine_first: bool  # whether the batch's first run goes without it
    meta_features: MetaFeatures | None  # where the learned correction applies
    compromise: Compromise | None = None  # where the goals have weights
    widening: Widening | None = None  # where the aim is a window, and one can be hoped for
    planned: int = 0

    @property
    def planned_x(self) -> Floats:
        assert self.tried is not None
        return self.tried[len(self.tried) - min(self.planned, tuning.MOST_AVOIDED) :]

    def step(self, pool: Floats) -> Step:
        if self.widening:
            return Step(self.widening.score)
        step = self._acquisition(pool)
        if self.had_front or self.tried is None:
            return step
        # A planned run makes its neighbours surer to be feasible, so they need holding off.
        # With limits alone, a run that has met them does too.
        others = self.planned_x if self.context.objectives else self.tried[-tuning.MOST_AVOIDED :]
        features = self.context.features
        return Step(
            lambda points: step.score(points) + tuning.HOLDING_OFF * log_novelty(features(points), others)
        )

    def _acquisition(self, pool: Floats) -> Step:
        context, name, count = self.context, self.method.acquisition, len(self.context.objectives)
        if not len(context.front):
            return Step(lambda points: context.log_feasible(context.forecast(points)))
        if name in ("ucb", "weighted_sum"):
            return Step(confidence_bound(context, swept_weights(count, self.turn), self.method.explore))
        if name == "ieci" and count == 1 and context.objectives[0].modelled:
            return Step(conditional_improvement(context, pool, self._exploration_bonus()))
        lazy = self.had_front and self.planned != 1  # the first run had none to keep away from
        if count == 1:
            bonus = self._exploration_bonus()
            return Step(expected_improvement(context, bonus, self._correction(bonus, pool)), lazy)
        if self.compromise and (score := self.compromise.score(context, self.turn)):
            return Step(score)
        lazy &= self.compromise is None
        boxed = name == "ehvi" or (name != "parego" and count <= tuning.MOST_BOXED_OBJECTIVES)
        if boxed and (score := hypervolume_improvement(context, self._exploration_bonus())):
            return Step(score, lazy)
        return Step(chebyshev_improvement(context, swept_weights(count, self.turn)))

    def _correction(self, bonus: Bonus | None, pool: Floats) -> learned_ei.Correction | None:
        """It was learnt where something is left to gain. Elsewhere it would crowd runs around the best."""
        if self.meta_features is None or (bonus and len(pool) and converged(self.context, bonus, pool)):
            return None
        return learned_ei.correction(self.meta_features, self.context, self.planned_x)

    def fantasize(self, points: Floats) -> "ModelBased":
        x = self.context.features(points)
        return replace(
            self,
            context=self.context.fantasize(points),
            widening=self.widening and self.widening.fantasize(points),
            turn=self.turn + len(points),
            tried=None if self.tried is None else np.concatenate([self.tried, x]),
            planned=self.planned + len(points),
        )

    def _exploration_bonus(self) -> Bonus | None:
        """The gain that a model may have missed between the runs, which decides once no other is expected.

        It keeps a batch from being near copies of its first run. Runs that are made singly take turns with
        it, so that they go on refining too. A large batch spends more and more of it near the front.
        """
        if self.tried is None or not self.exploring or (self.refine_first and not self.planned):
            return None
        tried = self.tried[-tuning.MOST_AVOIDED :]
        count, width = max(len(tried), 1), tried.shape[1]
        log_size = math.log(tuning.EXPLORATION_BONUS * count ** (1 / width) / width**2 + 1e-300)
        context, focus = self.context, min(self.planned // tuning.FOCUSING_RUNS, tuning.MOST_FOCUS)

        def bonus(forecast: Forecast) -> Floats:
            behind = np.minimum(context.lead(forecast), 0) if focus else 0
            total = log_size + log_novelty(forecast.x, tried) + focus * behind
            if isinstance(
                goal := context.objectives[0], CompositeObjective
            ):  # a surprise can only be in its parts
                total += goal.log_reachable(context.lead(forecast), forecast.marginals[0])
            return total

        return bonus


@dataclass(frozen=True, eq=False)
class OptimalDesign:
    """Chooses the runs that teach most."""

    learning: Learning

    def step(self, pool: Floats) -> Step:
        return Step(self.learning.score)

    def fantasize(self, points: Floats) -> "OptimalDesign":
        return OptimalDesign(self.learning.fantasize(points))


Strategy = InitialDesign | ModelBased | OptimalDesign


def strategy_for(surrogates: Surrogates, fixed_features: Floats, size: int = 1) -> tuple[Strategy, Floats]:
    """The strategy, with pending runs accounted for, and the best runs' points to search near."""
    runs = surrogates.runs
    if surrogates.spec.aim == "learn":
        near = surrogates.points[runs.done & bool(surrogates.spec.safety_limits)][::-1]
        return OptimalDesign(learning(surrogates, fixed_features, size)), near[: tuning.MOST_INCUMBENTS]
    if not can_learn(surrogates):
        placed, warm_start = (
            surrogates.points[runs.finished | runs.pending],
            warm_start_of(surrogates, fixed_features),
        )
        return InitialDesign(surrogates, placed, warm_start), warm_start.seeds if warm_start else placed[:0]
    context, seeds = context_of(surrogates, fixed_features)
    strategy = model_based(surrogates, context, fixed_features, surrogates.spec.method)
    if strategy.widening:
        seeds = np.concatenate([seeds, strategy.widening.references])
    if runs.pending.any():
        strategy = strategy.fantasize(surrogates.points[runs.pending][-tuning.MOST_FANTASIES :])
    return strategy, seeds


def model_based(
    surrogates: Surrogates, context: AcquisitionContext, fixed_features: Floats, method: Method
) -> ModelBased:
    """The strategy after the finished runs."""
    finished, spec, has_front = surrogates.runs.finished, surrogates.spec, len(context.front) > 0
    method = method_for(spec, method)
    tried = None if spec.safety_limits else surrogates.x[finished]
    # Whoever asks for repeats, or for a run under given conditions, wants the best that is known.
    conditions = np.delete(fixed_features, [spec.fidelity.column] if spec.fidelity else [])
    exploring = tried is not None and not spec.repeats and bool(np.isnan(conditions).all())
    corrected = exploring and has_front and len(spec.objectives) == 1 and method.acquisition == "auto"
    meta_features = meta_features_of(surrogates, context) if corrected else None
    batches = surrogates.runs.batch[finished]
    in_batches = len(set(batches[-2:])) == 1
    improving = method.acquisition in ("auto", "ei", "ehvi")
    return ModelBased(
        sampling_planned_runs(context, surrogates, fixed_features) if improving else context,
        method,
        int(finished.sum()),
        tried,
        has_front,
        exploring,
        in_batches or len(batches) % 2 == 1,
        meta_features,
        expected_compromise(surrogates, context, fixed_features),
        widening(surrogates, context, fixed_features) if spec.aim == "window" else None,
    )


def can_learn(surrogates: Surrogates) -> bool:
    """Whether the starting design is over. Safe mode has none, and formulas of the settings need none.

    A goal or limit with no result yet holds nothing up, as long as another has results.
    """
    spec = surrogates.spec
    if spec.safety_limits or not spec.modelled:
        return True
    twice = (
        o for o in spec.steering for p in spec.measured_parts(o.name) if len(surrogates.measured(p.name)) > 1
    )
    composed = min((len(spec.measured_parts(o.name)) for o in spec.objectives), default=0) > 1
    needed = tuning.FORMULA_STARTING_RUNS if composed and not surrogates.head_starts else None
    enough = int(surrogates.runs.finished.sum()) >= (needed or starting_runs(surrogates))
    return enough and any(surrogates.model(outcome.name) for outcome in twice)
