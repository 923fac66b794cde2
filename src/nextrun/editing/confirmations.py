"""Stored confirmations, under today's names and in today's units. Their limits stay as they stood."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from nextrun.confirmation_record import ConfirmationRecord, PlannedSetting, Prediction, Range, Specification
from nextrun.editing.column_history import ColumnHistory
from nextrun.editing.column_matching import COLUMN_HISTORIES
from nextrun.editing.model_inputs import outcome_table, readings_of
from nextrun.editing.old_confirmations import record_of_format_2
from nextrun.editing.unconverted_numbers import NAME_IN_RULE
from nextrun.errors import NextrunError
from nextrun.readings import Readings
from nextrun.runs import Confirmation, Runs
from nextrun.spec import Outcome, Value
from nextrun.spec.scales import UNCHANGED, inverse
from nextrun.storage import Snapshot, StoredRun

_TOKEN = re.compile(rf""""[^"]*"|'[^']*'|(?<![\w.])(?:{NAME_IN_RULE})(?![\w(])""")


def read_confirmations(
    snapshot: Snapshot, runs: Runs, histories: Mapping[str, ColumnHistory], rows: Sequence[int]
) -> tuple[Confirmation, ...]:
    """Every confirmation, oldest first.

    `rows` are the runs whose first event holds a record or a prediction. `histories` are by key.
    """
    batches: dict[int, list[StoredRun]] = {}
    for row in rows:
        batches.setdefault(snapshot.runs[row].batch, []).append(snapshot.runs[row])
    found = []
    for number, batch in enumerate(batches.values(), start=1):
        event, first = batch[0].events()[0], batch[0].number - 1
        version = snapshot.version_at(event.revision)
        keys = {
            history.name: history.key
            for history in COLUMN_HISTORIES.validate_json(version.ledger)
            if history.listed
        }
        if event.confirmation is not None:
            record = ConfirmationRecord.model_validate(event.confirmation)
        else:
            record = record_of_format_2(batch, snapshot.runs[:first], version)
        record = _Translation(record, keys, histories, batch[0]).record()
        stored = snapshot.runs[first : first + record.run_count]
        own = np.arange(first, first + len(stored))
        by_name = {history.name: history for history in histories.values()}
        dropped = {
            name: _dropped(name, each, by_name, stored)
            for name, each in record.outcomes.items()
            if each.formula is None and name not in runs.readings
        }
        finished = np.array([run.once_was("done") or run.once_was("failed") for run in stored])
        corrected = np.array(list(map(_corrected, stored)))
        found.append(
            Confirmation(
                number, event.date, event.who, version.document, record, own, dropped, finished, corrected
            )
        )
    return tuple(found)


def _corrected(run: StoredRun) -> bool:
    """Whether its status or one of its values changed once it was finished. To add a reading is no change."""
    return any(
        event.status != event.old_status
        or any(field == "data" and old is not None for field, _, old, _ in event.changes)
        for event in run.events()
        if event.old_status in ("done", "failed")
    )


def _dropped(
    name: str, specified: Specification, histories: Mapping[str, ColumnHistory], stored: Sequence[StoredRun]
) -> Readings:
    """The readings of an outcome that the campaign file no longer lists."""
    outcome = Outcome(name=name, values=specified.values, replicates=specified.replicates)
    read = {part: [histories[part].read(run) for run in stored] for part in outcome.reading_names}
    return readings_of(outcome, {part.name: outcome_table(part, read) for part in (outcome, *outcome.parts)})


