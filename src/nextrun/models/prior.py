"""What is expected of an outcome before any run: the priors of the hyperparameters.

`python -m benchmarks.training fit` writes the numbers, which are in prior.json.
"""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.models.hyperparameters import Normal
from nextrun.models.settings_kernel import Layout

NUMBERS = Path(__file__).with_suffix(".json")
MANY_LEVELS = 16  # more than these say nothing more about a category


@dataclass(frozen=True)
class Prior:
    """Means and standard deviations of logarithms, for an outcome of variance 1 on the unit cube."""

    length: float  # with four parameters
    length_growth: float  # the power of the number of parameters
    category_length: float  # added for a category
    level_length: float  # the power of its number of levels: people list more of what matters
    length_sd: float
    length_spread_growth: float  # among many parameters, some matter much and most little
    shared_length_sd: float  # a smooth outcome tends to be smooth in every parameter
    matern: float
    matern_sd: float
    linear: float
    quadratic: float
    curved: float
    trend_sd: float
    noise: float
    noise_sd: float
    skew_sd: float
    listed_noise: float  # added for distinct choices, which differ in ways that no column shows

    def of(self, layout: Layout, x: Floats | None, warped: bool) -> dict[str, Normal]:
        """The hyperprior of a `SettingsKernel` and a `Gaussian`, for readings at x, or else anywhere."""
        unseen = 0.0 if x is None else -math.log(coverage(layout, x))
        prior = {
            "lengthscales": self._lengthscales(layout),
            "matern": Normal(self.matern + unseen, self.matern_sd),
            "linear": Normal(self.linear + unseen, self.trend_sd),
            "quadratic": Normal(self.quadratic + unseen, self.trend_sd),
            "curved": Normal(self.curved + unseen, self.trend_sd),
            "noise": Normal(self.noise + self.listed_noise * layout.listed, self.noise_sd),
        }
        return prior | ({"skew": Normal(0.0, self.skew_sd)} if warped else {})

    def _lengthscales(self, layout: Layout) -> Normal:
        count = len(layout.levels)
        many, levels = math.log(count / 4), np.log(layout.levels.clip(2, MANY_LEVELS) / 6)
        centre = self.length + self.length_growth * many
        own = self.length_sd * math.exp(self.length_spread_growth * max(many, 0))
        together = math.sqrt(own**2 + count * self.shared_length_sd**2)
        return Normal(
            centre + layout.categorical * (self.category_length + self.level_length * levels),
            own * np.eye(count) + (together - own) / count,
        )


@cache
def fitted_prior() -> Prior:
    return Prior(**json.loads(NUMBERS.read_text(encoding="utf-8")))


def coverage(layout: Layout, x: Floats) -> float:
    """The share of the space's variance that the runs span. Readings from one corner vary too little."""
    spanned = np.minimum(np.ptp(x, axis=0) ** 2 / (12 * tuning.COVERING_SPAN**2), layout.variance)
    return max(float(spanned.sum() / (layout.variance.sum() + 1e-12)), tuning.LEAST_COVERAGE)


def inflation(readings: float) -> float:
    """The factor on every σ. Hyperparameters from few readings are themselves uncertain."""
    return 1 + tuning.INFLATION_RUNS / (readings + 2)
