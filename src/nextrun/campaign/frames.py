"""The tables that a campaign hands to its user."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextrun.arrays import Floats, Ints
from nextrun.editing import View
from nextrun.errors import NextrunError
from nextrun.planner import Plan, Surrogates, predictions
from nextrun.sheets import Source, read_settings
from nextrun.space.space import Fixed
from nextrun.spec import Spec
from nextrun.storage import Event, StoredRun, local_time

HISTORY_COLUMNS = ["date", "who", "run", "action", "column", "old", "new", "source"]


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


def suggestion_frame(runs: Sequence[StoredRun], planned: Plan) -> pd.DataFrame:
    columns: dict[str, Any] = {"run": np.array([run.number for run in runs], dtype=int)}
    for name, values in planned.settings.items():
        columns[name] = values if values and isinstance(values[0], str) else np.array(values)
    columns |= {f"{name}_margin": margins for name, margins in planned.margins.items()}
    frame = pd.DataFrame(columns, copy=False)
    frame.attrs["notes"] = planned.notes
    return frame


def pending_frame(view: View) -> pd.DataFrame:
    rows = np.flatnonzero(view.runs.pending)
    return pd.DataFrame(
        {"run": view.runs.number[rows], **plain_settings(view.spec, view.runs.settings, rows)}
    )


def runs_frame(view: View, surrogates: Surrogates) -> pd.DataFrame:
    runs, extras = view.runs, [view.extras(run) for run in view.stored]
    names = dict.fromkeys(name for some in extras for name in some)
    return pd.DataFrame(
        {
            "run": runs.number,
            "status": pd.Series(runs.status, dtype=str),
            "batch": runs.batch,
            "date": pd.Series([local_time(run.date) for run in view.stored], dtype=str),
            **plain_settings(view.spec, runs.settings, runs.number - 1),
            **{
                outcome.name: _with_words(view, outcome.name, surrogates.values(outcome.name), view.stored)
                for outcome in view.spec.outcomes
            },
            **{name: _extra_column([some.get(name) for some in extras]) for name in names},
        }
    )


def best_frame(view: View, best: pd.DataFrame) -> pd.DataFrame:
    """The models know only numbers, so the words that the best runs hold are put back."""
    if len(best) and "run" in best:
        runs = [view.run(number) for number in best["run"]]
        for outcome in view.spec.measured:
            best[outcome.name] = _with_words(view, outcome.name, best[outcome.name].to_numpy(), runs)
    return best


def _with_words(view: View, name: str, numbers: Floats, runs: Sequence[StoredRun]) -> list[Any]:
    """An outcome's numbers, and the words that some runs have in their place."""
    column: list[Any] = numbers.tolist()
    for i in np.flatnonzero(np.isnan(numbers)).tolist() if name in view.columns else ():
        column[i] = view.columns[name].read(runs[i]) or np.nan
    return column


def _extra_column(values: list[Any]) -> Any:
    """A gap would turn whole numbers into floats, and cost a long barcode its last digits."""
    whole = all(value is None or type(value) is int for value in values)
    return np.array(values, dtype=object) if whole and None in values else values


def history_frame(view: View, number: int | None) -> pd.DataFrame:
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


def _deeds(view: View, event: Event) -> Iterator[tuple[str, str, Any, Any]]:
    if event.status != event.old_status:
        action = {"pending": "suggested", "cancelled": "cancelled"}.get(event.status, "recorded")
        corrected = action == "recorded" and event.old_status not in (None, "pending")
        yield "corrected" if corrected else action, "status", event.old_status, event.status
    for column, old, new in map(view.change, event.changes):
        action = "added" if old is None else "adjusted" if event.old_status == "pending" else "corrected"
        yield action, column, old, new


def prediction_frame(
    surrogates: Surrogates, settings: Source, fixed: Fixed, sheet: str | None
) -> pd.DataFrame:
    spec, space = surrogates.spec, surrogates.space
    pins = space.pins(fixed)
    free = [parameter for parameter, pin in zip(spec.parameters, pins, strict=True) if np.isnan(pin)]
    columns = read_settings(settings, free, sheet=sheet, layout=spec.sheet) if free else {}
    count = max(map(len, columns.values()), default=1)
    pinned = space.settings(np.tile(np.nan_to_num(pins), (count, 1)))
    for parameter in free:
        if parameter.name not in columns:
            raise NextrunError(
                f"A prediction needs the context parameter {parameter.name}. Give it with the settings, "
                f"or fix it: --fix {parameter.name}=... (fixed={{{parameter.name!r}: ...}})."
            )
    points = space.points({**pinned, **columns})
    frame = pd.DataFrame({**space.settings(points), **predictions(surrogates, points)})
    if isinstance(settings, pd.DataFrame) and len(settings) == count:
        frame.index = settings.index
        if "run" in settings:
            frame.insert(0, "run", settings["run"].to_numpy())
    return frame
