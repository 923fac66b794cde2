import math
import random
import tomllib

import pandas as pd
import pytest

from nextrun import Campaign, NextrunError
from nextrun.recording import Conflict
from nextrun.sheets import Upload, table_bytes

LONG = {"name": "Analyte", "value": "Result", "unit": "Units"}
OUTCOMES = {
    "assay": {"goal": "max", "unit": "%"},
    "lead": {"max": 1, "unit": "mg/L", "convert": {"g/L": 1000}, "detection_limit": 0.01},
    "hardness": {"min": 5, "replicates": ["H1", "H2", "H3"]},
}


def lab(outcomes=OUTCOMES, storage=":memory:", **sheet):
    spec = {"seed": 1, "parameters": {"T": {"range": [0, 100], "step": 1}}, "outcomes": outcomes}
    return Campaign(spec | {"sheet": {"id": "Sample ID", "long": LONG} | sheet}, storage)


def export(*rows, header="Sample ID,Analyte,Result,Units", name="export.csv"):
    return Upload(name, "\n".join([header, *rows]).encode())


def named(**options):
    campaign = lab(**options)
    campaign.record([{"T": 10 * n, "Sample ID": f"S-{n}"} for n in (1, 2, 3)])
    return campaign


def column(campaign, name):
    return [None if pd.isna(value) else value for value in campaign.runs()[name]]


def refusal(campaign, source, **options):
    before = campaign.runs()
    with pytest.raises(NextrunError) as caught:
        campaign.record(source, **options)
    assert campaign.runs().equals(before)
    return caught.value


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_names_go_on_the_sheet_of_pending_runs_and_results_follow_them(format):
    campaign = lab()
    blank = campaign.as_sheet(campaign.suggest(3), blank=True)
    blank["Sample ID"] = ["007", "A-2", None]
    assert campaign.record(Upload(f"runs.{format}", table_bytes(blank, format))).updated == (1, 2)
    campaign.record([{"run": 3, "sample id": 1003}])
    assert campaign.as_sheet(campaign.pending(), blank=True)["Sample ID"].tolist() == ["007", "A-2", "1003"]
    assert campaign.record(export("1003,Assay,93,%", "a-2 ,ASSAY,92,%", "7,assay,91,%")).completed == (
        3,
        2,
        1,
    )
    assert column(campaign, "assay") == [91, 92, 93]
    assert column(campaign, "Sample ID") == ["007", "A-2", "1003"]
    assert not campaign.record(campaign.runs()).changed


def test_results_come_in_parts_with_other_analysts_and_days():
    campaign, header = named(), "Sample ID,Analyte,Result,Units,Analyst,Status"
    monday = ["S-1,Assay,91,%,AB,Approved", "S-2,Assay,92,%,AB,Fail", "S-1,Lead,,mg/L,,Pending"]
    tuesday = ["S-1,Lead,<0.05,mg/L,CD,Approved", "S-2,Lead,n.d.,mg/L,AB,Approved"]
    campaign.record(export(*monday, header=header))
    assert campaign.record(export(*tuesday, header=header)).updated == (1, 2)
    assert not campaign.record(export(*tuesday, *monday, header=header, name="all.csv")).changed
    assert column(campaign, "status") == ["done", "done", "pending"]
    assert (column(campaign, "lead"), column(campaign, "lead_bound")) == ([0.05, 0.01, None], ["<", "<", ""])
    assert column(campaign, "Analyst") == ["AB; CD", "AB", None]


def test_a_changed_result_is_a_correction():
    campaign = named()
    campaign.record(export("S-1,Assay,91,%"))
    error = refusal(campaign, again := export("S-1,Assay,95,%"))
    assert error.options == ("correct",)
    campaign.record(again, confirm=error.confirm)
    assert column(campaign, "assay")[0] == 95


def test_unknown_analytes_are_kept_with_their_unit_and_can_become_outcomes(tmp_path):
    campaign = named(storage=tmp_path / "runs.db")
    receipt = campaign.record(export("S-1,Water,0.4,%", "S-1,Water,0.5,%", "S-2,Colour,white,"))
    assert "'Water', 'Colour'" in str(receipt)
    assert column(campaign, "status") == ["pending"] * 3
    assert [column(campaign, name)[0] for name in ("Water (%)", "Water 2 (%)")] == [0.4, 0.5]
    later = lab(OUTCOMES | {"water": {"max": 1, "unit": "%"}}, tmp_path / "runs.db")
    assert column(later, "water") == [0.4, None, None]


