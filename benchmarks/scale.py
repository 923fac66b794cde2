"""The best that can be had on a problem, from a long search of its true function."""

from collections.abc import Callable

import moocore
import numpy as np

from benchmarks.scoring import Scale, gain

UnitCosts = Callable[[np.ndarray], np.ndarray]  # points of the unit cube to costs, NaN where infeasible
POPULATION = 200
GENERATIONS = 250
FRONT_CHILDREN = 1000
FRONT_GENERATIONS = 30


def scale_of(sample: np.ndarray, best: np.ndarray) -> Scale:
    """From the costs of a sample spread over the whole space, and those of the best points known."""
    typical = np.nanmedian(sample, axis=0)
    best = best[_feasible(best)]
    if best.shape[1] == 1:
        reference = typical
    else:
        front = moocore.filter_dominated(best)
        reference = np.maximum(front.max(axis=0) + 0.1 * np.ptp(front, axis=0), typical)
    return {"reference": reference.tolist(), "gain": gain(best, reference)}


def search(costs_at: UnitCosts, unit: np.ndarray) -> np.ndarray:
    """The best points of the unit cube that evolution finds, starting from the sample `unit`."""
    costs = costs_at(unit)
    evolve = _lowest if costs.shape[1] == 1 else _front
    return evolve(costs_at, unit[_feasible(costs)], costs[_feasible(costs)], np.random.default_rng(0))


def _lowest(costs_at: UnitCosts, unit: np.ndarray, costs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A child competes with its parent alone, so that every basin is followed to its bottom."""
    order = np.resize(costs[:, 0].argsort(), POPULATION)
    unit, costs = unit[order], costs[order]
    for _ in range(GENERATIONS):
        children = _children(unit, rng)
        found = costs_at(children)
        better = found[:, 0] <= costs[:, 0]
        unit[better], costs[better] = children[better], found[better]
    return unit[[costs.argmin()]]


def _front(costs_at: UnitCosts, unit: np.ndarray, costs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for _ in range(FRONT_GENERATIONS):
        ends = np.repeat(costs.argmin(axis=0), FRONT_CHILDREN // 10)  # they set the reference
        parents = np.append(ends, rng.integers(len(unit), size=FRONT_CHILDREN))
        children = _children(unit[parents], rng)
        found = costs_at(children)
        feasible = _feasible(found)
        unit, costs = np.vstack([unit, children[feasible]]), np.vstack([costs, found[feasible]])
        kept = moocore.is_nondominated(costs)
        unit, costs = unit[kept], costs[kept]
    return unit


def _children(parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Steps of every length: along the difference of two parents, or at random in a few parameters."""
    count, size = parents.shape
    difference = parents[rng.permutation(count)] - parents[rng.permutation(count)]
    jump = rng.standard_normal(parents.shape) * (rng.random(parents.shape) < max(0.3, 1 / size))
    step = np.where(rng.random((count, 1)) < 0.6, difference, 0.5 * jump)
    return np.clip(parents + step * 10 ** (-2.5 * rng.random((count, 1)) ** 2), 0, 1)


def _feasible(costs: np.ndarray) -> np.ndarray:
    return ~np.isnan(costs).any(axis=1)
