"""Which score chooses the next run: the starting design's, or an acquisition's."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nextrun.acquisition.design import spread
from nextrun.acquisition.hypervolume import hypervolume_improvement
from nextrun.acquisition.ieci import conditional_improvement
from nextrun.acquisition.outlook import INCUMBENT_CHANCE, Outlook, Quantity, Score
from nextrun.acquisition.scalarized import chebyshev_improvement, confidence_bound, swept_weights
from nextrun.arrays import Floats
from nextrun.models.gp import Posterior
from nextrun.models.scaling import fit_scale
from nextrun.planning.belief import Belief, band, marks
from nextrun.spec import Method, Outcome

STARTING_RUNS = 5
MOST_BOXED_OBJECTIVES = 5
MOST_INCUMBENTS = 1_500
MOST_CONDITIONED = 2_000
SEEDS = 10
DESIGN_SAMPLE = 256


@dataclass(frozen=True, eq=False)
class Step:
    score: Score
    lazy: bool = False  # no score is higher than it was for the run before
    effort: float = 1.0


@dataclass(frozen=True, eq=False)
class Design:
    """Spreads runs out until there are results to learn from."""

    belief: Belief
    placed: Floats

    def step(self, pool: Floats) -> Step:
        sample = pool[:: 1 + len(pool) // DESIGN_SAMPLE] if len(pool) < 2 * DESIGN_SAMPLE else _some(pool)
        return Step(spread(self.belief.space.features, sample, self.placed[-MOST_CONDITIONED:]), effort=0)

    def given(self, points: Floats) -> "Design":
        return Design(self.belief, np.concatenate([self.placed, points]))


def _some(pool: Floats) -> Floats:
    return pool[np.random.default_rng(0).integers(len(pool), size=DESIGN_SAMPLE)]


@dataclass(frozen=True, eq=False)
class Guided:
    """Chooses runs by what the models expect of them."""

    outlook: Outlook
    method: Method
    turn: int
    had_front: bool = True

    def step(self, pool: Floats) -> Step:
        outlook, name = self.outlook, self.method.acquisition
        if not len(outlook.front):
            return Step(lambda points: outlook.log_feasible(outlook.forecast(points)))
        count = len(outlook.objectives)
        if name in ("ucb", "weighted_sum"):
            return Step(confidence_bound(outlook, swept_weights(count, self.turn), self.method.explore))
        if name == "ieci" and count == 1 and isinstance(outlook.objectives[0].source, Posterior):
            return Step(conditional_improvement(outlook, pool))
        boxed = count == 1 or name == "ehvi" or (name != "parego" and count <= MOST_BOXED_OBJECTIVES)
        if boxed and (score := hypervolume_improvement(outlook)):
            return Step(score, lazy=self.had_front)
        return Step(chebyshev_improvement(outlook, swept_weights(count, self.turn)))

    def given(self, points: Floats) -> "Guided":
        return Guided(
            self.outlook.given(points), self.method, self.turn + len(points), len(self.outlook.front) > 0
        )


Strategy = Design | Guided


def strategy_for(belief: Belief, pins: Floats) -> tuple[Strategy, Floats]:
    """The strategy, with pending runs accounted for, and the best runs' points to search near."""
    runs, wanted = belief.runs, belief.spec.objectives + belief.spec.limits
    counts = [len(belief.measured(outcome.name)) for outcome in wanted if outcome.formula is None]
    enough = max(counts, default=math.inf) >= (1 if belief.spec.safety_limits else 2)
    started = runs.finished.sum() >= STARTING_RUNS or not counts or belief.spec.safety_limits
    if not (wanted and enough and started):
        return Design(belief, belief.points[runs.finished | runs.pending]), belief.points[:0]
    outlook, seeds = outlook_of(belief, pins)
    strategy = Guided(outlook, belief.spec.method, int(runs.finished.sum()))
    if runs.pending.any():
        strategy = strategy.given(belief.points[runs.pending][-MOST_CONDITIONED:])
    return strategy, seeds


