"""Reads and writes runs, and keeps a snapshot that follows the database by its revision counter."""

import secrets
import threading
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, TypeVar

from pydantic_core import from_json
from sqlalchemy import Connection, bindparam, select

from nextrun.errors import NextrunError
from nextrun.storage import schema
from nextrun.storage.backends import damaged
from nextrun.storage.database import Database
from nextrun.storage.lease_table import LeaseTable
from nextrun.storage.location import Location
from nextrun.storage.stored_runs import Snapshot, StoredRun, Version, as_json

T = TypeVar("T")

ROWS_AT_ONCE = 5_000

_runs, _revisions, _versions = schema.runs, schema.revisions, schema.versions
_HEAD = select(_revisions).order_by(_revisions.c.revision.desc()).limit(1)
_TOKEN = select(_revisions.c.token).where(_revisions.c.revision == bindparam("revision"))
_APPLIED = select(_revisions.c.revision).where(_revisions.c.token.endswith(bindparam("ending")))
_RUNS_SINCE = select(_runs).where(_runs.c.revision > bindparam("revision"))
_VERSIONS_SINCE = select(_versions).where(_versions.c.revision > bindparam("revision")).order_by("revision")
_ADD_REVISION, _ADD_VERSION, _ADD_RUN = _revisions.insert(), _versions.insert(), _runs.insert()
_CHANGE_RUN = _runs.update().where(_runs.c.number == bindparam("wanted"))


class Transaction:
    """The database as it is now, with no other writer."""

    def __init__(self, connection: Connection, snapshot: Snapshot, leases: LeaseTable) -> None:
        self._connection = connection
        self.snapshot = snapshot
        self.leases = leases

    def save(self, runs: Sequence[StoredRun], version: Version, request: str = "") -> None:
        """Store new and changed runs, which were stamped against this transaction's snapshot.

        `request` is a hexadecimal digest. It ends the revision's token, where `applied` finds it again.
        """
        before, execute = self.snapshot, self._connection.execute
        revision, token = before.revision + 1, secrets.token_hex(8) + (request and f":{request}")
        execute(_ADD_REVISION, {"revision": revision, "token": token})
        versions = before.versions
        if version != before.version:
            versions = [*versions, (revision, version)]
            execute(_ADD_VERSION, {"revision": revision, **version._asdict()})
        for start in range(0, len(runs), ROWS_AT_ONCE):
            rows = [_encode(run) for run in runs[start : start + ROWS_AT_ONCE]]
            added = [row for row in rows if row["number"] > len(before.runs)]
            changed = [
                {"wanted": row.pop("number"), **row} for row in rows if row["number"] <= len(before.runs)
            ]
            for statement, some in ((_ADD_RUN, added), (_CHANGE_RUN, changed)):
                if some:
                    execute(statement, some)
        self.snapshot = Snapshot(revision, token, _merged(before.runs, runs), version, versions)

    def applied(self, request: str) -> int | None:
        """The revision that this request made, if it came before."""
        return self._connection.scalar(_APPLIED, {"ending": f":{request}"}) if request else None

    def tokens(self) -> dict[int, str]:
        """By revision. They are random, so no other campaign has any of them."""
        return {row.revision: row.token for row in self._connection.execute(select(_revisions))}


