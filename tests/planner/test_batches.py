"""Which settings a batch may have."""

import itertools

import numpy as np
import pandas as pd
import pytest

from nextrun import NextrunError
from tests.planner.labs import (
    MAX,
    MIN,
    UNIT,
    campaign,
    cube,
    hill,
    measured,
    notes,
    play,
    rows_of,
    scattered,
)

SMALL = {"x0": {"values": [0, 0.5, 1]}, "x1": UNIT | {"step": 0.5}}
EARLIER = measured(scattered(cube(2), 10), hill)
TABLE = [{"x0": i / 10, "x1": i * 3 % 10 / 10} for i in range(9)]


@pytest.mark.parametrize("n", [0, -1, 1.5, "2", True, None, 1537])
def test_a_bad_count_is_refused(n):
    with pytest.raises(NextrunError, match=r"whole number|limit of 1,536"):
        campaign(cube(2)).suggest(n)


@pytest.mark.parametrize(
    ("parameters", "more", "size"),
    [
        (SMALL, {}, 9),
        (SMALL, {"rules": ["x0 + x1 <= 1.5"]}, 8),
        (cube(2), {"candidates": TABLE}, 9),
        (cube(2), {"candidates": TABLE, "rules": ["x0 > 0"]}, 8),
        (dict.fromkeys(cube(2), UNIT | {"step": 0.01}), {"rules": ["x0 + x1 <= 0.03"]}, 10),
        (dict.fromkeys(cube(7), UNIT | {"step": 0.01}), {"rules": [" + ".join(cube(7)) + " <= 0.01"]}, 8),
    ],
    ids=["small", "rule", "candidates", "candidates and rule", "large", "too large to list"],
)
def test_a_finite_space_gives_each_setting_once_and_then_says_so(parameters, more, size):
    made = campaign(parameters, **more)
    play(made, hill, 1, n=4)
    made.record(made.suggest().assign(status="failed"))
    made.suggest()
    rest = made.suggest(20)
    assert f"Only {size - 6} runs of the 20" in notes(rest)
    assert len(set(rows_of(made.runs(), parameters))) == len(made.runs()) == size
    nothing = made.suggest()
    assert nothing.empty
    assert "Nothing is left" in notes(nothing)
    assert "repeats = true" in notes(nothing)


def test_the_last_few_of_thousands_of_settings_are_found():
    parameters = dict.fromkeys(cube(2), UNIT | {"step": 0.02})
    grid = pd.DataFrame(itertools.product(np.arange(51) / 50, repeat=2), columns=["x0", "x1"])
    left = grid.sample(3, random_state=0)
    runs = campaign(parameters, rows=measured(grid.drop(left.index), hill)).suggest(5)
    assert set(rows_of(runs, parameters)) == set(rows_of(left, parameters))


def test_a_range_with_no_step_is_not_used_up_by_a_narrow_rule_or_a_small_max_change():
    wide = {"range": [0, 1000]}
    runs = campaign({"x0": wide}, rules=["2.1 < x0 < 4.2"]).suggest(6)
    assert runs.x0[runs.x0.between(2.1, 4.2, inclusive="neither")].nunique() == 6
    runs = campaign({"x0": wide | {"max_change": 0.2}}, rows=[{"x0": 500.5, "y": 1}]).suggest(2)
    assert runs.x0[runs.x0.between(500.3, 500.7)].nunique() == 2


@pytest.mark.parametrize("rows", [None, EARLIER], ids=["design", "model"])
def test_a_large_batch_has_no_setting_twice(rows):
    parameters = dict.fromkeys(cube(2), UNIT | {"step": 0.01})
    runs = campaign(parameters, rows=rows, method={"acquisition": "ucb"}).suggest(130)
    assert len(set(rows_of(runs, parameters))) == 130


def test_a_best_corner_is_not_suggested_twice():
    runs = play(campaign(cube(2)), lambda runs: {"y": runs.x0 + runs.x1}, 6, n=3)
    assert len(set(rows_of(runs, cube(2)))) == 18
    assert runs.y.max() == 2


