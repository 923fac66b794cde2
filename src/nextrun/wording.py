"""Numbers and lists as a person would write them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # the closed loop's workers import this module, and must start quickly
    import pandas as pd

    from nextrun.spec import Column, Spec

MEASURED_DIGITS = 6  # keeps what was typed, and trims a mean of replicates or a simulator's output
ESTIMATE_DIGITS = 4
SPREAD_DIGITS = 2


def number(value: float, digits: int = ESTIMATE_DIGITS) -> str:
    """Rounded to significant digits. Only a rough figure loses digits before the point."""
    if digits <= SPREAD_DIGITS:
        value = float(f"{value:.{digits}g}")
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def with_unit(text: str, column: Column) -> str:
    return f"{text} {column.unit}" if column.unit else text


def amount(value: float, column: Column, digits: int = ESTIMATE_DIGITS) -> str:
    return with_unit(number(value, digits), column)


def estimate_text(mean: float | str | None, sd: float) -> str:
    """A mean ± its standard deviation, to the last digit that means anything. A grade's word stands alone."""
    if mean is None or isinstance(mean, str):
        return mean or ""
    if not sd > 0:
        return "" if math.isnan(mean) else number(mean, MEASURED_DIGITS)
    places = max(0, SPREAD_DIGITS - 1 - math.floor(math.log10(sd)))
    if places > MEASURED_DIGITS:
        return f"{number(mean)} ± {number(sd, SPREAD_DIGITS)}"
    return f"{mean:z.{places}f} ± {sd:.{places}f}"


def text_of(value: object) -> str:
    """As a person would type it: 5, not 5.0."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def setting_text(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def percent(share: float) -> str:
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Iterable[object], most: int = 6) -> str:
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def runs_named(numbers: Iterable[object]) -> str:
    numbers = list(numbers)
    return f"{'run' if len(numbers) == 1 else 'runs'} {listed(numbers)}"


def signed(frame: pd.DataFrame) -> pd.DataFrame:
    """A table to read, with each bound as <0.05 in place of a column of signs."""
    for name in [str(name) for name in frame if f"{name}_bound" in frame]:
        signs = frame[f"{name}_bound"].tolist()
        if set(signs) <= {"", "<", ">"}:
            cells = [
                sign + setting_text(x) if sign else x
                for sign, x in zip(signs, frame[name].tolist(), strict=True)
            ]
            frame = frame.drop(columns=f"{name}_bound")
            frame[name] = cells
    return frame


def readable(frame: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """A table to read: signed, and with only the ends of a long curve."""
    return signed(frame.loc[:, ~frame.columns.isin(spec.hidden)] if spec.hidden else frame)


def cell_text(column: str, value: Any, spec: Spec) -> str:
    """One cell of a table of runs: a setting exactly, an outcome or an estimate rounded."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if math.isnan(value):
        return ""
    if any(column == parameter.name for parameter in spec.parameters):
        return setting_text(value)
    if column == "p_feasible":
        return "over 99%" if value > 0.99 else percent(max(value, 0.001))  # a model is never certain
    if column.endswith("_sd"):
        return number(value, SPREAD_DIGITS)
    return number(value, ESTIMATE_DIGITS if column.endswith(("_predicted", "_margin")) else MEASURED_DIGITS)


def change_text(size: float, outcome: Column) -> str:
    """A difference between percentages is in points."""
    text = number(abs(size), SPREAD_DIGITS)
    if outcome.unit and outcome.unit.endswith("%"):
        return f"{text} point" if text == "1" else f"{text} points"
    return amount(abs(size), outcome, SPREAD_DIGITS)
