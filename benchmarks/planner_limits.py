"""Seconds and memory for one batch at each of the stated limits. Each case has a process of its own."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from benchmarks.suite.problem import cube
from nextrun import Campaign
from nextrun.capacity import MAX_BATCH, MAX_CANDIDATES, MAX_OBJECTIVES, MAX_PARAMETERS, MAX_RUNS


@dataclass(frozen=True)
class Case:
    parameters: int = 6
    objectives: int = 1
    runs: int = 100
    batch: int = 5
    candidates: int = 0
    safety: bool = False
    first_parameter: dict = field(default_factory=dict)
    method: dict = field(default_factory=dict)


CASES = {
    "first_batch": Case(runs=0, batch=MAX_BATCH),
    "batch": Case(batch=MAX_BATCH),
    "batch_two_objectives": Case(batch=MAX_BATCH, objectives=2),
    "batch_safe": Case(batch=MAX_BATCH, safety=True),
    "parameters": Case(parameters=MAX_PARAMETERS),
    "parameters_pca": Case(parameters=MAX_PARAMETERS, method={"search": "pca"}),
    "ten_objectives": Case(objectives=10),
    "objectives": Case(objectives=MAX_OBJECTIVES),
    "candidates_first_batch": Case(candidates=MAX_CANDIDATES, runs=0),
    "candidates": Case(candidates=MAX_CANDIDATES),
    "candidates_shared": Case(candidates=MAX_CANDIDATES, first_parameter={"per_batch": True}),
    "candidates_safe": Case(candidates=MAX_CANDIDATES, safety=True),
    "runs_safe": Case(runs=MAX_RUNS - 5, safety=True),
}


def prepared(case: Case) -> Campaign:
    rng, parameters = np.random.default_rng(0), cube(case.parameters)
    parameters["x0"] |= case.first_parameter
    outcomes = {f"y{i}": {"goal": "min"} for i in range(case.objectives)}
    outcomes["heat"] = {"max": 2, "safety": True} if case.safety else {}
    spec = {"seed": 0, "parameters": parameters, "outcomes": outcomes, "method": case.method}
    if case.candidates:
        rows = rng.integers(101, size=(case.candidates, case.parameters)) / 100
        spec["candidates"] = pd.DataFrame(rows, columns=list(parameters))
    campaign, x = Campaign(spec, storage=":memory:"), rng.random((case.runs, case.parameters))
    results = {name: ((x[:, :6] - rng.random(6)) ** 2).sum(axis=1) for name in outcomes}
    if case.runs:
        campaign.record(pd.DataFrame(dict(zip(parameters, x.T, strict=True)) | results))
    return campaign


def report(name: str) -> str:
    campaign = prepared(CASES[name])
    wall, cpu = time.perf_counter(), time.process_time()
    count = len(campaign.suggest(CASES[name].batch))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{name:24}{count:5} runs {wall:6.1f} s {cpu:6.1f} s of CPU {megabytes:5.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.planner_limits", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    for name in parser.parse_args().cases:
        with ProcessPoolExecutor(1) as process:
            print(process.submit(report, name).result(), flush=True)


if __name__ == "__main__":
    main()
