"""What only shows in a whole process: imports, consoles and pipes."""

import io
import json
import os
import subprocess
import sys

NEXTRUN = [sys.executable, "-m", "nextrun"]


def imported_by(*arguments):
    code = "import sys, nextrun.cli\ntry: nextrun.cli.main()\nfinally: print(*sys.modules)"
    finished = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, check=True)
    return set(finished.stdout.splitlines()[-1].decode().split())


def test_help_loads_no_heavy_library():
    loaded = imported_by("--help")
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "pydantic", "rich", "sqlalchemy"}


def test_suggest_loads_only_what_it_uses(reactor):
    loaded = imported_by("suggest", reactor)
    assert "nextrun.planner" in loaded
    assert not loaded & {"alembic", "fastapi", "plotly", "scipy.stats", "sklearn", "xlsxwriter", "jinja2"}


def test_recording_does_not_load_the_planner(cli, reactor):
    cli("suggest", reactor)
    assert "nextrun.planner" not in imported_by("record", reactor, "--run", "7", "yield=5")


def test_a_console_that_is_not_utf_8(cli, reactor, monkeypatch):
    cli("record", reactor, "temperature=70", "loading=2", "solvent=THF", "yield=30", "--note", "Δp 温度")

    def printed(*options):
        monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
        cli("runs", reactor, *options)
        return console.buffer.getvalue()

    table = printed().decode("cp1252")
    assert "(°C)" in table and r"\u0394p" in table
    assert json.loads(printed("--format", "json"))[-1]["note"] == "Δp 温度"


def test_a_closed_pipe_ends_quietly_and_the_sheet_is_still_written(reactor, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    finished = subprocess.run(
        [*NEXTRUN, "suggest", reactor, "--out", "runs.csv"], stdout=writing, stderr=subprocess.PIPE, text=True
    )
    os.close(writing)
    assert finished.stderr == "Wrote 1 row to runs.csv.\n"
    assert (tmp_path / "runs.csv").exists()
