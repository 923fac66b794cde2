"""Files as rows of cells, before anything is known of their meaning."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike

from nextrun.capacity import MAX_SHEET_BYTES, check_capacity
from nextrun.errors import NextrunError
from nextrun.home_folder import with_home_folder
from nextrun.sheets.cells import Cells, quoted

_SPARE_ROWS = 1_000  # for titles, headers and totals
# Lines of digits, plain letters and units' signs tell of no alphabet, and would drown the few that do.
_NO_EVIDENCE = bytes(range(1, 128)) + "°µ²³±·×\xa0".encode("cp1252")
_NOT_TABLE = re.compile(r'\A"?sep=(.)"?[,;\t]*$|^```\w*$', re.MULTILINE)
_GUARDED = re.compile(r"'+[=+\-@\t\r]")


@dataclass(frozen=True)
class Upload:
    """A file that is not on disk."""

    name: str
    data: bytes


@dataclass
class CellGrid:
    """One sheet or text file as rows of raw cells, with titles, headers and totals still in it."""

    file: str
    sheet: str = ""  # empty for a text file
    chosen: bool = False  # by a pattern
    separator: str = ""  # empty for a workbook
    code_page: str = ""  # a sentence for the user, where one had to be guessed
    rows: list[Cells] = field(default_factory=list)  # without the empty ones
    numbers: list[int] = field(default_factory=list)  # of those rows, as a spreadsheet counts them
    sums: dict[int, dict[int, str]] = field(default_factory=dict)  # formulas over their column, by row number
    hidden: set[int] = field(default_factory=set)  # the numbers of rows that a spreadsheet does not show
    units: dict[int, dict[int, str]] = field(default_factory=dict)  # of number formats, by column and row
    limit: int = 0  # of rows
    count: int = 0  # of rows, with those that are too many to keep

    def fill(self, rows: Iterable[tuple[int, Cells]], limit: int) -> "CellGrid":
        """Takes the numbered rows that are not empty. Those far beyond the limit are only counted."""
        count = 0
        for number, row in rows:
            for cell in row:
                if cell.strip() if isinstance(cell, str) else cell is not None:
                    count += 1
                    if count <= limit + _SPARE_ROWS:
                        self.rows.append(tuple(row))  # such tuples cost the garbage collector nothing
                        self.numbers.append(number)
                    break
        self.limit, self.count = limit, count
        return self

    def check_whole(self, title: str) -> None:
        """Refuses a sheet that was too long to keep. Only one that is to be read has to pass."""
        if self.count > len(self.rows):
            check_rows(self.count - 1, self.limit, f"rows in {title}" if self.sheet else "rows")


def load(source: str | PathLike[str] | Upload) -> Upload:
    if isinstance(source, Upload):
        check_size(len(source.data), source.name)
        return source
    path = with_home_folder(source)
    try:
        check_size(path.stat().st_size, path.name)
        return Upload(path.name, path.read_bytes())
    except (FileNotFoundError, ValueError):  # the second: a name that no file can have
        raise NextrunError(f"There is no file '{path}'. Check its name and folder.") from None
    except OSError as error:
        raise NextrunError(f"Cannot read '{path}': {error.strerror}. Is it open elsewhere?") from error


def check_size(size: int, name: str) -> None:
    check_capacity(size, MAX_SHEET_BYTES, f"bytes in {name}", "Split it, or save only the table.")


def check_rows(count: int, limit: int, what: str = "rows") -> None:
    check_capacity(count, limit, what, "Keep the rows that matter most.")


def read_text(path: str | PathLike[str] | Upload, *, notes: list[str] | None = None) -> str:
    """The file's text with plain line ends. If it is in a legacy code page, `notes` is told which."""
    file = load(path)
    encoding = _encoding(file.data)
    try:
        text = io.TextIOWrapper(io.BytesIO(file.data), encoding).read()
    except (UnicodeError, LookupError):
        raise NextrunError(f"Cannot read {file.name} as text. Save it again as UTF-8.") from None
    if notes is not None and not text.isascii() and "utf" not in encoding.lower():
        words = (found[0] for found in islice(re.finditer(r"\b\w*[^\0-\x7f]\w*|[^\0-\x7f]\w*", text), 3))
        notes.append(
            f"{file.name} does not say which alphabet it uses. It was read in the code page {encoding}, "
            f"which gives {quoted(dict.fromkeys(words))}. If that is wrong, save it as UTF-8."
        )
    return text


def _encoding(data: bytes) -> str:
    if not (telling := b"".join(line for line in io.BytesIO(data) if line.translate(None, _NO_EVIDENCE))):
        return "cp1252"
    from chardet import EncodingEra, detect

    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC
    return str(detect(telling, encoding_era=era, prefer_superset=True)["encoding"])


def text_grid(name: str, text: str, code_page: str, limit: int) -> CellGrid:
    from clevercsv import Detector

    if re.match(r"\s*<(!doctype|html|table|\?xml)", text, re.IGNORECASE):
        raise NextrunError(f"{name} holds a web page or XML. Open it in a spreadsheet and save it as xlsx.")
    stated, text = _NOT_TABLE.match(text), _NOT_TABLE.sub("", text.replace("\0", ""))
    separator = stated and stated[1]
    if not separator:
        # The detector looks for cells that are numbers, and does not know 1 234,5 for one.
        start = re.sub(r"(?<=\d)[.' \xa0\u202f](?=\d{3})", "", text[:8_000].strip("\n"))
        dialect = Detector().detect(start, delimiters=list(",;\t|"))
        if dialect is None:
            raise NextrunError(f"Cannot tell what separates the columns of {name}. Add a first line: sep=;")
        separator = dialect.delimiter or ","  # a single column has none
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: Iterable[list[str]] = reader
    if "'" in text:
        rows = ([cell[1:] if _GUARDED.match(cell) else cell for cell in row] for row in reader)
    try:
        return CellGrid(name, separator=separator, code_page=code_page).fill(enumerate(rows, 1), limit)
    except csv.Error as error:
        raise NextrunError(
            f"Cannot read {name} at line {reader.line_num}: {error}. Look for a quotation mark that is "
            "not closed, on that line or above it."
        ) from error
