"""Seconds and peak memory for each case, as a Markdown table.

A CASE picks the cases whose names contain it: `small`, `record`, `web-10k`. With none, all run.
Each repeat has a new process and a new copy of the campaign, and the figures are medians. A time in Python
runs from opening the stored campaign, after a tiny campaign has loaded the libraries. A time on the command
line is for the whole process. Memory is the peak of the largest process, preparation included.
"""

import argparse
import os
import resource
import shutil
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.timing.cases import CASES, SCREEN
from benchmarks.timing.jobs import OPTUNA, Clock, baybe, process
from benchmarks.timing.workloads import Workload, cube
from nextrun import Campaign, NextrunError


def _in_new_process(function: Callable, *arguments: object):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _load_libraries() -> None:
    document = {"rules": ["x0 + x1 <= 1"], "parameters": cube(2), "outcomes": {"y": {"goal": "min"}}}
    with Campaign(document, storage=":memory:") as campaign:
        campaign.record(campaign.suggest(8).assign(y=range(8)))
        campaign.suggest()


def _measure(folder: Path, job: Callable, arguments: list) -> tuple[float, float, str]:
    os.chdir(folder)
    _load_libraries()
    clock = Clock()
    try:
        remark = job(clock, *arguments)
    except NextrunError as error:  # one refusal must not end a long run of cases
        remark = f"REFUSED: {str(error).splitlines()[0]}"
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return clock.seconds, peak / 1024, remark or ""


def _row(name: str, repeats: int, workload: Workload, job: Callable, *arguments: object) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        (original := Path(scratch, "original")).mkdir()
        _in_new_process(workload.write, original)
        copies = (shutil.copytree(original, Path(scratch, str(i))) for i in range(repeats))
        results = sorted(_in_new_process(_measure, copy, job, arguments) for copy in copies)
    seconds, megabytes, remark = statistics.median_low(results)
    # A child starts as a copy of its parent, whose memory would hide a small command's.
    memory = "" if job in (process, baybe) else f"{megabytes:,.0f}"
    return f"| {name} | {seconds:.3f} | {memory} | {remark} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.timing",
        description=__doc__,
        epilog="cases:\n  " + "\n  ".join(CASES),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", default=[""])
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--peer-python", type=Path, help="adds startup-optuna and related-screen-baybe")
    options, cases = parser.parse_args(), dict(CASES)
    if options.peer_python:
        cases["startup-optuna"] = Workload(40), process, str(options.peer_python.absolute()), "-c", OPTUNA
        cases["related-screen-baybe"] = SCREEN, baybe, str(options.peer_python.absolute())
    if unknown := [word for word in options.cases if not any(word in name for name in cases)]:
        parser.error(f"no case has '{unknown[0]}' in its name")
    os.environ.pop("NEXTRUN_STORAGE", None)  # never write into a real campaign
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled only once
    print("| case | seconds | MB | remark |\n" + "| --- " * 4 + "|")
    for name, case in cases.items():
        if any(word in name for word in options.cases):
            print(_row(name, options.repeats, *case), flush=True)
