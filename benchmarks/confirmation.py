"""How often a confirmation's verdict is right, on the generated campaigns of `benchmarks.window`.

    python -m benchmarks.confirmation [--count 100] [--training]

Each campaign that has a set-point plans three confirmation runs. Their readings are drawn five times from the
process that gave the earlier runs, and five times each from that process with one outcome shifted until its
true value at the set-point is beyond a limit: by a tenth of the noise's standard deviation, and by a whole
one. A process that itself breaks a limit at a tested setting is listed as "truly misses".
"""

import argparse
import itertools
import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.window import ORIGINS, Case, cases, combined
from nextrun import Campaign, NextrunError

DRAWS = 5
MISSES = {"misses by 0.1 sd": 0.1, "misses by 1 sd": 1.0}


def verdicts(case: Case, campaign: Campaign, seed: int) -> Iterator[dict]:
    """A row for each draw of the readings, or one to say that there was no set-point."""
    try:
        runs = campaign.confirm(3)
    except NextrunError:
        yield {"process": "no set-point", "verdict": "none"}
        return
    rng, set_point = np.random.default_rng([seed, 1]), campaign.confirmations()
    at = case.at(set_point.iloc[0].get("supplier"))
    true = at.truth(set_point[list(case.parameters)].to_numpy(float))
    noise = dict(zip(case.process.goals, case.noise, strict=True))
    outcomes = [next(iter(case.process.goals)), *case.limits]
    ends = {name: next(iter(limit.items())) for name, limit in case.limits.items()}
    ways = {name: 1 if side == "max" else -1 for name, (side, _) in ends.items()}
    room = {name: ways[name] * (limit - true[name][0]) for name, (_, limit) in ends.items()}
    nearest = min(room, key=lambda name: room[name] / noise[name])  # the hardest miss to notice
    tested = case.process.to_unit(runs[list(case.parameters)].to_numpy(float))
    shifts = {"as modelled" if min(room.values()) >= 0 and at.within(tested).all() else "truly misses": 0.0}
    shifts |= {label: ways[nearest] * (room[nearest] + by * noise[nearest]) for label, by in MISSES.items()}
    for (label, shift), _ in itertools.product(shifts.items(), range(DRAWS)):
        read = case.measured(runs, outcomes, rng)
        read[nearest] += shift
        campaign.record(read[["run", *outcomes]], correct=True)
        table = campaign.confirmations()
        yield {"process": label, "verdict": table.verdict[0], "grounds": table.attrs["notes"][0]}


def summary(table: pd.DataFrame) -> str:
    shares = pd.crosstab(table.process, table.verdict, normalize="index")
    shares["campaigns"] = table.groupby("process").seed.nunique()
    honest = table[table.process == "as modelled"]
    by_origin = pd.crosstab(honest["runs from"], honest.verdict, normalize="index")
    return f"{shares.round(3).to_string()}\n\nAs modelled:\n{by_origin.round(3).to_string()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--training", action="store_true", help="the processes that the constants came from")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    table = pd.DataFrame(
        {"seed": seed, "runs from": ORIGINS[seed % len(ORIGINS)], **row}
        for seed, case in enumerate(itertools.islice(cases(arguments.training, True), arguments.count))
        for row in verdicts(*combined(case, seed), seed)
    )
    print(summary(table))


if __name__ == "__main__":
    main()
