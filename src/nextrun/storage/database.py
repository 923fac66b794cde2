"""Transactions on a database that is known to be ours and in today's format."""

import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from sqlalchemy import URL, Connection, inspect, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.schema import CreateIndex, CreateTable

from nextrun.errors import NextrunError
from nextrun.storage import backends, schema
from nextrun.storage.location import Location

T = TypeVar("T")

_FORMAT = select(schema.format_table)
_SET_FORMAT = schema.format_table.insert()


class _MigrationDue(Exception):
    """A reader found an older format, and must come back as a writer."""


class Database:
    """Not thread-safe. After a lost connection, `work` is called again in a new transaction.

    A `patient` call waits for a server to come back; any other reconnects just once.
    """

    def __init__(self, location: Location) -> None:
        self.location = location
        self.backend = backends.Postgres(location) if location.url else backends.Sqlite(location)
        self._ours_alone = False  # made by us in memory, so its format needs no second look

    def read(self, work: Callable[[Connection], T], empty: T, patient: bool = True) -> T:
        """What `work` makes of one consistent state, or `empty` where nothing was ever written."""

        def checked(connection: Connection) -> T:
            found = self._format(connection)
            if 0 < found < schema.OLDEST_READ:
                raise _MigrationDue
            return work(connection) if found else empty

        try:
            return empty if self.backend.absent() else self._persist(checked, False, patient)
        except _MigrationDue:
            return self.write(work, patient)

    def write(self, work: Callable[[Connection], T], patient: bool = True) -> T:
        """Run `work` as the only writer. All that it did is on disk on return, and undone on an error."""

        def prepared(connection: Connection) -> T:
            found = self._format(connection)
            if not found:
                self._create(connection)
            elif found < schema.FORMAT:
                from nextrun.storage.migrations import upgrade

                upgrade(connection)
            return work(connection)

        result = self._persist(prepared, True, patient)
        self._ours_alone = self.location.in_memory
        return result

    def _persist(self, work: Callable[[Connection], T], write: bool, patient: bool) -> T:
        deadline, pause = None, 0.0
        while True:
            try:
                return self._transact(work, write)
            except DBAPIError as error:
                deadline = deadline or time.monotonic() + backends.PATIENCE
                given_up = time.monotonic() > deadline if patient else pause > 0
                if given_up or not self.backend.worth_reconnecting(error):
                    raise self.backend.explain(error) from None
            time.sleep(pause)
            pause = min(2 * pause + 0.05, 1.0)

    def _transact(self, work: Callable[[Connection], T], write: bool) -> T:
        with self.backend.connect() as connection, connection.begin():
            self.backend.begin(connection, write)
            return work(connection)

    def _format(self, connection: Connection) -> int:
        """The stored format, or 0 for an empty database."""
        if self._ours_alone:
            return schema.FORMAT
        if not connection.dialect.has_table(connection, schema.format_table.name):
            if self.backend.owns_every_table and inspect(connection).get_table_names():
                raise backends.foreign(str(self.location))
            return 0
        found = str(connection.scalar(_FORMAT))
        if found == "None":
            raise backends.damaged(str(self.location), "its format is not stated")
        if not found.isdecimal() or not 0 < int(found) <= schema.FORMAT:
            raise NextrunError(
                f"{self.location} was written by a newer version of nextrun (format {found}; this one reads "
                f"up to {schema.FORMAT}), and was left as it is. Get the newer version from where you got "
                "this one, and in its folder run: pip install ."
            )
        return int(found)

    def _create(self, connection: Connection) -> None:
        self.backend.prepare(connection)
        for statement in _definitions(connection.dialect.name):
            connection.exec_driver_sql(statement)
        connection.execute(_SET_FORMAT, {"version_num": str(schema.FORMAT)})


@cache
def _definitions(backend: str) -> list[str]:
    """Compiled once, since a study of methods makes thousands of campaigns in memory."""
    tables = schema.metadata.sorted_tables
    dialect = URL.create(backend).get_dialect()()
    indexes = [CreateIndex(index) for table in tables for index in table.indexes]
    return [str(step.compile(dialect=dialect)) for step in [CreateTable(t) for t in tables] + indexes]
