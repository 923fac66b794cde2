"""Which of a run's replicates the readings of a long table are, when the table does not number them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from nextrun.editing import RunTable
from nextrun.errors import Fault
from nextrun.recording.conflict import ADD, NEW
from nextrun.recording.receipt import named
from nextrun.recording.rows import RecordOptions, Row, new_entries, same
from nextrun.spec import Outcome, Value
from nextrun.storage import StoredRun

# The readings were "added", or else could be further replicates though they were taken for the "same" as
# stored ones, for the same but "redated", or for "corrections". They are also corrections in a "full" run.
Fate = Literal["added", "same", "redated", "corrections", "full"] | None


@dataclass
class Placement:
    """What the user has to hear or answer about replicates that were given their columns."""

    notes: list[str] = field(default_factory=list)
    doubts: list[Fault] = field(default_factory=list)
    may_be_further: bool = False  # whether `new` would settle a question
    full: list[str] = field(default_factory=list)  # the outcomes that have no room for more replicates


def place_replicates(view: RunTable, targets: Mapping[Row, StoredRun], options: RecordOptions) -> Placement:
    """Moves each row's unnumbered readings, within `row.values`, to the replicate columns that they mean."""
    found = Placement()
    for outcome in (outcome for outcome in view.spec.measured if outcome.replicates):
        fates = {
            row: _place(view, outcome, row, run, options.new)
            for row, run in targets.items()
            if row.results.unnumbered
        }
        if numbers := [targets[row].number for row in fates if fates[row] == "added"]:
            found.notes.append(
                f"The readings of {outcome.name} were added to the earlier ones of {named(numbers)}."
            )
        if numbers := [targets[row].number for row in fates if fates[row] == "same"]:
            found.notes.append(
                f"The readings of {outcome.name} equal those stored for {named(numbers)}, and were taken for "
                "the same. If they are further replicates, " + ADD + NEW + "."
            )
        found.doubts += [
            row.fault(
                f"run {targets[row].number} already has such a reading of {outcome.name}.", outcome.name
            )
            for row in fates
            if fates[row] == "redated"
        ]
        found.may_be_further |= not {"redated", "corrections"}.isdisjoint(fates.values())
        found.full += [outcome.name] if "full" in fates.values() else []
    return found


def _place(view: RunTable, outcome: Outcome, row: Row, run: StoredRun, new: bool) -> Fate:
    """A reading that the run has, or had until it was corrected, keeps its column. Others take free ones.

    They are corrections where there is no room, or where the table has only some of the stored readings.
    """
    names, values, unnumbered = outcome.replicates, view.values(run), row.results.unnumbered
    dates = {name: unnumbered[name][row.index] for name in names if name in unnumbered and name in row.values}
    if not dates or None in dates.values():
        return None
    stored = {name: values[name] for name in names if name in values}
    readings = {name: row.values.pop(name) for name in dates}
    if not stored and outcome.name in values:  # from before the outcome had replicates
        stored[names[0]] = row.values[names[0]] = values[outcome.name]
    free = [name for name in names if name not in stored]
    later = [
        readings.pop(name) for name in dates if stored and new_entries(dates[name] or (), run.extras.values())
    ]
    earlier, source = list(readings.values()), row.results.name
    recorded_before = bool(source and stored) and any(event.source == source for event in run.events())
    further = later or ([] if recorded_before else earlier)  # what `new` would add
    has_room = 0 < len(further) <= len(free)
    added = further if new and has_room else []
    matched: dict[str, Value] = {}
    known = {name: [value] for name, value in stored.items()}, view.replaced(run)
    rest = [] if added is earlier else _without_matches(earlier, names, known, matched)
    undated = len(matched)
    rest += added or _without_matches(later, names, known, matched)
    unmatched = [name for name in stored if name not in matched]
    free = [name for name in free if name not in matched]
    corrects = len(rest) > len(free) or bool(matched and unmatched and not added)
    row.values |= matched | dict(zip([*unmatched, *free] if corrects else free, rest, strict=False))
    if rest and corrects:
        return "corrections" if has_room and not new else None if matched or has_room else "full"
    # A run keeps only the first entry under `date`, so there a later date may have been recorded before.
    if len(matched) > undated and has_room and not (recorded_before and view.spec.sheet.date):
        return "redated"
    if not rest:
        return "same" if has_room else None
    return "added" if stored and (added or not matched) else None


def _without_matches(
    readings: list[Value],
    names: Sequence[str],
    known: Sequence[Mapping[str, list[Value]]],
    matched: dict[str, Value],
) -> list[Value]:
    """The readings that equal no `known` value of a column. The others go into `matched`, by that column."""
    for values in known:
        readings = [reading for reading in readings if not _match(reading, names, values, matched)]
    return readings


def _match(
    reading: Value, names: Sequence[str], known: Mapping[str, list[Value]], matched: dict[str, Value]
) -> bool:
    for name in names:
        if name not in matched and any(same(reading, value) for value in known.get(name, ())):
            matched[name] = reading
            return True
    return False
