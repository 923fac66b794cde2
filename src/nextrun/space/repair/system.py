"""A group's comparisons as numbers. An equality is met at zero, and an inequality at zero or below."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.constraints.conditions import Compare
from nextrun.constraints.sums import EQUALITY_TOLERANCE


@dataclass(frozen=True)
class Subproblem:
    """What each row has to do: stay in its own box, and meet the comparisons that are active for it."""

    low: Floats
    high: Floats
    active: Bools

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return type(self)(self.low[rows], self.high[rows], self.active[rows])

    def moving_only(self, movable: Bools, points: Floats) -> Self:
        return type(self)(
            np.where(movable, self.low, points), np.where(movable, self.high, points), self.active
        )


class System:
    def __init__(self, comparisons: Sequence[Compare], width: int) -> None:
        self.equality = np.array([comparison.relation == "==" for comparison in comparisons], dtype=bool)
        self.strict = np.array([comparison.relation == "<" for comparison in comparisons], dtype=bool)
        sums = [comparison.difference for comparison in comparisons]
        self.curved = np.array([bool(part.terms) for part in sums], dtype=bool)
        self._curves = {i: part for i, part in enumerate(sums) if part.terms}
        self._constants = np.array([float(part.constant) for part in sums])
        self._matrix = np.zeros((len(sums), width))
        for i, part in enumerate(sums):
            self._matrix[i, list(part.linear)] = [float(weight) for weight in part.linear.values()]

    def __len__(self) -> int:
        return len(self._constants)

    def values(self, points: Floats) -> Floats:
        """The last axis runs over parameters in the points, and over comparisons in the result."""
        rows = points.reshape(-1, points.shape[-1])
        values: Floats = rows @ self._matrix.T + self._constants
        for i, curve in self._curves.items():
            values[:, i] = curve.value(rows)
        return values.reshape(*points.shape[:-1], len(self))

    def slopes(self, points: Floats) -> Floats:
        """Rows × comparisons × parameters. A slope that is not finite counts as zero."""
        slopes = np.broadcast_to(self._matrix, (len(points), *self._matrix.shape))
        if not self._curves:
            return slopes
        slopes = slopes * ~self.curved[:, None]
        for i, curve in self._curves.items():
            curve.add_slopes(points, np.ones(len(points)), slopes[:, i])
        return np.where(np.isfinite(slopes), slopes, 0.0)

    def blocked(self, points: Floats, problem: Subproblem) -> Bools:
        """Which linear comparisons no point of a row's box can meet."""
        values = points @ self._matrix.T + self._constants
        fall, rise = reach(self._matrix, points, problem.low, problem.high)
        slack = 1e-9 * (rise - fall) + EQUALITY_TOLERANCE * self.equality + 1e-14 * np.abs(self._constants)
        too_high = values + fall >= np.where(self.strict, -slack, np.nextafter(slack, np.inf))
        return np.asarray((too_high | (self.equality & (values + rise < -slack))) & ~self.curved)

    def misses(self, values: Floats) -> Floats:
        """How far each comparison is from being met. An undefined one is infinitely far."""
        misses = np.where(self.equality, np.abs(values), np.maximum(values, 0))
        return np.where(np.isnan(misses), np.inf, misses)


def reach(slopes: Floats, points: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The most that each value can fall (negative) and rise within the box, by its slopes."""
    middle = (slopes @ ((low + high) / 2 - points)[..., None])[..., 0]
    half = (np.abs(slopes) @ (high - low)[..., None])[..., 0] / 2
    return middle - half, middle + half
