"""The tables that a campaign hands to its user."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextrun.arrays import Floats, Ints
from nextrun.editing import NUMBER, SIDE, RunTable
from nextrun.errors import NextrunError, Wording
from nextrun.recording import ID_COLUMN, WARNING_COLUMN
from nextrun.sheets import TableSource, blank_sheet, read_settings
from nextrun.space.space import Fixed, Space
from nextrun.spec import Spec
from nextrun.spec.stored_reading import SIGNS, as_reading
from nextrun.storage import Event, StoredRun, local_time
from nextrun.wording import runs_named, text_of

if TYPE_CHECKING:
    from nextrun.plan import Plan
    from nextrun.surrogates import Surrogates

SUMMARY_COLUMNS = ["item", "value"]
HISTORY_COLUMNS = ["date", "who", "run", "action", "column", "old", "new", "source"]


@dataclass(frozen=True)
class Handout:
    """Runs to be done, as plain arrays by column, with notes for whoever does them."""

    columns: dict[str, NDArray[Any]]
    notes: Sequence[str]

    def __len__(self) -> int:
        return len(self.columns["run"])

    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.columns, pd.RangeIndex(len(self)), copy=False)
        frame.attrs["notes"] = self.notes
        return frame


def plain_settings(
    spec: Spec, settings: Mapping[str, NDArray[Any]], rows: Sequence[int] | Ints
) -> dict[str, NDArray[Any]]:
    """Whole numbers come as ints, where the parameter only has such."""
    columns = {}
    for parameter in spec.parameters:
        column = settings[parameter.name][rows]
        whole = parameter.integer and ((column % 1 == 0) & (np.abs(column) < 2**53)).all()
        columns[parameter.name] = column.astype(int) if whole else column
    return columns


def suggested(runs: Sequence[StoredRun], planned: Plan) -> Handout:
    columns = {"run": np.array([run.number for run in runs], dtype=int)}
    columns |= {name: _setting_column(values) for name, values in planned.settings.items()}
    columns |= {f"{name}_margin": np.array(margins) for name, margins in planned.margins.items()}
    return Handout(columns, planned.notes)


def _setting_column(values: Sequence[Any]) -> NDArray[Any]:
    """Numbers stay numbers where a conditional parameter leaves gaps."""
    return np.array(values, dtype=object if str in map(type, values) else float if None in values else None)


def pending(view: RunTable) -> Handout:
    rows = np.flatnonzero(view.runs.pending)
    columns = {"run": view.runs.number[rows], **plain_settings(view.spec, view.runs.settings, rows)}
    for name in (*view.spec.sheet.labels, "note"):
        if any(texts := [view.extras(view.stored[i]).get(name) for i in rows.tolist()]):
            columns[name] = np.array(texts, dtype=object)
    by_reason = defaultdict(list)
    for number, reason in breaches(view).items():
        by_reason[reason].append(number)
    notes = [
        f"The campaign file does not allow pending {runs_named(numbers)}: {reason} "
        "Cancel any such run that has not been done yet."
        for reason, numbers in by_reason.items()
    ]
    return Handout(columns, notes)


def breaches(view: RunTable) -> dict[int, str]:
    """Why today's file does not allow a pending run, by its number. The file may have been edited since."""
    rows = np.flatnonzero(view.runs.pending)
    settings = {name: column[rows] for name, column in view.runs.settings.items()}
    space = Space(view.spec, view.runs)
    points = space.points(settings)
    broken = {f"the rule '{rule.text}' is broken.": ~rule.holds(points) for rule in view.spec.rules}
    columns = zip(view.spec.parameters, points.T, space.conditions.applies(points).T, strict=True)
    for parameter, column, applies in columns:
        low, high = parameter.bounds
        reason = f"{parameter.name} is outside its range, {text_of(low)} to {text_of(high)}."
        if parameter.categorical:  # a dropped level is numbered after the listed ones
            reason = f"the level of {parameter.name} is not listed."
        if not parameter.context:
            broken[reason] = ((column < low) | (column > high)) & applies
    found = defaultdict(list)
    for reason, which in broken.items():
        for number in view.runs.number[rows[which]].tolist():
            found[number].append(reason)
    return {number: " Also, ".join(found[number]) for number in sorted(found)}


def sheet_frame(view: RunTable, runs: pd.DataFrame, ids: Mapping[int, str], blank: bool) -> pd.DataFrame:
    stored = [view.run(number) for number in runs["run"].tolist()]
    sheet = blank_sheet(runs, view.spec) if blank else runs.copy()
    if blank:
        for name in ("note", *view.spec.sheet.labels):
            sheet[name] = [view.extras(run).get(name) for run in stored]
    if ID_COLUMN not in sheet:
        units = "".join(history.unit_mark for history in view.columns.values())
        sheet[ID_COLUMN] = [ids[run.events()[0].revision] + units for run in stored]
    if blank and (reasons := breaches(view)).keys() & {run.number for run in stored}:
        warnings = {number: f"Not allowed by the campaign file: {why}" for number, why in reasons.items()}
        sheet[WARNING_COLUMN] = [warnings.get(run.number) for run in stored]
    return sheet


