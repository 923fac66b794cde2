"""What the runs say as they stand, before any model."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.records.goals import cost_of, margin
from nextrun.runs import Runs
from nextrun.space.space import Space
from nextrun.spec import Outcome, Spec


class Records:
    """A *row* is the index of a run."""

    def __init__(self, spec: Spec, runs: Runs, space: Space | None = None) -> None:
        self.spec, self.runs, self.space = spec, runs, space or Space(spec, runs)
        self.points = self.space.points(runs.settings)
        self._outcomes = {outcome.name: outcome for outcome in spec.outcomes}
        self._measured: dict[str, Ints] = {}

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
        up, down, outcome = np.max(pulls, axis=0), np.min(pulls, axis=0), self._outcomes[name]
        # Pulled both ways, it may be anything, and so past a safety limit.
        either = outcome.safety * (-1 if outcome.max is None else 1)
        return np.where(up * down < 0, either, up + down).astype(int)

    def measured(self, name: str) -> Ints:
        """The rows of the finished runs that have a value of this outcome."""
        if name not in self._measured:
            self._measured[name] = np.flatnonzero(self.runs.finished & np.isfinite(self.values(name)))
        return self._measured[name].copy()

    @cached_property
    def unmeasured(self) -> tuple[Outcome, ...]:
        """The outcomes that have a goal or a limit, and no reading."""
        return tuple(outcome for outcome in self.spec.steering if not len(self.measured(outcome.name)))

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

    def _feeds_safety(self, name: str) -> bool:
        users = (self._outcomes[n] for n, formula in self.spec.derived.items() if name in formula.names)
        return any(user.safety or self._feeds_safety(user.name) for user in users)

    def _derive(self, name: str, parts: Mapping[str, Floats]) -> Floats:
        columns = [parts.get(other, np.zeros(len(self.runs))) for other in self._outcomes]
        table = np.column_stack([self.points, *columns])
        complete, values = np.isfinite(table).all(axis=1), np.full(len(table), np.nan)
        values[complete] = self.spec.derived[name].evaluate(table[complete])
        return values
