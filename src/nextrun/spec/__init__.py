"""The campaign file: parameters, outcomes, rules and method."""

from nextrun.spec.model import (
    Column,
    CurveScore,
    Method,
    Outcome,
    OutcomeColumn,
    Parameter,
    Point,
    Spec,
    Value,
    reserved_names,
)

__all__ = [
    "Column",
    "CurveScore",
    "Method",
    "Outcome",
    "OutcomeColumn",
    "Parameter",
    "Point",
    "Spec",
    "Value",
    "reserved_names",
]
