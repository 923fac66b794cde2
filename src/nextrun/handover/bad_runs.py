"""What the runs that failed, or broke a limit, rule out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.handover import tuning
from nextrun.models import squared_distances
from nextrun.records import band
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates

SAME = 0.005  # in features: settings this close are one
CONTRADICTED = 0.95  # the model's chance that a limit is met, at a run that broke it
MOST_RUNS = 600


def uncleared(surrogates: Surrogates, outcome: Outcome) -> Bools:
    """For each run, whether it broke this limit and no repeat has cleared it. An unsafe run stays so."""
    broke = surrogates.runs.finished & (surrogates.margins(outcome) < 0)
    if outcome.safety:
        return np.asarray(broke)
    broke[aside := surrogates.set_aside(outcome.name)] = False
    setting = np.unique(surrogates.space.keys(surrogates.points), return_inverse=True)[1]
    pooled = surrogates.readings(outcome.name).without(aside).pooled(setting)
    return np.asarray(broke & ~(pooled.margin(*band(outcome)) >= 0))


def odd_breaches(surrogates: Surrogates, outcome: Outcome) -> Ints:
    """The numbers of the runs that broke this limit, uncleared, with a reading that may be an outlier."""
    odd = np.zeros(len(surrogates.runs), dtype=bool)
    for part in surrogates.spec.measured_parts(outcome.name):
        if model := surrogates.model(part.name):
            odd[surrogates.measured(part.name)[[each.place for each in model.outliers]]] = True
    return np.asarray(surrogates.runs.number[odd & uncleared(surrogates, outcome)])


def only_failed(surrogates: Surrogates) -> Floats:
    """The settings of failed runs, unless a repeat gave a result."""
    keys, gave = surrogates.space.keys(surrogates.points), surrogates.runs.done & ~surrogates.placeholders
    return np.asarray(surrogates.points[surrogates.runs.finished & ~np.isin(keys, keys[gave])])


@dataclass(frozen=True, eq=False)
class Breaches:
    """Uncleared readings beyond a limit, each with a ball around it.

    The model keeps an answer away from those that it believes. For one that it contradicts, the ball reaches
    to where a straight line to the nearest good reading meets the limit.
    """

    surrogates: Surrogates
    rows: Ints
    names: list[str]  # of the outcome that each broke
    radii: Floats

    @classmethod
    def of(cls, surrogates: Surrogates) -> "Breaches":
        rows, names, radii = list[int](), list[str](), list[float]()
        for outcome in surrogates.spec.limits:
            broke = np.flatnonzero(uncleared(surrogates, outcome))
            if not len(broke) or not (
                predictive := surrogates.predictive(outcome.name, surrogates.points[broke])
            ):
                continue
            margins, reach = surrogates.margins(outcome), np.zeros(len(broke))
            if len(good := np.flatnonzero(surrogates.runs.finished & (margins >= 0))):
                apart = squared_distances(surrogates.x[broke], surrogates.x[good]).clip(0)
                share = 1 / (1 - margins[good[apart.argmin(axis=1)]] / margins[broke])
                contradicted = np.exp(predictive.log_within_limits(noisy=False)) > CONTRADICTED
                reach = contradicted * np.nan_to_num(share, nan=0.5) * np.sqrt(apart.min(axis=1))
            rows += broke.tolist()
            names += [outcome.name] * len(broke)
            radii += np.maximum(reach, SAME).tolist()
        return cls(surrogates, np.array(rows, dtype=int), names, np.array(radii))

    def clearances(self, points: Floats) -> Floats:
        """How far each point lies outside each ball, as points × breaches."""
        apart = squared_distances(self.surrogates.space.features(points), self.surrogates.x[self.rows])
        return np.asarray(np.sqrt(apart.clip(0)) - self.radii)

    def own_clearances(self, points: Floats) -> Floats:
        """How far point i lies outside ball i."""
        offsets = self.surrogates.space.features(points) - self.surrogates.x[self.rows]
        return np.asarray(np.linalg.norm(offsets, axis=1) - self.radii)

    def margin(self, points: Floats) -> Floats:
        return np.asarray(self.clearances(points).min(axis=1, initial=1))

    def nearest_text(self, point: Floats) -> str:
        place = int(self.clearances(point).argmin())
        number = self.surrogates.runs.number[self.rows[place]]
        return f"run {number}, which broke the limit on {self.names[place]}"


@dataclass(frozen=True, eq=False)
class Failures:
    """Where runs fail more often than usual. Those that fail by bad luck do so at any setting."""

    surrogates: Surrogates
    least_success: float = tuning.LEAST_SUCCESS

    def margin(self, points: Floats) -> Floats:
        """Negative where runs fail. A classifier blurs failures widely, so a result close by overrules it."""
        surrogates = self.surrogates
        if surrogates.log_success is None or not len(self._gave):
            return np.ones(len(points))
        x = surrogates.space.features(points)
        chance = np.exp(surrogates.log_success(x))
        to_result, to_failure = (
            np.sqrt(squared_distances(x, runs).min(axis=1, initial=1e6).clip(0))
            for runs in (self._gave, self._failed)
        )
        beside_result = np.minimum(chance - 0.5, to_failure - tuning.NEARER_SUCCESS * to_result)
        return np.asarray(np.maximum(chance - self.least_success * self._usual, beside_result))

    @cached_property
    def _succeeded(self) -> Bools:
        return self.surrogates.runs.done & ~self.surrogates.placeholders

    @cached_property
    def _gave(self) -> Floats:
        return self.surrogates.x[self._succeeded][-MOST_RUNS:]

    @cached_property
    def _failed(self) -> Floats:
        return self.surrogates.x[self.surrogates.runs.finished & ~self._succeeded]

    @cached_property
    def _usual(self) -> float:
        assert self.surrogates.log_success is not None
        return float(np.exp(np.quantile(self.surrogates.log_success(self._gave), 0.75)))
