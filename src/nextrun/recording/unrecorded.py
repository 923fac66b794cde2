"""Whether a file may be written over."""

from pathlib import Path
from typing import Any

import numpy as np

from nextrun.capacity import MAX_RUNS
from nextrun.editing import View
from nextrun.errors import NextrunError
from nextrun.recording.reconcile import reconcile
from nextrun.recording.rows import Row, rows_of, same
from nextrun.sheets import read_results
from nextrun.sheets.sources import Book, open_source
from nextrun.storage import StoredRun


def holds_unrecorded(view: View, path: Path) -> bool:
    """True also for a file that cannot be read as this campaign's: there is no telling what it holds."""
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        results = read_results(path, view.spec, known_levels=view.levels)
        book = open_source(path, MAX_RUNS)
        if isinstance(book, Book) and len(book.grids) > max(1, len(set(results.sheet))):
            return True  # a tab that is not about runs, such as raw data
        rows = [row for row in rows_of(view, results) if row.has_result or row.extras]
        others = [row for row in rows if not _came_from_us(view, row)]
        if not all(row.has_result for row in others):
            return True  # a note on a run that has no result yet
        return bool(others) and reconcile(view, results)[1].changed
    except NextrunError:
        return True


def _came_from_us(view: View, row: Row) -> bool:
    """Whether each of its cells is what some export of the run, however old, could have held."""
    if not view.has(row.number):
        return False
    run = view.run(row.number)
    if row.stated and not run.once_was(row.stated):
        return False
    stored = {**view.values(run), **view.extras(run)}
    return all(
        same(value, stored.get(name)) or any(same(value, old) for old in _once_shown(view, run, name))
        for name, value in (row.values | row.extras).items()
    )


def _once_shown(view: View, run: StoredRun, name: str) -> list[Any]:
    """Its replaced values, and the means of its replicates that `best` has shown as they came in."""
    shown = view.replaced(run).get(name, [])
    if name in view.runs.outcomes:
        alike = [column == column[run.number - 1] for column in view.runs.settings.values()]
        values = view.runs.outcomes[name][np.logical_and.reduce([view.runs.done, *alike])]
        values = values[~np.isnan(values)]
        shown += (values.cumsum() / np.arange(1, len(values) + 1)).tolist()
    return shown
