"""The most probable hyperparameters (MAP), by L-BFGS on the marginal likelihood's analytic gradient."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from nextrun.arrays import Floats
from nextrun.models.hyperparameters import Hyperprior, StandardScores, Values, summed
from nextrun.models.kernels import Kernel
from nextrun.models.likelihoods import Gaussian
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.means import Mean
from nextrun.models.observations import Observations

FURTHEST = 6.0  # standard deviations of the prior
FIRST_STEP = 0.5  # likewise; L-BFGS begins with a step of length 1
SMALLEST_GAIN = 0.1  # in log probability: a finer fit predicts no better


@dataclass(frozen=True, eq=False)
class Fit:
    """The parts, at their fitted hyperparameters."""

    kernel: Kernel
    mean: Mean
    likelihood: Gaussian
    hyperparameters: Values
    evidence: float  # the log posterior there, less a constant that depends on the number of readings


def fit(
    observations: Observations,
    kernel: Kernel,
    mean: Mean,
    likelihood: Gaussian,
    prior: Hyperprior,
    start: Values | None = None,
) -> Fit:
    standard = StandardScores(prior)
    offset = 100 * len(observations)  # L-BFGS stops on a relative gain; this makes that an absolute one

    def objective(steps: Floats) -> tuple[float, Floats]:
        scores = FIRST_STEP * steps
        values = standard.values(scores.clip(-FURTHEST, FURTHEST))
        cost, slopes = marginal_likelihood(
            observations, kernel.at(values), mean.at(values), likelihood.at(values)
        )
        return offset + cost + 0.5 * float(scores @ scores), FIRST_STEP * (standard.gradient(slopes) + scores)

    tolerance = SMALLEST_GAIN / offset / float(np.finfo(float).eps)
    first = standard.of(start) / FIRST_STEP if start else np.zeros(standard.size)
    steps, cost, _ = fmin_l_bfgs_b(objective, first, factr=tolerance, pgtol=0.05, maxfun=50)
    values = standard.values((FIRST_STEP * steps).clip(-FURTHEST, FURTHEST))
    fitted = likelihood.at(values).standardizing(observations.y)
    return Fit(kernel.at(values), mean.at(values), fitted, values, offset - float(cost))


def marginal_likelihood(
    observations: Observations, kernel: Kernel, mean: Mean, likelihood: Gaussian
) -> tuple[float, dict[str, Any]]:
    """Its negative logarithm, less the constant, and the gradient of that by each hyperparameter."""
    y, log_jacobian, by_warp = likelihood.latent(observations)
    expected, by_mean = mean.differentiated(observations.x)
    covariance, by_kernel = kernel.differentiated(observations.x)
    by_errors = likelihood.add_errors(covariance, observations)
    root, residuals = inverse_cholesky(covariance), y - expected
    slope = root.T @ root
    weights = slope @ residuals
    cost = 0.5 * float(residuals @ weights) - float(np.log(root.diagonal()).sum()) - log_jacobian
    slope -= weights[:, None] * weights
    slope *= 0.5  # now the cost's derivative by each covariance
    return cost, summed(by_kernel(slope), by_errors(slope), by_warp(weights), by_mean(-weights))
