"""Outliers: readings that a mistake explains far better than the other runs do.

A model bends toward a wrong reading and calls the rest noise. So suspects are picked generously, and then
judged by a model that was fitted without them, the held-out fit.
"""

import math
from typing import NamedTuple

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models.candidate_model import CandidateModel, fit_candidate
from nextrun.models.identification import Share, share_of
from nextrun.models.linalg import inverse_cholesky, squared_distances
from nextrun.models.prior import inflation
from nextrun.models.random_effects import LocalDrift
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


def with_other_outliers(
    current: CandidateModel, residuals: Residuals, cleared: Bools
) -> CandidateModel | None:
    """A rival with other readings left out, or None. Readings that stand apart can hide each other."""
    request = current.request
    if rival := refit_without_outliers(
        current, stand_apart(request.observations.y, ~current.outliers) & ~cleared
    ):
        return rival
    surprising = np.zeros_like(cleared)
    surprising[np.flatnonzero(request.fitted & ~current.outliers)[_surprising(current, residuals)]] = True
    return refit_without_outliers(current, surprising & ~cleared)


def refit_without_outliers(current: CandidateModel, new: Bools) -> CandidateModel | None:
    """The fit without those of its outliers and `new` that are contradicted. None if nothing changes."""
    request = current.request
    suspects = current.outliers | (new & request.observations.exact)
    if (suspects == current.outliers).all() or suspects.sum() > _most(len(suspects)):
        return None
    held_out = fit_candidate(request, suspects, current.effects)
    outliers = contradicted(held_out)
    if (outliers == current.outliers).all():
        return None
    return held_out if (outliers == suspects).all() else fit_candidate(request, outliers, current.effects)


def wild(candidate: CandidateModel) -> Bools:
    """Readings so far beyond all others that they are worth a question, whatever a model makes of them."""
    y = candidate.request.observations.y
    return stand_apart(
        candidate.scale.to_latent(y) if candidate.request.log else y, np.isfinite(y), tuning.WILD_GAP
    )


def log_chance_of_outliers(candidate: CandidateModel) -> float:
    """That the readings which it leaves out are mistakes, and read as they do."""
    if not (counted := candidate.request.fitted[candidate.outliers]).any():
        return 0.0
    y = candidate.request.observations.y[candidate.outliers][counted]
    first = np.unique(y, return_index=True)[1]  # a placeholder surprises only once
    densities = _log_density_of_mistakes(candidate, *expected_readings(candidate))[counted]
    return float(densities[first].sum()) - tuning.OUTLIER_COST * len(y)


def contradicted(held_out: CandidateModel) -> Bools:
    """Which of the readings that it leaves out are probably mistakes, with no run nearby to bear them out."""
    y, outliers = held_out.request.observations.y, held_out.outliers
    mean, sd = expected_readings(held_out)
    odds = _log_density_of_mistakes(held_out, mean, sd) - _log_density(held_out, y[outliers], mean, sd)
    large = np.abs(y[outliers] - held_out.scale.from_latent(mean)) > tuning.OUTLIER_SHARE * np.ptp(
        y[~outliers]
    )
    found = outliers.copy()
    found[outliers] = (large & (odds > tuning.OUTLIER_COST)) | wild(held_out)[outliers]
    for index, share in zip(np.flatnonzero(found), _shares(held_out, mean, found), strict=True):
        found[index] = not share.refuted
    return found | (outliers & placeholders(y, outliers))


def outliers_of(candidate: CandidateModel) -> list[Outlier]:
    """The latest reading is never established: the process itself may just have changed."""
    if not (outliers := candidate.outliers).any():
        return []
    observations, (means, sds) = candidate.request.observations, expected_readings(candidate)
    followed, stand_ins = (
        observations.age >= observations.age[~outliers].min(),
        placeholders(observations.y, outliers),
    )
    rows = zip(
        np.flatnonzero(outliers).tolist(), means, sds, _shares(candidate, means, outliers), strict=True
    )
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


def expected_readings(candidate: CandidateModel) -> tuple[Floats, Floats]:
    """The latent mean and standard deviation of what each outlier would have read."""
    fit, outliers = candidate.fit, candidate.outliers
    kept, aside = candidate.latent(candidate.request.fitted & ~outliers), candidate.latent(outliers)
    root = inverse_cholesky(candidate.covariance(kept))
    explained = (fit.kernel(aside.x, kept.x) + fit.likelihood.shared(aside, kept)) @ root.T
    variance = fit.kernel.variance(fit.kernel.embed(aside.x)) + fit.likelihood.total_variances(aside)
    mean = fit.mean(aside.x) + explained @ (root @ candidate.residuals(kept))
    return mean, inflation(len(kept)) * np.sqrt(np.maximum(variance - np.vecdot(explained, explained), 1e-14))


