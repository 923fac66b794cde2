"""A job runs in the folder of its workload, times one `with clock` block, and may return a remark."""

import math
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from operator import methodcaller
from pathlib import Path
from typing import NamedTuple

import httpx
import pandas as pd
import psutil

from benchmarks.timing.workloads import FILE
from nextrun import Campaign
from nextrun.wording import counted

NEXTRUN = [sys.executable, "-m", "nextrun"]
PAGES = [
    *("/", "/results", "/runs", "/run?number=1", "/history", "/file", "/what-if"),
    *("/parts/pending", "/parts/model-best", "/parts/summary", "/parts/figures"),
    "/parts/prediction?fix.solvent=level 0&" + "&".join(f"fix.x{i}=0.5" for i in range(5)),
    *("/api/figures/front", "/api/figures/prediction", "/api/planning"),
]
OPTUNA = """
import csv
import optuna

rows = [{name: float(text) for name, text in row.items()} for row in csv.DictReader(open("runs.csv"))]
space = {name: optuna.distributions.FloatDistribution(0, 1) for name in rows[0] if name != "y0"}
study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=0))
for row in rows:
    study.add_trial(optuna.trial.create_trial(value=row.pop("y0"), params=row, distributions=space))
print(study.ask(space).params)
"""


class Clock:
    """With `cpu`, it counts the processor's time for this process and its children."""

    def __init__(self, cpu: bool) -> None:
        self.seconds, self._now = math.nan, _processor_time if cpu else time.perf_counter

    def __enter__(self) -> None:
        self._start = self._now()

    def __exit__(self, *_: object) -> None:
        self.seconds = self._now() - self._start


def _processor_time() -> float:
    this = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (this, *this.children(recursive=True)))


class Verb(NamedTuple):
    """One request, as it is made in Python, in a terminal and over HTTP."""

    python: Callable[[Campaign], object]
    command: list[str]  # what follows `nextrun`, less the campaign file
    path: str
    body: dict | Path | None = None  # what is posted


def in_python(clock: Clock, verb: Verb) -> str:
    with clock, Campaign(FILE) as campaign:
        answer = verb.python(campaign)
    return counted(len(answer), "row") if isinstance(answer, pd.DataFrame) else ""


def in_terminal(clock: Clock, verb: Verb) -> None:
    process(clock, *NEXTRUN, verb.command[0], FILE, *verb.command[1:])


def over_http(clock: Clock, verb: Verb) -> None:
    """The first request to a server that has just started."""
    body = {"content": verb.body.read_bytes()} if isinstance(verb.body, Path) else {"json": verb.body}
    with _served() as client, clock:
        client.request("GET" if verb.body is None else "POST", verb.path, **body).raise_for_status()


def record(clock: Clock, sheet: str) -> None:
    with clock, Campaign(FILE) as campaign:
        campaign.record(sheet)


def suggest(clock: Clock, n: int) -> str:
    return in_python(clock, suggesting(n))


def suggesting(n: int) -> Verb:
    return Verb(methodcaller("suggest", n), ["suggest", "-n", str(n)], "/api/suggest", {"n": n})


def recording(sheet: str) -> Verb:
    path = f"/api/record/sheet?name={sheet}"
    return Verb(methodcaller("record", sheet), ["record", sheet], path, Path(sheet))


def record_decimal_commas(clock: Clock) -> None:
    pd.read_csv("runs.csv").to_csv("commas.csv", index=False, sep=";", decimal=",")
    record(clock, "commas.csv")


def record_long(clock: Clock) -> None:
    """A row for each sample and outcome, for pending runs that have their samples' names."""
    runs = pd.read_csv("runs.csv")
    runs["Sample"] = [f"S-{number:06}" for number in range(len(runs))]
    outcomes = list(runs.filter(like="y"))
    with Path(FILE).open("a", encoding="utf-8") as file:
        file.write(
            '\n[sheet]\nid = "Sample"\nlong = { name = "Analyte", value = "Result", unit = "Units" }\n'
        )
    with Campaign(FILE) as campaign:
        campaign.record(runs.drop(columns=outcomes))
    long = runs.melt("Sample", outcomes, "Analyte", "Result").assign(Units="%", Analyst="AB")
    long.to_csv("export.csv", index=False)
    record(clock, "export.csv")


