"""Beliefs built straight from rows, and campaigns of every awkward shape."""

import numpy as np
import pandas as pd

from nextrun.loader import load_spec
from nextrun.planner import sample
from nextrun.readings import Readings
from nextrun.runs import Runs
from nextrun.surrogates import Surrogates

UNIT = {"range": [0, 1]}
MAX, MIN = {"goal": "max"}, {"goal": "min"}


def surrogates_of(parameters, outcomes, rows=(), **more):
    """Rows are a list of dicts or a dict of columns. They are done unless they have a status."""
    spec = load_spec({"parameters": parameters, "outcomes": outcomes, **more})
    table = pd.DataFrame(rows)
    table = table.reindex(columns=[*parameters, *(o.name for o in spec.outcomes), "status", "batch"])
    runs = Runs(
        number=np.arange(1, len(table) + 1),
        status=table["status"].astype(object).fillna("done").to_numpy(object),
        batch=table["batch"].fillna(0).to_numpy(int),
        settings={
            p.name: table[p.name].to_numpy(object if p.categorical else float) for p in spec.parameters
        },
        readings={o.name: Readings.of(table[o.name].to_numpy(float)) for o in spec.measured},
        just_cancelled=np.zeros(len(table), dtype=bool),
    )
    return Surrogates(spec, runs)


def simulated(parameters, outcomes, count, failing=0.0, pending=0, **more):
    """Runs at random allowed settings, in batches of four, with smooth outcomes between about 0 and 1."""
    rng = np.random.default_rng(0)
    empty = surrogates_of(parameters, outcomes, **more)
    points = sample(empty, count + pending, rng) if count + pending else empty.points
    unit, place = empty.space.axes.to_unit(points), np.arange(len(points))
    status = np.where(place >= count, "pending", np.where(unit[:, 0] > 1 - failing + 1e-9, "failed", "done"))
    rows = empty.space.settings(points) | {"status": status, "batch": place // 4 + 1}
    for outcome in empty.spec.measured:
        weights = 0.4 ** np.arange(len(parameters))
        values = 1 - (unit - rng.random(len(parameters))) ** 2 @ weights + rng.normal(0, 0.01, len(points))
        rows[outcome.name] = np.where(status == "done", values.round(3), np.nan)
    return surrogates_of(parameters, outcomes, rows, **more)


def cube(dimensions):
    return {f"x{i}": UNIT for i in range(dimensions)}


LEVELS = {"solvent": {"values": ["MeOH", "THF", "DMF", "water"]}, "base": {"values": ["KOH", "DBU", "none"]}}
LIMITED = {"y": MAX, "z": {"min": 0.6}}
PARTS = {name: {"range": [0, 100], "step": 0.5, "unit": "%"} for name in "abcd"}
WITH_CONTEXT = cube(2) | {"humidity": {"range": [20, 80], "context": True}}

SHAPES = {
    "no runs": lambda: simulated(cube(2), LIMITED, 0),
    "only pending": lambda: simulated(cube(2), LIMITED, 0, pending=4),
    "one run": lambda: simulated(cube(2), {"y": MAX, "z": MIN}, 1),
    "only failed": lambda: simulated(cube(2), {"y": MAX}, 6, failing=2),
    "only failed, with limits": lambda: simulated(cube(3), LIMITED, 6, failing=2),
    "nothing feasible": lambda: simulated(cube(2), {"y": MAX, "z": {"min": 5}}, 10),
    "only categories": lambda: simulated(LEVELS, LIMITED, 10),
    "one parameter": lambda: simulated(cube(1), LIMITED, 14, failing=0.1, rules=["not (0.3 < x0 < 0.5)"]),
    "200 parameters": lambda: simulated(cube(200), {"y": MAX}, 12),
    "three objectives": lambda: simulated(cube(3), {"y": MAX, "z": MIN, "w": {"goal": 0.7}}, 16, pending=3),
    "ten objectives": lambda: simulated(cube(3), {f"y{i}": MAX for i in range(10)}, 12),
    "candidates": lambda: simulated(
        cube(2), {"y": MAX}, 12, candidates=[{"x0": i / 40, "x1": i * 7 % 40 / 40} for i in range(40)]
    ),
    "rule": lambda: simulated(cube(2), LIMITED, 16, failing=0.2, pending=2, rules=["x0 + x1 <= 1.2"]),
    "mixture": lambda: simulated(PARTS, {"y": MAX}, 16, rules=["a + b + c + d == 100"]),
    "log, list and category": lambda: simulated(
        {"dose": {"range": [0.01, 10], "log": True}, "minutes": {"values": [5, 10, 30]}, **LEVELS},
        {"y": MAX, "cost": {"goal": "min", "formula": "3 * dose + minutes"}, "colour": {}},
        20,
    ),
    "context": lambda: simulated(WITH_CONTEXT, LIMITED, 20),
    "safety": lambda: simulated(cube(2), {"y": MAX, "z": {"min": 0.6, "safety": True}}, 16),
    "pca": lambda: simulated(cube(6), {"y": MAX}, 16, method={"search": "pca"}),
    "undefined formula": lambda: simulated(cube(2), {"y": MAX, "c": MIN | {"formula": "log(x0 - 0.3)"}}, 12),
    "no goal": lambda: simulated(cube(2), {"z": {"min": 0.6}}, 9),
    "constant": lambda: surrogates_of(cube(2), {"y": MAX}, {"x0": np.linspace(0, 1, 9), "x1": 0.5, "y": 0.0}),
    "one goal unmeasured": lambda: surrogates_of(
        cube(2), {"y": MAX, "z": MIN}, {"x0": np.linspace(0, 1, 9), "x1": 0.5, "y": np.arange(9.0)}
    ),
}
