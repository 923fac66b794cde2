"""A candidate model of an outcome: which readings are outliers, which errors they share, and its fit."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats
from nextrun.models.fitting import Fit, fit
from nextrun.models.hyperparameters import Normal, Values
from nextrun.models.kernels import Kernel
from nextrun.models.likelihoods import Gaussian
from nextrun.models.means import Mean, ZeroMean
from nextrun.models.observations import Observations
from nextrun.models.prior import Prior, fitted_prior
from nextrun.models.random_effects import Effect
from nextrun.models.scaling import Scale, Warp, log_scale, plain_scale
from nextrun.models.settings_kernel import Layout, SettingsKernel
from nextrun.models.transfer.informed_prior import InformedKernel, SignedStart, informed_parts


@dataclass(frozen=True)
class FitRequest:
    """What to model, and how. Equal requests give equal fits, so a request is a key for a cache."""

    layout: Layout = field(compare=False)
    observations: Observations = field(compare=False)  # in the outcome's units
    warped: bool = False
    marks: tuple[float, ...] = ()  # limits and targets
    detect_outliers: bool = False  # whether readings may be set aside
    detect_effects: bool = False  # whether readings may share errors
    prior: Prior = field(default_factory=fitted_prior)
    signed_starts: tuple[SignedStart, ...] = ()  # the head starts on offer
    log: bool | None = False  # whether to model the logarithm; None leaves that to the readings
    possible: tuple[float, float] = (-math.inf, math.inf)
    dangerous_signs: tuple[
        float, ...
    ] = ()  # where it bears on safety: 1 if a rise is dangerous, and -1 if a fall is
    averaged: bool = False  # whether to average over which terms are real
    _data: tuple[bytes, ...] = field(init=False)

    def __post_init__(self) -> None:
        data = self.layout.fingerprint(), self.observations.fingerprint(), self.fitted.tobytes()
        object.__setattr__(self, "_data", data)

    @cached_property
    def fitted(self) -> Bools:
        """The readings that hyperparameters are fitted to."""
        count = min(max(tuning.FITTED_RUNS, 4 * len(self.layout.levels)), tuning.MOST_FITTED_RUNS)
        fitted = np.zeros(len(self.observations), dtype=bool)
        fitted[self.observations.representative(count, 0.2)] = True
        return fitted


@dataclass(frozen=True, eq=False)
class CandidateModel:
    request: FitRequest
    outliers: Bools
    scale: Scale
    fit: Fit

    @property
    def effects(self) -> tuple[Effect, ...]:
        return tuple(self.fit.likelihood.effects)

    @property
    def kernel(self) -> SettingsKernel:
        return _own(self.fit.kernel)

    @property
    def evidence(self) -> float:
        """The log probability of the readings that it keeps, in their own units."""
        kept = self.request.fitted & ~self.outliers
        evidence = self.fit.evidence - kept.sum() * math.log(self.scale.spread * math.sqrt(2 * math.pi))
        if self.scale.warp and not self.fit.likelihood.warp:  # a fitted warp's Jacobian is counted already
            y = self.request.observations.y[kept & self.request.observations.exact]
            evidence += np.log(self.scale.warp.slope(self.scale.standardized(y))).sum()
        return float(evidence)

    def residuals(self, latent: Observations) -> Floats:
        """From the prior mean."""
        return latent.y - self.fit.mean(latent.x)

    def effect_covariance(self, effect: Effect, a: Observations, b: Observations) -> Floats:
        return self.fit.likelihood.effects[effect](a.inputs, b.inputs)

    def latent(self, rows: Bools) -> Observations:
        return self.scale.observed(self.request.observations[rows])

    def covariance(self, latent: Observations) -> Floats:
        """Of some readings, errors included."""
        covariance = self.fit.kernel(latent.x, latent.x)
        self.fit.likelihood.add_errors(covariance, latent)
        return covariance

    def refitted(self, latent: Observations) -> "CandidateModel":
        """To readings that are on its latent scale already."""
        return replace(self, fit=_fit(self.request, latent, None, self.effects, self.fit.hyperparameters))


def fit_candidate(
    request: FitRequest,
    outliers: Bools | None = None,
    effects: tuple[Effect, ...] = (),
    start: Values | None = None,
) -> CandidateModel:
    """A known noise is that of the values as they are, so it rules a warp out."""
    observations = request.observations
    outliers = np.zeros(len(observations), dtype=bool) if outliers is None else outliers
    scale = plain_scale(observations.y[~outliers], request.marks, float(observations.known_sd.min()))
    if request.log and np.ptp(observations.y[~outliers]):
        scale = log_scale(scale, observations.y[~outliers])
        some = scale.observed(observations[request.fitted & ~outliers])
        return CandidateModel(request, outliers, scale, _fit(request, some, None, effects, start))
    every, some = (
        scale.standardized(observations.y[~outliers]),
        scale.observed(observations[request.fitted & ~outliers]),
    )
    warped = request.warped and not observations.known_sd.any() and float(np.ptp(some.y)) > 1e-6
    found = _fit(
        request, some, Warp(float(every.min()), float(np.ptp(every))) if warped else None, effects, start
    )
    return CandidateModel(request, outliers, replace(scale, warp=found.likelihood.warp), found)


def _fit(
    request: FitRequest,
    observations: Observations,
    warp: Warp | None,
    effects: tuple[Effect, ...],
    start: Values | None,
) -> Fit:
    kernel, mean, prior = parts_of(request, observations.x, warp is not None)
    prior |= {effect.name: Normal(*tuning.EFFECT_PRIOR) for effect in effects}
    likelihood = Gaussian(warp=warp, effects={effect: effect.covariance(_own(kernel)) for effect in effects})
    found = fit(observations, kernel, mean, likelihood, prior, start)
    if start or found.likelihood.noise < tuning.SUSPECT_NOISE:
        return found
    # A search that begins smooth may call a wavy outcome noise, and never see that it is not.
    wavy = {"lengthscales": prior["lengthscales"].centre - tuning.SHORTER_START}
    return max(found, fit(observations, kernel, mean, likelihood, prior, wavy), key=lambda f: f.evidence)


def parts_of(request: FitRequest, x: Floats, warped: bool) -> tuple[Kernel, Mean, dict[str, Normal]]:
    """With their hyperprior, for readings at x."""
    kernel = SettingsKernel(
        request.layout, np.ones(len(request.layout.levels)), constant=tuning.CONSTANT_VARIANCE
    )
    if request.signed_starts:
        return informed_parts(
            request.signed_starts, kernel, request.prior.of(request.layout, None, warped), x
        )
    return kernel, ZeroMean(), request.prior.of(request.layout, x, warped)


def _own(kernel: Kernel) -> SettingsKernel:
    """The part that owes nothing to a head start."""
    own = kernel.own if isinstance(kernel, InformedKernel) else kernel
    assert isinstance(own, SettingsKernel)
    return own
