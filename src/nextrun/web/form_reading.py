"""A campaign file as the form shows it. A value with a mistake is shown too, so that it can be mended."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from nextrun.editing import NAME_IN_RULE
from nextrun.errors import NextrunError
from nextrun.web.form_curves import curve_fields
from nextrun.web.form_fields import NOT_MEASURED, PASS_OR_FAIL, Mixture, SetupForm

Entry = Mapping[str, Any]

_NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"
_MIXTURE = re.compile(
    rf"(?P<parts>(?:{NAME_IN_RULE})(?: ?\+ ?(?:{NAME_IN_RULE}))+) ?== ?(?P<total>{_NUMBER})"
    rf"(?: ?(?:±|\+/-) ?(?P<within>{_NUMBER}))?"
)


def form_of(document: Entry) -> SetupForm:
    try:
        return SetupForm.model_validate(_fields(document))
    except (AttributeError, TypeError, ValueError):
        raise NextrunError("The campaign file has a mistake that only the text editor can mend.") from None


def rule_texts(document: Entry) -> list[str]:
    """Each on one line."""
    return [re.sub(r"\s*\n\s*", " ", rule.strip()) for rule in listed(document.get("rules"))]


def mixture_in(rule: str, names: Collection[str]) -> Mixture | None:
    if not (found := _MIXTURE.fullmatch(rule)):
        return None
    parts = [part.strip("`") for part in re.findall(NAME_IN_RULE, found["parts"])]
    if len(set(parts)) < len(parts) or not all(part in names for part in parts):
        return None
    ticked = "\n".join(name for name in names if name in parts)
    return Mixture(parts=ticked, total=found["total"], within=found["within"] or "")


def listed(value: Any) -> list[Any]:
    """One item may stand for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _fields(document: Entry) -> dict[str, Any]:
    parameters, sheet = document.get("parameters", {}), document.get("sheet", {})
    mixtures = {rule: mixture_in(rule, parameters) for rule in rule_texts(document)}
    cells, others = sheet.get("cells", {}), sheet.get("other_levels", {})
    meanings = [("", text, meaning) for text, meaning in cells.items() if not isinstance(meaning, dict)]
    meanings += [
        (name, *pair) for name, own in cells.items() if isinstance(own, dict) for pair in own.items()
    ]
    return {
        "parameters": [
            _column(name, entry) | _parameter(entry) | {"other_levels": _text(others.get(name))}
            for name, entry in parameters.items()
        ],
        "outcomes": [_column(*pair) | _outcome(pair[1]) for pair in document.get("outcomes", {}).items()],
        "rules": "\n".join(rule for rule, mixture in mixtures.items() if mixture is None),
        "mixtures": list(filter(None, mixtures.values())),
        "related": [{"name": name, "file": file} for name, file in document.get("related", {}).items()],
        "rows": [{"label": label, "kind": kind} for label, kind in sheet.get("rows", {}).items()],
        "day_first": {None: "", True: "day", False: "month"}.get(sheet.get("day_first")),
        "cells": [
            {"column": column, "cell": text, "meaning": _text(meaning) or NOT_MEASURED}
            for column, text, meaning in meanings
        ],
        **{key: document[key] for key in ("aim", "repeats", "candidates") if key in document},
        **_texts(sheet, "blocks", "date", "decimal", "extras", "status", "done", "failed", "pattern", "id"),
        **{f"long_{key}": _text(header) for key, header in sheet.get("long", {}).items()},
    }


def _column(name: str, entry: Entry) -> dict[str, Any]:
    convert = [(old, *listed(how), "")[:3] for old, how in entry.get("convert", {}).items()]
    return {
        "key": name,
        "name": name,
        "levels": "" if isinstance(entry.get("values"), str) else _text(entry.get("values")),
        "convert": [{"old": old, "factor": _text(f), "offset": _text(o)} for old, f, o in convert],
        "renamed": [{"old": old, "new": _text(new)} for old, new in entry.get("renamed", {}).items()],
        **_texts(entry, "unit", "columns", "was", "numbers_in"),
    }


def _parameter(entry: Entry) -> dict[str, Any]:
    values, costs, smiles = entry.get("values"), entry.get("run_cost", {}), entry.get("smiles")
    worded = any(isinstance(value, str) for value in listed(values))
    kind = "file" if isinstance(values, str) else "categories" if worded else "numbers"
    low, high = entry.get("range", ("", ""))
    by_level = costs.items() if isinstance(costs, dict) else zip(listed(values), costs, strict=True)
    return {
        "kind": "range" if values is None else kind,
        "low": _text(low),
        "high": _text(high),
        "log": entry.get("log", False),
        "file": values if kind == "file" else "",
        "role": next((role for role in ("context", "per_batch") if entry.get(role)), "free"),
        "run_cost": [{"level": _text(level), "cost": _text(cost)} for level, cost in by_level],
        "molecules": smiles is True,
        "smiles": smiles if isinstance(smiles, str) else "",
        **_texts(
            entry, "step", "only_if", "tolerance", "max_change", "guess", "final", "descriptors", "earlier"
        ),
    }


def _outcome(entry: Entry) -> dict[str, Any]:
    goal, (lowest, highest) = entry.get("goal"), entry.get("possible", ("", ""))
    is_test = {key: entry[key] for key in ("values", "min", "max", "goal") if key in entry} == PASS_OR_FAIL
    kind = "formula" if "formula" in entry else "grade" if "values" in entry else "number"
    is_target = goal not in (None, "min", "max")
    return {
        "kind": "pass" if is_test else kind,
        "goal": "target" if is_target else goal or "none",
        "target": _text(goal) if is_target else "",
        "safety": entry.get("safety", False),
        "log": entry.get("log", False),
        "lowest": "" if lowest == -math.inf else _text(lowest),
        "highest": "" if highest == math.inf else _text(highest),
        "constants": [
            {"symbol": symbol, "lowest": _text(low), "highest": _text(high)}
            for symbol, (low, high) in entry.get("constants", {}).items()
        ],
        **_texts(
            entry, "min", "max", "weight", "formula", "noise", "replicates", "detection_limit", "expect"
        ),
        **(curve_fields(entry) if "at" in entry else {}),
    }


def _texts(entry: Entry, *keys: str) -> dict[str, str]:
    return {key: _text(entry.get(key)) for key in keys}


def _text(value: Any) -> str:
    """A list has a line for each item. A field of one line would lose a line break without a trace."""
    return "\n".join(re.sub(r"\s*\n\s*", " ", str(item)) for item in listed(value))
