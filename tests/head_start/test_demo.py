"""The scale-up demo keeps its budget, and its cheap runs pay."""

import numpy as np

from nextrun.demos import DEMOS, begin, comparisons, play, true_outcomes

DEMO = DEMOS["scale-up"]


def true_yield(campaign):
    return true_outcomes(DEMO, campaign.best())["yield"].iloc[0]


def test_bench_runs_lead_to_a_better_pilot_run_than_the_same_money_spent_in_the_plant():
    gains = []
    for seed in range(3):
        with begin(DEMO, seed) as campaign, comparisons(DEMO, seed) as others:
            play(DEMO, campaign)
            assert 70 < campaign.status().spent <= others["no cheap runs"].status().spent == 80
            gains.append(true_yield(campaign) - true_yield(others["no cheap runs"]))
    assert np.median(gains) > 0
