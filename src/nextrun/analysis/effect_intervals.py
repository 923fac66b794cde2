"""Intervals for effects that rest on the runs, and not on a prior that expects few real terms.

`coding` is terms × the kept runs, and `owners` has the columns of each term's parameters.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from nextrun.analysis.contrasts import Contrasts
from nextrun.analysis.least_squares import chance_of_fit, debiased
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models.averaging.terms import whole_plots
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates

FALSE_ALARMS = 0.1  # the largest share of campaigns on pure noise in which anything may be named


class Estimates(NamedTuple):
    """Arrays with an entry for each row of some contrasts. All but the first are of the averaged model."""

    predicted: Floats
    mean: Floats
    low: Floats  # the 5% quantile
    median: Floats
    high: Floats
    size: Floats  # the root mean square of the draws
    total: Floats  # the root mean square over the other settings, which takes in all its interactions
    total_low: Floats


class Regression:
    """One outcome's readings beside its model, with their errors. It must have a model."""

    def __init__(self, surrogates: Surrogates, outcome: Outcome, contrasts: Contrasts) -> None:
        self._surrogates, self._outcome, self._contrasts = surrogates, outcome, contrasts
        self.rows = surrogates.kept(outcome.name)
        self.spread = float(surrogates.values(outcome.name)[self.rows].std())
        model = surrogates.model(outcome.name)
        predictive = surrogates.predictive(outcome.name, surrogates.points[self.rows])
        assert model is not None and predictive is not None
        self._model, (self._mean, sd) = model, predictive.truth()
        self._noises = np.sqrt(np.nan_to_num(predictive.reading()[1] ** 2 - sd**2).clip(0))
        self.noise = float(np.median(self._noises))  # the standard deviation of a usual reading
        # Shifts, drift and batch effects that the model is not corrected for
        self.suspected_effects = [each for each in model.time_effects if not each.established]

    def beyond_noise(self, coding: Floats, owners: list[tuple[int, ...]]) -> bool:
        """Whether the readings differ by more than noise would. A model can fit terms to any readings."""
        chance = chance_of_fit(coding, owners, self._model.y[self._model.kept])
        if stated := self._outcome.noise_sd:
            count = len(self.rows)
            chance = 2 * min(chance, float(special.chdtrc(count - 1, count * (self.spread / stated) ** 2)))
        return chance < FALSE_ALARMS

    def intervals(
        self, found: Estimates, coding: Floats, owners: list[tuple[int, ...]], tested: Bools, freedom: Ints
    ) -> tuple[Floats, Floats]:
        """The low and the high ends: around the debiased estimates, and with `predict`'s within them.

        The regression knows only these terms. The model also knows what else is uncertain, so an interval
        reaches at least as far from zero as the model's. An untested term may be as large as anything seen.
        """
        shift, error = self._debiased(found, coding, owners, self._mean, self.spread)
        if self._bounds.any():  # beyond a bound, a straight line fits as well as a curve that levels off
            exact_only = self._debiased(found, coding, owners, np.nan_to_num(found.mean) @ coding, np.inf)
            shift, error = np.where([len(columns) == 1 for columns in owners], (shift, error), exact_only)
        centre, span = found.mean + shift, np.ptp(self._surrogates.values(self._outcome.name)[self.rows])
        outer = np.where(centre > 0, found.high - centre, centre - found.low)
        half = np.maximum(special.stdtrit(freedom, 0.95) * error, outer)
        low = np.where(tested, centre - half, np.minimum(found.low, -span))
        high = np.where(tested, centre + half, np.maximum(found.high, span))
        return np.minimum(low, found.predicted), np.maximum(high, found.predicted)

    def _debiased(
        self, found: Estimates, coding: Floats, owners: list[tuple[int, ...]], fitted: Floats, bound_sd: float
    ) -> Floats:
        """The corrections and the standard errors, as 2 × terms. A bound has an error of `bound_sd`."""
        (noise, shared), model, count = self._errors, self._model, len(coding)
        readings = model.scale.from_latent(model.y[model.kept]).clip(*self._outcome.extent)
        residuals = np.nan_to_num(readings - fitted)
        both = debiased(
            np.vstack([coding, shared / self.spread]),
            np.append(np.fmax(found.size / self.spread, 1e-6), np.ones(len(shared))),
            np.append(self._contrasts.groups(owners), count + np.arange(len(shared))),
            (residuals - residuals.mean()) / self.spread,
            np.maximum(np.where(self._bounds, bound_sd, noise) / self.spread, 1e-4),
        )
        return self.spread * np.array(both)[:, :count]

    @cached_property
    def _errors(self) -> tuple[Floats, Floats]:
        """The standard deviation of each reading's own error; and shared errors, as errors × runs."""
        name, noise = self._outcome.name, self._noises
        shared = [np.full(len(noise), 10 * self.spread)]  # the mean
        shared += [each.offsets[self._model.kept] for each in self.suspected_effects]
        if self._surrogates.layout.per_batch or self._model.corrected:
            # A run that is left out is predicted from the rest of its batch, so misses by its own error.
            whole, noise = noise, np.fmin(noise, self._surrogates.leave_one_out(name)[2])
            shared += [(self.plots == plot) * np.sqrt(whole**2 - noise**2) for plot in set(self.plots)]
        return np.fmax(noise, self._surrogates.readings(name)[self.rows].noise), np.array(shared)

    @cached_property
    def plots(self) -> Ints:
        """The number of each run's whole plot."""
        surrogates, rows = self._surrogates, self.rows
        return whole_plots(surrogates.layout, surrogates.x[rows], surrogates.timeline.blocks[rows, 0])

    @cached_property
    def _bounds(self) -> Bools:
        """For each reading, whether it is such as "<0.05"."""
        sides = self._surrogates.readings(self._outcome.name)[self.rows].side
        return np.asarray((sides != 0) & (self._outcome.grades is None))
