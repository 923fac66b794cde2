"""Which columns of old data were set, and why each of the others seems not to have been."""

from collections.abc import Sequence

import numpy as np

from nextrun.arrays import Bools, Ints
from nextrun.drafting.derived import derived
from nextrun.drafting.survey import FEW_LEVELS, Observed
from nextrun.drafting.vocabulary import COUNTERS, DATES, LABELS, MEASURED, NOTES, TO_MAXIMIZE, TO_MINIMIZE
from nextrun.errors import NextrunError
from nextrun.sheets.headers import header_key

MEASUREMENT = "looks like a measurement"
_MOST_LEVELS = 100
_ENOUGH_ROWS = 10  # in fewer, columns go together by chance
_SAMPLE_ROWS = 1_000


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


def rows_with_results(goals: Sequence[Observed]) -> Bools:
    rows: Bools = ~np.all([goal.absent for goal in goals], axis=0)
    return rows


def left_out(columns: Sequence[Observed], goals: Sequence[Observed]) -> dict[Observed, str]:
    """The reason for each column, other than the goals, that should not be a parameter."""
    measured = rows_with_results(goals)
    reasons = {c: why for c in columns if c not in goals and (why := _bookkeeping(c) or _no_choice(c))}

    def remaining() -> list[Observed]:
        return [column for column in columns if column not in reasons and column not in goals]

    reasons |= {c: MEASUREMENT for c in remaining() if c.numeric and c.words & MEASURED}
    first_goal = min(map(columns.index, goals))
    if any(columns.index(column) < first_goal for column in remaining()):  # settings come before results
        reasons |= {column: MEASUREMENT for column in remaining() if columns.index(column) > first_goal}
    rows = np.flatnonzero(measured)
    if len(rows) >= _ENOUGH_ROWS:
        reasons |= dict.fromkeys(_varying_in_replicates(remaining(), rows), MEASUREMENT)
    reasons |= {column: why for column in remaining() if (why := _incomplete(column, measured))}
    if len(rows) >= _ENOUGH_ROWS:
        reasons |= derived(remaining(), rows[:: 1 + len(rows) // _SAMPLE_ROWS])
    return {column: reasons[column] for column in columns if column in reasons}


def _bookkeeping(column: Observed) -> str | None:
    if not column.sample:
        return "is empty"
    if column.words & NOTES:
        return "holds notes"
    if column.dated or column.words & DATES:
        return "holds dates"
    return "looks like a label or a count" if _is_label(column) else None


def _is_label(column: Observed) -> bool:
    words, rows = column.words, len(column.cells)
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
    many = column.variety >= _ENOUGH_ROWS or column.variety == rows or column.words & {"id", "condition"}
    return counts_rows or (whole and bool(many) and bool(words & COUNTERS) and "of" not in words)


def _no_choice(column: Observed) -> str | None:
    if column.variety == 1:
        return "never changes"
    if not column.numeric and column.variety > max(FEW_LEVELS, min(_MOST_LEVELS, len(column.cells) / 2)):
        return "has too many different texts"
    return None


def _incomplete(column: Observed, measured: Bools) -> str | None:
    if any(j is None for _, j in column.parts):
        return "is not in every sheet"
    gaps = int((column.absent & measured).sum())
    slips = max(1, measured.sum() // 20)  # a few gaps are forgotten entries, which recording points out
    return f"is empty in {gaps:,} of the rows with results" if gaps > slips else None


def _varying_in_replicates(columns: Sequence[Observed], rows: Ints) -> Sequence[Observed]:
    """Where rows repeat the settings of the row above, the columns from the first that keeps changing."""
    repeats = np.ones(len(rows) - 1, dtype=bool)
    for j, column in enumerate(columns):
        same = np.diff(np.nan_to_num(column.codes[rows])) == 0
        noisy = column.numeric and 2 * column.variety > len(rows)
        if j >= 3 and noisy and repeats.mean() > 0.3 and same[repeats].mean() < 0.2:
            return columns[j:]
        repeats &= same
    return []
