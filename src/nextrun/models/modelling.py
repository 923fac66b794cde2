"""From an outcome's readings to its model: the likeliest account, as far as the runs identify it."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools
from nextrun.models.drift_forecast import DriftForecast, drift_forecast
from nextrun.models.gp import GaussianProcess, exact_posterior, sparse_posterior
from nextrun.models.guarded import WithinPossible, WithSuspects
from nextrun.models.head_start_selection import before_runs, weighed
from nextrun.models.hypotheses import Hypothesis, Task
from nextrun.models.observations import Observations
from nextrun.models.outcome import OutcomeModel
from nextrun.models.outliers import contradicted, outliers_of
from nextrun.models.prior import inflation
from nextrun.models.propagation import propagate
from nextrun.models.selection import likeliest, with_drift
from nextrun.models.surrogate import Surrogate
from nextrun.models.time_effects import identified, offsets_of, time_effects
from nextrun.models.transfer.head_start import HeadStart, InformedKernel


def model_outcome(task: Task) -> OutcomeModel:
    if task.feared:
        return _for_safety(task)
    account, odds, head_start_odds = weighed(task)
    hypothesis, effects = identified(account, tuple(odds[effect] for effect in account.effects))
    return replace(_model(hypothesis, account), time_effects=effects, head_start_odds=head_start_odds)


def model_before_runs(task: Task) -> OutcomeModel:
    """What the head starts alone expect, for a task with no readings."""
    hypothesis, none = before_runs(task), task.observations
    found, empty = hypothesis.fit, np.empty((0, 0))
    surrogate = GaussianProcess(none, found.kernel, found.mean, found.likelihood.noise, none.x, none.y, empty)
    smoothness, weights = hypothesis.kernel.smoothness, _head_start_weights(hypothesis)
    return OutcomeModel(
        hypothesis.scale, surrogate, smoothness, ~hypothesis.slips, none.y, head_starts=weights
    )


def _for_safety(task: Task) -> OutcomeModel:
    """Every reading counts. So does a likely drift, once it is identified or if it is toward a limit."""
    steady, (drifting, odds) = _model(likeliest(task)[0]), with_drift(task)
    forecast: Callable[[int], DriftForecast] = cache(
        partial(drift_forecast, drifting, odds, steady.surrogate)
    )
    model = steady
    if odds > 0:
        effects = time_effects(drifting, (odds,) * len(drifting.effects), tuning.SAFETY_TOLD_ODDS)
        today = forecast(0)
        toward = max((sign * today.changes).max() for sign in task.feared) > math.sqrt(today.drifting.noise)
        if toward or any(each.established for each in effects):
            model = replace(_model(drifting), smoothness=steady.smoothness)
        model = replace(model, time_effects=effects)
    return replace(model, drift=forecast)


def _model(hypothesis: Hypothesis, account: Hypothesis | None = None) -> OutcomeModel:
    """Outliers are judged by the likeliest `account`, which may have effects that are not established."""
    task, account = hypothesis.task, account or hypothesis
    hypothesis, latent = _with_stand_ins(hypothesis)
    posterior = _posterior(hypothesis, latent)
    if task.slips and not task.fitted.all() and (later := _later_slips(hypothesis, posterior)).any():
        latent = latent[~later[~hypothesis.slips]]
        hypothesis, account = (replace(each, slips=each.slips | later) for each in (hypothesis, account))
        posterior = _posterior(hypothesis, latent)
    surrogate: Surrogate = posterior
    if task.averaged:
        from nextrun.models.averaging.fitting import averaged  # which other aims need not import

        hypothesis, latent, surrogate = averaged(hypothesis, latent) or (hypothesis, latent, posterior)
    kept, scale, smoothness = ~hypothesis.slips, hypothesis.scale, hypothesis.kernel.smoothness
    every = latent if kept.all() else hypothesis.latent(np.ones_like(kept))
    offsets, y = sum(offsets_of(hypothesis, latent, every).values(), np.zeros(len(kept))), every.y.copy()
    if (inexact := ~every.exact).any():
        y[inexact] = (surrogate.mean(every.x[inexact]) + offsets[inexact]).clip(
            every.low[inexact], every.high[inexact]
        )
    y -= offsets
    outliers = [
        each._replace(mean=float(scale.to_latent(account.scale.from_latent(np.array(each.mean)))))
        for each in outliers_of(account)
    ]
    if suspects := [each.place for each in outliers if not each.established]:
        heights = y[suspects] - surrogate.mean(every.x[suspects])
        surrogate = WithSuspects.of(surrogate, smoothness.stretch, every.x[suspects], heights, latent.x)
    if np.isfinite(task.possible).any():
        surrogate = WithinPossible(surrogate, *scale.to_latent(np.array(task.possible)).tolist())
    weights = _head_start_weights(hypothesis)
    return OutcomeModel(
        scale, surrogate, smoothness, kept, y, outliers, [], bool(hypothesis.effects), weights
    )


def _head_start_weights(hypothesis: Hypothesis) -> dict[HeadStart, float]:
    if not isinstance(kernel := hypothesis.fit.kernel, InformedKernel):
        return {}
    starts = (signed.head_start for signed in kernel.weights.signed_starts)
    return dict(zip(starts, kernel.weights.expected.tolist(), strict=True))


def _posterior(hypothesis: Hypothesis, latent: Observations) -> GaussianProcess:
    kernel, mean, likelihood = hypothesis.fit.kernel, hypothesis.fit.mean, hypothesis.fit.likelihood
    if len(latent) <= tuning.EXACT_RUNS:
        posterior = exact_posterior(latent, kernel, mean, likelihood)
    else:
        today = replace(latent, y=latent.y - sum(offsets_of(hypothesis, latent, latent).values()))
        inducing = latent.representative(tuning.INDUCING_RUNS, 0.4)
        posterior = sparse_posterior(today, kernel, mean, likelihood, inducing)
    experience = len(latent) + sum(start.experience for start, _ in hypothesis.task.signed_starts)
    return replace(posterior, inflation=inflation(experience))


def _with_stand_ins(hypothesis: Hypothesis) -> tuple[Hypothesis, Observations]:
    """The first fit took each interval for its number. The second takes it for what that fit made of it."""
    kept = ~hypothesis.slips
    latent = hypothesis.latent(kept)
    if latent.exact.all():
        return hypothesis, latent
    hypothesis = hypothesis.refitted(_propagated(hypothesis, latent[hypothesis.task.fitted[kept]]))
    return hypothesis, _propagated(hypothesis, latent)


def _propagated(hypothesis: Hypothesis, latent: Observations) -> Observations:
    """A long campaign is taken in interleaved parts, each of which spans all of it."""
    y, variance = latent.y.copy(), latent.known_sd**2
    parts = 1 + len(latent) // tuning.MOST_FITTED_RUNS
    for rows in (np.arange(first, len(latent), parts) for first in range(parts)):
        part = latent[rows]
        y[rows], added = propagate(
            hypothesis.fit.mean(part.x), hypothesis.covariance(part), part.low, part.high
        )
        variance[rows] += added
    return replace(latent, y=y, known_sd=np.sqrt(variance))


def _later_slips(hypothesis: Hypothesis, surrogate: GaussianProcess) -> Bools:
    """Among the readings of a long campaign that the fit did not see."""
    (mean, sd), task = surrogate.leave_one_out(), hypothesis.task
    suspects = np.zeros_like(hypothesis.slips)
    suspects[~hypothesis.slips] = np.abs(surrogate.observations.y - mean) > tuning.LATER_SLIP_SIGMAS * sd
    suspects &= task.observations.exact & ~task.fitted
    if not suspects.any():
        return suspects
    return suspects & contradicted(replace(hypothesis, slips=hypothesis.slips | suspects))
