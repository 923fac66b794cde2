"""Runs to and from people's files.

A source becomes grids of cells, a grid becomes a table, and a reader gives the table's columns under the
campaign's names. Files, DataFrames and dicts share the last step.
"""

from nextrun.sheets.grids import Upload, read_text
from nextrun.sheets.numerals import parse_number
from nextrun.sheets.results import Results, read_results
from nextrun.sheets.settings import read_descriptors, read_settings
from nextrun.sheets.sources import Source
from nextrun.sheets.units import same_unit
from nextrun.sheets.writing import (
    FORMATS,
    blank_sheet,
    format_of,
    table_bytes,
    table_text,
    write_bytes,
    write_table,
)

__all__ = [
    "FORMATS",
    "Results",
    "Source",
    "Upload",
    "blank_sheet",
    "format_of",
    "parse_number",
    "read_descriptors",
    "read_results",
    "read_settings",
    "read_text",
    "same_unit",
    "table_bytes",
    "table_text",
    "write_bytes",
    "write_table",
]
