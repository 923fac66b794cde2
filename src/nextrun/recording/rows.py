"""The rows of a sheet one by one, and when two values count as the same."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from numpy.typing import NDArray

from nextrun.dates import is_date, same_date, undated
from nextrun.editing import RunTable
from nextrun.errors import Fault, NextrunError
from nextrun.recording.conflict import refusal
from nextrun.runs import Status
from nextrun.sheets import Results, fold, parse_number, parse_numeral, sample_key
from nextrun.spec import Value
from nextrun.spec.layout import JOINER
from nextrun.spec.stored_reading import mean_disagrees, side_and_number
from nextrun.wording import listed, text_of

OWN_NUMBER = "run (sheet)"
OWN_DATE = "date (sheet)"
UNUSED = " (unused)"
# nextrun adds these to the sheets that it writes, and does not store them.
ID_COLUMN = "campaign_id"
WARNING_COLUMN = "campaign_warning"

REMARK = re.compile(r"(note|comment|remark)s?", re.IGNORECASE)


@dataclass(frozen=True)
class RecordOptions:
    """The keyword arguments of `Campaign.record`, which say how to settle questions about the rows."""

    correct: bool = False
    new: bool = False
    dry_run: bool = False
    confirm: str | None = None
    seen: Mapping[int, Mapping[str, Any]] | None = None  # by run
    erase: Mapping[int, Collection[str]] = field(default_factory=dict)  # by run
    ids: Collection[str] = ()  # those that this campaign may have put in a sheet
    skip_unknown: bool = False


@dataclass(slots=True, eq=False)
class Row:
    """Row `index` of `results`, as plain values, with what is known so far of the run that it means."""

    results: Results
    index: int
    number: int | None
    stated: Status | None  # the status that the row gives, where that means something
    values: dict[str, Value]  # settings and outcomes, without the empty ones
    extras: dict[str, Any]
    measured: bool
    typed: bool  # an edit of a named run, and not a line of a table that may be only partly filled in
    foreign: bool  # from a sheet that another campaign wrote
    sheet_id: str  # empty unless nextrun wrote the sheet
    inactive: frozenset[str] = frozenset()  # the parameters that do not apply to its run
    sample: str = ""  # the lab's own name for it
    by_name: bool = False  # its number is that of the run with this name, and was not in the row
    gathered: Collection[str] = ()  # the extras that add to the stored entries, and never replace them

    @property
    def has_result(self) -> bool:
        return self.measured or self.stated is not None

    @property
    def status(self) -> Status:
        return self.stated or ("done" if self.measured else "pending")

    @property
    def place(self) -> str:
        return self.results.place(self.index)

    def fault(self, message: str, field: str | None = None) -> Fault:
        return Fault(f"{self.place}: {message}", field, int(self.results.row[self.index]))


def rows_of(view: RunTable, results: Results, options: RecordOptions) -> list[Row]:
    """A `Row` for each row of the results, with its run's number where it gives one or a known sample."""
    extras = {_extra_name(view, name, results): column for name, column in results.extras.items()}
    extras.pop(WARNING_COLUMN, None)
    edits = not results.from_file and (not results.outcomes or options.seen is not None)
    rows, averaged = [], [outcome for outcome in view.spec.measured if outcome.replicates]
    unread = defaultdict(list)
    # A campaign's first sheet holds its earlier runs, which may be from before a parameter was thought of.
    lacking = (p for p in view.spec.parameters if p.name not in results.settings and p.earlier is not None)
    earlier = {p.name: p.earlier for p in lacking} if results.from_file and not len(view.stored) else {}
    for i, (number, status, values, others) in enumerate(
        zip(
            results.run.tolist(),
            results.status.tolist(),
            _filled(results.settings | results.outcomes),
            _filled(extras),
            strict=False,
        )
    ):
        values |= earlier
        measured = not view.spec.readings.isdisjoint(values)
        run = None if math.isnan(number) else int(number)
        typed = run is not None and (edits or run in options.erase)
        # People leave "pending" standing as they fill in a row, and write "done" before they measure.
        if status == "pending" and measured and typed and _saw_finished(options, run):
            raise NextrunError(
                f"Run {run} cannot both go back to pending and get a result. Do one at a time."
            )
        premature = status == "done" and not measured and _needs_outcome(view, results, run)
        ignored = premature or (status == "pending" and (measured or not typed))
        if premature and typed and view.has(run):
            if options.seen is not None:
                fault = Fault(
                    f"run {run} has no result, so it cannot be done.", "status", int(results.row[i])
                )
                raise refusal("A run that is done needs a result:", [fault], "Give one, or choose failed.")
            typed = bool(values or others) or run in options.erase  # or else it is just an empty row
        ours = str(others.get(ID_COLUMN)).startswith("nr-")  # and not a lab's column of that name
        sheet_id = others.pop(ID_COLUMN) if ours else ""
        foreign = ours and sheet_id.partition("+")[0] not in options.ids
        for outcome in averaged:  # a mean beside its single readings is worked out from them
            singles = [values[name] for name in outcome.replicates if name in values]
            if singles and mean_disagrees(values.pop(outcome.name, None), singles):
                unread[outcome.name].append(int(results.row[i]))
        rows.append(
            Row(
                results,
                i,
                run,
                None if ignored else status,
                values,
                others,
                measured,
                typed,
                foreign,
                sheet_id,
            )
        )
    for name, places in unread.items():
        note = (
            f"The {name} in row {listed(places)} is not the mean of the readings beside it, and was not read."
        )
        results.notes.extend({note} - {*results.notes})
    if (label := view.spec.sheet.id_label) in extras:
        for row in rows:
            row.sample = row.extras.get(label or "", "")
        rows = _joined_by_sample(rows, label or "") if results.long else rows
        find_samples(view, rows)
    gathered = {_extra_name(view, name, results) for name in results.gathered}
    for row in rows if gathered else ():
        row.gathered = gathered
    _move_inactive_to_extras(view, rows)
    return rows


