"""A table that lists a parameter's levels, and perhaps their SMILES."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextrun.errors import NextrunError, did_you_mean
from nextrun.sheets.cells import Cell, Cells, fold, is_empty, quoted, shown
from nextrun.sheets.headers import Matcher, resembles
from nextrun.sheets.numbers import NumberColumn
from nextrun.sheets.numerals import parse_numeral
from nextrun.sheets.problems import Problem, Problems
from nextrun.sheets.table_search import TableSource, read_tables
from nextrun.sheets.tables import Table
from nextrun.spec import Column

MAX_LEVELS = 100_000

_NAMES = {"name", "names", "label", "abbreviation", "level"}
_CODES = {"id", "no", "nr", "#", "number", "index", "entry", "code", "cas", "smiles", "inchi", "inchikey"}
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "description", "supplier", "vendor"}


@dataclass(frozen=True)
class Library:
    title: str  # empty for a table from Python
    header: str
    levels: list[str]
    numbers: list[int | float] | None  # where every level is one
    smiles: list[str] | None
    places: list[str]  # of each level, for messages
    notes: list[str]
    table: Table


def read_library(source: TableSource, parameter: Column, smiles: str | bool, decimal: str | None) -> Library:
    """The parameter's levels from a table. `smiles` is a header, or whether the levels are SMILES."""
    name, own_column = parameter.name, smiles if isinstance(smiles, str) else None
    table, structures = _with_column(read_tables(source, limit=MAX_LEVELS), own_column)
    # pandas and R save their row numbers in a first column with no header.
    filled = [j for j, cells in enumerate(table.columns) if not all(map(is_empty, cells))]
    named = [j for j in filled if table.headers[j] or not all(map(_is_number, table.columns[j]))]
    if not named:
        raise NextrunError(f"{table.title} has no levels. It needs a header, and a row for each level.")
    first = _column_of_levels(table, [j for j in named if j != structures] or named, parameter, smiles)
    header, problems = table.headers[first], Problems()
    levels = [shown(cell) for cell in table.columns[first]]
    if table.file and _is_number(header):
        raise NextrunError(
            f"{table.title} starts with the number {header}. Add a first row that says {name}."
        )
    if (
        table.file
        and len(named) == 1
        and not Matcher([Column(name=name), Column(name="smiles")]).match([header])
    ):
        table.notes.append(f"Read '{header}' in {table.title} as a header, and not as a level of {name}.")
    seen: dict[str, int] = {}
    for level, row in zip(levels, table.rows, strict=True):
        if not level:
            problems.add(table, first, name, row, Problem("there is no name", "Give every row a name."))
        elif seen.setdefault(level, row) != row:
            problem = Problem(f"'{level}' is also in row {seen[level]}", "Keep one row for each level.")
            problems.add(table, first, name, row, problem)
    numbers = _numbers(table, first, decimal, problems) if own_column is None else None
    problems.check(f"The levels of {name} cannot be read.")
    texts = None if structures is None else [shown(cell) for cell in table.columns[structures]]
    places = [
        f"{table.title}, row {row}" + ("" if structures in (None, first) else f" ({level})")
        for level, row in zip(levels, table.rows, strict=True)
    ]
    return Library(
        table.title if table.file else "", header, levels, numbers, texts, places, table.notes, table
    )


def _column_of_levels(table: Table, places: Sequence[int], parameter: Column, smiles: str | bool) -> int:
    """The column headed as the parameter or as names, or else the first that is no code or property."""
    headers, name = table.headers, parameter.name
    words = {j: _words(headers[j]) for j in places}
    matched = Matcher([parameter]).match([header * (j in words) for j, header in enumerate(headers)])
    own = matched.get(name, [])
    if smiles is True:
        return next(iter([j for j in places if "smiles" in words[j]] + own), places[0])
    if own:
        return own[0]
    distinct = [j for j in places if _tells_apart(table.columns[j]) and not words[j] & _REMARKS]
    texts = [j for j in distinct if not all(map(_is_number, table.columns[j]))]
    alike = [j for j in distinct if _words(name) & words[j] or resembles(headers[j], parameter, loosely=True)]
    by_header = [
        *(j for j in places if words[j] and words[j] <= _NAMES | _words(name)),
        *(j for j in texts if words[j] & _NAMES and not words[j] & _CODES),
        *(j for j in alike if (j in texts or j == places[0]) and not words[j] & _CODES),
    ]
    if by_header:
        return by_header[0]
    chosen = next((j for j in texts if not words[j] & _CODES), places[0])
    if chosen != (first := places[0]):
        if first in distinct and not (smiles or words[first] & _CODES):
            raise NextrunError(
                f"The levels of {name} may be under '{headers[first]}' or '{headers[chosen]}' in "
                f"{table.title}. Give the right column the header '{name}'."
            )
        table.notes.append(f"The levels of {name} were read from '{headers[chosen]}' in {table.title}.")
    return chosen


def _words(header: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|#", fold(header)))


def _tells_apart(cells: Cells) -> bool:
    """Whether nearly every row has a text of its own. A typo in one row must not change the answer."""
    return len(set(map(shown, cells)) - {""}) > 0.75 * len(cells)


def _is_number(cell: Cell) -> bool:
    """Whether it is a bare number, which a label such as 2a is not."""
    numeral = parse_numeral(shown(cell))
    return numeral is not None and numeral.unit is None


def _with_column(tables: list[Table], header: str | None) -> tuple[Table, int | None]:
    """The first sheet that has this header, and its place there."""
    if header is None:
        if len(tables) > 1:
            tables[0].notes.append(f"Levels were read from {tables[0].title}, the first of its sheets.")
        return tables[0], None
    for table in tables:
        if found := Matcher([Column(name=header)]).match(table.headers):
            return table, found[header][0]
    hint = did_you_mean(header, tables[0].headers) or f" Its headers are {quoted(tables[0].headers)}."
    raise NextrunError(f"{tables[0].title} has no column '{header}' for the SMILES.{hint}")


def _numbers(table: Table, j: int, decimal: str | None, problems: Problems) -> list[int | float] | None:
    if not all(map(_is_number, table.columns[j])):
        return None
    numbers: list[int | float] = []
    values = NumberColumn(table, table.columns[j], table.headers[j], None, decimal).values()
    for row, value in zip(
        table.rows, values.tolist() if isinstance(values, np.ndarray) else values, strict=True
    ):
        if isinstance(value, Problem):
            problems.add(table, j, table.headers[j], row, value)
        elif isinstance(value, float):
            numbers.append(int(value) if value.is_integer() else value)
    return numbers
