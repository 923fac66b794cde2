"""The numbers in a rule or formula, and their values at points.

Numbers are computed in floats, with a bound on their rounding error. Only the rows where that error
could change a comparison are computed again in decimal.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextrun.arrays import Floats, Ints, Objects
from nextrun.constraints.functions import FUNCTIONS, PRECISE

EQUALITY_TOLERANCE = 1e-9
RELATIVE_TOLERANCE = 1e-6  # takes over for tiny numbers, so that a picomolar does not equal zero
ROUNDOFF = 2.0**-51
NEGLIGIBLE = Decimal("1e-50")  # what 60 digits leave of 1/3 + 2/3 - 1

as_printed = np.frompyfunc(lambda number: Decimal(repr(number)), 1, 1)


class Estimate(NamedTuple):
    value: Floats
    error: Floats  # NaN where nothing can be said


@dataclass(frozen=True, eq=False)
class Sum:
    """A constant, plus weighted columns of the points, plus weighted terms."""

    constant: Decimal = Decimal(0)
    linear: dict[int, Decimal] = field(default_factory=dict)
    terms: tuple[tuple[Decimal, "Term"], ...] = ()

    @staticmethod
    def of(parts: Iterable[tuple[Decimal | int, "Sum"]]) -> "Sum":
        """The weighted sum of the parts."""
        constant = Decimal(0)
        linear: dict[int, Decimal] = defaultdict(Decimal)
        terms: list[tuple[Decimal, Term]] = []
        with localcontext(PRECISE):
            for factor, part in parts:
                constant += factor * part.constant
                for column, weight in part.linear.items():
                    linear[column] += factor * weight
                terms += [(factor * weight, term) for weight, term in part.terms]
            return Sum(constant, {j: weight for j, weight in linear.items() if weight}, _merge_counts(terms))

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset(self.linear).union(*(term.columns for _, term in self.terms))

    @cached_property
    def _linear_columns(self) -> Ints:
        return np.array(list(self.linear), dtype=int)

    @cached_property
    def _exact_weights(self) -> list[Decimal]:
        return [*self.linear.values(), *(weight for weight, _ in self.terms)]

    @cached_property
    def _weights(self) -> Floats:
        return np.array(self._exact_weights, dtype=float)

    def value(self, points: Floats) -> Floats:
        return np.broadcast_to(self._value(points), len(points))

    def _value(self, points: Floats) -> Floats:
        """A constant stays one number, which makes x ** 2 a product and not a power."""
        value: Floats = np.array(float(self.constant))
        columns, weights = self._linear_columns, self._weights
        if len(columns) > 1:
            value = value + points[:, columns] @ weights[: len(columns)]
        parts = [points[:, columns[0]]] if len(columns) == 1 else []
        parts += [term.value(points) for _, term in self.terms]
        for weight, part in zip(weights[len(weights) - len(parts) :], parts, strict=True):
            value = value + (part if weight == 1 else weight * part)
        return value

    def estimate(self, points: Floats) -> Estimate:
        return self._estimate_and_size(points)[0]

    def add_slopes(self, points: Floats, factor: Floats, slopes: Floats) -> None:
        """Adds the gradient at each point, times that point's factor, to `slopes`."""
        slopes[:, self._linear_columns] += factor[:, None] * self._weights[: len(self.linear)]
        for weight, term in self.terms:
            if isinstance(term, Call):
                term.add_slopes(points, factor * float(weight), slopes)

    def exact(self, points: Floats) -> Objects:
        parts = [*as_printed(points[:, self._linear_columns].T), *(t.exact(points) for _, t in self.terms)]
        total = np.full(len(points), self.constant)
        size = np.abs(total)
        for weight, part in zip(self._exact_weights, parts, strict=True):
            total, size = total + weight * part, size + np.abs(weight * part)
        total[np.abs(total) < size * NEGLIGIBLE] = Decimal(0)
        return total

    def rounded(self, points: Floats) -> Floats:
        """The floats that are nearest to the exact values."""
        with localcontext(PRECISE):
            return self.exact(points).astype(float)

    def excess(self, points: Floats, *, tolerant: bool) -> Floats:
        """The value, or if tolerant how far its size exceeds the tolerance. The sign is exact."""
        (value, error), size = self._estimate_and_size(points)
        tolerance = np.minimum(EQUALITY_TOLERANCE, RELATIVE_TOLERANCE * size) if tolerant else 0.0
        doubtful = np.flatnonzero(~(np.abs(np.abs(value) - tolerance) >= error))
        if len(doubtful):
            value[doubtful] = self._settle(points[doubtful], value[doubtful], error[doubtful].max())
        return np.abs(value) - np.fmin(tolerance, EQUALITY_TOLERANCE) if tolerant else value

    def _parts(self, points: Floats) -> Floats:
        columns = points[:, self._linear_columns]
        return (
            np.column_stack([columns, *(t.value(points) for _, t in self.terms)]) if self.terms else columns
        )

    def _estimate_and_size(self, points: Floats) -> tuple[Estimate, Floats]:
        parts, inherited = points[:, self._linear_columns], 0.0
        if self.terms:
            values, errors = zip(*(term.estimate(points) for _, term in self.terms), strict=True)
            parts = np.column_stack([parts, *values])
            inherited = np.abs(self._weights[len(self.linear) :]) @ np.array(errors)
        value = parts @ self._weights + float(self.constant)
        size = np.abs(parts) @ np.abs(self._weights) + abs(float(self.constant))
        # Zero times an infinite value is NaN, which marks the row as unknown.
        return Estimate(value, ROUNDOFF * (len(self._weights) + 2) * size + inherited + 0 * value), size

    def _settle(self, points: Floats, value: Floats, error: float) -> Floats:
        """The exact values. A sum of short decimals is a short decimal, so there rounding is enough."""
        hard = np.ones(len(points), dtype=bool)
        if self._places is not None and 1e-22 < error < 0.1 ** (self._places + 1):
            scale = 10.0 ** int(-np.log10(4 * error))
            parts, shift = self._parts(points), scale / 10.0**self._places
            hard = (np.rint(parts * shift) / shift != parts).any(axis=1)
            value = np.rint(value * scale) / scale
        if hard.any():
            value[hard] = self.rounded(points[hard])
        return value

    @cached_property
    def _places(self) -> int | None:
        """The most decimal places in a weight or the constant, unless a term may have any number."""
        if any(isinstance(term, Call) for _, term in self.terms):
            return None
        numbers = (self.constant, *self._exact_weights)
        return max(0, *(-int(number.normalize(PRECISE).as_tuple().exponent) for number in numbers))


