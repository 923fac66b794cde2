"""Interval arithmetic: the lowest and highest that a formula can give when its variables are intervals.

The true range always lies within the answer. It is wider than that where a variable is named twice.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.constraints.conditions import Compare, Condition, Indicator, Member
from nextrun.constraints.properties import Lookup
from nextrun.constraints.sums import Call, Sum, Term


class Interval(NamedTuple):
    low: Floats
    high: Floats


def sum_interval(total: Sum, points: Interval) -> Interval:
    """`points` holds the lowest and the highest entry of each column, for each row."""
    low = high = np.full(len(points.low), float(total.constant))
    parts = [(w, Interval(points.low[:, j], points.high[:, j])) for j, w in total.linear.items()]
    for weight, part in [*parts, *((w, _term(term, points)) for w, term in total.terms)]:
        scaled = _product(Interval(*np.full((2, 1), float(weight))), part)
        low, high = low + scaled.low, high + scaled.high
    return Interval(low, high)


def _term(term: Term, points: Interval) -> Interval:
    if isinstance(term, Call):
        return _FUNCTIONS[term.name](*(sum_interval(argument, points) for argument in term.arguments))
    if isinstance(term, Lookup):
        return Interval(*term.ends(*points))
    if isinstance(term, Indicator):
        surely, possibly = _truth(term.condition, points)
        return Interval(1.0 * surely, 1.0 * possibly)
    low, high = (ends[:, list(term.columns)] for ends in points)  # a count of those that are not zero
    return Interval(1.0 * ((low > 0) | (high < 0)).sum(axis=1), 1.0 * ((low < 0) | (high > 0)).sum(axis=1))


def _truth(condition: Condition, points: Interval) -> tuple[Bools, Bools]:
    """Where a condition surely holds, and where it may."""
    if not isinstance(condition, Compare | Member):
        join = np.all if condition.every else np.any
        surely, possibly = join([_truth(part, points) for part in condition.parts], axis=0)
        return surely, possibly
    exact = (points.low == points.high)[:, list(condition.columns)].all(axis=1)
    holds = exact.copy()
    holds[exact] = condition.holds(points.low[exact])
    if isinstance(condition, Member):
        return holds, holds | ~exact
    low, high = sum_interval(condition.difference, points)
    apart = (low >= 0) | (high <= 0)  # a bound leaves out its own number
    cases = {"==": (holds, ~apart), "!=": (apart, ~exact)}
    surely, possibly = cases.get(condition.relation, (high <= 0, low < 0))
    return np.where(exact, holds, surely), np.where(exact, holds, possibly)


def _hull(*values: Floats) -> Interval:
    return Interval(reduce(np.minimum, values), reduce(np.maximum, values))


def _product(*factors: Interval) -> Interval:
    def times(a: Interval, b: Interval) -> Interval:
        return _hull(*(np.where((p == 0) | (q == 0), 0.0, p * q) for p in a for q in b))

    return reduce(times, factors)


def _reciprocal(x: Interval) -> Interval:
    across = (x.low < 0) & (x.high > 0)
    return Interval(
        np.where(across | (x.high == 0), -np.inf, 1 / x.high),
        np.where(across | (x.low == 0), np.inf, 1 / x.low),
    )


def _size(x: Interval) -> Interval:
    return Interval(np.maximum(np.maximum(x.low, -x.high), 0), np.maximum(-x.low, x.high))


def _power(base: Interval, exponent: Interval) -> Interval:
    whole = (exponent.low == exponent.high) & (exponent.low % 1 == 0)
    ends = np.where(whole & (exponent.low % 2 == 0), _size(base), base)
    rising = Interval(*ends ** np.abs(exponent.low))
    of_whole = np.where(exponent.low < 0, _reciprocal(rising), rising)
    of_positive = _hull(*(end**power for end in _not_negative(base) for power in exponent))
    return Interval(*np.where(whole, of_whole, of_positive))


def _not_negative(x: Interval) -> Interval:
    """The part where a root or a logarithm is defined; NaN if there is none."""
    return Interval(*np.where(x.high >= 0, np.maximum(x, 0), np.nan))


_FUNCTIONS: dict[str, Callable[..., Interval]] = {
    "*": _product,
    "/": _reciprocal,
    "^": _power,
    "exp": lambda x: Interval(*np.exp(x)),
    "log": lambda x: Interval(*np.log(_not_negative(x))),
    "log10": lambda x: Interval(*np.log10(_not_negative(x))),
    "sqrt": lambda x: Interval(*np.sqrt(_not_negative(x))),
    "abs": _size,
    "min": lambda *x: Interval(*np.min(x, axis=0)),
    "max": lambda *x: Interval(*np.max(x, axis=0)),
}
