"""Each `search`, and random search, on problems with many parameters.

Regret is the median over seeds of how far the best run's true value is from the optimum, as a
share of the distance from a typical setting to the optimum.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.suite.drivers import Random, nextrun
from benchmarks.suite.problem import Problem, cube
from benchmarks.suite.problems import MINIMIZE, functions
from benchmarks.workers import mapped

SEARCHES = ["auto", "full", "trust_region", "pca", "random_embedding", "random"]


def fading(size: int) -> Problem:
    """Every parameter matters, each a fifth less than the one before, and the first ten act in pairs."""
    rng = np.random.default_rng(0)
    order, best, weights = rng.permutation(size), rng.uniform(0.05, 0.95, size), 0.8 ** np.arange(size)

    def truth(settings: pd.DataFrame) -> dict:
        off = settings.to_numpy()[:, order] - best
        off[:, :10:2] += 0.5 * off[:, 1:10:2]
        return {"y": 1 - np.exp(-(off**2) @ weights)}

    spec = {"parameters": cube(size), "outcomes": MINIMIZE}
    return Problem(f"fading_{size}", "high-dimensional", spec, truth, budget=200, batch=10, noise=0.05)


def problems() -> list[tuple[Problem, float]]:
    """Each problem with its lowest value."""
    hartmann = next(problem for problem in functions() if problem.name == "hartmann6_in_30")
    return [(hartmann, -3.32237), (fading(200), 0.0)]


def regrets(index: int, search: str, seed: int) -> np.ndarray:
    """After half of the budget, and after all of it."""
    (problem, lowest), rng = problems()[index], np.random.default_rng(seed)
    if search == "random":
        optimizer = Random(problem.spec, seed)
    else:
        optimizer = nextrun(problem.spec | {"method": {"search": search}}, seed)
    values = []
    for _ in range(problem.budget // problem.batch):
        settings = optimizer.suggest(problem.batch)
        optimizer.record(problem.measure(settings, rng))
        values += problem.evaluate(settings).y.tolist()
    best = np.array([min(values[: len(values) // 2]), min(values)])
    return (best - lowest) / (problem.sample.y.median() - lowest)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.many_parameters", description=__doc__)
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=SEARCHES[1:])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    args = parser.parse_args()
    heads = [f"{p.name}, {runs} runs" for p, _ in problems() for runs in (p.budget // 2, p.budget)]
    print(f"| search | {' | '.join(heads)} |\n|{' --- |' * (1 + len(heads))}")
    for search in args.searches:
        medians = [
            np.median(list(mapped(partial(regrets, index, search), range(args.seeds), args.jobs)), axis=0)
            for index in range(len(problems()))
        ]
        print(f"| {search} | {' | '.join(f'{regret:.1%}' for regret in np.ravel(medians))} |", flush=True)


if __name__ == "__main__":
    main()
