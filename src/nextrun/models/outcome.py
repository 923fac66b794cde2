"""The model of one measured outcome: its scale, its surrogate, and what was found in its readings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats
from nextrun.models.effects import Effect
from nextrun.models.gp import GaussianProcess, exact_posterior, sparse_posterior
from nextrun.models.head_start_selection import before_runs, weighed
from nextrun.models.hypotheses import Hypothesis, Task
from nextrun.models.kernels import Kernel, SettingsKernel
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.observations import Observations
from nextrun.models.propagation import propagate
from nextrun.models.scaling import Scale
from nextrun.models.slips import contradicted, expected_readings
from nextrun.models.surrogate import Surrogate
from nextrun.models.transfer.head_start import Stance

BLOCK = 2_000


@dataclass(frozen=True, eq=False)
class OutcomeModel:
    """The surrogate is of today's true value, on the latent scale."""

    surrogate: Surrogate
    odds: dict[Effect, float]  # for each effect that was found, the log odds against there being none
    _hypothesis: Hypothesis
    _latent: Observations  # the readings that are kept, with a stand-in for each interval
    head_start_odds: float = 0.0  # the log odds that the readings give for using one

    @property
    def scale(self) -> Scale:
        return self._hypothesis.scale

    @property
    def kernel(self) -> SettingsKernel:
        """Says how much each parameter matters."""
        return self._hypothesis.kernel

    @property
    def parts(self) -> Kernel:
        """The whole kernel, with those of the head starts."""
        return self._hypothesis.fit.kernel

    @property
    def stances(self) -> tuple[Stance, ...]:
        """The head starts that it uses."""
        return self._hypothesis.task.stances

    @property
    def slips(self) -> Bools:
        """For each observation, whether it is set aside."""
        return self._hypothesis.slips

    @property
    def x(self) -> Floats:
        """Of the readings that are kept, like `y` and `offsets`."""
        return self._latent.x

    @cached_property
    def y(self) -> Floats:
        """What each would have read today, on the latent scale. An interval has its likeliest value."""
        latent = self._latent
        y = latent.y.copy()
        if not latent.exact.all():
            y = (self.surrogate.mean(latent.x) + sum(self.offsets.values())).clip(latent.low, latent.high)
        return y - sum(self.offsets.values())

    @cached_property
    def offsets(self) -> dict[Effect, Floats]:
        """What each effect added to each reading, on the latent scale."""
        return _offsets(self._hypothesis, self._latent)

    def instead_of_slips(self) -> tuple[Floats, Floats]:
        """The latent mean and standard deviation of what each would have read."""
        return expected_readings(self._hypothesis)


def model_outcome(task: Task) -> OutcomeModel:
    hypothesis, odds, head_start_odds = weighed(task)
    hypothesis, latent = _with_stand_ins(hypothesis)
    surrogate = _posterior(hypothesis, latent)
    if task.slips and not task.fitted.all() and (slips := _later_slips(hypothesis, surrogate)).any():
        latent = latent[~slips[~hypothesis.slips]]
        hypothesis = replace(hypothesis, slips=hypothesis.slips | slips)
        surrogate = _posterior(hypothesis, latent)
    return OutcomeModel(surrogate, odds, hypothesis, latent, head_start_odds)


def model_before_runs(task: Task) -> OutcomeModel:
    """What the head starts alone expect, for a task with no readings."""
    hypothesis, none = before_runs(task), task.observations
    found, empty = hypothesis.fit, np.empty((0, 0))
    surrogate = GaussianProcess(none, found.kernel, found.mean, found.likelihood.noise, none.x, none.y, empty)
    return OutcomeModel(surrogate, {}, hypothesis, none)


def _posterior(hypothesis: Hypothesis, latent: Observations) -> GaussianProcess:
    kernel, mean, likelihood = hypothesis.fit.kernel, hypothesis.fit.mean, hypothesis.fit.likelihood
    if len(latent) <= tuning.EXACT_RUNS:
        posterior = exact_posterior(latent, kernel, mean, likelihood)
    else:
        today = replace(latent, y=latent.y - sum(_offsets(hypothesis, latent).values()))
        inducing = latent.representative(tuning.INDUCING_RUNS, 0.4)
        posterior = sparse_posterior(today, kernel, mean, likelihood, inducing)
    # Hyperparameters from few runs are themselves uncertain, which widens all that can be said.
    experience = len(latent) + sum(start.experience for start, _ in hypothesis.task.stances)
    return replace(posterior, inflation=1 + tuning.INFLATION_RUNS / (experience + 2))


def _offsets(hypothesis: Hypothesis, latent: Observations) -> dict[Effect, Floats]:
    if not hypothesis.effects:
        return {}
    some = latent[latent.representative(tuning.EXACT_RUNS, 0.0)]
    root = inverse_cholesky(hypothesis.covariance(some))
    weights = root.T @ (root @ (some.y - hypothesis.fit.mean(some.x)))
    blocks = [latent[rows] for rows in np.array_split(np.arange(len(latent)), 1 + len(latent) // BLOCK)]
    return {
        effect: variance * np.concatenate([effect.pattern(block, some) @ weights for block in blocks])
        for effect, variance in hypothesis.fit.likelihood.effects.items()
    }


def _with_stand_ins(hypothesis: Hypothesis) -> tuple[Hypothesis, Observations]:
    """The first fit took each interval for its number. The second takes it for what that fit made of it."""
    kept = ~hypothesis.slips
    latent = hypothesis.latent(kept)
    if latent.exact.all():
        return hypothesis, latent
    hypothesis = hypothesis.refitted(_propagated(hypothesis, latent[hypothesis.task.fitted[kept]]))
    return hypothesis, _propagated(hypothesis, latent)


def _propagated(hypothesis: Hypothesis, latent: Observations) -> Observations:
    """A long campaign is taken in interleaved parts, each of which spans all of it."""
    y, variance = latent.y.copy(), latent.known_sd**2
    parts = 1 + len(latent) // tuning.MOST_FITTED_RUNS
    for rows in (np.arange(first, len(latent), parts) for first in range(parts)):
        part = latent[rows]
        y[rows], added = propagate(
            hypothesis.fit.mean(part.x), hypothesis.covariance(part), part.low, part.high
        )
        variance[rows] += added
    return replace(latent, y=y, known_sd=np.sqrt(variance))


def _later_slips(hypothesis: Hypothesis, surrogate: GaussianProcess) -> Bools:
    """Among the readings of a long campaign that the fit did not see."""
    (mean, sd), task = surrogate.leave_one_out(), hypothesis.task
    suspects = np.zeros_like(hypothesis.slips)
    suspects[~hypothesis.slips] = np.abs(surrogate.observations.y - mean) > tuning.SLIP_SIGMAS * sd
    suspects &= task.observations.exact & ~task.fitted
    if not suspects.any():
        return suspects
    return suspects & contradicted(replace(hypothesis, slips=hypothesis.slips | suspects))
