"""What two models make of one side of one safety limit."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import Gaussian, Observations, SettingsKernel, Surrogate, ZeroMean, exact_posterior
from nextrun.planner.safety import tuning
from nextrun.planner.safety.readings import Side, reading_noise
from nextrun.planner.surrogates import Surrogates

JITTER = 1e-6


class Bound:
    """The cautious model is of the margin, as a share of the largest seen, and has a prior mean of 0."""

    def __init__(
        self, surrogates: Surrogates, side: Side, rows: Ints, strides: Floats, caution: float
    ) -> None:
        model, margins = surrogates.model(side.outcome.name), side.margins(surrogates)
        assert model is not None
        rows = self._rows = rows[np.isfinite(margins[rows])]
        self._surrogates, self.side, self._fitted = surrogates, side, model.surrogate
        self._fitted_lengthscales = model.kernel.lengthscales
        self.largest, self.noise = float(margins[rows].max()), reading_noise(surrogates, side.outcome)
        self._sigmas, self._reserve = surrogates.spec.method.safety_sigmas, tuning.RESERVE * caution**2
        hoped = tuning.HOPED_RESERVES * self._reserve * self.largest + self._sigmas * self.noise
        self._limit, self._hoped = model.scale.to_latent(side.limit - side.sign * np.array([0, hoped]))
        self._varies = np.nanmax(margins) > np.nanmin(margins)  # or the fitted model is only its prior
        noise = ((self.noise / self.largest) ** 2 + JITTER) ** 0.5
        # How far past the limit a run went says little more, and a huge reading would make the model ring.
        shares = np.maximum(margins[rows] / self.largest, -1)
        kernel = SettingsKernel(surrogates.layout, self._lengthscales(strides) / caution)
        self.cautious = _roughened(kernel, Observations.plain(surrogates.x[rows], shares, noise))

    def longest_steps(self, anchors: Ints) -> Floats:
        """How far the margin of each run would last if it fell faster than any slope nearby.

        This needs no model, so it holds where the models blame a steep rise on the wrong parameter.
        """
        x, margins = self._surrogates.x, self.side.margins(self._surrogates)
        apart = cdist(x[anchors], x[self._rows])
        change = np.abs(margins[anchors, None] - margins[self._rows]) - tuning.NOISE_SIGMAS * self.noise
        slopes = np.where(apart <= tuning.NEARBY, change / np.maximum(apart, tuning.SHORTEST_BASE), 0).max(
            axis=1
        )
        feared = np.maximum(tuning.STEEPENING * self._sigmas * slopes, 1e-9 * self.largest)
        return np.asarray(margins[anchors] / feared)

    def holds(self, x: Floats) -> Bools:
        mean, sd = self.cautious.predict(x)
        doubt = np.sqrt(sd**2 + self.cautious.noise)  # the reading must keep the limit too
        holds: Bools = mean - self._sigmas * doubt >= self._reserve
        if self._varies:
            mean, sd = self._fitted.predict(x[holds])
            holds[holds] = self.side.sign * (self._limit - mean) >= self._sigmas * sd
        return holds

    def hopeful(self, x: Floats) -> Bools:
        """Whether the fitted model expects enough margin for a run there to be allowed some day."""
        return np.asarray(self.side.sign * (self._hoped - self._fitted.mean(x)) >= 0)

    def _lengthscales(self, strides: Floats) -> Floats:
        # Two values of a parameter show a slope, and only a third shows how it bends.
        known = (np.diff(np.sort(self._surrogates.points[self._rows], axis=0), axis=0) > 0).sum(axis=0) >= 2
        fitted = np.where(known & self._varies, self._fitted_lengthscales[: len(known)], np.inf)
        # A coarse level counts as a short step.
        lengths = np.minimum(fitted, tuning.LONGEST_LENGTHSCALE) * np.maximum(strides / tuning.COARSE, 1)
        categorical = self._surrogates.layout.categorical  # descriptors make it longer than the parameters
        return np.where(categorical, tuning.UNRELATED, np.resize(lengths, len(categorical)))


def _roughened(kernel: SettingsKernel, readings: Observations) -> Surrogate:
    """The posterior, with a larger amplitude where the readings change faster than the kernel expects."""
    posterior = exact_posterior(readings, kernel, ZeroMean(), Gaussian())
    likeliest = float(readings.y @ posterior.weights) / len(readings)
    if likeliest <= 1:
        return posterior
    return exact_posterior(readings, replace(kernel, matern=likeliest), ZeroMean(), Gaussian())
