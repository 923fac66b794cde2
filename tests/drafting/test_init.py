"""From a sheet to recorded runs on the command line, in a script and in a terminal."""

import io
import sys
from pathlib import Path

import pytest

from nextrun import Campaign
from nextrun.cli import main

SHEET = """\
Entry,Solvent,T (°C),t (h),Additive,Yield (%),Impurity (%)
1,THF,rt,16,,12,0.1
2,THF,60,4,LiCl,45,0.3
3,DMF,80,2,,trace,0.2
4,DMF,100,1,LiCl,,0.9
5,MeCN,rt,24,TBAB,33,0.4
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.csv").write_text(SHEET, encoding="utf-8")


@pytest.fixture
def init(monkeypatch, capsys):
    def run(*options, typed=None, status=0):
        if typed is not None:
            monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
            for stream in (sys.stdin, sys.stderr):
                monkeypatch.setattr(stream, "isatty", lambda: True)
        with pytest.raises(SystemExit) as ended:
            main(["init", "lab.toml", *options])
        assert ended.value.code == status
        return capsys.readouterr().err

    return run


def recorded():
    with Campaign("lab.toml") as campaign:
        campaign.record("old.csv")
        runs = campaign.runs()
        assert runs["T (°C)"].tolist() == [22, 60, 80, 100, 22]
        assert runs["Additive"].tolist() == ["none", "LiCl", "none", "LiCl", "TBAB"]
        assert runs["Yield"].fillna(-1).tolist() == [12, 45, 0, -1, 33]
        assert set(runs["status"]) == {"done"}
        return campaign.spec


def test_a_script_says_what_cells_stand_for(init):
    said = init("--from=old.csv", "--cell=T:rt=22", "--cell=Additive:=none", "--cell=Yield:trace=0")
    assert all(header in said for header in SHEET.split("\n")[0].split(","))
    assert recorded().parameters[1].range == (22, 100)


def test_the_advice_in_the_file_leads_to_recorded_runs(init):
    init("--from=old.csv", "--yes", typed=[])
    text = Path("lab.toml").read_text(encoding="utf-8").replace("# cells", "cells")
    text = text.replace("rt = ...", "rt = 22").replace("trace = ...", "trace = 0")
    Path("lab.toml").write_text(text.replace('"TBAB"', '"TBAB", "none"'), encoding="utf-8")
    recorded()


def test_a_terminal_asks_for_roles_and_meanings(init):
    said = init("--from=old.csv", typed=["9 min", "7 min", "2 extra", "", "22", "none", "0"])
    assert "from 1 to 7" in said
    spec = recorded()
    assert [parameter.name for parameter in spec.parameters] == ["T (°C)", "t (h)", "Additive"]
    assert [outcome.goal for outcome in spec.outcomes] == ["max", "min"]


def test_a_row_that_may_be_a_summary_is_asked_about(init):
    Path("old.csv").write_text("Sample,x,y\nA,1,5\nB,4,3\nC,2,8\nMax,4,8\n")
    assert "Is the row 'Max' a run?" in init("--from=old.csv", typed=["", "skip"])
    with Campaign("lab.toml") as campaign:
        campaign.record("old.csv")
        assert campaign.runs()["y"].tolist() == [5, 3, 8]


def test_no_run_is_dropped_for_lack_of_a_goal(init):
    Path("old.csv").write_text("x,Yield,Impurity,Comments\n1,40,0.2,\n5,,0.9,\n9,,,tar\n3,60,0.4,\n")
    init("--from=old.csv", "--maximize=Yield")
    with Campaign("lab.toml") as campaign:
        assert "failed" in " ".join(campaign.record("old.csv").messages)
        assert campaign.runs()["status"].tolist() == ["done", "done", "pending", "done"]


def test_a_column_that_was_only_kept_can_be_switched_on(init):
    Path("old.csv").write_text("x,Yield (%),Temp (°C)\n1,40,60\n5,50,80\n3,60,100\n", encoding="utf-8")
    init("--from=old.csv", "--parameter=x")
    with Campaign("lab.toml") as campaign:
        campaign.record("old.csv")
        campaign.path.write_bytes(campaign.path.read_bytes().replace(b"# Temp =", b"Temp ="))
        assert campaign.runs()["Temp"].tolist() == [60, 80, 100]


def test_nothing_is_written_without_an_answer(init):
    assert "--yes" in init("--from=old.csv", typed=[], status=2)
    assert not Path("lab.toml").exists()


def test_a_left_over_database_is_not_inherited(init):
    init()
    with Campaign("lab.toml") as campaign:
        campaign.suggest(1)
    Path("lab.toml").unlink()
    assert "lab.db" in init(status=2)
    assert not Path("lab.toml").exists()
