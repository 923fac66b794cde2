"""A campaign's runs in SQLite or PostgreSQL."""

from nextrun.storage.backends import StorageUnavailable
from nextrun.storage.lease_table import Lease
from nextrun.storage.location import Location, hide_passwords
from nextrun.storage.ownership import refuse_leftover
from nextrun.storage.store import Store, Transaction
from nextrun.storage.stored_runs import Change, Event, Snapshot, Stamp, StoredRun, Version, local_time

__all__ = [
    "Change",
    "Event",
    "Lease",
    "Location",
    "Snapshot",
    "Stamp",
    "StorageUnavailable",
    "Store",
    "StoredRun",
    "Transaction",
    "Version",
    "hide_passwords",
    "local_time",
    "refuse_leftover",
]
