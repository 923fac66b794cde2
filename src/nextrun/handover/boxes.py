"""Boxes of ranges, and the search for the widest one with little risk.

In the widest box with a given risk, every face that is free to move has the same mean risk. So each face
steps out while its risk is below that, and back while it is above or while it crosses a barrier.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.constraints import Formula
from nextrun.handover import tuning
from nextrun.models import squared_distances
from nextrun.records import margin
from nextrun.search.regions import permitted_region
from nextrun.space.mixtures import constant_sums
from nextrun.space.region import Test
from nextrun.space.space import Space
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates

OUTWARD = np.array([[-1.0], [1.0]])  # for the low faces and the high ones
Barriers = Mapping[str, Test]  # what must hold at every point of a box, by its name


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

    def points(self, unit: Floats, snapped: bool = False) -> Floats:
        """From places in the unit cube of the ranged parameters. Steps and listed values are always kept."""
        axes, places = self.space.axes, np.zeros((len(unit), len(self.origin)))
        places[:, self.ranged] = unit
        points = axes.from_unit(places)
        if snapped or not axes.continuous[self.ranged].all():
            points = np.where(axes.continuous & (not snapped), points, axes.snap(points))
        return self.balanced(np.where(self.ranged, points.clip(axes.low, axes.high), self.origin))

    def balanced(self, points: Floats) -> Floats:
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
        """Between the levels of each ranged parameter; 0 where it is continuous."""
        return np.asarray(1 / np.maximum(self.space.axes.counts - 1, 1))[self.ranged]

    @cached_property
    def barriers(self) -> dict[str, Test]:
        """The rules, the limits on formulas, and what keeps the frame as it is."""
        space, spec, axes = self.space, self.space.spec, self.space.axes
        found: dict[str, Test] = {f"the rule '{rule.text}'": rule.holds for rule in spec.rules}
        for outcome in spec.limits:
            if formula := spec.formulas.get(outcome.name):
                found[f"the limit on {outcome.name}"] = _within_limits(outcome, formula)
        for j in np.flatnonzero(self.balancing).tolist():
            found[f"the range of {spec.parameters[j].name}"] = _between(j, axes.low[j], axes.high[j])
        if space.conditions:
            applying = space.conditions.applies(self.origin[None])
            found["an only_if"] = lambda points: np.all(space.conditions.applies(points) == applying, axis=1)
        return found


def _within_limits(outcome: Outcome, formula: Formula) -> Test:
    return lambda points: margin(outcome, formula.evaluate(points)) >= 0


def _between(j: int, low: float, high: float) -> Test:
    return lambda points: (points[:, j] >= low) & (points[:, j] <= high)


@dataclass(frozen=True, eq=False)
class Box:
    """In the unit cube of a frame's ranged parameters."""

    frame: Frame
    faces: Floats  # a row of low ends and one of high ends
    core: Floats  # a place inside that is known to be allowed
    barriers: Barriers

    @property
    def log_volume(self) -> float:
        gap = np.maximum(self.frame.gap, 1e-3)
        return float(np.log((self.faces[1] - self.faces[0] + gap) / (1 + gap)).sum())

    def inside(self, count: int) -> Floats:
        """Points spread over it, with as many at an outer level as at any other."""
        low, high = self.faces + OUTWARD * self.frame.gap / 2
        return self.frame.points((low + spread_evenly(count, len(low)) * (high - low)).clip(*self.faces))

    def corners(self, most: int) -> Floats:
        """All of them, or a random choice where there are more."""
        return self.frame.points(self._corner_places(most), snapped=True)

    def allows(self, points: Floats) -> Bools:
        allowed = np.ones(len(points), dtype=bool)
        for test in self.barriers.values():
            allowed &= test(points)
        return allowed

    def on_faces(self, count: int) -> Floats:
        """Points on each face in turn, the low ones first."""
        places = self.faces[0] + spread_evenly(count, len(self.core)) * (self.faces[1] - self.faces[0])
        return self._with_each(places, np.repeat(self.faces[:, :, None], count, axis=2))

    def face_middles(self) -> Floats:
        return self._with_each(self.faces.mean(axis=0)[None], self.faces[:, :, None])

    def crossing(self, test: Test, count: int) -> Bools:
        """For each face, whether it takes the box past a barrier: by itself, or on its way from the core."""
        width = len(self.core)
        corners = self._corner_places(count)
        places = np.concatenate([corners, np.tile(self.core, (count, 1))])
        along = np.append(np.ones(len(corners)), np.linspace(0, 1, count))
        depths = self.core[:, None] + (self.faces - self.core)[:, :, None] * along
        at_core = np.broadcast_to(self.core[:, None], (1, width, len(places)))
        passed = test(self._with_each(places, np.concatenate([depths, at_core]))).reshape(3, width, -1)
        return np.asarray((passed[2] & ~passed[:2]).any(axis=2))

    def blocked(self, count: int) -> Bools:
        return self.crossing(self.allows, count) if self.barriers else np.zeros(self.faces.shape, dtype=bool)

    def moved(self, steps: Floats) -> "Box":
        """With each face further out by its step, but neither past the core nor out of range."""
        low, high = self.faces + OUTWARD * steps
        return replace(self, faces=np.array([low.clip(0, self.core), high.clip(self.core, 1)]))

    def snapped(self) -> "Box":
        """With its faces moved inward to values that can be set."""
        frame, axes = self.frame, self.frame.space.axes
        places = np.zeros((2, len(frame.origin)))
        places[:, frame.ranged] = self.faces
        low, high = (ends[frame.ranged] for ends in axes.inward(*axes.from_unit(places)))
        ends = frame.points(np.tile(self.core, (2, 1)), snapped=True)
        ends[:, frame.ranged] = np.where(low <= high, [low, high], ends[:, frame.ranged])
        faces = frame.unit(ends)
        return replace(self, faces=faces, core=self.core.clip(*faces))

    def _corner_places(self, most: int) -> Floats:
        return np.asarray(np.where(_corner_sides(most, len(self.core)), self.faces[0], self.faces[1]))

    def _with_each(self, places: Floats, values: Floats) -> Floats:
        """The places again for each side and parameter of `values`, with that parameter set to them."""
        own = np.eye(len(self.core), dtype=bool)[:, None, :]
        return self.frame.points(
            np.where(own, values[..., None], places).reshape(-1, len(self.core)) if len(own) else places
        )


