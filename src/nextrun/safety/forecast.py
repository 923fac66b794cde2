"""What the fitted models expect of one side of a safety limit, on a plant that may be drifting.

A rise that came with time can look like one that came with the settings, and the other way round. So
there are two models, one with drift and one that takes the readings as they are, and the worse counts.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import expit

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import Drift, GaussianProcess, Step, Task, exact_posterior, one_blas_thread, squares
from nextrun.models.hypotheses import Hypothesis, suppose
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.troubles import likeliest
from nextrun.records import margin
from nextrun.safety import tuning
from nextrun.safety.sides import Side, sides_of
from nextrun.surrogates import Surrogates
from nextrun.surrogates.predictive import Predictive


class Forecast:
    """Margins are in the outcome's units, for the time when `ahead` more runs have been made."""

    def __init__(self, surrogates: Surrogates, side: Side, ahead: int = 0) -> None:
        name = side.outcome.name
        model, task = surrogates.model(name), surrogates.task(name)
        assert model is not None
        self.side, self.rows, self._as_read = side, surrogates.measured(name), model
        drifting, self.odds = _with_drift(task)
        self.scale, self.lengthscales = drifting.scale, model.kernel.lengthscales
        found, readings = drifting.fit, self.scale.observed(task.observations)
        later = min(ahead / len(readings), 1)  # the model is of the time when the age is 0
        self._readings = replace(readings, age=readings.age + later)
        self._basis = self._readings[np.argsort(readings.age, kind="stable")[: tuning.DRIFT_RUNS]]
        effects = found.likelihood.effects.items()
        aged = {Step(e.age + later) if isinstance(e, Step) else e: variance for e, variance in effects}
        self._likelihood = replace(found.likelihood, effects=aged)
        posterior = exact_posterior(self._basis, found.kernel, found.mean, self._likelihood)
        assert isinstance(model.surrogate, GaussianProcess)
        self.today = replace(posterior, inflation=model.surrogate.inflation)
        self.chance = float(expit(self.odds))  # that there is a drift at all
        noises = self.scale.spread * np.sqrt([self.today.noise, model.surrogate.noise])
        stated, spread = side.outcome.noise_sd, float(np.ptp(task.observations.y))
        learnt = min(self.chance * noises[0] + (1 - self.chance) * noises[1], spread)
        self.informed = spread > 0  # or the models are only their prior
        self.noise = learnt if stated is None else stated

    @property
    def drifted(self) -> bool:
        """Whether it has probably drifted toward the limit, and by more than the noise."""
        return self.chance > 0.5 and bool(self.since(self.rows)[0].max() > self.noise)

    def margin(self, x: Floats, sigmas: float = 0) -> Floats:
        """The worse of the two models', less some standard deviations of the true value."""
        margins = []
        for surrogate in (self.today, self._as_read.surrogate):
            mean, sd = surrogate.predict(x) if sigmas else (surrogate.mean(x), 0)
            feared = self.scale.from_latent(mean + self.side.sign * sigmas * sd)
            margins.append(self.side.sign * (self.side.limit - feared))
        return np.asarray(np.minimum(*margins))

    def fall(self, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        """The margin that is lost from each start to its end, and the standard deviation of that."""
        (before, first), (after, second) = self.today.predict(start), self.today.predict(end)
        variance = first**2 + second**2 - 2 * self.today.covariance(start, end).diagonal()
        size = self.informed * self.scale.spread
        return self.side.sign * size * (after - before), size * np.sqrt(variance.clip(0))

    def since(self, rows: Ints) -> tuple[Floats, Floats]:
        """The margin that each of some runs has lost to drift, which is never below 0, and the doubt of it.

        What a run has gained is not credited. It only makes its reading less certain.
        """
        readings = self._readings[self.rows.searchsorted(rows)]
        shared = np.asarray(self._likelihood.shared(readings, self._basis))
        prior = self._likelihood.total_variances(readings) - self._likelihood.variances(readings)
        variance = np.maximum(prior - squares(shared @ self.today.root.T), 0)
        size = self.chance * self.scale.spread
        loss = -self.side.sign * size * (shared @ self.today.weights)
        return np.maximum(loss, 0), np.hypot(size * np.sqrt(variance), np.minimum(loss, 0))


def forecasts(surrogates: Surrogates, ahead: int = 0) -> list[Forecast]:
    """For each side of each safety limit that has a reading."""
    with one_blas_thread():
        sides = (side for side in sides_of(surrogates.spec) if surrogates.model(side.outcome.name))
        return [Forecast(surrogates, side, ahead) for side in sides]


def predictions(surrogates: Surrogates, points: Floats) -> dict[str, Floats]:
    """As `Surrogates.predict`, but a safety outcome is predicted as it reads today where that is worse."""
    columns, x = surrogates.predict(points), surrogates.space.features(points)
    for forecast in forecasts(surrogates):
        if not forecast.drifted:
            continue
        outcome, today = forecast.side.outcome, forecast.today
        predictive = Predictive(outcome, forecast.scale, *today.predict(x), today.noise)
        value, sd = predictive.reading()
        worse = margin(outcome, value) < columns[f"{outcome.name}_margin"]
        for key, column in {"predicted": value, "sd": sd, "margin": margin(outcome, value)}.items():
            columns[f"{outcome.name}_{key}"] = np.where(worse, column, columns[f"{outcome.name}_{key}"])
        columns["p_feasible"] = np.minimum(columns["p_feasible"], np.exp(predictive.log_within_limits(True)))
    return columns


def no_longer_safe(surrogates: Surrogates, rows: Ints, fixed_features: Floats) -> Bools:
    """For some runs, whether their settings may break a safety limit today, under the pinned context.

    A run's own reading stands while the context is the same and nothing has drifted.
    """
    then, doubted = surrogates.points[rows], np.zeros(len(rows), dtype=bool)
    now = np.where(
        ~np.isnan(fixed_features) & [p.context for p in surrogates.spec.parameters], fixed_features, then
    )
    for forecast in forecasts(surrogates):
        if forecast.informed and (changed := (now != then).any(axis=1) | forecast.drifted).any():
            x = surrogates.space.features(now[changed])
            doubted[changed] |= forecast.margin(x, surrogates.spec.method.safety_sigmas) < 0
    return doubted


@lru_cache(maxsize=16)
def _with_drift(task: Task) -> tuple[Hypothesis, float]:
    """With a sudden shift too where one is likely, and the log odds against there being no change at all."""
    steady = likeliest(task)[0]
    start = steady.fit.hyperparameters
    drifting = suppose(task, effects=(Drift(),), start=start)
    odds = drifting.evidence - steady.evidence - tuning.DRIFT_COST
    if step := _suspected_step(drifting):
        shifted = suppose(task, effects=(Drift(), step))
        if (rival := shifted.evidence - steady.evidence - tuning.STEP_COST) > max(odds, 0):
            return shifted, rival
    return drifting, odds


def _suspected_step(hypothesis: Hypothesis) -> Step | None:
    """By a score test. Unlike other outcomes, one that bears on safety cannot wait for a second reading."""
    latent = hypothesis.latent(hypothesis.task.fitted)
    latent = latent[np.argsort(latent.age, kind="stable")]
    root = inverse_cholesky(hypothesis.covariance(latent))
    newer = root.cumsum(axis=1)  # a shift of the latest readings, whitened
    sigmas = np.abs(root @ (latent.y - hypothesis.fit.mean(latent.x)) @ newer) / np.linalg.norm(newer, axis=0)
    sigmas = sigmas[:-1] * (np.diff(latent.age) > 0)
    return Step(float(latent.age[sigmas.argmax()])) if (sigmas > tuning.STEP_SIGMAS).any() else None