def test_a_misspelt_analyte_is_a_question():
    assert "may be meant as 'assay'" in str(refusal(named(), export("S-1,Asay,91,%")))
    assert named(extras=["Asay"]).record(export("S-1,Asay,91,%")).changed


def test_an_unknown_sample_is_named_and_can_be_left_out():
    campaign, sheet = named(), export("S-1,Assay,91,%", "S-22,Assay,92,%", "QC 1,Assay,99,%")
    error = refusal(campaign, sheet)
    assert isinstance(error, Conflict) and [fault.row for fault in error.faults] == [3, 4]
    assert "no run is named 'S-22'. Did you mean 'S-2'?" in str(error)
    refusal(campaign, sheet, correct=True, new=True)
    assert "'S-22', 'QC 1'" in str(campaign.record(sheet, skip_unknown=True))
    assert column(campaign, "assay") == [91, None, None]
    assert named(rows={"QC*": "skip", "S-22": "skip"}).record(sheet).completed == (1,)


def test_a_sample_with_its_settings_completes_a_pending_run_or_is_a_new_one():
    campaign, header = lab(), "Sample ID,T,Analyte,Result,Units"
    (suggested,) = campaign.suggest(1)["T"]
    sheet = export("A,7,Assay,91,%", "A,,Lead,0.2,mg/L", f"B,{suggested},Assay,92,%", header=header)
    receipt = campaign.record(sheet)
    assert (receipt.added, receipt.completed, column(campaign, "Sample ID")) == ((2,), (1,), ["B", "A"])
    assert not campaign.record(sheet).changed
    assert campaign.record(export("C,7,Assay,90,%", header=header)).added == (3,)
    assert "but '7' in row 2" in str(refusal(campaign, export("D,7,Assay,1,%", "D,8,Lead,1,", header=header)))


def test_a_name_means_one_run():
    campaign = named()
    assert "'S-1' is the name of run 1" in str(
        refusal(campaign, [{"run": 2, "Sample ID": "S-1"}], correct=True)
    )
    assert "also in row 1" in str(refusal(campaign, [{"T": t, "Sample ID": "X"} for t in (1, 2)]))
    assert "also in row 1" in str(refusal(campaign, [{"Sample ID": "S-1", "assay": y} for y in (1, 2)]))
    assert "run 1 has T = 10" in str(refusal(campaign, [{"Sample ID": "S-1", "T": 90, "assay": 5}]))
    campaign.record([{"run": 1, "Sample ID": "S-2"}, {"run": 2, "Sample ID": "S-1"}], correct=True)
    assert campaign.record(export("S-1,95", header="Sample ID,assay")).completed == (2,)


def test_each_row_has_its_own_unit():
    campaign = named()
    campaign.record(export("S-1,Lead,0.5,mg/l", "S-2,Lead,<0.002,g/L", "S-3,Lead,0.7,µg/mL"))
    assert column(campaign, "lead") == [0.5, 2, 0.7]
    for rows, row in [
        (["S-1,Assay,1,%", "S-2,Assay,2,ppm"], 3),
        (["S-1,Assay,1,%", "S-1,Lead,2,ppm"], 3),
        (["S-1,Lead,1,g/L", "S-2,Assay,1,%", "S-2,Lead,2,"], 4),
        (["S-1,hardness,1,N", "S-2,hardness,2,kp"], 3),
        (["S-1,Assay,1,%", "S-1,Lead,trace,mg/L"], 3),
        (["S-1,Assay,1,%", ",Lead,1,mg/L"], 3),
    ]:
        assert [fault.row for fault in refusal(named(), export(*rows)).faults] == [row]


def test_repeated_rows_are_a_question_unless_the_outcome_has_replicates():
    campaign = named()
    assert 'replicates = ["assay 1", "assay 2"]' in str(
        refusal(campaign, export("S-1,Assay,1,", "S-1,assay,2,"))
    )
    assert "has 4 results" in str(refusal(campaign, export(*["S-1,hardness,1,"] * 4)))
    campaign.record(export("S-1,Assay,,%", "S-1,Assay,91,%", "S-1,Assay,91.0,%", *["S-1,hardness,6,"] * 2))
    assert [column(campaign, name)[0] for name in ("assay", "H1", "H2", "H3")] == [91, 6, 6, None]


