"""What a call of `record` or `cancel` did, in numbers and in words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from nextrun.runs import Status
from nextrun.wording import text_of

SPANS_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Receipt:
    added: tuple[int, ...] = ()  # the numbers of new runs
    completed: tuple[int, ...] = ()  # pending runs that got their result
    updated: tuple[int, ...] = ()  # other runs that got further or corrected values
    cancelled: tuple[int, ...] = ()
    unchanged: int = 0  # rows that were recorded already
    empty: int = 0  # rows with no result
    notes: tuple[str, ...] = ()
    dry_run: bool = False
    rows: tuple[dict[str, Any], ...] = ()  # as they were read, in a dry run

    @property
    def changed(self) -> bool:
        return bool(self.added or self.completed or self.updated or self.cancelled)

    @property
    def messages(self) -> list[str]:
        deeds = [
            (self.completed, "Recorded", "Would record", ""),
            (self.added, "Added", "Would add", " as new"),
            (self.updated, "Updated", "Would update", ""),
            (self.cancelled, "Cancelled", "Would cancel", ""),
        ]
        lines = [
            f"{would if self.dry_run else did} {named(numbers)}{how}."
            for numbers, did, would, how in deeds
            if numbers
        ]
        if not self.changed:
            lines.append("Nothing new to record.")
        if self.unchanged:
            lines.append(f"{rows_have(self.unchanged)} already been recorded.")
        if self.empty:
            lines.append(f"{rows_have(self.empty)} no result, and changed nothing.")
        closing = ["This was a dry run: nothing was stored."] if self.dry_run else []
        return [*lines, *self.notes, *closing]

    def __repr__(self) -> str:
        read = (", ".join(f"{name} = {text_of(value)}" for name, value in row.items()) for row in self.rows)
        return "\n".join([*read, *self.messages])


def tally(steps: Iterable[tuple[int, Status | None, Status]]) -> Receipt:
    """The receipt for a write, from each changed run's number, old status and new status."""
    added, completed, updated, cancelled = (list[int]() for _ in range(4))
    for number, old, status in steps:
        if old is None:
            added.append(number)
        elif status == "cancelled" != old:
            cancelled.append(number)
        else:
            (completed if old == "pending" != status else updated).append(number)
    return Receipt(tuple(added), tuple(completed), tuple(updated), tuple(cancelled))


def rows_have(count: int) -> str:
    return "1 row has" if count == 1 else f"{count:,} rows have"


def named(numbers: Sequence[int]) -> str:
    """Run numbers in words, as 'run 3' or '5 runs (1-4, 9)'."""
    if len(numbers) == 1:
        return f"run {numbers[0]}"
    spans: list[list[int]] = []
    for number in sorted(numbers):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    shown = [str(first) if first == last else f"{first}-{last}" for first, last in spans[:SPANS_SHOWN]]
    return f"{len(numbers):,} runs ({', '.join(shown)}{', ...' if len(spans) > SPANS_SHOWN else ''})"
