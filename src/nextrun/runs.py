"""A snapshot of a campaign's runs, one array for each column."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from nextrun.arrays import Bools, Floats, Ints

Status = Literal["pending", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class Runs:
    """Every run in order of its number, under today's names and in today's units."""

    number: Ints
    status: NDArray[Any]  # of Status
    batch: Ints  # 0 for a run that was not suggested, such as earlier data
    settings: dict[str, NDArray[Any]]  # floats, or str objects for categories; never missing
    outcomes: dict[str, Floats]  # each measured outcome; NaN where it was not measured
    just_cancelled: Bools  # cancelled since the last batch was suggested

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
        mask: Bools = self.status == status
        return mask
