"""The search for the widest box in which every setting meets the requirements.

It is a semi-infinite program, solved by an exchange method: each round finds the worst places of the box,
and moves all faces at once as far as the slopes there allow. Then the faces move one by one, to values that
can be set, under the requirements that have no slope too.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize

from nextrun.arrays import Bools, Floats
from nextrun.handover import tuning
from nextrun.handover.boxes import Box, Frame, probe_places
from nextrun.handover.requirements import Requirement, Requirements, all_met, margins
from nextrun.models import squared_distances
from nextrun.search.regions import permitted_region

PROBES, FINAL_PROBES = 128, 1024
CLIMBERS, CLIMBS = 3, 3  # for each margin: how many of its worst places are made worse, and how often
LEVELS = np.linspace(0, 1, 5)  # that a climb tries along each range
BINDING = 20  # places for each margin, whose slopes are taken
SLOPE_STEP = 1e-5
OVERSTEPPING = 1e3  # the price of a margin that no move can restore, in log volume for a whole range
SIZES = (1, 0.99, 0.97, 0.93, 0.85, 0.7, 0.5, 0.3, 0.1)
ATTEMPTS = 3


def worst_places(box: Box, requirements: list[Requirement], places: Floats) -> tuple[Floats, Floats]:
    """These places, with those found by coordinate descent from the worst of them; and the margins of all."""
    found, width = margins(requirements, box.at(places)), places.shape[1]
    rows = np.flatnonzero(found.min(axis=1) < found.max(axis=1))
    if not len(rows):
        return places, found
    tops = places[found[rows].argsort(axis=1, kind="stable")[:, :CLIMBERS]].reshape(-1, width)
    rows = rows.repeat(len(tops) // len(rows))
    own, each = np.eye(width, dtype=bool)[:, None, :], np.arange(len(tops))
    for climb in range(CLIMBS):
        # The first tries span each range, and later ones close in. The middle one is the place itself.
        values = (tops[:, :, None] + (2 * LEVELS - 1) / 3**climb).clip(0, 1)
        tried = np.where(own, values[..., None], tops[:, None, None, :])
        lows = margins(requirements, box.at(tried.reshape(-1, width))).reshape(-1, *values.shape)[rows, each]
        single = tried.reshape(len(tops), -1, width)[each, lows.reshape(len(tops), -1).argmin(axis=1)]
        together = np.take_along_axis(values, lows.argmin(axis=2)[..., None], axis=2)[..., 0]
        both = np.concatenate([single, together])
        there = margins(requirements, box.at(both))
        tops = np.where((there[rows, each] <= there[rows, each + len(tops)])[:, None], single, together)
        places, found = np.concatenate([places, both]), np.concatenate([found, there], axis=1)
    places, first = np.unique(places, axis=0, return_index=True)
    return places, found[:, first]


def binding(places: Floats, found: Floats) -> Floats:
    """The places with the lowest of each margin."""
    return places[np.unique(found.argsort(axis=1, kind="stable")[:, :BINDING])]


@dataclass(frozen=True, eq=False)
class BoxSearch:
    """A search among the boxes that hold `core`, which meets the requirements itself."""

    requirements: Requirements
    core: Box

    @cached_property
    def wanted(self) -> list[Requirement]:
        return self.requirements.around(self.core.frame)

    @cached_property
    def outer(self) -> Floats:
        return self.requirements.outer(self.core.frame)

    def probes(self, count: int = PROBES) -> Floats:
        return probe_places(count, len(self.core.widths))

    def shaped(self, rounds: int) -> Box:
        """About the widest box under the smooth requirements. It may overstep them a little."""
        smooth, box = [each for each in self.wanted if each.smooth], replace(self.core, relaxed=True)
        if not len(box.widths):
            return box
        places = self.probes()[:0]
        box = box.moved(np.full(box.faces.shape, tuning.FINEST_STEP), self.outer)
        for turn in range(rounds):
            places, found = worst_places(box, smooth, np.concatenate([self.probes(), places]))
            places = binding(places, found)
            box = self._stepped(box, smooth, places, tuning.FIRST_STEP * tuning.SHRINKING**turn)
        return box

    def settled(self, box: Box, outer: Floats | None = None) -> Box:
        """A box near this one that meets every requirement, and none of whose faces can move further out."""
        if not len(box.widths):
            return self.core
        outer, places = self.outer if outer is None else outer, self.checked(box.snapped())[0]
        for attempt in range(3 * ATTEMPTS):
            box = self._shrunk(box, places)
            box = self._filled(box, places, outer) if attempt < ATTEMPTS else box
            more, holds = self.checked(box)
            if holds:
                return box
            places = np.unique(np.concatenate([places, more]), axis=0)
        return Box.point(self.core.frame)

    def checked(self, box: Box) -> tuple[Floats, bool]:
        """The places at which the box is nearest to failing, and whether it holds everywhere."""
        places = np.concatenate([self.probes(FINAL_PROBES), self.requirements.suspect_places(box)])
        places, found = worst_places(box, self.wanted, places)
        return binding(places, found), bool((found >= 0).all())

    def points(self, box: Box, places: Floats) -> Floats:
        """The settings of a box at these places, and at those that every box is tried at."""
        return box.at(
            np.concatenate([places, self.probes(PROBES // 4), self.requirements.suspect_places(box)])
        )

    def _passes(self, box: Box, places: Floats) -> bool:
        points = self.points(box, places)
        return all((each.rows(points) >= 0).all() for each in self.wanted)

    def _stepped(self, box: Box, smooth: list[Requirement], places: Floats, reach: float) -> Box:
        """The widest box within `reach` of this one, if the margins at these places were linear."""
        width = len(box.widths)
        unit = box.unit(places)[:, None] + SLOPE_STEP * np.eye(width + 1, width, -1)
        found = margins(smooth, box.frame.points(unit.reshape(-1, width), snapped=False))
        found = found.reshape(len(found), len(places), width + 1)
        slopes = (found[..., 1:] - found[..., :1]) / SLOPE_STEP
        steepness = np.abs(slopes).sum(axis=2)
        lowest = found[..., 0].argsort(axis=1).argsort(axis=1) < BINDING
        near = lowest & (steepness > 1e-9) & (found[..., 0] < reach * steepness)
        # In units of distance. The variables are the moves of the faces, and how far a margin is overstepped.
        slopes, at = slopes[near] / steepness[near, None], places[near.nonzero()[1]]
        matrix = np.column_stack([slopes * (1 - at), slopes * at, np.ones(len(at))])
        spare = found[..., 0][near] / steepness[near]
        least = np.array([self.outer[0], self.core.faces[1]]) - box.faces
        most = np.array([self.core.faces[0], self.outer[1]]) - box.faces
        bounds = [*zip(least.clip(-reach, 0).ravel(), most.clip(0, reach).ravel(), strict=True), (0, None)]
        widths = box.widths + np.maximum(box.frame.gap, 1e-3)

        def loss(moves: Floats) -> tuple[float, Floats]:
            new = np.maximum(widths + moves[width:-1] - moves[:width], 1e-4)
            value = OVERSTEPPING * moves[-1] - np.log(new).sum()
            return value / width, np.concatenate([1 / new, -1 / new, [OVERSTEPPING]]) / width

        kept: Any = {"type": "ineq", "fun": lambda moves: spare + matrix @ moves, "jac": lambda _: matrix}
        start = np.append(np.zeros(2 * width), -spare.min(initial=0))
        options: Any = {"maxiter": 30, "ftol": 1e-4}
        moves = minimize(
            loss,
            start,
            jac=True,
            method="SLSQP",
            bounds=bounds,
            constraints=[kept] * bool(len(at)),
            options=options,
        ).x
        return replace(box, faces=box.faces + np.nan_to_num(moves[:-1]).reshape(2, width).clip(least, most))

    def _shrunk(self, box: Box, places: Floats) -> Box:
        """The box, shrunk toward the core until it passes. A face at the end of its range gives way last."""
        sides, outermost = box.faces - self.core.faces, np.abs(box.faces - self.outer) < 1e-6
        for size in SIZES:
            shares = np.where(outermost, min(1.15 * size, 1), size)
            if self._passes(tried := replace(box, faces=self.core.faces + shares * sides).snapped(), places):
                return tried
        return self.core if self._passes(self.core, places) else Box.point(self.core.frame)

    def _filled(self, box: Box, places: Floats, outer: Floats) -> Box:
        """The box, grown by one face at a time. Each one's step doubles until it fails, and then halves."""
        steps, stopped = np.full(box.faces.shape, tuning.FINEST_STEP), np.zeros(box.faces.shape, dtype=bool)
        while steps.any():
            for face in zip(*steps.nonzero(), strict=True):
                step = np.zeros(steps.shape)
                step[face] = steps[face]
                reached = box.moved(step, outer)
                tried = reached.snapped()
                if abs(tried.faces[face] - box.faces[face]) < 1e-9:  # the next value is further off
                    steps[face] *= 0 if stopped[face] or reached.faces[face] == outer[face] else 2
                elif self._passes(tried, places):
                    box = tried
                    steps[face] = min(steps[face] * (1 if stopped[face] else 2), tuning.LONGEST_STEP)
                else:
                    stopped[face] = True
                    steps[face] *= 0.5 * (steps[face] > tuning.FINEST_STEP)
        return box


