"""From a surrogates to the outlook that acquisitions score: no names, and every objective a cost."""

import math
from dataclasses import replace

import numpy as np

from nextrun.acquisition.outlook import Outlook, Quantity, Score
from nextrun.arrays import Floats
from nextrun.models.scaling import Scale, plain_scale
from nextrun.planner import screens
from nextrun.planner.surrogates import Surrogates, band, marks, sign_of
from nextrun.spec import Outcome
from nextrun.spec.expressions import Formula

MOST_INCUMBENTS = 300  # for each objective
MOST_BLIND_RUNS = 500
SEEDS = 10
INCUMBENT_CHANCE = 0.5
SUCCESS_POWER = 3.0
SUCCESS_FLOOR = 0.5
WALL = 10.0
TYPICAL = 0.6  # the quantile of a poor result, over the whole space


def outlook_of(surrogates: Surrogates, pins: Floats) -> tuple[Outlook, Floats]:
    """The outlook after the finished runs, and the points of the most promising, the best first.

    The incumbents are the done runs' posterior means, as they would be with the pinned settings.
    """
    spec, runs = surrogates.spec, surrogates.runs
    wanted = spec.objectives + tuple(outcome for outcome in spec.limits if outcome.goal is None)
    quantities = tuple(filter(None, (_quantity(surrogates, outcome) for outcome in wanted)))
    count = sum(quantity.objective for quantity in quantities)
    outlook = Outlook(
        quantities, surrogates.space.features, _wariness(surrogates), np.empty((0, count)), np.zeros(count)
    )

    best_first = np.argsort(surrogates.rank, kind="stable")
    rows = best_first[runs.finished[best_first]][: MOST_INCUMBENTS * min(max(count, 1), 5)]
    points = np.where(np.isnan(pins), surrogates.points[rows], pins)
    if not len(rows):
        return outlook, points
    forecast = outlook.forecast(points)
    costs = outlook.costs(forecast).T
    met = runs.done[rows] & (outlook.log_within_limits(forecast) >= math.log(INCUMBENT_CHANCE))
    feasible = met & surrogates.space.allows(points, pins)
    # Where today's file forbids every good run, a poor result is the one to beat.
    reached = costs[met].max(axis=0, keepdims=True) if met.any() and not feasible.any() else costs[feasible]
    outlook = replace(outlook, typical=_typical(surrogates, outlook)).reaching(reached)
    on_front = np.isin(costs[:, 0], outlook.front[:, 0]) if count else feasible
    as_run = on_front & (points == surrogates.points[rows]).all(axis=1)
    if as_run.any() and not surrogates.layout.listed and not spec.repeats:
        outlook = outlook.sure_of(forecast.x[as_run][:MOST_INCUMBENTS])
    order = np.argsort(~on_front, kind="stable")
    return outlook, points[order if spec.safety_limits else order[: max(SEEDS, on_front.sum())]]


def _typical(surrogates: Surrogates, outlook: Outlook) -> Floats:
    """The runs drift toward the front, so they cannot say what a poor result is."""
    if len(outlook.objectives) < 2:
        return outlook.typical
    return np.asarray(np.quantile(outlook.costs(outlook.forecast(_anywhere(surrogates))), TYPICAL, axis=1))


def _anywhere(surrogates: Surrogates) -> Floats:
    axes = surrogates.space.axes
    return axes.snap(axes.from_unit(np.random.default_rng(0).random((64, len(axes.low)))))


def _wariness(surrogates: Surrogates) -> Score | None:
    """The log of the weight that the chance of a result gives to an improvement.

    The plain chance is too weak. Nothing measured in a failing region ever lowers the improvement
    expected there, while it shrinks to nothing elsewhere. So the chance is cubed, and counts far
    more once it is under half that of the surest run.
    """
    log_success = surrogates.log_success
    if log_success is None or not surrogates.runs.done.any():
        return log_success
    surest = log_success(surrogates.x[surrogates.runs.done][-MOST_BLIND_RUNS:]).max()

    def weight(x: Floats) -> Floats:
        relative = np.minimum(log_success(x) - surest, 0)
        return np.asarray(SUCCESS_POWER * relative + WALL * np.minimum(relative - math.log(SUCCESS_FLOOR), 0))

    return weight


def _quantity(surrogates: Surrogates, outcome: Outcome) -> Quantity | None:
    """None for an outcome that has not been measured yet."""
    if formula := surrogates.spec.formulas.get(outcome.name):
        return _known(surrogates, outcome, formula)
    if (model := surrogates.model(outcome.name)) is None:
        return None
    scale, quantity = model.scale, Quantity(model.posterior, model.noise)
    if outcome.goal is not None and len(surrogates.spec.objectives) > 1:
        # A trade-off is between the outcomes as they are, not as they are warped.
        scale, quantity = replace(scale, warp=None), replace(quantity, warp=scale.warp)
    if outcome.goal is not None and outcome.noise is None and surrogates.layout.listed:
        # Among distinct choices, what the model calls noise is as likely a real difference that it missed.
        quantity = replace(quantity, own_variance=model.noise)
    if outcome.goal is not None and surrogates.layout.screen:
        quantity = replace(quantity, boldness=screens.boldness(surrogates))
    blind = surrogates.runs.failed & np.isnan(surrogates.values(outcome.name))
    if blind.any():  # a failed run lowers σ though it measured nothing, or the search would return there
        quantity = quantity.given(surrogates.x[blind][-MOST_BLIND_RUNS:])
    return _aimed(quantity, outcome, scale, slack=0)


def _known(surrogates: Surrogates, outcome: Outcome, formula: Formula) -> Quantity:
    values = formula.evaluate(_anywhere(surrogates))
    scale = plain_scale(
        values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1), marks(outcome)
    )
    undefined = 1e6 * (sign_of(outcome) or 1)

    def latent(points: Floats) -> Floats:
        values = scale.to_latent(formula.evaluate(points))
        return np.where(np.isfinite(values), values.clip(-1e6, 1e6), undefined)

    return _aimed(Quantity(latent), outcome, scale, slack=1e-6)  # exactly on its limit, a formula meets it


def _aimed(quantity: Quantity, outcome: Outcome, scale: Scale, slack: float) -> Quantity:
    low, high = scale.to_latent(band(outcome)).tolist()
    target = float(scale.to_latent(np.array(outcome.goal))) if isinstance(outcome.goal, int | float) else None
    return replace(quantity, sign=sign_of(outcome), target=target, low=low - slack, high=high + slack)
