"""A table of someone else's runs, under this campaign's names and in its units."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextrun.editing import RunTable
from nextrun.errors import NextrunError, Wording
from nextrun.recording.rows import RecordOptions, rows_of
from nextrun.runs import Runs
from nextrun.sheets import Results, TableSource, quoted, read_results
from nextrun.spec import Parameter, Spec
from nextrun.storage import Snapshot, Stamp


def read_runs(source: TableSource, spec: Spec, notes: list[str]) -> Runs:
    """The finished runs. A setting that the table lacks is NaN or None, and an unlisted level is kept."""
    # Its lots and days are not ours.
    spec = replace(spec, sheet=spec.sheet.model_copy(update={"blocks": (), "date": None}))
    results = read_results(source, spec, foreign=True)
    _check_overlap(results, spec, notes)
    settings = {parameter.name: _setting(parameter, results) for parameter in spec.parameters}
    runs = replace(_as_recorded(results, spec), settings=settings)
    placed = np.any([pd.notna(column) for column in results.settings.values()], axis=0)
    if not (runs.finished & placed).any():
        notes.append("It has no finished runs yet.")
    return runs[np.flatnonzero(runs.finished & placed)]


def _check_overlap(results: Results, spec: Spec, notes: list[str]) -> None:
    remedy = "If it has another name there, " + Wording(
        'give it columns = ["THAT NAME"] in the campaign file.', "list that among its other headers."
    )
    unused = f" Its other columns are {quoted(results.extras)}." if results.extras else ""
    lacking = [p.name for p in spec.parameters if p.name not in results.settings and p.earlier is None]
    if not results.settings:
        raise NextrunError(f"It has none of the parameters {quoted(lacking)}.{unused} " + remedy)
    if not results.outcomes and "failed" not in results.status.tolist():
        outcomes = quoted(outcome.name for outcome in spec.measured)
        raise NextrunError(f"It has none of the outcomes {outcomes}.{unused} " + remedy)
    notes += results.notes
    if lacking and unused:
        notes.append(f"It has no column for {quoted(lacking)}.{unused} {remedy}")


def _setting(parameter: Parameter, results: Results) -> NDArray[Any]:
    if parameter.name in results.settings:
        return results.settings[parameter.name]
    if parameter.categorical:
        return np.full(len(results), None if parameter.earlier is None else str(parameter.earlier), object)
    return np.full(len(results), parameter.earlier, float)


def _as_recorded(results: Results, spec: Spec) -> Runs:
    """The outcomes as a campaign would hold them, so that bounds, replicates and grades mean the same."""
    spec, stamp = replace(spec, parameters=(), conditions={}), Stamp(Snapshot())
    empty = RunTable(spec, Snapshot())
    rows = rows_of(empty, replace(results, settings={}, extras={}), RecordOptions())
    stored = [stamp.new_run(row.status, empty.data(row.values), {}) for row in rows]
    return RunTable(spec, Snapshot(runs=stored, version=empty.version)).runs
