"""Which header means which of the campaign's columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from nextrun.sheets.cells import fold
from nextrun.sheets.units import is_unit, same_unit, split_header
from nextrun.spec import Column, Point

_NOT_A_MEASUREMENT = re.compile(
    r"(?<![a-z])(std?|st?dev|s\.?d|sem|rsd|cv|err(or)?|var(iance)?|uncertainty|sigma|predicted|pred|prediction"
    r"|expected|target|goal|limit|margin|sheet|earlier)(?![a-z])|±"
)

_PLACE = re.compile(r"((?<![^\W_])[-−])?\d+([.,]\d+)?")


@lru_cache(maxsize=16_384)
def header_key(text: str) -> str:
    """A key that is equal for headers that differ only in case, spaces or punctuation. y_1.5 is not y_15."""
    parts = re.split(r"(?<=\d)[.,_](?=\d)", fold(text))
    return ".".join(re.sub(r"[\s_.,:*/()\[\]{}-]+", "", part) for part in parts)


def label_key(text: str) -> str:
    """A `header_key` without the ending that sets an extra column apart from one of nextrun's own."""
    return header_key(text.removesuffix(" (earlier)").removesuffix(" (sheet)"))


def names_of(column: Column) -> tuple[str, ...]:
    return (column.name, *column.columns, *column.was)


def unit_of(column: Column) -> str | None:
    """The stated unit, or else the one in a name such as 'yield (%)'."""
    in_name = split_header(column.name)[1]
    return column.unit or (in_name if in_name and is_unit(in_name) else None)


def header_unit(header: str, column: Column) -> str | None:
    """The unit that a matched header gives. Words in brackets that belong to the name are none."""
    unit, in_name = split_header(header)[1], split_header(column.name)[1]
    if unit and isinstance(column, Point) and column.place in (p for _, p, _ in places_in(unit)):
        return None  # as in 'released (4 h)'
    if not unit or (header_key(header) == header_key(column.name) and same_unit(unit, in_name or unit)):
        return None
    return unit if is_unit(unit) or header_key(header) not in map(header_key, names_of(column)) else None


def places_in(text: str) -> Iterator[tuple[str, float, str]]:
    """Each number in the text, between the text before and the text after."""
    for found in _PLACE.finditer(text):
        yield text[: found.start()], float(found[0].replace(",", ".").replace("−", "-")), text[found.end() :]


def names_curve(text: str, point: Point) -> bool:
    """Whether the text, perhaps with a unit after it, is a name of the point's whole curve."""
    name, unit = split_header(text)
    key = header_key(name if unit and is_unit(unit) else text)
    return key in point.headings - {"", "at"}


def alias_for(column: Column, header: str) -> str:
    """What to list under `columns` for this header. That of a curve has {} for the place."""
    place = column.place if isinstance(column, Point) else None
    return next((f"{before}{{}}{after}" for before, own, after in places_in(header) if own == place), header)


def _heads_point(point: Point, before: str, after: str) -> bool:
    """Whether a header with this text around the point's place means it, as 'Released at 4 h' does."""
    if header_key(before + after) in point.headings:
        return True
    unit, _, rest = after.strip(" _)]").partition(" ")
    fits = same_unit(unit, point.at_unit) if point.at_unit else is_unit(unit)
    return fits and header_key(before + rest) in point.headings


class Matcher:
    """Finds the campaign's columns among headers, whatever their case, punctuation or unit."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.named = {column.name: column for column in columns}
        self._by_key: dict[str, list[Column]] = defaultdict(list)
        self._by_place: dict[float, list[Point]] = defaultdict(list)

    def match(self, headers: Sequence[str]) -> dict[str, list[int]]:
        """For each column found, the headers that fit it best: several only where they fit equally."""
        offers = sorted(
            {(rank, j, c.name) for j, text in enumerate(headers) if text for rank, c in self._fits(text)}
        )
        found: dict[str, list[int]] = {}
        column_rank: dict[str, int] = {}
        header_rank: dict[int, int] = {}
        for rank, j, name in offers:
            if column_rank.get(name, rank) == rank == header_rank.get(j, rank):
                column_rank[name] = header_rank[j] = rank
                found.setdefault(name, []).append(j)
        return found

    def _fits(self, header: str) -> Iterator[tuple[int, Column]]:
        """The columns that the header may mean, each with a rank: the lower, the closer."""
        if header in self.named:
            yield 0, self.named[header]
            return
        if not self._by_key:
            self._index()
        stem, unit = split_header(header)
        whole = self._by_key.get(header_key(header), [])
        for column in whole:
            yield (1 if header in names_of(column) else 2), column
        if unit and not _NOT_A_MEASUREMENT.search(fold(unit)):
            for column in self._by_key.get(header_key(stem), []):
                if column not in whole:
                    yield (2 if same_unit(unit, unit_of(column) or "") else 3 if is_unit(unit) else 4), column
        measured = unit and not _NOT_A_MEASUREMENT.search(fold(unit))
        for text in ([header, stem] if measured else [header]) if self._by_place and not whole else ():
            for before, place, after in places_in(text):
                yield from ((2, p) for p in self._by_place.get(place, []) if _heads_point(p, before, after))

    def _index(self) -> None:
        for column in self.columns:
            if isinstance(column, Point):
                self._by_place[column.place].append(column)
            keys = set()
            for name in names_of(column):
                stem, unit = split_header(name)
                keys |= {name, stem if unit and is_unit(unit) else name, f"{name} {column.unit or ''}"}
            for key in set(map(header_key, keys)) - {""}:
                self._by_key[key].append(column)


def resembles(header: str, column: Column, *, loosely: bool) -> bool:
    """Whether the header looks like a misspelling or, loosely, a shorter or longer form of the name."""
    if _NOT_A_MEASUREMENT.search(fold(header)):
        return False
    stem = split_header(header)[0]
    key = header_key(stem)
    for name in (header_key(split_header(name)[0]) for name in names_of(column)):
        if re.findall(r"\d+", key) != re.findall(r"\d+", name):
            continue  # x1 is not a misspelt x11
        if SequenceMatcher(None, key, name).ratio() >= (0.7 if loosely else 0.8):
            return True
        if len(key) > 2 and name.startswith(key):
            return True
        if loosely and name in re.split(r"[\W_]+", fold(stem)):
            return True
    return False
