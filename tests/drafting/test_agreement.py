"""A draft agrees with the rows that it came from, and its suggestions resemble them."""

import tomllib
from dataclasses import replace
from importlib.util import find_spec
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError
from nextrun.drafting import Answers, Survey, draft
from tests.drafting.sheets import BLENDS, COUPLINGS, LIGANDS, UNDETECTED, VIABILITY
from tests.drafting.test_drafts import drafted, names, roles, rules, survey, upload, workbook


def recorded(source, **options):
    document = tomllib.loads(draft(survey(source, **options)).text)
    campaign = Campaign(document | {"seed": 0}, ":memory:")
    campaign.record(source)
    return campaign


def asked(source, **options):
    return {column.name: cells for column, cells in survey(source, **options).unclear.items() if cells}


def uniform(rows, seed=0, **ranges):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.uniform(*ends, rows).round(1) for name, ends in ranges.items()})
    return frame, rng.uniform(10, 90, rows).round(1)


def test_words_among_the_numbers_of_a_short_sheet_are_asked_about():
    assert asked(upload(LIGANDS)) == {"Temp": ["rt"], "Yield": ["trace", "n.r."]}
    assert roles(upload(LIGANDS))["Yield"] == "maximize"
    assert asked(upload(COUPLINGS)).items() >= {"temp": ["rt"], "yield": ["trace", "quant."]}.items()


def test_the_chosen_role_and_kind_decide_what_is_asked():
    source = upload("a,b,c\n1,x,5\nlow,7,poor\n3,nil,6\n1,8,tar\n")
    assert asked(source, maximize=["b"], result=["c"]) == {"b": ["x", "nil"], "c": ["poor", "tar"]}
    told = Survey(source, Answers([("b", "maximize")], numeric={"a": True}))
    assert told.unclear[told.columns[0]] == ["low"]
    told = Survey(upload(LIGANDS), Answers(numeric={"Temp": False}))
    assert tomllib.loads(draft(told).text)["parameters"]["Temp"] == {"values": ["rt", "60", "80"]}


def test_one_untidy_cell_does_not_make_categories_of_decimals():
    assert asked(upload(VIABILITY.replace("14.2", "about 14.2"))) == {"Serum": ["about 14.2"]}


def test_no_detection_limit_is_invented():
    assert asked(upload(UNDETECTED)) == {"Impurity": ["n.d."]}
    with pytest.raises(NextrunError, match="no detection limit"):
        recorded(upload(UNDETECTED))
    runs = recorded(upload(UNDETECTED), cells={("Impurity", "n.d."): "<0.05"}).runs()
    assert runs["Impurity"].tolist() == [0.05, 0.05, 0.9, 1.6, 0.05]


def test_a_run_whose_result_was_not_measured_is_kept_once():
    cells = {("Temp", "rt"): 22.0, ("Yield", "trace"): "", ("Yield", "n.r."): 0.0}
    campaign = recorded(upload(LIGANDS), cells=cells)
    assert not campaign.record(upload(LIGANDS)).changed
    assert campaign.runs()["status"].tolist() == ["pending"] + ["done"] * 7


def test_a_failed_run_with_a_gap_and_a_run_named_max_are_drafted_too():
    assert asked(upload("x,z,Yield,Worked?\n1,2,5,yes\n2,,,no\n3,1,7,yes\n")) == {"z": [""]}
    source = upload("Sample,x,y\nA,1,5\nB,4,3\nC,2,8\nMax,9,8\n")
    document = tomllib.loads(draft(Survey(source, Answers(rows={"Max": "run"}))).text)
    assert (document["parameters"]["x"]["range"], document["sheet"]["rows"]) == ([1, 9], {"Max": "run"})


def test_other_units_in_cells_and_on_other_sheets_are_converted():
    campaign = recorded(upload("time,Yield\n2 h,5\n30 min,7\n1 h,6\n"))
    assert (campaign.spec.parameters[0].range, campaign.runs()["time"].tolist()) == ((0.5, 2), [2, 0.5, 1])
    first = pd.DataFrame({"T (°C)": [20, 40, 60], "Yield": [1, 5, 3]})
    campaign = recorded(workbook(a=first, b=pd.DataFrame({"T (K)": [353.15, 303.15], "Yield": [2, 4]})))
    assert (campaign.spec.parameters[0].range, campaign.runs()["T"].tolist()[3:]) == ((20, 80), [80, 30])


def test_a_rounded_total_counts_and_suggestions_are_exact():
    campaign = recorded(upload(BLENDS))
    assert campaign.best()["Viability"].tolist() == [88]
    assert campaign.suggest(3).filter(like="Medium").sum(axis=1).round(9).tolist() == [100] * 3


