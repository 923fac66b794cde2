"""The markup of an xlsx workbook, after ECMA-376, part 1, section 18."""

import io
import re
from functools import lru_cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from nextrun.sheets.cells import Unusable
from nextrun.sheets.workbooks.archives import Archive
from nextrun.sheets.workbooks.markup import (
    PERCENT_FORMATS,
    Markup,
    Place,
    format_meaning,
    sums_column,
)

_COLUMN = re.compile(rb""" r=["']([A-Z]+)""")
_ROW = re.compile(rb"""row r=["'](\d+)""")
_POSITION = re.compile(rb"""(<(?:\w+:)?(?:c|row)\b[^>]*?)\sr=["'][A-Z]*\d+["']""")
_FORMULA_OR_HIDDEN = [re.compile(p) for p in (rb"<f[ >/]", rb":f[ >/]", rb"""hidden=["'][1t]""")]


class XlsxMarkup:
    def __init__(self, archive: Archive, index: str) -> None:
        """`index` is the part that lists the sheets."""
        book, parts = ElementTree.fromstring(archive.read(index)), archive.related(index)
        self._archive = archive
        self._parts = {
            sheet.get("name"): parts.get(link, "")
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }
        styles = parts.get("styles", "")
        self._formats = _formats(ElementTree.fromstring(archive.read(styles))) if styles in archive else {}
        # Programs that write formulas without calculating them say so, and leave a zero for each.
        self._calculated = not any(
            options.get("fullCalcOnLoad") in ("1", "true") or options.get("calcOnSave") in ("0", "false")
            for options in book.iterfind("{*}calcPr")
        )

    def __call__(self, sheet: str) -> Markup:
        xml, markup = self._archive.read(self._parts[sheet]), Markup()
        if _cells_spanned(xml) > max(len(xml), 1_000_000):
            markup.copy = self._archive.replaced(self._parts[sheet], _POSITION.sub(rb"\1", xml))
        if markup.copy or self._formats or any(pattern.search(xml) for pattern in _FORMULA_OR_HIDDEN):
            self._scan(xml, markup)
        return markup

    def _scan(self, xml: bytes, markup: Markup) -> None:
        i, shared = -1, dict[str, str]()
        for _, row in ElementTree.iterparse(io.BytesIO(xml)):
            if not row.tag.endswith("}row"):
                continue
            i, j, columns = int(row.get("r", i + 2)) - 1, -1, []
            formula_tag = row.tag.removesuffix("row") + "f"
            if row.get("hidden") in ("1", "true"):
                markup.hidden.append(i)
            for cell in row:
                name = cell.get("r")
                columns.append(j := _column(name.rstrip("0123456789")) if name else j + 1)
                if code := self._formats.get(cell.get("s", "0")):
                    markup.add_format((i, j), code)
                if (formula := cell.find(formula_tag)) is not None:
                    self._add_formula(markup, (i, j), cell, formula, shared)
            if markup.copy:
                markup.positions.append((range(i, i + 1), [range(j, j + 1) for j in columns]))
            row.clear()

    def _add_formula(
        self, markup: Markup, place: Place, cell: Element, formula: Element, shared: dict[str, str]
    ) -> None:
        """A formula that was dragged over several cells is written in the first, and `shared` by the rest."""
        text, group = f"={formula.text or ''}", formula.get("si")
        if sums_column(text, place[1]):
            markup.sums[place] = text
            shared |= {group: text} if group else {}
        elif group in shared and not formula.text:
            markup.sums[place] = shared[group]
        result, kind = cell.findtext(formula.tag[:-1] + "v"), cell.get("t", "n")
        missing = kind != "inlineStr" and (result is None or (not result and kind != "str"))
        if missing or (not self._calculated and kind == "n" and float(result or 0) == 0):
            markup.instead[place] = Unusable(text)


def _cells_spanned(xml: bytes) -> int:
    """The size of the rectangle around a sheet's cells. Its declared size is often missing or wrong."""
    columns = (_column(letters.decode()) + 1 for letters in set(_COLUMN.findall(xml)))
    return max(columns, default=0) * max(map(int, _ROW.findall(xml)), default=0)


def _formats(styles: Element) -> dict[str, str]:
    """By a cell's style, the number formats that mean something."""
    codes = {str(number): code for number, code in PERCENT_FORMATS.items()}
    for each in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[each.get("numFmtId", "")] = each.get("formatCode", "")
    used = (codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(k): code for k, code in enumerate(used) if any(format_meaning(code))}


@lru_cache(maxsize=16_384)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**k for k, letter in enumerate(reversed(letters.upper()))) - 1
