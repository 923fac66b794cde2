"""A snapshot's runs under today's names and in today's units."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import compress, count
from operator import is_not
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic_core import to_json

from nextrun.arrays import Bools
from nextrun.editing.column_history import ColumnHistory, edit_mistakes
from nextrun.editing.column_matching import (
    COLUMN_HISTORIES,
    carry_over,
    histories_json,
    refuse_bare_rename,
    refuse_other_place_unit,
)
from nextrun.editing.confirmations import read_confirmations
from nextrun.editing.model_inputs import (
    NUMBER,
    block_levels,
    days_of,
    label_texts,
    outcome_table,
    readings_of,
    words_among,
)
from nextrun.editing.unit_changes import unit_questions, with_sheet_units
from nextrun.errors import Fault, NextrunError, Remedy, Wording
from nextrun.runs import Runs
from nextrun.sheets import label_key, sample_key
from nextrun.sheets.headers import unit_of
from nextrun.space.conditional_parameters import where_applies
from nextrun.spec import Spec, Value, reserved_names
from nextrun.spec.stored_reading import as_reading
from nextrun.storage import Change, Event, Snapshot, StoredRun, Version

T = TypeVar("T")

_NUMBERS = (int, float, np.integer, np.floating)


class RunTable:
    """The stored runs as today's campaign file reads them: as arrays in `runs`, or one by one.

    Raises a NextrunError where an edit of the file leaves the meaning of a stored value open.
    Given the table `before` it, only the runs that changed are read again.
    """

    def __init__(
        self, spec: Spec, snapshot: Snapshot, file: str = "", before: "RunTable | None" = None
    ) -> None:
        self.spec: Spec = spec
        self.snapshot: Snapshot = snapshot
        self.stored: Sequence[StoredRun] = snapshot.runs
        if before is not None and not before._leads_to(spec, snapshot):
            before = None
        self._histories: list[ColumnHistory] = before._histories if before else self._carried_over()
        self.version: Version = before.version if before else self._version(file)
        self.columns = {history.name: history for history in self._histories if history.listed}
        self._removed = [history for history in self._histories if not history.listed]
        self._labels = {label_key(name): name for name in spec.sheet.labels}
        self._keys = {name: history.key for name, history in self.columns.items()}
        self._unedited = all(
            x.listed and len(x.versions) == 1 and x.key == x.name and x.detection_limit is None
            for x in self._histories
        )
        self.arrays: dict[
            str, NDArray[Any]
        ] = {}  # by name: settings and labels as stored, and `outcome_table`s
        self._applies: dict[str, Bools] = {}
        self._confirming: Bools  # for each run, whether its first event holds what `confirm` stored
        self.runs: Runs = self._runs(before)
        if before is None:
            self._check_units()

    def version_with(self, units: Mapping[str, str]) -> Version:
        """The version to store with a sheet that gives these units, to columns that the file gives none."""
        if not units:
            return self.version
        return self.version._replace(
            ledger=histories_json(with_sheet_units(self._histories, self.spec, units))
        )

    @cached_property
    def unstated_units(self) -> dict[str, str]:
        """The units that the stored runs are known to be in, though the file does not say so."""
        unstated = (c.name for c in (*self.spec.parameters, *self.spec.measured) if not unit_of(c))
        return {name: unit for name in unstated if (unit := self.columns[name].stored_unit)}

    def has(self, number: Any) -> bool:
        return isinstance(number, _NUMBERS) and bool(1 <= number <= len(self.stored) and not number % 1)

    def run(self, number: Any) -> StoredRun:
        """The run with a number that the user gave."""
        if self.has(number):
            return self.stored[int(number) - 1]
        span = f"its runs go from 1 to {len(self.stored)}" if self.stored else "it has none yet"
        raise NextrunError(f"The campaign has no run {number!r}: {span}. Nothing was changed.")

    def values(self, run: StoredRun) -> Mapping[str, Value]:
        """The run's settings, and the outcomes that were measured."""
        if self._unedited and len(run.data) == len(self.columns) and not self.spec.conditions:
            return run.data
        found = {}
        for name, history in self.columns.items():
            value = run.data.get(history.key) if history.detection_limit is None else None
            if value is not None or (value := history.read(run)) is not None:
                found[name] = value
        for name, applies in self._applies.items():
            if not applies[run.number - 1]:
                found.pop(name, None)
        return found

    def inactive(self, rows: Sequence[Mapping[str, Any]]) -> list[frozenset[str]]:
        """For each of these settings, the parameters whose `only_if` does not hold."""
        if not self.spec.conditions:
            return [frozenset()] * len(rows)
        columns: dict[str, Any] = {name: [row.get(name) for row in rows] for name in self.runs.settings}
        applies = where_applies(self.spec, columns)
        return [frozenset(name for name in applies if not applies[name][i]) for i in range(len(rows))]

    def extras(self, run: StoredRun) -> dict[str, Any]:
        """What else is kept with the run: extra columns, and columns that the file no longer lists."""
        extras = dict(run.extras)
        for history in self._removed:
            if history.name not in extras and (value := history.read(run)) is not None:
                extras[history.name] = value
        adopted = {history.adopted_extra(run) for history in self._adopting} if run.extras else set()
        shown: dict[str, Any] = {}
        for name, value in extras.items():
            if name in adopted:
                continue
            if self._labels and (label := self._labels.get(label_key(name))):
                shown[label] = extras.get(label, value)  # however its header was spelt
            elif name.casefold() in self._taken:
                shown.setdefault(f"{name} (earlier)", value)
            else:
                shown[name] = value
        return shown

    def replaced(self, run: StoredRun) -> dict[str, list[Any]]:
        """The values that the run had until they were changed, by column."""
        found: dict[str, list[Any]] = {}
        for event in run.events():
            for change in event.changes:
                name, old, _ = self.change(change)
                if old is not None:
                    found.setdefault(name, []).append(old)
        return found

    def change(self, change: Change) -> tuple[str, Any, Any]:
        """The column, old value and new value of a change in a run's history."""
        field, key, old, new = change
        if field == "extras":
            return key, old, new
        history = self._by_key[key]
        with suppress(NextrunError):  # a level that only the history has needs no `renamed`
            old, new = (None if value is None else history.translate(key, value) for value in (old, new))
        return history.name, old, new

    def data(self, values: dict[str, T]) -> dict[str, T]:
        """Today's values under the keys to store them by."""
        if self._unedited and not self.spec.conditions:
            return values
        return {self._keys[name]: value for name, value in values.items() if value is not None}

    def reading(self, name: str, run: StoredRun) -> Value:
        """An outcome's number or bound, which for replicates is their mean."""
        side, number = self.arrays[name][run.number - 1].tolist()
        return as_reading(int(side), number)

    def levels(self, name: str) -> set[str]:
        """The levels of a category that some run has, listed today or not."""
        return set(self.runs.settings[name].tolist()) - {None}

    @cached_property
    def runs_by_sample(self) -> dict[str, list[int]]:
        """The numbers of the runs that have each of the lab's own names, by its `sample_key`."""
        label, runs = self.spec.sheet.id_label, defaultdict(list)
        for number, name in enumerate(self.arrays[label].tolist() if label else (), 1):
            if name:
                runs[sample_key(name)].append(number)
        return dict(runs)

    @cached_property
    def extra_names(self) -> dict[str, str]:
        """The stored extra columns, by their names in lower case."""
        return {name.casefold(): name for name in self._extra_headers}

    @cached_property
    def _extra_headers(self) -> list[str]:
        return sorted({name for run in self.stored for name in run.extras})

    @cached_property
    def _adopting(self) -> list[ColumnHistory]:
        """The columns that may have values among the extra columns."""
        return [
            history
            for history in self.columns.values()
            if history.extras or any(name.casefold() in self.extra_names for name in history.names)
        ]

    @cached_property
    def _by_key(self) -> dict[str, ColumnHistory]:
        return {version.key: history for history in self._histories for version in history.versions}

    @cached_property
    def _taken(self) -> set[str]:
        outcomes = [outcome.name for outcome in self.spec.outcomes]
        own = {name.casefold() for history in self.columns.values() for name in history.names}
        return own | {name.casefold() for name in outcomes} | set(reserved_names(outcomes)) - {"note"}

    def _leads_to(self, spec: Spec, snapshot: Snapshot) -> bool:
        same_meaning = spec is self.spec and snapshot.version in (self.snapshot.version, self.version)
        return same_meaning and len(snapshot.runs) >= len(self.stored)

    def _carried_over(self) -> list[ColumnHistory]:
        version = self.snapshot.version
        stored = COLUMN_HISTORIES.validate_json(version.ledger) if version else []
        histories = carry_over(stored, self.spec, lambda: self._extra_headers)
        refuse_bare_rename(stored, histories, self.spec, self.stored)
        refuse_other_place_unit(stored, histories, self.stored)
        return histories

    def _version(self, file: str) -> Version:
        return Version(file, to_json(self.spec.document).decode(), histories_json(self._histories))

    def _check_units(self) -> None:
        if (version := self.snapshot.version) and version.ledger != self.version.ledger:
            numbers = {name: a[:, NUMBER] if a.ndim > 1 else a for name, a in self.arrays.items()}
            if questions := list(unit_questions(version, self.spec, self.columns, numbers)):
                raise edit_mistakes(questions)

    def _runs(self, before: "RunTable | None") -> Runs:
        known = before.stored if before else ()
        places = list(compress(count(), map(is_not, known, self.stored)))
        places += range(len(known), len(self.stored))
        changed = [self.stored[i] for i in places]
        index, size = np.array(places, dtype=int), len(self.stored)

        def patched(
            old: NDArray[Any] | None, values: Sequence[Any] | NDArray[Any], kind: Any
        ) -> NDArray[Any]:
            column = np.empty((size, *np.shape(values)[1:]) if isinstance(values, np.ndarray) else size, kind)
            if old is not None:
                column[: len(old)] = old
            column[index] = values
            return column

        last = before.runs if before else None
        old = before.arrays if before else {}
        spec, arrays = self.spec, self.arrays
        read = self._read(changed)
        for parameter in spec.parameters:
            name = parameter.name
            arrays[name] = patched(old.get(name), read[name], object if parameter.categorical else float)
        for outcome in spec.entered:
            arrays[outcome.name] = patched(old.get(outcome.name), outcome_table(outcome, read), float)
        labels, extras = spec.sheet.labels, list(map(self.extras, changed)) if spec.sheet.labels else []
        arrays |= {name: patched(old.get(name), label_texts(name, extras), object) for name in labels}
        status = patched(last.status if last else None, [run.status for run in changed], "U9")
        batch = patched(last.batch if last else None, [run.batch for run in changed], int)
        alike = {run.history: run for run in changed}  # the runs of one sheet share theirs
        histories = {history: run.events() for history, run in alike.items()}
        events = [histories[run.history] for run in changed]
        self._confirming = patched(
            before._confirming if before else None,
            [first.confirmation is not None or first.predicted is not None for first, *_ in events],
            bool,
        )
        runs = Runs(
            number=np.arange(1, size + 1),
            status=status,
            batch=batch,
            settings=self._settings(),
            readings={outcome.name: readings_of(outcome, arrays) for outcome in spec.measured},
            just_cancelled=self._just_cancelled(status == "cancelled", batch),
            dates=days_of(arrays[labels[-1]], spec.sheet.day_first) if spec.sheet.date else None,
            blocks={
                block: block_levels(arrays[name])
                for block, name in zip(spec.sheet.blocks, labels, strict=False)
            },
            words={
                o.name: patched(last.words[o.name] if last else None, words_among(read[o.name]), object)
                for o in spec.measured
                if spec.takes_words(o) and not o.values
            },
            recorded=patched(last.recorded if last else None, list(map(_recorded, events)), int),
        )
        rows = np.flatnonzero(self._confirming).tolist()
        if not rows:
            return runs
        return replace(runs, confirmations=read_confirmations(self.snapshot, runs, self._by_key, rows))

    def _settings(self) -> dict[str, NDArray[Any]]:
        """Each parameter's column, empty where its `only_if` does not hold. What is stored there is kept."""
        settings = {parameter.name: self.arrays[parameter.name] for parameter in self.spec.parameters}
        self._applies = where_applies(self.spec, settings)
        for name, applies in self._applies.items():
            column = settings[name]
            if lacking := int((applies & pd.isna(column)).sum()):
                raise self._ask_for_earlier(self.columns[name], lacking)
            gap: Any = None if column.dtype == object else np.nan
            settings[name] = np.where(applies, column, gap)
        return settings

    def _read(self, runs: Sequence[StoredRun]) -> dict[str, list[Value | None]]:
        """Every column's values, or else every column's question at once."""
        always = {parameter.name for parameter in self.spec.parameters if parameter.only_if is None}
        read, questions = {}, list[Fault]()
        for name, history in self.columns.items():
            try:
                read[name] = self._column(history, runs)
                if name in always and (lacking := read[name].count(None)):
                    raise self._ask_for_earlier(history, lacking)
            except NextrunError as error:
                questions += error.faults
        if questions:
            raise edit_mistakes(questions)
        return read

    def _column(self, history: ColumnHistory, runs: Sequence[StoredRun]) -> list[Value | None]:
        key = history.key if history.detection_limit is None else None
        return [run.data[key] if key in run.data else history.read(run) for run in runs]

    def _ask_for_earlier(self, history: ColumnHistory, lacking: int) -> NextrunError:
        name, example = history.name, f'"{history.levels[0]}"' if history.levels else "..."
        cause = "applies to more runs" if any(history.key in run.data for run in self.stored) else "is new"
        message = (
            f"The parameter {name} {cause}: "
            f"{lacking:,} stored {'run has' if lacking == 1 else 'runs have'} "
            f"no value for it. Say what it was then"
        ) + Wording(f": add earlier = {example} to {name} in the campaign file.", ".")
        if gone := [old.name for old in self._removed if old.section == "parameters"]:
            known = f" If it is {' or '.join(gone[:5])} under a new name, "
            message += known + Wording(f'add was = "{gone[0]}" instead.', "say so instead.")
        return history.mistake(message, Remedy("earlier"), *(Remedy("was", old) for old in gone))

    def _just_cancelled(self, cancelled: Bools, batch: NDArray[Any]) -> Bools:
        if cancelled.any() and batch.any():
            suggested = self.stored[int(batch.argmax())].events()[0].revision
            for i in np.flatnonzero(cancelled).tolist():
                cancelled[i] = self.stored[i].revision > suggested
        return cancelled


def _recorded(events: Sequence[Event]) -> int:
    """The revision in which a run got its first result since it was last pending; 0 if it has none."""
    revision = 0
    for event in events:
        if event.status == "pending":
            revision = 0
        elif not revision and event.status != "cancelled":
            revision = event.revision
    return revision
