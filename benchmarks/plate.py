"""Seconds to suggest a 96-well plate: one shared temperature, three categories and two objectives."""

import argparse
import time

import numpy as np
import pandas as pd

from nextrun import Campaign

WELLS = 96
LEVELS = {"ligand": 12, "base": 6, "solvent": 8}
SPEC = {
    "parameters": {
        "temperature": {"range": [20, 120], "step": 5, "per_batch": True},
        "concentration": {"range": [0.05, 0.5]},
        **{name: {"values": [f"{name} {i}" for i in range(count)]} for name, count in LEVELS.items()},
    },
    "outcomes": {"yield": {"goal": "max"}, "impurity": {"goal": "min"}},
}


def measure(plate: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A product that forms, and then decays, faster when it is hot."""
    effects = np.random.default_rng(0)
    forming, decaying = sum(
        effects.normal(0, 0.6, (2, count))[:, plate[name].str.split().str[1].astype(int)]
        for name, count in LEVELS.items()
    )
    heat = (plate.temperature - 70) / 25
    made = 100 * -np.expm1(-np.exp(forming + heat) * plate.concentration * 3)
    lost = made * -np.expm1(-np.exp(decaying + 1.5 * heat - 2) * plate.concentration * 3)
    noise = rng.normal(0, 1, (2, len(plate)))
    return plate.assign(**{"yield": made - lost + noise[0], "impurity": lost + noise[1]})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plate", description=__doc__)
    parser.add_argument("--plates", type=int, default=4)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    with Campaign(SPEC | {"seed": 0}, storage=":memory:") as campaign:
        for number in range(1, args.plates + 1):
            wall, cpu = time.perf_counter(), time.process_time()
            plate = campaign.suggest(WELLS)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            campaign.record(results := measure(plate, rng))
            print(
                f"plate {number}: {wall:.2f} s ({cpu:.2f} s of CPU), {len(plate)} wells at "
                f"{plate.temperature.unique().tolist()} °C, best yield {results['yield'].max():.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
