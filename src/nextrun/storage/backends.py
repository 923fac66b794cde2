"""What differs between SQLite and PostgreSQL: how to connect, lock, tell the time and read an error."""

import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from nextrun.errors import NextrunError
from nextrun.storage import server_schemas
from nextrun.storage.location import Location

PATIENCE = 30.0  # seconds to wait for another writer, or for a server to come back
_LOCK_NOT_AVAILABLE = "55P03"


class StorageUnavailable(NextrunError):
    """The storage cannot be used just now. The same call may work later."""


class Sqlite:
    """A file is opened for each transaction, so that it can be copied, moved or restored between them."""

    owns_every_table = True

    def __init__(self, location: Location) -> None:
        self._path = location.path
        self._engine = _memory_engine() if self._path is None else _file_engine(self._path)
        self._in_memory = self._engine.connect() if self._path is None else None

    def absent(self) -> bool:
        return self._path is not None and not self._path.exists()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        if self._in_memory is not None:
            yield self._in_memory
        else:
            with self._engine.connect() as connection:
                yield connection

    def begin(self, connection: Connection, write: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    def prepare(self, connection: Connection) -> None:
        """Opening the file has made it."""

    def now(self, connection: Connection) -> float:
        return time.time()

    def worth_reconnecting(self, error: DBAPIError) -> bool:
        return False

    def explain(self, error: DBAPIError) -> NextrunError:
        code, path = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF, self._path
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return StorageUnavailable(
                f"{path} has been locked by another program for {PATIENCE:g} s, so nothing was changed. "
                "Close any database viewer that has it open, and try again."
            )
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL):
            return StorageUnavailable(
                f"{path} cannot be used: {error.orig}. "
                "Check that its drive is connected and has free space, and try again."
            )
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
            return NextrunError(
                f"{path} or its folder is read-only, so nothing was changed. "
                "Get permission to write there, or copy the campaign to a folder of your own."
            )
        if code == sqlite3.SQLITE_CANTOPEN:
            return NextrunError(
                f"{path} cannot be opened. Check that it is a file, "
                "that its folder exists, and that you may read and write there."
            )
        if code == sqlite3.SQLITE_NOTADB:
            return foreign(str(path))
        return damaged(str(path), str(error.orig))

    def close(self) -> None:
        if self._in_memory is not None:
            self._in_memory.close()


class Postgres:
    owns_every_table = False

    def __init__(self, location: Location) -> None:
        if find_spec("psycopg") is None:
            raise NextrunError(
                'PostgreSQL needs a driver. In the folder of nextrun, run: pip install ".[postgres]"'
            )
        assert location.url is not None
        self._location = location
        self._engine = _server_engine(location.url)
        self._reached = False

    def absent(self) -> bool:
        return False

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            self._reached = True
            yield connection

    def begin(self, connection: Connection, write: bool) -> None:
        steps = [f"BEGIN ISOLATION LEVEL {'READ COMMITTED' if write else 'REPEATABLE READ'}"]
        steps.append(f"SET LOCAL lock_timeout = {round(1000 * PATIENCE)}")
        if write:
            steps += ["SET LOCAL synchronous_commit = on", _lock(self._location.schema or "public")]
        connection.exec_driver_sql("; ".join(steps))
        schema = server_schemas.enter(connection, self._location)
        if write and schema != (self._location.schema or "public"):
            connection.exec_driver_sql(_lock(schema))  # the one that those who name this schema take

    def prepare(self, connection: Connection) -> None:
        # Making a schema takes a right that its users need not have, so ask only if it is missing.
        if self._location.schema and not connection.exec_driver_sql("SELECT current_schema()").scalar():
            connection.exec_driver_sql(f'CREATE SCHEMA "{self._location.schema}"')

    def now(self, connection: Connection) -> float:
        """The server's clock, because the clocks of two drivers need not agree."""
        return float(connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one())

    def worth_reconnecting(self, error: DBAPIError) -> bool:
        """A server that never answered is more likely mistyped than restarting."""
        refused = isinstance(error, OperationalError) and getattr(error.orig, "sqlstate", None) is None
        return self._reached and (error.connection_invalidated or refused)

    def explain(self, error: DBAPIError) -> NextrunError:
        cause = self._location.scrub(str(error.orig)).partition("\n")[0].rstrip(".")
        state = getattr(error.orig, "sqlstate", None)  # none where no session was opened
        if state == _LOCK_NOT_AVAILABLE:
            return StorageUnavailable(
                f"{self._location} has been locked by another session for {PATIENCE:g} s, so nothing was "
                "changed. Close any database viewer that has a transaction open, and try again."
            )
        if state and isinstance(error, OperationalError):
            return StorageUnavailable(
                f"{self._location} cannot be used: {cause}. Try again, or ask the server's administrator."
            )
        if isinstance(error, OperationalError | InterfaceError):
            return StorageUnavailable(
                f"{self._location} cannot be used: {cause}. "
                "Check that the server is running, that the database exists, and the URL's user and password."
            )
        return NextrunError(f"{self._location} refused: {cause}. Check the URL and the user's rights.")

    def close(self) -> None:
        self._engine.dispose()


def _lock(schema: str) -> str:
    """An advisory lock works before the tables exist, and keeps no reader waiting."""
    return f"SELECT pg_advisory_xact_lock({zlib.crc32(f'nextrun {schema}'.encode())})"


def foreign(place: str) -> NextrunError:
    return NextrunError(
        f"{place} is not a nextrun database, and was left as it is. "
        "Move it away, or name another place with `storage` in the campaign file."
    )


def damaged(place: str, cause: str) -> NextrunError:
    return NextrunError(
        f"{place} is damaged ({cause}), and was left as it is. "
        "Restore it from a backup, or move it away and record your sheets again."
    )


# Every engine is in autocommit mode, so that `begin` alone decides how a transaction locks.


@cache
def _memory_engine() -> Engine:
    """Each connection is a database of its own; they share the compiled statements."""
    return create_engine(
        "sqlite://",
        poolclass=NullPool,
        isolation_level="AUTOCOMMIT",
        connect_args={"check_same_thread": False},
    )


def _file_engine(path: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        # The journal stays SQLite's default, the rollback journal: WAL survives neither a network
        # drive nor a copy of the one file. EXTRA also syncs the journal's removal, which is the commit.
        connection = sqlite3.connect(path, timeout=PATIENCE)
        try:
            connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=NullPool, isolation_level="AUTOCOMMIT")


def _server_engine(url: URL) -> Engine:
    defaults = {"connect_timeout": "10", "keepalives_idle": "30", "client_encoding": "utf8"}
    url = url.set(drivername="postgresql+psycopg", query={**defaults, **url.query})
    # No prepared statements: `begin` sends several at once, and connection poolers lose them.
    return create_engine(url, isolation_level="AUTOCOMMIT", connect_args={"prepare_threshold": None})
