"""How long the app's pages take on small and large campaigns, and while a large batch is being planned.

The app runs as its own process, as `nextrun serve` does. A time is the server's answer, without drawing.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import tomlkit

from benchmarks.report import SPEC, results
from nextrun import Campaign

PAGES = [
    "/",
    "/parts/pending",
    "/runs",
    "/run?number=1",
    "/history",
    "/file",
    "/what-if",
    "/parts/prediction?fix.solvent=water&" + "&".join(f"fix.x{i}=0.5" for i in range(5)),
    "/parts/model-best",
    "/parts/summary",
    "/parts/figures",
    "/api/figures/front",
    "/api/figures/prediction",
    "/api/planning",
]


@contextmanager
def served(count: int) -> Iterator[httpx.Client]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "reactor.toml")
        file.write_text(tomlkit.dumps(SPEC), encoding="utf-8")
        with Campaign(file) as campaign:
            campaign.record(results(count - 8, np.random.default_rng(0)))
            campaign.suggest(8)
        command = [sys.executable, "-m", "nextrun", "serve", str(file), "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
            try:
                links = (re.search(r"(http://\S+)/\?token=(\S+)", line) for line in server.stdout)
                address, token = next(filter(None, links)).groups()
                headers = {"authorization": f"Bearer {token}"}
                with httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=None) as client:
                    yield client
            finally:
                server.terminate()


def milliseconds(client: httpx.Client, page: str) -> float:
    start = time.perf_counter()
    client.get(page).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def time_pages(count: int) -> None:
    print(f"\n{count:,} runs{'first, ms':>26}{'again, ms':>12}")
    with served(count) as client:
        for page in PAGES:
            first = milliseconds(client, page)
            again = statistics.median(milliseconds(client, page) for _ in range(3))
            print(f"{page.partition('?')[0]:<26}{first:8.0f}{again:12.0f}", flush=True)


def time_while_planning(batch: int) -> None:
    times: dict[str, list[float]] = {page: [] for page in PAGES}
    with served(200) as client, ThreadPoolExecutor() as pool:
        for page in PAGES:
            milliseconds(client, page)
        planning = pool.submit(client.post, "/api/suggest", json={"n": batch})
        while not client.get("/api/planning").json()["active"]:
            time.sleep(0.01)
        for page in PAGES * 5:
            taken = milliseconds(client, page)
            if not planning.done():
                times[page].append(taken)
        client.delete("/api/planning")
    print(f"\nWhile a batch of {batch:,} is planned on 200 runs")
    print(f"{'median, ms':>34}{'worst, ms':>12}{'calls':>7}")
    for page, taken in times.items():
        if taken:
            print(
                f"{page.partition('?')[0]:<26}{statistics.median(taken):8.0f}{max(taken):12.0f}{len(taken):7}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.web", description=__doc__)
    parser.add_argument("runs", type=int, nargs="*", default=[40, 10_000, 100_000])
    parser.add_argument("--batch", type=int, default=1536)
    arguments = parser.parse_args()
    for count in arguments.runs:
        time_pages(count)
    time_while_planning(arguments.batch)


if __name__ == "__main__":
    main()
