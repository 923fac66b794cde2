"""What happens to readings in a real lab. Each campaign draws the strength of its trouble."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.training.problem import Problem

# From clean readings of the objective, and the places of their runs in the campaign, to what is written down.
Trouble = Callable[[np.ndarray, np.ndarray], np.ndarray]


def noisy(problem: Problem, rng: Generator) -> Trouble:
    errors = _gain(problem) * rng.uniform(0.04, 0.15) * rng.standard_normal(2 * problem.budget)
    return lambda y, places: y + errors[places]


def slips(problem: Problem, rng: Generator) -> Trouble:
    """A sample mixed up or half lost, a moved decimal point, or a result too good to be true."""
    size = 2 * problem.budget
    kinds = np.where(rng.random(size) < rng.uniform(0.03, 0.12), rng.integers(1, 5, size), 0)
    shifts = _gain(problem) * rng.uniform(0.25, 1, size) * rng.choice([-1, 1], size)
    factors, others = rng.choice([0, 0.1, 0.1, 10], size), rng.choice(problem.sample[:, 0], size)

    def trouble(y: np.ndarray, places: np.ndarray) -> np.ndarray:
        shifted = y + shifts[places]
        return np.choose(kinds[places], [y, shifted, shifted, y * factors[places], others[places]])

    return trouble


def placeholders(problem: Problem, rng: Generator) -> Trouble:
    lost = rng.random(2 * problem.budget) < rng.uniform(0.04, 0.12)
    value = rng.choice([-1, 1]) * 99 * 10.0 ** np.ceil(np.log10(np.abs(problem.sample[:, 0]).max()))
    return lambda y, places: np.where(lost[places], value, y)


def batches(problem: Problem, rng: Generator) -> Trouble:
    offsets = _gain(problem) * rng.uniform(0.05, 0.2) * rng.standard_normal(2 * problem.budget)
    return lambda y, places: y + offsets[places // problem.batch]


def drift(problem: Problem, rng: Generator) -> Trouble:
    """Steady or wandering; added to the readings, or shrinking them toward a poor result."""
    path = np.cumsum(1 + rng.choice([0, 4]) * rng.standard_normal(2 * problem.budget)) / problem.budget
    path *= rng.uniform(0.15, 0.5) * rng.choice([-1, 1, 1])
    if rng.random() < 0.5:
        return lambda y, places: y + _sign(problem) * _gain(problem) * path[places]
    poor = _sign(problem) * np.quantile(_sign(problem) * problem.sample[:, 0], 0.9)
    return lambda y, places: y + (poor - y) * path[places]


def step(problem: Problem, rng: Generator) -> Trouble:
    start = problem.budget * rng.uniform(0.25, 0.8)
    size = _sign(problem) * _gain(problem) * rng.uniform(0.1, 0.4) * rng.choice([-1, 1, 1])
    return lambda y, places: y + size * (places >= start)


TROUBLES: dict[str, Callable[[Problem, Generator], Trouble]] = {
    "clean": lambda problem, rng: lambda y, places: y,
    **{draw.__name__: draw for draw in (noisy, slips, placeholders, batches, drift, step)},
}


def _gain(problem: Problem) -> float:
    return problem.scale["gain"]


def _sign(problem: Problem) -> int:
    return 1 if problem.outcomes[0].goal == "min" else -1
