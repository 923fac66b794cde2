"""The model of `sd(NAME)`, and what it tells the model of NAME about each run's noise."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models import Observations, OutcomeModel
from nextrun.models.replicate_sd import WithReadingError, log_error, lognormal_error
from nextrun.records import Records
from nextrun.spec import Outcome
from nextrun.spec.model import ReplicateSd


def observe_sd(records: Records, outcome: ReplicateSd, plain: Observations) -> Observations:
    """Each run's estimate of the true scatter, unbiased in its logarithm, with its sampling error."""
    bias, error = log_error(_counts(records, outcome))
    rounding = _resolution(records, outcome) / math.sqrt(12)
    y, low, high = (
        np.where(np.isinf(each), each, np.hypot(each, rounding) * np.exp(-bias))
        for each in (plain.y, plain.low, plain.high)
    )
    return replace(plain, y=y, low=low, high=high, known_sd=y * error, learnt_share=np.ones(len(y)))


def with_sampling_error(records: Records, outcome: ReplicateSd, model: OutcomeModel) -> OutcomeModel:
    """A new run's replicates show the true scatter only roughly."""
    bias, variance = lognormal_error(int(np.median(_counts(records, outcome))))
    usual = model.scale.from_latent(np.zeros(1))
    slope = float((usual * model.scale.slope(usual))[0])  # of the latent scale, by the logarithm
    return replace(
        model, surrogate=WithReadingError(model.surrogate, lambda _: variance * slope**2, bias * slope)
    )


@dataclass(frozen=True, eq=False)
class ReplicateNoise:
    """The noise of a mean of replicates: their scatter at its setting, and a learnt part that they share."""

    records: Records
    outcome: Outcome
    sd_model: OutcomeModel

    def of_runs(self, plain: Observations) -> Observations:
        known_sd = self._sd_at(plain.x) / np.sqrt(self._counts)
        return replace(plain, known_sd=known_sd, learnt_share=np.ones(len(plain)))

    def of_new_readings(self, model: OutcomeModel) -> OutcomeModel:
        """The model's own noise is that of its middle run, so what the scatter leaves of it is shared."""
        truth, scale, count = model.surrogate, model.scale, float(np.median(self._counts))

        def own(x: Floats) -> Floats:
            slope = scale.slope(scale.from_latent(truth.mean(x))) if scale.warp else 1 / scale.spread
            return np.asarray((slope * self._sd_at(x)) ** 2 / count)

        x = self.records.x[self.records.measured(self.outcome.name)]
        shared = max(truth.noise - float(np.median(own(x))), 0)
        return replace(model, surrogate=WithReadingError(truth, lambda x: shared + own(x)))

    @property
    def _counts(self) -> Ints:
        return self.records.readings(self.outcome.name).count[self.records.measured(self.outcome.name)]

    def _sd_at(self, x: Floats) -> Floats:
        """The root of the variance to expect, which allows for its uncertainty."""
        mean, sd = self.sd_model.surrogate.predict(x)
        ends = self.sd_model.scale.from_latent(np.array([mean - sd, mean + sd]))
        return np.asarray(np.sqrt((ends**2).mean(axis=0)))


def _counts(records: Records, outcome: ReplicateSd) -> Ints:
    return records.readings(outcome.of).count[records.measured(outcome.name)]


def _resolution(records: Records, outcome: ReplicateSd) -> float:
    """The step to which the replicates were rounded, at most. Those that agree exactly still scatter."""
    values: Floats = records.readings(outcome.of).replicates[records.measured(outcome.name)].ravel()
    values = np.unique(values[np.isfinite(values)])
    return float(np.diff(values).min()) if len(values) > 1 else 1e-6 * float(np.abs(values).max(initial=1))
