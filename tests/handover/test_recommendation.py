"""There is one set-point, every answer shows it, and the runs support it."""

import json

import numpy as np
import pandas as pd
import pytest

from nextrun import NextrunError
from nextrun.handover.model_best import ModelBest

UNIT = {"range": [0, 1]}
PLAIN = {"a": UNIT, "b": UNIT}
LIMITED = {"parameters": PLAIN, "outcomes": {"y": {"goal": "max"}, "z": {"max": 1}}}
TWO_GOALS = {"parameters": PLAIN, "outcomes": {"y": {"goal": "max"}, "z": {"goal": "min", "max": 1.5}}}


def slope(x):
    return {"y": x.a + 2 * x.b - x.b**2, "z": x.a + x.b}


def notes(table):
    return " ".join(table.attrs["notes"])


def set_point(campaign):
    return campaign.best(model=True)[["a", "b"]].iloc[0].tolist()


@pytest.mark.parametrize(
    "document",
    [
        LIMITED,
        LIMITED | {"parameters": PLAIN | {"a": UNIT | {"tolerance": 0.02}}},
        TWO_GOALS | {"aim": "window"},
    ],
    ids=["a goal", "a tolerance", "two goals and a window"],
)
def test_every_answer_shows_the_same_set_point(lab, document, tmp_path):
    campaign = lab(document, slope).survey(20).campaign
    (a, b), window = set_point(campaign), campaign.window()
    assert window.set_point.tolist() == [a, b]
    assert ((window.low < window.set_point) & (window.set_point < window.high)).all()
    assert dict(campaign.status().rows())["Set-point"] == f"a = {a} and b = {b}"
    assert f"a = {a} and b = {b}" in campaign.report(tmp_path / "report.html").read_text(encoding="utf-8")
    campaign.confirm()
    assert campaign.confirmations()[["a", "b"]].iloc[0].tolist() == [a, b]


def test_it_steps_back_from_a_limit_and_says_what_that_costs(lab):
    """On a + b = 1 the best y is 1.25."""
    table = lab(LIMITED, slope).survey(20).campaign.window()
    assert table.high.sum() <= 1
    assert (table.high - table.set_point).min() > 0.01
    said = notes(table).partition("steps back from the limit on z. That costs about ")[2]
    lost = 1.25 - slope(table.set_index("parameter").set_point)["y"]
    assert float(said.split()[0]) == pytest.approx(lost, abs=0.015)


@pytest.mark.parametrize(
    ("runs", "needed"), [(1, "y is not known yet"), (6, "takes 8"), (14, "does not predict")]
)
def test_a_model_that_cannot_be_relied_on_recommends_nothing(lab, runs, needed):
    played = lab(LIMITED, lambda x: {"y": 0 * x.a, "z": x.a}, noise=0.1).survey(runs)
    best = played.campaign.best(model=True)
    assert best.empty and needed in notes(best)
    assert played.campaign.window().empty
    assert "Set-point" not in dict(played.campaign.status().rows())
    with pytest.raises(NextrunError, match="No setting can be recommended"):
        played.campaign.confirm()


def test_failures_in_one_corner_do_not_drag_it_to_a_worse_level(lab):
    def process(x):
        y = np.where(x.solvent == "good", 1, 0.9) - (x.a - 0.55) ** 2
        return {"y": y.where((x.solvent != "good") | (x.a < 0.8))}

    parameters = {"a": UNIT, "solvent": {"values": ["good", "other"]}}
    runs = pd.DataFrame({"a": np.linspace(0, 1, 26), "solvent": ["other", "good"] * 13})
    played = lab({"parameters": parameters, "outcomes": {"y": {"goal": "max"}}}, process).record(runs)
    best = played.campaign.best(model=True)
    assert (best.solvent[0], best.a[0]) == ("good", pytest.approx(0.55, abs=0.06))
    with pytest.raises(NextrunError, match="Run 26 cannot be the set-point: it failed"):
        played.campaign.confirm(run=26)


def test_gains_that_were_only_seen_apart_are_not_added_up_far_from_the_runs(lab):
    """Each of a and b helps alone. No run had both high, and there the truth collapses."""
    played = lab({"parameters": PLAIN, "outcomes": {"y": {"goal": "max"}}}, lambda x: {"y": x.a + x.b}, 0.02)
    along, low = np.linspace(0, 1, 11), 0.05 * (np.arange(11) % 2)
    played.record(pd.DataFrame({"a": [*along, *low], "b": [*low, *along]}))
    assert played.campaign.predict({"a": 1, "b": 1}).y_predicted[0] > 1.5
    assert min(set_point(played.campaign)) < 0.35


