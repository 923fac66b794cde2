"""Exports by sample in which a reading could be taken for something that it is not."""

import io

import pandas as pd
import pytest

from nextrun.sheets import Upload
from tests.recording.test_samples import LONG, OUTCOMES, column, export, lab, named, refusal

COLUMNS = "Sample ID,Analyte,Result,Units,"
CURVES = {
    "released": {"at": [1, 2], "at_unit": "h", "goal": [10, 20]},
    "degraded": {"at": [1, 3], "at_unit": "month"},
}


def replicates(campaign, run=1):
    return [column(campaign, name)[run - 1] for name in ("H1", "H2", "H3")]


def dated(*readings, name="export.csv"):
    return export(
        *(f"S-1,hardness,{x},,2027-01-0{day}" for x, day in readings), header=COLUMNS + "Tested", name=name
    )


@pytest.mark.parametrize("name", ["export.csv", "tuesday.csv"])
@pytest.mark.parametrize(("answer", "stored"), [("new", [7, 7, None]), ("correct", [7, None, None])])
def test_an_equal_replicate_of_another_date_is_a_question(name, answer, stored):
    campaign, tuesday = named(), dated((7, 5), name=name)
    campaign.record(dated((7, 4)))
    error = refusal(campaign, tuesday)
    assert "have another date" in str(error) and set(error.options) == {"new", "correct"}
    campaign.record(tuesday, **{answer: True})
    assert replicates(campaign) == stored
    assert not campaign.record(tuesday).changed
    assert not campaign.record(tuesday, new=True).changed


@pytest.mark.parametrize("sheet", [{}, {"date": "Tested"}])
def test_an_export_that_has_grown_by_an_equal_replicate_needs_no_question(sheet):
    campaign = named(**sheet)
    campaign.record(dated((7, 4)))
    campaign.record(grown := dated((7, 5), (7, 4)))
    assert not campaign.record(grown).changed
    assert replicates(campaign) == [7, 7, None]


def test_what_may_be_further_replicates_can_be_recorded_as_such():
    campaign = lab(OUTCOMES | {"hardness": {"min": 5, "replicates": ["H1", "H2", "H3", "H4"]}}, id=None)
    campaign.suggest(1)
    campaign.record([{"run": 1, "Analyte": "hardness", "Result": x} for x in (6, 7)])
    later = [{"run": 1, "Analyte": "hardness", "Result": x} for x in (7, 8)]
    assert "new" in refusal(campaign, later).options
    campaign.record(later, new=True)
    assert [*replicates(campaign), *column(campaign, "H4")] == [6, 7, 7, 8]


def test_a_replicates_number_counts_though_another_sample_has_none():
    campaign, header = named(), COLUMNS + "Replicate"
    campaign.record(export("S-1,hardness,7,,1", header=header))
    campaign.record(export("S-1,hardness,9,,1", "S-2,hardness,7,,", header=header), correct=True)
    assert [replicates(campaign, run) for run in (1, 2)] == [[9, None, None], [7, None, None]]


def test_readings_at_two_places_are_no_replicates():
    sheet = export("S-1,hardness,9,,0", "S-1,hardness,5,,6", header=COLUMNS + "Month")
    assert "at '0', '6'" in str(refusal(named(long=LONG | {"at": "Month"}), sheet))


def test_a_place_is_in_its_curves_unit():
    campaign = named(outcomes=CURVES, long=LONG | {"at": "Time"})
    for place, header in [("1 min", "Time"), ("1", "Time (min)")]:
        sheet = export(f"S-1,released,9,,{place}", header=COLUMNS + header)
        assert "in min, but those of released are in h" in str(refusal(campaign, sheet))
    campaign.record(export("S-1,released,9,,1 hr", "S-1,degraded,2,,3 months", header=COLUMNS + "Time"))
    assert (column(campaign, "released_1")[0], column(campaign, "degraded_3")[0]) == (9, 2)


def test_a_standard_deviation_is_in_the_unit_of_its_row():
    campaign = named(outcomes=OUTCOMES | {"lead": OUTCOMES["lead"] | {"noise": "SD"}})
    campaign.record(export("S-1,Lead,0.002,g/L,0.0001", "S-2,Lead,3,mg/L,0.2", header=COLUMNS + "SD"))
    assert (column(campaign, "lead"), column(campaign, "SD")) == ([2, 3, None], [0.1, 0.2, None])


@pytest.mark.parametrize(
    ("result", "header", "mark"),
    [
        ("", "Analyst", "ND"),
        ("0.5", "Limit flag", ">"),
        ("0.5", "Qualifier", "U"),
        ("0", "Reported", "<0.05"),
    ],
)
def test_a_mark_that_may_change_a_result_is_a_question(result, header, mark):
    sheet = export("S-2,Lead,1,mg/L,", f"S-1,Lead,{result},mg/L,{mark}", header=COLUMNS + header)
    assert f'extras = ["{header}"]' in str(refusal(named(), sheet))
    (campaign := named(extras=[header])).record(sheet)
    assert column(campaign, "lead")[0] == (float(result) if result else None)


