"""Gathers the mistakes in a campaign file, so that one message can name them all."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from nextrun.errors import Fault, NextrunError

LISTED = 20


class Faults:
    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._found: dict[str, str] = {}
        self.unsound: set[str] = set()  # the parameters and outcomes that have a mistake

    def __len__(self) -> int:
        return len(self._found)

    def add(self, key: str, message: str) -> None:
        """Keeps only the first mistake of a key: the others often follow from it."""
        self._found.setdefault(key, message)

    def in_doubt(self, expression: object) -> bool:
        """Whether it may name one of those or a point of it, and so cannot be judged yet."""
        words = (rf"(?<!\w){re.escape(name)}(_-?\d+)?(?!\w)" for name in self.unsound)
        return any(re.search(word, str(expression)) for word in words)

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """Notes an error that is raised inside as a mistake of this key, and goes on."""
        try:
            yield
        except NextrunError as error:
            self.add(key, error.message)

    def raise_any(self) -> None:
        if not self._found:
            return
        lines = [f"{key}: {message}" for key, message in self._found.items()]
        if len(lines) == 1:
            text = f"In {self._origin}, {lines[0]}"
        else:
            rest = [f"… and {len(lines) - LISTED:,} more."] if len(lines) > LISTED else []
            text = "\n  ".join(
                [f"There are {len(lines):,} mistakes in {self._origin}:", *lines[:LISTED], *rest]
            )
        raise NextrunError(text, (Fault(message, key) for key, message in self._found.items()))
