"""Numbers written as text: decimal points and commas, thousands marks, and a unit typed beside them."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from nextrun.errors import NextrunError
from nextrun.sheets.cells import Cell, Cells, Percent, is_empty, scalar, shown, tidy
from nextrun.sheets.units import is_unit
from nextrun.wording import text_of

# Compatibility normalization would turn 10² into 102, so only these look-alikes are replaced.
_TYPED = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | dict.fromkeys("\u00a0\u2009\u202f\u3000'’", " ")
)
_NUMERAL = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥]?) ?(?P<digits>[.,]?\d(?:[\d.,]| (?=\d{3}\b))*)"
    r"(?P<exponent>[eE][-+]?\d{1,3})? ?(?P<unit>[^\d\s.,+-].*)?",
    re.ASCII,
)
OTHER_MARK = {".": ",", ",": "."}
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}([ {other}])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?")
    for mark, other in OTHER_MARK.items()
}
TWO_WAYS = re.compile(r"^[^\w\n.,]*[1-9]\d{0,2}[.,]\d{3}(?![\d.,]|[eE][-+]?\d)", re.MULTILINE)
_ONE_WAY = {
    mark: re.compile(
        rf"^[^\w\n.,]*(?:\d*[{mark}](?:\d\d?|\d{{4,}})|(?:0?|\d{{4,}})[{mark}]\d+"
        rf"|\d{{1,3}}(?:[{other}\u00a0\u202f' ]\d{{3}})+[{mark}]\d+|\d{{1,3}}(?:[{other}]\d{{3}}){{2,}})"
        r"(?:[eE][-+]?\d+)? ?%?$",
        re.MULTILINE,
    )
    for mark, other in OTHER_MARK.items()
}


class Numeral(NamedTuple):
    readings: dict[str, Decimal]  # by the decimal mark under which it reads so
    unit: str | None

    @property
    def smallest(self) -> Decimal:
        """The reading in which a lone point or comma is the decimal mark."""
        return min(self.readings.values(), key=abs)

    @property
    def two_ways(self) -> bool:
        return len(set(self.readings.values())) > 1


def parse_numeral(text: str) -> Numeral | None:
    match = _NUMERAL.fullmatch(tidy(text).translate(_TYPED).strip())
    if not match:
        return None
    sign, currency, digits, exponent, unit = match.groups("")
    readings = {
        mark: Decimal(sign + re.sub(f"[ {other}]", "", digits).replace(mark, ".") + exponent)
        for mark, other in OTHER_MARK.items()
        if _DIGITS[mark].fullmatch(digits) and not (exponent and other in digits)
    }
    return Numeral(readings, currency + unit or None) if readings else None


def is_number(cell: Cell) -> bool:
    if isinstance(cell, str):
        numeral = parse_numeral(cell)
        return numeral is not None and (numeral.unit is None or is_unit(numeral.unit))
    return isinstance(cell, int | float) and not isinstance(cell, bool) and not is_empty(cell)


def parse_number(text: str) -> float:
    """A number typed by itself, with a decimal point or a decimal comma."""
    numeral = parse_numeral(text)
    if numeral is None or numeral.unit or math.isinf(numeral.smallest):
        raise NextrunError(f"'{text}' is not a number. Type one such as 12.5, with no unit.")
    if numeral.two_ways and "," in text:
        raise NextrunError(
            f"'{text}' reads two ways. Type {numeral.readings[',']} or {numeral.readings['.']}."
        )
    return float(numeral.smallest)


def texts_of(cells: Cells) -> str:
    """The text cells, one a line, so that a whole column can be searched at once."""
    return "\n".join([cell for cell in cells if isinstance(cell, str)])


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some number in these columns proves, as 0,5 does and 1,250 does not."""
    return {
        mark
        for text in texts
        for mark, other in OTHER_MARK.items()
        if (mark in text or re.search(rf"[{other}]\d{{3}}[{other}]", text)) and _ONE_WAY[mark].search(text)
    }


def unmistakable(number: Cell) -> str:
    """As text that reads one way under any decimal mark: 1.2340 is no thousand."""
    text = shown(number) if isinstance(number, Percent) else text_of(scalar(number))
    return re.sub(r"(?=%?$)", "0", text, count=1) if TWO_WAYS.match(text) else text