@dataclass(frozen=True, eq=False)
class Call:
    name: str
    arguments: tuple[Sum, ...]

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset[int]().union(*(argument.columns for argument in self.arguments))

    def value(self, points: Floats) -> Floats:
        return FUNCTIONS[self.name].rough([argument._value(points) for argument in self.arguments])

    def estimate(self, points: Floats) -> Estimate:
        function = FUNCTIONS[self.name]
        values, errors = np.array([argument.estimate(points) for argument in self.arguments]).swapaxes(0, 1)
        result = function.rough(values)
        gain = 1.0 if function.selects else np.abs(function.slopes(values, result))
        error = 2 * (gain * errors).sum(axis=0) + ROUNDOFF * len(values) * np.abs(result)
        if function.singular:
            error[np.abs(values[0]) < 4 * errors[0]] = np.nan
        return Estimate(result, error)

    def add_slopes(self, points: Floats, factor: Floats, slopes: Floats) -> None:
        function = FUNCTIONS[self.name]
        values = np.array([argument.value(points) for argument in self.arguments])
        for argument, slope in zip(
            self.arguments, function.slopes(values, function.rough(values)), strict=True
        ):
            argument.add_slopes(points, factor * slope, slopes)

    def exact(self, points: Floats) -> Objects:
        rows = zip(*(argument.exact(points) for argument in self.arguments), strict=True)
        return np.array([FUNCTIONS[self.name].exact(*row) for row in rows], dtype=object)


@dataclass(frozen=True, eq=False)
class Whole(ABC):
    """A term whose value is a whole number, and so exact in floats."""

    columns: frozenset[int]

    @abstractmethod
    def value(self, points: Floats) -> Floats: ...

    def estimate(self, points: Floats) -> Estimate:
        return Estimate(self.value(points), np.zeros(len(points)))

    def exact(self, points: Floats) -> Objects:
        exact: Objects = as_printed(self.value(points))
        return exact


@dataclass(frozen=True, eq=False)
class Count(Whole):
    """How many of the columns are not zero."""

    def value(self, points: Floats) -> Floats:
        count: Floats = np.abs(np.sign(points[:, list(self.columns)])).sum(axis=1)
        return count


Term = Call | Whole


def _merge_counts(terms: Iterable[tuple[Decimal, Term]]) -> tuple[tuple[Decimal, Term], ...]:
    """Columns that count with the same weight become one term."""
    counted: dict[int, Decimal] = defaultdict(Decimal)
    merged: list[tuple[Decimal, Term]] = []
    for weight, term in terms:
        if isinstance(term, Count):
            for column in term.columns:
                counted[column] += weight
        else:
            merged.append((weight, term))
    for weight in dict.fromkeys(counted.values()):
        merged.append((weight, Count(frozenset(j for j in counted if counted[j] == weight))))
    return tuple(merged)
