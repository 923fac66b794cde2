"""Safety readings that could make a setting seem safer than it is."""

import numpy as np
import pandas as pd
import pytest

from nextrun.errors import NothingToSuggest
from nextrun.safety import SafeSet
from tests.planner.labs import MAX, UNIT, campaign, cube, scattered

WALL = {"y": MAX, "wall": {"max": 100, "safety": True}}


def test_a_reading_that_looks_too_safe_opens_no_new_ground():
    x = np.append(np.linspace(0.1, 0.5, 11), 0.7)
    wall = 60 + 70 * x + np.random.default_rng(0).normal(0, 0.2, 12)
    wall[-1] /= 10
    made = campaign({"x": UNIT}, WALL, pd.DataFrame({"x": x, "y": x, "wall": wall}))
    assert not SafeSet(made.surrogates())(np.linspace(0.6, 1, 81)[:, None]).any()
    with pytest.raises(NothingToSuggest, match="reading of run 12 looks too good"):
        made.suggest()


def test_a_setting_whose_repeat_failed_over_the_limit_is_not_the_best():
    rows = pd.DataFrame({"x": [0.1, 0.2, 0.3, 0.3], "y": [1, 2, 3, None], "wall": [50, 60, 70, 120]})
    made = campaign({"x": UNIT}, WALL, rows.assign(status=["done"] * 3 + ["failed"]))
    assert made.best().run.tolist() == [2]


def test_the_chance_of_a_safe_run_counts_its_worst_replicate():
    rows = scattered(cube(2), 12).assign(y=1.0, a=lambda r: 70 + 20 * r.x0, b=lambda r: r.a + 16)
    made = campaign(cube(2), WALL | {"wall": WALL["wall"] | {"replicates": ["a", "b"]}}, rows)
    (row,) = made.predict(pd.DataFrame({"x0": [0.9], "x1": [0.5]})).itertuples()
    assert row.wall_predicted < 100
    assert row.wall_margin < 0
    assert row.p_feasible < 0.1


def test_drift_is_seen_in_an_undated_log_that_looks_sorted():
    x = np.tile([0.2, 0.3, 0.4], 8)
    wall = 50 + 20 * x + np.arange(24) + np.random.default_rng(0).normal(0, 0.2, 24)
    made = campaign({"x": UNIT}, WALL, pd.DataFrame({"x": x, "y": np.arange(24), "wall": wall}))
    assert "drifting toward a safety limit" in " ".join(made.status().advice)


def test_a_few_runs_among_many_parameters_show_no_safe_direction():
    x = np.full((5, 8), 0.3)
    x[:, 1] += np.linspace(0, 0.1, 5)
    rows = pd.DataFrame(x, columns=list(cube(8))).assign(y=x[:, 1], wall=30 + 100 * x[:, 1])
    surrogates = campaign(cube(8), WALL, rows).surrogates()
    short, lengths = SafeSet(surrogates).bounds[0].short_steps, np.linspace(0, 0.3, 301)[:, None]
    uphill, sideways = (
        short(surrogates.space.features(x[-1] + lengths * np.eye(8)[j]))[:, -1].sum() for j in (1, 2)
    )
    assert 0 < sideways <= uphill


def test_replicates_off_both_ends_of_the_scale_make_a_run_unsafe():
    rows = scattered(cube(2), 6).assign(y=1.0, a=lambda r: 50 + r.x0, b=lambda r: r.a + 1).astype(object)
    rows.loc[5, ["a", "b"]] = "<60", ">200"
    made = campaign(cube(2), WALL | {"wall": WALL["wall"] | {"replicates": ["a", "b"]}}, rows)
    assert "broken in run 6" in made.status().next_step
    assert made.predict(rows.loc[[5], ["x0", "x1"]]).p_feasible.iloc[0] < 0.6