def record_formatted(clock: Clock) -> None:
    """A workbook with a column of percentages, so that every cell's format has to be looked up."""
    runs = pd.read_csv("runs.csv").assign(share=0.5)
    with pd.ExcelWriter("formatted.xlsx", engine="xlsxwriter") as writer:
        last = runs.shape[1] - 1
        sheet = writer.book.add_worksheet("Runs")
        sheet.set_column(last, last, None, writer.book.add_format({"num_format": "0%"}))
        runs.to_excel(writer, sheet_name="Runs", index=False)
    record(clock, "formatted.xlsx")


def record_grown(clock: Clock) -> None:
    """A renamed copy of the sheet that was recorded, with one more row."""
    runs = pd.read_csv("runs.csv")
    pd.concat([runs, runs.tail(1).assign(x0=0.12345)]).to_csv("grown.csv", index=False)
    record(clock, "grown.csv")


def record_export(clock: Clock) -> None:
    subprocess.run([*NEXTRUN, "runs", FILE, "--out", "export.csv"], check=True, capture_output=True)
    record(clock, "export.csv")


def process(clock: Clock, *command: str) -> None:
    with clock:
        subprocess.run(command, check=True, capture_output=True)


def baybe(clock: Clock, python: str) -> None:
    script = Path(__file__).with_name("baybe_batch.py")
    clock.seconds = float(
        subprocess.run([python, script], check=True, capture_output=True).stdout.split()[-1]
    )


def loop(clock: Clock, runs: int, workers: int, seconds: float, dask: bool = False) -> str:
    """Starting the pool and making the first plan count as idle time."""

    def simulate(settings: dict) -> dict:
        time.sleep(seconds)
        return {"y0": sum((x - 0.3) ** 2 + 0.05 * math.sin(9 * x) for x in settings.values())}

    with _dask(workers) if dask else nullcontext() as executor, Campaign(FILE) as campaign, clock:
        campaign.run(simulate, runs, workers, executor, progress=lambda _: None)
    return f"workers busy {runs * seconds / (workers * clock.seconds):.0%} of the time"


def _dask(threads: int):
    from distributed import Client

    return Client(n_workers=1, threads_per_worker=threads, host="127.0.0.1", dashboard_address=None)


def pages(clock: Clock) -> str:
    """The server's first answer to every page, without drawing."""
    with _served() as client, clock:
        return _slowest([(_seconds(client, page), page) for page in PAGES])


def pages_while_planning(clock: Clock, n: int) -> str:
    with _served() as client, ThreadPoolExecutor() as pool:
        for page in PAGES:
            _seconds(client, page)
        planning = pool.submit(client.post, "/api/suggest", json={"n": n})
        while not (planning.done() or client.get("/api/planning").json()["active"]):
            time.sleep(0.01)
        with clock:
            times = [(_seconds(client, page), page) for page in PAGES]
        remark = "the batch was ready too soon to tell" if planning.done() else _slowest(times)
        client.delete("/api/planning")
    return remark


def _seconds(client: httpx.Client, page: str) -> float:
    return client.get(page).raise_for_status().elapsed.total_seconds()


def _slowest(times: list[tuple[float, str]]) -> str:
    seconds, page = max(times)
    return f"slowest {page.partition('?')[0]}, {seconds:.3f} s"


@contextmanager
def _served() -> Iterator[httpx.Client]:
    command = [*NEXTRUN, "serve", FILE, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            links = (re.search(r"(http://\S+)/\?token=(\S+)", line) for line in server.stdout)
            address, token = next(filter(None, links)).groups()
            headers = {"authorization": f"Bearer {token}"}
            with httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=None) as client:
                client.get("/static/app.css")  # waits until it is listening
                yield client
        finally:
            server.terminate()
