"""Seconds and peak memory for each case, as a Markdown table.

A CASE picks the cases whose names contain it: `small`, `record`, `web-10k`. With none, all but the slow
ones run. Each repeat has a new process and a new copy of the campaign, and the figures are medians.
A time in Python runs from opening the stored campaign, after a tiny campaign has loaded the libraries.
One in the terminal is for the whole process, and one over HTTP for the first request to a new server.
Memory is the peak of the Python process or, for pages, of the server.
"""

import argparse
import logging
import math
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from pathlib import Path

import httpx

from benchmarks.timing import jobs
from benchmarks.timing.cases import CASES, SCREEN, SLOW_CASES
from benchmarks.timing.jobs import OPTUNA, Clock, Verb
from benchmarks.timing.workloads import Workload, cube
from nextrun import Campaign, NextrunError

COLUMNS = ("case", "Python", "terminal", "HTTP", "MB", "remark")
STARTUP_REPEATS = 5  # at the least, since a process of half a second feels the machine's noise
TERMINAL_JOBS = (jobs.process, jobs.in_terminal)
HTTP_JOBS = (jobs.over_http, jobs.pages, jobs.pages_while_planning)
# These start a process anyway. It begins as a copy of its parent, whose memory would hide a small one's.
UNWEIGHED_JOBS = (*TERMINAL_JOBS, jobs.over_http, jobs.baybe)


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, mp_context=get_context("spawn"))


def _load_libraries() -> None:
    document = {"rules": ["x0 + x1 <= 1"], "parameters": cube(2), "outcomes": {"y": {"goal": "min"}}}
    with Campaign(document, storage=":memory:") as campaign:
        campaign.record(campaign.suggest(8).assign(y=range(8)))
        campaign.suggest()


def _timed(folder: Path, cpu: bool, job: Callable, arguments: tuple) -> tuple[float, str, str]:
    clock = Clock(cpu)
    try:
        with chdir(folder):
            remark = job(clock, *arguments)
    except (NextrunError, subprocess.CalledProcessError, httpx.HTTPStatusError) as error:
        return math.nan, "", f"REFUSED: {str(error).splitlines()[0]}"  # it must not end a long run of cases
    return clock.seconds, "", remark or ""


def _weighed(*task: object) -> tuple[float, str, str]:
    logging.disable(logging.WARNING)  # remarks on the runs would break up the table
    _load_libraries()
    seconds, _, remark = _timed(*task)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return seconds, f"{peak / 1024:,.0f}", remark


def _measure(original: Path, cpu: bool, job: Callable, arguments: tuple) -> tuple[float, str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        task = shutil.copytree(original, Path(scratch, "copy")), cpu, job, arguments
        if job in UNWEIGHED_JOBS:
            return _timed(*task)
        with _new_process() as pool:
            return pool.submit(_weighed, *task).result()


def _row(name: str, folder: Path, repeats: int, cpu: bool, job: Callable | Verb, *arguments: object) -> str:
    cells = dict.fromkeys(COLUMNS, "") | {"case": name}
    ways = [job]
    if isinstance(job, Verb):
        ways, arguments = [jobs.in_python, jobs.in_terminal, jobs.over_http], (job,)
    for way in ways:
        results = [_measure(folder, cpu, way, arguments) for _ in range(repeats)]
        seconds, megabytes, remark = statistics.median_low(results)
        column = "terminal" if way in TERMINAL_JOBS else "HTTP" if way in HTTP_JOBS else "Python"
        cells[column] = f"{seconds:.2f}" if seconds >= 0.1 else f"{seconds:.3f}"
        cells["MB"] += megabytes
        cells["remark"] = cells["remark"] or remark
    return f"| {' | '.join(cells.values())} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.timing",
        description=__doc__,
        epilog="\n  ".join(["cases:", *CASES]) + "\n  ".join(["\nslow cases:", *SLOW_CASES]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", default=[""])
    parser.add_argument("--slow", action="store_true", help="with no CASE, runs the slow cases too")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--cpu", action="store_true", help="counts processor time, for a busy machine")
    parser.add_argument("--peer-python", type=Path, help="adds startup-optuna and related-screen-baybe")
    options = parser.parse_args()
    cases, slow = dict(CASES), dict(SLOW_CASES)
    if options.peer_python:
        peer = str(options.peer_python.absolute())
        cases = {"startup-optuna": (Workload(40), jobs.process, peer, "-c", OPTUNA)} | cases
        slow["related-screen-baybe"] = SCREEN, jobs.baybe, peer
    cases |= slow if options.slow or any(options.cases) else {}
    if unknown := [word for word in options.cases if not any(word in name for name in cases)]:
        parser.error(f"no case has '{unknown[0]}' in its name")
    os.environ.pop("NEXTRUN_STORAGE", None)  # never write into a real campaign
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled only once
    print(f"| {' | '.join(COLUMNS)} |\n" + "| --- " * len(COLUMNS) + "|")
    folders: dict[str, Path] = {}
    with tempfile.TemporaryDirectory() as scratch, _new_process() as writer:
        os.environ["XDG_CACHE_HOME"] = scratch  # for the features of molecules
        for name, (workload, *job) in cases.items():
            if not any(word in name for word in options.cases):
                continue
            if (key := repr(workload)) not in folders:
                folders[key] = Path(tempfile.mkdtemp(dir=scratch))
                writer.submit(workload.write, folders[key]).result()
            repeats = max(options.repeats, STARTUP_REPEATS if name.startswith("startup") else 1)
            print(_row(name, folders[key], repeats, options.cpu, *job), flush=True)
