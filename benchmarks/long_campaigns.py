"""Time, memory and quality of a batch of 5 with 10 parameters, when there are very many runs.

    python -m benchmarks.long_campaigns [--seeds 10]

Each size is timed in a new process, from opening the stored campaign to the batch. Quality is the
true regret of a batch's best run after 3,000 random runs, by the default and by the exact GP.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.latency import competing_bowls
from nextrun import Campaign
from nextrun.models import regression

BATCH = 5
PROBLEM = competing_bowls(10, 1, 0)


def filled(storage: Path | str, runs: int, seed: int, noise: float = 0.01) -> Campaign:
    campaign, rng = Campaign(PROBLEM.spec | {"seed": seed}, storage=storage), np.random.default_rng(seed)
    settings = PROBLEM.from_unit(rng.random((runs, 10)))
    true = PROBLEM.evaluate(settings)["f0"]
    campaign.record(settings.assign(f0=true + noise * true.std() * rng.standard_normal(runs)))
    return campaign


def store(path: Path, runs: int) -> None:
    filled(path, runs, seed=0).close()


def timed(path: Path) -> tuple[float, float]:
    start = time.perf_counter()
    Campaign(PROBLEM.spec | {"seed": 0}, storage=path).suggest(BATCH)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def best_of_batch(seed: int, noise: float) -> float:
    return PROBLEM.evaluate(filled(":memory:", 3000, seed, noise).suggest(BATCH))["f0"].min()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    for runs in (3_000, 10_000, 100_000):
        with (
            tempfile.TemporaryDirectory() as folder,
            multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
        ):
            pool.apply(store, (Path(folder, "runs.db"), runs))
            print(
                "{:7,} runs {:6.2f} s {:5.0f} MB".format(
                    runs, *pool.apply(timed, (Path(folder, "runs.db"),))
                ),
                flush=True,
            )
    scale, usual = PROBLEM.find_scale(), regression.EXACT_RUNS
    for noise in (0.01, 0.3):
        for label, regression.EXACT_RUNS in {"default": usual, "exact": 3000}.items():
            found = np.array([best_of_batch(seed, noise) for seed in range(args.seeds)])
            regret = 1 - (scale["reference"][0] - found) / scale["gain"]
            error = regret.std() / np.sqrt(len(regret))
            print(f"noise {noise:4.0%} {label:8} regret {regret.mean():.4f} ± {error:.4f}", flush=True)


if __name__ == "__main__":
    main()
