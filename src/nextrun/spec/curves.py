"""An outcome with `at` is a curve. Each of its points is stored, and named in formulas, as an outcome."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.constraints import Formula

FEW_POINTS = 12  # up to here each point has its own limits and its own column on a page
SHORT_CURVE = 30  # up to here each point may have a model of its own, as safety and head starts need
COVERED = 0.75  # a run needs more than this share of the points for its distance to be more than a bound


def rounded_place(place: float) -> float:
    """Without the rounding error of a calculation, which would make 0.3 into 0.30000000000000004."""
    return float(f"{place:.12g}")


def point_name(name: str, place: float) -> str:
    return f"{name}_{np.format_float_positional(place, trim='-')}"


@dataclass(frozen=True, eq=False)
class Curve:
    """Each array has an entry for each place, which is NaN where nothing is asked there."""

    name: str
    at: Floats  # in rising order
    wanted: Floats
    low: Floats
    high: Floats
    unit: str | None = None
    at_unit: str | None = None
    replicates: tuple[str, ...] = ()  # the names of several curves that are read in one run

    def __len__(self) -> int:
        return len(self.at)

    @cached_property
    def points(self) -> tuple[str, ...]:
        return tuple(point_name(self.name, place) for place in self.at.tolist())

    @cached_property
    def entered(self) -> dict[str, tuple[str, ...]]:
        """The columns that take its readings: under its name, or under that of each replicate."""
        names = self.replicates or [self.name]
        return {name: tuple(point_name(name, place) for place in self.at.tolist()) for name in names}

    @property
    def hidden(self) -> list[str]:
        """The columns that tables for a reader leave out. A long curve shows only its two ends."""
        inner = (name for own in (self.points, *self.entered.values()) if self.long for name in own[1:-1])
        return [name + ending for name in inner for ending in ("", "_predicted", "_sd", "_bound")]

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def long(self) -> bool:
        return len(self) > FEW_POINTS


class CurveFormula(Formula):
    """One number for a whole curve. Its table has a column for each of `variables`, as any formula's has."""

    def __init__(self, text: str, curve: Curve, asked: Floats, variables: Sequence[str]) -> None:
        """It takes in the places at which `asked` is not NaN."""
        self.text, self.curve, self.places = text, curve, np.flatnonzero(~np.isnan(asked))
        self.names = tuple(curve.points[j] for j in self.places)
        self._columns = variables.index(curve.points[0]) + self.places

    def of(self, values: Floats) -> Floats:
        """From values at its places, which are along the last axis."""
        raise NotImplementedError

    def between(self, low: Floats, high: Floats) -> Floats:
        """The lowest and highest that it can be, as runs × 2. NaN stands for a point that was not read."""
        raise NotImplementedError

    def evaluate(self, points: Floats) -> Floats:
        return self.of(points[:, self._columns])

    roughly = evaluate

    def interval(self, low: Floats, high: Floats) -> Floats:
        return self.between(low[:, self._columns], high[:, self._columns])


class Distance(CurveFormula):
    """The root mean square distance from the wanted curve."""

    def among(self, places: Ints) -> "Distance":
        """Over just those of its places."""
        fewer, kept = copy(self), np.isin(self.places, places)
        fewer.places, fewer._columns = self.places[kept], self._columns[kept]
        fewer.names = tuple(compress(self.names, kept))
        return fewer

    def of(self, values: Floats) -> Floats:
        return np.asarray(np.sqrt(np.mean((values - self.curve.wanted[self.places]) ** 2, axis=-1)))

    def between(self, low: Floats, high: Floats) -> Floats:
        wanted, read = self.curve.wanted[self.places], np.count_nonzero(~np.isnan(low), axis=1)
        least = np.nansum(np.maximum(np.maximum(low - wanted, wanted - high), 0) ** 2, axis=1)
        most = np.nansum(np.maximum(wanted - low, high - wanted) ** 2, axis=1)
        covered = read > COVERED * len(wanted)
        sums = np.column_stack([least, np.where(covered, most, np.inf)])
        ends = np.sqrt(sums / np.where(covered, read, len(wanted))[:, None])
        return np.where(read[:, None] > 0, ends, np.nan)


class Excess(CurveFormula):
    """How far the worst point lies outside the band. Inside it is negative."""

    def of(self, values: Floats) -> Floats:
        return np.asarray(self.at_each(values).max(axis=-1))

    def at_each(self, values: Floats) -> Floats:
        return np.asarray(
            np.fmax(self.curve.low[self.places] - values, values - self.curve.high[self.places])
        )

    def between(self, low: Floats, high: Floats) -> Floats:
        floor, ceiling = self.curve.low[self.places], self.curve.high[self.places]
        least = np.fmax.reduce(np.fmax(floor - high, low - ceiling), axis=1)
        most = np.fmax(floor - low, high - ceiling).max(axis=1)
        return np.column_stack([least, np.where(np.isnan(most) & ~np.isnan(least), np.inf, most)])
