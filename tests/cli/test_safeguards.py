"""Nothing is replaced unseen, and a campaign knows its own sheets."""

import re
import shutil
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.comments import Comment

HUGE = "9" * 400


def hidden_tab(book):
    tab = book.create_sheet("raw")
    tab["A1"], tab.sheet_state = 12, "hidden"


def cell(place, value):
    return lambda book: book.active.__setitem__(place, value)


@pytest.mark.parametrize("command", ["pending", "suggest"])
@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda book: book.create_sheet("raw").append([1]), id="another tab"),
        pytest.param(hidden_tab, id="a hidden tab"),
        pytest.param(lambda book: setattr(book.active["B2"], "comment", Comment("hot", "")), id="a comment"),
        pytest.param(cell("B2", 77.25), id="a setting"),
        pytest.param(cell("I2", "in the oven"), id="a note"),
        pytest.param(cell("N2", 4), id="a cell beside the table"),
        pytest.param(cell("A9", "Ask about the pump before starting"), id="a remark under the table"),
        pytest.param(cell("B4", 60), id="a planned row"),
        pytest.param(cell("A2", "=3+4"), id="a formula"),
    ],
)
def test_out_leaves_a_workbook_that_holds_anything_else(cli, reactor, command, edit):
    cli("suggest", reactor, "-n", 1, "--out", "runs.xlsx")
    book = openpyxl.load_workbook("runs.xlsx")
    book.save("runs.xlsx")
    cli("pending", reactor, "--out", "runs.xlsx")  # saving alone changes nothing
    edit(book)
    book.save("runs.xlsx")
    before = Path("runs.xlsx").read_bytes()
    assert "left as it is" in cli(command, reactor, "--out", "runs.xlsx", status=2).err
    assert Path("runs.xlsx").read_bytes() == before


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("pending", "plan.csv", "temperature,loading,solvent\n60,1,THF\n"),
        ("status", "stock.csv", "item,value\ngloves,12\n"),
        ("report", "notes.html", "<p>My notes</p>"),
    ],
)
def test_out_leaves_files_that_only_look_like_ours(cli, reactor, command, name, text):
    Path(name).write_text(text)
    assert "left as it is" in cli(command, reactor, "--out", name, status=2).err
    assert Path(name).read_text() == text


def test_a_report_replaces_the_one_before(cli, empty):
    cli("report", empty)
    before = Path("reactor.html").read_bytes()
    cli("suggest", empty)
    cli("report", empty)
    assert Path("reactor.html").read_bytes() != before


def test_a_folder_that_may_not_be_written_to_is_tried_once(cli, empty, monkeypatch):
    tries, real = [], Path.open

    def denied(path, mode="r", *arguments, **options):
        if "x" in mode:
            tries.append(path)
            raise PermissionError(13, "Permission denied")
        return real(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", denied)
    monkeypatch.setattr(tempfile, "TemporaryFile", None)  # on Windows it would try for hours
    assert "Permission denied" in cli("runs", empty, "--out", "runs.csv", status=2).err
    assert len(tries) == 1


@pytest.mark.parametrize("export", ["pending", "runs"])
def test_twin_campaigns_refuse_each_others_sheets(cli, empty, rows, export):
    shutil.copy(empty, "twin.toml")
    assert rows("suggest", empty, "-n", 2) == rows("suggest", "twin.toml", "-n", 2)
    cli(export, empty, "--out", "runs.csv")
    pd.read_csv("runs.csv").assign(**{"yield": [5, 6]}).to_csv("runs.csv", index=False)
    for options in ([], ["--correct"]):
        assert "another campaign" in cli("record", "twin.toml", "runs.csv", *options, status=2).err
    cli("record", "twin.toml", "runs.csv", "--new")
    assert [run["status"] for run in rows("runs", "twin.toml")] == ["pending", "pending", "done", "done"]
    cli("record", empty, "runs.csv")
    assert [(run["yield"], "campaign_id" in run) for run in rows("runs", empty)] == [(5, False), (6, False)]


def test_a_sheet_follows_its_campaign_to_another_store(cli, empty, monkeypatch):
    cli("suggest", empty, "--out", "runs.csv")
    cli("copy", empty, "moved.db")
    monkeypatch.setenv("NEXTRUN_STORAGE", "moved.db")
    pd.read_csv("runs.csv").assign(**{"yield": 5}).to_csv("runs.csv", index=False)
    assert "Recorded run 1" in cli("record", empty, "runs.csv").err


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("[50, 150]", "[50, 100]", "outside its range, 50 to 100"),
        ('"THF", ', "", "level of solvent is not listed"),
        ("seed = 1", 'rules = ["temperature <= 100"]', "'temperature <= 100' is broken"),
    ],
)
def test_a_pending_run_that_an_edit_forbids_is_named(cli, empty, rows, old, new, said):
    cli("suggest", empty, "--fix", "temperature=140", "--fix", "solvent=THF")
    assert "does not allow" not in cli("pending", empty).err
    Path(empty).write_text(Path(empty).read_text("utf-8").replace(old, new), "utf-8")
    assert re.search(f"pending run 1: .*{said}", cli("pending", empty, "--out", "runs.csv").err)
    sheet = pd.read_csv("runs.csv")
    assert said in sheet["campaign_warning"][0]
    sheet.assign(**{"yield": 5}).to_csv("runs.csv", index=False)
    cli("record", empty, "runs.csv")
    assert "campaign_warning" not in rows("runs", empty)[0]


def test_the_offered_code_confirms_only_what_was_listed(cli, reactor, rows):
    typed = ("record", reactor, "--run", 1, "yield=30")
    code = cli(*typed, status=2).err.split()[-1]
    cli("record", reactor, "--run", 1, "yield=25", "--correct")
    said = cli(*typed, "--confirm", code, status=2).err
    assert "run 1 has 25" in said
    cli(*typed, "--confirm", said.split()[-1])
    assert rows("runs", reactor)[0]["yield"] == 30


def test_a_value_is_removed_and_a_run_made_pending(cli, reactor, rows):
    cli("record", reactor, "--run", 1, "--erase", "energy")
    cli("record", reactor, "--run", 2, "--pending")
    runs = [(run["status"], run["yield"], run["energy"]) for run in rows("runs", reactor)]
    assert runs[:2] == [("done", 21.5, None), ("pending", None, None)]
    assert "48.25" in cli("history", reactor, "--run", 2).out


def test_a_dry_run_prints_the_values_as_read(cli, empty):
    Path("a.csv").write_text("temperature;loading;solvent;yield\n88,5;1,25;thf;12,5\n")
    table = cli("record", empty, "a.csv", "--dry-run").out
    assert table.splitlines()[-1].split() == ["1", "done", "88.5", "1.25", "THF", "12.5"]


def test_the_code_page_of_the_campaign_file_is_said(cli, empty):
    Path(empty).write_bytes(("# Lösung für die Prüfung\n" + Path(empty).read_text("utf-8")).encode("cp1252"))
    assert re.search(r"reactor\.toml.*125\d", cli("runs", empty).err)


@pytest.mark.parametrize(
    "words",
    [
        "suggest -n N",
        "suggest --fix temperature=N",
        "best --fix temperature=N",
        "history --run N",
        "record --run N yield=1",
        "record --run N --cancel",
        "record --run N --erase yield",
        "record --run 1 yield=N",
        "predict temperature=N loading=1 solvent=THF",
    ],
)
def test_a_number_of_400_digits_gets_a_message(cli, reactor, words):
    command, *rest = words.replace("N", HUGE).split()
    assert cli(command, reactor, *rest, status=2).err.startswith("Error: ")