def test_repeats_return_to_the_best_setting():
    made = campaign(SMALL, repeats=True)
    play(made, hill, 1, n=9)
    assert rows_of(made.suggest(), SMALL) == [(0.5, 0.5)]
    assert len(set(rows_of(made.suggest(8), SMALL)) - {(0.5, 0.5)}) == 8
    assert len(made.suggest(12)) == 12


@pytest.mark.parametrize("rows", [None, EARLIER], ids=["design", "model"])
def test_a_cancelled_setting_is_not_suggested_again_at_once(rows):
    made = campaign(cube(2), rows=rows)
    first = made.suggest()
    made.cancel(*first.run)
    assert (made.suggest()[["x0", "x1"]] - first[["x0", "x1"]]).abs().max(axis=None) >= 0.02


def test_a_cancelled_setting_comes_back_later():
    made = campaign(SMALL)
    first = made.suggest()
    made.cancel(*first.run)
    assert "just cancelled (run 1," in notes(made.suggest(9))
    assert rows_of(made.suggest(), SMALL) == rows_of(first, SMALL)


def test_cancelling_a_large_batch_leaves_room_on_one_range():
    made = campaign(cube(1))
    made.cancel(*made.suggest(50).run)
    assert len(made.suggest(5)) == 5


def test_a_cancelled_run_teaches_nothing():
    outcomes, earlier = {"y": MAX, "z": MIN}, EARLIER.assign(z=EARLIER.x0)
    clean, marred = campaign(cube(2), outcomes, earlier), campaign(cube(2), outcomes, earlier)
    marred.record([{"x0": 0.95, "x1": 0.95, "y": 50, "z": -50}])
    marred.cancel(11)
    assert rows_of(marred.suggest(3), cube(2)) == rows_of(clean.suggest(3), cube(2))


@pytest.mark.parametrize("more", [{}, {"candidates": TABLE}], ids=["ranges", "candidates"])
def test_rules_that_leave_nothing_are_named(more):
    with pytest.raises(NextrunError, match=r"rules.*\n +x0 > 0.6\n +x0 < 0.4"):
        campaign(cube(2), rules=["x0 > 0.6", "x1 <= 1", "x0 < 0.4"], **more).suggest()


def test_a_fixed_value_that_leaves_nothing_is_named():
    with pytest.raises(NextrunError, match=r"x0 = 0.9:\n +x0 \+ x1 <= 0.5"):
        campaign(cube(2), rules=["x0 + x1 <= 0.5"]).suggest(fixed={"x0": 0.9})
    with pytest.raises(NextrunError, match=r"No candidate has x0 = 0\.55"):
        campaign(cube(2), candidates=TABLE).suggest(fixed={"x0": 0.55})
    with pytest.raises(NextrunError, match=r"No candidate with x0 = 0.5 meets this rule:\n +x1 < 0.4"):
        campaign(cube(2), candidates=TABLE, rules=["x0 > 0", "x1 < 0.4"]).suggest(fixed={"x0": 0.5})


def test_a_tight_limit_on_a_formula_is_met_and_an_impossible_one_is_named():
    total = {"formula": " + ".join(cube(8))}
    runs = campaign(cube(8), {"y": MAX, "cost": total | {"max": 0.3}}).suggest(4)
    assert len(runs) == 4
    assert runs[list(cube(8))].sum(axis=1).max() <= 0.3 + 1e-12
    with pytest.raises(NextrunError, match=r"x7\) >= 9"):
        campaign(cube(8), {"y": MAX, "cost": total | {"min": 9}}).suggest()


