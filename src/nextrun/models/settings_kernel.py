"""The prior covariance of an outcome between two settings."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models.hyperparameters import Pullback, Values
from nextrun.models.kernels import Kernel
from nextrun.models.linalg import squares


@dataclass(frozen=True, eq=False)
class Layout:
    """What the columns of x are."""

    group: Ints  # the lengthscale that each column uses
    variance: Floats  # of each column over the whole space
    levels: Floats  # for each lengthscale, those of its category; 0 for a number
    listed: bool = False  # whether the settings are distinct choices, each run once, and not a continuum
    per_batch: tuple[int, ...] = ()  # the columns that the runs of one batch have in common

    @cached_property
    def categorical(self) -> Floats:
        """For each lengthscale, 1 where it belongs to a category."""
        return np.asarray(self.levels > 0, dtype=float)

    @cached_property
    def numeric(self) -> Floats:
        """For each column, 1 where it belongs to a number."""
        return 1 - self.categorical[self.group]

    def fingerprint(self) -> bytes:
        return (
            self.group.tobytes()
            + self.variance.tobytes()
            + self.levels.tobytes()
            + repr((self.listed, self.per_batch)).encode()
        )


class Smoothness(NamedTuple):
    """How fast an outcome changes with each parameter."""

    layout: Layout
    lengthscales: Floats  # for each group of columns
    roughness: float = 1.0  # the variance of what no trend explains, for an outcome of variance 1

    @property
    def norm(self) -> float:
        """The variance of the space, in lengthscales."""
        return float(self.layout.variance @ self.lengthscales[self.layout.group] ** -2.0) + 1e-12

    @property
    def stretch(self) -> Floats:
        """The inverse lengthscale of each column, scaled so that the space has a variance of 1."""
        return np.asarray(self.norm**-0.5 / self.lengthscales[self.layout.group])


class Embedded(NamedTuple):
    z: Floats  # x over its lengthscales
    size: Floats  # z·z
    parabolas: Floats  # each number's own, scaled so that their dot product is a covariance


@dataclass(frozen=True, eq=False)
class SettingsKernel(Kernel):
    """Matérn 5/2 with a lengthscale for each parameter (ARD), plus smooth trends and a constant.

    The terms are one part because they share z and its dot products, which is most of the work. Sharing z
    also drops a parameter that does not matter out of every term at once. On the features of categories
    the trends are main effects and pair effects.
    """

    layout: Layout
    lengthscales: Floats
    matern: float = 1.0  # the variances of the terms
    linear: float = 0.0
    quadratic: float = 0.0
    curved: float = 0.0
    constant: float = 0.0

    def at(self, values: Values) -> "SettingsKernel":
        variances = {name: math.exp(values[name]) for name in ("matern", "linear", "quadratic", "curved")}
        return SettingsKernel(
            self.layout, np.exp(values["lengthscales"]), constant=self.constant, **variances
        )

    @cached_property
    def inverse_lengthscales(self) -> Floats:
        """For each column."""
        inverse: Floats = 1 / self.lengthscales[self.layout.group]
        return inverse

    @cached_property
    def norm(self) -> float:
        """The mean of z·z, which keeps the trends' sizes apart from the lengthscales."""
        return self.smoothness.norm

    @property
    def smoothness(self) -> Smoothness:
        return Smoothness(self.layout, self.lengthscales, self.matern)

    @cached_property
    def _parabola_sizes(self) -> Floats:
        # x² - 1/12 has a fifteenth of the variance of x.
        size = (15 * self.curved / self.norm) ** 0.5
        return np.asarray(self.layout.numeric * self.inverse_lengthscales * size)

    def embed(self, x: Floats) -> Embedded:
        z = x * self.inverse_lengthscales
        return Embedded(z, squares(z), (x * x - 1 / 12) * self._parabola_sizes)

    def between(self, a: Embedded, b: Embedded) -> Floats:
        dots = a.z @ b.z.T
        distance = _distances(dots, a.size, b.size)
        covariance = self._matern(distance, np.exp(-distance))
        covariance += self._trend(dots)
        covariance += a.parabolas @ b.parabolas.T
        return covariance

    def variance(self, a: Embedded) -> Floats:
        return self.matern + self._trend(a.size) + squares(a.parabolas)

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        z, size, parabolas = self.embed(x)
        dots = z @ z.T
        distance = _distances(dots, size, size)
        decay = np.exp(-distance)
        matern = self._matern(distance, decay)
        linear, quadratic = self.linear / self.norm, self.quadratic / self.norm**2

        def pullback(slope: Floats) -> dict[str, Any]:
            by_dots, by_parabolas = slope * dots, np.vecdot(parabolas.T, parabolas.T @ slope)
            by_linear, by_quadratic = linear * by_dots.sum(), quadratic * np.vdot(by_dots, dots)
            by_curved = by_parabolas.sum()
            pairs = distance + 1
            pairs *= decay
            pairs *= slope
            pairs *= 5 / 3 * self.matern
            by_columns = pairs.sum(axis=0) @ (z * z) - by_parabolas
            pairs += linear * slope
            pairs += 2 * quadratic * by_dots
            by_columns -= np.vecdot(z.T, z.T @ pairs)
            by_norm = (by_linear + 2 * by_quadratic + by_curved) / self.norm
            by_columns += by_norm * self.layout.variance * self.inverse_lengthscales**2
            return {
                "lengthscales": 2 * np.bincount(self.layout.group, by_columns),
                "matern": np.vdot(slope, matern),
                "linear": by_linear,
                "quadratic": by_quadratic,
                "curved": by_curved,
            }

        return matern + self._trend(dots) + parabolas @ parabolas.T, pullback

    def _matern(self, distance: Floats, decay: Floats) -> Floats:
        value = distance * (self.matern / 3)
        value += self.matern
        value *= distance
        value += self.matern
        value *= decay
        return value

    def _trend(self, dots: Floats) -> Floats:
        value = dots * (self.quadratic / self.norm**2)
        value += self.linear / self.norm
        value *= dots
        value += self.constant
        return value


def _distances(dots: Floats, squares_a: Floats, squares_b: Floats) -> Floats:
    """√5 times the distances between rows, as the Matérn 5/2 formula wants them."""
    distance = dots * -10.0
    distance += 5 * squares_a[:, None]
    distance += 5 * squares_b
    np.abs(distance, out=distance)  # rounding can leave a tiny negative
    np.sqrt(distance, out=distance)
    return distance
