"""A snapshot of a campaign's runs, one array for each column."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

from numpy.typing import NDArray

from nextrun.arrays import Bools, Floats, Ints
from nextrun.confirmation_record import ConfirmationRecord
from nextrun.readings import Readings

Status = Literal["pending", "done", "failed", "cancelled"]


@dataclass(frozen=True, eq=False)
class Confirmation:
    """One call of `confirm`, under today's names and in today's units."""

    number: int  # from 1
    date: str  # when it was planned, in UTC
    who: str
    document: str  # the campaign file as it stood, as JSON
    record: ConfirmationRecord
    rows: Ints  # of its runs
    dropped: dict[str, Readings]  # in those runs, the readings of outcomes that the file no longer lists
    once_finished: Bools  # for each of them, whether it was ever done or failed
    corrected: Bools  # for each of them, whether a value or its status changed after that


@dataclass(frozen=True)
class Runs:
    """Every run in order of its number, under today's names and in today's units."""

    number: Ints
    status: NDArray[Any]  # of Status
    batch: Ints  # 0 for a run that was not suggested, such as earlier data
    settings: dict[str, NDArray[Any]]  # floats, or str objects for categories; never missing
    readings: dict[str, Readings]  # by measured outcome; a grade's value is its entry in `Outcome.grades`
    just_cancelled: Bools  # cancelled since the last batch was suggested
    recorded: Ints | None = None  # the revision in which each got its first result; by default, its batch
    dates: Floats | None = None  # in days, from the lab's own column; NaN where a run has none
    blocks: dict[str, NDArray[Any]] = field(default_factory=dict)  # each block's levels as text; "" for none
    words: dict[str, NDArray[Any]] = field(default_factory=dict)  # by outcome: a colour, say, or None
    confirmations: tuple[Confirmation, ...] = ()  # oldest first; a selection of runs has none

    def __getitem__(self, rows: Ints) -> "Runs":
        def some(column: Any) -> Any:
            if isinstance(column, dict):
                return {name: values[rows] for name, values in column.items()}
            if isinstance(column, tuple):
                return ()
            return None if column is None else column[rows]

        return Runs(**{each.name: some(getattr(self, each.name)) for each in fields(self)})

    def __len__(self) -> int:
        return len(self.number)

    @property
    def done(self) -> Bools:
        return self._having("done")

    @property
    def failed(self) -> Bools:
        return self._having("failed")

    @property
    def pending(self) -> Bools:
        return self._having("pending")

    @property
    def finished(self) -> Bools:
        return self.done | self.failed

    def _having(self, status: Status) -> Bools:
        return self._masks[status].copy()

    @cached_property
    def _masks(self) -> dict[Status, Bools]:
        return {status: self.status == status for status in ("pending", "done", "failed")}
