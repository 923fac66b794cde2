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


def test_the_daily_round_leaves_the_large_packages_unloaded(cli, reactor):
    for i in range(10):
        cli("record", reactor, f"temperature={62 + i}", f"loading={1 + i % 3}", "solvent=THF", f"yield={i}")
    loaded = imported_by("suggest", reactor)
    # An annotation such as pd.DataFrame loads pandas too, without `from __future__ import annotations`.
    assert not loaded & {"pandas.core", "scipy.optimize._linprog", "scipy.spatial.transform"}
    assert not imported_by("record", reactor, "--run", "17", "yield=5") & {"pandas.core", "nextrun.planner"}


def test_a_postponed_package_gives_all_of_its_names():
    code = """
from nextrun.cli.startup import postpone, prepare_process
postpone("json", ["a_module_that_has_gone"])
prepare_process("suggest")
import json, pandas as pd, scipy.spatial, nextrun.planner
from scipy.optimize import fmin_l_bfgs_b as early
import scipy.stats, sklearn.ensemble, scipy.integrate
from scipy.optimize import fmin_l_bfgs_b, milp
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, ndtr
from pandas.api.types import is_scalar
assert early is fmin_l_bfgs_b and milp([1], bounds=(2, 3)).x == 2
assert scipy.spatial.KDTree([[0]]).query([3])[0] == cdist([[0]], [[3]]) == 3
assert ndtr(logsumexp([0])) == scipy.stats.norm.cdf(0) == 0.5
assert is_scalar(pd.Series([1]).sum()) and json.loads("1") == 1
"""
    subprocess.run([sys.executable, "-c", code], check=True)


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
