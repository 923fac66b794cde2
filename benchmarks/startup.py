"""Whole processes, from start to exit: `nextrun --help`, and one suggestion on a campaign of 40 runs.

    python -m benchmarks.startup [--peer PYTHON] [--repeats 7]

PYTHON is an interpreter that has Optuna. Its script is given the same 40 runs in memory, and asks GPSampler
for one suggestion. nextrun reads its runs from SQLite, stores the suggestion, and prints it with predictions.
The commands take turns, after one round to warm up, and the figures are medians.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from nextrun import Campaign

NAMES = [f"x{i}" for i in range(6)]
OPTUNA = """
import csv
import optuna

rows = [{name: float(text) for name, text in row.items()} for row in csv.DictReader(open("runs.csv"))]
space = {name: optuna.distributions.FloatDistribution(0, 1) for name in rows[0] if name != "y"}
study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=0))
for row in rows:
    study.add_trial(optuna.trial.create_trial(value=row.pop("y"), params=row, distributions=space))
print(study.ask(space).params)
"""


def prepare(folder: Path) -> None:
    rng = np.random.default_rng(0)
    x = rng.random((40, len(NAMES)))
    y = ((x - 0.4) ** 2).sum(axis=1) + 0.2 * np.sin(6 * x[:, 0]) + rng.normal(0, 0.01, len(x))
    pd.DataFrame(x, columns=NAMES).assign(y=y).to_csv(folder / "runs.csv", index=False)
    ranges = [f"{name} = {{ range = [0, 1] }}" for name in NAMES]
    lines = ["seed = 0", "[parameters]", *ranges, "[outcomes]", 'y = { goal = "min" }']
    (folder / "process.toml").write_text("\n".join(lines))
    with Campaign(folder / "process.toml", storage=folder / "forty.db") as campaign:
        campaign.record(folder / "runs.csv")


def seconds(command: list[str], folder: Path) -> float:
    shutil.copy(folder / "forty.db", folder / "process.db")  # without the last round's pending run
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", type=Path, metavar="PYTHON")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    os.environ.pop(
        "PYTHONDONTWRITEBYTECODE", None
    )  # an installed package is compiled once, not at each start
    nextrun = [sys.executable, "-m", "nextrun"]
    commands = {
        "nextrun --help": [*nextrun, "--help"],
        "nextrun suggest": [*nextrun, "suggest", "process.toml"],
    }
    if arguments.peer:
        commands["Optuna"] = [str(arguments.peer.absolute()), "-c", OPTUNA]
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name))
        rounds = [[seconds(each, folder) for each in commands.values()] for _ in range(1 + arguments.repeats)]
    medians = dict(zip(commands, np.median(rounds[1:], axis=0), strict=True))
    for name, median in medians.items():
        print(f"{name:16}{median:6.2f} s")
    if arguments.peer:
        print(f"nextrun takes {medians['nextrun suggest'] / medians['Optuna']:.2f} of Optuna's time")


if __name__ == "__main__":
    main()
