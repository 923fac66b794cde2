"""A property of a parameter's level, such as `ligand.price`, as a term of a sum."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextrun.arrays import Floats
from nextrun.constraints.conditions import Condition, Member
from nextrun.constraints.sums import Whole
from nextrun.constraints.variables import Variable


@dataclass(frozen=True, eq=False)
class Lookup(Whole):
    """It is 0 where the parameter does not apply, and NaN for a level that is not listed."""

    entries: Floats  # what the column may hold, in rising order
    numbers: Floats

    @classmethod
    def of(cls, column: int, variable: Variable, numbers: list[float]) -> Self:
        levels = range(len(numbers)) if variable.categorical else variable.values or ()
        table = {-1.0 * variable.categorical: 0.0} | dict(zip(np.array(levels, float), numbers, strict=True))
        entries, numbered = np.array(sorted(table.items())).T
        return cls(frozenset([column]), entries, numbered)

    def value(self, points: Floats) -> Floats:
        (column,) = self.columns
        places = self.entries.searchsorted(points[:, column]).clip(max=len(self.entries) - 1)
        return np.where(self.entries[places] == points[:, column], self.numbers[places], np.nan)

    def ends(self, low: Floats, high: Floats) -> Floats:
        """The lowest and highest value, as 2 × rows, for points that lie anywhere between these."""
        (column,) = self.columns
        ends = np.tile(self.value(low), (2, 1))
        for row in np.flatnonzero(low[:, column] < high[:, column]):
            among = self.numbers[(self.entries >= low[row, column]) & (self.entries <= high[row, column])]
            ends[:, row] = (among.min(), among.max()) if len(among) else np.nan
        return ends


def as_member(condition: Condition, column: int, count: int) -> Member:
    """A condition on one category of `count` levels, as the levels that meet it."""
    points = np.zeros((count + 1, column + 1))
    points[:, column] = np.arange(-1, count)
    holds = condition.holds(points)
    return Member(column, tuple(np.flatnonzero(holds[1:] != holds[0]).tolist()), inside=not holds[0])
