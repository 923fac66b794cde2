"""Whether to follow the head starts, reverse them or do without, by the evidence for each."""

import math
from dataclasses import replace

import numpy as np

from nextrun.models.effects import Effect
from nextrun.models.fitting import Fit
from nextrun.models.hypotheses import Hypothesis, Task, parts_of
from nextrun.models.likelihoods import Gaussian
from nextrun.models.outliers import log_chance_of_slips
from nextrun.models.scaling import Scale
from nextrun.models.selection import likeliest
from nextrun.models.transfer import tuning
from nextrun.models.transfer.head_start import InformedKernel, SignedStart


def weighed(task: Task) -> tuple[Hypothesis, dict[Effect, float], float]:
    """The likeliest account, the odds of its effects, and the log odds of the best head start over none."""
    if not task.signed_starts:
        return *likeliest(task), 0.0
    cold = likeliest(replace(task, signed_starts=()))
    if not np.ptp(task.observations.y):  # readings that are all alike bear nothing out
        return (*likeliest(task), 0.0) if len(task.observations) < tuning.FEWEST_READINGS else (*cold, 0.0)
    rivals = {task.signed_starts: _odds_before(task.signed_starts)}
    if other := _as_the_readings_lean(task):
        rivals[other] = _odds_before(other)
    # A reading that surprises only the head start speaks against it, and is no sign of an outlier or a shift.
    outliers = task.slips and bool(cold[0].slips.any() or not task.fitted.all())
    task = replace(task, slips=outliers, effects=bool(cold[0].effects))
    tasks = {rival: replace(task, signed_starts=rival) for rival in rivals}
    accounts = {rival: likeliest(tasks[rival]) for rival in rivals}
    odds = {
        rival: _evidence(found) - _evidence(cold[0]) + height_odds(tasks[rival])
        for rival, (found, _) in accounts.items()
    }
    best = max(rivals, key=lambda rival: rivals[rival] + odds[rival])
    return *(accounts[best] if rivals[best] + odds[best] > 0 else cold), odds[best]


def height_odds(task: Task) -> float:
    """What even one reading can say: whether it is as good as the head starts promised."""
    some = task.observations[task.fitted]
    return sum(start.height_odds(some.x, some.y, sign) for start, sign in task.signed_starts if len(some))


def before_runs(task: Task) -> Hypothesis:
    """With every hyperparameter as expected, on the scale of the first head start that has one."""
    kernel, mean, prior = parts_of(task, task.observations.x, warped=False)
    assert isinstance(kernel, InformedKernel)
    scale = next((start.scale for start, _ in task.signed_starts if start.scale), Scale(0.0, 1.0))
    found = Fit(replace(kernel, constant=0.0), mean, Gaussian(math.exp(prior["noise"].centre)), {}, 0.0)
    return Hypothesis(task, np.zeros(0, dtype=bool), scale, found)


def _odds_before(signed_starts: tuple[SignedStart, ...]) -> float:
    return min(start.odds if sign > 0 else tuning.REVERSE_ODDS for start, sign in signed_starts)


def _evidence(hypothesis: Hypothesis) -> float:
    fitted = sum(signed.head_start.cost for signed in hypothesis.task.signed_starts)
    return hypothesis.evidence + log_chance_of_slips(hypothesis) - fitted


def _as_the_readings_lean(task: Task) -> tuple[SignedStart, ...]:
    """A head start that falls where the readings rise is reversed or, where that has no sense, left out."""
    some = task.observations[task.fitted]
    places = some.y.argsort().argsort() - (len(some) - 1) / 2
    leaning = (
        SignedStart(start, 1.0 if start.shape(some.x) @ places >= 0 else -1.0)
        for start, _ in task.signed_starts
    )
    return tuple(signed for signed in leaning if signed.sign > 0 or signed.head_start.reversible)
