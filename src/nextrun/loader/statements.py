"""Where each key stands in the text of a campaign file. It ends at the first that is not valid TOML."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

KeyPath = tuple[str, ...]

KEY_PART = re.compile(r"""[A-Za-z0-9_-]+|"(?:[^"\\]|\\.)*"|'[^']*'""")
KEY = re.compile(
    rf"[ \t\[]*(?:{KEY_PART.pattern})(?:[ \t]*\.[ \t]*(?:{KEY_PART.pattern}))*(?:[ \t]*=[ \t]*)?"
)
_MAY_END_A_VALUE = re.compile(r"""[\]}]|\"{3}|'{3}""")


@dataclass(frozen=True)
class Statement:
    """A section's header, a key with its value, or a line with no more than a comment."""

    text: str  # whole lines
    line: int
    section: KeyPath  # the one that it stands in, or opens
    path: KeyPath  # empty for a comment

    @property
    def is_header(self) -> bool:
        return self.text.lstrip().startswith("[")

    def is_under(self, path: KeyPath) -> bool:
        return bool(self.path) and self.path[: len(path)] == path


def statements(text: str) -> Iterator[Statement]:
    section: KeyPath = ()
    lines: list[str] = []
    for number, line in enumerate(re.findall(r".*\n|.+", text), 1):
        lines.append(line)
        if (len(lines) > 1 and not _MAY_END_A_VALUE.search(line)) or _parsed("".join(lines)) is None:
            continue
        path: KeyPath = ()
        if key := KEY.match(lines[0]):
            path = tuple(name for part in KEY_PART.findall(key[0]) for name in tomllib.loads(f"{part} = 0"))
            section, path = (path, path) if key[0].lstrip().startswith("[") else (section, section + path)
        yield Statement("".join(lines), number + 1 - len(lines), section, path)
        lines = []


def key_lines(text: str) -> dict[str, int]:
    """The line of each key, named as a fault names it, and of each rule."""
    lines: dict[str, int] = {}
    for statement in statements(text):
        for length in range(1, len(statement.path) + 1):
            lines.setdefault(".".join(statement.path[:length]), statement.line)
        if statement.path == ("rules",):
            own = statement.text.split("\n")
            for i in range(len(own)):
                rules = (
                    _parsed("\n".join([*own[: i + 1], "]"])) or _parsed("\n".join(own[: i + 1])) or {}
                ).get("rules")
                for number in range(1, len(rules) + 1 if isinstance(rules, list) else 0):
                    lines.setdefault(f"rules.{number}", statement.line + i)
    return lines


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None
