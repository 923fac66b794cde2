import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nextrun.drafting import Answers, Survey, draft, template
from nextrun.errors import NextrunError
from nextrun.loader import parse_spec
from nextrun.sheets import Upload, read_results


def upload(text):
    return Upload("past.csv", text.encode())


def workbook(**frames):
    data = io.BytesIO()
    with pd.ExcelWriter(data, engine="xlsxwriter") as writer:
        for name, frame in frames.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return Upload("past.xlsx", data.getvalue())


def survey(source, sheet=None, decimal=None, cells=None, **roles):
    named = [(name, role) for role, headers in roles.items() for name in headers]
    return Survey(source, Answers(named, cells or {}, sheet=sheet, decimal=decimal))


def drafted(source, **options):
    made = draft(survey(source, **options))
    return parse_spec(made.text, Path()), " ".join(made.notes)


def roles(source, **options):
    return {column.header: column.role for column in survey(source, **options).roles.values()}


def rules(source, **options):
    return [rule.text for rule in drafted(source, **options)[0].rules]


def names(spec):
    return [parameter.name for parameter in spec.parameters]


def with_lines_enabled(text):
    return re.sub(r"(?m)^# (?=(\w+|\"[^\"]+\"|cells\..*) = |\[sheet\])", "", text)


def test_the_template_loads_with_and_without_its_options():
    assert names(parse_spec(template(), Path())) == ["temperature", "time", "solvent"]
    text = re.sub(r"(?m)^(candidates|wall).*", "", with_lines_enabled(template()))
    assert len(parse_spec(text, Path()).objectives) == 4


def test_kinds_ranges_levels_and_units():
    spec, _ = drafted(
        upload(
            "Screening\nTemp [degC];time in min;block;additive;conc;Yield;cost (€)\n"
            "60,5;10;8-1;None;0,001;12%;3\n80;30;19;NA;0,02;40%;4\n99,87;20;8-1;none;1;55%;5\n"
        ),
        maximize=["yield"],
        minimize=["cost (€)"],
        decimal=",",
    )
    temp, time, block, additive, conc = spec.parameters
    assert (temp.name, temp.range, temp.step, temp.unit) == ("Temp", (60.5, 99.9), None, "degC")
    assert (time.range, time.step, time.unit) == ((10, 30), 1, "min")
    assert (block.values, additive.values, conc.log) == (("8-1", "19"), ("None", "NA"), True)
    assert [(o.name, o.goal, o.unit) for o in spec.outcomes] == [("Yield", "max", "%"), ("cost", "min", "€")]


def test_bookkeeping_constants_and_measurements_are_no_parameters():
    text = (
        "Run,Sample ID,When,Operator,sample flow,pH,Solvent ID,Conversion,Yield,Colour,Comments\n"
        + "".join(
            f"{i},S{i},2024-03-0{i},{'AB'[i % 2]},{i * i},7,{'XYZ'[i % 3]},{50 + i},{i},{'rg'[i % 2]},ok\n"
            for i in range(1, 7)
        )
    )
    spec, _ = drafted(upload(text))
    assert names(spec) == ["sample flow", "Solvent ID"]
    assert [(outcome.name, outcome.goal) for outcome in spec.outcomes] == [
        ("Conversion", None),
        ("Yield", "max"),
    ]
    assert list(roles(upload(text))) == text.split("\n")[0].split(",")
    assert np.isnan(read_results(upload(text), spec).run).all()
    assert names(drafted(upload(text), parameter=["ph", "Operator"])[0]) == ["Operator", "pH"]


def test_a_row_of_types_and_a_row_counter():
    rows = "".join(f"{i},P{i % 3},{i * 7 % 5},{i * i % 11}\n" for i in range(12))
    spec, _ = drafted(upload("NAME,catalyst,t_res,yld\nTYPE,DATA,DATA,DATA\n" + rows))
    assert names(spec) == ["catalyst", "t_res"]
    assert spec.parameters[0].values == ("P0", "P1", "P2")


def test_columns_that_follow_from_others_are_left_out():
    rng = np.random.default_rng(0)
    cement, slag, water, seconds = rng.integers(100, 400, (4, 30))
    frame = pd.DataFrame({"Binder (kg)": cement + slag, "Cement (kg)": cement, "Slag (kg)": slag})
    frame["w/b"], frame["Water (kg)"] = (water / (cement + slag)).round(2), water
    frame["Mixing (s)"], frame["Mixing (min)"] = seconds, seconds / 60
    frame["Age"], frame["Air (oz)"], frame["Foam (oz)"] = (
        rng.choice([1, 28], 30),
        [0] * 29 + [1],
        [2] + [0] * 29,
    )
    frame["Strength (Mean)"], frame["Strength (Std)"] = rng.random((2, 30))
    spec, _ = drafted(frame)
    assert names(spec) == ["Cement", "Slag", "Water", "Mixing", "Age", "Air", "Foam"]
    assert [outcome.name for outcome in spec.objectives] == ["Strength (Mean)"]