@pytest.mark.parametrize("kind", [UNIT, UNIT | {"step": 0.05}, {"range": [0.01, 1], "log": True}])
def test_max_change_holds_from_the_last_run_and_within_a_batch(kind):
    made = campaign(
        {"x0": kind | {"max_change": 0.1}, "x1": UNIT}, rows=[{"x0": 0.05, "x1": 0.5, "y": -0.46}]
    )
    for _ in range(10):
        last = made.runs().x0.iloc[-1]
        assert np.ptp([last, *play(made, hill, 1, n=2).x0]) <= 0.1 + 1e-12
    assert made.runs().x0.max() > 0.4


def test_max_change_counts_from_a_pending_run_and_not_from_a_cancelled_one():
    made = campaign({"x0": UNIT | {"max_change": 0.1}, "x1": UNIT}, rows=[{"x0": 0.0, "x1": 0.5, "y": 1}])
    made.record([{"x0": 0.9, "x1": 0.5, "y": 1}])
    made.cancel(2)
    assert made.suggest(fixed={"x0": 0.1}).x0[0] == 0.1
    assert made.suggest(fixed={"x0": 0.2}).x0[0] == 0.2
    with pytest.raises(NextrunError, match=r"Run 4 had x0 = 0.2, and 0.5 is not within max_change = 0.1"):
        made.suggest(fixed={"x0": 0.5})


def test_max_change_reaches_a_candidate_exactly_that_far():
    parameters = {"x0": UNIT | {"max_change": 0.1}, "x1": UNIT}
    runs = campaign(parameters, rows=[TABLE[6] | {"y": 1}, TABLE[7] | {"y": 1}], candidates=TABLE).suggest(3)
    assert runs.x0.tolist() == [0.8]
    assert "raise max_change" in notes(runs)


PLATE = {"x0": UNIT | {"per_batch": True}, "x1": UNIT, "base": {"values": ["KOH", "DBU", "TEA"]}}


def plate(runs):
    return {"y": hill(runs)["y"] + 0.1 * (runs.base == "DBU")}


def test_a_shared_setting_is_shared_from_the_first_batch_and_finds_its_best_value():
    made = campaign(PLATE)
    batches = [play(made, plate, 1, n=5) for _ in range(6)]
    assert [(len(set(rows_of(batch, PLATE))), batch.x0.nunique()) for batch in batches] == [(5, 1)] * 6
    assert made.best().x0[0] == pytest.approx(0.7, abs=0.08)
    assert made.best().base[0] == "DBU"


def test_a_shared_category_and_a_shared_range_keep_the_rules():
    parameters = PLATE | {"base": PLATE["base"] | {"per_batch": True}}
    made = campaign(parameters, rules=["x0 + x1 <= 0.9", "not (base == 'DBU' and x0 > 0.5)"])
    for _ in range(4):
        batch = play(made, plate, 1, n=4)
        assert (len(batch), batch.x0.nunique(), batch.base.nunique()) == (4, 1, 1)
        assert not ((batch.x0 + batch.x1 > 0.9 + 1e-12) | (batch.base == "DBU") & (batch.x0 > 0.5)).any()


def test_among_candidates_the_shared_value_is_one_that_fills_the_batch():
    rows = [{"x0": i / 20, "x1": 0.5} for i in range(1, 20)] + [{"x0": 0, "x1": i / 5} for i in range(6)]
    made = campaign({"x0": PLATE["x0"], "x1": UNIT}, candidates=rows)
    assert made.suggest(4).x0.tolist() == [0] * 4
    rest = made.suggest(4)
    assert rest.x0.tolist() == [0] * 2
    assert "candidate with x0 = 0" in notes(rest)
    assert "ask for another batch" in notes(rest)


def test_fixed_overrides_the_choice_of_a_shared_setting():
    assert campaign(PLATE).suggest(3, fixed={"x0": 0.1234567}).x0.tolist() == [0.1234567] * 3


def test_progress_counts_the_runs():
    seen = []
    campaign(cube(2), rows=EARLIER).suggest(3, progress=lambda *counts: seen.append(counts))
    assert seen == [(1, 3), (2, 3), (3, 3)]
