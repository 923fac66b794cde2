"""Columns that follow from others, and groups of columns with a fixed total."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.drafting.columns import SheetColumn
from nextrun.drafting.vocabulary import IDENTIFIERS

Values = dict[SheetColumn, Floats]

_MOST_COMPARED = 40  # columns, beyond which there are too many ways to combine them
_FEWEST_ROWS, _MOST_ROWS = 4, 100  # to look for a total in


def derived(columns: Sequence[SheetColumn], rows: Ints) -> dict[SheetColumn, str]:
    """How each such column follows from the others. Of two that go together, a name stays and a code goes."""
    columns = sorted(columns, key=lambda column: bool(column.words & IDENTIFIERS))
    values = {c: c.codes[rows] for c in columns if np.ptp(c.codes[rows]) > 0}  # NaN fails too
    reasons: dict[SheetColumn, str] = {}
    for j, column in enumerate(values if len(values) <= _MOST_COMPARED else ()):
        twin = next((c for c in list(values)[:j] if c not in reasons and _twins(c, column, values)), None)
        if reason := (twin and f"goes with '{twin.header}'") or _as_sum_or_ratio(column, values, reasons):
            reasons[column] = reason
    return reasons


def _twins(first: SheetColumn, second: SheetColumn, values: Values) -> bool:
    """Whether they are one quantity in two units, or two names for the same levels."""
    a, b = values[first], values[second]
    if first.numeric and second.numeric:
        namesake = bool(first.unit) and second.header.startswith((f"{first.name} (", f"{first.name} ["))
        return bool(np.corrcoef(a, b)[0, 1] > (0.8 if namesake else 0.99999)) and first.variety > 3
    pairs = len(set(zip(a, b, strict=True)))
    return 2 * pairs <= len(a) and pairs <= 1.1 * min(len(set(a)), len(set(b)))


def _as_sum_or_ratio(column: SheetColumn, values: Values, gone: dict[SheetColumn, str]) -> str | None:
    others = [other for other in values if other.numeric and other is not column and column.numeric]
    alike = [other for other in others if other not in gone and other.unit == column.unit]
    if 2 <= len(alike) <= len(values[column]) / 2:
        weights = np.linalg.lstsq(np.column_stack([values[other] for other in alike]), values[column])[0]
        parts = [other for other, weight in zip(alike, weights, strict=True) if weight > 0.5]
        if len(parts) > 1 and _close(np.sum([values[part] for part in parts], axis=0), values[column]):
            return "is the sum of " + " and ".join(f"'{part.header}'" for part in parts)
    for top, bottom in permutations([other for other in others if other.unit and not column.unit], 2):
        if top.unit == bottom.unit and _close(values[column] * values[bottom], values[top]):
            return f"is '{top.header}' divided by '{bottom.header}'"
    return None


def _close(a: Floats, b: Floats) -> bool:
    """Equal but for rounding, in nearly every row that is not all zeros."""
    return bool(np.isclose(a, b, rtol=0.02, atol=0)[(a != 0) | (b != 0)].mean() > 0.9)


def fixed_totals(columns: Sequence[SheetColumn]) -> Iterator[tuple[list[SheetColumn], float]]:
    """Each group that adds up to the same in every row but for rounding, and the roundest total that fits."""
    free = [column for column in columns if column.numeric and len(column.distinct) > 1]
    while len(free) > 1 and (group := _smallest_group(free)):
        sums = np.sum([column.numbers for column in group], axis=0).round(9)
        low, middle, high = np.nanquantile(sums, [0, 0.5, 1])
        if high - low <= 0.05 * abs(middle):
            yield (
                group,
                next((t for n in range(15) if low <= (t := float(f"{middle:.{n}e}")) <= high), middle),
            )
        free = [column for column in free if column not in group]


def _smallest_group(columns: Sequence[SheetColumn]) -> list[SheetColumn]:
    """The fewest columns, two or more, whose sum strays from some total by no more than their slack."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    x = np.column_stack([column.numbers for column in columns])
    x = np.unique(x[np.isfinite(x).all(axis=1)], axis=0)
    if len(x) < _FEWEST_ROWS:
        return []
    if len(columns) > _MOST_COMPARED:  # those that weigh most in the direction in which the rows vary least
        weights = np.abs(np.linalg.eigh(np.cov(x.T))[1][:, 0])
        return _smallest_group([columns[j] for j in sorted(np.argsort(-weights)[:_MOST_COMPARED])])
    x, spread = x[:: 1 + len(x) // _MOST_ROWS], np.array([np.ptp(column.distinct) for column in columns])
    digits = np.array([next((n for n in range(9) if np.allclose(v, v.round(n), 0, 1e-10)), 9) for v in x.T])
    # Half of the last digit, but never so much that a column passes for a constant. Few rows must be exact.
    slack = (np.minimum(0.5 * 10.0**-digits, spread / 20) + spread / 500) * (
        1 if len(x) > _FEWEST_ROWS else 1e-6
    )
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
