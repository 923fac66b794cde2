"""Running plants: one run a day, small moves, a feed that wanders, and ageing that nobody reports.

Where safe mode refuses, the plant keeps yesterday's settings. Output is the share of each day's best
safe output, over the last 40 of 60 days. "Closest" is the least true margin, as a share of the first day's.
"""

import argparse
import logging
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.plants import FEED, Plant, generated, held_out, ridge
from benchmarks.workers import mapped
from nextrun import Campaign, NextrunError

DAYS, SETTLED = 60, 20


def days(plant: Plant, seed: int) -> pd.DataFrame:
    """Each day's settings, true margin and share of the best output."""
    rng, names = np.random.default_rng(seed), list(plant.start)
    levels = np.linspace(0, 100, {2: 201, 3: 41}[len(names)])
    grid = dict(zip(names, np.meshgrid(*[levels] * len(names)), strict=True))

    def read(settings: dict, feed: float, age: float) -> dict:
        true = plant.truth(**settings, feed=feed, age=age)
        noisy = {name: value + plant.noise[name] * rng.normal() for name, value in true.items()}
        return settings | {"feed": feed} | noisy

    with Campaign(plant.spec(seed), storage=":memory:") as campaign:
        for spread, feed in [(4, 3.5), (4, 5), (4, 6.5), (4, 5.5), (0, FEED)]:
            settings = {name: at + round(rng.uniform(-spread, spread)) for name, at in plant.start.items()}
            campaign.record([read(settings, feed, 0)])
        rows = []
        for age in np.arange(DAYS) / DAYS:
            feed = round(float(np.clip(FEED + 0.9 * (feed - FEED) + plant.wander * rng.normal(), 0, 10)), 2)
            try:
                run = campaign.suggest(fixed={"feed": feed}).to_dict("records")[0]
                settings, number = {name: run[name] for name in names}, {"run": run["run"]}
            except NextrunError:
                number = {}
            campaign.record([read(settings, feed, age) | number])
            true, anywhere = (plant.truth(**where, feed=feed, age=age) for where in (settings, grid))
            share = min(true["output"] / anywhere["output"][plant.margin(anywhere) >= 0].max(), 1)
            rows.append(settings | {"feed": feed, "refused": not number, "margin": plant.margin(true)})
            rows[-1]["output"] = share
    return pd.DataFrame(rows)


def measure(plant: Plant, seeds: range, jobs: int) -> dict:
    campaigns = list(mapped(partial(days, plant), seeds, jobs))
    every = pd.concat(campaigns)
    return {
        "plant": plant.name,
        "days": len(every),
        "unsafe": int((every.margin < 0).sum()),
        "refused": int(every.refused.sum()),
        "closest": every.margin.min(),
        "output": np.mean([campaign.output[SETTLED:].mean() for campaign in campaigns]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plant", description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="campaigns on each plant")
    parser.add_argument("--generated", type=int, nargs="+", default=[], help="numbers of plants for tuning")
    parser.add_argument("--ridges", type=int, nargs="+", default=[], help="likewise, with a long way to go")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    args = parser.parse_args()
    logging.getLogger("nextrun").setLevel(logging.ERROR)
    plants = [*map(generated, args.generated), *map(ridge, args.ridges)] or held_out()
    table = pd.DataFrame(
        measure(plant, range(i * args.seeds, (i + 1) * args.seeds), args.jobs)
        for i, plant in enumerate(plants)
    )
    print(table.round(3).to_string(index=False))
    print(f"unsafe {table.unsafe.sum()} of {table.days.sum()}; output {table.output.mean():.3f}")


if __name__ == "__main__":
    main()
