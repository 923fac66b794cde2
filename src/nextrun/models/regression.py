"""The model of one measured outcome: its scale, its fitted kernel and its posterior."""

from dataclasses import dataclass, replace

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models.fitting import fit
from nextrun.models.gp import Posterior, exact_posterior, sparse_posterior
from nextrun.models.kernel import Layout, squares
from nextrun.models.likelihood import Likelihood
from nextrun.models.scaling import Scale

FITTED_RUNS = 200  # the kernel has few numbers, and more runs hardly change them
MOST_FITTED_RUNS = 600  # with many parameters
EXACT_RUNS = 1_200
INDUCING_RUNS = 600


@dataclass(frozen=True, eq=False)
class Measurements:
    x: Floats
    values: Floats
    rank: Floats  # lowest for the runs that matter most, which a long campaign keeps exact
    sign: float = 0  # 1 where low values are good, -1 where high ones are
    noise_sd: float | None = None


@dataclass(frozen=True, eq=False)
class Regression:
    """The posterior, the noise variance and y are on the latent scale."""

    scale: Scale
    posterior: Posterior
    noise: float
    x: Floats
    y: Floats

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """For each run, the latent mean and standard deviation of its measurement, given all the others."""
        if len(self.posterior.basis) == len(self.x):
            precision = squares(self.posterior.root.T)
            return self.y - self.posterior.weights / precision, precision**-0.5
        # Among so many runs, one has too little pull on the posterior for its removal to matter.
        mean, sd = self.posterior.predict(self.x)
        return mean, np.sqrt(sd**2 + self.noise)


def regress(layout: Layout, data: Measurements, scale: Scale, warped: bool) -> Regression:
    """A stated noise is that of the values as they are, so it rules a warp out."""
    y = scale.standardized(data.values)
    some = representative(
        data.rank, min(max(FITTED_RUNS, 4 * len(layout.categorical)), MOST_FITTED_RUNS), 0.2
    )
    known_noise = None if data.noise_sd is None else (data.noise_sd / scale.spread) ** 2
    warped = warped and known_noise is None and np.ptp(y[some]) > 1e-6
    ends = (float(y.min()), float(y.max())) if warped else None
    kernel, noise, warp = fit(Likelihood(layout, data.x[some], y[some], known_noise, ends), data.sign)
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
