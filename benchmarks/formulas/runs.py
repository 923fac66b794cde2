"""Runs saved by giving nextrun a formula and its parts, against giving it only the formula's value.

python -m benchmarks.formulas.runs [--families curve,ratio] [--seeds 40] [--first 0]
"""

import argparse
import logging

import numpy as np

from benchmarks.formulas.problems import FAMILIES, Problem, generated
from benchmarks.scoring import TOLERANCE, runs_ratio
from nextrun import Campaign


def regrets(problem: Problem, seed: int, parts: bool) -> np.ndarray:
    spec = problem.as_formula if parts else problem.spec({"goal": {"goal": "min"}})
    campaign, rng = Campaign(spec | {"seed": seed}, storage=":memory:"), np.random.default_rng(seed)
    tried = []
    for _ in range(problem.budget // problem.batch):
        tried.append(campaign.suggest(problem.batch)[problem.names].to_numpy(float))
        runs = problem.measure(tried[-1], rng)
        campaign.record(runs if parts else runs[problem.names].assign(goal=problem.goal(runs)))
    return problem.regret(np.concatenate(tried))


def typical(campaigns: list[np.ndarray]) -> np.ndarray:
    """The geometric mean."""
    return np.exp(np.log(np.maximum(campaigns, TOLERANCE)).mean(axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", default=",".join(FAMILIES))
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print(f"{'family':10}{'regret':>8}{'value only':>12}{'times fewer runs':>18}")
    for family in args.families.split(","):
        seeds = range(args.first, args.first + args.seeds)
        ours, plain = (
            typical([regrets(generated(family, seed), seed, parts) for seed in seeds])
            for parts in (True, False)
        )
        print(f"{family:10}{ours[-1]:8.3f}{plain[-1]:12.3f}{runs_ratio(ours, plain):18.2f}", flush=True)


if __name__ == "__main__":
    main()
