"""The likeliest account of real readings: with which outliers, shifts and drift, if any.

Starting from none, each round fits a few rivals and keeps the most probable. A rival is only fitted where
the residuals point to it, so clean readings cost little more than one fit.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools
from nextrun.models.candidate_model import CandidateModel, FitRequest, fit_candidate
from nextrun.models.kernels import Kernel
from nextrun.models.outliers import (
    contradicted,
    log_chance_of_outliers,
    refit_without_outliers,
    stand_apart,
    wild,
    with_other_outliers,
)
from nextrun.models.random_effects import Drift, Effect, LocalDrift, Shift, blocks_of
from nextrun.models.residuals import Residuals
from nextrun.models.scaling import spans_decades

ROUNDS = 5
SCORES = np.linspace(-4, 2, 25)  # of an effect's variance, in its prior


@lru_cache(maxsize=32)  # spares `predict` the fits that `suggest` has just made
def select_model(request: FitRequest) -> tuple[CandidateModel, dict[Effect, float]]:
    """With the log odds by which each effect was preferred to none."""
    first = _on_the_likelier_scale(request)
    request = first.request
    if len(request.observations) < tuning.FEWEST_FOR_SELECTION or not np.ptp(request.observations.y):
        return first, {}
    start = refit_without_outliers(first, wild(first)) if request.detect_outliers else None
    best, odds = _improved(start or first, cleared=first.outliers)
    # A shift can make a reading look like an outlier. Once the shift is known, that reading is cleared.
    if best.effects and best.outliers.any() and (cleared := best.outliers & ~contradicted(best)).any():
        return _improved(fit_candidate(request, best.outliers & ~cleared), cleared)
    return best, odds


@lru_cache(maxsize=16)
def with_drift(request: FitRequest) -> tuple[CandidateModel, float]:
    """For an outcome that bears on safety: the account with drift, and its log odds against no change at all.

    It has a sudden shift too where one is likely, since such an outcome cannot wait for a second reading.
    """
    steady = select_model(request)[0]
    drifting = fit_candidate(request, effects=(Drift(),), start=steady.fit.hyperparameters)
    odds = drifting.evidence - steady.evidence - tuning.SAFETY_DRIFT_COST
    for step in _likeliest_step(Residuals.of(drifting), 1, tuning.SAFETY_STEP_SIGMAS):
        shifted = fit_candidate(request, effects=(Drift(), step))
        if (rival := shifted.evidence - steady.evidence - tuning.SAFETY_STEP_COST) > max(odds, 0):
            return shifted, rival
    return drifting, odds


def _on_the_likelier_scale(request: FitRequest) -> CandidateModel:
    """Readings that stand apart have no say, or one mistake would make a logarithm seem right."""
    y = request.observations.y
    if request.log is not None or not spans_decades(y):
        return fit_candidate(request)
    apart = stand_apart(y, np.isfinite(y))
    best = max(
        (fit_candidate(replace(request, log=log), apart) for log in (False, True)), key=lambda h: h.evidence
    )
    return fit_candidate(best.request) if apart.any() else best


def _improved(best: CandidateModel, cleared: Bools) -> tuple[CandidateModel, dict[Effect, float]]:
    odds: dict[Effect, float] = {}
    for _ in range(ROUNDS):
        rival = max(_rivals(best, cleared), key=_log_probability, default=best)
        if (gain := _log_probability(rival) - _log_probability(best)) <= 0:
            break
        odds |= {effect: gain for effect in rival.effects if effect not in odds}
        best = rival
    return best, odds


def _log_probability(candidate: CandidateModel) -> float:
    steps = sum(isinstance(effect, Shift) for effect in candidate.effects)
    # Two steps close together can fit any few readings, so each one after the first costs double.
    cost = sum(map(_cost, candidate.effects)) + tuning.STEP_COST * max(steps - 1, 0)
    return candidate.evidence + log_chance_of_outliers(candidate) - cost


def _cost(effect: Effect) -> float:
    return tuning.STEP_COST if isinstance(effect, Shift) else tuning.EFFECT_COST


def _rivals(current: CandidateModel, cleared: Bools) -> Iterator[CandidateModel]:
    request = current.request
    if not (request.detect_outliers or request.detect_effects):
        return
    residuals = Residuals.of(current)
    if request.detect_outliers and (rival := with_other_outliers(current, residuals, cleared)):
        yield rival
    if not (request.detect_effects and residuals.latent.age.any() | residuals.latent.blocks.any()):
        return
    for earlier in current.effects[:-1]:  # it may only have stood in for the one that was found after it
        others = tuple(effect for effect in current.effects if effect != earlier)
        yield fit_candidate(request, current.outliers, others)
    for effect in [
        Drift(),
        LocalDrift(),
        *blocks_of(residuals.latent, request.layout),
        *_likeliest_step(residuals),
    ]:
        if effect in current.effects:
            continue
        gain, log_variance = _promise(effect.covariance(current.kernel), residuals)
        if gain < tuning.LEAST_PROMISE * _cost(effect):
            continue
        rival = _with(current, effect, log_variance)
        if isinstance(effect, Shift):  # without it, the kernel had bent toward it, which blurred its place
            for moved in set(_likeliest_step(Residuals.of(rival, without=effect))) - set(rival.effects):
                rival = _with(current, moved, log_variance)
        yield rival


def _with(current: CandidateModel, effect: Effect, log_variance: float) -> CandidateModel:
    start = {**current.fit.hyperparameters, effect.name: log_variance}
    return fit_candidate(current.request, current.outliers, (*current.effects, effect), start)


def _promise(effect: Kernel, residuals: Residuals) -> tuple[float, float]:
    """The evidence that an effect would add with the kernel held, and its log variance there.

    Its pattern is taken to act on some directions of the residuals, all with one strength.
    """
    latent, precision, weights = residuals
    pattern = effect(latent.inputs, latent.inputs)
    product = precision @ pattern
    total = max(float(product.trace()), 1e-12)
    strength = max(float(np.vdot(product, product.T)), 1e-24) / total
    centre, spread = tuning.EFFECT_PRIOR
    variances = np.exp(centre + spread * SCORES)
    grown = 1 + variances * strength
    gains = (
        weights @ pattern @ weights * variances / grown - total / strength * np.log(grown) - SCORES**2
    ) / 2
    return float(gains.max()), float(np.log(variances[gains.argmax()]))


def _likeliest_step(
    residuals: Residuals, fewest: int = tuning.FEWEST_SHIFTED, least_sigmas: float = 0
) -> list[Shift]:
    """By a score test of every place at once, with `fewest` readings on each side. Empty if there is none."""
    latent, precision, weights = residuals
    newest = np.argsort(latent.age, kind="stable")
    variances = precision[newest][:, newest].cumsum(axis=0).cumsum(axis=1).diagonal()
    sigmas = np.abs(weights[newest].cumsum()) / np.sqrt(np.maximum(variances, 1e-12))
    ages = latent.age[newest]
    places = np.flatnonzero(ages[fewest - 1 : -fewest] < ages[fewest : len(ages) - fewest + 1]) + fewest - 1
    places = places[sigmas[places] >= least_sigmas]
    return [Shift(float(ages[places[sigmas[places].argmax()]]))] if len(places) else []
