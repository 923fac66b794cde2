"""Slips, shifts and drift, as a user meets them."""

import numpy as np
import pandas as pd
import pytest

from tests.planner.labs import MAX, campaign, cube, notes, rows_of, scattered

YIELD = {"y": {"goal": "max", "unit": "%"}}
TOP = pd.DataFrame({"x0": [0.7], "x1": [0.3]})


def true_yield(runs):
    return 90 - 60 * (runs.x0 - 0.7) ** 2 - 60 * (runs.x1 - 0.3) ** 2


def readings(count=40, noise=0.5, seed=0):
    runs = scattered(cube(2), count, seed)
    return runs.assign(
        y=(true_yield(runs) + np.random.default_rng(seed + 1).normal(0, noise, count)).round(1)
    )


def changed(runs, **by_row):
    runs = runs.copy()
    for row, value in by_row.items():
        runs.loc[int(row.removeprefix("row")), "y"] = value
    return runs


def advice(made):
    return " ".join(made.status().advice)


def found(made):
    return [(row.kind, row.state) for row in made.status().findings.itertuples()]


def top_of(made):
    return made.predict(TOP).y_predicted[0]


@pytest.mark.parametrize("count", [16, 48, 300])
@pytest.mark.parametrize(
    "slip", [lambda y: 10 * y, lambda y: y / 10, lambda y: -y], ids=["×10", "÷10", "sign"]
)
def test_a_slip_is_asked_about_and_set_aside_once_a_repeat_shows_it(slip, count):
    runs = readings(count)
    made = campaign(cube(2), YIELD, changed(runs, row5=slip(runs.y[5])))
    assert f"Was it {runs.y[5]:g}?" in advice(made)
    assert top_of(made) == pytest.approx(90, abs=1.5)
    if count < 300:  # among so many, runs close by show it already
        assert found(made) == [("outlier", "suspected")]
        batch = made.suggest(2)
        assert "repeats run 6" in notes(batch)
        made.record(batch.assign(y=true_yield(batch)))
    assert made.status().findings.to_numpy().tolist() == [["y", [6], "outlier", "established"]]
    assert "Set aside as an outlier: run 6, where y is" in advice(made)
    assert made.best().run[0] != 6
    assert "set aside" in [trace.name for trace in made.figures().progress().data]


@pytest.mark.parametrize("placeholder", [9999, -9999, 0])
def test_several_placeholders_do_not_hide_each_other(placeholder):
    rows = {f"row{row}": placeholder for row in (2, 11, 19, 27, 33)}
    made = campaign(cube(2), YIELD, changed(readings(), **rows))
    assert "y in runs 3, 12, 20, 28 and 34" in advice(made)
    assert top_of(made) == pytest.approx(90, abs=1.5)
    assert ("repeats run" in notes(made.suggest())) == (placeholder == 0)  # a yield may well be nothing


def test_a_region_that_only_gives_a_placeholder_is_avoided():
    runs = readings()
    made = campaign(cube(2), YIELD, runs.assign(y=runs.y.where(runs.x0 < 0.85, -1e6)))
    assert made.predict({"x0": [0.97], "x1": [0.4]}).p_feasible[0] < 0.5


def test_a_cliff_that_several_runs_agree_on_is_no_slip():
    runs = readings(60)
    made = campaign(cube(2), YIELD, runs.assign(y=runs.y.where(runs.x0 + runs.x1 < 1.5, 0)))
    assert "aside" not in advice(made)


@pytest.mark.parametrize(("again", "believed"), [(120.5, True), (None, False)])
def test_a_surprisingly_good_reading_earns_one_repeat(again, believed):
    runs = readings()
    made = campaign(cube(2), YIELD, changed(runs, row7=120))
    assert made.best().run[0] == 8
    batch, more = made.suggest(3), made.suggest(2)
    assert "repeats run 8" in notes(batch)
    assert rows_of(pd.concat([batch, more]), cube(2)).count(rows_of(runs, cube(2))[7]) == 1
    made.record([{"run": batch.run[0], "y": again or runs.y[7]}])
    assert (made.best().run[0] == 8) == believed
    assert ("run 8, where" in advice(made)) != believed


