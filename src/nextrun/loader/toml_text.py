"""TOML as the standard parser reads it, with advice on the mistakes that people make."""

import math
import re
import tomllib
from typing import Any

from nextrun.constraints import COMMA_ADVICE, decimal_comma
from nextrun.errors import Fault, NextrunError

_LIST_OF_NUMBERS = re.compile(r"\bvalues[ \t]*=[ \t]*(\[[-+\d.,eE\s]*\])")
_OPEN_QUOTE = r"""(?:[^"'#]|"(?:[^"\\]|\\.)*"|'[^']*')*+["']"""

# The first pattern that is found in the complaint and its line gives the advice.
_ADVICE = (
    (r"^Cannot (overwrite|declare)|^Duplicate", "This name is given twice. Remove or rename one."),
    (
        r"^(Invalid (hex|escape)|Unescaped|Escaped)|\n.*\\\"",
        "Write / in a path, or put the text in single quotes.",
    ),
    (r"[=\[,]\s*[“”„‘’‚]|[“”]\s*($|[,=\]}])", 'Use straight quotes, "…", in place of curly ones.'),
    (r"[−–]\d", "Write a minus sign with the keyboard's hyphen: -20."),
    (r"[\u00a0\u202f\u2009\u200b\ufeff\x1a]", "The line has an invisible character. Type it again."),
    (r"=\s*(True|False|TRUE|FALSE)\b", "Write true and false in lower case."),
    (r"=\s*-?\d+,\d|\d,0\d", "Write numbers with a decimal point and nothing between thousands: 0.5, 1000."),
    (r"[=\[,]\s*-?\.\d|\d\.\s*([,\]}]|$)", "A decimal point needs a digit on each side: 0.5, 5.0."),
    (rf"^Illegal character|^Unterminated|\n{_OPEN_QUOTE}", "Look for a quote that is never closed."),
    (r"\{[^}]*$", "A { must be closed by a } on the same line."),
    (r",\s*\}", "Remove the comma before the }."),
    (r"=\s*\.\.\.", "Put the value in place of the three dots."),
    (r"^Expected '=' .*\n[^=]*:", "Write = in place of the colon."),
    (
        r"^(Expected '='|Invalid statement).*\n.*=",
        'A name with spaces, signs or accents goes in quotes: "feed °C" = …',
    ),
    (
        r"^Expected '='|^Invalid statement",
        "Each line is NAME = VALUE or a [section]. A comment starts with #.",
    ),
    (r"^Invalid value", 'Text goes in quotes, as in "max", and a list in square brackets.'),
    (r"^Unclosed", 'Look for a missing comma or bracket here or just above, and put units in unit = "…".'),
    (r"^Expected newline", "Write one key on each line, numbers without units, and text in quotes."),
)


def toml_loads(text: str) -> dict[str, Any]:
    """Every nan is the one object, so that lists which hold it can be compared."""
    return tomllib.loads(text, parse_float=lambda number: math.nan if "nan" in number else float(number))


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    lines = text.rstrip().split("\n")

    def error(line: int, message: str) -> NextrunError:
        written = lines[line - 1].strip()
        quoted = "" if re.search("storage|://|password", written, re.IGNORECASE) else f"\n    {written[:200]}"
        return NextrunError(f"In {origin}, line {line}: {message}{quoted}", [Fault(message, row=line)])

    try:
        document = toml_loads(text)
    except RecursionError:
        raise NextrunError(
            f"In {origin}, brackets are nested too deeply. A list holds numbers or text."
        ) from None
    except tomllib.TOMLDecodeError as failure:
        complaint, _, place = str(failure).partition(" (at ")
        found = re.match(r"line (\d+)", place)
        line = min(int(found[1]), len(lines)) if found else len(lines)
        if complaint == 'Expected "\'"':  # the parser has looked for the other quote to the end of the file
            line = max((n for n, each in enumerate(lines, 1) if re.match(_OPEN_QUOTE, each)), default=line)
        seen = f"{complaint}\n{lines[line - 1][:2000].partition(' #')[0]}"
        advice = next((advice for pattern, advice in _ADVICE if re.search(pattern, seen)), "")
        raise error(line, f"This is not valid TOML ({complaint}). {advice}".strip()) from None
    except ValueError:  # Python's own limit on the digits of an integer, which names no line
        line = 1 + max(range(len(lines)), key=lambda i: sum(map(str.isdigit, lines[i])))
        raise error(line, "A number is too large to compute with.") from None
    # [0,5, 1,25] is valid TOML, but its author may have meant two numbers.
    for numbers in _LIST_OF_NUMBERS.finditer(text):
        if (comma := decimal_comma(numbers[1])) is not None:
            line = text.count("\n", 0, numbers.start(1) + comma) + 1
            if not lines[line - 1].lstrip().startswith("#"):
                raise error(line, COMMA_ADVICE)
    return document
