"""--out destroys nothing, and a bad one costs nothing."""

import os
from pathlib import Path

import pandas as pd
import pytest

from nextrun import Campaign, NextrunError


def fill_in(path):
    sheet = pd.read_csv(path)
    sheet[sheet.filter(like="yield").columns[0]] = 55.5
    sheet.to_csv(path, index=False)


@pytest.mark.parametrize(
    "command",
    ["suggest", "pending", "runs", "best", "status", "history", "predict earlier.csv"],
)
def test_unrecorded_results_are_never_overwritten(cli, reactor, rows, command):
    cli("suggest", reactor, "--out", "runs.csv")
    fill_in("runs.csv")
    filled = Path("runs.csv").read_bytes()
    name, *rest = command.split()
    assert (
        "nextrun record reactor.toml runs.csv" in cli(name, reactor, *rest, "--out", "runs.csv", status=2).err
    )
    assert Path("runs.csv").read_bytes() == filled
    assert len(rows("pending", reactor)) == 1


def test_a_recorded_sheet_gives_way_to_the_next(cli, reactor):
    cli("suggest", reactor, "--out", "runs.csv")
    fill_in("runs.csv")
    cli("record", reactor, "runs.csv")
    cli("suggest", reactor, "--out", "runs.csv")
    assert pd.read_csv("runs.csv")["run"].tolist() == [8]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "command", ["runs", "best", "best --model", "status", "history", "predict earlier.csv"]
)
def test_an_export_can_be_written_again(cli, reactor, command, ending):
    name, *rest = command.split()
    assert cli(name, reactor, *rest, "--out", f"export.{ending}").out == ""
    cli("record", reactor, "temperature=70", "loading=2", "solvent=THF", "yield=99", "energy=1", "impurity=0")
    cli(name, reactor, *rest, "--out", f"export.{ending}")


def test_results_saved_while_planning_are_kept_too(cli, reactor, monkeypatch):
    cli("suggest", reactor, "--out", "runs.csv")
    suggest = Campaign.hand_out
    monkeypatch.setattr(Campaign, "hand_out", lambda *a, **k: (fill_in("runs.csv"), suggest(*a, **k))[1])
    assert (
        "pending reactor.toml --out runs-2.csv" in cli("suggest", reactor, "--out", "runs.csv", status=2).err
    )
    assert "55.5" in Path("runs.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["suggest", "runs", "report"])
@pytest.mark.parametrize("own", ["reactor.toml", "reactor.db"])
def test_the_campaigns_own_files_are_safe_under_any_name(cli, reactor, command, own):
    os.link(own, alias := "alias.html" if command == "report" else "alias.csv")
    before = Path(own).read_bytes()
    for name in (own, alias):
        assert "campaign's own files" in cli(command, reactor, "--out", name, status=2).err
    assert Path(own).read_bytes() == before


def test_the_table_of_candidates_is_safe(cli):
    Path("plate.csv").write_text("x\n1\n2\n")
    Path("c.toml").write_text(
        'candidates = "plate.csv"\n[parameters]\nx = { range = [0, 3] }\n[outcomes]\ny = { goal = "max" }'
    )
    assert "campaign's own files" in cli("suggest", "c.toml", "--out", "plate.csv", status=2).err


@pytest.mark.parametrize("out", ["nowhere/runs.csv", "folder.csv", "runs.pdf", "runs", "x" * 300 + ".csv"])
def test_no_run_becomes_pending_when_the_sheet_cannot_be_written(cli, reactor, rows, out):
    Path("folder.csv").mkdir()
    assert "cannot be written" in cli("suggest", reactor, "--out", out, status=2).err
    assert rows("pending", reactor) == []


def test_a_write_that_fails_late_says_how_to_get_the_sheet(cli, reactor, monkeypatch):
    def full(*_):
        raise NextrunError("The disk is full.")

    monkeypatch.setattr("nextrun.cli.output.write_bytes", full)
    assert "The runs are pending" in cli("suggest", reactor, "--out", "runs.csv", status=2).err


def test_format_and_ending_must_agree(cli, reactor):
    assert "does not agree" in cli("runs", reactor, "--format", "json", "--out", "a.csv", status=2).err
    cli("runs", reactor, "--format", "json", "--out", "a.json")
    assert len(pd.read_json("a.json")) == 6


@pytest.mark.parametrize("format", ["table", "csv"])
def test_a_text_file_holds_what_would_be_printed(cli, reactor, format):
    cli("runs", reactor, "--format", format, "--out", "runs.txt")
    assert Path("runs.txt").read_text(encoding="utf-8") == cli("runs", reactor, "--format", format).out


def test_a_report_does_not_replace_a_sheet(cli, reactor):
    assert ".html" in cli("report", reactor, "--out", "earlier.csv", status=2).err
