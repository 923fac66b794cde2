"""Processes put together from random shapes, in everyday units."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from benchmarks.training import functions
from benchmarks.training.process import Family, Process, box, log_uniform
from benchmarks.training.shapes import Shape, Surface, bowl, peaks, polynomial, slope, waves

SIDE_SHAPES = (slope, slope, polynomial, polynomial, bowl, bowl, waves, peaks)


def shaped(shape: Shape, sides: Sequence[Shape] = SIDE_SHAPES) -> Family:
    """The family whose main response has this shape, and whose other responses have one of `sides`."""

    def family(rng: Generator) -> Process:
        size = rng.choice([2, 2, 3, 3, 4, 4, 5, 6, 6, 8])
        return _assembled(rng, size, shape(rng, size), sides)

    return family


def standard_function(rng: Generator) -> Process:
    return _assembled(rng, *functions.moved(rng), SIDE_SHAPES)


def _assembled(rng: Generator, size: int, main: Surface, sides: Sequence[Shape]) -> Process:
    surfaces = [main] + [rng.choice(sides)(rng, size) for _ in range(3)]
    spans = log_uniform(rng, 1, 200, size)
    starts = spans * rng.choice([0, 0.1, 0.3, 1, -0.5], size)
    parameters = box({f"x{j}": (starts[j], starts[j] + spans[j]) for j in range(size)})
    low, high = np.array([p.bounds for p in parameters]).T

    def raw(unit: np.ndarray) -> np.ndarray:
        return np.column_stack([surface(unit) for surface in surfaces])

    # Some responses start near zero, some far above it, and some change sign.
    signs, probe = rng.choice([1, -1], len(surfaces)), raw(rng.random((1024, size)))
    floor = (signs * probe).min(axis=0) - np.ptp(probe, axis=0) * rng.choice(
        [0, 0, 0.05, 0.3, 3, -0.4], len(signs)
    )
    factor = log_uniform(rng, 1, 300, len(signs)) / np.ptp(probe, axis=0)
    goals = {f"y{i}": "min" if sign > 0 else "max" for i, sign in enumerate(signs)}
    return Process(
        parameters, goals, lambda points: (signs * raw((points - low) / (high - low)) - floor) * factor
    )
