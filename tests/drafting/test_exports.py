"""Drafts from exports with a row for each sample and analyte."""

import io
import tomllib

import pandas as pd
import pytest

from nextrun import Campaign
from nextrun.drafting import Answers, Survey, draft
from tests.drafting.sheets import LIMS
from tests.drafting.test_agreement import recorded
from tests.drafting.test_drafts import names, survey, upload, workbook

LAYOUT = {"id": "Sample ID", "long": {"name": "Analyte", "value": "Result", "unit": "Units"}}
FORCES = {"Sample ID": "Force (kN)", "S-1": "10", "S-2": "15", "S-3": "20"}


def with_forces(text):
    return "".join(f"{line},{FORCES[line.partition(',')[0]]}\n" for line in text.splitlines())


def test_an_export_with_no_settings_gets_its_keys_and_waits_for_parameters():
    made = draft(survey(upload(LIMS), maximize=["Hardness"]))
    document = tomllib.loads(made.text)
    assert (document["parameters"], "add the parameters" in made.notes[-1]) == ({}, True)
    assert document["sheet"].items() >= LAYOUT.items()
    assert document["outcomes"] == {
        "Hardness": {"goal": "max", "replicates": ["Hardness 1", "Hardness 2"], "unit": "N"},
        "Impurity": {"unit": "%"},
        "pH": {},
    }
    campaign = Campaign(document | {"parameters": {"force": {"range": [5, 25]}}}, ":memory:")
    campaign.suggest(3)
    campaign.record([{"run": i, "Sample ID": f"S-{i}"} for i in (1, 2, 3)])
    campaign.record(upload(LIMS))
    assert campaign.runs()["Hardness"].tolist() == [82.5, 91, 70]


@pytest.mark.parametrize(
    "text", [with_forces(LIMS), LIMS + "".join(f"S-{i},Pressure,{5 + 5 * i},bar,AB,OK\n" for i in (1, 2, 3))]
)
def test_settings_may_be_columns_or_analytes(text):
    campaign = recorded(upload(text), maximize=["Hardness"])
    (name,) = names(campaign.spec)
    assert campaign.runs()[[name, "Hardness"]].values.tolist() == [[10, 82.5], [15, 91], [20, 70]]


def test_a_bound_in_another_unit_is_converted_too():
    text = "Sample,T,Analyte,Result,Units\n" + "".join(
        f"S{i},{20 * i},Yield,{30 + i},%\nS{i},{20 * i},Water,{water}\n"
        for i, water in enumerate(["1250,ppm", "980,ppm", "<0.1,%"], 1)
    )
    assert recorded(upload(text)).runs()["Water"].tolist() == [1250, 980, 1000]


def test_rows_that_each_have_a_yield_are_runs():
    rows = "A,NaCl,1,40\nA,KCl,2,50\nB,NaCl,3,45\nB,KCl,1,60\nC,NaCl,2,48\nC,KCl,4,66\n"
    campaign = recorded(upload("Sample,Component,Amount (g),Yield (%)\n" + rows))
    assert campaign.runs()["Yield"].tolist() == [40, 50, 45, 60, 48, 66]


def test_settings_may_stand_on_another_sheet():
    settings = pd.DataFrame({"Sample ID": ["S-4", "S-3", "S-2", "S-1"], "Force (kN)": [25, 20, 15, 10]})
    settings["Punch (mm)"] = 8
    source = workbook(Runs=settings, Results=pd.read_csv(io.StringIO(LIMS)))
    made = draft(survey(source, maximize=["Hardness"]))
    assert "Took the samples' settings from the sheet 'Runs'." in made.notes
    campaign = Campaign(tomllib.loads(made.text), ":memory:")
    campaign.record(source)
    assert campaign.spec.parameters[0].range == (10, 25)
    assert campaign.best()[["Force", "Hardness"]].values.tolist() == [[15, 91]]


def test_an_analyte_in_two_units_is_one_outcome():
    campaign = recorded(upload(with_forces(LIMS.replace("70,N", "0.07,kN"))))
    assert campaign.runs()["Hardness"].tolist() == [82.5, 91, 70]


def test_a_status_is_the_runs_only_if_it_is_named():
    source = upload(with_forces(LIMS).replace("CD,OK,20", "CD,failed,20"))
    assert recorded(source).runs()["status"].tolist() == ["done"] * 3
    assert recorded(source, status=["Status"]).runs()["status"].tolist() == ["done", "done", "failed"]


def test_a_rejected_result_is_asked_about():
    source = upload(with_forces(LIMS + "S-1,Impurity,9,%,AB,Rejected\n"))
    assert survey(source).unsure_rows == ["Rejected"]
    campaign = Campaign(
        tomllib.loads(draft(Survey(source, Answers(rows={"Rejected": "skip"}))).text), ":memory:"
    )
    campaign.record(source)
    assert campaign.runs()["Impurity"].tolist() == [0.05, 0.3, 0.1]


def test_the_user_can_say_that_each_row_is_a_run():
    assert "long" not in tomllib.loads(draft(Survey(upload(with_forces(LIMS)), Answers(wide=True))).text).get(
        "sheet", {}
    )


@pytest.mark.parametrize(("samples", "proposed"), [("S-1 S-2 S-3", True), ("1 2 3", False), ("a b a", False)])
def test_a_wide_sheet_gets_id_where_its_samples_have_names(samples, proposed):
    source = upload("Sample ID,x,Yield\n{},1,5\n{},4,3\n{},2,8\n".format(*samples.split()))
    campaign = recorded(source)
    assert (campaign.spec.sheet.id is not None, len(campaign.runs())) == (proposed, 3)
