"""What `aim = "learn"` and `effects` find on generated processes.

screen     6 to 14 factors, a few of them real, and 2.5 runs for each in three batches: the real factors and
           interactions that are named, the false names, and how often the 90% intervals hold
best       the same, in campaigns that are planned for the best setting, with 3 runs for each factor
surface    the same, with 5 runs for each factor
noise      the share of campaigns on pure noise that name anything, under each aim
map        the error of the whole map on the training problems, beside that of a central composite design
efficiency D-efficiency for main effects, over that of a definitive screening design of 25 runs
"""

import argparse
import itertools
import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nextrun import Campaign

SHAPES = [
    lambda z: z,
    lambda z: z,
    lambda z: np.sin(1.5 * z),
    lambda z: np.log(z + 1.3),
    lambda z: z / 2 - z**2,
    lambda z: np.abs(z + 0.5),
]
Measure = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Sparse:
    """A few shaped main effects and interactions, in units of the noise, on settings from 0 to 1."""

    size: int
    mains: dict[int, tuple[float, int]]
    pairs: dict[tuple[int, int], float]

    @classmethod
    def drawn(cls, seed: int) -> "Sparse":
        rng = np.random.default_rng([7, seed])
        size = int(rng.integers(6, 15))
        real = sorted(rng.choice(size, rng.integers(2, size // 2 + 1), replace=False).tolist())
        mains = {j: (rng.choice([-1, 1]) * rng.uniform(0.7, 3.5), rng.integers(len(SHAPES))) for j in real}
        pairs = [pair for pair in itertools.combinations(real, 2) if rng.random() < 0.6 / len(real)]
        return cls(size, mains, {pair: rng.choice([-1, 1]) * rng.uniform(0.8, 2.5) for pair in pairs})

    def __call__(self, unit: np.ndarray) -> np.ndarray:
        z = 2 * unit.T - 1
        mains = sum(size * SHAPES[shape](z[j]) for j, (size, shape) in self.mains.items())
        return 20 + mains + sum(size * z[i] * z[j] for (i, j), size in self.pairs.items())

    def effect(self, columns: tuple[int, ...]) -> float:
        if len(set(columns)) == 2:
            return 2 * self.pairs.get(columns, 0.0)
        size, shape = self.mains.get(columns[0], (0.0, 0))
        low, middle, high = size * SHAPES[shape](np.array([-1.0, 0, 1]))
        return high - low if len(columns) == 1 else (high + low) / 2 - middle


def started(size: int, seed: int, aim: str = "learn", per_batch: int = 0) -> Campaign:
    parameters = {f"x{j}": {"range": [0, 1], "per_batch": j < per_batch} for j in range(size)}
    document = {"aim": aim, "seed": seed, "parameters": parameters, "outcomes": {"y": {"goal": "max"}}}
    return Campaign(document, ":memory:")


def played(size: int, measure: Measure, runs: int, seed: int, aim: str = "learn") -> Campaign:
    campaign, shares = started(size, seed, aim), [0, 0.5, 0.75, 1] if aim == "learn" else np.linspace(0, 1, 7)
    for count in np.diff(np.round(runs * np.array(shares))).astype(int).tolist():
        settings = campaign.suggest(count)
        campaign.record(settings.assign(y=measure(_unit(settings))))
    return campaign


def _unit(settings: pd.DataFrame) -> np.ndarray:
    return settings.filter(regex=r"^x\d+$").to_numpy(float)


def _noisy(truth: Measure, seed: int, sd: float = 1) -> Measure:
    rng = np.random.default_rng(seed)
    return lambda unit: truth(unit) + sd * rng.normal(size=len(unit))


def screen(seeds: range, aim: str = "learn", runs_each: float = 2.5) -> dict[str, float]:
    counts, tables = [], []
    for seed in seeds:
        process = Sparse.drawn(seed)
        runs = round(process.size * runs_each)
        table = played(process.size, _noisy(process, seed), runs, seed, aim).effects()
        terms = [tuple(int(name[1:]) for name in term.split(":")) for term in table.term]
        tables.append(table.assign(true=list(map(process.effect, terms)), order=list(map(len, terms))))
        named = [term for term, matters in zip(terms, table.matters, strict=True) if matters == "yes"]
        factors, pairs = {j for term in named for j in term}, {term for term in named if len(set(term)) == 2}
        counts.append(
            [
                [len(ours & real), len(real), len(ours - real)]
                for ours, real in ((factors, {*process.mains}), (pairs, {*process.pairs}))
            ]
        )
    (factors, pairs), table = np.mean(counts, axis=0), pd.concat(tables, ignore_index=True)
    holds, real = table.true.between(table.low, table.high), table.true.abs() > 1e-9
    ruled_out = table.note.str.extract(r"under (.+)")[0].astype(float)
    return {
        "factors": factors[0] / factors[1],
        "interactions": pairs[0] / pairs[1],
        "false factors": factors[2],
        "false interactions": pairs[2],
        "intervals hold": holds.mean(),
        "of main effects": holds[table.order == 1].mean(),
        "of real terms": holds[real].mean(),
        "idle ruled out": (table.matters[~real] == "no").mean(),
        "wrongly ruled out": (table.true.abs() > ruled_out)[ruled_out.notna() & real].sum() / real.sum(),
    }


def best(seeds: range) -> dict[str, float]:
    return screen(seeds, "best", 3)


def surface(seeds: range) -> dict[str, float]:
    return screen(seeds, "learn", 5)


def noise(seeds: range) -> dict[str, float]:
    def names_any(seed: int, aim: str) -> bool:
        size = 4 + seed % 8
        table = played(size, _noisy(lambda unit: 0 * unit[:, 0], seed), 12 + 2 * size, seed, aim).effects()
        return bool((table.matters == "yes").any())

    return {aim: np.mean([names_any(seed, aim) for seed in seeds]) for aim in ("learn", "best")}


def mapped(seeds: range) -> dict[str, float]:
    from benchmarks.training.generator import FAMILIES

    processes = (make(np.random.default_rng(i)) for i, make in enumerate(itertools.cycle(FAMILIES.values())))
    plain = (
        p
        for p in processes
        if p.rows is None and 3 <= len(p.parameters) <= 6 and all(q.range for q in p.parameters)
    )
    errors = [_map_errors(process, seed) for seed, process in zip(seeds, plain, strict=False)]
    ours, theirs = np.log([each for each in errors if each]).T
    return {
        "error": np.exp(ours.mean()),
        "over the composite design's": np.exp((ours - theirs).mean()),
        "worse": (ours > theirs).mean(),
    }


def _map_errors(process, seed: int) -> tuple[float, float] | None:
    """As shares of the outcome's standard deviation. None for a process in which runs fail."""
    size, truth = len(process.parameters), lambda unit: process.respond(process.from_unit(unit))[:, 0]
    corners = np.array(list(itertools.product([-1, 1], repeat=size)))
    corners = corners[corners.prod(axis=1) > 0] if size > 4 else corners
    design = (np.vstack([corners, np.eye(size), -np.eye(size), np.zeros((3, size))]) + 1) / 2
    true = truth(unit := np.random.default_rng(0).random((500, size)))
    if np.isnan(true).any() or np.isnan(truth(design)).any():
        return None

    def quadratic(unit: np.ndarray) -> np.ndarray:
        z = np.column_stack([np.ones(len(unit)), unit])
        return (z[:, :, None] * z[:, None]).reshape(len(z), -1)

    measure = _noisy(truth, seed, 0.05 * true.std())
    theirs = quadratic(unit) @ np.linalg.lstsq(quadratic(design), measure(design))[0]
    ours = played(size, measure, len(design), seed).predict(pd.DataFrame(unit).add_prefix("x")).y_predicted
    return tuple(np.sqrt(np.mean((each - true) ** 2)) / true.std() for each in (ours, theirs))


def efficiency(seeds: range) -> dict[str, float]:
    """For each run. The screening design has each of 10 factors at an end in 22 of its 25 runs."""

    def relative(seed: int, sizes: list[int], per_batch: int) -> float:
        campaign = started(10, seed, per_batch=per_batch)
        z = np.vstack([2 * _unit(campaign.suggest(size)) - 1 for size in sizes])
        z = np.column_stack([np.ones(len(z)), z])
        return (np.linalg.det(z.T @ z / len(z)) / (22 / 25) ** 10) ** (1 / 11)

    cases = {"25 runs": ([25], 0), "5 plates, 2 shared": ([6] * 5, 2), "5 plates, 3 shared": ([6] * 5, 3)}
    found = {name: [relative(seed, *case) for seed in seeds] for name, case in cases.items()}
    return {f"{name}, {f.__name__}": f(each) for name, each in found.items() for f in (np.mean, np.min)}


JOBS = {
    "screen": screen,
    "best": best,
    "surface": surface,
    "noise": noise,
    "map": mapped,
    "efficiency": efficiency,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    parser.add_argument("--seeds", type=int, default=40)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for job in arguments.jobs:
        figures = JOBS[job](range(arguments.seeds))
        print(job, {name: round(float(value), 3) for name, value in figures.items()}, flush=True)
