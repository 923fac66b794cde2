"""Suggesting and recording."""

import re
import shlex
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from nextrun import Campaign


def pasted(message, command):
    """The arguments of the first command of this name that a message offers."""
    return shlex.split(re.search(rf"^  .*nextrun\S* ({command} .*)$", message, re.M)[1])


def test_a_round_through_a_workbook_by_the_commands_that_the_messages_offer(cli, empty, rows):
    said = cli("suggest", empty, "-n", 3, "--out", "day 1.xlsx").err
    workbook = openpyxl.load_workbook("day 1.xlsx")
    headers = [cell.value.split(" (")[0] for cell in workbook.active[1]]
    assert headers == [
        "run",
        "temperature",
        "loading",
        "solvent",
        "yield",
        "energy",
        "impurity",
        "status",
        "note",
        "campaign_id",
    ]
    for row, results in zip(workbook.active[2:4], [(40, 90, 0.1), (60, 80, 0.2), (99, 10, 0.7)], strict=True):
        for cell, value in zip(row[4:7], results, strict=True):
            assert cell.value is None
            cell.value = value
    workbook.save("day 1.xlsx")

    said = cli(*pasted(said, "record")).err
    assert [run["run"] for run in rows("best", empty)] == [2]
    assert "run 2" in cli(*pasted(said, "status")).out


def test_the_printed_settings_are_the_stored_ones(cli, reactor):
    lines = cli("suggest", reactor, "-n", 4).out.splitlines()
    printed = [(int(r), float(t), float(x), s) for r, t, x, s, *_ in map(str.split, lines[3:])]
    with Campaign(reactor) as campaign:
        stored = campaign.pending()[["run", "temperature", "loading", "solvent"]]
    assert printed == list(stored.itertuples(index=False, name=None))
    assert lines[0].split()[4:] == ["yield_predicted", "energy_predicted", "impurity_predicted", "p_feasible"]


def test_first_suggestions_have_no_empty_prediction_columns(cli, empty):
    assert cli("suggest", empty).out.splitlines()[0].split() == ["run", "temperature", "loading", "solvent"]


def test_fix_pins_settings(reactor, rows):
    runs = rows("suggest", reactor, "-n", 2, "--fix", "solvent=THF", "--fix", "temperature=77.5")
    assert {(run["solvent"], run["temperature"]) for run in runs} == {("THF", 77.5)}


def test_a_used_up_space_gives_what_is_left_and_says_so_once(cli):
    Path("c.toml").write_text('[parameters]\nx = { values = [1, 2] }\n[outcomes]\ny = { goal = "max" }')
    printed = cli("suggest", "c.toml", "-n", 3, "--format", "csv")
    assert sorted(line.split(",")[1] for line in printed.out.splitlines()[1:]) == ["1", "2"]
    lines = printed.err.splitlines()
    assert len(lines) == len(set(lines)) > 4


def test_the_sheet_of_pending_runs_can_be_written_again(cli, reactor):
    cli("suggest", reactor, "-n", 3, "--out", "first.csv")
    cli("pending", reactor, "--out", "again.csv")
    assert Path("again.csv").read_bytes() == Path("first.csv").read_bytes()
    cli("record", reactor, "--run", 8, "--failed")
    cli("pending", reactor, "--out", "again.csv")
    assert pd.read_csv("again.csv")["run"].tolist() == [7, 9]


def test_a_pending_run_is_still_shown_when_its_level_is_dropped(cli, reactor):
    cli("suggest", reactor, "--fix", "solvent=THF")
    Path(reactor).write_bytes(Path(reactor).read_bytes().replace(b'"THF", ', b""))
    assert "THF" in cli("pending", reactor).out


def test_typed_results(cli, reactor, rows):
    cli("suggest", reactor, "-n", 4)
    cli("record", reactor, "--run", 7, "yield=81,5", "energy=-140", "--note", "a=b")
    cli("record", reactor, "--run", 8, "--failed", "impurity=3")
    cli("record", reactor, "--run", 9, "--run", 10, "--run", 1, "--cancel")
    cli("record", reactor, "temperature=70", "loading=2", "solvent=thf", "yield=30")
    runs = {run["run"]: run for run in rows("runs", reactor)}
    assert (runs[7]["yield"], runs[7]["energy"], runs[7]["note"]) == (81.5, -140, "a=b")
    assert (runs[8]["status"], runs[8]["impurity"]) == ("failed", 3)
    assert [runs[number]["status"] for number in (1, 9, 10)] == ["cancelled"] * 3
    assert (runs[11]["solvent"], runs[11]["status"]) == ("THF", "done")


def test_a_correction_needs_its_flag_and_leaves_a_history(cli, reactor, rows):
    said = cli("record", reactor, "--run", 2, "yield=84.25", status=2).err
    assert "48.25" in said and "--correct" in said and "correct=True" not in said
    cli("record", reactor, "--run", 2, "yield=84.25", "--correct", "--dry-run")
    assert rows("runs", reactor)[1]["yield"] == 48.25
    cli("record", reactor, "--run", 2, "yield=84.25", "--correct")
    assert rows("runs", reactor)[1]["yield"] == 84.25
    assert "48.25" in cli("history", reactor, "--run", 2).out


def test_the_same_results_add_nothing_unless_they_are_called_new(cli, reactor, rows):
    cli("record", reactor, "earlier.csv")
    assert len(rows("runs", reactor)) == 6
    cli("record", reactor, Path("earlier.csv").rename("day 2.csv"), "--new")
    assert len(rows("runs", reactor)) == 12


def test_a_sheet_whose_name_has_an_equals_sign(cli, empty, rows):
    Path("earlier.csv").rename("T=80.csv")
    cli("record", empty, "T=80.csv")
    assert len(rows("runs", empty)) == 6


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "nothing to record"),
        ("--run 7", "nothing to record"),
        ("--failed", "nothing to record"),
        ("--run 7 --failed --cancel", "Choose --failed"),
        ("--run 7 yield = 81", "NAME=VALUE"),
        ("--run 7 yield=", "NAME=VALUE"),
        ("--run 7 yield=1 yield=2", "twice"),
        ("--run 7 yield=lots", "lots"),
        ("--run 7 yield=81 enrgy=140", "'energy'"),
        ("--run 7 y=81", "yield"),
        ("--run 7 --run 6 yield=1", "one run"),
        ("--run 7 81.5", "yield=81.5"),
        ("--run 99 yield=1", "99"),
        ("--run 7 yield=1 run=6", "--run"),
        ("--run 7 yield=1 --sheet x", "--sheet"),
        ("earlier.csv --failed", "own columns"),
        ("a.csv b.csv", "one sheet at a time"),
        ("missing.csv", "missing.csv"),
    ],
)
def test_mistakes_in_record_change_nothing(cli, reactor, rows, arguments, said):
    cli("suggest", reactor)
    before = rows("runs", reactor)
    printed = cli("record", reactor, *arguments.split(), status=2)
    assert said in printed.err
    assert printed.out == ""
    assert rows("runs", reactor) == before
