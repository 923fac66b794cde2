"""Results to be recorded, read from a file, a DataFrame or dicts."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextrun.arrays import Bools, Floats, Ints, Objects
from nextrun.capacity import MAX_LONG_ROWS, MAX_RUNS
from nextrun.errors import Wording
from nextrun.sheets.cells import fold, quoted, shown
from nextrun.sheets.curve_columns import check_curve_columns
from nextrun.sheets.curves import with_curves_spread
from nextrun.sheets.extras import read_extras
from nextrun.sheets.grids import check_rows
from nextrun.sheets.headers import Matcher, header_key, label_key
from nextrun.sheets.long import is_long, widen
from nextrun.sheets.non_data_rows import RowHints
from nextrun.sheets.numerals import is_number
from nextrun.sheets.problems import ON_THE_FORM, Problem, Problems, literal
from nextrun.sheets.proposals import curve_layout, long_layout, proposal, sample_header
from nextrun.sheets.reader import KnownLevels, Reader, level_words
from nextrun.sheets.statuses import read_run_numbers, read_statuses
from nextrun.sheets.table_search import TableSource, find_tables
from nextrun.sheets.tables import Table, title_of
from nextrun.sheets.units import same_unit
from nextrun.spec import Column, Spec
from nextrun.spec.layout import SheetLayout

_RUN = Column(name="run")
_STATUS = Column(name="status")
_EXPORTED = ["run", "status", "batch", "date"]  # how a table of all the runs begins


@dataclass(frozen=True)
class Results:
    """A sheet of results under the campaign's names. Each array has an entry for each row."""

    name: str  # the file's; empty for a table from Python
    sheet: Objects  # empty where the source has no sheets
    row: Ints
    run: Floats  # NaN where none is given
    status: Objects  # None where none is given
    explained: Bools  # whether a result's cell is one that the campaign file says is not measured
    settings: dict[str, NDArray[Any]]  # the columns that were found; NaN or None where empty
    outcomes: dict[str, NDArray[Any]]  # NaN where empty; objects only in a column with words
    extras: dict[str, Objects]  # fit for JSON; None where empty
    notes: list[str]
    unit_stated: set[str]  # the columns whose headers give their unit
    units: dict[str, str]  # of the columns that have one only in the sheet
    # Only for a long table, whose rows here are its samples:
    samples: list[str] | None = None
    gathered: set[str] = field(default_factory=set)  # the extras about single readings, such as the analyst
    # By replicate column: for each reading that is there only by the order of rows, the dates in its row.
    unnumbered: dict[str, list[tuple[str, ...] | None]] = field(default_factory=dict)
    unknown_samples: set[str] = field(default_factory=set)  # no run has these names, so they have no results

    def __len__(self) -> int:
        return len(self.row)

    @property
    def from_file(self) -> bool:
        return bool(self.name)

    @property
    def long(self) -> bool:
        return self.samples is not None

    def place(self, i: int) -> str:
        sample = self.samples[i] if self.samples else ""
        row = f"sample '{sample}' from row {self.row[i]}" if sample else f"row {self.row[i]}"
        return f"{title_of(self.name, self.sheet[i])}, {row}" if self.from_file else row


