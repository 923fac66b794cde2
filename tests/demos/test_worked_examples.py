import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import differential_evolution

from benchmarks.examples import PEAK, cases, scores
from nextrun.demos import DEMOS, play_at_random, true_outcomes

CASES = cases()


def missed(name, seed):
    demo, aims = CASES[name]
    found = zip(aims, scores(demo, aims, seed), strict=True)
    return [f"seed {seed}: {score:.4g}, not {aim.words}" for aim, score in found if not aim.met_by(score)]


@pytest.mark.parametrize("name", [name for name in CASES if name != "safe-reactor"])
def test_each_method_gives_what_the_example_should(name):
    """Noise misleads a campaign now and then, so a miss stands unless the next two seeds both succeed."""
    if first := missed(name, 0):
        assert missed(name, 1) + missed(name, 2) == [], first


def test_the_safe_reactor_nears_its_limits_and_never_breaks_one():
    assert missed("safe-reactor", 0) == []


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


@pytest.mark.parametrize("name", sorted(set(DEMOS) - {"failing-middle"}))
def test_the_docs_show_the_campaign_file_that_the_demo_runs(name):
    page = (Path(__file__).parents[2] / f"docs/examples/{name}.md").read_text(encoding="utf-8")
    assert tomllib.loads(re.search(r"```toml.*?\n(.*?)```", page, re.S)[1]) == DEMOS[name].document
