"""Cuts a rule or formula into words, and shows the place of a mistake in it."""

import re
from collections.abc import Container
from typing import NamedTuple

from nextrun.errors import NextrunError

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<word>[^\W\d][\w\u0300-\u036f]*)
      | `(?P<name>[^`]+)`
      | (?P<text>'[^']*'|"[^"]*"|[‘‚][^‘’]*[‘’]|[“„][^“”]*[“”])
      | (?P<symbol>\*\*|[<>=!]=|<>|\S)""",
    re.VERBOSE,
)
_SPELLINGS = {
    "**": "^", "=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=",
    "×": "*", "·": "*", "÷": "/", "−": "-", "–": "-",
}  # fmt: skip
_KEYWORDS = ("and", "or", "not", "in")
_SHOWN = 45  # characters on each side of a mistake

COMMA_ADVICE = (
    "This comma reads two ways. Write decimals with a point, and a space after each comma of a list."
)


class Token(NamedTuple):
    kind: str  # number, word, name, text, end, or the keyword or symbol itself
    text: str
    start: int


def tokenize(source: str, names: Container[str]) -> list[Token]:
    """Keywords may be in capitals, unless that spelling is a name, as `In` is for indium."""
    tokens = []
    for match in _TOKEN.finditer(source):
        kind = str(match.lastgroup)
        text = match[kind]
        if kind == "symbol":
            kind = _SPELLINGS.get(text, text)
        elif kind == "text":
            text = text[1:-1]
        elif kind == "word" and text.lower() in _KEYWORDS and (text.islower() or text not in names):
            kind = text.lower()
        tokens.append(Token(kind, text, match.start()))
    return [*tokens, Token("end", "", len(source.rstrip()))]


def mistake(source: str, position: int, message: str) -> NextrunError:
    """An error that quotes the source, with a mark under the position."""
    start, end = max(0, position - _SHOWN), position + _SHOWN
    before = ("…" if start else "") + source[start:position]
    after = source[position:end] + ("…" if end < len(source) else "")
    line = re.sub(r"\s", " ", before + after)
    return NextrunError(f"{message}\n    {line}\n    {' ' * len(before)}^")


def decimal_comma(written: str) -> int | None:
    """Where a list of numbers such as `0,5, 1,5` has a comma that may be a decimal one."""
    match = re.search(r"(?<![\w.])\d+(,)\d+(?![\w.])", written)
    return match.start(1) if match and re.search(r", +[-\w]", written) else None
