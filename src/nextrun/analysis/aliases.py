"""Which terms the runs cannot tell apart. This depends on their settings alone, and on no model."""

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats


def aliases_of(coding: Floats, owners: list[tuple[int, ...]], mixtures: list[Floats]) -> tuple[Bools, Floats]:
    """Whether each term varies among the runs; and terms × terms, ±1 for aliases and otherwise 0.

    `coding` is terms × runs, and `owners` has each term's parameters. Two terms are aliases if their columns
    are alike. So are main effects of which one is a sum of the others, unless a mixture's total makes it so.
    """
    centred = coding - coding.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(centred, axis=1)
    varied = sizes > 0.1 * np.linalg.norm(coding, axis=1) + 1e-9
    mains = np.array([len(columns) == 1 for columns in owners])
    idle = {columns[0] for columns in owners} - {
        c[0] for c, v in zip(owners, varied & mains, strict=True) if v
    }
    varied &= [idle.isdisjoint(columns) for columns in owners]
    unit = centred * (varied / np.maximum(sizes, 1e-300))[:, None]
    term = np.unique(
        [columns + (-1,) * (2 - len(columns)) for columns in owners], axis=0, return_inverse=True
    )[1].ravel()
    correlations = unit @ unit.T
    signs = np.sign(correlations) * (np.abs(correlations) > tuning.ALIASED)
    mixed = np.array([any(weights[columns[0]] for weights in mixtures) for columns in owners])
    plain = np.flatnonzero(mains & varied & ~mixed & (np.bincount(term)[term] == 1))
    if 2 < len(plain) < coding.shape[1]:  # with fewer runs than factors, some such sums are certain
        values, vectors = np.linalg.eigh(correlations[np.ix_(plain, plain)])
        null = vectors[:, values < 1e-3] @ vectors[:, values < 1e-3].T
        signs[np.ix_(plain, plain)] = np.where(
            np.abs(null) > 0.05, -np.sign(null), signs[np.ix_(plain, plain)]
        )
    return varied, signs * np.not_equal.outer(term, term)
