"""Reads a campaign file, or the same structure from Python, into a checked Spec."""

from nextrun.loader.build import load_spec, parse_spec
from nextrun.loader.libraries import TABLE_SUFFIXES
from nextrun.loader.paths import table_source
from nextrun.loader.statements import key_lines
from nextrun.loader.toml_text import parse_toml

__all__ = [
    "TABLE_SUFFIXES",
    "key_lines",
    "load_spec",
    "parse_spec",
    "parse_toml",
    "table_source",
]
