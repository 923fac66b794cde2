"""What a network is told about a campaign with one objective, and about each point that it scores.

Nothing here depends on units, or on the order of the parameters. A change needs a new network:
`python -m benchmarks.training fit`.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextrun import tuning
from nextrun.acquisition.context import AcquisitionContext, Forecast
from nextrun.arrays import Floats
from nextrun.models import OutcomeModel, squared_distances, squares

TOUCHING, FAR = 1e-5, 4.0  # squared distances, as multiples of the space's variance
EDGE = 0.49
SURE = 4.0  # standard deviations
UNTRIED = 0.5  # how far behind a level is taken to be before it has had a run


@dataclass(frozen=True, eq=False)
class MetaFeatures:
    """Arrays have an entry for each done run, oldest first."""

    model: OutcomeModel
    sign: float
    x: Floats
    points: Floats
    behind: Floats  # the incumbent, as the model believes
    surprise: Floats  # how much worse it read than the other runs predict, in standard deviations
    leader: int  # the best of them
    failed_x: Floats
    level_counts: dict[int, int]  # by the column of each category

    def of_campaign(self, context: AcquisitionContext, planned: int) -> Floats:
        model, smoothness, behind, count = self.model, self.model.smoothness, self.behind, len(self.behind)
        counts = [count, count - self.leader, 1 + (np.abs(behind) < 0.1).sum(), 1 + planned]
        sizes = [len(smoothness.lengthscales), 1 / squares(self._relevance)]
        fit = [
            0.05 + squares(self.surprise) / count,
            smoothness.norm,
            smoothness.roughness,
            model.surrogate.noise,
        ]
        return np.array(
            [
                *map(math.log, counts + sizes + fit),
                self.sign * model.scale.warp.skew if model.scale.warp else 0,
                (self.sign * model.y[model.kept]).min(),
                np.sort(behind)[count // 2],
                len(self.failed_x) / (len(self.failed_x) + count),
                smoothness.layout.categorical.mean(),
                smoothness.layout.listed,
                len(context.quantities) > 1,
            ],
            dtype=np.float32,
        )

    def of_points(
        self, context: AcquisitionContext, points: Floats, forecast: Forecast, plain: Floats, planned: Floats
    ) -> Floats:
        """A row for each point. `plain` is the score to correct, and `planned` holds features."""
        gain, sd = context.front[0, 0] - context.objectives[0].cost(forecast.mean[0]), forecast.sd[0]
        margin = np.full(len(sd), SURE)
        for limit, mean, spread in zip(
            context.quantities[1:], forecast.mean[1:], forecast.sd[1:], strict=True
        ):
            margin = np.minimum(margin, np.minimum(mean - limit.low, limit.high - mean) / spread)
        margin = np.maximum(margin, -SURE)
        expected = [np.maximum(plain, -16), np.log(sd + 1e-3), np.tanh(gain / sd / 4), np.arcsinh(20 * gain)]
        limited = [
            margin,
            np.minimum(margin - 1, 0) ** 2,
            np.exp(forecast.log_success / tuning.SUCCESS_POWER),
        ]
        placed = [
            *self._among_runs(forecast.x, planned),
            *self._in_space(forecast.x),
            *self._by_level(points),
        ]
        return np.array([*expected, *limited, *placed], dtype=np.float32).T

    def _among_runs(self, x: Floats, planned: Floats) -> list[Floats]:
        """How far the runs are, and what the nearest of them gave."""
        z, done, made = x * self._inverse_lengthscales, len(self.x), len(self._places)
        apart = squared_distances(np.concatenate([self._places, planned * self._inverse_lengthscales]), z)
        apart += TOUCHING
        nearest, to_planned = apart[:done].min(axis=0), apart[made:].min(axis=0, initial=FAR)
        weights = np.square(nearest / apart[:done])
        means = self._results @ weights
        means /= means[0]
        behind, behind_squared, surprise = means[1:4]
        aside = squares(z - means[4:].T) / nearest  # small where runs surround the point
        logged = [nearest, to_planned, np.minimum(nearest, to_planned), apart[self.leader]]
        logged += [np.abs(behind) + 0.03, np.abs(behind_squared - behind**2) + 3e-3]
        to_failed = apart[done:made].min(axis=0, initial=np.inf)
        return [*np.log(logged), surprise, aside, nearest / (nearest + to_failed)]

    def _in_space(self, x: Floats) -> list[Floats]:
        """How near the edges a point is, and how much of it is new."""
        shares, (low, high) = self._numeric_shares, self._covered
        untried = ((x < low) | (x > high)) @ self._relevance
        moved = np.log(squares(x - self.x[self.leader]) / x.shape[1] + TOUCHING)
        return [*shares @ (np.abs(x) > EDGE).T, *shares @ (x * x).T, untried, moved]

    def _by_level(self, points: Floats) -> list[Floats]:
        """The mean and the worst, over a point's levels, of how little and how poorly each was tried."""
        if not self.level_counts:
            return [np.zeros(len(points))] * 4
        records = np.array([table[:, points[:, j].astype(int)] for j, table in self._level_records.items()])
        return [*records.mean(axis=0), *records.max(axis=0)]

    @cached_property
    def _level_records(self) -> dict[int, Floats]:
        records = {}
        for j, count in self.level_counts.items():
            best = np.full(count + 1, np.inf)  # the last is for -1, where the category does not apply
            levels = self.points[:, j].astype(int) % len(best)
            np.minimum.at(best, levels, np.maximum(self.behind, 0))
            tries = np.bincount(levels, minlength=len(best))
            records[j] = np.array([1 / (1 + tries), np.sqrt(np.where(tries, best, UNTRIED))])
        return records

    @cached_property
    def _inverse_lengthscales(self) -> Floats:
        return self.model.smoothness.stretch

    @cached_property
    def _relevance(self) -> Floats:
        """Each column's share of the distances."""
        return np.asarray(self._inverse_lengthscales**2 * self.model.smoothness.layout.variance + 1e-12)

    @cached_property
    def _numeric_shares(self) -> Floats:
        """Two ways to average over the numbers: evenly, and by relevance."""
        numeric = self.model.smoothness.layout.numeric
        return np.array([numeric / len(numeric), numeric * self._relevance])

    @cached_property
    def _covered(self) -> tuple[Floats, Floats]:
        return self.x.min(axis=0) - 0.02, self.x.max(axis=0) + 0.02

    @cached_property
    def _places(self) -> Floats:
        """The done runs, then the failed ones."""
        return np.concatenate([self.x, self.failed_x]) * self._inverse_lengthscales

    @cached_property
    def _results(self) -> Floats:
        """A row for each thing that is averaged over the nearest runs, after one that sums the weights."""
        ones = np.ones(len(self.x))
        return np.vstack([ones, self.behind, self.behind**2, self.surprise, self._places[: len(self.x)].T])
