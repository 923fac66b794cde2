"""The part of the space that a search may use, and ways to draw points from it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.constraints import Rule
from nextrun.space.axes import Axes
from nextrun.space.space import Space

if TYPE_CHECKING:
    from nextrun.space.repair import Repair

Test = Callable[[Floats], Bools]

MOST_MOVED = 20  # parameters changed by one move, on average
BRANCH_JUMPS = 0.15  # the share of moves that may land on any branch of an "or"
PASSES = 3  # of repair, where it changes which parameters apply


@dataclass(frozen=True, eq=False)
class Region:
    """Points in a box that meet the rules and pass the tests. A parameter with low == high is pinned.

    The box binds a conditional parameter only where it applies, unless it is `demanded`.
    """

    space: Space
    axes: Axes
    low: Floats
    high: Floats
    repair: "Repair | None"
    demanded: Bools  # every point has the pinned value, so a conditional parameter has to apply
    tests: tuple[Test, ...] = ()
    origin: Floats | None = None  # with directions, a subspace of the unit cube
    directions: Floats | None = None

    @classmethod
    def whole(
        cls, space: Space, fixed_features: Floats, axes: Axes | None = None, limits: Sequence[Rule] = ()
    ) -> Self:
        """`limits` are met by construction, as the rules are. Listed points need a test for them."""
        axes, repair, rules = axes or space.axes, None, [*space.spec.rules, *limits]
        if rules or space.shares.switches:
            from nextrun.space.repair import Repair

            repair = Repair(rules, axes, space.shares.switches)
        high = axes.top if space.spec.candidates is None else axes.high
        return cls(space, axes, axes.low, high, repair, np.zeros(len(high), dtype=bool)).pinned(
            fixed_features
        )

    def pinned(self, fixed_features: Floats) -> Self:
        free = np.isnan(fixed_features)
        low, high = np.where(free, self.low, fixed_features), np.where(free, self.high, fixed_features)
        return replace(self, low=low, high=high, demanded=self.demanded | ~free)

    def within(self, low: Floats, high: Floats) -> Self:
        """Narrowed to a box, with its sides moved inward to values that may be suggested."""
        low, high = np.maximum(self.low, low), np.minimum(self.high, high)
        if self.space.spec.candidates is None:
            inner_low, inner_high = self.axes.inward(low, high)
            low, high = np.where(low > self.low, inner_low, low), np.where(high < self.high, inner_high, high)
        return replace(self, low=low, high=high)

    def passing(self, test: Test) -> Self:
        return replace(self, tests=(*self.tests, test))

    @cached_property
    def free(self) -> Bools:
        return self.low < self.high

    @cached_property
    def size(self) -> float:
        """How many points there are to list, before the rules and tests."""
        if self.space.spec.candidates is not None:
            return len(self.space.spec.candidates)
        return math.prod(self.axes.counts[self.free].tolist())

    def listed(self) -> Floats:
        """Every point of a finite region."""
        points = self.space.spec.candidates
        if points is None:
            columns = [
                self.axes.levels(j) if free else self.low[j : j + 1] for j, free in enumerate(self.free)
            ]
            index, points = np.arange(int(self.size)), np.empty((int(self.size), len(columns)))
            for j, column in enumerate(columns):
                index, level = np.divmod(index, len(column))
                points[:, j] = column[level]
        else:
            points = np.where(np.isnan(points), self.low, points)
        if self.space.conditions:
            points = np.unique(self.space.conditions.canonical(points), axis=0)
        points = points[self.space.obeys_rules(points, exactly=self.space.spec.candidates is None)]
        return points[self.contains(points)]

    def in_box(self, points: Floats) -> Bools:
        inside = (points >= self.low) & (points <= self.high)
        if conditions := self.space.conditions:
            # A batch can share a parameter's absence, which is no value for a run in which it applies.
            j, absence = conditions.columns, self.demanded & (self.low == conditions.absent)
            has_values = ~absence | ((self.axes.low <= self.low) & (self.low <= self.axes.high))
            inside[:, j] = np.where(
                conditions.applies(points), inside & has_values, absence | ~self.demanded
            )[:, j]
        return np.asarray(inside.all(axis=1))

    def contains(self, points: Floats) -> Bools:
        """Which of some points that meet the rules are in the region."""
        inside = self.in_box(points)
        for test in self.tests:
            if inside.any():
                inside[inside] = test(points[inside])
        return inside

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Up to `count` points spread over the region, with a fair share for each level and branch."""
        if self.space.spec.candidates is not None:
            points = self.listed()
            return points[
                np.sort(self.space.shares.draw(points, min(count, len(points)), rng, repeats=False))
            ]
        unit = self._anywhere(count, rng)
        if self.directions is not None and self.origin is not None:
            inside = self.origin + rng.uniform(-0.5, 0.5, (count, len(self.directions))) @ self.directions
            unit = np.where(self.axes.categorical, unit, inside)
        return self._settled(unit, np.ones(count), rng)

    def moves(self, scales: Floats, rng: np.random.Generator) -> Floats:
        """A random step in the unit cube for each scale, along a few of the free parameters or all."""
        count, movable = len(scales), np.flatnonzero(self.free)
        if not len(movable):
            return np.zeros((count, len(self.free)))
        share = np.minimum(1.5 * len(movable) ** -rng.random((count, 1)), MOST_MOVED / len(movable))
        chance, sizes = share, scales[:, None]
        if self.gap.any():
            # A jump to another level undoes fine work on the rest, so it is tried less often.
            chance = np.where(self.gap > sizes, np.minimum(share, 0.7 / len(movable)), share)
            sizes = np.maximum(sizes, self.gap)
        moved = rng.random((count, len(self.free))) < chance
        moved[np.arange(count), movable[rng.integers(len(movable), size=count)]] = True
        steps: Floats = rng.standard_normal(moved.shape) * sizes
        if self.directions is not None:
            along = (rng.standard_normal((count, len(self.directions))) * scales[:, None]) @ self.directions
            return np.where(self.axes.categorical, steps * moved, along)
        return steps * moved

    def near(self, points: Floats, steps: Floats, rng: np.random.Generator) -> Floats:
        """Each point after its step. A category that moves takes any level, and a few moves change branch."""
        unit, redraw = self.axes.to_unit(points) + steps, np.zeros(len(points))
        if self.space.conditions:  # a parameter that comes to apply may start anywhere
            unit = np.where(self.space.conditions.applies(points), unit, self._anywhere(len(points), rng))
        if self.repair is not None and self.repair.forks:
            redraw[steps.any(axis=1) & (rng.random(len(points)) < BRANCH_JUMPS)] = 1 / self.repair.forks
        if self.axes.categorical.any():
            anywhere = rng.random(unit.shape) * (1 + self.gap) - self.gap / 2
            unit = np.where(self.axes.categorical & (steps != 0), anywhere, unit)
        return self._settled(unit, redraw, rng)

    def _anywhere(self, count: int, rng: np.random.Generator) -> Floats:
        low, high = self._unit_box
        return np.asarray(low - self.gap / 2 + rng.random((count, len(low))) * (high - low + self.gap))

    def _settled(self, unit: Floats, redraw: Floats, rng: np.random.Generator) -> Floats:
        """The allowed points nearest to places in the unit cube. Those that have none are dropped."""
        points = self.axes.snap(self.axes.from_unit(unit))
        np.maximum(points, self.low, out=points)
        np.minimum(points, self.high, out=points)
        if self.space.conditions:
            points = self._repaired_where_applying(points, redraw, rng)
            points = points[self.in_box(points)]
        elif self.repair is not None:
            points = self.repair.rows(points, self.low, self.high, redraw, rng)[0]
        for test in self.tests:
            if len(points):
                points = points[test(points)]
        return points

    def _repaired_where_applying(self, points: Floats, redraw: Floats, rng: np.random.Generator) -> Floats:
        """What does not apply is held absent. A point whose repair changes what applies goes round again."""
        conditions, done = self.space.conditions, []
        if self.repair is None:
            return conditions.canonical(points)
        for _ in range(PASSES):
            applies = conditions.applies(points)
            low, high = (np.where(applies, side, conditions.absent) for side in (self.low, self.high))
            repaired, rows = self.repair.rows(points, low, high, redraw, rng)
            points = np.where(applies[rows], repaired, points[rows])
            changed = (conditions.applies(points) != applies[rows]).any(axis=1)
            done.append(repaired[~changed])
            points, redraw = points[changed], np.zeros(changed.sum())
        return np.concatenate(done)

    @cached_property
    def _unit_box(self) -> tuple[Floats, Floats]:
        return self.axes.to_unit(self.low), self.axes.to_unit(self.high)

    @cached_property
    def gap(self) -> Floats:
        """The mean distance between a parameter's levels in the unit cube; 0 where it is continuous."""
        return np.asarray(1 / np.maximum(self.axes.counts - 1, 1))
