"""Play generated campaigns through every verb. List the broken invariants, and how often claims are true.

Each campaign combines 3 to 6 features, and has a twin in another row order, other units or other names.
The exit status is 1 if any invariant is broken.
"""

import argparse
import logging
import sys
import traceback
from collections import Counter, defaultdict
from functools import partial
from pprint import pprint
from typing import NamedTuple

import pandas as pd

from benchmarks.audit.claims import claims
from benchmarks.audit.features import FEATURES
from benchmarks.audit.generator import generate
from benchmarks.audit.invariants import broken
from benchmarks.audit.player import Play, Table, play
from benchmarks.workers import mapped

SEEDS_SHOWN, EXAMPLES_SHOWN = 30, 3


class Result(NamedTuple):
    seed: int
    features: list[str]
    broken: dict[str, list[str]]
    claims: list[tuple[str, bool]]


def audit(seed: int, including: list[str], verbose: bool = False) -> Result:
    played = play(generate(seed, including))
    if verbose:
        show(played)
    try:
        return Result(seed, played.case.features, broken(played), claims(played))
    except Exception:  # one answer of an unforeseen form must not cost a long round its results
        return Result(seed, played.case.features, {"answers_can_be_checked": [traceback.format_exc(-2)]}, [])


def show(played: Play) -> None:
    def table(title: str, rows: Table) -> None:
        print(f"\n{title}:", pd.DataFrame(rows).to_string() if rows else "no rows", *rows.notes, sep="\n")

    case = played.case
    print(f"Features: {', '.join(case.features)}. Twin: {case.twin}.")
    pprint(case.spec, width=110, sort_dicts=False, compact=True)
    print("Disturbed:", [(each.outcome, each.kind) for each in case.disturbances])
    print("Slips:", [(n, *run.slips) for n, run in enumerate(case.history, start=1) if run.slips])
    moments = [(f"After {len(answers.made)} runs", answers) for answers in played.answers]
    for title, answers in moments + [("The twin", played.twin)] * bool(played.twin):
        print(f"\n===== {title}\n{answers.status}", *answers.findings, sep="\n")
        for name in ("runs", "best", "probes", "model_best", "window"):
            table(name, getattr(answers, name))
    for batch in played.batches:
        table(batch.verb, batch.rows)
    print("", *(f"{error.verb}: {error.text}" for error in played.errors), sep="\n")


def summarize(results: list[Result]) -> None:
    by_invariant = defaultdict(list)
    for result in results:
        for name in result.broken:
            by_invariant[name].append(result)
    print(
        f"\n{sum(bool(result.broken) for result in results)} of {len(results)} campaigns broke an invariant."
    )
    for name, some in sorted(by_invariant.items()):
        print(f"\n{name}: {len(some)}, with seeds", *(result.seed for result in some[:SEEDS_SHOWN]))
        for result in some[:EXAMPLES_SHOWN]:
            print(f"  {result.seed} ({', '.join(result.features)}): {result.broken[name][0]}")
    counts = Counter(claim for result in results for claim in result.claims)
    print(f"\n{'claim':<60}{'made':>8}{'true':>8}")
    for claim in sorted({claim for claim, _ in counts}):
        made = counts[claim, True] + counts[claim, False]
        print(f"{claim:<60}{made:>8}{counts[claim, True] / made:>8.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("--campaigns", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--replay", type=int, metavar="SEED", help="play one campaign, and print every answer"
    )
    parser.add_argument(
        "--feature",
        action="append",
        default=[],
        choices=FEATURES,
        metavar="NAME",
        help="give it to every campaign",
    )
    options = parser.parse_args()
    logging.getLogger("nextrun").setLevel(logging.ERROR)
    replay = options.replay is not None
    seeds = [options.replay] if replay else range(options.first, options.first + options.campaigns)
    results = list(mapped(partial(audit, including=options.feature, verbose=replay), seeds, options.jobs))
    summarize(results)
    sys.exit(any(result.broken for result in results))


if __name__ == "__main__":
    main()
