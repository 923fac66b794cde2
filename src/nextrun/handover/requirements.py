"""What every setting in a window has to meet. Each is a margin, which is negative where it is not met."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.constraints import Formula, Rule
from nextrun.constraints.conditions import Compare, Condition, Junction
from nextrun.handover import tuning
from nextrun.handover.bad_runs import Breaches, Failures
from nextrun.handover.boxes import Box, Frame
from nextrun.handover.coverage import Coverage
from nextrun.handover.risk import Limit, modelled_limits
from nextrun.records import margin
from nextrun.safety import safety_test
from nextrun.space.region import Test
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates

FEW_RUNS, FAILURES, BREACH = "too few runs there", "failed runs", "a run that broke a limit"
NEAREST_BREACHES = 8


@dataclass(frozen=True, eq=False)
class Requirement:
    name: str  # as it follows "stopped by"
    margin: Callable[[Floats], Floats]  # of points; it may have several rows
    smooth: bool = True  # whether its slope shows the way out
    limit: Limit | None = None  # where it rests on an outcome's model

    def rows(self, points: Floats) -> Floats:
        return np.nan_to_num(np.atleast_2d(self.margin(points)), nan=-1).clip(-1e9, 1e9)


def margins(requirements: list[Requirement], points: Floats) -> Floats:
    """The margins of all the requirements, as margins × points."""
    return np.concatenate([np.empty((0, len(points))), *(each.rows(points) for each in requirements)])


def all_met(requirements: list[Requirement], points: Floats) -> Bools:
    return np.asarray((margins(requirements, points) >= 0).all(axis=0))


@dataclass(frozen=True, eq=False)
class Requirements:
    """All that a window has to meet. With `hoped`, only what more runs would not lift."""

    surrogates: Surrogates
    fixed_features: Floats
    sigmas: float = tuning.SIGMAS  # between each expected value and its limits
    hoped: bool = False
    noisy: bool = False  # whether readings must keep clear of the limits too

    @cached_property
    def coverage(self) -> Coverage:
        spec = self.surrogates.spec
        parts = spec.measured_parts(*(outcome.name for outcome in spec.limits))
        return Coverage(self.surrogates, [part.name for part in parts], self.fixed_features)

    @cached_property
    def breaches(self) -> Breaches:
        return Breaches.of(self.surrogates)

    @cached_property
    def of_outcomes(self) -> list[Requirement]:
        """The limits, and what the runs rule out or leave unknown. A set-point keeps some room to these."""
        surrogates = self.surrogates
        found = [
            Requirement(f"the limit on {limit.name}", partial(self._within, limit), limit=limit)
            for limit in modelled_limits(surrogates)
        ]
        found += of_formulas(surrogates)
        if surrogates.log_success:
            least = tuning.HOPED_SUCCESS if self.hoped else tuning.LEAST_SUCCESS
            found.append(Requirement(FAILURES, Failures(surrogates, least).margin))
        if not self.hoped:
            found.append(Requirement(FEW_RUNS, self.coverage.leverage_margin))
            found += [Requirement(BREACH, self.breaches.margin, smooth=False)] * bool(len(self.breaches.rows))
        return found

    @cached_property
    def anywhere(self) -> list[Requirement]:
        """The requirements that hold for any box: those of the outcomes, and safe mode."""
        if self.hoped or not self.surrogates.spec.safety_limits:
            return self.of_outcomes
        return [*self.of_outcomes, _tested("safe mode", _without_holes(self.surrogates, self.fixed_features))]

    def around(self, frame: Frame) -> list[Requirement]:
        """Every requirement on the boxes in this frame."""
        found = of_frame(frame)
        for j in np.flatnonzero(frame.balancing).tolist() * (not self.hoped):
            found.append(
                Requirement(FEW_RUNS, partial(_between, j, self.coverage.spans(frame.origin[None])[:, 0, j]))
            )
        return [*found, *self.anywhere]

    def outer(self, frame: Frame) -> Floats:
        """The faces that no box goes beyond: the span of the runs, within the ranges."""
        axes = frame.space.axes
        ends = np.array([axes.low, axes.top])
        if not self.hoped:
            ends = self.coverage.spans(frame.origin[None])[:, 0].clip(*ends)
        return frame.unit(np.array([np.minimum(ends[0], frame.origin), np.maximum(ends[1], frame.origin)]))

    def suspect_places(self, box: Box) -> Floats:
        """Where the box comes nearest to runs that broke a limit. No sample would find those."""
        rows = self.breaches.rows[: 0 if self.hoped else None]
        places = box.nearest_places(self.surrogates.points[rows])
        if len(rows) > NEAREST_BREACHES:
            return places[self.breaches.own_clearances(box.at(places)).argsort()[:NEAREST_BREACHES]]
        return places

    def _within(self, limit: Limit, points: Floats) -> Floats:
        x = self.surrogates.space.features(points)
        true = limit.margins(x, self.sigmas)
        return np.minimum(true, limit.margins(x, tuning.READING_SIGMAS, noisy=True)) if self.noisy else true


def of_formulas(surrogates: Surrogates) -> list[Requirement]:
    """The limits on formulas of the settings alone. Margins are in standard deviations over the runs."""
    found = []
    for outcome in surrogates.spec.limits:
        if formula := surrogates.spec.formulas.get(outcome.name):
            values = surrogates.values(outcome.name)
            spread = float(np.append(values[np.isfinite(values)], outcome.max or outcome.min or 0).std())
            within = partial(_formula_margin, outcome, formula, spread or 1.0)
            found.append(Requirement(f"the limit on {outcome.name}", within))
    return found


def of_frame(frame: Frame) -> list[Requirement]:
    """The rules, and what keeps the frame as it is."""
    space, axes = frame.space, frame.space.axes
    found = [Requirement(f"the rule '{rule.text}'", partial(_rule_margin, rule)) for rule in space.spec.rules]
    for j in np.flatnonzero(frame.balancing).tolist():
        ends = np.array([axes.low[j], axes.high[j]])
        found.append(Requirement(f"the range of {space.spec.parameters[j].name}", partial(_between, j, ends)))
    if conditions := space.conditions:
        applying = conditions.applies(frame.origin[None])
        found.append(
            _tested("an only_if", lambda points: np.all(conditions.applies(points) == applying, axis=1))
        )
    return found


def _tested(name: str, test: Test) -> Requirement:
    return Requirement(name, lambda points: test(points) - 0.5, smooth=False)


def _between(j: int, ends: Floats, points: Floats) -> Floats:
    return np.array([points[:, j] - ends[0], ends[1] - points[:, j]])


def _formula_margin(outcome: Outcome, formula: Formula, spread: float, points: Floats) -> Floats:
    return margin(outcome, formula.evaluate(points)) / spread


def _rule_margin(rule: Rule, points: Floats) -> Floats:
    """How far inside a rule each point lies. The rule's own exact test decides the sign."""
    size = np.abs(np.nan_to_num(_slack(rule.condition, points), nan=1))
    return np.where(rule.holds(points), size, -size - 1e-12)


def _slack(condition: Condition, points: Floats) -> Floats:
    if isinstance(condition, Junction):
        parts = [_slack(part, points) for part in condition.parts]
        return np.asarray((np.fmin if condition.every else np.fmax).reduce(parts))
    if isinstance(condition, Compare) and condition.relation in ("<", "<="):
        with np.errstate(all="ignore"):
            return -condition.difference.estimate(points)[0]
    return np.where(condition.holds(points), 1e9, -1e9)


def _without_holes(surrogates: Surrogates, fixed_features: Floats) -> Test:
    """The safe set, and the gaps between its runs that have it close by on both sides."""
    safe, axes = safety_test(surrogates), surrogates.space.axes

    def test(points: Floats) -> Bools:
        passing = safe(points)
        for step in (
            tuning.WIDEST_HOLE * np.eye(len(fixed_features))[np.isnan(fixed_features) & ~axes.categorical]
        ):
            rows = np.flatnonzero(~passing)
            for side in (step, -step):
                moved = axes.snap(axes.from_unit(axes.to_unit(points[rows]) + side))
                rows = rows[safe(np.where(side != 0, moved, points[rows]))] if len(rows) else rows
            passing[rows] = True
        return passing

    return test
