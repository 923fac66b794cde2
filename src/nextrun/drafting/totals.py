"""Groups of columns with a fixed total, as the parts of a mixture have."""

import math
from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.drafting.columns import CHANCE, MOST_COMPARED, SheetColumn

MOST_PARTS = 12  # columns whose every combination is tried as a sum
_FEWEST_ROWS, _MOST_ROWS = 4, 100  # to look for a total in
_MOST_SPREAD = 0.05  # of a total
_MOST_STRAYS = 0.2  # the share of the rows that may miss a usual total
_SHUFFLES = 4000


def fixed_totals(columns: Sequence[SheetColumn]) -> Iterator[list[SheetColumn]]:
    """Each group that adds up to the same in every row but for rounding, and not by chance."""
    varied = [column for column in columns if column.numeric and len(column.distinct) > 1]
    taken: set[SheetColumn] = set()
    # A gap hides its row from every group, so the columns without gaps are also searched by themselves.
    pools = (some for pool in (*by_unit(varied), varied) for some in (_without_gaps(pool), pool))
    for pool in dict.fromkeys(map(tuple, pools)):
        free = [column for column in pool if column not in taken]
        while len(free) > 1 and (group := _smallest_group(free)):
            sums = np.sum([column.numbers for column in group], axis=0)
            tried = math.comb(len({*pool} - taken), len(group))
            if nearly_constant(sums) and _is_meant(group, varied, ~np.isnan(sums), tried):
                taken.update(group)
                yield group
            free = [column for column in free if column not in group]


def usual_totals(columns: Sequence[SheetColumn]) -> Iterator[tuple[list[SheetColumn], int]]:
    """For each unit, the group with the same total in most rows, and the number of rows that miss it."""
    for alike in by_unit(_without_gaps(columns)):
        if not 1 < len(alike) <= MOST_PARTS:
            continue
        x, sets = np.array([column.numbers for column in alike]), subsets(len(alike))
        sums = sets @ x[:, :: 1 + x.shape[1] // _MOST_ROWS]
        hits = np.abs(sums - np.median(sums, axis=1)[:, None]) <= (sets @ _slack(alike))[:, None]
        best = sets[np.lexsort((sets.sum(axis=1), -hits.sum(axis=1)))[0]]
        group, sums = [column for column, part in zip(alike, best, strict=True) if part], best @ x
        usual = np.abs(sums - np.median(sums)) <= best @ _slack(alike)
        strays = int((~usual).sum())
        if 0 < strays <= _MOST_STRAYS * len(sums) and nearly_constant(sums[usual]):
            ways = math.comb(min(len(sums), _MOST_ROWS), math.ceil(strays / max(1, len(sums) / _MOST_ROWS)))
            if _is_meant(group, columns, usual, len(sets) * ways):
                yield group, strays


def left_out_parts(columns: Sequence[SheetColumn]) -> list[SheetColumn]:
    """The columns with gaps that are parts of a fixed total once their gaps count as 0."""
    numeric = [column for column in columns if column.numeric]
    filled = {copy(column): column for column in numeric if column.absent.any()}
    for trial in filled:
        trial.count_gaps_as_zero()
    groups = fixed_totals([*filled, *(c for c in numeric if not c.absent.any())]) if filled else ()
    return [filled[part] for group in groups for part in group if part in filled]


def nearly_constant(sums: Floats) -> bool:
    low, middle, high = np.nanquantile(sums, [0, 0.5, 1])
    return bool(high - low <= _MOST_SPREAD * abs(middle))


def by_unit(columns: Sequence[SheetColumn]) -> list[list[SheetColumn]]:
    units = dict.fromkeys(column.unit for column in columns)
    return [[column for column in columns if column.unit == unit] for unit in units]


def subsets(count: int) -> Ints:
    """Each choice of two or more out of `count`, as a row of 0 and 1."""
    sets = (np.arange(2**count)[:, None] >> np.arange(count)) % 2
    return np.asarray(sets[sets.sum(axis=1) > 1])


def _without_gaps(columns: Sequence[SheetColumn]) -> list[SheetColumn]:
    return [column for column in columns if not np.isnan(column.numbers).any()]


def _is_meant(group: Sequence[SheetColumn], columns: Sequence[SheetColumn], rows: Bools, tried: int) -> bool:
    """Whether shuffled columns would hardly keep such a total in these rows, in any of the groups tried.

    Parts in one unit are believed sooner, if they add up to 1 or 100 or no other column has that unit.
    """
    x, unit = np.column_stack([column.numbers[rows] for column in group]), group[0].unit
    sums = x.sum(axis=1)
    low, high = sums.min() - 1e-9 * np.abs(x).max(), sums.max() + 1e-9 * np.abs(x).max()
    if all(column.unit == unit for column in group) and len(np.unique(x, axis=0)) >= _FEWEST_ROWS:
        alone = unit and sum(column.unit == unit for column in columns) == len(group)
        if alone or any(abs(np.median(sums) - whole) <= 0.005 * whole for whole in (1, 100)):
            return True
    rng = np.random.default_rng(0)
    shuffled = np.sum([rng.choice(values, _SHUFFLES) for values in x.T], axis=0)
    share = max(float(((low <= shuffled) & (shuffled <= high)).mean()), 1 / _SHUFFLES)
    different = len(np.unique(np.nan_to_num([column.numbers[rows] for column in columns]), axis=1).T)
    return share ** (different - 1) * tried < CHANCE


def _slack(columns: Sequence[SheetColumn]) -> Floats:
    """Half of each one's last digit, but never so much that a column passes for a constant."""
    spread = np.array([np.ptp(column.distinct) for column in columns])
    return np.asarray(np.minimum([column.rounding for column in columns], spread / 20) + spread / 500)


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
    slack = _slack(columns) * (1 if len(x) > _FEWEST_ROWS else 1e-6)  # few rows must be exact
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
