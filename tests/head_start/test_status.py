"""What `status`, `best`, `predict` and the figures say of head starts."""

import json

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError

UNIT = {"range": [0, 1]}
SCALE = {"values": ["bench", "pilot"], "final": "pilot", "run_cost": [1, 10]}


def hill(count, seed):
    table = pd.DataFrame(np.random.default_rng(seed).random((count, 2)).round(3), columns=["a", "b"])
    return table.assign(y=np.sin(4 * table["a"]) + (table["b"] - 0.3) ** 2)


def campaign(parameters=None, y=None, **top):
    document = {"parameters": {"a": UNIT, "b": UNIT} | (parameters or {}), "seed": 0}
    return Campaign(document | {"outcomes": {"y": {"goal": "max"} | (y or {})}} | top, ":memory:")


def facts(of, **options):
    return dict(of.status(**options).rows())


def test_each_source_is_said_to_be_followed_or_reversed():
    new = campaign(related={"twin": hill(30, 1), "mirror": hill(30, 2).eval("y = -y")})
    assert facts(new)["Related: twin"].startswith("30 runs; taken on trust for y")
    new.record(hill(14, 4))
    status = new.status()
    assert status.head_starts["verdict"].tolist() == ["followed", "reversed"]
    assert "followed in reverse for y (agreement -" in dict(status.rows())["Related: mirror"]


def test_a_source_of_noise_is_said_to_be_ignored():
    new = campaign(related={"noise": hill(30, 3).assign(y=np.random.default_rng(0).normal(size=30))})
    new.record(hill(14, 4))
    assert "ignored for y" in facts(new)["Related: noise"]


def test_what_may_be_a_slip_in_a_source_is_pointed_out():
    old = hill(9, 0).drop(columns="b").eval("a = a + 273").assign(solvent="TFH")
    said = facts(campaign({"solvent": {"values": ["THF", "DMF"]}}, related={"old": old}))["Related: old"]
    assert (
        "it lacks b" in said and "other levels of solvent: TFH" in said and "never within the range" in said
    )


def test_related_runs_do_not_certify_safety():
    new = campaign(y={"max": 3, "safety": True}, related={"old": hill(30, 0)})
    assert "not used for y, since only your own runs" in facts(new)["Related: old"]
    with pytest.raises(NextrunError, match="Safe mode starts from a run that reads safe"):
        new.suggest(1)


def test_a_constant_is_given_with_an_interval_that_holds_its_true_value():
    new = campaign(
        y={"expect": lambda t: np.sin(t["k"] * t["a"]) + (t["b"] - 0.3) ** 2, "constants": {"k": [2, 6]}}
    )
    assert facts(new)["Constant k"] == "not known yet: 2 to 6"
    runs = hill(12, 0)
    new.record(runs.assign(y=runs["y"] + np.random.default_rng(0).normal(0, 0.02, 12)))
    (k,) = new.status().constants.itertuples()
    assert 3.7 < k.low < 4 < k.high < 4.3
    assert "90% interval" in facts(new)["Constant k"] and facts(new)["Your formula"].startswith("followed")


@pytest.fixture
def scaled():
    new = campaign({"scale": SCALE})
    new.record(hill(12, 0).assign(scale="bench").eval("y = y + 5"))
    return new


def test_cheap_runs_are_counted_and_paid_for_but_are_never_the_answer(scaled):
    assert scaled.best().empty and "scale = pilot" in scaled.status().headline
    scaled.record(hill(4, 1).assign(scale="pilot"))
    scaled.record([{"a": 0.5, "b": 0.5, "scale": "pilot", "status": "failed"}])
    scaled.suggest(2, {"scale": "bench"})
    status = scaled.status()
    assert (status.spent, status.counts["done"], status.counts["pending"], status.counts["cancelled"]) == (
        62,
        16,
        2,
        0,
    )
    assert dict(status.rows())["Spent"] == (
        "62, on 12 runs at bench (1 each) and 5 runs at pilot (10 each); the pending runs will add 2"
    )
    assert scaled.best()["scale"].tolist() == scaled.best(model=True)["scale"].tolist() == ["pilot"]
    assert scaled.best(fixed={"scale": "bench"})["y"].item() > 5


def test_a_prediction_is_for_the_row_s_level_or_else_the_final_one(scaled):
    scaled.record(hill(6, 1).assign(scale="pilot"))
    both = scaled.predict({"a": 0.4, "b": 0.3, "scale": ["bench", "pilot"]})["y_predicted"]
    assert both.tolist() == pytest.approx([6, 1], abs=0.3)
    assert scaled.predict({"a": 0.4, "b": 0.3})["y_predicted"].item() == pytest.approx(both[1])


@pytest.mark.parametrize("final_runs", [0, 1, 5])
def test_the_report_and_every_figure_can_be_drawn_at_each_stage(scaled, final_runs, tmp_path):
    if final_runs:
        scaled.record(hill(final_runs, 1).assign(scale="pilot"))
    scaled.suggest(1, {"scale": "bench"})
    figures = scaled.figures()
    assert all(json.loads(figures.json(entry.name))["data"] for entry in figures.catalogue())
    assert "12 runs at bench" in scaled.report(tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_context_with_no_runs_is_still_estimated_from_the_others():
    new = campaign({"substrate": {"values": ["Br", "Cl"], "context": True}})
    new.record(hill(10, 0).assign(substrate="Br"))
    assert new.best({"substrate": "Cl"}, model=True)["substrate"].tolist() == ["Cl"]


def test_the_figure_has_a_bar_for_each_source():
    new = campaign(related={"<twin>": hill(30, 1), "mirror": hill(30, 2).eval("y = -y")})
    new.record(hill(14, 4))
    chart = json.loads(new.figures().json("head_starts"))
    labels = chart["layout"]["yaxis"]["ticktext"]
    bars = {labels[y]: x for bar in chart["data"] for x, y in zip(bar["x"], bar["y"], strict=True)}
    assert bars["Related: &lt;twin&gt;"] > 0.9 and bars["Related: mirror"] < -0.9
