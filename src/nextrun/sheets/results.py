"""Results to be recorded, read from a file, a DataFrame or dicts."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextrun.arrays import Floats, Ints, Objects
from nextrun.capacity import MAX_RUNS
from nextrun.sheets.grids import check_rows
from nextrun.sheets.headers import Matcher, header_key
from nextrun.sheets.numerals import parse_numeral
from nextrun.sheets.problems import Problem, Problems
from nextrun.sheets.reader import KnownLevels, Reader, level_words, per_cell
from nextrun.sheets.sources import Source, find_tables, open_source, quoted
from nextrun.sheets.tables import Table, letters, title_of
from nextrun.sheets.words import NOT_MEASURED, STATUS_WORDS, Cell, Percent, fold, is_empty, shown
from nextrun.spec import Column, Spec, Value

_RUN = Column(name="run")
_STATUS = Column(name="status")
_EXPORTED = {"run", "status", "batch", "date"}
_SAFE_AS_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]\d\d?)?")  # not 007, nor well 2E5
_EXTRA_NAMES = {"note": "note", "notes": "note", "date": "date"}


@dataclass(frozen=True)
class Results:
    """One entry in each array for each row."""

    name: str  # the file's; empty for a table from Python
    sheet: Objects  # empty where the source has no sheets
    row: Ints
    run: Floats  # NaN where none is given
    status: Objects  # None where none is given
    settings: dict[str, NDArray[Any]]  # the columns that were found; NaN or None where empty
    outcomes: dict[str, Floats]  # likewise
    extras: dict[str, Objects]  # fit for JSON; None where empty
    notes: list[str]

    def __len__(self) -> int:
        return len(self.row)

    @property
    def from_file(self) -> bool:
        return bool(self.name)

    def place(self, i: int) -> str:
        row = f"row {self.row[i]}"
        return f"{title_of(self.name, self.sheet[i])}, {row}" if self.from_file else row


def read_results(
    source: Source, spec: Spec, *, sheet: str | None = None, known_levels: KnownLevels | None = None
) -> Results:
    """`known_levels` gives the levels that a parameter's stored runs have, listed today or not."""
    status = Column(name="status", columns=(spec.sheet.status,)) if spec.sheet.status else _STATUS
    matcher = Matcher([_RUN, status, *spec.parameters, *spec.outcomes])
    book = open_source(source, MAX_RUNS, sheet, spec.sheet.pattern)
    tables = find_tables(book, matcher, lambda names: _suffices(names, spec), level_words(spec.parameters))
    check_rows(sum(len(table.rows) for table in tables), MAX_RUNS)
    problems = Problems()
    parts = [_read(table, spec, matcher, problems, known_levels or (lambda name: ())) for table in tables]
    problems.check("Nothing was recorded.")
    return parts[0] if len(parts) == 1 else _joined(parts)


def _needed(spec: Spec) -> list[Column]:
    return [p for p in spec.parameters if not p.context and p.earlier is None]


def _suffices(names: Collection[str], spec: Spec) -> bool:
    says_which = "run" in names or all(parameter.name in names for parameter in _needed(spec))
    return says_which and any(column.name in names for column in (*spec.measured, _STATUS))


def _read(
    table: Table, spec: Spec, matcher: Matcher, problems: Problems, known_levels: KnownLevels
) -> Results:
    computed = _computed_headers(spec)
    ours = _is_ours(table)
    dropped = {j for j, header in enumerate(table.headers) if header_key(header) in computed}
    if _EXPORTED.issubset(table.headers):
        dropped |= {table.headers.index("batch"), table.headers.index("date")}
    kept = set(map(header_key, spec.sheet.extras)) - ({"run", "status"} if ours else set())
    aside = {j for j, header in enumerate(table.headers) if header_key(header) in kept}
    reader = Reader(table, matcher, spec.sheet, problems, aside | dropped)
    found, said = reader.found, dict[int, str]()
    settings = {p.name: reader.setting(p, known_levels) for p in spec.parameters if p.name in found}
    outcomes = {o.name: reader.numbers(o, said=said) for o in spec.measured if o.name in found}
    _check_columns(reader, spec, outcomes)
    return Results(
        name=table.file,
        sheet=np.full(len(table.rows), table.sheet, dtype=object),
        row=np.array(table.rows, dtype=int),
        run=_run_numbers(reader),
        status=_statuses(reader, said),
        settings=settings,
        outcomes=outcomes,
        extras=dict(_extras(table, [j for j in reader.others if j not in dropped], spec)),
        notes=table.notes,
    )


def _computed_headers(spec: Spec) -> set[str]:
    names = [name for outcome in spec.outcomes for name in (outcome.name, *outcome.was)]
    computed = [f"{name}_{kind}" for name in names for kind in ("predicted", "sd", "margin")]
    own = (column.name for column in (*spec.parameters, *spec.outcomes))
    return set(map(header_key, [*computed, "p_feasible"])) - set(map(header_key, own))


def _is_ours(table: Table) -> bool:
    """Whether `run` and `status` are the campaign's own, even if the lab has such columns too."""
    headers = set(table.headers)
    if not table.file or ("run" in headers and "p_feasible" in headers):
        return True
    return headers >= _EXPORTED or headers >= {"run", "status", "note"}


