"""The commands around the daily round."""

import io
import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

from nextrun import Campaign, pareto_mask
from nextrun.demos import DEMOS

HUMID = """
[parameters]
x = { range = [0, 10] }
humidity = { range = [20, 80], context = true }
[outcomes]
y = { goal = "max" }
"""


def test_demo_prints_a_front_and_ends_with_its_report(cli):
    printed = cli("demo", "yield-energy", "--runs", 12, "-n", 3, "--format", "csv")
    front = pd.read_csv(io.StringIO(printed.out))
    assert len(front) > 1
    assert pareto_mask(front[["yield", "energy"]] * [-1, 1]).all()
    page = Path("demo-yield-energy.html")
    assert printed.err.splitlines()[-1].strip() == page.resolve().as_uri()
    assert "random search" in page.read_text(encoding="utf-8").lower()
    assert list(Path().iterdir()) == [page]


def test_the_safe_demo_sets_its_unsafe_runs_beside_the_ordinary_modes(cli):
    said = cli("demo", "safe_reactor", "--runs", 4, "--report", "safe.html").err
    assert "Unsafe runs: 0 of 9" in said
    ordinary = next(line for line in said.splitlines() if "Ordinary mode" in line)
    assert re.search(r"in 9 runs, \d of them unsafe", ordinary)
    assert "Ordinary mode" in Path("safe.html").read_text(encoding="utf-8")


def test_the_flow_reactor_demo(rows):
    front = rows("demo", "flow-reactor", "--runs", 8, "--method", "acquisition=parego")
    assert max(run["space_time_yield"] for run in front) > 3000


def test_help_and_an_unknown_name_list_every_demo(cli):
    for text in (cli("demo", "--help").out, cli("demo", "reactor", status=2).err):
        assert [name for name in DEMOS if name not in text] == []


def test_init_writes_a_file_that_works_and_never_replaces_one(cli, rows):
    cli("init", "new.toml")
    assert len(rows("suggest", "new.toml", "-n", 2)) == 2
    Path("new.toml").write_text("# mine")
    assert "exists already" in cli("init", "new.toml", status=2).err
    assert Path("new.toml").read_text() == "# mine"


def test_init_from_a_sheet(cli, empty):
    cli("init", "drafted.toml", "--from", "earlier.csv", "--maximize", "yield", "--minimize", "energy")
    cli("record", "drafted.toml", "earlier.csv")
    with Campaign("drafted.toml") as campaign:
        assert {o.name: o.goal for o in campaign.spec.objectives} == {"yield": "max", "energy": "min"}
        assert len(campaign.runs()) == 6


def test_a_draft_that_fails_leaves_no_file(cli, empty):
    assert "yield" in cli("init", "d.toml", "--from", "earlier.csv", "--maximize", "yeild", status=2).err
    assert "--from" in cli("init", "d.toml", "--maximize", "yield", status=2).err
    assert not Path("d.toml").exists()


def test_best_is_the_front_within_the_limits(cli, reactor, rows):
    assert sorted(run["run"] for run in rows("best", reactor)) == [1, 2, 3, 6]
    table = cli("best", reactor).out
    assert "[bold]DMF[/]" in table and "0.123456789012" in table
    assert all("run" not in row and "yield_predicted" in row for row in rows("best", reactor, "--model"))


def test_fix_chooses_the_context_everywhere(cli, rows):
    Path("c.toml").write_text(HUMID)
    Path("old.csv").write_text("x,humidity,y\n2,30,9\n8,30,1\n5,30,5\n2,70,2\n8,70,7\n5,70,4\n")
    cli("record", "c.toml", "old.csv")
    fix = ("--fix", "humidity=70")
    assert "--fix humidity=" in cli("suggest", "c.toml", status=2).err
    assert "suggest c.toml -n 4 --fix humidity=" in cli("record", "c.toml", "old.csv").err
    assert [run["run"] for run in rows("best", "c.toml", *fix)] == [5]
    assert "run 5" in cli("status", "c.toml", *fix).out
    assert rows("predict", "c.toml", "x=8", *fix) == rows("predict", "c.toml", "x=8", "humidity=70")
    assert rows("suggest", "c.toml", *fix)[0]["humidity"] == 70
    cli("report", "c.toml", *fix)
    assert "humidity = 70" in Path("c.html").read_text(encoding="utf-8")


