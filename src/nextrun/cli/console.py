"""Messages for the person at the terminal. All of them go to standard error, as plain text."""

import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
# The library's remedies name an option in both its forms, as in "--correct (correct=True)".
_PYTHON_TWIN = re.compile(r"(--([a-z]+)) \(\2=True\)")


def printable(text: str) -> str:
    """The text without the characters that would steer a terminal."""
    return _CONTROLS.sub(" ", text)


def say(*lines: str) -> None:
    sys.stdout.flush()  # keeps the order where both streams go to one file
    for line in lines:
        print(printable(_PYTHON_TWIN.sub(r"\1", line)), file=sys.stderr)


def advise(purpose: str, *words: object) -> None:
    """Say what to do next, with a command to paste."""
    say(next_step(purpose, *words))


def next_step(purpose: str, *words: object) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"{purpose}:\n  {join([*_program(), *map(str, words)])}"


def _program() -> list[str]:
    """How to start nextrun from this shell, where its environment may not be activated."""
    if shutil.which("nextrun"):
        return ["nextrun"]
    return [sys.argv[0]] if Path(sys.argv[0]).stem == "nextrun" else [sys.executable, "-m", "nextrun"]


class _SayOnce(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self._said:
            self._said.add(message)
            say(message)


@contextmanager
def library_warnings() -> Iterator[None]:
    """Show each of the library's warnings, once: a loop would repeat them at every run."""
    logger, handler = logging.getLogger("nextrun"), _SayOnce()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