def _joined_by_sample(rows: list[Row], label: str) -> list[Row]:
    """One row for a sample whose settings are on one sheet of a workbook, and its readings on another.

    Rows that contradict each other stay apart, and are refused later.
    """
    samples = rows[0].results.samples or [] if rows else []
    plans = {sample_key(row.sample): row for row in rows if row.sample and not samples[row.index]}
    joined = set()
    for row in (row for row in rows if plans and samples[row.index]):
        plan = plans.pop(sample_key(row.sample), None)
        if (
            plan is None
            or row.number not in (None, plan.number)
            or len({row.stated, plan.stated} - {None}) > 1
        ):
            continue
        spelt = {label: plan.extras[label], "sheet": row.extras.get("sheet")}
        ours, theirs = row.values | row.extras | spelt, plan.values | plan.extras | spelt
        if all(same(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()):
            row.values, row.extras = (
                plan.values | row.values,
                plan.extras | row.extras | {label: plan.extras[label]},
            )
            row.number, row.stated, row.measured = (
                plan.number,
                plan.stated or row.stated,
                plan.measured or row.measured,
            )
            row.foreign, row.sheet_id = plan.foreign, plan.sheet_id
            joined.add(plan)
    return [row for row in rows if row not in joined]


def sample_names(view: RunTable) -> NDArray[Any]:
    """The lab's own name for each run, in order of number; "" for a run that has none."""
    return view.arrays[view.spec.sheet.id_label or ""]


def find_samples(view: RunTable, rows: list[Row]) -> None:
    """Gives each row that has a known sample and no run number the number of that sample's run."""
    if not (named := [row for row in rows if row.sample]):
        return
    label, stored, runs = view.spec.sheet.id_label or "", sample_names(view), view.runs_by_sample
    for row in named:
        numbers = runs.get(sample_key(row.sample), [])
        if row.number is None and len(numbers) == 1:
            row.number, row.by_name = numbers[0], True
        if row.number and row.number in numbers:  # however it is spelt here
            row.extras[label] = stored[row.number - 1]


def _move_inactive_to_extras(view: RunTable, rows: list[Row]) -> None:
    """A value where its parameter does not apply is no setting. Unless it is 0, it is kept as an extra."""
    if view.spec.conditions:
        stored = [view.values(view.run(row.number)) if view.has(row.number) else {} for row in rows]
        settings = [{**old, **row.values} for old, row in zip(stored, rows, strict=True)]
        for row, inactive in zip(rows, view.inactive(settings), strict=True):
            row.inactive = inactive
            row.extras |= {
                name + UNUSED: value for name in sorted(inactive) if (value := row.values.pop(name, 0))
            }


def _saw_finished(options: RecordOptions, run: int | None) -> bool:
    return bool((options.seen or {}).get(run or 0, {}).get("status", "pending") != "pending")


def _extra_name(view: RunTable, header: str, results: Results) -> str:
    """Vial and VIAL on different days are one column."""
    if header.casefold() in (ID_COLUMN, WARNING_COLUMN):
        return header.casefold()
    if header in view.spec.sheet.labels:
        return header
    name = OWN_DATE if header == "date" else view.extra_names.get(header.casefold(), header)
    return header if name in results.extras and header != "date" else name


def _needs_outcome(view: RunTable, results: Results, number: int | None) -> bool:
    """Whether "done" alone says too little. Typed for a run that has outcomes, it takes back a cancelling."""
    if results.from_file or not view.has(number):
        return bool(view.spec.measured)
    return bool(view.spec.measured) and view.spec.readings.isdisjoint(view.values(view.run(number)))


def _filled(columns: Mapping[str, NDArray[Any]]) -> Iterator[dict[str, Any]]:
    names = list(columns)
    cells = zip(*(column.tolist() for column in columns.values()), strict=True) if names else repeat(())
    for row in cells:
        yield {name: cell for name, cell in zip(names, row, strict=True) if cell is not None and cell == cell}


def same(a: Any, b: Any) -> bool:
    """Equal but for what saving a sheet again does: it drops digits, and respells dates and numbers."""
    if a == b:
        return True
    if a is None or b is None:
        return False
    if isinstance(a, str) and isinstance(b, str):
        (side, x), (other, y) = side_and_number(a), side_and_number(b)
        return side == other and same(x, y) if side else same_date(a, b)
    if isinstance(a, str) != isinstance(b, str) and str(a) == str(b):
        return True
    try:
        x, y = (parse_number(value) if isinstance(value, str) else value for value in (a, b))
        return bool(x == y if x % 1 == y % 1 == 0 else math.isclose(x, y, rel_tol=1e-9))
    except (NextrunError, OverflowError, TypeError):
        return text_of(a).casefold() == text_of(b).casefold()


def new_entries(entries: Iterable[str], stored: Iterable[Value]) -> list[str]:
    """The entries, such as analysts or dates, that are in none of the stored lists under any spelling."""
    known = defaultdict(list)
    for entry in (entry for extra in stored for entry in text_of(extra).split(JOINER)):
        known[_entry_key(entry)].append(entry)
    return [x for x in entries if not any(not is_date(x) or same_date(x, y) for y in known[_entry_key(x)])]


def _entry_key(entry: str) -> Hashable:
    numeral = parse_numeral(entry)
    return (
        numeral.smallest
        if numeral and not numeral.unit
        else undated(entry)
        if is_date(entry)
        else fold(entry)
    )


def key_of(values: Mapping[str, Any], names: Iterable[str]) -> int:
    """A hash in single precision, so that values which are the `same` nearly always share one."""
    cells = [values.get(name) for name in names]
    numbers = array("f", [cell for cell in cells if isinstance(cell, int | float)])
    return hash((*numbers, *[isinstance(cell, int | float) or cell for cell in cells]))
