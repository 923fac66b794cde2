"""Random functions of the unit cube, to minimize, in the shapes that processes have."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.training.process import anywhere, log_uniform, sigmoid

Surface = Callable[[np.ndarray], np.ndarray]
Shape = Callable[[Generator, int], Surface]


def slope(rng: Generator, size: int) -> Surface:
    """Like a price or an energy bill: monotone, and nearly linear."""
    weights, flipped = log_uniform(rng, 0.15, 1, size), rng.random(size) < 0.35
    bend = rng.choice([0, 0.3, 1]) / weights.sum()

    def surface(unit: np.ndarray) -> np.ndarray:
        level = np.where(flipped, 1 - unit, unit) @ weights
        return level * (1 + bend * level)

    return surface


def polynomial(rng: Generator, size: int) -> Surface:
    """A fitted response surface: main effects, some interactions, some curvature of either sign."""
    importance = log_uniform(rng, 0.3, 1, size)
    main = rng.normal(0, 0.8, size)
    second = np.triu(rng.normal(0, 0.6, (size, size)) * (rng.random((size, size)) < 0.5), 1)
    second += np.diag(rng.normal(0.6, 0.8, size) / importance)

    def surface(unit: np.ndarray) -> np.ndarray:
        coded = (2 * unit - 1) * importance
        return coded @ main + ((coded @ second) * coded).sum(axis=1)

    return surface


def bowl(rng: Generator, size: int) -> Surface:
    """One tilted, lopsided basin, with or without ripples."""
    distance = _distance(rng, size, log_uniform(rng, 0.35, 1.5, size))
    ripples, depth = waves(rng, size), rng.choice([0, 0.03, 0.1])
    return lambda unit: distance(unit) + depth * ripples(unit)


def peaks(rng: Generator, size: int) -> Surface:
    """One to five wells on a plain, narrow in some parameters and wide in others."""
    count = rng.integers(1, 6)
    wells = [_distance(rng, size, log_uniform(rng, 0.09, 0.45, size) * size**0.5) for _ in range(count)]
    depths = np.append(1, rng.uniform(0.3, 0.9, count - 1))
    return lambda unit: -sum(depth * np.exp(-well(unit)) for depth, well in zip(depths, wells, strict=True))


def ridge(rng: Generator, size: int) -> Surface:
    """A narrow, curved crest that rises slowly along its length."""
    top, across, along = anywhere(rng, size), _direction(rng, size), _direction(rng, size)
    bend, width, lengths = rng.normal(0, 0.8), log_uniform(rng, 0.08, 0.3), log_uniform(rng, 0.7, 2, size)

    def surface(unit: np.ndarray) -> np.ndarray:
        offset = unit - top
        miss = (offset @ across + bend * (offset @ along) ** 2) / width
        return -np.exp(-((offset / lengths) ** 2).sum(axis=1)) / (1 + miss**2)

    return surface


def cliff(rng: Generator, size: int) -> Surface:
    """A hill whose top is cut off by a sudden drop."""
    top = anywhere(rng, size)
    outward = top - 0.5 + 0.2 * _direction(rng, size)
    outward /= np.linalg.norm(outward)
    edge, steepness = rng.uniform(0.3, 0.9) * (top - 0.5) @ outward, log_uniform(rng, 15, 80)
    drop, lengths = rng.uniform(0.5, 1), log_uniform(rng, 0.5, 1.2, size) * size**0.25

    def surface(unit: np.ndarray) -> np.ndarray:
        fallen = sigmoid(steepness * ((unit - 0.5) @ outward - edge))
        return -np.exp(-(((unit - top) / lengths) ** 2).sum(axis=1)) * (1 - drop * fallen)

    return surface


def threshold(rng: Generator, size: int) -> Surface:
    """A yield that is exactly zero on 20% to 70% of the space."""
    inner = rng.choice([bowl, polynomial, waves])(rng, size)
    values = inner(rng.random((512, size)))
    level, power = np.quantile(values, rng.uniform(0.3, 0.8)), rng.uniform(1, 2)
    return lambda unit: -(np.maximum(level - inner(unit), 0) ** power)


def waves(rng: Generator, size: int) -> Surface:
    """A smooth landscape with several basins, of unit variance."""
    frequencies = rng.standard_normal((size, 24)) / (log_uniform(rng, 0.13, 0.6, size) * size**0.5)[:, None]
    phases = rng.uniform(0, 2 * np.pi, 24)
    return lambda unit: np.cos(unit @ frequencies + phases).sum(axis=1) / 12**0.5


def _direction(rng: Generator, size: int) -> np.ndarray:
    direction = rng.standard_normal(size) * log_uniform(rng, 0.2, 1, size)
    return direction / np.linalg.norm(direction)


def _distance(rng: Generator, size: int, lengths: np.ndarray) -> Surface:
    """The squared distance from a random place, along sheared axes that stretch to one side."""
    centre, skew = anywhere(rng, size), rng.normal(0, 0.5, size)
    axes = (
        np.eye(size) + rng.choice([0, 0.3, 0.6]) * rng.standard_normal((size, size)) / size**0.5
    ) / lengths

    def distance(unit: np.ndarray) -> np.ndarray:
        offset = unit - centre
        return (((offset * np.exp(skew * offset)) @ axes) ** 2).sum(axis=1)

    return distance
