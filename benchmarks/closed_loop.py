"""How busy a closed loop keeps its workers: python -m benchmarks.closed_loop

Each run sleeps, and notes when it began and ended. The share is the time spent inside runs over the
workers' time in the whole call of `Campaign.run`, starting the pool and the first plan included.
"""

import argparse
import math
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from nextrun import Campaign


def simulator(seconds):
    def simulate(settings):
        began = time.perf_counter()
        x = list(settings.values())
        value = sum((v - 0.3) ** 2 + 0.05 * math.sin(9 * v) for v in x) + x[0] * x[-1]
        time.sleep(seconds)
        return {"loss": value, "busy": time.perf_counter() - began}

    return simulate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--workers", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=1.0, help="the length of one run")
    parser.add_argument("--parameters", type=int, default=6)
    parser.add_argument("--dask", action="store_true", help="a local Dask cluster in place of the pool")
    args = parser.parse_args()
    spec = {
        "seed": 0,
        "parameters": {f"x{j}": {"range": [0, 1]} for j in range(args.parameters)},
        "outcomes": {"loss": {"goal": "min"}, "busy": {}},
    }
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        campaign = stack.enter_context(Campaign(spec, storage=str(folder / "loop.db")))
        executor = stack.enter_context(local_cluster(args.workers)) if args.dask else None
        began, cpu = time.perf_counter(), time.process_time()
        campaign.run(
            simulator(args.seconds), args.runs, args.workers, executor, progress=lambda progress: None
        )
        wall, cpu = time.perf_counter() - began, time.process_time() - cpu
        runs = campaign.runs()
    print(f"{len(runs)} runs of {args.seconds:g} s on {args.workers} workers took {wall:.1f} s")
    print(f"planned in {runs['batch'].nunique()} batches; the driver used {cpu:.1f} s of CPU")
    print(f"workers busy: {runs['busy'].sum() / (args.workers * wall):.1%}")


def local_cluster(threads):
    from distributed import Client

    return Client(n_workers=1, threads_per_worker=threads, host="127.0.0.1", dashboard_address=None)


if __name__ == "__main__":
    main()
