"""What SMILES gain: the runs needed without them, over the runs needed with them.

    python -m benchmarks.molecules [CASE...] [--tables DIR] [--seeds 24] [--jobs 2]

`library` is 1,200 biaryl phosphines. Its yields are simulated: they peak at a bulk and a donor strength that
change with the seed, and each ligand also has a part of its own that no descriptor can know. `amination` and
`suzuki` need amination_screen.csv and suzuki_screen.csv (b-shields/edbo), and play each substrate in turn.
All are 24 runs in batches of 4. The figure is on mean regret, with a 95% interval over the seeds.
"""

import argparse
import logging
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scoring import interval, resampled, runs_ratio
from benchmarks.workers import mapped
from nextrun import Campaign

RUNS, BATCH = 24, 4
SUBSTRATES = {"amination": ["Aryl_halide_SMILES"], "suzuki": ["Electrophile_SMILES", "Nucleophile_SMILES"]}

# Rough bulk and donor strength of each group, for the simulation only.
ON_PHOSPHORUS = {
    "C": (0.0, 0.6), "CC": (0.2, 0.7), "C(C)C": (0.6, 0.8), "C(C)(C)C": (1.0, 1.0), "C3CCCCC3": (0.7, 0.9),
    "C3CCCC3": (0.55, 0.85), "c3ccccc3": (0.4, 0.2), "c3ccco3": (0.2, -0.1),
    "c3ccc(C(F)(F)F)cc3": (0.4, -0.3), "c3ccccc3C": (0.9, 0.3),
}  # fmt: skip
ON_RING = {
    "[H]": (0.0, 0.0), "C": (0.4, 0.2), "C(C)C": (0.8, 0.2), "OC": (0.3, 0.4), "N(C)C": (0.6, 0.8),
    "F": (0.1, -0.1), "Cl": (0.3, -0.3), "C(F)(F)F": (0.7, -0.6), "C#N": (0.2, -0.7), "C(C)(C)C": (1.0, 0.2),
    "OC(C)C": (0.6, 0.45), "C(=O)OC": (0.5, -0.45),
}  # fmt: skip


@cache
def phosphines() -> pd.DataFrame:
    rows = [
        (
            f"P({r})({r})c1ccccc1-c2c({ortho})cc({para})cc2{ortho}",
            ON_PHOSPHORUS[r][0] + 0.7 * ON_RING[ortho][0] + 0.1 * ON_RING[para][0],
            ON_PHOSPHORUS[r][1] + 0.4 * ON_RING[ortho][1] + 0.4 * ON_RING[para][1],
        )
        for r, ortho, para in product(ON_PHOSPHORUS, ON_RING, list(ON_RING)[:10])
    ]
    return pd.DataFrame(rows, columns=["ligand", "bulk", "donor"])


def library(seed: int) -> pd.DataFrame:
    rng, hidden = np.random.default_rng(seed), phosphines()[["bulk", "donor"]].to_numpy()
    z = (hidden - hidden.mean(axis=0)) / hidden.std(axis=0)
    distance = ((z - rng.uniform(-2, 2, 2)) ** 2).sum(axis=1)
    own = 4 * rng.standard_normal(len(z))
    return pd.DataFrame({"ligand": phosphines()["ligand"], "yield": 90 * np.exp(-distance / 3) + own})


@cache
def screens(tables: Path, case: str) -> list[pd.DataFrame]:
    table = pd.read_csv(tables / f"{case}_screen.csv", keep_default_na=False).drop(columns="entry")
    return [part.drop(columns=SUBSTRATES[case]) for _, part in table.groupby(SUBSTRATES[case])]


def regret(case: str, tables: Path | None, smiles: bool, seed: int) -> np.ndarray:
    """After each run, the share of the way from the median to the best that is still to go."""
    table = library(seed) if case == "library" else (parts := screens(tables, case))[seed % len(parts)]
    names = list(table.columns[:-1])
    spec = {
        "seed": seed,
        "parameters": {name: {"values": sorted(table[name].unique()), "smiles": smiles} for name in names},
        "outcomes": {"yield": {"goal": "max"}},
        "candidates": table[names],
    }
    campaign = Campaign(spec, storage=":memory:")
    for _ in range(RUNS // BATCH):
        campaign.record(campaign.suggest(BATCH).merge(table))
    best, typical = table["yield"].max(), table["yield"].median()
    return ((best - campaign.runs()["yield"].cummax()) / (best - typical)).clip(0, 1).to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--seeds", type=int, default=24)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    logging.getLogger("nextrun").setLevel(logging.ERROR)
    for case in args.cases or ["library", *(SUBSTRATES if args.tables else ())]:
        plain, described = (
            np.array(list(mapped(partial(regret, case, args.tables, smiles), range(args.seeds), args.jobs)))
            for smiles in (False, True)
        )
        draws = resampled(np.arange(args.seeds), np.random.default_rng(0))
        ratios = [runs_ratio(described[rows].mean(axis=0), plain[rows].mean(axis=0)) for rows in draws]
        ratio, (low, high) = runs_ratio(described.mean(axis=0), plain.mean(axis=0)), interval(ratios)
        ends = f"regret {described[:, -1].mean():.3f} with SMILES, {plain[:, -1].mean():.3f} without"
        print(f"{case:10} {ratio:.2f} ({low:.2f} to {high:.2f})  {ends}", flush=True)


if __name__ == "__main__":
    main()
