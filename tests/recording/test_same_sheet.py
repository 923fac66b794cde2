"""The same sheet adds only what is new; another day's sheet adds replicates."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextrun import Campaign, NextrunError
from nextrun.recording import Conflict
from nextrun.sheets import Upload

A, B, C, D, E = "10,1,A,11.5", "20,2,B,22.5", "30,3,A,33.5", "40,4,B,44.5", "50,5,A,55.5"


@pytest.mark.parametrize(
    ("first", "name", "second", "added"),
    [
        pytest.param([A, B], "monday.csv", [A, B], 0, id="again"),
        pytest.param([A], "monday.csv", [A], 0, id="one row again"),
        pytest.param([A], "Monday (1).csv", [A], 0, id="one row downloaded again"),
        pytest.param([A, A, B], "monday.csv", [B, A, A], 0, id="sorted anew"),
        pytest.param([A, B], "monday.csv", [A, C, B, D], 2, id="rows added"),
        pytest.param([A, B], "monday.csv", [A, B, A], 1, id="a replicate added"),
        pytest.param([A, B, C], "monday.csv", [A], 0, id="rows deleted"),
        pytest.param([A, B], "final.csv", [A, B], 0, id="renamed"),
        pytest.param([A, B], "final.csv", [A, B, C], 1, id="renamed with rows added"),
        pytest.param([A, B], "tuesday.csv", [A, C], 2, id="another day with one identical row"),
        pytest.param([A], "tuesday.csv", [A], 1, id="another day with only that row"),
        pytest.param([A, B], "monday.csv", [A, C], 2, id="another day under the old name"),
        pytest.param([A, B], "monday.csv", [C, D], 2, id="other runs under the old name"),
        pytest.param([A, B], "tuesday.csv", ["10,1,A,12", "20,2,B,21"], 2, id="measured again"),
        pytest.param(["1,1,A,0", "2,2,A,0"], "tuesday.csv", ["1,1,A,0", "2,2,A,0"], 2, id="zero again"),
    ],
)
def test_second_sheet(campaign, sheet, first, name, second, added):
    campaign.record(sheet("monday.csv", *first))
    receipt = campaign.record(sheet(name, *second))
    assert (len(receipt.added), receipt.unchanged) == (added, len(second) - added)
    assert not campaign.record(sheet(name, *second)).changed


def test_each_reading_is_said_aloud(campaign, sheet):
    campaign.record(sheet("monday.csv", A, B))
    assert "2 rows have already been recorded." in campaign.record(sheet("monday.csv", A, B)).messages
    assert "taken as a copy" in str(campaign.record(sheet("final.csv", A, B)))
    assert "same settings and results as run 1" in str(campaign.record(sheet("tuesday.csv", A, C)))


def test_new_records_a_copy_as_replicates_but_only_once(campaign, sheet):
    campaign.record(sheet("monday.csv", A, B))
    assert campaign.record(sheet("tuesday.csv", A, B), new=True).added == (3, 4)
    assert not campaign.record(sheet("tuesday.csv", A, B), new=True).changed


def test_a_sheet_saved_again_with_fewer_digits_and_other_dates_is_the_same(campaign, sheet, tmp_path):
    rows = {"t": [10, 20], "p": [1 / 3, 2 / 3], "solvent": "A", "y": [1 / 7, 2 / 7], "date": "2026-03-14"}
    pd.DataFrame(rows).to_excel(tmp_path / "old.xlsx", index=False)
    campaign.record(tmp_path / "old.xlsx")
    resaved = ["10;0,3333333333;a;0,1428571429;14.03.2026", "20;0,6666666667;a;0,2857142857;14.03.2026"]
    assert campaign.record(sheet("export.csv", *resaved, header="T;P;Solvent;Y;Date")).unchanged == 2


def test_another_date_in_every_row_makes_it_another_days_sheet(campaign, sheet):
    header = "t,p,solvent,y,date"
    campaign.record(sheet("today.csv", f"{A},2026-03-14", f"{B},2026-03-14", header=header))
    receipt = campaign.record(sheet("today.csv", f"{A},2026-03-15", f"{B},2026-03-15", header=header))
    assert receipt.added == (3, 4)
    assert campaign.runs()["date (sheet)"].tolist() == ["2026-03-14"] * 2 + ["2026-03-15"] * 2


def test_replicates_keep_their_labels_when_sorted_anew(campaign, sheet):
    rows = [f"{A},v1", f"{A},v2", f"{B},v3"]
    campaign.record(sheet("a.csv", *rows, header="t,p,solvent,y,vial"))
    assert campaign.record(sheet("a.csv", *rows[::-1], header="t,p,solvent,y,VIAL")).unchanged == 3


@pytest.mark.parametrize("name", ["monday.csv", "final.csv"])
@pytest.mark.parametrize(("edit", "column", "value"), [("30,3,A,35", "y", 35), ("31,3,A,33.5", "t", 31)])
def test_an_edited_cell_is_a_correction(campaign, sheet, name, edit, column, value):
    campaign.record(sheet("monday.csv", A, B, C))
    with pytest.raises(Conflict, match=f"{name}, row 4: {column} is {value} here, but run 3 has"):
        campaign.record(sheet(name, A, B, edit, D))
    receipt = campaign.record(sheet(name, A, B, edit, D), correct=True)
    assert (receipt.updated, receipt.added) == ((3,), (4,))
    assert campaign.runs()[column][2] == value


def test_a_column_filled_in_later_joins_the_same_runs(campaign, sheet):
    campaign.record(sheet("monday.csv", A, B))
    assert campaign.record(sheet("monday.csv", f"{A},7", f"{B},", header="t,p,solvent,y,z")).updated == (1,)
    assert len(campaign.runs()) == 2


@pytest.mark.parametrize(("option", "runs"), [("correct", 2), ("new", 4)])
def test_other_results_at_the_same_settings_under_one_name_are_a_question(campaign, sheet, option, runs):
    campaign.record(sheet("today.csv", A, B))
    again = sheet("today.csv", "10,1,A,12", "20,2,B,21")
    with pytest.raises(Conflict) as caught:
        campaign.record(again)
    assert caught.value.options == ("correct", "new")
    campaign.record(again, **{option: True})
    assert not campaign.record(again).changed
    assert len(campaign.runs()) == runs


@pytest.mark.parametrize("name", ["monday.csv", "selection.csv"])
@pytest.mark.parametrize(("option", "added"), [("correct", 1), ("new", 4)])
def test_part_of_a_sheet_beside_other_rows_is_a_question(campaign, sheet, name, option, added):
    campaign.record(sheet("monday.csv", A, B, C, D))
    part = sheet(name, A, B, C, E)
    with pytest.raises(Conflict, match="not a plain copy"):
        campaign.record(part)
    assert len(campaign.record(part, **{option: True}).added) == added
    assert not campaign.record(part, **{option: True}).changed


def test_a_log_that_is_renamed_each_time_it_grows_is_recorded_once(campaign, sheet):
    for count in range(2, 6):
        campaign.record(sheet(f"log-v{count}.csv", *[A, B, C, D, E][:count]))
    assert len(campaign.runs()) == 5


def test_a_master_sheet_of_earlier_sheets_adds_only_the_rest(campaign, sheet):
    campaign.record(sheet("monday.csv", A, B))
    campaign.record(sheet("tuesday.csv", C, D))
    assert campaign.record(sheet("all.csv", A, B, C, D, E)).added == (5,)
    for name, rows in {"all.csv": (A, B, C, D, E), "monday.csv": (A, B), "tuesday.csv": (C, D)}.items():
        assert not campaign.record(sheet(name, *rows)).changed


def test_a_sheet_that_completed_pending_runs_is_known_again(campaign, tmp_path):
    campaign.suggest(2).drop(columns="run").assign(y=[1, 2]).to_csv(tmp_path / "a.csv", index=False)
    assert campaign.record(tmp_path / "a.csv").completed == (1, 2)
    assert campaign.record(tmp_path / "a.csv").unchanged == 2


def test_a_daily_control_beside_numbered_runs_is_a_replicate_each_day(campaign, sheet):
    header = "run,t,p,solvent,y"
    for first, control in ((1, A), (4, A), (7, "10,1,A,12")):
        campaign.suggest(2)
        path = sheet("runs.csv", f"{first},,,,1", f"{first + 1},,,,2", f",{control}", header=header)
        assert campaign.record(path).added == (first + 2,)
        assert not campaign.record(path).changed


def test_one_name_reused_day_after_day_keeps_each_days_control(campaign, sheet):
    days = [[A, B], [A, C], [D], [A, E], [B, D]]
    assert [len(campaign.record(sheet("today.csv", *rows)).added) for rows in days] == [2, 2, 1, 2, 2]
    assert not campaign.record(sheet("today.csv", A, B)).changed


def test_an_edited_label_is_a_question(campaign, sheet):
    campaign.record(sheet("a.csv", f"{A},Kim", header="t,p,solvent,y,operator"))
    edited = sheet("a.csv", f"{A},Kym", header="t,p,solvent,y,operator")
    with pytest.raises(Conflict, match="operator is Kym here, but run 1 has Kim"):
        campaign.record(edited)
    assert campaign.record(edited, correct=True).updated == (1,)


def test_each_tab_of_a_workbook_is_a_sheet(campaign, tmp_path):
    day = pd.DataFrame({"t": [10], "p": 1, "solvent": "A", "y": 5})
    for days in (1, 2, 3):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
            for number in range(days, 0, -1):
                day.to_excel(book, sheet_name=f"Day {number}", index=False)
        assert campaign.record(tmp_path / "book.xlsx", sheet="Day*").added == (days,)


def test_a_renamed_workbook_is_known_by_any_of_its_tabs(campaign, tmp_path):
    settings = pd.DataFrame({"t": [10, 20], "p": 1, "solvent": "A"})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        settings.assign(status="failed").to_excel(book, sheet_name="films", index=False)
        settings.assign(y=[1, 2]).to_excel(book, sheet_name="devices", index=False)
    campaign.record(tmp_path / "book.xlsx", sheet="*")
    renamed = (tmp_path / "book.xlsx").rename(tmp_path / "final.xlsx")
    receipt = campaign.record(renamed, sheet="*")
    assert receipt.unchanged == 4 and "results of book.xlsx, and was taken as a copy" in str(receipt)
    assert len(campaign.record(renamed, sheet="*", new=True).added) == 4


@pytest.mark.parametrize("numbered", [False, True])
def test_a_stale_sheet_cannot_undo_a_fix(campaign, sheet, numbered):
    def monday(*rows):
        if not numbered:
            return sheet("monday.csv", *rows)
        return sheet(
            "monday.csv", *(f"{i},,,,{row[-4:]}" for i, row in enumerate(rows, 1)), header="run,t,p,solvent,y"
        )

    if numbered:
        campaign.suggest(3)
    campaign.record(monday(A, B))
    campaign.record([{"run": 1, "y": 15.1}], correct=True)
    with pytest.raises(Conflict, match=r"y is 11\.5 here, but run 1 has 15\.1(.|\n)*sheet is older"):
        campaign.record(monday(A, B))
    for rows in ([A, B, C], [A, "20,2,B,25.5"]):
        with pytest.raises(NextrunError, match="would undo them"):
            campaign.record(monday(*rows), correct=True)
    assert campaign.runs()["y"][:2].tolist() == [15.1, 22.5]
    campaign.record(monday(A, B), correct=True)
    assert campaign.runs()["y"][0] == 11.5


@pytest.mark.parametrize("correct", [False, True])
@pytest.mark.parametrize("status", ["", "done"])
def test_a_stale_sheet_cannot_revive_a_cancelled_run(campaign, sheet, correct, status):
    header = "t,p,solvent,y,status"
    rows = [f"{row},{status}" for row in (A, B, C)]
    campaign.record(sheet("monday.csv", *rows[:2], header=header))
    campaign.cancel(1)
    receipt = campaign.record(sheet("monday.csv", *rows, header=header), correct=correct)
    assert "Still cancelled: run 1" in str(receipt)
    assert campaign.runs()["status"].tolist() == ["cancelled", "done", "done"]
    assert campaign.record([{"run": 1, "status": "done"}], correct=True).updated == (1,)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.lists(st.tuples(*[st.integers(0, 2)] * 2), min_size=1, max_size=4), max_size=5), st.randoms()
)
def test_a_growing_sheet_ends_with_exactly_its_rows(additions, random):
    campaign = Campaign(
        {"parameters": {"x": {"range": [0, 2]}}, "outcomes": {"y": {"goal": "max"}}}, ":memory:"
    )
    rows = []
    for more in additions:
        rows += more
        random.shuffle(rows)
        campaign.record(Upload("log.csv", "".join(f"{x},{y}\n" for x, y in [("x", "y"), *rows]).encode()))
    runs = campaign.surrogates().runs
    assert sorted(zip(runs.settings["x"], runs.readings["y"].value, strict=True)) == sorted(rows)
