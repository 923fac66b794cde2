"""What the models make of one side of one safety limit."""

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import (
    Smoothness,
    cautious_posterior,
)
from nextrun.safety import tuning
from nextrun.safety.forecast import MarginForecast
from nextrun.safety.reach import Reach
from nextrun.safety.steepening import SafetyReadings, Steepening
from nextrun.surrogates import Surrogates

JITTER = 1e-6


class Bound:
    """The cautious model is of the margin, as a share of the largest seen, and has a prior mean of 0."""

    def __init__(
        self, surrogates: Surrogates, forecast: MarginForecast, rows: Ints, anchors: Ints, reach: Reach
    ) -> None:
        read, layout = forecast.side.margins(surrogates), surrogates.layout
        rows = rows[np.isfinite(read[rows])]
        self.forecast, self._sigmas = forecast, surrogates.spec.method.safety_sigmas
        self.largest, self.noise = float(read[rows].max()), forecast.noise
        self.reserve = tuning.RESERVE * reach.caution**2 * self.largest
        lost, lost_sd = forecast.since(rows)
        # How far past the limit a run went says little more, and a huge reading would make the model ring.
        x, shares = surrogates.x[rows], np.maximum((read[rows] - lost) / self.largest, -1)
        noise = np.sqrt((np.hypot(self.noise, lost_sd) / self.largest) ** 2 + JITTER)
        lengthscales = self._lengthscales(surrogates, rows, reach.strides) / reach.caution
        self.cautious = cautious_posterior(Smoothness(layout, lengthscales), x, shares, noise)
        fine, gaps = (
            layout.numeric * np.take(a, layout.group, mode="clip") for a in (reach.fine, reach.gaps)
        )
        turn = surrogates.timeline.turn[rows].argsort().argsort()
        runs = SafetyReadings(x, read[rows] / self.largest, shares, turn, np.isin(rows, anchors))
        self.short_steps = Steepening(forecast, self.largest, runs, fine > 0, gaps)

    def holds(self, x: Floats, room: float) -> Bools:
        """`room` is a margin that must be left for tomorrow."""
        mean, sd = self.cautious.predict(x)
        reading_sd = np.hypot(sd, self.noise / self.largest)  # the reading must keep the limit too
        holds: Bools = self.largest * (mean - self._sigmas * reading_sd) >= self.reserve
        if self.forecast.informed:
            holds[holds] = self.forecast.margin(x[holds], self._sigmas) >= room
        return holds

    def hopeful(self, x: Floats) -> Bools:
        """Whether the fitted models expect enough margin for a run there to be allowed some day."""
        return self.forecast.margin(x) >= tuning.HOPED_RESERVES * self.reserve + self._sigmas * self.noise

    def _lengthscales(self, surrogates: Surrogates, rows: Ints, strides: Floats) -> Floats:
        # Two values of a parameter show a slope, and only a third shows how it bends.
        known = (np.diff(np.sort(surrogates.points[rows], axis=0), axis=0) > 0).sum(axis=0) >= 2
        fitted = np.where(known & self.forecast.informed, self.forecast.lengthscales[: len(known)], np.inf)
        # Among many parameters, each has a smaller share in the hazard.
        many = np.clip(np.count_nonzero(~surrogates.space.axes.categorical), *tuning.FEW_TO_MANY)
        longest = tuning.LONGEST_LENGTHSCALE * (many / tuning.FEW_TO_MANY[0]) ** tuning.LENGTH_GROWTH
        # A coarse level counts as a short step.
        lengths = np.minimum(fitted, longest) * np.maximum(strides / tuning.COARSE, 1)
        categorical = surrogates.layout.categorical  # descriptors make it longer than the parameters
        return np.where(categorical, tuning.UNRELATED, np.resize(lengths, len(categorical)))
