"""A distribution on the latent scale, in an outcome's own units or grades, and within what is possible."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.special import ndtr

from nextrun.arrays import Bools, Floats
from nextrun.models import Marginal, NormalMarginal, OutcomeModel, Scale, one_blas_thread
from nextrun.models.composed import UNDEFINED
from nextrun.records import band, grade_edges
from nextrun.spec import Outcome, Spec

Z90 = 1.6449  # half the width of a 90% interval, in standard deviations


@dataclass(frozen=True, eq=False)
class Predictive:
    """One outcome at some points."""

    outcome: Outcome
    scale: Scale
    marginal: Callable[[bool], Marginal]  # on the latent scale: of the true value or, if noisy, a new reading

    @classmethod
    def of(cls, outcome: Outcome, model: OutcomeModel, x: Floats) -> "Predictive":
        return cls(outcome, model.scale, cache(one_blas_thread()(partial(model.surrogate.marginal, x))))

    @classmethod
    def normal(cls, outcome: Outcome, scale: Scale, mean: Floats, sd: Floats) -> "Predictive":
        """Of readings, from their latent moments."""
        return cls(outcome, scale, lambda _: NormalMarginal(mean, sd))

    def truth(self) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the true value; of a grade, those of its numbers."""
        if (grades := self.outcome.grades) is None:
            return self._moments(False)
        chances = self._chances_of_grades()
        mean = grades @ chances
        return mean, np.sqrt(np.maximum(grades**2 @ chances - mean**2, 1e-12))

    def reading(self) -> tuple[Floats, Floats]:
        """The value to expect, or the likeliest grade; and the standard deviation of a new reading."""
        if (grades := self.outcome.grades) is not None:
            return grades[self._chances_of_grades().argmax(axis=0)], self.truth()[1]
        return self.truth()[0], self._moments(True)[1]

    def interval(self, sigmas: float = Z90, noisy: bool = False) -> Floats:
        """The ends of a central interval, as 2 × points. They keep to what is possible."""
        marginal = self.marginal(noisy)
        ends = self.scale.from_latent(marginal.quantile(np.array([[-sigmas], [sigmas]])))
        return np.where(_defined(marginal), ends.clip(*self.outcome.extent), np.nan)

    def log_within_limits(self, noisy: bool) -> Floats:
        return self.marginal(noisy).log_probability_between(*latent_band(self.outcome, self.scale))

    def _moments(self, noisy: bool) -> tuple[Floats, Floats]:
        marginal = self.marginal(noisy)
        mean, sd = np.where(_defined(marginal), self.scale.moments(marginal, self.outcome.extent), np.nan)
        return mean, sd

    def _chances_of_grades(self) -> Floats:
        edges = self.scale.to_latent(grade_edges(self.outcome))
        return np.diff(ndtr(self.marginal(True).score(edges[:, None])), axis=0)


def _defined(marginal: Marginal) -> Bools:
    """A formula may not be."""
    return np.asarray(np.abs(marginal.mean) != UNDEFINED)


def latent_band(outcome: Outcome, scale: Scale) -> tuple[float, float]:
    """The limits on the latent scale. One that no possible value breaks is no limit."""
    (low, high), (lowest, highest) = band(outcome), (-np.inf, np.inf) if outcome.values else outcome.extent
    ends = scale.to_latent(np.array([low if low > lowest else -np.inf, high if high < highest else np.inf]))
    return float(ends[0]), float(ends[1])


def with_words(spec: Spec, columns: dict[str, Any]) -> dict[str, Any]:
    """A table's readings and predictions of grades, as words where the grades are words."""
    columns = dict(columns)
    for outcome in (outcome for outcome in spec.outcomes if outcome.worded):
        for name in columns.keys() & {outcome.name, f"{outcome.name}_predicted", f"best {outcome.name}"}:
            columns[name] = [None if np.isnan(value) else outcome.word(value) for value in columns[name]]
    return columns
