"""What acquisitions, safe mode, advice and figures may ask of a model."""

from typing import Protocol

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.linalg import add_to_diagonal, cholesky
from nextrun.models.marginals import Marginal, NormalMarginal


class Surrogate(Protocol):
    """A belief about an outcome's true value at any features x, on the latent scale.

    One that is normal inherits `marginal` and `sample`.
    """

    @property
    def noise(self) -> float:
        """The variance of a new reading around the true value."""

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation."""

    def mean(self, x: Floats) -> Floats: ...

    def covariance(self, a: Floats, b: Floats) -> Floats: ...

    def fantasize(self, x: Floats, exactly: bool = False) -> "Surrogate":
        """The Kriging believer (Ginsbourger et al., 2010): the model after reading its own mean at each x.

        The mean stays and the variance falls. `exactly` takes those readings to have no noise.
        """

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """For each observation, the mean and standard deviation of its reading, given all the others."""

    def marginal(self, x: Floats, noisy: bool = False) -> Marginal:
        """The distribution of the true value at each point or, if `noisy`, of a new reading."""
        mean, sd = self.predict(x)
        return NormalMarginal(mean, np.sqrt(sd**2 + self.noise) if noisy else sd)

    def sample(self, x: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Joint draws of the true values, as count × points."""
        factor = cholesky(add_to_diagonal(self.covariance(x, x), 1e-10))
        return self.mean(x) + rng.standard_normal((count, len(x))) @ factor.T
