"""The probability that a run gives a result."""

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr

from nextrun.arrays import Bools, Floats
from nextrun.models.fitting import fit
from nextrun.models.gp import Posterior, exact_posterior
from nextrun.models.kernel import Kernel, Layout, squares
from nextrun.models.likelihood import Likelihood
from nextrun.models.linalg import add_to_diagonal, whitener

LogProbability = Callable[[Floats], Floats]

CLASSIFIED_RUNS = 250
SHARPNESS = 10.0  # the latent variance, against the probit's 1: most failures have a cause, not bad luck
TREES = 60


def gp_classifier(layout: Layout, x: Floats, succeeded: Bools) -> LogProbability:
    """A probit GP by expectation propagation, with the lengthscales that fit the labels as numbers."""
    some = np.linspace(0, len(x) - 1, min(len(x), CLASSIFIED_RUNS)).round().astype(int)
    x, signs = x[some], np.where(succeeded[some], 1.0, -1.0)
    fitted, noise, _ = fit(Likelihood(layout, x, (signs - signs.mean()) / (signs.std() or 1.0)))
    gain = 1 / (noise + 1 / SHARPNESS)
    local, linear, quadratic, curved = gain * np.array(
        [fitted.local, fitted.linear, fitted.quadratic, fitted.curved]
    )
    kernel = Kernel(layout, fitted.lengthscales, local, linear, quadratic, curved, max(gain, 1.0))
    posterior = propagate(kernel, x, signs)

    def log_success(where: Floats) -> Floats:
        mean, deviation = posterior.predict(where)
        return np.asarray(log_ndtr(mean / np.sqrt(1 + deviation**2)))

    return log_success


def propagate(kernel: Kernel, x: Floats, signs: Floats) -> Posterior:
    """Replaces each label by the normal measurement that has the same effect, all at once and damped."""
    covariance = kernel(x, x)
    precision, pull = np.full(len(x), 1e-6), np.zeros(len(x))
    for _ in range(30):
        white = whitener(add_to_diagonal(covariance.copy(), 1 / precision))
        inverse_diagonal, target = squares(white.T), pull / precision
        mean = target - white.T @ (white @ target) / inverse_diagonal  # of each run, given the others
        variance = np.maximum(1 / inverse_diagonal - 1 / precision, 1e-9)
        width = np.sqrt(1 + variance)
        z = signs * mean / width
        ratio = np.exp(-0.5 * z**2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
        shrink = ratio * (z + ratio) / width**2
        new_precision = np.maximum(shrink / (1 - variance * shrink), 1e-6)
        new_pull = new_precision * mean + signs * ratio / width * (1 + variance * new_precision)
        change = np.abs(new_pull - pull).max()
        precision += 0.6 * (new_precision - precision)
        pull += 0.6 * (new_pull - pull)
        if change < 0.01:
            break
    return exact_posterior(kernel, x, pull / precision, 1 / precision)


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