def _most(count: int) -> int:
    """How many of so many readings may be left out. The rest of a few would agree by chance."""
    return int(tuning.MOST_OUTLIERS * (count - tuning.FEWEST_FOR_SELECTION)) + 1


def _log_density(held_out: CandidateModel, y: Floats, mean: Floats, sd: Floats) -> Floats:
    """Of true readings, in the outcome's units. Real processes surprise more often than a normal allows,
    and more so with few runs to go by, or among distinct choices.
    """
    experience = 0 if held_out.request.layout.listed else np.count_nonzero(~held_out.outliers)
    freedom = float(np.clip(experience / tuning.READINGS_PER_FREEDOM, *tuning.FREEDOM))
    z = (held_out.scale.to_latent(y) - mean) / sd
    constant = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2) - math.log(freedom * math.pi) / 2
    return np.asarray(
        constant - (freedom + 1) / 2 * np.log1p(z**2 / freedom) + np.log(held_out.scale.slope(y) / sd)
    )


def _log_density_of_mistakes(held_out: CandidateModel, mean: Floats, sd: Floats) -> Floats:
    """A mistake is any number at all or, beyond the other readings, as likely the right one mistyped."""
    y, others = (
        held_out.request.observations.y[held_out.outliers],
        held_out.request.observations.y[~held_out.outliers],
    )
    width = float(np.ptp(others)) / 2 or held_out.scale.spread
    anything = -math.log(math.pi * width) - 2 * np.log(np.hypot(1, (y - np.median(others)) / width))
    meant = _log_density(held_out, FACTORS[:, None] * y, mean, sd)
    mistyped = np.logaddexp.reduce(meant + np.log(FACTOR_SHARES * np.abs(FACTORS))[:, None], axis=0)
    mistyped = np.where(_may_be_mistyped(y, others), mistyped + math.log(tuning.MISTYPED_SHARE), -np.inf)
    return np.asarray(np.logaddexp(anything + math.log1p(-tuning.MISTYPED_SHARE), mistyped))


def _may_be_mistyped(y: Floats, others: Floats) -> Bools:
    """Whether each lies well beyond the others, and among them once it is typed again."""
    low, high, meant = others.min(), others.max(), FACTORS[:, None] * y
    gap = tuning.OUTLIER_GAP * (high - low)
    return np.asarray(
        ((y < low - gap) | (y > high + gap)) & ((low - gap < meant) & (meant < high + gap)).any(axis=0)
    )


def _shares(held_out: CandidateModel, expected: Floats, which: Bools) -> list[Share]:
    """For some of its outliers, what the nearest runs make of them. `expected` is for all its outliers."""
    latent, found = held_out.latent(np.ones_like(which)), []
    residuals, noises = np.zeros(len(which)), held_out.fit.likelihood.variances(latent)
    residuals[held_out.outliers] = latent.y[held_out.outliers] - expected
    if which.any():
        fitted = Residuals.of(held_out)
        residuals[held_out.request.fitted & ~held_out.outliers] = (
            fitted.weights * noises[held_out.request.fitted & ~held_out.outliers]
        )
    # Where the response itself changes with time, only a run that is close in time too bears on a reading.
    moving = any(isinstance(effect, LocalDrift) for effect in held_out.effects)
    x = np.column_stack([latent.x, moving * latent.age])
    for i in np.flatnonzero(which):
        apart = squared_distances(x[[i]], x)[0]
        apart[i] = -1
        near: Ints = np.argsort(apart, kind="stable")[:NEIGHBOURS]
        claimed = residuals[i] * (near == i)
        found.append(
            share_of(claimed, residuals[near], np.diag(noises[near]), x[near], held_out.request.layout)
        )
    return found


def _surprising(candidate: CandidateModel, residuals: Residuals) -> list[int]:
    """One by one, the readings furthest from what the rest predict, as the rest grow more consistent."""
    rows = candidate.request.fitted & ~candidate.outliers
    y, latent = candidate.request.observations.y[rows], residuals.latent.y
    precision, weights, found = residuals.precision.copy(), residuals.weights.copy(), list[int]()
    total = left = max(float(latent @ weights), 1e-12)
    least = tuning.OUTLIER_SHARE * float(np.ptp(y)) / 2
    needed = np.full(len(y), tuning.SUSPECT_SIGMAS**2)
    for end in (y.argmin(), y.argmax()):
        if _may_be_mistyped(y[[end]], np.delete(y, end))[0]:
            needed[end] = tuning.MISTYPED_SIGMAS**2
    while len(found) < _most(len(y)):
        diagonal = np.maximum(precision.diagonal(), 1e-12)
        large = np.abs(y - candidate.scale.from_latent(latent - weights / diagonal)) > least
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
