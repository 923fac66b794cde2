"""What acquisitions, safe mode, advice and figures may ask of a model."""

from typing import Protocol

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.linalg import add_to_diagonal, cholesky


class Surrogate(Protocol):
    """A belief about an outcome's true value at any features x, on the latent scale."""

    @property
    def noise(self) -> float:
        """The variance of a new reading around the true value."""

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation."""

    def mean(self, x: Floats) -> Floats: ...

    def covariance(self, a: Floats, b: Floats) -> Floats: ...

    def fantasize(self, x: Floats, exactly: bool = False) -> "Surrogate":
        """After reading at x just what is expected there: the mean stays and the variance falls."""

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """For each observation, the mean and standard deviation of its reading, given all the others."""


def sample_jointly(surrogate: Surrogate, x: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draws of the true values at x, one in each row."""
    factor = cholesky(add_to_diagonal(surrogate.covariance(x, x), 1e-10))
    return surrogate.mean(x) + rng.standard_normal((count, len(x))) @ factor.T
