"""Safe mode on a plant that cannot stop, with a feed that wanders and fouling that nobody reports."""

import numpy as np
import pandas as pd
import pytest

from nextrun.errors import NothingToSuggest
from nextrun.planner import safe_set
from nextrun.safety import safety_warnings
from tests.planner.labs import MAX, campaign, cube, measured, notes, play

OUTCOMES = {"y": MAX, "wall": {"max": 100, "safety": True}}
FEED = {"feed": {"range": [0, 10], "context": True}}


def process(runs, fouling=0):
    return {"y": runs.heat, "wall": 30 + runs.heat + 4 * runs.feed + fouling}


def plant(heats, feeds, fouling=0, max_change=4):
    rows = measured(pd.DataFrame({"heat": heats, "feed": feeds}), lambda runs: process(runs, fouling))
    rows["wall"] += np.random.default_rng(0).normal(0, 0.2, len(rows))
    heat = {"range": [0, 100], "step": 0.5, "max_change": max_change}
    return campaign({"heat": heat} | FEED, OUTCOMES, rows)


def near_the_limit():
    """At heat = 48, the wall reads 98 at a feed of 5."""
    return plant([30, 34, 38, 42, 40, 44, 46, 44, 47, 48], [5, 6, 4.5, 6.2, 5.4, 6, 5.1, 4.6, 5.3, 5])


def test_it_follows_a_fouling_plant_and_a_wandering_feed():
    made, rng, feed, walls = plant([30, 34, 28, 32, 31], [4, 5, 6, 5.5, 5]), np.random.default_rng(1), 5, []
    for day in range(30):
        feed = round(5 + 0.8 * (feed - 5) + 0.3 * rng.normal(), 2)
        run = measured(made.suggest(fixed={"feed": feed}), lambda runs, day=day: process(runs, day / 2))
        made.record(run.assign(wall=run.wall + 0.2 * rng.normal()))
        walls.append(run.wall[0])
    assert max(walls) < 100
    assert np.mean(walls[10:]) > 92
    assert "drifting toward a safety limit" in safety_warnings(made.surrogates())[0]


def test_it_travels_along_the_limit_that_it_has_met():
    def ridge(runs):
        return {"y": runs.heat + 0.45 * runs.flow, "wall": 40 + runs.heat + 0.2 * runs.flow}

    setting = {"range": [0, 100], "step": 0.5, "max_change": 5}
    start = pd.DataFrame({"heat": [36, 44, 40, 38, 41], "flow": [20, 16, 25, 17, 21]})
    runs = play(campaign({"heat": setting, "flow": setting}, OUTCOMES, measured(start, ridge)), ridge, 24)
    assert runs.wall.max() < 100
    assert runs.flow.max() > 45  # the best run of each day stops at 30


def test_a_drift_needs_no_repeat_and_is_counted_only_toward_the_limit():
    heats, feeds = 40 + np.random.default_rng(2).uniform(-4, 4, 20).round(1), np.linspace(4.7, 5.3, 20)
    feeds = np.random.default_rng(3).permutation(feeds)
    line = np.column_stack([np.arange(30, 70, 0.5), np.full(80, 5)])
    worse, steady, better = (plant(heats, feeds, np.linspace(0, end, 20) + start) for start, end in
                             [(0, 6), (0, 0), (6, -6)])  # fmt: skip
    assert worse.predict([{"heat": 40, "feed": 5}]).wall_margin[0] == pytest.approx(4, abs=0.6)
    assert better.predict([{"heat": 40, "feed": 5}]).wall_margin[0] < 10.3
    assert safety_warnings(better.surrogates()) == []
    worse, steady, better = (safe_set(made.surrogates(), line) for made in (worse, steady, better))
    assert worse.sum() < steady.sum()
    assert better.any()
    assert not (better & ~steady).any()


