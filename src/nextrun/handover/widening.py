"""`aim = "window"`: the runs that say most about the limits, around the box that the window may become."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextrun.acquisition import AcquisitionContext
from nextrun.arrays import Floats
from nextrun.handover import tuning
from nextrun.handover.boxes import widest_box
from nextrun.handover.risk import Limit, Risk, weighted_sample
from nextrun.models import squared_distances
from nextrun.safety import safety_test
from nextrun.surrogates import Surrogates

MOST_BLIND_RUNS = 200


@dataclass(frozen=True, eq=False)
class Widening:
    """Scores a run by the share of their variance that it takes from reference points whose side of a limit
    is in doubt (a targeted integrated variance reduction).
    """

    context: AcquisitionContext
    limits: list[Limit]
    references: Floats
    weights: Floats
    unreached: Floats  # features of the box's points that safe mode does not vouch for yet
    wanted: Floats  # how much each of those is still worth a visit

    def score(self, points: Floats) -> Floats:
        x, gain = self.context.features(points), np.full(len(points), 1e-300)
        gain += self._nearness(x) @ self.wanted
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
        return replace(self, limits=[limit.fantasize(x) for limit in self.limits], wanted=wanted)

    def _nearness(self, x: Floats) -> Floats:
        reach = tuning.VOUCHING_REACH**2 * x.shape[1]
        return np.asarray((1 + squared_distances(x, self.unreached) / reach) ** -2)

    @cached_property
    def _x(self) -> Floats:
        return self.context.features(self.references)

    @cached_property
    def _worth(self) -> list[Floats]:
        """For each limit, what a unit of variance is worth at each reference."""
        return [
            self.weights * _doubt(limit, self._x) / limit.surrogate.predict(self._x)[1] ** 2
            for limit in self.limits
        ]


def widening(surrogates: Surrogates, context: AcquisitionContext, fixed_features: Floats) -> Widening | None:
    """None while no window can be hoped for: a feasible setting has to be found first."""
    risk = Risk(surrogates, tuning.SOFTNESS, tuning.OPTIMISM, tuning.HOPED_SUCCESS)
    ranges = (np.isnan(fixed_features) & ~surrogates.space.axes.categorical).sum()
    if not risk.limits or ranges > tuning.MOST_RANGES:
        return None
    if (box := widest_box(surrogates, fixed_features, risk, {}, fine=False)) is None:
        return None
    around = box.moved(tuning.SURROUNDINGS * (box.faces[1] - box.faces[0]) + 0.01 + box.frame.gap / 2)
    points = around.inside(8 * tuning.REFERENCES)
    points = np.concatenate([points[box.allows(points)], box.frame.origin[None]])
    # A failed run lowers σ though it measured nothing, or the search would return there.
    blind = surrogates.x[surrogates.runs.failed][-MOST_BLIND_RUNS:]
    limits = [limit.fantasize(blind) if len(blind) else limit for limit in risk.limits]
    x = context.features(points)
    rows, weights = weighted_sample(np.sum([_doubt(limit, x) for limit in limits], axis=0), tuning.REFERENCES)
    unreached = x[~safety_test(surrogates)(points)]
    wanted = 1 - np.max([_doubt(limit, unreached) for limit in limits], axis=0)
    return Widening(context, limits, points[rows], weights, unreached, wanted)


def _doubt(limit: Limit, x: Floats) -> Floats:
    """The tail is long, so that the least sure places still stand out once all are sure."""
    sigmas = limit.room(x).min(axis=0).clip(-1e6, 1e6) / tuning.DOUBT_SIGMAS
    return np.asarray((1 + sigmas**2 / 8) ** -4)
