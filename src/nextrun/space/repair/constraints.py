"""Conditions, sorted by how they can be met."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.constraints.conditions import Compare, Condition, Indicator, Junction, Member, on_levels_alone
from nextrun.constraints.sums import Count, Sum
from nextrun.space.repair.grid import Grid


@dataclass(frozen=True)
class AllowedRange:
    column: int
    low: float
    high: float


@dataclass(frozen=True)
class Support:
    """From `fewest` to `most` of the columns are not zero."""

    columns: Ints
    fewest: int
    most: int
    above: Floats  # each column's nearest values to zero
    below: Floats
    has_zero: Bools  # steps and lists may pass it by


@dataclass(frozen=True)
class Inequality:
    index: int  # in the group's System


@dataclass(frozen=True)
class AtLeast:
    """At least `needed` of the parts."""

    parts: tuple["Constraint", ...]
    needed: int
    branches: tuple[int, ...] = ()  # in an "or" that the user wrote, the parts that are about numbers


Constraint = AllowedRange | Member | Support | Inequality | AtLeast


class Constraints:
    """`certain` ones hold for every point; `open` ones leave a choice."""

    def __init__(self, conditions: Iterable[Condition], grid: Grid) -> None:
        self._grid = grid
        self.comparisons: list[Compare] = []
        self.forks = 0  # how many times an "or" leaves a choice between numbers
        constraints = _conjuncts(self._sorted(Junction(tuple(conditions), every=True)))
        self.open = [constraint for constraint in constraints if isinstance(constraint, AtLeast)]
        certain = [constraint for constraint in constraints if not isinstance(constraint, AtLeast)]
        self.certain = sorted(certain, key=lambda constraint: isinstance(constraint, Support))

    def _sorted(self, condition: Condition) -> Constraint:
        if isinstance(condition, Member):
            return condition
        if isinstance(condition, Junction):
            parts = tuple(map(self._sorted, condition.parts))
            if condition.every:
                return AtLeast(parts, len(parts))
            branches = tuple(i for i, part in enumerate(condition.parts) if not on_levels_alone(part))
            self.forks += len(branches) > 1
            return AtLeast(parts, 1, branches)
        if condition.relation == "!=":
            sides = (Compare(Sum.of([(sign, condition.difference)]), "<") for sign in (1, -1))
            return AtLeast(tuple(map(self._sorted, sides)), 1)
        if condition.bound:
            return self._interval(*condition.bound, condition.relation)
        if tally := self._tally(condition):
            return tally
        self.comparisons.append(condition)
        return Inequality(len(self.comparisons) - 1)

    def _interval(self, column: int, sign: float, number: float, relation: str) -> AllowedRange:
        strict, low, high = relation == "<", -math.inf, math.inf
        if relation == "==" or sign < 0:
            low = self._grid.beyond(column, number, 1, strict=strict)
        if relation == "==" or sign > 0:
            high = self._grid.beyond(column, number, -1, strict=strict)
        return AllowedRange(column, low, high)

    def _tally(self, comparison: Compare) -> Constraint | None:
        """The constraint of a comparison that only counts, with the same weight for each thing counted."""
        total = comparison.difference
        weights = {weight for weight, _ in total.terms}
        counts = [term for _, term in total.terms if isinstance(term, Count)]
        tests = [term.condition for _, term in total.terms if isinstance(term, Indicator)]
        if total.linear or len(weights) != 1 or len(counts) + len(tests) < len(total.terms):
            return None
        columns = sorted(j for count in counts for j in count.columns)
        line = Compare(Sum(total.constant, {0: weights.pop()}), comparison.relation)
        allowed = np.flatnonzero(line.holds(np.arange(len(columns) + len(tests) + 1.0)[:, None])).tolist()
        if not allowed:
            return AtLeast((), 1)
        if not tests:
            above, below = ([self._grid.beyond(j, 0.0, way, strict=True) for j in columns] for way in (1, -1))
            has_zero = np.array([self._grid.beyond(j, 0.0, 1, strict=False) == 0 for j in columns])
            return Support(
                np.array(columns), allowed[0], allowed[-1], np.array(above), np.array(below), has_zero
            )
        tests += [Compare(Sum(linear={j: Decimal(1)}), "!=") for j in columns]
        true = AtLeast(tuple(map(self._sorted, tests)), allowed[0])
        false = AtLeast(tuple(self._sorted(test.negated()) for test in tests), len(tests) - allowed[-1])
        return AtLeast((true, false), 2)


def _conjuncts(constraint: Constraint) -> list[Constraint]:
    if isinstance(constraint, AtLeast) and constraint.needed == len(constraint.parts):
        return [conjunct for part in constraint.parts for conjunct in _conjuncts(part)]
    return [constraint]
