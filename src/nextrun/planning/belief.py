"""What the runs so far say about every setting, in the user's names and units."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from nextrun.acquisition.normal import log_band
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models.classifier import LogProbability, forest_classifier, gp_classifier
from nextrun.models.kernel import Layout
from nextrun.models.linalg import add_to_diagonal, cholesky, one_blas_thread
from nextrun.models.regression import Regression, regress
from nextrun.models.scaling import fit_scale
from nextrun.runs import Runs
from nextrun.space.space import Space
from nextrun.spec import Outcome, Spec


class Belief:
    """Each model is fitted when it is first needed."""

    def __init__(self, spec: Spec, runs: Runs) -> None:
        self.spec, self.runs, self.space = spec, runs, Space(spec, runs)
        self.points = self.space.points(runs.settings)
        self._outcomes = {outcome.name: outcome for outcome in spec.outcomes}
        self._models: dict[str, Regression | None] = {}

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
            places = costs.argsort(axis=0, kind="stable").argsort(axis=0)
            rank += places.min(axis=1) + 0.2 * places.mean(axis=1)
        return rank + 2 * len(rank) * (1.0 * ~self.within_limits + ~self.runs.done)

    @cached_property
    def x(self) -> Floats:
        return self.space.features(self.points)

    @cached_property
    def layout(self) -> Layout:
        features = self.space.features
        return Layout(features.parameter, features.variance, self.space.axes.categorical.astype(float))

    def model(self, name: str) -> Regression | None:
        """None for a formula, and for an outcome that has not been measured."""
        if name not in self._models:
            outcome, rows = self._outcomes[name], self.measured(name)
            model = None
            if len(rows) and outcome.formula is None:
                values = self.values(name)[rows]
                with one_blas_thread():
                    scale = fit_scale(values, marks(outcome), outcome.noise)
                    model = regress(self.layout, self.x[rows], values, scale, outcome.noise, self.rank[rows])
            self._models[name] = model
        return self._models[name]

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
        """The standard deviation of a measurement around the true value."""
        if model := self.model(name):
            return model.scale.spread * math.sqrt(model.noise)
        return 0.0 if name in self.spec.formulas else math.nan

    def leave_one_out(self, name: str) -> tuple[Ints, Floats, Floats]:
        """The measured runs' indices, and for each what the other runs predict, with the noise."""
        if (model := self.model(name)) is None:
            return np.empty(0, dtype=int), np.empty(0), np.empty(0)
        with one_blas_thread():
            return self.measured(name), *model.scale.moments(*model.leave_one_out())

    def draws(self, name: str, points: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Joint samples of the true values, one in each row."""
        if (model := self.model(name)) is None:
            return np.tile(self.outcome(name, points)[0], (count, 1))
        x = self.space.features(points)
        with one_blas_thread():
            factor = cholesky(add_to_diagonal(model.posterior.covariance(x, x), 1e-10))
            return model.scale.from_latent(
                model.posterior.mean(x) + rng.standard_normal((count, len(x))) @ factor.T
            )

    def feasibility(self, points: Floats) -> Floats:
        """The probability that a run does not fail and meets every limit; NaN while a limit has no data."""
        x = self.space.features(points)
        with one_blas_thread():
            total = self.log_success(x) if self.log_success else np.zeros(len(points))
            for outcome in self.spec.limits:
                if model := self.model(outcome.name):
                    total += log_band(
                        *model.posterior.predict(x), *model.scale.to_latent(band(outcome)).tolist()
                    )
                elif formula := self.spec.formulas.get(outcome.name):
                    total[~(margin(outcome, formula.evaluate(points)) >= 0)] = -np.inf
                else:
                    total += np.nan
        return np.exp(total)

    def predict(self, points: Floats) -> dict[str, Floats]:
        """NAME_sd is that of a new measurement, so it includes the noise."""
        columns = {}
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
            mean, sd = model.posterior.predict(self.space.features(points))
        return model.scale.moments(mean, np.sqrt(sd**2 + model.noise) if noisy else sd)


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


def _cost(objective: Outcome, values: Floats) -> Floats:
    if isinstance(objective.goal, int | float):
        return np.abs(values - objective.goal)
    return -values if objective.goal == "max" else values
