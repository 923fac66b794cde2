"""Which score chooses the next run: the starting design's, or an acquisition's."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nextrun.acquisition import experience
from nextrun.acquisition.circumstances import Circumstances
from nextrun.acquisition.design import log_novelty, spread
from nextrun.acquisition.hypervolume import hypervolume_improvement
from nextrun.acquisition.ieci import conditional_improvement
from nextrun.acquisition.improvement import expected_improvement
from nextrun.acquisition.outlook import Outlook, Score
from nextrun.acquisition.scalarized import chebyshev_improvement, confidence_bound, swept_weights
from nextrun.arrays import Floats
from nextrun.models.gp import Posterior
from nextrun.planner import screens
from nextrun.planner.outlooks import outlook_of
from nextrun.planner.surrogates import Surrogates
from nextrun.spec import Method

STARTING_RUNS = 5
DESIGN_SAMPLE = 200
SCREEN_PUSH = 1.25  # a number must vary widely to show beside the differences between levels
MOST_BOXED_OBJECTIVES = 5
MOST_CONDITIONED = 2_000
MOST_AVOIDED = 300
SURPRISE = 6e-3
SURPRISE_DECAY = 0.4  # with each further dimension, a run is less likely to hit a hidden feature
MOST_SURPRISING_WIDTH = 6


@dataclass(frozen=True, eq=False)
class Step:
    score: Score
    lazy: bool = False  # no score is higher than it was for the run before
    effort: float = 1.0


@dataclass(frozen=True, eq=False)
class Design:
    """Spreads runs out until there are results to learn from."""

    surrogates: Surrogates
    placed: Floats

    def step(self, pool: Floats) -> Step:
        features = self.surrogates.space.features.undescribed  # or typical levels would always go first
        sample = np.random.default_rng(0).choice(
            len(pool), min(DESIGN_SAMPLE, 1 + len(pool) // 3), replace=False
        )
        region, placed = features(pool[sample]), features(self.placed[-MOST_CONDITIONED:])
        push = SCREEN_PUSH if self.surrogates.layout.screen else 1
        return Step(lambda points: spread(features(points), region, placed, push), effort=0)

    def given(self, points: Floats) -> "Design":
        return Design(self.surrogates, np.concatenate([self.placed, points]))


@dataclass(frozen=True, eq=False)
class Guided:
    """Chooses runs by what the models expect of them."""

    outlook: Outlook
    method: Method
    turn: int
    tried: Floats | None  # features of the runs made and planned; None keeps to the models' advice
    had_front: bool  # before any run was planned
    curious: bool  # whether a converged campaign may look for surprises
    circumstances: Circumstances | None  # where experience applies
    screen: float  # as in the layout
    planned: int = 0

    @property
    def planned_x(self) -> Floats:
        assert self.tried is not None
        return self.tried[len(self.tried) - min(self.planned, MOST_AVOIDED) :]

    @property
    def corrected(self) -> bool:
        return self.circumstances is not None and self.planned < experience.MOST_PLANNED

    def step(self, pool: Floats) -> Step:
        step = self._acquisition(pool)
        if self.had_front or self.tried is None or not self.planned:
            return step
        # A planned run makes its neighbours surer to be feasible, so they need holding off.
        planned, features = self.planned_x, self.outlook.features
        return Step(lambda points: step.score(points) + 2 * log_novelty(features(points), planned))

    def _acquisition(self, pool: Floats) -> Step:
        outlook, name, count = self.outlook, self.method.acquisition, len(self.outlook.objectives)
        if not len(outlook.front):
            return Step(lambda points: outlook.log_feasible(outlook.forecast(points)))
        if name in ("ucb", "weighted_sum"):
            return Step(confidence_bound(outlook, swept_weights(count, self.turn), self.method.explore))
        if name == "ieci" and count == 1 and isinstance(outlook.objectives[0].source, Posterior):
            return Step(conditional_improvement(outlook, pool, self._surprise()))
        if count == 1:
            return self._improvement()
        boxed = name == "ehvi" or (name != "parego" and count <= MOST_BOXED_OBJECTIVES)
        if boxed and (score := hypervolume_improvement(outlook)):
            return Step(score, lazy=self.had_front)
        return Step(chebyshev_improvement(outlook, swept_weights(count, self.turn)))

    def _improvement(self) -> Step:
        outlook, surprise, correction, stale = self.outlook, self._surprise(), None, False
        if self.screen:
            outlook = screens.for_next_run(outlook, self.screen, self.planned)
            stale = self.planned < len(screens.PORTFOLIO)
        elif self.circumstances:
            if self.corrected:
                correction = experience.correction(self.circumstances, outlook, self.planned_x)
            # Corrected scores do not only fall, so the first plain step must replace them too.
            stale = self.planned <= experience.MOST_PLANNED
        lazy = self.had_front and not surprise and not stale
        return Step(expected_improvement(outlook, surprise, correction), lazy)

    def given(self, points: Floats) -> "Guided":
        x = self.outlook.features(points)
        return replace(
            self,
            outlook=self.outlook.given(points),
            turn=self.turn + len(points),
            tried=None if self.tried is None else np.concatenate([self.tried, x]),
            planned=self.planned + len(points),
        )

    def _surprise(self) -> Score | None:
        """The gain that a model may have missed between the runs, which decides once little else is expected.

        Every other run does without it, to go on refining. So do runs that close in on a limit.
        """
        tried, limited = self.tried, any(quantity.limited for quantity in self.outlook.quantities)
        if tried is None or not self.curious or self.turn % 2 or limited:
            return None
        count, width = tried.shape
        if not 0 < count <= MOST_AVOIDED or width > MOST_SURPRISING_WIDTH:
            return None
        log_size = math.log(SURPRISE * SURPRISE_DECAY ** (width - 1)) + math.log(count) / width
        return lambda x: log_size + log_novelty(x, tried)


Strategy = Design | Guided


def strategy_for(surrogates: Surrogates, pins: Floats) -> tuple[Strategy, Floats]:
    """The strategy, with pending runs accounted for, and the best runs' points to search near."""
    runs = surrogates.runs
    if not _can_learn(surrogates):
        return Design(surrogates, surrogates.points[runs.finished | runs.pending]), surrogates.points[:0]
    outlook, seeds = outlook_of(surrogates, pins)
    strategy = guided_by(surrogates, outlook, pins, surrogates.spec.method)
    if runs.pending.any():
        strategy = strategy.given(surrogates.points[runs.pending][-MOST_CONDITIONED:])
    return strategy, seeds


