"""What the runs have made of each head start, for the user to read."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from nextrun.arrays import Floats
from nextrun.models import FitRequest, OutcomeModel, one_blas_thread, plain_scale
from nextrun.models.candidate_model import fit_candidate
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.transfer import tuning
from nextrun.models.transfer.multi_task import SourceModel
from nextrun.models.transfer.parametric import fit_constants
from nextrun.surrogates import Surrogates
from nextrun.surrogates.predictive import Z90
from nextrun.transfer.expected import constants_at, expected_values
from nextrun.transfer.head_starts import Offer

Kind = Literal["related", "level", "guess", "formula"]
Standing = Literal["untested", "followed", "reversed", "ignored"]

LEAST_AGREEMENT = 0.3


class Diagnostic(NamedTuple):
    """What the runs have made of one head start, for one outcome."""

    outcome: str
    name: str
    kind: Kind
    runs: int  # its readings of the outcome
    verdict: Standing
    agreement: float  # the correlation of what it would read with our forecasts; NaN before any


class FittedConstant(NamedTuple):
    name: str
    value: float
    low: float  # of a 90% interval
    high: float


def diagnostics(surrogates: Surrogates) -> list[Diagnostic]:
    """One for each outcome with a goal or a limit, and each head start that bears on it."""
    found, starts = [], surrogates.head_starts
    with one_blas_thread():
        for outcome in surrogates.spec.modelled if starts else ():
            readings = len(surrogates.fit_request(outcome.name).observations)
            model = surrogates.model(outcome.name) if readings >= tuning.STARTING_RUNS else None
            ours = model.surrogate.mean(starts.anywhere) if model else None
            for offer in starts.offers.get(outcome.name, ()):
                for name, kind, runs, shape, clarity in _shapes(offer, starts.anywhere):
                    agreement = math.nan if ours is None else clarity * _correlation(shape, ours)
                    verdict = _verdict(model, offer, agreement)
                    found.append(Diagnostic(outcome.name, name, kind, runs, verdict, agreement))
    return found


def _shapes(offer: Offer, x: Floats) -> Iterator[tuple[str, Kind, int, Floats, float]]:
    if offer.kind != "sources":
        yield offer.kind, offer.kind, 0, offer.head_start.shape(x), 1.0
        return
    assert isinstance(offer.head_start, SourceModel)
    shapes, noises = offer.head_start.shapes(x).T, offer.head_start.noises
    for (source, runs), shape, noise in zip(offer.sources, shapes, noises, strict=True):
        # Mere noise is fitted as a faint copy of what the others share, so its faintness must count.
        yield source.name, source.kind, runs, shape, math.sqrt(shape.var() / (shape.var() + noise))


def _correlation(a: Floats, b: Floats) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else 0.0


def _verdict(model: OutcomeModel | None, offer: Offer, agreement: float) -> Standing:
    if model is None:
        return "untested"
    used = offer.head_start in model.head_starts
    if used and model.head_start_odds < tuning.TOLD_ODDS:
        return "untested"
    if not used or abs(agreement) < LEAST_AGREEMENT:
        return "ignored"
    return "followed" if agreement > 0 else "reversed"


def constants_of(surrogates: Surrogates, name: str) -> list[FittedConstant]:
    """By generalized least squares: what the formula misses is a Gaussian process."""
    if (expectation := surrogates.spec.expectations.get(name)) is None:
        return []
    count = len(expectation.constants)
    scores: Floats = np.zeros(count)
    reach: Floats = np.full(count, np.inf)
    if count and len(surrogates.measured(name)) >= tuning.STARTING_RUNS:
        with one_blas_thread():
            scores, covariance = _fitted_constants(surrogates, name)
        reach = Z90 * np.sqrt(covariance.diagonal())
    table = constants_at(expectation, np.array([scores, scores - reach, scores + reach])).T.tolist()
    return [
        FittedConstant(constant, *row) for constant, row in zip(expectation.constants, table, strict=True)
    ]


def _fitted_constants(surrogates: Surrogates, name: str) -> tuple[Floats, Floats]:
    request, expectation = surrogates.fit_request(name), surrogates.spec.expectations[name]
    rows = surrogates.measured(name)
    used = request.fitted & np.isin(rows, surrogates.kept(name))
    used &= request.observations.exact | (not request.observations.exact[used].any())
    readings, points, count = (
        request.observations[used],
        surrogates.points[rows[used]],
        len(expectation.constants),
    )

    def errors(scores: Floats) -> Floats:
        values = expected_values(expectation, points, scores)
        return np.where(np.isfinite(values).any(axis=0), readings.y - values, 0.0)

    spread = tuning.MISFIT * plain_scale(readings.y, ()).spread
    scores, covariance = fit_constants(lambda scores: errors(scores) / spread, count)
    if len(readings) <= count + 1:  # an exact fit would say nothing of the errors
        return scores, covariance
    left = np.nan_to_num(errors(scores[None])[0])
    missed = fit_candidate(FitRequest(request.layout, replace(readings, y=left, low=left, high=left)))
    # The fit has used up a reading for each constant, and the errors' mean is an error too.
    size = math.hypot(missed.scale.spread, missed.scale.centre) * (len(left) / (len(left) - count)) ** 0.5
    root = inverse_cholesky(missed.covariance(missed.latent(~missed.outliers))) / size
    return fit_constants(lambda scores: errors(scores) @ root.T, count)
