import math
import re
import tomllib
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from nextrun.errors import NextrunError
from nextrun.sheets import Upload, parse_number, table_bytes


@pytest.fixture
def plain(spec_with):
    return lambda **sheet: spec_with({"x": {"range": [0, 9]}}, {"y": {"goal": "max"}}, **sheet)


def table(separator, cells, x="1"):
    return "\n".join([f"x{separator}y", *(f'"{x}"{separator}"{cell}"' for cell in cells)])


@pytest.mark.parametrize(
    ("separator", "x", "cells", "expected"),
    [
        (",", "1", ["1.234", "1.500"], [1.234, 1.5]),
        ("\t", "0.5", ["1.234"], [1.234]),
        (",", "1", ["1.250", "12.000"], [1.25, 12]),
        (";", "0,5", ["1,234"], [1.234]),
        (";", "0.5", ["1.234"], [1.234]),
        (";", "1", ["1.234", "1.980,5"], [1234, 1980.5]),
        (",", "1", ["1,234", "2,345.5", "1,000,000"], [1234, 2345.5, 1e6]),
        (";", "1", ["1\u00a0234,5", "1'234.5", "0,125"], [1234.5, 1234.5, 0.125]),
        (";", "1", ["1,5", "2.5", "−3", "1,2E-3", "+4"], [1.5, 2.5, -3, 0.0012, 4]),
    ],
)
def test_the_decimal_mark_comes_from_the_evidence(read, plain, separator, x, cells, expected):
    assert read(table(separator, cells, x), plain()).outcomes["y"].tolist() == expected


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (",", ["1,234", "800"]),
        (";", ["1.234", "800"]),
        (";", ["1,234"]),
        ("\t", ["1.500", "12.000"]),
        ("\t", ["1.234"]),
        (",", ["1,234", "0.9"]),
        (";", ["1.234", "980,5"]),
        (";", ["1.234", "0,9", "0.8"]),
    ],
)
def test_a_number_that_reads_two_ways_is_refused_until_the_file_settles_it(
    read, refusal, plain, separator, cells
):
    text = table(separator, cells)
    assert f"row 2, column B ('y'): '{cells[0]}' reads two ways" in str(refusal(text, plain()))
    point, comma = (read(text, plain(decimal=mark)).outcomes["y"][0] for mark in ".,")
    assert (comma / point if "." in cells[0] else point / comma) == pytest.approx(1000)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_stated_decimal_mark_wins(read, plain, separator):
    cells, spec = ["1.250", "1.375", "980"], plain(decimal=",")
    for source in (table(separator, cells, x="0.5"), [{"y": cell} for cell in cells]):
        assert read(source, spec).outcomes["y"].tolist() == [1250, 1375, 980]


def test_a_column_that_contradicts_the_stated_mark_is_refused(refusal, plain):
    assert 'has decimal = ","' in str(refusal(table(",", ["1.250", "2.5"]), plain(decimal=",")))


def test_another_column_never_makes_thousands(read, refusal, plain):
    typed = read([{"run": 1, "y": "81.125", "x": "88,5"}, {"run": 2, "y": "12.345"}], plain())
    assert (typed.outcomes["y"].tolist(), typed.settings["x"][0]) == ([81.125, 12.345], 88.5)
    for separator in ",;\t":
        assert "two ways" in str(refusal(table(separator, ["81.125"], x="88,5"), plain()))
    assert "two ways" in str(refusal("x;y;version\n1;1.250;2.1\n", plain()))


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "json"])
@pytest.mark.parametrize("decimal", [None, ".", ","])
def test_the_labs_decimal_mark_does_not_spoil_what_nextrun_wrote(read, plain, format, decimal):
    data = table_bytes(pd.DataFrame({"x": [-1.125], "y": [1.234], "mass": [12.345]}), format)
    results = read(Upload("runs", data), plain(decimal=decimal))
    assert [results.settings["x"][0], results.outcomes["y"][0], *results.extras["mass"]] == [
        -1.125,
        1.234,
        12.345,
    ]


def test_a_narrow_float_is_the_number_that_it_prints_as(read, plain):
    row = {"x": 0.3, "y": 0.1, "mass": 0.7}
    frame = pd.DataFrame([row], dtype="float32")
    arrays = {name: np.array(value, "float32") for name, value in row.items()}
    for source in (frame, frame.astype("Float32"), frame.astype("float16"), frame.iloc[0], [arrays]):
        results = read(source, plain())
        assert [results.settings["x"][0], results.outcomes["y"][0], *results.extras["mass"]] == [
            0.3,
            0.1,
            0.7,
        ]


