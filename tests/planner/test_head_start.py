"""Related runs, a guess and a formula: they help when right, and are dropped when wrong."""

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign
from nextrun.analysis.transfer_diagnostics import constants_of, diagnostics
from nextrun.surrogates import Surrogates

BEST = {"a": 0.8, "b": 0.2, "c": 0.75}
BOX = {name: {"range": [0, 1]} for name in BEST}
HIGH = {"y": {"goal": "max"}}


def hill(runs):
    return 100 / (1 + 4 * sum((runs[name] - best) ** 2 for name, best in BEST.items()))


def earlier(count=40, seed=0, response=hill):
    rng = np.random.default_rng(seed)
    runs = pd.DataFrame(rng.random((count, 3)).round(3), columns=list(BEST))
    return runs.assign(y=response(runs) + 0.5 * rng.standard_normal(count))


def campaign(parameters=BOX, outcomes=HIGH, **more):
    return Campaign({"parameters": parameters, "outcomes": outcomes, "seed": 0, **more}, storage=":memory:")


def play(ours, batches, size=4, response=hill, fixed=None):
    for _ in range(batches):
        runs = ours.suggest(size, fixed=fixed)
        ours.record(runs.assign(y=response(runs)))
    return ours.runs()


def surrogates(ours) -> Surrogates:
    return ours._state.surrogates(ours._state.view())


def verdicts(ours):
    return {each.name: each.verdict for each in diagnostics(surrogates(ours))}


@pytest.mark.parametrize("factor, offset", [(1, 0), (0.001, 5), (1e4, -3e5)])
def test_the_first_run_is_at_a_relatives_best_whatever_its_scale(factor, offset):
    old = earlier()
    first = campaign(related={"old": old.assign(y=factor * old.y + offset)}).suggest(4)
    assert hill(first)[0] > 90
    assert hill(first).min() < 70  # one tests the relative


def test_each_relative_is_followed_reversed_or_ignored():
    noise = earlier(seed=3).assign(y=np.random.default_rng(9).normal(size=40))
    related = {"like": earlier(), "also": earlier(seed=1), "noise": noise}
    ours = campaign(related=related | {"opposite": earlier(seed=2, response=lambda x: -hill(x))})
    assert set(verdicts(ours).values()) == {"untested"}
    assert play(ours, 3).y.max() > 97
    assert verdicts(ours) == {
        "like": "followed",
        "also": "followed",
        "noise": "ignored",
        "opposite": "reversed",
    }


def two_hills(runs):
    other = {"a": 0.25, "b": 0.7, "c": 0.3}
    return np.maximum(0.7 * hill(runs), 100 / (1 + 12 * sum((runs[n] - at) ** 2 for n, at in other.items())))


@pytest.mark.parametrize("goal", ["y", "formula"])
def test_a_relatives_peak_does_not_hide_a_higher_one(goal):
    outcomes = HIGH if goal == "y" else {"y": {}, "loss": {"formula": "100 - y", "goal": "min"}}
    related = {f"old{i}": earlier(seed=i, response=lambda x: 0.7 * hill(x)) for i in range(2)}
    runs = play(campaign(outcomes=outcomes, related=related), 7, response=two_hills)
    assert runs.y[:4].max() > 65
    assert runs.y.max() > 90


def test_a_reading_that_surprises_only_a_relative_is_not_suspected():
    related = {f"old{i}": earlier(seed=i, response=lambda x: 0.7 * hill(x)) for i in range(2)}
    ours = campaign(related=related)
    for _ in range(4):
        play(ours, 1, response=two_hills)
        assert not len(ours.status().findings)


def test_a_lone_relative_that_is_upside_down_is_soon_reversed():
    ours = campaign(related={"old": earlier(response=lambda x: 100 - hill(x))})
    assert play(ours, 3).y.max() > 90
    assert verdicts(ours) == {"old": "reversed"}


def test_one_poor_reading_where_a_relative_did_best_sends_the_next_run_to_the_centre():
    def second_run(response):
        return play(campaign(related={"old": earlier()}), 2, 1, response)[list(BEST)].iloc[1]

    assert hill(second_run(hill)) > 70
    assert second_run(lambda x: hill(1 - x[list(BEST)])).between(0.35, 0.65).all()


