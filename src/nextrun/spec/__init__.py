"""The campaign file: parameters, outcomes, rules and method."""

from nextrun.spec.model import Column, Method, Outcome, Parameter, Part, Spec, Value, reserved_names

__all__ = ["Column", "Method", "Outcome", "Parameter", "Part", "Spec", "Value", "reserved_names"]
