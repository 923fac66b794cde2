"""What becomes of the shifts, drift and batch effects of the likeliest account: established, or suspected."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.models.candidate_model import CandidateModel, fit_candidate
from nextrun.models.identification import share_of
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.observations import Observations
from nextrun.models.random_effects import Effect
from nextrun.models.scaling import Logarithm

BLOCK = 2_000


@dataclass(frozen=True, eq=False)
class TimeEffect:
    effect: Effect
    established: bool
    offsets: Floats  # what it added to each observation, beside today's, in the outcome's units


@lru_cache(maxsize=32)
def identified(likeliest: CandidateModel, odds: tuple[float, ...]) -> tuple[CandidateModel, list[TimeEffect]]:
    """The candidate with only its established effects, and those that are worth telling of.

    `odds` holds the log odds for each of its effects.
    """
    found = time_effects(likeliest, odds, tuning.SUSPECTED_ODDS)
    established = tuple(each.effect for each in found if each.established)
    if established == likeliest.effects:
        return likeliest, found
    return fit_candidate(likeliest.request, likeliest.outliers, established), found


def time_effects(candidate: CandidateModel, odds: tuple[float, ...], least_odds: float) -> list[TimeEffect]:
    """Without those that are too small to matter, or not identified and less likely than `least_odds`."""
    if not candidate.effects:
        return []
    request, scale, found = candidate.request, candidate.scale, []
    every, used = candidate.latent(np.ones_like(candidate.outliers)), ~candidate.outliers
    # A long campaign is judged on its latest runs, where the repeats are, and on some from all along.
    used &= request.fitted | (every.age.argsort().argsort() < tuning.FITTED_RUNS // 4)
    latent = every[used]
    covariance, residuals = candidate.covariance(latent), candidate.residuals(latent)
    offsets = offsets_of(candidate, every[~candidate.outliers], every)
    today = (every.y - sum(offsets.values()))[used]
    # Under a warp, the size of a shift depends on the level, so it is that of the later runs.
    level = np.median(today[latent.age <= np.median(latent.age)], keepdims=True)
    for effect, log_odds in zip(candidate.effects, odds, strict=True):
        sizes = scale.from_latent(level + offsets[effect]) - scale.from_latent(level)
        usual = (
            np.abs(scale.from_latent(level)[0])
            if isinstance(scale.warp, Logarithm)
            else np.ptp(request.observations.y[used])
        )
        if np.ptp(sizes) < tuning.LEAST_EFFECT * usual:
            continue
        without = covariance - candidate.effect_covariance(effect, latent, latent)
        share = share_of(offsets[effect][used], residuals, without, latent.x, request.layout)
        established = share.identified and log_odds >= tuning.ESTABLISHED_ODDS
        if established or (log_odds >= least_odds and not share.refuted):
            found.append(TimeEffect(effect, established, sizes))
    return found


def offsets_of(candidate: CandidateModel, kept: Observations, wanted: Observations) -> dict[Effect, Floats]:
    """What each effect added to the wanted readings, going by those that are kept, on the latent scale."""
    if not candidate.effects:
        return {}
    some = kept[kept.representative(tuning.EXACT_RUNS, 0.0)]
    root = inverse_cholesky(candidate.covariance(some))
    weights = root.T @ (root @ candidate.residuals(some))
    blocks = [wanted[rows] for rows in np.array_split(np.arange(len(wanted)), 1 + len(wanted) // BLOCK)]
    return {
        effect: np.concatenate(
            [candidate.effect_covariance(effect, block, some) @ weights for block in blocks]
        )
        for effect in candidate.effects
    }
