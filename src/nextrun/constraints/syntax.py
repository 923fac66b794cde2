"""Respells a rule or formula as Python, for `ast.parse`, and shows the place of a mistake in it.

Each name, number and level is respelt as `_`, and looked up again by its place. So a name may be a
keyword of Python, a number keeps its decimal digits, and none of the user's text reaches the parser.
"""

import ast
import re
from bisect import bisect_right
from collections.abc import Container
from typing import NamedTuple

from nextrun.capacity import MAX_RULE_CHARACTERS, MAX_RULE_DEPTH, check_capacity
from nextrun.errors import NextrunError

_WORD = r"[^\W\d][\w\u0300-\u036f]*"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?: (?P<word>{_WORD}) | `(?P<name>[^`]+)` ) (?: \. (?P<property>{_WORD}|`[^`]+`) )?
      | (?P<text>'[^']*'|"[^"]*"|[‘‚][^‘’]*[‘’]|[“„][^“”]*[“”])
      | (?P<symbol>\*\*|[<>=!]=|<>|\S)""",
    re.VERBOSE,
)
_OPERANDS = ("number", "word", "name", "text")
_KEYWORDS = ("and", "or", "not", "in")
_SYMBOLS = {symbol: symbol for symbol in (*"+-*/<>()[],", "**", "<=", ">=", "==", "!=")} | {
    "^": "**", "=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=",
    "×": "*", "·": "*", "÷": "/", "−": "-", "–": "-",
}  # fmt: skip
_HINTS = {
    ",": "Write decimals with a point, as in 0.5, and give each rule its own quotes.",
    "±": "It goes at the end of a rule, before a plain number, as in a + b == 100 ± 0.2.",
    "&": "Write 'and'.",
    "|": "Write 'or', or abs(…) for a size.",
    "!": "Write 'not'.",
    "<": "Write <= for 'at most'.",
    ">": "Write >= for 'at least'.",
    **dict.fromkeys("([", "Is it closed? Square brackets are only for a list, after 'in'."),
    **dict.fromkeys("%°", "Write numbers without their units."),
    **dict.fromkeys("'\"`", "This quote is never closed."),
}
_SHOWN = 45  # characters on each side of a mistake
_TERMS_IN_A_ROW = 100

TOO_DEEP = f"This is nested deeper than the limit of {MAX_RULE_DEPTH}. Write it more simply."
NO_OPERATOR = "An operator such as *, or a comma, is missing here. Write numbers without their units."
COMMA_ADVICE = (
    "This comma reads two ways. Write decimals with a point, and a space after each comma of a list."
)


class Token(NamedTuple):
    kind: str  # one of _OPERANDS, "unknown", or the keyword or symbol in Python's spelling
    text: str
    start: int
    property: str = ""  # what follows a name and a point, as in ligand.price


class SourceText:
    def __init__(self, text: str, names: Container[str]) -> None:
        check_capacity(len(text), MAX_RULE_CHARACTERS, "characters", "Shorten it, or split it.")
        self.text, self.tokens = text, [_token(match, names) for match in _TOKEN.finditer(text)]
        self._offsets: list[int] = []  # of each token, in the Python

    def parse(self) -> ast.expr:
        python = self._respelt()
        try:
            return ast.parse(python, mode="eval").body
        except SyntaxError as error:
            if error.offset and error.offset < len(python):
                raise self.unexpected(self._at(error.offset - 1)) from None
            raise self.mistake(len(self.text), "It ends where a name or a number should follow.") from None

    def token(self, node: ast.expr, shift: int = 0) -> Token:
        """The node's first token, or one that is `shift` further on."""
        return self._at(node.col_offset, shift)

    def after(self, node: ast.expr) -> Token:
        """The operator, comma or bracket that follows the node, and any round brackets that hold it."""
        last = self._at((node.end_col_offset or 0) - 1)
        return next((t for t in self.tokens if t.start > last.start and t.kind != ")"), last)

    def check_commas(self, items: list[ast.expr]) -> None:
        first, last = self.token(items[0]), self._at((items[-1].end_col_offset or 0) - 1)
        if (comma := decimal_comma(self.text[first.start : last.start + len(last.text)])) is not None:
            raise self.mistake(first.start + comma, COMMA_ADVICE)

    def unexpected(self, token: Token) -> NextrunError:
        message = f"Found '{token.text}' where it cannot be read. {_HINTS.get(token.text, '')}"
        return self.mistake(token.start, message.strip())

    def mistake(self, place: int | ast.expr, message: str) -> NextrunError:
        """An error that quotes the text, with a mark under the place."""
        position = place if isinstance(place, int) else self.token(place).start
        start, end = max(0, position - _SHOWN), position + _SHOWN
        before = ("…" if start else "") + self.text[start:position]
        after = self.text[position:end] + ("…" if end < len(self.text) else "")
        line = re.sub(r"\s", " ", before + after)
        return NextrunError(f"{message}\n    {line}\n    {' ' * len(before)}^")

    def _at(self, offset: int, shift: int = 0) -> Token:
        return self.tokens[bisect_right(self._offsets, offset) - 1 + shift]

    def _respelt(self) -> str:
        python, depth, terms, after_operand = "", 0, 0, False
        for token in self.tokens:
            operand = token.kind in _OPERANDS
            depth += (token.kind in ("(", "[")) - (token.kind in (")", "]"))
            if token.kind == "unknown":
                raise self.unexpected(token)
            if operand and after_operand:
                raise self.mistake(token.start, NO_OPERATOR)
            if depth > MAX_RULE_DEPTH:
                raise self.mistake(token.start, TOO_DEEP)
            self._offsets.append(len(python))
            if after_operand and token.kind in ("+", "-") and (terms := terms + 1) % _TERMS_IN_A_ROW == 0:
                python += "|"  # Python nests a sum as deep as it is long, so a long one is cut into pieces
            python += "_ " if operand else f"{token.kind} "
            after_operand = operand or token.kind in (")", "]")
        if depth > 0:
            raise self.mistake(len(self.text), "It ends where ')' or ']' should follow.")
        return python


def _token(match: re.Match[str], names: Container[str]) -> Token:
    """Keywords may be in capitals, unless that spelling is a name, as `In` is for indium."""
    if match["property"]:
        return Token("name", match["word"] or match["name"], match.start(), match["property"].strip("`"))
    kind = str(match.lastgroup)
    text = match[kind]
    if kind == "symbol":
        kind = _SYMBOLS.get(text, "unknown")
    elif kind == "text":
        text = text[1:-1]
    elif kind == "word" and text.lower() in _KEYWORDS and (text.islower() or text not in names):
        kind = text.lower()
    return Token(kind, text, match.start())


def properties_named(text: str) -> set[tuple[str, str]]:
    """Each name that has a property after it, with that property."""
    tokens = (_token(match, ()) for match in _TOKEN.finditer(text[:MAX_RULE_CHARACTERS]))
    return {(token.text, token.property) for token in tokens if token.property}


def decimal_comma(written: str) -> int | None:
    """Where a list of numbers such as `0,5, 1,5` has a comma that may be a decimal one."""
    match = re.search(r"(?<![\w.])\d+(,)\d+(?![\w.])", written)
    return match.start(1) if match and re.search(r", +[-\w]", written) else None
