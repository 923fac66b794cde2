"""The averaged posterior, held as draws of the weights of one set of basis functions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.averaging.terms import Terms
from nextrun.models.gp import JITTER, SMALLEST_VARIANCE
from nextrun.models.linalg import add_to_diagonal, cholesky, inverse_cholesky, squares
from nextrun.models.settings_kernel import SettingsKernel
from nextrun.models.surrogate import Surrogate

BLOCK = 2_000


@dataclass(frozen=True, eq=False)
class AveragedSurrogate(Surrogate):
    """The basis is a constant, the terms, and the Matérn process at each run, whitened by `root`.

    What that process does between the runs is independent of the weights. `sample` keeps the shape of the
    posterior, in which a term is either real or next to nothing. All else takes it for normal.
    """

    terms: Terms
    kernel: SettingsKernel
    x: Floats
    root: Floats
    weights: Floats
    deviations: Floats  # basis × draws
    reading_variance: float
    left_out: tuple[Floats, Floats]

    @property
    def noise(self) -> float:
        return self.reading_variance

    def mean(self, x: Floats) -> Floats:
        return np.concatenate([self._basis(some) @ self.weights for some in _blocks(x)])

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        means, variances = [], []
        for basis in map(self._basis, _blocks(x)):
            between = self.kernel.matern - squares(self._at_runs(basis))
            means.append(basis @ self.weights)
            variances.append(squares(basis @ self._spread) + between)
        return np.concatenate(means), np.sqrt(np.maximum(np.concatenate(variances), SMALLEST_VARIANCE))

    def covariance(self, a: Floats, b: Floats) -> Floats:
        return self.kernel(a, b) + self._basis(a) @ self._weights_with(b.tobytes())

    def sample(self, x: Floats, count: int, rng: np.random.Generator) -> Floats:
        basis, draws = self._basis(x), self.deviations.shape[1]
        at_runs = self._at_runs(basis)
        between = cholesky(add_to_diagonal(self.kernel(x, x) - at_runs @ at_runs.T, 1e-10))
        values = (basis @ self.deviations).T[np.resize(rng.permutation(draws), count)]
        return np.asarray(values + basis @ self.weights + rng.standard_normal((count, len(x))) @ between.T)

    def fantasize(self, x: Floats, exactly: bool = False) -> Surrogate:
        return Conditioned(self, x[:0], np.empty(0)).fantasize(x, exactly)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self.left_out

    def _basis(self, x: Floats) -> Floats:
        at_runs = self.kernel.between(self.kernel.embed(x), self._embedded) @ self.root.T
        return np.hstack([np.ones((len(x), 1)), self.terms(x), at_runs])

    def _at_runs(self, basis: Floats) -> Floats:
        return basis[:, -len(self.x) :]

    @cached_property
    def _embedded(self) -> Any:
        return self.kernel.embed(self.x)

    @cached_property
    def _spread(self) -> Floats:
        """A square root of the weights' covariance, no wider than it is high."""
        root = np.asarray(np.linalg.qr(self.deviations.T, mode="r"))
        return np.asarray(root.T / np.sqrt(self.deviations.shape[1]))

    @cached_property
    def _weights_with(self) -> Callable[[bytes], Floats]:
        """A search asks again and again for covariances with the same points."""

        @lru_cache(maxsize=4)
        def weights(points: bytes) -> Floats:
            basis = self._basis(np.frombuffer(points).reshape(-1, self.x.shape[1]))
            found: Floats = self._spread @ (basis @ self._spread).T
            found[-len(self.x) :] -= self._at_runs(basis).T
            return found

        return weights


@dataclass(frozen=True, eq=False)
class Conditioned(Surrogate):
    """Any surrogate, after reading at x just what it expects there."""

    before: Surrogate
    x: Floats
    noises: Floats

    @property
    def noise(self) -> float:
        return self.before.noise

    def mean(self, x: Floats) -> Floats:
        return self.before.mean(x)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean, sd = self.before.predict(x)
        return mean, np.sqrt(np.maximum(sd**2 - squares(self._explained(x)), SMALLEST_VARIANCE))

    def covariance(self, a: Floats, b: Floats) -> Floats:
        return self.before.covariance(a, b) - self._explained(a) @ self._explained(b).T

    def fantasize(self, x: Floats, exactly: bool = False) -> "Conditioned":
        noises = np.full(len(x), JITTER if exactly else self.noise)
        return replace(self, x=np.concatenate([self.x, x]), noises=np.append(self.noises, noises))

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self.before.leave_one_out()

    def _explained(self, x: Floats) -> Floats:
        return self.before.covariance(x, self.x) @ self._root.T

    @cached_property
    def _root(self) -> Floats:
        return inverse_cholesky(add_to_diagonal(self.before.covariance(self.x, self.x), self.noises))


def _blocks(x: Floats) -> list[Floats]:
    return np.array_split(x, 1 + len(x) // BLOCK)
