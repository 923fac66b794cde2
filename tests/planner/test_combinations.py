"""Every method with rules, categories, batches, failures and safety."""

import itertools

import numpy as np
import pandas as pd
import pytest

from nextrun.planner import safe_set
from tests.planner.labs import MAX, MIN, UNIT, campaign, measured, notes, rows_of

FEATURES = [
    "rule",
    "steps",
    "shared",
    "max_change",
    "context",
    "failures",
    "safety",
    "limit",
    "target",
    "cost",
]
SEVERAL_OBJECTIVES = ["auto", "ehvi", "parego", "weighted_sum"]
ACQUISITIONS = [*SEVERAL_OBJECTIVES, "ei", "ucb", "ieci"]
SEARCHES = ["full", "trust_region", "pca", "random_embedding"]
START = pd.DataFrame(
    {
        "a": [0.2, 0.3, 0.25, 0.35, 0.3, 0.2],
        "b": [0.3, 0.2, 0.25, 0.3, 0.35, 0.2],
        "c": [0.3, 0.35, 0.2, 0.25, 0.3, 0.3],
        "base": ["KOH", "DBU"] * 3,
    }
)


def build(features, acquisition, **method):
    def only(feature, keys):
        return keys if feature in features else {}

    parameters = {
        "a": UNIT | only("steps", {"step": 0.05}) | only("shared", {"per_batch": True}),
        "b": UNIT | only("steps", {"step": 0.025}) | only("max_change", {"max_change": 0.2}),
        "c": UNIT | only("context", {"context": True}),
        "base": {"values": ["KOH", "DBU", "TEA"]},
    }
    outcomes = {"y": {"goal": 0.9} if "target" in features else MAX}
    outcomes["heat"] = only("limit", {"max": 1}) | only("safety", {"max": 1, "safety": True})
    outcomes["waste"] = MIN if acquisition in SEVERAL_OBJECTIVES else {}
    outcomes |= only("cost", {"cost": {"formula": "a + 2 * b", "max": 1.5}})
    rules = ["a - b <= 0.15", "not (base == 'DBU' and b > 0.4)"] if "rule" in features else []
    return campaign(parameters, outcomes, rules=rules, method={"acquisition": acquisition, **method})


def process(runs):
    return {
        "y": runs.a + runs.b - runs.c**2,
        "waste": runs.b**2 + (runs.base == "KOH"),
        "heat": runs.a + runs.b,
    }


def check(runs, before, features):
    names = list(START)
    taken = before[before.status == "pending"] if {"safety", "max_change"} <= features else before
    assert len(set(rows_of(runs, names)) - set(rows_of(taken, names))) == len(runs)  # a plant may hold
    assert runs[["a", "b", "c"]].stack().between(0, 1).all()
    holds = {
        "rule": ((runs.a - runs.b).round(9) <= 0.15) & ~((runs.base == "DBU") & (runs.b > 0.4)),
        "steps": (runs.a * 20).round(9) % 1 == 0,
        "shared": runs.a == runs.a.max(),
        "max_change": (runs.b - before.b.iloc[-1]).abs().round(9) <= 0.2,
        "context": runs.c == 0.28,
        "safety": (runs.a + runs.b < 1) & (runs.base != "TEA"),
        "cost": (runs.a + 2 * runs.b).round(9) <= 1.5,
    }
    assert [feature for feature in features if not np.all(holds.get(feature, True))] == []


@pytest.mark.parametrize(("seed", "methods"), list(enumerate(itertools.product(ACQUISITIONS, SEARCHES))))
def test_methods_combine(seed, methods):
    rng = np.random.default_rng(seed)
    features, n = {feature for feature in FEATURES if rng.random() < 0.55}, int(rng.integers(1, 4))
    made = build(features, methods[0], search=methods[1], failures=str(rng.choice(["gp", "forest"])))
    made.record(measured(START, process))
    if "failures" in features:
        made.record([{"a": 0.9, "b": 0.3, "c": 0.3, "base": "KOH", "status": "failed"}])
    for _ in range(2):
        surrogates, before = made.surrogates(), made.runs()
        runs = made.suggest(n, fixed={"c": 0.28} if "context" in features else None)
        assert len(runs) == n or ("safety" in features and "safe settings for only" in notes(runs))
        check(runs, before, features)
        assert safe_set(surrogates, surrogates.space.points(runs)).all()
        made.record(measured(runs[1:] if n > 1 else runs, process))
