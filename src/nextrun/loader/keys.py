"""Which keys a campaign file has, what each one takes, and what to say when it is something else."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from nextrun.errors import did_you_mean
from nextrun.loader.faults import Faults

Model = TypeVar("Model", bound=BaseModel)


class TopLevel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    parameters: dict[str, Any] = {}
    outcomes: dict[str, Any] = {}
    method: dict[str, Any] = {}
    sheet: dict[str, Any] = {}
    rules: tuple[str, ...] = ()
    related: Any = None
    candidates: Any = None
    storage: str | None = None
    seed: NonNegativeInt | None = None
    repeats: bool = False
    aim: Literal["best", "window", "learn"] = "best"


_TAKES = {
    **{
        key: f"a section that starts with the line [{key}]"
        for key in ("parameters", "outcomes", "method", "sheet")
    },
    **dict.fromkeys(
        ("log", "per_batch", "context", "safety", "repeats", "day_first"), "true or false, without quotes"
    ),
    **dict.fromkeys(
        ("step", "max_change", "tolerance", "weight", "detection_limit", "explore", "safety_sigmas"),
        "a number, without quotes or unit",
    ),
    **dict.fromkeys(
        ("min", "max"), 'a number, without quotes or unit. It is a limit; goal = "max" is a goal'
    ),
    **dict.fromkeys(("unit", "formula", "only_if", "storage", "pattern", "status", "date"), "text in quotes"),
    **dict.fromkeys(
        ("columns", "was", "extras", "done", "failed", "replicates", "blocks"),
        'a list of texts, such as ["a", "b"]',
    ),
    "rules": 'a list of texts, such as ["a + b <= 100"]',
    "noise": "a number without quotes or unit, or in quotes the header of each run's own standard deviation",
    "possible": "the lowest and the highest value that there can be, such as [0, 100] or [0, inf]",
    "id": "a header in quotes",
    "long": 'headers, such as { name = "Analyte", value = "Result" }, and perhaps those of unit and at',
    "decimal": '"." or ","',
    "seed": "a whole number, 0 or more",
    "range": "two numbers, the lowest and the highest, such as [0.5, 10]. Write decimals with a point; "
    "a step goes in step = …, and a list of choices in values = […]",
    "values": 'a list of numbers or of texts in quotes, such as [5, 10] or ["yes", "no"]. '
    "A parameter's may also be a sheet's name, such as \"ligands.csv\"",
    "goal": '"min", "max", or a target number without quotes',
    **dict.fromkeys(("guess", "final"), "a number, or a level in quotes"),
    "run_cost": "a list with one number for each of values, such as [1, 10]",
    "smiles": "a header in quotes, a SMILES for each level, or true where the values themselves are SMILES",
    "expect": "a formula in quotes or, from Python, a function of a DataFrame",
    "constants": "a range for each name, such as { k = [0.001, 0.1] }",
    "earlier": "a number, or a level in quotes",
    "convert": 'a factor, or [factor, offset], for each earlier unit, such as { h = 60, s = "1/60" }',
    "renamed": 'today\'s name for each earlier level, such as { "EtOH" = "ethanol" }',
    "cells": 'a number or text for each cell, such as { "<LOD" = 0 }',
    "rows": '"run" or "skip" for each row\'s label, such as { Max = "skip" }',
    "other_levels": 'a list of levels for each parameter, such as { solvent = ["water"] }',
}

# What other tools call our keys, or what people guess. The first that fits the section is offered.
_ALSO_CALLED = {
    "range": "bounds limits min max low high lower upper minimum maximum",
    "values": "levels choices options categories",
    "goal": "target objective direction maximize minimize maximise minimise",
    "max": "upper high limit maximum",
    "min": "lower low minimum",
    "step": "increment resolution precision integer",
    "noise": "sd std sigma error",
    "detection_limit": "lod",
    "possible": "range bounds",
    "columns": "alias aliases header",
    "run_cost": "cost costs",
    "rules": "constraints",
    "parameters": "inputs variables factors",
    "outcomes": "objectives outputs responses targets results",
}


def validate(model: type[Model], data: Mapping[str, Any], prefix: str, faults: Faults) -> Model | None:
    """The section as a model, or nothing if it has mistakes."""
    try:
        return model.model_validate(data, strict=True)
    except ValidationError as invalid:
        for error in invalid.errors():
            key = str(error["loc"][0])
            unknown = error["type"] == "extra_forbidden" and len(error["loc"]) == 1
            faults.add(prefix + key, _unknown(model, key) if unknown else _wrong_kind(model, key, data[key]))
        return None


def misplaced(key: str) -> str | None:
    """TOML puts a key into the section above it, which surprises everyone once."""
    if key in TopLevel.model_fields:
        return f"Move '{key}' to the top of the file, above the first [section]."
    return None


def _unknown(model: type[BaseModel], key: str) -> str:
    known = [name for name in model.model_fields if name != "name"]
    known += ["descriptors"] if "range" in known else ["at"] if "goal" in known else []
    if key == "at_unit" and "at" in known:
        return "It is the unit of a curve's places. Add at = […], or remove it."
    if advice := misplaced(key):
        return advice
    meant = next((name for name in known if key.lower() in _ALSO_CALLED.get(name, "").split()), key)
    return "There is no such key." + (did_you_mean(meant, known) or f" The keys here are {', '.join(known)}.")


def _wrong_kind(model: type[BaseModel], key: str, value: object) -> str:
    kind = model.model_fields[key].annotation
    if get_origin(kind) is Literal:
        choices = get_args(kind)
        return f"It must be one of {', '.join(map(repr, choices))}.{did_you_mean(str(value), choices)}"
    guess = did_you_mean(value[:3], ("min", "max")) if key == "goal" and isinstance(value, str) else ""
    return f"It must be {_TAKES[key]}.{guess}"
