"""`effects`, against textbook answers and against `predict`."""

import itertools

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError

# Box, Hunter and Hunter's reactor, in standard order
REACTED = [61, 53, 63, 61, 53, 56, 54, 61, 69, 61, 94, 93, 66, 60, 95, 98]
REACTED += [56, 63, 70, 65, 59, 55, 67, 65, 44, 45, 78, 77, 49, 42, 81, 82]
TEXTBOOK = {"B": 19.5, "D": 10.75, "E": -6.25, "B:D": 13.25, "D:E": -11}


def factorial(names):
    return pd.DataFrame(itertools.product([-1, 1], repeat=len(names)), columns=list(names[::-1]))[list(names)]


def campaign_of(runs, aim="learn", outcomes=None, **keys):
    parameters = {name: {"range": [-1, 1]} for name in runs if name != "y"}
    document = {
        "aim": aim,
        "seed": 0,
        "parameters": parameters,
        "outcomes": outcomes or {"y": {"goal": "max"}},
    }
    campaign = Campaign(document | keys, ":memory:")
    campaign.record(runs)
    return campaign


def noise(count, sd=0.3):
    return np.random.default_rng(1).normal(0, sd, count)


def named(table):
    return set(table.term[table.matters == "yes"])


@pytest.fixture(scope="module")
def reactor():
    return campaign_of(factorial("ABCDE").assign(y=REACTED))


@pytest.mark.parametrize("aim", ["learn", "best"])
@pytest.mark.parametrize("half", [False, True])
def test_the_reactor_has_its_five_effects(aim, half):
    runs = factorial("ABCDE")
    table = campaign_of(runs.assign(y=REACTED)[runs.prod(axis=1) >= 2 * half - 1], aim).effects()
    assert named(table) == set(TEXTBOOK)
    for row in table[table.matters == "yes"].itertuples():
        assert row.low <= TEXTBOOK[row.term] <= row.high or half
        assert row.high - row.low < 8


def test_effects_are_those_of_predict_and_of_the_figures(reactor):
    corners, effects = factorial("ABCDE"), reactor.effects().set_index("term").effect
    y = reactor.predict(corners).y_predicted
    assert effects["B"] == pytest.approx(2 * (y * corners.B).mean(), abs=0.05)
    assert effects["D:E"] == pytest.approx(2 * (y * corners.D * corners.E).mean(), abs=0.05)
    figures = reactor.figures()
    curves = {trace.name: trace.y for trace in figures.main_effects().data}
    assert curves["B"][-1] - curves["B"][0] == pytest.approx(effects["B"])
    low, high = (trace.y[-1] - trace.y[0] for trace in figures.interaction().data if "D =" in trace.name)
    assert (high - low) / 2 == pytest.approx(effects["B:D"], abs=0.05)
    assert max(figures.effects().data[0].x) == effects["B"]


def test_no_says_how_small_and_two_levels_do_not_test_curvature(reactor):
    table = reactor.effects().set_index("term")
    size = float(table.note["C"].removeprefix("under "))
    assert table.matters["C"] == "no" and -size < table.low["C"] < table.high["C"] < size < 5
    assert table.loc["A:A", ["matters", "note"]].tolist() == ["unclear", "not tested by the runs"]


def test_a_fixed_parameter_has_no_row_and_moves_the_others(reactor):
    table = reactor.effects("y", {"D": 1}).set_index("term")
    assert not table.index.str.contains("D").any()
    assert table.low["B"] < 19.5 + 13.25 < table.high["B"]
    with pytest.raises(NextrunError, match="'z' is not an outcome"):
        reactor.effects("z")


def test_status_and_the_report_say_what_matters(reactor, tmp_path):
    status = reactor.status()
    assert status.headline == "y depends on B, D and E."
    assert dict(status.facts)["Too small to matter for y"].startswith("A and C: under")
    assert "Another 8 runs should cut" in status.gain.sentence
    page = reactor.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "What matters" in page and "Main effects: y" in page and "Interaction: y" in page


