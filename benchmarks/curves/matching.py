"""How close a campaign comes to a wanted curve: as a curve, or as separate points with a formula.

    python -m benchmarks.curves.matching [--seeds 6] [--places 8] [--missing 0.2] [--as points]

The regret is the best run's true distance, as a share of a typical setting's. It is a geometric mean.
"""

import argparse
import logging

import numpy as np

from benchmarks.curves.problems import FAMILIES, Process
from nextrun import Campaign

RUNS, BATCH, SOLVED = 24, 4, 0.005


def outcomes(process, form):
    if form == "curve":
        return {"y": {"at": process.at, "goal": process.wanted}}
    squares = " + ".join(f"(y_{p} - ({w})) ^ 2" for p, w in zip(process.at, process.wanted, strict=True))
    distance = {"formula": f"sqrt(({squares}) / {process.places})", "goal": "min"}
    return {f"y_{place}": {} for place in process.at} | {"y": distance}


def regrets(process, form="curve", missing=0.0):
    """After each run."""
    plan = {"parameters": process.parameters, "outcomes": outcomes(process, form), "seed": process.seed}
    campaign, rng = Campaign(plan, storage=":memory:"), np.random.default_rng(process.seed)
    for _ in range(RUNS // BATCH):
        runs = campaign.suggest(BATCH)
        read = process.read(runs, rng)
        read[rng.random(read.shape) < missing] = np.nan
        names = [f"y_{place}" for place in process.at]
        campaign.record({"run": runs["run"], **dict(zip(names, read.T, strict=True))})
    distances = process.distance(process.truth(campaign.runs()[process.names]))
    return (np.minimum.accumulate(distances) / process.typical).clip(SOLVED, 1)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--places", type=int, default=8)
    parser.add_argument("--missing", type=float, default=0.0, help="the share of points that are lost")
    parser.add_argument("--as", dest="form", choices=["curve", "points"], default="curve")
    given = parser.parse_args(arguments)
    logging.disable(logging.WARNING)
    logs = {}
    for family in FAMILIES:
        processes = (Process(family, seed, given.places) for seed in range(given.seeds))
        logs[family] = np.log([regrets(p, given.form, given.missing) for p in processes]).mean(axis=0)
    logs["all"] = np.mean(list(logs.values()), axis=0)
    print(f"{'after runs':12}" + "".join(f"{count:8}" for count in range(12, RUNS + 1, BATCH)))
    for name, found in logs.items():
        print(f"{name:12}" + "".join(f"{value:8.4f}" for value in np.exp(found[11::BATCH])))


if __name__ == "__main__":
    main()
