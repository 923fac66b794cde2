"""Who holds which pending run, and until when."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from nextrun.storage.schema import leases, runs

_OF_PENDING_RUNS = (
    select(leases)
    .join(runs, runs.c.number == leases.c.run)
    .where(runs.c.status == "pending")
    .order_by(leases.c.run)
)
_ADD = leases.insert()
_CHANGE = leases.update().where(leases.c.run == bindparam("wanted"))


class Lease(NamedTuple):
    run: int
    owner: str
    expired: bool
    attempts: int


class LeaseTable:
    """The leases, inside one transaction."""

    def __init__(self, connection: Connection, clock: Callable[[Connection], float]) -> None:
        self._connection = connection
        self._clock = clock

    def current(self) -> list[Lease]:
        now = self._clock(self._connection)
        rows = self._connection.execute(_OF_PENDING_RUNS)
        return [Lease(run, owner, until <= now, attempts) for run, owner, until, attempts in rows]

    def add(self, numbers: Collection[int], owner: str, seconds: float) -> None:
        until = self._clock(self._connection) + seconds
        rows = [{"run": number, "owner": owner, "until": until, "attempts": 0} for number in numbers]
        if rows:
            self._connection.execute(_ADD, rows)

    def assign(self, numbers: Collection[int], owner: str, seconds: float) -> None:
        until = self._clock(self._connection) + seconds
        if numbers:
            self._connection.execute(
                _CHANGE, [{"wanted": n, "owner": owner, "until": until} for n in numbers]
            )

    def count_attempt(self, number: int) -> None:
        self._connection.execute(_CHANGE.values(attempts=leases.c.attempts + 1), {"wanted": number})
