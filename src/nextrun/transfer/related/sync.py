"""The [related] section, kept in step with the files and stores that it names."""

import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np

from nextrun.editing import RunTable
from nextrun.errors import Fault, NextrunError, in_both
from nextrun.home_folder import with_home_folder
from nextrun.runs import Runs
from nextrun.spec import Outcome, Parameter, Spec
from nextrun.spec.layout import SheetLayout
from nextrun.storage import Location, Snapshot, Store, hide_passwords
from nextrun.transfer.related.campaigns import campaign_table, open_campaign
from nextrun.transfer.related.source_tables import read_runs

Kind = TypeVar("Kind", Parameter, Outcome)

SECONDS_BETWEEN_VISITS = 30  # to a source on a server, which has no file to watch
SECONDS_BETWEEN_TRIES = 2  # after a fault, whose remedy may lie in a file that was not reached


@dataclass
class _Reading:
    """One source as it was last read: its runs, or why there are none."""

    runs: Runs | None = None
    fault: str = ""
    notes: list[str] = field(default_factory=list)
    stamps: dict[Path, object] = field(default_factory=dict)  # each taken before its file was read
    revisit: float = np.inf
    token: str = ""  # of its store's last write

    def watch(self, *files: Path | None) -> None:
        self.stamps |= {file: _stamp(file) for file in files if file}

    def is_current(self) -> bool:
        return time.monotonic() < self.revisit and all(_stamp(f) == then for f, then in self.stamps.items())


class RelatedSources:
    """Not thread-safe."""

    def __init__(self) -> None:
        self._declared: Spec | None = None
        self._filled: Spec | None = None
        self._readings: dict[str, _Reading] = {}
        self._units: Mapping[str, str] = {}

    def added_to(self, spec: Spec, own: Location, units: Mapping[str, str] = MappingProxyType({})) -> Spec:
        """The spec with its related runs: the same object for as long as nothing has changed.

        `units` are those of our own runs, where the file gives none.
        """
        if not spec.sources:
            return spec
        if spec is not self._declared or units != self._units:
            self._declared, self._units, self._filled, self._readings = spec, units, None, {}
        for name, source in spec.sources.items():
            if (last := self._readings.get(name)) is None or not last.is_current():
                now = self._readings[name] = _read(source, _in_units(spec, units), own)
                if last is None or (last.stamps, last.token, last.fault) != (
                    now.stamps,
                    now.token,
                    now.fault,
                ):
                    self._filled = None
        if self._filled is None:
            self._filled = self._fill(spec)
        return self._filled

    def _fill(self, spec: Spec) -> Spec:
        readings = self._readings.items()
        notes = [f"related.{name}: {note}" for name, reading in readings for note in reading.notes]
        return replace(
            spec,
            related={name: reading.runs for name, reading in readings if reading.runs is not None},
            unreadable={name: reading.fault for name, reading in readings if reading.fault},
            files=(*spec.files, *(file for _, reading in readings for file in reading.stamps)),
            notes=(*spec.notes, *notes),
        )


def require_readable(spec: Spec) -> None:
    faults = [Fault(reason, f"related.{name}") for name, reason in spec.unreadable.items()]
    if faults:
        lines = [f"{fault.field}: {fault.message}" for fault in faults]
        raise NextrunError(
            "\n".join([*lines, "To go on without a source, remove it from [related]."]), faults
        )


def _in_units(spec: Spec, units: Mapping[str, str]) -> Spec:
    def stated(column: Kind) -> Kind:
        keys = {key: getattr(column, key) for key in column.model_fields_set}
        return column.model_validate(keys | {"unit": units[column.name]}) if column.name in units else column

    outcomes = tuple(o if spec.takes_words(o) else stated(o) for o in spec.outcomes)
    return replace(spec, parameters=tuple(map(stated, spec.parameters)), outcomes=outcomes)


def _read(source: Any, spec: Spec, own: Location) -> _Reading:
    reading = _Reading()
    try:
        if isinstance(source, Path):
            source = with_home_folder(source)
            reading.watch(source)
        if isinstance(source, Path) and source.suffix.lower() == ".db":
            raise NextrunError("A database alone does not say what its runs mean. Name its campaign file.")
        if isinstance(source, Path) and source.suffix.lower() == ".toml":
            reading.runs = _campaign_runs(source, spec, own, reading)
        else:
            reading.runs = read_runs(source, spec, reading.notes)
    except NextrunError as error:
        reading.fault = in_both(hide_passwords, error.message)
        reading.notes = ["It cannot be read, and is left out."]
        if reading.revisit == np.inf:
            reading.revisit = time.monotonic() + SECONDS_BETWEEN_TRIES
    return reading


def _campaign_runs(path: Path, ours: Spec, own: Location, reading: _Reading) -> Runs:
    theirs, location = open_campaign(path)
    reading.watch(*theirs.files, location.path)
    if location.url:
        reading.revisit = time.monotonic() + SECONDS_BETWEEN_VISITS
    if not own.in_memory and _resolved(location) == _resolved(own):
        raise NextrunError("Its runs are this campaign's own, and would count twice. Name another campaign.")
    with closing(Store(location)) as store:
        snapshot = store.snapshot()
    reading.token = snapshot.token
    if not snapshot.runs:
        reading.notes.append(f"{path.name} has no runs yet in {location}.")
        return RunTable(ours, Snapshot()).runs
    table = campaign_table(theirs, snapshot, ours)
    return read_runs(table, replace(ours, sheet=SheetLayout(extras=ours.sheet.extras)), reading.notes)


def _resolved(location: Location) -> Location:
    return replace(location, path=location.path.resolve()) if location.path else location


def _stamp(file: Path) -> object:
    with suppress(OSError, ValueError):
        status = file.stat()
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size
    return None
