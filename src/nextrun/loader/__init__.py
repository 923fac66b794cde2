"""Reads a campaign file, or the same structure from Python, into a checked Spec."""

from nextrun.loader.build import load_spec, parse_spec

__all__ = ["load_spec", "parse_spec"]
