import re
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import differential_evolution

from benchmarks.examples import PEAK, cases, scores
from nextrun.demos import DEMOS, begin, play, play_at_random, true_outcomes

CASES = cases()
# With noise of 0.5, which well a campaign ends in is partly luck. Their aims are counted in the benchmark.
NOISY_WELLS = [name for name in CASES if "middle" in name and "noise" not in name]
# One campaign in ten or twenty misses these aims. The others are met with a wide margin.
NARROW = [name for name in CASES if "parego" in name or "noise" in name]


@pytest.mark.parametrize("name", [name for name in CASES if name not in NOISY_WELLS])
def test_each_method_gives_what_the_example_should(name):
    demo, aims = CASES[name]
    seeds = range(3 if name in NARROW else 1)
    medians = np.median([scores(demo, aims, seed) for seed in seeds], axis=0)
    for aim, median in zip(aims, medians, strict=True):
        assert aim.met_by(median), aim.words


@pytest.mark.parametrize("name", NOISY_WELLS)
def test_a_noisy_campaign_keeps_out_of_the_middle(name):
    """Random runs would put 15 of the 30 there."""
    demo, _ = CASES[name]
    with begin(demo, seed=0) as campaign:
        play(demo, campaign)
        inside = campaign.runs()["x"].between(5, 15, inclusive="neither").sum()
    assert inside <= (0 if "forbidden" in name else 9)


def test_the_first_demo_is_believable():
    demo = DEMOS["coupling"]
    levels = [np.arange(50, 121), np.arange(2, 25) / 2, np.arange(5, 31) / 10]
    levels.append(demo.document["parameters"]["solvent"]["values"])
    settings = pd.MultiIndex.from_product(levels, names=demo.document["parameters"]).to_frame(index=False)
    outcomes = true_outcomes(demo, settings)
    assert outcomes.min().min() >= 0
    assert outcomes.sum(axis=1).max() <= 100
    assert outcomes.query("impurity <= 2")["yield"].max() == pytest.approx(94.6, abs=0.05)
    with begin(demo, seed=0) as campaign:
        play_at_random(replace(demo, runs=300), campaign)
        assert campaign.runs()[["yield", "impurity"]].stack().between(0, 100).all()


def test_random_search_keeps_to_the_rules():
    with begin(DEMOS["forbidden-middle"], seed=0) as campaign:
        play_at_random(DEMOS["forbidden-middle"], campaign)
        x = campaign.runs()["x"]
    assert len(x) == 30
    assert not x.between(5, 15, inclusive="neither").any()


def test_random_search_misses_the_peak_of_ten_parameters():
    (score,) = scores(DEMOS["ten-parameters"], [PEAK], seed=0, player=play_at_random)
    assert not PEAK.met_by(score)


def test_the_reactor_gives_its_stated_rate_at_the_limits():
    outcomes = true_outcomes(DEMOS["limited-reactor"], pd.DataFrame({"temperature": [130], "pressure": [60]}))
    assert outcomes["rate"].item() == pytest.approx(133.6)


def test_ten_parameters_peak_at_the_stated_value():
    def loss(x):
        return -DEMOS["ten-parameters"].process({f"x{i}": column for i, column in enumerate(x)})["quality"]

    peak = differential_evolution(loss, [(0, 1)] * 10, rng=0, vectorized=True, updating="deferred")
    assert -peak.fun == pytest.approx(0.8575)


def test_the_wells_lie_where_stated_and_the_middle_fails():
    x = np.linspace(0, 20, 2001)
    y = DEMOS["failing-middle"].process({"x": x})["y"]
    lowest = (y[1:-1] < y[:-2]) & (y[1:-1] < y[2:])
    assert x[1:-1][lowest] == pytest.approx([1.6, 4.7, 17.3], abs=0.03)
    assert x[np.nanargmin(y)] == pytest.approx(1.6)
    assert np.array_equal(np.isnan(y), (x > 5) & (x < 15))


def test_the_flow_reactor_starts_at_its_initial_rate():
    """Over a very short tube nothing is used up, so the product is rate constant × concentrations × time."""
    run = {"residence_time": 1e-4, "equivalents": 2, "concentration": 0.1, "temperature": 90}
    outcomes = true_outcomes(DEMOS["flow-reactor"], pd.DataFrame([run]))
    assert outcomes["space_time_yield"].item() == pytest.approx(60 * 210.21 * 34.74 * 0.1 * 0.2, rel=2e-3)


@pytest.mark.parametrize(
    ("name", "path"), [("granulation", "handover"), ("dissolution", "curves"), ("spray-dryer", "screening")]
)
def test_the_docs_show_the_campaign_file_that_the_demo_runs(name, path):
    page = (Path(__file__).parents[2] / f"docs/{path}.md").read_text(encoding="utf-8")
    document = DEMOS[name].document | ({"aim": "learn"} if DEMOS[name].screen else {})
    shown = tomllib.loads(re.search(r"```toml.*?\n(.*?)```", page, re.S)[1])
    assert {key: value for key, value in shown.items() if key != "seed"} == document
