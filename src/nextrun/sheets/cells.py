"""Text as people type it, and the words that mean something in a cell."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")
Cell = Any  # whatever a workbook, a CSV file or the user's own Python puts in a table
Cells = Sequence[Cell]

NOT_MEASURED = frozenset(
    ("", "-", "--", "---", "?", "n/a", "n.a", "na", "nan", "null", "#n/a", "not measured", "missing", "tbd")
)
STATUS_WORDS = {
    word: status
    for status, words in {
        "done": ("done", "ok", "success", "successful", "succeeded", "complete", "completed", "finished"),
        "failed": ("failed", "fail", "failure", "run failed", "unsuccessful", "crashed"),
        "cancelled": ("cancelled", "canceled", "cancel", "skipped", "skip"),
        "pending": ("pending", "planned", "running", "in progress", "to do", "todo"),
    }.items()
    for word in words
}

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\u00ad\u200b\ufeff]")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))


class Percent(float):
    """A number that its workbook shows as a percentage: Percent(0.85) is shown as 85%."""


class Stated(float):
    """A number that the campaign file puts in place of a cell."""


class Unusable(str):
    """A cell that has no value, such as #DIV/0!."""


class TextWithUnit(str):
    """A text that its workbook shows with a unit after it."""

    unit: str

    def __new__(cls, text: str, unit: str) -> "TextWithUnit":
        heading = super().__new__(cls, text)
        heading.unit = unit
        return heading


def letters(j: int) -> str:
    return (letters(j // 26 - 1) if j >= 26 else "") + chr(ord("A") + j % 26)


def scalar(cell: Cell) -> Cell:
    """The plain value in a NumPy number or a tensor of one. A float32 of 0.3 is 0.3, not 0.30000001."""
    if getattr(cell, "shape", None) != ():
        return cell
    value = cell.item()
    if isinstance(value, float) and (width := getattr(cell, "itemsize", 8)) < 8:
        return float(str(np.dtype(f"f{width}").type(value)))
    return float(value) if isinstance(value, np.floating) else value


def tidy(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip()


def plain(text: str) -> str:
    """One spelling for texts that look alike."""
    text = tidy(text)
    return " ".join(
        (text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_DASHES)).split()
    )


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """One spelling for texts that mean the same."""
    return plain(text).casefold().rstrip(".!")


def sample_key(name: str) -> str:
    """One spelling for a sample's name, also after a spreadsheet has made 7 of 007. Empty for no name."""
    key = plain(name).casefold()
    return "" if key in NOT_MEASURED else (key.lstrip("0") or "0") if key.isdigit() else key


def is_empty(cell: Cell) -> bool:
    if isinstance(cell, str):
        return not tidy(cell)
    if isinstance(cell, int | float):
        return cell != cell
    return cell is None or (pd.api.types.is_scalar(cell) and bool(pd.isna(cell)))


def shown(cell: Cell) -> str:
    """The cell as text, much as a spreadsheet shows it."""
    if isinstance(cell, str):
        return str(tidy(cell))
    if is_empty(cell):
        return ""
    if isinstance(cell, Percent):
        return f"{cell * 100:.15g}%"
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if type(cell) is int:
        return str(Decimal(cell))  # an int of thousands of digits refuses to be printed
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return cell.isoformat() if isinstance(cell, date | time) else tidy(str(cell))


def quoted(names: Iterable[str], most: int = 30) -> str:
    listed = [f"'{name}'" for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def per_cell(cells: Cells, read: Callable[[Cell], T]) -> list[T]:
    """Reads each different text once."""
    texts = {cell: read(cell) for cell in {cell for cell in cells if type(cell) is str or cell is None}}
    return [texts[cell] if type(cell) is str or cell is None else read(cell) for cell in cells]
