"""What one row of the form says, as keys of the campaign file. Whether they make sense is for the loader."""

import math
from collections.abc import Collection
from typing import Any

from nextrun.errors import Fault, NextrunError, Remedy
from nextrun.sheets import fold, is_number, parse_number
from nextrun.spec.scales import ratio_in
from nextrun.web.form_curves import curve_keys
from nextrun.web.form_fields import (
    NOT_MEASURED,
    PASS_OR_FAIL,
    ColumnRow,
    OutcomeRow,
    ParameterRow,
    Typed,
    lines_of,
)
from nextrun.web.form_lists import doubtful_levels, doubtful_numbers

Keys = dict[str, Any]


class Place:
    """A row of the form, which reads its fields and notes each mistake where the form can show it."""

    def __init__(self, section: str, number: int, faults: list[Fault]) -> None:
        self._section, self._number, self._faults = section, number, faults

    def fault(self, field: str, message: str, *remedies: Remedy) -> None:
        self._faults.append(Fault(message, f"{self._section}.{field}", self._number, remedies))

    def number(self, field: str, text: str) -> float | str:
        """Text that is no number stays text, so that the loader too leaves this row in doubt."""
        try:
            number = parse_number(text)
        except NextrunError as error:
            self.fault(field, error.message if text else "Enter a number.")
            return text
        return int(number) if number.is_integer() and abs(number) < 2**53 else number

    def value(self, field: str, text: str, numeric: bool | None) -> float | str:
        """Where it is not known whether a number is wanted, the text decides."""
        return self.number(field, text) if numeric or (numeric is None and is_number(text)) else text

    def values(self, row: Typed, *fields: str, numeric: bool | None = True) -> Keys:
        return {field: self.value(field, text, numeric) for field in fields if (text := getattr(row, field))}

    def meaning(self, field: str, text: str) -> float | str:
        """What a sheet's cell stands for."""
        return "" if fold(text) == NOT_MEASURED else self.value(field, text, None)


def is_blank(row: Typed) -> bool:
    """Whether nothing has been typed in it."""
    fields = row.model_dump(exclude={"key", "kind", "goal", "role"})
    return not any(fields.values())


def keys_of(row: ColumnRow, place: Place, known_levels: Collection[str] = ()) -> Keys:
    if isinstance(row, ParameterRow):
        keys, numeric = _parameter(row, place)
    else:
        assert isinstance(row, OutcomeRow)
        keys, numeric = _outcome(row, place)
    if row.kind in ("numbers", "categories", "grade") and lines_of(row.as_typed) != lines_of(row.levels):
        for doubt in (doubtful_numbers if numeric else doubtful_levels)(lines_of(row.levels), known_levels):
            place.fault("levels", doubt, Remedy("as_typed"))
    convert = {}
    for step in (step for step in row.convert if not is_blank(step)):
        factor, offset = (
            text if ratio_in(text) else place.number("convert", text)
            for text in (step.factor, step.offset or "0")
        )
        convert[step.old] = [factor, offset] if offset else factor
    renamed = {pair.old: place.value("renamed", pair.new, numeric) for pair in row.renamed if pair.new}
    keys |= stated(numbers_in=row.numbers_in == row.unit and row.unit)
    return keys | stated(unit=row.unit, columns=lines_of(row.columns), convert=convert, renamed=renamed)


def stated(**keys: Any) -> Keys:
    """Without those that are empty or off."""
    return {key: value for key, value in keys.items() if value}


def _parameter(row: ParameterRow, place: Place) -> tuple[Keys, bool | None]:
    smiles = (row.kind == "file" and row.smiles) or row.molecules
    numeric = {"categories": False, "file": False if smiles or row.descriptors else None}.get(row.kind, True)
    if row.kind == "range":
        keys: Keys = {"range": [place.number("low", row.low), place.number("high", row.high)]}
        keys |= place.values(row, "step")
    elif row.kind == "file":
        keys = {"values": row.file}
        if not row.file:
            place.fault("file", "Choose the sheet that lists the levels.")
    else:
        keys = {"values": _levels(row, place, numeric)}
    if row.kind != "categories":
        keys |= stated(log=row.log) | place.values(row, "tolerance", "max_change")
    if row.kind in ("categories", "file"):
        keys |= stated(smiles=smiles, descriptors=row.descriptors)
    if row.kind != "range":
        keys |= place.values(row, "final", numeric=numeric) | stated(
            run_cost=_costs(row, place, keys, numeric)
        )
    keys |= stated(per_batch=row.role == "per_batch", context=row.role == "context", only_if=row.only_if)
    return keys | place.values(row, "guess", "earlier", numeric=numeric), numeric


def _costs(row: ParameterRow, place: Place, keys: Keys, numeric: bool | None) -> list[Any] | Keys:
    costs = {
        place.value("run_cost", each.level, numeric): place.number("run_cost", each.cost)
        for each in row.run_cost
        if not is_blank(each)
    }
    if row.kind != "file" and costs.keys() == set(keys["values"]):
        return [costs[level] for level in keys["values"]]
    return {str(level): cost for level, cost in costs.items()}


def _outcome(row: OutcomeRow, place: Place) -> tuple[Keys, bool]:
    if row.kind == "pass":
        return dict(PASS_OR_FAIL), False
    numeric = row.kind != "grade" or all(map(is_number, lines_of(row.levels)))
    keys = curve_keys(row, place.number, place.fault) if row.kind == "curve" else _aims(row, place, numeric)
    keys |= place.values(row, "weight") if "goal" in keys else {}
    if row.kind == "grade":
        keys["values"] = _levels(row, place, numeric)
    else:
        keys |= stated(safety=row.safety)
        if row.lowest or row.highest:
            ends = {"lowest": -math.inf, "highest": math.inf} | place.values(row, "lowest", "highest")
            keys["possible"] = list(ends.values())
    if row.kind == "formula":
        if not row.formula:
            place.fault("formula", "Say how it is worked out, as in impurity + dimer.")
        return keys | {"formula": row.formula}, numeric
    if row.kind in ("number", "curve"):
        keys |= place.values(row, "noise", numeric=None) | place.values(row, "detection_limit")
        keys |= stated(log=row.log, replicates=lines_of(row.replicates))
    if row.kind == "curve":
        return keys, numeric
    constants = {
        each.symbol: [place.number("constants", each.lowest), place.number("constants", each.highest)]
        for each in row.constants
        if not is_blank(each)
    }
    return keys | stated(expect=row.expect, constants=constants), numeric


def _aims(row: OutcomeRow, place: Place, numeric: bool) -> Keys:
    keys: Keys = {"goal": row.goal} if row.goal in ("min", "max") else {}
    if row.goal == "target":
        keys["goal"] = place.value("target", row.target, numeric)
    if not (row.goal or row.min or row.max):
        place.fault("goal", "Choose one, or give a limit. With “No goal” it is only recorded.")
    return keys | place.values(row, "min", "max", numeric=numeric)


def _levels(row: ColumnRow, place: Place, numeric: bool | None) -> list[Any]:
    levels = lines_of(row.levels)
    if not levels or (numeric and len(levels) == 1 and not is_number(levels[0])):
        place.fault("levels", "Put each value on a line of its own.")
        return []
    return [place.value("levels", level, numeric) for level in levels]
