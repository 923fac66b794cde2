"""`~` in a path that a user typed."""

from os import PathLike
from pathlib import Path


def with_home_folder(typed: str | PathLike[str]) -> Path:
    """Only a whole `~` is the home folder. Windows would take `~day.csv` for a user's."""
    path = Path(typed)
    return path.expanduser() if path.parts[:1] == ("~",) else path
