"""Where one part of a mixture is moved, its other parts make up the total."""

from collections.abc import Iterator, Sequence

import numpy as np

from nextrun.analysis.ranking import Ranking
from nextrun.arrays import Bools, Floats
from nextrun.space.mixtures import constant_sums
from nextrun.spec import Spec


def mixture_parts(spec: Spec) -> list[str]:
    sums = mixture_sums(spec)
    return [p.name for j, p in enumerate(spec.parameters) if any(weights[j] for weights in sums)]


def with_totals(ranking: Ranking, points: Floats, moved: Sequence[int], snapped: bool = False) -> Floats:
    """The other parts keep their proportions, as far as their ranges allow.

    Where they cannot make up the total, they stop at their ends. `snapped` gives values that can be set.
    """
    space, points = ranking.surrogates.space, points.copy()
    low, high = space.axes.low, space.axes.high
    for weights, total, free in _mixtures(ranking, moved):
        applies = space.conditions.applies(points)
        rest = free & applies
        shares = rest * ((points - low).clip(min=0) + 1e-9 * (high - low))
        points = np.where(rest, low, points)
        for _ in range(free.sum()):  # in each round but the last, a part reaches its end
            lacking = (total - (points * applies) @ weights).clip(min=0)
            shares *= points < high
            raised = points + shares * (lacking / np.maximum(shares @ weights, 1e-300))[:, None]
            points = np.where(rest, np.minimum(raised, high), points)
        if snapped:
            points = np.where(rest, space.axes.snap(points), points)
            for j in np.argsort(-(points * rest).sum(axis=0))[: free.sum()]:  # the largest takes the rounding
                exact = points[:, j] + (total - (points * applies) @ weights) / (weights[j] or np.inf)
                points[:, j] = np.where(rest[:, j], exact.round(10).clip(low[j], high[j]), points[:, j])
    return points


def _mixtures(ranking: Ranking, moved: Sequence[int]) -> Iterator[tuple[Floats, float, Bools]]:
    """The weights, total and free parts of each that has a moved part. One within another comes first."""
    changed = np.isin(np.arange(len(ranking.spec.parameters)), moved)
    for weights in sorted(mixture_sums(ranking.spec), key=np.count_nonzero):
        if not ((parts := weights > 0) & changed).any() or not len(ranking.sample):
            continue
        free = parts & ~changed & (np.ptp(ranking.sample, axis=0) > 0)
        yield weights, float(ranking.sample[0] @ weights), free
        changed |= parts


def mixture_sums(spec: Spec) -> list[Floats]:
    """A difference that is held constant is no mixture."""
    return [np.abs(weights) for weights in constant_sums(spec) if weights.min() >= 0 or weights.max() <= 0]
