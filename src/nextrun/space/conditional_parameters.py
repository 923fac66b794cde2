"""Where each conditional parameter (`only_if`) applies.

In a point, a parameter that does not apply is *absent*: a number is 0, and a category has no level.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from nextrun.arrays import Bools, Floats
from nextrun.constraints.conditions import Condition, Junction
from nextrun.spec import Parameter, Spec

NO_LEVEL = -1.0


class Conditions:
    def __init__(self, spec: Spec) -> None:
        index = {parameter.name: j for j, parameter in enumerate(spec.parameters)}
        self.rules = {index[name]: rule for name, rule in spec.conditions.items()}
        self.columns = sorted(self.rules)
        self.absent = np.array([NO_LEVEL if parameter.categorical else 0.0 for parameter in spec.parameters])

    def __bool__(self) -> bool:
        return bool(self.rules)

    def applies(self, points: Floats) -> Bools:
        """For each point and parameter. A value that stands where it does not apply has no effect."""
        applies = np.ones(points.shape, dtype=bool)
        if self.rules:
            known = ~np.isnan(points)
            points = np.where(known, points, self.absent)
            for j, rule in self.rules.items():
                applies[:, j] = _holds(rule.condition, points, known)
                known[:, j] &= applies[:, j]
        return applies

    def canonical(self, points: Floats) -> Floats:
        """The points, with each parameter absent where it does not apply."""
        return np.where(self.applies(points), points, self.absent) if self.rules else points

    def filled_from(self, points: Floats, others: Floats) -> Floats:
        """The points, with each absent value taken from the others in turn, in case it comes to apply."""
        lacks, has, filled = ~self.applies(points), self.applies(others), points.copy()
        for j in self.columns:
            if has[:, j].any():
                filled[lacks[:, j], j] = np.resize(others[has[:, j], j], lacks[:, j].sum())
        return filled


def where_applies(spec: Spec, columns: Mapping[str, ArrayLike]) -> dict[str, Bools]:
    """For each conditional parameter, the rows in which it applies. A gap in a column is NaN or None."""
    if not spec.conditions:
        return {}
    count = len(np.asarray(next(iter(columns.values()))))
    gaps, conditions = np.full(count, np.nan), Conditions(spec)
    named = {name for rule in spec.conditions.values() for name in rule.names} & columns.keys()
    points = [_numbers(p, columns[p.name]) if p.name in named else gaps for p in spec.parameters]
    applies = conditions.applies(np.column_stack(points))
    return {spec.parameters[j].name: applies[:, j] for j in conditions.rules}


def is_gap(value: object) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def _numbers(parameter: Parameter, column: ArrayLike) -> Floats:
    if not parameter.categorical:
        return np.asarray(column, dtype=float)
    index = {level: i for i, level in enumerate(parameter.values or ())}
    levels = np.asarray(column, dtype=object).tolist()
    return np.array([np.nan if is_gap(x) else index.get(x, len(index)) for x in levels], dtype=float)


def _holds(condition: Condition, points: Floats, known: Bools) -> Bools:
    """A comparison with a parameter that has no value is not met, so what depends on it goes with it."""
    if isinstance(condition, Junction):
        parts = np.array([_holds(part, points, known) for part in condition.parts])
        return np.asarray(parts.all(axis=0) if condition.every else parts.any(axis=0))
    return np.asarray(condition.holds(points) & known[:, list(condition.columns)].all(axis=1))