def guided_by(surrogates: Surrogates, outlook: Outlook, pins: Floats, method: Method) -> Guided:
    """The strategy after the finished runs."""
    finished, spec, has_front = surrogates.runs.finished, surrogates.spec, len(outlook.front) > 0
    tried = None if spec.safety_limits else surrogates.x[finished]
    # Whoever asks for repeats, or for a run under given conditions, wants the best that is known.
    curious = tried is not None and not spec.repeats and bool(np.isnan(pins).all())
    experienced = curious and has_front and method.acquisition == "auto"
    circumstances = _circumstances(surrogates, outlook, pins) if experienced else None
    return Guided(
        outlook,
        method,
        int(finished.sum()),
        tried,
        has_front,
        curious,
        circumstances,
        surrogates.layout.screen,
    )


def _circumstances(surrogates: Surrogates, outlook: Outlook, pins: Floats) -> Circumstances | None:
    """None for a campaign unlike those that the correction was learnt on. On tables it gained nothing."""
    spec, runs = surrogates.spec, surrogates.runs
    shared = any(parameter.per_batch for parameter in spec.parameters)
    if len(spec.objectives) != 1 or shared or surrogates.layout.listed:
        return None
    if runs.failed.any() or runs.finished.sum() > experience.MOST_RUNS:
        return None
    name, sign = spec.objectives[0].name, outlook.objectives[0].sign
    if not sign or (model := surrogates.model(name)) is None:
        return None
    rows = surrogates.measured(name)
    leader = int(surrogates.rank[rows].argmin())
    allowed = surrogates.space.allows(surrogates.points[rows[[leader]]], pins)[0]
    return Circumstances(model, sign, leader) if allowed else None


def _can_learn(surrogates: Surrogates) -> bool:
    """Safe mode has no starting design, and formulas need none."""
    spec = surrogates.spec
    counts = [len(surrogates.measured(o.name)) for o in spec.objectives + spec.limits if o.formula is None]
    if spec.safety_limits or not counts:
        return True
    return max(counts) >= 2 and int(surrogates.runs.finished.sum()) >= STARTING_RUNS
