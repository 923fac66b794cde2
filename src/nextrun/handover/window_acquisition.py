"""`aim = "window"`: the runs that say most about the limits, around the box that the window may become."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextrun.acquisition import AcquisitionContext
from nextrun.acquisition.compromise import needs_choice
from nextrun.arrays import Bools, Floats, Ints
from nextrun.handover import tuning
from nextrun.handover.box_search import BoxSearch, widest_shape
from nextrun.handover.boxes import OUTWARD, Box, Frame, probe_places
from nextrun.handover.model_best import ModelBest
from nextrun.handover.requirements import Requirements, all_met, of_frame
from nextrun.handover.risk import Limit, modelled_limits
from nextrun.handover.stepping_back import stepped_back
from nextrun.models import squared_distances
from nextrun.safety import safety_test
from nextrun.surrogates import Surrogates

MOST_BLIND_RUNS = 200


@dataclass(frozen=True, eq=False)
class Widening:
    """Scores a run by the share of their variance that it takes from reference points whose side of a limit
    is in doubt (a targeted integrated variance reduction), and by how much of the box it brings within the
    span of the runs.
    """

    context: AcquisitionContext
    limits: list[Limit]
    references: Floats
    weights: Floats
    unreached: Floats  # features of the box's points that safe mode does not certify yet
    wanted: Floats  # how much each of those is still worth a visit
    box: Box
    covered: Floats  # the faces of the part of the box that lies within the span of the runs

    def score(self, points: Floats) -> Floats:
        x, gain = self.context.features(points), np.full(len(points), 1e-300)
        gain += self._nearness(x) @ self.wanted
        gain += tuning.SPAN_WORTH * self._total_uncertainty * self._extension(points)
        for limit, worth in zip(self.limits, self._worth, strict=True):
            surrogate = limit.surrogate
            gain += (
                surrogate.covariance(x, self._x) ** 2
                @ worth
                / (surrogate.predict(x)[1] ** 2 + surrogate.noise)
            )
        return np.asarray(np.log(gain) + (self.context.log_success(x) if self.context.log_success else 0))

    def fantasize(self, points: Floats) -> "Widening":
        x = self.context.features(points)
        wanted = self.wanted * (1 - self._nearness(x)).prod(axis=0)
        unit = self.box.frame.unit(points[self._at_its_levels(points)]).clip(*self.box.faces)
        reached = np.concatenate([self.covered, unit])
        covered = np.array([reached.min(axis=0), reached.max(axis=0)])
        return replace(
            self, limits=[limit.fantasize(x) for limit in self.limits], wanted=wanted, covered=covered
        )

    def _at_its_levels(self, points: Floats) -> Bools:
        frame = self.box.frame
        return np.asarray((points == frame.origin)[:, frame.space.axes.categorical].all(axis=1))

    def _extension(self, points: Floats) -> Floats:
        unit = self.box.frame.unit(points).clip(*self.box.faces)
        beyond = np.abs(unit - unit.clip(*self.covered)) / np.maximum(self.box.widths, 1e-3)
        return np.asarray(beyond.sum(axis=1) * self._at_its_levels(points))

    @cached_property
    def _total_uncertainty(self) -> float:
        return float(sum(self.weights @ _uncertainty(limit, self._x) for limit in self.limits))

    def _nearness(self, x: Floats) -> Floats:
        reach = tuning.SAFE_SET_REACH**2 * x.shape[1]
        return np.asarray((1 + squared_distances(x, self.unreached) / reach) ** -2)

    @cached_property
    def _x(self) -> Floats:
        return self.context.features(self.references)

    @cached_property
    def _worth(self) -> list[Floats]:
        """For each limit, what a unit of variance is worth at each reference."""
        return [
            self.weights * _uncertainty(limit, self._x) / limit.surrogate.predict(self._x)[1] ** 2
            for limit in self.limits
        ]


def widening(surrogates: Surrogates, context: AcquisitionContext, fixed_features: Floats) -> Widening | None:
    """The score of runs that widen the window. None until a feasible setting is expected somewhere."""
    ranges = (np.isnan(fixed_features) & ~surrogates.space.axes.categorical).sum()
    if not (limits := modelled_limits(surrogates)) or ranges > tuning.MOST_RANGES:
        return None
    if (box := _hoped_box(surrogates, fixed_features)) is None:
        return None
    steps = tuning.SURROUNDINGS * box.widths + 0.005 + box.frame.gap / 2
    around = Box(box.frame, (box.faces + OUTWARD * steps).clip(0, 1))
    points = around.at(probe_places(4 * tuning.REFERENCES, len(steps)))
    points = np.concatenate([points[all_met(of_frame(box.frame), points)], box.frame.origin[None]])
    # A failed run lowers σ though it measured nothing, or the search would return there.
    blind = surrogates.x[surrogates.runs.failed][-MOST_BLIND_RUNS:]
    limits = [limit.fantasize(blind) if len(blind) else limit for limit in limits]
    x = context.features(points)
    rows, weights = _weighted_sample(
        np.sum([_uncertainty(limit, x) for limit in limits], axis=0), tuning.REFERENCES
    )
    unreached = x[~safety_test(surrogates)(points)]
    wanted = 1 - np.max([_uncertainty(limit, unreached) for limit in limits], axis=0)
    covered = Requirements(surrogates, fixed_features).outer(box.frame).clip(*box.faces)
    return Widening(context, limits, points[rows], weights, unreached, wanted, box, covered)


def _hoped_box(surrogates: Surrogates, fixed_features: Floats) -> Box | None:
    """The box that the window may become: around the expected set-point or, with none, the widest."""
    hopes = Requirements(surrogates, fixed_features, -tuning.OPTIMISM, hoped=True)
    if not surrogates.spec.objectives or needs_choice(surrogates.spec):
        return widest_shape(hopes)
    if not len((best := ModelBest(surrogates, fixed_features)).best):
        return None
    frame = Frame.around(surrogates.space, stepped_back(best, hopes)[0][0], fixed_features)
    return BoxSearch(hopes, Box.point(frame)).shaped(tuning.ROUGH)


def _weighted_sample(sizes: Floats, count: int) -> tuple[Ints, Floats]:
    """Up to `count` rows, taken in proportion to their sizes, and how many rows each stands for."""
    running = np.cumsum(sizes)
    rows, times = np.unique(
        running.searchsorted((np.arange(count) + 0.5) / count * running[-1]), return_counts=True
    )
    return rows, times * running[-1] / (count * sizes[rows])


def _uncertainty(limit: Limit, x: Floats) -> Floats:
    """From 1 on a limit toward 0 far from it. Its tail is long, so the least sure places always stand out."""
    sigmas = limit.room(x).min(axis=0).clip(-1e6, 1e6) / tuning.UNDECIDED_SIGMAS
    return np.asarray((1 + sigmas**2 / 8) ** -4)
