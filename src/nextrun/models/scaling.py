"""An outcome's values to and from the scale on which it is modelled."""

from dataclasses import dataclass

import numpy as np

from nextrun.arrays import Floats


@dataclass(frozen=True)
class Scale:
    centre: float
    spread: float

    def to_latent(self, values: Floats) -> Floats:
        return (values - self.centre) / self.spread

    def from_latent(self, latent: Floats) -> Floats:
        return self.centre + self.spread * latent

    def moments(self, mean: Floats, deviation: Floats) -> tuple[Floats, Floats]:
        """A latent normal's mean and standard deviation in the outcome's units."""
        return self.from_latent(mean), self.spread * deviation


def fit_scale(values: Floats, marks: list[float], noise_sd: float | None) -> Scale:
    """`marks` are limits and targets: they give the size of an outcome that has not varied yet."""
    centre, spread = float(values.mean()), float(values.std())
    if spread <= 1e-12 * abs(centre):
        spread = max((abs(mark - centre) for mark in marks), default=0.0) or abs(centre) or 1.0
    return Scale(centre, float(np.maximum(spread, noise_sd or 0.0)))
