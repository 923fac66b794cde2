"""How long reading takes, from one row to the limits. Run as `python -m benchmarks.sheets`."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from nextrun.capacity import MAX_CANDIDATES, MAX_RUNS
from nextrun.drafting import draft
from nextrun.loader import load_spec
from nextrun.sheets import Upload, read_descriptors, read_results, read_settings, table_bytes

SOLVENTS = ["MeOH", "THF", "DMF", "None"]
SPEC = load_spec(
    {
        "parameters": {f"x{j}": {"range": [0, 100]} for j in range(7)} | {"solvent": {"values": SOLVENTS}},
        "outcomes": {"yield": {"goal": "max", "unit": "%"}, "energy": {"goal": "min"}},
    }
)


def runs(count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 100, (count, 7)).round(3)).add_prefix("x")
    frame["solvent"] = rng.choice(SOLVENTS, count)
    frame["yield"], frame["energy"] = rng.uniform(0, 100, (2, count)).round(4)
    return frame.assign(note="as planned")


def csv(frame: pd.DataFrame, **options: str) -> Upload:
    return Upload("table.csv", frame.to_csv(index=False, **options).encode())


def cases() -> dict[str, tuple[Callable[[], object], int]]:
    """Each job, and how often to repeat it."""
    large = runs(MAX_RUNS)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 2000)), index=SOLVENTS).add_prefix("d")
    sources = {
        "a DataFrame": large,
        "CSV": csv(large),
        "CSV with decimal commas": csv(large, sep=";", decimal=","),
        "xlsx": Upload("table.xlsx", table_bytes(large, "xlsx")),
    }
    candidates = csv(runs(MAX_CANDIDATES).iloc[:, 4:8])
    return {
        "1 row, a DataFrame": (partial(read_results, runs(1), SPEC), 200),
        "40 rows, CSV": (partial(read_results, csv(runs(40)), SPEC), 20),
        **{f"100,000 rows, {name}": (partial(read_results, s, SPEC), 1) for name, s in sources.items()},
        "100,000 rows, drafted from CSV": (partial(draft, sources["CSV"]), 1),
        "1,000,000 candidates of 4 columns": (partial(read_settings, candidates, SPEC.parameters[4:]), 1),
        "2,000 descriptors": (partial(read_descriptors, csv(wide.reset_index()), SPEC.parameters[-1]), 3),
    }


def main() -> None:
    for name, (job, repeats) in cases().items():
        seconds = []
        for _ in range(repeats):
            start = time.process_time()
            job()
            seconds.append(time.process_time() - start)
        print(f"{name:40}{1000 * np.median(seconds):10,.2f} ms of CPU")


if __name__ == "__main__":
    main()