def runs_frame(view: RunTable, surrogates: Surrogates) -> pd.DataFrame:
    from nextrun.surrogates import with_words

    runs, extras = view.runs, [view.extras(run) for run in view.stored]
    names = dict.fromkeys(name for some in extras for name in some)
    return pd.DataFrame(
        {
            "run": runs.number,
            "status": pd.Series(runs.status, dtype=str),
            "batch": runs.batch,
            "date": pd.Series([local_time(run.date) for run in view.stored], dtype=str),
            **plain_settings(view.spec, runs.settings, runs.number - 1),
            **with_words(view.spec, _outcome_columns(view, surrogates, names)),
            **{name: _extra_column([some.get(name) for some in extras]) for name in names},
        }
    )


def _outcome_columns(view: RunTable, surrogates: Surrogates, extras: Collection[str]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for outcome in view.spec.outcomes:
        found = {outcome.name: (surrogates.readings(outcome.name).side, surrogates.values(outcome.name))}
        for part in outcome.parts:
            found[part.name] = view.arrays[part.name][:, SIDE].astype(int), view.arrays[part.name][:, NUMBER]
        for name, (sides, numbers) in found.items():
            columns[name] = _with_words(view, name, numbers)
            if not sides.any():
                continue
            if f"{name}_bound" in (*view.columns, *extras):  # such as protein_bound beside protein
                columns[name] = list(map(as_reading, sides.tolist(), columns[name]))
            else:
                columns[f"{name}_bound"] = [SIGNS[side] for side in sides.tolist()]
    return columns


def _with_words(view: RunTable, name: str, numbers: Floats) -> list[Any]:
    """An outcome's numbers, and the words that some runs have in their place."""
    column: list[Any] = numbers.tolist()
    for i in np.flatnonzero(np.isnan(numbers)).tolist() if name in view.columns else ():
        word = view.columns[name].read(view.stored[i])
        column[i] = word if isinstance(word, str) else np.nan
    return column


def _extra_column(values: list[Any]) -> Any:
    """A gap would turn whole numbers into floats, and cost a long barcode its last digits."""
    whole = all(value is None or type(value) is int for value in values)
    values = [str(value) if type(value) is int and abs(value) >= 2**63 else value for value in values]
    return np.array(values, dtype=object) if whole and None in values else values


def history_frame(view: RunTable, number: int | None) -> pd.DataFrame:
    runs = view.stored if number is None else [view.run(number)]
    events = sorted(
        ((event, run.number) for run in runs for event in run.events()), key=lambda x: x[0].revision
    )
    rows = [
        (local_time(event.date), event.who, run, *deed, event.source)
        for event, run in events
        for deed in _deeds(view, event)
    ]
    return pd.DataFrame(rows, columns=HISTORY_COLUMNS, dtype=object).astype({"run": int})


def _deeds(view: RunTable, event: Event) -> Iterator[tuple[str, str, Any, Any]]:
    if event.status != event.old_status:
        action = {"pending": "suggested", "cancelled": "cancelled"}.get(event.status, "recorded")
        if action == "suggested" and (event.old_status or event.source):
            action = "reopened" if event.old_status else "recorded"
        corrected = action == "recorded" and event.old_status not in (None, "pending")
        yield "corrected" if corrected else action, "status", event.old_status, event.status
    for column, old, new in map(view.change, event.changes):
        action = "added" if old is None else "adjusted" if event.old_status == "pending" else "corrected"
        yield "removed" if new is None else action, column, old, new


def prediction_frame(
    view: RunTable, surrogates: Surrogates, settings: TableSource, fixed: Fixed, sheet: str | None
) -> pd.DataFrame:
    """The settings, each with its predictions. A header's unit must be that of the stored runs."""
    from nextrun.analysis.support import unknown_notes, unsafe_notes
    from nextrun.surrogates import with_words

    spec, space = surrogates.spec, surrogates.space
    fixed_features = space.fixed_features(fixed)
    free = [
        parameter for parameter, pin in zip(spec.parameters, fixed_features, strict=True) if np.isnan(pin)
    ]
    if (scale := spec.fidelity) and scale.name not in (fixed or {}):  # each row may have its level
        fixed_features[scale.column] = scale.final
        free = [p for p in free if p.final is None] + [
            spec.parameters[scale.column].model_copy(update={"context": True})
        ]
    units, notes = view.unstated_units, list[str]()
    free = [p.model_copy(update={"unit": units[p.name]}) if p.name in units else p for p in free]
    columns = read_settings(settings, free, sheet=sheet, layout=spec.sheet, notes=notes) if free else {}
    count = max(map(len, columns.values()), default=1)
    pinned = space.values(np.tile(np.nan_to_num(fixed_features), (count, 1)))
    for parameter in free:
        if parameter.name not in columns and parameter.final is None:
            raise NextrunError(
                f"A prediction needs the context parameter {parameter.name}. Give it with the settings"
                + Wording(
                    f", or fix it: --fix {parameter.name}=... (fixed={{{parameter.name!r}: ...}}).", "."
                )
            )
    points = space.points({**pinned, **columns})
    shown = {name: _setting_column(values) for name, values in space.settings(points).items()}
    frame = pd.DataFrame({**shown, **with_words(spec, surrogates.predict(points))})
    if isinstance(settings, pd.DataFrame) and len(settings) == count:
        frame.index = settings.index
        if "run" in settings:
            frame.insert(0, "run", settings["run"].to_numpy())
    frame.attrs["notes"] = notes + unknown_notes(surrogates) + unsafe_notes(surrogates, points)
    return frame