def test_one_forgotten_entry_does_not_cost_a_parameter():
    spec, notes = drafted(upload("x,seldom,y\n1,,5\n,,6\n3,1,7\n4,2,8\n2,,9\n"))
    assert names(spec) == ["x"]
    assert "under 'x' are unclear" in notes


def test_a_mixture_gets_its_rule():
    shares = np.random.default_rng(0).multinomial(100, [0.3, 0.3, 0.4], 12)
    frame = pd.DataFrame(shares, columns=["oil (%)", "soft wax (%)", "water (%)"]).assign(
        gloss=range(24, 0, -2)
    )
    assert [rule.text for rule in drafted(frame)[0].rules] == ["oil + `soft wax` + water == 100"]


@pytest.mark.parametrize("seed", range(25))
def test_a_total_of_any_columns_is_found_and_none_is_invented(seed):
    rng = np.random.default_rng(seed)
    count, rows, total = rng.integers(2, 7), rng.choice([8, 30, 300]), rng.choice([1, 12.5, 100, 250, 1000])
    digits = max(0, rng.integers(2, 5) - int(np.log10(total)))
    parts = pd.DataFrame(total * rng.dirichlet(np.ones(count), rows), columns=list("abcdef"[:count])).round(
        digits
    )
    others = pd.DataFrame(rng.uniform(0, [1, 50, 500], (rows, 3)), columns=list("uvw")).round(1)
    frame = parts.join(others).sample(frac=1, axis=1, random_state=seed).assign(y=rng.random(rows))
    (rule,) = rules(frame)
    terms, found = rule.partition(" ± ")[0].split(" == ")
    assert (set(terms.split(" + ")), float(found)) == (set(parts), total)
    assert rules(frame.drop(columns="a")) == []


def test_a_total_is_found_among_very_many_columns():
    frame = pd.DataFrame(np.random.default_rng(0).random((100, 50)).round(2)).add_prefix("x")
    frame["x40"] = 3 - frame["x7"] - frame["x49"]
    assert rules(frame.assign(y=np.arange(100) / 3)) == ["x7 + x40 + x49 == 3"]


def test_two_totals_and_thirds():
    text = "a,b,c,p (g),q (mL),y\n33,33,33,1,4,1\n60,20,20,2.5,2.5,2\n10,70,20,4,1,5\n25,15,60,3,2,3\n"
    text += "80,10,10,0.5,4.5,9\n17,67,17,2,3,4\n"
    assert sorted(rules(upload(text))) == ["a + b + c == 100 ± 1", "p + q == 5"]


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ("Catalyst,Yield (%),Temp (°C),Equiv", "parameter maximize parameter parameter"),
        ("Catalyst,Temp (°C),Yield (%),Gloss", "parameter parameter maximize result"),
        ("rxn_id,Temp (°C),sm_area%,Yield", "extra parameter result maximize"),
        ("Catalyst,x,Yield,Yield_sd", "parameter parameter maximize extra"),
        ("Inputs,,Results,\nWax,Oil,Drug_loading,Efficiency", "parameter parameter result maximize"),
    ],
)
def test_settings_and_results_are_told_apart(headers, expected):
    source = upload(f"{headers}\nPd,41,60,1\nNi,63,80,2\nPd,71,100,1.5\nCu,55,120,3\n")
    assert list(roles(source).values()) == expected.split()


def test_a_name_is_preferred_to_its_registry_number():
    bases = [("6674-22-2", "DBU"), ("7087-68-5", "DIPEA"), ("7778-53-2", "K3PO4")] * 4
    frame = pd.DataFrame(bases, columns=["base_cas", "base_name"]).assign(y=np.arange(12) / 7)
    assert names(drafted(frame)[0]) == ["base_name"]
    assert names(drafted(frame.drop(columns="base_name"))[0]) == ["base_cas"]


def test_a_unit_spelt_two_ways_does_not_cost_a_parameter():
    first = pd.DataFrame(
        {"x": [1, 2, 5], "z": [3, 1, 2], "Temperature (°C)": [30, 50, 40], "Yield": [1, 2, 3]}
    )
    second = pd.DataFrame({"Page": [7], "x": [4], "z": [9], "Temperature (degC)": [90], "Yield": [8]})
    source = workbook(Search=first, Check=second, Stock=pd.DataFrame({"bottle": [1], "price": [2]}))
    spec, notes = drafted(source)
    assert (names(spec), spec.parameters[2].range) == (["x", "z", "Temperature"], (30, 90))
    assert read_results(source, spec).settings["Temperature"].tolist() == [30, 50, 40, 90]
    assert "'Search', 'Check' for one study" in notes and "not read 'Stock'" in notes


