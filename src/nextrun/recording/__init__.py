"""Decides what a sheet of results changes in the stored runs. Nothing here reads or writes anything."""

from nextrun.recording.conflict import Conflict
from nextrun.recording.receipt import Receipt
from nextrun.recording.reconcile import cancel_runs, check_room, complete_run, reconcile
from nextrun.recording.unrecorded import holds_unrecorded

__all__ = [
    "Conflict",
    "Receipt",
    "cancel_runs",
    "check_room",
    "complete_run",
    "holds_unrecorded",
    "reconcile",
]
