"""What a fit leaves unexplained, in the form that tests for outliers and shifts need."""

from typing import NamedTuple, Self

from nextrun.arrays import Floats
from nextrun.models.candidate_model import CandidateModel
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.observations import Observations
from nextrun.models.random_effects import Effect


class Residuals(NamedTuple):
    latent: Observations  # the readings that were fitted
    precision: Floats  # the inverse of their covariance
    weights: Floats  # that times their distance from the prior mean

    @classmethod
    def of(cls, candidate: CandidateModel, without: Effect | None = None) -> Self:
        latent = candidate.latent(candidate.request.fitted & ~candidate.outliers)
        covariance = candidate.covariance(latent)
        if without:
            covariance -= candidate.effect_covariance(without, latent, latent)
        root = inverse_cholesky(covariance)
        precision = root.T @ root
        return cls(latent, precision, precision @ candidate.residuals(latent))
