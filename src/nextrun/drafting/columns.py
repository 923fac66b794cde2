"""What each column of old data holds: numbers or words, which ones, and in what unit."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.sheets import (
    NOT_MEASURED,
    STATUS_WORDS,
    Table,
    column_numbers,
    fold,
    is_number,
    is_unit,
    parse_numeral,
    per_cell,
    shown,
    split_header,
)
from nextrun.spec.readings import grade_meant, not_detected, split_sign

FEW_LEVELS = 12
_VERDICTS = (["no", "yes"], ["fail", "pass"])


def words_of(text: str) -> set[str]:
    """Also out of snake_case and camelCase."""
    return set(re.findall(r"[^\W\d_]+|#", fold(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text))))


def name_and_unit(header: str) -> tuple[str, str | None]:
    name, unit = split_header(header)
    return (name, unit) if unit and is_unit(unit) else (header, None)


@dataclass(eq=False)
class SheetColumn:
    """One column, over all the sheets in use."""

    header: str
    parts: list[tuple[Table, int | None]]  # its place in each table, if it is there
    decimal: str | None = None
    meanings: dict[str, float | str] = field(default_factory=dict)  # what the user says that cells stand for

    def __post_init__(self) -> None:
        self.name = name_and_unit(self.header)[0]
        self.words = words_of(self.name)
        self.places = [(table, j) for table, j in self.parts if j is not None]
        self.banner = words_of(" ".join(x for t, j in self.places for x in t.banners[j : j + 1]))

    @cached_property
    def texts(self) -> list[str]:
        texts = [
            x
            for t, j in self.parts
            for x in ([""] * len(t.rows) if j is None else per_cell(t.columns[j], shown))
        ]
        said = {fold(text): shown(meaning) for text, meaning in self.meanings.items()}
        return [said.get(fold(text), text) for text in texts] if said else texts

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.texts))

    @cached_property
    def levels(self) -> list[str]:
        """The commonest spelling of each different text, in order of appearance."""
        usual = {fold(text): text for text, _ in reversed(self.counts.most_common())}
        return list(dict.fromkeys(usual[fold(text)] for text in self.counts))

    @cached_property
    def unit(self) -> str | None:
        unit = next((t.units[j] for t, j in self.places if j in t.units), name_and_unit(self.header)[1])
        if unit is None and len(self.counts) > 1:
            typed = (n.unit for n in map(parse_numeral, list(self.counts)[:200]) if n and n.unit)
            # 1a, 2a and 3a are compounds, not currents.
            unit = next((u for u in typed if is_unit(u) and not re.fullmatch("[a-fA-F]", u)), None)
        return None if unit == "-" else unit

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a cell is no number."""
        numbers = np.concatenate(
            [
                np.full(len(t.rows), math.nan) if j is None else column_numbers(t, j, self.unit, self.decimal)
                for t, j in self.parts
            ]
        )
        for meaning in (meaning for meaning in self.meanings.values() if isinstance(meaning, float)):
            numbers[np.isnan(numbers) & (np.array(self.texts) == shown(meaning))] = meaning
        return numbers

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    @cached_property
    def unread(self) -> list[str]:
        """The different texts that are neither a number nor a word for having none."""
        texts = dict.fromkeys(self.texts[i] for i in np.flatnonzero(np.isnan(self.numbers)))
        return [text for text in texts if fold(text) not in NOT_MEASURED and fold(text) not in STATUS_WORDS]

    @cached_property
    def unmeasured(self) -> list[str]:
        """Those that are no reading of an outcome either, as a bound and n.d. are."""
        return [
            t
            for t in self.unread
            if not (not_detected(t) or (t != (rest := split_sign(t)[1]) and is_number(rest)))
        ]

    @cached_property
    def grades(self) -> list[str] | None:
        """From low to high, if it holds a test's verdicts."""
        used = [text for text in self.levels[:10] if fold(text) not in NOT_MEASURED]
        return next((pair for pair in _VERDICTS if used and all(grade_meant(t, pair) for t in used)), None)

    @cached_property
    def two_ways(self) -> list[str]:
        """Those, such as 1,250, that only lack a stated decimal mark."""
        return [
            text
            for text in self.unread[:200]
            if (n := parse_numeral(text)) and n.two_ways and not self.decimal
        ]

    @cached_property
    def numeric(self) -> bool:
        """A word such as rt may stand among numbers, but a level such as 8-1 makes them names."""
        odd = [text for text in self.unmeasured if text[0] not in "<>≤≥~≈#=" and text not in self.two_ways]
        enough = 3 * len(odd) if all(map(str.isalpha, odd)) else max(FEW_LEVELS, 3 * len(odd)) + 1
        return bool(len(self.distinct) or self.two_ways) and (bool(self.unit) or len(self.distinct) >= enough)

    @cached_property
    def absent(self) -> Bools:
        blank = {text for text in self.counts if self.numeric and fold(text) in NOT_MEASURED} | {""}
        return np.array([text in blank for text in self.texts])

    @cached_property
    def codes(self) -> Floats:
        """Equal where the values are."""
        return (
            self.numbers
            if self.numeric
            else np.unique(list(map(fold, self.texts)), return_inverse=True)[1] + 0.0
        )

    @property
    def variety(self) -> int:
        return len(self.distinct) + len(self.unread) if self.numeric else len(self.levels)
