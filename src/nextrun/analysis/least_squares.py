"""What the readings show of the terms by regression alone, as a check on a prior that expects few of them.

`coding` is terms × runs throughout, and is scaled so that a term's coefficient is its effect.
"""

import math

import numpy as np
from scipy import special

from nextrun.arrays import Floats, Ints

MOST_STEPS = 30  # of forward selection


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


def chance_of_fit(coding: Floats, owners: list[tuple[int, ...]], y: Floats) -> float:
    """An upper bound on the chance that pure noise is fitted as well as y is, by any few of these terms.

    `owners` has each term's parameters. Terms enter by forward selection, main effects more easily. Each set
    has an F-test, with a weighted Bonferroni correction for all the sets that could have been chosen
    (Genovese, Roeder and Wasserman 2006).
    """
    left, rest = coding - coding.mean(axis=1, keepdims=True), y - y.mean()
    total, lengths = rest @ rest, np.vecdot(left, left)
    mains = np.array([len(columns) == 1 for columns in owners], dtype=bool)
    rivals = np.where(mains, mains.sum(), (~mains).sum())
    chance, chosen = 1.0, list[tuple[int, ...]]()
    for count in range(1, min(len(y) - 2, MOST_STEPS) + 1):
        squares, freedom = np.vecdot(left, left), len(y) - 1 - count
        if not (new := squares > 1e-9 * lengths).any() or rest @ rest <= 1e-24 * total:
            break
        shares = 1 - (left[new] @ rest) ** 2 / squares[new] / (rest @ rest)
        best = np.flatnonzero(new)[(freedom / 2 * np.log(shares.clip(1e-300)) + np.log(rivals[new])).argmin()]
        direction = left[best] / math.sqrt(squares[best])
        left, rest = left - np.outer(left @ direction, direction), rest - (rest @ direction) * direction
        chosen.append(owners[best])
        tail = special.betainc(freedom / 2, count / 2, min(rest @ rest / total, 1))
        chance = min(chance, float(tail) / weight_of_terms(chosen, owners))
    return chance


def weight_of_terms(chosen: list[tuple[int, ...]], owners: list[tuple[int, ...]]) -> float:
    """A set's share of the test's size. The shares of all sets add up to at most 1.

    Most goes to what real processes are like (Chipman 1996): few active factors, most of their main effects,
    and few other terms, all among those factors.
    """
    active, factors = set[int]().union(*chosen), set[int]().union(*owners)
    among = [columns for columns in owners if active.issuperset(columns)]
    mains, chosen_mains = (sum(len(columns) == 1 for columns in terms) for terms in (among, chosen))
    return (
        _weight_of_subset(len(active), len(factors), fewest=1)
        * _weight_of_subset(mains - chosen_mains, mains)
        * _weight_of_subset(len(chosen) - chosen_mains, len(among) - mains)
    )


def _weight_of_subset(size: int, whole: int, fewest: int = 0) -> float:
    """The k-th size has a share in proportion to 1 / k(k + 1), which its subsets divide equally."""
    k, sizes = size - fewest + 1, whole - fewest + 1
    return (sizes + 1) / (sizes * k * (k + 1) * math.comb(whole, size))
