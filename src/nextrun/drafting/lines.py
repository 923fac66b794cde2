"""The lines of a drafted campaign file."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import numpy as np
import tomlkit

from nextrun.drafting.survey import Observed
from nextrun.sheets.words import fold

_LIST_TRIED = 6


def toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(entry(key, item) for key, item in value.items()) + " }" if value else "{}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    if isinstance(value, float):
        return f"{value:.15g}"
    return tomlkit.item(value).as_string()


def entry(key: str, value: object) -> str:
    return f"{tomlkit.key(key).as_string()} = {toml(value)}"


def comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)


def outcome_line(name: str, column: Observed, goal: str | None) -> str:
    return entry(name, ({"goal": goal} if goal else {}) | _identity(column))


def parameter_line(name: str, column: Observed) -> str:
    if not column.numeric:
        merged = [text for text in column.counts if text not in column.levels]
        line = entry(name, {"values": column.levels} | _identity(column, with_unit=False))
        return f"{line}  {comment('also typed as ' + ', '.join(merged))}" if merged else line
    tried = column.distinct.tolist()
    if len(tried) == 1 or tried == [0, 1]:
        return entry(name, {"values": tried} | _identity(column))
    keys: dict[str, object] = {"range": [_rounded(tried, 0, ROUND_FLOOR), _rounded(tried, -1, ROUND_CEILING)]}
    if all(value.is_integer() for value in tried):
        keys = {"range": [tried[0], tried[-1]], "step": 1}
    if tried[0] > 0 and tried[-1] >= 100 * tried[0] and np.median(tried) < tried[-1] / 5:
        keys["log"] = True
    line = entry(name, keys | _identity(column))
    return (
        f"{line}  # if only those tried will do: values = {toml(tried)}"
        if len(tried) <= _LIST_TRIED
        else line
    )


def _identity(column: Observed, *, with_unit: bool = True) -> dict[str, object]:
    keys = {"unit": with_unit and column.unit, "columns": column.other_headers}
    return {key: value for key, value in keys.items() if value}


def _rounded(values: Sequence[float], end: int, direction: str) -> float:
    """An end of the range, moved outward to three digits of the range's width, or of itself if smaller."""
    size = min(values[-1] - values[0], abs(values[end]) or math.inf)
    place = Decimal(1).scaleb(math.floor(math.log10(size)) - 2)
    return float((Decimal(f"{values[end]:.15g}") / place).to_integral_value(direction) * place)


def mixture_rules(parameters: Mapping[str, Observed]) -> Iterator[str]:
    """A rule for each group of parameters, in one unit, that adds up to the same in every row."""
    for unit in dict.fromkeys(column.unit for column in parameters.values()):
        group = {name: c for name, c in parameters.items() if c.numeric and c.unit == unit}
        if len(group) < 2 or any("`" in name for name in group):
            continue
        totals = np.sum([column.numbers for column in group.values()], axis=0)
        totals = totals[~np.isnan(totals)].round(9)
        if len(totals) >= 5 and any(np.allclose(totals, whole, rtol=0.01) for whole in (1, 100)):
            total = " + ".join(name if _is_plain(name) else f"`{name}`" for name in group)
            low, high = toml(float(totals.min())), toml(float(totals.max()))
            yield f"{total} == {low}" if low == high else f"{low} <= {total} <= {high}"


def _is_plain(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_]\w*", name)) and fold(name) not in ("and", "or", "not", "in")