def test_predict_prints_what_python_gives(reactor, rows):
    with Campaign(reactor) as campaign:
        expected = campaign.predict("earlier.csv")
    printed = pd.DataFrame(rows("predict", reactor, "earlier.csv"))
    pd.testing.assert_frame_equal(printed, expected, check_dtype=False, rtol=1e-12)


def test_status_as_rows(reactor, rows):
    facts = {row["item"]: row["value"] for row in rows("status", reactor)}
    assert (facts["Runs"], facts["Feasible runs"]) == ("6 done", "5 of 6")


@pytest.mark.parametrize("command", ["runs", "pending", "best", "history"])
def test_an_empty_campaign_gives_empty_data_and_says_what_to_do(cli, empty, command):
    printed = cli(command, empty, "--format", "json")
    assert json.loads(printed.out) == []
    assert "nextrun " in printed.err


def test_run_drives_a_command_to_the_total(cli, reactor, rows):
    rig = 'import json; t = json.loads(input())["temperature"]; print(json.dumps({"yield": t / 2}))'
    cli(
        "run",
        reactor,
        "--runs",
        8,
        "--fix",
        "solvent=THF",
        "--timeout",
        "2m",
        "--",
        sys.executable,
        "-c",
        rig,
    )
    new = rows("runs", reactor)[6:]
    assert [(run["solvent"], run["yield"] * 2) for run in new] == [("THF", run["temperature"]) for run in new]
    assert len(new) == 2


def test_ctrl_c_in_a_loop_says_how_to_resume(cli, reactor, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(Campaign, "run", interrupted)
    assert "resume" in cli("run", reactor, "--runs", 8, "--", sys.executable, status=130).err


def test_serve_passes_its_options_on(cli, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "nextrun.web.serve", lambda *given, **named: calls.append((given, named["open_browser"]))
    )
    cli("serve", "new.toml", "--port", 8123, "--no-browser")
    assert calls == [((Path("new.toml"), 8123), False)]


def test_copy(cli, reactor, rows, monkeypatch):
    before = rows("runs", reactor)
    assert "6 runs" in cli("copy", reactor, "backup.db").err
    Path("reactor.db").unlink()
    monkeypatch.setenv("NEXTRUN_STORAGE", "backup.db")
    assert rows("runs", reactor) == before


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("runs reactr.toml", "Did you mean 'reactor.toml'"),
        ("runs reactor", "Did you mean 'reactor.toml'"),
        ("runs .", "folder"),
        ("record earlier.csv reactor.toml", "campaign file comes first"),
        ("sugest reactor.toml", "suggest"),
        ("suggest reactor.toml -n 0", "1"),
        ("suggest reactor.toml -n 5000", "1,536"),
        ("suggest reactor.toml --fix [red]x[/]=1", "'[red]x[/]'"),
        ("runs reactor.toml --format xml", "json"),
        ("predict reactor.toml temperature=60", "loading"),
        ("run reactor.toml --runs 2 --timeout soon -- true", "90s"),
        ("demo --method acquisition=luck", "parego"),
    ],
)
def test_a_mistake_exits_with_2_and_a_message(cli, empty, arguments, said):
    printed = cli(*arguments.split(), status=2)
    assert said in printed.err
    assert printed.out == ""


def test_fix_takes_a_decimal_comma_and_a_name_in_any_case(cli, reactor, rows):
    assert rows("suggest", reactor, "--fix", "Temperature=55,5")[0]["temperature"] == 55.5
    assert "two ways" in cli("suggest", reactor, "--fix", "loading=1,250", status=2).err
