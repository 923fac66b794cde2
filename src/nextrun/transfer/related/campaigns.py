"""Another campaign's runs, as a table to be read like any sheet."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nextrun.editing import ColumnHistory, RunTable
from nextrun.errors import NextrunError
from nextrun.loader import load_spec, parse_toml
from nextrun.readings import Readings
from nextrun.runs import Runs
from nextrun.sheets import Matcher, fold, is_unit, read_text, same_unit, split_header
from nextrun.sheets.headers import unit_of
from nextrun.spec import Column, Outcome, Point, Spec
from nextrun.spec.scales import UNCHANGED, Scale, converted, inverse
from nextrun.spec.stored_reading import as_reading, side_and_number
from nextrun.storage import Location, Snapshot, ownership


def open_campaign(path: Path) -> tuple[Spec, Location]:
    """Its own [related] is not read, so campaigns may name each other. NEXTRUN_STORAGE is ours, not its."""
    spec = load_spec(path)
    spec = replace(spec, storage=parse_toml(read_text(path), path.name).get("storage"))
    return spec, ownership.own_location(path, spec)


def campaign_table(theirs: Spec, snapshot: Snapshot, ours: Spec) -> pd.DataFrame:
    """Row n is run n. Its cheap runs are left out, unless we too tell them from final ones."""
    view, matcher = RunTable(theirs, snapshot), Matcher([*ours.parameters, *ours.outcomes])
    runs = view.runs
    cells = {name: column.tolist() for name, column in runs.settings.items()}
    cells |= {outcome.name: _cells(outcome, runs) for outcome in theirs.measured}
    taken = matcher.match(list(cells)).keys()
    table: dict[str, Any] = {"status": runs.status.copy()}
    for name, values in cells.items():
        history = view.columns[name]
        # A name that it had earlier serves where only that is known to us.
        earlier = (old for old in history.names if matcher.match([old]).keys() - taken)
        header = name if matcher.match([name]) else next(earlier, name)
        own = next((matcher.named[found] for found in matcher.match([header])), None)
        if (
            isinstance(own, Point)
            and own.at_unit
            and not same_unit(history.at_unit or own.at_unit, own.at_unit)
        ):
            raise NextrunError(
                f"The places of its {history.entry} are in {history.at_unit}, and yours are in {own.at_unit}."
            )
        unit = history.stored_unit
        if own is None:
            if (scale := theirs.fidelity) and scale.name == name:
                table["status"][runs.settings[name] != theirs.parameters[scale.column].final] = "cancelled"
        elif history.levels:
            values = _with_our_levels(values, history, own)
        elif (unit := _shared_unit(history, own)) != history.stored_unit:
            values = _converted(values, inverse(history.scales[unit or ""]))
        table[_with_unit(header, unit)] = values
        if own and any(scatter.of == own.name for scatter in ours.named_sds) and name in runs.readings:
            back = inverse(history.scales[unit or ""]) if unit != history.stored_unit else UNCHANGED
            for single, read in _replicates(runs.readings[name], ours.outcome(own.name)).items():
                table[_with_unit(single, unit)] = _converted(read, back)
    return pd.DataFrame(table)


def _replicates(readings: Readings, own: Outcome) -> dict[str, list[Any]]:
    """Under our headers, for `sd`. A run with one reading, or too many, gives only its mean."""
    low, high = readings.replicates.T
    sides, numbers = 1 * np.isinf(high) - np.isinf(low), np.where(np.isinf(low), high, low)
    numbers[:, (readings.count < 2) | ~np.isnan(low[len(own.replicates) :]).all(axis=0)] = np.nan
    singles = zip(own.replicates, sides.tolist(), numbers.tolist(), strict=False)
    return {header: list(map(as_reading, side, number)) for header, side, number in singles}


def _with_unit(name: str, unit: str | None) -> str:
    stem, in_name = split_header(name)
    return f"{stem if in_name and is_unit(in_name) else name} ({unit})" if unit else name


def _shared_unit(history: ColumnHistory, own: Column) -> str | None:
    """Today's unit of their column or, where we know only that, one that it had earlier."""
    if unit := unit_of(own):
        known = (
            old for old in history.scales if old and any(same_unit(old, x) for x in (unit, *own.convert))
        )
        return next(known, history.stored_unit)
    units = list(dict.fromkeys(version.unit for version in history.versions))
    if len(units) > 1 and "" not in units:
        raise NextrunError(
            f"Its {history.name} has been in {' and '.join(map(str, units))}. "
            f"Give your {own.name} the unit that you mean."
        )
    return "" if "" in units else history.stored_unit


def _converted(cells: list[Any], scale: Scale) -> list[Any]:
    return [None if np.isnan(x) else converted(side, x, scale) for side, x in map(side_and_number, cells)]


def _with_our_levels(cells: list[Any], history: ColumnHistory, own: Column) -> list[Any]:
    """A level that they have renamed gets its old name back, where we know only that."""
    known = {fold(str(level)) for level in (*(getattr(own, "values", None) or ()), *own.renamed)}
    olds = defaultdict(set)
    for old, now in (pair for version in history.versions for pair in version.levels.items()):
        if fold(old) in known and fold(str(now)) not in known and old not in (history.levels or ()):
            olds[now].add(old)
    back = {now: names.pop() for now, names in olds.items() if len(names) == 1}
    return [back.get(cell, cell) for cell in cells]


def _cells(outcome: Outcome, runs: Runs) -> list[Any]:
    readings = runs.readings[outcome.name]
    if outcome.worded:
        return [None if np.isnan(cell) else outcome.word(cell) for cell in readings.value.tolist()]
    return list(map(as_reading, readings.side.tolist(), readings.value.tolist()))
