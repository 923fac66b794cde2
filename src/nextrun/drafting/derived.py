"""Columns that follow from others, and so could not be set freely in a suggestion."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.drafting.survey import Observed
from nextrun.sheets.units import is_unit, split_header

Values = dict[Observed, Floats]

_MOST_COMPARED = 40  # columns, beyond which there are too many ways to combine them


def derived(columns: Sequence[Observed], rows: Ints) -> dict[Observed, str]:
    """How each such column follows from the others, judged on these rows."""
    values = {c: c.codes[rows] for c in columns if np.ptp(c.codes[rows]) > 0}  # NaN fails too
    if len(values) > _MOST_COMPARED:
        return {}
    reasons: dict[Observed, str] = {}
    for j, column in enumerate(values):
        if twin := next(
            (c for c in list(values)[:j] if c not in reasons and _twins(c, column, values)), None
        ):
            reasons[column] = f"goes with '{twin.header}'"
    for column in values:
        others = [other for other in values if other.numeric and other is not column]
        free = [other for other in others if other not in reasons and other.unit == column.unit]
        if column.numeric and column not in reasons:
            reason = _as_sum(column, free, values) or _as_ratio(column, others, values)
            reasons |= {column: reason} if reason else {}
    return reasons


def _twins(first: Observed, second: Observed, values: Values) -> bool:
    """Whether they are one quantity in two units, or two names for the same levels."""
    a, b = values[first], values[second]
    if first.numeric and second.numeric:
        if first.variety > 3 and np.corrcoef(a, b)[0, 1] > 0.99999:
            return True
        stem, unit = split_header(second.header)
        return bool(first.unit and unit and stem == first.stem and is_unit(unit.split()[0]))
    pairs = len(set(zip(a, b, strict=True)))
    return 2 * pairs <= len(a) and pairs <= 1.1 * min(len(set(a)), len(set(b)))


def _as_sum(total: Observed, others: list[Observed], values: Values) -> str | None:
    if not 2 <= len(others) <= len(values[total]) / 2:
        return None
    weights = np.linalg.lstsq(np.column_stack([values[other] for other in others]), values[total])[0]
    parts = [other for other, weight in zip(others, weights, strict=True) if weight > 0.5]
    if len(parts) < 2 or not _close(np.sum([values[part] for part in parts], axis=0), values[total]):
        return None
    return "is the sum of " + " and ".join(f"'{part.header}'" for part in parts)


def _as_ratio(ratio: Observed, others: list[Observed], values: Values) -> str | None:
    for top, bottom in permutations([other for other in others if other.unit and not ratio.unit], 2):
        if top.unit == bottom.unit and _close(values[ratio] * values[bottom], values[top]):
            return f"is '{top.header}' divided by '{bottom.header}'"
    return None


def _close(a: Floats, b: Floats) -> bool:
    """Equal but for rounding, in nearly every row that is not all zeros."""
    telling = (a != 0) | (b != 0)
    return bool(np.isclose(a, b, rtol=0.02, atol=0)[telling].mean() > 0.9)
