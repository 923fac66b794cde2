"""Keeps each column in one unit: in the file, in the stored runs and in the sheets that join them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from nextrun.editing.column_history import ColumnHistory
from nextrun.editing.column_matching import COLUMN_HISTORIES
from nextrun.editing.conversions import same
from nextrun.editing.unconverted_numbers import ask_about_numbers, far_outside, unconverted
from nextrun.errors import Fault, NextrunError, Remedy, Wording, joined
from nextrun.sheets import conversion, is_unit
from nextrun.sheets.problems import UNDER_COLUMNS
from nextrun.spec import Outcome, Parameter, Spec
from nextrun.spec.scales import as_written
from nextrun.storage import Version


def unit_questions(
    before_edit: Version,
    spec: Spec,
    columns: Mapping[str, ColumnHistory],
    numbers: Mapping[str, NDArray[Any]],
) -> Iterator[Fault]:
    """What the units that have changed since the stored version leave open. `numbers` has the runs' own."""
    stored = {
        history.key: history
        for history in COLUMN_HISTORIES.validate_json(before_edit.ledger)
        if history.listed
    }
    listed: list[Parameter | Outcome] = [*spec.parameters, *spec.measured]
    for column in listed:
        history = columns[column.name]
        version = next((version for version in history.versions if version.key in stored), None)
        if version is None or history.unit is None or history.levels or stored[version.key].levels:
            continue
        old = stored[version.key]
        if version.unit != history.unit:
            if scale := history.scales.get(version.unit or "") or conversion(
                version.unit or "", history.unit
            ):
                before, now = json.loads(before_edit.document), spec.document
                entry = before.get(old.section, {}).get(
                    old.name if column.entry == column.name else column.entry, {}
                )
                kept = unconverted(entry, now[history.section][column.entry], scale)
                kept.pop("step", None)  # 1 s may well follow 1 min, and the next suggestion shows it
                kept |= _earlier_in_older_unit(old, history)
                fault = ask_about_numbers(
                    before, now, history.section, column.entry, kept, scale, history.unit
                )
                yield from filter(None, [fault])
        elif old.unit is None:
            low, high = column.bounds if isinstance(column, Parameter) else column.extent
            if far_outside(numbers[column.name], low, high):
                yield _ask_about_first_unit(history, low, high)


def _earlier_in_older_unit(old: ColumnHistory, history: ColumnHistory) -> dict[str, Any]:
    """A store of version 0.2 may hold an `earlier` that the file still has in the unit before last."""
    if not (old.earlier and history.earlier) or old.translate(*old.earlier) == old.earlier[1]:
        return {}
    value = history.translate(*old.earlier)
    return {} if value == history.earlier[1] else {"earlier": value}


def _ask_about_first_unit(history: ColumnHistory, low: float, high: float) -> Fault:
    name, unit = history.name, history.unit
    message = (
        f"{name} had no unit, and in {unit} every earlier run would lie far outside {low:g} to {high:g}. "
        f"Say what to multiply them by to get {unit}"
    ) + Wording(f': add convert = {{ "" = FACTOR }} to {name}.', ".")
    message += f" If they are in {unit} already, that is 1."
    return Fault(message, f"{history.section}.{name}.convert", remedies=(Remedy("convert"),))


def with_sheet_units(
    histories: Sequence[ColumnHistory], spec: Spec, units: Mapping[str, str]
) -> list[ColumnHistory]:
    """The histories with the sheet's `units` for columns that had none. Raises for a second unit."""
    listed = {history.name: history for history in histories if history.listed}
    families = {p.name: [p.name] for p in spec.parameters}  # the columns that share a unit
    for outcome in spec.measured:
        families.setdefault(outcome.entry, []).extend([outcome.name, *(part.name for part in outcome.parts)])
    faults, settled = list[Fault](), dict[str, str]()
    for owner, family in families.items():
        if units.keys().isdisjoint(family):
            continue
        known = [*(listed[name].stored_unit for name in family), *map(units.get, family)]
        unit = next(filter(None, known))
        settled |= dict.fromkeys(family, unit)
        faults += [
            _other_unit(owner, n, unit, units[n]) for n in family if not same(units.get(n, unit), unit)
        ]
    if faults:
        raise NextrunError(joined("\n", ["Nothing was recorded.", *(f.message for f in faults)]), faults)
    return [x.in_unit(settled[x.name]) if x.listed and x.name in settled else x for x in histories]


def _other_unit(owner: str, name: str, unit: str, other: str) -> Fault:
    how = json.dumps(as_written(scale)) if (scale := conversion(other, unit)) else "FACTOR"
    remedy: str = Wording(
        f'give {owner} unit = "{unit}" and convert = {{ "{other}" = {how} }} in the campaign file.',
        f"in the plan give {owner} the unit {unit}, and the factor from {other} under “Other units”.",
    )
    if not (is_unit(unit) and is_unit(other)):
        remedy += (
            f" If a header's brackets hold no unit, give {owner} its unit and list that header "
            + UNDER_COLUMNS
        )
    cause = f"Here {name} is in {other}, but the other values of {owner} are in {unit}. Convert them, or "
    return Fault(cause + remedy, name)
