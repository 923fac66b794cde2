"""The model of one measured outcome: its scale, its fitted kernel and its posterior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models.fitting import fit
from nextrun.models.gp import Posterior, exact_posterior, sparse_posterior
from nextrun.models.kernel import Kernel, Layout, squares
from nextrun.models.likelihood import Likelihood
from nextrun.models.scaling import Scale

FITTED_RUNS = 200  # the kernel has few numbers, and more runs hardly change them
MOST_FITTED_RUNS = 600  # with many parameters
EXACT_RUNS = 1_200
INDUCING_RUNS = 600
DOUBT = 6
SMALLEST_RADIUS = 0.05


@dataclass(frozen=True, eq=False)
class Measurements:
    x: Floats
    values: Floats
    rank: Floats  # lowest for the runs that matter most, which a long campaign keeps exact
    noise_sd: float | None = None


@dataclass(frozen=True, eq=False)
class Regression:
    """The posterior, the noise variance and y are on the latent scale."""

    scale: Scale
    posterior: Posterior
    noise: float
    x: Floats
    y: Floats

    @property
    def doubt(self) -> float:
        """A kernel fitted to few runs is itself uncertain, which widens what can be said of a new one."""
        return 1 + DOUBT / (len(self.y) + 2)

    def forecast(self, x: Floats) -> tuple[Floats, Floats]:
        """The latent mean and standard deviation to tell a user, who may ask far from every run.

        Runs in one corner vary less than the whole space does, and the kernel cannot know by how much.
        Beyond them the deviation grows at least as fast as the values varied among them.
        """
        mean, sd = self.posterior.predict(x)
        centre, radius = self._extent
        return mean, np.maximum(self.doubt * sd, np.sqrt(squares(x - centre)) / radius - 1)

    @cached_property
    def _extent(self) -> tuple[Floats, float]:
        centre = self.x.mean(axis=0)
        radius = max(float(np.sqrt(squares(self.x - centre).max())), SMALLEST_RADIUS)
        return centre, radius if np.ptp(self.y) else np.inf

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """For each run, the latent mean and standard deviation of its measurement, given all the others."""
        if len(self.posterior.basis) == len(self.x):
            precision = squares(self.posterior.root.T)
            return self.y - self.posterior.weights / precision, precision**-0.5
        # Among so many runs, one has too little pull on the posterior for its removal to matter.
        mean = self.posterior.mean(self.x)
        sd = self.posterior.predict(self.x[:: 1 + len(self.x) // EXACT_RUNS])[1]
        return mean, np.full(len(mean), np.sqrt(np.mean(sd**2) + self.noise))


def regress(
    layout: Layout, data: Measurements, scale: Scale, warped: bool, related: Sequence[Kernel] = ()
) -> Regression:
    """A stated noise is that of the values as they are, so it rules a warp out."""
    y = scale.standardized(data.values)
    some = representative(
        data.rank, min(max(FITTED_RUNS, 4 * len(layout.categorical)), MOST_FITTED_RUNS), 0.2
    )
    known_noise = None if data.noise_sd is None else (data.noise_sd / scale.spread) ** 2
    warped = warped and known_noise is None and float(np.ptp(y[some])) > 1e-6
    ends = (float(y.min()), float(y.max())) if warped else None
    kernel, noise, warp = fit(Likelihood(layout, data.x[some], y[some], known_noise, ends), related)
    y = warp(y) if warp else y
    if len(y) <= EXACT_RUNS:
        posterior = exact_posterior(kernel, data.x, y, noise)
    else:
        posterior = sparse_posterior(kernel, data.x, y, noise, representative(data.rank, INDUCING_RUNS, 0.4))
    return Regression(replace(scale, warp=warp), posterior, noise, data.x, y)


def representative(rank: Floats, count: int, best_share: float) -> Ints:
    """The indices of the best runs, and of others taken evenly through the ranking."""
    if len(rank) <= count:
        return np.arange(len(rank))
    order, best = np.argsort(rank, kind="stable"), int(count * best_share)
    others = np.linspace(best, len(rank) - 1, count - best).round().astype(int)
    return np.sort(np.concatenate([order[:best], order[others]]))
