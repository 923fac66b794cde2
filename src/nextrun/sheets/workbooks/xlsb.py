"""The markup of an xlsb workbook, after Microsoft's [MS-XLSB]. Excel saves these with formulas calculated."""

from collections.abc import Iterator
from struct import unpack_from

from nextrun.sheets.workbooks.archives import Archive
from nextrun.sheets.workbooks.markup import PERCENT_FORMATS, Markup

_ROW, _FORMAT, _STYLE, _SHEET, _CELL_STYLES = 0, 44, 47, 156, 617
_CELLS = range(2, 12)


class XlsbMarkup:
    def __init__(self, archive: Archive, index: str) -> None:
        """`index` is the part that lists the sheets."""
        parts = archive.related(index)
        self._archive, self._parts, self._formats = archive, dict[str, str](), list[str]()
        for kind, data in _records(archive.read(index)):
            if kind == _SHEET:
                link, end = _text(data, 8)
                self._parts[_text(data, end)[0]] = parts.get(link, "")
        codes = dict(PERCENT_FORMATS)
        for kind, data in _records(archive.read(parts["styles"]) if "styles" in parts else b""):
            if kind == _FORMAT:
                codes[unpack_from("<H", data)[0]] = _text(data, 2)[0]
            elif kind == _CELL_STYLES:  # those before are named styles
                self._formats.clear()
            elif kind == _STYLE:
                self._formats.append(codes.get(unpack_from("<H", data, 2)[0], ""))

    def __call__(self, sheet: str) -> Markup:
        markup, i, formats = Markup(), 0, dict(enumerate(self._formats))
        for kind, data in _records(self._archive.read(self._parts[sheet])):
            if kind == _ROW:
                (i,) = unpack_from("<I", data)
                markup.hidden += [i] if data[11] & 0x10 else []
            elif kind in _CELLS:
                j, style = unpack_from("<II", data)
                markup.add_format((i, j), formats.get(style & 0xFFFFFF, ""))
        return markup


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, at = _number(data, at)
        size, at = _number(data, at)
        yield kind, data[at : (at := at + size)]


def _number(data: bytes, at: int) -> tuple[int, int]:
    """Seven bits in each byte, the lowest first; and where it ends."""
    number = 0
    for k, byte in enumerate(data[at : at + 4]):
        number |= (byte & 0x7F) << 7 * k
        if byte < 0x80:
            return number, at + k + 1
    raise ValueError("a record is cut short")


def _text(data: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + 2 * max(unpack_from("<i", data, at)[0], 0)
    return data[at + 4 : end].decode("utf-16-le"), end
