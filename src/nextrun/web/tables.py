"""Frames cut into pages and worded for the templates."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nextrun.campaign import Campaign
from nextrun.insight import cell_text
from nextrun.spec import Spec

_MOST_CELLS = 10_000  # keeps a page of very wide rows quick to lay out


@dataclass(frozen=True)
class Page:
    frame: pd.DataFrame
    number: int
    last: int
    first_row: int
    total: int


def page_of(frame: pd.DataFrame, number: int, most_rows: int = 100) -> Page:
    size = max(10, min(most_rows, _MOST_CELLS // max(len(frame.columns), 1)))
    last = max(1, math.ceil(len(frame) / size))
    number = min(max(number, 1), last)
    start = (number - 1) * size
    return Page(frame.iloc[start : start + size], number, last, start + 1, len(frame))


def runs_with(campaign: Campaign, status: str | None) -> pd.DataFrame:
    runs = campaign.runs()
    return runs[runs["status"] == status] if status else runs


def worded(frame: pd.DataFrame, spec: Spec) -> list[dict[str, str]]:
    columns = [str(column) for column in frame.columns]
    return [
        {column: _word(column, value, spec) for column, value in zip(columns, row, strict=True)}
        for row in frame.astype(object).itertuples(index=False)
    ]


def _word(column: str, value: Any, spec: Spec) -> str:
    if isinstance(value, pd.Timestamp):
        return value.to_pydatetime().astimezone().strftime("%Y-%m-%d %H:%M")
    return "" if value is pd.NA or value is pd.NaT else cell_text(column, value, spec)
