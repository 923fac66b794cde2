"""What each column of old data holds: numbers or words, which ones, and in what unit."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.drafting.vocabulary import MEASURED, QUANTITIES
from nextrun.loader.molecules import has_rdkit, is_smiles, means_no_molecule
from nextrun.sheets import (
    NOT_MEASURED,
    STATUS_WORDS,
    Table,
    conversion,
    fold,
    is_number,
    is_unit,
    parse_numeral,
    per_cell,
    same_unit,
    shown,
    split_header,
)
from nextrun.sheets.numbers import NumberColumn
from nextrun.sheets.problems import Problem
from nextrun.spec.stored_reading import grade_meant, not_detected, split_sign

FEW_LEVELS = 12
ENOUGH_ROWS = 10  # in fewer, columns go together by chance
MOST_COMPARED = 40  # columns, beyond which there are too many ways to combine them
CHANCE = 0.001  # that a search finds a relation among unrelated columns
_SMILES = re.compile(
    r"(\[[^\[\]]+\]|Cl|Br|[BCNOPSFIbcnops])(\[[^\[\]]+\]|Cl|Br|[BCNOPSFIbcnops\d%()=#/\\.-])*"
)
_VERDICTS = (["no", "yes"], ["fail", "pass"])


def words_of(text: str) -> set[str]:
    """Also out of snake_case and camelCase."""
    return set(re.findall(r"[^\W\d_]+|#", fold(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text))))


def name_and_unit(header: str) -> tuple[str, str | None]:
    name, unit = split_header(header)
    return (name, unit) if unit and is_unit(unit) else (header, None)


def _header_unit(table: Table, j: int) -> str | None:
    return table.units.get(j) or name_and_unit(table.headers[j])[1]


@dataclass(eq=False)
class SheetColumn:
    """One column, over all the sheets in use."""

    header: str
    parts: list[tuple[Table, int | None]]  # its place in each table, if it is there
    decimal: str | None = None
    meanings: dict[str, float | str] = field(default_factory=dict)  # what the user says that cells stand for
    said_numeric: bool | None = None  # whether it holds numbers, if the user has said
    gaps_are_zero: bool = False  # in `numbers`, as for a part that was left out

    def __post_init__(self) -> None:
        self.name = name_and_unit(self.header)[0]
        self.words = words_of(self.name)
        self.places = [(table, j) for table, j in self.parts if j is not None]
        self.heading = " ".join(dict.fromkeys(x for t, j in self.places for x in t.banners[j : j + 1] if x))
        self.banner = words_of(self.heading)
        # From a long table: the analyte whose readings it has, or whether it is one of the other columns.
        self.analyte = next((t.analytes[j].name for t, j in self.places if j in t.analytes), None)
        self.gathered = any(j in t.gathered for t, j in self.places)

    @cached_property
    def typed(self) -> list[str]:
        return [
            x
            for t, j in self.parts
            for x in ([""] * len(t.rows) if j is None else per_cell(t.columns[j], shown))
        ]

    @cached_property
    def texts(self) -> list[str]:
        """With what the cells stand for."""
        said = {fold(text): shown(meaning) for text, meaning in self.meanings.items()}
        return [said.get(fold(text), text) for text in self.typed] if said else self.typed

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.texts))

    @cached_property
    def spelt(self) -> list[str]:
        """Each row's text in its commonest spelling."""
        usual = {self._level(text): text for text, _ in reversed(self.counts.most_common())}
        return per_cell(self.texts, lambda text: text and usual[self._level(text)])

    @cached_property
    def levels(self) -> list[str]:
        """In order of appearance."""
        return list(filter(None, dict.fromkeys(self.spelt)))

    def _level(self, text: str) -> str:
        """Capitals matter only in SMILES, where c1ccccc1 is benzene and C1CCCCC1 is cyclohexane."""
        return text if self.molecules and not means_no_molecule(text) else fold(text)

    @cached_property
    def molecules(self) -> bool:
        """Whether it holds SMILES. Short texts such as CO and NO count only under a header that says so."""
        texts = [text for text in self.counts if not means_no_molecule(text)]
        shaped = [text for text in texts if _SMILES.fullmatch(text)]
        telling = self.words & {"smiles", "smi"} or 2 * sum(len(text) > 4 for text in shaped) >= len(texts)
        return (
            bool(shaped and telling)
            and len(shaped) >= 0.75 * len(texts)
            and (not has_rdkit() or 2 * sum(map(is_smiles, shaped[:20])) > len(shaped[:20]))
        )

    @cached_property
    def unit(self) -> str | None:
        unit = next((t.units[j] for t, j in self.places if j in t.units), name_and_unit(self.header)[1])
        if unit is None and len(self.counts) > 1:
            typed = (n.unit for n in map(parse_numeral, list(self.counts)[:200]) if n and n.unit)
            # 1a, 2a and 3a are compounds, not currents.
            unit = next((u for u in typed if is_unit(u) and not re.fullmatch("[a-fA-F]", u)), None)
        return None if unit == "-" else unit

    @cached_property
    def convert(self) -> dict[str, tuple[float, float]]:
        """The factor and offset from each other common unit that a sheet or a cell has."""
        texts = (split_sign(text)[1] for text in self.counts if self.unit and not text[-1].isdigit())
        typed = (numeral.unit for numeral in map(parse_numeral, texts) if numeral)
        units = dict.fromkeys([*(_header_unit(table, j) for table, j in self.places), *typed])
        others = (unit for unit in units if unit and self.unit and not same_unit(unit, self.unit))
        return {unit: scale for unit in others if (scale := conversion(unit, self.unit or ""))}

    def _numbers_in(self, table: Table, j: int | None) -> Floats:
        if j is None:
            return np.full(len(table.rows), math.nan)
        cells, written_in = table.columns[j], _header_unit(table, j)
        values = NumberColumn(
            table, cells, self.header, self.unit, self.decimal, written_in, self.convert
        ).values()
        return np.array([math.nan if isinstance(value, Problem) else value for value in values], dtype=float)

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a cell is no number."""
        numbers = np.concatenate([self._numbers_in(table, j) for table, j in self.parts])
        typed = np.array(list(map(fold, self.typed)) if self.meanings else [])
        for text, meaning in self.meanings.items():
            numbers[typed == fold(text)] = math.nan if isinstance(meaning, str) else meaning
        return numbers

    def count_gaps_as_zero(self) -> None:
        self.numbers, self.gaps_are_zero = np.where(self.absent, 0, self.numbers), True
        self.distinct = np.unique(self.numbers[~np.isnan(self.numbers)])

    @cached_property
    def rounding(self) -> float:
        """Half of the last digit that its numbers show."""
        values = self.distinct
        digits = next((n for n in range(15) if np.allclose(values, values.round(n), 1e-12, 0)), 15)
        return 0.5 * 10.0**-digits

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    @cached_property
    def unread(self) -> list[str]:
        """The different texts that are neither a number nor a word for having none."""
        texts = dict.fromkeys(self.texts[i] for i in np.flatnonzero(np.isnan(self.numbers)))
        return [text for text in texts if fold(text) not in NOT_MEASURED]

    @cached_property
    def unmeasured(self) -> list[str]:
        """Those that are no reading of an outcome either, as a bound and "failed" are."""
        return [
            t
            for t in self.unread
            if STATUS_WORDS.get(fold(t), "done") == "done"
            and not (t != (rest := split_sign(t)[1]) and is_number(rest))
        ]

    @cached_property
    def odd(self) -> list[str]:
        """Those that no column of measurements would be expected to hold, as it may hold n.d."""
        return [text for text in self.unmeasured if not not_detected(text) and fold(text) not in STATUS_WORDS]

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
        if self.said_numeric is not None:
            return self.said_numeric
        odd = [text for text in self.odd if text[0] not in "<>≤≥~≈#=" and text not in self.two_ways]
        worded = all(is_number(text) or not re.search(r"\d", text) for text in odd)
        worded = worded or bool((self.distinct % 1).any() and len(self.distinct) >= 3 * len(odd))
        named = self.words & (QUANTITIES | MEASURED) or any(
            text and not isinstance(meaning, str) for text, meaning in self.meanings.items()
        )
        enough = max(FEW_LEVELS, 3 * len(odd)) + 1 if not worded else 0 if named else 3 * len(odd)
        return bool(len(self.distinct) or self.two_ways) and (bool(self.unit) or len(self.distinct) >= enough)

    @cached_property
    def absent(self) -> Bools:
        blank = {text for text in self.counts if self.numeric and fold(text) in NOT_MEASURED} | {""}
        return np.array([text in blank for text in self.texts])

    @cached_property
    def codes(self) -> Floats:
        """Equal where the values are."""
        return self.numbers if self.numeric else np.unique(self.spelt, return_inverse=True)[1] + 0.0

    @property
    def variety(self) -> int:
        return len(self.distinct) + len(self.unread) if self.numeric else len(self.levels)
