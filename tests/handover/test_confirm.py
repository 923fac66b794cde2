import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError

UNIT = {"range": [0, 1]}
BOWL = {"parameters": {"a": UNIT, "b": UNIT}, "outcomes": {"y": {"goal": "max"}, "z": {"max": 1.5}}}
WINDOW = BOWL | {"aim": "window", "outcomes": {"y": {"min": 0.8}, "z": {"max": 1.1}}}


def bowl(x):
    return {"y": 1 - (x.a - 0.4) ** 2 - (x.b - 0.5) ** 2, "z": x.a + x.b}


def test_repeats_of_the_set_point_get_a_verdict_once_they_are_recorded(lab):
    played = lab(BOWL, bowl).survey(20)
    assert "onfirmed" not in played.advice()
    best, runs = played.campaign.best(model=True), played.campaign.confirm()
    assert runs.to_numpy().tolist() == [[n, best.a[0], best.b[0]] for n in (21, 22, 23)]
    assert played.campaign.pending().run.tolist() == [21, 22, 23]
    assert "Waiting for the results of runs 22 and 23" in played.record(runs[:1]).advice()
    assert "Confirmed: runs 21, 22 and 23" in played.record(runs[1:]).advice()


def test_the_verdict_is_against_the_earlier_prediction_whatever_the_models_learn(lab):
    played = lab(BOWL, bowl).survey(20)
    runs = played.campaign.confirm(8)
    verdict = next(s for s in played.record(runs, y=-0.1).campaign.status().advice if "confirmed" in s)
    assert verdict.startswith("Not confirmed: the mean y of runs 21")
    played.record(runs.drop(columns="run").assign(a=runs.a + 0.001), y=-0.1)
    assert verdict in played.campaign.status().advice


def test_a_failed_run_or_a_missed_limit_confirms_nothing(lab):
    played = lab(BOWL, bowl).survey(20)
    played.campaign.record(played.campaign.confirm(1).assign(status="failed"))
    assert "Not confirmed: run 21 failed" in played.advice()
    played = lab(BOWL, bowl).survey(20)
    played.record(played.campaign.confirm(2), z=2)
    assert "Not confirmed: runs 21 and 22 missed the limit on z" in played.advice()


def test_the_prediction_follows_a_new_name_and_unit(tmp_path):
    file, text = tmp_path / "c.toml", "[parameters]\na = { range = [0, 1] }\n[outcomes]\n"
    file.write_text(text + 'y = { goal = "max", unit = "g" }')
    with Campaign(file) as campaign:
        campaign.record([{"a": i / 10, "y": i + 0.01 * (-1) ** i} for i in range(11)])
        runs = campaign.confirm(2)
    file.write_text(text + 'mass = { goal = "max", unit = "mg", was = "y", convert = { g = 1000 } }')
    with Campaign(file) as campaign:
        campaign.record(runs.assign(mass=[10_005, 10_000]))
        assert any(sentence.startswith("Confirmed") for sentence in campaign.status().advice)


def test_a_window_is_confirmed_at_its_riskiest_corners(lab):
    played = lab(WINDOW, bowl).survey(24)
    window, runs = played.window(), played.campaign.confirm(3)
    places = ((runs[["a", "b"]] - window.low) / (window.high - window.low)).astype(float)
    assert (places - places.round()).abs().max(axis=None) < 0.06
    assert not places.round().duplicated().any()
    assert [1, 1] in places.round().to_numpy().tolist()
    played.record(runs)
    assert "Not confirmed" in played.record(played.campaign.confirm(3), z=0.2).advice()


def test_runs_lie_inside_a_corner_where_noise_alone_would_fail_them():
    rng, grid = np.random.default_rng(0), np.linspace(0, 1, 60)
    with Campaign(
        {"aim": "window", "parameters": {"a": UNIT}, "outcomes": {"z": {"max": 0.7}}}, ":memory:"
    ) as c:
        c.record(pd.DataFrame({"a": grid, "z": grid + rng.normal(0, 0.06, 60)}))
        high, runs = c.window().high[0], c.confirm(2)
    assert (0.7 - high) / 0.06 < 1.9 < (0.7 - runs.a.max()) / 0.06 < 3.5
    assert "a little inside" in " ".join(runs.attrs["notes"])


@pytest.mark.parametrize(("short", "verdict"), [(0, "confirmed"), (1, "not confirmed"), (2, "confirmed")])
@pytest.mark.parametrize("shared", [False, True])
def test_a_window_has_its_goal_tested_at_the_set_point_alone(lab, short, verdict, shared):
    parameters = {"a": UNIT | {"per_batch": shared}, "b": UNIT}
    played = lab(BOWL | {"aim": "window", "parameters": parameters}, bowl).survey(24)
    window, runs = played.window(), played.campaign.confirm(3)
    assert runs.loc[0, ["a", "b"]].tolist() == window.set_point.tolist()
    assert not runs.duplicated(["a", "b"]).any()
    assert (runs.a.nunique() == 1) == shared
    read = runs.assign(**bowl(runs))
    read["y"] -= 0.2 * (read.index + 1 == short)
    played.campaign.record(read, correct=True)
    assert played.campaign.confirmations().verdict.tolist() == [verdict]
    assert "test the set-point, and the ranges at or near 2 corners" in played.campaign.handover_html()


