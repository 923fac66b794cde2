"""Which campaign file a store belongs to.

Each write names its file: on a server by name, and in SQLite by the path from the database, which stays
true when their folder is moved. The store belongs to that file as long as the file exists and leads to it.
"""

import json
import logging
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from nextrun.errors import NextrunError
from nextrun.loader import load_spec
from nextrun.spec import Spec
from nextrun.storage.backends import StorageUnavailable
from nextrun.storage.location import STORAGE_VARIABLE, Location
from nextrun.storage.store import Store

log = logging.getLogger("nextrun")


def own_location(file: Path, spec: Spec | None = None) -> Location:
    """Where a campaign file keeps its runs when neither an argument nor the variable says otherwise."""
    if spec is not None and spec.storage is not None:
        return Location.parse(spec.storage, file.parent)
    return Location(path=file.with_suffix(".db"))


def signature(file: Path, location: Location) -> str:
    """How a write names its campaign file."""
    if location.path is None:
        return file.name
    file = file.parent.resolve() / file.name
    with suppress(ValueError):  # on Windows, no path leads from one drive to another
        file = Path(os.path.relpath(file, location.path.parent.resolve()))
    return file.as_posix()


def refuse_another_name(file: Path, location: Location, signed: str) -> None:
    """The variable outlives the campaign that it was set for, and would mix the next one's runs in."""
    theirs = PurePosixPath(signed).name
    if theirs.casefold() != file.name.casefold():
        raise NextrunError(
            f"{STORAGE_VARIABLE} names {location}, which holds the runs of {theirs}, not of "
            f"{file.name}. Unset it, or give this campaign a place of its own (on PostgreSQL, add "
            f"?schema=NAME to the URL). If it is the same campaign, name the file {theirs}."
        )


def refuse_copy(file: Path, location: Location, signed: str) -> None:
    """Refuse a store that another file still uses."""
    for other in _files_named(signed, file.parent, location):
        if other.samefile(file):
            return
        try:
            theirs = own_location(other, load_spec(other))
        except NextrunError:  # in the middle of an edit, so it keeps any store that is not plainly ours
            theirs = own_location(other) if _same(location, own_location(file)) else location
        if _same(theirs, location):
            place = "another ?schema=NAME in the URL" if location.url else "another file name"
            raise NextrunError(
                f"{location} holds the runs of {other}, so {file.name} cannot use it too. Give "
                f"{file.name} a `storage` of its own, with {place}; `nextrun copy` can fill it with the "
                f"runs so far. If the two are one campaign, remove one of the files."
            )


def refuse_orphan(file: Path, spec: Spec) -> None:
    """For a file with no database yet: it may have been renamed, and its runs left under the old name."""
    for database in sorted(file.parent.glob("*.db")):
        signed, parameters = _last_write(database)
        location = Location(path=database)
        if not signed or _files_named(signed, file.parent, location) or _in_use(location):
            continue
        found = (
            f"{file.name} has no runs yet, but {database.name} beside it holds those of {signed}, which is "
            f"gone. If the campaign file was renamed, rename {database.name} to {file.stem}.db. "
            f"If not, move {database.name} to another folder."
        )
        if parameters == {parameter.name for parameter in spec.parameters}:
            raise NextrunError(found)
        log.warning("%s", found)


def refuse_leftover(file: Path) -> None:
    """Call it before making a campaign file, which would otherwise begin with an earlier campaign's runs."""
    variable = os.environ.get(STORAGE_VARIABLE, "").strip()
    location = Location.parse(variable) if variable else own_location(file)
    if file.exists():
        return
    with suppress(StorageUnavailable), closing(Store(location)) as store:
        if store.snapshot().runs:
            remedy = (
                f"Unset or change {STORAGE_VARIABLE}" if variable else "Move it away, or choose another name"
            )
            raise NextrunError(
                f"{location} holds the runs of an earlier campaign, which a new {file.name} would take for "
                f"its own, so nothing was written. {remedy}. To go on with those runs, put their campaign "
                "file back."
            )


def _files_named(signed: str, folder: Path, location: Location) -> list[Path]:
    """A bare name may also mean a file beside ours: version 0.1.0 wrote no paths."""
    folders = [location.path.parent.resolve()] if location.path else []
    folders += [] if "/" in signed else [folder]
    paths = (os.path.normpath(folder / signed) for folder in folders)
    return [Path(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113 (Path's own raises if forbidden)


def _same(one: Location, other: Location) -> bool:
    with suppress(OSError):
        if one.path and other.path:
            return one.path.samefile(other.path)
    return one == other


def _in_use(location: Location) -> bool:
    assert location.path is not None
    for file in location.path.parent.glob("*.toml"):
        spec = None
        with suppress(NextrunError):
            spec = load_spec(file)
        with suppress(NextrunError):
            if _same(own_location(file, spec), location):
                return True
    return False


def _last_write(database: Path) -> tuple[str, set[str]]:
    """Its file and parameters. The database may be anyone's, so this takes no lock and changes nothing."""
    address = f"file:{quote(os.fsencode(database))}?mode=ro&immutable=1"
    with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(address, uri=True)) as connection:
        newest = "SELECT file, document FROM nextrun_versions ORDER BY revision DESC LIMIT 1"
        for signed, document in connection.execute(newest):
            return signed, set(json.loads(document).get("parameters", ()))
    return "", set()
