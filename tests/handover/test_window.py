import itertools
import json

import numpy as np
import pandas as pd
import pytest

from nextrun import NextrunError

UNIT = {"range": [0, 1]}
SUM = {"parameters": {"a": UNIT, "b": UNIT}, "outcomes": {"y": {"max": 1}}}


def added(x):
    return {"y": x.a + x.b}


def inside(window, count=4000):
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.uniform(row.low, row.high, count) for name, row in window.iterrows()})


def corners(window):
    return pd.DataFrame(itertools.product(*zip(window.low, window.high, strict=True)), columns=window.index)


def notes(table):
    return " ".join(table.attrs["notes"])


def test_the_window_under_a_plane_is_the_square_that_geometry_gives(lab):
    """The widest box below a + b = 1 is a square, from the lowest runs to about 0.5."""
    campaign = lab(SUM, added).survey(20).campaign
    table = campaign.window()
    assert list(table.columns) == ["parameter", "low", "set_point", "high"]
    assert table.low.tolist() == campaign.runs()[["a", "b"]].min().tolist()
    assert table.high.tolist() == pytest.approx([0.5, 0.5], abs=0.03)
    assert 0.98 < table.high.sum() <= 1
    assert table.set_point.tolist() == pytest.approx((table.low + table.high) / 2, abs=0.001)
    assert "a and b are stopped below by too few runs there, and above by the limit on y." in notes(table)


def test_noise_narrows_the_window_and_it_still_holds(lab):
    sure, unsure = (lab(SUM, added, noise).survey(20).window() for noise in (0.005, 0.1))
    assert (unsure.high - unsure.low).prod() < 0.9 * (sure.high - sure.low).prod()
    assert added(corners(unsure))["y"].max() <= 1


def test_runs_that_aim_for_a_window_find_most_of_it(lab):
    def ball(x):
        return {"y": np.exp(-4 * ((x.a - 0.6) ** 2 + (x.b - 0.35) ** 2 + (x.c - 0.5) ** 2))}

    document = {"parameters": dict.fromkeys("abc", UNIT), "outcomes": {"y": {"min": np.exp(-0.36)}}}
    played = lab(document | {"aim": "window"}, ball, 0.01).play(8)
    window = played.window()
    assert ball(corners(window))["y"].min() >= np.exp(-0.36)
    assert (window.high - window.low).prod() ** (1 / 3) > 0.9 * 2 * 0.3 / 3**0.5  # the cube within the ball
    assert played.campaign.status().headline.startswith("The operating window is a 0.")


@pytest.mark.parametrize(
    ("change", "runs", "reason"),
    [
        ({}, 0, "takes at least 7"),
        ({}, 5, "takes at least 7"),
        ({"outcomes": {"y": {"goal": "max"}}}, 20, "there are none"),
        ({"outcomes": {"y": {"max": -1}}}, 20, "no run has met every limit"),
        ({"candidates": [{"a": 0, "b": 0}, {"a": 1, "b": 0}]}, 0, "candidates"),
        ({"parameters": {f"x{i}": UNIT for i in range(31)}}, 0, "at most 30 ranges"),
    ],
)
def test_no_window_comes_with_its_reason(lab, change, runs, reason):
    made = lab(SUM | change, added)
    table = (made.survey(runs) if runs else made).campaign.window()
    assert table.empty
    assert list(table.columns) == ["parameter", "low", "set_point", "high"]
    assert reason in notes(table)


@pytest.mark.parametrize(
    ("change", "stop"),
    [
        ({"rules": ["a + 2 * b <= 1"]}, "the rule 'a + 2 * b <= 1'"),
        ({"outcomes": {"y": {"max": 5}, "cost": {"formula": "a + 2 * b", "max": 1}}}, "the limit on cost"),
    ],
)
def test_what_is_known_exactly_holds_in_every_corner(lab, change, stop):
    table = lab(SUM | {"outcomes": {"y": {"max": 5}}} | change, added).survey(20).campaign.window()
    window = table.set_index("parameter")
    assert corners(window).eval("a + 2 * b").max() <= 1 + 1e-12
    assert (window.high - window.low).prod() > 0.85 * 0.125
    assert stop in notes(table)


