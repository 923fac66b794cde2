"""Operating windows and robust set-points, on generated processes.

    python -m benchmarks.window windows [--count 24] [--training]
    python -m benchmarks.window scatter [--count 24] [--training]

A window holds if the true outcomes meet every limit in 99% of its volume. Its width is the geometric mean of
its ranges, as a share of the widest that holds; one that does not hold, or none, has width 0.
"""

import argparse
import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import qmc

from benchmarks.training.generator import FAMILIES
from benchmarks.training.process import Process
from nextrun import Campaign

USED = (
    *("batch", "surface", "flow", "bowl", "design", "equilibrium"),
    *("ridge", "fermentation", "slope", "peaks", "waves", "threshold"),
)
BATCH = 4


@dataclass(frozen=True)
class Case:
    family: str
    process: Process
    limits: dict[str, dict]
    noise: np.ndarray  # for each response
    budget: int

    def within(self, unit: np.ndarray) -> np.ndarray:
        values, within = self.truth(self.process.from_unit(unit)), np.ones(len(unit), dtype=bool)
        for name, limit in self.limits.items():
            within &= values[name].between(limit.get("min", -np.inf), limit.get("max", np.inf)).to_numpy()
        return within

    def truth(self, points: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(self.process.respond(points), columns=list(self.process.goals))

    def played(self, document: dict, seed: int) -> Campaign:
        campaign, rng = Campaign(document | {"seed": seed}, storage=":memory:"), np.random.default_rng(seed)
        for _ in range(self.budget // BATCH):
            runs = campaign.suggest(BATCH)
            true = self.truth(runs[list(document["parameters"])].to_numpy(float))
            campaign.record(
                runs.join((true + self.noise * rng.normal(size=true.shape))[list(document["outcomes"])])
            )
        return campaign

    @property
    def parameters(self) -> dict[str, dict]:
        return {parameter.name: {"range": list(parameter.bounds)} for parameter in self.process.parameters}


def cases(training: bool, with_goal: bool = False) -> Iterator[Case]:
    """Processes of two to seven parameters, with one to three limits that 3% to 50% of the settings meet."""
    for index, family in enumerate(itertools.cycle(USED)):
        rng = np.random.default_rng([training, with_goal, index])
        for _ in range(50):
            process = FAMILIES[family](rng)
            size, names = len(process.parameters), list(process.goals)[with_goal:][: rng.integers(1, 4)]
            if not (2 <= size <= 7 and names) or any(p.categorical for p in process.parameters):
                continue
            values = pd.DataFrame(process.respond(process.sample(2048, rng)), columns=list(process.goals))
            shares = rng.uniform(0.08, 0.4) ** (1 / len(names)) * np.ones(len(names))
            limits = {
                name: {"max": values[name].quantile(share)}
                if process.goals[name] == "min"
                else {"min": values[name].quantile(1 - share)}
                for name, share in zip(names, shares, strict=True)
            }
            noise = rng.choice([0.01, 0.03, 0.03, 0.1]) * (values.quantile(0.75) - values.quantile(0.25))
            case = Case(
                family, process, limits, noise.to_numpy(), BATCH * round(size * rng.uniform(2, 3) + 1)
            )
            if 0.03 < case.within(rng.random((2048, size))).mean() < 0.5:
                yield case
                break


def true_widths(case: Case) -> np.ndarray:
    """Of the widest box that holds, by random steps from a few feasible settings."""
    size, rng = len(case.process.parameters), np.random.default_rng(0)
    inside, pool = qmc.Sobol(size, seed=0).random(512), qmc.Sobol(size, seed=1).random(2048)
    good = case.within(pool)
    depth = ((pool[good][:, None] - pool[~good][:512]) ** 2).sum(axis=2).min(axis=1)
    best = np.array([-0.002, 0.002])[:, None] + pool[good][depth.argmax()]
    for _ in range(1200):
        step = rng.random() * rng.normal(size=best.shape) * (rng.random(best.shape) < 0.4)
        tried = (best + 0.25 * np.ptp(best, axis=0) * step).clip(0, 1)
        widths = tried[1] - tried[0]
        larger = widths.min() > 0 and widths.prod() > np.ptp(best, axis=0).prod()
        if larger and case.within(tried[0] + inside * widths).mean() >= 0.99:
            best = tried
    return np.ptp(best, axis=0)


def judged(case: Case, window: pd.DataFrame, widest: np.ndarray) -> dict:
    if window.empty:
        return {"found": False, "held": False, "width": 0.0}
    low, high = case.process.to_unit(window[["low", "high"]].to_numpy(float).T)
    outside = 1 - case.within(low + qmc.Sobol(len(low), seed=2).random(4096) * (high - low)).mean()
    width = ((high - low) / widest).prod() ** (1 / len(low))
    return {"found": True, "held": outside <= 0.01, "width": width * (outside <= 0.01), "outside": outside}


def window_trial(case: Case, seed: int) -> dict:
    campaign = case.played({"aim": "window", "parameters": case.parameters, "outcomes": case.limits}, seed)
    return judged(case, campaign.window(), true_widths(case))


def scatter_trial(case: Case, seed: int) -> dict:
    """How often production meets the limits, at the robust set-point and at the best run."""
    rng, (name, goal) = np.random.default_rng(seed), next(iter(case.process.goals.items()))
    shares = rng.uniform(0.005, 0.04, len(case.parameters))
    parameters = {
        key: entry | {"tolerance": share * np.ptp(entry["range"])}
        for (key, entry), share in zip(case.parameters.items(), shares, strict=True)
    }
    campaign = case.played(
        {"parameters": parameters, "outcomes": {name: {"goal": goal}, **case.limits}}, seed
    )
    errors, found = shares * rng.normal(size=(4000, len(shares))), {}
    for label, best in (("set-point", campaign.best(model=True)), ("best run", campaign.best())):
        if len(best):
            centre = case.process.to_unit(best[list(parameters)].to_numpy(float)[0])
            found[label] = case.within(centre + errors).mean()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["windows", "scatter"])
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--training", action="store_true", help="the processes that the constants came from")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    trial = window_trial if arguments.what == "windows" else scatter_trial
    chosen = itertools.islice(cases(arguments.training, trial is scatter_trial), arguments.count)
    table = pd.DataFrame(
        {"family": case.family, "parameters": len(case.parameters), "runs": case.budget, **trial(case, seed)}
        for seed, case in enumerate(chosen)
    )
    print(table.round(3).to_string(), table.iloc[:, 3:].mean().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
