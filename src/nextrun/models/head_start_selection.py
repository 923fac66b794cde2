"""Whether to follow the head starts, reverse them or do without, by the evidence for each."""

import math
from dataclasses import replace

import numpy as np

from nextrun.models.candidate_model import CandidateModel, FitRequest, parts_of
from nextrun.models.fitting import Fit
from nextrun.models.likelihoods import Gaussian
from nextrun.models.outliers import log_chance_of_outliers
from nextrun.models.random_effects import Effect
from nextrun.models.scaling import Scale
from nextrun.models.selection import select_model
from nextrun.models.transfer import tuning
from nextrun.models.transfer.informed_prior import InformedKernel, SignedStart


def select_head_starts(request: FitRequest) -> tuple[CandidateModel, dict[Effect, float], float]:
    """The likeliest account, the odds of its effects, and the log odds of the best head start over none."""
    if not request.signed_starts:
        return *select_model(request), 0.0
    cold = select_model(replace(request, signed_starts=()))
    if not np.ptp(request.observations.y):  # readings that are all alike bear nothing out
        return (
            (*select_model(request), 0.0)
            if len(request.observations) < tuning.FEWEST_READINGS
            else (*cold, 0.0)
        )
    rivals = {request.signed_starts: _odds_before(request.signed_starts)}
    if other := _as_the_readings_lean(request):
        rivals[other] = _odds_before(other)
    # A reading that surprises only the head start speaks against it, and is no sign of an outlier or a shift.
    detect = request.detect_outliers and bool(cold[0].outliers.any() or not request.fitted.all())
    request = replace(request, detect_outliers=detect, detect_effects=bool(cold[0].effects))
    requests = {rival: replace(request, signed_starts=rival) for rival in rivals}
    accounts = {rival: select_model(requests[rival]) for rival in rivals}
    odds = {
        rival: _evidence(found) - _evidence(cold[0]) + height_odds(requests[rival])
        for rival, (found, _) in accounts.items()
    }
    best = max(rivals, key=lambda rival: rivals[rival] + odds[rival])
    return *(accounts[best] if rivals[best] + odds[best] > 0 else cold), odds[best]


def height_odds(request: FitRequest) -> float:
    """What even one reading can say: whether it is as good as the head starts promised."""
    some = request.observations[request.fitted]
    return sum(start.height_odds(some.x, some.y, sign) for start, sign in request.signed_starts if len(some))


def before_runs(request: FitRequest) -> CandidateModel:
    """With every hyperparameter as expected, on the scale of the first head start that has one."""
    kernel, mean, prior = parts_of(request, request.observations.x, warped=False)
    assert isinstance(kernel, InformedKernel)
    scale = next((start.scale for start, _ in request.signed_starts if start.scale), Scale(0.0, 1.0))
    found = Fit(replace(kernel, constant=0.0), mean, Gaussian(math.exp(prior["noise"].centre)), {}, 0.0)
    return CandidateModel(request, np.zeros(0, dtype=bool), scale, found)


def _odds_before(signed_starts: tuple[SignedStart, ...]) -> float:
    return min(start.odds if sign > 0 else tuning.REVERSE_ODDS for start, sign in signed_starts)


def _evidence(candidate: CandidateModel) -> float:
    fitted = sum(signed.head_start.cost for signed in candidate.request.signed_starts)
    return candidate.evidence + log_chance_of_outliers(candidate) - fitted


def _as_the_readings_lean(request: FitRequest) -> tuple[SignedStart, ...]:
    """A head start that falls where the readings rise is reversed or, where that has no sense, left out."""
    some = request.observations[request.fitted]
    places = some.y.argsort().argsort() - (len(some) - 1) / 2
    leaning = (
        SignedStart(start, 1.0 if start.shape(some.x) @ places >= 0 else -1.0)
        for start, _ in request.signed_starts
    )
    return tuple(signed for signed in leaning if signed.sign > 0 or signed.head_start.reversible)
