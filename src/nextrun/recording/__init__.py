"""Decides what a sheet of results changes in the stored runs. Nothing here writes anything."""

from nextrun.recording.conflict import Conflict
from nextrun.recording.receipt import Receipt, tally
from nextrun.recording.reconcile import check_room, complete_run, reconcile
from nextrun.recording.rows import ID_COLUMN, WARNING_COLUMN, RecordOptions
from nextrun.recording.unrecorded import holds_unrecorded

__all__ = [
    "ID_COLUMN",
    "WARNING_COLUMN",
    "Conflict",
    "Receipt",
    "RecordOptions",
    "check_room",
    "complete_run",
    "holds_unrecorded",
    "reconcile",
    "tally",
]
