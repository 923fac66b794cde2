"""From what a run returned to the row that is recorded for it."""

from typing import Any

import numpy as np

from nextrun.errors import NextrunError
from nextrun.leases import Held
from nextrun.runner.attempt import Settings
from nextrun.sheets import Results, read_results
from nextrun.spec import Spec

Row = dict[str, Any]


def failed_row(run: Held, text: str) -> Row:
    return {"run": run.number, "status": "failed", "note": text.encode(errors="replace").decode()}


def returned_row(run: Held, returned: dict[str, Any], spec: Spec) -> Row:
    """A row that finishes the run. Raises NextrunError where the values cannot be read as outcomes."""
    values = {str(name): _unwrapped(value) for name, value in returned.items()}
    infinite = [name for name, value in values.items() if isinstance(value, float) and np.isinf(value)]
    # With the settings in the row, an extra such as `temperature_max` is not taken for a misspelt one.
    row = run.settings | values | dict.fromkeys(infinite) | {"run": run.number}
    results = read_row(row, spec, run.settings)
    status = results.status[0]
    if not results.outcomes and status != "failed":
        names = ", ".join(outcome.name for outcome in spec.measured)
        raise NextrunError(f"The campaign's outcomes are {names}.")
    if status not in (None, "done", "failed"):
        raise NextrunError(f"Its status is '{status}', but a run must end done or failed.")
    if diverged := [outcome.name for outcome in spec.measured if outcome.name in infinite]:
        return row | failed_row(run, f"Not finite: {', '.join(diverged)}.")
    if status != "failed" and all(np.isnan(column[0]) for column in results.outcomes.values()):
        return row | failed_row(run, str(row.get("note") or "Every outcome was NaN or empty."))
    return row


def read_row(row: Row, spec: Spec, trusted: Settings) -> Results:
    """The levels in `trusted` are read even if the campaign file has dropped them since the run began."""
    return read_results([row], spec, known_levels=lambda name: [str(trusted.get(name))])


def _unwrapped(value: Any) -> Any:
    """Solvers and fitted models often give one number as an array."""
    return value.item() if isinstance(value, np.ndarray | np.floating) and value.size == 1 else value
