"""The covariance of an outcome: a Matérn 5/2 part, smooth trends and a constant.

z is x over its lengthscales. The trends use the same z, so a parameter that does not matter drops
out of every part at once. On the features of categories they are main effects and pair effects.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextrun.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Layout:
    """What the columns of x are."""

    group: Ints  # the lengthscale that each column uses
    variance: Floats  # of each column over the whole space
    levels: Floats  # for each lengthscale, those of its category; 0 for a number
    listed: bool = False  # whether the settings are distinct choices, each run once, and not a continuum

    @cached_property
    def categorical(self) -> Floats:
        """For each lengthscale, 1 where it belongs to a category."""
        return np.asarray(self.levels > 0, dtype=float)

    @cached_property
    def numeric(self) -> Floats:
        """For each column, 1 where it belongs to a number."""
        return 1 - self.categorical[self.group]

    @cached_property
    def screen(self) -> float:
        """The share of the lengthscales that belong to categories, where the settings are listed; else 0."""
        return self.listed * float(self.categorical.mean())

    @cached_property
    def key(self) -> bytes:
        return self.group.tobytes() + self.variance.tobytes() + self.levels.tobytes() + bytes([self.listed])


class Embedded(NamedTuple):
    z: Floats
    size: Floats  # z·z
    bends: Floats  # each number's own parabola, scaled so that their dot product is a covariance


@dataclass(frozen=True, eq=False)
class Kernel:
    layout: Layout
    lengthscales: Floats
    local: float  # the variances of the parts
    linear: float = 0.0
    quadratic: float = 0.0
    curved: float = 0.0
    constant: float = 0.0

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return self.between(self.embed(a), self.embed(b))

    @cached_property
    def stretch(self) -> Floats:
        stretch: Floats = 1 / self.lengthscales[self.layout.group]
        return stretch

    @cached_property
    def norm(self) -> float:
        """The mean of z·z, which keeps the trends' sizes apart from the lengthscales."""
        return float(self.layout.variance @ self.stretch**2) + 1e-12

    @cached_property
    def _bend_sizes(self) -> Floats:
        # x² - 1/12 has a fifteenth of the variance of x.
        return np.asarray(self.layout.numeric * self.stretch * (15 * self.curved / self.norm) ** 0.5)

    def embed(self, x: Floats) -> Embedded:
        z = x * self.stretch
        return Embedded(z, squares(z), (x * x - 1 / 12) * self._bend_sizes)

    def between(self, a: Embedded, b: Embedded) -> Floats:
        dots = a.z @ b.z.T
        distance = distances(dots, a.size, b.size)
        covariance = self.matern(distance, np.exp(-distance))
        covariance += self.trend(dots)
        covariance += a.bends @ b.bends.T
        return covariance

    def variance(self, a: Embedded) -> Floats:
        return self.local + self.trend(a.size) + squares(a.bends)

    def matern(self, distance: Floats, decay: Floats) -> Floats:
        value = distance * (self.local / 3)
        value += self.local
        value *= distance
        value += self.local
        value *= decay
        return value

    def trend(self, dots: Floats) -> Floats:
        value = dots * (self.quadratic / self.norm**2)
        value += self.linear / self.norm
        value *= dots
        value += self.constant
        return value


def squares(z: Floats) -> Floats:
    total: Floats = np.vecdot(z, z)
    return total


def squared_distances(a: Floats, b: Floats) -> Floats:
    total = (-2 * a) @ b.T
    total += squares(a)[:, None]
    total += squares(b)
    return np.abs(total, out=total)  # rounding can leave a tiny negative


def distances(dots: Floats, squares_a: Floats, squares_b: Floats) -> Floats:
    """√5 times the distances between rows, as the Matérn 5/2 formula wants them."""
    distance = dots * -10.0
    distance += 5 * squares_a[:, None]
    distance += 5 * squares_b
    np.abs(distance, out=distance)  # rounding can leave a tiny negative
    np.sqrt(distance, out=distance)
    return distance
