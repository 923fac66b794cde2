"""From what a run returned to the row that is recorded for it."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from nextrun.errors import NextrunError
from nextrun.runner.attempt import Settings
from nextrun.runner.leases import LeasedRun
from nextrun.sheets import Results, read_results
from nextrun.spec import Outcome, Spec
from nextrun.wording import listed

Row = dict[str, Any]


def failed_row(run: LeasedRun, text: str) -> Row:
    return {"run": run.number, "status": "failed", "note": text.encode(errors="replace").decode()}


def returned_row(run: LeasedRun, returned: dict[str, Any], spec: Spec, unmeasured: Collection[str]) -> Row:
    """A row that finishes the run. Raises NextrunError where the values cannot be read as outcomes.

    `unmeasured` names the goals and limits for which no run has a result yet.
    """
    values = {str(name): _unwrapped(value) for name, value in returned.items()}
    for outcome in spec.measured:
        given = values.get(outcome.name)
        if isinstance(given, list | tuple | np.ndarray) and 0 < len(given) <= len(outcome.replicates):
            values |= dict(zip(outcome.replicates, values.pop(outcome.name), strict=False))
    infinite = [
        name for name, value in values.items() if isinstance(value, float | np.floating) and np.isinf(value)
    ]
    # With the settings in the row, an extra such as `temperature_max` is not taken for a misspelt one.
    row = run.settings | values | dict.fromkeys(infinite) | {"run": run.number}
    results = read_row(row, spec, run.settings)
    status = results.status[0]
    if spec.readings.isdisjoint(results.outcomes) and status != "failed":
        names = ", ".join(outcome.name for outcome in spec.measured)
        raise NextrunError(f"The campaign's outcomes are {names}.")
    if status not in (None, "done", "failed"):
        raise NextrunError(f"Its status is '{status}', but a run must end done or failed.")
    if diverged := [outcome.name for outcome in spec.entered if outcome.name in infinite]:
        return row | failed_row(run, f"Not finite: {', '.join(diverged)}.")
    if status != "failed" and all(
        pd.isna(results.outcomes[name][0]) for name in spec.readings & results.outcomes.keys()
    ):
        return row | failed_row(run, str(row.get("note") or "Every outcome was NaN or empty."))
    if status != "failed":
        _check_names(results, [o for o in spec.measured if o.name in unmeasured])
    return row


def _check_names(results: Results, unmeasured: Collection[Outcome]) -> None:
    """With a goal under another name, the loop would spend every run and learn nothing about it."""
    missing = [o.name for o in unmeasured if results.outcomes.keys().isdisjoint(o.reading_names)]
    strangers = [name for name, values in results.extras.items() if isinstance(values[0], int | float)]
    if missing and strangers:
        raise NextrunError(
            f"That has no {listed(missing)}, and the campaign has no {listed(strangers)}. Use the campaign's "
            "names, and give None (null) for an outcome that was not measured."
        )


def read_row(row: Row, spec: Spec, trusted: Settings) -> Results:
    """The levels in `trusted` are read even if the campaign file has dropped them since the run began."""
    return read_results([row], spec, known_levels=lambda name: [str(trusted.get(name))])


def _unwrapped(value: Any) -> Any:
    """Solvers and fitted models often give one number as an array."""
    if not (isinstance(value, np.ndarray) and value.size == 1):
        return value
    # Not item(), which makes 0.30000001 of a float32 0.3.
    return None if np.ma.is_masked(value) else value.reshape(())[()]