def read_results(
    source: TableSource,
    spec: Spec,
    *,
    sheet: str | None = None,
    known_levels: KnownLevels | None = None,
    known_samples: Container[str] | None = None,
    foreign: bool = False,
) -> Results:
    """The rows of a file, a DataFrame or dicts, under the campaign's names and in its units.

    `known_levels` gives the levels that a parameter's stored runs have, listed today or not, and
    `known_samples` are the `sample_key`s of those runs.

    A `foreign` table is of another study: it may lack parameters and have any level, and numbers no run.
    """
    status = Column(name="status", columns=(spec.sheet.status,)) if spec.sheet.status else _STATUS
    matcher = Matcher([*(() if foreign else [_RUN]), status, *_columns(spec)])
    problems = Problems()
    found = _find(with_curves_spread(source, spec), sheet, spec, matcher, foreign)
    if len(found) > 1:  # one sheet may give the settings of another's samples
        known_samples = None
    tables = [
        widen(table, spec.sheet, _columns(spec), problems, known_samples)
        if is_long(table, spec.sheet)
        else table
        for table in found
    ]
    check_rows(sum(len(table.rows) for table in tables), MAX_RUNS)
    readers = [
        Reader(table, matcher, spec.sheet, problems, _unmatched_columns(table, spec)) for table in tables
    ]
    gathered: set[str] = set()
    own, settings, outcomes, extras = zip(
        *(_read(r, spec, known_levels, foreign, gathered) for r in readers), strict=True
    )
    _check_units(readers)
    problems.check("It cannot be read." if foreign else "Nothing was recorded.")
    join = partial(_joined, sizes=[len(table.rows) for table in tables])
    rows, notes = join(own), list(dict.fromkeys(note for table in tables for note in table.notes))
    named = {"sheet": rows["sheet"]} if tables[0].chosen else {}
    kept = named | {f"{name} (sheet)" if name in named else name: v for name, v in join(extras).items()}
    long = any(table.samples is not None for table in tables)
    return Results(
        tables[0].file,
        **rows,
        settings=join(settings),
        outcomes=join(outcomes),
        extras=kept,
        notes=notes,
        unit_stated=set.intersection(*(r.unit_stated for r in readers)),
        units={name: unit for reader in readers for name, unit in reader.units.items()},
        samples=[name for t in tables for name in t.samples or [""] * len(t.rows)] if long else None,
        gathered=gathered | ({"sheet"} if long else set()),
        unnumbered={
            name: [dates for t in tables for dates in t.unnumbered.get(name, [None] * len(t.rows))]
            for name in {name for table in tables for name in table.unnumbered}
        },
        unknown_samples={name for table in tables for name in table.unknown_samples},
    )


def _find(source: TableSource, sheet: str | None, spec: Spec, matcher: Matcher, foreign: bool) -> list[Table]:
    """The tables of results as they stand, wide or long."""
    layout, long = spec.sheet, spec.sheet.long
    sample = [Column(name=layout.id_label, columns=(layout.id,))] if layout.id and layout.id_label else []
    own = [*sample, *(Column(name=header) for header in ((long.key, long.value) if long else ()))]
    keys = [[p.name] for p in spec.parameters] if foreign else [["run"], _needed(spec)]
    hints = RowHints(
        level_words([*spec.parameters, *spec.measured]),
        layout.rows,
        [*keys, *([column.name] for column in sample)],
        ["status", *(column.name for column in (*spec.entered, *own))],
        layout.pattern,
        [layout.id_label or "run", long.key] if long else (),
    )
    propose = partial(_propose_keys, spec=spec, matcher=matcher)
    limit = MAX_LONG_ROWS if long else MAX_RUNS
    tables = find_tables(source, sheet, limit, Matcher([*matcher.columns, *own]), hints, propose)
    for table in () if foreign else tables:
        propose(table)
    return tables


def _propose_keys(table: Table, spec: Spec, matcher: Matcher) -> None:
    """Refuses a table that only `long` or `id` would make sense of."""
    if is_long(table, spec.sheet):
        if spec.sheet.id or "run" in matcher.match(table.headers):
            return
        raise proposal(table, SheetLayout(id=sample_header(table) or table.headers[0]))
    matches = matcher.match(table.headers)
    if (found := matches.keys()).isdisjoint(column.name for column in spec.entered):
        taken = {j for name in found - {"run"} for j in matches[name]}
        free = ["" if j in taken or header == "note" else header for j, header in enumerate(table.headers)]
        if layout := long_layout(replace(table, headers=free), spec.entered):
            raise proposal(table, layout)
        if layout := curve_layout(table, spec, taken):
            raise proposal(table, layout)
    unplaced = not spec.sheet.id and found.isdisjoint(["run", *(p.name for p in spec.parameters)])
    if unplaced and found and (header := sample_header(table)):
        raise proposal(table, SheetLayout(id=header))


