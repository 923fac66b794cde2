"""A yield-and-cost campaign on measured data, through the command line and sheets alone.

    python -m benchmarks.arylation_cli TABLES [--seeds 10]

TABLES is a folder with arylation_yield_cost.csv, from github.com/doyle-lab-ucla/edboplus: yields measured by
Shields et al. (2021), and costs computed by Garrido Torres et al. (2022). Each campaign is 12 batches of 4.
The sheet from `nextrun suggest` is filled in from the table and given to `nextrun record`. The front that
`nextrun best` prints is scored by its hypervolume, as a share of the whole table's. It is measured from two
reference points: the table's worst corner and, more strictly, the one near the front that the efficiency
benchmark uses.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import moocore
import numpy as np
import pandas as pd

PARAMETERS = ["base", "ligand", "solvent", "concentration", "temperature"]
BATCHES, BATCH_SIZE = 12, 4


def nextrun(folder: Path, command: str, *options: str) -> str:
    words = [sys.executable, "-m", "nextrun", command, "arylation.toml", *options]
    finished = subprocess.run(words, cwd=folder, capture_output=True, encoding="utf-8")
    if finished.returncode:
        sys.exit(finished.stderr)
    return finished.stdout


def campaign_file(table: pd.DataFrame, seed: int) -> str:
    levels = (f"{name} = {{ values = {json.dumps(sorted(set(table[name])))} }}" for name in PARAMETERS)
    goals = ('yield = { goal = "max", unit = "%" }', 'cost = { goal = "min" }')
    return "\n".join([f"seed = {seed}", 'storage = "runs.db"', "[parameters]", *levels, "[outcomes]", *goals])


def final_front(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "arylation.toml").write_text(campaign_file(table, seed), encoding="utf-8")
        for _ in range(BATCHES):
            nextrun(folder, "suggest", "-n", str(BATCH_SIZE), "--out", "runs.csv")
            sheet = pd.read_csv(folder / "runs.csv")
            results = sheet[PARAMETERS].merge(table, how="left", validate="1:1")
            for outcome in ("yield", "cost"):
                sheet[sheet.filter(regex=f"^{outcome}").columns[0]] = results[outcome]
            sheet.to_csv(folder / "runs.csv", index=False)
            nextrun(folder, "record", "runs.csv")
        return pd.read_csv(io.StringIO(nextrun(folder, "best", "--format", "csv")))


def costs(results: pd.DataFrame) -> np.ndarray:
    return results[["yield", "cost"]].to_numpy() * [-1, 1]


def hypervolume_shares(front: pd.DataFrame, table: pd.DataFrame) -> list[float]:
    everything = costs(table)
    true_front = moocore.filter_dominated(everything)
    near = np.maximum(
        true_front.max(axis=0) + 0.1 * np.ptp(true_front, axis=0), np.median(everything, axis=0)
    )
    return [
        moocore.hypervolume(costs(front), ref=reference) / moocore.hypervolume(true_front, ref=reference)
        for reference in (everything.max(axis=0), near)
    ]


def described(shares: list[float]) -> str:
    return f"{shares[0]:.1%} from the worst corner, {shares[1]:.1%} from near the front"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.tables / "arylation_yield_cost.csv")
    shares = []
    for seed in range(arguments.seeds):
        front = final_front(table, seed)
        shares.append(hypervolume_shares(front, table))
        print(f"seed {seed}: {len(front)} runs on the front, {described(shares[-1])}", flush=True)
    print(f"median: {described(np.median(shares, axis=0))}")


if __name__ == "__main__":
    main()
