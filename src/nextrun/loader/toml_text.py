"""TOML as people type it: in Notepad, in a word processor, or with decimal commas."""

import re
import tomllib
from typing import Any

from nextrun.errors import Fault, NextrunError
from nextrun.spec.tokens import COMMA_ADVICE, decimal_comma

# Strings and comments are matched too, so that what is inside them is left alone.
_PIECE = re.compile(
    r'''(?P<key>\b(?:candidates|descriptors|storage)[ \t]*=[ \t]*)"(?P<path>[^"\n]*\\[^"\n]*)"
      | """[\s\S]*?""" | \'\'\'[\s\S]*?\'\'\' | "(?:\\.|[^"\\\n])*" | '[^'\n]*' | \#.*
      | [“”„](?P<double>[^“”"\n]*)[“”"] | [‘’‚](?P<single>[^‘’'\n]*)[‘’']
      | (?P<numbers>\[[-+\d.,eE\s]*\])
      | (?P<sign>[−–\u00a0\u202f\u2009\u200b\ufeff]|(?<==[ ])(?:True|False|TRUE|FALSE)\b)''',
    re.VERBOSE,
)
_SIGNS = {"−": "-", "–": "-", "\u200b": "", "\ufeff": ""}
_ESCAPE = re.compile(r"\\\\|\\u[0-9a-fA-F]{4}")

# The first pattern that is found in the complaint and its line gives the advice.
_ADVICE = (
    (r"^Cannot (overwrite|declare)|^Duplicate", "This name is given twice. Remove or rename one."),
    (r"\\", "Write / in a path, or put the text in single quotes."),
    (r"=\s*-?\d+,\d|\d,0\d", "Write numbers with a decimal point and nothing between thousands: 0.5, 1000."),
    (r"[=\[,]\s*-?\.\d|\d\.\s*([,\]}]|$)", "A decimal point needs a digit on each side: 0.5, 5.0."),
    (r"[“”„‘’]", 'Use straight quotes: "…".'),
    (r"\{[^}]*$", "A { must be closed by a } on the same line."),
    (r",\s*\}", "Remove the comma before the }."),
    (r"^Expected '=' .*\n[^=]*:", "Write = in place of the colon."),
    (
        r"^(Expected '='|Invalid statement).*\n.*=",
        'A name with spaces, signs or accents goes in quotes: "feed °C" = …',
    ),
    (
        r"^Expected '='|^Invalid statement",
        "Each line is NAME = VALUE or a [section]. A comment starts with #.",
    ),
    (
        r"^Invalid value",
        'Text goes in quotes, as in "max", a list in square brackets, and true in lower case.',
    ),
    (r"^Unclosed", 'Look for a missing comma or bracket here or just above, and put units in unit = "…".'),
    (r"^Illegal character|^Unterminated", "Look for a quote that is never closed."),
    (r"^Expected newline", "Write one key on each line, numbers without units, and text in quotes."),
)


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    text = re.sub(r"\r+\n|\r", "\n", text).rstrip("\x1a")

    def error(line: int, message: str) -> NextrunError:
        written = text.split("\n")[line - 1].strip()
        quoted = "" if re.search("storage|://|password", written, re.IGNORECASE) else f"\n    {written[:200]}"
        return NextrunError(f"In {origin}, line {line}: {message}{quoted}", [Fault(message, row=line)])

    def mended(piece: re.Match[str]) -> str:
        if piece["numbers"] and (comma := decimal_comma(piece[0])) is not None:
            raise error(text.count("\n", 0, piece.start() + comma) + 1, COMMA_ADVICE)
        return _as_meant(piece)

    try:
        return tomllib.loads(_PIECE.sub(mended, text))
    except RecursionError:
        raise NextrunError(
            f"In {origin}, brackets are nested too deeply. A list holds numbers or text."
        ) from None
    except ValueError as failure:
        complaint, _, place = str(failure).partition(" (at ")
        lines = text.rstrip().split("\n")
        found = re.match(r"line (\d+)", place)
        line = min(int(found[1]), len(lines)) if found else len(lines)
        seen = f"{complaint}\n{lines[line - 1][:2000].partition(' #')[0]}"
        advice = next((advice for pattern, advice in _ADVICE if re.search(pattern, seen)), "")
        raise error(line, f"This is not valid TOML ({complaint}). {advice}".strip()) from None


def _as_meant(piece: re.Match[str]) -> str:
    if piece["path"] and "\\" in _ESCAPE.sub("", piece["path"]):
        # TOML would read the \n of C:\new as a line break.
        return piece["key"] + '"' + piece["path"].replace("\\", "\\\\") + '"'
    if piece["double"] is not None:
        return f'"{piece["double"]}"'
    if piece["single"] is not None:
        return f"'{piece['single']}'"
    if sign := piece["sign"]:
        return sign.lower() if sign.isalpha() else _SIGNS.get(sign, " ")
    return piece[0]
