"""Generated campaigns with one objective, whose readings have a lab's troubles.

regret: the share of the possible gain that the run named by `best` truly leaves.
told: campaigns that end with a slip, shift or drift reported; ever: those with one at any batch.
next, random: new readings inside the 90% interval, at the suggested runs and at settings drawn at random.
beyond: the same for those of them that lie outside the values seen so far.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.training.campaigns import campaign, tuned
from benchmarks.training.generator import generate, indices
from benchmarks.training.troubles import TROUBLES
from benchmarks.workers import mapped
from nextrun.analysis import Ranking
from nextrun.planner import plan, sample
from nextrun.readings import Readings
from nextrun.surrogates import Z90, Surrogates, findings

KINDS = ("single", "limits", "table")
FEWEST_RUNS, RANDOM_SETTINGS = 12, 12


def played(names: list[str], holdout: bool, index: int) -> list[dict]:
    problem = generate(index, holdout)
    if len(problem.scale["reference"]) > 1:
        return []
    batch = max(problem.batch, 3)
    problem = replace(problem, batch=batch, budget=problem.budget // batch * batch)
    return [{"trouble": name, "index": index, **_campaign(problem, name, index)} for name in names]


def _campaign(problem, name: str, index: int) -> dict:
    rng, goal = np.random.default_rng(index), problem.outcomes[0].name
    trouble, told, held = TROUBLES[name](problem, rng), [], {"next": [], "random": [], "beyond": []}

    def troubled(spec, runs) -> Surrogates:
        readings = trouble(runs.readings[goal].value, np.arange(len(runs)))
        return Surrogates(spec, replace(runs, readings=runs.readings | {goal: Readings.of(readings)}))

    def planner(spec, runs, count):
        surrogates = troubled(spec, runs)
        settings = plan(surrogates, count).settings
        told.append(bool(findings(surrogates, surrogates.spec.measured)))
        if len(runs) >= FEWEST_RUNS:
            seen = surrogates.values(goal)[surrogates.kept(goal)]
            tried = surrogates.space.points(settings), sample(surrogates, RANDOM_SETTINGS, rng)
            for where, points in zip(held, tried, strict=False):
                clean = problem.truth(points)[:, 0] + problem.noise_sd[0] * rng.standard_normal(len(points))
                new = trouble(clean, len(runs) + np.arange(len(points)) % count)
                predicted = surrogates.predict(points)
                mean = predicted[f"{goal}_predicted"]
                inside = np.abs(new - mean) <= Z90 * predicted[f"{goal}_sd"]
                held[where] += inside.tolist()
                held["beyond"] += inside[(mean < seen.min()) | (mean > seen.max())].tolist()
        return settings

    surrogates = troubled(problem.spec(0), campaign(problem, 0, planner)[1])
    best = surrogates.points[Ranking(surrogates).best[:1]]
    cost = problem.costs(problem.truth(best))[0, 0] if len(best) else np.nan
    # A best run that truly misses its limits by a hair says nothing of how the objective was judged.
    regret = np.clip(1 - (problem.scale["reference"][0] - cost) / problem.scale["gain"], 0, 1)
    coverage = {where: np.mean(hits) if hits else np.nan for where, hits in held.items()}
    return {
        "regret": regret,
        "told": bool(findings(surrogates, surrogates.spec.measured)),
        "ever": any(told),
        **coverage,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.messy", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--problems", type=int, default=120)
    parser.add_argument("--troubles", nargs="+", choices=TROUBLES, default=list(TROUBLES))
    parser.add_argument("--kinds", nargs="+", default=KINDS)
    parser.add_argument("--holdout", action="store_true", help="use the list that is not for tuning")
    parser.add_argument("--set", dest="constants", nargs="+", default=[], metavar="NAME=VALUE")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    with tuned(args.constants):
        play = partial(played, args.troubles, args.holdout)
        found = [row for rows in mapped(play, indices(args.problems, args.kinds), args.jobs) for row in rows]
    table = pd.DataFrame(found).drop(columns="index").groupby("trouble", sort=False).mean()
    print(f"{len(found) // len(table)} campaigns each\n{table.to_string(float_format='{:.1%}'.format)}")


if __name__ == "__main__":
    main()
