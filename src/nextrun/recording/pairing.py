"""Pairs the rows of a sheet with the runs that an earlier sheet gave."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from nextrun.editing import View
from nextrun.recording.rows import Row, same, undated
from nextrun.spec import Column, Outcome, Parameter, Value
from nextrun.storage import StoredRun

Key = Callable[[Mapping[str, Value], Mapping[str, Any]], Hashable]
Candidate = tuple[StoredRun, Mapping[str, Value]]

LOOK_AHEAD = 50  # rows that share a key, such as a yield of 0, are searched this far for one that fits


@dataclass
class Pairs:
    alike: dict[Row, StoredRun] = field(default_factory=dict)  # as the run is, or as it was before a fix
    edited: dict[Row, StoredRun] = field(default_factory=dict)  # with other results, or one other setting


def key_on(columns: Sequence[Column], extras: Sequence[str] = ()) -> Key:
    """Numbers count in single precision, so values that are the `same` nearly always share a key."""
    texts = [column.name for column in columns if isinstance(column, Parameter) and column.categorical]
    mixed = [column.name for column in columns if isinstance(column, Outcome) and column.takes_words]
    numbers = [column.name for column in columns if column.name not in (*texts, *mixed)]

    def key(values: Mapping[str, Any], others: Mapping[str, Any]) -> Hashable:
        rounded = array("f", map(values.get, numbers, repeat(math.inf)))
        either = map(_word_or_rounded, map(values.get, mixed))
        return hash((*rounded, *either, *map(values.get, texts), *map(undated, map(others.get, extras))))

    return key


def _word_or_rounded(value: Any) -> Hashable:
    return array("f", [value])[0] if isinstance(value, int | float) else value


class Pairer:
    """Looks rows up by ever looser keys, so its work grows with the rows plus the runs, not their product."""

    def __init__(self, view: View, rows: Sequence[Row]) -> None:
        self._view = view
        self._named = {row.number: row for row in rows if row.number is not None}
        self._rows = [row for row in rows if row.number is None]
        given = set[str]().union(*(row.values for row in self._rows))
        settings = [parameter for parameter in view.spec.parameters if parameter.name in given]
        outcomes = [outcome for outcome in view.spec.measured if outcome.name in given]
        extras = sorted({name for row in self._rows for name in row.extras})
        self._by_result = key_on(outcomes)
        # Extras go first, so that replicates in a sheet that was sorted anew keep their own labels.
        self._keys = [key_on([*settings, *outcomes], extras)] if extras else []
        self._keys += [key_on([*settings, *outcomes]), key_on(settings), self._by_result]
        self._indexes: dict[Key, dict[Hashable, list[Row]]] = {}

    def pair(self, runs: Sequence[StoredRun], taken: Collection[Row]) -> Pairs:
        pairs = Pairs(alike={self._named[run.number]: run for run in runs if run.number in self._named})
        left = [(run, self._view.values(run)) for run in runs if run.number not in self._named]
        for key in self._keys:
            if left:
                left = self._pair_by(key, left, pairs, taken)
        return pairs

    def _pair_by(
        self, key: Key, runs: list[Candidate], pairs: Pairs, taken: Collection[Row]
    ) -> list[Candidate]:
        """Returns the runs that are still without a row."""
        index, left = self._index(key), []
        free: dict[Hashable, list[Row]] = {}
        for run, values in runs:
            wanted = key(values, run.extras)
            if wanted in index and wanted not in free:
                unused = (row for row in reversed(index[wanted]) if row not in taken)
                free[wanted] = [row for row in unused if row not in pairs.alike and row not in pairs.edited]
            if wanted not in free or not self._take(free[wanted], run, values, pairs, key is self._by_result):
                left.append((run, values))
        return left

    def _take(
        self, rows: list[Row], run: StoredRun, values: Mapping[str, Value], pairs: Pairs, by_result: bool
    ) -> bool:
        """Move the last of the rows that fits the run into `pairs`."""
        for back, row in enumerate(rows[: -LOOK_AHEAD - 1 : -1], 1):
            differing = self._differing(row, run, values)
            other_settings = len(differing & self._view.runs.settings.keys())
            if other_settings <= (1 if by_result and row.measured else 0):
                (pairs.edited if differing else pairs.alike)[rows.pop(-back)] = run
                return True
        return False

    def _differing(self, row: Row, run: StoredRun, values: Mapping[str, Value]) -> set[str]:
        names = set[str]()
        if row.values != values:
            names = {name for name, value in row.values.items() if not same(value, values.get(name, value))}
        if names:
            replaced = self._view.replaced(run)
            names = {n for n in names if not any(same(row.values[n], old) for old in replaced.get(n, ()))}
        return names if run.once_was(row.status) else names | {"status"}

    def _index(self, key: Key) -> dict[Hashable, list[Row]]:
        if key not in self._indexes:
            index = self._indexes[key] = defaultdict(list)
            for row in self._rows:
                index[key(row.values, row.extras)].append(row)
        return self._indexes[key]
