"""A campaign's file and its store, kept in step."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nextrun.editing import RunTable
from nextrun.errors import NextrunError
from nextrun.loader import load_spec
from nextrun.spec import Spec
from nextrun.storage import Location, Snapshot, Store, ownership
from nextrun.storage.location import STORAGE_VARIABLE
from nextrun.transfer.related import RelatedSources

if TYPE_CHECKING:
    from nextrun.surrogates import Surrogates

PathLike = str | os.PathLike[str]

log = logging.getLogger("nextrun")


class CampaignState:
    """Safe to share between threads."""

    def __init__(self, source: PathLike | Mapping[str, Any], storage: PathLike | None) -> None:
        self.path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        self._given_storage = None if storage is None else Location.parse(storage)
        self._variable = os.environ.get(STORAGE_VARIABLE, "").strip() if storage is None else ""
        self._lock = threading.Lock()
        self._view: RunTable | None = None
        self._surrogates: Surrogates | None = None
        text = self._text()
        self._spec = load_spec(source)
        self._seen = text, _stamps(self._spec.files)
        self.store = Store(self._location(self._spec))
        self._related = RelatedSources()

    @property
    def spec(self) -> Spec:
        """Read again whenever the file, or a table that it names, has changed."""
        with self._lock:
            text = self._text()
            if self.path is not None and self._seen != (text, _stamps(self._spec.files)):
                spec = load_spec(self.path)
                if (location := self._location(spec)) != self.store.location:
                    old, self.store = self.store, Store(location)
                    old.close()
                self._spec, self._seen = spec, (text, _stamps(spec.files))
            units = self._view.unstated_units if self._view else {}
            return self._related.added_to(self._spec, self.store.location, units)

    def view(self, patient: bool = True) -> RunTable:
        view = self.view_of(self.spec, self.store.snapshot(patient))
        # Sources are read in the units of the stored runs, which only a view knows.
        return self.view_of(self.spec, view.snapshot) if view.spec.sources and view.unstated_units else view

    def view_of(self, spec: Spec, snapshot: Snapshot) -> RunTable:
        view = self._view
        if view is None or view.spec is not spec or view.snapshot is not snapshot:
            view = self._view = RunTable(spec, snapshot, self._sign(spec, snapshot), view)
        return view

    def last_good_view(self, snapshot: Snapshot) -> RunTable:
        """Under the file as it last made sense, for work that must not stop at a half-made edit."""
        return self.view_of(self._view.spec if self._view else self._spec, snapshot)

    def surrogates(self, view: RunTable) -> Surrogates:
        from nextrun.surrogates import Surrogates

        surrogates = self._surrogates
        if surrogates is None or surrogates.runs is not view.runs:
            space = surrogates.space if surrogates and surrogates.space.serves(view.spec, view.runs) else None
            surrogates = self._surrogates = Surrogates(view.spec, view.runs, space=space)
        return surrogates

    def _text(self) -> bytes | None:
        # The bytes and not the time, since two quick edits can have one time stamp.
        with suppress(OSError):
            return self.path.read_bytes() if self.path else None
        return None

    def _location(self, spec: Spec) -> Location:
        if self._given_storage is not None:
            return self._given_storage
        if self._variable:
            return Location.parse(self._variable)
        if self.path is not None:
            return ownership.own_location(self.path, spec)
        if spec.storage is None:
            raise NextrunError(
                "A campaign made from a dict needs a place for its runs: "
                'Campaign(spec, storage="runs.db"), or storage=":memory:" to keep nothing.'
            )
        return Location.parse(spec.storage)

    def _sign(self, spec: Spec, snapshot: Snapshot) -> str:
        """The name to write under, once it is clear that these runs are this campaign's."""
        location, theirs = self.store.location, snapshot.version.file if snapshot.version else ""
        if self.path is None:
            return theirs
        ours = ownership.signature(self.path, location)
        if theirs and theirs != ours:
            if self._variable:
                ownership.refuse_another_name(self.path, location, theirs)
            ownership.refuse_copy(self.path, location, theirs)
            if location.url and self._view is None:
                # From here, a teammate's file and a copy that was meant as a new campaign look the same.
                log.warning("%s goes on with the runs that %s stored in %s.", ours, theirs, location)
        elif not (snapshot.runs or self._given_storage or self._variable or spec.storage or self._view):
            ownership.refuse_orphan(self.path, spec)
        return ours


def check_edit(path: Path, spec: Spec) -> None:
    """Raise the error, if any, that the stored runs would give if the file at this path said `spec`."""
    path, variable = path.absolute(), os.environ.get(STORAGE_VARIABLE, "").strip()
    with closing(
        Store(Location.parse(variable) if variable else ownership.own_location(path, spec))
    ) as store:
        RunTable(spec, store.snapshot())


def _stamps(files: Sequence[Path]) -> list[tuple[int, int]]:
    stamps = []
    for file in files:
        with suppress(OSError):
            stamps.append(((status := file.stat()).st_mtime_ns, status.st_size))
    return stamps
