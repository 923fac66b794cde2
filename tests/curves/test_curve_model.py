"""What the model of a curve predicts, against the generated processes' true curves."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.curves import early, matching
from benchmarks.curves.problems import Process
from nextrun import Campaign
from nextrun.surrogates import Z90

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def recorded(process, count=30, spoil=lambda readings: None, **keys):
    """A campaign with runs at random settings, and 200 other settings."""
    rng = np.random.default_rng(0)
    settings = pd.DataFrame(rng.random((count + 200, len(process.names))), columns=process.names)
    spoil(readings := process.read(settings[:count], rng))
    outcomes = {"y": {"at": process.at} | (keys or {"goal": process.wanted})}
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
    assert {
        run for runs in recorded(process, spoil=mistype)[0].status().findings["runs"] for run in runs
    } == {6}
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
