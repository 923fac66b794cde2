"""Whether a file may be written over: only if the campaign holds all that is in it."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nextrun.editing import RunTable
from nextrun.errors import NextrunError
from nextrun.recording.receipt import Receipt
from nextrun.recording.reconcile import reconcile
from nextrun.recording.rows import RecordOptions, Row, rows_of, same
from nextrun.sheets import read_results, read_tables, read_text
from nextrun.storage import StoredRun

# What a workbook of one plain sheet is made of. Other tabs, comments, charts and pictures add parts.
_PLAIN_PART = re.compile(
    r".*(/|\.rels)|\[Content_Types\]\.xml|(docProps|docMetadata|customXml|xl/(theme|printerSettings|persons))/.*"
    r"|xl/(workbook|styles|sharedStrings|worksheets/sheet1)\.xml"
)


def holds_unrecorded(
    view: RunTable, path: Path, ids: Collection[str], summaries: Collection[Sequence[str]]
) -> bool:
    """Whether the file holds anything that the campaign has not stored.

    `ids` are the campaign's sheet ids, and `summaries` the headers of its tables that are not about runs.
    True also for a file that cannot be read as this campaign's: there is no telling what it holds.
    """
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        table, *more = read_tables(path)
        if more or _has_more_than(path, len(table.rows) + 1, table.separator):
            return True
        if table.headers in summaries:
            return table.headers[0] == "item" and "Summary" not in table.columns[0][:1]
        results, options = read_results(path, view.spec, known_levels=view.levels), RecordOptions(ids=ids)
        predicted = any(header.endswith("_predicted") for header in table.headers)
        rows = rows_of(view, results, options)
        others = [row for row in rows if not _came_from_us(view, row, predicted)]
        if len(rows) < len(table.rows) or any(
            not row.has_result and (row.number is not None or not row.extras) for row in others
        ):
            return True  # a row that is no run, or settings or a note that wait for a result
        receipt = reconcile(view, results, options)[1] if others else Receipt()
        return receipt.changed or receipt.empty > sum(not row.has_result for row in {*rows} - {*others})
    except (NextrunError, csv.Error, ValueError, zipfile.BadZipFile):
        return True


def _has_more_than(path: Path, rows: int, separator: str | None) -> bool:
    """Whether the file holds something besides so many rows of plain values, such as a title or a formula."""
    if separator:
        return sum(map(any, csv.reader(io.StringIO(read_text(path)), delimiter=separator))) > rows
    if path.suffix.lower() != ".xlsx" and not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as book:
        if not all(map(_PLAIN_PART.fullmatch, book.namelist())):
            return True
        xml = book.read("xl/worksheets/sheet1.xml")
    filled = sum(b"v>" in row or b"is>" in row for row in xml.split(b"row>"))
    return filled > rows or re.search(rb"<(\w+:)?(f|hyperlink)[ >/]", xml) is not None


def _came_from_us(view: RunTable, row: Row, predicted: bool) -> bool:
    """Whether each of its cells is what some export of the run, however old, could have held."""
    if row.number is None:
        return predicted and not row.has_result and not row.extras
    if row.foreign or not view.has(row.number):
        return False
    run = view.run(row.number)
    if row.stated and not run.once_was(row.stated):
        return False
    stored = {**view.values(run), **view.extras(run)}
    return all(
        same(value, stored.get(name)) or any(same(value, old) for old in _once_shown(view, run, name))
        for name, value in (row.values | row.extras).items()
    )


def _once_shown(view: RunTable, run: StoredRun, name: str) -> list[Any]:
    """The run's replaced values, and the means of its replicates that `best` has shown as they came in."""
    shown = view.replaced(run).get(name, [])
    if name in view.runs.readings:
        alike = [column == column[run.number - 1] for column in view.runs.settings.values()]
        values = view.runs.readings[name].value[np.logical_and.reduce([view.runs.done, *alike])]
        values = values[~np.isnan(values)]
        shown += (values.cumsum() / np.arange(1, len(values) + 1)).tolist()
    return shown