def test_replicates_over_days():
    def day(name, *readings):
        return export(*(f"S-1,hardness,{reading}," for reading in readings), name=name)

    def stored():
        return [column(campaign, name)[0] for name in ("H1", "H2", "H3")]

    campaign = named()
    campaign.record(day("a.csv", 6))
    campaign.record(day("b.csv", 7))
    assert not campaign.record(day("all.csv", 7, 6)).changed
    assert "H2 is 8 here, but run 1 has 7" in str(refusal(campaign, day("all.csv", 6, 8)))
    assert not campaign.record(day("b.csv", 7), new=True).changed
    assert "further replicates" in str(campaign.record(day("c.csv", 7)))
    campaign.record(day("c.csv", 7), new=True)
    assert stored() == [6, 7, 7]
    assert math.isclose(column(campaign, "hardness")[0], 20 / 3)
    campaign = named()
    for number in (3, 1):
        campaign.record(
            export(f"S-1,hardness,6,,{number}", header="Sample ID,Analyte,Result,Units,Replicate")
        )
    assert stored() == [6, None, 6]


def test_a_first_result_stays_when_its_outcome_gets_replicates(tmp_path):
    named(storage=tmp_path / "runs.db").record(export("S-1,Assay,90,%"))
    assay = OUTCOMES["assay"] | {"replicates": ["assay 1", "assay 2"]}
    campaign = lab(OUTCOMES | {"assay": assay}, tmp_path / "runs.db")
    campaign.record(export("S-1,Assay,92,%"))
    assert column(campaign, "assay")[0] == 91


def test_signs_and_flags_in_columns_of_their_own():
    campaign, header = named(), "Sample ID,Analyte,Qualifier,Result,Units"
    assert "marked 'ND'" in str(refusal(campaign, export("S-1,Lead,ND,0,mg/L", header=header)))
    rejected = export("S-1,Lead,Rejected,9,mg/L", "S-1,Lead,,0.3,mg/L", header=header)
    assert 'rows."Rejected" = "skip"' in str(refusal(campaign, rejected))
    campaign.record(export("S-1,Lead,<,0.05,mg/L", "S-2,Lead,ND,,mg/L", "S-3,Lead,,0.3,mg/L", header=header))
    assert (column(campaign, "lead"), column(campaign, "lead_bound")) == ([0.05, 0.01, 0.3], ["<", "<", ""])
    (campaign := named(rows={"Rejected": "skip"})).record(rejected)
    assert column(campaign, "lead")[0] == 0.3


def test_a_place_on_a_curve_names_the_column():
    outcomes = {"released_0.5": {"goal": "max"}, "released_15": {"min": 1}, "assay": {"min": 1}}
    campaign = named(outcomes=outcomes, long=LONG | {"at": "Time"})
    rows = ["S-1;Released;0,5 h;10;", "S-1;Released;1,5 h;20;", "S-1;Released;15,0 h;90;", "S-1;Assay;0;99;"]
    campaign.record(export(*rows, header="Sample ID;Analyte;Time;Result;Units"))
    assert [column(campaign, name)[0] for name in (*outcomes, "Released_1.5")] == [10, 90, 99, 20]
    for place in ("", "#DIV/0!", "30 min"):
        sheet = export(rows[0], f"S-2;Released;{place};5;", header="Sample ID;Analyte;Time;Result;Units")
        assert "row 3: 'Released' is a curve" in str(refusal(campaign, sheet))


def test_an_analyte_such_as_total_is_no_summary_and_a_missing_row_is_no_empty_cell():
    campaign = named(cells={"assay": {"": 0}})
    rows = ["Lead,S-3,n.d.,mg/L", "Assay,S-1,,%", "Total impurities,S-2,0.3,%"]
    campaign.record(export(*rows, header="Analyte,Sample ID,Result,Units"))
    assert column(campaign, "assay") == [0, None, None]
    assert column(campaign, "Total impurities (%)") == [None, 0.3, None]


