"""Likelihoods: how readings come about from the true values."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.hyperparameters import Part, Pullback, Values
from nextrun.models.linalg import add_to_diagonal
from nextrun.models.observations import Observations
from nextrun.models.scaling import Warp

SMALLEST_NOISE = 1e-7


@dataclass(frozen=True, eq=False)
class Gaussian(Part):
    """After an optional warp, each reading is the true value plus normal noise."""

    noise: float = 0.0  # the learnt variance
    warp: Warp | None = None

    def at(self, values: Values) -> "Gaussian":
        return Gaussian(math.exp(values["noise"]), self.warp and self.warp.at(values))

    def standardizing(self, y: Floats) -> "Gaussian":
        """With a warp that gives these readings a mean of 0 and a variance of 1, as it did in the fit."""
        return replace(self, warp=self.warp.standardizing(y)) if self.warp else self

    def variances(self, observations: Observations) -> Floats:
        return self.noise * observations.learnt_share + (observations.known_sd**2 + SMALLEST_NOISE)

    def new_reading(self, observations: Observations) -> float:
        """The variance of a reading that is yet to be made, in the usual way."""
        return float(np.sort(self.variances(observations))[len(observations) // 2])

    def add_errors(self, covariance: Floats, observations: Observations) -> Pullback:
        """Turns the covariance of the true values into that of the readings."""
        add_to_diagonal(covariance, self.variances(observations))

        def pullback(slope: Floats) -> dict[str, Any]:
            return {"noise": self.noise * (slope.diagonal() @ observations.learnt_share)}

        return pullback

    def latent(self, y: Floats) -> tuple[Floats, float, Pullback]:
        """The warped readings and the log Jacobian, whose negative the pullback adds to the objective."""
        return self.warp.differentiated(y) if self.warp else (y, 0.0, lambda _: {})
