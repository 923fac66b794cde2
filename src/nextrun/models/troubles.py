"""The likeliest account of real readings: with which slips, shifts and drift, if any.

Starting from none, each round fits a few rivals and keeps the most probable. A rival is only fitted where
the residuals point to it, so clean readings cost little more than one fit.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.models.effects import Drift, Effect, Step, blocks_of
from nextrun.models.hypotheses import Hypothesis, Task, suppose
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.observations import Observations
from nextrun.models.slips import log_chance_of_slips, with_other_slips

ROUNDS = 5


@lru_cache(maxsize=32)  # spares `predict` the fits that `suggest` has just made
def likeliest(task: Task) -> tuple[Hypothesis, dict[Effect, float]]:
    """With the log odds by which each effect was preferred to none."""
    best, odds = suppose(task), dict[Effect, float]()
    if len(task.observations) < tuning.FEWEST_TROUBLED or not np.ptp(task.observations.y):
        return best, odds
    for _ in range(ROUNDS):
        rival = max(_rivals(best), key=_log_probability, default=best)
        if (gain := _log_probability(rival) - _log_probability(best)) <= 0:
            break
        odds |= {effect: gain for effect in rival.effects if effect not in odds}
        best = rival
    return best, odds


def _log_probability(hypothesis: Hypothesis) -> float:
    costs = (tuning.STEP_COST if isinstance(e, Step) else tuning.EFFECT_COST for e in hypothesis.effects)
    return hypothesis.evidence + log_chance_of_slips(hypothesis) - sum(costs)


def _rivals(current: Hypothesis) -> Iterator[Hypothesis]:
    task = current.task
    if not (task.slips or task.effects):
        return
    latent = current.latent(task.fitted & ~current.slips)
    root = inverse_cholesky(current.covariance(latent))
    precision = root.T @ root
    weights = precision @ (latent.y - current.fit.mean(latent.x))
    if task.slips and (rival := with_other_slips(current, precision, weights)):
        yield rival
    if task.effects and latent.age.any() | latent.blocks.any():
        for effect in _suspected_effects(latent, precision, weights):
            if effect not in current.effects:
                yield suppose(task, current.slips, (*current.effects, effect), current.fit.hyperparameters)


def _suspected_effects(latent: Observations, precision: Floats, weights: Floats) -> Iterator[Effect]:
    """By score tests: the slope of the evidence where an effect's variance is zero, in standard errors."""
    for effect in [Drift(), *blocks_of(latent)]:
        pattern = effect.pattern(latent, latent)
        product = precision @ pattern
        error = np.sqrt(2 * np.vdot(product, product.T))
        if weights @ pattern @ weights - product.trace() > tuning.EFFECT_SIGMAS * error:
            yield effect
    oldest = np.argsort(-latent.age, kind="stable")
    variances = precision[oldest][:, oldest].cumsum(axis=0).cumsum(axis=1).diagonal()
    sigmas = np.abs(weights[oldest].cumsum()) / np.sqrt(np.maximum(variances, 1e-12))
    ages, least = latent.age[oldest], tuning.FEWEST_SHIFTED
    places = np.flatnonzero(ages[least - 1 : -least] > ages[least : len(ages) - least + 1]) + least - 1
    if len(places) and sigmas[last := places[sigmas[places].argmax()]] > tuning.STEP_SIGMAS:
        yield Step(float(ages[last + 1]))
