"""What the model of a curve predicts, against the generated processes' true curves."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.curves import early, matching
from benchmarks.curves.problems import Process
from nextrun import Campaign
from nextrun.models.curve_factors import _bayesian_ridge
from nextrun.models.curve_surrogates import PointSurrogate
from nextrun.surrogates import Z90

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def recorded(process, count=30, spoil=lambda readings: None, more=None, **keys):
    """A campaign with runs at random settings, and 200 other settings."""
    rng = np.random.default_rng(0)
    settings = pd.DataFrame(rng.random((count + 200, len(process.names))), columns=process.names)
    spoil(readings := process.read(settings[:count], rng))
    outcomes = {"y": {"at": process.at} | (keys or {"goal": process.wanted})} | (more or {})
    campaign = Campaign({"parameters": process.parameters, "outcomes": outcomes, "seed": 0}, ":memory:")
    campaign.record(settings[:count].assign(y=list(readings)))
    return campaign, settings[count:]


def points(table, process, ending):
    return table[[f"y_{place}_{ending}" for place in process.at]].to_numpy()


def error(process, **how):
    campaign, others = recorded(process, **how)
    return np.sqrt(
        np.mean((points(campaign.predict(others), process, "predicted") - process.truth(others)) ** 2)
    )


@pytest.mark.parametrize("places", [8, 16, 500])
def test_intervals_hold_and_clean_readings_raise_no_question(places):
    campaign, others = recorded(process := Process("kinetics", 1, places))
    table, read = campaign.predict(others), process.read(others, np.random.default_rng(1))
    misses = np.abs(points(table, process, "predicted") - read)
    assert 0.75 < np.mean(misses < Z90 * points(table, process, "sd")) < 0.98
    assert np.mean(misses) < 0.25 * read.std(axis=0).mean()
    assert np.mean(np.abs(table["y_predicted"] - process.distance(read)) < Z90 * table["y_sd"]) > 0.75
    assert campaign.status().findings.empty


def test_missing_points_cost_little():
    def lose(readings):
        readings[np.random.default_rng(2).random(readings.shape) < 0.2] = np.nan

    process = Process("kinetics", 1)
    assert error(process, spoil=lose) < 1.3 * error(process)


@pytest.mark.parametrize(("places", "cells"), [(8, 3), (8, slice(None)), (300, 77), (300, slice(None))])
def test_a_mistyped_point_or_curve_is_asked_about_and_spoils_nothing(places, cells):
    def mistype(readings):
        readings[5, cells] *= 10

    process = Process("sieve", 2, places)
    status = recorded(process, spoil=mistype)[0].status()
    assert {run for runs in status.findings["runs"] for run in runs} == {6}
    assert sum("run 6" in sentence for sentence in status.advice) == 1
    assert error(process, spoil=mistype) < 1.3 * error(process)


@pytest.mark.parametrize("places", [8, 300])
def test_the_distance_and_the_band_agree_with_samples_of_the_points(places):
    process = Process("spectrum", 0, places)
    low, high = np.quantile(process.anywhere, [0.1, 0.9], axis=0)
    campaign, others = recorded(process, goal=process.wanted, min=low, max=high)
    surrogates, others = campaign.surrogates(), others[:20]
    at = surrogates.space.points(others)
    names = [f"y_{place}" for place in process.at]
    curves = np.stack(list(surrogates.draws(names, at, 600, np.random.default_rng(0)).values()), axis=-1)
    distances = np.sqrt(np.mean((curves - process.wanted) ** 2, axis=-1))
    mean, sd = surrogates.outcome("y", at)
    assert np.abs(mean - distances.mean(axis=0)).max() < 0.05 * process.typical
    assert sd == pytest.approx(distances.std(axis=0), rel=0.25)
    inside = ((low <= curves) & (curves <= high)).all(axis=-1).mean(axis=0)
    assert np.ptp(inside) > 0.5
    assert surrogates.feasibility(at, noisy=False) == pytest.approx(inside, abs=0.15)


def test_early_points_predict_the_last_within_its_interval():
    without, _, informed, inside = early.errors(*early.generated("kinetics", 0), complete=30, seed=0)
    assert np.sqrt(informed / without) < 0.5
    assert inside > 0.8


def test_a_place_that_no_run_has_reached_has_no_prediction_and_holds_nothing_up():
    def cut_short(readings):
        readings[:, -1] = np.nan

    campaign, others = recorded(process := Process("creep", 0, 4), count=20, spoil=cut_short)
    assert campaign.predict(others[:1]).filter(like="_predicted").isna().to_numpy().tolist() == [
        [True, False, False, False, True]
    ]
    batch = campaign.suggest(4)
    assert "no result yet for y_4, so these runs cannot take it into account" in batch.attrs["notes"][0]
    assert np.median(process.distance(process.truth(batch[process.names]))) < 0.3 * process.typical


def test_the_advice_names_the_unfinished_run_that_promises_the_best_match():
    process = Process("kinetics", 1)
    closest = pd.DataFrame({name: [0.5, 0.1] for name in process.names})
    campaign, _ = recorded(process, goal=process.truth(closest)[0])
    campaign.record(closest.assign(y=[[*curve[:4], *[None] * 4] for curve in process.truth(closest)]))
    assert (
        "The rest of y is still to come in run 31, and is expected to match best." in campaign.status().advice
    )


@pytest.mark.parametrize("places", [4, 100])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_first_runs_with_gaps_give_answers(places, count):
    def lose(readings):
        readings[0, 1], readings[1:, -1] = np.nan, np.nan

    campaign, _ = recorded(Process("creep", 0, places), count, lose)
    assert campaign.status().counts["done"] == count
    assert "Curves" in repr(campaign.figures())
    assert campaign.figures().curves().data


@pytest.mark.parametrize("places", [8, 500])
def test_a_campaign_closes_in_on_the_wanted_curve(places):
    assert matching.regrets(Process("kinetics", 0, places))[-1] < 0.1


def test_the_figure_shows_a_runs_curve_in_its_band_beside_the_wanted_one():
    campaign, _ = recorded(process := Process("kinetics", 1))
    traces = {trace.name: np.array(trace.y) for trace in campaign.figures().curves(run=7).data}
    high, low = traces["90% interval"].reshape(2, -1)
    assert traces["wanted"] == pytest.approx(process.wanted)
    assert traces["run 7"].tolist() == campaign.runs().loc[6, [f"y_{place}" for place in process.at]].tolist()
    assert np.mean((low[::-1] < traces["run 7"]) & (traces["run 7"] < high)) > 0.7


def test_a_difference_of_points_has_the_noise_of_both_where_the_curve_is_well_known():
    process, rng = Process("kinetics", 0), np.random.default_rng(0)
    campaign, others = recorded(process, 15, more={"rise": {"formula": "y_5 - y_4"}})
    near = pd.DataFrame(rng.normal(0.5, 0.04, others.shape), columns=process.names)
    campaign.record(near[:15].assign(y=list(process.read(near[:15], rng))))
    table, read = campaign.predict(near), process.read(near, rng)
    assert np.mean(np.abs(table["rise_predicted"] - (read[:, 4] - read[:, 3])) < Z90 * table["rise_sd"]) > 0.8


def test_the_chance_of_a_long_band_allows_for_the_noise_of_every_point():
    rng, shape = np.random.default_rng(0), np.exp(-(np.linspace(-2, 2, 150) ** 2))

    def read(x):
        return np.outer(x, shape) + rng.normal(0, 0.02, (len(x), len(shape)))

    plan = {"parameters": {"x": {"range": [0, 1]}}, "outcomes": {"y": {"at": range(150), "max": 0.7}}}
    x, near, chances = np.linspace(0, 1, 30), [0.64, 0.66, 0.68], []
    for _ in range(4):
        (campaign := Campaign(plan, ":memory:")).record({"x": x, "y": read(x)})
        chances.append(campaign.predict({"x": near})["p_feasible"])
    passing = [np.mean(read([each] * 2000).max(axis=1) <= 0.7) for each in near]
    excess = np.mean(chances, axis=0) - passing
    assert -0.3 < excess.min() <= excess.max() < 0.1


@pytest.mark.parametrize("complete", [3, 5])
def test_a_few_complete_runs_leave_the_last_point_in_doubt(complete):
    inside = [early.errors(*early.generated("sieve", seed), complete, seed)[3] for seed in range(3)]
    assert np.mean(inside) > 0.85


def test_the_regression_on_early_points_is_least_squares_where_the_runs_are_many():
    rng = np.random.default_rng(0)
    a, noise = (each - each.mean(axis=0) for each in rng.standard_normal((2, 400, 3)))
    b = a @ [[2.0], [-1.0], [0.5]] + noise[:, :1]
    slopes, root, inflation = _bayesian_ridge(a, b, 3.0)
    assert slopes == pytest.approx(np.linalg.lstsq(a, b)[0], abs=0.01)
    assert root @ root.T == pytest.approx(np.linalg.inv(a.T @ a), abs=1e-4)
    assert inflation == pytest.approx(1, abs=0.03)


def rising(curves, **keys):
    """Runs at x = 0, 1, … of a curve that is wanted to be 0 at each of five places."""
    outcomes = {"y": {"at": [1, 2, 3, 4, 5], "goal": 0} | keys}
    campaign = Campaign({"parameters": {"x": {"range": [0, 9]}}, "outcomes": outcomes}, ":memory:")
    campaign.record([{"x": x, "y": curve} for x, curve in enumerate(curves)])
    return campaign


@pytest.mark.parametrize(
    "keys", [{}, {"max": [99, *[np.nan] * 4], "safety": True}], ids=["one model", "a model each"]
)
def test_a_run_does_not_win_by_lacking_its_worst_point(keys):
    curves = [[0.1 + x / 2] * 4 + [20 - 4 * x] for x in range(7)]
    curves[0][4] = None
    status = rising(curves, **keys).status()
    assert "run 6" in status.headline
    assert any("but it lacks y_5" in sentence for sentence in status.advice)


def test_a_distance_says_which_points_it_leaves_out():
    assert "leaving out y_5" in rising([[1, 1, 1, 1, None], [5] * 5]).status().headline


def test_unfinished_curves_prove_no_model_and_no_limit():
    status = rising([[x, x, x, None, None] for x in range(10)]).status()
    assert "a curve lacks too many points in 10 runs" in status.headline
    assert "can be trusted" not in " ".join(status.advice)


def test_the_answer_does_not_wait_for_a_run_that_its_early_points_rule_out():
    x = np.array([*range(10), 4.5, 9.5])
    aged = np.outer(x, [1, 2, 4]) + np.random.default_rng(0).normal(0, 0.05, (12, 3))
    aged[10:, 2] = np.nan
    outcomes = {"y": {"goal": "max"}, "aged": {"at": [1, 3, 6], "max": [np.nan, np.nan, 19]}}
    campaign = Campaign({"parameters": {"x": {"range": [0, 10]}}, "outcomes": outcomes}, ":memory:")
    campaign.record({"x": x, "y": x, "aged": aged})
    assert "waits for aged_6 in run 11," in " ".join(campaign.status().advice)


def test_only_the_guarded_point_of_a_long_curve_has_a_model_of_its_own():
    safe = {"peak": {"formula": "y_3", "max": 200, "safety": True}}
    campaign, _ = recorded(Process("kinetics", 1, 40), 12, more=safe)
    shared = [
        isinstance(campaign.surrogates().model(name).surrogate, PointSurrogate) for name in ("y_3", "y_4")
    ]
    assert shared == [False, True]
    assert len(campaign.suggest(2)) == 2
