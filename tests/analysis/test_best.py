import numpy as np
import pytest

from nextrun import NextrunError
from nextrun.analysis import best_table
from tests.analysis.campaigns import MAX, MIN, UNIT, cube, surrogates_of

X = {"x": {"range": [0, 10]}}
HUMID = X | {"humidity": {"range": [20, 80], "context": True}}


def best_of(outcomes, rows, parameters=X, fixed=None, **more):
    return best_table(surrogates_of(parameters, outcomes, rows, **more), fixed)


def notes(table):
    return " ".join(table.attrs["notes"])


def test_the_measurement_keeps_its_name_and_the_estimate_stands_beside_it():
    surrogates = surrogates_of(X, {"y": MAX}, {"x": [1, 2, 3], "y": [5, 9.25, 7]})
    table = best_table(surrogates)
    assert list(table) == ["run", "x", "y", "y_predicted", "y_sd"]
    assert table[["run", "x", "y"]].to_numpy().tolist() == [[2, 2, 9.25]]
    assert table["y_sd"][0] == pytest.approx(surrogates.predict(np.array([[2.0]]))["y_sd"][0])


@pytest.mark.parametrize("grades", [[0, 1, 2], ["poor", "fair", "good"]])
def test_repeats_whose_mean_grade_is_below_the_limit_are_not_best(grades):
    outcomes = {"y": MAX, "finish": {"values": grades, "min": grades[1]}}
    table = best_of(outcomes, {"x": [1, 1, 1, 5], "y": [9, 9.1, 8.9, 5], "finish": [1, 0, 1, 1]})
    assert table["run"].tolist() == [4]


def test_a_lucky_replicate_does_not_win():
    table = best_of({"y": MAX}, {"x": [1, 2, 1, 2], "y": [10, 8, 2, 7]})
    assert table[["run", "y"]].to_numpy().tolist() == [[2, 7.5]]
    assert "runs 2 and 4" in notes(table)


def test_replicates_that_sit_on_a_limit_stay_within_it():
    assert len(best_of({"y": MAX, "z": {"max": 0.1}}, {"x": [1] * 3, "y": 1, "z": 0.1})) == 1


def test_replicates_complete_each_other():
    table = best_of({"y": MAX, "z": {"max": 1}}, [{"x": 1, "y": 5}, {"x": 1, "z": 0.5}, {"x": 2, "y": 9}])
    assert table[["run", "y", "z"]].to_numpy().tolist() == [[1, 5, 0.5]]
    assert "is measured: run 3" in notes(table)


def test_one_unsafe_replicate_rules_a_setting_out():
    rows = {"x": [1, 1, 2], "y": [9, 9, 1], "z": [0, 1.1, 0]}
    assert best_of({"y": MAX, "z": {"max": 1}}, rows)["run"].tolist() == [1]
    assert best_of({"y": MAX, "z": {"max": 1, "safety": True}}, rows)["run"].tolist() == [3]


def test_only_done_runs_within_the_rules_count():
    status = ["done", "failed", "cancelled", "pending", "done"]
    table = best_of(
        {"y": MAX}, {"x": [1, 1, 3, 4, 9], "y": [1, 7, 8, None, 9], "status": status}, rules=["x < 8"]
    )
    assert table[["run", "y"]].to_numpy().tolist() == [[1, 1]]
    assert "breaking a rule: run 5" in notes(table)


def test_targets_and_formulas_rank_too():
    outcomes = {"ph": {"goal": 7.0}, "cost": {"goal": "min", "formula": "2 * x"}}
    table = best_of(outcomes, {"x": [1, 2, 3], "ph": [9, 6.5, 7.6]})
    assert table[["run", "ph", "cost", "cost_sd"]].to_numpy().tolist() == [[2, 6.5, 4, 0], [1, 9, 2, 0]]


def test_the_front_matches_a_comparison_of_every_pair():
    rng = np.random.default_rng(1)
    values = rng.integers(6, size=(60, 3))
    table = best_of(
        {"a": MIN, "b": MAX, "c": MIN}, {"x": rng.random(60), **dict(zip("abc", values.T, strict=True))}
    )
    costs = values * [1, -1, 1]
    unbeaten = [
        i + 1 for i, c in enumerate(costs) if not any((d <= c).all() and (d < c).any() for d in costs)
    ]
    assert sorted(table["run"]) == unbeaten


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([], "No result"),
        ([{"x": 1, "status": "failed"}], "failed"),
        ([{"x": 1, "y": 2}], "every goal and limit"),
        ([{"x": 1, "y": 2, "z": 3}], "within all the limits"),
    ],
)
def test_an_empty_table_has_its_columns_and_its_reason(rows, reason):
    table = best_of({"y": MAX, "z": {"max": 1}}, rows)
    assert table.empty
    assert list(table) == ["run", "x", "y", "y_predicted", "y_sd", "z", "z_predicted", "z_sd"]
    assert reason in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("humidity", "runs", "note"),
    [(30, [2], ""), ("33", [3], "within 10%"), (50, [3], "within 25%"), (20, [3], "within 25%")],
)
def test_the_best_is_that_at_the_context_or_near_it(humidity, runs, note):
    rows = {"x": [1, 2, 3, 4], "humidity": [30, 30.2, 35, 80], "y": [1, 2, 3, 9]}
    table = best_of({"y": MAX}, rows, HUMID, {"humidity": humidity})
    assert table["run"].tolist() == runs
    assert note in notes(table)
    assert bool(note) == bool(notes(table))


def test_runs_at_a_distant_context_or_another_level_do_not_stand_in():
    assert best_of({"y": MAX}, [{"x": 1, "humidity": 20, "y": 1}], HUMID, {"humidity": 80}).empty
    rigs = X | {"rig": {"values": [f"rig {i}" for i in range(30)], "context": True}}
    assert best_of({"y": MAX}, [{"x": 1, "rig": "rig 1", "y": 1}], rigs, {"rig": "rig 2"}).empty


def test_without_a_context_all_runs_are_ranked_and_the_note_says_so():
    table = best_of({"y": MAX}, {"x": [1, 2], "humidity": [30, 70], "y": [1, 2]}, HUMID)
    assert table["run"].tolist() == [2]
    assert "every humidity" in notes(table)


def test_a_best_run_outside_todays_space_is_kept_and_named():
    table = best_of({"y": MAX}, {"s": ["a", "gone"], "y": [1, 2]}, {"s": {"values": ["a", "b"]}})
    assert table["s"].tolist() == ["gone"]
    assert "Outside today's ranges or levels: run 2" in notes(table)


def test_an_unknown_fixed_name_is_an_error():
    with pytest.raises(NextrunError, match="Did you mean 'humidity'"):
        best_of({"y": MAX}, [], HUMID, {"humdity": 50})


def test_the_models_best_can_be_untried_and_is_never_named_as_a_measurement():
    x = np.array([0, 0.1, 0.2, 0.3, 0.55, 0.7, 0.85, 1])
    table = best_table(surrogates_of({"x": UNIT}, {"y": MIN}, {"x": x, "y": (x - 0.42) ** 2}), model=True)
    assert list(table) == ["x", "y_predicted", "y_sd", "p_feasible"]
    assert table["x"].tolist() == pytest.approx([0.42], abs=0.03)


def test_the_model_names_no_best_without_results():
    table = best_table(surrogates_of(cube(2), {"y": MIN}), model=True)
    assert table.empty
    assert "needs a result" in notes(table)
