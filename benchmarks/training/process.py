"""A process: parameters and responses, before anyone has said what to ask of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nextrun.spec import Parameter

Ranges = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Process:
    parameters: tuple[Parameter, ...]
    goals: dict[str, str]  # each response, the main one first, and whether "min" or "max" is good
    respond: Callable[[np.ndarray], np.ndarray]  # points to a column for each response
    rows: np.ndarray | None = None  # the only points allowed, if it is a table

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        low, high = np.array([p.bounds for p in self.parameters]).T
        categorical = np.array([p.categorical for p in self.parameters])
        points = low + unit * (high - low + categorical)
        return np.where(categorical, np.floor(points), points).clip(low, high)

    def to_unit(self, points: np.ndarray) -> np.ndarray:
        low, high = np.array([p.bounds for p in self.parameters]).T
        return (points - low) / (high - low)

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        return self.from_unit(rng.random((count, len(self.parameters))))


Family = Callable[[Generator], Process]


def box(ranges: Ranges) -> tuple[Parameter, ...]:
    """Parameters with the round limits that a person would type."""
    parameters = []
    for name, (low, high) in ranges.items():
        places = 1 - math.floor(math.log10(min(high - low, abs(low) or math.inf)))
        parameters.append(Parameter(name=name, range=(round(low, places), round(high, places))))
    return tuple(parameters)


def category(name: str, levels: int) -> Parameter:
    return Parameter(name=name, values=tuple(f"{name}{i}" for i in range(levels)))


def modelled(
    rng: Generator, parameters: Sequence[Parameter], goals: dict[str, str], model: Callable
) -> Process:
    """A model called with its settings by name. The first two vary; each of the others may be held."""
    varied = [p for i, p in enumerate(parameters) if i < 2 or p.categorical or rng.random() < 0.65]
    varied = [varied[i] for i in rng.permutation(len(varied))]
    held = {p.name: rng.uniform(*p.bounds) for p in parameters if p not in varied}

    def respond(points: np.ndarray) -> np.ndarray:
        settings = {p.name: column for p, column in zip(varied, points.T, strict=True)}
        return np.column_stack(np.broadcast_arrays(*model(**held, **settings)))

    return Process(tuple(varied), goals, respond)


def log_uniform(
    rng: Generator, low: float, high: float, size: int | tuple[int, ...] | None = None
) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def anywhere(rng: Generator, size: int) -> np.ndarray:
    """A place for an optimum: uniform in the unit cube, with one coordinate in six on an edge."""
    return rng.uniform(-0.1, 1.1, size).clip(0, 1)


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


def standardized(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0)
