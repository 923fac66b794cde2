"""Choices that a rule makes thin, and parameters that apply only sometimes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nextrun import NextrunError
from nextrun.analysis import best_table, summarize
from nextrun.constraints import Rule
from nextrun.planner import plan, sample
from nextrun.readings import Readings
from nextrun.report import render_report
from nextrun.runs import Runs
from nextrun.surrogates import Surrogates
from tests.planner.labs import MAX, campaign, play

ADDITIVE = {"values": ["none", "A", "B"]}
HEAT = {"range": [20, 100], "step": 5}
DOSES = {"steps": {"range": [0, 10], "step": 0.5}, "no steps": {"range": [0, 10]}}
WITH_ADDITIVE = "additive != 'none'"
THIN = {  # the rule, the thin choice, and its fair share
    "a level": ("additive != 'none' or dose == 0", "additive == 'none'", 1 / 3),
    "a level, negated": ("not (additive == 'none' and dose > 0)", "additive == 'none'", 1 / 3),
    "two ways": (
        "(additive == 'none' and dose == 0) or (additive != 'none' and dose >= 1)",
        "additive == 'none'",
        1 / 3,
    ),
    "zero or enough": ("dose == 0 or dose >= 2", "dose == 0", 1 / 2),
    "the far end": ("dose <= 3 or dose == 10", "dose == 10", 1 / 2),
    "a line": ("heat == 10 * dose or dose <= 1", "heat == 10 * dose", 1 / 2),
    "nested": ("additive != 'A' or dose == 0 or dose >= 2", "additive == 'A' and dose == 0", 1 / 6),
}


@pytest.mark.parametrize("dose", DOSES.values(), ids=DOSES)
@pytest.mark.parametrize(("rule", "thin", "share"), THIN.values(), ids=THIN)
def test_a_thin_choice_gets_its_share_of_the_first_runs(rule, thin, share, dose):
    made = campaign({"additive": ADDITIVE, "dose": dose, "heat": HEAT}, rules=[rule])
    assert len(made.suggest(12).query(thin)) == pytest.approx(12 * share, abs=2)


@pytest.mark.parametrize(("rule", "thin", "share"), THIN.values(), ids=THIN)
def test_a_thin_choice_gets_its_share_of_the_settings_that_advice_weighs(rule, thin, share):
    made = campaign({"additive": ADDITIVE, "dose": DOSES["no steps"], "heat": HEAT}, rules=[rule])
    drawn = Lab(made.spec).sample(1000)
    assert len(drawn.query(thin)) / len(drawn) == pytest.approx(share, abs=0.06)


def test_a_level_that_allows_one_of_many_partners_gets_its_share():
    parameters = {"solvent": {"values": list("wxyz")}, "base": {"values": list("abcdefghijkl")}}
    made = campaign(parameters | {"heat": {"range": [20, 100]}}, rules=["solvent != 'w' or base == 'a'"])
    assert 2 <= (made.suggest(12).solvent == "w").sum() <= 4


def test_the_best_is_found_on_a_thin_branch():
    def process(runs):
        return {"y": 6 * (runs.dose == 0) - (runs.dose - 6) ** 2 / 20 - (runs.heat - 63) ** 2 / 200}

    parameters = {"dose": DOSES["no steps"], "heat": {"range": [20, 100]}}
    made = campaign(parameters, rules=["dose == 0 or dose >= 2"])
    play(made, process, 4, 4)
    assert (made.best().dose[0], made.best().heat[0]) == (0, pytest.approx(63, abs=3))


class Lab:
    """The planner, with a table of done runs."""

    def __init__(self, spec, table=None):
        self.spec, self.table = spec, table

    @classmethod
    def of(cls, parameters, only_if, outcomes=None, **more):
        spec = campaign(parameters, outcomes, **more).spec
        return cls(replace(spec, conditions={n: Rule(text, spec.parameters) for n, text in only_if.items()}))

    @property
    def surrogates(self):
        spec = self.spec
        names = [column.name for column in (*spec.parameters, *spec.measured)]
        table = pd.DataFrame(columns=names) if self.table is None else self.table
        settings = {
            p.name: table[p.name].to_numpy(
                object if p.categorical else float, na_value=None if p.categorical else np.nan
            )
            for p in spec.parameters
        }
        outcomes = {o.name: Readings.of(table[o.name].to_numpy(float)) for o in spec.measured}
        count = len(table)
        status = np.full(count, "done", dtype=object)
        runs = Runs(
            np.arange(count) + 1, status, np.zeros(count, int), settings, outcomes, np.zeros(count, bool)
        )
        return Surrogates(spec, runs)

    def frame(self, settings):
        numbers = {p.name: float for p in self.spec.parameters if not p.categorical}
        return pd.DataFrame(settings).astype(numbers)

    def suggest(self, n, fixed=None):
        return self.frame(plan(self.surrogates, n, fixed).settings)

    def sample(self, count):
        surrogates = self.surrogates
        return self.frame(surrogates.space.settings(sample(surrogates, count, np.random.default_rng(0))))

    def record(self, runs):
        self.table = pd.concat([self.table, runs], ignore_index=True)

    def play(self, process, batches, n):
        for _ in range(batches):
            runs = self.suggest(n)
            self.record(runs.assign(**process(runs)))
        return self.table


def paint(dose=None, outcomes=None, **more):
    parameters = {"additive": ADDITIVE, "dose": {"range": [1, 5], **(dose or {})}, "heat": HEAT}
    return Lab.of(parameters, {"dose": WITH_ADDITIVE}, outcomes, **more)


def gloss(runs, bare=-3):
    added = 2 * (runs.additive == "B") - (runs.dose - 4) ** 2
    return {"y": added.fillna(bare) - (runs.heat - 65) ** 2 / 200}


@pytest.mark.parametrize("dose", [{}, {"step": 1}, {"log": True}], ids=["range", "steps", "log"])
def test_a_parameter_has_a_value_just_where_it_applies(dose):
    runs = paint(dose).play(gloss, 2, 9)
    assert (runs.dose.between(1, 5) == (runs.additive != "none")).all()
    assert runs.dose[runs.additive == "none"].isna().all()
    assert 2 <= (runs.additive[:9] == "none").sum() <= 4
    assert not runs.duplicated(["additive", "dose", "heat"]).any()


@pytest.mark.parametrize(("bare", "top"), [(-3, 2), (5, 5)])
def test_the_best_is_found_whether_or_not_it_applies_there(bare, top):
    assert paint().play(lambda runs: gloss(runs, bare), 5, 4).y.max() > top - 0.2


def test_a_value_given_where_it_does_not_apply_is_ignored_and_a_gap_where_it_does_is_refused():
    lab = paint()
    lab.play(gloss, 1, 9)
    surrogates = lab.surrogates
    points = surrogates.space.points({"additive": ["none"] * 3, "dose": [None, 1, 5], "heat": [50] * 3})
    assert np.ptp(surrogates.predict(points)["y_predicted"]) < 1e-9
    with pytest.raises(NextrunError, match="dose needs a value where additive != 'none'"):
        surrogates.space.points({"additive": ["A"], "dose": [None], "heat": [50]})


def test_a_small_space_is_used_up_with_each_setting_once():
    lab = Lab.of({"additive": ADDITIVE, "dose": {"values": [1, 2, 3]}}, {"dose": WITH_ADDITIVE})
    assert sorted(lab.suggest(9).additive) == [*"AAABBB", "none"]


def test_a_parameter_goes_with_the_one_that_it_depends_on():
    parameters = {
        "loading": {"range": [1, 9]},
        "ligand": {"values": ["free", "P", "Q"]},
        "metal": {"values": ["Cu", "Pd"]},
        "heat": HEAT,
    }
    only_if = {"ligand": "metal == 'Pd'", "loading": "ligand != 'free'"}
    lab = Lab.of(parameters, only_if, rules=["ligand != 'Q' or heat <= 50"])
    runs = lab.play(lambda runs: {"y": runs.loading.fillna(0) + runs.heat / 50}, 2, 12)
    assert (runs.ligand.notna() == (runs.metal == "Pd")).all()
    assert (runs.loading.notna() == runs.ligand.isin(["P", "Q"])).all()
    assert runs.heat[runs.ligand == "Q"].max() <= 50 < runs.heat[runs.metal == "Cu"].max()


@pytest.mark.parametrize("condition", ["dose > 0", "dose == 10", "dose > 9.9"])
def test_both_sides_of_a_condition_on_a_number_get_a_share(condition):
    runs = Lab.of(
        {"dose": DOSES["no steps"], "hold": {"range": [5, 60]}, "heat": HEAT}, {"hold": condition}
    ).suggest(10)
    assert (runs.hold.notna() == runs.eval(condition)).all()
    assert 3 <= runs.hold.notna().sum() <= 7


@pytest.mark.parametrize("condition", [WITH_ADDITIVE, "resin > 60"])
@pytest.mark.parametrize("dose", [{"step": 0.5}, {"log": True}], ids=["steps", "log"])
def test_mixtures_and_formulas_count_an_absent_number_as_zero(condition, dose):
    part = {"range": [20, 80]}
    parameters = {"additive": ADDITIVE, "resin": part, "water": part, "dose": {"range": [2, 9], **dose}}
    outcomes = {"y": MAX, "cost": {"formula": "3 * dose + 1", "max": 19}}
    runs = Lab.of(parameters, {"dose": condition}, outcomes, rules=["resin + water + dose == 100"]).suggest(
        10
    )
    assert runs[["resin", "water", "dose"]].sum(axis=1).tolist() == pytest.approx([100] * 10)
    assert (runs.dose.between(2, 6) == runs.eval(condition)).all()
    assert 2 <= runs.dose.isna().sum() <= 7


def test_fixing_a_parameter_makes_it_apply():
    lab = paint()
    runs = lab.suggest(6, {"dose": 2})
    assert runs.dose.tolist() == [2] * 6
    assert set(runs.additive) == {"A", "B"}
    assert lab.suggest(3, {"additive": "none"}).dose.isna().tolist() == [True] * 3
    with pytest.raises(NextrunError, match="dose applies only if additive != 'none'"):
        lab.suggest(1, {"additive": "none", "dose": 2})


@pytest.mark.parametrize("bare", [-3, 5])
def test_a_batch_shares_a_value_or_its_absence(bare):
    runs = paint({"per_batch": True}).play(lambda runs: gloss(runs, bare), 4, 3)
    assert len(runs) == 12
    assert (runs.groupby(runs.index // 3).dose.nunique(dropna=False) == 1).all()
    assert (runs.dose.between(1, 5) == (runs.additive != "none")).all()


def test_max_change_binds_neighbouring_runs_that_both_have_a_value():
    runs = paint({"max_change": 0.5}).play(gloss, 5, 2)
    assert runs.dose.isna().any()
    assert runs.dose.diff().abs().max() <= 0.5 + 1e-9


def test_candidates_may_lack_a_value():
    lab = paint()
    lab.spec = replace(lab.spec, candidates=np.array([[0, 0, 20], [1, 2, 30], [2, 3, 40.0]]))
    assert sorted(lab.suggest(5).dose.fillna(-1)) == [-1, 2, 3]


def test_safe_mode_does_not_bring_in_a_parameter_that_no_safe_run_had():
    outcomes = {"y": MAX, "pressure": {"max": 10, "safety": True}}
    lab = Lab.of({"dose": DOSES["no steps"], "hold": {"range": [0, 60]}}, {"hold": "dose > 5"}, outcomes)
    dose = np.linspace(4, 5, 6)
    lab.record(pd.DataFrame({"dose": dose, "hold": np.nan, "y": dose, "pressure": 1 + dose / 100}))
    assert lab.suggest(3).hold.isna().tolist() == [True] * 3


@pytest.mark.parametrize(("bare", "front"), [(-3, False), (5, False), (-3, True)])
def test_advice_and_figures_say_nothing_of_an_absent_value(bare, front):
    parameters = {
        "additive": ADDITIVE,
        "dose": {"range": [3.5, 4.5]},
        "heat": HEAT,
        "mixer": {"values": ["x", "y"]},
    }
    outcomes = {"y": MAX} | ({"cost": {"goal": "min", "formula": "dose + heat / 99"}} if front else {})
    lab = Lab.of(parameters, {"dose": WITH_ADDITIVE, "mixer": WITH_ADDITIVE}, outcomes)
    lab.play(lambda runs: gloss(runs, bare), 2, 8)
    surrogates = lab.surrogates
    best = best_table(surrogates)
    for table in (best, best_table(surrogates, model=True)):
        assert table.dose.isna().any() == (bare == 5 or front)
    said = f"{summarize(surrogates)} {best.attrs['notes']} {render_report(surrogates, 'paint')}"
    for wrong in ("= nan", ": nan", ">nan", "= None", ": None", ">None", "Outside today", "typing mistake"):
        assert wrong not in said
