import numpy as np
import pytest

from nextrun.analysis import Ranking, remaining_gain, summarize
from tests.analysis.campaigns import MAX, MIN, UNIT, surrogates_of

X = {"x": UNIT}
YIELD = {"yield": {"goal": "max", "unit": "%", "possible": [0, 100]}}


def hill(x):
    return (90 - 160 * (x - 0.6) ** 2 + np.random.default_rng(0).normal(0, 0.3, len(x))).round(1)


def on_hill(x):
    return surrogates_of(X, YIELD, {"x": x, "yield": hill(x)})


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        (hill(np.linspace(0, 1, 20)), "good"),
        (np.random.default_rng(1).normal(size=20), "poor"),
        (np.zeros(20), "constant"),
        (np.arange(5.0), "early"),
    ],
)
def test_a_model_is_trusted_only_if_it_predicts_unseen_runs(values, verdict):
    surrogates = surrogates_of(X, YIELD, {"x": np.linspace(0, 1, len(values)), "yield": values})
    assert Ranking(surrogates).checks[0].verdict == verdict
    assert ("can be trusted" in summarize(surrogates).advice[-1]) == (verdict == "good")


def test_replicates_do_not_certify_a_model():
    rng = np.random.default_rng(3)
    rows = {"x": np.repeat(rng.permutation(12), 3).astype(str), "yield": np.repeat(rng.normal(size=12), 3)}
    ranking = Ranking(surrogates_of({"x": {"values": [str(i) for i in range(20)]}}, {"yield": MAX}, rows))
    assert ranking.run_checks[0].explained > 0.9
    assert ranking.checks[0].verdict == "poor"


def test_a_lone_setting_far_outside_its_range_is_named_but_older_data_is_not():
    lone = summarize(surrogates_of(X, YIELD, {"x": [0.1, 0.5, 0.9, 7.5], "yield": 1}))
    assert lone.advice[0] == "Check run 4 for a typing mistake: x is 7.5, but its range is 0 to 1."
    assert "typing" not in str(summarize(surrogates_of(X, YIELD, {"x": [0.1, 3, 5, 7.5], "yield": 1})))


def test_it_is_time_to_stop_once_the_top_is_found():
    gain = remaining_gain(on_hill(np.concatenate([np.linspace(0.56, 0.64, 8), np.linspace(0, 1, 21)])))
    assert gain.stop
    assert gain.likely["yield"] <= gain.at_most["yield"] < 1
    assert gain.sentence.startswith("You can stop")


def test_the_bound_allows_for_an_unseen_peak_but_not_for_a_yield_over_100():
    x = np.linspace(0, 1, 31)
    bounds = [
        remaining_gain(surrogates_of(X, YIELD, {"x": x, "yield": top - 160 * (x - 0.6) ** 2})).at_most[
            "yield"
        ]
        for top in (90, 99.9)
    ]
    assert bounds[0] > 0.2
    assert bounds[1] == pytest.approx(0.1, abs=0.02)


def test_results_that_are_all_the_same_promise_nothing():
    gain = remaining_gain(surrogates_of(X, YIELD, {"x": np.linspace(0, 1, 30), "yield": 0.0}))
    assert (gain.stop, gain.at_most) == (False, {})


def test_a_best_that_is_still_moving_or_a_short_campaign_calls_no_stop():
    x = np.linspace(0, 1, 30)
    assert "last 12 runs" in remaining_gain(surrogates_of(X, YIELD, {"x": x, "yield": x})).sentence
    assert (
        "too few runs" in remaining_gain(surrogates_of(X, YIELD, {"x": x[::-3], "yield": x[::-3]})).sentence
    )


def test_the_gain_of_an_untried_top_is_estimated_in_the_outcomes_units():
    gain = remaining_gain(on_hill(np.concatenate([np.linspace(0, 0.4, 10), np.linspace(0.8, 1, 6)])))
    assert not gain.stop
    assert gain.likely["yield"] == pytest.approx(160 * 0.2**2, rel=0.4)


def test_the_gain_does_not_depend_on_units_or_on_the_sign_of_the_goal():
    x = np.concatenate([np.linspace(0, 0.4, 10), np.linspace(0.8, 1, 6)])
    flipped = remaining_gain(surrogates_of(X, {"loss": MIN}, {"x": x, "loss": -1000 * hill(x)}))
    assert flipped.likely["loss"] == pytest.approx(1000 * remaining_gain(on_hill(x)).likely["yield"], rel=0.1)


