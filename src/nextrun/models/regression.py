"""The model of one measured outcome: its scale, its fitted kernel and its posterior."""

from dataclasses import dataclass

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models.fitting import fit_kernel
from nextrun.models.gp import Posterior, exact_posterior, sparse_posterior
from nextrun.models.kernel import Layout, squares
from nextrun.models.scaling import Scale

FITTED_RUNS = 256  # the kernel has few numbers, and more runs hardly change them
EXACT_RUNS = 1_200
INDUCING_RUNS = 600


@dataclass(frozen=True, eq=False)
class Regression:
    """The posterior and the noise variance are on the scale's latent side."""

    scale: Scale
    posterior: Posterior
    noise: float
    x: Floats
    y: Floats

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """For each run, the latent mean and standard deviation of its measurement, given all the others."""
        mean, deviation = self.posterior.predict(self.x)
        if len(self.posterior.basis) == len(self.x):
            precision = squares(self.posterior.root.T)
            return self.y - self.posterior.weights / precision, precision**-0.5
        kept = np.maximum(1 - deviation**2 / (deviation**2 + self.noise), 1e-3)
        return self.y - (self.y - mean) / kept, np.sqrt(self.noise / kept)


def regress(
    layout: Layout, x: Floats, values: Floats, scale: Scale, noise_sd: float | None, rank: Floats
) -> Regression:
    """`rank` is lowest for the runs that matter most, which a long campaign keeps exact."""
    y = scale.to_latent(values)
    known_noise = None if noise_sd is None else (noise_sd / scale.spread) ** 2
    some = representative(rank, FITTED_RUNS)
    kernel, noise = fit_kernel(layout, x[some], y[some], known_noise)
    if len(x) <= EXACT_RUNS:
        posterior = exact_posterior(kernel, x, y, noise)
    else:
        posterior = sparse_posterior(kernel, x, y, noise, representative(rank, INDUCING_RUNS))
    return Regression(scale, posterior, noise, x, y)


def representative(rank: Floats, count: int) -> Ints:
    """The indices of the best runs, for a third of the count, and of others evenly through the ranking."""
    if len(rank) <= count:
        return np.arange(len(rank))
    order, best = np.argsort(rank, kind="stable"), count // 3
    others = np.linspace(best, len(rank) - 1, count - best).round().astype(int)
    return np.sort(np.concatenate([order[:best], order[others]]))
