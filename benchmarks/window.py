"""Operating windows and robust set-points, on generated processes.

    python -m benchmarks.window windows [--count 24] [--training]
    python -m benchmarks.window scatter [--count 24] [--training]
    python -m benchmarks.window peaks [--count 24] [--training]

A window holds if the true outcomes meet every limit in 99% of its volume. Its width is the geometric mean of
its ranges, as a share of the widest that holds; one that does not hold, or none, has width 0. `peaks` sets a
narrow peak against a broad, lower one, under a scatter that favours each in turn.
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


def peaks_trial(seed: int, training: bool) -> dict:
    """Which peak the set-point is on, after a run on the flank of each and 40 more, in two parameters."""
    rng = np.random.default_rng([training, seed])
    centres = rng.permuted(np.array([[0.25, 0.25], [0.75, 0.75]]), axis=0) + rng.uniform(-0.08, 0.08, (2, 2))
    heights, widths = np.array([1, rng.uniform(0.65, 0.8)]), rng.uniform([0.06, 0.18], [0.09, 0.25])
    tolerance = widths[0] * (0.2 if seed % 2 else 1.2)

    def peaks(points: np.ndarray, scatter: float = 0) -> np.ndarray:
        """The mean of each under normal scatter, which is a wider and lower Gaussian."""
        variances, away = widths**2 + scatter**2, ((points[:, None] - centres) ** 2).sum(axis=2)
        return heights * widths**2 / variances * np.exp(-away / variances / 2)

    def read(runs: pd.DataFrame) -> pd.DataFrame:
        return runs.assign(y=peaks(runs[["a", "b"]].to_numpy()).sum(axis=1) + rng.normal(0, 0.01, len(runs)))

    parameters = {key: {"range": [0, 1], "tolerance": tolerance} for key in "ab"}
    document = {"seed": seed, "parameters": parameters, "outcomes": {"y": {"goal": "max"}}}
    with Campaign(document, storage=":memory:") as campaign:
        campaign.record(read(pd.DataFrame(centres + 0.5 * widths[:, None], columns=["a", "b"]).clip(0, 1)))
        for _ in range(40 // BATCH):
            campaign.record(read(campaign.suggest(BATCH)))
        point = campaign.best(model=True)[["a", "b"]].to_numpy()
    means = peaks(centres, tolerance).sum(axis=1)
    return {
        "better": ["narrow", "broad"][means.argmax()],
        "taken": ((point - centres) ** 2).sum(axis=1).argmin() == means.argmax(),
        "share of its mean": min(peaks(point, tolerance).sum() / means.max(), 1),
    }


def process_table(what: str, count: int, training: bool) -> pd.DataFrame:
    trial = window_trial if what == "windows" else scatter_trial
    return pd.DataFrame(
        {"family": case.family, "parameters": len(case.parameters), "runs": case.budget, **trial(case, seed)}
        for seed, case in enumerate(itertools.islice(cases(training, trial is scatter_trial), count))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["windows", "scatter", "peaks"])
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--training", action="store_true", help="the processes that the constants came from")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.what == "peaks":
        table = pd.DataFrame(peaks_trial(seed, arguments.training) for seed in range(arguments.count))
    else:
        table = process_table(arguments.what, arguments.count, arguments.training)
    means = table.drop(columns=["parameters", "runs"], errors="ignore").mean(numeric_only=True)
    print(table.round(3).to_string(), means.round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
