"""What each of the planner's policies is worth: the same campaigns are played with it and without."""

from typing import NamedTuple

from benchmarks.training.campaigns import run
from benchmarks.training.comparison import compare
from benchmarks.training.generator import KINDS

ONE, SEVERAL = ("single", "limits", "high-dimensional"), ("multi", "multi+limits")


class Policy(NamedTuple):
    without: str  # the constant in `nextrun.tuning` that turns it off
    kinds: tuple[str, ...]  # of the problems on which it acts


POLICIES = {
    "learned-ei": Policy("LEARNED_RUNS=0", (*ONE, "failures", "table")),
    "spent-correction": Policy("SPENT=1e9", ONE),
    "shorter-start": Policy("SUSPECT_NOISE=1e9", (*ONE, "table")),
    "covering-span": Policy("COVERING_SPAN=1e-9", ONE),
    "augmented-ei": Policy("AUGMENTED_EI=False", ONE),
    "inflation": Policy("INFLATION_RUNS=0", tuple(KINDS)),
    "exact-incumbents": Policy("EXACT_INCUMBENTS=False", (*ONE, *SEVERAL)),
    "exploration-bonus": Policy("EXPLORATION_BONUS=0", (*ONE, *SEVERAL)),
    "finer-digits": Policy("REFINING_RUNS=1_000_000", ONE),
    "unwarped-front": Policy("UNWARPED_FRONT=False", SEVERAL),
    "poor-reference": Policy("POOR_QUANTILE=0", SEVERAL),
    "holding-off": Policy("HOLDING_OFF=0", ("limits", "multi+limits")),
    "success-power": Policy("SUCCESS_POWER=1", ("failures",)),
    "failure-reach": Policy("FAILURE_REACH=1e-9", ("failures",)),
    "blind-runs": Policy("MOST_BLIND_RUNS=0", ("failures",)),
    "troubles": Policy("FEWEST_TROUBLED=1_000_000", tuple(KINDS)),
}


def ablate(policies: list[str], problems: int, jobs: int) -> None:
    print("Runs needed without the policy, over those needed with it, and a 95% interval.")
    for turn, name in enumerate(policies or POLICIES):
        without, kinds = POLICIES[name]
        run("with", problems, kinds=kinds, jobs=jobs, resume=turn > 0)
        run("without", problems, kinds=kinds, jobs=jobs, constants=[without])
        found = compare("with", "without")["all"]
        print("{:20}{:.2f} ({:.2f} to {:.2f})".format(name, found.ratio, *found.ratio_interval), flush=True)
