"""Settles, row by row, which side of each "or" is to hold and which ingredients are to be present."""

from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.constraints.conditions import Member
from nextrun.space.conditional_parameters import NO_LEVEL
from nextrun.space.repair.constraints import AllowedRange, AtLeast, Constraint, Inequality, Support
from nextrun.space.repair.grid import Grid
from nextrun.space.repair.projection import depths
from nextrun.space.repair.system import Subproblem, System

LEVEL_DISTANCE = 0.3  # a change of category, set against moves in the unit cube
LAST_RESORT = 100.0  # the same, where levels are to be kept: more than any move of the numbers
FAR = 1e6  # out of reach; finite, so that the least bad part can still be found


class Choices:
    """Each constraint that is taken on narrows the problem, and moves the points into it, both in place."""

    def __init__(
        self,
        points: Floats,
        problem: Subproblem,
        grid: Grid,
        system: System,
        noise: float,
        rng: np.random.Generator,
        redraw: Floats | None = None,
    ) -> None:
        """With `noise`, a distance in the unit cube, a choice need not be the nearest.

        `redraw` makes the choices fair to thin ones, which are seldom the nearest. Levels are then kept
        wherever the numbers can give way, and it is each row's chance that an "or" is settled by lot.
        """
        self._redraw, self._level_distance = redraw, LEVEL_DISTANCE if redraw is None else LAST_RESORT
        self._points, self._problem = points, problem
        self._grid, self._system, self._noise, self._rng = grid, system, noise, rng
        self._levels: dict[int, Bools] = {}
        self._scale = grid.scale(points)

    def take(self, constraint: Constraint, rows: Bools) -> None:
        match constraint:
            case Inequality(index):
                self._problem.active[:, index] |= rows
            case AllowedRange():
                self._take_interval(constraint, rows)
            case Member():
                self._take_levels(constraint, rows)
            case Support():
                self._take_support(constraint, rows)
            case AtLeast(parts, needed, branches):
                chosen = np.broadcast_to(rows, (len(parts), len(rows)))
                if needed < len(parts):
                    distances = np.array([self._distance(part) for part in parts])
                    if self._redraw is not None and len(branches) > 1:
                        by_lot = self._rng.random(len(rows)) < self._redraw
                        for i in branches:
                            distances[i, by_lot & (distances[i] < LAST_RESORT)] = 1.0
                    stretch, offset = self._rng.random((2, *distances.shape))
                    order = (distances * (0.5 + stretch) + self._noise * offset).argsort(axis=0)
                    chosen = (order.argsort(axis=0) < needed) & rows
                for part, its_rows in zip(parts, chosen, strict=True):
                    if its_rows.any():
                        self.take(part, its_rows)

    def _distance(self, constraint: Constraint) -> Floats:
        """About how far each point is from meeting the constraint, given what has been taken on."""
        match constraint:
            case Inequality(index):
                return self._comparison_distances[:, index]
            case AllowedRange(j, low, high):
                possible = np.maximum(self._problem.low[:, j], low) <= np.minimum(
                    self._problem.high[:, j], high
                )
                outside = np.maximum(np.maximum(low - self._points[:, j], self._points[:, j] - high), 0)
                return np.where(possible, outside / self._scale[:, j], FAR)
            case Member():
                left = self._allowed_levels(constraint).any(axis=1)
                return np.where(left, self._level_distance * ~constraint.holds(self._points), FAR)
            case Support(columns, fewest, most):
                sizes = np.sort(np.abs(self._points[:, columns]) / self._scale[:, columns], axis=1)
                lacking = np.maximum(fewest - (sizes > 0).sum(axis=1), 0)
                return np.asarray(sizes[:, : len(columns) - most].sum(axis=1) + 0.05 * lacking)
            case AtLeast(parts, needed):
                if needed > len(parts):
                    return np.full(len(self._points), FAR)
                nearest = np.sort([self._distance(part) for part in parts], axis=0)[:needed]
                return np.asarray(nearest.sum(axis=0))

    @cached_property
    def _comparison_distances(self) -> Floats:
        # The same small jitter for all comparisons breaks ties alike, so a != b != c cannot choose a circle.
        system, problem = self._system, self._problem
        jitter = self._rng.uniform(-1, 1, self._points.shape) * self._scale * self._noise
        points = self._points + jitter * (problem.low < problem.high)
        values, slopes = system.values(points), system.slopes(points)
        steepness = np.linalg.norm(slopes * (self._scale * (problem.low < problem.high))[:, None], axis=2)
        distances = system.misses(values) / np.maximum(steepness, 1e-300)
        return np.where(system.blocked(points, problem), FAR, np.minimum(distances, 2.0))

    def _narrow(self, columns: int | Ints, low: Floats, high: Floats) -> None:
        """A row that asks the impossible keeps a box, and fails the rules' own check later."""
        old_low, old_high = self._problem.low[:, columns], self._problem.high[:, columns]
        low = np.minimum(np.maximum(low, old_low), old_high)
        high = np.maximum(np.minimum(high, old_high), low)
        self._problem.low[:, columns], self._problem.high[:, columns] = low, high
        self._points[:, columns] = np.minimum(np.maximum(self._points[:, columns], low), high)

    def _take_interval(self, interval: AllowedRange, rows: Bools) -> None:
        j, before = interval.column, self._points[:, interval.column].copy()
        self._narrow(j, np.where(rows, interval.low, -np.inf), np.where(rows, interval.high, np.inf))
        if interval.low < interval.high and (moved := self._points[:, j] - before).any():
            width = self._problem.high[:, j] - self._problem.low[:, j]
            inward = moved * depths(np.abs(moved) / self._scale[:, j], self._rng)
            self._points[:, j] += np.where(width > 0, np.fmod(inward, width), 0.0)

    def _allowed_levels(self, member: Member) -> Bools:
        j = member.column
        levels = np.arange(NO_LEVEL, self._problem.high[:, j].max() + 1)
        if j not in self._levels:
            self._levels[j] = (levels >= self._problem.low[:, j, None]) & (
                levels <= self._problem.high[:, j, None]
            )
        return self._levels[j] & member.allows(levels)

    def _take_levels(self, member: Member, rows: Bools) -> None:
        allowed = self._allowed_levels(member)
        rows = rows & allowed.any(axis=1)
        self._levels[member.column][rows] = allowed[rows]
        moving = rows & ~member.holds(self._points)
        lots = allowed[moving] * self._rng.random((moving.sum(), allowed.shape[1]))
        self._points[moving, member.column] = NO_LEVEL + lots.argmax(axis=1)

    def _take_support(self, support: Support, rows: Bools) -> None:
        """Keeps the largest. They shrink by the largest one dropped, which leaves uniform values uniform."""
        columns, rng = support.columns, self._rng
        values, low, high = (
            self._points[:, columns],
            self._problem.low[:, columns],
            self._problem.high[:, columns],
        )
        side = np.where(values < 0, low, high)
        sizes = np.where(values != 0, values / side, 0.0)
        barred = (low == 0) & (high == 0)
        needed = (low > 0) | (high < 0) | ~(support.has_zero | barred)
        merit = sizes + self._noise * rng.random(sizes.shape) + FAR * needed - FAR * barred
        place = (-merit).argsort(axis=1).argsort(axis=1)
        # A point that is far from sparse may as well have fewer than the most.
        excess = (sizes * (place >= support.most)).max(axis=1, keepdims=True)
        most = np.maximum(
            rng.binomial(support.most, 1 - 0.15 * excess**2), max(support.fewest, min(support.most, 1))
        )
        dropped = (place >= most) & rows[:, None] & ~needed
        cut = (np.minimum(sizes, 0.999) * dropped).max(axis=1, keepdims=True)
        shrunk = side * (sizes - cut) / (1 - cut)
        self._points[:, columns] = np.where((sizes > cut) & (cut > 0), shrunk, values)
        present = (place < support.fewest) & rows[:, None] & ~needed
        upward = (values > 0) | ((values == 0) & (high > 0))
        low = np.where(dropped, 0.0, np.where(present & upward, support.above, -np.inf))
        self._narrow(columns, low, np.where(dropped, 0.0, np.where(present & ~upward, support.below, np.inf)))