def test_a_window_does_not_span_a_forbidden_middle(lab):
    document = SUM | {"rules": ["not (0.3 < a < 0.34)"], "outcomes": {"y": {"max": 5}}}
    window = lab(document, added).survey(20).window()
    assert 0.34 <= window.low["a"] < 0.36
    assert window.high["a"] > 0.95


def test_a_mixture_keeps_its_total(lab):
    def blend(x):
        return {"y": (x.a - 30) / 50 - (x.b - 30) / 80}

    parts = {name: {"range": [0, 100]} for name in "abc"}
    document = {
        "aim": "window",
        "rules": ["a + b + c == 100"],
        "parameters": parts,
        "outcomes": {"y": {"min": -0.3, "max": 0.3}},
    }
    played = lab(document, blend).play(4)
    window = played.window()
    assert window.set_point.sum() == pytest.approx(100)
    assert ((window.high - window.low) > 10).all()
    assert window.low.min() >= 0
    mixtures = inside(window).assign(c=lambda x: 100 - x.a - x.b)
    mixtures = mixtures[mixtures.c.between(window.low["c"], window.high["c"])]
    assert blend(mixtures)["y"].abs().max() <= 0.3
    assert played.campaign.confirm()[["a", "b", "c"]].sum(axis=1).tolist() == pytest.approx([100] * 3)


def test_the_level_with_the_widest_window_is_taken_unless_one_is_fixed(lab):
    def process(x):
        return {"y": x.a * x.kind.map({"p": 4.0, "q": 1.4, "r": 2.5})}

    document = SUM | {"aim": "window", "parameters": {"a": UNIT, "kind": {"values": ["p", "q", "r"]}}}
    played = lab(document, process).record(
        pd.DataFrame(itertools.product(np.linspace(0, 1, 7), "pqr"), columns=["a", "kind"])
    )
    assert played.window().loc["kind"].tolist() == ["q"] * 3
    assert played.window().high["a"] == pytest.approx(1 / 1.4, abs=0.05)
    assert played.window({"kind": "p"}).high["a"] == pytest.approx(0.25, abs=0.04)


def test_the_window_follows_the_context(lab):
    played = lab(SUM | {"parameters": {"a": UNIT, "b": UNIT | {"context": True}}}, added).survey(24)
    for b in (0.2, 0.7):
        window = played.window({"b": b})
        assert window.loc["b"].tolist() == [b] * 3
        assert 0.95 - b < window.high["a"] < 1.01 - b
    assert "No context was given" in notes(played.campaign.window())


def test_the_ends_are_values_that_can_be_set(lab):
    parameters = {
        "a": {"range": [0, 1], "step": 0.25},
        "b": {"values": [0, 0.1, 0.4, 0.9]},
        "c": {"range": [0.01, 10], "log": True},
    }
    played = lab({"aim": "window", "parameters": parameters, "outcomes": {"y": {"max": 1}}}, added).play(6)
    window = played.window()
    assert window.high.tolist() in ([0.5, 0.4, 10], [0.75, 0.1, 10])
    assert window.low.tolist() == [0, 0, 0.01]


def test_a_parameter_that_does_not_apply_has_no_range(lab):
    def process(x):
        return {"y": x.a + np.where(x.additive == "none", 0.2, 0.9 + x.dose.astype(float).fillna(0))}

    parameters = {
        "a": UNIT,
        "additive": {"values": ["none", "salt"]},
        "dose": UNIT | {"only_if": "additive != 'none'"},
    }
    window = lab(SUM | {"aim": "window", "parameters": parameters}, process).play(6).window()
    assert window.set_point["additive"] == "none"
    assert window.loc["dose"].isna().all()
    assert 0.7 < window.high["a"] < 0.81


def test_the_window_keeps_out_of_where_runs_fail(lab):
    def process(x):
        return {"y": (x.a + x.b).where(x.a < 0.6)}

    table = lab(SUM | {"outcomes": {"y": {"max": 5}}}, process).survey(50).campaign.window()
    assert 0.35 < table.high[0] < 0.61
    assert "failed runs" in notes(table)


