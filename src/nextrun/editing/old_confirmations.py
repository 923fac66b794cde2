"""The record of a confirmation that was stored in format 2, which kept only each run's predictions."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nextrun.confirmation_record import SCORES, ConfirmationRecord, PlannedSetting, Prediction, Specification
from nextrun.editing.column_history import ColumnHistory
from nextrun.editing.column_matching import COLUMN_HISTORIES
from nextrun.loader.normalize import in_full, plain, with_grades_numbered, without_units
from nextrun.spec import Value
from nextrun.spec.stored_reading import lies_outside, mean_of, side_and_number
from nextrun.storage import StoredRun, Version

FEWEST_READINGS = 8
WIDENING = 1.4  # by which format 2 multiplied the model's standard deviation


def record_of_format_2(
    batch: Sequence[StoredRun], earlier: Sequence[StoredRun], version: Version
) -> ConfirmationRecord:
    """The limits come from the campaign file as it was stored then, and the settings from the history."""
    document, revision = plain(json.loads(version.document)), batch[0].events()[0].revision
    columns = {x.name: x for x in COLUMN_HISTORIES.validate_json(version.ledger) if x.listed}
    before = [_as_of(run, revision) for run in earlier]
    places: dict[tuple[tuple[str, Value], ...], list[int]] = {}
    for place, run in enumerate(batch):
        places.setdefault(_settings(_as_of(run, revision), columns), []).append(place)
    tested = tuple(
        PlannedSetting(
            settings=dict(settings), places=tuple(some), predictions=_predictions(batch[some[0]], columns)
        )
        for settings, some in places.items()
    )
    repeats = len(places) == 1 and (
        document.get("aim") != "window" or any(_settings(run, columns) in places for run in before)
    )
    finished = [run for run in before if run.finished]
    return ConfirmationRecord(
        set_point=tested[0] if repeats else None,
        corners=() if repeats else tested,
        outcomes={n: _specified(n, entry, columns, finished) for n, entry in document["outcomes"].items()},
        window_notes=("The version that planned this confirmation did not store the ranges.",),
        version="0.2.0",
    )


def _as_of(run: StoredRun, revision: int) -> StoredRun:
    """With every later change undone."""
    data, status = dict(run.data), run.status
    for event in reversed(run.events()) if run.revision > revision else ():
        if event.revision > revision:
            status = event.old_status or status
            data |= {key: old for field, key, old, _ in event.changes if field == "data"}
    return run._replace(data={key: x for key, x in data.items() if x is not None}, status=status)


def _settings(run: StoredRun, columns: Mapping[str, ColumnHistory]) -> tuple[tuple[str, Value], ...]:
    read = ((name, x.read(run)) for name, x in columns.items() if x.section == "parameters")
    return tuple((name, value) for name, value in read if value is not None)


def _predictions(run: StoredRun, columns: Mapping[str, ColumnHistory]) -> dict[str, Prediction]:
    """From the mean, the mean plus its widened standard deviation, and the mean plus that of the noise."""
    stored, found = run.events()[0].predicted or {}, {}
    for name, history in columns.items():
        if history.key in stored and all(x is not None and math.isfinite(x) for x in stored[history.key]):
            mean, *above = stored[history.key]
            error, noise = (value - mean for value in above)
            sd = math.hypot(error, noise)
            found[name] = Prediction(
                expected=mean,
                plus_sd=mean + math.hypot(error / WIDENING, noise),
                quantiles=tuple(mean + score * sd for score in SCORES),
                noise_share=(noise / sd) ** 2 if sd else 0,
            )
    return found


def _specified(
    name: str, written: Mapping[str, Any], columns: Mapping[str, ColumnHistory], finished: Sequence[StoredRun]
) -> Specification:
    """The model's check was not stored, so enough readings stand in for it."""
    entry = with_grades_numbered(without_units(in_full(written)), lambda *_: None)
    specified = Specification(**{key: entry[key] for key in entry.keys() & Specification.model_fields.keys()})
    parts = [columns[part] for part in (name, *specified.replicates) if part in columns]
    readings = [mean_of(part.read(run) for part in parts)[0] for run in finished]
    numbers = np.array([side_and_number(reading)[1] for reading in readings if reading is not None])
    enough = len(numbers) >= FEWEST_READINGS
    return specified.model_copy(
        update={
            "seen": (float(numbers.min()), float(numbers.max())) if len(numbers) else None,
            "reliable": enough,
            "always_met": enough and not any(lies_outside(x, specified.min, specified.max) for x in readings),
        }
    )
