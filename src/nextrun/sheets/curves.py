"""Whole curves: one in a sheet of its own, and one in a cell of a table from Python."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nextrun.arrays import Floats
from nextrun.capacity import MAX_CURVE_POINTS
from nextrun.errors import NextrunError
from nextrun.sheets.cells import is_empty
from nextrun.sheets.headers import Matcher, header_unit
from nextrun.sheets.numbers import NumberColumn
from nextrun.sheets.numerals import is_number
from nextrun.sheets.problems import Problem, Problems
from nextrun.sheets.table_search import TableSource, is_frame, read_tables
from nextrun.sheets.tables import Table
from nextrun.sheets.units import is_unit, split_header
from nextrun.spec import Column, Spec
from nextrun.spec.curves import Curve, rounded_place

SEPARATOR = ";"  # between the readings of a curve that is typed as one text


def read_curve(source: TableSource, column: Column, at_unit: str | None, decimal: str | None) -> Floats:
    """Places and values, as 2 × points in order of place.

    The places are the first column. The values are the second, or among several the one that `column` names.
    """
    table, problems = read_tables(source, limit=10 * MAX_CURVE_POINTS)[0], Problems()
    # pandas and R save their row numbers in a first column with no header.
    filled = [
        j for j, cells in enumerate(table.columns) if table.headers[j] and not all(map(is_empty, cells))
    ]
    named = Matcher([column]).match([table.headers[j] for j in filled[1:]]).get(column.name, [])
    if len(filled) != 2 and len(named) != 1:
        raise NextrunError(
            f"{table.title} needs two columns: the places, and the value at each. "
            f"Among more columns, head that of the values '{column.name}'."
        )
    if is_number(table.headers[filled[0]]):
        raise NextrunError(f"{table.title} starts with numbers. Add a first row that names its columns.")
    places = _numbers(table, filled[0], at_unit, decimal, problems)
    values = _numbers(table, filled[1 + (named[0] if named else 0)], column.unit, decimal, problems)
    problems.check("The curve cannot be read.")
    if np.isnan(places).any() or len(np.unique(places)) < len(places):
        raise NextrunError(f"Each row of {table.title} needs a place of its own in the first column.")
    return np.array([places, values])[:, places.argsort()]


def _numbers(table: Table, j: int, unit: str | None, decimal: Any, problems: Problems) -> Floats:
    header = table.headers[j]
    written = table.units.get(j) or header_unit(header, Column(name=split_header(header)[0]))
    written = written if written and is_unit(written) else None
    reader = NumberColumn(table, table.columns[j], header, unit, decimal, written)
    if written and not reader.knows(written):
        problem = Problem(f"it is in {written}, and the campaign has {unit}", "Convert the column.")
        problems.add(table, j, header, table.header_row, problem)
    values = list(reader.values())
    for row, value in zip(table.rows, values, strict=True):
        if isinstance(value, Problem):
            problems.add(table, j, header, row, value)
    return np.array([np.nan if isinstance(value, Problem) else value for value in values], dtype=float)


def with_curves_spread(source: Any, spec: Spec) -> Any:
    """Rows from Python in which a curve's name holds all its values, with a column for each point instead."""
    curves = {
        name: (curve, columns)
        for curve in spec.curves.values()
        for name, columns in ({curve.name: curve.points} | curve.entered).items()
    }
    if is_frame(source):
        whole = [name for name in curves if name in source and any(map(_is_curve, source[name]))]
        tables = [
            pd.DataFrame([_spread(*curves[n], cell) for cell in source[n]], source.index) for n in whole
        ]
        return pd.concat([source.drop(columns=whole), *tables], axis=1) if whole else source
    if isinstance(source, Mapping):
        row = dict(source)
        several = any(_is_list(cell) and len(cell) > 1 for name, cell in row.items() if name not in curves)
        for name in curves:
            if _is_list(cell := row.get(name)) and any(map(_is_curve, row[name])):  # a curve for each row
                row |= pd.DataFrame([_spread(*curves[name], each) for each in row.pop(name)]).to_dict("list")
            elif _is_curve(cell) and not several:
                row |= _spread(*curves[name], row.pop(name))
        return row
    if spec.curves and isinstance(source, list | tuple | Iterator):
        return (with_curves_spread(row, spec) if isinstance(row, Mapping) else row for row in source)
    return source


def split_readings(text: str) -> list[str]:
    return [reading.strip() for reading in text.split(SEPARATOR)]


def _is_list(cell: object) -> bool:
    return isinstance(cell, list | tuple | Mapping | np.ndarray | pd.Series)


def _is_curve(cell: object) -> bool:
    return _is_list(cell) or (isinstance(cell, str) and SEPARATOR in cell)


def _spread(curve: Curve, columns: Sequence[str], cell: Any) -> dict[str, Any]:
    """A list has a value for each place. A dict, or a Series with places as its index, may have fewer."""
    if not _is_curve(cell):
        if not (pd.isna(cell) or cell == ""):
            raise NextrunError(f"{curve.name} is a curve, and {cell!r} is one value. Nothing was recorded.")
        return {}
    if isinstance(cell, pd.Series) and not cell.index.equals(pd.RangeIndex(len(cell))):
        cell = cell.to_dict()
    if isinstance(cell, Mapping):
        names = dict(zip(curve.at.tolist(), columns, strict=True))
        if strays := [place for place in cell if _place(place) not in names]:
            raise NextrunError(f"{strays[0]!r} is not a place of {curve.name}. Nothing was recorded.")
        return {names[_place(place)]: value for place, value in cell.items()}
    values: Sequence[Any] = split_readings(cell) if isinstance(cell, str) else list(cell)
    if len(values) != len(curve):
        raise NextrunError(
            f"{curve.name} has {len(curve):,} places, and {len(values):,} values were given. "
            "Leave a gap, or None, where one is missing. Nothing was recorded."
        )
    return dict(zip(columns, values, strict=True))


def _place(key: Any) -> float:
    try:
        return rounded_place(float(key))
    except (TypeError, ValueError):
        return np.nan
