"""Meets the active comparisons by Newton steps within each row's box, as if any value could be set.

Each inequality gets a slack, so that all are equalities. A value or slack moves in proportion to the
room that it has, as in affine scaling: the parts of a mixture shrink together, and zeros stay zeros.
An eager row goes straight to the sides that it meets, and so finds faces and vertices. A gentle row
aims inside and gives up only part of its room at each step, and so fills the interior.
"""

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.space.repair.grid import Grid
from nextrun.space.repair.system import Subproblem, System

STEPS = 30
GENTLE_STEPS = 7  # after these every row is eager, since a region may have no interior
ROOM_KEPT = 0.15
SPARE_COMPARISONS = 6
STOPPED = 1e-4  # what is left of a value's weight each time that a side stops it


def depths(distances: Floats, rng: np.random.Generator) -> Floats:
    """How far inside each row aims, as a multiple of its distance outside. It is 0 for an eager row.

    A near miss comes from a search that is pressing on the boundary, and a far one from a random draw.
    """
    chance, depth = rng.random((2, len(distances)))
    return np.where(chance < 0.12 + 0.5 * np.exp(-distances / 0.1), 0.0, 2 * depth)


def project(
    points: Floats,
    problem: Subproblem,
    grid: Grid,
    system: System,
    rng: np.random.Generator | None = None,
    tolerance: float = 1e-7,
) -> Floats:
    """Without `rng`, every row is eager."""
    result, rows = points.copy(), np.arange(len(points))
    walk = _Walk(points, problem, grid, system, rng)
    for step in range(STEPS):
        unfinished = walk.unfinished(tolerance)
        if not unfinished.any():
            break
        if not unfinished.all():
            rows = rows[unfinished]
            walk.keep(unfinished)
        walk.advance(ROOM_KEPT if step < GENTLE_STEPS else 0.0)
        result[rows] = walk.points
    return result


