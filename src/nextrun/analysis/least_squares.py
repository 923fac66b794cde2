"""What the readings show of the terms by regression alone, as a check on a prior that expects few of them.

`coding` is terms × runs throughout, and is scaled so that a term's coefficient is its effect.
"""

import math

import numpy as np
from scipy import special

from nextrun.arrays import Bools, Floats, Ints

MOST_STEPS = 30  # of forward selection
MAIN_SHARE = 2 / 3  # of the test's size, for main effects


def debiased(
    coding: Floats, sizes: Floats, groups: Ints, residuals: Floats, noise: Floats
) -> tuple[Floats, Floats]:
    """For each term, what to add to a model's estimate to undo its prior, and the standard error of the sum.

    This is the debiased estimator of Zhang and Zhang (2014). The model's residuals are regressed on one term
    at a time, while each term outside its group may be off by its root mean square in `sizes`. `noise` is
    each reading's standard deviation. A term that does not vary has an error that is vast.
    """
    scaled = coding * sizes[:, None] / noise
    covariance = np.linalg.inv(np.eye(len(scaled)) + scaled @ scaled.T)
    ridge = covariance @ (scaled @ (residuals / noise))
    information, score = np.empty(len(scaled)), np.empty(len(scaled))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        precision = np.linalg.inv(covariance[np.ix_(rows, rows)])
        information[rows], score[rows] = precision.diagonal() - 1, precision @ ridge[rows]
    information = information.clip(1e-12)
    return sizes * score / information, sizes / np.sqrt(information)


def chance_of_fit(coding: Floats, mains: Bools, y: Floats) -> float:
    """An upper bound on the chance that pure noise is fitted as well as y is, by any few of these terms.

    Terms enter by forward selection. Each set has an F-test, with a weighted Bonferroni correction for all
    the sets that could have been chosen (Genovese, Roeder and Wasserman 2006). Small sets and main effects
    have most of the weight.
    """
    left, rest = coding - coding.mean(axis=1, keepdims=True), y - y.mean()
    total, lengths = rest @ rest, np.vecdot(left, left)
    weights = np.where(mains, MAIN_SHARE / max(mains.sum(), 1), (1 - MAIN_SHARE) / max((~mains).sum(), 1))
    chance, weight = 1.0, 1.0
    for count in range(1, min(len(y) - 2, MOST_STEPS) + 1):
        squares, freedom = np.vecdot(left, left), len(y) - 1 - count
        if not (new := squares > 1e-9 * lengths).any() or rest @ rest <= 1e-24 * total:
            break
        shares = 1 - (left[new] @ rest) ** 2 / squares[new] / (rest @ rest)
        best = np.flatnonzero(new)[
            (freedom / 2 * np.log(shares.clip(1e-300)) - np.log(weights[new])).argmin()
        ]
        direction = left[best] / math.sqrt(squares[best])
        left, rest = left - np.outer(left @ direction, direction), rest - (rest @ direction) * direction
        weight *= count * weights[best]
        tail = special.betainc(freedom / 2, count / 2, min(rest @ rest / total, 1))
        chance = min(chance, tail * count * (count + 1) / weight)
    return float(chance)
