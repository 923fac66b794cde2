"""Rules and formulas, as the rest of the program sees them."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.constraints.builder import ExpressionBuilder
from nextrun.constraints.conditions import Compare, Condition, Junction
from nextrun.constraints.intervals import Interval, sum_interval
from nextrun.constraints.sums import Sum
from nextrun.constraints.variables import Variable
from nextrun.errors import NextrunError

_TOLERANCE = re.compile(r"(?:±|\+/-)\s*([0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]{1,3})?)\s*$")


class Rule:
    """A condition on settings. It is judged on the values as printed, so that 0.1 + 0.2 <= 0.3.

    An equality may end in a tolerance, as in `a + b == 100 ± 0.2`. New settings are made to meet its
    `condition`, which is exact, and it `holds` for any setting within the tolerance.
    """

    def __init__(self, text: str, variables: Sequence[Variable]) -> None:
        tolerance = _TOLERANCE.search(text)
        builder = ExpressionBuilder(text[: tolerance.start()] if tolerance else text, variables)
        self.condition = builder.rule()
        self._accepted = _widened(self.condition, Decimal(tolerance[1])) if tolerance else self.condition
        self.text, self.names = text, builder.names
        # For each equality that ties variables together, as a mixture does, their names.
        self.ties = tuple(
            frozenset(variables[j].name for j in columns) for columns in _equalities(self.condition)
        )

    def __repr__(self) -> str:
        return f"Rule({self.text!r})"

    def holds(self, points: Floats) -> Bools:
        return self._accepted.holds(points)


class Formula:
    """An outcome that is known from the settings."""

    def __init__(self, text: str, variables: Sequence[Variable]) -> None:
        builder = ExpressionBuilder(text, variables)
        self._sum = builder.formula()
        self.text, self.names = text, builder.names

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"

    def evaluate(self, points: Floats) -> Floats:
        """NaN where it is undefined. Rounding error is cut off, so that 0.1 + 0.2 meets a limit of 0.3."""
        with np.errstate(all="ignore"):
            value, error = self._sum.estimate(points)
            places = np.floor(-np.log10(4 * error))
            scale = 10.0**places
            value = np.where((places >= 0) & (places <= 22), np.rint(value * scale) / scale + 0.0, value)
            unknown = np.flatnonzero(np.isnan(error))
            if len(unknown):
                value[unknown] = self._sum.rounded(points[unknown])
        return np.where(np.isfinite(value), value, np.nan)

    def roughly(self, points: Floats) -> Floats:
        """As `evaluate` but for the last digits, and much faster. It reads only the columns that it names."""
        with np.errstate(all="ignore"):
            value = self._sum.value(points)
        return np.where(np.isfinite(value), value, np.nan)

    def interval(self, low: Floats, high: Floats) -> Floats:
        """The lowest and highest value, as rows × 2, for points that lie anywhere between these."""
        with np.errstate(all="ignore"):
            return np.column_stack(sum_interval(self._sum, Interval(low, high)))


def _widened(equality: Condition, tolerance: Decimal) -> Condition:
    if not (isinstance(equality, Compare) and equality.relation == "=="):
        raise NextrunError("± goes only with a single equality, as in a + b + c == 100 ± 0.2.")
    excesses = (Sum.of([(sign, equality.difference), (-1, Sum(tolerance))]) for sign in (1, -1))
    within = Junction.of((Compare(excess, "<=") for excess in excesses), every=True)
    return Junction.of([within, equality], every=False)


def _equalities(condition: Condition) -> Iterator[frozenset[int]]:
    if isinstance(condition, Junction):
        for part in condition.parts:
            yield from _equalities(part)
    elif isinstance(condition, Compare) and condition.relation == "==" and len(condition.columns) > 1:
        yield condition.columns
