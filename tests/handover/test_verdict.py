"""The verdict on a confirmation, and that its record stays as it was."""

import re

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign

FILE = """
seed = 1
[parameters]
T = { range = [50, 150], unit = "°C" }
[outcomes]
y = { goal = "max" }
imp = { max = 3, unit = "%" }
"""
T = np.arange(50.0, 151, 10)
NOISE = np.array([0.04, -0.4, -0.2, 0.1, -0.2, 0.4, -0.7, -0.2, 0.2, 0, -0.2])
HISTORY = pd.DataFrame({"T": T, "y": 90 - (T - 100) ** 2 / 50 + NOISE, "imp": T / 50 + NOISE[::-1] / 20})
AT_100, AT_80 = 6, 4  # run numbers


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "c.toml").write_text(FILE, encoding="utf-8")
    return file


@pytest.fixture
def campaign(file):
    with Campaign(file) as campaign:
        campaign.record(HISTORY)
        yield campaign


def edit(file, *pairs):
    text = file.read_text(encoding="utf-8")
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    file.write_text(text, encoding="utf-8")


def said(campaign, number=0):
    table = campaign.confirmations()
    return table.verdict.iloc[number - 1], table.attrs["notes"][number - 1]


def confirmed(campaign, run=AT_100, **columns):
    runs = campaign.confirm(3, run=run)
    campaign.record(runs.assign(**{"y": [90, 90.2, 89.9], "imp": [2, 2.01, 1.99]} | columns), correct=True)
    return said(campaign)


@pytest.mark.parametrize(
    ("columns", "verdict", "words"),
    [
        ({}, "confirmed", "within every limit. This is confirmation 1, at T = 100 °C."),
        ({"imp": [2, 3.1, 2]}, "not confirmed", "run 13 missed the limit on imp, with 3.1 %"),
        ({"imp": [2, ">3", 2]}, "not confirmed", "run 13 missed the limit on imp, with >3 %"),
        ({"status": ["done", "done", "failed"]}, "not confirmed", "run 14 failed"),
        ({"y": [45, 47, 44]}, "not confirmed", "the mean y of runs 12, 13 and 14 was 45.3"),
        ({"y": [90, 60, 90]}, "inconclusive", "disagree on y, with 90, 60 and 90"),
        ({"y": [120, 120, 120]}, "inconclusive", "was 120.0, where"),
        ({"y": [90, None, 90]}, "inconclusive", "y is missing for run 13"),
        ({"y": [">10"] * 3}, "inconclusive", "was >10.0"),
        ({"imp": [">2"] * 3}, "inconclusive", "imp of runs 12, 13 and 14 is only a bound"),
        ({"imp": ["<2.5"] * 3}, "confirmed", "within every limit"),
        ({"imp": [2.13, 2.14, 2.12]}, "confirmed", "no failure: the mean imp of runs 12, 13 and 14 was 2.13"),
        ({"imp": [2.9, 2.91, 2.89]}, "inconclusive", "the mean imp of runs 12, 13 and 14 was 2.90"),
        ({"T": [100, 70, 100]}, "inconclusive", "run 13 was made at T = 70 °C"),
    ],
)
def test_the_verdict(campaign, columns, verdict, words):
    found, sentence = confirmed(campaign, **columns)
    assert (found, words in sentence) == (verdict, True), sentence
    assert any(line.startswith(sentence) for line in campaign.status().advice)


def test_a_miss_needs_no_waiting_and_cancelling_it_confirms_nothing(campaign):
    campaign.confirm(3, run=AT_100)
    campaign.record([{"run": 12, "y": 90, "imp": 2}])
    assert said(campaign)[0] == "pending"
    campaign.record([{"run": 13, "y": 90, "imp": 4}])
    assert said(campaign)[0] == "not confirmed"
    campaign.cancel(13, 14)
    assert said(campaign)[0] == "inconclusive"
    campaign.reopen(13)
    campaign.record([{"run": 13, "y": 90, "imp": 2}])
    assert said(campaign)[0] == "confirmed"
    assert "leaves out cancelled run 14" in said(campaign)[1]
    assert "first recorded for run 13 has been changed" in said(campaign)[1]


