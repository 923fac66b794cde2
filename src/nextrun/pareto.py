"""Dominance and hypervolume, for costs to minimize."""

import moocore
import numpy as np
from numpy.typing import ArrayLike

from nextrun.arrays import Bools, Floats
from nextrun.errors import NextrunError


def pareto_mask(costs: ArrayLike) -> Bools:
    """Which rows no other row beats. Tied rows are all kept; a row with a NaN never is."""
    table = _table(costs)
    mask = np.asarray(~np.isnan(table).any(axis=1))
    complete = table[mask]
    if len(complete) and table.shape[1] == 1:
        mask[mask] = complete[:, 0] == complete.min()
    elif len(complete):
        mask[mask] = moocore.is_nondominated(_finite(complete), keep_weakly=True)
    return mask


def hypervolume(costs: ArrayLike, reference: ArrayLike) -> float:
    """The volume that the rows dominate, up to the reference. Rows beyond it add nothing."""
    table, corner = _table(costs), _numbers(reference, "reference").ravel()
    if len(table) == 0:
        return 0.0
    if len(corner) != table.shape[1] or not np.isfinite(corner).all():
        raise NextrunError(
            f"The reference needs {table.shape[1]} finite numbers, one for each column of costs."
        )
    inside = table[(table < corner).all(axis=1)]
    if len(inside) == 0:
        return 0.0
    if np.isinf(inside).any():
        return np.inf
    if len(corner) == 1:
        return float(corner[0] - inside.min())
    return float(moocore.hypervolume(inside, ref=corner))


def _finite(table: Floats) -> Floats:
    """In the same order within each column. moocore takes an infinity for the end of its own lists."""
    if np.isfinite(table).all():
        return table
    return np.column_stack([np.unique(column, return_inverse=True)[1] for column in table.T]).astype(float)


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise NextrunError(f"The {name} must be numbers, in rows of equal length: {error}.") from None


def _table(costs: ArrayLike) -> Floats:
    table = _numbers(costs, "costs")
    if table.size == 0:
        return np.empty((0, 0))
    if table.ndim != 2:
        raise NextrunError("The costs need a row for each point and a column for each objective.")
    return table
