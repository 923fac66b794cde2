"""What two models make of one side of one safety limit."""

import numpy as np
from scipy.spatial.distance import cdist

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models.gp import Posterior, exact_posterior
from nextrun.models.kernel import Kernel
from nextrun.planner.safety.reach import COARSE
from nextrun.planner.safety.readings import Side, reading_noise
from nextrun.planner.surrogates import Surrogates

LONGEST_LENGTHSCALE = 0.45
UNRELATED = 0.05  # a lengthscale at which one level of a category says nothing of another
RESERVE = 0.045
HOPED_RESERVES = 2.0  # the margin that a goal must be expected to have
JITTER = 1e-6
NEARBY, SHORTEST_BASE = 0.2, 0.04  # the distances over which slopes are measured
NOISE_SIGMAS = 3.0  # a smaller change between two readings is no slope
STEEPENING = 0.5  # for each of safety_sigmas


class Bound:
    """The cautious model is of the margin, as a share of the largest seen, and has a prior mean of 0."""

    def __init__(self, surrogates: Surrogates, side: Side, rows: Ints, strides: Floats, care: float) -> None:
        model, margins = surrogates.model(side.outcome.name), side.margins(surrogates)
        assert model is not None
        rows = self._rows = rows[np.isfinite(margins[rows])]
        self._surrogates, self.side, self._fitted = surrogates, side, model.posterior
        self.largest, self.noise = float(margins[rows].max()), reading_noise(surrogates, side.outcome)
        self._sigmas, self._reserve = surrogates.spec.method.safety_sigmas, RESERVE * care**2
        hoped = HOPED_RESERVES * self._reserve * self.largest + self._sigmas * self.noise
        self._limit, self._hoped = model.scale.to_latent(side.limit - side.sign * np.array([0, hoped]))
        self._varies = np.nanmax(margins) > np.nanmin(margins)  # or the fitted model is only its prior
        self.cautious_noise = (self.noise / self.largest) ** 2 + JITTER
        # How far past the limit a run went says little more, and a huge reading would make the model ring.
        shares = np.maximum(margins[rows] / self.largest, -1)
        kernel = Kernel(surrogates.layout, self._lengthscales(strides) / care, 1.0)
        self.cautious = _roughened(kernel, surrogates.x[rows], shares, self.cautious_noise)

    def longest_steps(self, anchors: Ints) -> Floats:
        """How far the margin of each run would last if it fell faster than any slope nearby.

        This needs no model, so it holds where the models blame a steep rise on the wrong parameter.
        """
        x, margins = self._surrogates.x, self.side.margins(self._surrogates)
        apart = cdist(x[anchors], x[self._rows])
        change = np.abs(margins[anchors, None] - margins[self._rows]) - NOISE_SIGMAS * self.noise
        slopes = np.where(apart <= NEARBY, change / np.maximum(apart, SHORTEST_BASE), 0).max(axis=1)
        feared = np.maximum(STEEPENING * self._sigmas * slopes, 1e-9 * self.largest)
        return np.asarray(margins[anchors] / feared)

    def holds(self, x: Floats) -> Bools:
        mean, sd = self.cautious.predict(x)
        doubt = np.sqrt(sd**2 + self.cautious_noise)  # the reading must keep the limit too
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
        fitted = np.where(known & self._varies, self._fitted.kernel.lengthscales[: len(known)], np.inf)
        # A coarse level counts as a short step.
        lengths = np.minimum(fitted, LONGEST_LENGTHSCALE) * np.maximum(strides / COARSE, 1)
        categorical = self._surrogates.layout.categorical  # descriptors make it longer than the parameters
        return np.where(categorical, UNRELATED, np.resize(lengths, len(categorical)))


def _roughened(kernel: Kernel, x: Floats, y: Floats, noise: float) -> Posterior:
    """The posterior, with a larger amplitude where the readings change faster than the kernel expects."""
    posterior = exact_posterior(kernel, x, y, noise)
    likeliest = float(y @ posterior.weights) / len(y)
    if likeliest <= 1:
        return posterior
    return exact_posterior(Kernel(kernel.layout, kernel.lengthscales, likeliest), x, y, noise)
