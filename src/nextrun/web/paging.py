"""Frames cut into pages and worded for the templates."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nextrun.campaign import Campaign
from nextrun.campaign.frames import HISTORY_COLUMNS
from nextrun.spec import Spec
from nextrun.spec.stored_reading import SIGNS, side_and_number
from nextrun.wording import cell_text, estimate_text, readable, setting_text, signed, text_of

_MOST_CELLS = 10_000  # keeps a page of very wide rows quick to lay out


@dataclass(frozen=True)
class Page:
    frame: pd.DataFrame
    number: int
    last: int
    first_row: int
    total: int


@dataclass(frozen=True)
class Heading:
    key: str
    name: str
    unit: str | None
    numeric: bool


def page_of(frame: pd.DataFrame, number: int, most_rows: int = 100) -> Page:
    size = max(10, min(most_rows, _MOST_CELLS // max(len(frame.columns), 1)))
    last = max(1, math.ceil(len(frame) / size))
    number = min(max(number, 1), last)
    start = (number - 1) * size
    return Page(frame.iloc[start : start + size], number, last, start + 1, len(frame))


def runs_with(campaign: Campaign, status: str | None) -> pd.DataFrame:
    runs = campaign.runs()
    return runs[runs["status"] == status] if status else runs


def as_seen(frame: pd.DataFrame, spec: Spec) -> list[dict[str, Any]]:
    """What a form shows of each run, exactly, to be sent back with its changes."""
    names = [
        "run",
        "status",
        *(column.name for column in (*spec.parameters, *spec.entered)),
        *spec.sheet.labels,
        "note",
    ]
    rows = signed(frame).reindex(columns=names).to_numpy(dtype=object).tolist()
    return [
        {name: None if pd.isna(cell) else cell for name, cell in zip(names, row, strict=True)} for row in rows
    ]


def editable(value: Any, spec: Spec) -> str:
    """For a field that is sent back as text, and so is read with the campaign's decimal mark."""
    if pd.isna(value):
        return ""
    side, number = side_and_number(value)
    if isinstance(value, str) and not side:
        return value
    text = SIGNS[side] + setting_text(number)
    return text.replace(".", spec.sheet.decimal or ".")


def units_of(spec: Spec) -> dict[str, str | None]:
    units = {column.name: column.unit for column in (*spec.parameters, *spec.entered)}
    return units | {name: units[columns[0]] for name, columns in spec.long_curve_columns.items()}


def worded(frame: pd.DataFrame, spec: Spec) -> list[dict[str, str]]:
    """Each row as text, with a prediction and its standard deviation together under NAME_predicted."""
    frame = readable(frame, spec)
    texts = {name: [cell_text(name, value, spec) for value in frame[name].tolist()] for name in frame.columns}
    for name, entered in _entered(frame, spec).items():
        cells = zip(frame[name].tolist(), texts[name], entered, strict=True)
        texts[name] = [text_of(value) if exact else rounded for value, rounded, exact in cells]
    for outcome in spec.outcomes:
        mean, sd = f"{outcome.name}_predicted", f"{outcome.name}_sd"
        if mean in texts and sd in texts:
            texts[mean] = list(map(estimate_text, frame[mean], frame[sd]))
    return [dict(zip(texts, row, strict=True)) for row in zip(*texts.values(), strict=True)]


def _entered(frame: pd.DataFrame, spec: Spec) -> dict[str, "pd.Series[bool]"]:
    """By column, which cells hold a value as it was entered. Only what nextrun works out is rounded."""
    names = ["old", "new"] if _is_history(frame) else list(frame.columns) if "status" in frame else []
    entered = {name: frame[name].notna() for name in names}
    for outcome in (outcome for outcome in spec.outcomes if outcome.name in names):
        is_mean = frame.reindex(columns=outcome.replicates).notna().any(axis="columns")
        entered[outcome.name] &= ~is_mean & (outcome.formula is None)
    return entered


def headings(frame: pd.DataFrame, spec: Spec) -> list[Heading]:
    """The columns to show. For a narrow screen, bookkeeping comes last, and so do the settings of a front."""
    frame = readable(frame, spec)
    known = {
        column.name: (column.name, column.unit)
        for column in (*spec.parameters, *spec.outcomes, *spec.entered)
    }
    known |= {f"{outcome.name}_predicted": (f"{outcome.name}, predicted", None) for outcome in spec.outcomes}
    known |= {f"{o.name}_margin": (f"{o.name}, safety margin", None) for o in spec.safety_limits}
    known["p_feasible"] = (chance_label(spec), None)
    left_out = {f"{outcome.name}_sd" for outcome in spec.outcomes if f"{outcome.name}_predicted" in frame}
    left_out |= {f"{name}_predicted" for name in spec.formulas if name in frame}
    left_out |= {name for name in frame.columns if name.endswith("_predicted") and frame[name].isna().all()}
    names = [name for name in frame.columns if name not in left_out]
    last = (
        {"date", "who", "source"} if _is_history(frame) else {"batch", "date"} if "status" in frame else set()
    )
    if "run" in frame and len(frame) > 1 and any(f"{o.name}_predicted" in frame for o in spec.outcomes):
        last = {parameter.name for parameter in spec.parameters}
    names.sort(key=lambda name: name in last)
    numeric = set(frame.select_dtypes("number"))
    return [Heading(name, *known.get(name, (name, None)), name in numeric) for name in names]


def _is_history(frame: pd.DataFrame) -> bool:
    return list(frame.columns) == HISTORY_COLUMNS


def chance_label(spec: Spec) -> str:
    return "chance of meeting the limits" if spec.limits else "chance of not failing"
