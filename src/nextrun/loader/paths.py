"""The files that a campaign file points to."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd

from nextrun.errors import NextrunError
from nextrun.sheets import TableSource


def check_path(written: str) -> None:
    """In double quotes, TOML reads the \\n of C:\\new as a line break."""
    if not written.strip() or any(character < " " for character in written):
        raise NextrunError("This is not a file's name. Write / in a path, or put it in single quotes.")


def table_source(table: Any, folder: Path) -> TableSource:
    """A path is relative to the campaign file, and may have been written on Windows."""
    if isinstance(table, str | PathLike):
        check_path(fspath(table))
        return folder / fspath(table).replace("\\", "/")
    if isinstance(table, pd.DataFrame | Sequence):
        return table
    raise NextrunError("It must be a file's name in quotes or, from Python, a DataFrame or a list of dicts.")
