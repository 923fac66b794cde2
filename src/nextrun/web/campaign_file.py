"""The campaign file as the browser may see and change it.

Whoever edits the file on disk may name any path or database. An edit from the browser may keep
those, but it cannot add a path outside the folder, move the storage, or bring a password to light.
"""

import re
from collections.abc import Iterator
from difflib import unified_diff
from hashlib import sha256
from itertools import count
from os.path import normpath
from pathlib import Path
from typing import Any

from nextrun.errors import Fault, NextrunError, Remedy, Wording
from nextrun.loader import parse_toml, table_source
from nextrun.loader.curves import names_sheet

_SECRET_LINES = re.compile(
    r"""^[ \t]*["']?storage["']?[ \t]*=[ \t]*(\"{3}|'{3})(?s:.*?)\1.*$"""  # a value over several lines
    # scheme://user:password@host, even if mistyped
    r"|^(?=.*(?:storage\W*=|postgres|(?<!http)(?<!https)://))(?>.*?:){2}.*@.*$"
    r"|^.*https?://[^\s/:@]*:[^\s/]*@.*$"
    r"|^.*(?:password|pwd)[ \t]*=.*$",
    re.MULTILINE | re.IGNORECASE,
)
_STAND_IN = "# Hidden line {}: it may hold a password. Leave it here; a text editor shows it."


class Stale(NextrunError):
    """The file is no longer the one that the edit began from."""

    def __init__(self, name: str, changes: str = "") -> None:
        cause = f"{name} is not as it was when you began, and was left alone."
        message = f"{cause} Copy your edit, and reload the page.{changes}"
        super().__init__(message, [Fault(cause, remedies=(Remedy("seen"),))])


def hide_secrets(text: str) -> str:
    numbers = count(1)
    return _SECRET_LINES.sub(lambda _: _STAND_IN.format(next(numbers)), text)


def version_of(text: str) -> str:
    """Changes with the file, so that a stale page cannot undo an edit. It tells nothing of a password."""
    return sha256(hide_secrets(text).encode()).hexdigest()[:16]


def check_seen(original: str, seen: str | None, version: str | None, name: str) -> None:
    """Refuse a save whose author began from another text than the one that it would replace."""
    now = hide_secrets(original)
    if seen is None and (version == version_of(original) or not (version or original.strip())):
        return
    if seen is not None and seen.splitlines() == now.splitlines():
        return
    differences = [] if seen is None else list(unified_diff(seen.splitlines(), now.splitlines(), n=0))[2:]
    changes = [f"\n{'You saw' if x[0] == '-' else 'It now has'}: {x[1:]}" for x in differences if x[0] != "@"]
    raise Stale(name, "".join(changes[:40]))


def accept_edit(edited: str, original: str, folder: Path, served: Path | None = None) -> str:
    """The text to save, with its hidden lines put back. Paths start in `folder`, and stay in `served`."""
    restored = edited
    for number, secret in enumerate(_SECRET_LINES.finditer(original), 1):
        restored = restored.replace(_STAND_IN.format(number), secret[0], 1)
    shown, document = parse_toml(edited, "the campaign file"), _parse(restored)
    if document is None or {**document, "storage": None} != {**shown, "storage": None}:
        raise NextrunError("A hidden line has been moved, or needs a change. Edit the file in a text editor.")
    before = _salvage(original)
    if [document.get("storage")] != ([old["storage"] for old in before if "storage" in old] or [None]):
        raise _refuse(
            "storage",
            "cannot be added, changed or removed here, because the runs would be left behind. "
            "Put the line back as it was; `nextrun copy` moves a campaign.",
        )
    known = written_paths(original)
    for name, table, key in path_keys(document):
        if table[key] not in known and not _is_inside(table[key], folder, served or folder):
            raise _refuse(name, "must name a file in the campaign's folder. Copy the file there.")
    return restored


def _refuse(key: str, reason: str) -> NextrunError:
    message = f"{key} {reason}"
    return NextrunError(message, [Fault(Wording(message, f"It {reason}"), key)])


def _parse(text: str) -> dict[str, Any] | None:
    try:
        return parse_toml(text, "")
    except NextrunError:
        return None


def _salvage(text: str) -> list[dict[str, Any]]:
    """The whole document or, from a broken file, each line that can still be read."""
    whole = _parse(text)
    return [whole] if whole is not None else [_parse(line) or {} for line in text.split("\n")]


def written_paths(text: str) -> list[str]:
    return [table[key] for document in _salvage(text) for _, table, key in path_keys(document)]


def path_keys(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each key that names a file: its whole name, its table, and its name in that."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from path_keys(value, f"{prefix}{key}.")
        elif isinstance(value, str) and (
            key in ("candidates", "descriptors", "values")
            or prefix == "related."
            or (key in ("at", "goal", "min", "max") and names_sheet(value))
        ):
            yield prefix + key, table, key


def _is_inside(written: str, folder: Path, served: Path) -> bool:
    folder, served = folder.resolve(), served.resolve()
    path = None if written.startswith("~") else table_source(written, folder)
    # By its spelling first: on Windows, merely resolving \\host\share would contact that host.
    return (
        isinstance(path, Path)
        and Path(normpath(path)).is_relative_to(served)
        and path.resolve().is_relative_to(served)
    )
