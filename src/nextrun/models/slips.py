"""Outliers: readings that the runs around them contradict.

A model bends toward a wrong reading and calls the rest noise. So suspects are picked generously, and then
judged by a model that was fitted without them.
"""

import math

import numpy as np
from scipy.special import betaln, binom

from nextrun import tuning
from nextrun.arrays import Bools, Floats
from nextrun.models.hypotheses import Hypothesis, suppose
from nextrun.models.linalg import inverse_cholesky, squared_distances
from nextrun.models.residuals import Residuals

MOST_DECIMALS = 7
SAME_SETTINGS = 1e-4  # a squared distance between features


def with_other_slips(current: Hypothesis, residuals: Residuals, cleared: Bools) -> Hypothesis | None:
    """A rival with other readings set aside, if there is one."""
    task = current.task
    suspects = current.slips | stand_apart(task.observations.y, ~current.slips)
    if (suspects == current.slips).all():
        suspects[np.flatnonzero(task.fitted & ~suspects)[_surprising(current, residuals)]] = True
    suspects = (suspects | _point_moved(task.observations.y)) & task.observations.exact & ~cleared
    if (suspects == current.slips).all() or suspects.mean() > tuning.MOST_SLIPS:
        return None
    witness = suppose(task, suspects, current.effects)
    slips = contradicted(witness)
    if (slips == current.slips).all():
        return None
    return witness if (slips == suspects).all() else suppose(task, slips, current.effects)


def log_chance_of_slips(hypothesis: Hypothesis) -> float:
    """That so many readings are slips, at an unknown rate, and read as they do."""
    y, fitted, slips = hypothesis.task.observations.y, hypothesis.task.fitted, hypothesis.slips
    count, (some, none) = np.count_nonzero(slips & fitted), tuning.SLIP_RATE
    rate = float(betaln(some + count, none + np.count_nonzero(fitted) - count))
    if not count:
        return rate
    width = float(np.ptp(y[~slips])) / 2 or hypothesis.scale.spread
    off = np.unique(y[slips & fitted] - np.median(y[~slips])) / width  # a placeholder surprises only once
    telltale = tuning.MOVED_POINT_ODDS * np.count_nonzero(_point_moved(y)[slips & fitted])
    return rate - count * math.log(math.pi * width) - 2 * float(np.log(np.hypot(1, off)).sum()) + telltale


def _point_moved(y: Floats) -> Bools:
    """Readings such as 5.57 among 48.2 and 71.5: a decimal more than is usual, and ordinary without it."""
    scaled = y * 10.0 ** np.arange(MOST_DECIMALS)[:, None]
    decimals = np.count_nonzero(np.abs(scaled - np.rint(scaled)) > 1e-12 * np.abs(scaled), axis=0)
    extra = decimals - np.sort(decimals)[int((1 - tuning.MOST_SLIPS) * len(y))]
    if not (odd := (extra > 0) & (decimals < MOST_DECIMALS)).any():
        return np.asarray(odd)
    low, high, meant = y[~odd].min(), y[~odd].max(), y * 10.0**extra
    return np.asarray(odd & (low <= meant) & (meant <= high) & ((y < low) | (y > high)))


