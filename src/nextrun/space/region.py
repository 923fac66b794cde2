"""The part of the space that a search may use, and ways to draw points from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.space.axes import Axes
from nextrun.space.space import Space

if TYPE_CHECKING:
    from nextrun.space.repair import Repair

Test = Callable[[Floats], Bools]

MOST_MOVED = 20  # parameters changed by one move, on average


@dataclass(frozen=True, eq=False)
class Region:
    """Points in a box that meet the rules and pass the tests. A parameter with low == high is pinned."""

    space: Space
    axes: Axes
    low: Floats
    high: Floats
    repair: "Repair | None"
    tests: tuple[Test, ...] = ()
    origin: Floats | None = None  # with directions, a subspace of the unit cube
    directions: Floats | None = None

    @classmethod
    def whole(cls, space: Space, pins: Floats, axes: Axes | None = None) -> Self:
        axes, repair = axes or space.axes, None
        if space.spec.rules:
            from nextrun.space.repair import Repair

            repair = Repair(space.spec.rules, axes)
        high = axes.top if space.spec.candidates is None else axes.high
        return cls(space, axes, axes.low, high, repair).pinned(pins)

    def pinned(self, pins: Floats) -> Self:
        free = np.isnan(pins)
        return replace(self, low=np.where(free, self.low, pins), high=np.where(free, self.high, pins))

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
        points = points[self.space.obeys_rules(points)]
        return points[self.contains(points)]

    def contains(self, points: Floats) -> Bools:
        """Which of some points that meet the rules are in the region."""
        inside = np.asarray(((points >= self.low) & (points <= self.high)).all(axis=1))
        for test in self.tests:
            if inside.any():
                inside[inside] = test(points[inside])
        return inside

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Up to `count` points spread over the region."""
        if self.space.spec.candidates is not None:
            points = self.listed()
            return points[np.sort(rng.permutation(len(points))[:count])]
        low, high = self._unit_box
        unit = low - self.gap / 2 + rng.random((count, len(low))) * (high - low + self.gap)
        if self.directions is not None and self.origin is not None:
            inside = self.origin + rng.uniform(-0.5, 0.5, (count, len(self.directions))) @ self.directions
            unit = np.where(self.axes.categorical, unit, inside)
        return self.settled(unit, rng)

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
        """Each point after its step. A category that moves takes any level."""
        unit = self.axes.to_unit(points) + steps
        if self.axes.categorical.any():
            anywhere = rng.random(unit.shape) * (1 + self.gap) - self.gap / 2
            unit = np.where(self.axes.categorical & (steps != 0), anywhere, unit)
        return self.settled(unit, rng)

    def settled(self, unit: Floats, rng: np.random.Generator) -> Floats:
        """The allowed points nearest to places in the unit cube. Those that have none are dropped."""
        points = self.axes.snap(self.axes.from_unit(unit))
        np.maximum(points, self.low, out=points)
        np.minimum(points, self.high, out=points)
        if self.repair is not None and len(points):
            points = self.repair(points, self.low, self.high, rng)
        for test in self.tests:
            if len(points):
                points = points[test(points)]
        return points

    @cached_property
    def _unit_box(self) -> tuple[Floats, Floats]:
        return self.axes.to_unit(self.low), self.axes.to_unit(self.high)

    @cached_property
    def gap(self) -> Floats:
        """The mean distance between a parameter's levels in the unit cube; 0 where it is continuous."""
        return np.asarray(1 / np.maximum(self.axes.counts - 1, 1))
