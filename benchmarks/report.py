"""How long a report and a summary take, from stored runs to the finished file, with no model fitted yet."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from nextrun import Campaign

NAMES = [f"x{i}" for i in range(5)]
SOLVENTS = ["water", "ethanol", "acetone", "toluene"]
SPEC = {
    "rules": ["x0 + x1 <= 1.8"],
    "parameters": {name: {"range": [0, 1]} for name in NAMES} | {"solvent": {"values": SOLVENTS}},
    "outcomes": {"yield": {"goal": "max"}, "energy": {"goal": "min"}, "impurity": {"max": 0.6}},
}


def results(count: int, rng: np.random.Generator) -> pd.DataFrame:
    x, solvent = rng.random((count, len(NAMES))), rng.integers(len(SOLVENTS), size=count)
    true = {
        "yield": 90 - 40 * ((x - 0.6) ** 2).sum(axis=1) + 2 * solvent,
        "energy": 20 + 50 * x[:, 0] + 30 * x[:, 1] * x[:, 2],
        "impurity": x[:, 0] * x[:, 3] + 0.05 * solvent,
    }
    failed = x[:, 4] > 0.95
    readings = {name: np.where(failed, np.nan, rng.normal(y, 0.05 * y.std())) for name, y in true.items()}
    table = pd.DataFrame(x, columns=NAMES).assign(solvent=np.take(SOLVENTS, solvent), **readings)
    return table.assign(status=np.where(failed, "failed", "done"))


def measure(verb: str, count: int, rng: np.random.Generator) -> str:
    """Each call has runs of its own, so that no fit is reused."""
    with tempfile.TemporaryDirectory() as folder, Campaign(SPEC, storage=Path(folder, "runs.db")) as campaign:
        campaign.record(results(count, rng))
        wall, processor = time.perf_counter(), time.process_time()
        size = campaign.report(Path(folder, "report.html")).stat().st_size if verb == "report" else None
        if verb == "status":
            campaign.status()
        text = f"{time.perf_counter() - wall:6.2f} s ({time.process_time() - processor:.2f} s of processor)"
    return f"{verb} of {count:7,} runs: {text}" + (f", {size / 1e6:.1f} MB" if size else "")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument("runs", type=int, nargs="*", default=[200, 10_000])
    rng = np.random.default_rng(0)
    for count in parser.parse_args().runs:
        for verb in ("report", "status"):  # the first report also pays for its imports
            print(measure(verb, count, rng), flush=True)


if __name__ == "__main__":
    main()