@pytest.mark.parametrize("digits", [400, 5000])
def test_a_huge_integer_is_refused_as_a_result_and_kept_as_an_extra(read, refusal, plain, digits):
    for name in ("x", "y", "run"):
        assert "is not a" in str(refusal([{"x": 1, "y": 1} | {name: 10**digits}], plain()))
    assert "not a number" in str(refusal(table(",", ["9" * digits]), plain()))
    assert read([{"y": 1, "seed": 10**digits}], plain()).extras["seed"][0] == "1" + "0" * digits


def test_milli_is_not_mega(read, refusal, spec_with):
    spec = spec_with(outcomes={"r": {"goal": "min", "unit": "mΩ"}})
    assert "the unit is MΩ" in str(refusal([{"r": "2 MΩ"}], spec))
    named = spec_with(outcomes={"r (mΩ)": {"goal": "min"}})
    assert "the unit is MΩ" in str(refusal([{"r (MΩ)": 2}], named))
    assert read([{"r": "2 mOhm"}], spec).outcomes["r"].tolist() == [2]


@pytest.mark.parametrize(
    "cell",
    [
        "~90%",
        "<LOD",
        "n.d.",
        "10²",
        "1½",
        "5-10",
        "1,2,3",
        "12 34",
        "1_0",
        "inf",
        "1e999",
        "5k",
        "85 ± 2",
        "(5)",
    ],
)
def test_what_is_not_a_number_is_never_read_as_one(refusal, plain, cell):
    assert [(fault.row, fault.field) for fault in refusal(table(",", [cell, "1"]), plain()).faults] == [
        (2, "y")
    ]


def test_every_bad_cell_is_in_the_one_message(refusal):
    error = refusal("temperature,solvent,yield\n80,THF,~90%\nhot,TFH,<LOD\n90,THF,~90%\n")
    assert {(fault.row, fault.field) for fault in error.faults} == {
        *((row, "yield") for row in (2, 3, 4)),
        (3, "temperature"),
        (3, "solvent"),
    }
    for words in ["rows 2, 4, column C ('yield'): '~90%'", "Did you mean 'THF'?", "Nothing was recorded"]:
        assert words in str(error)


def test_the_campaign_file_says_what_cells_stand_for(read, spec_with):
    cells = {"≥90%": 90, "<LOD": 5, "tar": "failed", "lost": "", "rt": "22 °C", "methanol": "MeOH"}
    spec = spec_with(cells=cells | {"yield": {"<LOD": 0.1}})
    results = read("temperature,solvent,yield\nRT,Methanol,≥90%\n1,THF,<lod\n1,THF,tar\n1,THF,lost\n", spec)
    assert results.outcomes["yield"].tolist() == pytest.approx([90, 0.1, math.nan, math.nan], nan_ok=True)
    assert results.status.tolist() == [None, None, "failed", None]
    assert (results.settings["temperature"][0], results.settings["solvent"][0]) == (22, "MeOH")


def test_several_remedies_can_be_pasted_together(read, refusal, spec_with):
    text = "sample,temperature,solvent,yield\nA,~80,DMSO,~90%\nB,70,THF,lost\nTotal B,60,THF,1\n"
    lines = re.findall(r'\w+\.".* = (?:\d+|"\w*"|\[.*\])', str(refusal(text)))
    results = read(text, spec_with(**tomllib.loads("\n".join(lines))))
    assert results.settings["temperature"].tolist() == [80, 70, 60]
    assert results.outcomes["yield"].tolist() == pytest.approx([90, math.nan, 1], nan_ok=True)


def test_words_in_an_outcome(read, plain):
    results = read(table(",", ["FAILED", "n/a", "-", "#N/A", "Skipped", "pending"]), plain())
    assert results.status.tolist() == ["failed", None, None, None, "cancelled", None]
    assert np.isnan(results.outcomes["y"]).all()


def test_a_run_cannot_be_both_done_and_failed(refusal, plain):
    assert "marked done" in str(refusal("x,y,status\n1,failed,done\n", plain()))


