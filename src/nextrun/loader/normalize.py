"""Brings a campaign's structure, from TOML or from Python, into the one form that is checked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from os import PathLike, fspath
from typing import Any

import numpy as np

from nextrun.errors import Fault, NextrunError
from nextrun.sheets import is_unit, quoted, split_header
from nextrun.spec.scales import ratio_in
from nextrun.spec.stored_reading import grade_meant

DEEPEST = 6
_LARGEST = 10**300
_LISTS = ("rules", "columns", "was", "extras", "done", "failed", "replicates", "blocks")


def plain(value: Any, key: str = "", depth: int = 0) -> Any:
    """Only dicts, tuples and Python's own scalars. A key that is None counts as absent."""
    if isinstance(value, np.floating):
        return float(str(value))  # a float32 of 0.1 means 0.1
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int | Fraction) and not -_LARGEST <= value <= _LARGEST:
        message = "The number is too large to compute with. If it is a label, put it in quotes."
        raise NextrunError(f"In the campaign, {key}: {message}", [Fault(message, key)])
    if isinstance(value, str | bytes | int | float):
        return value
    if depth > DEEPEST:
        raise NextrunError("The campaign is nested too deeply. A list holds numbers or text.")
    if isinstance(value, Mapping):
        items = {str(plain(name, key, depth)): item for name, item in value.items() if item is not None}
        return {name: plain(item, f"{key}.{name}".lstrip("."), depth + 1) for name, item in items.items()}
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, Decimal | Fraction):
        return float(value)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return plain(value[()], key)
    if isinstance(value, Iterable):
        # The order of a set changes from one process to the next, and suggestions would change with it.
        listed = [plain(item, key, depth + 1) for item in value]
        return tuple(sorted(listed, key=str) if isinstance(value, set | frozenset) else listed)
    return value


def in_full(section: Mapping[str, Any]) -> dict[str, Any]:
    """Spells out the short forms: one item for a list of one, and a factor with no offset."""
    full = dict(section)
    for key in _LISTS:
        if isinstance(full.get(key), str | int | float):
            full[key] = (full[key],)
    if isinstance(convert := full.get("convert"), dict):
        full["convert"] = {unit: scale_of(how) for unit, how in convert.items()}
    if isinstance(values := full.get("values"), tuple) and all(map(_is_value, values)):
        text = any(isinstance(value, str) for value in values)
        full["values"] = tuple(str(value).strip() for value in values) if text else tuple(sorted(values))
    return full


def scale_of(how: Any) -> tuple[Any, ...]:
    """A factor and an offset, each of which may be written as "1/60"."""
    pair = how if isinstance(how, tuple) else (how, 0)
    return tuple((ratio_in(part) or part) if isinstance(part, str) else part for part in pair)


def without_units(entry: dict[str, Any]) -> dict[str, Any]:
    """Headers under `noise` and `replicates` lose their unit, so that each sheet's own is checked."""
    if isinstance(entry.get("noise"), str):
        (entry["noise"],) = _stems([entry["noise"]])
    if isinstance(headers := entry.get("replicates"), tuple) and all(isinstance(h, str) for h in headers):
        entry["replicates"] = _stems(headers)
    return entry


def with_grades_numbered(entry: dict[str, Any], complain: Callable[[str, str], None]) -> dict[str, Any]:
    """A limit or target that is a word becomes its place among an outcome's values."""
    values = entry.get("values")
    if not (isinstance(values, tuple) and values and all(isinstance(value, str) for value in values)):
        return entry
    for key in ("min", "max", "goal"):
        if key in entry and not (key == "goal" and entry[key] in ("min", "max")):
            if (grade := grade_meant(str(given := entry.pop(key)), values)) is None:
                complain(key, f"{given!r} is not one of the values. Name one of {quoted(values)}.")
            else:
                entry[key] = values.index(grade)
    return entry


def _stems(headers: Sequence[str]) -> tuple[str, ...]:
    split = [split_header(header) for header in headers]
    shared = len({unit for _, unit in split}) == 1 and is_unit(split[0][1] or "")
    return tuple(name for name, _ in split) if shared else tuple(map(str.strip, headers))


def _is_value(value: object) -> bool:
    # A NaN is what pandas gives for an empty cell, and must not become the level "nan".
    return isinstance(value, str | int | float) and not isinstance(value, bool) and value == value
