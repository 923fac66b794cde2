"""Two measured reaction screens, played back with results looked up in their tables.

    python -m benchmarks.screens TABLES [--seeds 50] [--jobs 2]

Arylation: the mean best yield after 10 to 50 runs in batches of 5, with and without descriptors
(arylation/arylation_NAME_dft.csv). Abl inhibitors (abl_synthesis.csv): failed syntheses among 20 to
60 runs in batches of 2, beside random picks.
"""

import argparse
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.workers import mapped
from nextrun import Campaign

STOPS = [10, 20, 30, 50]
REAGENTS, CONDITIONS = ["base", "ligand", "solvent"], ["concentration", "temperature"]
BLOCKS, ABL_STOPS = ["template_name", "alkyne_name"], [20, 40, 60]


def play(spec: dict, table: pd.DataFrame, runs: int, batch: int) -> pd.DataFrame:
    campaign = Campaign(spec, storage=":memory:")
    for _ in range(runs // batch):
        campaign.record(campaign.suggest(batch).merge(table))
    return campaign.runs()


@cache
def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=dict.fromkeys(BLOCKS, str))


def arylation(tables: Path, described: bool, seed: int) -> list[float]:
    table = read(tables / "arylation_yield_cost.csv")[[*REAGENTS, *CONDITIONS, "yield"]]
    parameters = {name: {"values": sorted(table[name].unique())} for name in REAGENTS + CONDITIONS}
    for name in REAGENTS if described else []:
        parameters[name]["descriptors"] = read(tables / "arylation" / f"arylation_{name}_dft.csv")
    spec = {"seed": seed, "parameters": parameters, "outcomes": {"yield": {"goal": "max"}}}
    best = play(spec, table, STOPS[-1], 5)["yield"].cummax()
    return [*(best[stop - 1] for stop in STOPS), best.max() >= 99]


def abl(tables: Path, failures: str, seed: int) -> list[float]:
    found = read(tables / "abl_synthesis.csv")
    status = np.where(found["synthesis_success"] == "yes", "done", "failed")
    table = found[[*BLOCKS, "abl1_pIC50"]].assign(status=status)
    spec = {
        "seed": seed,
        "parameters": {name: {"values": sorted(table[name].unique())} for name in BLOCKS},
        "outcomes": {"abl1_pIC50": {"goal": "max"}},
        "candidates": table[BLOCKS],
        "method": {"failures": failures},
    }
    runs = (
        table.sample(ABL_STOPS[-1], random_state=seed)
        if failures == "random"
        else play(spec, table, ABL_STOPS[-1], 2)
    )
    return [(runs["status"] == "failed").head(stop).sum() for stop in ABL_STOPS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    args = parser.parse_args()

    def means(function, option) -> str:
        rows = np.array(list(mapped(partial(function, args.tables, option), range(args.seeds), args.jobs)))
        errors = rows.std(axis=0, ddof=1) / np.sqrt(len(rows))
        return "  ".join(
            f"{mean:6.2f} ± {error:4.2f}" for mean, error in zip(rows.mean(axis=0), errors, strict=True)
        )

    print(f"Arylation: best yield after {STOPS} runs, and the share that reached 99 (± standard error)")
    for label, described in {"with descriptors": True, "without": False}.items():
        print(f"  {label:18}{means(arylation, described)}", flush=True)
    print(f"Abl inhibitors: failures among {ABL_STOPS} runs")
    for failures in ("gp", "forest", "random"):
        print(f"  {failures:18}{means(abl, failures)}", flush=True)


if __name__ == "__main__":
    main()