class Store:
    """Safe to share between threads."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self._database = Database(location)
        self._lock = threading.Lock()
        self._snapshot = Snapshot()
        self._surely_current = location.in_memory
        self._closed = False
        if not location.in_memory:
            self._database.read(lambda _: None, None)  # refuses one that is foreign, newer or out of reach

    def snapshot(self, patient: bool = True) -> Snapshot:
        with self._lock:
            self._refuse_if_closed()
            if not self._surely_current:
                self._snapshot = self._database.read(self._refresh, Snapshot(), patient)
            return self._snapshot

    def read(self, work: Callable[[Transaction], T], empty: T, patient: bool = True) -> T:
        with self._lock:
            self._refuse_if_closed()
            return self._database.read(lambda connection: work(self._transaction(connection)), empty, patient)

    def write(self, work: Callable[[Transaction], T], patient: bool = True) -> T:
        """Run `work` in one durable transaction. What it saves is saved once, even if the server restarts."""
        saved: list[tuple[Snapshot, T]] = []

        def attempt(connection: Connection) -> tuple[Snapshot, T]:
            if saved and _holds(connection, saved[-1][0]):
                return saved[-1]  # the commit went through, and only its answer was lost
            transaction = self._transaction(connection)
            before = transaction.snapshot
            self._surely_current = False
            result = work(transaction)
            if transaction.snapshot is not before:
                saved.append((transaction.snapshot, result))
            return transaction.snapshot, result

        with self._lock:
            self._refuse_if_closed()
            self._snapshot, result = self._database.write(attempt, patient)
            self._surely_current = self.location.in_memory
            return result

    def copy_to(self, location: Location) -> int:
        """Copy everything into an empty store, in one transaction. Returns the number of runs."""
        tables = (_revisions, _versions, _runs, schema.leases)
        with self._lock:
            self._refuse_if_closed()
            contents = self._database.read(lambda c: [c.execute(select(t)).all() for t in tables], None)
        if not contents or not contents[0]:
            raise NextrunError(f"There is nothing to copy: {self.location} holds no runs yet.")
        head = Snapshot(*max(map(tuple, contents[0])))

        def fill(connection: Connection) -> None:
            if found := connection.execute(_HEAD).first():
                if found.token == head.token and location != self.location:
                    return
                raise NextrunError(
                    f"{location} already holds a campaign. Copy to a new file or an empty database."
                )
            for table, rows in zip(tables, contents, strict=True):
                remaining = iter(rows)
                while some := [row._asdict() for row in islice(remaining, ROWS_AT_ONCE)]:
                    connection.execute(table.insert(), some)

        destination = Database(location)
        try:
            destination.write(fill)
        finally:
            destination.backend.close()
        return len(contents[2])

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._database.backend.close()

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise NextrunError("This campaign has been closed. Open it again with Campaign(...).")

    def _transaction(self, connection: Connection) -> Transaction:
        if not self._surely_current:
            self._snapshot = self._refresh(connection)
        return Transaction(connection, self._snapshot, LeaseTable(connection, self._database.backend.now))

    def _refresh(self, connection: Connection) -> Snapshot:
        """Read only the runs that changed, unless the database is no longer the one that was read."""
        known = self._snapshot
        revision, token = connection.execute(_HEAD).first() or (0, "")
        if token == known.token:
            return known
        if not _holds(connection, known):
            known = Snapshot()
        try:
            rows = connection.execute(_RUNS_SINCE, {"revision": known.revision})
            changed = [
                StoredRun(n, from_json(data), from_json(extras), *rest) for n, data, extras, *rest in rows
            ]
            runs = _merged(known.runs, changed)
        except (ValueError, TypeError) as error:
            raise damaged(str(self.location), str(error)) from None
        rows = connection.execute(_VERSIONS_SINCE, {"revision": known.revision})
        versions = [*known.versions, *((stored, Version(*version)) for stored, *version in rows)]
        return Snapshot(revision, token, runs, versions[-1][1] if versions else None, versions)


def _holds(connection: Connection, snapshot: Snapshot) -> bool:
    """Whether the database has passed through this snapshot."""
    return bool(connection.scalar(_TOKEN, {"revision": snapshot.revision}) == snapshot.token)


def _encode(run: StoredRun) -> dict[str, Any]:
    row = run._asdict()
    row["data"], row["extras"] = as_json(run.data), as_json(run.extras)
    return row


def _merged(runs: Sequence[StoredRun], changed: Sequence[StoredRun]) -> list[StoredRun]:
    merged = list(runs)
    for run in sorted(changed, key=lambda run: run.number):
        if run.number > len(merged) + 1:
            raise ValueError(f"run {len(merged) + 1} is missing")
        merged[run.number - 1 : run.number] = [run]
    return merged
