"""A latent normal distribution, in an outcome's own units or grades, and within what is possible."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from nextrun.arrays import Floats
from nextrun.models import Scale
from nextrun.models.normal import log_band
from nextrun.records import band, grade_edges
from nextrun.spec import Outcome, Spec

Z90 = 1.6449  # half the width of a 90% interval, in standard deviations


@dataclass(frozen=True, eq=False)
class Predictive:
    outcome: Outcome
    scale: Scale
    mean: Floats
    sd: Floats
    noise: float = 0.0  # the variance that a reading adds

    def truth(self) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the true value; of a grade, those of its numbers."""
        if (grades := self.outcome.grades) is None:
            return self.scale.moments(self.mean, self.sd, self.outcome.possible)
        chances = self._chances_of_grades()
        mean = grades @ chances
        return mean, np.sqrt(np.maximum(grades**2 @ chances - mean**2, 1e-12))

    def reading(self) -> tuple[Floats, Floats]:
        """The value to expect, or the likeliest grade; and the standard deviation of a new reading."""
        if (grades := self.outcome.grades) is not None:
            return grades[self._chances_of_grades().argmax(axis=0)], self.truth()[1]
        return self.truth()[0], self.scale.moments(self.mean, self._reading_sd, self.outcome.possible)[1]

    def log_within_limits(self, noisy: bool) -> Floats:
        low, high = latent_band(self.outcome, self.scale)
        return log_band(self.mean, self._reading_sd if noisy else self.sd, low, high)

    @property
    def _reading_sd(self) -> Floats:
        return np.asarray(np.sqrt(self.sd**2 + self.noise))

    def _chances_of_grades(self) -> Floats:
        edges = self.scale.to_latent(grade_edges(self.outcome))
        return np.diff(ndtr((edges[:, None] - self.mean) / self._reading_sd), axis=0)


def latent_band(outcome: Outcome, scale: Scale) -> tuple[float, float]:
    """The limits on the latent scale. One that no possible value breaks is no limit."""
    (low, high), (lowest, highest) = band(outcome), outcome.possible or (-np.inf, np.inf)
    ends = scale.to_latent(np.array([low if low > lowest else -np.inf, high if high < highest else np.inf]))
    return float(ends[0]), float(ends[1])


def with_words(spec: Spec, columns: dict[str, Any]) -> dict[str, Any]:
    """A table's readings and predictions of grades, as words where the grades are words."""
    columns = dict(columns)
    for outcome in (outcome for outcome in spec.outcomes if outcome.worded):
        for name in columns.keys() & {outcome.name, f"{outcome.name}_predicted", f"best {outcome.name}"}:
            columns[name] = [None if np.isnan(value) else outcome.word(value) for value in columns[name]]
    return columns