def test_grades_and_derived_outcomes_have_their_say(lab):
    def process(x):
        return {"y": x.b / 2, "z": x.b / 2, "stable": np.where(x.a < 0.6, "pass", "fail")}

    outcomes = {
        "y": {},
        "z": {},
        "total": {"formula": "y + z", "max": 0.5},
        "stable": {"values": ["fail", "pass"], "min": "pass"},
    }
    window = lab(SUM | {"aim": "window", "outcomes": outcomes}, process).play(8).window()
    assert 0.3 < window.high["a"] < 0.61
    assert 0.4 < window.high["b"] < 0.51


def test_in_safe_mode_even_the_corners_are_safe(lab):
    played = lab(SUM | {"aim": "window", "outcomes": {"y": {"max": 1, "safety": True}}}, added)
    played.record(pd.DataFrame({"a": [0.2, 0.25, 0.2, 0.15, 0.3], "b": [0.2, 0.2, 0.3, 0.25, 0.3]})).play(
        8, 3
    )
    window = played.window()
    assert played.campaign.runs().y.max() < 1
    assert corners(window).sum(axis=1).max() < 1
    assert (window.high - window.low).min() > 0.15
    assert (played.campaign.confirm().y_margin > 0).all()


def test_the_figure_and_the_report_show_the_window(lab, tmp_path):
    campaign = lab(SUM, added).survey(20).campaign
    window, figure = campaign.window(), json.loads(campaign.figures().json("window"))
    outline = next(trace for trace in figure["data"] if trace.get("name") == "window")
    assert (max(outline["x"]), max(outline["y"])) == tuple(window.high)
    page = campaign.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert (
        f'<td class="number">{window.high[0]}</td><td>too few runs there</td><td>the limit on y</td>' in page
    )
    with pytest.raises(NextrunError, match="needs a window"):
        lab(SUM, added).survey(4).campaign.figures().window()


def test_the_demo_ends_with_a_confirmed_window(cli):
    printed = cli("demo", "granulation", "--format", "json")
    assert [row["parameter"] for row in json.loads(printed.out)] == ["water", "kneading", "drying"]
    assert "Confirmed: runs 25, 26, 27 and 28" in printed.err


def test_the_window_stays_within_a_narrow_history(lab):
    played = lab({"parameters": {"a": UNIT}, "outcomes": {"y": {"max": 3}}}, lambda x: {"y": 1 + 9 * x.a**6})
    table = played.record(pd.DataFrame({"a": np.linspace(0, 0.25, 11)})).campaign.window()
    assert (table.low[0], table.high[0]) == (0, 0.25)
    assert "a is stopped below by the end of its range, and above by too few runs there" in notes(table)


def test_no_corner_is_far_from_runs_whose_settings_moved_together(lab):
    a = np.linspace(0.1, 0.9, 20).round(3)
    played = lab(SUM | {"outcomes": {"y": {"max": 5}}}, added)
    window = played.record(pd.DataFrame({"a": a, "b": a + 0.03 * (-1) ** np.arange(20)})).window()
    assert corners(window).eval("abs(a - b)").max() < 0.25
    assert "had the value, but not with these other settings" in notes(played.campaign.window())


def test_a_reading_beyond_a_limit_is_kept_out_until_repeats_clear_it(lab):
    played, odd = lab(SUM | {"outcomes": {"y": {"max": 3}}}, added).survey(24), {"a": [0.5], "b": [0.5]}

    def covers():
        window = played.window()
        return ((window.low <= 0.5) & (window.high >= 0.5)).all()

    assert covers()
    played.record(pd.DataFrame(odd), y=7)
    assert not covers()
    assert "run 25" in notes(played.campaign.window())
    for _ in range(3):
        played.record(pd.DataFrame(odd))
    assert covers()


