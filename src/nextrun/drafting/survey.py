"""What each column of old data holds: numbers or words, which ones, and in what unit."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, islice

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.sheets.numbers import NumberColumn
from nextrun.sheets.numerals import is_number, parse_numeral
from nextrun.sheets.problems import Problem
from nextrun.sheets.tables import Table
from nextrun.sheets.units import is_unit, split_header
from nextrun.sheets.words import NOT_MEASURED, STATUS_WORDS, Cells, fold, per_cell, shown

FEW_LEVELS = 12
_BOUND = re.compile(r"[<>≤≥~≈#=]")
_DATE = re.compile(
    r"\d\d:\d\d:\d\d|\d{4}[-/.]\d\d?[-/.]\d\d?(\D.*)?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](\d\d|\d{4})\b.*"
)


@dataclass(eq=False)
class Observed:
    """One column, over all the sheets that have it."""

    header: str
    parts: list[tuple[Table, int | None]]  # its place in each table, if it is there
    other_headers: list[str] = field(default_factory=list)

    @cached_property
    def cells(self) -> Cells:
        return [cell for t, j in self.parts for cell in ([None] * len(t.rows) if j is None else t.columns[j])]

    @cached_property
    def texts(self) -> list[str]:
        return per_cell(self.cells, shown)

    @cached_property
    def sample(self) -> list[str]:
        """The first cells that hold anything."""
        return list(islice(filter(None, map(shown, self.cells)), 200))

    @cached_property
    def words(self) -> set[str]:
        """The words of the header's name, also out of snake_case and camelCase."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", self.stem)
        return set(re.findall(r"[^\W\d_]+|#", fold(spaced)))

    @cached_property
    def stem(self) -> str:
        stem, unit = split_header(self.header)
        return stem if unit and is_unit(unit) else self.header

    @cached_property
    def unit(self) -> str | None:
        in_header = split_header(self.header)[1]
        in_row = next((t.units[j] for t, j in self.parts if j is not None and j in t.units), None)
        unit = in_row or (in_header if in_header and is_unit(in_header) else None)
        if unit is None and len(set(self.sample)) > 1:
            typed = Counter(
                n.unit for n in map(parse_numeral, self.sample) if n and n.unit and is_unit(n.unit)
            )
            # 1a, 2a and 3a are compounds, not currents.
            unit = next(
                (unit for unit, _ in typed.most_common(1) if not re.fullmatch("[a-fA-F]", unit)), None
            )
        return None if unit == "-" else unit

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.texts))

    @cached_property
    def levels(self) -> list[str]:
        """The commonest spelling of each different text, in order of appearance."""
        usual = {fold(text): text for text, _ in reversed(self.counts.most_common())}
        return list(dict.fromkeys(usual[fold(text)] for text in self.counts))

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a cell is no number. One that reads two ways is taken at the smaller reading."""
        return np.concatenate(
            [np.full(len(t.rows), math.nan) if j is None else self._numbers(t, j) for t, j in self.parts]
        )

    @cached_property
    def unread(self) -> list[str]:
        """The different texts that are neither a number nor a word for having none."""
        texts = map(shown, compress(self.cells, np.isnan(self.numbers)))
        return [text for text in dict.fromkeys(texts) if fold(text) not in {*NOT_MEASURED, *STATUS_WORDS}]

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    @cached_property
    def numeric(self) -> bool:
        words = [text for text in self.unread if not _BOUND.match(text)]
        if not len(self.distinct) or not words:
            return bool(len(self.distinct))
        return bool(self.unit) or len(self.distinct) > max(FEW_LEVELS, 3 * len(words))

    @cached_property
    def dated(self) -> bool:
        return sum(bool(_DATE.fullmatch(text)) for text in self.sample) > 0.8 * len(self.sample)

    @cached_property
    def absent(self) -> Bools:
        if not self.numeric:
            return np.array([not text for text in self.texts], dtype=bool)
        absent, unread = np.isnan(self.numbers), set(self.unread)
        absent[absent] = [shown(cell) not in unread for cell in compress(self.cells, absent)]
        return absent

    @cached_property
    def codes(self) -> Floats:
        """Equal where the values are."""
        if self.numeric:
            return self.numbers
        return np.unique([fold(text) for text in self.texts], return_inverse=True)[1].astype(float)

    @property
    def variety(self) -> int:
        return len(self.distinct if self.numeric else self.levels)

    def _numbers(self, table: Table, j: int) -> Floats:
        column = NumberColumn(table, table.columns[j], self.header, self.unit, None, {})
        if (plain := column.at_once()) is not None:
            return plain

        def read(cell: object) -> float:
            value = column.value(cell)
            if not isinstance(value, Problem):
                return value
            numeral = parse_numeral(shown(cell)) if is_number(cell) else None
            return float(numeral.smallest) if numeral and numeral.two_ways else math.nan

        return np.array(per_cell(table.columns[j], read), dtype=float)