@pytest.mark.parametrize("reopened", [False, True])
@pytest.mark.parametrize("bad", [{"y": [90, 45, 90]}, {"imp": [2, 4, 2]}])
def test_a_result_cannot_be_cancelled_away(campaign, bad, reopened):
    confirmed(campaign, **bad)
    if reopened:
        campaign.reopen(13)
    campaign.cancel(13)
    assert said(campaign)[1].startswith("Inconclusive: run 13 was cancelled once its result was known")


def test_a_corrected_reading_is_remarked_on_and_a_late_one_is_not(campaign):
    confirmed(campaign, y=[None, 90, 90], imp=[2, 4, 2])
    campaign.record([{"run": 12, "y": 90}, {"run": 13, "imp": 2}], correct=True)
    assert said(campaign)[1].endswith("T = 100 °C. What was first recorded for run 13 has been changed.")


def test_another_aim_changes_no_verdict(file, campaign):
    edit(file, ("[outcomes]", '[outcomes]\nmass = { unit = "g" }'))
    before = confirmed(campaign)
    edit(file, ("seed = 1", 'seed = 1\naim = "learn"'))
    assert said(campaign) == before
    assert before[0] == "confirmed"


def test_a_limit_on_a_new_formula_is_said_to_be_left_out(file, campaign):
    confirmed(campaign)
    edit(file, ("[outcomes]", '[outcomes]\nload = { formula = "imp * T", max = 100 }'))
    assert "Today's differ for load" in said(campaign)[1]


@pytest.mark.parametrize(
    ("heat", "y", "verdict", "words"),
    [
        (84, 85, "confirmed", "near the plan, at T = 84 °C on average"),
        (84, 79, "not confirmed", "the mean y"),
        ([87, 80, 73], [86.6, 82, 75.4], "confirmed", "within every limit"),
        (87, 86.6, "inconclusive", "made at T = 87 °C on average, and not as planned"),
    ],
)
def test_runs_are_judged_at_the_settings_that_they_had(file, campaign, heat, y, verdict, words):
    """At 80 °C the truth is 82. One run may be 3 tolerances off, but not the mean of three."""
    edit(file, ('unit = "°C"', 'unit = "°C", tolerance = 2.5'))
    found, sentence = confirmed(campaign, AT_80, T=heat, y=y, imp=np.divide(heat, 50))
    assert (found, words in sentence) == (verdict, True), sentence


@pytest.mark.parametrize("y", [[45, 47, 44], [85, 85, 85]])
@pytest.mark.parametrize("earlier", [[85], [40, 85, 60, 30], [40, 85, 30, 70, 35, 80, 20, 75, 33, 60]])
def test_without_a_usable_model_nothing_is_shown(file, earlier, y):
    with Campaign(file) as campaign:
        campaign.record(HISTORY[: len(earlier)].assign(y=earlier))
        assert confirmed(campaign, earlier.index(85) + 1, y=y, imp=1.2)[0] == "inconclusive"


def test_an_impurity_that_was_never_detected_and_a_grade_need_no_model(file):
    edit(file, ('"%" }', '"%", detection_limit = 0.1 }\nlook = { values = ["bad", "good"], min = "good" }'))
    with Campaign(file) as campaign:
        campaign.record(HISTORY.assign(imp="n.d.", look=np.where(T < 130, "good", "bad")))
        verdict, sentence = confirmed(campaign, imp="n.d.", look="good")
        assert (verdict, "only the limits were tested" in sentence) == ("confirmed", True)
        assert "missed the limit on look, with bad" in confirmed(campaign, look=["good", "bad", "good"])[1]
        before = campaign.confirmations()
        edit(file, ('["bad", "good"], min = "good"', '["awful", "bad", "fine"], min = "fine"'))
        edit(file, ('min = "fine"', 'min = "fine", renamed = { good = "fine" }'))
        assert campaign.confirmations().attrs == before.attrs


