"""How far a new run may be from one that read safe, whatever the models say."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from nextrun.arrays import Bools, Floats, Ints
from nextrun.safety import tuning
from nextrun.search.regions import levels_of, widest_gaps
from nextrun.space.space import Space

SLACK = 1.01
FAR = 10


class Reach:
    """Near an anchor, alike in categories and in what applies, and not past it toward an unread failure."""

    def __init__(self, space: Space, anchors: Floats, unread: Floats, caution: float) -> None:
        self._axes, self.caution = space.axes, caution
        self.context = np.array([p.context and not p.categorical for p in space.spec.parameters])
        self.gaps = widest_gaps(space) * ~self.context
        coarse = self.gaps > tuning.COARSE
        self._ranked = coarse | space.axes.categorical
        self.fine, self._context_reach = ~(self._ranked | self.context), tuning.CONTEXT_REACH / caution
        self._levels = {j: levels_of(space, j) for j in np.flatnonzero(coarse).tolist()}
        self._moved_at_once = 2 if _moves_in_pairs(space, self.gaps > 0) else 1
        self.strides = self.gaps * math.sqrt(self._moved_at_once)  # the shortest move of each parameter
        self.strides[self.context] = tuning.CONTEXT_REACH
        self._anchors, self._anchor_ranks = self._axes.to_unit(anchors), self._ranks(anchors)
        self._conditions, self._anchor_applies = space.conditions, space.conditions.applies(anchors)
        full = min(tuning.REACH, tuning.REACH_OF_ONE * math.sqrt(max(self.fine.sum(), 2))) / caution
        radius = full * np.minimum(_company(anchors, self._axes.categorical) / tuning.FULL_REACH_RUNS, 1)
        self.radii = np.maximum(radius, SLACK * self.strides[self.fine].max(initial=0))
        self._unread = self._apart(unread)
        self._last_safe = self._apart(anchors)[cdist(self._unread, self._apart(anchors)).argmin(axis=1)]

    def __call__(self, points: Floats, radii: Floats, levels: float, any_context: bool = False) -> Bools:
        """By point and anchor: within its radius on the fine parameters, and some levels on the coarse."""
        unit = self._axes.to_unit(points)
        near = cdist(unit[:, self.fine], self._anchors[:, self.fine]) <= radii
        if self._conditions:
            near &= cdist(self._conditions.applies(points), self._anchor_applies, "hamming") == 0
        if self.context.any() and not any_context:
            near &= cdist(unit[:, self.context], self._anchors[:, self.context]) <= self._context_reach
        if self._ranked.any():
            moved = cdist(self._ranks(points), self._anchor_ranks, "sqeuclidean")
            near &= moved <= levels * SLACK * self._moved_at_once
        return np.asarray(near & ~self._toward_failure(points)[:, None])

    def _toward_failure(self, points: Floats) -> Bools:
        """Whatever made a run fail may begin anywhere past the safe run that is nearest to it."""
        places, onward = self._apart(points), self._unread - self._last_safe
        past = places @ onward.T > (self._last_safe * onward).sum(axis=1) + 1e-9
        return np.asarray(
            (
                cdist(places, self._unread)
                < np.where(past, tuning.EXCLUSION_RADIUS, tuning.LEAST_EXCLUSION_RADIUS)
            ).any(axis=1)
        )

    def _apart(self, points: Floats) -> Floats:
        """Places in the unit cube, but with the levels of a category far apart."""
        return np.where(self._axes.categorical, FAR * points, self._axes.to_unit(points))

    def _ranks(self, points: Floats) -> Floats:
        """Neighbouring coarse levels are 1 apart, and categories much further."""
        ranks, unit = FAR * points * self._axes.categorical, self._axes.to_unit(points)
        for j, levels in self._levels.items():
            beyond = unit[:, j] - unit[:, j].clip(levels[0], levels[-1])
            ranks[:, j] = np.interp(unit[:, j], levels, np.arange(len(levels))) + beyond / self.gaps[j]
        return np.asarray(ranks[:, self._ranked])


def _company(points: Floats, categorical: Bools) -> Ints:
    """For each point, how many different ones have the same categories."""
    distinct, which = np.unique(points, axis=0, return_inverse=True)
    _, kind, counts = np.unique(distinct[:, categorical], axis=0, return_inverse=True, return_counts=True)
    return counts[kind.ravel()][which.ravel()]


def _moves_in_pairs(space: Space, stepped: Bools) -> bool:
    """In a mixture, one part cannot change alone."""
    names = {p.name for p, has_levels in zip(space.spec.parameters, stepped, strict=True) if has_levels}
    return any(len(names & tied) > 1 for rule in space.spec.rules for tied in rule.ties)
