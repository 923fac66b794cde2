"""What a fit leaves unexplained, in the form that tests for slips and shifts need."""

from typing import NamedTuple, Self

from nextrun.arrays import Floats
from nextrun.models.effects import Effect
from nextrun.models.hypotheses import Hypothesis
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.observations import Observations


class Residuals(NamedTuple):
    latent: Observations  # the readings that were fitted
    precision: Floats  # the inverse of their covariance
    weights: Floats  # that times their distance from the prior mean

    @classmethod
    def of(cls, hypothesis: Hypothesis, without: Effect | None = None) -> Self:
        latent = hypothesis.latent(hypothesis.task.fitted & ~hypothesis.slips)
        covariance = hypothesis.covariance(latent)
        if without:
            covariance -= hypothesis.effect_covariance(without, latent, latent)
        root = inverse_cholesky(covariance)
        precision = root.T @ root
        return cls(latent, precision, precision @ hypothesis.residuals(latent))
