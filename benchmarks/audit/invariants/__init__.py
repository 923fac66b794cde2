"""What must always hold. An invariant is a function that yields a line for each time that it does not."""

from benchmarks.audit.invariants import (
    batches,
    confirmations,
    effects,
    findings,
    predictions,
    runs,
    symmetry,
    verbs,
    windows,
)
from benchmarks.audit.invariants.table import INVARIANTS, broken

__all__ = [
    "INVARIANTS",
    "batches",
    "broken",
    "confirmations",
    "effects",
    "findings",
    "predictions",
    "runs",
    "symmetry",
    "verbs",
    "windows",
]
