"""Fit the network that corrects expected improvement, and write it into the package.

Each round plays new problems with the network so far, then fits a fresh one to the examples of all
rounds. The loss is the cross-entropy between the points' true worth and the softmax of their
scores, which is least where a score is the log of the worth to expect. The first 980 problems are
left for comparisons.
"""

import json
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
from scipy.special import log_softmax

from benchmarks.training.examples import Example, examples
from benchmarks.training.generator import ROUND
from benchmarks.workers import mapped
from nextrun.acquisition import learned_ei
from nextrun.acquisition.learned_ei import Network, scaled

FIRST_PROBLEM = 980
WIDTH = 32
EPOCHS, MOMENTS_PER_STEP, RATE, DECAY = 20, 128, 1e-2, 0.3
USUAL_WORTH = 0.6  # a quantile: what most choices lead to soon is no merit of theirs
TRUST = 0.85  # the search seeks out the network's errors, so its word counts for less
FIXED = 2  # the network's first arrays are ranges, not weights


def worth(known: Example) -> np.ndarray:
    ahead = known.soon - np.quantile(known.soon, USUAL_WORTH, axis=1, keepdims=True)
    total = known.now + 2 * np.maximum(ahead, 0)
    return total / (total.mean(axis=1, keepdims=True) + 0.15 * total.mean()) ** 0.25  # or luck would rule


def loss(
    network: Network, points: np.ndarray, campaigns: np.ndarray, plain: np.ndarray, worths: np.ndarray
) -> tuple[float, list[np.ndarray]]:
    """With its gradient by each array of weights. The inputs are scaled already."""
    first, second = network.hidden(points, campaigns[:, None])
    logs = log_softmax(plain + second @ network.last, axis=1)
    by_score = (worths.sum(axis=1, keepdims=True) * np.exp(logs) - worths).ravel()
    first, second = first.reshape(by_score.size, -1), second.reshape(by_score.size, -1)
    by_second = np.outer(by_score, network.last) * (second > 0)
    by_first = by_second @ network.second.T * (first > 0)
    by_moment = by_first.reshape(*plain.shape, -1).sum(axis=1)
    return -float(np.vdot(worths, logs)), [
        points.reshape(by_score.size, -1).T @ by_first,
        campaigns.T @ by_moment,
        by_moment.sum(axis=0),
        first.T @ by_second,
        by_second.sum(axis=0),
        by_score @ second,
    ]


def untrained(known: Example, rng: np.random.Generator) -> Network:
    """A network whose output is zero."""
    inputs = known.points.reshape(-1, known.points.shape[2])[::7], known.campaign
    ranges = [np.quantile(values, [0.001, 0.999], axis=0) + np.array([[0], [1e-3]]) for values in inputs]
    weights = [rng.normal(0, 0.15, (rows, WIDTH)) for rows in (inputs[0].shape[1], inputs[1].shape[1], WIDTH)]
    zeros = np.zeros(WIDTH)
    return Network(*(a.astype("f4") for a in (*ranges, *weights[:2], zeros, weights[2], zeros, zeros)))


def fitted(known: Example, rng: np.random.Generator) -> Network:
    """By Adam with weight decay, at a rate that rises briefly and then falls to zero."""
    network, worths = untrained(known, rng), worth(known)
    inputs = scaled(known.points, network.point_range), scaled(known.campaign, network.campaign_range)
    data, telling = (*inputs, np.maximum(known.plain, -12), worths), np.flatnonzero(worths.any(axis=1))
    order = np.concatenate([rng.permutation(telling) for _ in range(EPOCHS)])
    steps = np.array_split(order, len(order) // MOMENTS_PER_STEP)
    means, squares = ([np.zeros_like(weights) for weights in network[FIXED:]] for _ in range(2))
    for turn, rows in enumerate(steps):
        rate = RATE * min(10 * turn / len(steps), 1 - turn / len(steps))
        slopes = loss(network, *(array[rows] for array in data))[1]
        for weights, slope, mean, square in zip(network[FIXED:], slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += max(0.005, 1 / (turn + 1)) * (slope**2 - square)
            weights -= rate * (mean / (np.sqrt(square) + 1e-8) + DECAY * weights)
    return network._replace(last=TRUST * network.last)


def stacked(found: list[Example]) -> Example:
    return Example(*(np.array(column, "f4") for column in zip(*found, strict=True)))


def save(network: Network) -> None:
    arrays = {name: array.astype(float).round(4).tolist() for name, array in network._asdict().items()}
    learned_ei.WEIGHTS.write_text(json.dumps(arrays, separators=(",", ":")).replace('],"', '],\n"') + "\n")
    learned_ei.fitted_network.cache_clear()


def _chosen(problems: int, turn: int) -> list[int]:
    first = FIRST_PROBLEM + turn * problems
    return [i for i in range(first, first + problems) if "multi" not in ROUND[i % len(ROUND)]]


def fit_network(problems: int, rounds: int, jobs: int) -> None:
    found = []
    for turn in range(rounds):
        with without_network() if turn == 0 else nullcontext():
            played = mapped(partial(examples, turn), _chosen(problems, turn), jobs)
            found += [one for some in played for one in some]
        save(fitted(stacked(found), np.random.default_rng(0)))
        print(f"Network, round {turn + 1}: {len(found):,} moments", flush=True)


def without_network() -> AbstractContextManager:
    """The planner plays with a correction of zero."""
    return patch.object(learned_ei, "fitted_network", lambda: lambda points, campaign: 0)
