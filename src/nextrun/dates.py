"""Dates as people write them, where the order of day and month may be in doubt."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pandas as pd

from nextrun.errors import Wording

DAY_FIRST_ADVICE = "Say which comes first " + Wording(
    "under [sheet] in the campaign file: day_first = true or false.", "in the plan."
)

_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T]\d\d?:\d\d(:\d\d)?)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?([ T].*)?|(19|20)\d{6}")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(,? .*)?")
_MONTH_NAMED = re.compile(
    r"(\d\d?\w*\W+[a-z]{3,}|[a-z]{3,}\W+\d\d?\w*)\W+(\d{4}|\d\d)(,? .*)?", re.IGNORECASE
)
_SERIAL = re.compile(r"[3-6]\d{4}(\.\d+)?")  # days since 1899, which is how a spreadsheet keeps a date


def possible_dates(texts: Iterable[str], day_first: bool | None) -> dict[str, list[pd.Timestamp]]:
    """For each text of a column: no date, one, or two where the other texts do not show the order."""
    readings = {text: _by_order(text) for text in set(texts)}
    shown = {order for found in readings.values() if len(found) == 1 for order in found}
    orders = {day_first} if day_first is not None else shown if len(shown) == 1 else {True, False}
    return {
        text: sorted({found[order] for order in orders & found.keys()}) for text, found in readings.items()
    }


def date_text(moment: pd.Timestamp) -> str:
    return str(moment.isoformat(timespec="seconds")).removesuffix("T00:00:00")


@lru_cache(maxsize=1 << 17)
def _by_order(text: str) -> dict[bool, pd.Timestamp]:
    """By whether the day comes first. A date that has no such doubt is under both."""
    spellings: dict[bool, str] = {}
    if found := _YEAR_LAST.fullmatch(text):
        a, mark, b, year, time = found.groups("")
        year = year if len(year) == 4 else f"20{year}"
        spellings = {True: f"{year}-{b:0>2}-{a:0>2}{time}"}
        spellings[False] = spellings[True] if mark == "." else f"{year}-{a:0>2}-{b:0>2}{time}"
    elif _SERIAL.fullmatch(text):
        return dict.fromkeys(
            (True, False), pd.Timestamp("1899-12-30") + pd.Timedelta(round(float(text) * 86400), "s")
        )
    elif _YEAR_FIRST.fullmatch(text) or _MONTH_NAMED.fullmatch(text):
        spellings = dict.fromkeys((True, False), text)
    dates = {}
    for order, spelling in spellings.items():
        month = re.match(r"\d{4}\D(\d+)", spelling)
        with suppress(ValueError, OverflowError):
            if not month or int(month[1]) <= 12:  # pandas would take it for the day
                dates[order] = pd.Timestamp(spelling).tz_localize(None)
    return dates


def is_date(value: object) -> bool:
    return isinstance(value, str) and _DATE.fullmatch(value) is not None


def undated(value: Any) -> Any:
    """The value, or for a date something that is equal for 2027-01-31 and 1/31/27."""
    if not is_date(value):
        return value
    parts = [int(part) for part in re.split(r"\D", value)]
    hour, minute, *_ = *parts[3:], 0, 0
    return (*sorted(part % 100 for part in parts[:3]), hour, minute)


def same_date(a: str, b: str) -> bool:
    """But for the spelling, which leaves the order of day and month open unless both start with the year."""
    return bool(undated(a) == undated(b)) and not (_ISO.match(a) and _ISO.match(b) and a[:10] != b[:10])
