"""The probability that a run gives a result."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import log_expit, log_ndtr, logit

from nextrun import tuning
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models.candidate_model import FitRequest
from nextrun.models.expectation_propagation import expectation_propagation
from nextrun.models.gp import GaussianProcess, exact_posterior
from nextrun.models.kernels import Kernel
from nextrun.models.likelihoods import Gaussian
from nextrun.models.linalg import add_to_diagonal
from nextrun.models.means import ZeroMean
from nextrun.models.observations import Observations
from nextrun.models.selection import select_model
from nextrun.models.settings_kernel import Layout

LogProbability = Callable[[Floats], Floats]

CLASSIFIED_RUNS = 250
TREES = 60


def gp_classifier(layout: Layout, x: Floats, succeeded: Bools) -> LogProbability:
    """A probit GP, with the kernel that fits the labels as numbers."""
    some = _both_kinds(succeeded)
    # By how much thinning has lowered the odds of success.
    bias = logit((succeeded.sum() + 1) / (len(x) + 2)) - logit((succeeded[some].sum() + 1) / (len(some) + 2))
    x, succeeded = x[some], succeeded[some]
    fitted = select_model(FitRequest(layout, Observations.plain(x, 1.0 * succeeded)))[0]
    noise = fitted.fit.likelihood.noise + tuning.FAILURE_LUCK
    posterior = probit_posterior(replace(fitted.kernel, constant=max(noise, 1.0)), x, succeeded, noise)

    def log_success(where: Floats) -> Floats:
        mean, sd = posterior.predict(where)
        z = mean / np.sqrt(noise + sd**2)
        return np.asarray(log_expit(log_ndtr(z) - log_ndtr(-z) + bias) if bias else log_ndtr(z))

    return log_success


def _both_kinds(succeeded: Bools) -> Ints:
    """Runs to learn from. A rare kind is kept whole where there is room, so that no failure is lost."""
    rare, common = sorted((np.flatnonzero(succeeded), np.flatnonzero(~succeeded)), key=len)
    kept = _thinned(rare, max(CLASSIFIED_RUNS // 4, CLASSIFIED_RUNS * len(rare) // len(succeeded)))
    return np.union1d(kept, _thinned(common, CLASSIFIED_RUNS - len(kept)))


def _thinned(rows: Ints, most: int) -> Ints:
    return np.take(rows, np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int))


def probit_posterior(kernel: Kernel, x: Floats, positive: Bools, noise: float) -> GaussianProcess:
    """Given only the sign of each noisy reading."""
    low, high = np.where(positive, 0, -np.inf), np.where(positive, np.inf, 0)
    y, variance = expectation_propagation(np.zeros(len(x)), add_to_diagonal(kernel(x, x), noise), low, high)
    return exact_posterior(
        Observations.plain(x, y, np.sqrt(noise + variance)), kernel, ZeroMean(), Gaussian()
    )


def forest_classifier(x: Floats, succeeded: Bools) -> LogProbability:
    from sklearn.ensemble import RandomForestRegressor  # slow to import, and seldom asked for

    forest = RandomForestRegressor(TREES, max_features=0.7, max_samples=min(len(x), 5_000), random_state=0)
    trees = [tree.tree_ for tree in forest.fit(x, succeeded.astype(float)).estimators_]

    def log_success(where: Floats) -> Floats:
        # Asking the trees directly skips checks that cost more than the answer.
        single = np.ascontiguousarray(where, dtype=np.float32)
        votes = np.sum([tree.predict(single).ravel() for tree in trees], axis=0)
        return np.asarray(np.log((votes + 0.1) / (TREES + 0.2)))

    return log_success