def test_a_forecast_that_beats_every_run_is_said_to_be_untested(lab):
    played = lab(
        {"parameters": {"a": UNIT}, "outcomes": {"y": {"goal": "max"}}}, lambda x: {"y": np.sin(3 * x.a)}
    )
    played.record(pd.DataFrame({"a": [0, 0.1, 0.2, 0.3, 0.4, 0.65, 0.8, 0.9, 1]}))
    best = played.campaign.best(model=True)
    assert best.a[0] == pytest.approx(np.pi / 6, abs=0.04)
    assert "No run has read y as good as" in notes(best)
    played.record(played.campaign.confirm(), y=-0.01)
    assert "Confirmed" in played.advice() and "Confirm it" not in played.advice()


@pytest.mark.parametrize("document", [LIMITED, LIMITED | {"outcomes": {"y": {}, "z": {"max": 1}}}])
def test_a_confirmed_set_point_stays_while_nothing_is_clearly_better(lab, document):
    played = lab(document, slope, noise=0.02).survey(20)
    before = set_point(played.campaign)
    played.record(played.campaign.confirm())
    assert set_point(played.campaign) == played.window().set_point.tolist() == before


def test_it_moves_once_something_is_clearly_better(lab):
    played = lab(LIMITED | {"outcomes": {"y": {"goal": "max"}, "z": {}}}, slope)
    played.record(pd.DataFrame(np.random.default_rng(0).uniform(0, 0.5, (12, 2)), columns=["a", "b"]))
    played.record(played.campaign.confirm()).survey(12)
    assert min(set_point(played.campaign)) > 0.6


def test_the_chosen_trade_off_is_the_set_point(lab):
    campaign = lab(TWO_GOALS, slope).survey(20).campaign
    assert "Give the goals a weight" in notes(campaign.window())
    front = campaign.best()
    run = front.loc[(front.z - 0.7).abs().idxmin()]
    assert campaign.window(run=int(run.run)).set_point.tolist() == [run.a, run.b]
    drawn = json.loads(campaign.figures(run=int(run.run)).json("window"))["data"]
    assert next(trace["x"] for trace in drawn if trace.get("name") == "set-point") == [run.a]
    campaign.confirm(run=int(run.run))
    assert set_point(campaign) == campaign.window().set_point.tolist() == [run.a, run.b]
    assert dict(campaign.status().rows())["Set-point"] == f"a = {run.a} and b = {run.b}"


@pytest.mark.parametrize("failed", [False, True])
def test_the_chosen_trade_off_stays_as_planned_until_its_confirmation_fails(lab, failed):
    played = lab(TWO_GOALS, slope).survey(20)
    runs = played.campaign.confirm(run=3)
    made = runs.assign(a=runs.a + 0.01)
    played.campaign.record(
        made.assign(status="failed") if failed else made.assign(**slope(made)), correct=True
    )
    assert played.campaign.window().set_point.tolist() == ([] if failed else [runs.a[0], runs.b[0]])


def test_a_confirmed_compromise_outlasts_a_small_move_of_the_front(lab):
    outcomes = {"y": {"goal": "max", "weight": 1}, "z": {"goal": "min"}}
    played = lab({"parameters": {"a": UNIT}, "outcomes": outcomes}, lambda x: {"y": x.a, "z": x.a}, 0.002)
    played.record(pd.DataFrame({"a": np.linspace(0, 1, 12)})).record(played.campaign.confirm())
    surrogates = played.campaign.surrogates()
    best = ModelBest(surrogates, surrogates.space.fixed_features(None))
    assert best.as_good(best.best + 0.03, best.best)
    assert not best.as_good(best.best + 0.1, best.best)


def test_a_run_that_its_repeats_confirmed_is_the_set_point_without_a_model(lab):
    """The peaks are too narrow for these runs to predict each other."""
    document = {"parameters": PLAIN, "outcomes": {"y": {"goal": "max"}, "z": {}}}
    played = lab(document, lambda x: {"y": np.sin(40 * x.a) * np.sin(30 * x.b), "z": x.a}).survey(16)
    campaign, best = played.campaign, played.campaign.best().iloc[0]
    for verdict in ("inconclusive", "confirmed"):
        assert campaign.best(model=True).empty
        played.record(campaign.confirm(run=int(best.run)))
        assert campaign.confirmations().verdict.iloc[-1] == verdict
    assert set_point(campaign) == [best.a, best.b]
