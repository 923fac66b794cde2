"""A function with unknown constants as a head start: the user's formula, or a peak at a guess.

The constants are fitted to the readings. Its slopes by them are basis functions, so that the Gaussian
process carries their covariance (Laplace's approximation).
"""

from collections.abc import Callable

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models.scaling import Scale, plain_scale
from nextrun.models.settings_kernel import Layout
from nextrun.models.transfer import tuning
from nextrun.models.transfer.informed_prior import HeadStart, PriorTerms

# From x and rows of constants, as standard scores of their prior, to a row of values for each.
Curve = Callable[[Floats, Floats], Floats]

STARTS, FIT_STEP, SECANT_STEP = 64, 1e-4, 0.3
BLOCK = 500
WILD = 3.0  # times the range over a sample of the space: a pole must not swamp the rest


class FittedCurve(HeadStart):
    """`anywhere` holds features from all over the space. A curve that `measures` has units."""

    def __init__(
        self, curve: Curve, count: int, anywhere: Floats, x: Floats, y: Floats, measures: bool
    ) -> None:
        self._curve = curve
        self._scores: Floats = np.zeros(count)
        if len(y) >= tuning.FEWEST_READINGS and np.ptp(y):
            target = plain_scale(y, ()).standardized(y)
            self._scores = fit_constants(lambda scores: _misfit(curve(x, scores), target), count)[0]
        values = curve(anywhere, self._scores[None])[0]
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        self._ends = values.min() - WILD * np.ptp(values), values.max() + WILD * np.ptp(values)
        self._scale: Scale = plain_scale(values, ())
        self.varies, self.cost = bool(np.ptp(values)), 0.5 * float(self._scores @ self._scores)
        self.scale = self._scale if measures else None
        self.odds = tuning.FORMULA_ODDS if measures else tuning.GUESS_ODDS
        self.own = tuning.FORMULA_OWN if measures else tuning.GUESS_OWN

    def shape(self, x: Floats) -> Floats:
        return self._standardized(x, self._scores[None]).ravel()

    def prior_terms(self, x: Floats) -> PriorTerms:
        steps = SECANT_STEP * np.eye(len(self._scores) + 1)[:, 1:]
        values = self._standardized(x, self._scores + steps)
        shape, envelope = values[0], np.ones(len(x))
        if self.scale:
            centre = self.scale.centre / self.scale.spread
            envelope += tuning.FORMULA_ENVELOPE * (np.abs(shape + centre) / np.hypot(1, centre) - 1)
        return PriorTerms(shape, np.empty((len(x), 0)), (values[1:] - shape).T / SECANT_STEP, envelope)

    def _standardized(self, x: Floats, scores: Floats) -> Floats:
        blocks = [self._curve(x[i : i + BLOCK], scores) for i in range(0, len(x), BLOCK)]
        values = np.concatenate([np.empty((len(scores), 0)), *blocks], axis=1)
        return np.nan_to_num(self._scale.standardized(values.clip(*self._ends)))


def fit_constants(misfit: Callable[[Floats], Floats], count: int) -> tuple[Floats, Floats]:
    """The most probable standard scores and their covariance. `misfit` gives whitened errors, row by row."""
    if not count:
        return np.zeros(0), np.zeros((0, 0))

    def errors(scores: Floats) -> Floats:
        return np.column_stack([np.nan_to_num(misfit(scores), nan=1e3).clip(-1e9, 1e9), scores])

    def at(scores: Floats) -> Floats:
        return errors(scores[None]).ravel()

    def slopes(scores: Floats) -> Floats:
        rows = errors(scores + FIT_STEP * np.eye(count + 1)[:, 1:])
        return np.asarray((rows[1:] - rows[0]).T / FIT_STEP)

    starts = np.vstack([np.zeros(count), np.random.default_rng(0).standard_normal((STARTS, count))])
    start = starts[(errors(starts) ** 2).sum(axis=1).argmin()]
    from scipy.optimize import least_squares  # slow to import

    found = least_squares(at, start, slopes, ftol=1e-3, max_nfev=30)
    jacobian: Floats = np.asarray(found.jac, dtype=float)
    return found.x, np.linalg.pinv(jacobian.T @ jacobian, rcond=1e-15, hermitian=True)


def _misfit(values: Floats, target: Floats) -> Floats:
    """What is left of standardized readings after the best rising straight line through each row."""
    with np.errstate(all="ignore"):
        values = np.where(np.isfinite(values).any(axis=0), values, 0.0)
        values = values - values.mean(axis=1, keepdims=True)
        slope = np.maximum(values @ target, 0) / (np.vecdot(values, values) + 1e-300)
        return np.asarray((target - slope[:, None] * values) / tuning.MISFIT)


def peak(layout: Layout, guess: Floats, columns: Ints) -> tuple[Curve, int]:
    """A bell near the guessed features, in these columns. Its constants move it and set its widths."""
    groups, group = np.unique(layout.group[columns], return_inverse=True)
    moving = np.flatnonzero(layout.numeric[columns])
    typical = 2 * np.bincount(group, layout.variance[columns])[group] + 1e-12
    narrowness = tuning.GUESS_REACH / len(groups) / typical

    def curve(x: Floats, scores: Floats) -> Floats:
        centres, x = np.tile(guess[columns], (len(scores), 1)), x[:, columns]
        centres[:, moving] += tuning.GUESS_ERROR * scores[:, len(groups) :]
        weights = narrowness * np.exp(2 * tuning.GUESS_REACH_SD * scores[:, group])
        apart = weights @ (x * x).T - 2 * (weights * centres) @ x.T + np.vecdot(weights, centres**2)[:, None]
        return np.asarray(np.exp(-0.5 * apart))

    return curve, len(groups) + len(moving)
