"""From the surrogates to the context that acquisitions score: no names, and every objective a cost."""

import math
from dataclasses import replace

import numpy as np

from nextrun import tuning
from nextrun.acquisition import AcquisitionContext, Calculated, Measured, Quantity
from nextrun.acquisition.input_noise import under_input_noise
from nextrun.arrays import Floats, Ints, Score
from nextrun.constraints import Formula
from nextrun.models import Scale, plain_scale, squared_distances
from nextrun.records import marks, sign_of
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates
from nextrun.surrogates.predictive import latent_band


def context_of(surrogates: Surrogates, fixed_features: Floats) -> tuple[AcquisitionContext, Floats]:
    """The context after the finished runs, and the points of the most promising, the best first.

    The incumbents are the done runs' posterior means, as they would be with the pinned settings.
    """
    spec, runs = surrogates.spec, surrogates.runs
    wanted = spec.objectives + tuple(outcome for outcome in spec.limits if outcome.goal is None)
    quantities = under_input_noise(surrogates, {o.name: q for o in wanted if (q := _quantity(surrogates, o))})
    count = sum(quantity.objective for quantity in quantities)
    context = AcquisitionContext(
        quantities,
        surrogates.space.features,
        _success_weight(surrogates),
        np.empty((0, count)),
        np.zeros(count),
    )

    best_first = np.argsort(surrogates.rank, kind="stable")
    believed = runs.done.copy()
    for outcome in spec.objectives:
        believed[_outliers(surrogates, outcome)] = False
    rows = best_first[runs.finished[best_first]][: tuning.MOST_INCUMBENTS * min(max(count, 1), 5)]
    points = surrogates.space.conditions.canonical(
        np.where(np.isnan(fixed_features), surrogates.points[rows], fixed_features)
    )
    if not len(rows):
        return context, points
    forecast = context.forecast(points)
    costs = context.costs(forecast).T
    met = believed[rows] & (context.log_within_limits(forecast) >= math.log(tuning.INCUMBENT_CHANCE))
    feasible = met & surrogates.space.allows(points, fixed_features)
    # Where today's file forbids every good run, a poor result is the one to beat.
    reached = costs[met].max(axis=0, keepdims=True) if met.any() and not feasible.any() else costs[feasible]
    context = replace(context, typical=_typical(surrogates, context)).reaching(reached)
    on_front = np.isin(costs[:, 0], context.front[:, 0]) if count else feasible
    as_run = on_front & (points == surrogates.points[rows]).all(axis=1)
    few = 0 < as_run.sum() <= tuning.MOST_INCUMBENTS
    if tuning.EXACT_INCUMBENTS and few and not surrogates.layout.listed and not spec.repeats:
        context = context.relative_to(forecast.x[as_run])
    order = np.argsort(~on_front, kind="stable")
    seeds = min(max(tuning.SEEDS, on_front.sum()), tuning.NEAR_POINTS)
    return context, points[order if spec.safety_limits else order[:seeds]]


def _outliers(surrogates: Surrogates, outcome: Outcome) -> Ints:
    """Their rows. A curve that is only unfinished is none, or its run would be suggested again."""
    if (curve := surrogates.curves.get(outcome.entry)) and len(curve.rows):
        return curve.outliers
    parts = (part.name for part in surrogates.spec.measured_parts(outcome.name))
    odd = (np.setdiff1d(surrogates.measured(name), surrogates.kept(name), True) for name in parts)
    return np.concatenate([np.empty(0, dtype=int), *odd])


def _typical(surrogates: Surrogates, context: AcquisitionContext) -> Floats:
    """The runs drift toward the front, so they cannot say what a poor result is."""
    if len(context.objectives) < 2:
        return context.typical
    return np.asarray(
        np.quantile(context.costs(context.forecast(_anywhere(surrogates))), tuning.POOR_QUANTILE, axis=1)
    )


def _anywhere(surrogates: Surrogates) -> Floats:
    axes = surrogates.space.axes
    points = axes.snap(axes.from_unit(np.random.default_rng(0).random((64, len(axes.low)))))
    return surrogates.space.conditions.canonical(points)


def _success_weight(surrogates: Surrogates) -> Score | None:
    """The log of the weight that the chance of a result gives to an improvement.

    The plain chance is too weak. Nothing measured in a failing region ever lowers the improvement
    expected there, while it shrinks to nothing elsewhere. So the chance is raised to a power.
    At the edge of such a region the chance stays near a half however often runs fail there, so each
    failure also holds the next runs off.
    """
    log_success = surrogates.log_success
    if log_success is None or not surrogates.runs.done.any():
        return log_success
    surest = log_success(surrogates.x[surrogates.runs.done][-tuning.MOST_BLIND_RUNS :]).max()
    stretches = [
        model.smoothness.stretch for o in surrogates.spec.modelled if (model := surrogates.model(o.name))
    ]
    stretch = np.sqrt(sum(each**2 / len(stretches) for each in stretches))
    failed = surrogates.x[surrogates.runs.failed][-tuning.MOST_BLIND_RUNS :] * stretch

    def weight(x: Floats) -> Floats:
        apart = squared_distances(x * stretch, failed) / tuning.FAILURE_REACH**2
        held_off = np.log(1e-9 - np.expm1(-apart)).sum(axis=1)
        return np.asarray(tuning.SUCCESS_POWER * np.minimum(log_success(x) - surest, 0) + held_off)

    return weight


def _quantity(surrogates: Surrogates, outcome: Outcome) -> Quantity | None:
    """None for an outcome that has not been measured yet."""
    if formula := surrogates.spec.formulas.get(outcome.name):
        return _known(surrogates, outcome, formula)
    if (model := surrogates.model(outcome.name)) is None:
        return None
    scale, quantity = model.scale, Measured(model.surrogate)
    if tuning.UNWARPED_FRONT and outcome.goal is not None and len(surrogates.spec.objectives) > 1:
        scale, quantity = replace(scale, warp=None), replace(quantity, warp=scale.warp)
    blind = surrogates.runs.failed & np.isnan(surrogates.values(outcome.name))
    if (
        tuning.MOST_BLIND_RUNS and blind.any()
    ):  # a failed run lowers σ though it measured nothing, or the search would return there
        quantity = quantity.fantasize(surrogates.x[blind][-tuning.MOST_BLIND_RUNS :])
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

    return _aimed(Calculated(latent), outcome, scale, slack=1e-6)  # exactly on its limit, a formula meets it


def _aimed(quantity: Quantity, outcome: Outcome, scale: Scale, slack: float) -> Quantity:
    low, high = latent_band(outcome, scale)
    target = float(scale.to_latent(np.array(outcome.goal))) if isinstance(outcome.goal, int | float) else None
    return replace(quantity, sign=sign_of(outcome), target=target, low=low - slack, high=high + slack)
