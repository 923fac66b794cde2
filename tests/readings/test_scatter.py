"""sd(NAME): the scatter of replicates, as it is read and as it is modelled."""

import statistics

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError
from nextrun.models.replicate_sd import log_error, lognormal_error

HEADERS = ["H1", "H2", "H3"]


def spec(**scatter):
    outcomes = {"hardness": {"goal": "max", "replicates": HEADERS}}
    outcomes["scatter"] = {"formula": "sd(hardness)", "max": 2} | scatter
    return {"parameters": {"cure": {"range": [0, 10]}}, "outcomes": outcomes, "seed": 0}


def campaign(**scatter):
    return Campaign(spec(**scatter), storage=":memory:")


def true_scatter(cure):
    return 0.5 + 6.5 / (1 + np.exp(-2 * (cure - 6)))


def measured(cure, rng):
    """The peak at 7.5 is a little higher than that at 2.5, and scatters far more."""
    cure = np.asarray(cure, dtype=float)
    mean = 60 + 20 * np.exp(-0.5 * (cure - 2.5) ** 2) + 24 * np.exp(-0.5 * (cure - 7.5) ** 2)
    return pd.DataFrame({"cure": cure} | {h: rng.normal(mean, true_scatter(cure)).round(1) for h in HEADERS})


def test_each_run_shows_the_standard_deviation_of_the_readings_that_it_has():
    ours, rows = campaign(max=0.1), [[1.1, 1.2, 1.3], [5, None, 9], [4, None, None], [7, 7, 7], [5, 6, "<1"]]
    ours.record(pd.DataFrame(rows, columns=HEADERS).assign(cure=range(5)))
    runs = ours.runs()
    wanted = [0.1, statistics.stdev([5, 9]), np.nan, 0, statistics.stdev([5, 6, 1])]
    assert runs.scatter.tolist() == pytest.approx(wanted, nan_ok=True)
    assert runs.scatter_bound[4] == ">"
    assert ours.best().cure[0] == 3
    assert len(ours.suggest(2)) == 2


@pytest.mark.parametrize("count", [2, 3, 8])
def test_the_sampling_error_is_that_of_simulated_readings(count):
    sds = np.random.default_rng(0).standard_normal((200_000, count)).std(axis=1, ddof=1)
    assert np.ravel(log_error(np.array([count]))) == pytest.approx(
        [np.log(sds).mean(), np.log(sds).std()], abs=0.01
    )
    mean, variance = lognormal_error(count)
    assert np.exp([mean + variance / 2, 2 * mean + 2 * variance]) == pytest.approx([sds.mean(), 1], abs=0.01)


def test_the_answer_is_the_peak_that_scatters_little():
    ours = campaign()
    ours.record(measured(np.linspace(0, 10, 30).round(2), np.random.default_rng(0)))
    assert ours.best(model=True).cure[0] == pytest.approx(2.5, abs=0.5)
    quiet, noisy = ours.predict({"cure": [2.5, 7.5]}).itertuples()
    assert quiet.p_feasible > 0.9 > 0.3 > noisy.p_feasible
    assert noisy.hardness_sd > 3 * quiet.hardness_sd
    assert "sd(hardness)" not in "".join(ours.runs().columns)


def test_the_luck_of_three_readings_is_not_taken_for_an_effect():
    predicted = []
    for seed in range(8):
        ours, rng = campaign(), np.random.default_rng(seed)
        ours.record({"cure": np.linspace(0, 10, 25).round(2)} | {h: rng.normal(50, 1, 25) for h in HEADERS})
        predicted.append(ours.predict({"cure": np.arange(1, 10)}).scatter_predicted)
    assert np.mean(predicted) == pytest.approx(1, abs=0.1)
    assert np.std(predicted) < 0.23  # half that of the readings


def test_a_campaign_finds_it_and_hands_its_replicates_on(tmp_path):
    (path := tmp_path / "old.toml").write_text(
        "[parameters]\ncure = { range = [0, 10] }\n"
        '[outcomes]\nhardness = { goal = "max", replicates = ["A", "B", "C"] }\n'
    )
    rng = np.random.default_rng(1)
    with Campaign(path) as old:
        old.record(measured(np.linspace(0, 10, 30).round(2), rng).set_axis(["cure", "A", "B", "C"], axis=1))
    ours = Campaign(spec() | {"related": {"old": str(path)}}, storage=":memory:")
    assert ours.suggest(1).cure[0] == pytest.approx(2.5, abs=1)
    for _ in range(3):
        runs = ours.suggest(3)
        ours.record(measured(runs.cure, rng).assign(run=runs.run.to_numpy()))
    assert ours.best(model=True).cure[0] == pytest.approx(2.5, abs=0.6)
    assert "lacks" not in str(ours.status())


@pytest.mark.parametrize(
    "keys, said",
    [
        ({"formula": "max(H1, H2) - H3"}, r"Write hardness for their mean, or sd\(hardness\)"),
        ({"formula": "sd(cure)"}, r"as in sd\(hardness\)"),
        ({"formula": "sd(H1, H2, H3)"}, r"as in sd\(hardness\)"),
        ({"safety": True}, "too roughly"),
    ],
)
def test_a_mistake_is_named(keys, said):
    with pytest.raises(NextrunError, match=said):
        campaign(**keys)
