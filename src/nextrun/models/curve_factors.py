"""Writes curves as a few shapes, and how much of each shape each run has.

The shapes are principal components. Where runs stop early, the places fall into stages, and each later stage
has the components of what a regression on the earlier ones leaves. Each component is then read by just the
runs that reached its stage, as in the autoregressive model of Kennedy and O'Hagan (2000).

z is runs × places, standardized at each place, with NaN where a point was not read.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import curve_tuning as tuning

PENALTIES = np.logspace(-5, 1, 13)  # of the largest squared singular value
TRAINING_RUNS = 200
HELD_OUT_RUNS = 20


@dataclass(frozen=True, eq=False)
class Component:
    rows: Ints  # the runs that reached its stage
    scores: Floats  # for each of them
    weights: Floats  # for each place: what its reading adds to a score
    gap_variance: Floats  # what gaps add to the variance of each score
    # With the earlier scores less their `centres` as t, the regression adds |t @ leverage|² of its variance.
    centres: Floats
    leverage: Floats
    inflation: float  # the variance around the regression of a new run, over that of the runs that it fits


@dataclass(frozen=True, eq=False)
class Factors:
    """z is `level` + scores @ `loadings`, but for a rest whose variance at each place is `leftover`."""

    components: list[Component]
    level: Floats
    loadings: Floats  # components × places
    leftover: Floats
    rests: Floats  # runs × places: that rest of each run, enlarged by what the fit took from it
    filled: Floats  # z with its gaps filled in, as far as each run has come


def factored(at: Floats, z: Floats, low: Floats, high: Floats) -> Factors:
    """`low` and `high` are the ends of each reading, which differ for a bound. Every place has a reading."""
    last = np.where(np.isnan(z), -1, np.arange(len(at))).max(axis=1)
    ends = _stage_ends(last[last >= 0])
    filled, variance = _filled(at, z, low, high, np.where(last < 0, -1, ends[ends.searchsorted(last)]))
    components: list[Component] = []
    level, leftover, loadings = np.zeros(len(at)), np.zeros(len(at)), np.empty((0, len(at)))
    scores, rests = np.empty((len(z), 0)), np.zeros(z.shape)
    for first, end in zip([0, *(ends[:-1] + 1)], ends + 1, strict=True):
        rows, places = np.flatnonzero(last >= first), slice(first, end)
        centres, mean = scores[rows].mean(axis=0), filled[rows, places].mean(axis=0)
        earlier, rest = scores[rows] - centres, filled[rows, places] - mean
        prior = float(np.sum(scores[last >= first - 1].var(axis=0)))
        slopes, leverage, inflation = _bayesian_ridge(earlier, rest, prior)
        rest = rest - earlier @ slopes
        shapes, leftover[places] = _principal(rest)
        level[places], loadings[:, places] = mean - centres @ slopes, slopes
        weights, own = np.zeros((len(shapes), len(at))), np.zeros((len(z), len(shapes)))
        weights[:, places], own[rows] = shapes, rest @ shapes.T
        rests[rows, places] = (rest - own[rows] @ shapes) / _unpulled(own[rows])[:, None] ** 0.5
        loadings, scores = np.vstack([loadings, weights]), np.hstack([scores, own])
        if components:
            weights -= shapes @ slopes.T @ np.array([each.weights for each in components])
        components += [
            Component(rows, score[rows], weight, variance[rows] @ weight**2, centres, leverage, inflation)
            for score, weight in zip(own.T, weights, strict=True)
        ]
    return Factors(components, level, loadings, leftover, rests, filled)


def _stage_ends(last: Ints) -> Ints:
    """The places at which most runs stop, and the last."""
    places, counts = np.unique(last, return_counts=True)
    usual = np.argsort(-counts[:-1], kind="stable")[: tuning.MOST_STAGES - 1]
    return np.append(np.sort(places[usual]), places[-1])


def _principal(rest: Floats) -> tuple[Floats, Floats]:
    """The leading components, and at each place the variance that they leave of an unseen curve."""
    rest = rest[:: 1 + len(rest) // TRAINING_RUNS]
    left, sizes, shapes = np.linalg.svd(rest, full_matrices=False)
    floor = tuning.LEAST_COMPONENT * sizes[0]
    if len(sizes) > 2 * tuning.MOST_COMPONENTS:  # most of so many are noise
        floor = max(floor, tuning.ABOVE_NOISE * np.median(sizes))
    count = int(np.clip(np.count_nonzero(sizes > floor), 1, tuning.MOST_COMPONENTS))
    coordinates, errors = left * sizes, []
    if len(rest) < 3:
        return shapes[:count], np.ones(rest.shape[1])
    for i in range(0, len(rest), 1 + len(rest) // HELD_OUT_RUNS):
        others = np.delete(coordinates, i, axis=0)
        seen = np.linalg.svd(others - others.mean(axis=0), full_matrices=False)[2][
            : min(count, len(rest) - 2)
        ]
        own = coordinates[i] - others.mean(axis=0)
        errors.append(own - own @ seen.T @ seen)
    return shapes[:count], np.mean((np.array(errors) @ shapes) ** 2, axis=0)


def _unpulled(scores: Floats) -> Floats:
    """1 less each run's leverage, in a regression on these uncorrelated scores and a constant."""
    leverage = np.sum(scores**2 / (np.sum(scores**2, axis=0) + 1e-300), axis=1) + 1 / len(scores)
    return np.asarray(np.maximum(1 - leverage, 1 / len(scores)))