class _Walk:
    """Every array has a row for each point that is still on its way."""

    def __init__(
        self, points: Floats, problem: Subproblem, grid: Grid, system: System, rng: np.random.Generator | None
    ) -> None:
        self._grid, self._system, self._problem = grid, system, problem
        self._margins = _strict_margins(points, problem, grid, system)
        self._visit(points, points)
        distances = np.nan_to_num(system.misses(self._values) / self._divisors).max(axis=1)
        depth = (depths(distances, rng) if rng else np.zeros(len(points)))[:, None]
        self._gentle = depth > 0
        self._aims = np.where(self._values > 0, self._values * depth, 0)
        # With 0, the parts of a mixture bunch near its centre. With 1, one or two parts take it all.
        self._skew = np.where(self._gentle, 0.45 * depth, 1.0)
        # This is added to the room of a value, so that one on a side can still leave it.
        has_equality = (problem.active & system.equality).any(axis=1, keepdims=True)
        self._least_room = np.where(has_equality, np.where(self._gentle, 1e-3, 1e-6), 0.01)
        self._willing = np.ones((len(points), points.shape[1] + len(system)))
        self._moving = np.ones(len(points), dtype=bool)

    def unfinished(self, tolerance: float) -> Bools:
        """Which rows need another step, and may gain by it."""
        missed = self._system.misses(self._values) > tolerance * self._steepness
        hopeless = (missed & (self._steepness == 0)) | ~np.isfinite(self._values)
        return np.asarray(missed.any(axis=1) & ~hopeless.any(axis=1) & self._moving)

    def keep(self, rows: Bools) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray | Subproblem):
                setattr(self, name, value[rows])

    def advance(self, room_kept: float) -> None:
        """Changes of values are in the unit cube, and those of slacks in units of steepness."""
        low, high, width = self._problem.low, self._problem.high, self.points.shape[1]
        values, slopes = self._values / self._divisors, self._slopes / self._divisors[..., None]
        slacks = np.where(values < 0, -values, self._aims / self._divisors) * ~self._system.equality
        below, above = (self.points - low) / self._scale, (high - self.points) / self._scale
        change = self._newton_step(values + slacks, slopes, slacks, below, above)

        share = 1 - room_kept * self._gentle
        fall = np.concatenate([below, slacks], axis=1) * share
        rise = np.concatenate([above * share, np.full_like(slacks, np.inf)], axis=1)
        allowed = np.minimum(np.maximum(change, -fall), rise)
        stopped = (allowed != change) & ((share == 1) | (allowed == 0))
        self._willing = np.where(stopped, np.maximum(self._willing * STOPPED, STOPPED**2), 1.0)
        self._moving = ((np.abs(allowed) > 1e-15) | (self._willing == STOPPED)).any(axis=1)
        self._aims = (slacks + allowed[:, width:]) * self._divisors

        step = allowed[:, :width]
        moved = np.where(step <= -below, low, np.where(step >= above, high, self.points + step * self._scale))
        self._visit(moved, self.points)

    def _visit(self, points: Floats, previous: Floats) -> None:
        problem, system = self._problem, self._system
        for _ in range(4):
            self.points, self._values = (
                points,
                np.where(problem.active, system.values(points) + self._margins, 0.0),
            )
            undefined = ~np.isfinite(self._values).all(axis=1, keepdims=True)
            if not undefined.any():
                break
            points = np.where(undefined, (points + previous) / 2, points)
        self._scale = self._grid.scale(self.points)
        self._slopes = system.slopes(self.points) * (self._scale * (problem.low < problem.high))[:, None]
        self._steepness = np.abs(self._slopes).max(axis=2)
        self._divisors = np.where(self._steepness > 0, self._steepness, 1.0)

    def _newton_step(
        self, residuals: Floats, slopes: Floats, slacks: Floats, below: Floats, above: Floats
    ) -> Floats:
        """The least weighted change of values and slacks that cancels the residuals."""
        width, counted = below.shape[1], self._problem.active & (self._steepness > 0)
        rows, tightest = np.arange(len(slopes))[:, None], self._tightest(counted, slacks - residuals)
        counted, slacks = counted[rows, tightest], slacks[rows, tightest]
        slopes, residuals = slopes[rows, tightest] * counted[..., None], residuals[rows, tightest] * counted

        falling = (residuals[:, None] @ slopes)[:, 0] > 0
        ahead, total = np.minimum(np.where(falling, below, above), 1e3), np.maximum(below + above, 1e-300)
        room = ahead * (np.where(falling, above, below) / total) ** self._skew
        weighted = slopes * ((room + self._least_room) * self._willing[:, :width])[:, None]
        matrix = weighted @ slopes.swapaxes(1, 2)
        diagonal = np.einsum("rii->ri", matrix)
        # A slack that is only aimed at must not take the whole step, or the point would hardly move.
        slack_weights = np.where(residuals > 0, np.minimum(slacks, diagonal), slacks) + 1e-7
        slack_weights *= self._willing[rows, width + tightest] * ~self._system.equality[tightest]
        diagonal += 1e-13 * diagonal + slack_weights + 1e-30 + ~counted

        forces = np.linalg.solve(matrix, residuals[..., None])
        change = np.zeros_like(self._willing)
        change[:, :width] = -(forces.swapaxes(1, 2) @ weighted)[:, 0]
        change[rows, width + tightest] = -forces[..., 0] * slack_weights
        return np.where(np.isfinite(change), change, 0.0)

    def _tightest(self, counted: Bools, looseness: Floats) -> Ints:
        """No more comparisons can bind than there are parameters, so the loosest are left out of a step."""
        count = min(int(counted.sum(axis=1).max()), self.points.shape[1] + SPARE_COMPARISONS)
        if count == counted.shape[1]:
            return np.arange(count)[None]
        looseness = np.where(self._system.equality, -np.inf, looseness)
        return np.where(counted, looseness, np.inf).argsort(axis=1)[:, :count]


def _strict_margins(points: Floats, problem: Subproblem, grid: Grid, system: System) -> Floats:
    """For a < b, the least that one step can change the difference."""
    if not system.strict.any():
        return np.zeros(problem.active.shape)
    changes = np.abs(system.slopes(points)) * (grid.gaps(points) * (problem.low < problem.high))[:, None]
    least = np.where(changes > 0, changes, np.inf).min(axis=2)
    return np.where(system.strict & np.isfinite(least), least, 0.0)
