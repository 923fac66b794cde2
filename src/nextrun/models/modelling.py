"""From an outcome's readings to its model: the likeliest account, as far as the runs identify it."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools
from nextrun.models.candidate_model import CandidateModel, FitRequest
from nextrun.models.drift_forecast import DriftForecast, drift_forecast
from nextrun.models.expectation_propagation import expectation_propagation
from nextrun.models.gp import GaussianProcess, exact_posterior, sparse_posterior
from nextrun.models.head_start_selection import before_runs, select_head_starts
from nextrun.models.observations import Observations
from nextrun.models.outcome import OutcomeModel
from nextrun.models.outliers import contradicted, outliers_of
from nextrun.models.prior import inflation
from nextrun.models.selection import select_model, with_drift
from nextrun.models.surrogate import Surrogate
from nextrun.models.time_effects import identified, offsets_of, time_effects
from nextrun.models.transfer.informed_prior import HeadStart, InformedKernel
from nextrun.models.widened import WithinPossible, WithSuspectedShift, WithSuspects


def model_outcome(request: FitRequest) -> OutcomeModel:
    if request.dangerous_signs:
        return _for_safety(request)
    account, odds, head_start_odds = select_head_starts(request)
    candidate, effects = identified(account, tuple(odds[effect] for effect in account.effects))
    model = _model(candidate, account)
    if any(not each.established and each.effect.kind != "batch" for each in effects):
        shifted, scale = _model(account), model.scale
        surrogate = WithSuspectedShift(
            model.surrogate, lambda x: scale.to_latent(shifted.scale.from_latent(shifted.surrogate.mean(x)))
        )
        model = replace(model, surrogate=surrogate)
    return replace(model, time_effects=effects, head_start_odds=head_start_odds)


def model_before_runs(request: FitRequest) -> OutcomeModel:
    """What the head starts alone expect, for a request with no readings."""
    candidate, none = before_runs(request), request.observations
    found, empty = candidate.fit, np.empty((0, 0))
    surrogate = GaussianProcess(none, found.kernel, found.mean, found.likelihood.noise, none.x, none.y, empty)
    smoothness, weights = candidate.kernel.smoothness, _head_start_weights(candidate)
    return OutcomeModel(
        candidate.scale, surrogate, smoothness, ~candidate.outliers, none.y, head_starts=weights
    )


def _for_safety(request: FitRequest) -> OutcomeModel:
    """Every reading counts. So does a likely drift, once it is identified or if it is toward a limit."""
    steady, (drifting, odds) = _model(select_model(request)[0]), with_drift(request)
    forecast: Callable[[int], DriftForecast] = cache(
        partial(drift_forecast, drifting, odds, steady.surrogate)
    )
    model = steady
    if odds > 0:
        effects = time_effects(drifting, (odds,) * len(drifting.effects), tuning.SAFETY_TOLD_ODDS)
        today = forecast(0)
        toward = max((sign * today.changes).max() for sign in request.dangerous_signs) > math.sqrt(
            today.drifting.noise
        )
        if toward or any(each.established for each in effects):
            model = replace(_model(drifting), smoothness=steady.smoothness)
        model = replace(model, time_effects=effects)
    return replace(model, drift=forecast)


def _model(candidate: CandidateModel, account: CandidateModel | None = None) -> OutcomeModel:
    """Outliers are judged by the likeliest `account`, which may have effects that are not established."""
    request, account = candidate.request, account or candidate
    candidate, latent = _with_stand_ins(candidate)
    posterior = _posterior(candidate, latent)
    if (
        request.detect_outliers
        and not request.fitted.all()
        and (later := _later_outliers(candidate, posterior)).any()
    ):
        latent = latent[~later[~candidate.outliers]]
        candidate, account = (replace(each, outliers=each.outliers | later) for each in (candidate, account))
        posterior = _posterior(candidate, latent)
    surrogate: Surrogate = posterior
    if request.averaged:
        from nextrun.models.averaging.fitting import averaged  # which other aims need not import

        candidate, latent, surrogate = averaged(candidate, latent) or (candidate, latent, posterior)
    kept, scale, smoothness = ~candidate.outliers, candidate.scale, candidate.kernel.smoothness
    every = latent if kept.all() else candidate.latent(np.ones_like(kept))
    offsets, y = sum(offsets_of(candidate, latent, every).values(), np.zeros(len(kept))), every.y.copy()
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
    if np.isfinite(request.possible).any():
        surrogate = WithinPossible(surrogate, *scale.to_latent(np.array(request.possible)).tolist())
    weights = _head_start_weights(candidate)
    return OutcomeModel(scale, surrogate, smoothness, kept, y, outliers, [], bool(candidate.effects), weights)


def _head_start_weights(candidate: CandidateModel) -> dict[HeadStart, float]:
    if not isinstance(kernel := candidate.fit.kernel, InformedKernel):
        return {}
    starts = (signed.head_start for signed in kernel.weights.signed_starts)
    return dict(zip(starts, kernel.weights.expected.tolist(), strict=True))


def _posterior(candidate: CandidateModel, latent: Observations) -> GaussianProcess:
    kernel, mean, likelihood = candidate.fit.kernel, candidate.fit.mean, candidate.fit.likelihood
    if len(latent) <= tuning.EXACT_RUNS:
        posterior = exact_posterior(latent, kernel, mean, likelihood)
    else:
        today = replace(latent, y=latent.y - sum(offsets_of(candidate, latent, latent).values()))
        inducing = latent.representative(tuning.INDUCING_RUNS, 0.4)
        posterior = sparse_posterior(today, kernel, mean, likelihood, inducing)
    experience = len(latent) + sum(start.experience for start, _ in candidate.request.signed_starts)
    return replace(posterior, inflation=inflation(experience))


def _with_stand_ins(candidate: CandidateModel) -> tuple[CandidateModel, Observations]:
    """The first fit took each interval for its number. The second takes it for what that fit made of it."""
    kept = ~candidate.outliers
    latent = candidate.latent(kept)
    if latent.exact.all():
        return candidate, latent
    candidate = candidate.refitted(_with_ep_sites(candidate, latent[candidate.request.fitted[kept]]))
    return candidate, _with_ep_sites(candidate, latent)


def _with_ep_sites(candidate: CandidateModel, latent: Observations) -> Observations:
    """A long campaign is taken in interleaved parts, each of which spans all of it."""
    y, variance = latent.y.copy(), latent.known_sd**2
    parts = 1 + len(latent) // tuning.MOST_FITTED_RUNS
    for rows in (np.arange(first, len(latent), parts) for first in range(parts)):
        part = latent[rows]
        y[rows], added = expectation_propagation(
            candidate.fit.mean(part.x), candidate.covariance(part), part.low, part.high
        )
        variance[rows] += added
    return replace(latent, y=y, known_sd=np.sqrt(variance))


def _later_outliers(candidate: CandidateModel, surrogate: GaussianProcess) -> Bools:
    """Among the readings of a long campaign that the fit did not see."""
    (mean, sd), request = surrogate.leave_one_out(), candidate.request
    suspects = np.zeros_like(candidate.outliers)
    suspects[~candidate.outliers] = np.abs(surrogate.observations.y - mean) > tuning.LATER_OUTLIER_SIGMAS * sd
    suspects &= request.observations.exact & ~request.fitted
    if not suspects.any():
        return suspects
    return suspects & contradicted(replace(candidate, outliers=candidate.outliers | suspects))
