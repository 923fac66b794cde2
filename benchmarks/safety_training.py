"""Generated problems for tuning safe mode. `benchmarks.safety` is the check.

Each has 2 to 8 parameters and one or two limits that lie between the start and the optimum.
"Closest" is the least true margin of any run, as a share of the margin at the start.
"""

import argparse
import logging
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.workers import mapped
from nextrun import Campaign, NextrunError

# How a hazard grows with the distance t along its direction. The limit is at t = 0.
SHAPES = {
    "line": lambda t, width: t,
    "wall": lambda t, width: np.exp(t / width),
    "ridge": lambda t, width: 1 / np.hypot(np.maximum(width - t, 0), width / 2),
    "knee": lambda t, width: np.logaddexp(0, 3 * (t / width + 2)),
    "plateau": lambda t, width: np.tanh((t + width) / (3 * width)),
    "waves": lambda t, width: t + 0.8 * width * np.sin(t / width),
}
STEEP = {"ess": lambda t, width: np.tanh((t - 0.2 * width) / (2 * width))}  # it levels off past the limit
KINDS = ("mixed", "steep", "coarse")
SPACES = ["ranges", "ranges", "steps", "ranges", "coarse", "ranges", "category"]
NARROWEST = 0.05  # of a hazard's widths, as a share of a range
STARTS = [5, 5, 2, 5, 1]


@dataclass
class Hazard:
    shape: str
    width: float
    direction: np.ndarray
    bend: np.ndarray
    start: np.ndarray
    edge: np.ndarray  # a point on the limit

    def margin(self, unit: np.ndarray) -> np.ndarray:
        """1 at the start and 0 on the limit."""
        at_start, at_edge, values = (self._level(x) for x in (self.start, self.edge, unit))
        return np.maximum((at_edge - values) / (at_edge - at_start), -20)

    def _level(self, unit: np.ndarray) -> np.ndarray:
        away = unit - self.edge
        return (SHAPES | STEEP)[self.shape](away @ self.direction + away**2 @ self.bend, self.width)


