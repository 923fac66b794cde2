"""The rules that hold a weighted sum of settings constant, as a mixture does."""

from collections.abc import Iterator

import numpy as np

from nextrun.arrays import Floats
from nextrun.constraints.conditions import Compare, Condition, Junction
from nextrun.spec import Spec


def constant_sums(spec: Spec) -> Floats:
    """The weights of each sum, in a row."""
    found = [weights for rule in spec.rules for weights in _sums(rule.condition)]
    columns = range(len(spec.parameters))
    return np.array([[each.get(j, 0.0) for j in columns] for each in found]).reshape(len(found), len(columns))


def _sums(condition: Condition) -> Iterator[dict[int, float]]:
    if isinstance(condition, Junction) and condition.every:
        for part in condition.parts:
            yield from _sums(part)
    elif isinstance(condition, Compare) and condition.relation == "==" and not condition.difference.terms:
        yield {j: float(weight) for j, weight in condition.difference.linear.items()}
