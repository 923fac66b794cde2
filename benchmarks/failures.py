"""Runs needed and runs failed where the optimum lies beside a region in which runs fail, against BoTorch.

The problems are the held-out generated ones with up to five numeric parameters in which a tenth or more
of the settings near the optimum fail. The ratio is that of `efficiency`, on geometric-mean regret curves,
with a 95% interval from resampling the problems.
"""

import argparse
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.scoring import TOLERANCE, interval, resampled, runs_ratio
from benchmarks.suite.curves import RECORDED, campaign
from benchmarks.suite.drivers import DRIVERS
from benchmarks.suite.problem import Problem
from benchmarks.training import problem as training
from benchmarks.training.comparison import LARGEST_RATIO
from benchmarks.training.generator import generate, indices

PEER = RECORDED / "botorch_failures.json"
NEAR = 0.08  # of each range
RUNS, BATCH = 40, 4


def beside_failures() -> Iterator[training.Problem]:
    for index in indices(1_000, ["failures"]):
        process = (problem := generate(index, holdout=True)).process
        if len(process.parameters) > 5 or any(parameter.categorical for parameter in process.parameters):
            continue
        best = problem.best_points()
        best = process.to_unit(best[np.nanargmin(problem.costs(problem.truth(best))[:, 0])])
        near = (best + np.random.default_rng(0).normal(0, NEAR, (200, len(best)))).clip(0, 1)
        if np.isnan(problem.truth(process.from_unit(near))).mean() >= 0.1:
            yield problem


def as_stated(problem: training.Problem) -> Problem:
    parameters = {p.name: {"range": list(map(float, p.range))} for p in problem.process.parameters}
    spec = {"parameters": parameters, "outcomes": {"y": {"goal": problem.outcomes[0].goal}}}

    def truth(settings):
        return {"y": problem.truth(settings.to_numpy(float))[:, 0]}

    return Problem(problem.fingerprint, "failures", spec, truth, RUNS, BATCH, problem.noise)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.failures", description=__doc__)
    parser.add_argument("driver", nargs="?", choices=DRIVERS, default="nextrun")
    parser.add_argument("--problems", type=int, default=24)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--record", type=Path, help="write the curves to this file, and compare nothing")
    args = parser.parse_args()
    ours = {}
    for problem in itertools.islice(beside_failures(), args.problems):
        stated = as_stated(problem)
        ours[stated.name] = [campaign(stated, args.driver, s, problem.scale) for s in range(args.seeds)]
        if args.record:
            args.record.write_text(json.dumps(ours, separators=(",", ":")).replace("}],", "}],\n") + "\n")
    if args.record:
        return
    peer = json.loads(PEER.read_text())
    pairs = [(ours[name], peer[name]) for name in ours if name in peer]
    ratios = [runs_ratio(*map(_typical, pair)) for pair in pairs]
    logs = np.log(np.clip(ratios, 1 / LARGEST_RATIO, LARGEST_RATIO))
    low, high = np.exp(interval(resampled(logs, np.random.default_rng(0)).mean(axis=1)))
    failed = [np.mean([c["infeasible"] for pair in pairs for c in pair[side]]) for side in (0, 1)]
    ratio = f"{np.exp(logs.mean()):.2f} ({low:.2f} to {high:.2f})"
    print(f"On {len(pairs)} problems, BoTorch needs {ratio} times the runs")
    print("Failed runs of {}: {:.1f}, and BoTorch {:.1f}".format(RUNS, *failed))


def _typical(campaigns: list[dict]) -> np.ndarray:
    return np.exp(np.log(np.maximum([c["regret"] for c in campaigns], TOLERANCE)).mean(axis=0))


if __name__ == "__main__":
    main()
