"""The keys `guess`, `final`, `run_cost`, `expect` and `constants`."""

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError

X = {"range": [1, 10]}
SCALE = {"values": ["bench", "pilot"], "final": "pilot", "run_cost": [1, 10]}
GOAL = {"goal": "max"}


def campaign(parameters=None, y=GOAL, outcomes=None, **top):
    document = {"parameters": {"x": X} | (parameters or {}), "outcomes": {"y": y} | (outcomes or {})}
    return Campaign(document | top, ":memory:")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (X | {"guess": 11}, "guess: 11 is outside 1 to 10"),
        (X | {"guess": "5"}, "guess: The parameter is a number"),
        (X | {"guess": [2, 3]}, "guess: It must be a number, or a level"),
        (X | {"guess": 5, "context": True}, "guess: A context parameter is observed"),
        ({"values": ["MeOH", "THF"], "guess": "thf"}, "Did you mean 'THF'"),
        (X | {"final": 10, "run_cost": [1, 2]}, "list"),
        (SCALE | {"final": "pilto"}, "Did you mean 'pilot'"),
        (SCALE | {"final": None}, "add final"),
        (SCALE | {"run_cost": None}, "Say what a run costs"),
        (SCALE | {"run_cost": [1, 2, 3]}, "one number for each of values"),
        (SCALE | {"run_cost": {"bench": 1, "plant": 9}}, "one cost for each level: bench, pilot"),
        (SCALE | {"run_cost": [0, 10]}, "above 0"),
        (SCALE | {"run_cost": [10, 1]}, "No level may cost more than the final one"),
        (SCALE | {"context": True}, "a context is not chosen"),
        (SCALE | {"guess": "pilot"}, "nothing to guess"),
    ],
)
def test_a_parameter_that_makes_no_sense_is_refused(entry, message):
    with pytest.raises(NextrunError, match=rf"parameters\.p\..*{message}|parameters\.p\.{message}"):
        campaign({"p": entry})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parameters": {"a": SCALE, "b": SCALE}}, "'a' already tells cheap runs from final ones"),
        ({"parameters": {"x": SCALE}}, "Add a parameter to vary"),
        ({"parameters": {"a": SCALE}, "y": {"max": 1, "safety": True}}, "cheap run cannot show"),
        ({"y": {"max": 1, "safety": True, "expect": "x"}}, "Only readings can show what is safe"),
        ({"y": GOAL | {"formula": "x", "expect": "x"}}, "A formula is exact"),
        ({"y": GOAL | {"constants": {"k": [0, 1]}}}, "Add expect"),
        ({"y": GOAL | {"expect": "k * x"}}, r"(?s)'k' is not a parameter.*constants = \{"),
        ({"y": GOAL | {"expect": "x", "constants": {"k": [0, 1]}}}, "does not use the constant 'k'"),
        ({"y": GOAL | {"expect": "k", "constants": {"k": [0, 1]}}}, "does not depend on any parameter"),
        ({"y": GOAL | {"expect": "x", "constants": {"x": [0, 1]}}}, "another name"),
        ({"y": GOAL | {"expect": "k * x", "constants": {"k": [2, 1]}}}, r"comes first: \[1, 2\]"),
        ({"y": GOAL | {"expect": "k * x", "constants": {"k": 2}}}, "a range for each name"),
        ({"y": GOAL | {"expect": "log(-x)"}}, "no number at any setting"),
        ({"y": GOAL | {"expect": lambda table: table["z"]}}, r"KeyError\('z'\).*columns x,"),
        ({"y": GOAL | {"expect": lambda table: [1, 2]}}, "one number for each row"),
        ({"related": ["old.csv"]}, r"a section \[related\]"),
        ({"related": {"old": 3}}, r"related\.old: It must be a file's name"),
        ({"related": {"seed": 3}}, "Move 'seed' to the top"),
    ],
)
def test_what_does_not_combine_is_refused_with_the_reason(changes, message):
    with pytest.raises(NextrunError, match=message):
        campaign(**changes)


@pytest.mark.parametrize("costs", [[50, 1, 5], {"100": 50, 1: 1, 10.0: 5}])
def test_each_cost_stays_with_its_level_when_numbers_are_put_in_order(costs):
    scale = campaign({"litres": {"values": [100, 1, 10], "final": 100, "run_cost": costs}}).spec.fidelity
    assert scale.cost(np.array([1.0, 10, 100])).tolist() == [1, 5, 50]


@pytest.mark.parametrize(
    "expect",
    [
        "k * x + (solvent == 'THF')",
        lambda table: table.k * table.x + (table.solvent == "THF"),
        lambda table, k: k * table.x + (table.solvent == "THF"),
    ],
)
def test_a_formula_and_a_function_expect_the_same(expect):
    y = GOAL | {"expect": expect, "constants": {"k": (0, 5)}}
    expectation = campaign({"solvent": {"values": ["MeOH", "THF"]}}, y).spec.expectations["y"]
    assert expectation.evaluate(np.array([[2.0, 0], [4, 1]]), np.array([3.0])).tolist() == [6, 13]


def test_every_candidate_can_be_run_at_every_level():
    screen = campaign({"scale": SCALE}, candidates=pd.DataFrame({"x": [2, 3, 7]}))
    for level in SCALE["values"]:
        assert sorted(screen.suggest(3, {"scale": level})["x"]) == [2, 3, 7]
