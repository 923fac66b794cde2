"""No acknowledged result is lost or stored twice, and no sheet is half in.

    python -m benchmarks.durability [--kills 100] [--processes 8] [--storage URL]

A storage URL must name an empty PostgreSQL database. POSIX only: the workers are forked.
"""

import argparse
import itertools
import multiprocessing
import os
import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import pandas as pd

from nextrun import Campaign

SPEC = {
    "seed": 1,  # so that processes which see the same runs plan the very same settings
    "parameters": {"a": {"range": [0, 1000], "step": 1}, "b": {"range": [0, 1000], "step": 1}},
    "outcomes": {"y": {"goal": "max"}},
}
ROWS = 100
FORK = multiprocessing.get_context("fork")


def write_sheet(folder: Path, number: int) -> Path:
    path = folder / f"sheet {number}.csv"
    path.write_text("a,b,y\n" + "".join(f"{number},{row},{number * ROWS + row}\n" for row in range(ROWS)))
    return path


def record_until_killed(storage: str, folder: Path, first: int, pipe) -> None:
    campaign = Campaign(SPEC, storage)
    campaign.surrogates()
    for number in itertools.count(first):
        sheet = write_sheet(folder, number)
        pipe.send(("began", number))
        campaign.record(sheet)
        pipe.send(("acknowledged", number))


def write_is_open(storage: str) -> bool:
    """Whether the database itself shows a transaction that has changed something and not committed."""
    if "://" not in storage:
        return Path(f"{storage}-journal").exists()
    import psycopg

    with psycopg.connect(storage.partition("?")[0]) as connection:
        writers = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL"
        )
        return bool(connection.execute(writers).fetchall())


def freeze_inside_a_write(storage: str, pid: int) -> None:
    """Let the process go on in short steps, until it stands still in the middle of a write."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        os.kill(pid, signal.SIGSTOP)
        os.waitpid(pid, os.WUNTRACED)
        if write_is_open(storage):
            return
        os.kill(pid, signal.SIGCONT)
        time.sleep(0.001)
    raise AssertionError("no write was seen")


def kill_once(storage: str, folder: Path, first: int, delay: float, aimed: bool) -> list[tuple[str, int]]:
    ours, theirs = FORK.Pipe(duplex=False)
    worker = FORK.Process(target=record_until_killed, args=(storage, folder, first, theirs))
    worker.start()
    theirs.close()
    said = [ours.recv()]
    time.sleep(delay)
    try:
        if aimed:
            freeze_inside_a_write(storage, worker.pid)
    finally:
        worker.kill()
        worker.join()
    try:
        while True:
            said.append(ours.recv())
    except EOFError:
        return said


def rows_by_sheet(storage: str) -> Counter:
    with Campaign(SPEC, storage) as campaign:
        runs = campaign.surrogates().runs
    assert len(set(runs.readings["y"].value)) == len(runs), "a result is there twice"
    return Counter(runs.settings["a"].astype(int).tolist())


def survive_kills(storage: str, folder: Path, kills: int) -> Counter:
    """Each worker starts with the sheet that the last one was killed over, as a user would.

    Every other kill is aimed at a write, and the rest come at random moments.
    """
    with Campaign(SPEC, folder / "rehearsal.db") as rehearsal:
        rehearsal.record(write_sheet(folder, 0))
        start = time.perf_counter()
        rehearsal.record(write_sheet(folder, 1))
        longest = 3 * (time.perf_counter() - start)
    rng, tally, first = random.Random(0), Counter(), 0
    for kill in range(kills):
        aimed = kill % 2 == 0
        said = kill_once(storage, folder, first, rng.uniform(0, longest), aimed)
        tally["kills"] += 1
        first += sum(word == "acknowledged" for word, _ in said)
        found = rows_by_sheet(storage)
        assert set(found.values()) <= {ROWS}, "a sheet is half in"
        assert set(range(first)) <= set(found), "an acknowledged sheet is lost"
        tally["landed inside a write, which was undone"] += aimed and first not in found
        tally["were stored but not yet acknowledged"] += first in found
    tally["sheets were acknowledged"] = first
    return tally


def suggest_and_record(storage: str, worker: int, rounds: int) -> list[dict]:
    acknowledged = []
    with Campaign(SPEC, storage) as campaign:
        for _ in range(rounds):
            runs = campaign.suggest(2)
            runs = runs.assign(y=-((runs["a"] - 300) ** 2) - (runs["b"] - 600) ** 2, worker=worker)
            campaign.record(runs)
            acknowledged += runs.to_dict("records")
    return acknowledged


def share_a_campaign(storage: str, processes: int, rounds: int) -> int:
    with FORK.Pool(processes) as pool:
        told = pool.starmap(suggest_and_record, [(storage, worker, rounds) for worker in range(processes)])
    expected = pd.DataFrame(itertools.chain(*told)).sort_values("run", ignore_index=True)
    with Campaign(SPEC, storage) as campaign:
        stored = campaign.runs()
    assert len(stored) == 2 * processes * rounds
    assert not stored.duplicated(["a", "b"]).any(), "two processes got the same suggestion"
    pd.testing.assert_frame_equal(stored[expected.columns], expected, check_dtype=False)
    return len(stored)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--processes", type=int, default=8)
    parser.add_argument("--storage")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        killed, shared = (
            f"{args.storage}?schema={part}" if args.storage else f"{name}/{part}.db"
            for part in ("killed", "shared")
        )
        tally = survive_kills(killed, Path(name), args.kills)
        print("Nothing was lost, stored twice or half in:")
        for what, count in tally.items():
            print(f"  {count} {what}")
        runs = share_a_campaign(shared, args.processes, rounds=10)
        print(f"{args.processes} processes: {runs} runs, all distinct and all as acknowledged.")


if __name__ == "__main__":
    main()