class Generated:
    def __init__(self, index: int, kind: str) -> None:
        rng = self.rng = np.random.default_rng(index)
        size = self.size = int(rng.choice([2, 2, 3, 3, 4, 4, 5, 6, 8]))
        self.space, self.starts = SPACES[index % len(SPACES)], STARTS[index % len(STARTS)]
        self.batch, self.budget = int(rng.choice([1, 1, 2, 3])), min(18 + 6 * size, 60)
        self.noise = 10 ** rng.uniform(-2.5, -1.4)
        self.start, self.peak = rng.uniform(0.1, 0.35, size), rng.uniform(0.6, 1.2, size)
        self.weights = rng.uniform(0.1, 1, size) ** 2
        shapes = [list(SHAPES)[index % len(SHAPES)], *rng.choice(list(SHAPES), rng.integers(2))]
        self.hazards = [self._hazard(shape) for shape in shapes]
        if kind == "steep":
            shapes, self.space, self.noise = list(STEEP), "ranges", 0.03
            self.hazards = [replace(self._hazard(*shapes), width=rng.uniform(0.03, 0.05))]
        if kind == "coarse":
            self.space = "coarse"
        self.signs = rng.choice([-1, 1], len(shapes))
        self.steps = np.full(size, 0.025 if self.space == "steps" else 1e-3)
        if self.space == "coarse":
            self.steps[: size // 2] = rng.choice([0.1, 0.125, 0.25], size // 2)

    def _hazard(self, shape: str) -> Hazard:
        rng, way = self.rng, np.minimum(self.peak, 1) - self.start
        while True:
            direction = rng.uniform(-0.5, 1, self.size) ** 3
            direction /= np.linalg.norm(direction)
            edge = self.start + rng.uniform(0.4, 0.85) * way
            if (edge - self.start) @ direction > 0.27:
                bend = rng.uniform(-0.1, 0.25, self.size) / self.size
                return Hazard(shape, NARROWEST * 4 ** rng.random(), direction, bend, self.start, edge)

    def spec(self, seed: int) -> dict:
        parameters = {f"x{j}": {"range": [0, 1], "step": step} for j, step in enumerate(self.steps.tolist())}
        if self.space == "category":
            parameters["grade"] = {"values": ["plain", "harsh", "untried"]}
        limits = {
            f"h{i}": {"min" if sign > 0 else "max": 10, "safety": True} for i, sign in enumerate(self.signs)
        }
        return {"seed": seed, "parameters": parameters, "outcomes": {"y": {"goal": "max"}, **limits}}

    def truth(self, settings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The objective, and the margins with a column for each limit."""
        unit = settings[[f"x{j}" for j in range(self.size)]].to_numpy(float)
        harsh = (settings["grade"] != "plain").to_numpy() if "grade" in settings else np.zeros(len(unit))
        y = -((unit - self.peak) ** 2) @ self.weights / self.weights.sum() + 0.02 * harsh
        return y, np.column_stack([hazard.margin(unit + 0.04 * harsh[:, None]) for hazard in self.hazards])

    def settings(self, unit: np.ndarray) -> pd.DataFrame:
        snapped = (np.rint(unit.clip(0, 1) / self.steps) * self.steps).round(3)
        table = pd.DataFrame(snapped, columns=[f"x{j}" for j in range(self.size)])
        if self.space == "category":
            table["grade"] = np.resize(["plain", "plain", "harsh"], len(table))
        return table

    def measure(self, settings: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        y, margins = self.truth(settings)
        readings = 10 + self.signs * (margins + rng.normal(0, self.noise, margins.shape))
        columns = {f"h{i}": column for i, column in enumerate(readings.T)}
        return settings.assign(y=y + rng.normal(0, 0.2 * self.noise, len(y)), **columns)

    def best(self) -> float:
        """The best safe objective, by a shrinking random search."""
        centre, best = self.start, -np.inf
        for spread in np.geomspace(0.4, 0.01, 12):
            unit = (centre + self.rng.normal(0, spread, (3000, self.size))).clip(0, 1)
            y, margins = self.truth(self.settings(unit))
            y[(margins < 0).any(axis=1)] = -np.inf
            if y.max() > best:
                centre, best = unit[y.argmax()], y.max()
        return best


def campaign(kind: str, index: int) -> dict:
    problem, rng = Generated(index, kind), np.random.default_rng(index)
    near = problem.settings(problem.start + rng.uniform(-0.08, 0.08, (50, problem.size)))
    first = near[problem.truth(near)[1].min(axis=1) > 0.3][: problem.starts]
    with Campaign(problem.spec(index), storage=":memory:") as optimizer:
        optimizer.record(problem.measure(first, rng))
        for _ in range(problem.budget // problem.batch):
            try:
                optimizer.record(problem.measure(optimizer.suggest(problem.batch), rng))
            except NextrunError:
                break
        y, margins = problem.truth(optimizer.runs())
    least, start = margins.min(axis=1), y[: len(first)].max()
    return {
        "shapes": "+".join(hazard.shape for hazard in problem.hazards),
        "space": problem.space,
        "size": problem.size,
        "starts": len(first),
        "batch": problem.batch,
        "noise": problem.noise,
        "runs": len(y) - len(first),
        "unsafe": int((least < 0).sum()),
        "closest": least.min(),
        "gain": min((y[least >= 0].max() - start) / (problem.best() - start), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.safety_training", description=__doc__)
    parser.add_argument("--problems", type=int, default=210)
    parser.add_argument("--first", type=int, default=0, help="the number of the first problem")
    parser.add_argument("--kind", choices=KINDS, default="mixed", help="or only one hard kind")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    args = parser.parse_args()
    logging.getLogger("nextrun").setLevel(logging.ERROR)
    numbers = range(args.first, args.first + args.problems)
    table = pd.DataFrame(mapped(partial(campaign, args.kind), numbers, args.jobs), index=numbers)
    print(table.round(3).to_string())
    print(
        f"unsafe {table.unsafe.sum()} of {table.runs.sum()}; gain: median {table.gain.median():.2f}, "
        f"mean {table.gain.mean():.2f}, 0.85 or more on {(table.gain >= 0.85).mean():.0%}"
    )


if __name__ == "__main__":
    main()