def test_aliases_are_named_and_never_found():
    half = factorial("abc").assign(d=lambda runs: runs.prod(axis=1))
    runs = pd.concat([half, half], ignore_index=True)
    campaign = campaign_of(runs.assign(y=5 * runs.a + 4 * runs.b + 3 * runs.a * runs.b + noise(16)))
    table = campaign.effects().set_index("term", drop=False)
    assert named(table) == {"a", "b"}
    assert table.note["a:b"] == "cannot be told from c:d"
    assert all(table.low[term] <= 0 and table.high[term] > 5.8 for term in ("a:b", "c:d"))
    assert any("cannot tell a:b from c:d" in sentence for sentence in campaign.status().advice)
    new = campaign.suggest(4)
    assert ((new.a * new.b - new.c * new.d).abs() > 1).any()


def test_a_setting_that_is_the_sum_of_two_others_is_their_alias():
    runs = pd.DataFrame(np.random.default_rng(0).uniform(-0.5, 0.5, (16, 3)), columns=list("abd"))
    runs = runs.assign(c=runs.a + runs.b)
    table = campaign_of(runs.assign(y=8 * runs.c + 6 * runs.d + noise(16))).effects()
    assert named(table) == {"d"}


def test_categories_curvature_and_a_formula():
    runs = pd.DataFrame(
        itertools.product([-1, 0, 1], ["x", "y", "z"], ["old", "new"]), columns=["a", "k", "lot"]
    )
    runs["y"] = 3 * runs.a**2 + 6 * (runs.k == "z") + 4 * (runs.lot == "new") + noise(18, 0.1)
    parameters = {
        "a": {"range": [-1, 1]},
        "k": {"values": ["x", "y", "z"]},
        "lot": {"values": ["old", "new"]},
    }
    outcomes = {"y": {}, "twice": {"formula": "2 * y"}}
    table = campaign_of(runs, outcomes=outcomes, parameters=parameters).effects()
    effects = table[table.matters == "yes"].set_index(["outcome", "term", "level"]).effect
    wanted = {("a:a", ""): 3, ("k", "x"): -3, ("k", "y"): -3, ("k", "z"): 6, ("lot", "new"): 4}
    assert effects["y"].to_dict() == pytest.approx(wanted, abs=0.25)
    assert effects["twice"].to_dict() == pytest.approx((2 * effects["y"]).to_dict(), abs=0.05)


def test_a_mixture_has_effects_that_keep_the_total():
    parameters = {name: {"range": [0, 1], "step": 0.01} for name in "abc"}
    document = {"aim": "learn", "seed": 0, "rules": ["a + b + c == 1"], "outcomes": {"y": {}}}
    campaign = Campaign(document | {"parameters": parameters}, ":memory:")
    runs = campaign.suggest(15)
    assert np.allclose(runs[list("abc")].sum(axis=1), 1)
    campaign.record(runs.assign(y=10 * runs.a + 20 * runs.b * runs.c + noise(15, 0.05)))
    table = campaign.effects().set_index("term")
    # Pure a reads 10, and the blends without it 20/6 on average.
    assert table.effect["a"] == pytest.approx(10 - 20 / 6, abs=0.8)
    assert table.matters["b:c"] == "yes" and table.effect["b:c"] > 1.5
    assert abs(table.effect["a:b"]) < 0.2


def test_noise_names_nothing_and_no_runs_give_no_rows():
    runs = pd.DataFrame(np.random.default_rng(2).uniform(-1, 1, (24, 6)), columns=list("abcdef"))
    assert not named(campaign_of(runs.assign(y=noise(24)), "best").effects())
    table = campaign_of(runs.assign(y=noise(24)).head(1)).effects()
    assert table.empty and "no effects yet" in table.attrs["notes"][0]


def test_noise_in_a_screen_names_nothing():
    runs = pd.DataFrame(np.random.default_rng(0).choice([-1, 1], (20, 8)), columns=list("abcdefgh"))
    readings = np.random.default_rng(1).normal(size=(5, 20))
    assert [named(campaign_of(runs.assign(y=y)).effects()) for y in readings] == [set()] * 5


def test_a_stated_noise_lets_four_runs_show_their_effects():
    runs = factorial("ab")
    campaign = campaign_of(runs.assign(y=5 * runs.a + 4 * runs.b + noise(4)), outcomes={"y": {"noise": 0.3}})
    assert named(campaign.effects()) == {"a", "b"}


