"""Hyperparameters go by name. Each part of a model picks out its own, and gives their gradients."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from nextrun.arrays import Floats

Values = Mapping[str, Any]  # a number or an array by name: logarithms, for all that must be positive
# From an objective's gradient by a part's output to its gradient by the part's hyperparameters.
Pullback = Callable[[Floats], dict[str, Any]]


def summed(*gradients: dict[str, Any]) -> dict[str, Any]:
    """By name. A hyperparameter that several parts share gets a term from each."""
    total: dict[str, Any] = {}
    for gradient in gradients:
        for name, value in gradient.items():
            total[name] = total[name] + value if name in total else value
    return total


class Normal(NamedTuple):
    """The prior of one hyperparameter, or of an array of them."""

    centre: float | Floats
    spread: float | Floats  # the standard deviation; for an array, a square root of the covariance


Hyperprior = Mapping[str, Normal]


class Parameterized:
    """A kernel, a mean or a likelihood."""

    def at(self, values: Values) -> Self:
        """The same part with these hyperparameters."""
        return self


class StandardScores:
    """All hyperparameters as one vector, in standard scores of their prior, which makes a search round."""

    def __init__(self, prior: Hyperprior) -> None:
        self._centre = np.hstack([normal.centre for normal in prior.values()])
        self.size = len(self._centre)
        self._factor, start = np.zeros((self.size, self.size)), 0
        self._places: dict[str, int | slice] = {}
        for name, (centre, spread) in prior.items():
            place = slice(start, start + len(centre)) if isinstance(centre, np.ndarray) else start
            self._places[name], self._factor[place, place] = place, spread
            start += np.size(centre)

    def values(self, scores: Floats) -> Values:
        flat = self._centre + self._factor @ scores
        return {name: flat[place] for name, place in self._places.items()}

    def of(self, values: Values) -> Floats:
        """The scores of some values. Those that are not given stay at the centre."""
        flat = self._centre.copy()
        for name in self._places.keys() & values.keys():
            flat[self._places[name]] = values[name]
        return np.linalg.solve(self._factor, flat - self._centre)

    def gradient(self, by_name: Values) -> Floats:
        flat = np.empty(self.size)
        for name, place in self._places.items():
            flat[place] = by_name[name]
        return flat @ self._factor
