"""Files as rows of cells, before anything is known of their meaning."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from nextrun.capacity import MAX_SHEET_BYTES, check_capacity
from nextrun.errors import NextrunError
from nextrun.sheets.words import Cell, Cells

# What Excel and Notepad save in. Others are left out: a lone °C or µL is too often mistaken for them.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac-roman", "cp1251", "cp1253", "cp1254", "cp932", "euc-kr", "gb18030"),
)
_DEPENDS_ON_CODE_PAGE = re.compile(r"[^\0-\x7f°µ\xa0]\w{0,20}")
_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_LINES = 40
_SAMPLE_CHARACTERS = 8_000
_SPARE_ROWS = 1_000  # for titles, headers and totals
_NOT_TABLE = re.compile(r"\Asep=.$|^```\w*$", re.MULTILINE)
_GUARDED = re.compile(r"'+[=+\-@\t\r]")


@dataclass(frozen=True)
class Upload:
    """A file that is not on disk."""

    name: str
    data: bytes


@dataclass(frozen=True)
class Grid:
    sheet: str  # empty for a text file
    rows: list[Cells]  # without the empty ones
    numbers: list[int]  # of those rows, as a spreadsheet counts them
    separator: str = ""
    doubt: str = ""  # for the user, where some of its letters could be others


def load(source: str | PathLike[str] | Upload) -> Upload:
    if isinstance(source, Upload):
        check_size(len(source.data), source.name)
        return source
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own fails on "~$runs.xlsx")
    try:
        check_size(path.stat().st_size, path.name)
        return Upload(path.name, path.read_bytes())
    except (FileNotFoundError, ValueError):  # the second: a name that no file can have
        raise NextrunError(f"There is no file '{path}'. Check its name and folder.") from None
    except OSError as error:
        raise NextrunError(f"Cannot read '{path}': {error.strerror}. Is it open elsewhere?") from error


def check_size(size: int, name: str) -> None:
    check_capacity(size, MAX_SHEET_BYTES, f"bytes in {name}", "Split it, or save only the table.")


def read_text(path: str | PathLike[str] | Upload, *, notes: list[str] | None = None) -> str:
    file = load(path)
    text, encoding = decoded(file)
    if notes is not None and (doubt := _doubt(file.name, text, encoding)):
        notes.append(doubt)
    return text


def decoded(file: Upload) -> tuple[str, str]:
    """The file's text with plain line ends, and the name of its encoding."""
    import chardet

    found = chardet.detect(file.data, max_bytes=max(len(file.data), 1), include_encodings=_ENCODINGS)
    encoding = found["encoding"] or "utf-8-sig"
    try:
        return io.TextIOWrapper(io.BytesIO(file.data), encoding).read(), encoding
    except UnicodeError:
        raise NextrunError(f"Cannot read {file.name} as text. Save it again as UTF-8.") from None


def _doubt(name: str, text: str, encoding: str) -> str:
    """A code page has no mark, and a few letters often fit several."""
    if encoding.lower().startswith(("ascii", "utf")) or not (found := _DEPENDS_ON_CODE_PAGE.search(text)):
        return ""
    line = text.count("\n", 0, found.start()) + 1
    word = re.split(r"\W", text[max(found.start() - 20, 0) : found.start()])[-1] + found[0]
    return (
        f"{name} does not say which alphabet it uses. It was read as {encoding}, which gives '{word}' "
        f"on line {line}. If that is wrong, save it as CSV UTF-8 or xlsx."
    )


def text_grid(name: str, text: str, encoding: str, limit: int) -> Grid:
    import clevercsv

    if re.match(r"\s*<(!doctype|html|table|\?xml)", text, re.IGNORECASE):
        raise NextrunError(f"{name} holds a web page or XML. Open it in a spreadsheet and save it as xlsx.")
    doubt, text = _doubt(name, text, encoding), _NOT_TABLE.sub("", text.replace("\0", ""))
    sample = "\n".join(text[:_SAMPLE_CHARACTERS].strip("\n").split("\n")[:_SAMPLE_LINES])
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    separator = (dialect and dialect.delimiter) or ","
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: Iterable[list[str]] = reader
    if "'" in text:
        rows = ([cell[1:] if _GUARDED.match(cell) else cell for cell in row] for row in reader)
    try:
        return replace(grid_of("", rows, limit), separator=separator, doubt=doubt)
    except csv.Error as error:
        raise NextrunError(
            f"Cannot read {name} at line {reader.line_num}: {error}. Look for a quotation mark that is "
            "not closed, on that line or above it."
        ) from error


def grid_of(sheet: str, rows: Iterable[list[Cell]], limit: int = sys.maxsize) -> Grid:
    """Rows far beyond the limit are only counted, so that refusing them takes no memory."""
    grid, count = Grid(sheet, [], []), 0
    for number, row in enumerate(rows, 1):
        for cell in row:
            if cell.strip() if isinstance(cell, str) else cell is not None:
                count += 1
                if count <= limit + _SPARE_ROWS:
                    grid.rows.append(tuple(row))  # tuples of plain values cost the garbage collector nothing
                    grid.numbers.append(number)
                break
    if count > len(grid.rows):
        check_rows(count - 1, limit)
    return grid


def check_rows(count: int, limit: int) -> None:
    check_capacity(count, limit, "rows", "Keep the rows that matter most.")