def test_a_weighed_total_is_a_total():
    rng = np.random.default_rng(0)
    parts = (rng.dirichlet([3, 3, 3], 12) * 50 + rng.normal(0, 0.15, (12, 3))).round(3)
    frame = pd.DataFrame(parts, columns=["oil (g)", "wax (g)", "water (g)"]).assign(y=rng.random(12))
    (rule,) = rules(frame)
    assert rule.startswith("oil + wax + water == 50 ± 0.")


def central_composite():
    star = [tuple(sign * 1.68 * (j == k) for k in range(3)) for j in range(3) for sign in (-1, 1)]
    coded = np.array([*product((-1, 1), repeat=3), *star, *[(0, 0, 0)] * 3])
    return pd.DataFrame([1.5, 8, 250] + coded * [0.6, 2, 80], columns=["Ratio", "Aliquot", "Premix"]).round(2)


@pytest.mark.parametrize("heading", [True, False])
def test_volumes_that_are_worked_out_are_no_settings(heading):
    frame, rng = central_composite(), np.random.default_rng(0)
    frame["Extractant"] = frame.eval("Premix * Ratio / (1 + Ratio)")
    frame["Diluent"] = frame.eval("(Premix + 80) / (1 + Ratio)")
    if heading:
        frame["Concentration"] = rng.uniform(3, 9, 17)
    frame["Recovery"] = rng.uniform(30, 70, 17).round(1)
    above = "Factors,,,Intermediate calculations,,Measures 260nm,\n" * heading
    assert names(drafted(upload(above + frame.to_csv(index=False)))[0]) == ["Ratio", "Aliquot", "Premix"]


@pytest.mark.parametrize(
    ("formula", "rows"),
    [("a + b", 6), ("a * b", 8), ("60 * a / b", 12), ("a * b / c", 15), ("200 - 2 * a - c", 12), ("a**2", 9)],
)
def test_a_column_that_others_determine_is_only_kept_and_bounds_the_suggestions(formula, rows):
    frame, y = uniform(rows, a=(1, 9), b=(2, 20), c=(10, 40))
    frame["d"] = frame.eval(formula).round(2)
    campaign = recorded(frame.assign(y=y))
    assert names(campaign.spec) == ["a", "b", "c"]
    margin = 0.02 * np.ptp(frame["d"])
    assert campaign.suggest(6).eval(formula).between(frame.d.min() - margin, frame.d.max() + margin).all()


def test_a_ratio_to_a_sum_keeps_its_range():
    frame, y = uniform(40, cement=(100, 600), slag=(0, 400), ratio=(0.3, 0.5))
    binder = frame.eval("cement + slag")
    sheet = {"Binder (kg)": binder, "Cement (kg)": frame.cement, "Slag (kg)": frame.slag, "w/b": frame.ratio}
    sheet |= {"Water (kg)": (binder * frame.ratio).round(), "y": y}
    suggested = recorded(pd.DataFrame(sheet)).suggest(6)
    assert suggested.eval("Water / (Cement + Slag)").between(0.29, 0.51).all()


@pytest.mark.parametrize("quantity", ["b / a", "a * b", "a + b"])
def test_a_quantity_that_every_row_keeps_in_a_range_is_a_rule(quantity):
    frame, y = uniform(25, a=(5, 60), q=(90, 110), c=(0, 5))
    b = frame.eval({"b / a": "q * a", "a * b": "10 * q / a", "a + b": "q / 2 + 20 - a"}[quantity]).round(1)
    frame = frame.assign(b=b, y=y).drop(columns="q")
    values = frame.eval(quantity)
    assert recorded(frame).suggest(6).eval(quantity).between(0.99 * values.min(), 1.01 * values.max()).all()


def designs():
    two = np.array(list(product((-1, 1), repeat=3)))
    yield np.column_stack([two, two.prod(axis=1), two[:, 0] * two[:, 1]]) * [5, 1, 20, 2, 3] + 30
    for n in (3, 5):  # orthogonal arrays
        yield np.array([[a, b, (a + b) % n, (a + 2 * b) % n] for a in range(n) for b in range(n)]) + 1
    yield np.array([row for row in product((-1, 0, 1), repeat=3) if row.count(0) in (1, 3)]) + 2
    yield central_composite().to_numpy()
    yield 10 + np.vstack([np.eye(4) * step for step in (-4, 0, 3, 6)])  # one factor at a time
    for seed in range(12):
        rng = np.random.default_rng(seed)
        shape = rng.choice([5, 8, 14, 40]), rng.integers(2, 7)
        yield (10 ** rng.uniform(0, 2, shape) if seed % 2 else rng.uniform(1, 9, shape)).round(seed % 3)


@pytest.mark.parametrize("design", list(designs()))
def test_no_relation_is_invented_among_free_settings(design):
    frame = pd.DataFrame(design).add_prefix("x").assign(y=np.random.default_rng(0).random(len(design)))
    spec, _ = drafted(frame)
    assert (len(spec.parameters), spec.rules) == (design.shape[1], ())


