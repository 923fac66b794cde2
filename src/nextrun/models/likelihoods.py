"""Likelihoods: how readings come about from the true values."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.hyperparameters import Parameterized, Pullback, Values, summed
from nextrun.models.kernels import Kernel
from nextrun.models.linalg import add_to_diagonal
from nextrun.models.observations import Observations
from nextrun.models.random_effects import Effect
from nextrun.models.scaling import Warp

SMALLEST_NOISE = 1e-7


@dataclass(frozen=True, eq=False)
class Gaussian(Parameterized):
    """After an optional warp, each reading is the true value plus normal errors, its own and shared."""

    noise: float = 0.0  # the learnt variance
    warp: Warp | None = None
    effects: dict[Effect, Kernel] = field(default_factory=dict)  # each with its covariance

    def at(self, values: Values) -> "Gaussian":
        effects = {effect: kernel.at(values) for effect, kernel in self.effects.items()}
        return Gaussian(math.exp(values["noise"]), self.warp and self.warp.at(values), effects)

    def standardizing(self, y: Floats) -> "Gaussian":
        """With a warp that gives these readings a mean of 0 and a variance of 1, as it did in the fit."""
        return replace(self, warp=self.warp.standardizing(y)) if self.warp else self

    def variances(self, observations: Observations) -> Floats:
        """Of each reading's own error."""
        return self.noise * observations.learnt_share + (observations.known_sd**2 + SMALLEST_NOISE)

    def new_reading(self, observations: Observations) -> float:
        """The variance of a reading that is yet to be made, in the usual way."""
        # A stand-in for an interval has a variance of its own, which is no part of the noise.
        own = self.variances(observations) - ~observations.exact * observations.known_sd**2
        usual = float(np.sort(own)[len(own) // 2])
        one = observations.inputs[:1] if self.effects else observations.x
        return usual + sum(float(k(one, one)[0, 0]) for e, k in self.effects.items() if e.kind == "batch")

    def shared(self, a: Observations, b: Observations) -> Floats | float:
        """The covariances of the errors between two sets of different readings."""
        return sum((kernel(a.inputs, b.inputs) for kernel in self.effects.values()), 0.0)

    def total_variances(self, observations: Observations) -> Floats:
        """Of each reading's errors, its own and shared."""
        shared = (kernel.variance(kernel.embed(observations.inputs)) for kernel in self.effects.values())
        return sum(shared, self.variances(observations))

    def add_errors(self, covariance: Floats, observations: Observations) -> Pullback:
        """Turns the covariance of the true values into that of the readings."""
        add_to_diagonal(covariance, self.variances(observations))
        shared = [kernel.differentiated(observations.inputs) for kernel in self.effects.values()]
        for term, _ in shared:
            covariance += term

        def pullback(slope: Floats) -> dict[str, Any]:
            by_noise = {"noise": self.noise * (slope.diagonal() @ observations.learnt_share)}
            return summed(by_noise, *(by_effect(slope) for _, by_effect in shared))

        return pullback

    def latent(self, observations: Observations) -> tuple[Floats, float, Pullback]:
        """The warped readings and the log Jacobian, whose negative the pullback adds to the objective."""
        if self.warp is None:
            return observations.y, 0.0, lambda _: {}
        return self.warp.differentiated(observations.y, observations.exact)
