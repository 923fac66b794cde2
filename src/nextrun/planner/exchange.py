"""A whole batch at once, by coordinate exchange (Meyer and Nachtsheim 1995).

It starts at random. Each run in turn is taken out, and put back where it adds most to all the others.
"""

from dataclasses import replace

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.planner.learning import Learning
from nextrun.search.regions import other_than
from nextrun.search.search import Search
from nextrun.space.region import Region

LEVELS = np.array([0.0, 0.5, 1.0])  # of a range


def exchanged(learning: Learning, search: Search, size: int, rng: np.random.Generator) -> Floats:
    """Up to `size` runs in random order. A large first design repeats a few, to measure the noise."""
    region, pool, screening = search.region, search.pool, learning.screening
    if screening > 0 and not search.listed:
        ends = rng.choice(LEVELS, pool.shape, p=[0.45, 0.1, 0.45])
        corners = region.near(pool, ends - region.axes.to_unit(pool), rng)
        pool = np.concatenate([corners[:screening], pool, corners[screening:]])
    pool = pool[np.sort(np.unique(region.space.keys(pool), return_index=True)[1])]
    repeats = _repeats(learning, region, size) if len(pool) >= size else 0
    points, first = pool[: size - repeats].copy(), learning.planned
    copies = 1.0 + (np.arange(len(points)) < repeats)
    learning = learning.fantasize(points, copies)
    affordable = tuning.EXCHANGE_WORK // (learning.planned**2 * len(learning.outcomes))
    for visit in range(min(max(tuning.EXCHANGE_PASSES * len(points), tuning.FEWEST_EXCHANGES), affordable)):
        turn = visit % len(points)
        others = replace(learning.without(first), screening=screening - turn)
        new = region.passing(other_than(region.space, np.delete(points, turn, axis=0)))
        count = tuning.EXCHANGE_POOL // (1 if search.listed else len(points))
        rivals = pool[rng.permutation(len(pool))[:count]]
        rivals = np.concatenate([points[[turn]], rivals[new.tests[-1](rivals)]])
        points[turn] = (
            rivals[others.score(rivals).argmax()] if search.listed else _moved(others, new, rivals, rng)
        )
        learning = others.fantasize(points[[turn]], copies[turn])
    return rng.permutation(np.concatenate([points, points[:repeats]]))


def _moved(learning: Learning, region: Region, rivals: Floats, rng: np.random.Generator) -> Floats:
    """The best of some points, and of the first with one setting changed, or several that each help."""
    unit, free = region.axes.to_unit(rivals[:1]), np.flatnonzero(region.free)
    targets = LEVELS[:, None] + 0 * free
    if learning.screening <= 0:
        targets = np.vstack([targets, unit[:, free] + tuning.EXCHANGE_STEP * rng.normal(size=(3, len(free)))])
    steps = ((targets - unit[:, free])[:, :, None] * np.eye(len(region.free))[free]).reshape(-1, unit.size)
    steps = steps[steps.any(axis=1)]
    near = region.near(rivals[:1].repeat(len(steps), axis=0), steps, rng)
    scores = learning.score(points := np.concatenate([rivals, near]))
    order = np.argsort(-scores[len(rivals) :])[: np.count_nonzero(scores[len(rivals) :] > scores[0])]
    moves = region.axes.to_unit(near[order]) - unit
    moves = moves[np.sort(np.unique(np.abs(moves).argmax(axis=1), return_index=True)[1])].cumsum(axis=0)[1:]
    if len(moves) and len(further := region.near(rivals[:1].repeat(len(moves), axis=0), moves, rng)):
        points, scores = np.concatenate([points, further]), np.append(scores, learning.score(further))
    return np.asarray(points[scores.argmax()])


def _repeats(learning: Learning, region: Region, size: int) -> int:
    surrogates, spec = learning.surrogates, region.space.spec
    keys = region.space.keys(surrogates.points[surrogates.runs.done | surrogates.runs.pending])
    measured = len(np.unique(keys)) < len(keys) or all(
        o.noise is not None or o.replicates for o in spec.measured
    )
    once_each = spec.candidates is not None and not spec.repeats
    if measured or once_each or size < max(tuning.WHOLE_DESIGN, 1.5 * region.free.sum()):
        return 0
    return int(np.clip(size // 12, 2, tuning.MOST_PURE_ERROR))