def stand_apart(y: Floats, among: Bools, gaps: float = 1.0) -> Bools:
    """The few readings, at either end, that a gap wider than all the others' range parts from them."""
    ordered, apart = np.sort(y[among]), np.zeros(len(y), dtype=bool)
    most = int(tuning.MOST_SLIPS * len(ordered))
    for side, values in ((1, ordered), (-1, -ordered[::-1])):
        inner, outer = values[-most - 1 : -1], values[len(values) - most :]
        extent = inner - values[most // 2]
        if len(wide := np.flatnonzero((outer - inner > gaps * extent) & (extent > 0))):
            apart |= among & (side * y >= outer[wide[0]])
    return apart


def contradicted(witness: Hypothesis) -> Bools:
    """Which of its slips are far from what it expects, with no neighbour to bear them out."""
    y, slips = witness.task.observations.y, witness.slips
    mean, sd = expected_readings(witness)
    errors = y[slips] - witness.scale.from_latent(mean)
    far = np.abs(witness.scale.to_latent(y[slips]) - mean) > tuning.SLIP_SIGMAS * sd
    found = slips.copy()
    # A warp can make much of an error that is ordinary in the outcome's own units.
    ordinary = tuning.PLAIN_SIGMAS * witness.scale.moments(mean, sd)[1]
    large = np.abs(errors) > np.maximum(ordinary, tuning.SLIP_SHARE * np.ptp(y[~slips]))
    found[slips] = far & large & ~_borne_out(witness, errors)
    return found


def expected_readings(hypothesis: Hypothesis) -> tuple[Floats, Floats]:
    """The latent mean and standard deviation of what each slip would have read."""
    fit, slips = hypothesis.fit, hypothesis.slips
    kept, aside = hypothesis.latent(hypothesis.task.fitted & ~slips), hypothesis.latent(slips)
    root = inverse_cholesky(hypothesis.covariance(kept))
    explained = (fit.kernel(aside.x, kept.x) + fit.likelihood.shared(aside, kept)) @ root.T
    variance = fit.kernel.variance(fit.kernel.embed(aside.x)) + fit.likelihood.total_variances(aside)
    mean = fit.mean(aside.x) + explained @ (root @ (kept.y - fit.mean(kept.x)))
    return mean, np.sqrt(np.maximum(variance - np.vecdot(explained, explained), 1e-14))


def _surprising(hypothesis: Hypothesis, residuals: Residuals) -> list[int]:
    """One by one, the readings furthest from what the rest predict, as the rest grow more consistent."""
    rows = hypothesis.task.fitted & ~hypothesis.slips
    y, latent = hypothesis.task.observations.y[rows], residuals.latent.y
    precision, weights, found = residuals.precision.copy(), residuals.weights.copy(), list[int]()
    total = left = max(float(latent @ weights), 1e-12)
    least = tuning.SLIP_SHARE * float(np.ptp(y)) / 2
    while len(found) < tuning.MOST_SLIPS * len(y):
        diagonal = np.maximum(precision.diagonal(), 1e-12)
        large = np.abs(y - hypothesis.scale.from_latent(latent - weights / diagonal)) > least
        surprise = large * weights**2 / diagonal
        surprise[found] = 0
        i = int(surprise.argmax())
        left -= surprise[i]
        if surprise[i] <= tuning.SUSPECT_SIGMAS**2 * max(left / total, 0.2):
            break
        found.append(i)
        column = precision[i] / diagonal[i]
        weights -= column * weights[i]
        precision -= np.outer(column, precision[i])
    return found


def _borne_out(witness: Hypothesis, errors: Floats) -> Bools:
    """Whether the nearest run read much the same, or it is on a cliff. Placeholders need a repeat."""
    observations, rows = witness.task.observations, np.flatnonzero(witness.slips)
    others = np.flatnonzero(witness.task.fitted | (witness.slips & (len(rows) <= tuning.FITTED_RUNS)))
    z = observations.x * witness.kernel.inverse_lengthscales
    apart = np.where(rows[:, None] == others, np.inf, squared_distances(z[rows], z[others]))
    nearest, y = others[apart.argmin(axis=1)], observations.y
    repeated = ((observations.x[rows] - observations.x[nearest]) ** 2).sum(axis=1) < SAME_SETTINGS
    wild = np.abs(errors) > tuning.PLACEHOLDER_RANGES * np.ptp(y[~witness.slips])
    _, value, counts = np.unique(y[rows], return_inverse=True, return_counts=True)
    placeholder = wild & (counts[value] > 1)
    alike = np.abs(y[rows] - y[nearest]) < np.abs(errors) / 3
    return np.asarray(
        (alike | _on_a_cliff(observations.x, witness.slips, errors)) & (repeated | ~placeholder)
    )


def _on_a_cliff(x: Floats, slips: Bools, errors: Floats) -> Bools:
    """Slips fall anywhere. Readings that err one way, past all the others on a parameter, are real."""
    past = np.hstack([x[slips] > x[~slips].max(axis=0), x[slips] < x[~slips].min(axis=0)])
    groups = np.hstack([past & (errors > 0)[:, None], past & (errors < 0)[:, None]])
    by_chance = past.shape[1] / binom(len(x), groups.sum(axis=0))
    return np.asarray(groups[:, (by_chance < tuning.CLIFF_CHANCE) & (groups.sum(axis=0) > 1)].any(axis=1))
