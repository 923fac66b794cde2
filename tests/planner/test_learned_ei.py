"""The learnt correction to expected improvement: where it applies, and what it must not depend on."""

import numpy as np
import pandas as pd
import pytest

from nextrun import tuning
from nextrun.acquisition.learned_ei import fitted_network
from tests.planner.labs import MAX, UNIT, campaign, cube, hill, measured, play, rows_of, scattered

EARLIER = measured(scattered(cube(2), 12), hill)
PLAIN = {"acquisition": "ei"}


def same_as_plain(parameters, rows, outcomes=None, **more):
    auto, plain = (campaign(parameters, outcomes, rows, method=method, **more) for method in ({}, PLAIN))
    return rows_of(auto.suggest(6), parameters) == rows_of(plain.suggest(6), parameters)


def test_auto_is_corrected_and_ei_is_not():
    assert not same_as_plain(cube(2), EARLIER)


@pytest.mark.parametrize(
    "unlike",
    [
        {"rows": pd.concat([EARLIER, pd.DataFrame([{"x0": 0.1, "x1": 0.9, "status": "failed"}])])},
        {"rows": measured(scattered(cube(2), tuning.LEARNED_RUNS + 1), hill)},
        {"outcomes": {"y": {"goal": -0.1}}},
        {"parameters": {"x0": UNIT | {"per_batch": True}, "x1": UNIT}},
        {"parameters": {"x0": {"range": [0, 0.4]}, "x1": UNIT}},
        {"parameters": {name: {"values": [i / 20 for i in range(21)]} for name in cube(2)}},
    ],
    ids=[
        "a failed run",
        "a long campaign",
        "a target",
        "a shared setting",
        "the best run out of range",
        "a grid",
    ],
)
def test_one_correction_covers_every_kind_of_campaign(unlike):
    assert not same_as_plain(**{"parameters": cube(2), "rows": EARLIER} | unlike)


def test_whoever_asks_for_repeats_gets_plain_improvement():
    assert same_as_plain(cube(2), EARLIER, repeats=True)


def test_no_input_takes_the_network_beyond_what_it_has_seen():
    network, rng = fitted_network(), np.random.default_rng(0)
    points, state = (rng.choice([-1, 1], ends.shape[1]) for ends in network[:2])
    assert network(1e30 * points[None], 1e30 * state) == pytest.approx(
        network(1e3 * points[None], 1e3 * state)
    )


def test_a_batch_longer_than_those_simulated_has_distinct_runs():
    assert len(set(rows_of(campaign(cube(2), rows=EARLIER).suggest(20), cube(2)))) == 20


def test_fewer_settings_go_to_the_edges_than_with_plain_improvement():
    def on_edges(method):
        made = [campaign(cube(4), seed=seed, method=method) for seed in range(6)]
        runs = pd.concat(play(one, hill, 6, n=2) for one in made)
        return runs[list(cube(4))].isin([0, 1]).to_numpy().mean()

    assert on_edges({}) < 0.8 * on_edges(PLAIN)


def test_an_outcome_that_is_only_kept_changes_nothing():
    extra = campaign(cube(2), {"colour": {}, "y": MAX}, EARLIER.assign(colour=np.arange(12.0)))
    assert rows_of(extra.suggest(2), cube(2)) == rows_of(campaign(cube(2), rows=EARLIER).suggest(2), cube(2))
