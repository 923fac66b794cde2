"""Another campaign's runs, as a table to be read like any sheet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nextrun.editing import RunTable
from nextrun.loader import load_spec, parse_toml
from nextrun.runs import Runs
from nextrun.sheets import Matcher, read_text, split_header
from nextrun.spec import Column, Outcome, Spec
from nextrun.spec.readings import as_reading
from nextrun.storage import Location, Snapshot, ownership


def open_campaign(path: Path) -> tuple[Spec, Location]:
    """Its own [related] is not read, so campaigns may name each other. NEXTRUN_STORAGE is ours, not its."""
    spec = load_spec(path)
    spec = replace(spec, storage=parse_toml(read_text(path), path.name).get("storage"))
    return spec, ownership.own_location(path, spec)


def campaign_table(theirs: Spec, snapshot: Snapshot, ours: Spec) -> pd.DataFrame:
    """Row n is run n. Its cheap runs are left out, unless we too tell them from final ones."""
    runs, matcher = RunTable(theirs, snapshot).runs, Matcher([*ours.parameters, *ours.outcomes])
    columns = [*theirs.parameters, *theirs.measured]
    headers = {column.name: _header(column, columns, matcher) for column in columns}
    status = runs.status.copy()
    if (scale := theirs.fidelity) and not matcher.match([headers[scale.name]]):
        status[runs.settings[scale.name] != theirs.parameters[scale.column].final] = "cancelled"
    cells = {**runs.settings, **{outcome.name: _cells(outcome, runs) for outcome in theirs.measured}}
    return pd.DataFrame({"status": status, **{headers[name]: column for name, column in cells.items()}})


def _header(column: Column, columns: Sequence[Column], matcher: Matcher) -> str:
    """Its name or, where only that is known to us, one that it had earlier. Then its unit."""
    taken = matcher.match([other.name for other in columns]).keys()
    earlier = (old for old in column.was if matcher.match([old]).keys() - taken)
    name = column.name if matcher.match([column.name]) else next(earlier, column.name)
    return f"{name} ({column.unit})" if column.unit and split_header(name)[1] != column.unit else name


def _cells(outcome: Outcome, runs: Runs) -> list[Any]:
    cells: list[Any] = runs.outcomes[outcome.name].tolist()
    if outcome.worded:
        return [None if np.isnan(cell) else outcome.word(cell) for cell in cells]
    for i in np.flatnonzero(runs.bounds.get(outcome.name, ())).tolist():
        cells[i] = as_reading(int(runs.bounds[outcome.name][i]), cells[i])
    return cells
