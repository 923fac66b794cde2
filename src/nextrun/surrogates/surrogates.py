"""What the runs so far say about every setting, in the user's names and units."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import (
    Layout,
    LogProbability,
    Observations,
    OutcomeModel,
    Task,
    forest_classifier,
    gp_classifier,
    model_outcome,
    one_blas_thread,
    sample_jointly,
)
from nextrun.records import Records, Timeline, margin, marks
from nextrun.runs import Runs
from nextrun.space.space import Fixed, Space
from nextrun.spec import Spec
from nextrun.surrogates.observations import observe
from nextrun.surrogates.predictive import Predictive
from nextrun.surrogates.safety_prior import SAFETY_PRIOR
from nextrun.transfer.head_starts import HeadStarts
from nextrun.transfer.levels import Focus, level_of, levels_among


class Surrogates(Records):
    """Each model is fitted when it is first needed."""

    def __init__(
        self, spec: Spec, runs: Runs, focus: Focus | None = None, space: Space | None = None
    ) -> None:
        super().__init__(spec, runs, focus.whole.space if focus else space)
        self.timeline, self.focus = Timeline(runs, self.points), focus
        self._models: dict[str, OutcomeModel | None] = {}
        self._focused: dict[bytes, Surrogates] = {}

    def focused(self, fixed: Fixed = None) -> "Surrogates":
        """Of the final level, or the levels that `fixed` names. The other levels' runs become a head start.

        The rows are the same, and those runs count as cancelled.
        """
        return self.at_level(level_of(self.spec, self.space.fixed_features(fixed)))

    def at_level(self, level: Floats) -> "Surrogates":
        """`level` is a point, with NaN for the parameters that are not held."""
        if self.focus or (focus := Focus(self, level)).among.all():
            return self
        if level.tobytes() not in self._focused:
            self._focused[level.tobytes()] = Surrogates(self.spec, focus.runs, focus)
        return self._focused[level.tobytes()]

    @cached_property
    def head_starts(self) -> HeadStarts:
        return HeadStarts(self.space, self.layout, self.focus.sources if self.focus else [])

    def kept(self, name: str) -> Ints:
        """Those of them that its model goes by."""
        model = self.model(name)
        return self.measured(name)[~model.slips] if model else self.measured(name)

    def set_aside(self, name: str) -> Ints:
        """The others."""
        model = self.model(name)
        return self.measured(name)[model.slips] if model else np.empty(0, dtype=int)

    @cached_property
    def layout(self) -> Layout:
        spec, features = self.spec, self.space.features
        distinct = spec.candidates is not None or all(parameter.values for parameter in spec.parameters)
        variance = features.variance * ~self.focus.columns if self.focus else features.variance
        return Layout(features.group, variance, features.levels, distinct and not spec.repeats)

    def model(self, name: str) -> OutcomeModel | None:
        """None for a formula of the settings, and for an outcome that has not been measured."""
        if name not in self._models:
            unmodelled = name in self.spec.formulas or not len(self.measured(name))
            with one_blas_thread():
                self._models[name] = None if unmodelled else model_outcome(self.task(name))
        return self._models[name]

    def task(self, name: str) -> Task:
        """Safety readings are taken as they are, with no head start, and have a prior of their own.

        Targets and margins are distances, so are not warped.
        """
        outcome, y = self._outcomes[name], self._readings(name)
        rows = self.measured(name)
        if len(rows):
            observations = observe(outcome, self.runs, rows, self.x, y, self.timeline, self.rank)
        else:
            observations = Observations.plain(self.x[rows], y[rows])
        warped = not (outcome.safety or outcome.values or isinstance(outcome.goal, int | float))
        troubled = not (outcome.safety or self._feeds_safety(name))
        stances = self.head_starts.stances(outcome, observations, warped) if troubled else ()
        task = Task(self.layout, observations, warped, marks(outcome), troubled, troubled, stances=stances)
        return task if troubled else replace(task, prior=SAFETY_PRIOR)

    def _readings(self, name: str) -> Floats:
        """What a model is fitted to. Where a formula takes in a bound, it takes the likeliest value."""
        recorded = self.values(name)
        if name not in self.spec.derived or self._outcomes[name].safety:
            return recorded
        parts = {n: self._readings(n).copy() for n in self.spec.derived[name].names if n in self._outcomes}
        for part, values in parts.items():
            if part in self.runs.bounds and (model := self.model(part)):
                rows = self.kept(part)
                likeliest = model.scale.from_latent(model.y + sum(model.offsets.values()))
                bounded = self.runs.bounds[part][rows] != 0
                values[rows[bounded]] = likeliest[bounded].clip(
                    *self._outcomes[part].possible or (None, math.inf)
                )
        derived = self._derive(name, parts)
        return np.where(np.isfinite(derived), derived, recorded)

    @cached_property
    def placeholders(self) -> Bools:
        """For each run, whether it has a wild value that others have too, such as 9999 for no result."""
        found = np.zeros(len(self.runs), dtype=bool)
        for outcome in self.spec.steering:
            if len(rows := self.set_aside(outcome.name)):
                values = self.values(outcome.name)
                usual = values[self.kept(outcome.name)]
                wild = np.abs(values[rows] - np.median(usual)) > tuning.PLACEHOLDER_RANGES * np.ptp(usual)
                _, which, counts = np.unique(values[rows], return_inverse=True, return_counts=True)
                found[rows[wild & (counts[which] > 1)]] = True
        return found

    @cached_property
    def log_success(self) -> LogProbability | None:
        """A function of features; None while no run has failed. A placeholder counts as a failure."""
        succeeded, finished = self.runs.done & ~self.placeholders, self.runs.finished
        x, succeeded = self.x[finished], succeeded[finished]
        with one_blas_thread():
            if succeeded.all():
                ours = None
            elif self.spec.method.failures == "forest":
                ours = forest_classifier(x, succeeded)
            else:
                ours = gp_classifier(self.layout, x, succeeded)
            return self.head_starts.log_success(ours, x, succeeded)

    def outcome(self, name: str, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the true value."""
        if predictive := self._predictive(name, points):
            return predictive.truth()
        if formula := self.spec.formulas.get(name):
            return formula.evaluate(points), np.zeros(len(points))
        return np.full(len(points), np.nan), np.full(len(points), np.nan)

    def noise(self, name: str) -> float:
        """The standard deviation of a typical measurement around the true value."""
        if model := self.model(name):
            return float(model.scale.moments(np.zeros(1), np.sqrt([model.surrogate.noise]))[1][0])
        return 0.0 if name in self.spec.formulas else math.nan

    def leave_one_out(self, name: str) -> tuple[Ints, Floats, Floats]:
        """The rows that are kept, and for each what the other runs predict, with the noise."""
        if (model := self.model(name)) is None:
            return np.empty(0, dtype=int), np.empty(0), np.empty(0)
        with one_blas_thread():
            mean, sd = model.surrogate.leave_one_out()
        return self.kept(name), *Predictive(self._outcomes[name], model.scale, mean, sd).truth()

    def draws(self, name: str, points: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Joint samples of the true values, one in each row."""
        if (model := self.model(name)) is None:
            return np.tile(self.outcome(name, points)[0], (count, 1))
        with one_blas_thread():
            latent = sample_jointly(model.surrogate, self.space.features(points), count, rng)
        return model.scale.from_latent(latent).clip(*self._outcomes[name].extent)

    def feasibility(self, points: Floats, noisy: bool = True) -> Floats:
        """The chance that a new run does not fail and reads within every limit; NaN while one has no data.

        With `noisy` off, it is the true values that must be within them.
        """
        with one_blas_thread():
            total = (
                self.log_success(self.space.features(points)) if self.log_success else np.zeros(len(points))
            )
        for outcome in self.spec.limits:
            if predictive := self._predictive(outcome.name, points):
                total += predictive.log_within_limits(noisy)
            elif formula := self.spec.formulas.get(outcome.name):
                total[~(margin(outcome, formula.evaluate(points)) >= 0)] = -np.inf
            else:
                total += np.nan
        return np.exp(total)

    def predict(self, points: Floats) -> dict[str, Floats]:
        """NAME_sd is that of a new measurement, so it includes the noise. Each level answers for itself."""
        columns: dict[str, Floats] = {}
        for level, rows in levels_among(self, points):
            for name, values in self.at_level(level)._predicted(points[rows]).items():
                columns.setdefault(name, np.empty(len(points)))[rows] = values
        return columns

    def _predicted(self, points: Floats) -> dict[str, Floats]:
        columns: dict[str, Floats] = {}
        for outcome in self.spec.outcomes:
            predictive = self._predictive(outcome.name, points)
            value, sd = predictive.reading() if predictive else self.outcome(outcome.name, points)
            columns |= {f"{outcome.name}_predicted": value, f"{outcome.name}_sd": sd}
            if outcome.safety:
                columns[f"{outcome.name}_margin"] = margin(outcome, value)
        return columns | {"p_feasible": self.feasibility(points)}

    def _predictive(self, name: str, points: Floats) -> Predictive | None:
        if (model := self.model(name)) is None:
            return None
        with one_blas_thread():
            mean, sd = model.surrogate.predict(self.space.features(points))
        return Predictive(self._outcomes[name], model.scale, mean, sd, model.surrogate.noise)