def test_what_a_level_fixes_is_no_free_setting():
    ligands = [("XPhos", 476.7, "Pd"), ("SPhos", 410.5, "Pd"), ("bpy", 156.2, "Ni"), ("dppp", 412.4, "Ni")]
    frame, y = uniform(24, T=(20, 90))
    frame = frame.join(pd.DataFrame(ligands * 6, columns=["Ligand", "MW", "Metal"])).assign(y=y)
    campaign = recorded(frame)
    assert names(campaign.spec) == ["T", "Ligand", "Metal"]
    suggested = campaign.suggest(6)
    assert ((suggested.Metal == "Pd") == suggested.Ligand.str.endswith("Phos")).all()


def test_the_name_of_a_recipe_gives_way_to_its_numbers():
    recipes = [(f"F{i}", *amounts) for i, amounts in enumerate(product((1, 2), (5, 7, 9)))]
    frame, y = uniform(30, T=(20, 90))
    frame = frame.join(pd.DataFrame(recipes * 5, columns=["Recipe", "wax", "oil"])).assign(y=y)
    assert names(drafted(frame)[0]) == ["T", "wax", "oil"]


@pytest.mark.parametrize("goal", [[], ["Via1"], ["Via"]])
def test_readings_side_by_side_are_replicates(goal):
    campaign = recorded(upload(VIABILITY), maximize=goal)
    (outcome,) = campaign.spec.outcomes
    assert (outcome.name, outcome.goal, outcome.replicates) == (
        "Via",
        "max",
        ("Via1", "Via2", "Via3", "Via4"),
    )
    assert names(campaign.spec) == ["Serum", "Glucose"]
    assert campaign.runs()["Via"].tolist()[:3] == pytest.approx([42.9, 61.2, 60.95])


@pytest.mark.parametrize(
    ("headers", "name", "unit"),
    [
        ("Yield rep 1 (%),Yield rep 2 (%),Yield rep 3 (%)", "Yield", "%"),
        ("Yield (%) 1,Yield (%) 2,Yield (%) 3", "Yield", "%"),
        ("Yield (1),Yield (2),Yield (3)", "Yield mean", None),
        ("titer_a,titer_b,titer_c", "titer", None),
        ("Rep 1,Rep 2,Rep 3", "result", None),
        ("Yield,Yield.1,Yield.2", "Yield mean", None),
        ("H1 (N),H2 (N),H3 (N),Hardness (mean)", "Hardness (mean)", "N"),
    ],
)
def test_replicates_under_any_numbering(headers, name, unit):
    frame, y = uniform(8, x=(0, 9))
    readings = (y[:, None] + np.random.default_rng(1).normal(0, 2, (8, 3))).round(1)
    columns = [*readings.T, readings.mean(axis=1).round(1)]
    frame = frame.assign(**dict(zip(headers.split(","), columns, strict=False)))
    campaign = recorded(upload(frame.to_csv(index=False)))
    assert [(o.name, o.unit, len(o.replicates)) for o in campaign.spec.outcomes] == [(name, unit, 3)]
    assert campaign.runs()[name].tolist() == pytest.approx(readings.mean(axis=1))


def test_numbered_columns_that_are_no_replicates_stay_apart():
    frame, y = uniform(12, x1=(0, 9), x2=(0, 9), **{"Impurity 1": (0, 2), "Impurity 2": (0, 2)})
    noise = np.random.default_rng(1).normal(0, 1, (2, 12))
    frame = frame.assign(yield1=0.6 * y + noise[0], yield2=y + noise[1])
    spec, _ = drafted(frame)
    assert (names(spec), [o.replicates for o in spec.outcomes]) == (["x1", "x2"], [()] * 4)
    apart = drafted(upload(VIABILITY), maximize=["Via1"], extra=["Via4"])[0]
    assert apart.outcomes[0].replicates == ("Via1", "Via2", "Via3")


@pytest.mark.parametrize("with_names", [False, True])
def test_smiles_are_proposed_as_molecules(need, with_names):
    need(find_spec("rdkit"), "RDKit (the extra 'molecules')")
    additives = {"benzene": "c1ccccc1", "cyclohexane": "C1CCCCC1", "urea": "NC(N)=O"}
    rows = [*additives.items(), ("none", "" if with_names else "none")]
    frame, y = uniform(8, T=(20, 90))
    frame = frame.join(pd.DataFrame(rows * 2, columns=["additive", "structure"])).assign(y=y)
    spec = recorded(frame if with_names else frame.drop(columns="additive")).spec
    _, additive = spec.parameters
    assert additive.values == (*(additives if with_names else additives.values()), "none")
    assert len(np.unique(spec.descriptors[additive.name], axis=0)) == 4


