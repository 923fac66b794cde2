"""Results to be recorded, read from a file, a DataFrame or dicts."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextrun.arrays import Floats, Ints, Objects
from nextrun.capacity import MAX_RUNS
from nextrun.sheets.extras import read_extras
from nextrun.sheets.grids import check_rows
from nextrun.sheets.headers import Matcher, header_key
from nextrun.sheets.problems import Problem, Problems, literal
from nextrun.sheets.reader import KnownLevels, Reader, level_words
from nextrun.sheets.sources import Source, find_tables, open_source, quoted
from nextrun.sheets.statuses import read_run_numbers, read_statuses
from nextrun.sheets.tables import Table, title_of
from nextrun.sheets.units import same_unit
from nextrun.sheets.words import fold
from nextrun.spec import Column, Spec, reserved_names

_RUN = Column(name="run")
_STATUS = Column(name="status")
_EXPORTED = ["run", "status", "batch", "date"]  # how a table of all the runs begins


@dataclass(frozen=True)
class Results:
    """One entry in each array for each row."""

    name: str  # the file's; empty for a table from Python
    sheet: Objects  # empty where the source has no sheets
    row: Ints
    run: Floats  # NaN where none is given
    status: Objects  # None where none is given
    settings: dict[str, NDArray[Any]]  # the columns that were found; NaN or None where empty
    outcomes: dict[str, NDArray[Any]]  # NaN where empty; objects only in a column with words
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
    readers = [_reader(table, spec, matcher, problems) for table in tables]
    parts = [_read(reader, spec, known_levels) for reader in readers]
    _check_units(readers)
    problems.check("Nothing was recorded.")
    return parts[0] if len(parts) == 1 else _joined(parts)


def _needed(spec: Spec) -> list[Column]:
    return [p for p in spec.parameters if not p.context and p.earlier is None]


def _suffices(names: Collection[str], spec: Spec) -> bool:
    says_which = "run" in names or all(parameter.name in names for parameter in _needed(spec))
    return says_which and any(column.name in names for column in (*spec.measured, _STATUS))


def _reader(table: Table, spec: Spec, matcher: Matcher, problems: Problems) -> Reader:
    kept = set(map(header_key, spec.sheet.extras))
    ours = ("run", "status") if _is_ours(table) else ()
    aside = {j for j, header in enumerate(table.headers) if header_key(header) in kept and header not in ours}
    return Reader(table, matcher, spec.sheet, problems, aside | _computed(table, spec))


def _is_ours(table: Table) -> bool:
    """Whether `run` and `status` are the campaign's own, even if the lab has such columns too."""
    if not table.file or table.headers[:4] == _EXPORTED:
        return True
    to_fill_in = ("status", "note") in pairwise(table.headers)
    return table.headers[:1] == ["run"] and (
        to_fill_in or any(h.endswith("_predicted") for h in table.headers)
    )


def _computed(table: Table, spec: Spec) -> set[int]:
    """The columns that nextrun works out, and so never takes back."""
    names = reserved_names([name for outcome in spec.outcomes for name in (outcome.name, *outcome.was)])
    predictions = (
        set(names) - {*_EXPORTED, "note"} - {c.name.lower() for c in (*spec.parameters, *spec.outcomes)}
    )
    places = {j for j, header in enumerate(table.headers) if header.lower() in predictions}
    return places | {2, 3} if table.headers[:4] == _EXPORTED else places


def _read(reader: Reader, spec: Spec, known_levels: KnownLevels | None) -> Results:
    table, found = reader.table, reader.found
    settings = {p.name: reader.setting(p, known_levels) for p in spec.parameters if p.name in found}
    outcomes = {o.name: reader.values(o) for o in spec.measured if o.name in found}
    _check_settings(reader, spec)
    extras = {}
    if reader.others:
        _check_outcomes(reader, spec, outcomes)
        places = sorted(set(reader.others) - _computed(table, spec))
        reserved = ["run", "status", "batch", *(column.name for column in (*spec.parameters, *spec.outcomes))]
        extras = dict(read_extras(table, places, reserved))
    return Results(
        name=table.file,
        sheet=np.full(len(table.rows), table.sheet, dtype=object),
        row=np.array(table.rows, dtype=int),
        run=read_run_numbers(reader),
        status=read_statuses(reader),
        settings=settings,
        outcomes=outcomes,
        extras=extras,
        notes=table.notes,
    )


def _check_settings(reader: Reader, spec: Spec) -> None:
    needed = {p.name for p in _needed(spec)} if reader.table.file and "run" not in reader.found else ()
    for parameter in spec.parameters:
        if parameter.name not in reader.found:
            (reader.missing if parameter.name in needed else reader.look_alike)(parameter)


def _check_outcomes(reader: Reader, spec: Spec, outcomes: dict[str, NDArray[Any]]) -> None:
    """No result may end up among the extras without a word."""
    table, hint = reader.table, _status_hint(reader)
    if not outcomes and "status" not in reader.found and reader.has_unused_numbers():
        if not any(reader.look_alike(outcome, loosely=True) for outcome in spec.measured):
            for outcome in spec.measured:
                reader.missing(outcome, hint and f" {hint}")
        return
    typed_in = table.file and table.headers[:4] != _EXPORTED
    for outcome in spec.measured:
        values = outcomes.get(outcome.name)
        if values is None or (typed_in and pd.isna(values).all()):
            reader.look_alike(outcome, loosely=True, numeric=True)
        else:
            reader.check_gaps(outcome, pd.isna(values))
    absent = [outcome.name for outcome in spec.measured if outcome.name not in outcomes]
    if absent and outcomes and table.file and reader.has_unused_numbers():
        table.notes.append(f"There is no column for {quoted(absent)} in {table.title}.")
    table.notes += [hint] if hint else []


def _status_hint(reader: Reader) -> str:
    if "status" in reader.found or reader.look_alike(_STATUS):
        return ""
    for header in (reader.table.headers[j] for j in reader.strangers):
        if re.search("success|fail", fold(header)):
            return (
                f"If '{header}' says which runs failed, add status = {literal(header)} under [sheet] in the "
                "campaign file."
            )
    return ""


def _check_units(readers: Sequence[Reader]) -> None:
    """Where the campaign file gives no unit, the sheets must at least agree."""
    first: dict[str, str] = {}
    for reader in readers:
        for name, unit in reader.units.items():
            if not same_unit(unit, first.setdefault(name, unit)):
                cause = f"the unit is {unit}, but an earlier sheet has {first[name]}"
                reader.complain(
                    reader.found[name], Problem(cause, f"Give {name} a unit in the campaign file."), name
                )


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
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
    )
