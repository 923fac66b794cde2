"""The table of candidates, as points."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextrun.arrays import Bools, Floats
from nextrun.errors import NextrunError
from nextrun.loader.head_starts import read_candidate_settings
from nextrun.sheets import TableSource
from nextrun.space.conditional_parameters import NO_LEVEL, where_applies
from nextrun.spec import Parameter, Spec


def read_candidates(source: TableSource, spec: Spec, notes: list[str]) -> Floats:
    """The distinct rows as points. Those outside today's ranges and values are left out."""
    chosen = {j: parameter for j, parameter in enumerate(spec.parameters) if not parameter.context}
    context = {parameter.name for parameter in spec.parameters if parameter.context}
    if named := [name for name, rule in spec.conditions.items() if not context.isdisjoint(rule.names)]:
        raise NextrunError(
            f"The only_if of {named[0]} names a context, so no row can say whether it applies. Remove one."
        )
    settings = read_candidate_settings(source, list(chosen.values()), spec, notes)
    count = len(next(iter(settings.values())))
    points: Floats = np.full((count, len(spec.parameters)), np.nan)
    inside = np.ones(count, dtype=bool)
    applies = where_applies(spec, settings)
    for j, parameter in chosen.items():
        used = applies.get(parameter.name, True)
        if parameter.only_if and (used & pd.isna(settings[parameter.name])).any():
            raise NextrunError(f"Some rows have no {parameter.name}, though {parameter.only_if}. Fill it in.")
        absent = NO_LEVEL if parameter.categorical else 0.0
        points[:, j] = np.where(used, _as_numbers(settings[parameter.name], parameter), absent)
        inside &= _inside(points[:, j], parameter) | np.logical_not(used)
        if not inside.any():
            raise NextrunError(
                f"No row is left within what '{parameter.name}' allows. Widen it, or check its unit."
            )
    points = points[inside] + 0.0
    points = points[~pd.DataFrame(points[:, list(chosen)]).duplicated().to_numpy()]
    _check_rules_leave_some(points, spec)
    return points


def _as_numbers(column: NDArray[Any], parameter: Parameter) -> NDArray[Any]:
    if not parameter.categorical:
        return column
    codes, levels = pd.factorize(column)
    index = {level: i for i, level in enumerate(parameter.values or ())}
    return np.array([index.get(level, -1) for level in levels] + [-1])[codes]  # a gap's code is -1


def _inside(column: Floats, parameter: Parameter) -> Bools:
    """A spreadsheet's 0.30000000000000004 is within a range that ends at 0.3."""
    if parameter.values is None or parameter.categorical:
        nearest = column.clip(*parameter.bounds)
    else:
        values = np.array(parameter.values, dtype=float)
        nearest = values[np.searchsorted((values[1:] + values[:-1]) / 2, column)]
    return np.asarray(np.isclose(column, nearest, rtol=1e-9, atol=0))


def _check_rules_leave_some(points: Floats, spec: Spec) -> None:
    context = {parameter.name for parameter in spec.parameters if parameter.context}
    blamed = []
    for rule in spec.rules:
        if context.isdisjoint(rule.names) and not (holds := rule.holds(points)).all():
            points = points[holds]
            blamed.append(rule.text)
    if not len(points):
        listed = "".join(f"\n    {text}" for text in blamed)
        raise NextrunError(f"No row meets these rules. Loosen them, or add rows.{listed}")
