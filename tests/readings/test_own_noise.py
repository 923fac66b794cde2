"""Each run's own standard deviation."""

import pytest

from nextrun import NextrunError

OWN = 'y = { goal = "max", noise = "y_sd" }'


def test_a_high_reading_with_a_wide_error_bar_does_not_move_the_optimum(lab):
    campaign = lab(OWN)
    rows = [{"x": x, "y": 8 - 0.1 * (x - 3) ** 2, "y_sd": 0.1} for x in range(9)]
    campaign.record([*rows, {"x": 9.5, "y": 9.5, "y_sd": 4}])
    assert campaign.best(model=True).x[0] == pytest.approx(3, abs=0.5)
    assert not campaign.record(campaign.runs()).changed


def test_earlier_extras_count_and_follow_a_unit_without_its_offset(lab, sheet):
    lab('y = { goal = "max", unit = "°C" }').record(sheet("x,y,SD (°C)\n1,20,0.5\n"))
    lab('y = { goal = "max", unit = "°C", noise = "SD (°C)" }').record([{"x": 2, "y": 30, "SD": 1}])
    campaign = lab('y = { goal = "max", unit = "°F", noise = "SD (°C)", convert = { "°C" = [1.8, 32] } }')
    assert campaign.runs()[["y", "SD"]].to_numpy().tolist() == [[68, 0.9], [86, 1.8]]
    assert campaign.surrogates().runs.readings["y"].noise.tolist() == [0.9, 1.8]


def test_it_is_asked_for_and_checked_and_finishes_no_run(lab):
    campaign = lab(OWN)
    assert "y_sd" in campaign.as_sheet(campaign.suggest(1), blank=True)
    assert not campaign.record([{"run": 1, "y_sd": 1}]).completed
    with pytest.raises(NextrunError, match="no standard deviation"):
        campaign.record([{"run": 1, "y": 2, "y_sd": -1}])


def test_a_predicted_spread_is_not_taken_for_it(lab):
    campaign = lab(OWN)
    campaign.record([{"x": x, "y": x, "y_sd": 0.1} for x in range(4)])
    campaign.record(campaign.predict([{"x": 5}]).assign(y=5))
    assert campaign.runs().y_sd.isna().tolist() == [False] * 4 + [True]
