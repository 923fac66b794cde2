"""What each key takes, and which combinations are refused."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nextrun import NextrunError
from nextrun.capacity import MAX_OBJECTIVES, MAX_PARAMETERS, MAX_RULES

RANGE, LEVELS = {"range": [0, 10]}, {"values": ["x", "y"]}
TWO_GOALS = {"y": {"goal": "max"}, "z": {"goal": "min"}}


def refusal(make_spec, *arguments, **keys):
    with pytest.raises(NextrunError) as error:
        make_spec(*arguments, **keys)
    return {fault.field: fault.message for fault in error.value.faults}


@pytest.mark.parametrize(
    ("entry", "key", "message"),
    [
        ({"rnage": [0, 1]}, "rnage", "Did you mean 'range'?"),
        ({"min": 0}, "min", "Did you mean 'range'?"),
        ({"levels": [0, 1]}, "levels", "Did you mean 'values'?"),
        ({}, "range", "range = [low, high]"),
        ({"values": []}, "values", "a list such as"),
        ({**RANGE, "values": []}, "values", "not both"),
        ({"range": [0, 5, 10]}, "range", "decimals with a point"),
        ({"range": [0, float("inf")]}, "range", "two numbers"),
        ({"range": [5, 1]}, "range", "[1, 5]"),
        ({"range": [5, 5]}, "range", "values = [5]"),
        ({"range": [0, 1e308]}, "range", "too large"),
        ({**RANGE, **LEVELS}, "values", "not both"),
        ({**RANGE, "step": 0}, "step", "above"),
        ({**RANGE, "step": 20}, "step", "width, 10"),
        ({**RANGE, "step": "1"}, "step", "without quotes"),
        ({**RANGE, "log": True}, "log", "cannot reach 0"),
        ({**RANGE, "step": 2, "max_change": 1}, "max_change", "never move"),
        ({**RANGE, "context": True, "per_batch": True}, "per_batch", "observed"),
        ({**RANGE, "context": True, "max_change": 1}, "max_change", "observed"),
        ({**RANGE, "earlier": "none"}, "earlier", "a number"),
        ({**RANGE, "unit": "h", "convert": {"h": 60}}, "convert", "today's unit"),
        ({**RANGE, "descriptors": [{"a": 1, "b": 2}]}, "descriptors", "categories"),
        ({"values": [1, 2], "step": 1}, "step", "belongs to a range"),
        ({"values": [0, 5, 1, 5]}, "values", "more than once"),
        ({"values": ["19", 19]}, "values", "more than once"),
        ({"values": [True, False]}, "values", '"yes", "no"'),
        ({"values": ["x", float("nan")]}, "values", "a list of"),
        ({"values": ["x", " "]}, "values", "empty"),
        ({"values": [1, 10**400]}, "values", "too large"),
        ({"values": [0, 1], "log": True}, "log", "cannot reach 0"),
        ({**LEVELS, "log": True}, "log", "needs numbers"),
        ({**LEVELS, "max_change": 1}, "max_change", "needs numbers"),
    ],
)
def test_a_bad_parameter_is_named_with_the_fix(make_spec, entry, key, message):
    assert message in refusal(make_spec, {"a": entry})[f"parameters.a.{key}"]


@pytest.mark.parametrize(
    ("entry", "key", "message"),
    [
        ({"goal": "maximize"}, "goal", "Did you mean 'max'?"),
        ({"goal": True}, "goal", "target number"),
        ({"target": 7}, "target", "Did you mean 'goal'?"),
        ({"max": True}, "max", 'goal = "max"'),
        ({"min": 2, "max": 1}, "min", "Swap"),
        ({"goal": 7, "max": 5}, "goal", "outside"),
        ({"goal": "max", "noise": -1}, "noise", "negative"),
        ({"goal": "max", "safety": True}, "safety", "needs a limit"),
        ({"max": 1, "safety": True, "formula": "a"}, "safety", "under rules"),
        ({"max": 1, "noise": 1, "formula": "a"}, "noise", "worked out"),
        ({"max": 1, "formula": "2 * y"}, "formula", "circle"),
        ({"max": 1, "formula": "2"}, "formula", "does not depend"),
        ({"max": 1, "columns": "a"}, "columns", "already means 'a'"),
    ],
)
def test_a_bad_outcome_is_named_with_the_fix(make_spec, entry, key, message):
    assert message in refusal(make_spec, None, {"y": entry})[f"outcomes.y.{key}"]


@pytest.mark.parametrize(
    ("keys", "field", "message"),
    [
        ({"constraints": []}, "constraints", "Did you mean 'rules'?"),
        ({"seed": -1}, "seed", "whole number"),
        ({"rules": ["a < 3", "1 < 2"]}, "rules.2", "does not depend"),
        ({"parameters": {"a": [0, 1]}}, "parameters.a", "range = [50, 150]"),
        ({"parameters": {"Run": RANGE}}, "parameters.Run", "own tables"),
        ({"parameters": {"y_sd": RANGE}}, "parameters.y_sd", "own tables"),
        ({"parameters": {"y": RANGE}}, "parameters.y", "both a parameter and an outcome"),
        ({"parameters": {"a ": RANGE}}, "parameters.a ", "space"),
        ({"parameters": {"a": {**RANGE, "context": True}}}, "parameters", "nothing is left"),
        ({"parameters": {n: {**RANGE, "was": "c"} for n in "ab"}}, "parameters.b.was", "only one"),
        ({"outcomes": {"y": {}}}, "outcomes", "good run"),
        ({"method": {"search": "turbo"}}, "method.search", "'trust_region'"),
        ({"method": {"safety_sigmas": 0}}, "method.safety_sigmas", "above 0"),
        ({"method": {"acquisition": "ei"}, "outcomes": TWO_GOALS}, "method.acquisition", '"ehvi"'),
        ({"method": {"acquisition": "ieci"}, "outcomes": TWO_GOALS}, "method.acquisition", "one objective"),
        ({"method": {"acquisition": "ucb"}, "outcomes": TWO_GOALS}, "method.acquisition", '"weighted_sum"'),
        ({"method": {"search": "pca"}, "candidates": [{"a": 1}]}, "method.search", "candidates"),
        (
            {"method": {"search": "random_embedding"}, "parameters": {"a": LEVELS}},
            "method.search",
            "no range",
        ),
        ({"sheet": {"other_levels": {"a": ["z"]}}}, "sheet.other_levels", "not a category"),
        ({"sheet": {"decimal": ";"}}, "sheet.decimal", '","'),
        ({"candidates": "missing.csv"}, "candidates", "missing.csv"),
        ({"candidates": [{"a": 11}]}, "candidates", "what 'a' allows"),
        ({"candidates": [{"a": 1}], "rules": ["a < 5", "a > 2"]}, "candidates", "rows.\n    a > 2"),
    ],
)
def test_what_makes_no_sense_is_refused(make_spec, keys, field, message):
    assert message in refusal(make_spec, **keys)[field]


@pytest.mark.parametrize("section", ["", "parameters.a.", "outcomes.y.", "method.", "sheet."])
def test_every_key_is_documented_and_says_what_it_takes(make_spec, section):
    def fault(key):
        document = {"parameters": {"a": dict(RANGE)}, "outcomes": {"y": {"goal": "max"}}}
        table = document
        for name in section.split(".")[:-1]:
            table = table.setdefault(name, {})
        table[key] = 1j
        return refusal(make_spec, **document)[section + key]

    manual = (Path(__file__).parents[2] / "docs/campaign-file.md").read_text(encoding="utf-8")
    for key in re.search(r"The keys here are (.*)\.", fault("zzz"))[1].split(", "):
        assert key == "descriptors" or fault(key).startswith("It must be")
        assert f"`{key}`" in manual or f"`[{key}]`" in manual


def test_all_mistakes_come_at_once(make_spec):
    faults = refusal(make_spec, {"a": {"range": [1]}, "b": {}}, {"y": {"goal": "up"}}, method={"x": 1})
    assert list(faults) == ["parameters.a.range", "parameters.b.range", "outcomes.y.goal", "method.x"]


@pytest.mark.parametrize("search", ["full", "trust_region", "pca", "random_embedding"])
@pytest.mark.parametrize("acquisition", ["ei", "ehvi", "parego", "weighted_sum", "ucb", "ieci"])
def test_methods_combine(make_spec, acquisition, search):
    outcomes = {"y": {"goal": 7}, "wall": {"max": 1, "safety": True}}
    method = {"acquisition": acquisition, "search": search, "failures": "forest"}
    spec = make_spec({"T": RANGE, "t": LEVELS}, outcomes, method=method, rules="t == 'x' or T < 3")
    assert (spec.method.acquisition, spec.method.search, len(spec.rules)) == (acquisition, search, 1)


def test_limits_need_no_objective(make_spec):
    spec = make_spec(None, {"y": {"min": 1}})
    assert (len(spec.objectives), len(spec.limits)) == (0, 1)


def test_the_stated_limits(make_spec):
    parameters = {f"x{i}": RANGE for i in range(MAX_PARAMETERS)}
    goals = {f"y{i}": {"goal": "min"} for i in range(MAX_OBJECTIVES)}
    assert len(make_spec(parameters, goals, rules=["x0 < 5"] * MAX_RULES).rules) == MAX_RULES
    for keys in (
        {"parameters": {**parameters, "more": RANGE}},
        {"outcomes": {**goals, "more": {"goal": 1}}},
        {"rules": ["a < 5"] * (MAX_RULES + 1)},
        {"candidates": pd.DataFrame({"a": np.zeros(1_000_001)})},
    ):
        with pytest.raises(NextrunError, match="limit of"):
            make_spec(**keys)


def test_a_dict_may_hold_what_python_users_have(make_spec, tmp_path):
    (tmp_path / "d.csv").write_text("level,mass\n8-1,3\n19,4\n")
    parameters = {
        "a": {"range": np.array([0.1, 0.7], dtype=np.float32), "log": np.True_, "step": None},
        "b": {"values": range(3, 0, -1), "was": "beta", "convert": {"h": 60, "°C": (1, 273.15)}},
        "c": {"values": pd.Series(["8-1", 19]), "descriptors": tmp_path / "d.csv"},
        "d": {"values": {"y", "x"}, "descriptors": pd.DataFrame({"d": ["x", "y"], "mass": [1, 2]})},
    }
    spec = make_spec(parameters, seed=np.int64(3))
    a, b, c, d = spec.parameters
    assert (a.range, a.log, b.values, c.values, d.values) == (
        (0.1, 0.7),
        True,
        (1, 2, 3),
        ("8-1", "19"),
        ("x", "y"),
    )
    assert (b.was, b.convert) == (("beta",), {"h": (60, 0), "°C": (1, 273.15)})
    assert (spec.descriptors["c"].tolist(), spec.descriptors["d"].tolist()) == ([[3], [4]], [[1], [2]])
    assert json.loads(json.dumps(spec.document)) == spec.document
    assert "descriptors" in parameters["d"]


def test_candidates_are_distinct_unrounded_and_within_todays_space(make_spec):
    parameters = {
        "a": {**RANGE, "step": 1},
        "b": {"values": [0.3, 1]},
        "c": LEVELS,
        "h": {**RANGE, "context": True},
    }
    rows = [(2.5, 1, "y"), (2.5, 1, "y"), (0, 0.1 + 0.2, "x"), (11, 1, "x"), (1, 2, "x"), (1, 1, "dropped")]
    table = pd.DataFrame(rows, columns=["a", "b", "c"])
    spec = make_spec(parameters, candidates=table, sheet={"other_levels": {"c": ["dropped"]}})
    np.testing.assert_allclose(spec.candidates, [[2.5, 1, 1, np.nan], [0, 0.3, 0, np.nan]])
    assert not spec.parameters[0].integer