def test_a_relative_may_lack_a_parameter_and_have_other_levels():
    levels = {"p": 0, "q": 30, "theirs": 60}
    old = earlier(60).assign(ligand=list(levels) * 20)
    old = old.assign(y=old.y + old.ligand.map(levels))
    more = {"ligand": {"values": ["p", "q"]}, "time": {"range": [1, 100], "log": True}}
    first = campaign(BOX | more, related={"old": old}).suggest(3)
    assert first.ligand[0] == "q"
    assert hill(first)[0] > 85
    assert first.time.nunique() > 1


def test_first_runs_keep_away_from_where_a_relatives_failed():
    old = earlier(80)
    old = old.assign(y=old.y.where(old.a < 0.55), status=np.where(old.a < 0.55, "done", "failed"))
    assert campaign(related={"old": old}).suggest(4).a.max() < 0.6


def test_a_relatives_limit_and_second_goal_steer_the_first_runs():
    old = earlier(60).assign(waste=lambda x: 10 * x.a, speed=lambda x: x.b)
    outcomes = HIGH | {"speed": {"goal": "max"}, "waste": {"max": 4}}
    first = campaign(outcomes=outcomes, related={"old": old}, rules=["c <= 0.7"]).suggest(3)
    assert first.a.between(0.2, 0.45).all()
    assert first.c.between(0.5, 0.7).all()
    assert first.b.min() > 0.4


def test_a_relative_says_nothing_of_safety():
    outcomes = HIGH | {"heat": {"max": 10, "safety": True}}
    start = pd.DataFrame([{"a": 0.2, "b": 0.5, "c": 0.5, "y": 30, "heat": 5}])
    alone, helped = (
        campaign(outcomes=outcomes),
        campaign(outcomes=outcomes, related={"old": earlier().assign(heat=lambda x: x.a)}),
    )
    for ours in (alone, helped):
        ours.record(start)
    columns = ["heat_predicted", "heat_sd"]
    pd.testing.assert_frame_equal(
        alone.predict(earlier()[list(BEST)])[columns], helped.predict(earlier()[list(BEST)])[columns]
    )
    assert helped.suggest(2).a.max() < 0.4


@pytest.mark.parametrize("outcome", [{"goal": "max"}, {"goal": "min", "max": 5}, {"goal": 50}, {"min": 90}])
def test_the_first_run_is_the_guess(outcome):
    parameters = BOX | {
        "a": {"range": [0, 1], "guess": 0.77},
        "base": {"values": ["p", "q", "r"], "guess": "r"},
    }
    first = campaign(parameters, {"y": outcome}).suggest(4)
    assert (first.a[0], first.base[0]) == (0.77, "r")


def test_a_near_guess_saves_runs_and_a_far_one_is_left():
    def guessing(**guess):
        return campaign({name: BOX[name] | {"guess": value} for name, value in guess.items()})

    assert play(guessing(a=0.7, b=0.3, c=0.85), 4).y.max() > 96
    assert play(guessing(a=0.1, b=0.9, c=0.1), 6).y.max() > 95


KINETICS = {"y": {"goal": "max", "expect": "top * (1 - exp(-k * a)) * exp(-2 * a * b)"}}
CONSTANTS = {"constants": {"top": [50, 150], "k": [0.5, 50]}}


def kinetics(runs):
    return 80 * (1 - np.exp(-7 * runs.a)) * np.exp(-2 * runs.a * runs.b)


def test_the_constants_of_a_formula_are_found_within_their_intervals():
    held = []
    for seed in range(10):
        ours = campaign(outcomes={"y": KINETICS["y"] | CONSTANTS})
        assert [each[2:] for each in constants_of(surrogates(ours), "y")] == [(50, 150), (0.5, 50)]
        ours.record(earlier(14, seed, kinetics))
        for constant, true in zip(constants_of(surrogates(ours), "y"), (80, 7), strict=True):
            assert constant.value == pytest.approx(true, rel=0.1)
            assert constant.high - constant.low < 0.4 * true
            held.append(constant.low < true < constant.high)
    assert np.mean(held) >= 0.8
    assert verdicts(ours) == {"formula": "followed"}


