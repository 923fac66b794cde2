"""Boxes of ranges around a setting.

A *place* is a position in a box, from 0 at each low face to 1 at each high face.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.space.mixtures import constant_sums
from nextrun.space.region import Region
from nextrun.space.space import Space

OUTWARD = np.array([[-1.0], [1.0]])  # for the low faces and the high ones


@cache
def spread_evenly(count: int, width: int) -> Floats:
    """A Latin hypercube in which each point has its mirror image."""
    ranks = np.random.default_rng(0).random((count // 2, width)).argsort(axis=0)
    half = (ranks + 0.25) / (count // 2)
    return np.concatenate([half, 1 - half])


@dataclass(frozen=True, eq=False)
class Frame:
    """Which parameters have a range around a setting. One part of each mixture makes up its total."""

    space: Space
    origin: Floats
    ranged: Bools
    balancing: Bools
    response: Floats  # how each balancing parameter follows each of the others

    @classmethod
    def around(cls, space: Space, origin: Floats, fixed_features: Floats) -> "Frame":
        axes, sums = space.axes, constant_sums(space.spec)
        free = np.isnan(fixed_features) & ~axes.categorical & (axes.low < axes.high)
        free &= space.conditions.applies(origin[None])[0]
        balancing = np.zeros_like(free)
        # The part that is furthest from the ends of its range leaves the others most room.
        room = np.minimum(origin - axes.low, axes.high - origin) * np.abs(sums).sum(axis=0)
        for j in np.argsort(-room, kind="stable") if len(sums) else ():
            balancing[j] = free[j]
            balancing[j] &= balancing[j] and np.linalg.matrix_rank(sums[:, balancing]) == balancing.sum()
        return cls(space, origin, free & ~balancing, balancing, -np.linalg.pinv(sums[:, balancing]) @ sums)

    @property
    def held(self) -> Bools:
        return ~(self.ranged | self.balancing)

    @cached_property
    def centre(self) -> Floats:
        """The origin, in the unit cube of the ranged parameters."""
        return self.unit(self.origin)

    def points(self, unit: Floats, snapped: bool = True) -> Floats:
        """Whole settings, from the unit cube of the ranged parameters. The origin may lie between steps."""
        axes, places = self.space.axes, np.zeros((len(unit), len(self.origin)))
        places[:, self.ranged] = unit
        points, moved = axes.from_unit(places), np.zeros(places.shape, dtype=bool)
        moved[:, self.ranged] = np.abs(unit - self.centre) > 1e-10
        return self.balanced(np.where(moved, axes.snap(points) if snapped else points, self.origin))

    def balanced(self, points: Floats) -> Floats:
        """These points, changed in place so that the balancing parts make up each mixture's total."""
        if self.balancing.any():
            rest = self.origin[self.balancing] + ((points - self.origin) * ~self.balancing) @ self.response.T
            places = 12 - np.ceil(
                np.log10(np.abs([self.space.axes.low, self.space.axes.high]).max(axis=0) + 1e-300)
            )
            scale = 10.0 ** places[self.balancing]  # so that 100 - 33.3 - 33.3 is 33.4
            points[:, self.balancing] = np.rint(rest * scale) / scale + 0.0
        return points

    def unit(self, points: Floats) -> Floats:
        return self.space.axes.to_unit(points)[..., self.ranged]

    @cached_property
    def gap(self) -> Floats:
        """The unit distance between the levels of each ranged parameter; 0 where it is continuous."""
        return np.asarray(1 / np.maximum(self.space.axes.counts - 1, 1))[self.ranged]


@dataclass(frozen=True, eq=False)
class Box:
    """A range for each of a frame's ranged parameters, in their unit cube. It holds the frame's origin."""

    frame: Frame
    faces: Floats  # a row of low ends and one of high ends
    relaxed: bool = False  # whether its settings may lie between the values that can be set

    @classmethod
    def point(cls, frame: Frame) -> "Box":
        return cls(frame, np.array([frame.centre, frame.centre]))

    @property
    def widths(self) -> Floats:
        return np.asarray(self.faces[1] - self.faces[0])

    @property
    def log_volume(self) -> float:
        gap = np.maximum(self.frame.gap, 1e-3)
        return float(np.log((self.widths + gap) / (1 + gap)).sum())

    def unit(self, places: Floats) -> Floats:
        return np.asarray(self.faces[0] + places * self.widths)

    def at(self, places: Floats) -> Floats:
        return self.frame.points(self.unit(places), snapped=not self.relaxed)

    @cached_property
    def ends(self) -> Floats:
        """A row of the lowest value of each parameter, and one of the highest."""
        frame = self.frame
        ends = frame.points(self.faces)
        for j, rising in zip(np.flatnonzero(frame.balancing), frame.response > 0, strict=True):
            ends[:, j] = frame.balanced(np.where(rising, ends, ends[::-1]))[:, j]
        return ends

    def settable(self, points: Floats) -> Floats:
        """These points of the box, moved within it until a balancing part with steps lies on one.

        Those that cannot be moved so are dropped.
        """
        frame, space = self.frame, self.frame.space
        if not (frame.balancing & ~space.axes.continuous).any():
            return points
        region = Region.whole(
            space,
            np.where(frame.held & space.conditions.applies(frame.origin[None])[0], frame.origin, np.nan),
        )
        return region.within(*self.ends).near(points, 0 * points, np.random.default_rng(0))

    def nearest_places(self, points: Floats) -> Floats:
        return np.asarray(
            ((self.frame.unit(points) - self.faces[0]) / np.maximum(self.widths, 1e-12)).clip(0, 1)
        )

    def moved(self, steps: Floats, outer: Floats) -> "Box":
        """The box with each face further out by its step, but not beyond `outer`."""
        low, high = self.faces + OUTWARD * steps
        return replace(self, faces=np.array([np.maximum(low, outer[0]), np.minimum(high, outer[1])]))

    def snapped(self) -> "Box":
        """The box with its faces moved inward to values that can be set, or to the origin."""
        frame, axes = self.frame, self.frame.space.axes
        places = np.zeros((2, len(frame.origin)))
        places[:, frame.ranged] = self.faces
        low, high = axes.inward(*axes.from_unit(places))
        return Box(
            frame, frame.unit(np.array([np.minimum(low, frame.origin), np.maximum(high, frame.origin)]))
        )


@cache
def corner_places(most: int, width: int) -> Floats:
    """All the corners of a unit cube, or `most` of them where there are more."""
    if 2**width <= most:
        return np.asarray(np.arange(2**width)[:, None] >> np.arange(width) & 1, dtype=float)
    return spread_evenly(most, width).round()


@cache
def probe_places(count: int, width: int) -> Floats:
    """Up to `count` corners, and as many places again on edges and faces, and inside."""
    spread = spread_evenly(count, width)
    return np.concatenate([corner_places(count, width), (3 * spread[::2] - 1).clip(0, 1), spread[1::2]])
