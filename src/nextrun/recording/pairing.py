"""Pairs the rows of a sheet with the runs that an earlier sheet gave."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from nextrun.editing import View
from nextrun.recording.rows import Row, essence, same
from nextrun.spec import Value
from nextrun.storage import StoredRun

Key = Callable[[Mapping[str, Value], Mapping[str, Any]], Hashable]

LOOK_AHEAD = 50  # rows that share a result, such as a yield of 0, are searched this far for an edited one


@dataclass
class Pairs:
    alike: dict[Row, StoredRun] = field(default_factory=dict)  # as the run is, or as it was before a fix
    edited: dict[Row, StoredRun] = field(default_factory=dict)  # with other results, or one other setting


class Pairer:
    """Looks rows up by ever looser keys, so its work grows with the rows plus the runs, not their product."""

    def __init__(self, view: View, rows: Sequence[Row]) -> None:
        self._view = view
        self._named = {row.number: row for row in rows if row.number is not None}
        self._rows = [row for row in rows if row.number is None]
        given = {name for row in self._rows for name in row.values}
        self._settings = [parameter.name for parameter in view.spec.parameters if parameter.name in given]
        self._outcomes = [outcome.name for outcome in view.spec.measured if outcome.name in given]
        self._extras = sorted({name for row in self._rows for name in row.extras})
        self._indexes: dict[Key, dict[Hashable, list[Row]]] = {}

    def pair(self, runs: Sequence[StoredRun], taken: Collection[Row]) -> Pairs:
        pairs = Pairs()
        left = []
        for run in runs:
            if run.number in self._named:
                pairs.alike[self._named[run.number]] = run
            else:
                left.append((run, self._view.values(run)))
        # Extras go first, so that replicates in a sheet that was sorted anew keep their own labels.
        keys = [self._by_everything] * bool(self._extras) + [
            self._by_values,
            self._by_settings,
            self._by_result,
        ]
        for key in keys:
            if left:
                left = self._pair_by(key, left, pairs, taken)
        return pairs

    def _pair_by(
        self, key: Key, runs: list[tuple[StoredRun, dict[str, Value]]], pairs: Pairs, taken: Collection[Row]
    ) -> list[tuple[StoredRun, dict[str, Value]]]:
        """Returns the runs that are still without a row."""
        index, left = self._index(key), []
        free: dict[Hashable, list[Row]] = {}
        for run, values in runs:
            wanted = key(values, run.extras)
            if wanted in index and wanted not in free:
                used = (taken, pairs.alike, pairs.edited)
                free[wanted] = [row for row in index[wanted][::-1] if not any(row in some for some in used)]
            rows = free.get(wanted, [])
            for place in range(len(rows) - 1, max(len(rows) - LOOK_AHEAD, 0) - 1, -1):
                differing = self._differing(rows[place], run, values)
                if len(differing.intersection(self._settings)) <= (key == self._by_result):
                    (pairs.edited if differing else pairs.alike)[rows.pop(place)] = run
                    break
            else:
                left.append((run, values))
        return left

    def _differing(self, row: Row, run: StoredRun, values: Mapping[str, Value]) -> set[str]:
        names = {name for name, value in row.values.items() if not same(value, values.get(name, value))}
        if names:
            replaced = self._view.replaced(run)
            names = {n for n in names if not any(same(row.values[n], old) for old in replaced.get(n, ()))}
        if row.status != run.status and all(row.status != event.status for event in run.events()):
            names.add("status")
        return names

    def _index(self, key: Key) -> dict[Hashable, list[Row]]:
        if key not in self._indexes:
            index = self._indexes[key] = defaultdict(list)
            for row in self._rows:
                if (found := key(row.values, row.extras)) is not None:
                    index[found].append(row)
        return self._indexes[key]

    def _by_everything(self, values: Mapping[str, Value], extras: Mapping[str, Any]) -> Hashable:
        return self._by_values(values, extras), key_of(extras, self._extras)

    def _by_values(self, values: Mapping[str, Value], extras: Mapping[str, Any]) -> Hashable:
        return key_of(values, self._settings + self._outcomes)

    def _by_settings(self, values: Mapping[str, Value], extras: Mapping[str, Any]) -> Hashable:
        return key_of(values, self._settings)

    def _by_result(self, values: Mapping[str, Value], extras: Mapping[str, Any]) -> Hashable:
        return key_of(values, self._outcomes) if any(name in values for name in self._outcomes) else None


def key_of(values: Mapping[str, Any], names: Sequence[str]) -> tuple[Any, ...]:
    return tuple([essence(values.get(name)) for name in names])
