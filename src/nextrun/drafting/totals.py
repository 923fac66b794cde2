"""Groups of columns with a fixed total, as the parts of a mixture have."""

from collections.abc import Iterator, Sequence

import numpy as np

from nextrun.arrays import Floats
from nextrun.drafting.columns import MOST_COMPARED, SheetColumn

_FEWEST_ROWS, _MOST_ROWS = 4, 100  # to look for a total in
_MOST_SPREAD = 0.05  # of a total


def fixed_totals(columns: Sequence[SheetColumn]) -> Iterator[list[SheetColumn]]:
    """Each group that adds up to the same in every row but for rounding."""
    free = [column for column in columns if column.numeric and len(column.distinct) > 1]
    while len(free) > 1 and (group := _smallest_group(free)):
        if nearly_constant(np.sum([column.numbers for column in group], axis=0)):
            yield group
        free = [column for column in free if column not in group]


def nearly_constant(sums: Floats) -> bool:
    low, middle, high = np.nanquantile(sums, [0, 0.5, 1])
    return bool(high - low <= _MOST_SPREAD * abs(middle))


def _smallest_group(columns: Sequence[SheetColumn]) -> list[SheetColumn]:
    """The fewest columns, two or more, whose sum strays from some total by no more than their slack."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    x = np.column_stack([column.numbers for column in columns])
    x = np.unique(x[np.isfinite(x).all(axis=1)], axis=0)
    if len(x) < _FEWEST_ROWS:
        return []
    if len(columns) > MOST_COMPARED:  # those that weigh most in the direction in which the rows vary least
        weights = np.abs(np.linalg.eigh(np.cov(x.T))[1][:, 0])
        return _smallest_group([columns[j] for j in sorted(np.argsort(-weights)[:MOST_COMPARED])])
    x, spread = x[:: 1 + len(x) // _MOST_ROWS], np.array([np.ptp(column.distinct) for column in columns])
    rounding = np.array([column.rounding for column in columns])
    # Half of the last digit, but never so much that a column passes for a constant. Few rows must be exact.
    slack = (np.minimum(rounding, spread / 20) + spread / 500) * (1 if len(x) > _FEWEST_ROWS else 1e-6)
    x, ones = x - x.mean(axis=0), np.ones((len(x), 1))
    strays = np.block([[x - slack, -ones * spread.min()], [-x - slack, ones * spread.min()]]) / spread.min()
    chosen = np.append(np.ones(len(columns)), 0)  # the last unknown is the total
    found = milp(
        chosen,
        integrality=chosen,
        bounds=Bounds(np.where(chosen, 0, -np.inf), np.where(chosen, 1, np.inf)),
        constraints=[LinearConstraint(strays, ub=0), LinearConstraint(chosen, 2, len(x))],
        options={"node_limit": 500},
    )
    return [] if found.x is None else [c for c, taken in zip(columns, found.x, strict=False) if taken > 0.5]