class _Translation:
    """Puts a record in today's names and units. `keys` has each column's stored key, by its name then."""

    def __init__(
        self,
        record: ConfirmationRecord,
        keys: Mapping[str, str],
        histories: Mapping[str, ColumnHistory],
        run: StoredRun,
    ) -> None:
        self._record, self._keys, self._run = record, keys, run
        self._histories = {name: histories[key] for name, key in keys.items()}
        self._versions = {
            n: next(e for e in x.versions if e.key == keys[n]) for n, x in self._histories.items()
        }
        self._parameters = {x.name: x for x in histories.values() if x.listed and x.section == "parameters"}
        self._names = {name: history.name for name, history in self._histories.items()}
        taken = {*self._names.values(), *self._parameters}
        for name in record.outcomes.keys() - keys.keys():  # formulas, which keep their names and units
            self._names[name] = f"{name} (earlier)" if name in taken else name

    def record(self) -> ConfirmationRecord:
        old = self._record
        return old.model_copy(
            update={
                "set_point": old.set_point and self._planned(old.set_point),
                "corners": tuple(map(self._planned, old.corners)),
                "outcomes": {self._names[n]: self._specified(n, each) for n, each in old.outcomes.items()},
                "window": {
                    self._names[n]: self._range(n, each) for n, each in old.window.items() if self._ranged(n)
                },
            }
        )

    def _ranged(self, name: str) -> bool:
        """Whether a parameter is still listed, and still a number."""
        return self._names[name] in self._parameters and not self._histories[name].levels

    def _number(self, name: str, number: float) -> float:
        if (history := self._histories.get(name)) is None:
            # A curve's score is a distance in the unit of its points.
            point = next(iter(self._record.outcomes[name].curve), None)
            return number * abs(self._number(point, 1) - self._number(point, 0)) if point else number
        then = self._record.outcomes[name].values if name in self._record.outcomes else None
        worded = then is not None and isinstance(then[0], str)
        value: Value = then[min(round(number), len(then) - 1)] if then and worded else number
        with suppress(NextrunError, ValueError):  # a grade that no run had may be gone
            value = history.translate(self._keys[name], value)
            return float(history.levels.index(str(value)) if history.levels else value)
        return number

    def _reversed(self, name: str) -> bool:
        """Whether today's unit runs the other way, as a depth does beside a height."""
        return self._number(name, 1) < self._number(name, 0)

    def _pair(self, name: str, pair: tuple[float, float]) -> tuple[float, float]:
        low, high = sorted(self._number(name, end) for end in pair)
        return low, high

    def _pairs(self, pairs: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        return {self._names[n]: self._pair(n, ends) for n, ends in pairs.items() if self._ranged(n)}

    def _range(self, name: str, old: Range) -> Range:
        low, high = self._pair(name, (old.low, old.high))
        renamed = {f"the limit on {then}": f"the limit on {today}" for then, today in self._names.items()}
        stops = tuple(renamed.get(stop, stop) for stop in old.stops)
        return Range(low=low, high=high, stops=stops[:: -1 if self._reversed(name) else 1])

    def _planned(self, old: PlannedSetting) -> PlannedSetting:
        run = self._run._replace(data={self._keys[n]: value for n, value in old.settings.items()}, extras={})
        settings = {}
        for name, history in self._parameters.items():
            with suppress(NextrunError):  # a level that only the record has needs no `renamed`
                if (value := history.read(run)) is not None:
                    settings[name] = value
        return PlannedSetting(
            settings=settings,
            places=old.places,
            nearby=self._pairs(old.nearby),
            nearby_mean=self._pairs(old.nearby_mean),
            predictions={self._names[n]: self._prediction(n, each) for n, each in old.predictions.items()},
        )

    def _prediction(self, name: str, old: Prediction) -> Prediction:
        today = partial(self._number, name)
        nearby = {
            self._names[parameter]: (today(b), today(a))
            if self._reversed(parameter)
            else (today(a), today(b))
            for parameter, (a, b) in old.nearby.items()
            if self._ranged(parameter)
        }
        return Prediction(
            expected=today(old.expected),
            plus_sd=today(old.plus_sd),
            quantiles=tuple(sorted(map(today, old.quantiles))),
            noise_share=old.noise_share,
            nearby=nearby,
        )

    def _specified(self, name: str, old: Specification) -> Specification:
        if old.curve:
            curve = {self._names[point]: self._aims(point, *aims) for point, aims in old.curve.items()}
            unit, seen = self._histories[next(iter(old.curve))].unit, old.seen and self._pair(name, old.seen)
            return old.model_copy(update={"curve": curve, "unit": unit, "seen": seen})
        if old.formula is not None:
            return old.model_copy(update={"formula": _TOKEN.sub(self._term, old.formula)})
        history, target = self._histories[name], old.goal if isinstance(old.goal, float) else None
        target, low, high = self._aims(name, target, old.min, old.max)
        goal = {"min": "max", "max": "min"}.get(str(old.goal)) if self._reversed(name) else old.goal
        numbered = [self._number(name, x) for x in old.values or () if not isinstance(x, str)]
        return old.model_copy(
            update={
                "unit": history.unit,
                "goal": goal if target is None else target,
                "min": low,
                "max": high,
                "values": tuple(history.levels or sorted(numbered)) or None,
                "replicates": tuple(self._names[part] for part in old.replicates),
                "seen": old.seen and self._pair(name, old.seen),
            }
        )

    def _aims(self, name: str, *aims: float | None) -> tuple[float | None, float | None, float | None]:
        """A target, a minimum and a maximum."""
        target, low, high = (None if aim is None else self._number(name, aim) for aim in aims)
        return (target, high, low) if self._reversed(name) else (target, low, high)

    def _term(self, match: re.Match[str]) -> str:
        """A name or a level in a formula, written so that it has the value that it had then."""
        token, name = match[0], match[0].strip("`")
        versions = self._versions
        if token[0] in "\"'":
            renamed = (
                version.levels[token[1:-1]] for version in versions.values() if token[1:-1] in version.levels
            )
            return f"{token[0]}{next(renamed, token[1:-1])}{token[0]}"
        if (today := self._names.get(name, name)) != name:
            token = today if today.isidentifier() else f"`{today}`"
        scale = (
            self._histories[name].scales.get(versions[name].unit or "", UNCHANGED)
            if name in versions
            else UNCHANGED
        )
        if scale == UNCHANGED:
            return token
        factor, offset = inverse(scale)
        return f"({token} * {factor!r} + {offset!r})" if offset else f"({token} * {factor!r})"
