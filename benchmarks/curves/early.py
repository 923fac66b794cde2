"""How well a curve's early points predict its last one, and whether the 90% intervals hold.

    python -m benchmarks.curves.early [--concrete boxcrete_data.csv] [--seeds 10] [--complete 30]

Some runs are complete, and the others have only their early points. The error is the root mean square one in
the last point of those others, with their early points recorded and without. Without a file the processes are
generated. The concrete mixes are those of Baten et al. (2026), in facebookresearch/SustainableConcrete.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.curves.problems import FAMILIES, Process
from nextrun import Campaign
from nextrun.surrogates import Z90

MIX = ("Cement", "Fly Ash", "Slag", "Water", "HRWR", "Fine Aggregate", "Coarse Aggregates")
GENERATED_RUNS = 80


def concrete(path):
    """The settings, and the strengths at 1, 5 and 28 days."""
    rows = pd.read_csv(path)
    curves = rows.pivot_table("Strength (Mean)", "Mix Name", "Time")[[1, 5, 28]].dropna()
    settings = [*(f"{name} (kg/m3)" for name in MIX), "Material Source", "Temp (C)"]
    return rows.groupby("Mix Name")[settings].first().loc[curves.index], curves


def generated(family, seed):
    process, rng = Process(family, seed, places=4), np.random.default_rng(seed)
    settings = pd.DataFrame(rng.random((GENERATED_RUNS, len(process.names))), columns=process.names)
    return settings, pd.DataFrame(process.read(settings, rng), columns=process.at)


def errors(settings, curves, complete, seed):
    """Mean square errors and the shares inside the intervals: without the early points, and with them."""
    order, last = np.random.default_rng(seed).permutation(len(curves)), f"y_{curves.columns[-1]}"
    parameters = {name: {"range": [float(x.min()), float(x.max())]} for name, x in settings.items()}
    outcomes = {"y": {"at": list(curves.columns)}, "last": {"formula": last, "goal": "max"}}
    runs = settings.join(curves.add_prefix("y_")).iloc[order].reset_index(drop=True)
    others, found = runs[complete:], []
    with Campaign({"parameters": parameters, "outcomes": outcomes}, storage=":memory:") as campaign:
        for rows in (runs[:complete], others.drop(columns=last)):
            campaign.record(rows)
            predicted = campaign.predict(others[list(parameters)])
            error = predicted[f"{last}_predicted"] - others[last]
            found += [np.mean(error**2), np.mean(error.abs() <= Z90 * predicted[f"{last}_sd"])]
    return found


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--concrete", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--complete", type=int, default=30)
    given = parser.parse_args(arguments)
    logging.disable(logging.WARNING)
    print(f"{'':10}{'error without':>14}{'with':>9}{'ratio':>7}{'inside without':>16}{'with':>6}")
    for name in ["concrete"] if given.concrete else FAMILIES:
        found = [
            errors(
                *(concrete(given.concrete) if given.concrete else generated(name, seed)), given.complete, seed
            )
            for seed in range(given.seeds)
        ]
        (without, held), (early, holds) = np.mean(found, axis=0).reshape(2, 2) ** [0.5, 1]
        print(f"{name:10}{without:14.4g}{early:9.4g}{early / without:7.2f}{held:16.2f}{holds:6.2f}")


if __name__ == "__main__":
    main()
