"""Checks that a table's columns hold the campaign's curves, and that none of their readings is lost."""

import numpy as np

from nextrun.errors import Wording
from nextrun.sheets.cells import NOT_MEASURED, fold, shown
from nextrun.sheets.headers import header_key, names_curve
from nextrun.sheets.numerals import parse_numeral
from nextrun.sheets.problems import Problem, literal
from nextrun.sheets.proposals import names_place, names_result
from nextrun.sheets.reader import Reader
from nextrun.sheets.units import is_unit, same_unit, split_header
from nextrun.spec import Point, Spec
from nextrun.spec.curves import Curve


def check_curve_columns(reader: Reader, spec: Spec) -> None:
    """Notes each problem. A unit in the heading above a curve's places becomes that of its columns."""
    for curve in spec.curves.values():
        first = spec.outcome(curve.points[0])
        assert isinstance(first, Point)
        names = (name for own in (curve.points, *curve.entered.values()) for name in own)
        columns = sorted({reader.found[name] for name in names if name in reader.found})
        _check_headings(reader, first, columns)
        _check_whole_curves(reader, curve, first, columns)


def _check_headings(reader: Reader, point: Point, columns: list[int]) -> None:
    """A header that is only a place says what it is by the heading above it, if one starts there."""
    table = reader.table
    before = table.banners[columns[0] - 1] if columns and columns[0] and table.banners else ""
    for j in (j for j in columns if table.banners and parse_numeral(table.headers[j])):
        if (heading := table.banners[j]) in ("", before):
            continue
        name, unit = split_header(heading)
        unit = unit if unit and is_unit(unit) else None
        if names_curve(heading, point) or names_result(heading):
            table.units = ({j: unit} if unit else {}) | table.units
        elif not names_place(heading):
            remedy = Wording(
                f"If it is, give {point.curve} columns = [{literal(name)}] in the campaign file.",
                f"If it is, list '{name}' among the other headers of {point.curve} in the plan.",
            )
            return reader.complain(
                j, Problem(f"it is under '{heading}', which may not be {point.curve}", remedy)
            )
        elif unit and point.at_unit and not same_unit(unit, point.at_unit):
            cause = f"the place is in {unit}, but those of {point.curve} are in {point.at_unit}"
            return reader.complain(j, Problem(cause, f"Give the places in {point.at_unit}."))
    return None


def _check_whole_curves(reader: Reader, curve: Curve, point: Point, columns: list[int]) -> None:
    """Beside its points, a cell under the curve's name is the distance. Without them it is a lost reading."""
    table, replicates = reader.table, set(map(header_key, curve.replicates))
    for j in (*reader.unknown, *([reader.found[curve.name]] if curve.name in reader.found else [])):
        if not (names_curve(header := table.headers[j], point) or header_key(header) in replicates):
            continue
        for i in np.flatnonzero(
            [fold(shown(cell)) not in NOT_MEASURED for cell in table.columns[j]]
        ).tolist():
            if not any(shown(table.columns[k][i]) for k in columns):
                cause = f"{curve.name} is a curve of {len(curve):,} places, and this is read as one value"
                remedy = f"Give each place its own column, such as {curve.points[0]}."
                if not table.file:
                    remedy = (
                        f"Put semicolons between its readings, or name a point, such as {curve.points[0]}."
                    )
                reader.problems.add(table, j, header, table.rows[i], Problem(cause, remedy))
