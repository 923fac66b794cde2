"""The likeliest account of real readings: with which slips, shifts and drift, if any.

Starting from none, each round fits a few rivals and keeps the most probable. A rival is only fitted where
the residuals point to it, so clean readings cost little more than one fit.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools
from nextrun.models.effects import Drift, Effect, Step, blocks_of
from nextrun.models.hypotheses import Hypothesis, Task, suppose
from nextrun.models.residuals import Residuals
from nextrun.models.slips import contradicted, log_chance_of_slips, with_other_slips

ROUNDS = 5


@lru_cache(maxsize=32)  # spares `predict` the fits that `suggest` has just made
def likeliest(task: Task) -> tuple[Hypothesis, dict[Effect, float]]:
    """With the log odds by which each effect was preferred to none."""
    first = suppose(task)
    if len(task.observations) < tuning.FEWEST_TROUBLED or not np.ptp(task.observations.y):
        return first, {}
    best, odds = _improved(first, cleared=first.slips)
    # A shift can make a reading look like a slip. Once the shift is known, that reading is cleared.
    if best.effects and best.slips.any() and (cleared := best.slips & ~contradicted(best)).any():
        return _improved(suppose(task, best.slips & ~cleared), cleared)
    return best, odds


def _improved(best: Hypothesis, cleared: Bools) -> tuple[Hypothesis, dict[Effect, float]]:
    odds: dict[Effect, float] = {}
    for _ in range(ROUNDS):
        rival = max(_rivals(best, cleared), key=_log_probability, default=best)
        if (gain := _log_probability(rival) - _log_probability(best)) <= 0:
            break
        odds |= {effect: gain for effect in rival.effects if effect not in odds}
        best = rival
    return best, odds


def _log_probability(hypothesis: Hypothesis) -> float:
    costs = (tuning.STEP_COST if isinstance(e, Step) else tuning.EFFECT_COST for e in hypothesis.effects)
    return hypothesis.evidence + log_chance_of_slips(hypothesis) - sum(costs)


def _rivals(current: Hypothesis, cleared: Bools) -> Iterator[Hypothesis]:
    task = current.task
    if not (task.slips or task.effects):
        return
    residuals = Residuals.of(current)
    if task.slips and (rival := with_other_slips(current, residuals, cleared)):
        yield rival
    if not (task.effects and residuals.latent.age.any() | residuals.latent.blocks.any()):
        return
    for effect in [Drift(), *blocks_of(residuals.latent)]:
        if effect not in current.effects and _score_test(effect, residuals) > tuning.EFFECT_SIGMAS:
            yield _with(current, effect)
    if (step := _likeliest_step(residuals)) and step not in current.effects:
        rival = _with(current, step)
        # Without the step, the kernel had bent toward it, which blurred its place.
        moved = _likeliest_step(Residuals.of(rival, without=step))
        yield _with(current, moved) if moved and moved not in rival.effects else rival


def _with(current: Hypothesis, effect: Effect) -> Hypothesis:
    return suppose(current.task, current.slips, (*current.effects, effect), current.fit.hyperparameters)


def _score_test(effect: Effect, residuals: Residuals) -> float:
    """The slope of the evidence where the effect's variance is zero, in standard errors."""
    latent, precision, weights = residuals
    pattern = effect.pattern(latent, latent)
    product = precision @ pattern
    error = np.sqrt(2 * np.vdot(product, product.T)) + 1e-300
    return float((weights @ pattern @ weights - product.trace()) / error)


def _likeliest_step(residuals: Residuals) -> Step | None:
    """The same test for every place at once."""
    latent, precision, weights = residuals
    oldest = np.argsort(-latent.age, kind="stable")
    variances = precision[oldest][:, oldest].cumsum(axis=0).cumsum(axis=1).diagonal()
    sigmas = np.abs(weights[oldest].cumsum()) / np.sqrt(np.maximum(variances, 1e-12))
    ages, least = latent.age[oldest], tuning.FEWEST_SHIFTED
    places = np.flatnonzero(ages[least - 1 : -least] > ages[least : len(ages) - least + 1]) + least - 1
    if len(places) and sigmas[last := places[sigmas[places].argmax()]] > tuning.STEP_SIGMAS:
        return Step(float(ages[last + 1]))
    return None
