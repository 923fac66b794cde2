"""What a worksheet says of its cells besides their values. Rows and columns count from 0."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from nextrun.sheets.cells import Cell, letters
from nextrun.sheets.units import is_unit

Place = tuple[int, int]
Positions = list[tuple[range, list[range]]]  # for each row in the file: its rows, and each cell's columns

PERCENT_FORMATS = dict.fromkeys((9, 10, 67, 68), "0%")  # those that Excel has built in, by their number
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]')  # in a number format: only printed
_NUMBER_AND_UNIT = re.compile(r"(?:General|[#0,.]*[#0]) ?([^\d#,.;][^;]*)")
_AGGREGATE = re.compile(r"\b(?:AVERAGE|SUM|MEDIAN|MIN|MAX|STDEV|VAR|COUNT|SUBTOTAL)[\w.]*\(([^()]*)\)")


@dataclass
class Markup:
    percent: list[Place] = field(default_factory=list)
    units: dict[Place, str] = field(default_factory=dict)  # shown after a text, as in our own headers
    number_units: dict[Place, str] = field(default_factory=dict)  # shown after a number, as by 0 "min"
    instead: dict[Place, Cell] = field(default_factory=dict)  # of what calamine reads there
    sums: dict[Place, str] = field(default_factory=dict)  # the formulas over their own column
    hidden: list[int] = field(default_factory=list)
    merged: list[tuple[Place, Place]] | None = None  # first and last cell; None where calamine knows them
    # calamine fills the rectangle around a sheet's cells, so a stray cell far away could take gigabytes.
    # Such a sheet is read from a copy of the workbook without the gaps, and its cells are then put back.
    positions: Positions = field(default_factory=list)
    copy: bytes = b""  # empty if the workbook that is open will do

    def add_format(self, place: Place, code: str) -> None:
        percent, unit, number_unit = format_meaning(code)
        if percent:
            self.percent.append(place)
        elif unit:
            self.units[place] = unit
        elif number_unit:
            self.number_units[place] = number_unit


@lru_cache(maxsize=1024)
def format_meaning(code: str) -> tuple[bool, str, str]:
    """Whether a number format shows percent, the unit that it puts after a text, and that after a number."""
    printed = _LITERAL.sub(r"\1\2", code)
    after_text, after_number = re.fullmatch(r"@ \((.+)\)", printed), _NUMBER_AND_UNIT.match(printed)
    number_unit = after_number[1].strip() if after_number else ""
    percent = "%" in _LITERAL.sub("", code)
    return percent, after_text[1] if after_text else "", number_unit if is_unit(number_unit) else ""


def sums_column(formula: str, j: int) -> bool:
    """True for =AVERAGE(C2:C9) in column C, but not for =MAX(C1:C4)+1, which counts the rows."""
    if not (arguments := _AGGREGATE.findall(formula)) or re.search(r"\+ ?\d+$", formula):
        return False
    own = re.compile(rf"\b{letters(j)}\$?\d+\]?[:,;]\W*{letters(j)}\$?\d|^10\d,.*\[")
    return any(map(own.search, arguments))
