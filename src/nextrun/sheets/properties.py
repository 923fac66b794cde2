"""One column of a table of levels, such as their prices."""

from typing import NamedTuple

import numpy as np

from nextrun.errors import NextrunError, did_you_mean
from nextrun.sheets.cells import is_empty, quoted, shown
from nextrun.sheets.headers import Matcher
from nextrun.sheets.numbers import NumberColumn
from nextrun.sheets.numerals import parse_numeral
from nextrun.sheets.problems import Problem, Problems
from nextrun.sheets.tables import Table
from nextrun.sheets.units import split_header
from nextrun.spec import Column


class LevelTable(NamedTuple):
    table: Table
    places: list[int]  # of each level, among its rows


def read_property(tables: list[LevelTable], name: str, decimal: str | None) -> tuple[float | str, ...]:
    """For each level, from the first table that has the column: numbers, or else words."""
    for table, places in tables:
        if len(found := Matcher([Column(name=name)]).match(table.headers).get(name, [])) > 1:
            headers = quoted(table.headers[j] for j in found)
            raise NextrunError(f"'{name}' may mean {headers} in {table.title}. Give each its own header.")
        if found:
            return _values(table, found[0], places, decimal)
    known = [header for table, _ in tables for header in table.headers if header]
    hint = did_you_mean(name, known) or f" Its headers are {quoted(known)}."
    raise NextrunError(f"There is no column '{name}' in {tables[0].table.title}.{hint}")


def _values(table: Table, j: int, places: list[int], decimal: str | None) -> tuple[float | str, ...]:
    cells, header, problems = [table.columns[j][i] for i in places], table.headers[j], Problems()
    texts = [shown(cell) for cell in cells if not is_empty(cell)]
    numerals = [numeral for text in texts if (numeral := parse_numeral(text))]
    if 2 * len(numerals) < len(texts):
        return tuple(map(shown, cells))
    unit = split_header(header)[1] or next((numeral.unit for numeral in numerals if numeral.unit), None)
    read = NumberColumn(table, cells, header, unit, decimal).values()
    values = read.tolist() if isinstance(read, np.ndarray) else read
    for i, value in zip(places, values, strict=True):
        if not (isinstance(value, float) and np.isfinite(value)):
            gap = Problem("there is no plain number", "Give every level one.")
            problems.add(table, j, header, table.rows[i], value if isinstance(value, Problem) else gap)
    problems.check(f"The column '{header}' cannot be read.")
    return tuple(value for value in values if isinstance(value, float))
