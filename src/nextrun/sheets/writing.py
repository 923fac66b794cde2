"""Tables out, as CSV, TSV, xlsx or JSON."""

from __future__ import annotations

import csv
import io
import json
import os
import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import NDArray

from nextrun.errors import NextrunError
from nextrun.sheets.extras import plain_value
from nextrun.sheets.numerals import unmistakable
from nextrun.spec import Spec, Value

Columns: TypeAlias = "pd.DataFrame | dict[str, NDArray[Any]]"

FORMATS = ("csv", "tsv", "xlsx", "json")

# A spreadsheet would run these as formulas. The apostrophe that guards them is taken off in reading.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?$)'*[=+\-@\t\r].|'+[=+\-@\t\r]", re.DOTALL)


def blank_sheet(pending: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """The runs to be done, with empty columns for their results."""
    known = ["run", *(parameter.name for parameter in spec.parameters)]
    empty = [*(outcome.name for outcome in spec.asked), *spec.sheet.labels, "status", "note"]
    sheet = pending[known].reindex(columns=[*known, *empty])
    sheet.attrs = {"units": {c.name: c.unit for c in (*spec.parameters, *spec.entered) if c.unit}}
    return sheet


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    write_bytes(path, table_bytes(frame, format_of(path)))


def format_of(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FORMATS:
        raise NextrunError(f"Cannot write '{path}'. End its name in .csv, .tsv, .xlsx or .json.")
    return suffix


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    """Replaces the file whole, or leaves it as it was."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(4)}.tmp")
    try:
        with scratch.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        with suppress(OSError):
            scratch.unlink()
        raise NextrunError(
            f"Cannot write '{path}': {error.strerror}. Check the folder, and close the file if it is open."
        ) from error


def table_bytes(frame: pd.DataFrame, format: str) -> bytes:
    if format == "xlsx":
        return _workbook(frame)
    text = table_text(frame, format)
    # Excel needs the byte-order mark to read °C, and other programs are better off without it.
    return text.encode("utf-8" if text.isascii() or format == "json" else "utf-8-sig")


def table_text(table: Columns, format: str) -> str:
    headers, *rows = zip(*_columns(table), strict=True) if len(table.keys()) else [()]
    if format == "json":
        lines = (json.dumps(dict(zip(headers, row, strict=True)), ensure_ascii=False) for row in rows)
        return "[" + ",".join(f"\n  {line}" for line in lines) + "\n]\n"
    text = io.StringIO()
    writer = csv.writer(text, delimiter={"csv": ",", "tsv": "\t"}[format], lineterminator="\n")
    writer.writerows([_typed(cell) for cell in row] for row in (headers, *rows))
    return text.getvalue()


def _columns(table: Columns) -> list[list[Any]]:
    """Each under its header."""
    return [
        [str(name), *(cell if isinstance(cell, str) else plain_value(cell) for cell in column.tolist())]
        for name, column in table.items()
    ]


def _typed(value: Value | None) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value is None else unmistakable(value)


def _workbook(frame: pd.DataFrame) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(data, options) as book:
        sheet = book.add_worksheet("Runs")
        text = book.add_format({"num_format": "@"})
        for j, column in enumerate(_columns(frame)):
            # A header only shows its unit, so that programs still find the column under its name.
            unit = frame.attrs.get("units", {}).get(column[0], "").replace('"', '"\\""')
            bold = book.add_format(
                {"bold": True, "bottom": 1, "num_format": f'@" ({unit})"' if unit else "General"}
            )
            # The text format keeps a level such as 8-1 from becoming a date when it is typed again.
            textual = all(isinstance(cell, str) for cell in column) and len(column) > 1
            width = max(len(str(cell)) for cell in (f"{column[0]} ({unit})", *column[1:200]))
            sheet.set_column(j, j, min(max(width + 1, 10), 50), text if textual else None)
            for i, cell in enumerate(column):
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                write(i, j, cell, None if i else bold)
            if column[0] == "status":
                choices = {"validate": "list", "source": ["done", "failed", "cancelled"], "show_error": False}
                sheet.data_validation(1, j, len(column), j, choices)
        sheet.freeze_panes(1, 1)
    return data.getvalue()
