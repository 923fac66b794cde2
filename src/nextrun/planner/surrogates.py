"""What the runs so far say about every setting, in the user's names and units."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from nextrun.acquisition import log_band
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import (
    Layout,
    LogProbability,
    Observations,
    OutcomeModel,
    forest_classifier,
    gp_classifier,
    model_outcome,
    one_blas_thread,
    plain_scale,
    sample_jointly,
)
from nextrun.models.scaling import winsorized
from nextrun.runs import Runs
from nextrun.space.space import Space
from nextrun.spec import Outcome, Spec


class Surrogates:
    """Each model is fitted when it is first needed."""

    def __init__(self, spec: Spec, runs: Runs) -> None:
        self.spec, self.runs, self.space = spec, runs, Space(spec, runs)
        self.points = self.space.points(runs.settings)
        self._outcomes = {outcome.name: outcome for outcome in spec.outcomes}
        self._models: dict[str, OutcomeModel | None] = {}

    def values(self, name: str) -> Floats:
        formula = self.spec.formulas.get(name)
        return formula.evaluate(self.points) if formula else self.runs.outcomes[name]

    def measured(self, name: str) -> Ints:
        """The indices of the finished runs that have a value of this outcome."""
        return np.flatnonzero(self.runs.finished & np.isfinite(self.values(name)))

    def costs(self, values: Mapping[str, Floats]) -> Floats:
        """A column to minimize for each objective."""
        columns = [_cost(objective, values[objective.name]) for objective in self.spec.objectives]
        return np.column_stack(columns) if columns else np.empty((len(next(iter(values.values()), [])), 0))

    @cached_property
    def within_limits(self) -> Bools:
        """For each run, whether every limited outcome was measured and met."""
        within = np.ones(len(self.runs), dtype=bool)
        for outcome in self.spec.limits:
            within &= margin(outcome, self.values(outcome.name)) >= 0
        return within

    @cached_property
    def unsafe(self) -> Bools:
        """For each run, whether it broke a safety limit, or failed with no reading to say that it did not."""
        unsafe = np.zeros(len(self.runs), dtype=bool)
        for outcome in self.spec.safety_limits:
            spare = margin(outcome, self.values(outcome.name))
            unsafe |= (self.runs.finished & (spare < 0)) | (self.runs.failed & np.isnan(spare))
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
        """None for a formula, and for an outcome that has not been measured."""
        if name not in self._models:
            outcome = self._outcomes[name]
            known = outcome.formula is not None or not len(self.measured(name))
            self._models[name] = None if known else self._fitted(outcome)
        return self._models[name]

    def _fitted(self, outcome: Outcome) -> OutcomeModel:
        rows = self.measured(outcome.name)
        values = _without_wild(outcome, self.values(outcome.name)[rows])
        observations = replace(Observations.plain(self.x[rows], values, outcome.noise), rank=self.rank[rows])
        # A target and a safety margin are distances in the outcome's own units.
        warped = not outcome.safety and not isinstance(outcome.goal, int | float)
        scale = plain_scale(values, marks(outcome), outcome.noise)
        with one_blas_thread():
            return model_outcome(self.layout, observations, scale, warped)

    @cached_property
    def log_success(self) -> LogProbability | None:
        """A function of features; None while no run has failed."""
        if not self.runs.failed.any():
            return None
        x, succeeded = self.x[self.runs.finished], self.runs.done[self.runs.finished]
        with one_blas_thread():
            if self.spec.method.failures == "forest":
                return forest_classifier(x, succeeded)
            return gp_classifier(self.layout, x, succeeded)

    def outcome(self, name: str, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the true value."""
        return self._moments(name, points, noisy=False)

    def noise(self, name: str) -> float:
        """The standard deviation of a typical measurement around the true value."""
        if model := self.model(name):
            return float(model.scale.moments(np.zeros(1), np.sqrt([model.surrogate.noise]))[1][0])
        return 0.0 if name in self.spec.formulas else math.nan

    def leave_one_out(self, name: str) -> tuple[Ints, Floats, Floats]:
        """The measured runs' indices, and for each what the other runs predict, with the noise."""
        if (model := self.model(name)) is None:
            return np.empty(0, dtype=int), np.empty(0), np.empty(0)
        with one_blas_thread():
            return self.measured(name), *model.scale.moments(*model.surrogate.leave_one_out())

    def draws(self, name: str, points: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Joint samples of the true values, one in each row."""
        if (model := self.model(name)) is None:
            return np.tile(self.outcome(name, points)[0], (count, 1))
        x = self.space.features(points)
        with one_blas_thread():
            return model.scale.from_latent(sample_jointly(model.surrogate, x, count, rng))

    def feasibility(self, points: Floats) -> Floats:
        """The probability that a run does not fail and meets every limit; NaN while a limit has no data."""
        x = self.space.features(points)
        with one_blas_thread():
            total = self.log_success(x) if self.log_success else np.zeros(len(points))
            for outcome in self.spec.limits:
                if model := self.model(outcome.name):
                    total += log_band(
                        *model.surrogate.predict(x), *model.scale.to_latent(band(outcome)).tolist()
                    )
                elif formula := self.spec.formulas.get(outcome.name):
                    total[~(margin(outcome, formula.evaluate(points)) >= 0)] = -np.inf
                else:
                    total += np.nan
        return np.exp(total)

    def predict(self, points: Floats) -> dict[str, Floats]:
        """NAME_sd is that of a new measurement, so it includes the noise."""
        columns: dict[str, Floats] = {}
        for outcome in self.spec.outcomes:
            mean, sd = self._moments(outcome.name, points, noisy=True)
            columns |= {f"{outcome.name}_predicted": mean, f"{outcome.name}_sd": sd}
            if outcome.safety:
                columns[f"{outcome.name}_margin"] = margin(outcome, mean)
        return columns | {"p_feasible": self.feasibility(points)}

    def _moments(self, name: str, points: Floats, noisy: bool) -> tuple[Floats, Floats]:
        if formula := self.spec.formulas.get(name):
            return formula.evaluate(points), np.zeros(len(points))
        if (model := self.model(name)) is None:
            return np.full(len(points), np.nan), np.full(len(points), np.nan)
        with one_blas_thread():
            mean, sd = model.surrogate.predict(self.space.features(points))
        expected, spread = model.scale.moments(mean, sd)
        if noisy:
            spread = model.scale.moments(mean, np.sqrt(sd**2 + model.surrogate.noise))[1]
        return expected, spread


def band(outcome: Outcome) -> Floats:
    return np.array(
        [-math.inf if outcome.min is None else outcome.min, math.inf if outcome.max is None else outcome.max]
    )


def margin(outcome: Outcome, values: Floats) -> Floats:
    """How far values are inside the outcome's limits; negative outside."""
    low, high = band(outcome)
    return np.asarray(np.minimum(values - low, high - values))


def marks(outcome: Outcome) -> list[float]:
    return [mark for mark in (outcome.min, outcome.max, outcome.goal) if isinstance(mark, int | float)]


def sign_of(outcome: Outcome) -> float:
    """What turns the outcome into a cost; 0 for a target or no goal."""
    return {"min": 1.0, "max": -1.0}.get(str(outcome.goal), 0.0)


def _without_wild(outcome: Outcome, values: Floats) -> Floats:
    """Only bad values are pulled in: a very good one may be the discovery. Safety readings never are."""
    if outcome.safety:
        return values
    for side, limit in ((1, outcome.max), (-1, outcome.min)):
        if sign_of(outcome) != -side and (outcome.goal is not None or limit is not None):
            values = side * winsorized(
                side * values, max((side * mark for mark in marks(outcome)), default=-math.inf)
            )
    return values


def _cost(objective: Outcome, values: Floats) -> Floats:
    if isinstance(objective.goal, int | float):
        return np.asarray(np.abs(values - objective.goal))
    return sign_of(objective) * values
