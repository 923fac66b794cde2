"""The facts that are stored. Once made, none of them is ever changed in place."""

import getpass
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from pydantic_core import PydanticSerializationError, from_json, to_json

from nextrun.errors import NextrunError
from nextrun.runs import Status
from nextrun.spec import Value

Change = tuple[str, str, Any, Any]  # the StoredRun field ("data" or "extras"), a key in it, old, new
Predicted = dict[str, list[float]]  # values of outcomes, by the keys of their `ColumnVersion`s


class Event(NamedTuple):
    """What one write did to one run."""

    revision: int
    date: str
    who: str
    source: str
    old_status: Status | None
    status: Status
    changes: Sequence[Change]
    predicted: Predicted | None = None  # only format 2 wrote this, in the first event of a confirmation run
    confirmation: dict[str, Any] | None = None  # a ConfirmationRecord, in the first event of its first run


class StoredRun(NamedTuple):
    number: int
    data: dict[str, Value]  # settings and outcomes as they were entered, by `ColumnVersion.key`
    extras: dict[str, Any]
    status: Status
    batch: int
    date: str  # when it got its status, in UTC
    who: str
    revision: int  # of its last change
    history: str  # its events as JSON, which few callers need parsed
    sheet: int = 0  # shared by the runs whose results came in one file, however that file grew
    sheet_name: str = ""
    sheet_revision: int = 0

    @property
    def finished(self) -> bool:
        return self.status in ("done", "failed")

    def once_was(self, status: Status) -> bool:
        return status == self.status or any(status == event.status for event in self.events())

    def events(self) -> list[Event]:
        return [Event(*event) for event in from_json(self.history)]


class Version(NamedTuple):
    """One state of the campaign file, and what the keys of the runs' data meant under it."""

    file: str
    document: str
    ledger: str  # JSON: a `ColumnHistory` for each parameter and outcome. The SQL column has this name


@dataclass(frozen=True)
class Snapshot:
    revision: int = 0
    token: str = ""
    runs: Sequence[StoredRun] = ()  # run n is at index n - 1
    version: Version | None = None
    versions: Sequence[tuple[int, Version]] = ()  # each with the revision that stored it, oldest first

    def version_at(self, revision: int) -> Version:
        """The campaign file under which that write was made."""
        return next(version for stored, version in reversed(self.versions) if stored <= revision)


class Stamp:
    """Makes the runs of one write, each with the event that says who changed it and when."""

    def __init__(self, snapshot: Snapshot, source: str = "") -> None:
        self.revision = snapshot.revision + 1
        self._date = datetime.now(UTC).isoformat(timespec="seconds")
        self._who = _user()
        self._source = source
        self._last_number = len(snapshot.runs)
        self._histories: dict[Status, str] = {}  # the many new runs of a sheet share one

    def new_run(
        self,
        status: Status,
        data: dict[str, Value],
        extras: dict[str, Any],
        batch: int = 0,
        confirmation: dict[str, Any] | None = None,
    ) -> StoredRun:
        self._last_number += 1
        if confirmation is not None or (history := self._histories.get(status)) is None:
            history = as_json([self._event(None, status, ())._replace(confirmation=confirmation)])
            if confirmation is None:
                self._histories[status] = history
        return StoredRun(
            self._last_number, data, extras, status, batch, self._date, self._who, self.revision, history
        )

    def changed_run(
        self, run: StoredRun, status: Status, data: Mapping[str, Value | None], changes: Sequence[Change]
    ) -> StoredRun:
        """`data` is merged in; `changes` goes to the history, and holds the new extras. None removes."""
        extras = {key: new for field, key, _, new in changes if field == "extras"}
        history = as_json([*run.events(), self._event(run.status, status, changes)])
        if status != run.status:
            run = run._replace(status=status, date=self._date, who=self._who)
        return run._replace(
            data=_merged(run.data, data),
            extras=_merged(run.extras, extras),
            revision=self.revision,
            history=history,
        )

    def _event(self, old: Status | None, status: Status, changes: Sequence[Change]) -> Event:
        return Event(self.revision, self._date, self._who, self._source, old, status, changes)


def _merged(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in {**old, **new}.items() if value is not None}


def as_json(value: object) -> str:
    try:
        return to_json(value).decode()
    except PydanticSerializationError:
        raise NextrunError(
            "Nothing was stored: a cell or the file's name is not valid Unicode. Type it again."
        ) from None


@cache
def local_time(date: str) -> str:
    return datetime.fromisoformat(date).astimezone().strftime("%Y-%m-%d %H:%M:%S")


@cache
def _user() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        name = "unknown"
    return f"{name}@{socket.gethostname()}"
