"""Finite tables. As in measured ones, each row's error is part of its value for good.

Their noise, skew, zeros and interactions follow the tuning tables': see `python -m benchmarks.traits`.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from benchmarks.training import physical, shapes
from benchmarks.training.process import Process, category, log_uniform, sigmoid, standardized
from benchmarks.training.surfaces import shaped
from nextrun.spec import Parameter

SOURCES = (
    physical.batch_reaction,
    physical.flow_reaction,
    physical.fermentation,
    *map(
        shaped, (shapes.peaks, shapes.ridge, shapes.cliff, shapes.waves, shapes.polynomial, shapes.threshold)
    ),
)


def screen(rng: Generator) -> Process:
    """Every combination of some reagents and a few conditions, with a yield that is often zero."""
    counts = [rng.integers(6, 24), *rng.integers(3, 8, rng.integers(1, 4))]
    conditions = [
        np.linspace(1, rng.uniform(1.3, 4), rng.integers(3, 5)) * 30 for _ in range(rng.integers(0, 3))
    ]
    shape = counts + [len(levels) for levels in conditions]
    if not 150 <= math.prod(shape) <= 2000:
        return screen(rng)
    index = _product([np.arange(count) for count in shape])
    activity = _activity(rng, index, len(counts))
    ceiling = 100 * sigmoid(rng.uniform(0.5, 3) + _activity(rng, index, len(counts)))
    clean = ceiling * sigmoid(rng.uniform(1.0, 2.6) * activity + rng.uniform(-2.5, 1.2))
    error = rng.uniform(0.2, 0.9) * np.sqrt(clean + 1) * rng.standard_t(5, len(index))
    made = (1.05 * clean + error - rng.uniform(0, 4)).clip(0, 100)
    prices = [
        rng.lognormal(0, 0.8, count) * (1 if j == 0 else log_uniform(rng, 0.05, 1))
        for j, count in enumerate(counts)
    ]
    prices += [levels / levels[0] * rng.choice([0, 0.2]) for levels in conditions]
    cost = sum(price[column] for price, column in zip(prices, index.T, strict=True))
    rows = _product([np.arange(count) for count in counts] + [levels.round() for levels in conditions])
    parameters = [category(f"reagent{j}_", count) for j, count in enumerate(counts)]
    parameters += _spanning(rows[:, len(counts) :])
    return _table(parameters, {"yield": "max", "cost": "min"}, rows, np.column_stack([made, cost]).round(2))


def grid(rng: Generator) -> Process:
    """A full factorial of numbers, or one with a corner missing."""
    source = _source(rng)
    size = len(source.parameters)
    counts = (
        (log_uniform(rng, 400, 2000) ** (1 / size) * log_uniform(rng, 0.55, 1.7, size)).round().clip(2, 25)
    )
    if not 200 <= counts.prod() <= 4000:
        return grid(rng)
    unit = _product([np.linspace(0, 1, int(count)) for count in counts])
    tilt = unit @ (rng.standard_normal(size) * (rng.permutation(size) < 2))
    return _measured(rng, source, unit[tilt <= np.quantile(tilt, rng.choice([1, 1, 0.75, 0.55]))])


def scattered(rng: Generator) -> Process:
    """The runs of someone's earlier study: some spread out, the others in clumps where it went well."""
    source = _source(rng)
    count = int(log_uniform(rng, 150, 1000))
    spread = rng.random((int(count * rng.uniform(0.4, 0.9)), len(source.parameters)))
    sign = 1 if next(iter(source.goals.values())) == "min" else -1
    good = spread[np.argsort(sign * source.respond(source.from_unit(spread))[:, 0])[: len(spread) // 3]]
    clumps = rng.choice(rng.choice(good, 5), count - len(spread))
    return _measured(rng, source, np.vstack([spread, (clumps + rng.normal(0, 0.1, clumps.shape)).clip(0, 1)]))


def mixture(rng: Generator) -> Process:
    """Blends of three to six ingredients that sum to 100, with a property that is often skewed."""
    size, count = rng.integers(3, 7), int(log_uniform(rng, 150, 800))
    shares = rng.dirichlet(log_uniform(rng, 0.3, 2.5, size), count)
    shares *= (shares > 0.03) | (rng.random() < 0.5)
    rows = np.unique((100 * shares / shares.sum(axis=1, keepdims=True)).round(2), axis=0)
    shares = rows / 100
    synergy = np.triu(rng.normal(1.5, 3, (size, size)) * (rng.random((size, size)) < 0.6), 1)
    blend = standardized(shares @ rng.standard_normal(size) + ((shares @ synergy) * shares).sum(axis=1))
    local = standardized(rng.choice([shapes.waves, shapes.peaks, shapes.bowl])(rng, size)(shares))
    level = standardized(blend - rng.uniform(0.2, 1.5) * local) + _errors(rng, len(rows))
    value = (
        100 * np.logaddexp(0, 2 * level) if rng.random() < 0.5 else 20 * np.exp(rng.uniform(0.1, 0.8) * level)
    )
    cost = shares @ rng.lognormal(2, 0.8, size)
    return _table(_spanning(rows), {"property": "max", "cost": "min"}, rows, np.column_stack([value, cost]))


def _activity(rng: Generator, index: np.ndarray, categories: int) -> np.ndarray:
    """Main effects, and pairwise interactions that are partly shared among levels and partly their own."""
    counts = index.max(axis=0) + 1
    weights = np.append(1, log_uniform(rng, 0.15, 0.9, len(counts) - 1))

    def effect(j: int) -> np.ndarray:
        if j < categories:
            return standardized(rng.standard_normal(counts[j]))[index[:, j]]
        return -standardized((np.linspace(0, 1, counts[j]) - rng.uniform(-0.5, 1.5)) ** 2)[index[:, j]]

    main = sum(weight * effect(j) for j, weight in enumerate(weights))
    pairs = sum(
        np.sqrt(weights[j] * weights[k])
        * (
            effect(j) * effect(k)
            + (k < categories) * rng.standard_normal(counts[[j, k]])[index[:, j], index[:, k]]
        )
        for j, k in itertools.combinations(range(len(counts)), 2)
    )
    return standardized(standardized(main) + rng.uniform(0.25, 0.9) * standardized(pairs))


def _source(rng: Generator) -> Process:
    source = rng.choice(SOURCES)(rng)
    return source if 3 <= len(source.parameters) <= 6 else _source(rng)


def _measured(rng: Generator, source: Process, unit: np.ndarray) -> Process:
    rows = np.unique(source.from_unit(unit).round(4), axis=0)
    values = source.respond(rows)
    error = values.std(axis=0) * _errors(rng, values.shape)
    if rng.random() < 0.7:  # larger values scatter more
        error *= np.sqrt(np.abs(values) / np.maximum(np.abs(values).mean(axis=0), 1e-300))
    floor = np.where(values.min(axis=0) >= 0, 0, -np.inf)
    return _table(_spanning(rows), source.goals, rows, np.maximum(values + error, floor))


def _errors(rng: Generator, shape: int | tuple[int, ...]) -> np.ndarray:
    """For values with a standard deviation of 1."""
    return rng.uniform(0.08, 0.5) * rng.standard_t(7, shape)


def _product(levels: Sequence[np.ndarray]) -> np.ndarray:
    return np.stack(np.meshgrid(*levels, indexing="ij"), axis=-1).reshape(-1, len(levels))


def _spanning(rows: np.ndarray) -> list[Parameter]:
    return [Parameter(name=f"x{j}", range=(column.min(), column.max())) for j, column in enumerate(rows.T)]


def _table(
    parameters: Sequence[Parameter], goals: dict[str, str], rows: np.ndarray, values: np.ndarray
) -> Process:
    order = np.random.default_rng(0).permutation(len(rows))  # so that a row's place gives nothing away
    rows, values = rows[order].astype(float), values[order]
    index = {tuple(row): i for i, row in enumerate(rows.tolist())}
    return Process(
        tuple(parameters), goals, lambda points: values[[index[tuple(row)] for row in points.tolist()]], rows
    )
