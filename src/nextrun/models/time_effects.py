"""What becomes of the shifts, drift and batch effects of the likeliest account: established, or suspected."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.models.effects import Effect
from nextrun.models.hypotheses import Hypothesis, suppose
from nextrun.models.identification import share_of
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.observations import Observations
from nextrun.models.scaling import Logarithm

BLOCK = 2_000


@dataclass(frozen=True, eq=False)
class TimeEffect:
    effect: Effect
    established: bool
    offsets: Floats  # what it added to each observation, beside today's, in the outcome's units


@lru_cache(maxsize=32)
def identified(likeliest: Hypothesis, odds: tuple[float, ...]) -> tuple[Hypothesis, list[TimeEffect]]:
    """The hypothesis with only its established effects, and those that are worth telling of.

    `odds` holds the log odds for each of its effects.
    """
    found = time_effects(likeliest, odds, tuning.SUSPECTED_ODDS)
    established = tuple(each.effect for each in found if each.established)
    if established == likeliest.effects:
        return likeliest, found
    return suppose(likeliest.task, likeliest.slips, established), found


def time_effects(hypothesis: Hypothesis, odds: tuple[float, ...], least_odds: float) -> list[TimeEffect]:
    """Without those that are too small to matter, or not identified and less likely than `least_odds`."""
    if not hypothesis.effects:
        return []
    task, scale, found = hypothesis.task, hypothesis.scale, []
    every, used = hypothesis.latent(np.ones_like(hypothesis.slips)), ~hypothesis.slips
    # A long campaign is judged on its latest runs, where the repeats are, and on some from all along.
    used &= task.fitted | (every.age.argsort().argsort() < tuning.FITTED_RUNS // 4)
    latent = every[used]
    covariance, residuals = hypothesis.covariance(latent), hypothesis.residuals(latent)
    offsets = offsets_of(hypothesis, every[~hypothesis.slips], every)
    today = (every.y - sum(offsets.values()))[used]
    # Under a warp, the size of a shift depends on the level, so it is that of the later runs.
    level = np.median(today[latent.age <= np.median(latent.age)], keepdims=True)
    for effect, log_odds in zip(hypothesis.effects, odds, strict=True):
        sizes = scale.from_latent(level + offsets[effect]) - scale.from_latent(level)
        usual = (
            np.abs(scale.from_latent(level)[0])
            if isinstance(scale.warp, Logarithm)
            else np.ptp(task.observations.y[used])
        )
        if np.ptp(sizes) < tuning.LEAST_EFFECT * usual:
            continue
        without = covariance - hypothesis.effect_covariance(effect, latent, latent)
        share = share_of(offsets[effect][used], residuals, without, latent.x, task.layout)
        established = share.identified and log_odds >= tuning.ESTABLISHED_ODDS
        if established or (log_odds >= least_odds and not share.refuted):
            found.append(TimeEffect(effect, established, sizes))
    return found


def offsets_of(hypothesis: Hypothesis, kept: Observations, wanted: Observations) -> dict[Effect, Floats]:
    """What each effect added to the wanted readings, going by those that are kept, on the latent scale."""
    if not hypothesis.effects:
        return {}
    some = kept[kept.representative(tuning.EXACT_RUNS, 0.0)]
    root = inverse_cholesky(hypothesis.covariance(some))
    weights = root.T @ (root @ hypothesis.residuals(some))
    blocks = [wanted[rows] for rows in np.array_split(np.arange(len(wanted)), 1 + len(wanted) // BLOCK)]
    return {
        effect: np.concatenate(
            [hypothesis.effect_covariance(effect, block, some) @ weights for block in blocks]
        )
        for effect in hypothesis.effects
    }
