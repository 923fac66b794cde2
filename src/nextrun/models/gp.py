"""A Gaussian process's posterior, exact or through inducing points, in one form.

With k the covariances between a point and the basis, the mean is k·weights and the variance is
the prior's less |root k|². Conditioning on one more point adds a row to root.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models.kernel import Embedded, Kernel, squares
from nextrun.models.linalg import add_to_diagonal, whitener

BLOCK_ENTRIES = 40_000  # covariances are made in blocks that fit the processor's cache
SMALLEST_VARIANCE = 1e-14


@dataclass(frozen=True, eq=False)
class Posterior:
    kernel: Kernel
    basis: Floats
    weights: Floats
    root: Floats

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the true value."""
        mean, variance = np.empty(len(x)), np.empty(len(x))
        for rows in _blocks(len(x), len(self.basis)):
            embedded = self.kernel.embed(x[rows])
            cross = self.kernel.between(embedded, self._embedded)
            mean[rows] = cross @ self.weights
            variance[rows] = self.kernel.variance(embedded) - squares(cross @ self.root.T)
        return mean, np.sqrt(np.maximum(variance, SMALLEST_VARIANCE))

    def mean(self, x: Floats) -> Floats:
        mean = np.empty(len(x))
        for rows in _blocks(len(x), len(self.basis)):
            mean[rows] = self._cross(x[rows]) @ self.weights
        return mean

    def covariance(self, a: Floats, b: Floats) -> Floats:
        return self.kernel(a, b) - self._explained(a) @ self._explained(b).T

    def given(self, x: Floats, noise: float) -> "Posterior":
        """After measuring at x just what is expected there: the mean stays and the variance falls."""
        explained = self._explained(x)
        white = whitener(add_to_diagonal(self.kernel(x, x) - explained @ explained.T, noise))
        old_rows, old_columns = self.root.shape
        root = np.zeros((old_rows + len(x), old_columns + len(x)))
        root[:old_rows, :old_columns] = self.root
        root[old_rows:, :old_columns] = -white @ explained @ self.root
        root[old_rows:, old_columns:] = white
        weights = np.concatenate([self.weights, np.zeros(len(x))])
        return Posterior(self.kernel, np.concatenate([self.basis, x]), weights, root)

    def _explained(self, x: Floats) -> Floats:
        return self._cross(x) @ self.root.T

    def _cross(self, x: Floats) -> Floats:
        return self.kernel.between(self.kernel.embed(x), self._embedded)

    @cached_property
    def _embedded(self) -> Embedded:
        return self.kernel.embed(self.basis)


def exact_posterior(kernel: Kernel, x: Floats, y: Floats, noise: Floats | float) -> Posterior:
    root = whitener(add_to_diagonal(kernel(x, x), noise))
    return Posterior(kernel, x, root.T @ (root @ y), root)


def sparse_posterior(kernel: Kernel, x: Floats, y: Floats, noise: float, inducing: Ints) -> Posterior:
    """FITC: every run informs the inducing ones, with what they cannot explain of it counted as noise.

    Time grows linearly with the runs, and memory not at all.
    """
    basis, inducers = x[inducing], kernel.embed(x[inducing])
    white = whitener(add_to_diagonal(kernel(basis, basis), 1e-3 * noise))
    precision, pull = np.eye(len(basis)), np.zeros(len(basis))
    for rows in _blocks(len(x), len(basis)):
        embedded = kernel.embed(x[rows])
        explained = kernel.between(embedded, inducers) @ white.T
        trust = (np.maximum(kernel.variance(embedded) - squares(explained), 0) + noise) ** -0.5
        explained *= trust[:, None]
        precision += explained.T @ explained
        pull += (y[rows] * trust) @ explained
    values, vectors = np.linalg.eigh(precision)
    values = np.maximum(values, 1)
    weights = white.T @ (vectors @ (pull @ vectors / values))
    return Posterior(kernel, basis, weights, np.sqrt(1 - 1 / values)[:, None] * (vectors.T @ white))


def _blocks(count: int, width: int) -> list[slice]:
    size = max(256, BLOCK_ENTRIES // max(width, 1))
    return [slice(start, start + size) for start in range(0, count, size)]