def test_a_safety_reading_is_questioned_but_never_set_aside():
    runs = readings()
    runs["wall"] = (60 + 10 * runs.x0).where(runs.index != 9, 650)
    made = campaign(cube(2), YIELD | {"wall": {"max": 100, "safety": True}}, runs)
    assert "Check run 10 for a mistake: wall is 650" in advice(made)
    assert "aside" not in advice(made)
    assert made.status().counts["unsafe"] == 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("noise", [0, 3, 100])
def test_clean_and_merely_noisy_readings_raise_no_suspicion(noise, seed):
    assert notes(campaign(cube(2), YIELD, readings(noise=noise, seed=seed)).suggest()) == ""


@pytest.mark.parametrize("count", [40, 1500])
def test_a_shift_is_said_and_drawn_and_predictions_are_for_today(count):
    runs, first = readings(count), count * 6 // 10
    made = campaign(cube(2), YIELD, runs.assign(y=runs.y - 7 * (runs.index >= first)))
    assert top_of(made) == pytest.approx(83, abs=1)
    assert true_yield(made.best())[0] > 88.5
    line = made.figures().shifts().data[-1]
    assert [line.y[0], line.y[-1]] == pytest.approx([7, 0], abs=0.7)
    assert "points lower since run " + (str(first + 1) if count < 100 else "") in advice(made)


def test_drift_is_said_and_predictions_are_for_today():
    runs = readings()
    made = campaign(cube(2), YIELD, runs.assign(y=runs.y - 0.4 * runs.index))
    assert "y has drifted down by about 1" in advice(made)
    assert top_of(made) == pytest.approx(90 - 0.4 * 39, abs=1.5)


def test_after_a_shift_the_best_run_is_repeated_as_a_reference_once():
    runs = readings()
    far = runs.loc[true_yield(runs).nsmallest(3).index].assign(x0=lambda r: r.x0 + 0.01, y=lambda r: r.y - 12)
    made = campaign(cube(2), YIELD, runs)
    made.record(far)
    assert "lower since run 41" in advice(made)
    assert "as a reference" in notes(made.suggest(2))
    assert "as a reference" not in notes(made.suggest(2))


def test_batches_that_differ_are_compared_without_that():
    made, offsets = campaign(cube(2), YIELD), [3, -6, 0, 9, -4, 5, -8, 1]
    for batch, offset in enumerate(offsets):
        runs = readings(5, seed=batch)
        made.record(runs.assign(y=runs.y + offset))
    assert "from one batch to another" in advice(made)
    assert true_yield(made.best())[0] == true_yield(made.runs()).max()
    assert made.predict(TOP).y_sd[0] == pytest.approx(np.std(offsets), rel=0.5)


@pytest.mark.parametrize("column", ["y", "x0"])
def test_the_order_of_a_sorted_sheet_is_not_taken_for_time(column):
    runs = readings(noise=4)
    runs["y"] -= 20 * (runs.x0 > 0.5)
    assert "today" not in advice(campaign(cube(2), YIELD, runs.sort_values(column)))


def test_the_best_run_is_not_the_luckiest_and_the_note_says_why():
    runs = readings(80, noise=3)
    lucky = (true_yield(runs) - 85).abs().idxmin()
    made = campaign(cube(2), YIELD, changed(runs, **{f"row{lucky}": runs.y.max() + 0.1}))
    assert true_yield(made.best())[0] > 88
    assert f"Run {lucky + 1} read y =" in made.best().attrs["notes"][0]
    assert "probably lucky" in advice(made)


