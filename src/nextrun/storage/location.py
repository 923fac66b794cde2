"""Where a campaign's runs are kept: in memory, in a SQLite file, or on a PostgreSQL server."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from nextrun.errors import NextrunError
from nextrun.home_folder import with_home_folder

MEMORY = ":memory:"
HIDDEN = "***"
STORAGE_VARIABLE = "NEXTRUN_STORAGE"

_NOT_A_PATH = re.compile(r"[a-z][a-z0-9+]+:|.*(://|[^\\/]{2}:.*@|password\s*=)", re.IGNORECASE)
_PASSWORDS = re.compile(r"(://[^:/\s]*:)\S*(?=@)|(password\s*=\s*)[^&\s\"']+", re.IGNORECASE)
_EXPECTED = "Give the path of a file, or a URL such as postgresql://user:password@host:5432/database."


def hide_passwords(text: str) -> str:
    """The text with the password of each URL in it masked."""
    return _PASSWORDS.sub(lambda match: (match[1] or match[2]) + HIDDEN, text)


@dataclass(frozen=True)
class Location:
    """With neither a path nor a URL, it is memory. Printing it never shows a password."""

    path: Path | None = None
    url: URL | None = field(default=None, repr=False)
    schema: str | None = None  # lets campaigns share one PostgreSQL database

    @classmethod
    def parse(cls, storage: str | os.PathLike[str], folder: Path | None = None) -> Self:
        text = os.fspath(storage).strip() if isinstance(storage, str | os.PathLike) else ""
        if not text:
            raise NextrunError(f"The storage is empty or not text. {_EXPECTED}")
        if text == MEMORY:
            return cls()
        if not _NOT_A_PATH.match(text):
            return cls(path=(folder or Path.cwd()) / with_home_folder(text))
        url = _read_url(text)
        if url.drivername == "sqlite":
            return cls.parse(url.database or MEMORY, folder)
        if url.get_backend_name() not in ("postgresql", "postgres"):
            raise NextrunError(f"Runs are kept in SQLite or PostgreSQL, not '{url.drivername}'. {_EXPECTED}")
        schema = url.normalized_query.get("schema", (None,))[-1]
        if schema is not None and not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", schema):
            raise NextrunError("The storage URL's schema must be a plain lower-case word: ?schema=reactor_2.")
        return cls(url=url.difference_update_query(["schema"]).set(drivername="postgresql"), schema=schema)

    @property
    def in_memory(self) -> bool:
        return self.path is None and self.url is None

    def __str__(self) -> str:
        if self.url is None:
            return str(self.path or MEMORY)
        shown = self.url.set(query={"schema": self.schema} if self.schema else {})
        return shown.render_as_string(hide_password=True)

    def scrub(self, text: str) -> str:
        """A driver's message, without this location's password."""
        if self.url is not None:
            for password in filter(None, [self.url.password, *self.url.normalized_query.get("password", ())]):
                text = text.replace(password, HIDDEN)
        return text


def _read_url(text: str) -> URL:
    # The text is never echoed: in a mistyped URL there is no telling which part is the password.
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise NextrunError(f"The storage URL cannot be read. {_EXPECTED}") from None
    if url.drivername != "sqlite" and "@" in f"{url.host}{url.database}{''.join(url.query)}":
        raise NextrunError("The storage URL has an @ too many. In a password, write @ as %40.")
    return url
