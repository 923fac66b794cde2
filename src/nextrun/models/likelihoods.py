"""Likelihoods: how readings come about from the true values."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.effects import Effect
from nextrun.models.hyperparameters import Part, Pullback, Values
from nextrun.models.linalg import add_to_diagonal
from nextrun.models.observations import Observations
from nextrun.models.scaling import Warp

SMALLEST_NOISE = 1e-7


@dataclass(frozen=True, eq=False)
class Gaussian(Part):
    """After an optional warp, each reading is the true value plus normal errors, its own and shared."""

    noise: float = 0.0  # the learnt variance
    warp: Warp | None = None
    effects: dict[Effect, float] = field(default_factory=dict)  # with their variances

    def at(self, values: Values) -> "Gaussian":
        effects = {effect: math.exp(values[effect.name]) for effect in self.effects}
        return Gaussian(math.exp(values["noise"]), self.warp and self.warp.at(values), effects)

    def standardizing(self, y: Floats) -> "Gaussian":
        """With a warp that gives these readings a mean of 0 and a variance of 1, as it did in the fit."""
        return replace(self, warp=self.warp.standardizing(y)) if self.warp else self

    def variances(self, observations: Observations) -> Floats:
        """Of each reading's own error."""
        return self.noise * observations.learnt_share + (observations.known_sd**2 + SMALLEST_NOISE)

    def new_reading(self, observations: Observations) -> float:
        """The variance of a reading that is yet to be made, in the usual way."""
        # A stand-in for an interval has a doubt of its own, which is no part of the noise.
        own = self.variances(observations) - ~observations.exact * observations.known_sd**2
        usual = float(np.sort(own)[len(own) // 2])
        return usual + sum(variance for effect, variance in self.effects.items() if effect.fresh)

    def shared(self, a: Observations, b: Observations) -> Floats | float:
        """The covariances of the errors between two sets of different readings."""
        return sum((variance * effect.pattern(a, b) for effect, variance in self.effects.items()), 0.0)

    def total_variances(self, observations: Observations) -> Floats:
        """Of each reading's errors, its own and shared."""
        shared = (size * effect.diagonal(observations) for effect, size in self.effects.items())
        return sum(shared, self.variances(observations))

    def add_errors(self, covariance: Floats, observations: Observations) -> Pullback:
        """Turns the covariance of the true values into that of the readings."""
        add_to_diagonal(covariance, self.variances(observations))
        shared = {e.name: size * e.pattern(observations, observations) for e, size in self.effects.items()}
        for term in shared.values():
            covariance += term

        def pullback(slope: Floats) -> dict[str, Any]:
            by_effects = {name: np.vdot(slope, term) for name, term in shared.items()}
            return {"noise": self.noise * (slope.diagonal() @ observations.learnt_share), **by_effects}

        return pullback

    def latent(self, y: Floats) -> tuple[Floats, float, Pullback]:
        """The warped readings and the log Jacobian, whose negative the pullback adds to the objective."""
        return self.warp.differentiated(y) if self.warp else (y, 0.0, lambda _: {})
