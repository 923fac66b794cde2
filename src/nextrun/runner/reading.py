"""From what a run returned to the row that is recorded for it."""

import math
from numbers import Real
from typing import Any

import numpy as np

from nextrun.errors import NextrunError
from nextrun.sheets import read_results
from nextrun.spec import Spec

Row = dict[str, Any]


def failed_row(number: int, text: str) -> Row:
    return {"run": number, "status": "failed", "note": text}


def returned_row(number: int, returned: dict[str, Any], spec: Spec) -> Row:
    """A row that finishes the run. Raises NextrunError where the values cannot be read as outcomes."""
    infinite = [name for name, value in returned.items() if isinstance(value, Real) and math.isinf(value)]
    row = {str(name): None if name in infinite else value for name, value in returned.items()}
    row["run"] = number
    results = read_results([row], spec)
    if not results.outcomes and results.status[0] != "failed":
        names = ", ".join(outcome.name for outcome in spec.measured)
        raise NextrunError(f"The campaign's outcomes are {names}.")
    if results.status[0] not in (None, "done", "failed"):
        raise NextrunError(f"Its status is '{results.status[0]}', but a run must end done or failed.")
    if diverged := [outcome.name for outcome in spec.measured if outcome.name in infinite]:
        return row | failed_row(number, f"Not finite: {', '.join(diverged)}.")
    if results.status[0] != "failed" and all(np.isnan(column[0]) for column in results.outcomes.values()):
        return row | failed_row(number, str(row.get("note") or "Every outcome was NaN or empty."))
    return row