def box_around(requirements: Requirements, point: Floats, room: Floats) -> Box:
    """The widest box that holds a setting which meets the requirements.

    The setting keeps half of as much of `room` as there is, so that it lies on a face only where it must.
    """
    frame = Frame.around(requirements.surrogates.space, point[0], requirements.fixed_features)
    search = BoxSearch(requirements, Box.point(frame))
    wanted = search.core.moved(room[:, frame.ranged], search.outer)
    kept = search.settled(wanted, wanted.faces)
    half = Box(frame, (kept.faces + frame.centre) / 2).snapped().faces
    one_step = (np.abs(half - frame.centre) < 1e-9) & (frame.gap > 0)  # cannot be halved
    search = BoxSearch(requirements, Box(frame, np.where(one_step, kept.faces, half)))
    return search.settled(search.shaped(tuning.FINE))


def widest_shape(requirements: Requirements) -> Box | None:
    """Roughly the widest box that grows from one of a few sure settings. None where no setting is sure."""
    starts, boxes = _starts(requirements), list[Box]()
    while len(starts) and len(boxes) < tuning.STARTS:
        frame = Frame.around(requirements.surrogates.space, starts[0], requirements.fixed_features)
        search = BoxSearch(requirements, Box.point(frame))
        boxes.append(box := search.shaped(tuning.ROUGH))
        starts = starts[1:][~_joined(search, box, starts[1:])]
    return max(boxes, key=lambda box: box.log_volume, default=None)


