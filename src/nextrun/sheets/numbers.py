"""A column of cells as numbers in the campaign's unit."""

import math
import re
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property

import numpy as np

from nextrun.arrays import Floats
from nextrun.sheets.numerals import (
    Numeral,
    any_two_ways,
    could_be_thousands,
    marks_shown,
    parse_numeral,
    texts_of,
)
from nextrun.sheets.problems import Problem, literal
from nextrun.sheets.tables import Table
from nextrun.sheets.units import is_percentage, is_unit, same_unit
from nextrun.sheets.words import NOT_MEASURED, Cell, Cells, Percent, Stated, Unusable, fold, per_cell, shown

_PLAIN_TYPES = {float, int, np.float64, Stated, type(None)}
_PLAIN_TEXT = {mark: re.compile(rf"[0-9{mark}eE+\-\n ]*") for mark in ".,"}
_FAR = 30  # about halfway, in ratio, between the two readings of 1,250


@dataclass
class NumberColumn:
    table: Table
    cells: Cells
    name: str
    unit: str | None  # the campaign's, or else the header's
    written_in: str | None  # the header's unit, for cells that have none of their own
    convert: dict[str, tuple[float, float]]
    decimal: str | None = None  # as the campaign file settles it
    largest: float = 0.0  # the size of value that is expected, where known

    def at_once(self) -> Floats | None:
        """All the values, if every cell is a plain number or is empty."""
        types = set(map(type, self.cells))
        cells = self.cells if types <= _PLAIN_TYPES else self._plain_texts() if types == {str} else None
        if cells is None or self._needs_converting(self.written_in):
            return None
        try:
            values = np.array(cells, dtype=float)
        except (ValueError, OverflowError):
            return None
        return None if np.isinf(values).any() else values

    def _plain_texts(self) -> list[str] | None:
        text = self._text
        mark = "," if "," in text else "."
        if not _PLAIN_TEXT[mark].fullmatch(text) or (any_two_ways(text) and not self._is_decimal(mark)):
            return None
        lines = text.replace(",", ".").split("\n")
        return [line or "nan" for line in lines] if len(lines) == len(self.cells) else None

    def value(self, cell: Cell) -> float | Problem:
        """NaN for a cell that says that there is no value."""
        if getattr(cell, "shape", None) == () and not isinstance(cell, np.floating):
            cell = cell.item()  # an array or a tensor that holds one number
        if isinstance(cell, Percent):
            return self._in_unit(Decimal(shown(cell)[:-1]), "%", cell)
        if isinstance(cell, date | time | timedelta) and shown(cell):
            return Problem(
                f"{shown(cell)} is a date or a time", "Format such cells as numbers and type them again."
            )
        if isinstance(cell, str):
            numeral = None if isinstance(cell, Unusable) else parse_numeral(cell)
            if numeral is not None:
                return self._from_numeral(numeral, cell)
        elif (
            isinstance(cell, int | float | Decimal | np.floating)
            and not isinstance(cell, bool)
            and shown(cell)
        ):
            return self._in_unit(Decimal(str(cell)), None, cell)
        return math.nan if fold(shown(cell)) in NOT_MEASURED else self._not_a_number(cell)

    def knows(self, unit: str) -> bool:
        return self.unit is None or any(same_unit(unit, known) for known in (self.unit, *self.convert))

    def other_unit(self, unit: str) -> Problem:
        return Problem(
            f"the unit is {unit}, but {self.name} is in {self.unit}",
            f"Convert the values, or give {self.name} the factor from {unit} to {self.unit} in the campaign "
            f"file: convert = {{ {literal(unit)} = FACTOR }}. If they are the same unit, that is 1.",
        )

    def _from_numeral(self, numeral: Numeral, cell: str) -> float | Problem:
        small = numeral.smallest
        mark = next(mark for mark, reading in numeral.readings.items() if reading == small)
        if not numeral.two_ways or self._is_decimal(mark):
            return self._in_unit(small, numeral.unit, cell)
        large = max(numeral.readings.values(), key=abs)
        proved = len(self._marks) == 1 and not 0 < _FAR * self._usual < abs(large)
        if self.decimal or proved:
            return self._in_unit(large, numeral.unit, cell)
        return Problem(
            f"'{shown(cell)}' reads two ways, as {small} or as {large}",
            'Say which is the decimal mark under [sheet] in the campaign file: decimal = "." or ",".',
        )

    def _is_decimal(self, mark: str) -> bool:
        """Whether this mark is surely the decimal one in a cell such as 1.250 or 1,250."""
        if mark == self.decimal or self._marks == {mark}:
            return True
        if mark == "," or self.table.separator == ";" or "," in self._own_marks or self._marks == {","}:
            return False
        # Programs write points, and nextrun is one of them, whatever the lab's own habit.
        from_a_program = self.table.separator == "," or not self.table.file
        return not self._round_thousands or (from_a_program and not self.decimal)

    @property
    def _marks(self) -> set[str]:
        return self._own_marks or self.table.decimal_marks

    @cached_property
    def _text(self) -> str:
        return texts_of(self.cells)

    @cached_property
    def _own_marks(self) -> set[str]:
        return marks_shown([self._text])

    @cached_property
    def _round_thousands(self) -> bool:
        return could_be_thousands(self._text)

    @cached_property
    def _usual(self) -> float:
        """The largest size among the cells that read one way."""
        numerals = filter(None, (parse_numeral(shown(cell)) for cell in self.cells))
        sizes = (abs(float(n.smallest)) for n in numerals if not n.two_ways)
        return max(self.largest, *sizes, 0.0)

    @cached_property
    def _has_percent_cells(self) -> bool:
        return is_percentage(self.unit or "") and Percent in map(type, self.cells)

    def _needs_converting(self, unit: str | None) -> bool:
        return bool(unit and self.unit and not same_unit(unit, self.unit))

    def _in_unit(self, number: Decimal, typed: str | None, cell: Cell) -> float | Problem:
        if not math.isfinite(number):
            return self._not_a_number(cell)
        if self._has_percent_cells and not (typed or isinstance(cell, Stated)) and 0 < abs(number) <= 1:
            return Problem(
                f"{shown(cell)} stands among percent cells, and may be {number}% or {float(number * 100):g}%",
                "Give every cell of the column the percent format.",
            )
        unit = typed or self.written_in
        if typed == "%" and self.unit and same_unit(self.unit, "fraction"):
            return float(number / 100)
        if typed == "%" and is_percentage(self.unit or ""):
            return float(number)
        if typed and not (self.unit and self.knows(typed)):
            return self._unexpected_unit(typed, cell)
        for old, (factor, offset) in self.convert.items() if self._needs_converting(unit) else ():
            if same_unit(old, unit or ""):
                return float(f"{float(number) * factor + offset:.15g}")
        return float(number)

    def _unexpected_unit(self, typed: str, cell: Cell) -> Problem:
        if not is_unit(typed):
            return self._not_a_number(cell)
        if self.unit:
            return self.other_unit(typed)
        fraction = ' to read 85% as 85, or unit = "fraction" to read it as 0.85' if typed == "%" else ""
        return Problem(
            f"the cell is in {typed}, but {self.name} has no unit",
            f'In the campaign file, give {self.name} unit = "{typed}"{fraction}.',
        )

    def _not_a_number(self, cell: Cell) -> Problem:
        text = shown(cell)[:60]
        if isinstance(cell, Unusable) and text.startswith("="):
            return Problem(
                "the formula has not been calculated",
                "Open the workbook in a spreadsheet program, recalculate it and save it.",
            )
        return Problem(
            f"'{text}' is not a number",
            "Correct such cells, or say what they stand for under [sheet] in the campaign file: "
            f"cells = {{ {literal(text)} = {literal(meaning_of(text))} }}. "
            'Give a number, "" for not measured, or "failed" for a failed run.',
        )


def column_numbers(table: Table, j: int, unit: str | None = None, decimal: str | None = None) -> Floats:
    """The numbers of a column in this unit, and NaN for each cell that recording would not take as one."""
    column = NumberColumn(table, table.columns[j], table.headers[j], unit, None, {}, decimal)
    if (plain := column.at_once()) is not None:
        return plain
    return np.array([math.nan if isinstance(v, Problem) else v for v in per_cell(column.cells, column.value)])


def meaning_of(text: str) -> float | str:
    """A meaning to offer for a cell that is no number: 90 for ≥90%, and otherwise not measured."""
    bound = re.fullmatch(r"[<>≤≥~≈]=? ?(-?\d+(\.\d+)?) ?%?", text)
    return "" if bound is None else float(bound[1]) if bound[2] else int(bound[1])