def test_a_specification_is_no_mark():
    campaign = named()
    campaign.record(export("S-1,Lead,0.5,mg/L,<,<0.05", header=COLUMNS + "Spec sign,Reporting limit"))
    assert column(campaign, "lead")[0] == 0.5 and "lead_bound" not in campaign.runs()


def test_whatever_an_unknown_sample_holds_it_is_named_and_can_be_left_out():
    rows = ["QC,Assay,99,%,", "QC,Assay,98,ppm,Rejected", "Blank,Lead,no peak,,", "S-1,Assay,91,%,"]
    campaign, sheet = named(), export(*rows, header=COLUMNS + "Flag")
    assert [fault.row for fault in refusal(campaign, sheet).faults] == [2, 4]
    assert "'QC', 'Blank'" in str(campaign.record(sheet, skip_unknown=True))
    assert column(campaign, "assay") == [91, None, None]
    assert not campaign.record(export(rows[0], header=COLUMNS + "Flag"), skip_unknown=True).changed


def test_an_analyte_is_its_outcome_only_if_its_brackets_hold_a_unit():
    campaign = named(outcomes={"assay": {"goal": "max"}, "count": {"max": 9, "unit": "cfu"}})
    assert "may be meant as 'assay'" in str(refusal(campaign, export("S-1,Assay (dry basis),1,")))
    campaign.record(export("S-1,Count (cfu),3,"))
    assert column(campaign, "count")[0] == 3


def test_an_analyte_can_be_left_out_and_a_cancelled_test_done_again():
    campaign = named(rows={"ISTD*": "skip"})
    campaign.record(export("S-1,Assay,Cancelled,%", "S-1,ISTD 1,9,%", "S-1,Assay,91,%"))
    assert column(campaign, "assay")[0] == 91 and "ISTD 1 (%)" not in campaign.runs()


def test_a_plan_and_its_export_are_recorded_apart_or_together():
    plan = pd.DataFrame({"Sample ID": ["A", "B", "C"], "T": [10, 20, 30], "Equiv": [1.5, 2, 3]})
    rows = [("b", "Assay", 92, "%"), ("A", "hardness", 6, ""), ("A", "hardness", 7, "")]
    with pd.ExcelWriter(data := io.BytesIO(), engine="xlsxwriter") as writer:
        plan.to_excel(writer, sheet_name="Plan", index=False)
        pd.DataFrame(rows, columns=COLUMNS.split(",")[:4]).to_excel(writer, sheet_name="LIMS", index=False)
    book = Upload("book.xlsx", data.getvalue())
    for sheets in (["Plan", "LIMS"], ["Plan, LIMS"], ["Plan", "Plan, LIMS"]):
        campaign = lab()
        for sheet in sheets:
            campaign.record(book, sheet=sheet)
        runs = campaign.runs().set_index("Sample ID").sort_index()
        assert runs[["T", "Equiv", "assay", "hardness"]].fillna(0).to_numpy().tolist() == [
            [10, 1.5, 0, 6.5],
            [20, 2, 92, 0],
            [30, 3, 0, 0],
        ]
        assert not campaign.record(book, sheet=sheets[-1]).changed


def test_a_question_names_what_would_happen_and_how_to_lose_nothing():
    campaign = named()
    campaign.record(export("S-1,hardness,90,", "S-1,hardness,92,", "S-2,Assay,failed,%"))
    more = export("S-1,hardness,93,", "S-1,hardness,94,", name="later.csv")
    assert "give hardness more `replicates`" in str(refusal(campaign, more))
    assert "would make run 2 done, but it is failed" in str(refusal(campaign, export("S-2,Assay,50,%")))
    assert "may be meant as 'hardness'" in str(refusal(campaign, export("S-3,Hardnes,50,")))


def test_columns_with_one_header_are_the_replicates():
    campaign = named()
    campaign.record(export("S-1,6,6,8", header="Sample ID,Hardness,Hardness,Hardness"))
    assert replicates(campaign) == [6, 6, 8]


def test_an_unknown_analyte_may_be_an_outcome_that_has_no_result_at_all():
    outcomes = {"hardness": {"goal": "max", "replicates": ["H1", "H2"]}, "impurity": {"max": 1}}
    receipt = named(outcomes=outcomes).record(export("S-1,hardness,7,", "S-1,Related substances,0.2,"))
    assert "There is no result for 'impurity'." in str(receipt)
