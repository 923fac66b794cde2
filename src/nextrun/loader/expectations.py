"""An outcome's `expect`, a formula or a Python function, as a function of points and constants."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from nextrun.arrays import Floats
from nextrun.constraints import Formula
from nextrun.errors import NextrunError, Wording
from nextrun.spec import Outcome, Parameter
from nextrun.spec.head_starts import Expectation

_TRIAL_POINTS = 200


def expectation_of(outcome: Outcome, parameters: Sequence[Parameter]) -> Expectation:
    assert outcome.expect is not None
    constants = [Parameter(name=name, range=bounds) for name, bounds in outcome.constants.items()]
    variables = [*parameters, *constants]
    function: Callable[[Floats], Floats]
    if isinstance(outcome.expect, str):
        formula = _formula(outcome.expect, variables, constants)
        function, used = formula.evaluate, formula.names
    else:
        function = _UserFunction(outcome.expect, variables, list(outcome.constants), outcome.name)
        used = tuple(variable.name for variable in variables)
    names = tuple(name for name in used if name not in outcome.constants)
    if not names:
        raise NextrunError(f"'{outcome.expect}' does not depend on any parameter. Correct it, or remove it.")
    if np.isnan(function(_trial_points(variables))).all():
        raise NextrunError(
            "It gives no number at any setting that was tried. Look for a logarithm or root of a negative "
            "number, or a result that is too large, and check the ranges of its constants."
        )
    low, high = np.reshape(list(outcome.constants.values()), (-1, 2)).T
    return Expectation(function, names, tuple(outcome.constants), low, high)


def _formula(text: str, variables: Sequence[Parameter], constants: Sequence[Parameter]) -> Formula:
    try:
        formula = Formula(text, variables)
    except NextrunError as error:
        unknown = "is not a parameter" in str(error)
        advice = "\nIf it is an unknown constant, " + Wording(
            "give its range: constants = { NAME = [low, high] }.", "add it with its range."
        )
        raise NextrunError(error.message + (advice if unknown else "")) from None
    for constant in constants:
        if constant.name not in formula.names:
            raise NextrunError(f"It does not use the constant '{constant.name}'. Use it, or remove it.")
    return formula


def _trial_points(variables: Sequence[Parameter]) -> Floats:
    rng = np.random.default_rng(0)
    return np.column_stack(
        [
            rng.integers(len(v.values), size=_TRIAL_POINTS)
            if v.values and v.categorical
            else rng.uniform(*v.bounds, _TRIAL_POINTS)
            for v in variables
        ]
    ).astype(float)


class _UserFunction:
    """Settings and constants are the DataFrame's columns. A constant also goes to an argument of its name."""

    def __init__(
        self, function: Callable[..., Any], variables: Sequence[Parameter], constants: list[str], outcome: str
    ) -> None:
        self._function, self._variables, self._outcome = function, variables, outcome
        arguments: list[inspect.Parameter] = []
        with suppress(ValueError):  # a compiled function may have no signature
            arguments = list(inspect.signature(function).parameters.values())[1:]
        takes_all = any(argument.kind is argument.VAR_KEYWORD for argument in arguments)
        self._passed = [c for c in constants if takes_all or c in (argument.name for argument in arguments)]

    def __call__(self, points: Floats) -> Floats:
        """NaN at a level that the campaign does not list, which the function cannot be expected to know."""
        listed = np.ones(len(points), dtype=bool)
        for variable, column in zip(self._variables, points.T, strict=True):
            listed &= column <= variable.bounds[1] if variable.categorical else np.isfinite(column)
        values = np.full(len(points), np.nan)
        if listed.any():
            values[listed] = self._values(self._frame(points[listed]))
        return np.where(np.isfinite(values), values, np.nan)

    def _frame(self, points: Floats) -> pd.DataFrame:
        columns = {
            # A category that does not apply has the entry -1.
            v.name: np.array([*v.values, None])[column.astype(int)] if v.values and v.categorical else column
            for v, column in zip(self._variables, points.T, strict=True)
        }
        return pd.DataFrame(columns)

    def _values(self, frame: pd.DataFrame) -> Floats:
        count, headers = len(frame), ", ".join(frame.columns)
        try:
            with np.errstate(all="ignore"):
                result = self._function(frame, **{name: frame[name].to_numpy() for name in self._passed})
            return np.asarray(result, dtype=float).reshape(count)
        except Exception as error:
            raise NextrunError(
                f"The function that gives the expected {self._outcome} failed with {error!r}. It gets a "
                f"DataFrame with the columns {headers}, and must return one number for each row."
            ) from error
