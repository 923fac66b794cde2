"""A column of cells as numbers in the campaign's unit."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property

import numpy as np

from nextrun.arrays import Floats
from nextrun.errors import Remedy, Wording
from nextrun.sheets.cells import (
    NOT_MEASURED,
    Cell,
    Cells,
    Percent,
    Stated,
    Unusable,
    fold,
    per_cell,
    scalar,
    shown,
)
from nextrun.sheets.numerals import OTHER_MARK, TWO_WAYS, Numeral, marks_shown, parse_numeral, texts_of
from nextrun.sheets.problems import ON_THE_FORM, Problem, literal
from nextrun.sheets.tables import Table
from nextrun.sheets.units import is_percentage, is_unit, same_unit
from nextrun.spec.scales import converted
from nextrun.spec.stored_reading import as_reading, not_detected, split_sign

_PLAIN_TYPES = {float, int, np.float64, Stated, type(None)}
_PLAIN_TEXT = {mark: re.compile(rf"[0-9{mark}eE+\-\n ]*") for mark in ".,"}


@dataclass
class NumberColumn:
    """Reads cells as numbers or bounds in one unit. A cell that cannot be read gives a Problem."""

    table: Table
    cells: Cells
    name: str
    unit: str | None = None  # the campaign's, or else the header's
    decimal: str | None = None  # as the campaign file states it
    written_in: str | None = None  # the header's unit, for cells that have none of their own
    convert: dict[str, tuple[float, float]] = field(default_factory=dict)
    optional: bool = False  # whether a run may be without a value
    takes_bounds: bool = False
    detection_limit: float | None = None

    def values(self) -> Floats | list[float | str | Problem]:
        """The `value` of each cell: as an array if all are plain numbers or empty, and otherwise a list."""
        types = set(map(type, self.cells))
        cells = self.cells if types <= _PLAIN_TYPES else self._plain_texts() if types == {str} else None
        if cells is not None and not self._conversion(self.written_in):
            with suppress(ValueError, OverflowError):
                if not np.isinf(values := np.array(cells, dtype=float)).any():
                    return values
        return per_cell(self.cells, self.value)

    def values_in(self, units: Sequence[str]) -> list[float | str | Problem]:
        """The `value` of each cell, given its own unit. One with none is a Problem if others convert."""
        readers = {unit: replace(self, written_in=unit or None) for unit in set(units)}
        problems = {unit: self.other_unit(unit) for unit in readers if unit and not self.knows(unit)}
        if any(map(self._conversion, readers)):
            problems[""] = Problem("the result has no unit, and others are converted", "Give it its unit.")
        values = [readers[unit].value(cell) for unit, cell in zip(units, self.cells, strict=True)]
        return [
            value if isinstance(value, Problem) or value != value else problems.get(unit, value)
            for unit, value in zip(units, values, strict=True)
        ]

    def _plain_texts(self) -> list[str] | None:
        text = self._text
        mark = "," if "," in text else "."
        if not _PLAIN_TEXT[mark].fullmatch(text) or (TWO_WAYS.search(text) and self._decimal(mark) != mark):
            return None
        lines = text.replace(",", ".").split("\n")
        return [line or "nan" for line in lines] if len(lines) == len(self.cells) else None

    def value(self, cell: Cell) -> float | str | Problem:
        """The cell's number, NaN if it says that there is none, or text such as <0.1 for a bound."""
        cell = scalar(cell)
        if isinstance(cell, Percent):
            return self._in_unit(Decimal(shown(cell)[:-1]), "%", cell)
        if isinstance(cell, date | time | timedelta) and shown(cell):
            remedy = "Format such cells as numbers and type them again."
            return Problem(f"{shown(cell)} is a date or a time", remedy)
        if isinstance(cell, str):
            side, rest = split_sign(shown(cell)) if self.takes_bounds else (0, cell)
            if numeral := parse_numeral(rest):
                return self._from_numeral(numeral, cell, side)
            if self.takes_bounds and not_detected(shown(cell)):
                return self._undetected(shown(cell))
        if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool) and shown(cell):
            return self._in_unit(Decimal(str(cell) if isinstance(cell, float) else cell), None, cell)
        return math.nan if fold(shown(cell)) in NOT_MEASURED else self._not_a_number(cell)

    def knows(self, unit: str) -> bool:
        return self.unit is None or same_unit(unit, self.unit) or bool(self._conversion(unit))

    def other_unit(self, unit: str) -> Problem:
        return Problem(
            f"the unit is {unit}, but {self.name} is in {self.unit}",
            f"Convert the values, or give {self.name} the factor from {unit} to {self.unit} in the "
            + Wording(
                f"campaign file: convert = {{ {literal(unit)} = FACTOR }}.", "plan, under “Other units”."
            )
            + " If they are the same unit, that is 1.",
            (Remedy("convert", unit),),
        )

    def _undetected(self, text: str) -> str | float | Problem:
        if self.detection_limit is not None:
            return as_reading(-1, self.detection_limit)
        remedy = (
            "In the campaign file, give the outcome detection_limit = NUMBER. If it means not determined, "
        )
        remedy += f'add under [sheet]: cells.{literal(self.name)}.{literal(text)} = "".'
        remedy = Wording(
            remedy, f"Give it one in the plan. If it means not determined, say so {ON_THE_FORM}."
        )
        return Problem(
            f"'{text}' says that nothing was detected, but {self.name} has no detection limit", remedy
        )

    def _from_numeral(self, numeral: Numeral, cell: str, side: int) -> float | str | Problem:
        readings = numeral.readings
        mark = min(readings, key=lambda mark: abs(readings[mark]))
        if decimal := self._decimal(mark) if numeral.two_ways else mark:
            return self._in_unit(readings[decimal], numeral.unit, cell, side)
        remedy = 'Say which is the decimal mark under [sheet] in the campaign file: decimal = "." or ",".'
        remedy = Wording(remedy, f"Say which is the decimal mark {ON_THE_FORM}.")
        if self.decimal:
            stated = Wording(
                f'The campaign file has decimal = "{self.decimal}"', "The plan states a decimal mark"
            )
            remedy = stated + ", but this column is written with the other mark. Make them agree."
        cause = f"'{shown(cell)}' reads two ways, as {readings[mark]} or as {readings[OTHER_MARK[mark]]}"
        return Problem(cause, remedy)

    def _decimal(self, mark: str) -> str | None:
        """The decimal mark for the cells that read two ways and hold `mark`, or None if it is in doubt."""
        table, own = self.table, self._marks
        if self.decimal:
            return None if own == {mark} != {self.decimal} else self.decimal
        if own:
            return mark if own == {mark} else OTHER_MARK[mark] if self._grouping == {mark} - own else None
        # Other columns can confirm or question a decimal mark. They never make a thousand of a one.
        if mark == "." and table.separator in (",", None):  # as programs write
            return None if table.separator and table.decimal_marks == {","} else mark
        return mark if table.decimal_marks == {mark} else None

    @cached_property
    def _text(self) -> str:
        return texts_of(self.cells)

    @cached_property
    def _marks(self) -> set[str]:
        return marks_shown([self._text])

    @cached_property
    def _grouping(self) -> set[str] | None:
        """The marks that the column shows to separate thousands, as in 2,345.5 and 1,000,000."""
        return set(re.findall(r"\d([.,])\d{3}[.,]\d", self._text)) or None

    @cached_property
    def _has_percent_cells(self) -> bool:
        return is_percentage(self.unit or "") and Percent in map(type, self.cells)

    def _conversion(self, unit: str | None) -> tuple[float, float] | None:
        if not (unit and self.unit) or same_unit(unit, self.unit):
            return None
        return next((line for old, line in self.convert.items() if same_unit(old, unit)), None)

    def _in_unit(
        self, number: Decimal, typed: str | None, cell: Cell, side: int = 0
    ) -> float | str | Problem:
        if not math.isfinite(number):
            return self._not_a_number(cell)
        if self._has_percent_cells and not (typed or isinstance(cell, Stated)) and 0 < abs(number) <= 1:
            return Problem(
                f"{shown(cell)} stands among percent cells, and may be {number}% or {float(number * 100):g}%",
                "Give every cell of the column the percent format.",
            )
        if typed == "%" and is_percentage(self.unit or ""):
            return as_reading(side, float(number))
        if typed == "%" and self.unit and same_unit(self.unit, "fraction"):
            return as_reading(side, float(number / 100))
        if typed and not (self.unit and self.knows(typed)):
            return self._unexpected_unit(typed, cell)
        line = self._conversion(typed or self.written_in)
        return converted(side, float(number), line) if line else as_reading(side, float(number))

    def _unexpected_unit(self, typed: str, cell: Cell) -> Problem:
        if not is_unit(typed):
            return self._not_a_number(cell)
        if self.unit:
            return self.other_unit(typed)
        fraction = ' to read 85% as 85, or unit = "fraction" to read it as 0.85' if typed == "%" else ""
        remedy = f'In the campaign file, give {self.name} unit = "{typed}"{fraction}.'
        remedy = Wording(remedy, f"In the plan, give {self.name} the unit {typed}.")
        return Problem(f"the cell is in {typed}, but {self.name} has no unit", remedy)

    def _not_a_number(self, cell: Cell) -> Problem:
        text = shown(cell)[:60]
        if isinstance(cell, Unusable) and text.startswith("="):
            remedy = (
                "Open the workbook in a spreadsheet, turn on automatic calculation, recalculate and save."
            )
            return Problem("the formula has not been calculated", remedy)
        meaning = literal(meaning_of(text)) if self.optional or meaning_of(text) != "" else "NUMBER"
        remedy = "Correct such cells, or say what they stand for under [sheet] in the campaign file: "
        remedy += f"cells.{literal(self.name)}.{literal(text)} = {meaning}."
        remedy += (
            ' Give a number, a bound such as "<0.1", "" for not measured, or "failed" for a failed run.'
            if self.optional
            else ""
        )
        on_page = f"Correct such cells, or say what they stand for {ON_THE_FORM}."
        return Problem(f"'{text}' is not a number", Wording(remedy, on_page))


def meaning_of(text: str) -> float | str:
    """A meaning to offer for a cell that is no number: 90 for ~90%, and otherwise not measured."""
    bound = re.fullmatch(r"[<>≤≥~≈]=? ?(-?\d+(\.\d+)?) ?%?", text)
    return "" if bound is None else float(bound[1]) if bound[2] else int(bound[1])
