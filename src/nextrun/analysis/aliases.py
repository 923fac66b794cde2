"""Which terms the runs cannot tell apart. This depends on their settings alone, and on no model."""

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats, Ints

LEAST_VARIATION = 0.1  # of a column's length: one that varies less is as good as constant
SINGULAR, LEAST_LOADING = 1e-3, 0.05  # an eigenvalue of the correlations, and a term's part in its vector


def aliases_of(coding: Floats, owners: list[tuple[int, ...]], mixtures: list[Floats]) -> tuple[Bools, Floats]:
    """Whether each term varies among the runs; and terms × terms, ±1 for aliases and otherwise 0.

    `coding` is terms × runs, and `owners` has each term's parameters. Two terms are aliases if their columns
    are alike. So are main effects of which one is a sum of the others, unless a mixture's total makes it so.
    """
    centred = coding - coding.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(centred, axis=1)
    varied = sizes > LEAST_VARIATION * np.linalg.norm(coding, axis=1) + 1e-9
    mains = np.array([len(columns) == 1 for columns in owners])
    moved = {columns[0] for columns, yes in zip(owners, varied & mains, strict=True) if yes}
    varied &= [moved.issuperset(columns) for columns in owners]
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
        null = vectors[:, values < SINGULAR] @ vectors[:, values < SINGULAR].T
        signs[np.ix_(plain, plain)] = np.where(
            np.abs(null) > LEAST_LOADING, -np.sign(null), signs[np.ix_(plain, plain)]
        )
    return varied, signs * np.not_equal.outer(term, term)


def confounded(coding: Floats, levels: Ints) -> Bools:
    """For each term, whether it changes only from one level of a block to another. `levels` is for each run.

    A block that has a level for nearly every run is noise, and confounds nothing.
    """
    levels, counts = np.unique(levels, return_inverse=True, return_counts=True)[1:]
    if len(counts) > len(levels) / 2:
        return np.zeros(len(coding), dtype=bool)
    centred = coding - coding.mean(axis=1, keepdims=True)
    between = np.array([(np.bincount(levels, column) ** 2 / counts).sum() for column in centred])
    return np.asarray(between > tuning.ALIASED**2 * np.vecdot(centred, centred) + 1e-18)
