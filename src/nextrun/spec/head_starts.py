"""What is known before the first run: which runs are cheap, and what the user expects of an outcome."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nextrun.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Fidelity:
    """The parameter that tells cheap runs from final ones. Its levels are entries of a column of points."""

    name: str
    column: int
    levels: Floats
    costs: Floats  # of one run at each of `levels`
    final: float

    @property
    def final_cost(self) -> float:
        return float(self.costs[self.levels == self.final][0])

    def cost(self, entries: Floats) -> Floats:
        """A level that the file no longer lists has no cost."""
        return np.asarray((entries[:, None] == self.levels) @ self.costs)

    def is_final(self, entries: Floats) -> Bools:
        return np.asarray(entries == self.final)


@dataclass(frozen=True, eq=False)
class Expectation:
    """The user's own model of an outcome. Its constants are unknown, between `low` and `high`."""

    function: Callable[[Floats], Floats]  # of points with a column added for each constant
    names: tuple[str, ...]  # the parameters that it may depend on
    constants: tuple[str, ...]
    low: Floats
    high: Floats

    def evaluate(self, points: Floats, constants: Floats) -> Floats:
        """`constants` is one set for all the points, or a row for each. NaN where it is undefined."""
        added = np.broadcast_to(constants, (len(points), len(self.constants)))
        return self.function(np.column_stack([points, added]))
