"""The values that each parameter may be given, and their place between 0 and 1."""

import math
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from nextrun.arrays import Floats
from nextrun.spec import Parameter
from nextrun.spec.scales import exact

DIAL_DIGITS = 3  # a range with no step is cut into at least 10³ round values


def decimals(number: float) -> int:
    """How many digits follow the decimal point when the number is printed."""
    return max(0, -int(Decimal(repr(number)).normalize().as_tuple().exponent))


class Axes:
    """Converts whole arrays of points at once. `extra_digits` makes ranges with no step finer."""

    def __init__(self, parameters: Sequence[Parameter], extra_digits: int = 0) -> None:
        self.parameters, self.extra_digits = parameters, extra_digits
        self.low, self.high = np.array([p.bounds for p in parameters]).T
        self.categorical = np.array([p.categorical for p in parameters])
        self.continuous = np.array([p.values is None and p.step is None for p in parameters])
        self.log = np.array([p.log for p in parameters])
        self._logs: list[int] = np.flatnonzero(self.log).tolist()
        self._start = self._warped(self.low)
        span = self._warped(self.high) - self._start
        self._span = np.where(span > 0, span, 1.0)
        self._listed = {
            j: np.array(p.values, dtype=float)
            for j, p in enumerate(parameters)
            if p.values and not p.categorical
        }
        self._significant = {
            j: DIAL_DIGITS + extra_digits + max(0, -math.floor(math.log10(self._span[j])))
            for j in self._logs
            if self.continuous[j]
        }
        grids = np.array([self._grid(p, DIAL_DIGITS + extra_digits) for p in parameters]).T
        self._origin, self.step, self._shift = grids
        stepped = np.array([p.step is not None for p in parameters])
        last = self._on_grid(np.floor((self.high - self.low) / self.step + 1e-9))
        self.top = np.where(stepped, last, self.high)  # a step need not divide its range
        self.counts = np.array([self._count(j) for j in range(len(parameters))])

    def to_unit(self, points: Floats) -> Floats:
        """Points outside today's ranges fall outside 0 to 1."""
        unit: Floats = (self._warped(points) - self._start) / self._span
        return unit

    def from_unit(self, unit: Floats) -> Floats:
        """The values at these places, not yet snapped."""
        points: Floats = self._start + unit * self._span
        if self._logs:
            points[..., self._logs] = np.exp(points[..., self._logs])
        return points

    def snap(self, points: Floats) -> Floats:
        """The nearest points that may be suggested, each the very float that its decimal print gives."""
        snapped = self._on_grid(np.rint((points - self._origin) / self.step))
        for j, digits in self._significant.items():
            column = points[:, j].clip(self.low[j], self.high[j])
            places = digits - 1 - np.floor(np.log10(column))
            up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
            snapped[:, j] = np.rint(column * up / down) * down / up
        for j, values in self._listed.items():
            places = self._warped_column(j, values)
            nearest = np.searchsorted((places[1:] + places[:-1]) / 2, self._warped_column(j, points[:, j]))
            snapped[:, j] = values[nearest]
        np.maximum(snapped, self.low, out=snapped)
        np.minimum(snapped, self.top, out=snapped)
        return snapped + 0.0  # turns -0.0 into 0.0

    def inward(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The outermost values in a box that may be suggested. They cross where there is none."""
        ladder = np.append(0, np.geomspace(1e-6, 1, 80))[:, None] * (high - low)
        values = self.snap(np.concatenate([low + ladder, high - ladder]))
        slack = 1e-12 * (self.high - self.low)
        inside = (values >= low - slack) & (values <= high + slack)
        return np.where(inside, values, np.inf).min(axis=0), np.where(inside, values, -np.inf).max(axis=0)

    def levels(self, j: int) -> Floats:
        """Every value of a parameter that has a list or a step."""
        if j in self._listed:
            return self._listed[j]
        values = self._origin[j] + np.arange(int(self.counts[j])) * self.step[j]
        levels: Floats = np.rint(values * self._shift[j]) / self._shift[j]
        return levels

    def _on_grid(self, index: Floats) -> Floats:
        values: Floats = np.rint((self._origin + index * self.step) * self._shift) / self._shift
        return values

    def _count(self, j: int) -> float:
        if values := self.parameters[j].values:
            return len(values)
        return math.inf if self.continuous[j] else round((self.top[j] - self.low[j]) / self.step[j]) + 1

    def _warped(self, points: Floats) -> Floats:
        if not self._logs:
            return points
        warped = points.copy()
        for j in self._logs:
            warped[..., j] = self._warped_column(j, points[..., j])
        return warped

    def _warped_column(self, j: int, values: Floats) -> Floats:
        # A recorded zero has no logarithm: it is placed a decade below the range.
        return np.log(np.where(values > 0, values, self.low[j] / 10)) if self.log[j] else values

    @staticmethod
    def _grid(parameter: Parameter, digits: int) -> tuple[float, float, float]:
        """The origin and step of a parameter's values, and a factor that makes them whole."""
        low, high = parameter.bounds
        if parameter.step is not None:
            fractions = exact(low), exact(parameter.step)  # a step of a minute may be given in hours
            if tuple(map(float, fractions)) == (low, parameter.step):
                return low, parameter.step, float(math.lcm(*(each.denominator for each in fractions)))
            return low, parameter.step, 10.0 ** max(decimals(low), decimals(parameter.step))
        if parameter.values is not None:
            return 0.0, 1.0, 1.0
        power = math.floor(math.log10(high - low) + 1e-9) - digits
        return 0.0, 10.0**power, 10.0 ** max(0, -power)
