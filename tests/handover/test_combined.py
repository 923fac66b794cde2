"""Each key of the operating point, with each other kind of campaign."""

import numpy as np
import pandas as pd
import pytest

UNIT = {"range": [0, 1]}
PLAIN = {"a": UNIT, "b": UNIT}
KINDS = {
    "category": {"parameters": PLAIN | {"c": {"values": ["p", "q"]}, "d": {"values": [5]}}},
    "mixture": {"parameters": PLAIN | {"c": UNIT | {"step": 0.01}}, "rules": ["a + b + c == 1"]},
    "curved equality": {"parameters": PLAIN | {"c": UNIT}, "rules": ["c == a * b"]},
    "at most one": {"parameters": PLAIN | {"c": UNIT}, "rules": ["a == 0 or c == 0"]},
    "only_if": {"parameters": PLAIN | {"c": {"range": [1, 2], "only_if": "a > 0.2", "tolerance": 0.1}}},
    "context": {"parameters": PLAIN | {"c": UNIT | {"context": True}}},
    "shared": {"parameters": PLAIN | {"c": UNIT | {"per_batch": True}}},
    "final": {
        "parameters": PLAIN | {"c": {"values": ["small", "large"], "final": "large", "run_cost": [1, 2]}}
    },
    "candidates": {"candidates": [{"a": a / 7, "b": b / 7} for a in range(8) for b in range(8)]},
}
CASES = [
    (kind, key)
    for kind in KINDS
    for key in ("aim", "tolerance and weight")
    if (kind, key) != ("candidates", "aim")
]


def process(x):
    return {"y": x.a - (x.b - 0.3) ** 2, "z": x.a + 0.5 * x.b}


@pytest.mark.parametrize(("kind", "key"), CASES)
def test_the_answer_is_allowed_meets_the_limit_and_is_confirmed(lab, kind, key):
    outcomes = {"y": {"goal": "max"}, "z": {"goal": "min", "max": 0.8}}
    document = {"parameters": PLAIN, "outcomes": outcomes} | KINDS[kind]
    if key == "aim":
        document["aim"] = "window"
    else:
        outcomes["y"]["weight"] = 4
        document["parameters"] = document["parameters"] | {"a": UNIT | {"tolerance": 0.03}}
    fixed = {"c": 0.5} if kind == "context" else None
    played = lab(document, process).play(7 if kind == "final" else 4, fixed=fixed)
    campaign = played.campaign
    answer = played.window(fixed)[["set_point"]].T if key == "aim" else campaign.best(fixed, model=True)[:1]
    assert process(answer)["z"].item() < 0.8 - 0.05
    runs = campaign.confirm(2, fixed=fixed)
    for table in (answer, runs):
        space = campaign.surrogates().space
        assert space.obeys_rules(space.points(table)).all()
        assert kind != "final" or (table.c == "large").all()
    assert "Confirmed" in played.record(runs).advice()


def test_with_everything_fixed_the_window_is_that_setting(lab):
    played = lab({"parameters": PLAIN, "outcomes": {"y": {}, "z": {"max": 0.8}}}, process).survey(12)
    assert np.all(played.window({"a": 0.2, "b": 0.2}) == 0.2)
    assert played.window({"a": 0.9, "b": 0.9}).empty


def test_in_safe_mode_the_robust_set_point_has_room_to_the_safety_limit(lab):
    parameters = {"a": UNIT | {"tolerance": 0.05}, "b": UNIT}
    played = lab(
        {"parameters": parameters, "outcomes": {"y": {"goal": "max"}, "z": {"max": 0.8, "safety": True}}},
        process,
    )
    played.record(pd.DataFrame({"a": [0.4, 0.45, 0.4, 0.35, 0.5], "b": [0.2, 0.2, 0.3, 0.25, 0.3]})).play(
        6, 2
    )
    assert process(played.campaign.confirm(1))["z"].item() == pytest.approx(0.8 - 2.4 * 0.05, abs=0.02)
