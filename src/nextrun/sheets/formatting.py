"""What the workbook reader does not tell: cells shown as percentages, and formulas with no result.

Places are (row, column), from 0.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from posixpath import join, normpath
from xml.etree.ElementTree import Element, fromstring, iterparse

from nextrun.capacity import check_capacity

Place = tuple[int, int]

_MAX_CELLS = 30_000_000  # the reader allocates the whole rectangle, however empty it is
_BUILT_IN_PERCENT = ("9", "10")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"


@dataclass
class Formatting:
    percent: list[Place] = field(default_factory=list)
    unusable: dict[Place, str] = field(default_factory=dict)
    merged: list[tuple[Place, Place]] | None = None  # None where the workbook reader knows them


def formatting_of(data: bytes) -> Callable[[str], Formatting]:
    """A function from a sheet's name to its formatting."""
    if not data.startswith(b"PK"):
        return lambda name: _xls(data, name)
    archive = zipfile.ZipFile(io.BytesIO(data))
    return _ods(archive).__getitem__ if "content.xml" in archive.namelist() else _Xlsx(archive).sheet


def _scales_by_100(code: str) -> bool:
    """A % in quotes or after a backslash is only printed."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code)


def _check_extent(rows: int, columns: int, sheet: str) -> None:
    what = f"cells (the {rows:,} rows and {columns:,} columns in use in sheet '{sheet}')"
    check_capacity(rows * columns, _MAX_CELLS, what, "Delete stray cells far from the table.")


@lru_cache(maxsize=4096)
def _column_index(letters: str) -> int:
    return sum(26**power * (ord(letter) - 64) for power, letter in enumerate(reversed(letters))) - 1


class _Xlsx:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        book = fromstring(archive.read("xl/workbook.xml"))
        targets = {
            link.get("Id"): normpath(join("/xl", link.attrib["Target"]))[1:]
            for link in fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        }
        self.parts = {
            sheet.get("name"): targets[value]
            for sheet in book.iterfind("{*}sheets/*")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        self.uncalculated = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
        self.percent_styles = set(self._percent_styles()) if "xl/styles.xml" in archive.namelist() else set()

    def _percent_styles(self) -> Iterator[str]:
        styles = fromstring(self.archive.read("xl/styles.xml"))
        codes = dict.fromkeys(_BUILT_IN_PERCENT, "0%")
        codes |= {f.attrib["numFmtId"]: f.attrib["formatCode"] for f in styles.iterfind("{*}numFmts/*")}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            if _scales_by_100(codes.get(style.get("numFmtId", ""), "")):
                yield str(index)

    def sheet(self, name: str) -> Formatting:
        xml = self.archive.read(self.parts[name])
        self._check_extent(xml, name)
        found = Formatting()
        if not self.percent_styles and not re.search(rb"<(?:\w+:)?f[ >/]", xml):
            return found
        results: dict[Place, tuple[str, str | None]] = {}
        for place, cell in self._cells(xml):
            if cell.get("s", "0") in self.percent_styles:
                found.percent.append(place)
            if cell[0].tag.endswith("}f") and cell.get("t") not in ("str", "inlineStr"):
                results[place] = f"={cell[0].text or '…'}", cell.findtext("{*}v")
        # Programs that write formulas without calculating them leave no result, or a zero for each.
        unset = {None, ""}
        if self.uncalculated and all(result in ("0", "", None) for _, result in results.values()):
            unset.add("0")
        found.unusable = {place: formula for place, (formula, result) in results.items() if result in unset}
        return found

    @staticmethod
    def _check_extent(xml: bytes, name: str) -> None:
        columns = set(re.findall(rb'c r="([A-Z]+)\d+"[^>/]*>', xml))
        last_value = max(xml.rfind(b"v>"), xml.rfind(b"is>"))
        row = re.match(rb'row r="(\d+)"', xml[xml.rfind(b'row r="', 0, last_value) :][:20])
        if columns and row:
            _check_extent(int(row[1]), 1 + max(_column_index(c.decode()) for c in columns), name)

    @staticmethod
    def _cells(xml: bytes) -> Iterator[tuple[Place, Element]]:
        """The cells that hold anything. A row or a cell with no address follows the one before."""
        i = -1
        for _, row in iterparse(io.BytesIO(xml)):
            if row.tag.endswith("}row"):
                i, j = int(row.get("r", i + 2)) - 1, -1
                for cell in row:
                    address = cell.get("r")
                    j = _column_index(address.rstrip("0123456789")) if address else j + 1
                    if len(cell):
                        yield (i, j), cell
                row.clear()


def _ods(archive: zipfile.ZipFile) -> dict[str, Formatting]:
    sheets: dict[str, Formatting] = {}
    found, i, width = Formatting(merged=[]), 0, 0
    for _, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            rows = range(i, i := i + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            for columns, cell in _ods_cells(element):
                width = max(width, columns.stop)
                _check_extent(rows.stop, width, f"number {len(sheets) + 1}")
                _note_ods_cell(found, cell, rows, columns)
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheets[element.attrib[f"{_TABLE}name"]] = found
            found, i, width = Formatting(merged=[]), 0, 0
    return sheets


def _ods_cells(row: Element) -> Iterator[tuple[range, Element]]:
    j = 0
    for cell in row:
        columns = range(j, j := j + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        if cell.get(_VALUE_TYPE) or cell.get(f"{_TABLE}formula"):
            yield columns, cell


def _note_ods_cell(found: Formatting, cell: Element, rows: range, columns: range) -> None:
    text = "".join(cell.itertext())
    if cell.get(_VALUE_TYPE) == "percentage":
        found.percent.extend(product(rows, columns))
    elif cell.get(_CALC_TYPE) == "error" or not (cell.get(_VALUE_TYPE) or len(cell)):
        formula = cell.get(f"{_TABLE}formula", "").removeprefix("of:")
        found.unusable |= dict.fromkeys(product(rows, columns), text or formula)
    if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1 and found.merged is not None:
        found.merged.append(((rows[0], columns[0]), (rows[0] + height - 1, columns[0])))


def _xls(data: bytes, name: str) -> Formatting:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
    sheet = book.sheet_by_name(name)
    codes = {key: entry.format_str or "" for key, entry in book.format_map.items()}
    styles = {index for index, xf in enumerate(book.xf_list) if _scales_by_100(codes.get(xf.format_key, ""))}
    places = product(range(sheet.nrows), range(sheet.ncols)) if styles else ()
    return Formatting([place for place in places if sheet.cell_xf_index(*place) in styles])
