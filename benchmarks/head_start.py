"""How many runs a head start saves on generated problems, and what a misleading one costs.

    python -m benchmarks.head_start [CASE...] [--problems 48] [--holdout] [--set NAME=VALUE ...]

A figure of 2 means that a cold start needs twice the runs, or with cheap runs twice the cost, for the
same mean regret. `--set` changes a number of `nextrun.models.transfer.tuning`.
"""

import argparse
import time
import zlib
from ast import literal_eval
from itertools import count, islice

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.scoring import regret, resampled, runs_ratio
from benchmarks.training.families import CASES, COST, as_runs
from benchmarks.training.generator import ROUND, generate
from benchmarks.training.problem import Problem
from nextrun.models.transfer import tuning
from nextrun.planner import plan
from nextrun.surrogates import Surrogates

BUDGET, BATCH = 24, 4


def problems(number: int, holdout: bool = False) -> list[Problem]:
    """Processes and tables with one objective, and enough parameters to need the budget."""
    places = (i for i in count() if ROUND[i % len(ROUND)] in ("single", "table"))
    drawn = (generate(i, holdout) for i in places)
    return list(islice((p for p in drawn if len(p.outcomes) == 1 and len(p.process.parameters) > 2), number))


def campaign(problem: Problem, case: str, seed: int = 0) -> np.ndarray:
    """The regret of the final runs, each time that the cost of one more has been spent."""
    seed += zlib.crc32(problem.name.encode())
    start, rng = (
        CASES[case](problem, problem.spec(seed), np.random.default_rng([seed, 2])),
        np.random.default_rng(seed),
    )
    spec, size = start.spec, len(problem.process.parameters)
    points, seen = np.empty((0, len(spec.parameters))), np.empty((0, len(spec.outcomes)))
    batch, paid = 1 if start.cheap else BATCH, [0]
    while paid[-1] < BUDGET * COST:
        surrogates = Surrogates(spec, as_runs(spec, points, seen, batch))
        new = surrogates.space.points(plan(surrogates, batch).settings)
        cheap = start.cheap and not new[0, -1]
        values = (start.cheap if cheap else problem.truth)(new[:, :size])
        points = np.vstack([points, new])
        seen = np.vstack([seen, values + problem.noise_sd * rng.standard_normal(values.shape)])
        paid += [paid[-1] + (1 if cheap else COST) * (i + 1) for i in range(batch)]
    final = np.diff(paid) == COST
    curve = regret(problem.costs(problem.truth(points[final, :size])), problem.scale)
    done = np.searchsorted(np.array(paid[1:])[final], COST * np.arange(1, BUDGET + 1), side="right")
    return np.append(1, curve)[done]


def line(case: str, ours: np.ndarray, cold: np.ndarray) -> str:
    pairs = resampled(np.stack([ours, cold], axis=1), np.random.default_rng(0))[:300].mean(axis=1)
    low, high = np.quantile([runs_ratio(*pair) for pair in pairs], [0.1, 0.9])
    regrets = " ".join(f"{value:.3f}" for value in ours.mean(axis=0)[[0, 3, 7, 11, 17, 23]])
    ratio = runs_ratio(ours.mean(axis=0), cold.mean(axis=0))
    return f"{case:13}{ratio:5.2f} ({low:.2f} to {high:.2f})  {regrets}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--problems", type=int, default=48)
    parser.add_argument("--holdout", action="store_true")
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=VALUE")
    args = parser.parse_args()
    for name, value in (each.split("=") for each in args.set):
        getattr(tuning, name)
        setattr(tuning, name, literal_eval(value))
    chosen = problems(args.problems, args.holdout)
    print(f"{'':13}ratio (80% interval)  regret after 1, 4, 8, 12, 18 and 24 runs")
    with threadpool_limits(1):
        cold = np.array([campaign(problem, "cold") for problem in chosen])
        for case in args.cases or CASES:
            began, ours = time.process_time(), np.array([campaign(problem, case) for problem in chosen])
            print(line(case, ours, cold), f" {time.process_time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