def test_the_prior_rules_out_no_curvature_that_one_run_tests():
    runs = factorial("abcd").astype(float)
    runs.loc[0, "d"] = 0
    table = campaign_of(runs.assign(y=9 * runs.a + noise(16, 1))).effects().set_index("term")
    assert table.matters["d:d"] == "unclear"
    assert table.high["d:d"] - table.low["d:d"] > 2 * (table.high["b"] - table.low["b"])
    assert table.note["c:c"] == "not tested by the runs" and table.high["c:c"] > 18


def test_a_new_aim_changes_no_verdict():
    runs = pd.DataFrame(np.random.default_rng(0).choice([-1, 0, 1], (24, 6)), columns=list("abcdef"))
    runs["y"] = 4 * runs.a - 3 * runs.b**2 + 2 * runs.a * runs.c + noise(24)
    learnt, best = (
        campaign_of(runs, aim).effects().set_index("term").sort_index() for aim in ("learn", "best")
    )
    assert best.matters.equals(learnt.matters)
    assert (best.high - learnt.high).abs().median() == 0


def test_a_parameter_that_acts_only_with_two_others_matters():
    runs = pd.concat([factorial("abcd")] * 2, ignore_index=True)
    status = campaign_of(runs.assign(y=5 * runs.a + 4 * runs.a * runs.b * runs.c + noise(32))).status()
    assert "b (with other parameters)" in dict(status.facts)["Matters for y"]
    assert dict(status.facts)["Too small to matter for y"].startswith("d: ")


def test_a_category_is_crossed_with_a_parameter_that_only_some_levels_have():
    parameters = {"k": {"values": ["none", "p", "q"]}, "a": {"range": [-1, 1], "only_if": "k != 'none'"}}
    rows = [*itertools.product("pq", np.linspace(-1, 1, 5)), ("none", None), ("none", None)]
    runs = pd.DataFrame(rows, columns=["k", "a"])
    runs["y"] = 5 * runs.a.fillna(0) * np.where(runs.k == "q", 1, -1) + noise(12)
    row = campaign_of(runs, parameters=parameters).effects().set_index("term").loc["k:a"]
    assert (row.level, row.matters) == ("q", "yes") and row.effect == pytest.approx(10, abs=1)


def test_a_term_that_changes_with_a_block_is_its_alias():
    runs = factorial("abcd").assign(lot=lambda runs: runs.d.map({-1: "old", 1: "new"}))
    parameters = {name: {"range": [-1, 1]} for name in "abcd"}
    runs["y"] = 5 * runs.a + 6 * (runs.lot == "new") + noise(16)
    table = campaign_of(runs, parameters=parameters, sheet={"blocks": ["lot"]}).effects()
    assert named(table) == {"a"} and table.set_index("term").note["d"] == "cannot be told from lot"


def test_readings_below_a_bound_show_no_curvature():
    runs = pd.DataFrame(itertools.product([-1, -0.5, 0, 0.5, 1], [-1, 0, 1], [-1, 1]), columns=list("abc"))
    line = 4 * runs.a + 2 * runs.b + noise(30, 0.1)
    assert named(campaign_of(runs.assign(y=line.astype(object).where(line > 0.5, "<0.5"))).effects()) == {
        "a",
        "b",
    }


def test_a_suspected_drift_is_no_effect():
    runs = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (26, 5)), columns=list("abcde"))
    runs["y"] = 5 * runs.a + 3 * runs.b + 0.3 * np.arange(26) + noise(26, 0.5)
    table = campaign_of(runs).effects()
    assert named(table) == {"a", "b"} and "may have changed with time" in table.attrs["notes"][0]


def test_status_leads_with_aliases_and_doubts_no_parameter_that_matters():
    runs = pd.concat([factorial("ab")] * 3, ignore_index=True).assign(c=lambda runs: runs.a * runs.b)
    status = campaign_of(runs.assign(y=9 * runs.a + noise(12))).status()
    assert status.headline == "y depends on a or b:c. The runs cannot tell which."
    runs = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (12, 2)), columns=list("ab"))
    parameters, outcomes = {name: {"range": [-1, 1]} for name in "ab"}, {"y": {}, "w": {}}
    runs = runs.assign(y=3 * runs.a + noise(12, 1), w=3 * runs.b - noise(12, 1)[::-1])
    status = campaign_of(runs, outcomes=outcomes, parameters=parameters).status()
    assert "b" in dict(status.facts)["Unclear for y"].split("; ") and "left out" not in status.gain.sentence
