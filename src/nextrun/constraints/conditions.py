"""What a rule says. A condition holds no `not`: negation is pushed down into its comparisons."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.constraints.functions import PRECISE
from nextrun.constraints.sums import Sum, Whole, as_printed


@dataclass(frozen=True, eq=False)
class Indicator(Whole):
    """One where the condition holds, and zero elsewhere."""

    condition: "Condition"

    def value(self, points: Floats) -> Floats:
        return self.condition.holds(points).astype(float)


Relation = Literal["<=", "<", "==", "!="]
_AGAINST_ZERO = {"<=": np.less_equal, "<": np.less, "==": np.less_equal, "!=": np.greater}


@dataclass(frozen=True, eq=False)
class Compare:
    """A difference, compared with zero. It does not hold where the difference is undefined."""

    difference: Sum
    relation: Relation

    @property
    def columns(self) -> frozenset[int]:
        return self.difference.columns

    @cached_property
    def bound(self) -> tuple[int, float, float] | None:
        """The column, its sign and the number, where this compares one column with one number."""
        if self.difference.terms or len(self.difference.linear) != 1:
            return None
        ((column, weight),) = self.difference.linear.items()
        number = PRECISE.divide(self.difference.constant.copy_negate(), weight)
        return (
            (column, 1 if weight > 0 else -1, float(number)) if as_printed(float(number)) == number else None
        )

    def holds(self, points: Floats) -> Bools:
        tolerant = self.relation in ("==", "!=")
        if self.bound and not (tolerant and self.bound[2]):
            # Floats are in the same order as the decimals that they print as.
            column, sign, number = self.bound
            excess = np.abs(points[:, column]) if tolerant else sign * (points[:, column] - number)
        else:
            with np.errstate(all="ignore"):
                excess = self.difference.excess(points, tolerant=tolerant)
        holds: Bools = _AGAINST_ZERO[self.relation](excess, 0)
        return holds

    def negated(self) -> "Compare":
        if self.relation in ("==", "!="):
            return Compare(self.difference, "!=" if self.relation == "==" else "==")
        return Compare(Sum.of([(-1, self.difference)]), "<" if self.relation == "<=" else "<=")


@dataclass(frozen=True, eq=False)
class Member:
    """A category is among some levels, or is not."""

    column: int
    levels: tuple[int, ...]
    inside: bool = True

    @property
    def columns(self) -> frozenset[int]:
        return frozenset([self.column])

    def allows(self, levels: Floats | Ints) -> Bools:
        among = levels == self.levels[0] if len(self.levels) == 1 else np.isin(levels, self.levels)
        allowed: Bools = among == self.inside
        return allowed

    def holds(self, points: Floats) -> Bools:
        return self.allows(points[:, self.column])

    def negated(self) -> "Member":
        return Member(self.column, self.levels, not self.inside)


@dataclass(frozen=True, eq=False)
class Junction:
    """Every one of some conditions, or else any one."""

    parts: tuple["Condition", ...]
    every: bool

    @staticmethod
    def of(conditions: Iterable["Condition"], *, every: bool) -> "Condition":
        parts: list[Condition] = []
        for part in conditions:
            parts += part.parts if isinstance(part, Junction) and part.every == every else [part]
        return parts[0] if len(parts) == 1 else Junction(tuple(parts), every)

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset[int]().union(*(part.columns for part in self.parts))

    def holds(self, points: Floats) -> Bools:
        join = np.logical_and if self.every else np.logical_or
        return reduce(join, (part.holds(points) for part in self.parts), np.full(len(points), self.every))

    def negated(self) -> "Junction":
        return Junction(tuple(part.negated() for part in self.parts), not self.every)


Condition = Compare | Member | Junction


def on_levels_alone(condition: Condition) -> bool:
    """Whether it is about categories, and no number."""
    if isinstance(condition, Junction):
        return all(map(on_levels_alone, condition.parts))
    return isinstance(condition, Member)
