"""Which of a run's replicates the readings of a long table are, when the table does not number them."""

from collections.abc import Iterator, Mapping

from nextrun.editing import RunTable
from nextrun.recording.conflict import ADD, NEW
from nextrun.recording.receipt import named
from nextrun.recording.rows import RecordOptions, Row, same
from nextrun.spec import Outcome, Value
from nextrun.storage import StoredRun


def place_replicates(
    view: RunTable, targets: Mapping[Row, StoredRun], options: RecordOptions
) -> Iterator[str]:
    """Moves each row's readings to their columns, and yields what the user should hear of that."""
    for outcome in view.spec.measured:
        rows = [row for row in targets if outcome.name in row.results.unnumbered]
        fates = [(_place(view, outcome, row, targets[row], options.new), targets[row].number) for row in rows]
        if numbers := [number for fate, number in fates if fate == "further"]:
            yield f"The readings of {outcome.name} were added to the earlier ones of {named(numbers)}."
        if numbers := [number for fate, number in fates if fate == "known"]:
            yield (
                f"The readings of {outcome.name} equal those stored for {named(numbers)}, and were taken for "
                "the same. If they are further replicates, " + ADD + NEW + "."
            )


def _place(view: RunTable, outcome: Outcome, row: Row, run: StoredRun, new: bool) -> str:
    """A reading that the run has, or had until it was corrected, keeps its column. Others take free ones.

    They are corrections where there is no room, or where the table has only some of the stored readings.
    """
    names, values = outcome.replicates, view.values(run)
    if not (readings := [row.values.pop(name) for name in names if name in row.values]):
        return ""
    stored = {name: values[name] for name in names if name in values}
    if not stored and outcome.name in values:  # from before the outcome had replicates
        stored[names[0]] = row.values[names[0]] = values[outcome.name]
    free = [name for name in names if name not in stored]
    source = row.results.name
    may_be_further = len(readings) <= len(free) and not (
        source and any(event.source == source for event in run.events())
    )
    if new and may_be_further:
        row.values |= zip(free, readings, strict=False)
        return "further" if stored else ""
    matched: dict[str, Value] = {}
    rest = readings
    for known in ({name: [value] for name, value in stored.items()}, view.replaced(run)):
        rest = [reading for reading in rest if not _match(reading, names, known, matched)]
    unmatched = [name for name in stored if name not in matched]
    free = [name for name in free if name not in matched]
    corrects = len(rest) > len(free) or bool(matched and unmatched)
    row.values |= matched | dict(zip([*unmatched, *free] if corrects else free, rest, strict=False))
    if not rest:
        return "known" if may_be_further else ""
    return "further" if stored and not (matched or corrects) else ""


def _match(
    reading: Value, names: tuple[str, ...], known: Mapping[str, list[Value]], matched: dict[str, Value]
) -> bool:
    for name in names:
        if name not in matched and any(same(reading, value) for value in known.get(name, ())):
            matched[name] = reading
            return True
    return False
