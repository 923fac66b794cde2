"""What each policy and method is worth: the same campaigns are played with it and without."""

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
    "shorter-start": Policy("SUSPECT_NOISE=1e9", (*ONE, "table")),
    "covering-span": Policy("COVERING_SPAN=1e-9", ONE),
    "augmented-ei": Policy("AUGMENTED_EI=False", ONE),
    "inflation": Policy("INFLATION_RUNS=0", tuple(KINDS)),
    "exact-incumbents": Policy("EXACT_INCUMBENTS=False", (*ONE, *SEVERAL)),
    "exploration-bonus": Policy("EXPLORATION_BONUS=0", (*ONE, *SEVERAL)),
    "unwarped-front": Policy("UNWARPED_FRONT=False", SEVERAL),
    "poor-reference": Policy("POOR_QUANTILE=0", SEVERAL),
    "holding-off": Policy("HOLDING_OFF=0", ("limits", "multi+limits")),
    "success-power": Policy("SUCCESS_POWER=1", ("failures",)),
    "failure-reach": Policy("FAILURE_REACH=1e-9", ("failures",)),
    "blind-runs": Policy("MOST_BLIND_RUNS=0", ("failures",)),
    "model-selection": Policy("FEWEST_FOR_SELECTION=1_000_000", tuple(KINDS)),
}

METHODS = {
    **{f"acquisition={name}": ("single", "limits") for name in ("ei", "ucb", "ieci")},
    **{f"acquisition={name}": SEVERAL for name in ("parego", "weighted_sum")},
    "failures=forest": ("failures",),
    **{f"search={name}": ("high-dimensional",) for name in ("trust_region", "pca", "random_embedding")},
}


def ablate(policies: list[str], problems: int, jobs: int) -> None:
    print("Runs needed without the policy, over those needed with it, and a 95% interval.")
    for turn, name in enumerate(policies or POLICIES):
        without, kinds = POLICIES[name]
        run("with", problems, kinds=kinds, jobs=jobs, resume=turn > 0)
        run("without", problems, kinds=kinds, jobs=jobs, constants=[without])
        _print_ratio(name, "with", "without")


def compare_methods(problems: int, jobs: int) -> None:
    print('Runs needed with each method, over those needed with "auto", and a 95% interval.')
    for turn, (choice, kinds) in enumerate(METHODS.items()):
        run("auto", problems, kinds=kinds, jobs=jobs, resume=turn > 0)
        run("method", problems, kinds=kinds, jobs=jobs, method=[choice])
        _print_ratio(choice, "auto", "method")


def _print_ratio(name: str, *labels: str) -> None:
    found = compare(*labels)["all"]
    print("{:28}{:.2f} ({:.2f} to {:.2f})".format(name, found.ratio, *found.ratio_interval), flush=True)