def test_a_second_confirmation_does_not_hide_the_first(campaign):
    first = confirmed(campaign, AT_80, y=82, imp=[1.6, 3.5, 3.5])
    campaign.record(HISTORY.assign(T=T + 0.5))
    confirmed(campaign)
    table = campaign.confirmations()
    assert table[["confirmation", "T"]].to_numpy().tolist() == [[1, 80], [2, 100]]
    assert said(campaign, 1) == first
    assert "confirmation 1, at T = 80 °C, is not confirmed: runs 13 and 14" in str(campaign.status())


def test_later_limits_and_dropped_outcomes_change_no_verdict(file, campaign):
    confirmed(campaign)
    confirmed(campaign, imp=[2, 2, 3.2])
    for change in [("max = 3", "max = 1"), ("max = 1", "max = 9"), ('imp = { max = 9, unit = "%" }', "")]:
        edit(file, change)
        assert campaign.confirmations().verdict.tolist() == ["confirmed", "not confirmed"]
        assert ("Today's differ for imp" in said(campaign, 1)[1]) == bool(change[1])


@pytest.mark.parametrize(("imp", "verdict"), [(2.0, "confirmed"), (2.3, "not confirmed")])
def test_a_formula_keeps_its_meaning_through_new_names_and_units(file, campaign, imp, verdict):
    edit(file, ("[outcomes]", '[outcomes]\nload = { formula = "imp * T", max = 220 }'))
    runs = campaign.confirm(2, run=AT_100)
    edit(
        file,
        ('T = { range = [50, 150], unit = "°C"', 'heat = { range = [122, 302], unit = "°F", was = "T"'),
        ('was = "T"', 'was = "T", convert = { "°C" = [1.8, 32] }'),
        (
            'imp = { max = 3, unit = "%"',
            'tar = { max = 3e4, unit = "ppm", was = "imp", convert = { "%" = 1e4 }',
        ),
        ('load = { formula = "imp * T", max = 220 }', ""),
    )
    campaign.record(runs[["run"]].assign(y=90, tar=imp * 1e4))
    assert campaign.confirmations()[["verdict", "heat"]].to_numpy().tolist() == [[verdict, 212]]
    assert verdict == "confirmed" or "missed the limit on load, with 230 and 230" in said(campaign)[1]


def test_a_wanted_curve_is_frozen_too(file):
    edit(file, ('y = { goal = "max" }', "c = { at = [1, 2], goal = [30, 50] }"))
    with Campaign(file) as campaign:
        campaign.record(HISTORY.drop(columns="y").assign(c_1=T / 4 + NOISE / 4, c_2=T / 2 - NOISE / 4))
        campaign.record(campaign.confirm(2, run=AT_100).assign(c_1=25, c_2=50, imp=2))
        before = said(campaign)
        edit(file, ("[30, 50]", "[90, 95]"))
        assert said(campaign) == before
        assert before[0] == "confirmed"


def test_a_curve_that_lacks_a_point_confirms_nothing(file):
    edit(file, ('y = { goal = "max" }', "c = { at = [1, 2, 3, 4, 5], goal = [25, 50, 75, 100, 125] }"))
    with Campaign(file) as campaign:
        curves = {f"c_{i}": i * T / 4 + np.roll(NOISE, i) for i in range(1, 6)}
        campaign.record(HISTORY.drop(columns="y").assign(**curves))
        campaign.record(campaign.confirm(2, run=AT_100).assign(c_1=25, c_2=50, c_3=75, c_4=100, imp=2))
        assert said(campaign)[1].startswith("Inconclusive: c_5 is missing for runs 12 and 13")
        page = campaign.handover_html()
        assert "distance of c from the wanted curve" in page
        assert re.search(r'wanted curve</t.><td class="number">0\.0+ to ', page)
