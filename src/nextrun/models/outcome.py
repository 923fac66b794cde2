"""The model of one measured outcome: its scale, its fitted parts and its surrogate."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.models.fitting import Fit, fit
from nextrun.models.kernels import Layout, SettingsKernel
from nextrun.models.likelihoods import Gaussian
from nextrun.models.means import ZeroMean
from nextrun.models.observations import Observations
from nextrun.models.prior import Prior, fitted_prior
from nextrun.models.scaling import Scale, Warp
from nextrun.models.surrogate import Surrogate


@dataclass(frozen=True, eq=False)
class OutcomeModel:
    """The surrogate and y are on the latent scale."""

    scale: Scale
    surrogate: Surrogate
    x: Floats
    y: Floats
    kernel: SettingsKernel  # says how much each parameter matters


def model_outcome(
    layout: Layout, observations: Observations, scale: Scale, warped: bool, prior: Prior | None = None
) -> OutcomeModel:
    """A stated noise is that of the values as they are, so it rules a warp out."""
    observations = observations.standardized(scale.centre, scale.spread)
    count = min(max(tuning.FITTED_RUNS, 4 * len(layout.levels)), tuning.MOST_FITTED_RUNS)
    some = observations[observations.representative(count, 0.2)]
    warped = warped and not observations.known_sd.any() and float(np.ptp(some.y)) > 1e-6
    warp = Warp(float(observations.y.min()), float(np.ptp(observations.y))) if warped else None
    fitted = fit_settings(layout, some, warp, prior)
    # Hyperparameters from few runs are themselves uncertain, which widens all that can be said.
    inflation = 1 + tuning.INFLATION_RUNS / (len(observations) + 2)
    surrogate = replace(fitted.surrogate(observations), inflation=inflation)
    assert isinstance(fitted.kernel, SettingsKernel)
    scale = replace(scale, warp=fitted.likelihood.warp)
    return OutcomeModel(scale, surrogate, observations.x, surrogate.observations.y, fitted.kernel)


def fit_settings(
    layout: Layout, observations: Observations, warp: Warp | None = None, prior: Prior | None = None
) -> Fit:
    """A cache spares `predict` the fits that `suggest` has just made."""
    data = layout.fingerprint(), observations.fingerprint()
    return _fitted(_Job(data, warp, prior or fitted_prior(), layout, observations))


@dataclass(frozen=True)
class _Job:
    data: tuple[bytes, bytes]
    warp: Warp | None
    prior: Prior
    layout: Layout = field(compare=False)
    observations: Observations = field(compare=False)


@lru_cache(maxsize=32)
def _fitted(job: _Job) -> Fit:
    kernel = SettingsKernel(job.layout, np.ones(len(job.layout.levels)), constant=tuning.CONSTANT_VARIANCE)
    prior = job.prior.of(job.layout, job.observations.x, job.warp is not None)
    return fit(job.observations, kernel, ZeroMean(), Gaussian(warp=job.warp), prior)
