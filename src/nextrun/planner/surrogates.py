"""What the runs so far say about every setting, in the user's names and units."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from nextrun import tuning
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import (
    Layout,
    LogProbability,
    OutcomeModel,
    Task,
    forest_classifier,
    gp_classifier,
    model_outcome,
    one_blas_thread,
    sample_jointly,
)
from nextrun.planner.goals import cost_of, margin, marks
from nextrun.planner.predictive import Predictive
from nextrun.planner.readings import Timeline, observe
from nextrun.runs import Runs
from nextrun.space.space import Space
from nextrun.spec import Outcome, Spec


class Surrogates:
    """Each model is fitted when it is first needed. A *row* is the index of a run."""

    def __init__(self, spec: Spec, runs: Runs) -> None:
        self.spec, self.runs, self.space = spec, runs, Space(spec, runs)
        self.points = self.space.points(runs.settings)
        self.timeline = Timeline(runs, self.points)
        self._outcomes = {outcome.name: outcome for outcome in spec.outcomes}
        self._models: dict[str, OutcomeModel | None] = {}

    def values(self, name: str) -> Floats:
        """As recorded, or as a formula gives them."""
        if formula := self.spec.formulas.get(name):
            return formula.evaluate(self.points)
        if name not in self.runs.outcomes:
            formula = self.spec.derived[name]
            return self._derive(name, {n: self.values(n) for n in formula.names if n in self._outcomes})
        return self.runs.outcomes[name]

    def sides(self, name: str) -> Ints:
        """For each run, -1 where its value is an upper bound (<), 1 for a lower one (>), and otherwise 0."""
        if name not in self.spec.derived:
            return self.runs.bounds.get(name, np.zeros(len(self.runs), dtype=int))
        parts = {n: self.values(n) for n in self.spec.derived[name].names if n in self._outcomes}
        value, pulls = self._derive(name, parts), [np.zeros(len(self.runs))]
        for part, values in parts.items():
            if (sides := self.sides(part)).any():
                nudged = self._derive(name, parts | {part: values + 1e-3 * sides * (np.abs(values) + 1e-9)})
                pulls.append(np.sign(np.nan_to_num(nudged - value)))
        return np.asarray(np.max(pulls, axis=0) + np.min(pulls, axis=0), dtype=int)

    def measured(self, name: str) -> Ints:
        """The rows of the finished runs that have a value of this outcome."""
        return np.flatnonzero(self.runs.finished & np.isfinite(self.values(name)))

    @cached_property
    def unmeasured(self) -> tuple[Outcome, ...]:
        """The outcomes that have a goal or a limit, and no reading."""
        return tuple(outcome for outcome in self.spec.steering if not len(self.measured(outcome.name)))

    def kept(self, name: str) -> Ints:
        """Those of them that its model goes by."""
        model = self.model(name)
        return self.measured(name)[~model.slips] if model else self.measured(name)

    def set_aside(self, name: str) -> Ints:
        """The others."""
        model = self.model(name)
        return self.measured(name)[model.slips] if model else np.empty(0, dtype=int)

    def costs(self, values: Mapping[str, Floats]) -> Floats:
        """A column to minimize for each objective."""
        columns = [cost_of(objective, values[objective.name]) for objective in self.spec.objectives]
        return np.column_stack(columns) if columns else np.empty((len(next(iter(values.values()), [])), 0))

    def margins(self, outcome: Outcome) -> Floats:
        return margin(outcome, self.values(outcome.name), self.sides(outcome.name))

    @cached_property
    def within_limits(self) -> Bools:
        """For each run, whether every limited outcome was measured and met."""
        within = np.ones(len(self.runs), dtype=bool)
        for outcome in self.spec.limits:
            within &= self.margins(outcome) >= 0
        return within

    @cached_property
    def unsafe(self) -> Bools:
        """For each run, whether it broke a safety limit, or may have: it failed unread, or went off scale."""
        unsafe = np.zeros(len(self.runs), dtype=bool)
        for outcome in self.spec.safety_limits:
            spare, read = self.margins(outcome), np.isfinite(self.values(outcome.name))
            unsafe |= (self.runs.failed | self.runs.done & read) & ~(spare >= 0)
        return unsafe

    @cached_property
    def obeys_rules(self) -> Bools:
        return self.space.obeys_rules(self.points)

    @cached_property
    def rank(self) -> Floats:
        """For each run, a number that is lower the better it measured on its best objective."""
        rank = np.zeros(len(self.runs))
        if self.spec.objectives:
            costs = self.costs(
                {objective.name: self.values(objective.name) for objective in self.spec.objectives}
            )
            costs[~self.runs.finished] = np.nan
            places = costs.argsort(axis=0, kind="stable").argsort(axis=0)
            rank += places.min(axis=1) + 0.2 * places.mean(axis=1)
        return np.asarray(rank + 2 * len(rank) * (1.0 * ~self.within_limits + ~self.runs.done))

    @cached_property
    def x(self) -> Floats:
        return self.space.features(self.points)

    @cached_property
    def layout(self) -> Layout:
        spec, features = self.spec, self.space.features
        distinct = spec.candidates is not None or all(parameter.values for parameter in spec.parameters)
        return Layout(features.group, features.variance, features.levels, distinct and not spec.repeats)

    def model(self, name: str) -> OutcomeModel | None:
        """None for a formula of the settings, and for an outcome that has not been measured."""
        if name not in self._models:
            unmodelled = name in self.spec.formulas or not len(self.measured(name))
            with one_blas_thread():
                self._models[name] = None if unmodelled else model_outcome(self.task(name))
        return self._models[name]

    def task(self, name: str) -> Task:
        """Safety readings are taken as they are. Targets and margins are distances, so are not warped."""
        outcome, y = self._outcomes[name], self._readings(name)
        rows = self.measured(name)
        observations = observe(outcome, self.runs, rows, self.x, y, self.timeline, self.rank)
        warped = not (outcome.safety or outcome.values or isinstance(outcome.goal, int | float))
        troubled = not (outcome.safety or self._feeds_safety(name))
        return Task(self.layout, observations, warped, marks(outcome), slips=troubled, effects=troubled)

    def _feeds_safety(self, name: str) -> bool:
        users = (self._outcomes[n] for n, formula in self.spec.derived.items() if name in formula.names)
        return any(user.safety or self._feeds_safety(user.name) for user in users)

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

    def _derive(self, name: str, parts: Mapping[str, Floats]) -> Floats:
        columns = [parts.get(other, np.zeros(len(self.runs))) for other in self._outcomes]
        table = np.column_stack([self.points, *columns])
        complete, values = np.isfinite(table).all(axis=1), np.full(len(table), np.nan)
        values[complete] = self.spec.derived[name].evaluate(table[complete])
        return values

    @cached_property
    def placeholders(self) -> Bools:
        """For each run, whether it has a wild value that others have too, such as 9999 for no result."""
        found = np.zeros(len(self.runs), dtype=bool)
        for outcome in self.spec.steering:
            if len(rows := self.set_aside(outcome.name)):
                values = self.values(outcome.name)
                usual = values[self.kept(outcome.name)]
                wild = np.abs(values[rows] - np.median(usual)) > tuning.PLACEHOLDER_RANGES * np.ptp(usual)
                found[rows[wild & pd.Series(values[rows]).duplicated(keep=False).to_numpy()]] = True
        return found

    @cached_property
    def log_success(self) -> LogProbability | None:
        """A function of features; None while no run has failed. A placeholder counts as a failure."""
        succeeded, finished = self.runs.done & ~self.placeholders, self.runs.finished
        if (succeeded == finished).all():
            return None
        with one_blas_thread():
            if self.spec.method.failures == "forest":
                return forest_classifier(self.x[finished], succeeded[finished])
            return gp_classifier(self.layout, self.x[finished], succeeded[finished])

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
        """NAME_sd is that of a new measurement, so it includes the noise."""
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