def _bayesian_ridge(a: Floats, b: Floats, size: float) -> tuple[Floats, Floats, float]:
    """The slopes of b on a, whose columns have their means taken off, averaged over the ridge's penalty.

    Each penalty counts by its evidence (MacKay, 1992), since a few runs cannot choose one. They are multiples
    of `size`, the total variance of a in all runs. With the slopes come a root of their covariance, in units
    of the errors' variance, and that variance over the variance of the residuals.
    """
    freedom, width = len(a) - 1, a.shape[1]
    if not (size > 0 and b.any()):
        return np.zeros((width, b.shape[1])), np.zeros((width, 0)), 1.0
    squares, ways = np.linalg.eigh(a.T @ a)
    along, totals = ways.T @ a.T @ b, squares.clip(0) + size * tuning.LATE_PENALTIES[:, None]
    sizes = np.sum(along**2, axis=1)
    unexplained = np.maximum(np.sum(b**2) - np.sum(sizes / totals, axis=1), 1e-12 * np.sum(b**2))
    log_odds = (
        -(
            np.log(totals / (size * tuning.LATE_PENALTIES[:, None])).sum(axis=1)
            + freedom * np.log(unexplained)
        )
        / 2
    )
    weights = softmax(log_odds)
    inverses, variance = weights @ (1 / totals), weights @ unexplained
    slopes = ways * inverses @ along
    # Along each eigenvector: the variance for a given penalty, and that between the penalties.
    variances = weights * unexplained @ (1 / totals) + freedom * sizes * (
        weights @ (1 / totals - inverses) ** 2
    )
    inflation = variance / np.sum((b - a @ slopes) ** 2) * len(a) / max(freedom - 2, 1)
    return slopes, ways * np.sqrt(variances / variance), float(inflation)


def _ridge(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The slopes of b on a and their leave-one-out errors, at the penalty with the least such errors."""
    if not a.shape[1] or len(a) < 2 or not a.any():
        return np.zeros((a.shape[1], b.shape[1])), b
    left, sizes, right = np.linalg.svd(a, full_matrices=False)
    along, penalties = left.T @ b, PENALTIES * sizes[0] ** 2

    def errors(penalty: float) -> Floats:
        kept = sizes**2 / (sizes**2 + penalty)
        return np.asarray((b - left * kept @ along) / np.maximum(1 - left**2 @ kept, 1e-9)[:, None])

    best = min(penalties.tolist(), key=lambda penalty: float(np.sum(errors(penalty) ** 2)))
    return right.T * (sizes / (sizes**2 + best)) @ along, errors(best)


def _filled(at: Floats, z: Floats, low: Floats, high: Floats, ends: Ints) -> tuple[Floats, Floats]:
    """With a value for each gap and bound up to a run's end, and the variance of that value.

    It is read off the line between its neighbours, and corrected by what the other runs show of that line.
    """
    read, exact = ~np.isnan(z), low == high
    drawn, variance = z.copy(), np.zeros(z.shape)
    for i in np.flatnonzero(~read.all(axis=1) & read.any(axis=1)).tolist():
        drawn[i] = np.interp(at, at[read[i]], z[i, read[i]])
    reached = np.arange(len(at)) <= ends[:, None]
    filled, gaps = drawn.copy(), ~exact & reached
    alike: dict[bytes, list[int]] = {}
    for i in np.flatnonzero(gaps.any(axis=1) & exact.any(axis=1)).tolist():
        alike.setdefault(gaps[i].tobytes() + exact[i].tobytes(), []).append(i)
    for rows in alike.values():
        wanted, given = gaps[rows[0]], exact[rows[0]]
        others = _teachers(read[:, wanted], rows)
        lines = np.array(
            [np.interp(at[wanted], at[given], curve[given]) for curve in drawn[[*others, *rows]]]
        )
        slopes, errors = _ridge(drawn[others][:, given], drawn[others][:, wanted] - lines[: len(others)])
        cells, count = np.ix_(rows, wanted), max(len(others), 1)
        filled[cells] = lines[len(others) :] + drawn[rows][:, given] @ slopes
        variance[cells] = np.sum(errors**2, axis=0) / count + 1 / count**2
    return np.where(reached, np.fmin(np.fmax(filled, low), high), np.nan), variance


def _teachers(read: Bools, without: list[int]) -> Ints:
    """The other runs that have most of some places."""
    counts = read.sum(axis=1)
    counts[without] = 0
    rows = np.flatnonzero((counts > 0) & (counts >= 0.75 * counts.max()))
    return rows[:: 1 + len(rows) // TRAINING_RUNS]
