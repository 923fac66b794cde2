"""The most probable kernel and noise for standardized values, with analytic gradients.

theta holds logarithms: each lengthscale, then the local, linear, quadratic and noise variances.
"""

from functools import lru_cache

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from nextrun.arrays import Floats
from nextrun.models.kernel import Kernel, Layout, distances
from nextrun.models.linalg import add_to_diagonal, whitener

LENGTH = 0.45
LENGTH_SD = 1.0
CATEGORY = 1.0
VARIANCES = [0.0, -2.0, -2.0, -5.0]
VARIANCE_SDS = [1.0, 1.5, 1.5, 2.5]
CONSTANT = 1.0
SMALLEST_NOISE = 1e-7
FTOL = 1e-4


def prior(layout: Layout) -> tuple[Floats, Floats]:
    """The mean and standard deviation of theta."""
    count = len(layout.categorical)
    lengths = np.log(LENGTH * np.sqrt(count)) + np.log(CATEGORY) * layout.categorical
    return np.concatenate([lengths, VARIANCES]), np.concatenate([np.full(count, LENGTH_SD), VARIANCE_SDS])


def unpack(theta: Floats, layout: Layout, known_noise: float | None) -> tuple[Kernel, float]:
    values = np.exp(theta)
    local, linear, quadratic, noise = values[-4:].tolist()
    kernel = Kernel(layout, values[:-4], local, linear, quadratic, CONSTANT)
    return kernel, (noise if known_noise is None else known_noise) + SMALLEST_NOISE


def misfit(
    theta: Floats, layout: Layout, x: Floats, y: Floats, known_noise: float | None
) -> tuple[float, Floats]:
    """The negative log marginal likelihood, less its constant, and its gradient."""
    kernel, noise = unpack(theta, layout, known_noise)
    z = x * kernel.stretch
    dots = z @ z.T
    distance = distances(dots, dots.diagonal(), dots.diagonal())
    decay = np.exp(-distance)
    local = kernel.matern(distance, decay)
    white = whitener(add_to_diagonal(local + kernel.trend(dots), noise))
    inverse = white.T @ white
    weights = inverse @ y
    value = 0.5 * float(y @ weights) - float(np.log(white.diagonal()).sum())

    slope = inverse  # twice the derivative of the value with respect to each covariance
    slope -= weights[:, None] * weights
    by_dots = slope * dots
    by_linear = kernel.linear / kernel.norm * by_dots.sum()
    by_quadratic = kernel.quadratic / kernel.norm**2 * np.vdot(by_dots, dots)
    by_noise = 0.0 if known_noise is not None else (noise - SMALLEST_NOISE) * slope.trace()
    by_variances = [np.vdot(slope, local), by_linear, by_quadratic, by_noise]

    pairs = distance + 1
    pairs *= decay
    pairs *= slope
    pairs *= 5 / 3 * kernel.local
    by_columns = pairs.sum(axis=0) @ (z * z)
    pairs += kernel.linear / kernel.norm * slope
    pairs += 2 * kernel.quadratic / kernel.norm**2 * by_dots
    by_columns -= np.einsum("ij,ij->j", z, pairs @ z)
    by_columns += (by_linear + 2 * by_quadratic) / kernel.norm * layout.variance * kernel.stretch**2
    return value, np.concatenate([np.bincount(layout.group, by_columns), 0.5 * np.array(by_variances)])


def fit_kernel(
    layout: Layout, x: Floats, y: Floats, known_noise: float | None = None
) -> tuple[Kernel, float]:
    """The kernel and the noise variance. A cache spares `predict` the fits that `suggest` just made."""
    return unpack(_fitted(_Data(layout, x, y, known_noise)), layout, known_noise)


class _Data:
    def __init__(self, layout: Layout, x: Floats, y: Floats, known_noise: float | None) -> None:
        self.arguments = layout, x, y, known_noise
        self._key = layout.key, x.tobytes(), y.tobytes(), known_noise

    def __hash__(self) -> int:
        return hash(self._key[2])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Data) and self._key == other._key


@lru_cache(maxsize=32)
def _fitted(data: _Data) -> Floats:
    centre, spread = prior(data.arguments[0])

    def objective(scores: Floats) -> tuple[float, Floats]:
        value, gradient = misfit(centre + spread * scores.clip(-8, 8), *data.arguments)
        return value + 0.5 * float(scores @ scores), gradient * spread + scores

    scores = fmin_l_bfgs_b(objective, np.zeros(len(centre)), factr=FTOL / 2.2e-16, pgtol=0.05, maxfun=60)[0]
    theta: Floats = centre + spread * scores.clip(-8, 8)
    return theta