def test_the_chance_of_a_feasible_run_counts_the_noise_of_the_reading():
    made = campaign(cube(2), {"y": {"min": 89}}, readings(200, noise=2))
    assert made.predict(TOP).p_feasible[0] == pytest.approx(0.69, abs=0.1)  # Φ(1 / 2)


def test_a_steep_rise_goes_on_beyond_the_highest_reading():
    parameters = {"T": {"range": [50, 150]}, "P": {"range": [20, 80]}}
    runs = scattered(parameters | {"T": {"range": [50, 135]}}, 40)
    runs["impurity"] = 0.05 * np.exp((runs["T"] - 50) / 30) * (1.3 - runs.P / 100)
    found = campaign(parameters, {"impurity": {"max": 0.5}}, runs).predict({"T": [150], "P": [38]}).iloc[0]
    assert abs(found.impurity_predicted - 1.29) < 2 * found.impurity_sd < 0.6


def test_no_prediction_lies_beyond_what_is_possible():
    runs = scattered({"x0": {"range": [0, 0.5]}, "x1": {"range": [0, 1]}}, 15).assign(y=lambda r: 190 * r.x0)
    free, held = (campaign(cube(2), {"y": MAX | more}, runs) for more in ({}, {"possible": [0, 100]}))
    assert top_of(free) > 120
    assert 80 < top_of(held) <= 100
    assert held.predict(TOP).y_sd[0] > top_of(free) - 105  # the forecast is known to be wrong by that much


def test_rare_failures_are_remembered_in_a_long_campaign():
    runs = readings(1000)
    fails = np.hypot(runs.x0 - 0.2, runs.x1 - 0.8) < 0.045
    runs = runs.assign(y=runs.y.mask(fails), status=np.where(fails, "failed", "done"))
    chances = campaign(cube(2), YIELD, runs).predict({"x0": [0.2, 0.7], "x1": [0.8, 0.3]}).p_feasible
    assert chances[0] < 0.5
    assert chances[1] > 0.95


def test_a_moved_decimal_point_is_found_among_few_runs_and_other_low_readings():
    runs = scattered(cube(5), 24)
    y = (80 - 25 * (runs.x0 - 0.6) ** 2 - 15 * runs.x1) / (1 + np.exp((runs.x2 - 0.9) / 0.03))
    runs["y"] = y.round(1)
    row = runs[runs.x2 < 0.7].x1.idxmax()
    made = campaign(cube(5), YIELD, changed(runs, **{f"row{row}": runs.y[row] / 10}))
    assert f"Check run {row + 1} for a mistake" in advice(made)


def test_runs_at_one_end_of_a_parameter_bear_each_other_out():
    runs = scattered(cube(5), 30)
    made = campaign(cube(5), YIELD, runs.assign(y=(80 - 15 * runs.x1) * np.where(runs.x2 > 0.9, 0.2, 1)))
    assert "outlier" not in advice(made)


def test_the_best_reading_stays_the_best_run_unless_another_is_clearly_better():
    runs = readings(12, noise=3).assign(y=lambda r: (r.y - true_yield(r) + 50).round(1))
    assert campaign(cube(2), YIELD, runs).best().y[0] == runs.y.max()


def test_a_shift_is_laid_to_the_lot_that_changed_with_it():
    runs = readings().assign(lot=["L1"] * 24 + ["L2"] * 16)
    made = campaign(cube(2), YIELD, runs.assign(y=runs.y - 7 * (runs.lot == "L2")), sheet={"blocks": ["lot"]})
    assert "points lower since run 25, where the lot changed" in advice(made)


def test_operators_who_take_turns_are_a_scatter():
    runs = readings().assign(operator=list("ABCD") * 10)
    runs["y"] += runs.operator.map({"A": 4, "B": -4, "C": 0, "D": 1})
    made = campaign(cube(2), YIELD, runs, sheet={"blocks": ["operator"]})
    assert "from one operator to another" in advice(made)
    assert top_of(made) == pytest.approx(90.25, abs=1.5)