def _joined(parts: Sequence[dict[str, NDArray[Any]]], sizes: Sequence[int]) -> dict[str, NDArray[Any]]:
    """Each column over all the sheets, with gaps where one lacks it."""
    if len(parts) == 1:
        return parts[0]
    kinds = {name: values.dtype for part in parts for name, values in part.items()}
    sized = list(zip(parts, sizes, strict=True))
    return {
        name: np.concatenate([part[name] if name in part else np.full(n, None, kind) for part, n in sized])
        for name, kind in kinds.items()
    }


def _columns(spec: Spec) -> list[Column]:
    return [*spec.parameters, *spec.entered, *(outcome for outcome in spec.outcomes if outcome.formula)]


def _needed(spec: Spec) -> list[str]:
    return [p.name for p in spec.parameters if not p.context and p.earlier is None and not p.only_if]


def _unmatched_columns(table: Table, spec: Spec) -> set[int]:
    """The columns that are only kept or ignored. In our own sheets `run` and `status` never are."""
    headers = table.headers
    kept = set(map(header_key, (*spec.sheet.extras, *spec.sheet.labels, spec.sheet.id or ""))) - {""}
    suggested = ("status", "note") in pairwise(headers) or any(h.endswith("_predicted") for h in headers)
    is_ours = not table.file or headers[:4] == _EXPORTED or (headers[:1] == ["run"] and suggested)
    ours = ("run", "status") if is_ours and table.samples is None else ()
    names = {*spec.readings, *(parameter.name for parameter in spec.parameters)}
    analytes = {
        j for j, a in table.analytes.items() if header_key(a.name) in kept and headers[j] not in names
    }
    listed = {j for j, h in enumerate(headers) if header_key(h) in kept and h not in ours}
    return _computed(table, spec) | listed | analytes | {*table.gathered}


def _computed(table: Table, spec: Spec) -> set[int]:
    """The columns that nextrun works out, and so never takes back."""
    headers = [header.lower() for header in table.headers]
    ours = {"p_feasible"}
    for name in (name.lower() for outcome in spec.outcomes for name in (outcome.name, *outcome.was)):
        # Ours come with p_feasible, or after a run's number. Others are the lab's.
        pair = {f"{name}_predicted", f"{name}_sd"}
        if f"{name}_predicted" in headers and (
            "p_feasible" in headers or (headers[0] == "run" and pair <= {*headers})
        ):
            ours |= pair | {f"{name}_margin"}
        ours |= {f"{name}_margin"} if headers[:1] == ["run"] else set()
    places = {j for j, header in enumerate(headers) if header in ours}
    return places | {2, 3} if table.headers[:4] == _EXPORTED else places


def _read(
    reader: Reader, spec: Spec, known_levels: KnownLevels | None, foreign: bool, gathered: set[str]
) -> list[dict[str, NDArray[Any]]]:
    """One table's row facts, settings, outcomes and extras. Adds a long table's extras to `gathered`."""
    table, found, sample = reader.table, reader.found, spec.sheet.id_label
    headers = {*map(label_key, table.headers), *(["sheet"] if table.chosen else [])}
    named = "run" in found or (sample and label_key(sample) in headers)
    needed = _needed(spec) if table.file and not foreign and not named else ()
    if foreign:
        known_levels = lambda name: set(map(shown, reader.cells(name)))  # noqa: E731
    check_curve_columns(reader, spec)
    settings = reader.settings(spec.parameters, needed, known_levels)
    outcomes = {o.name: reader.values(o, spec.takes_words(o)) for o in spec.entered if o.name in found}
    extras = {}
    if reader.others:
        is_plan = bool(sample and label_key(sample) in headers and found.keys() >= set(_needed(spec)))
        _check_outcomes(reader, spec, outcomes, is_plan)
        places = sorted(set(reader.others) - _computed(table, spec))
        reserved = ["run", "status", "batch", *(column.name for column in _columns(spec))]
        for j, name, values in read_extras(reader, places, reserved):
            extras[name] = values
            gathered |= {name} if j in table.gathered else set()
    usual = [name for name in spec.sheet.labels if name != sample and table.samples is None]
    if lacking := [name for name in usual if table.file and label_key(name) not in headers]:
        table.notes.append(f"There is no column for {quoted(lacking)} in {table.title}.")
    own = {"sheet": np.full(len(table.rows), table.sheet, object), "row": np.array(table.rows, dtype=int)}
    own |= {"run": read_run_numbers(reader), "status": read_statuses(reader)}
    own["explained"] = reader.explained(outcomes)
    return [own, settings, outcomes, extras]


