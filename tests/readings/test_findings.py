"""What is suspected of the readings, what is established, and what is not known yet."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from nextrun import tuning
from tests.planner.labs import MAX, MIN, UNIT, campaign, cube, measured, notes, play, scattered


def found(made):
    return [tuple(row) for row in made.status().findings[["outcome", "kind", "state"]].to_numpy()]


def plateau_and_peak(runs):
    peak = 65 * np.exp(-((runs.x0 - 0.2) ** 2 + (runs.x1 - 0.8) ** 2) / 0.08**2)
    return {"y": 30 + 8 * runs.x0 + 4 * runs.x1 + peak}


def test_a_new_peak_is_not_taken_for_a_shift():
    early = scattered(cube(2), 30)
    early = early[np.hypot(early.x0 - 0.2, early.x1 - 0.8) > 0.25]
    late = pd.DataFrame({"x0": [0.2, 0.21, 0.19, 0.2], "x1": [0.8, 0.79, 0.8, 0.815]})
    made = campaign(cube(2), rows=measured(early, plateau_and_peak))
    made.record(measured(late, plateau_and_peak))
    status = made.status()
    assert "established" not in status.findings.state.tolist()
    assert made.best().y[0] > 95
    assert not (status.gain and status.gain.stop)


@pytest.mark.parametrize(
    ("process", "slip", "outcome"),
    [
        (lambda runs: 0.05 + 0.65 * runs.x0 * runs.x1, lambda y: 10 * y, MIN),
        (lambda runs: 34 + 40 * runs.x0 + 17 * runs.x1, lambda y: y / 10, MAX),
        (lambda runs: 34 + 40 * runs.x0 + 17 * runs.x1, lambda y: y / 10, {}),
    ],
)
def test_a_moved_point_is_asked_about_with_or_without_a_goal(process, slip, outcome):
    rows = scattered(cube(2), 14).assign(y=lambda runs: runs.x0, z=process)
    wrong = rows.z.sort_values().index[-2]
    rows.loc[wrong, "z"] = slip(rows.z[wrong])
    findings = campaign(cube(2), {"y": MAX, "z": outcome}, rows).status().findings
    assert findings.to_dict("records") == [
        {"outcome": "z", "runs": [wrong + 1], "kind": "outlier", "state": "suspected"}
    ]


def test_plates_that_differ_in_a_shared_setting_are_no_batch_effect():
    rng, made = np.random.default_rng(0), campaign({"x0": UNIT | {"per_batch": True}, "x1": UNIT})
    play(made, lambda r: {"y": 20 * np.sin(9 * r.x0) + 5 * r.x1 + rng.normal(0, 0.2, len(r))}, 5, n=6)
    assert "batch" not in made.status().findings.kind.tolist()


def test_batches_planned_before_any_result_stay_spread_out():
    made = campaign(cube(8) | {"oven": UNIT | {"per_batch": True}})
    for _ in range(4):
        assert pdist(made.suggest(6)[list(cube(8))]).min() > 0.5


def test_a_shift_too_small_to_matter_is_not_told():
    rows = pd.concat([scattered(cube(2), 12)] * 2, ignore_index=True)
    rows["y"] = 50 * rows.x0 + 20 * rows.x1
    assert found(campaign(cube(2), rows=rows.assign(y=rows.y + 8 * (rows.index >= 12)))) == [
        ("y", "shift", "established")
    ]
    assert found(campaign(cube(2), rows=rows.assign(y=rows.y + 0.01 * (rows.index >= 12)))) == []


def test_an_optimum_that_moves_is_followed():
    rng, made = np.random.default_rng(0), campaign(cube(2))

    def process(runs, turn):
        return 90 * np.exp(-(((runs.x0 - 0.3 - turn / 150) / 0.25) ** 2) - ((runs.x1 - 0.6) / 0.5) ** 2)

    for first in range(0, 60, 4):
        runs = made.suggest(4)
        made.record(runs.assign(y=process(runs, first + np.arange(4)) + rng.normal(0, 1, 4)))
    assert process(made.best(model=True), 60)[0] > 70
    assert ("y", "outlier", "established") not in found(made)


@pytest.mark.parametrize("key", [{}, {"log": True}])
def test_an_outcome_that_spans_decades_is_predicted_well_at_its_low_end(key):
    rng = np.random.default_rng(0)
    rows = scattered(cube(2), 20).assign(y=lambda r: 10 ** (3 * r.x0 + r.x1 + rng.normal(0, 0.02, 20)))
    made = campaign(cube(2), {"y": MIN | key}, rows)
    low = made.predict(pd.DataFrame({"x0": [0.1], "x1": [0.2]}))
    assert low.y_predicted[0] == pytest.approx(10**0.5, rel=0.2)
    assert low.y_sd[0] < 1


@pytest.mark.parametrize("readings", [[50], [50, 52], ["<0.05"] * 6])
def test_too_little_is_called_not_known_yet(readings):
    made = campaign(cube(2), {"y": MIN}, scattered(cube(2), len(readings)).assign(y=readings))
    predicted = made.predict(scattered(cube(2), 1, seed=1))
    assert predicted[["y_predicted", "y_sd"]].isna().all(axis=None)
    assert "y is not known yet" in notes(predicted)


def test_a_prediction_among_non_detects_is_not_the_detection_limit():
    rows = scattered(cube(2), 20)
    rows["y"] = [round(y, 3) if y >= 0.05 else "<0.05" for y in rows.x0 - 0.6]
    clean = campaign(cube(2), {"y": MIN}, rows).predict(pd.DataFrame({"x0": [0.2], "x1": [0.5]}))
    assert 0 <= clean.y_predicted[0] < 0.04
    assert clean.y_sd[0] > 0.002


def test_a_formula_agrees_with_its_parts_and_has_no_outliers_of_its_own():
    parameters = {"x0": UNIT, "minutes": {"range": [1, 60]}}
    rows = scattered(parameters, 15)
    rows.loc[7, "minutes"] = 1
    rows["y"] = 60 + 10 * rows.x0 + rows.minutes / 6
    made = campaign(parameters, {"y": {}, "rate": {"formula": "y / minutes"} | MAX}, rows)
    predicted = made.predict(pd.DataFrame({"x0": [0.5, 0.5], "minutes": [1, 4]}))
    assert predicted.rate_predicted.tolist() == pytest.approx(
        (predicted.y_predicted / [1, 4]).tolist(), rel=1e-3
    )
    assert found(made) == []
    assert made.best().run[0] == 8


def test_the_chances_of_two_limits_multiply_unless_they_share_a_reading():
    rng = np.random.default_rng(0)
    rows = scattered(cube(1), 40).assign(y=lambda r: r.x0, a=rng.normal(5, 1, 40), b=rng.normal(5, 1, 40))

    def chance(**outcomes):
        made = campaign(cube(1), {"y": MAX, "a": {}, "b": {}} | outcomes, rows)
        return made.predict(pd.DataFrame({"x0": [0.5]})).p_feasible[0]

    a, b = chance(a={"max": 5}), chance(b={"max": 5})
    assert chance(a={"max": 5}, b={"max": 5}) == pytest.approx(a * b)
    assert chance(a={"max": 5}, twice={"formula": "2 * a", "max": 10}) == pytest.approx(a, abs=0.03)


def lot_changes(size, repeated):
    """Impurity follows x0, which the goal wants high, and reads higher from the middle of the campaign on."""
    early = scattered(cube(2), 14)
    late = early.iloc[:10] if repeated else early.iloc[:10] * 0.6
    rows = pd.concat([early, late], ignore_index=True)
    noise = np.random.default_rng(0).normal(0, 0.01, len(rows))
    rows = rows.assign(y=10 * rows.x0, z=0.2 + 0.5 * rows.x0 + size * (rows.index >= 14) + noise)
    return campaign(cube(2), {"y": MAX, "z": {"max": 0.75}}, rows)


def test_a_run_that_would_miss_a_limit_after_a_shift_is_not_the_best():
    made = lot_changes(0.3, repeated=True)
    assert ("z", "shift", "established") in found(made)
    best = made.best()
    assert best.z_predicted[0] <= 0.76
    assert "would miss a limit today" in notes(best)


def test_a_suspected_shift_widens_the_forecast(monkeypatch):
    monkeypatch.setattr(tuning, "IDENTIFIED_SIGMAS", np.inf)
    made = lot_changes(0.3, repeated=False)
    assert ("z", "shift", "suspected") in found(made)
    (row,) = made.predict(pd.DataFrame({"x0": [0.9], "x1": [0.5]})).itertuples()
    assert abs(row.z_predicted - 0.95) < 2 * row.z_sd
    assert row.p_feasible < 0.85


def test_a_mistyped_replicate_is_named():
    rows = scattered(cube(2), 14).assign(a=lambda r: 50 + 20 * r.x0, b=lambda r: r.a + 0.4).round(1)
    rows.loc[5, "b"] = (meant := rows.b[5]) * 10
    made = campaign(cube(2), {"y": MAX | {"replicates": ["a", "b"]}}, rows)
    assert f"Was {meant * 10:g} meant to be {meant:g}?" in " ".join(made.status().advice)


def test_a_divisor_near_zero_gives_no_figure_for_the_gain():
    rows = scattered(cube(2), 20).assign(a=lambda r: 50 + 9 * r.x1)
    rows["b"] = 0.02 + (rows.x0 - 0.5) ** 2 + np.random.default_rng(0).uniform(0, 0.04, 20)
    made = campaign(cube(2), {"a": {}, "b": {}, "g": MAX | {"formula": "a / b"}}, rows)
    gain = made.status().gain
    assert not gain.stop
    assert gain.at_most.get("g", 0) < 20 * made.best().g[0]


def test_an_amount_with_non_detects_is_never_forecast_below_zero():
    rows = scattered(cube(2), 14).assign(y=lambda r: r.x1)
    rows["z"] = [f"{z:.3f}" if z > 0.05 else "<0.05" for z in rows.x0 - 0.4]
    made = campaign(cube(2), {"y": MAX, "z": {"max": 0.3}}, rows)
    assert made.predict(pd.DataFrame({"x0": [0], "x1": [0.5]})).z_predicted[0] >= 0


def test_bounds_that_may_hide_one_value_allow_no_forecast():
    rows = scattered(cube(2), 6).assign(y=lambda r: r.x1, z=["<0.05", "<0.1"] * 3)
    made = campaign(cube(2), {"y": MAX, "z": {"max": 0.3}}, rows)
    assert made.predict(rows[["x0", "x1"]]).z_predicted.isna().all()