def test_a_long_frame_by_run_number():
    campaign = lab(id=None, long={"name": "variable", "value": "value"})
    campaign.suggest(2)
    campaign.record(pd.DataFrame({"run": [1, 2], "assay": [91, 92], "lead": [0.1, 0.2]}).melt("run"))
    assert (column(campaign, "assay"), column(campaign, "lead")) == ([91, 92], [0.1, 0.2])
    campaign.record([{"run": 2, "variable": "water", "value": 3}])
    assert column(campaign, "water") == [None, 3]


def test_the_labs_own_run_column_as_the_name():
    campaign = lab(id="Run")
    campaign.record(export("A1,10,90", "2,20,", header="Run,T,assay"))
    assert campaign.record(export("2,Assay,92,%", header="Run,Analyte,Result,Units")).completed == (2,)
    assert not campaign.record(campaign.runs()).changed


@pytest.mark.parametrize(
    ("header", "row", "keys"),
    [
        ("Sample ID,Analyte,Result,Units", "S-1,Assay,91,%", {"id": "Sample ID", "long": LONG}),
        ("Tube,What,Found", "S-1,Assay,91", {"id": "Tube", "long": {"name": "What", "value": "Found"}}),
        (
            "Sample,Status,Test,Value",
            "S-1,ok,lead,1",
            {"id": "Sample", "long": {"name": "Test", "value": "Value"}},
        ),
        ("Sample name,assay", "S-1,91", {"id": "Sample name"}),
    ],
)
def test_the_keys_are_proposed(header, row, keys):
    message = str(refusal(lab(id=None, long=None), export(row, header=header)))
    assert tomllib.loads(message.partition("file:\n")[2]) == keys


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ({"long": {"name": "Analyte"}}, "sheet.long: It must be headers"),
        ({"long": LONG | {"units": "U"}}, "sheet.long: It must be headers"),
        ({"id": "T"}, "already used by 'T'"),
    ],
)
def test_mistakes_in_the_keys(sheet, message):
    with pytest.raises(NextrunError, match=message):
        lab(**sheet)


def test_an_instruments_own_run_and_a_cancelled_test_are_not_the_runs():
    campaign, header = named(), "Sample ID,Analyte,Result,Run"
    campaign.suggest(1)
    assert "no run is named 'X'" in str(refusal(campaign, export("X,Assay,91,4", header=header)))
    campaign.record(export("S-1,Assay,91,2", "S-1,Lead,Cancelled,3", header=header))
    assert (column(campaign, "status")[0], column(campaign, "run (sheet)")[0]) == ("done", "2; 3")
    assert "no column 'Units'" in str(refusal(campaign, export("S-2,Lead,1,g/L", header=header[:-3] + "UOM")))
    assert "the analyte says g/L" in str(refusal(campaign, export("S-2,Lead (g/L),1,mg/L")))


def test_a_standard_deviation_is_that_beside_its_outcome():
    campaign = named(outcomes=OUTCOMES | {"assay": {"goal": "max", "unit": "%", "noise": "SD"}})
    rows = ["S-1,Lead,1,mg/L,0.01", "S-1,Assay,91,%,0.5", "S-2,Lead,1,mg/L,0.02"]
    campaign.record(export(*rows, header="Sample ID,Analyte,Result,Units,SD"))
    assert column(campaign, "SD") == [0.5, None, None]


@pytest.mark.parametrize("seed", range(10))
def test_an_export_in_any_order_and_parts_gives_what_the_wide_sheet_does(seed):
    rng = random.Random(seed)
    wide, long, readings = named(), named(), []
    for sample in ("S-1", "S-2", "S-3"):
        row = {"assay": rng.randint(0, 9999) / 100, "lead": rng.choice(["<0.05", rng.randint(1, 99) / 100])}
        row |= dict(zip(["H1", "H2", "H3"], rng.sample(range(1, 99), rng.randint(0, 3)), strict=False))
        wide.record([row | {"Sample ID": sample}])
        readings += [f"{sample},{'Hardness' if name[0] == 'H' else name},{x}," for name, x in row.items()]
    rng.shuffle(readings)
    ends = sorted(rng.sample(range(1, len(readings)), 2))
    for start, end in zip([0, *ends], [*ends, None], strict=True):
        long.record(export(*readings[rng.choice([0, start]) : end]))
    assert not long.record(export(*reversed(readings))).changed
    names = ["status", "assay", "lead", "hardness"]
    assert long.runs()[names].equals(wide.runs()[names])