def outlook_of(belief: Belief, pins: Floats) -> tuple[Outlook, Floats]:
    """The outlook after the finished runs, and their points in order of promise.

    The incumbents are the done runs' posterior means, as they would be with the pinned settings.
    """
    spec, runs = belief.spec, belief.runs
    wanted = spec.objectives + tuple(outcome for outcome in spec.limits if outcome.goal is None)
    quantities = tuple(filter(None, (_quantity(belief, outcome) for outcome in wanted)))
    count = sum(quantity.objective for quantity in quantities)
    outlook = Outlook(
        quantities, belief.space.features, belief.log_success, np.empty((0, count)), np.zeros(count)
    )

    best_first = np.argsort(belief.rank, kind="stable")
    rows = best_first[runs.finished[best_first]][: MOST_INCUMBENTS if count > 1 else MOST_INCUMBENTS // 5]
    points = np.where(np.isnan(pins), belief.points[rows], pins)
    forecast = outlook.forecast(points)
    costs, log_chance = outlook.costs(forecast).T, outlook.log_within_limits(forecast)
    axes = belief.space.axes
    allowed = ((points >= axes.low) & (points <= axes.high) | ~np.isnan(pins)).all(axis=1)
    feasible = (
        runs.done[rows]
        & allowed
        & belief.space.obeys_rules(points)
        & (log_chance >= math.log(INCUMBENT_CHANCE))
    )
    if len(rows):
        outlook = replace(outlook, typical=np.median(costs, axis=0)).reaching(costs[feasible])
    on_front = (costs[:, None] == outlook.front[None, :200]).all(axis=2).any(axis=1)
    order = np.argsort(~on_front, kind="stable")
    seeds = points[order[: max(SEEDS, on_front.sum())] if not spec.safety_limits else order]
    return _without_blind_spots(belief, outlook, wanted), seeds


def _without_blind_spots(belief: Belief, outlook: Outlook, wanted: tuple[Outcome, ...]) -> Outlook:
    """A failed run lowers σ where it was tried though it measured nothing, or the search would return there."""
    modelled = [outcome for outcome in wanted if outcome.formula is not None or belief.model(outcome.name)]
    quantities = []
    for outcome, quantity in zip(modelled, outlook.quantities, strict=True):
        blind = belief.runs.failed & np.isnan(belief.values(outcome.name))
        quantities.append(
            quantity.given(belief.x[blind][-MOST_CONDITIONED // 4 :]) if blind.any() else quantity
        )
    return replace(outlook, quantities=tuple(quantities))


def _quantity(belief: Belief, outcome: Outcome) -> Quantity | None:
    """None for an outcome that has not been measured yet."""
    if model := belief.model(outcome.name):
        scale, quantity = model.scale, Quantity(model.posterior, model.noise)
    elif formula := belief.spec.formulas.get(outcome.name):
        axes = belief.space.axes
        anywhere = axes.snap(axes.from_unit(np.random.default_rng(0).random((64, len(axes.low)))))
        values = formula.evaluate(anywhere)
        scale = fit_scale(
            np.append(values[np.isfinite(values)], [] if np.isfinite(values).any() else 0.0),
            marks(outcome),
            None,
        )
        undefined = -1e6 if outcome.goal == "max" else 1e6
        quantity = Quantity(
            lambda points: np.nan_to_num(scale.to_latent(formula.evaluate(points)), nan=undefined).clip(
                -1e6, 1e6
            )
        )
    else:
        return None
    if isinstance(outcome.goal, int | float):
        quantity = replace(quantity, target=float(scale.to_latent(np.array(outcome.goal))))
    elif outcome.goal is not None:
        quantity = replace(quantity, sign=1.0 if outcome.goal == "min" else -1.0)
    low, high = scale.to_latent(band(outcome)).tolist()
    slack = 0.0 if model else 1e-6  # a formula that is exactly on its limit meets it
    return replace(quantity, low=low - slack, high=high + slack)
