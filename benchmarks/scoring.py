"""How a sequence of runs is scored. Peers run this too, so it does not import nextrun.

Costs have a row for each run and a column for each objective, to minimize. The row of a run
that failed or broke a limit is NaN.
"""

from collections.abc import Sequence
from typing import TypedDict

import moocore
import numpy as np

TOLERANCE = 0.005  # regret below this counts as solved


class Scale(TypedDict):
    reference: list[float]  # the costs of a typical feasible run, or just beyond the front
    gain: float  # the best possible


def gain(costs: np.ndarray, reference: np.ndarray) -> float:
    """The hypervolume; with one objective, the distance from the reference to the best run."""
    costs = costs[(costs < reference).all(axis=1)]
    if len(costs) == 0:
        return 0.0
    if costs.shape[1] == 1:
        return float(reference[0] - costs.min())
    return float(moocore.hypervolume(costs, ref=reference))


def regret(costs: np.ndarray, scale: Scale) -> np.ndarray:
    """After each run, the share of the possible gain that is still missing (1 to 0)."""
    reference, gains = np.array(scale["reference"]), np.zeros(len(costs))
    for i in np.flatnonzero((costs < reference).all(axis=1)):
        gains[i:] = gain(costs[: i + 1], reference)
    return np.clip(1 - gains / scale["gain"], 0, 1)


def runs_ratio(ours: np.ndarray, peer: np.ndarray, shares: Sequence[float] = (0.5, 0.75, 1)) -> float:
    """How many times our runs the peer needs, from two regret curves.

    After each share of the budget, it asks when the better curve reached what the worse one has
    now; between equals, the first to get there wins. The figure is the geometric mean.
    """
    ours, peer = np.maximum(ours, TOLERANCE), np.maximum(peer, TOLERANCE)

    def needed(curve: np.ndarray, other: np.ndarray, runs: int) -> int:
        mine, theirs = curve[runs - 1], other[runs - 1]
        return runs if mine > theirs else int(np.argmax(curve <= theirs)) + 1

    stops = [round(share * len(peer)) for share in shares]
    return geometric_mean([needed(peer, ours, n) / needed(ours, peer, n) for n in stops])


def geometric_mean(values: Sequence[float] | np.ndarray) -> float:
    return float(np.exp(np.mean(np.log(values))))


def resampled(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """2,000 bootstrap samples of the rows, along a new first axis."""
    return values[rng.integers(len(values), size=(2000, len(values)))]


def interval(estimates: Sequence[float] | np.ndarray) -> np.ndarray:
    """The middle 95% of bootstrap estimates."""
    return np.quantile(estimates, [0.025, 0.975])