def test_a_formula_predicts_far_from_the_runs_and_what_it_misses_is_learnt():
    def response(runs):
        return kinetics(runs) + 15 * runs.c

    errors, elsewhere = [], earlier(200, 5, response)
    for outcomes in (HIGH, {"y": KINETICS["y"] | CONSTANTS}):
        ours = campaign(outcomes=outcomes)
        ours.record(earlier(12, 1, response))
        errors.append((ours.predict(elsewhere[list(BEST)]).y_predicted - elsewhere.y).abs().mean())
    assert errors[1] < errors[0] / 2


def test_a_formula_sees_levels_and_a_wrong_one_is_ignored():
    def expect(runs):
        return (runs.base == "q") * 50 + 20 * np.sin(9 * runs.a)

    ours = campaign(BOX | {"base": {"values": ["p", "q", "r"]}}, {"y": {"goal": "max", "expect": expect}})
    assert play(ours, 6).base[0] == "q"
    assert ours.runs().y.max() > 90
    assert verdicts(ours) == {"formula": "ignored"}


LOTS = BOX | {"lot": {"values": ["old", "older", "new"], "context": True}}


def lots(response):
    ours = campaign(LOTS)
    ours.record(
        pd.concat([earlier(40, i, response).assign(lot=lot) for i, lot in enumerate(["old", "older"])])
    )
    return ours


def test_a_new_level_of_a_context_starts_from_the_others():
    assert hill(lots(hill).suggest(2, fixed={"lot": "new"}))[0] > 90


def test_a_level_that_behaves_otherwise_is_not_outvoted():
    ours = lots(lambda x: 100 - hill(x))
    runs = play(ours, 3, fixed={"lot": "new"})
    assert runs.y[runs.lot == "new"].max() > 90
    new, old = ours.predict(pd.DataFrame([BEST | {"lot": lot} for lot in ("new", "old")])).y_predicted
    assert new > 85
    assert old < 15


def scaled(costs, **more):
    scale = {"values": list(costs), "final": list(costs)[-1], "run_cost": list(costs.values())}
    return campaign(BOX | {"scale": scale}, **more)


def spend(ours, costs, budget, cheap, size=1):
    spent, final = 0, list(costs)[-1]
    while spent < budget:
        runs = ours.suggest(size)
        ours.record(runs.assign(y=np.where(runs.scale == final, hill(runs), cheap(runs))))
        spent += runs.scale.map(costs).sum()
    runs = ours.runs()
    assert not runs.duplicated([*BEST, "scale"]).any()
    return runs[runs.scale == final], runs[runs.scale != final]


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(
    "costs", [{"bench": 1, "pilot": 10}, {"vial": 1, "bench": 3, "pilot": 20}, {1: 1, 50: 10}]
)
def test_cheap_runs_find_the_place_for_final_ones(costs, size):
    ours = scaled(costs)
    finals, cheap = spend(ours, costs, 7 * max(costs.values()), lambda x: 0.8 * hill(x) + 5 * x.b, size)
    assert finals.y.max() > 93
    assert len(finals) >= 3
    assert set(cheap.scale) == set(list(costs)[:-1])


def test_a_cheap_level_that_tells_nothing_is_given_up():
    costs, rng = {"bench": 1, "pilot": 10}, np.random.default_rng(0)
    finals, cheap = spend(scaled(costs), costs, 200, lambda x: rng.normal(size=len(x)))
    assert len(cheap) <= 25
    assert finals.y.max() > 90


def test_a_cheap_level_that_misleads_is_left_after_the_first_final_run():
    costs = {"bench": 1, "pilot": 10}
    finals, cheap = spend(scaled(costs), costs, 40, lambda x: hill(1 - x[list(BEST)]))
    assert cheap.run.max() < finals.run.min()
    assert finals.y.iloc[1] > finals.y.iloc[0] + 10


def test_final_runs_are_not_put_off_however_cheap_the_others():
    ours = scaled({"model": 1e-6, "pilot": 1})
    for _ in range(8):  # nothing is recorded, as when many workers ask at once
        ours.suggest(4)
    assert "pilot" in set(ours.runs().scale)


def test_the_level_can_be_fixed():
    ours = scaled({"bench": 1, "pilot": 10})
    assert list(ours.suggest(2, fixed={"scale": "pilot"}).scale) == ["pilot"] * 2
    assert list(ours.suggest(2).scale) == ["bench"] * 2
