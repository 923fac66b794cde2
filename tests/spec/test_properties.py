"""A level's property, such as ligand.price, in formulas, rules, conditions and expectations."""

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError

TABLE = "ligand;Price (€/g);cone angle;family\nPPh3;0,2;145;phosphine\n"
TABLE += "XPhos;14;210;phosphine\nIPr;55;170;carbene\n"
PRICES = {"PPh3": 0.2, "XPhos": 14, "IPr": 55}
COST = {"cost": {"formula": "ligand.price * loading"}}


@pytest.fixture
def campaign(tmp_path):
    def make(outcomes=COST, parameters=(), table=TABLE, **more):
        (tmp_path / "ligands.csv").write_text(table, encoding="utf-8")
        usual = {"ligand": {"values": str(tmp_path / "ligands.csv")}, "loading": {"range": [0.5, 5]}}
        spec = {"parameters": usual | dict(parameters), "outcomes": {"y": {"goal": "max"}} | outcomes}
        return Campaign(spec | {"seed": 0, **more}, storage=":memory:")

    return make


def test_a_formula_takes_each_runs_price_and_keeps_to_its_limit_exactly(campaign):
    ours = campaign({"cost": COST["cost"] | {"max": 42}, "worth": {"formula": "y / ligand.price"}})
    ours.record({"ligand": ["PPh3", "XPhos", "IPr"], "loading": [3, 3, 1], "y": [1, 28, "<11"]})
    assert ours.runs().cost.tolist() == [0.6, 42, 55]
    assert ours.runs().worth.tolist() == pytest.approx([5, 2, 0.2])
    assert ours.best().ligand[0] == "XPhos"
    runs = ours.suggest(12)
    assert set(runs.ligand) == set(PRICES)
    assert (runs.ligand.map(PRICES) * runs.loading <= 42).all()


@pytest.mark.parametrize(
    "rule, allowed",
    [
        ("ligand.price < 20", {"PPh3", "XPhos"}),
        ("not 150 < ligand.`cone angle` < 200", {"PPh3", "XPhos"}),
        ("`ligand`.cone_angle / ligand.price < 20", {"XPhos", "IPr"}),
        ("ligand.family == 'carbene'", {"IPr"}),
        ("ligand.family not in ['carbene']", {"PPh3", "XPhos"}),
        ("ligand.price * loading == 28", {"XPhos", "IPr"}),
    ],
)
def test_a_rule_chooses_levels(campaign, rule, allowed):
    runs = campaign(rules=[rule], repeats=True).suggest(6)
    assert set(runs.ligand) == allowed


def test_a_condition_may_name_one_and_what_does_not_apply_costs_nothing(campaign):
    table = pd.DataFrame({"salt": ["KF", "CsF"], "price": [1, 9]})
    salt = {"values": ["KF", "CsF"], "descriptors": table, "only_if": "ligand.price > 10"}
    ours = campaign(
        {"cost": {"formula": "ligand.price + salt.price"}}, {"salt": salt}, rules=["salt.price < 5"]
    )
    ours.suggest(9)
    assert set(ours.runs().cost) == {0.2, 15, 56}


def test_an_expectation_may_name_one(campaign):
    ours = campaign({"y": {"goal": "max", "expect": "k * ligand.cone_angle", "constants": {"k": [0.1, 1]}}})
    assert ours.suggest(1).ligand[0] == "XPhos"


def test_levels_that_are_numbers_keep_their_rows(campaign):
    ours = campaign(table="ligand,price\n400,7\n100,2\n")
    ours.record({"ligand": [100, 400], "loading": [1, 1], "y": [1, 2]})
    assert ours.runs().cost.tolist() == [2, 7]


def test_candidates_and_a_formula_goal_go_by_it(campaign):
    rows = pd.DataFrame([(name, x) for name in PRICES for x in range(1, 5)], columns=["ligand", "loading"])
    ours = campaign({"y": {}, "worth": {"formula": "y / ligand.price", "goal": "max"}}, candidates=rows)
    ours.record(rows[::2].assign(y=50 + np.arange(6)))
    assert ours.suggest(1).ligand[0] == "PPh3"


@pytest.mark.parametrize(
    "formula, table, said",
    [
        ("ligand.prize", TABLE, "no column 'prize'"),
        ("loading.price", TABLE, "has no levels"),
        ("y.price", TABLE, "has no levels"),
        ("2 * ligand.family", TABLE, "holds words"),
        ("(ligand.family == 'carben')", TABLE, "carbene"),
        ("ligand.price", TABLE.replace(";14;", ";;"), "row 3"),
        ("ligand.price", TABLE.replace(";14;", ";on request;"), "row 3"),
        ("ligand.price", TABLE.replace(";14;", ";<14;"), "row 3"),
    ],
)
def test_a_mistake_is_named(campaign, formula, table, said):
    with pytest.raises(NextrunError, match=said):
        campaign({"cost": {"formula": formula}}, table=table)


def test_listed_levels_need_a_table(campaign):
    with pytest.raises(NextrunError, match="has no table"):
        campaign(parameters={"ligand": {"values": ["a", "b"]}})


def test_prices_may_carry_their_currency(campaign):
    ours = campaign(table="ligand,price\nPPh3,$2\nXPhos,$14\n")
    ours.record({"ligand": "XPhos", "loading": 2, "y": 1})
    assert ours.runs().cost.tolist() == [28]