def test_the_window_is_at_the_level_that_serves_the_goal(lab):
    def process(x):
        active = x.kind == "active"
        return {"g": np.where(active, 1 - (x.a - 0.3) ** 2, 0.03), "y": np.where(active, 2, 0.1) * x.a}

    document = {
        "parameters": {"a": UNIT, "kind": {"values": ["dead", "active"]}},
        "outcomes": {"g": {"goal": "max"}, "y": {"max": 1}},
    }
    runs = pd.DataFrame(itertools.product(np.linspace(0, 1, 9), ["dead", "active"]), columns=["a", "kind"])
    window = lab(document, process).record(runs).window()
    assert window.set_point["kind"] == "active"
    assert window.set_point["a"] == pytest.approx(0.3, abs=0.06)
    assert 0.45 < window.high["a"] <= 0.5


def test_a_parameter_with_no_effect_is_not_blamed(lab):
    played = lab(SUM | {"parameters": dict.fromkeys("abcd", UNIT)}, added, noise=0.03).survey(30)
    stops = played.campaign.figures().scene.window.stops
    assert stops["a"][1] == stops["b"][1] == "the limit on y"
    assert {*stops["c"], *stops["d"]} == {"too few runs there"}
    assert "had the value" not in notes(played.campaign.window())


def test_a_history_of_one_factor_at_a_time_shows_nothing_of_its_corners(lab):
    def process(x):
        return {"y": 0.2 * x.a + 6 * (x.a - 0.5) * (x.b - 0.5)}

    along, middle = np.linspace(0.1, 0.9, 9), np.full(9, 0.5)
    played = lab(SUM | {"outcomes": {"y": {"max": 0.5}}}, process)
    window = played.record(pd.DataFrame({"a": [*along, *middle], "b": [*middle, *along]})).window()
    assert process(corners(window))["y"].max() < 0.5
    assert (window.high - window.low).prod() > 0.02


def test_a_setting_that_followed_the_context_was_tried_only_beside_it(lab):
    document = {"parameters": {"a": UNIT, "b": UNIT | {"context": True}}, "outcomes": {"y": {"max": 5}}}
    a = np.linspace(0.1, 0.9, 20).round(3)
    played = lab(document, added).record(pd.DataFrame({"a": a, "b": a + 0.03 * (-1) ** np.arange(20)}))
    assert (played.window({"b": 0.7}).loc["a"] - 0.7).abs().max() < 0.25


def test_a_limit_whose_model_explains_nothing_gives_no_window(lab):
    """The model takes the ripples for noise, and so is sure of true values that are far from the limit."""

    def process(x):
        return {"g": -((x.a - 0.5) ** 2) - (x.b - 0.5) ** 2, "y": np.sin(31 * x.a) * np.sin(23 * x.b)}

    played = lab(SUM | {"outcomes": {"g": {"goal": "max"}, "y": {"max": 0.7}}}, process).survey(24)
    table = played.campaign.window()
    assert table.empty
    assert "broke the limit on y, and its model does not predict" in notes(table)


@pytest.mark.parametrize("aim", ["best", "window"])
def test_the_part_that_makes_up_a_mixture_keeps_to_its_steps(lab, aim):
    parts = {"a": {"range": [0, 40]}, "b": {"range": [0, 60]}, "c": {"range": [0, 100], "step": 5}}
    document = SUM | {"aim": aim, "rules": ["a + b + c == 100"], "parameters": parts}
    played = lab(document, lambda x: {"y": x.a / 40 + x.b / 100}).play(1, 16)
    window, runs = played.window(), played.campaign.confirm()
    assert "c makes up the rest" in notes(played.campaign.window())
    for name, values in pd.concat([runs[list(parts)], window[["set_point"]].T]).items():
        assert values.between(window.low[name], window.high[name]).all()
        assert name != "c" or (values % 5 == 0).all()


def test_a_failure_inside_the_window_is_named(lab):
    played = lab(SUM | {"outcomes": {"y": {"max": 5}}}, added).survey(24)
    played.record(pd.DataFrame({"a": [0.5] * 3, "b": 0.5}))
    played.campaign.record([{"a": 0.5, "b": 0.5, "status": "failed"}], new=True)
    assert "Within it, run 28 failed" in notes(played.campaign.window())