def test_settings_that_are_no_longer_safe_get_the_way_back():
    made = near_the_limit()
    runs = made.suggest(3, fixed={"feed": 6.2})
    assert runs.heat.tolist() == [44]
    assert "no longer safe at feed = 6.2: wall is expected at 102" in notes(runs)
    assert "This run is the way back" in notes(runs)
    assert "one run at a time" in notes(runs)


def test_the_way_back_says_where_it_is_not_enough_and_is_not_to_be_cancelled():
    made = near_the_limit()
    made.record([{"heat": 48, "feed": 7, "y": 48, "wall": 106}])
    runs = made.suggest(fixed={"feed": 7})
    assert runs.heat[0] == 44
    assert "may not be enough" in notes(runs)
    assert "Cancel" not in " ".join(safety_warnings(made.surrogates()))


def test_a_refusal_says_whether_holding_is_safe():
    made = plant([8, 4, 7, 1, 4, 0, 3, 0], [4, 6, 7, 5, 8, 6.5, 8.2, 8.5], fouling=34)
    with pytest.raises(NothingToSuggest, match=r"no longer safe at feed = 9.*no safer move"):
        made.suggest(fixed={"feed": 9})
    with pytest.raises(NothingToSuggest, match=r"cannot show the present settings to be safe at feed = 2"):
        plant([30, 34, 28, 32, 31], [4, 5, 6, 5.5, 5], max_change=None).suggest(fixed={"feed": 2})
    coarse = {"heat": {"values": [30, 90], "max_change": 60}}
    made = campaign(coarse, OUTCOMES, [{"heat": 30, "y": 30, "wall": 60}], rules=["heat <= 50"])
    made.suggest()
    assert "Holding the present settings is safe" in notes(made.suggest())


def test_holding_the_best_setting_is_an_ordinary_suggestion():
    made = plant([96, 92, 98, 97, 100], [5] * 5, fouling=-80)
    assert play(made, lambda runs: process(runs, -80), 3, fixed={"feed": 5}).heat.tolist() == [100] * 3


def test_more_room_is_kept_where_the_way_back_is_slow():
    heats, feeds = [30, 34, 38, 42, 40, 44, 46, 44, 47, 42], [5, 6, 4.5, 6.2, 5.4, 6, 5.1, 4.6, 5.3, 5]
    line = np.column_stack([np.arange(30, 60, 0.5), np.full(60, 5)])
    slow, quick = (line[safe_set(plant(heats, feeds, 0, most).surrogates(), line), 0] for most in (1, 40))
    assert slow.max() < 40 < 45 < quick.max()


def test_best_and_status_name_only_what_is_safe_at_the_context():
    made = near_the_limit()
    assert made.best(fixed={"feed": 5}).heat.tolist() == [48]
    best = made.best(fixed={"feed": 5.9})
    assert best.heat.tolist() in ([46], [44])
    assert "Left out as no longer safe today at feed = 5.9" in notes(best)
    assert made.status(fixed={"feed": 5.9}).best.heat.tolist() == best.heat.tolist()
    assert (process(made.best(fixed={"feed": 5.9}, model=True))["wall"] < 100).all()
    assert "No setting today at feed = 9" in notes(made.best(fixed={"feed": 9}, model=True))


def test_best_leaves_out_what_drift_has_made_unsafe():
    heats = np.array([30, 40, 48, 44, 36, 42, 38, 41, 37, 39, 35, 38])
    made = plant(heats, [5] * 12, fouling=np.linspace(0, 9, 12))
    assert made.best().heat[0] + 59 < 100


def test_bounds_that_pull_a_derived_outcome_both_ways_certify_nothing():
    rise = {"formula": "outlet - inlet", "max": 100, "safety": True}
    rows = [{"x0": 0.2, "x1": 0.2, "y": 1, "inlet": ">20", "outlet": ">60"}]
    made = campaign(cube(2), {"y": MAX, "inlet": {}, "outlet": {}, "rise": rise}, rows)
    with pytest.raises(NothingToSuggest, match="there is none"):
        made.suggest()
