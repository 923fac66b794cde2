"""A Gaussian process's posterior, exact or through inducing points, in one form.

With k the covariances between a point and the basis, the mean is the prior's plus k·weights and the
variance is the prior's less |root k|², where root is lower triangular. Conditioning on one more point adds
a row to root.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models.kernels import Kernel
from nextrun.models.likelihoods import Gaussian
from nextrun.models.linalg import add_to_diagonal, inverse_cholesky, lower_root, squares, times_lower
from nextrun.models.means import Mean, ZeroMean
from nextrun.models.observations import Observations
from nextrun.models.settings_kernel import SettingsKernel, Smoothness
from nextrun.models.surrogate import Surrogate

BLOCK_ENTRIES = 40_000  # covariances are made in blocks that fit the processor's cache
SMALLEST_VARIANCE = 1e-14
JITTER = 1e-6
SPREAD_SAMPLE = 1_000


@dataclass(frozen=True, eq=False)
class GaussianProcess(Surrogate):
    """Its observations are on the latent scale."""

    observations: Observations
    kernel: Kernel
    prior_mean: Mean
    reading_variance: float
    basis: Floats
    weights: Floats
    root: Floats
    inflation: float = 1.0  # a factor on every standard deviation

    @property
    def noise(self) -> float:
        return self.inflation**2 * self.reading_variance

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean, variance = self.prior_mean(x), np.empty(len(x))
        for rows in _blocks(len(x), len(self.basis)):
            embedded = self.kernel.embed(x[rows])
            cross = self.kernel.between(embedded, self._embedded)
            mean[rows] += cross @ self.weights
            variance[rows] = self.kernel.variance(embedded) - squares(times_lower(cross, self.root))
        return mean, self.inflation * np.sqrt(np.maximum(variance, SMALLEST_VARIANCE))

    def mean(self, x: Floats) -> Floats:
        mean = self.prior_mean(x)
        for rows in _blocks(len(x), len(self.basis)):
            mean[rows] += self._cross(x[rows]) @ self.weights
        return mean

    def covariance(self, a: Floats, b: Floats) -> Floats:
        return self.inflation**2 * (self.kernel(a, b) - self._explained(a) @ self._explained(b).T)

    def fantasize(self, x: Floats, exactly: bool = False) -> "GaussianProcess":
        explained, noise = self._explained(x), JITTER if exactly else self.reading_variance
        corner = inverse_cholesky(add_to_diagonal(self.kernel(x, x) - explained @ explained.T, noise))
        old = len(self.root)
        root = np.zeros((old + len(x), old + len(x)), order="F")
        root[:old, :old], root[old:, old:] = self.root, corner
        root[old:, :old] = -corner @ explained @ self.root
        weights = np.concatenate([self.weights, np.zeros(len(x))])
        return replace(self, basis=np.concatenate([self.basis, x]), weights=weights, root=root)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self._left_out

    @cached_property
    def _left_out(self) -> tuple[Floats, Floats]:
        x, y = self.observations.x, self.observations.y
        if len(self.basis) >= len(y):
            precision = squares(self.root[: len(y), : len(y)].T)
            variance = 1 / precision - ~self.observations.exact * self.observations.known_sd**2
            return y - self.weights[: len(y)] / precision, self.inflation * np.sqrt(variance.clip(1e-12))
        # Among so many runs, one has too little pull on the posterior for its removal to matter.
        sd = self.predict(x[:: 1 + len(x) // SPREAD_SAMPLE])[1]
        return self.mean(x), np.full(len(x), np.sqrt(np.mean(sd**2) + self.noise))

    def _explained(self, x: Floats) -> Floats:
        return times_lower(self._cross(x), self.root)

    def _cross(self, x: Floats) -> Floats:
        return self.kernel.between(self.kernel.embed(x), self._embedded)

    @cached_property
    def _embedded(self) -> Any:
        return self.kernel.embed(self.basis)


def exact_posterior(
    observations: Observations, kernel: Kernel, mean: Mean, likelihood: Gaussian
) -> GaussianProcess:
    x = observations.x
    covariance = kernel(x, x)
    likelihood.add_errors(covariance, observations)
    root = inverse_cholesky(covariance)
    weights = root.T @ (root @ (observations.y - mean(x)))
    return GaussianProcess(observations, kernel, mean, likelihood.new_reading(observations), x, weights, root)


def sparse_posterior(
    observations: Observations, kernel: Kernel, mean: Mean, likelihood: Gaussian, inducing: Ints
) -> GaussianProcess:
    """FITC: every run informs the inducing ones, with what they cannot explain of it counted as noise.

    Time grows linearly with the runs, and memory not at all.
    """
    x, noises, usual = (
        observations.x,
        likelihood.variances(observations),
        likelihood.new_reading(observations),
    )
    basis, inducers, residuals = x[inducing], kernel.embed(x[inducing]), observations.y - mean(x)
    root = inverse_cholesky(add_to_diagonal(kernel(basis, basis), 1e-3 * usual))
    precision, pull = np.eye(len(basis)), np.zeros(len(basis))
    for rows in _blocks(len(x), len(basis)):
        embedded = kernel.embed(x[rows])
        explained = times_lower(kernel.between(embedded, inducers), root)
        trust = (np.maximum(kernel.variance(embedded) - squares(explained), 0) + noises[rows]) ** -0.5
        explained *= trust[:, None]
        precision += explained.T @ explained
        pull += (residuals[rows] * trust) @ explained
    values, vectors = np.linalg.eigh(precision)
    values = np.maximum(values, 1)
    weights = root.T @ (vectors @ (pull @ vectors / values))
    root = lower_root(np.sqrt(1 - 1 / values)[:, None] * (vectors.T @ root))
    return GaussianProcess(observations, kernel, mean, usual, basis, weights, root)


def _blocks(count: int, width: int) -> list[slice]:
    size = max(256, BLOCK_ENTRIES // max(width, 1))
    return [slice(start, start + size) for start in range(0, count, size)]


def cautious_posterior(smoothness: Smoothness, x: Floats, y: Floats, noise_sd: Floats) -> Surrogate:
    """With a prior mean of 0. Only the amplitude is fitted, and only if y changes faster than expected."""
    readings, kernel = Observations.plain(x, y, noise_sd), SettingsKernel(*smoothness)
    posterior = exact_posterior(readings, kernel, ZeroMean(), Gaussian())
    if (likeliest := float(y @ posterior.weights) / len(y)) <= kernel.matern:
        return posterior
    return exact_posterior(readings, replace(kernel, matern=likeliest), ZeroMean(), Gaussian())
