"""Meets the active comparisons by Newton steps within each row's box, with no thought of steps.

Each inequality gets a slack, so that all are equalities. A value or slack moves in proportion to the
room that it has, as in affine scaling: the parts of a mixture shrink together, and zeros stay zeros.
An eager row goes straight to the sides that it meets, and so finds faces and vertices. A gentle row
aims inside and gives up only part of its room at each step, and so fills the interior.
"""

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.space.repair.grid import Grid
from nextrun.space.repair.system import System, Task

STEPS = 30
GENTLE_STEPS = 7  # a region may have no interior
ROOM_KEPT = 0.2
SPARE_COMPARISONS = 6


def project(
    points: Floats, task: Task, grid: Grid, system: System, depth: Floats, tolerance: float = 1e-7
) -> Floats:
    """`depth` is 0 for an eager row. A gentle one aims that many times as far inside as it was outside."""
    result, rows = points.copy(), np.arange(len(points))
    walk = _Walk(points, task, grid, system, depth)
    for step in range(STEPS):
        unfinished = walk.look(tolerance)
        result[rows] = walk.points
        if not unfinished.any():
            break
        if not unfinished.all():
            rows = rows[unfinished]
            walk.keep(unfinished)
        walk.advance(ROOM_KEPT if step < GENTLE_STEPS else 0.0)
    return result


class _Walk:
    """Arrays have a row for each point that is still on its way."""

    def __init__(self, points: Floats, task: Task, grid: Grid, system: System, depth: Floats) -> None:
        self._grid, self._system = grid, system
        self.points, self._previous, self._task = points, points, task
        self._gentle = depth[:, None] > 0
        self._margins = self._strict_margins()
        self._values = self._active_values()
        self._slacks = np.where(self._values > 0, self._values * depth[:, None], 0) * ~system.equality
        self._slacks[~np.isfinite(self._slacks)] = 0
        self._slopes = system.slopes(points)
        self._steepness = np.ones_like(self._values)
        # What is added to the room of a value, so that one on a side can still leave it.
        has_equality = (task.active & system.equality).any(axis=1, keepdims=True)
        self._least_room = np.where(has_equality & ~self._gentle, 1e-6, 0.02)
        self._willing = np.ones((len(points), points.shape[1] + len(system)))
        self._moved = np.ones(len(points), dtype=bool)

    def look(self, tolerance: float) -> Bools:
        """Which rows need another step, and may gain by it."""
        self._values = self._active_values()
        if (lost := ~np.isfinite(self._values).all(axis=1)).any():
            self.points = np.where(lost[:, None], (self.points + self._previous) / 2, self.points)
            self._values = self._active_values()
        self._slopes = self._system.slopes(self.points) * self._free_scale()[:, None]
        self._steepness = np.abs(self._slopes).max(axis=2)
        missed = self._system.misses(self._values) > tolerance * self._steepness
        hopeless = (missed & (self._steepness == 0)) | ~np.isfinite(self._values)
        return np.asarray(missed.any(axis=1) & ~hopeless.any(axis=1) & self._moved)

    def keep(self, rows: Bools) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray | Task):
                setattr(self, name, value[rows])

    def advance(self, room_kept: float) -> None:
        task, system, width = self._task, self._system, self.points.shape[1]
        scale, steepness = self._grid.scale(self.points), np.where(self._steepness > 0, self._steepness, 1.0)
        values = self._values / steepness
        slacks = np.where(values < 0, -values, self._slacks / steepness) * ~system.equality
        below, above = (self.points - task.low) / scale, (task.high - self.points) / scale
        room = np.concatenate([below * above / np.maximum(below + above, 1e-300), slacks], axis=1)
        weights = (np.minimum(room, 1e3) + self._least_room) * self._willing
        weights[:, width:] *= np.where(system.equality, 0, np.where(slacks > 0, 1, 1e-4))
        change = self._newton_step(values + slacks, self._slopes / steepness[..., None], weights, slacks)
        share = 1 - room_kept * self._gentle
        fall = np.concatenate([below, slacks], axis=1) * share
        rise = np.concatenate([above * share, np.full_like(slacks, np.inf)], axis=1)
        allowed = np.minimum(np.maximum(change, -fall), rise)
        stopped = (allowed != change) & ((share == 1) | (allowed == 0))
        self._willing = np.where(stopped, np.maximum(self._willing * 1e-4, 1e-8), 1.0)
        moved = self.points + allowed[:, :width] * scale
        moved = np.where(change[:, :width] <= -below / (share == 1), task.low, moved)
        moved = np.where(change[:, :width] >= above / (share == 1), task.high, moved)
        self._moved = (np.abs(allowed).max(axis=1) > 1e-15) | (self._willing == 1e-4).any(axis=1)
        self._previous, self.points = self.points, np.minimum(np.maximum(moved, task.low), task.high)
        self._slacks = (slacks + allowed[:, width:]) * steepness

    def _newton_step(self, residuals: Floats, slopes: Floats, weights: Floats, slacks: Floats) -> Floats:
        """The least weighted change of values and slacks that cancels the residuals."""
        width, counted = self.points.shape[1], self._task.active & (self._steepness > 0)
        rows, tightest = np.arange(len(slopes))[:, None], self._tightest(counted, slacks, residuals)
        counted = counted[rows, tightest]
        slopes, slack_weights = slopes[rows, tightest] * counted[..., None], weights[rows, width + tightest]
        weighted = slopes * weights[:, None, :width]
        matrix = weighted @ slopes.swapaxes(1, 2)
        diagonal = np.einsum("rii->ri", matrix)
        diagonal += 1e-13 * diagonal + slack_weights + 1e-30 + ~counted
        forces = np.linalg.solve(matrix, (residuals[rows, tightest] * counted)[..., None])
        change = np.zeros_like(weights)
        change[:, :width] = -(forces.swapaxes(1, 2) @ weighted)[:, 0]
        change[rows, width + tightest] = -forces[..., 0] * slack_weights
        return np.where(np.isfinite(change), change, 0.0)

    def _tightest(self, counted: Bools, slacks: Floats, residuals: Floats) -> Ints:
        """No more comparisons can bind than there are parameters, so the loosest are left out of a step."""
        count = min(int(counted.sum(axis=1).max()), self.points.shape[1] + SPARE_COMPARISONS)
        if count == counted.shape[1]:
            return np.arange(count)[None]
        looseness = np.where(self._system.equality, -np.inf, slacks - residuals)
        return np.where(counted, looseness, np.inf).argsort(axis=1)[:, :count]

    def _active_values(self) -> Floats:
        return np.where(self._task.active, self._system.values(self.points) + self._margins, 0.0)

    def _free_scale(self) -> Floats:
        return self._grid.scale(self.points) * (self._task.low < self._task.high)

    def _strict_margins(self) -> Floats:
        """For a < b, the least that one step can change the difference."""
        if not self._system.strict.any():
            return np.zeros(self._task.active.shape)
        gaps = self._grid.gaps(self.points) * (self._task.low < self._task.high)
        changes = np.abs(self._system.slopes(self.points)) * gaps[:, None]
        least = np.where(changes > 0, changes, np.inf).min(axis=2)
        return np.where(self._system.strict & np.isfinite(least), least, 0.0)
