"""Local search by rounds of shrinking random steps, which treats steps, categories and rules alike."""

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats, Score
from nextrun.models import squared_distances
from nextrun.space.region import Region


def local_search(
    score: Score, region: Region, points: Floats, scores: Floats, rng: np.random.Generator, effort: float
) -> tuple[Floats, Floats]:
    """The peaks found from the best of some scored points, and their scores."""
    features, rounds = region.space.features, max(2, round(tuning.ROUNDS * effort))
    top = np.argsort(-scores, kind="stable")[:48]
    x = features(points[top])
    crowded = np.tril(squared_distances(x, x) < 0.02 * len(region.low), -1).any(axis=1)
    peaks, heights = points[top[~crowded][: tuning.CHAINS]], scores[top[~crowded][: tuning.CHAINS]]
    momentum = np.zeros_like(peaks)
    sizes = np.geomspace(tuning.FIRST_STEP, tuning.LAST_STEP, rounds).repeat(
        tuning.CHILDREN
    ) * 2 ** rng.uniform(-1.5, 1, rounds * tuning.CHILDREN)
    moves = region.moves(sizes, rng).reshape(rounds, tuning.CHILDREN, -1)
    pushes = np.maximum(rng.uniform(-1, 1.5, (rounds, tuning.CHILDREN, 1)), 0)
    for turn in range(rounds):
        leaders = np.argsort(-heights, kind="stable")[: max(1, tuning.CHAINS * (rounds - turn) // rounds)]
        parents = leaders[np.arange(tuning.CHILDREN) % len(leaders)]
        children = region.near(peaks[parents], moves[turn] + pushes[turn] * momentum[parents], rng)
        if not len(children):
            continue
        values = score(children)
        if len(children) < tuning.CHILDREN:  # some were not allowed, so the rest join the nearest chain
            parents = leaders[squared_distances(features(children), features(peaks[leaders])).argmin(axis=1)]
        by_chain = np.where(parents == leaders[:, None], values, -np.inf)
        better = by_chain.max(axis=1) > heights[leaders]
        chains, winners = leaders[better], by_chain.argmax(axis=1)[better]
        step = region.axes.to_unit(children[winners]) - region.axes.to_unit(peaks[chains])
        momentum *= 0.5
        momentum[chains] += step * ~region.axes.categorical
        peaks[chains], heights[chains] = children[winners], values[winners]
    return peaks, heights
