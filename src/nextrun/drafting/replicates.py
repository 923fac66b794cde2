"""Columns side by side that hold repeated readings of one outcome, as Via1 to Via4 do."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nextrun.arrays import Floats
from nextrun.drafting import vocabulary
from nextrun.drafting.columns import SheetColumn, name_and_unit, words_of
from nextrun.sheets import header_key

_INDEX = re.compile(
    r"(?P<marker>(?<![a-z])(rep(licate|eat)?|trial|reading)[ _.#-]*)?"
    r"(?P<index>(?<!\d)\d\d?(?!\d)|(?<![a-z])[a-h](?![a-z]))",
    re.IGNORECASE,
)
_SIGNIFICANT = 0.005
_LEAST_CORRELATION = 0.4  # within rows: the intraclass correlation


@dataclass(frozen=True)
class Replicates:
    stem: str  # their header without its number, such as "Yield (%)"
    readings: tuple[SheetColumn, ...]
    marked: bool = False  # whether the headers say so, as "Yield rep 1" does
    mean: SheetColumn | None = None  # the sheet's own

    @property
    def columns(self) -> tuple[SheetColumn, ...]:
        return (*self.readings, self.mean) if self.mean else self.readings


def numbered_headers(columns: Sequence[SheetColumn]) -> Iterator[Replicates]:
    """Each set of columns whose headers differ only by 1, 2, 3 or by A, B, C."""
    families: dict[tuple[str, bool], dict[int, SheetColumn]] = defaultdict(dict)
    for column in columns:
        for found in _INDEX.finditer(column.header):
            stem = column.header[: found.start()].rstrip(" _.#-") + column.header[found.end() :]
            stem = " ".join(re.sub(r"\(\s*\)|\[\s*\]", "", stem).split()).strip(" _.#-")
            index = int(found["index"]) if found["index"].isdigit() else ord(found["index"].lower()) - 96
            families[stem or column.heading, bool(found["marker"])][index] = column
    for (stem, marked), family in families.items():
        if len(family) > 1 and min(family) <= 2 and max(family) - min(family) + 1 == len(family):
            yield Replicates(stem or "result", tuple(c for c in columns if c in family.values()), marked)


def find_replicates(columns: Sequence[SheetColumn], confirmed: Collection[str] = ()) -> list[Replicates]:
    """Numbered columns that say that they are replicates, agree as such, or have a `confirmed` stem."""
    found = list(_repeated_analytes(columns))
    plain = [column for column in columns if not column.analyte]
    for family in (*numbered_headers(plain), *_repeated_headers(plain)):
        free = [c for c in columns if c.numeric and not any(c in group.columns for group in found)]
        readings, said = family.readings, family.marked or family.stem in confirmed
        settings = (words_of(family.stem) | readings[0].banner) & (vocabulary.SET | vocabulary.SEQUENCES)
        measured = (
            readings[0].banner & vocabulary.RESULTS and not words_of(family.stem) & vocabulary.SEQUENCES
        )
        if not all(c in free or not c.counts for c in readings) or (settings and not (said or measured)):
            continue
        others = [c for c in free if c not in readings]
        mean = next((c for c in others if _is_mean(c, family)), None)
        # pandas numbers a repeated header from its second time on.
        bare = [c for c in others if c is not mean and header_key(c.header) == header_key(family.stem)]
        readings = (*bare[:1], *(c for c in readings if c.counts))
        if len(readings) > 1 and (said or mean or _agree(np.column_stack([c.numbers for c in readings]))):
            found.append(Replicates(family.stem, readings, family.marked, mean))
    return found


def _repeated_headers(columns: Sequence[SheetColumn]) -> Iterator[Replicates]:
    for header, count in Counter(column.header for column in columns).items():
        if count > 1:
            yield Replicates(header, tuple(column for column in columns if column.header == header))


def _repeated_analytes(columns: Sequence[SheetColumn]) -> Iterator[Replicates]:
    readings = defaultdict(list)
    for column in (column for column in columns if column.analyte):
        unit = name_and_unit(column.header)[1]
        readings[f"{column.analyte} ({unit})" if unit else str(column.analyte)].append(column)
    for stem, own in readings.items():
        if len(own) > 1 and own[0].numeric:
            yield Replicates(stem, tuple(own), marked=True)


def _is_mean(column: SheetColumn, family: Replicates) -> bool:
    table = np.ma.masked_invalid(np.column_stack([c.numbers for c in family.readings]))
    gaps = np.ma.masked_invalid(np.abs(table.mean(axis=1) - column.numbers))
    close = (gaps <= column.rounding + family.readings[0].rounding).compressed()
    named = column.words & vocabulary.MEANS or header_key(column.header) == header_key(family.stem)
    return bool(named and len(close) and close.mean() >= 0.8)


def _agree(table: Floats) -> bool:
    """By an analysis of variance: the rows differ by more than the scatter, and the columns do not."""
    from scipy.special import fdtrc

    table = table[:, np.isfinite(table).mean(axis=0) >= 0.5 * np.isfinite(table).mean(axis=0).max()]
    table = table[np.isfinite(table).all(axis=1)]
    rows, columns = table.shape
    if rows < 3 or columns < 2:
        return False
    by_row, by_column = table.mean(axis=1), table.mean(axis=0) - table.mean()
    freedom = (rows - 1) * (columns - 1)
    scatter = ((table - by_row[:, None] - by_column) ** 2).sum() / freedom
    if scatter <= 1e-12 * table.var():
        return False
    rows_ratio, columns_ratio = columns * by_row.var(ddof=1) / scatter, rows * by_column.var(ddof=1) / scatter
    offset = fdtrc(columns - 1, freedom, columns_ratio) < _SIGNIFICANT and np.ptp(by_column) ** 2 > scatter
    correlated = (rows_ratio - 1) / (rows_ratio + columns - 1) > _LEAST_CORRELATION
    return bool(correlated and fdtrc(rows - 1, freedom, rows_ratio) < _SIGNIFICANT and not offset)
