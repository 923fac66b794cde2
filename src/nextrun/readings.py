"""What was read of one outcome, and what that proves.

A reading is an interval: an exact value is a narrow one, and a bound such as <0.05 is open on one side.
Whether it meets a limit and how good it is are decided here, and NaN stands for "not known".
"""

import math
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from nextrun.arrays import Bools, Floats, Ints

JUST_OUTSIDE = -1e-300  # the margin of >5 against a maximum of 5


@dataclass(frozen=True, eq=False)
class Readings:
    """Every array has a row for each run, which is NaN where the outcome was not read."""

    value: Floats  # as it is shown: the number, that of a bound, or the mean of replicates
    side: Ints  # -1 for a value such as <0.05, 1 for >90, and otherwise 0
    ends: Floats  # runs × 2: the lowest and the highest that the value can have been
    replicates: Floats  # runs × replicates × 2: the same for each single reading
    noise: Floats  # each run's own standard deviation, or NaN

    @classmethod
    def of(
        cls,
        value: Floats,
        side: Ints | None = None,
        replicates: list["Readings"] | None = None,
        noise: Floats | None = None,
    ) -> Self:
        """From numbers as they were written. A run with none of the replicates has its value as one."""
        side = np.zeros(len(value), dtype=int) if side is None else side
        ends = np.column_stack([np.where(side < 0, -np.inf, value), np.where(side > 0, np.inf, value)])
        singles = ends[:, None]
        if replicates:
            singles = np.stack([each.ends for each in replicates], axis=1)
            alone = np.isnan(singles).all(axis=(1, 2))
            singles[alone, 0] = ends[alone]
        return cls(value, side, ends, singles, np.full(len(value), np.nan) if noise is None else noise)

    @classmethod
    def between(cls, value: Floats, ends: Floats, replicates: Floats) -> Self:
        """From intervals. Each is shown by one finite end, which is `value` where that is an end."""
        low, high = ends.T
        above = np.isfinite(low) & ((low == value) | np.isinf(high))
        side = np.where(low < high, np.where(above, 1, -1 * np.isfinite(high)), 0)
        shown = np.where(above, low, np.where(np.isfinite(high), high, np.nan))
        return cls(shown, side, ends, replicates, np.full(len(value), np.nan))

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    @property
    def count(self) -> Ints:
        """How many single readings each run has."""
        return np.asarray(np.count_nonzero(~np.isnan(self.replicates[..., 0]), axis=1))

    @property
    def differ(self) -> bool:
        """Whether no one value fits them all. <0.05 and <0.1 may be the same."""
        low, high = self.ends.T
        return bool(np.fmax.reduce(low, initial=-np.inf) > np.fmin.reduce(high, initial=np.inf))

    @property
    def reach_of_replicates(self) -> tuple[float, float]:
        """How far a run's lowest replicate lies below their mean, and its highest above, on average."""
        singles = self.replicates[(self.count > 1) & (self.ends[:, 0] == self.ends[:, 1]), :, 0]
        if not len(singles):
            return 0.0, 0.0
        apart = singles - np.nanmean(singles, axis=1, keepdims=True)
        return float(-np.nanmin(apart, axis=1).mean()), float(np.nanmax(apart, axis=1).mean())

    def within(self, lowest: float, highest: float) -> Self:
        """With the open end of each bound at the end of what is possible."""
        if (lowest, highest) == (-math.inf, math.inf) or not np.isinf(self.replicates).any():
            return self

        def closed(ends: Floats) -> Floats:
            low, high = ends[..., 0], ends[..., 1]
            low = np.where(np.isneginf(low), np.minimum(lowest, high), low)
            return np.stack([low, np.where(np.isposinf(high), np.maximum(highest, low), high)], axis=-1)

        return replace(self, ends=closed(self.ends), replicates=closed(self.replicates))

    def without(self, rows: Ints | Bools) -> Self:
        """As if these runs had not been read."""
        new = self[np.arange(len(self))]
        new.value[rows], new.side[rows], new.ends[rows], new.replicates[rows] = np.nan, 0, np.nan, np.nan
        return new

    def outside_if_no_mean(self, low: float, high: float) -> Self:
        """Replicates such as <60 and >200 have no mean. If one breaks a limit, the run reads as past it."""
        new = self[np.arange(len(self))]
        for side, limit, limits in ((-1, low, (low, math.inf)), (1, high, (-math.inf, high))):
            rows = np.isnan(self.value) & (self.worst_margin(*limits) < 0)
            new.value[rows], new.side[rows], new.ends[rows] = limit, side, sorted([limit, side * math.inf])
        return new

    def pooled(self, group: Ints) -> Self:
        """Each run with the mean of the readings in its group. Groups are numbered below the run count."""
        read = ~np.isnan(self.ends[:, 0])
        counts = np.bincount(group[read], minlength=len(self))
        if (group == np.arange(len(self))).all():
            return self

        def mean(values: Floats) -> Floats:
            lowest, highest = np.full((2, len(self)), np.nan)
            np.fmin.at(lowest, group[read], values[read])
            np.fmax.at(highest, group[read], values[read])
            total = np.bincount(group[read], values[read], len(self))
            # Summing can push the mean of equal readings past them, and so past a limit that they sit on.
            return np.asarray((total / np.maximum(counts, 1)).clip(lowest, highest)[group])

        ends = np.column_stack([mean(end) for end in self.ends.T])
        return self.between(mean(self.value), ends, self.replicates)

    def margin(self, low: float, high: float) -> Floats:
        """How far each is proven to lie inside these limits, or negative if proven outside; otherwise NaN."""
        return _margins(self.ends, low, high)

    def worst_margin(self, low: float, high: float) -> Floats:
        """The same for each run's worst replicate: one outside puts the run outside."""
        margins = _margins(self.replicates, low, high)
        worst = np.fmin.reduce(margins, axis=1)
        unknown = (np.isnan(margins) & ~np.isnan(self.replicates[..., 0])).any(axis=1)
        return np.where(unknown & ~(worst < 0), np.nan, worst)

    def proven_cost(self, goal: str | float) -> Floats:
        """The most that each can cost under a goal of "min", "max" or a target; NaN if there is no most."""
        low, high = self.ends.T
        if isinstance(goal, str):
            cost = high if goal == "min" else -low
        else:
            cost = np.maximum(high - goal, goal - low)
        return np.where(np.isfinite(cost), cost, np.nan)


def _margins(ends: Floats, low: float, high: float) -> Floats:
    """A bound leaves out its own number, so >5 misses a maximum of 5."""
    lowest, highest = ends[..., 0], ends[..., 1]
    with np.errstate(invalid="ignore"):  # an open end against no limit
        least = np.fmin(lowest - low, high - highest)
        most = np.fmin(highest - low, high - lowest)
    least = np.where(np.isnan(least) & ~np.isnan(lowest), np.inf, least)
    outside = (most < 0) | ((most == 0) & (lowest < highest))
    return np.where(least >= 0, least, np.where(outside, np.minimum(most, JUST_OUTSIDE), np.nan))