@cache
def _corner_sides(most: int, width: int) -> Bools:
    if 2**width <= most:
        return np.asarray(np.arange(2**width)[:, None] >> np.arange(width) & 1 == 1)
    return spread_evenly(most, width) < 0.5


def widest_box(
    surrogates: Surrogates,
    fixed_features: Floats,
    risk: Callable[[Floats], Floats],
    barriers: Barriers,
    fine: bool,
) -> Box | None:
    """The widest of those that grow from a few sure settings. None where no setting is sure enough."""
    starts, boxes = _starts(surrogates, fixed_features, risk, barriers), list[Box]()
    while len(starts) and len(boxes) < tuning.STARTS:
        frame = Frame.around(surrogates.space, starts[0], fixed_features)
        core = frame.unit(starts[0]).clip(0, 1)
        box = Box(frame, np.array([core, core]), core, {**frame.barriers, **barriers})
        boxes.append(box := _grown(box, risk, tuning.FIRST_STEP, *tuning.ROUGH))
        starts = starts[1:][~_joined(box, starts[1:], risk)]
    if not boxes:
        return None
    widest = max(boxes, key=lambda box: box.log_volume)
    return _grown(widest, risk, tuning.FIRST_STEP / 3, *tuning.FINE) if fine else widest


def _starts(
    surrogates: Surrogates, fixed_features: Floats, risk: Callable[[Floats], Floats], barriers: Barriers
) -> Floats:
    """Allowed settings with little risk, those furthest from a risky one first."""
    rng, region = np.random.default_rng(0), permitted_region(surrogates, fixed_features)
    good = surrogates.points[surrogates.runs.done & surrogates.within_limits][-tuning.START_POINTS // 4 :]
    good = np.where(np.isnan(fixed_features), good, fixed_features)
    pool = [region.sample(tuning.START_POINTS, rng), region.near(good, 0 * good, rng)]
    if len(good):
        count = tuning.START_POINTS // 2
        parents = good[rng.integers(len(good), size=count)]
        pool.append(region.near(parents, region.moves(np.full(count, 0.15), rng), rng))
    if not len(points := np.concatenate(pool)):
        return points
    sure = risk(points) < tuning.FACE_RISK
    for test in barriers.values():
        sure &= test(points)
    x = surrogates.space.features(points)
    # The mean of the few nearest is steadier than the nearest, and a little pull to the middle breaks ties.
    apart = np.sort(squared_distances(x[sure], x[~sure]), axis=1)[:, :5].sum(axis=1)
    return np.asarray(points[sure][np.argsort(0.01 * (x[sure] ** 2).sum(axis=1) - apart, kind="stable")])


def _joined(box: Box, points: Floats, risk: Callable[[Floats], Floats]) -> Bools:
    """Which settings would grow into the same box: nothing bars the straight way from them to its core."""
    frame = box.frame
    held = ~(frame.ranged | frame.balancing)
    joined = np.asarray((points[:, held] == frame.origin[held]).all(axis=1))
    for share in (0.25, 0.5, 0.75) if joined.any() else ():
        between = frame.points(box.core + share * (frame.unit(points) - box.core))
        joined &= box.allows(between) & (risk(between) < 0.5)
    return joined


def _evening(box: Box, risks: Floats, blocked: Bools) -> Floats:
    """Steps that even out the risks of faces which share a corner, and so always turn together."""
    movable = ~blocked & ((box.faces > 0) & (box.faces < 1) | (risks > tuning.FACE_RISK))
    if not movable.any():
        return np.zeros(risks.shape)
    logs = np.log(risks + tuning.FACE_RISK / 2)
    return np.asarray(
        tuning.EVENING * np.ptp(box.faces, axis=0) * movable * (logs[movable].mean() - logs).clip(-1, 1)
    )


def _grown(box: Box, risk: Callable[[Floats], Floats], step: float, rounds: int, count: int) -> Box:
    """Each face's step grows while it keeps its direction, and halves when it turns (Rprop)."""
    if not len(box.core):
        return box
    steps, last = np.full(box.faces.shape, step), np.zeros(box.faces.shape)
    for _ in range(rounds):
        middle = box.frame.points(box.faces.mean(axis=0)[None])
        risks = risk(np.concatenate([middle, box.on_faces(count)]))
        if risks[0] < tuning.FACE_RISK and box.allows(middle)[0]:
            box = replace(box, core=box.faces.mean(axis=0))
        on_faces, blocked = risks[1:].reshape(2, -1, count).mean(axis=2), box.blocked(count)
        direction = np.where((on_faces < tuning.FACE_RISK) & ~blocked, 1.0, -1.0)
        steps = np.minimum(steps * np.where(direction * last < 0, 0.5, 1.2), tuning.LONGEST_STEP)
        box, last = box.moved(direction * steps + _evening(box, on_faces, blocked)), direction
    steps = np.minimum(steps, tuning.FIRST_STEP) / 2
    for _ in range(rounds):
        if not (blocked := box.blocked(count)).any():
            break
        box, steps = box.moved(-steps * blocked), 1.5 * steps
    return box
