"""Standard test functions that the comparison with peers does not use, with their optima moved."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.training.process import Process, anywhere, box


class Function(NamedTuple):
    value: Callable[[np.ndarray], np.ndarray]  # of an array with a row for each coordinate
    optimum: float | tuple[float, ...]
    width: float  # of the window around the optimum
    sizes: tuple[int, ...]


def _rank(x: np.ndarray) -> np.ndarray:
    return np.arange(1, len(x) + 1)[:, None]


def _rosenbrock(x: np.ndarray) -> np.ndarray:
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(axis=0)


def _ackley(x: np.ndarray) -> np.ndarray:
    return (
        20
        + np.e
        - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=0)))
        - np.exp(np.cos(2 * np.pi * x).mean(axis=0))
    )


def _levy(x: np.ndarray) -> np.ndarray:
    w = 1 + (x - 1) / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)).sum(axis=0)
    return np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)


def _camel(x: np.ndarray) -> np.ndarray:
    a, b = x
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def _goldstein_price(x: np.ndarray) -> np.ndarray:
    a, b = x
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    return np.log(
        first * (30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2))
    )


def _himmelblau(x: np.ndarray) -> np.ndarray:
    return (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2


def _styblinski_tang(x: np.ndarray) -> np.ndarray:
    return 0.5 * (x**4 - 16 * x**2 + 5 * x).sum(axis=0)


def _zakharov(x: np.ndarray) -> np.ndarray:
    tilt = (0.5 * _rank(x) * x).sum(axis=0)
    return (x**2).sum(axis=0) + tilt**2 + tilt**4


def _griewank(x: np.ndarray) -> np.ndarray:
    return 1 + (x**2).sum(axis=0) / 4000 - np.cos(x / np.sqrt(_rank(x))).prod(axis=0)


def _michalewicz(x: np.ndarray) -> np.ndarray:
    return -(np.sin(x) * np.sin(_rank(x) * x**2 / np.pi) ** 4).sum(axis=0)


def _rastrigin(x: np.ndarray) -> np.ndarray:
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=0)


FUNCTIONS = (
    Function(_rosenbrock, 1, 2.5, (2, 3, 4)),
    Function(_ackley, 0, 16, (2, 3, 4, 5, 6)),
    Function(_levy, 1, 10, (2, 3, 4, 5, 6)),
    Function(_camel, (0.0898, -0.7126), 2.4, (2,)),
    Function(_goldstein_price, (0, -1), 3, (2,)),
    Function(_himmelblau, (3, 2), 7, (2,)),
    Function(_styblinski_tang, -2.9035, 4, (2, 3, 4, 5)),
    Function(_zakharov, 0, 1.5, (3, 4, 5, 6)),
    Function(_griewank, 0, 6, (2, 3, 4, 6)),
    Function(_michalewicz, (2.1, 1.57, 1.3), 2, (3,)),
    Function(_rastrigin, 0, 1.6, (2, 3)),
)


def moved(rng: Generator) -> tuple[int, Callable[[np.ndarray], np.ndarray]]:
    """The size of a standard function, and that function on a window with the optimum anywhere in it."""
    function = FUNCTIONS[rng.integers(len(FUNCTIONS))]
    size = rng.choice(function.sizes)
    place, width = (
        anywhere(rng, size),
        function.width * rng.uniform(0.8, 1.2, size) * rng.choice([-1, 1], size),
    )
    return size, lambda unit: function.value((np.array(function.optimum) + (unit - place) * width).T)


def standard_front(rng: Generator) -> Process:
    """ZDT1, ZDT2, DTLZ2 or Fonseca–Fleming, with the best settings moved."""
    size, which = rng.integers(3, 7), rng.integers(5)
    count = 3 if which == 4 else 2
    place, other, order = anywhere(rng, size), anywhere(rng, size), rng.permutation(size)
    flipped = rng.random(size) < 0.5

    def respond(points: np.ndarray) -> np.ndarray:
        x = np.where(flipped, 1 - points, points)[:, order]
        away = ((x - place)[:, count - 1 :] ** 2).sum(axis=1)
        if which < 2:
            height = 1 + 9 * away / (size - 1)
            return np.column_stack([x[:, 0], height * (1 - (x[:, 0] / height) ** (0.5, 2)[which])])
        if which == 2:
            return np.column_stack(
                [-np.expm1(-8 / size * ((x - c) ** 2).sum(axis=1)) for c in (place, other)]
            )
        cos, sin = np.cos(np.pi / 2 * x.T), np.sin(np.pi / 2 * x.T)
        sphere = [cos[0], sin[0]] if count == 2 else [cos[0] * cos[1], cos[0] * sin[1], sin[0]]
        return (1 + away)[:, None] * np.column_stack(sphere)

    parameters = box({f"x{j}": (0, 1) for j in range(size)})
    return Process(parameters, {f"y{i}": "min" for i in range(count)}, respond)
