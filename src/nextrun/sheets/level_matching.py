"""Which level of a category a cell means, also after a spreadsheet took it for a number or a date."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from datetime import date, time, timedelta

from nextrun.sheets.cells import Cell, fold, plain, shown
from nextrun.sheets.numerals import parse_numeral
from nextrun.spec import Value

_MONTHS = {name: i for i, name in enumerate(re.findall("...", "janfebmaraprmayjunjulaugsepoctnovdec"), 1)}


class Levels:
    def __init__(self, levels: Iterable[str], renamed: Mapping[str, Value] | None = None) -> None:
        self._exact = {old: str(new) for old, new in (renamed or {}).items()}
        self._exact |= {level: level for level in levels}
        self._loose: dict[Hashable, set[str]] = defaultdict(set)

    def meant_by(self, cell: Cell) -> list[str]:
        """The levels that fit best: one, unless none does or several do equally."""
        text = shown(cell)
        if text in self._exact:
            return [self._exact[text]]
        if not self._loose:
            for spelling, level in self._exact.items():
                for key in (*_keys(spelling), *_date_keys(spelling)):
                    self._loose[key].add(level)
        for key in _keys(text):
            if key in self._loose:
                return sorted(self._loose[key])
        return sorted({level for key in _typed_as(cell) for level in self._loose.get(key, ())})


def _keys(text: str) -> Iterator[Hashable]:
    """Ever looser forms of a text."""
    yield "plain", plain(text)
    yield "folded", fold(text).replace(" ", "")
    if (numeral := parse_numeral(text)) and numeral.unit in (None, "%"):
        yield "number", numeral.smallest, numeral.unit
    if re.fullmatch(r"\d+(:\d+){1,2}", text):
        yield "seconds", sum(int(part) * 60 ** (2 - i) for i, part in enumerate(text.split(":")))


def _date_keys(text: str) -> Iterator[Hashable]:
    """Day and month are in no order, since that depends on the country."""
    if re.fullmatch(r"\d+([-/.]\d+){1,2}", plain(text)):
        yield "date", *sorted(int(part) % 100 for part in re.findall(r"\d+", text))


def _typed_as(cell: Cell) -> Iterator[Hashable]:
    """What may have been typed where a spreadsheet now has a date or a time: 8-1 becomes 1-Aug."""
    if isinstance(cell, date):
        yield "date", *sorted((cell.month, cell.day))
        yield "date", *sorted((cell.month, cell.day, cell.year % 100))
        if cell.day == 1:
            yield "date", *sorted((cell.month, cell.year % 100))
    elif isinstance(cell, time):
        yield "seconds", cell.hour * 3600 + cell.minute * 60 + cell.second
    elif isinstance(cell, timedelta):
        yield "seconds", round(cell.total_seconds())
    elif match := re.fullmatch(r"(\d+)[-. ]+([a-z]{3})|([a-z]{3})[-. ]+(\d+)", fold(shown(cell))):
        yield "date", *sorted((_MONTHS.get(match[2] or match[3], -1), int(match[1] or match[4])))