def test_no_gain_is_promised_past_100_percent():
    x = np.linspace(0, 0.5, 12)
    assert remaining_gain(surrogates_of(X, YIELD, {"x": x, "yield": 190 * x})).at_most["yield"] < 5.1


def test_only_what_is_said_to_be_possible_limits_a_gain():
    x = np.random.default_rng(0).permutation(np.linspace(0, 0.5, 30))
    gain = remaining_gain(surrogates_of(X, {"profit": MAX}, {"x": x, "profit": 200 * x - 101.3}))
    assert not gain.stop
    assert gain.likely["profit"] == pytest.approx(100, rel=0.3)


def test_a_gain_in_a_percentage_is_in_points():
    assert " points" in remaining_gain(on_hill(np.linspace(0, 0.4, 10))).sentence


def test_a_context_that_is_assumed_gives_the_same_gain_as_one_that_is_typed():
    x, humidity = np.tile(np.linspace(0, 1, 12), 2), np.repeat([70, 30], 12)
    parameters = X | {"humidity": {"range": [0, 100], "context": True}}
    rows = {"x": x, "humidity": humidity, "y": humidity - 40 * (x - humidity / 100) ** 2}
    surrogates = surrogates_of(parameters, {"y": MAX}, rows)
    assert remaining_gain(surrogates) == remaining_gain(surrogates, {"humidity": 30})
    assert "can be trusted" in str(summarize(surrogates, {"humidity": 30}))
    assert "trusted" not in str(summarize(surrogates, {"humidity": 100}))


def test_a_gain_beyond_a_limit_does_not_count():
    x = np.concatenate([np.linspace(0.5, 0, 26), [0.7, 0.9]])
    rows = {"x": x, "y": x, "z": x}
    assert remaining_gain(surrogates_of(X, {"y": MAX, "z": {"max": 0.501}}, rows)).stop
    assert not remaining_gain(surrogates_of(X, {"y": MAX, "z": {"max": 0.65}}, rows)).stop


def test_a_gap_in_a_front_is_a_reason_to_go_on():
    def advice(x):
        return remaining_gain(surrogates_of(X, {"a": MAX, "b": MIN}, {"x": x, "a": x, "b": x}))

    assert advice(np.linspace(0, 1, 40)).stop
    gap = advice(np.concatenate([np.linspace(0, 0.2, 20), np.linspace(0.8, 1, 20)]))
    assert not gap.stop
    assert sum(gap.likely.values()) == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("values", [np.zeros(30), np.random.default_rng(1).normal(size=30)])
def test_a_model_that_knows_nothing_never_calls_a_stop(values):
    assert not remaining_gain(surrogates_of(X, YIELD, {"x": np.linspace(0, 1, 30), "yield": values})).stop


def test_with_no_feasible_run_the_advice_gives_the_chance_of_one():
    x = np.linspace(0, 1, 10)
    sentence = remaining_gain(
        surrogates_of(X, {"y": MAX, "z": {"min": 5}}, {"x": x, "y": x, "z": x})
    ).sentence
    assert "check the limits" in sentence


def test_a_space_that_has_run_out_calls_a_stop():
    levels = {"s": {"values": ["a", "b", "c"]}}
    assert remaining_gain(surrogates_of(levels, YIELD, {"s": ["a", "b", "c"], "yield": [1, 2, 3]})).stop
    assert not remaining_gain(surrogates_of(levels, YIELD, {"s": ["a", "b"], "yield": [1, 2]})).stop


def test_a_level_that_was_never_run_is_a_reason_to_go_on():
    x = np.concatenate([np.linspace(0.56, 0.64, 8), np.linspace(0, 1, 22)])
    rows = {"x": x, "additive": ["A", "B"] * 15, "yield": hill(x)}
    tried, untried = ({"additive": {"values": levels}} for levels in (["A", "B"], ["A", "B", "none"]))
    assert remaining_gain(surrogates_of(X | tried, YIELD, rows)).stop
    assert not remaining_gain(surrogates_of(X | untried, YIELD, rows)).stop
