"""Smaller regions for many parameters. Each is worked out from the runs, so none keeps a state."""

from dataclasses import replace

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.space.region import Region

WIDEST, FIRST, NARROWEST = 1.6, 0.8, 2.0**-7
EXPLAINED = 0.9


def trust_length(improved: Bools, sizes: list[int], parameters: int) -> float:
    """TuRBO's side: it doubles after three good batches, halves after many bad runs, and restarts when tiny."""
    length, good_batches, bad_runs = FIRST, 0, 0
    for better, size in zip(improved, sizes, strict=True):
        good_batches, bad_runs = (good_batches + 1, 0) if better else (0, bad_runs + size)
        if good_batches == 3:
            length, good_batches = min(2 * length, WIDEST), 0
        if bad_runs >= min(max(parameters, 4), 20):
            length, bad_runs = length / 2 if length > NARROWEST else FIRST, 0
    return length


def trust_region(region: Region, centre: Floats, length: float, lengthscales: Floats) -> Region:
    """A box around the centre, longer along the parameters that matter less."""
    axes = region.axes
    middle = axes.to_unit(centre.clip(region.low, region.high))
    half = np.maximum(length / 2 * lengthscales / np.exp(np.log(lengthscales).mean()), 1.01 * region.gap)
    half[axes.categorical] = 1
    return region.within(axes.from_unit(middle - half), axes.from_unit(middle + half))


def principal_directions(unit: Floats, rank: Floats) -> tuple[Floats, Floats]:
    """Directions in which the better runs differ from runs at large, with each one's share.

    Plain PCA of evenly spread settings finds nothing. Weighting by rank shows where good runs are
    shifted or bunched, so the weighted second moment is compared with the unweighted one.
    """
    place = rank.argsort(kind="stable").argsort()
    weights = np.maximum(np.log((len(rank) + 1) / 2) - np.log1p(place), 0) + 1e-12
    weights /= weights.sum()
    centred = unit - unit.mean(axis=0)
    weighted = centred * weights[:, None]
    _, sizes, directions = np.linalg.svd(weighted - weighted.mean(axis=0), full_matrices=False)
    return directions, sizes**2 / max(float(sizes @ sizes), 1e-300)


def principal_subspace(region: Region, centre: Floats, directions: Floats, shares: Floats) -> Region:
    kept = directions[: max(2, np.searchsorted(shares.cumsum(), EXPLAINED) + 1)]
    return _through(region, centre, kept * np.sqrt(kept.shape[1] / len(kept)))


def random_embedding(region: Region, centre: Floats, runs: int, seed: int) -> Region:
    """As in BAxUS, each parameter follows one of a few signed directions, which split as runs go by."""
    rng, parameters = np.random.default_rng(seed), len(centre)
    order, signs = rng.permutation(parameters), rng.choice([-1.0, 1.0], parameters)
    count = min(parameters, 2 ** max(2, int(np.log2(max(runs, 1) / 2))))
    return _through(region, centre, (order % count == np.arange(count)[:, None]) * signs)


def _through(region: Region, centre: Floats, directions: Floats) -> Region:
    origin = region.axes.to_unit(centre.clip(region.low, region.high))
    return replace(region, origin=origin, directions=directions * (region.free & ~region.axes.categorical))