def test_the_labs_own_status_column(read, refusal, plain):
    text = "x,y, Success or Fail\n1,,0\n2,5,1\n3,,Fail\n4,6,\n"
    spec = plain(status="Success or Fail", done=[1], failed=[0])
    assert read(text, spec).status.tolist() == ["failed", "done", "failed", None]
    assert "'0' is not a status" in str(refusal(text, plain(status="Success or Fail")))


def test_a_typed_unit_must_be_the_campaigns_or_have_a_conversion(read, refusal, spec_with):
    text = "time,yield\n2 h,1\n30 mins,2\n45,3\n"
    time = {"range": [1, 200], "unit": "min"}
    assert "the unit is h, but time is in min" in str(refusal(text, spec_with({"time": time})))
    spec = spec_with({"time": time | {"convert": {"h": 60}}})
    assert read(text, spec).settings["time"].tolist() == [120, 30, 45]
    assert read("time (hours),yield\n0.1,1\n", spec).settings["time"].tolist() == [6]


def test_unlisted_levels_have_ways_in(read, refusal, spec_with):
    text = "temperature,solvent,yield\n500,dmso,1\n"
    assert "other_levels" in str(refusal(text))
    assert read(text, known_levels=lambda name: ["DMSO"]).settings["solvent"].tolist() == ["DMSO"]
    assert read(text, spec_with(other_levels={"solvent": ["DMSO"]})).settings["solvent"].tolist() == ["DMSO"]
    renamed = spec_with({"solvent": {"values": ["a", "b"], "renamed": {"DMSO": "b"}}})
    assert read(text, renamed).settings["solvent"].tolist() == ["b"]


def test_levels_that_differ_only_in_case_stay_apart(read, refusal, spec_with):
    spec = spec_with({"additive": {"values": ["Co", "CO"]}})
    assert read("additive,yield\nCO,1\nCo,2\n", spec).settings["additive"].tolist() == ["CO", "Co"]
    assert "may be any" in str(refusal("additive,yield\nco,1\n", spec))


def test_extras_are_kept_as_plain_values(read, workbook):
    rows = [["temperature", "solvent", "yield", "lot", "mass", "Notes", "Date", "unused"]]
    from_text = read(",".join(rows[0]) + "\n80,THF,1,007,2.5,12,2024-03-01,\n80,THF,1,8,,,,\n")
    rows += [[80, "THF", 1, "007", 2.5, 12, (date(2024, 3, 1), "d/m/yy")], [80, "THF", 1, 8]]
    for results in (from_text, read(workbook(Runs=rows))):
        extras = {name: values.tolist() for name, values in results.extras.items()}
        assert extras == {
            "lot": ["007", 8],
            "mass": [2.5, None],
            "note": ["12", None],
            "date": ["2024-03-01", None],
        }


def test_values_from_python(read, plain):
    values = [
        np.float32(0.1),
        np.int64(2),
        Decimal("2.5"),
        "3,5",
        np.array(4.0),
        0.1 + 0.2,
        None,
        pd.NA,
        math.nan,
    ]
    results = read([{"run": np.int64(i + 1), "y": value} for i, value in enumerate(values)], plain())
    assert results.outcomes["y"][:6].tolist() == [0.1, 2, 2.5, 3.5, 4, 0.1 + 0.2]
    assert np.isnan(results.outcomes["y"][6:]).all()
    assert results.run.tolist() == list(range(1, 10))
    assert (results.from_file, results.place(0), results.settings) == (False, "row 1", {})


@pytest.mark.parametrize("value", [math.inf, True, [1, 2], {"a": 1}, 1j, 10**400, np.ones(2), object()])
def test_values_from_python_that_are_no_numbers(refusal, plain, value):
    assert "not a number" in str(refusal([{"x": 1, "y": value}], plain()))


def test_a_frame_may_be_indexed_by_run(read, plain):
    frame = pd.DataFrame({"run": [4, 7], "y": pd.array([1, None], dtype="Int64")}).set_index("run")
    assert read(frame, plain()).run.tolist() == [4, 7]


def test_other_python_objects_are_refused(refusal):
    assert "list of dicts" in str(refusal([1, 2]))


def test_a_number_by_itself():
    assert [parse_number(text) for text in ("1,5", " −2 ", "1.250", "1e-3")] == [1.5, -2, 1.25, 0.001]
    for text in ("1,250", "", "5 kg", "nan", "1e999"):
        with pytest.raises(NextrunError):
            parse_number(text)
