"""The markup of an ods workbook, after OpenDocument 1.3, part 3, section 9."""

import io
import re
from collections.abc import Iterator
from itertools import product
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from nextrun.capacity import MAX_CELLS, check_capacity
from nextrun.sheets.cells import Unusable
from nextrun.sheets.units import is_unit
from nextrun.sheets.workbooks.archives import Archive
from nextrun.sheets.workbooks.markup import Markup, Place, sums_column

_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_REPEATS = re.compile(rb"""\s\w+:number-(?:rows|columns)-repeated=["']\d+["']""")
_ERROR = re.compile(r"#\S+[!?]|#N/A|#NV|Err:\d+")


def without_repeats(archive: Archive) -> bytes:
    """A copy of the workbook with each repeated row or cell once, so that calamine fills no gaps."""
    return archive.replaced("content.xml", _REPEATS.sub(b"", archive.read("content.xml")))


class OdsMarkup:
    def __init__(self, archive: Archive) -> None:
        self._cells = 0
        self._sheets = dict(self._scan(archive.read("content.xml")))

    def __call__(self, sheet: str) -> Markup:
        return self._sheets[sheet]

    def _scan(self, xml: bytes) -> Iterator[tuple[str, Markup]]:
        markup, i = Markup(merged=[]), 0
        for _, element in ElementTree.iterparse(io.BytesIO(xml)):
            if element.tag == f"{_TABLE}table-row":
                rows = range(i, i := i + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                markup.positions.append((rows, list(self._add_row(markup, rows, element))))
                element.clear()
            elif element.tag == f"{_TABLE}table":
                yield element.get(f"{_TABLE}name", ""), markup
                markup, i = Markup(merged=[]), 0

    def _add_row(self, markup: Markup, rows: range, row: Element) -> Iterator[range]:
        """Yields the columns of each cell."""
        j, filled = 0, False
        for cell in row:
            yield (columns := range(j, j := j + int(cell.get(f"{_TABLE}number-columns-repeated", 1))))
            if len(cell) or f"{_OFFICE}value-type" in cell.attrib or f"{_TABLE}formula" in cell.attrib:
                self._cells, filled = self._cells + len(rows) * len(columns), True
                check_capacity(self._cells, MAX_CELLS, "cells in the workbook", "Save only the table.")
                for place in product(rows, columns):
                    _add_cell(markup, place, cell)
        if filled and row.get(f"{_TABLE}visibility", "visible") != "visible":
            markup.hidden += rows


def _add_cell(markup: Markup, place: Place, cell: Element) -> None:
    kind, formula = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_TABLE}formula", "").removeprefix("of:")
    if cell.tag != f"{_TABLE}table-cell":  # it lies under a merged cell
        markup.instead[place] = None
        return
    if kind == "percentage":
        markup.percent.append(place)
    if (span := cell.get(f"{_TABLE}number-rows-spanned")) and markup.merged is not None:
        markup.merged.append((place, (place[0] + int(span) - 1, place[1])))
    if formula and sums_column(formula, place[1]):
        markup.sums[place] = formula
    value = cell.get(f"{_OFFICE}string-value")
    shown = cell.findtext(f"{_TEXT}p", "") if kind == "float" else ""
    if (unit := shown.lstrip("-0123456789., ")) and is_unit(unit):
        markup.number_units[place] = unit
    if kind and not formula and value is None:
        return
    lines = ["".join(paragraph.itertext()) for paragraph in cell.findall(f"{_TEXT}p")]
    text = "\n".join(lines)
    if formula and (cell.get(f"{_CALC}value-type") == "error" or _ERROR.fullmatch(text)):
        markup.instead[place] = Unusable(text)
    elif formula and not lines and kind in (None, "float") and not float(cell.get(f"{_OFFICE}value") or 0):
        markup.instead[place] = Unusable(formula)
    elif not kind:
        markup.instead[place] = text or None
    elif value and (suffix := re.fullmatch(r" \((.+)\)", text.removeprefix(value))):
        markup.units[place] = suffix[1]
