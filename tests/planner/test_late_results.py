"""A goal or limit whose results come late holds nothing else up."""

import numpy as np
import pytest

from tests.planner.labs import MAX, MIN, UNIT, campaign, cube, hill, measured, notes, play, scattered

EARLIER = measured(scattered(cube(2), 8), hill)
LATE = {"shelf": {"max": 0.5}}


def advice(made):
    return " ".join(made.status().advice)


@pytest.mark.parametrize(
    "late",
    [
        LATE,
        {"shelf": MIN},
        {"shelf": MIN | {"weight": 3}},
        {"shelf": {}, "loss": {"formula": "shelf / (2 + y)", "max": 1}},
    ],
)
def test_the_goal_that_is_in_is_optimized(late):
    made = campaign(cube(2), late | {"y": MAX}, EARLIER)
    assert play(made, hill, 2, 2).y.max() > -0.002
    assert "no result yet for shelf, so these runs cannot take it into account" in notes(made.suggest())


def test_with_only_a_limit_in_runs_are_spread_within_it():
    runs = campaign(cube(2), {"shelf": MAX, "y": {"min": -0.15}}, EARLIER).suggest(6)
    assert (hill(runs)["y"] > -0.17).all()
    assert min(np.ptp(runs.x0), np.ptp(runs.x1)) > 0.3


def test_a_part_of_a_formula_is_not_enough_to_optimize_on():
    outcomes = {"y": {}, "shelf": {}, "merit": MAX | {"formula": "y - shelf"}}
    runs = campaign(cube(2), outcomes, EARLIER).suggest(8)
    assert "are spread out" in notes(runs)
    assert min(np.ptp(runs.x0), np.ptp(runs.x1)) > 0.6


def test_the_answer_names_the_run_that_it_waits_for():
    rows = {"x": [0.1, 0.3, 0.5, 0.7, 0.9], "y": [1, 2, 3, 4, 5], "colour": [1, 1, 1, 1, 9]}
    outcomes = {"y": MAX, "colour": {"max": 2}} | LATE
    for shelf, waits in [
        ([None] * 5, "shelf in run 4,"),
        ([0.1, 0.1, None, 0.9, None], "shelf in run 3,"),
        ([None, None, None, 0.1, None], None),
    ]:
        made = campaign({"x": UNIT}, outcomes, rows | {"shelf": shelf})
        for text in (advice(made), notes(made.best())):
            assert f"waits for {waits}" in text if waits else "waits for" not in text


def test_the_answer_does_not_wait_for_what_cannot_come():
    outcomes = {"y": MAX, "h": {"replicates": ["A", "B"]}, "scatter": {"formula": "sd(h)", "max": 2}}
    rows = {"x": [0.1, 0.5], "y": [1, 2], "A": [50, ">100"]}
    assert "waits for" not in advice(campaign({"x": UNIT}, outcomes, rows | {"B": [51, ">100"]}))
    assert "waits for scatter in run 2" in advice(campaign({"x": UNIT}, outcomes, rows | {"B": [51, None]}))
