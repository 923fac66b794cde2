"""What safe mode fears of one side of a safety limit, on a plant that may be drifting.

A rise that came with time can look like one that came with the settings, and the other way round. Predictions
come from the outcome's one model, but safe mode demands that a run is safe under both accounts.
"""

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import one_blas_thread
from nextrun.safety.sides import Side, sides_of
from nextrun.surrogates import Surrogates


class MarginForecast:
    """Margins are in the outcome's units, for the time when `ahead` more runs have been made."""

    def __init__(self, surrogates: Surrogates, side: Side, ahead: int = 0) -> None:
        model, self.rows = surrogates.model(side.outcome.name), surrogates.measured(side.outcome.name)
        assert model is not None
        self.side, self.lengthscales = side, model.smoothness.lengthscales
        self._scale, self._drift = model.scale, model.forecast(ahead)
        values, chance = surrogates.values(side.outcome.name)[self.rows], self._drift.chance
        self._slopes = self._scale.slope(values)
        noises = np.sqrt([self._drift.drifting.noise, self._drift.steady.noise]) / self._slopes.min()
        learnt = min(chance * noises[0] + (1 - chance) * noises[1], np.ptp(values))
        self.informed = bool(np.ptp(values) > 0)  # or the models are only their prior
        self.noise = float(learnt) if side.outcome.noise_sd is None else side.outcome.noise_sd

    @property
    def log_odds(self) -> float:
        """That it drifts at all."""
        return self._drift.log_odds

    @property
    def drifted(self) -> bool:
        """Whether it has probably drifted toward the limit, and by more than the noise."""
        return self._drift.chance > 0.5 and bool(self.since(self.rows)[0].max() > self.noise)

    def margin(self, x: Floats, sigmas: float = 0) -> Floats:
        """The worse of the two accounts', less some standard deviations of the true value."""
        margins = []
        for surrogate in (self._drift.drifting, self._drift.steady):
            feared = surrogate.marginal(x).quantile(self.side.sign * sigmas) if sigmas else surrogate.mean(x)
            margins.append(self.side.sign * (self.side.limit - self._scale.from_latent(feared)))
        return np.asarray(np.minimum(*margins))

    def fall(self, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        """The margin that is lost from each start to its end, and the standard deviation of that."""
        surrogate = self._drift.drifting
        (before, first), (after, second) = surrogate.predict(start), surrogate.predict(end)
        variance = first**2 + second**2 - 2 * surrogate.covariance(start, end).diagonal()
        before, after = self._scale.from_latent(np.array([before, after]))
        sd = np.sqrt(variance.clip(0)) / self._scale.slope(np.maximum(before, after))
        return self.informed * self.side.sign * (after - before), self.informed * sd

    def since(self, rows: Ints) -> tuple[Floats, Floats]:
        """The margin that each of some runs has lost to drift, which is never below 0, and its sd.

        What a run has gained is not credited. It only makes its reading less certain.
        """
        places = self.rows.searchsorted(rows).clip(max=len(self.rows) - 1)  # replicates may leave no mean
        size = self._drift.chance / self._slopes[places]
        loss = self.side.sign * size * self._drift.changes[places]
        return np.maximum(loss, 0), np.hypot(size * self._drift.change_sds[places], np.minimum(loss, 0))


def forecasts(surrogates: Surrogates, ahead: int = 0) -> list[MarginForecast]:
    """For each side of each safety limit that has a reading."""
    with one_blas_thread():
        sides = (side for side in sides_of(surrogates.spec) if len(surrogates.measured(side.outcome.name)))
        return [MarginForecast(surrogates, side, ahead) for side in sides]


def no_longer_safe(surrogates: Surrogates, rows: Ints, fixed_features: Floats) -> Bools:
    """For some runs, whether their settings may break a safety limit today, under the pinned context.

    A run's own reading stands while the context is the same and nothing has drifted.
    """
    then, uncertified = surrogates.points[rows], np.zeros(len(rows), dtype=bool)
    now = np.where(
        ~np.isnan(fixed_features) & [p.context for p in surrogates.spec.parameters], fixed_features, then
    )
    for forecast in forecasts(surrogates):
        if forecast.informed and (changed := (now != then).any(axis=1) | forecast.drifted).any():
            x = surrogates.space.features(now[changed])
            uncertified[changed] |= forecast.margin(x, surrogates.spec.method.safety_sigmas) < 0
    return uncertified