def test_a_cancelled_run_leaves_its_setting_unconfirmed(lab):
    played = lab(BOWL | {"aim": "window"}, bowl).survey(24)
    played.record(played.campaign.confirm(3)[1:]).campaign.cancel(25)
    assert "Inconclusive: run 25 was cancelled, which leaves the set-point untested" in played.advice()


def test_a_limit_on_a_formula_of_the_settings_needs_no_model(lab):
    outcomes = WINDOW["outcomes"] | {"cost": {"formula": "a + 2 * b", "max": 1.5}}
    played = lab(WINDOW | {"outcomes": outcomes}, bowl).survey(24)
    assert "Confirmed" in played.record(played.campaign.confirm(3)).advice()


def test_a_window_that_has_grown_is_not_passed_off_as_confirmed(lab):
    played = lab(BOWL | {"aim": "window"}, bowl)
    played.record(pd.DataFrame(np.random.default_rng(0).uniform(0.25, 0.7, (20, 2)), columns=["a", "b"]))
    played.record(played.campaign.confirm(3)).survey(16)
    assert "Today's window reaches beyond the ranges that were stored with it" in played.advice()


def test_corners_share_what_a_batch_must(lab):
    played = lab(WINDOW | {"parameters": {"a": UNIT | {"per_batch": True}, "b": UNIT}}, bowl).survey(24)
    runs = played.campaign.confirm(3)
    assert (runs.a.nunique(), runs.b.round(1).nunique()) == (1, 2)


def test_a_repeated_request_makes_its_runs_once(lab):
    campaign = lab(BOWL, bowl).survey(10).campaign
    pd.testing.assert_frame_equal(*(campaign.confirm(2, run=4, request_id="x") for _ in range(2)))
    assert len(campaign.pending()) == 2


@pytest.mark.parametrize(
    ("change", "runs", "arguments", "reason"),
    [
        ({}, 0, {}, "No setting can be recommended"),
        ({}, 8, {"n": 0}, "whole number"),
        ({}, 8, {"n": 10**9}, "limit"),
        ({}, 8, {"run": 9}, "no run 9"),
        ({"outcomes": {"y": {"goal": "max"}, "z": {"goal": "min"}}}, 8, {}, "weight"),
        ({"rules": ["a > 2 * b + 0.9"]}, 8, {"run": 1}, "do not allow"),
        ({"parameters": {"a": UNIT | {"max_change": 0.01}, "b": UNIT}}, 8, {"run": 1}, "max_change"),
        (
            {"outcomes": {"y": {"goal": "max"}, "z": {"max": 0.01, "safety": True}}},
            8,
            {"run": 1},
            "it broke the limit on z",
        ),
        (WINDOW, 4, {}, "no window to confirm"),
    ],
)
def test_what_cannot_be_confirmed_is_refused(lab, change, runs, arguments, reason):
    made = lab(BOWL | change, bowl)
    campaign = (made.survey(runs) if runs else made).campaign
    with pytest.raises(NextrunError, match=reason):
        campaign.confirm(**arguments)
    assert campaign.pending().empty


def test_from_the_terminal(cli):
    Path("c.toml").write_text(
        'aim = "window"\n[parameters]\na = { range = [0, 1] }\n[outcomes]\ny = { max = 5 }'
    )
    assert "Make more runs" in cli("window", "c.toml").err
    Path("past.csv").write_text("a,y\n" + "".join(f"{i / 10},{i}\n" for i in range(11)))
    cli("record", "c.toml", "past.csv")
    (row,) = json.loads(cli("window", "c.toml", "--format", "json").out)
    assert row["high"] == pytest.approx(0.5, abs=0.02)
    for _ in range(2):  # its own file may be replaced
        cli("window", "c.toml", "--out", "window.csv")
    assert "nextrun confirm c.toml --run 3" in cli("window", "c.toml", "--run", 3).err
    cli("confirm", "c.toml", "-n", 1, "--out", "runs.csv")
    assert pd.read_csv("runs.csv").a.item() == row["high"]
    cli("record", "c.toml", "--run", 12, f"y={10 * row['high']}")
    assert "Confirmed: run 12" in cli("status", "c.toml").out


def test_in_safe_mode_a_best_run_too_near_the_limit_gives_way_to_one_that_can_be_repeated(lab):
    document = {
        "parameters": {"a": UNIT},
        "outcomes": {"y": {"goal": "max"}, "z": {"max": 1, "safety": True}},
    }
    played = lab(document, lambda x: {"y": x.a, "z": 2 * x.a}, noise=0.002)
    played.record(pd.DataFrame({"a": [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.495]}))
    assert played.campaign.best().a[0] == 0.495
    runs = played.campaign.confirm(2)
    assert runs.a.between(0.4, 0.49).all()
    with pytest.raises(NextrunError, match="cannot show the settings of run 8"):
        played.campaign.confirm(run=8)
