"""The values of a group's parameters as a lattice: each one has a next above and below."""

import numpy as np

from nextrun.arrays import Floats
from nextrun.space.axes import DIAL_DIGITS, Axes


class Grid:
    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        listed = [p.values is not None and not p.categorical for p in axes.parameters]
        self._listed = {j: axes.levels(j) for j in np.flatnonzero(listed).tolist()}
        self._gap: Floats = axes.step.copy()
        for j, values in self._listed.items():
            self._gap[j] = np.diff(values).min(initial=max(np.ptp(values), abs(values[0])) or 1.0)
        self._span = np.where(axes.high > axes.low, axes.high - axes.low, 1.0)
        self._span[axes.log] = np.log(axes.high[axes.log] / axes.low[axes.log])
        self._relative = np.flatnonzero(axes.log & axes.continuous)

    def scale(self, points: Floats) -> Floats:
        """How much each value changes for a change of 1 in the unit cube, near these points."""
        sizes = np.where(points > 0, points, self.axes.low)
        return np.asarray(np.where(self.axes.log, sizes, 1.0) * self._span)

    def gaps(self, points: Floats) -> Floats:
        """The distance to the next value. For a list it is the least one."""
        if not len(self._relative):
            return self._gap
        gaps, j = np.broadcast_to(self._gap, points.shape).copy(), self._relative
        size = np.maximum(points[..., j], self.axes.low[j]) * np.minimum(self._span[j], 1)
        gaps[..., j] = 10.0 ** (np.floor(np.log10(size)) + 1 - DIAL_DIGITS - self.axes.extra_digits)
        return gaps

    def snap(self, points: Floats, low: Floats, high: Floats) -> Floats:
        """A value on a side of the box stays there, since a side need not be on the grid."""
        snapped = self.axes.snap(points.reshape(-1, points.shape[-1])).reshape(points.shape)
        np.copyto(snapped, low, where=(points <= low) | (snapped < low))
        np.copyto(snapped, high, where=(points >= high) | (snapped > high))
        return snapped

    def shifted(self, points: Floats, steps: Floats) -> Floats:
        """The points after some whole steps along each parameter. They are still to be snapped."""
        moved: Floats = points + steps * self.gaps(points)
        for j, values in self._listed.items():
            index = np.searchsorted(values, points[..., j]) + steps[..., j].astype(int)
            moved[..., j] = values[index.clip(0, len(values) - 1)]
        return moved

    def beyond(self, column: int, number: float, direction: int, *, strict: bool) -> float:
        """The first value from a number upward (1) or downward (-1)."""
        if self.axes.continuous[column] and not strict:
            return number
        if not self.axes.low[column] <= number <= self.axes.top[column]:
            return float(np.nextafter(number, direction * np.inf)) if strict else number
        point = self.axes.snap(np.where(np.arange(len(self._gap)) == column, number, self.axes.low)[None])
        steps = np.full((3, len(self._gap)), direction) * np.arange(-1.0, 2.0)[:, None]
        nearby = self.axes.snap(self.shifted(point, steps))[:, column].tolist()
        past = (
            value for value in nearby if direction * (value - number) > 0 or (value == number and not strict)
        )
        return next(past, float(np.nextafter(number, direction * np.inf)))
