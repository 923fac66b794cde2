"""A parameter that applies only sometimes is empty in the other runs."""

import pytest

from nextrun import Campaign, NextrunError

Y = 'y = { goal = "max" }'
PLAIN = 'additive = { values = ["none", "A"] }\ndose = { range = [1, 5], step = 1 }'
DOSE = PLAIN.replace("step = 1", "step = 1, only_if = \"additive != 'none'\"")
HOW = DOSE + '\nhow = { values = ["slow", "fast"], only_if = "dose > 2" }'


def test_the_round_of_sheets(lab, cli):
    campaign = lab(Y, HOW)
    printed = cli("suggest", "lab.toml", "-n", 6, "--out", "next.xlsx").out
    assert "nan" not in printed.lower()
    assert "None" not in printed
    pending = campaign.pending()
    assert pending.dose.isna().equals(pending.additive == "none")
    assert pending.how.notna().equals(pending.dose > 2)
    assert (set(pending.additive), pending.attrs["notes"]) == ({"none", "A"}, [])
    assert not campaign.holds_unrecorded("next.xlsx")
    assert len(campaign.record(pending.drop(columns="run").assign(y=pending.x)).completed) == 6
    cli("runs", "lab.toml", "--out", "all.csv")
    assert campaign.record("all.csv").unchanged == 6
    assert campaign.predict({"x": 1, "additive": "none"})[["dose", "how"]].isna().all(axis=None)
    with pytest.raises(NextrunError, match="dose"):
        campaign.predict({"x": 1, "additive": "A"})


def test_a_gap_is_refused_where_it_applies_and_a_value_is_only_kept_where_it_does_not(lab, sheet):
    campaign = lab(Y, DOSE)
    said = str(campaign.record(sheet("x,additive,dose,y\n1,none,0,1\n2,none,3,1\n3,none,-,1\n4,A,2,1\n")))
    assert "dose does not apply in run 2" in said
    assert campaign.runs().dose.fillna(-1).tolist() == [-1, -1, -1, 2]
    for row in ({"x": 1, "additive": "A", "y": 1}, {"run": 1, "additive": "A"}):
        with pytest.raises(NextrunError, match="no value for dose"):
            campaign.record([row], correct=True)
    campaign.record([{"run": 1, "additive": "A", "dose": 4}], correct=True)
    campaign.record([{"run": 4, "additive": "none"}], correct=True, erase={4: ["dose"]})
    assert campaign.runs().dose.fillna(-1).tolist() == [4, -1, -1, -1]


def test_it_can_be_added_and_taken_away_in_a_campaign_with_runs(lab):
    campaign = lab(Y, PLAIN)
    campaign.record([{"x": 1, "additive": additive, "dose": 2, "y": 1} for additive in ("none", "A")])
    lab(Y, DOSE).record([{"x": 2, "additive": "none", "y": 1}])
    assert campaign.runs().dose.fillna(-1).tolist() == [-1, 2, -1]
    lab(Y, PLAIN)
    with pytest.raises(NextrunError, match="earlier"):
        campaign.runs()
    lab(Y, PLAIN.replace("step = 1", "earlier = 0"))
    assert campaign.runs().dose.tolist() == [2, 2, 0]


def test_the_closed_loop_gets_none(lab):
    campaign = lab(Y, DOSE)
    campaign.run(lambda settings: {"y": settings["x"], "given": type(settings["dose"]).__name__}, runs=4)
    runs = campaign.runs()
    assert set(zip(runs.additive, runs.given, strict=True)) == {("none", "NoneType"), ("A", "int")}


def test_candidates_may_have_gaps(lab):
    document = lab(Y, HOW).spec.document
    rows = [{"x": 1, "additive": "none", "dose": dose} for dose in (None, 0)]
    rows += [{"x": 1, "additive": "A", "dose": 3, "how": "fast"}]
    assert len(Campaign(document | {"candidates": rows}, ":memory:").suggest(3)) == 2
    with pytest.raises(NextrunError, match="no dose"):
        Campaign(document | {"candidates": [{"x": 1, "additive": "A"}]}, ":memory:")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('only_if = "z > 0"', "circle"),
        ('only_if = "x > 11"', "No setting"),
        ('only_if = "x > 1", context = true', "context"),
    ],
)
def test_a_condition_that_makes_no_sense_is_refused(lab, keys, words):
    with pytest.raises(NextrunError, match=words):
        lab(Y, f"z = {{ range = [0, 1], {keys} }}")
