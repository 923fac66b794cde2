"""An outcome that bears on safety, as it will be after more runs if it is drifting."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.models.candidate_model import CandidateModel
from nextrun.models.gp import exact_posterior
from nextrun.models.linalg import squares
from nextrun.models.prior import inflation
from nextrun.models.random_effects import Effect, Shift
from nextrun.models.surrogate import Surrogate


@dataclass(frozen=True, eq=False)
class DriftForecast:
    """Both accounts of the readings, on the latent scale. Safe mode demands that a run is safe under each."""

    drifting: Surrogate
    steady: Surrogate  # takes the readings as they are
    log_odds: float  # that it drifts at all
    changes: Floats  # by how much each observation would read higher by then, if it does
    change_sds: Floats

    @classmethod
    def none(cls, surrogate: Surrogate, count: int) -> "DriftForecast":
        return cls(surrogate, surrogate, -np.inf, np.zeros(count), np.zeros(count))

    @property
    def chance(self) -> float:
        return float(expit(self.log_odds))


def drift_forecast(drifting: CandidateModel, log_odds: float, steady: Surrogate, ahead: int) -> DriftForecast:
    """For the time when `ahead` more runs have been made."""
    found, readings = drifting.fit, drifting.scale.observed(drifting.request.observations)
    later = min(ahead / len(readings), 1)  # a posterior is of the time when the age is 0
    readings = replace(readings, age=readings.age + later)
    basis = readings[np.argsort(readings.age, kind="stable")[: tuning.DRIFT_RUNS]]
    aged: dict[Effect, float] = {
        Shift(e.age + later) if isinstance(e, Shift) else e: found.hyperparameters[e.name]
        for e in drifting.effects
    }
    kernels = {e: e.covariance(drifting.kernel).at({e.name: value}) for e, value in aged.items()}
    likelihood = replace(found.likelihood, effects=kernels)
    posterior = exact_posterior(basis, found.kernel, found.mean, likelihood)
    shared = np.asarray(likelihood.shared(readings, basis))
    prior = likelihood.total_variances(readings) - likelihood.variances(readings)
    sds = np.sqrt(np.maximum(prior - squares(shared @ posterior.root.T), 0))
    posterior = replace(posterior, inflation=inflation(len(readings)))
    return DriftForecast(posterior, steady, log_odds, -shared @ posterior.weights, sds)