def widest_box(requirements: Requirements) -> Box | None:
    """The widest box anywhere. Its frame's origin is its middle, where the requirements allow that."""
    if (box := widest_shape(requirements)) is None:
        return None
    search = BoxSearch(requirements, Box.point(_centred(requirements, box).frame))
    return _centred(requirements, search.settled(search.shaped(tuning.FINE)))


def _centred(requirements: Requirements, box: Box) -> Box:
    """The box with its middle as its frame's origin, if that can be set and meets the requirements."""
    middle = box.settable(box.frame.points(box.faces.mean(axis=0)[None]))
    if not (len(middle) and all_met(requirements.around(box.frame), middle)[0]):
        return box
    return replace(box, frame=replace(box.frame, origin=middle[0]))


def _starts(requirements: Requirements) -> Floats:
    """Allowed settings that meet the requirements, those furthest from one that does not first."""
    surrogates, fixed_features = requirements.surrogates, requirements.fixed_features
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
    sure = all_met(requirements.anywhere, points)
    if not requirements.hoped:
        sure &= requirements.coverage.within_spans(points)
    x = surrogates.space.features(points)
    # The mean of the few nearest is steadier than the nearest, and a little pull to the middle breaks ties.
    apart = np.sort(squared_distances(x[sure], x[~sure]), axis=1)[:, :5].sum(axis=1)
    return np.asarray(points[sure][np.argsort(0.01 * (x[sure] ** 2).sum(axis=1) - apart, kind="stable")])


def _joined(search: BoxSearch, box: Box, points: Floats) -> Bools:
    """Which settings would grow into the same box: nothing bars the straight way from them to its origin."""
    frame = box.frame
    joined = np.asarray((points[:, frame.held] == frame.origin[frame.held]).all(axis=1))
    for share in (0.25, 0.5, 0.75) if joined.any() else ():
        between = frame.points(frame.centre + share * (frame.unit(points) - frame.centre))
        joined &= all_met(search.wanted, between)
    return joined
