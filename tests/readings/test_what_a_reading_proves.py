"""Limits, safety, ranking and "latest" all go by one account of the readings."""

import numpy as np
import pandas as pd
import pytest

from nextrun.errors import NextrunError
from nextrun.readings import Readings
from tests.planner.labs import MAX, MIN, campaign

T = {"T": {"range": [50, 150]}}
DATED = {"sheet": {"date": "made"}}


def days_back(count):
    return [f"2024-06-{30 - day}" for day in range(count)]


@pytest.mark.parametrize(
    ("value", "side", "meets"),
    [(5, 0, True), (5.1, 0, False), (4, -1, True), (5, -1, True), (6, -1, None), (4, 1, None), (5, 1, False)],
)
def test_a_bound_meets_or_misses_a_limit_only_where_it_proves_that(value, side, meets):
    margin = Readings.of(np.array([float(value)]), np.array([side])).margin(-np.inf, 5)[0]
    assert (None if np.isnan(margin) else bool(margin >= 0)) is meets


@pytest.mark.parametrize("last", [(112, 160), ("<100", ">200")])
def test_one_unsafe_replicate_makes_its_run_unsafe(last):
    walls = pd.DataFrame([(100, 102), (108, 110), (116, 118), (124, 126), last], columns=["W1", "W2"])
    wall = {"max": 150, "safety": True, "replicates": ["W1", "W2"]}
    made = campaign(T, {"y": MAX, "wall": wall}, walls.assign(T=[80, 84, 88, 92, 96], y=range(5)))
    assert "A safety limit was broken in run 5" in " ".join(made.status().advice)
    assert made.best()["T"].tolist() == [92]
    assert made.suggest(3)["T"].max() < 96


def test_max_change_starts_from_the_latest_date():
    settings = np.arange(120, 80, -5)
    rows = {"T": settings, "y": settings / 2, "w": settings, "made": days_back(8)}
    outcomes = {"y": MAX, "w": {"max": 200, "safety": True}}
    made = campaign({"T": T["T"] | {"max_change": 5}}, outcomes, rows, **DATED)
    assert 115 <= made.suggest()["T"][0] <= 125


def test_the_present_context_is_that_of_the_latest_date():
    feeds, settings = np.array([9, 8, 8.5, 7, 6, 5, 4, 1]), np.array([90, 60, 140, 70, 120, 100, 55, 130])
    rows = {"T": settings, "feed": feeds, "y": settings / 2 + feeds, "made": days_back(8)}
    made = campaign(T | {"feed": {"range": [0, 10], "context": True}}, {"y": MAX}, rows, **DATED)
    assert made.best(model=True).feed[0] == 9


def test_a_confirmation_keeps_to_max_change_from_a_run_at_another_scale():
    scale = {"values": ["bench", "pilot"], "final": "pilot", "run_cost": [1, 10]}
    rows = {"T": [56, 58, 60, 62, 140], "scale": ["pilot"] * 4 + ["bench"], "y": [6, 8, 10, 12, 30]}
    made = campaign({"T": T["T"] | {"max_change": 5}, "scale": scale}, rows=rows)
    with pytest.raises(NextrunError, match="max_change"):
        made.confirm(1, run=4)


def test_a_bound_beats_a_measurement_only_where_it_proves_that():
    rows = pd.DataFrame({"T": [60, 70, 90, 140], "y": [20, 30, 45, "<50"]})
    assert campaign(T, rows=rows).best()["T"].tolist() == [90]
    assert campaign(T, rows=rows.replace("<50", ">50")).best()["T"].tolist() == [140]


def test_bounds_that_prove_nothing_are_not_on_the_front():
    rows = {"T": [50, 70, 90, 140], "y": [29, 41, 45, "<50"], "e": [5, 7, 9, ">1"]}
    assert sorted(campaign(T, {"y": MAX, "e": MIN}, rows).best()["T"]) == [50, 70, 90]


def test_a_formula_of_a_bound_is_an_interval():
    off = {"formula": "abs(a - 3)", "max": 1.5, "safety": True}
    rows = {"T": [60, 64, 68], "y": [1, 2, 3], "a": [2.5, 2.6, ">2.7"]}
    made = campaign(T, {"y": MAX, "a": {}, "off": off}, rows)
    assert made.surrogates().readings("off").ends[2].tolist() == [0, np.inf]
    assert made.best()["T"].tolist() == [64]
    assert "not known to have kept its max" in " ".join(made.status().advice)


FORMULAS = [
    "a * b",
    "a / b",
    "abs(a - b)",
    "(a - 1)^2 - b",
    "min(a, b) + max(a, 2)",
    "exp(-a) + sqrt(abs(b))",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formulas_interval_holds_every_value_that_the_bounds_allow(formula):
    rng, count = np.random.default_rng(0), 60
    truth = pd.DataFrame(rng.uniform(-3, 3, (count, 2)).round(2), columns=["a", "b"]).assign(T=100)
    written = truth.copy()
    for name in "ab":
        sides = zip(truth[name], rng.integers(3, size=count), rng.uniform(0.01, 2, count), strict=True)
        written[name] = [[x, f"<{x + gap}", f">{x - gap}"][side] for x, side, gap in sides]
    outcomes = {"a": {"possible": [-9, 9]}, "b": {"possible": [-9, 9]}, "f": {"formula": formula} | MAX}
    low, high = campaign(T, outcomes, written).surrogates().readings("f").ends.T
    true = campaign(T, outcomes, truth).runs().f
    assert ((low <= true + 1e-9) & (true <= high + 1e-9)).all()
    assert np.isfinite(high - low).mean() > 0.5
