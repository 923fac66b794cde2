"""Two labels side by side, on the campaigns that both have."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from benchmarks.scoring import TOLERANCE, interval, resampled, runs_ratio
from benchmarks.training.campaigns import load

SHARES = np.linspace(0.5, 1, 11)  # of the budget: more stops steady a ratio from few seeds
LARGEST_RATIO = 3  # on one problem, or a lucky first run would outweigh many others


class Difference(NamedTuple):
    """Means over problems; intervals are 95%, by bootstrap over problems."""

    problems: int
    ratio: float  # runs that the second label needs, over those that the first needs
    ratio_interval: np.ndarray
    log_regrets: np.ndarray  # of each label, over the second half of the budget
    lead: float  # the second log regret less the first
    lead_interval: np.ndarray
    seconds: np.ndarray  # of CPU for a campaign, for each label


def compare(first: str, second: str, by: str = "kind") -> dict[str, Difference]:
    """The difference for each value of the field `by`, and under "all"."""
    ours, theirs = load(first), load(second)
    pairs = defaultdict(list)
    for key in sorted(ours.keys() & theirs.keys()):
        if ours[key]["fingerprint"] != theirs[key]["fingerprint"]:
            raise ValueError(f"The problems changed between {first} and {second}. Run the older one again.")
        pairs[key[:2]].append((ours[key], theirs[key]))
    if not pairs:
        raise ValueError(f"{first} and {second} have no campaign in common.")
    groups = np.array([seeds[0][0][by] for seeds in pairs.values()])
    scores = np.array([_scores(seeds) for seeds in pairs.values()])
    rows = {str(group): _difference(scores[groups == group]) for group in np.unique(groups)}
    return rows | {"all": _difference(scores)}


def show(first: str, second: str, by: str = "kind") -> None:
    print(f"A = {first}, B = {second}. A is better where the ratio is above 1 and the lead above 0.")
    print(f"{by:17}{'n':>4}  {'runs of B / A':22}{'log regret A, B':17}{'lead of A':26}CPU s A, B")
    for group, row in compare(first, second, by).items():
        print(
            f"{group:17}{row.problems:4}",
            "{:.3f} [{:.3f}, {:.3f}]".format(row.ratio, *row.ratio_interval),
            "{:7.3f} {:7.3f}".format(*row.log_regrets),
            "{:+.3f} [{:+.3f}, {:+.3f}]".format(row.lead, *row.lead_interval),
            "{:5.2f} {:5.2f}".format(*row.seconds),
            sep="  ",
        )


def _scores(seeds: list[tuple[dict, dict]]) -> list[float]:
    """For one problem: the log of the ratio, then each label's log regret, then its seconds."""
    regrets = np.array([[record["regret"] for record in pair] for pair in seeds])
    logs = np.log(np.maximum(regrets, TOLERANCE)).mean(axis=0)
    seconds = np.mean([[record["seconds"] for record in pair] for pair in seeds], axis=0)
    ratio = np.clip(runs_ratio(*np.exp(logs), SHARES), 1 / LARGEST_RATIO, LARGEST_RATIO)
    return [np.log(ratio), *logs[:, logs.shape[1] // 2 :].mean(axis=1), *seconds]


def _difference(scores: np.ndarray) -> Difference:
    mean, draws = scores.mean(axis=0), resampled(scores, np.random.default_rng(0)).mean(axis=1)
    return Difference(
        problems=len(scores),
        ratio=np.exp(mean[0]),
        ratio_interval=np.exp(interval(draws[:, 0])),
        log_regrets=mean[1:3],
        lead=mean[2] - mean[1],
        lead_interval=interval(draws[:, 2] - draws[:, 1]),
        seconds=mean[3:],
    )
