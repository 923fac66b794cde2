"""Outliers: readings that a mistake explains far better than the other runs do.

A model bends toward a wrong reading and calls the rest noise. So suspects are picked generously, and then
judged by a model that was fitted without them, the *witness*.
"""

import math
from typing import NamedTuple

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models.hypotheses import Hypothesis, suppose
from nextrun.models.identification import Share, share_of
from nextrun.models.linalg import inverse_cholesky, squared_distances
from nextrun.models.prior import inflation
from nextrun.models.residuals import Residuals

# What turns a mistyped number into the one that was meant, and how usual each mistake is.
FACTORS = np.array([10, 0.1, -1, 100, 0.01, 1e3, 1e-3])
FACTOR_SHARES = np.array([0.35, 0.35, 0.1, 0.05, 0.05, 0.05, 0.05])
NEIGHBOURS = 24


class Outlier(NamedTuple):
    place: int  # among the observations
    mean: float  # of what it should have read, on the latent scale
    sd: float
    established: bool
    placeholder: bool


def with_other_slips(current: Hypothesis, residuals: Residuals, cleared: Bools) -> Hypothesis | None:
    """A rival with other readings left out, or None. Readings that stand apart can hide each other."""
    task = current.task
    if rival := judged(current, stand_apart(task.observations.y, ~current.slips) & ~cleared):
        return rival
    surprising = np.zeros_like(cleared)
    surprising[np.flatnonzero(task.fitted & ~current.slips)[_surprising(current, residuals)]] = True
    return judged(current, surprising & ~cleared)


def judged(current: Hypothesis, new: Bools) -> Hypothesis | None:
    """The fit without the contradicted ones among its slips and `new`, or None if those are its slips."""
    task = current.task
    suspects = current.slips | (new & task.observations.exact)
    if (suspects == current.slips).all() or suspects.sum() > _most(len(suspects)):
        return None
    witness = suppose(task, suspects, current.effects)
    slips = contradicted(witness)
    if (slips == current.slips).all():
        return None
    return witness if (slips == suspects).all() else suppose(task, slips, current.effects)


def wild(hypothesis: Hypothesis) -> Bools:
    """Readings so far beyond all others that they are worth a question, whatever a model makes of them."""
    y = hypothesis.task.observations.y
    return stand_apart(
        hypothesis.scale.to_latent(y) if hypothesis.task.log else y, np.isfinite(y), tuning.WILD_GAP
    )


def log_chance_of_slips(hypothesis: Hypothesis) -> float:
    """That the readings which it leaves out are mistakes, and read as they do."""
    if not (counted := hypothesis.task.fitted[hypothesis.slips]).any():
        return 0.0
    y = hypothesis.task.observations.y[hypothesis.slips][counted]
    first = np.unique(y, return_index=True)[1]  # a placeholder surprises only once
    densities = _log_density_of_mistakes(hypothesis, *expected_readings(hypothesis))[counted]
    return float(densities[first].sum()) - tuning.SLIP_COST * len(y)


def contradicted(witness: Hypothesis) -> Bools:
    """Which of the readings that it leaves out are probably mistakes, with no run nearby to bear them out."""
    y, slips = witness.task.observations.y, witness.slips
    mean, sd = expected_readings(witness)
    odds = _log_density_of_mistakes(witness, mean, sd) - _log_density(witness, y[slips], mean, sd)
    large = np.abs(y[slips] - witness.scale.from_latent(mean)) > tuning.SLIP_SHARE * np.ptp(y[~slips])
    found = slips.copy()
    found[slips] = (large & (odds > tuning.SLIP_COST)) | wild(witness)[slips]
    for index, share in zip(np.flatnonzero(found), _shares(witness, mean, found), strict=True):
        found[index] = not share.refuted
    return found | (slips & placeholders(y, slips))


def outliers_of(hypothesis: Hypothesis) -> list[Outlier]:
    """The latest reading is never established: the process itself may just have changed."""
    if not (slips := hypothesis.slips).any():
        return []
    observations, (means, sds) = hypothesis.task.observations, expected_readings(hypothesis)
    followed, stand_ins = (
        observations.age >= observations.age[~slips].min(),
        placeholders(observations.y, slips),
    )
    rows = zip(np.flatnonzero(slips).tolist(), means, sds, _shares(hypothesis, means, slips), strict=True)
    return [
        Outlier(
            i,
            float(mean),
            float(sd),
            bool(stand_ins[i] or (share.identified and followed[i])),
            bool(stand_ins[i]),
        )
        for i, mean, sd, share in rows
    ]


def placeholders(y: Floats, odd: Bools) -> Bools:
    """Among odd readings, those such as 9999 or -1 for no result: the same each time, and no real amount."""
    usual = y[~odd]
    _, value, counts = np.unique(y, return_inverse=True, return_counts=True)
    unreal = np.abs(y) > tuning.PLACEHOLDER_SIZE * np.abs(usual).max()
    unreal |= ((y < 0) & (usual.min() > 0)) | ((y > 0) & (usual.max() < 0))
    return np.asarray(odd & unreal & (counts[value] > 1))


