"""What a network is told about a campaign with one objective, and about each point that it scores.

Nothing here depends on units, or on the order of the parameters. A change needs a new network:
`python -m benchmarks.training fit`.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextrun.acquisition.context import AcquisitionContext, Forecast
from nextrun.arrays import Floats
from nextrun.models import OutcomeModel, squared_distances, squares

TOUCHING, FAR = 1e-5, 4.0  # squared distances, as multiples of the space's variance
EDGE = 0.49
SURE = 4.0  # standard deviations


@dataclass(frozen=True, eq=False)
class MetaFeatures:
    model: OutcomeModel
    sign: float
    leader: int  # the best of the model's runs

    def of_campaign(self, context: AcquisitionContext, planned: int) -> Floats:
        model, kernel, behind = self.model, self.model.kernel, self._results[:, 0]
        counts = [len(behind), len(behind) - self.leader, 1 + (np.abs(behind) < 0.1).sum(), 1 + planned]
        sizes = [len(kernel.lengthscales), kernel.norm, 1 / squares(self._relevance), kernel.matern]
        misfit = [model.surrogate.noise, 0.05 + np.mean(self._results[:, 2] ** 2)]
        return np.array(
            [
                *map(math.log, counts + sizes + misfit),
                self.sign * model.scale.warp.skew if model.scale.warp else 0,
                self.sign * model.y[self.leader],
                np.median(behind),
                kernel.layout.categorical.mean(),
                len(context.quantities) > 1,
            ]
        )

    def of_points(
        self, context: AcquisitionContext, forecast: Forecast, plain: Floats, planned: Floats
    ) -> Floats:
        """A row for each point. `plain` is the score to correct, and `planned` holds features."""
        gain, sd = context.front[0, 0] - self.sign * forecast.mean[0], forecast.sd[0]
        margin = np.full(len(sd), SURE)
        for limit, mean, spread in zip(
            context.quantities[1:], forecast.mean[1:], forecast.sd[1:], strict=True
        ):
            margin = np.minimum(margin, np.minimum(mean - limit.low, limit.high - mean) / spread)
        margin = np.maximum(margin, -SURE)
        expected = [plain.clip(-16, 2), np.log(sd + 1e-3), (gain / sd).clip(-5, 5), np.arcsinh(20 * gain)]
        limited = [margin, np.minimum(margin - 1, 0) ** 2]
        return np.array(
            [*expected, *limited, *self._among_runs(forecast.x, planned), *self._in_space(forecast.x)],
            dtype=np.float32,
        ).T

    def _among_runs(self, x: Floats, planned: Floats) -> list[Floats]:
        """How far the runs are, and what the nearest of them gave."""
        z, count = x * self._inverse_lengthscales, len(self._places)
        apart = (
            squared_distances(np.concatenate([self._places, planned * self._inverse_lengthscales]), z)
            + TOUCHING
        )
        nearest, to_planned = apart[:count].min(axis=0), apart[count:].min(axis=0, initial=FAR)
        weights = np.square(nearest / apart[:count])
        weights /= weights.sum(axis=0)
        behind, behind_squared, surprise = self._results.T @ weights
        aside = squares(z - weights.T @ self._places) / nearest  # small where runs surround the point
        logged = [nearest, to_planned, np.minimum(nearest, to_planned), apart[self.leader]]
        logged += [np.abs(behind) + 0.03, np.abs(behind_squared - behind**2) + 3e-3]
        return [*np.log(logged), surprise, aside]

    def _in_space(self, x: Floats) -> list[Floats]:
        """How near the edges a point is, and how much of it is new."""
        shares, (low, high) = self._numeric_shares, self._covered
        untried = ((x < low) | (x > high)) @ self._relevance
        moved = np.log(squares(x - self.model.x[self.leader]) / x.shape[1] + TOUCHING)
        return [*shares @ (np.abs(x) > EDGE).T, *shares @ (x * x).T, untried, moved]

    @cached_property
    def _inverse_lengthscales(self) -> Floats:
        kernel = self.model.kernel
        return np.asarray(kernel.inverse_lengthscales / kernel.norm**0.5)

    @cached_property
    def _relevance(self) -> Floats:
        """Each column's share of the distances."""
        return np.asarray(self._inverse_lengthscales**2 * self.model.kernel.layout.variance + 1e-12)

    @cached_property
    def _numeric_shares(self) -> Floats:
        """Two ways to average over the numbers: evenly, and by relevance."""
        numeric = self.model.kernel.layout.numeric
        return np.array([numeric / len(numeric), numeric * self._relevance])

    @cached_property
    def _covered(self) -> tuple[Floats, Floats]:
        return self.model.x.min(axis=0) - 0.02, self.model.x.max(axis=0) + 0.02

    @cached_property
    def _places(self) -> Floats:
        return self.model.x * self._inverse_lengthscales

    @cached_property
    def _results(self) -> Floats:
        """For each run: how far it is behind the leader, that squared, and how much worse than expected."""
        y, (mean, sd) = self.model.y, self.model.surrogate.leave_one_out()
        behind = self.sign * (y - y[self.leader])
        return np.column_stack([behind, behind**2, (self.sign * (y - mean) / sd).clip(-3, 3)])
