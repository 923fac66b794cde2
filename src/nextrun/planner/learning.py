"""`aim = "learn"`: the runs that teach most about every outcome, over all that the rules allow.

A campaign's first runs are D-optimal, which finds the active factors. The later ones are I-optimal, which
gives the best map. One batch may have both. Both go by the campaign's models, so later batches spend little
on factors that are idle.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nextrun import tuning
from nextrun.acquisition.optimal_design import PlannedReadings
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import GaussianProcess, Observations, SettingsKernel, Surrogate, ZeroMean
from nextrun.search.regions import permitted_region
from nextrun.surrogates import Surrogates

THIS_BATCH = -1  # as a whole plot


@dataclass(frozen=True, eq=False)
class Learning:
    """Scores a run by what it teaches about all the outcomes, after the runs that are already planned.

    The outcomes are on their latent scales, so the least known of them count most.
    """

    surrogates: Surrogates
    outcomes: tuple[PlannedReadings, ...]
    screening: int  # how many of the next runs are D-optimal

    @property
    def planned(self) -> int:
        return len(self.outcomes[0].x)

    def score(self, points: Floats) -> Floats:
        """The log of what a run there is expected to teach. One that fails teaches nothing."""
        x, log_success = self.surrogates.space.features(points), self.surrogates.log_success
        gains = [outcome.gain(x, THIS_BATCH, "D" if self.screening > 0 else "I") for outcome in self.outcomes]
        gain = np.log(np.sum(gains, axis=0) + 1e-300)
        return np.asarray(gain + tuning.SUCCESS_POWER * log_success(x) if log_success else gain)

    def fantasize(self, points: Floats, copies: Floats | float = 1.0) -> Self:
        x, plots = self.surrogates.space.features(points), np.full(len(points), THIS_BATCH)
        outcomes = tuple(outcome.adding(x, plots, copies) for outcome in self.outcomes)
        return replace(self, outcomes=outcomes, screening=self.screening - len(points))

    def without(self, index: int) -> Self:
        return replace(self, outcomes=tuple(outcome.without(index) for outcome in self.outcomes))


def learning(surrogates: Surrogates, fixed_features: Floats, size: int) -> Learning:
    """For a batch of that size, after the runs that are finished or pending."""
    spec, runs, features = surrogates.spec, surrogates.runs, surrogates.space.features
    region, made = permitted_region(surrogates, fixed_features), runs.done | runs.pending
    factors = int(np.maximum(surrogates.layout.levels[: len(region.free)] - 1, 1)[region.free].sum())
    sample = features(region.sample(tuning.DESIGN_REFERENCES, np.random.default_rng(0)))
    # A model settles aliases by its prior, so it cannot plan the runs that settle them in fact.
    aliased = made.sum() > factors and not runs.batch.any() and _has_aliases(surrogates.x[made], sample)
    quadratic_terms = (factors + 1) * (factors + 2) / 2
    screening = size if aliased else int(tuning.SCREENING_SHARE * quadratic_terms - made.sum())
    references = sample[:0] if screening >= size else sample
    plot_share = tuning.WHOLE_PLOT_SHARE * any(parameter.per_batch for parameter in spec.parameters)

    def planned(surrogate: Surrogate, seen: Ints) -> PlannedReadings:
        """A run that failed or lacks this reading counts as planned, or the design would return there."""
        rows = np.setdiff1d(np.flatnonzero(made | runs.failed), seen)[-tuning.MOST_DESIGNED_AROUND :]
        readings = PlannedReadings.none(surrogate, references, plot_share)
        return readings.adding(surrogates.x[rows], runs.batch[rows]) if len(rows) else readings

    read = [outcome.name for outcome in spec.modelled if len(surrogates.measured(outcome.name))]
    read = read[:: 1 + len(read) // tuning.MOST_DESIGNED_FOR]  # neighbours on a curve are much alike
    outcomes = [
        planned(model.surrogate, rows)
        for name in read
        if len(rows := surrogates.measured(name)) > max(factors, tuning.STARTING_RUNS)
        and surrogates.known(name)
        and not aliased
        and (model := surrogates.model(name))
    ]
    if len(outcomes) < max(len(read), 1):
        outcomes.append(planned(_prior(surrogates), np.empty(0, dtype=int)))
    return Learning(surrogates, tuple(outcomes), screening)


def _has_aliases(x: Floats, sample: Floats) -> bool:
    """Whether two main effects or interactions are alike in these runs, and not all over the region."""

    def alike(points: Floats) -> Bools:
        z = np.column_stack([np.ones(len(points)), points[:, : tuning.MOST_ALIASED_COLUMNS]])
        first, second = np.triu_indices(z.shape[1], 1)
        terms = z[:, first] * z[:, second]
        terms -= terms.mean(axis=0)
        terms /= np.linalg.norm(terms, axis=0) + 1e-9
        return np.asarray(np.abs(terms.T @ terms) > tuning.ALIASED)

    return len(sample) > 0 and bool((alike(x) & ~alike(sample)).any())


def _prior(surrogates: Surrogates) -> Surrogate:
    """Of any outcome, until it has enough readings: mostly main effects, then interactions and curvature."""
    layout, x = surrogates.layout, surrogates.x[:0]
    lengthscales = np.full(len(layout.levels), tuning.DESIGN_LENGTH * np.sqrt(len(layout.levels)))
    curved = tuning.DESIGN_CURVATURE * max(len(layout.levels), 6)
    kernel = SettingsKernel(layout, lengthscales, curved=curved, **tuning.DESIGN_VARIANCES)
    none = Observations.plain(x, np.empty(0))
    return GaussianProcess(none, kernel, ZeroMean(), tuning.DESIGN_NOISE, x, none.y, np.empty((0, 0)))
