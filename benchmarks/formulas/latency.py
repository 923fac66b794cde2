"""Seconds and memory to record a result and suggest a batch for a formula of outcomes, beside BoTorch.

python -m benchmarks.formulas.latency [nextrun botorch] [--peer-python PYTHON]

As in benchmarks.latency, each cell has its own process on one core, and has made one suggestion before.
"""

import argparse
import json
import logging
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.formulas.problems import Problem, generated
from benchmarks.scoring import geometric_mean

# name: family, its seed, recorded runs, batch size
CASES = {
    "curve": ("curve", 0, 24, 4),
    "curve_single": ("curve", 1, 24, 1),
    "curve_long": ("curve", 2, 60, 8),
    "targets": ("targets", 0, 24, 4),
    "ratio": ("ratio", 0, 32, 4),
}


class Nextrun:
    def __init__(self, problem: Problem) -> None:
        from nextrun import Campaign

        self.campaign = Campaign(problem.as_formula | {"seed": 0}, storage=":memory:")
        self.names = problem.names

    def record(self, runs: pd.DataFrame) -> None:
        self.campaign.record(runs)

    def suggest(self, n: int) -> np.ndarray:
        return self.campaign.suggest(n)[self.names].to_numpy(float)


class Botorch:
    """A GP for each part, and noisy expected improvement of the formula on their samples."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.tables = problem, []

    def record(self, runs: pd.DataFrame) -> None:
        self.tables.append(runs)

    def suggest(self, n: int) -> np.ndarray:
        import torch
        from botorch.acquisition.logei import qLogNoisyExpectedImprovement
        from botorch.acquisition.objective import GenericMCObjective
        from botorch.fit import fit_gpytorch_mll
        from botorch.models import SingleTaskGP
        from botorch.optim import optimize_acqf
        from botorch.sampling import SobolQMCNormalSampler
        from gpytorch.mlls import ExactMarginalLogLikelihood

        problem, runs = self.problem, pd.concat(self.tables)

        def gain(samples, X):
            settings = X[..., -samples.shape[-2] :, :]  # the cached baseline comes first
            columns = settings.unbind(-1) + samples.unbind(-1)
            return -problem.goal(dict(zip([*problem.names, *problem.parts], columns, strict=True)))

        torch.manual_seed(0)
        x, y = (torch.tensor(runs[list(names)].to_numpy(float)) for names in (problem.names, problem.parts))
        model = SingleTaskGP(x, y)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        sampler = SobolQMCNormalSampler(torch.Size([128]))
        score = qLogNoisyExpectedImprovement(model, x, sampler, GenericMCObjective(gain), prune_baseline=True)
        bounds = torch.tensor([[0.0] * problem.width, [1.0] * problem.width]).double()
        return optimize_acqf(score, bounds, n, 6, 256, {"maxiter": 60}, sequential=True)[0].numpy()


DRIVERS = {"nextrun": Nextrun, "botorch": Botorch}


def timed(driver: str, case: str, seed: int) -> float:
    family, number, runs, batch = CASES[case]
    problem, rng = generated(family, number), np.random.default_rng(seed)
    optimizer = DRIVERS[driver](problem)
    optimizer.record(problem.measure(rng.random((runs - 1, problem.width)), rng))
    latest = problem.measure(optimizer.suggest(1), rng)
    start = time.perf_counter()
    optimizer.record(latest)
    assert len(optimizer.suggest(batch)) == batch
    return time.perf_counter() - start


def cell(driver: str, case: str) -> tuple[float, float]:
    """The median seconds of three campaigns, and the peak megabytes."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    logging.disable(logging.WARNING)
    seconds = float(np.median([timed(driver, case, seed) for seed in range(3)]))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def isolated(driver: str, case: str, python: str) -> tuple[float, float]:
    command = [python, "-m", "benchmarks.formulas.latency", driver, "--cell", case]
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    return json.loads(
        subprocess.check_output(command, cwd=Path(__file__).parents[2], env=env).splitlines()[-1]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drivers", nargs="*", default=list(DRIVERS))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--peer-python", default=sys.executable, help="the Python that has BoTorch")
    parser.add_argument("--cell", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.drivers) - set(DRIVERS):
        parser.error(f"no such driver: {', '.join(unknown)}")
    if args.cell:
        print(json.dumps(cell(args.drivers[0], args.cell)))
        return
    times = {driver: [] for driver in args.drivers}
    for case in args.cases:
        for driver, found in times.items():
            seconds, megabytes = isolated(
                driver, case, sys.executable if driver == "nextrun" else args.peer_python
            )
            found.append(seconds)
            print(f"{case:15}{driver:10}{seconds:8.4f} s {megabytes:6.0f} MB", flush=True)
    if len(times) == len(DRIVERS):
        ratios = np.divide(times["botorch"], times["nextrun"])
        print(f"botorch over nextrun: geometric mean {geometric_mean(ratios):.1f}, lowest {ratios.min():.1f}")


if __name__ == "__main__":
    main()
