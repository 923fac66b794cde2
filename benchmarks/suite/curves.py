"""Regret curves on the fixed problems: making them, and keeping them in a file for each driver."""

import json
import sys
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scoring import Scale, regret
from benchmarks.suite.drivers import DRIVERS, Unsupported
from benchmarks.suite.measured import measured
from benchmarks.suite.problem import Problem
from benchmarks.suite.problems import problems
from benchmarks.workers import mapped

RECORDED = Path(__file__).parent / "recorded"

Curves = dict[str, np.ndarray]  # by driver or by problem: a row for each seed, a column for each run


@cache
def named_problems(tables: Path | None) -> dict[str, Problem]:
    return {problem.name: problem for problem in problems(tables)}


@cache
def _any_problem(name: str, tables: Path | None) -> Problem:
    return named_problems(tables).get(name) or next(p for p in measured(tables) if p.name == name)


def scale(problem: Problem) -> Scale:
    """Found once and recorded, because every recorded curve is measured against it."""
    scales = _load(RECORDED / "scales.json")
    if problem.name not in scales:
        scales[problem.name] = problem.find_scale()
        _save(RECORDED / "scales.json", scales)
    return scales[problem.name]


def campaign(problem: Problem, driver: str, seed: int, bounds: Scale) -> dict:
    optimizer, rng = DRIVERS[driver](problem.spec, seed), np.random.default_rng(seed)
    tried, seconds = pd.DataFrame(), 0.0
    while len(tried) < problem.budget:
        start = time.perf_counter()
        settings = optimizer.suggest(min(problem.batch, problem.budget - len(tried)))
        seconds += time.perf_counter() - start
        assert len(settings), f"{driver} suggested nothing on {problem.name}"
        optimizer.record(problem.measure(settings, rng))
        tried = pd.concat([tried, settings], ignore_index=True)
    outcomes = problem.evaluate(tried)
    return {
        "regret": regret(problem.costs(outcomes), bounds).round(5).tolist(),
        "infeasible": int((~problem.feasible(outcomes)).sum()),
        "seconds": round(seconds, 2),
    }


def run(driver: str, names: list[str], tables: Path | None, seeds: int, out: Path, jobs: int) -> None:
    """Adds the campaigns that the driver's file in `out` lacks."""
    path = out / f"{driver}.json"
    for name in names:
        done = _load(path).get(name, [])
        one = partial(_named_campaign, name, tables, driver, scale(_any_problem(name, tables)))
        try:
            done += mapped(one, range(len(done), seeds), jobs)
        except Unsupported:
            continue
        _save(path, _load(path) | {name: done})
        last = np.median([c["regret"][-1] for c in done])
        print(f"{name:22}{driver:9}regret {last:.4f}", file=sys.stderr)


def read(driver: str, folder: Path = RECORDED) -> Curves:
    saved = _load(folder / f"{driver}.json")
    return {name: np.array([c["regret"] for c in campaigns]) for name, campaigns in saved.items()}


def _named_campaign(name: str, tables: Path | None, driver: str, bounds: Scale, seed: int) -> dict:
    """A problem holds closures, so it reaches a worker by name."""
    return campaign(_any_problem(name, tables), driver, seed, bounds)


def _load(path: Path) -> dict:
    return json.loads(path.read_text()) if path.exists() else {}


def _save(path: Path, content: dict) -> None:
    lines = [
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in content.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
