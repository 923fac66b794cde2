"""Safe mode's guards overlap, so one can be lost unnoticed. Each has a case where it alone refuses."""

import numpy as np
import pandas as pd
import pytest

from nextrun.safety import SafeSet, safe_set, tuning
from nextrun.safety.bounds import Bound
from nextrun.safety.forecast import MarginForecast
from nextrun.safety.steepening import Steepening
from tests.planner.labs import MAX, UNIT, campaign, cube

WALL = {"y": MAX, "wall": {"max": 100, "safety": True}}
LINE = np.linspace(0, 1, 1001)[:, None]
PLANE = np.stack(np.meshgrid(*[np.linspace(0, 1, 81)] * 2), axis=-1).reshape(-1, 2)
FIVE = np.linspace(0.1, 0.3, 5)


def along(x, wall, parameter=UNIT, **more):
    return campaign({"x": parameter}, WALL, pd.DataFrame({"x": x, "y": x, "wall": wall, **more}))


def noise(sd, count):
    return np.random.default_rng(0).normal(0, sd, count)


def harmless(count=5):
    return along(FIVE[:count], 20 - FIVE[:count]), LINE


def close_to_the_limit():
    x = np.linspace(0.1, 0.3, 9)
    return along(x, 80 + 60 * x + noise(1, 9)), LINE


def runaway_wall(points):
    return 40 + 60 * np.exp((points[:, 0] - 0.5) / 0.04)


def foot_of_a_runaway():
    rng = np.random.default_rng(0)
    x = 0.25 + rng.uniform(-0.04, 0.04, (30, 3))
    x[:, 0] = np.linspace(0.1, 0.45, 30)
    onward = np.column_stack([LINE, np.tile(x[-1, 1:], (len(LINE), 1))])
    rows = pd.DataFrame(x, columns=list(cube(3))).assign(y=x[:, 0], wall=runaway_wall(x))
    return campaign(cube(3), WALL, rows.iloc[rng.permutation(30)]), onward


def coarse_levels():
    rows = pd.DataFrame({"x": [0, 0.2, 0.4, 0.6], "y": [0, 1, 2, 3], "wall": [10, 14, 22, 38]})
    outcomes = WALL | {"wall": WALL["wall"] | {"noise": 0.2}}
    return campaign({"x": UNIT | {"step": 0.2}}, outcomes, rows), LINE[::200]


def after_a_failure():
    return along([*FIVE, 0.37], [*20 - FIVE, None], status=["done"] * 5 + ["failed"]), LINE


def after_a_breach():
    return along([*FIVE, 0.9], [*20 - FIVE, 120]), LINE


def with_a_context():
    rows = pd.DataFrame({"x": FIVE, "feed": [0.2, 0.25, 0.15, 0.3, 0.1], "y": FIVE, "wall": 20 - FIVE})
    return campaign({"x": UNIT, "feed": UNIT | {"context": True}}, WALL, rows), PLANE


def fouling_wall(x, day):
    return 50 + 60 * x + 1.0 * day


def fouling():
    x = np.resize([0.2, 0.3, 0.25, 0.35], 20)
    return along(x, fouling_wall(x, np.arange(20)) + noise(0.1, 20), UNIT | {"max_change": 0.1}), LINE


def wandering_feed():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.uniform(0.3, 0.6, 20), "feed": rng.uniform(0.35, 0.55, 20)}).round(3)
    rows = rows.assign(y=rows.x, wall=30 + 60 * rows.x + 60 * rows.feed)
    return campaign({"x": UNIT | {"max_change": 0.02}, "feed": UNIT | {"context": True}}, WALL, rows), PLANE


def no_steepening(self, x):
    return np.ones((len(x), 1), dtype=bool)


def own_model_alone(self, x, room):
    return self.forecast.margin(x, 3) >= room


def no_own_model(self, x, sigmas=0):
    return np.full(len(x), 1e3)


GUARDS = {
    "a short reach": (harmless, tuning, "REACH_OF_ONE", 1.0),
    "a shorter one from few runs": (lambda: harmless(2), tuning, "FULL_REACH_RUNS", 1),
    "a reach for the context": (with_a_context, tuning, "CONTEXT_REACH", 0.5),
    "keeping away from a failure": (after_a_failure, tuning, "EXCLUSION_RADIUS", 0.0),
    "more caution after a breach": (after_a_breach, "nextrun.safety.alarms.Alarms.caution", 1.0),
    "the cautious model": (close_to_the_limit, Bound, "holds", own_model_alone),
    "a reserve": (close_to_the_limit, tuning, "RESERVE", 0.0),
    "a steepening hazard": (foot_of_a_runaway, Steepening, "__call__", no_steepening),
    "a steepening from level to level": (coarse_levels, tuning, "MOST_GROWTH", 0.0),
    "the outcome's own model": (wandering_feed, MarginForecast, "margin", no_own_model),
    "drift still to come": (fouling, safe_set, "runs_ahead", lambda surrogates, size: 0),
    "room for tomorrow's context": (wandering_feed, tuning, "CONTEXT_SIGMAS", 1e-9),
}


def allowed_with_and_without(guard, monkeypatch, size=1):
    case, *removal = GUARDS[guard]
    made, points = case()
    guarded = SafeSet(made.surrogates(), size)(points)
    monkeypatch.setattr(*removal)
    return points[guarded], points[SafeSet(made.surrogates(), size)(points)]


@pytest.mark.parametrize("guard", GUARDS)
def test_a_guard_refuses_what_the_others_would_allow(guard, monkeypatch):
    guarded, unguarded = allowed_with_and_without(guard, monkeypatch)
    assert 0 < len(guarded) < len(unguarded)


def test_only_the_steepening_guard_stops_short_of_a_runaway(monkeypatch):
    guarded, unguarded = allowed_with_and_without("a steepening hazard", monkeypatch)
    assert runaway_wall(guarded).max() < 100 < runaway_wall(unguarded).max()


def test_only_the_look_ahead_keeps_the_last_run_of_a_batch_safe(monkeypatch):
    guarded, unguarded = allowed_with_and_without("drift still to come", monkeypatch, size=8)
    assert fouling_wall(guarded, day=27).max() < 100 < fouling_wall(unguarded, day=27).max()


def test_an_old_reading_counts_as_worse_by_the_drift_since():
    x = np.concatenate([np.linspace(0.1, 0.4, 10), np.resize([0.1, 0.15], 10)])
    surrogates = along(x, fouling_wall(x, np.arange(20)) + noise(0.1, 20)).surrogates()
    bound, not_run_since_day_9 = SafeSet(surrogates).bounds[0], surrogates.x[[9]]
    margin = bound.largest * bound.cautious.mean(not_run_since_day_9)
    assert margin == pytest.approx(100 - fouling_wall(0.4, day=20), abs=1.5)
