"""All that the rest of nextrun knows of one outcome's model. It need not be a Gaussian process."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.models.drift_forecast import DriftForecast
from nextrun.models.outliers import Outlier
from nextrun.models.scaling import Scale
from nextrun.models.settings_kernel import Smoothness
from nextrun.models.surrogate import Surrogate
from nextrun.models.time_effects import TimeEffect
from nextrun.models.transfer.informed_prior import HeadStart


@dataclass(frozen=True, eq=False)
class OutcomeModel:
    """The surrogate is of today's true value, on the latent scale."""

    scale: Scale
    surrogate: Surrogate
    smoothness: Smoothness
    kept: Bools  # for each observation, whether the surrogate was fitted to it
    y: Floats  # what each would have read today, on the latent scale; for an interval, its likeliest value
    outliers: list[Outlier] = field(default_factory=list)
    time_effects: list[TimeEffect] = field(default_factory=list)
    corrected: bool = False  # whether `y` allows for a shift, drift or batch effect
    head_starts: dict[HeadStart, float] = field(
        default_factory=dict
    )  # those that it uses, with their weights
    head_start_odds: float = 0.0  # the log odds that the readings give for using one
    drift: Callable[[int], DriftForecast] | None = None

    @property
    def set_aside(self) -> Bools:
        """For each observation, whether it is an established outlier. One that is suspected still counts."""
        return np.isin(np.arange(len(self.kept)), [each.place for each in self.outliers if each.established])

    def forecast(self, ahead: int) -> DriftForecast:
        """For safe mode, once `ahead` more runs have been made."""
        return self.drift(ahead) if self.drift else DriftForecast.none(self.surrogate, len(self.y))
