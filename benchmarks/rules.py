"""How long a batch of 8 takes under tight rules, and whether any suggestion breaks a rule.

python -m benchmarks.rules [number of random campaigns]
"""

import sys
import time

import numpy as np

from benchmarks.random_rules import faults, random_campaign
from nextrun import Campaign, NextrunError

BATCH = 8
EARLIER_RUNS = 40


def _campaign(count, parameter, *rules):
    """In a rule, {sum}, {list} and {rising} stand for all the parameters."""
    names = [f"x{i}" for i in range(count)]
    joined = {"sum": " + ".join(names), "list": ", ".join(names), "rising": " < ".join(names)}
    return {
        "seed": 0,
        "rules": [rule.format(**joined) for rule in rules],
        "parameters": dict.fromkeys(names, parameter),
        "outcomes": {"y": {"goal": "max"}},
    }


CASES = {
    "10-part mixture in steps of 0.5": _campaign(10, {"range": [0, 100], "step": 0.5}, "{sum} == 100"),
    "at most 5 of 50, summing to 100": _campaign(
        50, {"range": [0, 100]}, "{sum} == 100", "nonzero({list}) <= 5"
    ),
    "7 integers in rising order": _campaign(7, {"range": [1, 30], "step": 1}, "{rising}"),
    "25 parameters of 10 levels": _campaign(25, {"values": list(range(10))}),
    "the same, summing to at most 40": _campaign(25, {"values": list(range(10))}, "{sum} <= 40"),
}


def checked_batch(campaign, document, n):
    """Suggests and records a batch. Returns its size, the seconds that it took, and what it broke."""
    start = time.perf_counter()
    runs = campaign.suggest(n).to_dict("records")
    seconds = time.perf_counter() - start
    for run in runs:
        numbers = [run[name] for name in document["parameters"] if not isinstance(run[name], str)]
        run["y"] = float(np.sin(1 + np.arange(len(numbers))) @ np.sqrt(np.abs(numbers)))
    if runs:
        campaign.record(runs)
    return len(runs), seconds, [fault for run in runs for fault in faults(document, run)]


def time_batches():
    print(f"{'batch of 8':36}{'no runs':>10}{f'{EARLIER_RUNS} runs':>10}{'broken':>8}")
    for name, document in CASES.items():
        with Campaign(document, storage=":memory:") as campaign:
            batches = [checked_batch(campaign, document, BATCH) for _ in range(EARLIER_RUNS // BATCH + 1)]
        sizes, seconds, broken = zip(*batches, strict=True)
        assert set(sizes) == {BATCH}
        print(f"{name:36}{seconds[0]:9.2f}s{seconds[-1]:9.2f}s{sum(map(len, broken)):8}")


def check_random(count):
    suggested, broken, missed = 0, 0, []
    for seed in range(count):
        document, _ = random_campaign(seed)
        with Campaign(document, storage=":memory:") as campaign:
            try:
                for n in (5, 2):
                    size, _, found = checked_batch(campaign, document, n)
                    suggested, broken = suggested + size, broken + len(found)
            except NextrunError:
                missed.append(seed)
    print(f"{count} random campaigns: {suggested} suggestions, {broken} broken rules or steps.")
    print(f"No setting was found, though one exists, in {len(missed)}: {missed}")


if __name__ == "__main__":
    time_batches()
    check_random(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