def _check_outcomes(reader: Reader, spec: Spec, outcomes: dict[str, NDArray[Any]], is_plan: bool) -> None:
    """No result may end up among the extras without a word. A plan names samples and gives their settings."""
    table, hint = reader.table, _status_hint(reader)
    absent = [outcome for outcome in spec.asked if outcome.name not in outcomes]
    unused = absent and any(is_number(cell) for j in reader.unknown for cell in table.columns[j])
    typed_in, suspected = bool(table.file) and table.headers[:4] != _EXPORTED, False
    for outcome in spec.asked:
        gaps = pd.isna(outcomes.get(outcome.name, np.full(len(table.rows), None)))
        loosely = outcome in absent or bool(typed_in and gaps.all())
        suspected |= reader.look_alike(outcome, loosely=loosely, gaps=gaps)
    if table.samples is not None:  # its results come in parts
        for outcome in (
            o for o in spec.measured if o.replicates and outcomes.keys().isdisjoint(o.replicates)
        ):
            reader.look_alike(outcome, loosely=True, gaps=np.ones(len(table.rows), dtype=bool))
        if unknown := dict.fromkeys(table.analytes[j].name for j in reader.unknown if j in table.analytes):
            note = f"Kept with the runs, though the campaign has no such outcome: {quoted(unknown)}."
            given = {o.entry for o in spec.measured if any(c.name in outcomes for c in (o, *o.parts))}
            if lacking := dict.fromkeys(o.entry for o in spec.measured if o.entry not in given):
                note += (
                    f" There is no result for {quoted(lacking)}. If the lab has another name "
                    "for an outcome, list it under that outcome's columns, and record the sheet again."
                )
            table.notes.append(note)
    elif unused and (outcomes or is_plan) and table.file:
        table.notes.append(f"There is no column for {quoted(o.name for o in absent)} in {table.title}.")
    elif unused and not (outcomes or is_plan or suspected or "status" in reader.found):
        for outcome in absent:
            reader.missing(outcome, hint)
    table.notes += [hint] if hint else []


def _status_hint(reader: Reader) -> str:
    if "status" in reader.found or reader.look_alike(_STATUS):
        return ""
    headers = (reader.table.headers[j] for j in reader.unknown)
    header = next((header for header in headers if re.search("success|fail", fold(header))), "")
    remedy = f"add status = {literal(header)} under [sheet] in the campaign file"
    return (
        header and f"If '{header}' says which runs failed, " + Wording(remedy, f"say so {ON_THE_FORM}") + "."
    )


def _check_units(readers: Sequence[Reader]) -> None:
    """Where the campaign file gives no unit, the sheets must at least agree."""
    first: dict[str, str] = {}
    for reader in readers:
        for name, unit in reader.units.items():
            if not same_unit(unit, first.setdefault(name, unit)):
                cause = f"the unit is {unit}, but an earlier sheet has {first[name]}"
                remedy = f"Give {name} a unit in the campaign file."
                reader.complain(reader.found[name], Problem(cause, remedy), name)
