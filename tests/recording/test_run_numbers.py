"""A lab's own run column never overwrites ours, and our own exports go back in unchanged."""

import pandas as pd
import pytest

from nextrun import Campaign
from nextrun.recording import Conflict
from nextrun.sheets import blank_sheet, write_table

HEADER = "run,t,p,solvent,y"
OLD = ["1,0,0,A,1.5", "2,100,10,B,2.5", "3,0,10,A,3.5"]


@pytest.mark.parametrize("correct", [False, True])
@pytest.mark.parametrize("suggested", [2, 3])
def test_old_data_with_its_own_numbers_gets_a_message_and_a_way_on(campaign, sheet, correct, suggested):
    pending = campaign.suggest(suggested)
    with pytest.raises(Conflict, match="lab's own numbering, add --new") as caught:
        campaign.record(sheet("old.csv", *OLD, header=HEADER), correct=correct)
    assert caught.value.options == ("new",)

    assert len(campaign.record(sheet("old.csv", *OLD, header=HEADER), new=True).added) == 3
    pd.testing.assert_frame_equal(campaign.pending(), pending)
    assert campaign.runs()["run (sheet)"].tolist() == [None] * suggested + [1, 2, 3]


@pytest.mark.parametrize("new", [False, True])
def test_the_labs_numbering_is_remembered(campaign, sheet, new):
    campaign.suggest(2)
    campaign.record(sheet("old.csv", *OLD, header=HEADER), new=True)
    assert campaign.record(sheet("old.csv", *OLD, "4,50,0,B,4.5", header=HEADER), new=new).added == (6,)
    edited = sheet("old.csv", "1,0,0,A,9", *OLD[1:], header=HEADER)
    assert campaign.record(edited, new=new, correct=True).updated == (3,)


def test_numbers_cannot_be_ours_before_anything_was_suggested(campaign, sheet):
    old = sheet("old.csv", "7,0,0,A,1", "3,9,9,B,2", header=HEADER)
    assert campaign.record(old).added == (1, 2)
    assert campaign.record(old).unchanged == 2


def test_one_far_setting_is_a_question(campaign):
    other = {"A": "B", "B": "A"}[campaign.suggest(1)["solvent"][0]]
    with pytest.raises(Conflict, match="far from") as caught:
        campaign.record([{"run": 1, "solvent": other, "y": 1}])
    assert "correct" in caught.value.options
    campaign.record([{"run": 1, "solvent": other, "y": 1}], correct=True)
    assert campaign.runs()["solvent"][0] == other


def test_two_settings_well_off_are_a_question(campaign):
    suggested = campaign.suggest(1)
    row = suggested.assign(t=suggested["t"] + 15, p=suggested["p"] - 1.5, y=1)
    with pytest.raises(Conflict, match="far from"):
        campaign.record(row)
    assert campaign.record(row, correct=True).completed == (1,)


def test_a_whole_batch_may_be_corrected_in_one_setting(campaign):
    assert len(campaign.record(campaign.suggest(4).assign(t=200, y=1), correct=True).completed) == 4


def test_context_may_turn_out_far_from_what_was_expected():
    parameters = {"x": {"range": [0, 1]}, "humidity": {"range": [0, 100], "context": True}}
    campaign = Campaign({"parameters": parameters, "outcomes": {"y": {"goal": "max"}}}, ":memory:")
    campaign.suggest(1, fixed={"humidity": 10})
    assert campaign.record([{"run": 1, "humidity": 90, "y": 1}]).completed == (1,)


@pytest.fixture
def varied(campaign, sheet):
    rows = [
        "7,10,1,A,1.25,2026-03-14,007,=1+1",
        "8,10,1,A,2.5,2026-03-15,1234567890123,",
        "9,20,0.1,B,failed,,,",
    ]
    campaign.record(sheet("old.csv", *rows, header="run,t,p,solvent,y,date,barcode,note"))
    campaign.record([{"t": 5, "p": 1 / 3, "solvent": "B", "y": 1e-7, "z": 1, "ok": True, "batch": "1.10"}])
    campaign.record([{"run": 1, "z": 3}, {"run": 2, "z": 4}])
    campaign.suggest(3)
    campaign.cancel(4, 5)
    return campaign


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json", None])
def test_an_export_goes_back_in_with_no_change(varied, tmp_path, suffix):
    before = export = varied.runs()
    if suffix:
        write_table(before, export := tmp_path / f"export.{suffix}")
    assert not varied.record(export).changed
    pd.testing.assert_frame_equal(varied.runs(), before)


def test_an_export_with_a_row_added_adds_that_row_once(varied, tmp_path):
    runs = varied.runs()
    write_table(pd.concat([runs, runs.loc[[0], ["t", "p", "solvent", "y"]]]), tmp_path / "export.csv")
    assert varied.record(tmp_path / "export.csv").added == (8,)
    assert not varied.record(tmp_path / "export.csv").changed


def test_our_own_tables_may_be_written_over_however_old(varied, tmp_path):
    tables = [
        varied.runs(),
        varied.best(),
        varied.predict(varied.pending()),
        blank_sheet(varied.pending(), varied.spec),
    ]
    for i, table in enumerate(tables):
        write_table(table, tmp_path / f"{i}.xlsx")
    varied.record(
        [{"run": 6, "y": 1}, {"run": 3, "status": "cancelled"}, {"t": 10, "p": 1, "solvent": "A", "y": 9}]
    )
    assert [varied.holds_unrecorded(tmp_path / f"{i}.xlsx") for i in range(5)] == [False] * 5


@pytest.mark.parametrize("typed", [{"y": 1}, {"y": "≥90"}, {"status": "failed"}, {"note": "in the oven"}])
def test_a_sheet_with_anything_typed_in_may_not(campaign, tmp_path, typed):
    write_table(blank_sheet(campaign.suggest(1), campaign.spec).assign(**typed), tmp_path / "runs.csv")
    assert campaign.holds_unrecorded(tmp_path / "runs.csv")


def test_a_sheet_may_be_written_over_once_recorded(campaign, sheet):
    path = sheet("old.csv", "10,1,A,5")
    assert campaign.holds_unrecorded(path)
    campaign.record(path)
    assert not campaign.holds_unrecorded(path)


def test_other_peoples_files_and_tabs_may_not(campaign, sheet, tmp_path):
    with pd.ExcelWriter(tmp_path / "runs.xlsx") as book:
        blank_sheet(campaign.suggest(1), campaign.spec).to_excel(book, index=False)
        pd.DataFrame({"peak area": [1, 2]}).to_excel(book, sheet_name="raw")
    assert campaign.holds_unrecorded(tmp_path / "runs.xlsx")
    assert campaign.holds_unrecorded(sheet("budget.csv", "gloves,12", header="item,price"))


@pytest.mark.parametrize("numbered", [True, False])
def test_another_campaigns_sheet_is_earlier_data_only_for_an_empty_one(campaign, numbered):
    twin, empty = (Campaign(campaign.spec.document, ":memory:") for _ in range(2))
    twin.suggest(1)
    sheet = campaign.as_sheet(campaign.suggest(1), blank=True).assign(y=1).rename(columns=str.upper)
    sheet = sheet if numbered else sheet.drop(columns="RUN")
    with pytest.raises(Conflict, match="another campaign"):
        twin.record(sheet)
    assert (empty.record(sheet).added, campaign.record(sheet).completed) == ((1,), (1,))
