"""Scores that weigh the objectives into one, with other weights for each run."""

import numpy as np
from scipy.special import log_ndtr

from nextrun import tuning
from nextrun.acquisition.context import AcquisitionContext
from nextrun.arrays import Floats, Score
from nextrun.models.normal import log_sum

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(8)


def swept_weights(count: int, turn: int) -> Floats:
    """Weights that sum to 1, and cover the simplex evenly as the turns go by."""
    root = 2.0
    for _ in range(30):
        root = (1 + root) ** (1 / max(count, 2))  # the golden ratio's like for count - 1 dimensions
    cuts = np.sort((0.5 + turn * root ** -np.arange(1.0, count)) % 1)
    weights: Floats = np.diff(cuts, prepend=0, append=1) ** 2 + 0.002  # squared, to reach the ends too
    return weights / float(weights.sum())


def chebyshev_improvement(
    context: AcquisitionContext, weights: Floats, scale: tuple[Floats, Floats] | None = None
) -> Score:
    """ParEGO: the expected improvement of the largest weighted cost plus a little of their sum.

    That is the integral, up to the best value so far, of the chance that every term is below it.
    The terms are taken as independent, though the small sum ties them a little.
    `scale` is the ideal costs and their spans; by default they come from the front.
    """
    span = np.maximum(np.ptp(context.front, axis=0), 0.3)
    lowest, span = scale or (context.front.min(axis=0) - 0.1 * span, span)
    ideal, gains = lowest[:, None], (weights / span)[:, None]

    def terms(costs: Floats) -> Floats:
        weighted = gains * (costs - ideal)
        return np.asarray(weighted + tuning.CHEBYSHEV_AUGMENTATION * weighted.sum(axis=0))

    best = terms(context.front.T).max(axis=0).min()

    def score(points: Floats) -> Floats:
        forecast = context.forecast(points)
        mean, sd = (
            terms(context.costs(forecast)),
            (1 + tuning.CHEBYSHEV_AUGMENTATION) * gains * forecast.sd[: len(gains)],
        )
        start = (mean - np.sqrt(np.maximum(mean - best, 0) ** 2 + 12 * sd**2)).max(axis=0)
        half = np.maximum(best - start, 1e-300) / 2
        levels = best - half * (1 + _NODES[:, None])
        chances = log_ndtr((levels[:, None] - mean) / sd).sum(axis=1)
        gain = log_sum(chances + np.log(_NODE_WEIGHTS)[:, None]) + np.log(half)
        return np.asarray(gain + context.log_feasible(forecast))

    return score


def confidence_bound(context: AcquisitionContext, weights: Floats, explore: float) -> Score:
    """The weighted sum of optimistic costs. With one objective this is UCB."""
    best = (context.front @ weights).min()
    floors = np.array([[-np.inf if objective.target is None else 0] for objective in context.objectives])

    def score(points: Floats) -> Floats:
        forecast = context.forecast(points)
        bounds = context.costs(forecast) - explore * forecast.sd[: len(weights)]
        # A bound has no zero to multiply a probability by, so take its softened gain over the best.
        gain = 50 * (best - weights @ np.maximum(bounds, floors + 0.01 * bounds.clip(max=0)))
        softened = np.log(np.logaddexp(0, np.maximum(gain, -30))) + np.minimum(gain + 30, 0)
        return np.asarray(softened - np.log(50) + context.log_feasible(forecast))

    return score
