"""What the runs say as they stand, before any model."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.readings import Readings
from nextrun.records.formulas import formula_readings, formula_table
from nextrun.records.goals import band, cost_of, marks
from nextrun.records.replicate_sd import sd_readings
from nextrun.records.timeline import Timeline
from nextrun.runs import Runs
from nextrun.space.space import Space
from nextrun.spec import Outcome, Spec
from nextrun.spec.model import ReplicateSd


class Records:
    """A *row* is the index of a run."""

    def __init__(self, spec: Spec, runs: Runs, space: Space | None = None) -> None:
        self.spec, self.runs, self.space = spec, runs, space or Space(spec, runs)
        self.points = self.space.points(runs.settings)
        self.timeline = Timeline(runs, self.points)
        self._readings: dict[str, Readings] = {}

    @property
    def whole(self) -> "Records":
        """Every run. A view of one level has only its own."""
        return self

    def readings(self, name: str) -> Readings:
        """As recorded, or as a formula gives them."""
        if name not in self._readings:
            if formula := self.spec.formulas.get(name):
                found = Readings.of(formula.evaluate(self.points))
            elif name in self.spec.derived:
                parts = {part: self.readings(part) for part in self.spec.outcomes_in(name)}
                found = formula_readings(self.spec, name, self.points, parts)
            elif isinstance(outcome := self.spec.outcome(name), ReplicateSd):
                found = sd_readings(self.readings(outcome.of))
            else:
                found = self.runs.readings[name]
                found = found.outside_if_no_mean(*band(outcome)) if outcome.safety else found
            self._readings[name] = found.within(*self._behind_bounds(self.spec.outcome(name), found))
        return self._readings[name]

    def _behind_bounds(self, outcome: Outcome, readings: Readings) -> tuple[float, float]:
        """What a bound can hide. <0.05 is a small amount, unless the outcome is seen to be negative."""
        lowest, highest = outcome.extent
        signed = outcome.formula or outcome.possible or self.spec.bears_on_safety(outcome.name)
        if signed or not readings.side.any() or np.nanmin([*readings.value, *marks(outcome)]) < 0:
            return lowest, highest
        return 0.0 if (readings.value[readings.side < 0] > 0).all() else lowest, highest

    def values(self, name: str) -> Floats:
        """The number of each reading, even if it is a bound's."""
        return self.readings(name).value

    def extent(self, name: str) -> tuple[float, float]:
        """The lowest and highest that an outcome can be. A formula's follow from the ranges of its parts."""
        spec, (lowest, highest), axes = self.spec, self.spec.outcome(name).extent, self.space.axes
        ranges = np.array([axes.low, axes.high])
        absent = self.space.conditions.columns
        ranges[:, absent] = np.sort([*ranges, self.space.conditions.absent], axis=0)[[0, -1]][:, absent]
        if name in spec.derived:
            parts = {part: np.array(self.extent(part)) for part in spec.outcomes_in(name)}
            ranges = formula_table(spec, name, ranges, parts)
        if formula := spec.formulas.get(name) or spec.derived.get(name):
            ((low, high),) = formula.interval(ranges[:1], ranges[1:])
            return float(np.fmax(lowest, low)), float(np.fmin(highest, high))
        return self._behind_bounds(spec.outcome(name), self.readings(name))

    def measured(self, name: str) -> Ints:
        """The rows of the finished runs that have a value of this outcome."""
        return np.flatnonzero(self.runs.finished & np.isfinite(self.values(name)))

    @cached_property
    def unmeasured(self) -> tuple[Outcome, ...]:
        """The outcomes that a goal or a limit needs, and that have no reading."""
        return tuple(outcome for outcome in self.spec.modelled if not len(self.measured(outcome.name)))

    def costs(self, values: Mapping[str, Floats]) -> Floats:
        """A column to minimize for each objective."""
        columns = [cost_of(objective, values[objective.name]) for objective in self.spec.objectives]
        return np.column_stack(columns) if columns else np.empty((len(next(iter(values.values()), [])), 0))

    def proven_costs(self, readings: Mapping[str, Readings]) -> Floats:
        """The same for each run, as bad as its readings allow. One run beats another by these."""
        columns = [readings[o.name].proven_cost(o.goal) for o in self.spec.outcomes if o.goal is not None]
        return np.column_stack(columns) if columns else np.empty((len(self.runs), 0))

    def margins(self, outcome: Outcome) -> Floats:
        """How far each run is proven to be inside the limits, negative if outside, and NaN if not known.

        Replicates count by their mean, but against a safety limit each one counts.
        """
        readings = self.readings(outcome.name)
        return (readings.worst_margin if outcome.safety else readings.margin)(*band(outcome))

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
            spare, read = self.margins(outcome), self.readings(outcome.name).count > 0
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
            costs = self.proven_costs({o.name: self.readings(o.name) for o in self.spec.objectives})
            costs[~self.runs.finished] = np.nan
            places = np.column_stack([np.lexsort((self.timeline.turn, c)).argsort() for c in costs.T])
            rank += places.min(axis=1) + 0.2 * places.mean(axis=1)
        return np.asarray(rank + 2 * len(rank) * (1.0 * ~self.within_limits + ~self.runs.done))

    @cached_property
    def x(self) -> Floats:
        return self.space.features(self.points)
