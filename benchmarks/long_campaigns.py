"""How good a batch of 5 is after 3,000 random runs with 10 parameters.

    python -m benchmarks.long_campaigns [--seeds 10]

It gives the true regret of the batch's best run, by the default model and by the exact GP.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.latency import competing_bowls
from nextrun import Campaign, tuning

BATCH = 5
PROBLEM = competing_bowls(10, 1, 0)


def filled(storage: Path | str, runs: int, seed: int, noise: float = 0.01) -> Campaign:
    campaign, rng = Campaign(PROBLEM.spec | {"seed": seed}, storage=storage), np.random.default_rng(seed)
    settings = PROBLEM.from_unit(rng.random((runs, 10)))
    true = PROBLEM.evaluate(settings)["f0"]
    campaign.record(settings.assign(f0=true + noise * true.std() * rng.standard_normal(runs)))
    return campaign


def best_of_batch(seed: int, noise: float) -> float:
    return PROBLEM.evaluate(filled(":memory:", 3000, seed, noise).suggest(BATCH))["f0"].min()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    scale, usual = PROBLEM.find_scale(), tuning.EXACT_RUNS
    for noise in (0.01, 0.3):
        for label, tuning.EXACT_RUNS in {"default": usual, "exact": 3000}.items():
            found = np.array([best_of_batch(seed, noise) for seed in range(args.seeds)])
            regret = 1 - (scale["reference"][0] - found) / scale["gain"]
            error = regret.std() / np.sqrt(len(regret))
            print(f"noise {noise:4.0%} {label:8} regret {regret.mean():.4f} ± {error:.4f}", flush=True)


if __name__ == "__main__":
    main()
