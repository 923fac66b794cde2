"""How many runs each optimizer needs for the same result.

A figure of 2.00 against a peer means that the peer needs twice the runs. After 1/2, 3/4 and all
of the budget, it asks when the better median regret curve reached what the worse one has now.
Regret under 0.5% counts as solved; between equals, the first to get there wins. The figure is
the geometric mean of the three. The interval is for the best peer: 95%, by resampling the seeds
of both sides.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scoring import interval, resampled, runs_ratio
from benchmarks.suite.curves import Curves, named_problems, read, run
from benchmarks.suite.drivers import DRIVERS


def ratio_interval(ours: np.ndarray, peer: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(0)
    medians = [np.median(resampled(curves, rng), axis=1) for curves in (ours, peer)]
    return interval(list(map(runs_ratio, *medians)))


def compare(driver: str, by_problem: dict[str, Curves]) -> pd.DataFrame:
    rows, intervals = {}, {}
    for name, curves in by_problem.items():
        medians = {who: np.median(found, axis=0) for who, found in curves.items()}
        ours = medians.pop(driver)
        rows[name] = {peer: runs_ratio(ours, median) for peer, median in medians.items()}
        if medians:
            best = min(medians, key=rows[name].get)
            low, high = ratio_interval(curves[driver], curves[best])
            intervals[name] = f"{low:.2f} to {high:.2f}" + (" (behind)" if high < 1 else "")
    ratios = pd.DataFrame(list(rows.values()), index=list(rows))
    ratios["best peer"] = ratios.min(axis=1)
    ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
    return ratios.assign(interval=pd.Series(intervals))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.efficiency", description=__doc__)
    parser.add_argument("driver", nargs="?", choices=DRIVERS, default="nextrun")
    parser.add_argument(
        "--tables", type=Path, help="the folder of measured tables; without it they are left out"
    )
    parser.add_argument("--problems", nargs="+", help="only these")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument(
        "--out", type=Path, help="keep the curves in this folder, and reuse those already there"
    )
    parser.add_argument("--plot", type=Path, help="write regret against runs to this SVG or PNG file")
    args = parser.parse_args()
    known = named_problems(args.tables)
    names = args.problems or list(known)
    if unknown := set(names) - set(known):
        parser.error(
            f"no such problem: {', '.join(unknown)}; choose from {', '.join(known)}, or give --tables"
        )
    if args.plot:
        from benchmarks.suite.plot import plot  # before the long run, in case Matplotlib is missing

    with tempfile.TemporaryDirectory() as scratch:
        out = args.out or Path(scratch)
        run(args.driver, names, args.tables, args.seeds, out, args.jobs)
        by_driver = {peer: read(peer) for peer in DRIVERS} | {args.driver: read(args.driver, out)}
    by_problem = {
        name: {driver: curves[name] for driver, curves in by_driver.items() if name in curves}
        for name in names
        if name in by_driver[args.driver]
    }
    print(compare(args.driver, by_problem).round(2).to_string(na_rep="-"))
    if args.plot:
        plot(by_problem, args.plot)


if __name__ == "__main__":
    main()
