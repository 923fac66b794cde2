"""The numbers in the campaign file that a change of a column's unit leaves behind."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from nextrun.arrays import Floats
from nextrun.errors import Fault, Remedy, Wording
from nextrun.spec.scales import UNCHANGED, Scale, scaled

Entry = Mapping[str, Any]  # the file, or one column's keys, as written

NAME_IN_RULE = r"`[^`]+`|[^\W\d]\w*"

_POSITIONS = (
    "range",
    "values",
    "earlier",
    "guess",
    "final",
    "min",
    "max",
    "goal",
    "possible",
    "detection_limit",
)
_DISTANCES = ("step", "max_change", "tolerance", "noise")
_NAME = re.compile(rf"(?<![\w.])(?:{NAME_IN_RULE})")


def unconverted(before: Entry, now: Entry, scale: Scale) -> dict[str, Any]:
    """A column's keys that kept their numbers through a change of unit, with what those convert to."""
    scales = dict.fromkeys(_POSITIONS, scale)
    scales |= dict.fromkeys(_DISTANCES, (abs(scale[0]), 0.0))
    kept = {
        key: _in_unit(now[key], scales[key]) for key in scales if key in now and now[key] == before.get(key)
    }
    return {key: value for key, value in kept.items() if value != now[key]}


def _in_unit(value: Any, scale: Scale) -> Any:
    if isinstance(value, list):
        return [_in_unit(item, scale) for item in value]
    if not isinstance(value, int | float) or not math.isfinite(value):
        return value
    number = scaled(value, scale)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def ask_about_numbers(
    before: Entry, now: Entry, section: str, name: str, kept: Entry, scale: Scale, unit: str
) -> Fault | None:
    """The question, if any, about the `kept` keys, rules and formulas that a change of unit left alone."""
    if now[section][name].get("numbers_in") == unit or scale == UNCHANGED:
        return None
    old = {_without_names(text) for _, text in _expressions(before)}
    texts = [
        f"“{text}”"
        for owner, text in _expressions(now)
        if owner == (name, "expect") or name in (word.strip("`") for word in _NAME.findall(text))
        if _without_names(text) in old
    ]
    if not (kept or texts):
        return None
    message = f"The unit of {name} is now {unit}, but these are as they were: "
    message += ", ".join([*(key.replace("_", " ") for key in kept), *texts]) + f". Write them in {unit}"
    typed = ", ".join(f"{key} = {_text(value)}" for key, value in kept.items())
    on_page = "; ".join(f"{key.replace('_', ' ')} {_text(value, '{}')}" for key, value in kept.items())
    remedy = Wording(
        f'{typed and ": " + typed}. If they are right as they stand, add numbers_in = "{unit}" to {name}.',
        f"{on_page and ': ' + on_page}.",
    )
    return Fault(message + remedy, f"{section}.{name}.numbers_in", remedies=(Remedy("numbers_in"),))


def _text(value: Any, brackets: str = "[{}]") -> str:
    if isinstance(value, list):
        return brackets.format(", ".join(map(_text, value)))
    return str(value).replace("Infinity", "inf")


def _expressions(document: Entry) -> Iterator[tuple[tuple[str, str] | None, str]]:
    """Each rule, condition and formula, after the column and key that it stands under."""
    rules = document.get("rules", [])
    yield from ((None, rule) for rule in ([rules] if isinstance(rules, str) else rules))
    for name, entry in {**document.get("parameters", {}), **document.get("outcomes", {})}.items():
        yield from (((name, key), entry[key]) for key in ("only_if", "formula", "expect") if key in entry)


def _without_names(expression: str) -> str:
    """The expression with every name as x, so that renaming a column does not change it."""
    return "".join(_NAME.sub("x", expression).split())


def far_outside(values: Floats, low: float, high: float) -> bool:
    """Whether all lie outside the range, and their median by half its width or by a factor of two."""
    values = values[~np.isnan(values)]
    if not len(values) or ((low <= values) & (values <= high)).any():
        return False
    middle = float(np.median(values))
    end = min(max(middle, low), high)
    return abs(middle - end) > min((high - low) / 2 or math.inf, abs(middle), abs(end) or math.inf)
