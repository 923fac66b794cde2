"""The probability that a run gives a result."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr

from nextrun import tuning
from nextrun.arrays import Bools, Floats
from nextrun.models.gp import GaussianProcess, exact_posterior
from nextrun.models.kernels import Kernel, Layout, SettingsKernel
from nextrun.models.likelihoods import Gaussian
from nextrun.models.linalg import add_to_diagonal
from nextrun.models.means import ZeroMean
from nextrun.models.observations import Observations
from nextrun.models.outcome import fit_settings
from nextrun.models.propagation import propagate

LogProbability = Callable[[Floats], Floats]

CLASSIFIED_RUNS = 250
TREES = 60


def gp_classifier(layout: Layout, x: Floats, succeeded: Bools) -> LogProbability:
    """A probit GP, with the kernel that fits the labels as numbers."""
    some = np.linspace(0, len(x) - 1, min(len(x), CLASSIFIED_RUNS)).round().astype(int)
    x, succeeded = x[some], succeeded[some]
    fitted = fit_settings(
        layout, Observations.plain(x, (succeeded - succeeded.mean()) / (succeeded.std() or 1))
    )
    assert isinstance(fitted.kernel, SettingsKernel)
    noise = fitted.likelihood.noise + tuning.FAILURE_LUCK
    posterior = probit_posterior(replace(fitted.kernel, constant=max(noise, 1.0)), x, succeeded, noise)

    def log_success(where: Floats) -> Floats:
        mean, sd = posterior.predict(where)
        return np.asarray(log_ndtr(mean / np.sqrt(noise + sd**2)))

    return log_success


def probit_posterior(kernel: Kernel, x: Floats, positive: Bools, noise: float) -> GaussianProcess:
    """Given only the sign of each noisy reading."""
    low, high = np.where(positive, 0, -np.inf), np.where(positive, np.inf, 0)
    y, variance = propagate(np.zeros(len(x)), add_to_diagonal(kernel(x, x), noise), low, high)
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
