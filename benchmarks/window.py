"""Operating windows and robust set-points, on generated processes.

    python -m benchmarks.window windows [--count 24] [--training]
    python -m benchmarks.window campaigns [--count 100] [--training]
    python -m benchmarks.window scatter [--count 24] [--training]
    python -m benchmarks.window peaks [--count 24] [--training]

A window holds if the true outcomes meet every limit all over it, at its corners too. In `windows` the runs
are planned for it. Its width is the geometric mean of its ranges, as a share of the widest that holds; one
that does not hold, or none, has width 0. `campaigns` adds goals, tolerances and categories, with runs planned
for the best setting or the window, or imported from a narrow history. `peaks` sets a narrow peak against a
broad, lower one, under a scatter that favours each in turn.
"""

import argparse
import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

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
ORIGINS = ("best", "window", "narrow history", "best", "narrow history")
LEVELS = ["A", "B", "C"]


@dataclass(frozen=True)
class Case:
    family: str
    process: Process
    limits: dict[str, dict]
    noise: np.ndarray  # for each response
    budget: int
    shifts: np.ndarray | None = None  # by which each of `LEVELS` moves the process, in shares of the ranges

    def at(self, level: str | None) -> "Case":
        if self.shifts is None:
            return self
        process, shift = self.process, self.shifts[LEVELS.index(level)]

        def respond(points: np.ndarray) -> np.ndarray:
            unit = process.to_unit(points)
            return process.respond(process.from_unit(unit + 4 * shift * unit * (1 - unit)))

        return replace(self, process=replace(process, respond=respond), shifts=None)

    def measured(self, runs: pd.DataFrame, outcomes: list[str], rng: np.random.Generator) -> pd.DataFrame:
        points, levels = runs[list(self.parameters)].to_numpy(float), runs.get("supplier", [None] * len(runs))
        true = pd.concat(
            [self.at(level).truth(point[None]) for level, point in zip(levels, points, strict=True)],
            ignore_index=True,
        )
        return runs.join((true + self.noise * rng.normal(size=true.shape))[outcomes])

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
            campaign.record(self.measured(campaign.suggest(BATCH), list(document["outcomes"]), rng))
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


@cache
def probes(size: int) -> np.ndarray:
    """In the unit cube: its corners, the middles of its edges and faces, and 1,024 places spread over it."""
    return np.vstack(
        [list(itertools.product((0, 0.5, 1), repeat=size)), qmc.Sobol(size, seed=2).random(1024)]
    )


def true_widths(case: Case) -> np.ndarray:
    """Of the widest box that holds, by random steps from a few feasible settings."""
    size, rng = len(case.process.parameters), np.random.default_rng(0)
    inside, pool = probes(size)[:-896], qmc.Sobol(size, seed=1).random(2048)
    good = case.within(pool)
    depth = ((pool[good][:, None] - pool[~good][:512]) ** 2).sum(axis=2).min(axis=1)
    best = np.array([-0.002, 0.002])[:, None] + pool[good][depth.argmax()]
    for _ in range(1200):
        step = rng.random() * rng.normal(size=best.shape) * (rng.random(best.shape) < 0.4)
        tried = (best + 0.25 * np.ptp(best, axis=0) * step).clip(0, 1)
        widths = tried[1] - tried[0]
        larger = widths.min() > 0 and widths.prod() > np.ptp(best, axis=0).prod()
        if larger and case.within(tried[0] + inside * widths).all():
            best = tried
    return np.ptp(best, axis=0)


def holds(case: Case, window: pd.DataFrame) -> bool:
    low, high = case.process.to_unit(window[["low", "high"]].to_numpy(float).T)
    return bool(case.within(low + probes(len(low)) * (high - low)).all())


def judged(case: Case, window: pd.DataFrame, widest: np.ndarray) -> dict:
    if window.empty:
        return {"found": False, "width": 0.0}
    widths = np.ptp(case.process.to_unit(window[["low", "high"]].to_numpy(float).T), axis=0)
    held = holds(case, window)
    return {"found": True, "held": float(held), "width": held * (widths / widest).prod() ** (1 / len(widths))}


def window_trial(case: Case, seed: int) -> dict:
    campaign = case.played({"aim": "window", "parameters": case.parameters, "outcomes": case.limits}, seed)
    return judged(case, campaign.window(), true_widths(case))


def combined(case: Case, seed: int) -> tuple[Case, Campaign]:
    """A campaign with a goal, and as the seed has it with tolerances, a category and one of `ORIGINS`."""
    rng, (name, goal) = np.random.default_rng(seed), next(iter(case.process.goals.items()))
    parameters, origin = case.parameters, ORIGINS[seed % len(ORIGINS)]
    for entry in parameters.values() if rng.random() < 0.5 else ():
        entry["tolerance"] = rng.uniform(0.003, 0.02) * np.ptp(entry["range"])
    if rng.random() < 0.5:
        case = replace(case, shifts=rng.normal(0, 0.08, (len(LEVELS), len(parameters))))
        parameters = parameters | {"supplier": {"values": LEVELS}}
    document = {"parameters": parameters, "outcomes": {name: {"goal": goal}, **case.limits}}
    if origin != "narrow history":
        return case, case.played(document | {"aim": origin}, seed)
    # Around a setting that works, over a part of each range, with settings that tended to move together.
    size = len(case.parameters)
    pool = rng.random((2048, size))
    steps = rng.uniform(-1, 1, (case.budget, size)) + rng.uniform(-1, 1, (case.budget, 1)) * rng.normal(
        size=size
    )
    unit = (pool[case.within(pool).argmax()] + rng.uniform(0.03, 0.2, size) * steps).clip(0, 1)
    runs = pd.DataFrame(case.process.from_unit(unit), columns=list(case.parameters))
    if case.shifts is not None:
        runs["supplier"] = rng.choice(LEVELS, len(runs))
    campaign = Campaign(document | {"seed": seed}, storage=":memory:")
    campaign.record(case.measured(runs, list(document["outcomes"]), rng))
    return case, campaign


def hand_over(case: Case, campaign: Campaign) -> dict:
    """Whether there is a window, whether it holds, and whether the model's best is its set-point."""
    window = campaign.window().set_index("parameter")
    if window.empty:
        return {"found": False}
    best, ranges = campaign.best(model=True).iloc[0][window.index], window.loc[list(case.parameters)]
    inside = (ranges.low <= ranges.set_point) & (ranges.set_point <= ranges.high)
    widths = np.ptp(case.process.to_unit(ranges[["low", "high"]].to_numpy(float).T), axis=0)
    return {
        "found": True,
        "held": float(holds(case.at(window.set_point.get("supplier")), ranges)),
        "one set-point, inside": float(inside.all() and (best == window.set_point).all()),
        "share of the ranges": widths.prod() ** (1 / len(widths)),
    }


def campaign_trial(case: Case, seed: int) -> dict:
    return {"runs from": ORIGINS[seed % len(ORIGINS)], **hand_over(*combined(case, seed))}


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
    trial = {"windows": window_trial, "campaigns": campaign_trial, "scatter": scatter_trial}[what]
    return pd.DataFrame(
        {"family": case.family, "parameters": len(case.parameters), "runs": case.budget, **trial(case, seed)}
        for seed, case in enumerate(itertools.islice(cases(training, what != "windows"), count))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["windows", "campaigns", "scatter", "peaks"])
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
