"""Which columns of old data were set, and why each of the others seems not to have been."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.drafting.survey import FEW_LEVELS, Observed
from nextrun.drafting.vocabulary import COUNTERS, DATES, LABELS, MEASURED, NOTES, TO_MAXIMIZE, TO_MINIMIZE
from nextrun.errors import NextrunError
from nextrun.sheets.headers import header_key

MEASUREMENT = "looks like a measurement"
_MOST_LEVELS = 100
_ENOUGH_ROWS = 10  # in fewer, columns go together by chance
_SAMPLE_ROWS = 1_000
_MOST_RATIOS = 40  # columns, beyond which pairs are too many to try


def likely_goal(columns: Sequence[Observed]) -> tuple[Observed, str]:
    """The column that is most like a result, and whether to maximize or minimize it."""
    numeric = [column for column in columns if column.numeric and not _bookkeeping(column)]
    if not numeric:
        raise NextrunError(
            "No column holds numbers that could be results. Add one, or start from a plain `init`."
        )

    def promise(column: Observed) -> tuple[bool, ...]:
        spread = bool(column.words & {"std", "sd", "stdev", "predicted", "margin"})
        return not spread, bool(column.words & TO_MAXIMIZE), bool(column.words & MEASURED), column.variety > 2

    goal = max(reversed(numeric), key=promise)
    return goal, "min" if goal.words & TO_MINIMIZE else "max"


def left_out(columns: Sequence[Observed], goals: Sequence[Observed]) -> dict[Observed, str]:
    """The reason for each column, other than the goals, that should not be a parameter."""
    measured = ~np.all([goal.absent for goal in goals], axis=0)
    reasons = {c: why for c in columns if c not in goals and (why := _bookkeeping(c) or _unfit(c, measured))}

    def remaining() -> list[Observed]:
        return [column for column in columns if column not in reasons and column not in goals]

    reasons |= dict.fromkeys(_named_as_results(remaining(), goals), MEASUREMENT)
    first_goal = min(map(columns.index, goals))
    if any(columns.index(column) < first_goal for column in remaining()):  # settings come before results
        reasons |= {column: MEASUREMENT for column in remaining() if columns.index(column) > first_goal}
    if measured.sum() >= _ENOUGH_ROWS:
        rows = np.flatnonzero(measured)
        reasons |= dict.fromkeys(_varying_in_replicates(remaining(), measured), MEASUREMENT)
        reasons |= dict(_derived(remaining(), rows[:: 1 + len(rows) // _SAMPLE_ROWS]))
    return reasons


def _bookkeeping(column: Observed) -> str | None:
    if not column.counts:
        return "is empty"
    if column.words & NOTES:
        return "holds notes"
    if column.dated or column.words & DATES:
        return "holds dates"
    return "looks like a label or a count" if _is_label(column) else None


def _is_label(column: Observed) -> bool:
    words, rows = column.words, len(column.texts)
    if header_key(column.header) in ("run", "batch", "status"):
        return True
    if column.unit:
        return False
    if words & LABELS and words <= LABELS | COUNTERS:
        return True
    if not column.numeric:
        return (
            bool(words & COUNTERS) and 2 * column.variety > rows and (words <= COUNTERS or rows > FEW_LEVELS)
        )
    counts_rows = rows >= _ENOUGH_ROWS and bool((np.diff(column.numbers) == 1).all())
    whole = bool((column.distinct % 1 == 0).all())
    many = column.variety > FEW_LEVELS or column.variety == rows
    return counts_rows or (whole and many and bool(words & COUNTERS) and "of" not in words)


def _unfit(column: Observed, measured: Bools) -> str | None:
    if column.variety == 1:
        return "never changes"
    if any(j is None for _, j in column.parts):
        return "is not in every sheet"
    if gaps := int((column.absent & measured).sum()):
        return f"is empty in {gaps} of the rows with results"
    if not column.numeric and column.variety > max(FEW_LEVELS, min(_MOST_LEVELS, len(column.texts) / 2)):
        return "has a different text in most rows"
    return None


def _named_as_results(columns: Sequence[Observed], goals: Sequence[Observed]) -> Iterator[Observed]:
    for column in columns:
        named_as_goal = len(column.stem) > 3 and any(column.words == goal.words - MEASURED for goal in goals)
        if column.numeric and (column.words & MEASURED or named_as_goal):
            yield column


def _varying_in_replicates(columns: Sequence[Observed], rows: Bools) -> Sequence[Observed]:
    """Where rows repeat the settings of the row above, the columns from the first that keeps changing."""
    repeats = np.ones(rows.sum() - 1, dtype=bool)
    for j, column in enumerate(columns):
        same = np.diff(column.codes[rows]) == 0
        noisy = column.numeric and 2 * column.variety > len(repeats)
        if j >= 3 and noisy and repeats.mean() > 0.3 and same[repeats].mean() < 0.2:
            return columns[j:]
        repeats &= same
    return []


def _derived(columns: Sequence[Observed], rows: np.ndarray) -> Iterator[tuple[Observed, str]]:
    """Columns that follow from others, which a suggestion could not set freely."""
    values = {
        c: c.codes[rows] for c in columns if not np.isnan(c.codes[rows]).any() and np.ptp(c.codes[rows])
    }
    kept = list(values)
    for column in reversed(values):
        if twin := next((c for c in kept[: kept.index(column)] if _twins(c, column, values)), None):
            kept.remove(column)
            yield column, f"goes with '{twin.header}'"
    numeric = [column for column in values if column.numeric]
    for column in [column for column in kept if column.numeric]:
        others = [other for other in numeric if other is not column]
        if parts := _summands(column, [c for c in others if c in kept and c.unit == column.unit], values):
            kept.remove(column)
            yield column, "is the sum of " + " and ".join(f"'{part.header}'" for part in parts)
        elif not column.unit and len(others) <= _MOST_RATIOS:
            for top, bottom in permutations([other for other in others if other.unit], 2):
                if _close(values[column] * values[bottom], values[top]) and top.unit == bottom.unit:
                    yield column, f"is '{top.header}' divided by '{bottom.header}'"
                    break


def _twins(first: Observed, second: Observed, values: dict[Observed, Floats]) -> bool:
    a, b = values[first], values[second]
    if first.numeric and second.numeric:
        return first.variety == second.variety > 3 and bool(np.corrcoef(a, b)[0, 1] > 0.99999)
    if first.variety != second.variety or 3 * first.variety > len(a):
        return False
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def _summands(total: Observed, others: list[Observed], values: dict[Observed, Floats]) -> list[Observed]:
    if not 2 <= len(others) <= min(_MOST_RATIOS, len(values[total]) / 2):
        return []
    weights = np.linalg.lstsq(np.column_stack([values[other] for other in others]), values[total])[0]
    parts = [other for other, weight in zip(others, weights, strict=True) if weight > 0.5]
    return (
        parts if len(parts) > 1 and _close(np.sum([values[p] for p in parts], axis=0), values[total]) else []
    )


def _close(a: Floats, b: Floats) -> bool:
    """Equal but for rounding, in nearly every row."""
    return bool(np.isclose(a, b, rtol=0.02).mean() > 0.9)
