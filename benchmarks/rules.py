"""Whether settings are found under random rules, and whether any suggestion breaks one.

python -m benchmarks.rules [number of random campaigns]
"""

import sys

import numpy as np

from benchmarks.random_rules import faults, random_campaign
from nextrun import Campaign, NextrunError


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
    "mixture": _campaign(10, {"range": [0, 100], "step": 0.5}, "{sum} == 100"),
    "5-of-50": _campaign(50, {"range": [0, 100]}, "{sum} == 100", "nonzero({list}) <= 5"),
    "rising": _campaign(7, {"range": [1, 30], "step": 1}, "{rising}"),
    "levels-free": _campaign(25, {"values": list(range(10))}),
    "levels-budget": _campaign(25, {"values": list(range(10))}, "{sum} <= 40"),
}


def checked_batch(campaign, document, n):
    """Suggests and records a batch. Returns its size and what it broke."""
    runs = campaign.suggest(n).to_dict("records")
    for run in runs:
        numbers = [run[name] for name in document["parameters"] if not isinstance(run[name], str)]
        run["y"] = float(np.sin(1 + np.arange(len(numbers))) @ np.sqrt(np.abs(numbers)))
    if runs:
        campaign.record(runs)
    return len(runs), [fault for run in runs for fault in faults(document, run)]


def check_random(count):
    suggested, broken, missed = 0, 0, []
    for seed in range(count):
        document, _ = random_campaign(seed)
        with Campaign(document, storage=":memory:") as campaign:
            try:
                for n in (5, 2):
                    size, found = checked_batch(campaign, document, n)
                    suggested, broken = suggested + size, broken + len(found)
            except NextrunError:
                missed.append(seed)
    print(f"{count} random campaigns: {suggested} suggestions, {broken} broken rules or steps.")
    print(f"No setting was found, though one exists, in {len(missed)}: {missed}")


if __name__ == "__main__":
    check_random(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