def test_a_number_that_reads_two_ways_sets_no_range_until_it_is_settled():
    source = upload('x,y\n"1,250",1\n"2,500",2\n980,5\n')
    with pytest.raises(NextrunError, match=r"'1,250' under 'x' reads two ways"):
        drafted(source)
    assert drafted(source, decimal=".")[0].parameters[0].range == (980, 2500)


@pytest.fixture
def coating():
    """Devices in replicate on two sheets with different headers, and the films that they were made from."""
    rng = np.random.default_rng(0)
    films = pd.DataFrame(rng.integers(10, 99, (12, 3)), columns=["Temp [degC]", "speed [mm/s]", "gap [cm]"])
    films.insert(0, "ML Condition", range(12))
    devices = films[:9].loc[films.index[:9].repeat(3)]
    devices = devices.assign(**{"Voc [V]": rng.random(27), "PCE [%]": 20 * rng.random(27)})
    later = devices[18:].rename(columns={"Temp [degC]": "Temperature [°C]"})
    films["  Success or Fail"] = [1] * 9 + [0] * 3
    return {"a_device": devices[:18], "a_film": films, "b_device": later}


def test_a_workbook_of_devices_and_films(coating):
    source = workbook(**coating)
    spec, _ = drafted(source, maximize=["PCE"])
    assert names(spec) == names(drafted(source, sheet="*device")[0]) == ["Temp", "speed", "gap"]
    results = read_results(source, spec)
    assert np.isfinite(results.outcomes["PCE"]).sum() == 27
    assert (results.status == "failed").sum() == 3
    assert roles(source)["Success or Fail"] == "status"


def test_a_copy_of_a_sheet_is_not_counted_twice(coating):
    source = workbook(
        Stock=pd.DataFrame({"a": range(99)}), Raw=coating["a_device"], Copy=coating["a_device"][:9]
    )
    spec, _ = drafted(source)
    assert (spec.sheet.pattern, len(read_results(source, spec))) == ("Raw", 18)


@pytest.mark.parametrize(
    ("header", "cells"),
    [("worked?", "yes no"), ("failed", "0 1"), ("Status", "OK Failed"), ("Pass/Fail", "pass fail")],
)
def test_a_status_column_keeps_its_sense(header, cells):
    source = upload("x,{},y\n1,{},5\n2,{},\n".format(header, *cells.split()))
    assert read_results(source, drafted(source)[0]).status.tolist() == ["done", "failed"]


def test_bounds_verdicts_and_a_yields_ends_need_no_cells_line():
    text = "Base ,Reaction Yield ,Impurity,Stable\nDBU,45%,<0.05,Pass\n"
    text += "TEA,≥90%,<0.1,fail\nDBU,≥90%,0.3,\nTEA,3%,2,pass\n"
    made = draft(survey(source := upload(text), maximize=["Reaction Yield"]))
    assert (made.notes, "cells" in made.text) == ([], False)
    spec = parse_spec(made.text, Path())
    assert (spec.outcomes[0].possible, spec.outcomes[2].min) == ((0, 100), 1)
    assert {name: column.tolist()[:2] for name, column in read_results(source, spec).outcomes.items()} == {
        "Reaction Yield": [45, ">90"],
        "Impurity": ["<0.05", "<0.1"],
        "Stable": ["pass", "fail"],
    }


def test_odd_names_and_levels_stay_text():
    frame = pd.DataFrame({'a "b" = 1': ["x\\y", "]\n[z"], "# c": ["p", "p"], "y_sd": [1, 2], "y": [3, 4]})
    spec, _ = drafted(frame)
    assert read_results(frame, spec).settings['a "b" = 1'].tolist() == list(spec.parameters[0].values)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("x,y\n", {}, "no rows"),
        ("x,y\n1,2\n3,4\n", {"maximize": ["z"]}, "no column 'z'"),
        ("x,y (Mean),y (Max)\n1,2,3\n3,4,5\n", {"maximize": ["y"]}, "Several columns"),
        ("x,y\n1,2\n3,4\n", {"maximize": ["y"], "minimize": ["Y"]}, "named twice"),
        ("x,y\n1,a\n3,b\n", {"maximize": ["y"]}, "no numbers"),
        ("x,y\n1,2\n1,4\n", {}, "No column looks like a setting"),
        ("x,x,y\n1,2,3\n4,6,9\n", {}, "More than one column"),
        ("x,y\na,b\n", {}, "No column holds numbers"),
    ],
)
def test_what_cannot_be_drafted_is_explained(text, options, words):
    with pytest.raises(NextrunError, match=words):
        drafted(upload(text), **options)
