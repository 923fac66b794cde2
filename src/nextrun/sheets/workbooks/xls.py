"""The markup of an xls workbook. xlrd gives all but the formulas, whose records are as in [MS-XLS]."""

import io
from collections import defaultdict
from struct import unpack_from

import xlrd
from xlrd.compdoc import CompDoc

from nextrun.sheets.cells import Unusable
from nextrun.sheets.workbooks.markup import Markup, Place

_FORMULA, _START, _WORKSHEET = 0x0006, 0x0809, 0x0010
_NO_RESULT = (bytes(8), b"\x03\0\0\0\0\0\xff\xff")  # zero, and an empty text


class XlsMarkup:
    def __init__(self, data: bytes) -> None:
        self._book = book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        self._formats = [getattr(book.format_map.get(s.format_key), "format_str", "") for s in book.xf_list]
        streams = CompDoc(data, io.StringIO(), ignore_workbook_corruption=True)
        # Spreadsheet programs add a summary. Libraries, which do not calculate, write none.
        calculated = streams.get_named_stream("\x05SummaryInformation") is not None
        self._uncalculated = _without_result(
            b"" if calculated else streams.get_named_stream("Workbook") or b""
        )

    def __call__(self, sheet: str) -> Markup:
        source, markup = self._book.sheet_by_name(sheet), Markup()
        for i, row in enumerate(source.get_rows()):
            for j, cell in enumerate(row):
                markup.add_format((i, j), self._formats[cell.xf_index] or "")
        markup.hidden = [i for i, row in source.rowinfo_map.items() if row.hidden]
        markup.instead = dict.fromkeys(self._uncalculated[source.number], Unusable("=?"))
        return markup


def _without_result(stream: bytes) -> dict[int, list[Place]]:
    """The cells whose formulas have a zero or an empty text as result, by the number of their sheet."""
    found, sheet, at = defaultdict(list), -1, 0
    while at + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, at)
        if kind == _START and unpack_from("<H", stream, at + 6)[0] == _WORKSHEET:
            sheet += 1
        elif kind == _FORMULA and stream[at + 10 : at + 18] in _NO_RESULT:
            found[sheet].append(unpack_from("<HH", stream, at + 4))
        at += 4 + size
    return found