def _check_columns(reader: Reader, spec: Spec, outcomes: dict[str, Floats]) -> None:
    """Nothing that was meant for the campaign may end up as an extra without a word."""
    found, table = reader.found, reader.table
    for parameter in spec.parameters:
        if parameter.name not in found:
            if table.file and "run" not in found and parameter in _needed(spec):
                reader.missing(parameter)
            else:
                reader.look_alike(parameter)
    if "status" not in found:
        reader.look_alike(_STATUS)
    if not reader.others:
        return
    for outcome in spec.measured:
        if not outcomes and "status" not in found and reader.has_unused_numbers():
            reader.missing(outcome)
        elif outcome.name not in found or np.isnan(outcomes[outcome.name]).all():
            reader.look_alike(outcome, loosely=True, numeric=True)
        else:
            reader.check_gaps(outcome, np.isnan(outcomes[outcome.name]))
    absent = [outcome.name for outcome in spec.measured if outcome.name not in found]
    if absent and outcomes and table.file and reader.has_unused_numbers():
        table.notes.append(f"There is no column for {quoted(absent)} in {table.title}.")


def _run_numbers(reader: Reader) -> Floats:
    if "run" not in reader.found:
        return np.full(len(reader.table.rows), math.nan)
    header = reader.table.headers[reader.found["run"]]

    def read(cell: Cell) -> float | Problem:
        text = shown(cell)
        if number := re.fullmatch(r"#?(\d{1,15})([.,]0{1,2})?", text):
            return float(number[1])
        if fold(text) in NOT_MEASURED:
            return math.nan
        remedy = (
            f'If this is the lab\'s own column, add extras = ["{header}"] under [sheet] in the campaign file.'
        )
        return Problem(f"'{text}' is not a run number", remedy)

    values = per_cell(reader.table.columns[reader.found["run"]], read)
    return np.array(list(reader.without_problems("run", values, math.nan)))


def _statuses(reader: Reader, said: dict[int, str]) -> Objects:
    """From the status column, and from words such as 'failed' in the cells of outcomes."""
    layout = reader.layout
    words = STATUS_WORDS | {fold(shown(w)): "done" for w in layout.done}
    words |= {fold(shown(w)): "failed" for w in layout.failed}

    def read(cell: Cell) -> str | Problem | None:
        word = fold(shown(cell))
        word = re.sub(r"^(\d+)[.,]0+$", r"\1", word)
        if word in words or word in NOT_MEASURED:
            return words.get(word)
        return Problem(
            f"'{shown(cell)}' is not a status",
            "A status is done, failed, cancelled or pending. Give the lab's own words under [sheet] in the "
            'campaign file, as in done = ["good"] and failed = ["bad"], or only keep the column: '
            f'extras = ["{reader.table.headers[reader.found["status"]]}"].',
        )

    cells = reader.cells("status") if "status" in reader.found else [None] * len(reader.table.rows)
    values = per_cell(cells, read)
    for i, status in said.items():
        if values[i] == "done":
            cause = f"the run is marked done, but an outcome says {status}"
            values[i] = Problem(
                cause, "Change the status, or empty the outcome if only its measurement failed."
            )
        elif values[i] in (None, "pending"):
            values[i] = status
    return np.array(list(reader.without_problems("status", values, None)), dtype=object)


def _extras(table: Table, places: list[int], spec: Spec) -> Iterator[tuple[str, Objects]]:
    taken = {"run", "status", "batch", *(column.name for column in (*spec.parameters, *spec.outcomes))}
    for j in places:
        header = table.headers[j] or f"column {letters(j)}"
        name = _EXTRA_NAMES.get(header_key(header), header)
        values = per_cell(table.columns[j], _text if name == "note" else _from_file if table.file else _plain)
        if any(value is not None for value in values):
            while name in taken:
                name = f"{name} (sheet)"
            taken.add(name)
            yield name, np.array(values, dtype=object)


def _text(cell: Cell) -> str | None:
    return shown(cell) or None


def _plain(cell: Cell) -> Value | None:
    cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
    if isinstance(cell, int) or (type(cell) is float and math.isfinite(cell)):
        return cell
    return None if is_empty(cell) else shown(cell)


def _from_file(cell: Cell) -> Value | None:
    """The same value from a CSV file as from a workbook."""
    if isinstance(cell, str) and _SAFE_AS_NUMBER.fullmatch(cell):
        numeral = parse_numeral(cell)
        if numeral and not (numeral.two_ways and "," in cell):
            cell = float(numeral.smallest)
    whole = (
        isinstance(cell, float) and not isinstance(cell, Percent) and cell.is_integer() and abs(cell) < 1e15
    )
    return int(cell) if whole else _plain(cell)


def _joined(parts: Sequence[Results]) -> Results:
    def join(groups: list[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
        kinds = {name: values.dtype for group in groups for name, values in group.items()}
        return {
            name: np.concatenate(
                [
                    g[name] if name in g else np.full(len(p), None, kind)
                    for g, p in zip(groups, parts, strict=True)
                ]
            )
            for name, kind in kinds.items()
        }

    return Results(
        name=parts[0].name,
        **join([{"sheet": p.sheet, "row": p.row, "run": p.run, "status": p.status} for p in parts]),
        settings=join([part.settings for part in parts]),
        outcomes=join([part.outcomes for part in parts]),
        extras=join([part.extras for part in parts]),
        notes=[note for part in parts for note in part.notes],
    )
