"""Rows under a header that are no runs: units, types, totals and remarks."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from nextrun.sheets.cells import NOT_MEASURED, STATUS_WORDS, Cell, Cells, TextWithUnit, fold, is_empty, shown
from nextrun.sheets.numerals import is_number, parse_numeral
from nextrun.sheets.units import is_unit
from nextrun.spec.stored_reading import not_detected

_NEARBY = 20  # rows that show what a column usually holds
_TYPES = """type data metadata input output float double int integer number numeric str string text
categorical category continuous discrete parameter factor objective response outcome"""
_TYPE_WORDS = frozenset(_TYPES.split())
_NO_UNITS = NOT_MEASURED | _TYPE_WORDS | {"unit", "units"}
_SUMMARY = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|mean|averages?|avg|median|st(?:andar)?d?\.? ?dev(?:iation)?|summe"
    r"|gesamt|mittelwert|moyenne|promedio|合計|合计|平均"
    r"|(?P<name>min(?:imum)?|max(?:imum)?|sd|sem|std|rsd|cv|count|n$))(?: ?\(.*\))?(?P<more> .{1,20})?"
)


@dataclass(frozen=True)
class RowHints:
    """What the campaign file tells of which rows of a sheet are data."""

    levels: Collection[str] = ()  # folded words that are surely data
    answers: Mapping[str, str] = field(default_factory=dict)  # "run" or "skip", by label
    keys: Sequence[Collection[str]] = ((),)  # a run has a value for each name in one of these
    any_of: Collection[str] = ()  # and its sheet has one of these columns
    pattern: str | None = None  # of the sheets that usually hold them
    telling: Sequence[str] = ()  # a row with a value for each of these is data, whatever its label


def subheadings(header: Cells, rows: list[Cells]) -> Iterator[Cells]:
    """The first rows, as long as they give units or types."""
    for i, row in enumerate(rows[:3]):
        if row != header and not _describes_columns(header, row, rows[i + 1 : i + _NEARBY]):
            return
        yield row


def units_in(header: Cells, row: Cells) -> dict[int, str]:
    cells = enumerate(zip(header, row, strict=False))
    texts = {j: re.sub(r"^[(\[](.*)[)\]]$", r"\1", shown(cell)) for j, (name, cell) in cells if cell != name}
    own = {j: cell.unit for j, cell in enumerate(row) if isinstance(cell, TextWithUnit)}
    return own | {j: text for j, text in texts.items() if fold(text) not in _NO_UNITS}


def _describes_columns(header: Cells, row: Cells, below: list[Cells]) -> bool:
    words = [fold(shown(cell)) for cell in row if not is_empty(cell)]
    if any(map(is_number, row)) or any(word in STATUS_WORDS or not_detected(word) for word in words):
        return False
    if len(words) > 1 and _TYPE_WORDS.issuperset(words):
        return True
    places = [j for j, unit in units_in(header, row).items() if is_unit(unit) or unit != shown(row[j])]
    if not any(word.strip("[-]") for word in words):  # a dash says that a column has no unit
        places = [j for j, cell in enumerate(row) if not is_empty(cell)]
    return any(is_number(cell) for j in places for cell in _column(below, j))


def summaries_and_remarks(
    rows: list[Cells],
    sums: list[dict[int, str]],
    width: int,
    keys: list[list[int]],
    hints: RowHints,
    is_data: Callable[[Cells], bool],
) -> dict[int, str | None]:
    """By index, the rows that are no runs, with the label of each that could be a run after all."""
    answers = {fold(label).rstrip(":"): answer for label, answer in hints.answers.items()}
    found: dict[int, str | None] = {}
    suspects: dict[int, tuple[int, str, re.Match[str] | None]] = {}
    for i, row in enumerate(rows):
        if is_data(row):
            continue
        filled = ((j, cell) for j, cell in enumerate(row) if cell is not None and cell != "")
        j, first = next(filled)
        worded = isinstance(first, str) and first[0] not in "0123456789"
        if not (worded or sums[i] or j >= width):
            continue
        label = shown(first) if worded or not sums[i] else next(iter(sums[i].values()))
        word = fold(label).rstrip(":")
        if word in hints.levels or word in STATUS_WORDS:
            label = word = next(iter(sums[i].values()), "")  # a level is no label
        if answer := answers.get(fold(word)):
            found |= {i: None} if answer == "skip" else {}
        elif j >= width or (word and next(filled, None) is None and width > 2 and not is_number(first)):
            found[i] = None
        elif (match := _SUMMARY.fullmatch(word)) or sums[i]:
            suspects[i] = j, label, match
    ordinary = [i for i in range(len(rows)) if i not in suspects and i not in found]
    usual, last, names, start = [rows[i] for i in ordinary[:_NEARBY]], max(ordinary, default=-1), set(), 0
    for i, (j, label, match) in suspects.items():
        row, bare = rows[i], bool(match and not match["more"])
        if match and match["name"] and not sums[i] and i - 1 not in found and (i < last or label in names):
            names.add(label)  # among the runs, Max is an operator
            continue
        misplaced = bool(match) and any(map(is_number, _column(usual, j)))
        gaps = {k for key in keys for k in key if is_empty(_cell(row, k)) or (bare and k == j)}
        numbers = [k for k, cell in enumerate(row) if is_number(cell) and k not in sums[i]]
        above = rows[start:i] if bare and i - 1 not in found else []
        worked_out = bool(sums[i] or above) and all(_sums_up(row[k], _column(above, k)) for k in numbers)
        follows = bare and found.get(i - 1, "") is None
        sure = misplaced or worked_out or follows or all(map(gaps.intersection, keys))
        found[i], start = None if sure else label, i + 1
    return found


def _sums_up(cell: Cell, above: Cells) -> bool:
    """Whether the number is the sum or the mean of several above it, give or take rounding."""
    value, *values = (float(n.smallest) for c in (cell, *above) if (n := parse_numeral(shown(c))))
    return len(values) > 1 and any(
        math.isclose(value, sum(values) / n, rel_tol=0.005) for n in (1, len(values))
    )


def _cell(row: Cells, j: int) -> Cell:
    return row[j] if j < len(row) else None


def _column(rows: list[Cells], j: int) -> list[object]:
    return [cell for row in rows for cell in row[j : j + 1]]
