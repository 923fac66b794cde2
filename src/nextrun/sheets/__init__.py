"""Runs to and from people's files.

A source becomes grids of cells, a grid becomes a table, and a reader gives the table's columns under the
campaign's names. Files, DataFrames and dicts share the last step.
"""

from nextrun.sheets.cells import (
    NOT_MEASURED,
    STATUS_WORDS,
    fold,
    is_empty,
    per_cell,
    quoted,
    sample_key,
    shown,
)
from nextrun.sheets.grids import Upload, read_text
from nextrun.sheets.headers import Matcher, header_key, label_key
from nextrun.sheets.long import is_long, widen
from nextrun.sheets.numbers import meaning_of
from nextrun.sheets.numerals import is_number, parse_number, parse_numeral
from nextrun.sheets.proposals import long_layout, sample_header
from nextrun.sheets.results import Results, read_results
from nextrun.sheets.settings import read_descriptors, read_settings
from nextrun.sheets.table_search import TableSource, is_frame, read_tables
from nextrun.sheets.tables import Table
from nextrun.sheets.units import conversion, is_unit, same_unit, split_header
from nextrun.sheets.writing import (
    FORMATS,
    Columns,
    blank_sheet,
    format_of,
    table_bytes,
    table_text,
    write_bytes,
    write_table,
)

__all__ = [
    "FORMATS",
    "NOT_MEASURED",
    "STATUS_WORDS",
    "Columns",
    "Matcher",
    "Results",
    "Table",
    "TableSource",
    "Upload",
    "blank_sheet",
    "conversion",
    "fold",
    "format_of",
    "header_key",
    "is_empty",
    "is_frame",
    "is_long",
    "is_number",
    "is_unit",
    "label_key",
    "long_layout",
    "meaning_of",
    "parse_number",
    "parse_numeral",
    "per_cell",
    "quoted",
    "read_descriptors",
    "read_results",
    "read_settings",
    "read_tables",
    "read_text",
    "same_unit",
    "sample_header",
    "sample_key",
    "shown",
    "split_header",
    "table_bytes",
    "table_text",
    "widen",
    "write_bytes",
    "write_table",
]
