"""Runs needed on measured tables, by source, against the peers' recorded curves.

A figure is the geometric mean over a source's cases of the ratio that `efficiency` gives. The last rows
are geometric means over the sources, with a 95% interval from resampling the seeds of both sides.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scoring import interval, resampled, runs_ratio
from benchmarks.suite.curves import Curves, read, run
from benchmarks.suite.drivers import DRIVERS
from benchmarks.suite.measured import HELD_OUT, TUNING, measured

PARTS = {"tuning": TUNING, "held-out": HELD_OUT}
RESAMPLES = 200


def ratios(ours: np.ndarray, peer: np.ndarray) -> np.ndarray:
    """On the seeds as they are, and then on resampled ones."""
    rng = np.random.default_rng(0)
    medians = (np.median([curves, *resampled(curves, rng)[:RESAMPLES]], axis=1) for curves in (ours, peer))
    return np.array(list(map(runs_ratio, *medians)))


def compare(ours: Curves, peer: Curves) -> pd.Series:
    logs = pd.DataFrame({name: np.log(ratios(ours[name], peer[name])) for name in ours if name in peer}).T
    sources = logs.groupby(lambda name: name.split("/")[0], sort=False).mean()
    rows = dict(sources.iterrows())
    for part, names in PARTS.items():
        if set(names) <= set(sources.index):
            rows[f"all {part}"] = sources.loc[list(names)].mean()
    shown = "{:.2f} ({:.2f} to {:.2f})".format
    return pd.Series({name: shown(np.exp(row[0]), *np.exp(interval(row[1:]))) for name, row in rows.items()})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tables", description=__doc__)
    parser.add_argument("tables", type=Path, help="the folder of measured tables")
    parser.add_argument("driver", nargs="?", choices=DRIVERS, default="nextrun")
    parser.add_argument("--sources", nargs="+", choices=TUNING + HELD_OUT, default=TUNING + HELD_OUT)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--out", type=Path, help="keep the curves here, and reuse those already there")
    args = parser.parse_args()
    names = [problem.name for problem in measured(args.tables) if problem.kind in args.sources]
    with tempfile.TemporaryDirectory() as scratch:
        run(args.driver, names, args.tables, args.seeds, args.out or Path(scratch), args.jobs)
        curves = read(args.driver, args.out or Path(scratch))
    ours = {name: curves[name] for name in names if name in curves}
    peers = {peer: read(peer) for peer in DRIVERS if peer != args.driver}
    table = {peer: compare(ours, theirs) for peer, theirs in peers.items() if theirs.keys() & ours.keys()}
    print(pd.DataFrame(table).to_string(na_rep="-"))


if __name__ == "__main__":
    main()
