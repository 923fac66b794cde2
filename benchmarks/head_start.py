"""How many runs a head start saves on generated problems, and what a misleading one costs.

    python -m benchmarks.head_start [CASE...] [--problems 48] [--holdout] [--set NAME=VALUE ...]

A figure of 2 means that a cold start needs twice the runs, or with cheap runs twice the cost, for the
same mean regret. Means are geometric, and intervals come from resampling the problems.
`--set` changes a number of `nextrun.models.transfer.tuning`.
"""

import argparse
import zlib
from ast import literal_eval
from functools import cache
from itertools import count, islice

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.scoring import interval, regret, resampled, runs_ratio
from benchmarks.training.families import CASES, COST, TWO_PEAKS, Start, as_runs
from benchmarks.training.generator import ROUND, generate
from benchmarks.training.problem import Problem
from nextrun.models.transfer import tuning
from nextrun.planner import plan
from nextrun.surrogates import Surrogates

BUDGET, BATCH = 24, 4
TWO_PEAKS_BUDGET = 32  # a cold start needs this many to climb the higher one
GROUPS = {
    "helpful": ("alike", "related", "distant", "guess", "formula", "cheap"),
    "partly right": ("correlated", *TWO_PEAKS, "part-formula"),
    "wrong": ("shuffled", "reversed", "unrelated", "bad-guess", "bad-formula", "trend", "bad-cheap"),
}


def problems(number: int, holdout: bool = False, continuous: bool = False) -> list[Problem]:
    """Processes and tables with one objective, and enough parameters to need the budget."""
    places = (i for i in count() if ROUND[i % len(ROUND)] in ("single", "table"))
    drawn = (generate(i, holdout) for i in places)
    if continuous:
        drawn = (
            p for p in drawn if p.process.rows is None and not any(q.values for q in p.process.parameters)
        )
    return list(islice((p for p in drawn if len(p.outcomes) == 1 and len(p.process.parameters) > 2), number))


def campaign(problem: Problem, case: str, seed: int = 0, cold: bool = False) -> np.ndarray:
    """The regret of the final runs, each time that the cost of one more has been spent.

    With `cold`, the case's problem is played without its head start.
    """
    seed += zlib.crc32(problem.name.encode())
    start, rng = (
        CASES[case](problem, problem.spec(seed), np.random.default_rng([seed, 2])),
        np.random.default_rng(seed),
    )
    problem = start.problem or problem
    start = Start(problem.spec(seed)) if cold else start
    spec, size = start.spec, len(problem.process.parameters)
    points, seen = np.empty((0, len(spec.parameters))), np.empty((0, len(spec.outcomes)))
    batch, paid = 1 if start.cheap else BATCH, [0]
    budget = TWO_PEAKS_BUDGET if case in TWO_PEAKS else BUDGET
    while paid[-1] < budget * COST:
        surrogates = Surrogates(spec, as_runs(spec, points, seen, batch))
        new = surrogates.space.points(plan(surrogates, batch).settings)
        cheap = start.cheap and not new[0, -1]
        values = (start.cheap if cheap else problem.truth)(new[:, :size])
        points = np.vstack([points, new])
        seen = np.vstack([seen, values + problem.noise_sd * rng.standard_normal(values.shape)])
        paid += [paid[-1] + (1 if cheap else COST) * (i + 1) for i in range(batch)]
    final = np.diff(paid) == COST
    curve = regret(problem.costs(problem.truth(points[final, :size])), problem.scale)
    done = np.searchsorted(np.array(paid[1:])[final], COST * np.arange(1, budget + 1), side="right")
    return np.append(1, curve)[done]


def ratios(ours: np.ndarray, cold: np.ndarray) -> np.ndarray:
    """On the problems as they are, and then on resampled ones: the same resamples for every case."""
    pairs = np.stack([ours, cold], axis=1)
    means = [pairs.mean(axis=0), *resampled(pairs, np.random.default_rng(0))[:300].mean(axis=1)]
    return np.array([runs_ratio(*pair) for pair in means])


def shown(name: str, found: np.ndarray) -> str:
    return "{:20}{:5.2f} ({:.2f} to {:.2f})".format(name, found[0], *interval(found[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(sum(GROUPS.values(), ())))
    parser.add_argument("--problems", type=int, default=48)
    parser.add_argument("--holdout", action="store_true", help="problems on which no constant was chosen")
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=VALUE")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(sum(GROUPS.values(), ())):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    for name, value in (each.split("=") for each in args.set):
        getattr(tuning, name)
        setattr(tuning, name, literal_eval(value))

    @cache
    def curves(case: str, cold: bool = False) -> np.ndarray:
        chosen = problems(args.problems, args.holdout, continuous=case in TWO_PEAKS)
        return np.array([campaign(problem, case, cold=cold) for problem in chosen])

    print(f"{'':20}ratio (95% interval)  mean regret at the end, and from a cold start")
    with threadpool_limits(1):
        for group, cases in GROUPS.items():
            found = []
            for case in (case for case in cases if not args.cases or case in args.cases):
                ours, cold = curves(case), curves(TWO_PEAKS[0] if case in TWO_PEAKS else "cold", cold=True)
                found.append(ratios(ours, cold))
                print(
                    f"{shown(case, found[-1])}  {ours[:, -1].mean():.3f} {cold[:, -1].mean():.3f}", flush=True
                )
            if len(found) == len(cases):
                print(shown(f"{group}, mean", np.exp(np.log(found).mean(axis=0))), end="\n\n")


if __name__ == "__main__":
    main()
