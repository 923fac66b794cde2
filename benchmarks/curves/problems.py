"""Generated processes whose result is a curve. Each seed gives another process and another wanted curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd


def kinetics(f, t):
    """The product between two first-order steps."""
    made, lost = np.exp(1.2 + 0.7 * f[0]), np.exp(-0.3 + 0.5 * f[1])
    return 80 * np.exp(0.12 * f[2]) * (1 - np.exp(-made * t)) * np.exp(-lost * t)


def sieve(f, t):
    """The share that passes, for a mixture of two sizes."""
    fine = 1 / (1 + np.exp(1 - 0.6 * f[2]))
    coarse = 1 / (1 + np.exp((0.55 + 0.1 * f[0] - t) * 9 * np.exp(0.25 * f[1])))
    return 100 * (fine / (1 + np.exp((0.2 + 0.04 * f[3] - t) * 14)) + (1 - fine) * coarse)


def spectrum(f, t):
    """What two bands let through."""
    first = np.exp(0.4 * f[0] - ((t - 0.3 - 0.03 * f[2]) / 0.15) ** 2)
    return np.exp(-first - np.exp(0.4 * f[1] - ((t - 0.7) / (0.18 * np.exp(0.15 * f[3]))) ** 2))


def creep(f, t):
    """A power law above a plateau, which is skewed."""
    return np.exp(0.4 * f[0]) + 3 * np.exp(0.5 * f[1]) * t ** np.exp(-0.3 + 0.25 * f[2])


FAMILIES = {family.__name__: family for family in (kinetics, sieve, spectrum, creep)}


@dataclass
class Process:
    family: str
    seed: int
    places: int = 8
    noise: float = 0.02  # of each point's standard deviation over the space

    def __post_init__(self):
        rng = np.random.default_rng([self.seed, list(FAMILIES).index(self.family)])
        self.names = [f"x{j}" for j in range(rng.integers(4, 7))]
        size = len(self.names)
        self.slopes = rng.normal(size=(4, size)) * (0.25 + (rng.random((4, size)) < 0.5))
        self.pairs, self.bends = rng.normal(size=(4, size, size)) / size, rng.uniform(-2, 2, size)
        self.at = list(range(1, self.places + 1))
        self.anywhere = self.truth(rng.random((1000, size)))
        self.wanted = self.truth(rng.uniform(0.1, 0.9, (1, size)))[0]

    @property
    def parameters(self):
        return {name: {"range": [0, 1]} for name in self.names}

    def truth(self, x):
        u = 2 * np.expm1(self.bends * np.asarray(x, float)) / np.expm1(self.bends) - 1
        drivers = u @ self.slopes.T + np.einsum("ni,kij,nj->nk", u, self.pairs, u)
        return FAMILIES[self.family](drivers.T[:, :, None], np.array(self.at) / self.places)

    def read(self, runs: pd.DataFrame, rng):
        exact = self.truth(runs[self.names])
        return exact + self.noise * self.anywhere.std(axis=0) * rng.standard_normal(exact.shape)

    def distance(self, curves):
        return np.sqrt(np.mean((curves - self.wanted) ** 2, axis=1))

    @cached_property
    def typical(self):
        return np.median(self.distance(self.anywhere))
