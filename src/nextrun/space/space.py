"""A campaign's settings: by name for people, as points for the planner."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nextrun.arrays import Bools, Floats, Ints
from nextrun.errors import Fault, NextrunError, Wording, did_you_mean
from nextrun.runs import Runs
from nextrun.space.axes import Axes
from nextrun.space.conditional_parameters import Conditions, is_gap
from nextrun.space.features import Features
from nextrun.space.shares import Shares
from nextrun.spec import Parameter, Spec, Value

Fixed = Mapping[str, Any] | None


class Space:
    """The levels of a category are the file's, then those that only earlier runs have."""

    def __init__(self, spec: Spec, runs: Runs) -> None:
        self.spec = spec
        self.axes, self.conditions = Axes(spec.parameters), Conditions(spec)
        self._levels = _levels_of(spec, runs)
        self._finer = {0: self.axes}

    def serves(self, spec: Spec, runs: Runs) -> bool:
        """Whether it is the space of these runs too."""
        return spec is self.spec and _levels_of(spec, runs) == self._levels

    def finer_axes(self, extra_digits: int) -> Axes:
        if extra_digits not in self._finer:
            self._finer[extra_digits] = Axes(self.spec.parameters, extra_digits)
        return self._finer[extra_digits]

    @cached_property
    def features(self) -> Features:
        names = [parameter.name for parameter in self.spec.parameters]
        descriptors = {names.index(name): table for name, table in self.spec.descriptors.items()}
        counts = {j: len(levels) for j, levels in self._levels.items()}
        return Features(self.axes, counts, descriptors, self.conditions)

    @cached_property
    def shares(self) -> Shares:
        return Shares(self.spec)

    def points(self, columns: Mapping[str, ArrayLike]) -> Floats:
        """Where a parameter does not apply, it may be NaN or None, and a value is ignored."""
        parameters = self.spec.parameters
        points = np.column_stack([self._column(j, columns[p.name]) for j, p in enumerate(parameters)])
        points = self.conditions.canonical(points)
        for j, rule in self.conditions.rules.items():
            if np.isnan(points[:, j]).any():
                raise _mistake(parameters[j].name, f"{parameters[j].name} needs a value where {rule.text}.")
        return points

    def settings(self, points: Floats) -> dict[str, list[Any]]:
        """Plain floats, ints and strings, by parameter, and None where one does not apply."""
        settings: dict[str, list[Any]] = self.values(points)
        applies = self.conditions.applies(points)
        for j in self.conditions.columns:
            name = self.spec.parameters[j].name
            settings[name] = [
                x if has else None for x, has in zip(settings[name], applies[:, j], strict=True)
            ]
        return settings

    def values(self, points: Floats) -> dict[str, list[Value]]:
        """Each entry by itself, whether it applies or not, as for pins and the sides of a box."""
        settings: dict[str, list[Value]] = {}
        for j, (parameter, column) in enumerate(zip(self.spec.parameters, points.T.tolist(), strict=True)):
            if j in self._levels:
                column = [self._levels[j][int(index)] for index in column]
            elif parameter.integer and all(value.is_integer() for value in column):
                column = [int(value) for value in column]
            settings[parameter.name] = column
        return settings

    def obeys_rules(self, points: Floats, *, exactly: bool = False) -> Bools:
        """`exactly` leaves out the tolerance that an equality may have."""
        obeys, points = np.ones(len(points), dtype=bool), self.conditions.canonical(points)
        for rule in self.spec.rules:
            obeys &= (rule.condition if exactly else rule).holds(points)
        return obeys

    def allows(self, points: Floats, fixed_features: Floats) -> Bools:
        """Whether today's ranges and rules admit each point. A pinned setting may lie outside its range."""
        inside = ((points >= self.axes.low) & (points <= self.axes.high)) | ~np.isnan(fixed_features)
        if self.conditions:
            may_lack = np.isnan(fixed_features) | (fixed_features == self.conditions.absent)
            inside = np.where(self.conditions.applies(points), inside, may_lack)
        return np.asarray(inside.all(axis=1) & self.obeys_rules(points))

    def keys(self, points: Floats) -> Ints:
        """A number for each point, equal where the settings are the same but for a float's last digits."""
        whole = np.rint(self.axes.to_unit(points).clip(-1e6, 1e6) * 1e11).astype(np.int64)
        keys: Ints = whole @ _MULTIPLIERS[: whole.shape[1]]
        return keys

    def fixed_features(self, fixed: Fixed, need_context: bool = False) -> Floats:
        """The point that `fixed` describes, with NaN for each parameter that it leaves free.

        Among cheap and final levels, it is at the final one unless it names another.
        """
        index = {parameter.name: j for j, parameter in enumerate(self.spec.parameters)}
        fixed_features = np.full(len(index), np.nan)
        if not isinstance(fixed, Mapping | None):
            raise NextrunError("`fixed` must map names to values, such as fixed={'humidity': 55}.")
        for name, value in (fixed or {}).items():
            if name not in index:
                hint = did_you_mean(str(name), index) or f" The parameters are {', '.join(index)}."
                raise _mistake(str(name), f"'{name}' cannot be fixed, because it is not a parameter.{hint}")
            fixed_features[index[name]] = self._pin(index[name], value)
        if scale := self.spec.fidelity:
            if math.isnan(fixed_features[scale.column]):
                fixed_features[scale.column] = scale.final
            elif fixed_features[scale.column] not in scale.levels:
                listed = ", ".join(map(str, self.spec.parameters[scale.column].values or ()))
                raise _mistake(scale.name, f"{scale.name} can be fixed only at one of its values: {listed}.")
        for parameter, pin in zip(self.spec.parameters, fixed_features, strict=True):
            if need_context and parameter.context and math.isnan(pin):
                name, example = parameter.name, (parameter.values or parameter.bounds)[0]
                raise _mistake(
                    name,
                    f"'{name}' is a context parameter, so its value for these runs is needed."
                    + Wording(f" Give it, as in --fix {name}={example} (fixed={{{name!r}: {example!r}}})."),
                )
        return fixed_features

    def _pin(self, j: int, value: object) -> float:
        parameter = self.spec.parameters[j]
        if j in self._levels:
            listed = [str(level) for level in parameter.values or ()]
            alike = [level for level in listed if level.casefold() == str(value).strip().casefold()]
            return float(self._column(j, [alike[0] if len(alike) == 1 else str(value)])[0])
        number = _number(parameter, value)
        low, high = parameter.bounds
        if not parameter.context and not low <= number <= high:
            raise _mistake(
                parameter.name,
                f"{parameter.name} = {value} is outside its range, {low:g} to {high:g}. "
                "Fix it inside, or widen the range in the campaign file.",
            )
        return number

    def _column(self, j: int, values: ArrayLike) -> Floats:
        if j not in self._levels:
            return np.asarray(values, dtype=float)
        index = {level: float(i) for i, level in enumerate(self._levels[j])}
        given = np.asarray(values, dtype=object).tolist()
        try:
            if j in self.conditions.rules:
                return np.array([math.nan if is_gap(level) else index[level] for level in given])
            return np.array([index[level] for level in given])
        except KeyError as error:
            name, levels = self.spec.parameters[j].name, [str(level) for level in index]
            hint = did_you_mean(str(error.args[0]), levels) or " Add it to `values` in the campaign file."
            raise _mistake(name, f"'{error.args[0]}' is not a level of {name}.{hint}") from None


_MULTIPLIERS = np.random.default_rng(0).integers(2**62, size=1024) * 2 + 1


def _number(parameter: Parameter, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        example = f"{parameter.bounds[0]:g}"
        raise _mistake(
            parameter.name,
            f"{parameter.name} needs a plain number such as {example}, not '{str(value)[:40]}'.",
        )
    return number


def _mistake(name: str, message: str) -> NextrunError:
    return NextrunError(message, [Fault(message, field=name)])


def _levels_of(spec: Spec, runs: Runs) -> dict[int, list[Value]]:
    return {
        j: [*p.values, *sorted(set(runs.settings[p.name].tolist()) - {None, *p.values})]
        for j, p in enumerate(spec.parameters)
        if p.categorical and p.values
    }
