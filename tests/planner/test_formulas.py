"""Goals and limits that are formulas are planned on the models of their parts."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.planner.labs import MAX, MIN, UNIT, campaign, cube, measured, play, scattered

MATCH = {"a": {}, "b": {}, "off": MIN | {"formula": "sqrt((a - 1.5) ** 2 + (b - 0.4) ** 2)"}}


def process(runs):
    return {"a": np.exp(runs.x0) - 0.3 * runs.x1 * runs.x2, "b": runs.x1**2 + 0.3 * runs.x2, "heat": runs.x2}


def off(runs):
    parts = process(runs)
    return np.hypot(parts["a"] - 1.5, parts["b"] - 0.4)


EARLIER = measured(scattered(cube(3), 8), process)


def matching(parameters=None, heat=None, rows=EARLIER, **more):
    return campaign(cube(3) | (parameters or {}), MATCH | {"heat": heat or {}}, rows, **more)


def test_the_parts_find_a_match_that_the_distance_alone_does_not():
    plain = campaign(cube(3), {"off": MIN}, EARLIER[list(cube(3))].assign(off=off(EARLIER)))
    alone = play(plain, lambda runs: {"off": off(runs)}, 2, 2).off.min()
    assert off(play(matching(), process, 2, 2)).min() < min(0.01, alone / 3)


def test_every_run_of_a_batch_aims_at_the_match_and_pending_ones_are_not_copied():
    made = matching()
    runs = np.concatenate([made.suggest(2)[list(cube(3))] for _ in range(2)])
    assert pdist(runs).min() > 0.02
    assert off(made.runs().tail(4)).max() < off(EARLIER).median() / 2


@pytest.mark.parametrize(
    ("keys", "hottest"),
    [
        ({"rules": ["x2 <= 0.3"]}, 0.3),
        ({"heat": {"max": 0.3}}, 0.31),
        ({"heat": {"max": 0.95, "safety": True}}, 0.95),
        ({"heat": MIN}, 0.1),
        ({"parameters": {"x0": UNIT | {"tolerance": 0.01}}}, 1),
        ({"related": {"sister": measured(scattered(cube(3), 15, 1), process).to_dict("records")}}, 1),
    ],
    ids=["rule", "limit", "safe mode", "second goal", "tolerance", "head start"],
)
def test_a_match_is_found_beside(keys, hottest):
    runs = play(matching(**keys), process, 4, 3)
    assert off(runs[runs.heat <= hottest]).min() < 0.03


def test_a_match_is_found_beside_failures():
    def failing(runs):
        fails = runs.x2 > 0.6
        results = {name: values.mask(fails) for name, values in process(runs).items()}
        return results | {"status": np.where(fails, "failed", "done")}

    runs = play(matching(rows=measured(scattered(cube(3), 12), failing)), failing, 2, 3)
    assert (runs.status == "failed").sum() <= 1
    assert off(runs[runs.status == "done"]).min() < 0.03


def test_a_limit_on_a_formula_is_approached_from_its_parts():
    outcomes = {"a": MAX, "b": {}, "heat": {}, "load": {"formula": "a * (1 + b + x0)", "max": 2.5}}
    runs = play(campaign(cube(3), outcomes, EARLIER), process, 3, 2)
    assert runs.a[runs.a * (1 + runs.b + runs.x0) <= 2.5].max() > 1.6  # the most is 1.66


def test_a_batch_is_spent_where_the_formula_can_still_gain():
    """Only a short run can have a high rate, whatever the yield turns out to be elsewhere."""
    parameters = {"heat": {"range": [50, 150]}, "minutes": {"range": [1, 60]}}
    runs = scattered(parameters, 16)
    runs.loc[0] = 90, 1
    noise = np.random.default_rng(0).normal(0, 0.7, 16)
    runs["y"] = 82 - ((runs.heat - 110) / 12) ** 2 - ((runs.minutes - 28) / 9) ** 2 + noise
    batch = campaign(parameters, {"y": {}, "rate": MAX | {"formula": "y / minutes"}}, runs).suggest(3)
    assert batch.minutes.max() < 2
    assert np.ptp(batch.heat) > 10


def test_three_runs_are_enough_to_start_aiming():
    made = matching(rows=None)
    first = play(made, process, 1, 3)
    plain = campaign(cube(3), {"off": MIN}, first[list(cube(3))].assign(off=off(first)))
    assert off(made.suggest(3)).mean() < 0.7 * off(plain.suggest(3)).mean()


def test_yield_for_the_money_does_not_start_in_the_cheapest_corner():
    def reaction(runs):
        return {
            "y": 90 * np.tanh(3 * runs.x0) * np.exp(-4 * (runs.x1 - 0.6) ** 2),
            "waste": runs.x2 + runs.x3,
        }

    outcomes = {"y": {}, "waste": {}, "worth": MAX | {"formula": "y / (1 + x0 + 0.2 * waste)"}}
    runs = play(campaign(cube(5), outcomes), reaction, 2, 4).tail(4)[list(cube(5))]
    assert runs.isin([0, 1]).to_numpy().mean() < 0.3
