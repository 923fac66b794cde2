"""Whole campaigns on generated problems, with next to no cost beyond the planner's own."""

import json
import time
import zlib
from ast import literal_eval
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.scoring import regret
from benchmarks.training.generator import KINDS, generate, indices
from benchmarks.training.problem import Problem, output
from benchmarks.workers import mapped
from nextrun import tuning
from nextrun.planner import plan
from nextrun.readings import Readings
from nextrun.runs import Runs
from nextrun.spec import Method, Spec
from nextrun.surrogates import Surrogates

Planner = Callable[[Spec, Runs, int], Mapping[str, Sequence]]


def default_planner(spec: Spec, runs: Runs, count: int, **method: str) -> Mapping[str, Sequence]:
    return plan(Surrogates(replace(spec, method=Method(**method)), runs), count).settings


def campaign(problem: Problem, seed: int, planner: Planner = default_planner) -> tuple[np.ndarray, Runs]:
    """The regret after each run, and the runs. The same seed brings the same errors of measurement."""
    seed += zlib.crc32(problem.name.encode())  # or every problem would share one starting design
    spec, shape = problem.spec(seed), (problem.budget, len(problem.outcomes))
    errors = problem.noise_sd * np.random.default_rng([seed, 1]).standard_normal(shape)
    points, true = np.empty((problem.budget, len(spec.parameters))), np.empty(shape)
    for made in range(0, problem.budget, problem.batch):
        runs = _snapshot(spec, points[:made], true[:made] + errors[:made], problem.batch)
        settings, new = planner(spec, runs, problem.batch), slice(made, made + problem.batch)
        for j, parameter in enumerate(spec.parameters):
            column = settings[parameter.name]
            if len(column) != problem.batch:
                raise ValueError(f"{len(column)} runs were suggested instead of {problem.batch}.")
            points[new, j] = list(map(parameter.values.index, column)) if parameter.categorical else column
        true[new] = problem.truth(points[new])
    return regret(problem.costs(true), problem.scale), _snapshot(spec, points, true + errors, problem.batch)


def run(
    label: str,
    problems: int = 280,
    seeds: int = 1,
    kinds: Collection[str] = tuple(KINDS),
    jobs: int = 1,
    holdout: bool = False,
    resume: bool = False,
    planner: Planner = default_planner,
    method: Sequence[str] = (),
    constants: Sequence[str] = (),
) -> None:
    """Saves each campaign under the label as it ends. Those saved before are kept only with `resume`."""
    path, planner = _path(label), partial(planner, **dict(choice.split("=") for choice in method))
    saved = load(label) if resume and path.exists() else {}
    chosen = indices(problems, kinds)
    tasks = [(holdout, i, seed) for seed in range(seeds) for i in chosen if (holdout, i, seed) not in saved]
    with tuned(constants), path.open("a" if resume else "w") as file:
        for record in mapped(partial(_record, planner), tasks, jobs):
            print(json.dumps(record, separators=(",", ":")), file=file, flush=True)


def tuned(constants: Sequence[str]) -> AbstractContextManager:
    """With other values in `nextrun.tuning`, each given as NAME=VALUE."""
    changes = {name: literal_eval(value) for name, value in (each.split("=") for each in constants)}
    return patch.multiple(tuning, **changes) if changes else nullcontext()


def load(label: str) -> dict[tuple[bool, int, int], dict]:
    """The saved campaigns, by list, problem and seed."""
    records = map(json.loads, _path(label).read_text().splitlines())
    return {(record["holdout"], record["index"], record["seed"]): record for record in records}


def _path(label: str) -> Path:
    return output("training", f"{label}.jsonl")


def _record(planner: Planner, task: tuple[bool, int, int]) -> dict:
    holdout, index, seed = task
    problem = generate(index, holdout)
    start = time.process_time()
    try:
        curve, _ = campaign(problem, seed, planner)
    except Exception as error:
        error.add_note(f"To repeat: campaign(generate({index}, holdout={holdout}), seed={seed})")
        raise
    return {
        "holdout": holdout,
        "index": index,
        "seed": seed,
        "fingerprint": problem.fingerprint,
        "kind": problem.kind,
        "family": problem.family,
        "parameters": len(problem.process.parameters),
        "objectives": len(problem.scale["reference"]),
        "batch": problem.batch,
        "noise": problem.noise,
        "seconds": round(time.process_time() - start, 4),
        "regret": curve.round(5).tolist(),
    }


def _snapshot(spec: Spec, points: np.ndarray, seen: np.ndarray, batch: int) -> Runs:
    place = np.arange(len(points))
    return Runs(
        number=place + 1,
        status=np.where(np.isnan(seen[:, 0]), "failed", "done").astype(object),
        batch=place // batch + 1,
        settings={
            p.name: np.array(p.values, dtype=object)[column.astype(int)] if p.categorical else column
            for p, column in zip(spec.parameters, points.T.copy(), strict=True)
        },
        readings={
            o.name: Readings.of(column) for o, column in zip(spec.outcomes, seen.T.copy(), strict=True)
        },
        just_cancelled=np.zeros(len(points), dtype=bool),
    )