def stand_apart(y: Floats, among: Bools, gaps: float = 1.0) -> Bools:
    """The few readings, at either end, that a gap of so many times the others' range parts from them."""
    ordered, apart = np.sort(y[among]), np.zeros(len(y), dtype=bool)
    most = max(_most(len(ordered)), 1)
    for side, values in ((1, ordered), (-1, -ordered[::-1])):
        inner, outer = values[-most - 1 : -1], values[len(values) - most :]
        extent = inner - values[most // 2]
        if len(wide := np.flatnonzero((outer - inner > gaps * extent) & (extent > 0))):
            apart |= among & (side * y >= outer[wide[0]])
    return apart


def expected_readings(hypothesis: Hypothesis) -> tuple[Floats, Floats]:
    """The latent mean and standard deviation of what each slip would have read."""
    fit, slips = hypothesis.fit, hypothesis.slips
    kept, aside = hypothesis.latent(hypothesis.task.fitted & ~slips), hypothesis.latent(slips)
    root = inverse_cholesky(hypothesis.covariance(kept))
    explained = (fit.kernel(aside.x, kept.x) + fit.likelihood.shared(aside, kept)) @ root.T
    variance = fit.kernel.variance(fit.kernel.embed(aside.x)) + fit.likelihood.total_variances(aside)
    mean = fit.mean(aside.x) + explained @ (root @ hypothesis.residuals(kept))
    return mean, inflation(len(kept)) * np.sqrt(np.maximum(variance - np.vecdot(explained, explained), 1e-14))


def _most(count: int) -> int:
    """How many of so many readings may be left out. The rest of a few would agree by chance."""
    return int(tuning.MOST_SLIPS * (count - tuning.FEWEST_TROUBLED)) + 1


def _log_density(witness: Hypothesis, y: Floats, mean: Floats, sd: Floats) -> Floats:
    """Of true readings, in the outcome's units. Real processes surprise more often than a normal allows,
    and more so with few runs to go by, or among distinct choices.
    """
    experience = 0 if witness.task.layout.listed else np.count_nonzero(~witness.slips)
    freedom = float(np.clip(experience / tuning.READINGS_PER_FREEDOM, *tuning.FREEDOM))
    z = (witness.scale.to_latent(y) - mean) / sd
    constant = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2) - math.log(freedom * math.pi) / 2
    return np.asarray(
        constant - (freedom + 1) / 2 * np.log1p(z**2 / freedom) + np.log(witness.scale.slope(y) / sd)
    )


def _log_density_of_mistakes(witness: Hypothesis, mean: Floats, sd: Floats) -> Floats:
    """A mistake is any number at all or, beyond the other readings, as likely the right one mistyped."""
    y, others = witness.task.observations.y[witness.slips], witness.task.observations.y[~witness.slips]
    width = float(np.ptp(others)) / 2 or witness.scale.spread
    anything = -math.log(math.pi * width) - 2 * np.log(np.hypot(1, (y - np.median(others)) / width))
    meant = _log_density(witness, FACTORS[:, None] * y, mean, sd)
    mistyped = np.logaddexp.reduce(meant + np.log(FACTOR_SHARES * np.abs(FACTORS))[:, None], axis=0)
    mistyped = np.where(_may_be_mistyped(y, others), mistyped + math.log(tuning.MISTYPED_SHARE), -np.inf)
    return np.asarray(np.logaddexp(anything + math.log1p(-tuning.MISTYPED_SHARE), mistyped))


def _may_be_mistyped(y: Floats, others: Floats) -> Bools:
    """Whether each lies well beyond the others, and among them once it is typed again."""
    low, high, meant = others.min(), others.max(), FACTORS[:, None] * y
    gap = tuning.SLIP_GAP * (high - low)
    return np.asarray(
        ((y < low - gap) | (y > high + gap)) & ((low - gap < meant) & (meant < high + gap)).any(axis=0)
    )


def _shares(witness: Hypothesis, expected: Floats, which: Bools) -> list[Share]:
    """For some of its slips, what the nearest runs make of them. `expected` is for all its slips."""
    latent, found = witness.latent(np.ones_like(which)), []
    residuals, noises = np.zeros(len(which)), witness.fit.likelihood.variances(latent)
    residuals[witness.slips] = latent.y[witness.slips] - expected
    if which.any():
        fitted = Residuals.of(witness)
        residuals[witness.task.fitted & ~witness.slips] = (
            fitted.weights * noises[witness.task.fitted & ~witness.slips]
        )
    for i in np.flatnonzero(which):
        apart = squared_distances(latent.x[[i]], latent.x)[0]
        apart[i] = -1
        near: Ints = np.argsort(apart, kind="stable")[:NEIGHBOURS]
        claimed = residuals[i] * (near == i)
        found.append(
            share_of(claimed, residuals[near], np.diag(noises[near]), latent.x[near], witness.task.layout)
        )
    return found


def _surprising(hypothesis: Hypothesis, residuals: Residuals) -> list[int]:
    """One by one, the readings furthest from what the rest predict, as the rest grow more consistent."""
    rows = hypothesis.task.fitted & ~hypothesis.slips
    y, latent = hypothesis.task.observations.y[rows], residuals.latent.y
    precision, weights, found = residuals.precision.copy(), residuals.weights.copy(), list[int]()
    total = left = max(float(latent @ weights), 1e-12)
    least = tuning.SLIP_SHARE * float(np.ptp(y)) / 2
    needed = np.full(len(y), tuning.SUSPECT_SIGMAS**2)
    for end in (y.argmin(), y.argmax()):
        if _may_be_mistyped(y[[end]], np.delete(y, end))[0]:
            needed[end] = tuning.MISTYPED_SIGMAS**2
    while len(found) < _most(len(y)):
        diagonal = np.maximum(precision.diagonal(), 1e-12)
        large = np.abs(y - hypothesis.scale.from_latent(latent - weights / diagonal)) > least
        surprise = large * weights**2 / diagonal
        surprise[found] = 0
        i = int((surprise / needed).argmax())
        left -= surprise[i]
        if surprise[i] <= needed[i] * max(left / total, 0.2):
            break
        found.append(i)
        column = precision[i] / diagonal[i]
        weights -= column * weights[i]
        precision -= np.outer(column, precision[i])
    return found
