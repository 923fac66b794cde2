"""How long recording and loading take, apart from planning.

    python -m benchmarks.recording [--rows 100000]

Each figure for the large campaign comes from a process of its own, with its imports left out.
"""

import argparse
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from nextrun import Campaign
from nextrun.planner import Plan
from nextrun.sheets import write_table

NAMES = [f"x{i}" for i in range(10)]
SPEC = {"parameters": {name: {"range": [0, 1]} for name in NAMES}, "outcomes": {"y": {"goal": "max"}}}


def table(rows: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).random((rows, 11)).round(4), columns=[*NAMES, "y"])


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - cpu


def large_step(folder: Path, verb: str, *arguments: object) -> tuple[float, float, float]:
    seconds = timed(lambda: getattr(Campaign(SPEC, folder / "large.db"), verb)(*arguments))
    return *seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def make_sheets(folder: Path, rows: int) -> None:
    write_table(table(rows - 1), folder / "sheet.csv")
    write_table(table(rows), folder / "grown.csv")


def export(folder: Path) -> None:
    write_table(Campaign(SPEC, folder / "large.db").runs(), folder / "export.csv")


def in_new_process(function: Callable, *arguments: object):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def large_campaign(rows: int) -> None:
    def show(label: str, *step: object) -> None:
        clock, cpu, megabytes = in_new_process(large_step, folder, *step)
        print(f"{label:58}{clock:6.2f} s  ({cpu:.2f} s CPU) {megabytes:5.0f} MB", flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_new_process(make_sheets, folder, rows)
        show(f"record a sheet of {rows:,} rows", "record", folder / "sheet.csv")
        show("record a renamed copy with one more row", "record", folder / "grown.csv")
        show("open the campaign and load its runs", "surrogates")
        in_new_process(export, folder)
        show("record its own export", "record", folder / "export.csv")


def one_round(runs: int) -> None:
    """The planner is replaced by a fixed answer, so that all that is left is the bookkeeping."""
    campaign, seconds = Campaign(SPEC, ":memory:"), []
    campaign.record(table(runs))
    answer = Plan({name: [0.5] for name in NAMES}, [], {})
    with mock.patch("nextrun.campaign.suggesting.plan", return_value=answer):
        for _ in range(30):
            result = campaign.suggest(1).assign(y=1.0)
            seconds.append(timed(lambda: (campaign.record(result), campaign.suggest(1)))[1])  # noqa: B023
    label = f"record a row and suggest one, without planning, {runs:,} runs"
    print(f"{label:58}{1000 * statistics.median(seconds):6.2f} ms CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    first = table(1)
    seconds = [timed(lambda: Campaign(SPEC, ":memory:").record(first))[1] for _ in range(30)]
    print(f"{'make a campaign in memory and record a row':58}{1000 * statistics.median(seconds):6.2f} ms CPU")
    one_round(40)
    one_round(1000)
    large_campaign(rows)


if __name__ == "__main__":
    main()
