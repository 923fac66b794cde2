"""A curve's row of the form, to and from its keys in the campaign file."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from nextrun.loader.curves import names_sheet
from nextrun.sheets import is_number
from nextrun.web.form_fields import OutcomeRow

FIELD_OF_CURVE_KEY = {"goal": "wanted", "min": "band_low", "max": "band_high"}

Number = Callable[[str, str], float | str]  # reads a field's text, and notes a mistake there

_NOTHING = "-"
_STEPS = re.compile(r"(?:from\s+)?(\S+)\s+to\s+(\S+)\s+(?:by|step|in steps of)\s+(\S+)", re.IGNORECASE)
_BETWEEN = re.compile(r"\s*(?:[\n\t;]|,\s)\s*")


def curve_keys(row: OutcomeRow, number: Number, fault: Callable[[str, str], None]) -> dict[str, Any]:
    """`fault` notes a mistake in a field."""

    def listed(field: str, places: object = None) -> Any:
        if names_sheet(text := getattr(row, field)):
            return text
        # Bare spaces or commas may also be part of one number.
        items, parts = _BETWEEN.split(text.strip(" ,;\n")), text.split(None if " " in text else ",")
        if len(items) == 1 and not is_number(text):
            items = parts
        elif len(items) == 1 and isinstance(places, list) and len(parts) == len(places):
            remedy = "Put semicolons between numbers, and write each with a decimal point and no spaces."
            fault(field, f"'{text}' may be one number or {len(parts)}. {remedy}")
        values = [math.nan if item.lower() in (_NOTHING, "nan") else number(field, item) for item in items]
        return values if len(values) > 1 else values[0]

    if steps := _STEPS.fullmatch(row.at):
        at = {
            key: number("at", text) for key, text in zip(("from", "to", "step"), steps.groups(), strict=True)
        }
    else:
        at = listed("at")
    asked = {key: listed(field, at) for key, field in FIELD_OF_CURVE_KEY.items() if getattr(row, field)}
    return {"at": at} | ({"at_unit": row.at_unit} if row.at_unit else {}) | asked


def curve_fields(entry: Mapping[str, Any]) -> dict[str, str]:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return "{from} to {to} by {step}".format_map(dict.fromkeys(("from", "to", "step"), "") | value)
        if isinstance(value, list):
            return "\n".join(map(text, value))
        return _NOTHING if isinstance(value, float) and math.isnan(value) else str(value)

    fields = {"at": "at", "at_unit": "at_unit"} | FIELD_OF_CURVE_KEY
    own = {field: text(entry[key]) for key, field in fields.items() if key in entry}
    return own | {"kind": "curve", "goal": "none", "target": "", "min": "", "max": ""}
