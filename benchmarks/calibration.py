"""How often 90% intervals hold new measurements, and how often the advice to stop is wrong.

Before each batch of a campaign, the model predicts that batch and some settings drawn at random, and
gives its advice. The campaign then goes on to its budget whatever the advice was. A stop is wrong if more
than 5% of the possible gain (10% of the hypervolume, for a front) was still missing when it was first
advised. A stop is missed if the campaign ended with under a fifth of that missing, and none was advised.
Those that ended so have converged, whatever the advice.
With one objective, the bound on the remaining gain holds if the optimum is no further from the best run.
On training problems with limits, `promised` is p_feasible at the model's best settings after half and all
of the budget, and `met` is the true chance that a new run there reads within the limits.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scoring import regret
from benchmarks.suite.curves import named_problems, scale
from benchmarks.training.campaigns import campaign, default_planner
from benchmarks.training.generator import generate
from benchmarks.training.problem import Problem
from benchmarks.workers import mapped
from nextrun import Campaign
from nextrun.analysis import Ranking, remaining_gain
from nextrun.analysis.cross_validation import FEWEST_READINGS
from nextrun.analysis.operating import OperatingPoint
from nextrun.planner import sample
from nextrun.surrogates import Z90, Surrogates

WRONG_REGRET, WRONG_FRONT_REGRET = 0.05, 0.10
RANDOM_SETTINGS = 20


def fixed_problem(tables: Path | None, task: tuple[str, int]) -> dict:
    name, seed = task
    problem, rng = named_problems(tables)[name], np.random.default_rng(seed)
    held, stop, bounds = {"suggested": [], "random": []}, None, {}
    with Campaign(problem.spec | {"seed": seed}, storage=":memory:") as live:
        while (made := len((surrogates := live.surrogates()).runs)) < problem.budget:
            gain = remaining_gain(surrogates)
            if stop is None and gain.stop:
                stop = made
            if len(gain.at_most) == 1:
                [bounds[made]] = gain.at_most.values()
            results = problem.measure(live.suggest(min(problem.batch, problem.budget - made)), rng)
            if made >= FEWEST_READINGS:
                anywhere = pd.DataFrame(surrogates.space.settings(sample(surrogates, RANDOM_SETTINGS, rng)))
                held["suggested"] += _held(surrogates, results)
                held["random"] += _held(surrogates, problem.measure(anywhere, rng))
            live.record(results)
        curve = regret(problem.costs(problem.evaluate(live.runs())), scale(problem))
    held["bound"] = [curve[made - 1] * scale(problem)["gain"] <= most for made, most in bounds.items()]
    coverage = {where: np.mean(hits) if hits else np.nan for where, hits in held.items()}
    return {"problem": name, **coverage, **_judged(curve, stop, len(surrogates.spec.objectives))}


def training_problem(holdout: bool, index: int) -> dict:
    problem, stops = generate(index, holdout), []

    def planner(spec, runs, count):
        if not stops and remaining_gain(Surrogates(spec, runs)).stop:
            stops.append(len(runs))
        return default_planner(spec, runs, count)

    curve, runs = campaign(problem, 0, planner)
    spec = problem.spec(0)
    if not stops and remaining_gain(Surrogates(spec, runs)).stop:
        stops.append(len(runs))
    stages = (np.arange(len(runs) // 2), np.arange(len(runs))) if spec.limits else ()
    chances = [pair for rows in stages for pair in _chances(problem, Surrogates(spec, runs[rows]))]
    return {
        "problem": problem.kind,
        **_judged(curve, min(stops, default=None), len(spec.objectives)),
        **pd.DataFrame(chances, columns=["promised", "met"]).mean(),
    }


def _chances(problem: Problem, surrogates: Surrogates) -> Iterator[tuple[float, float]]:
    if len(points := OperatingPoint(Ranking(surrogates)).model_settings()[0]):
        true = problem.truth(points)
        readings = true + problem.noise_sd * np.random.default_rng(0).standard_normal((200, *true.shape))
        met = ~np.isnan(problem.costs(np.concatenate(readings))[:, 0])
        yield surrogates.feasibility(points).mean(), met.mean()


def _held(surrogates: Surrogates, results: pd.DataFrame) -> Iterator[bool]:
    predicted = surrogates.predict(surrogates.space.points(results))
    for outcome in surrogates.spec.measured:
        errors = np.abs(results[outcome.name].to_numpy() - predicted[f"{outcome.name}_predicted"])
        yield from (errors <= Z90 * predicted[f"{outcome.name}_sd"])[~np.isnan(errors)]


def _judged(curve: np.ndarray, stop: int | None, objectives: int) -> dict:
    allowed = WRONG_REGRET if objectives == 1 else WRONG_FRONT_REGRET
    return {
        "campaigns": 1,
        "stops": int(stop is not None),
        "wrong": int(stop is not None and curve[stop - 1] > allowed),
        "converged": int(curve[-1] < allowed / 5),
        "missed": int(stop is None and curve[-1] < allowed / 5),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--tables", type=Path, help="the folder of measured tables")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--training", type=int, metavar="N", help="judge the advice on N training problems")
    parser.add_argument("--holdout", action="store_true", help="use the list that is not for tuning")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if options.training:
        records = mapped(partial(training_problem, options.holdout), range(options.training), options.jobs)
    else:
        tasks = [(name, seed) for name in named_problems(options.tables) for seed in range(options.seeds)]
        records = mapped(partial(fixed_problem, options.tables), tasks, options.jobs)
    frame = pd.DataFrame(records).set_index("problem")
    totals = {name: "sum" if frame[name].dtype == int else "mean" for name in frame}
    table = pd.concat([frame, frame.rename(lambda _: "all")]).groupby("problem", sort=False).agg(totals)
    print(table.to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
