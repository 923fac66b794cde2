import csv
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextrun.errors import NextrunError
from nextrun.loader import load_spec
from nextrun.sheets import FORMATS, Upload, blank_sheet, read_results, table_bytes, write_table

LEVELS = [
    "=1+1",
    "+cmd",
    "-x",
    "@home",
    "'=a",
    "8-1",
    "19",
    "-5",
    "NA",
    "None",
    "1,4-dioxane",
    'a "b"; c',
    "é",
    "mean",
]
SPEC = load_spec(
    {"parameters": {"x": {"range": [0, 1]}, "=kind": {"values": LEVELS}}, "outcomes": {"y": {"goal": "max"}}}
)
NUMBERS = st.floats(-1e12, 1e12).map(lambda x: float(f"{x:.15g}")) | st.integers(1000, 99999).map(
    lambda n: n / 1000
)


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(rows=st.lists(st.tuples(NUMBERS, st.sampled_from(LEVELS), NUMBERS), min_size=1, max_size=4))
def test_what_is_written_reads_back(format, rows):
    frame = pd.DataFrame(rows, columns=["x", "=kind", "y"])
    results = read_results(Upload("runs", table_bytes(frame, format)), SPEC)
    assert list(zip(*results.settings.values(), results.outcomes["y"], strict=True)) == rows


def test_text_never_becomes_a_formula():
    frame = pd.DataFrame({"=kind": [*LEVELS, "{=A1}", "http://example.org"]})
    cells = [cell for (cell,) in openpyxl.load_workbook(io.BytesIO(table_bytes(frame, "xlsx"))).active]
    assert [cell.value for cell in cells] == ["=kind", *frame["=kind"]]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    lines = csv.reader(io.StringIO(table_bytes(frame, "csv").decode("utf-8-sig")))
    assert [cell for (cell,) in lines if cell[0] in "=+-@"] == ["-5"]


def test_json_has_null_for_empty_cells():
    frame = pd.DataFrame({"run": [1], "y": [float("nan")], "date": [pd.Timestamp("2024-03-01")]})
    assert json.loads(table_bytes(frame, "json")) == [{"run": 1, "y": None, "date": "2024-03-01"}]


@pytest.mark.parametrize("format", FORMATS)
def test_a_blank_sheet_has_room_for_results_and_no_predictions(tmp_path, format):
    pending = pd.DataFrame({"run": [3], "x": [0.5], "=kind": ["NA"], "y_predicted": [9.0]})
    sheet = blank_sheet(pending, SPEC)
    assert list(sheet) == ["run", "x", "=kind", "y", "status", "note"]
    write_table(sheet, tmp_path / f"runs.{format.upper()}")
    (path,) = tmp_path.iterdir()
    results = read_results(path, SPEC)
    assert (results.run.tolist(), results.status.tolist(), results.extras) == ([3], [None], {})


def test_a_blank_workbook_shows_the_units():
    spec = load_spec(
        {"parameters": {"x": {"range": [0, 1], "unit": "%"}}, "outcomes": {"y": {"goal": "max"}}}
    )
    data = table_bytes(blank_sheet(pd.DataFrame({"run": [1], "x": [0.5]}), spec), "xlsx")
    header = openpyxl.load_workbook(io.BytesIO(data)).active["B1"]
    assert (header.value, header.number_format) == ("x", '@" (%)"')
    assert read_results(Upload("runs.xlsx", data), spec).settings["x"].tolist() == [0.5]


def test_a_sheet_that_is_out_keeps_its_unit_when_the_campaign_changes():
    def spec(**y):
        return load_spec({"parameters": {"x": {"range": [0, 1]}}, "outcomes": {"y": {"goal": "max", **y}}})

    blank = blank_sheet(pd.DataFrame({"run": [1], "x": [0.5]}), spec(unit="g"))
    blank["y"] = 2.5
    filled = Upload("runs.xlsx", table_bytes(blank, "xlsx"))
    assert read_results(filled, spec(unit="mg", convert={"g": 1000})).outcomes["y"].tolist() == [2500]
    with pytest.raises(NextrunError, match="the unit is g"):
        read_results(filled, spec(unit="mg"))


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken.csv").mkdir()
    for name in ("runs.xls", "nowhere/runs.csv", "taken.csv"):
        with pytest.raises(NextrunError, match="Cannot write"):
            write_table(pd.DataFrame({"x": [1]}), tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["taken.csv"]