def test_formulas_and_elements_are_no_smiles():
    spec, _ = drafted(upload("gas,dopant,y\nCO,B,1\nNO,N,4\nCO2,P,2\nNO,S,7\n"))
    assert not any(parameter.smiles for parameter in spec.parameters)


@pytest.mark.parametrize("gap", ["", "0", "-"])
def test_the_dose_of_no_additive_does_not_apply(gap):
    rows = f"LiCl,1,20,30\nnone,{gap},40,10\nTBAB,0.5,60,45\nLiCl,2,0,50\nnone,{gap},60,15\n"
    campaign = recorded(upload("Additive,Dose (equiv),Temp,Yield\n" + rows))
    assert campaign.spec.parameters[1].range == (0.5, 2)
    assert campaign.runs()["Dose"].isna().tolist() == [False, True, False, False, True]
    runs = campaign.suggest(4)
    assert (runs["Dose"].isna() == (runs["Additive"] == "none")).all()


def test_a_setting_that_many_rows_have_at_only_some_levels_applies_only_there():
    frame, results = uniform(30, gravel=(500, 1200), water=(100, 200))
    kind = np.resize(["mortar", "concrete", "grout"], 30)
    frame = frame.assign(kind=kind, gravel=frame["gravel"] * (kind == "concrete"), Strength=results)
    text = draft(survey(upload(frame.to_csv(index=False)))).text
    assert tomllib.loads(text)["parameters"]["gravel"]["only_if"] == "kind not in ['mortar', 'grout']"


@pytest.mark.parametrize("header", ["Water (equiv)", "Temp (°C)"])
def test_a_zero_beside_a_control_is_no_condition(header):
    rows = "XPhos,1,30\nnone,0,10\nSPhos,5,45\nXPhos,2,50\nSPhos,2,15\n"
    assert "only_if" not in draft(survey(upload(f"Ligand,{header},Yield\n{rows}"))).text


@pytest.mark.parametrize(
    ("header", "cells", "role"),
    [
        ("Versuch", "V01 V02 V03 V04 V05", "extra"),
        ("Blend", "1 2 3 4 5", "extra"),
        ("Ligand", "L1 L2 L3 L4 L5", "parameter"),
        ("Passes", "1 2 3 2 1", "parameter"),
        ("CenterPt", "1 1 1 1 0", "extra"),
        ("Std", "3 1 5 2 4", "extra"),
        ("Pattern", "-- -+ +- ++ 00", "extra"),
        ("Pattern", "grid lines grid gyroid lines", "parameter"),
        ("Block", "1 1 2 2 2", "extra"),
        ("Conv. (%)", "99 80 45 5 100", "result"),
        ("Conv. speed", "9 8 4 5 10", "parameter"),
        ("Byproduct", "<0.1 0.4 2.5 1.1 0.3", "result"),
        ("dr", "95:5 90:10 >20:1 1:1 3:1", "extra"),
    ],
)
def test_labels_and_measurements_before_the_settings_are_no_settings(header, cells, role):
    frame, results = uniform(5, x=(1, 9), z=(20, 80))
    frame.insert(0, header, cells.split())
    assert roles(upload(frame.assign(Yield=results).to_csv(index=False)))[header] == role


def test_agreeing_columns_with_one_header_are_replicates():
    head = "Temp,Time,Yield (%),Yield (%),Yield (%)\n"
    campaign = recorded(upload(head + "40,1,20,21,19\n60,2,40,42,41\n80,1,61,58,61\n50,3,35,37,33\n"))
    assert campaign.runs()["Yield"].tolist() == [20, 41, 60, 35]
    with pytest.raises(NextrunError, match="More than one column is headed"):
        recorded(upload(head + "40,1,20,71,5\n60,2,40,42,90\n80,1,61,8,33\n50,3,35,97,3\n"))


def test_a_unit_that_a_number_format_shows_is_drafted(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Time", "Temp", "Yield"])
    for i, (time, unit) in enumerate([(1.125, "h"), (30, "min"), (2, "h"), (4, "h")]):
        book.active.append([time, 20 + 7 * i * i, 50 + i])
        book.active.cell(i + 2, 1).number_format = f'General" {unit}"'
    book.save(tmp_path / "runs.xlsx")
    campaign = recorded(tmp_path / "runs.xlsx")
    assert (campaign.spec.parameters[0].unit, campaign.spec.parameters[0].range) == ("h", (0.5, 4))
    assert campaign.runs()["Time"].tolist() == [1.125, 0.5, 2, 4]


def test_explaining_a_cell_does_not_take_replicates_apart():
    source = upload(VIABILITY.replace("86.0", "lost"))
    told = Survey(source, replace(survey(source).with_roles(), cells={("Via2", "lost"): -500.0}))
    assert [len(group.readings) for group in told.replicates] == [4]
