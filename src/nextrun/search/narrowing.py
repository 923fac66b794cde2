"""Smaller regions for many parameters. Each is worked out from the runs, so none keeps a state."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats
from nextrun.space.region import Region


def trust_length(batches: Iterable[tuple[bool, int]], parameters: int) -> float:
    """TuRBO's side, from whether each batch improved and its size.

    It doubles after a few good batches, halves after many bad runs, and starts again when tiny.
    """
    length, good_batches, bad_runs = tuning.FIRST_TRUST, 0, 0
    for improved, size in batches:
        good_batches, bad_runs = (good_batches + 1, 0) if improved else (0, bad_runs + size)
        if good_batches == tuning.GOOD_BATCHES:
            length, good_batches = min(2 * length, tuning.WIDEST_TRUST), 0
        if bad_runs >= min(max(parameters, tuning.FEWEST_BAD_RUNS), tuning.MOST_BAD_RUNS):
            length, bad_runs = length / 2 if length / 2 >= tuning.NARROWEST_TRUST else tuning.FIRST_TRUST, 0
    return length


def trust_region(region: Region, centre: Floats, length: float, lengthscales: Floats, gaps: Floats) -> Region:
    """A box around the centre, longer along the parameters that matter less, and never short of a level."""
    axes, movable = region.axes, _movable(region)
    if not movable.any():
        return region
    shape = np.minimum(lengthscales, tuning.LONGEST_LENGTHSCALE)
    half = np.maximum(length / 2 * shape / np.exp(np.log(shape[movable]).mean()), 1.01 * gaps)
    middle = axes.to_unit(centre.clip(region.low, region.high))
    low, high = axes.from_unit(middle - half.clip(max=1)), axes.from_unit(middle + half.clip(max=1))
    return region.within(np.where(movable, low, -np.inf), np.where(movable, high, np.inf))


def principal_directions(slopes: Floats) -> tuple[Floats, Floats]:
    """The principal components of some slopes, and the share of each.

    The slopes are outcomes × runs × parameters, with the best run first, and better runs weigh more.
    PCA of the settings alone would ignore the outcome, and find no more than chance does.
    """
    runs = slopes.shape[1]
    weighted = slopes * np.sqrt(np.log((runs + 1) / np.arange(1, runs + 1)))[:, None]
    weighted /= np.maximum(np.linalg.norm(weighted, axis=(1, 2), keepdims=True), 1e-12)
    _, sizes, directions = np.linalg.svd(np.concatenate(weighted), full_matrices=False)
    return directions, sizes**2 / max(float(sizes @ sizes), 1e-300)


def principal_subspace(
    region: Region, centre: Floats, directions: Floats, shares: Floats, rng: np.random.Generator
) -> Region:
    """The leading directions, and a few at random: without those, no run would ever show a new one."""
    leading = directions[: np.searchsorted(shares.cumsum(), tuning.EXPLAINED_SHARE) + 1]
    others = rng.standard_normal((tuning.RANDOM_DIRECTIONS, len(centre))) * _movable(region)
    others /= np.maximum(np.linalg.norm(others, axis=1, keepdims=True), 1e-12)
    return _through(region, centre, 2 * np.concatenate([leading, others]))


def random_embedding(region: Region, centre: Floats, runs: int, seed: int) -> Region:
    """As in BAxUS, each parameter follows one of a few signed directions, which split as runs go by."""
    rng, movable = np.random.default_rng(seed), _movable(region)
    order, signs = np.zeros(len(centre), dtype=int), rng.choice([-1.0, 1.0], len(centre))
    order[movable] = rng.permutation(int(movable.sum()))
    doublings = int(np.log2(max(runs / (tuning.RUNS_PER_DIRECTION * tuning.FIRST_DIRECTIONS), 1)))
    count = min(int(movable.sum()), tuning.FIRST_DIRECTIONS * 2**doublings)
    return _through(region, centre, (order % max(count, 1) == np.arange(count)[:, None]) * signs * movable)


def _movable(region: Region) -> Bools:
    return np.asarray(region.free & ~region.axes.categorical)


def _through(region: Region, centre: Floats, directions: Floats) -> Region:
    if not _movable(region).any():
        return region
    return replace(
        region, origin=region.axes.to_unit(centre.clip(region.low, region.high)), directions=directions
    )
