"""Runs that are planned, and not yet stored."""

from dataclasses import dataclass

from nextrun.arrays import Floats
from nextrun.confirmation_record import ConfirmationRecord
from nextrun.spec import Value
from nextrun.surrogates import Surrogates


@dataclass(frozen=True)
class Plan:
    settings: dict[str, list[Value]]
    notes: list[str]
    margins: dict[str, Floats]  # by safety outcome: how far inside its limit each run is predicted to be
    surrogates: Surrogates | None = None  # those of the level that it was planned for
    confirmation: ConfirmationRecord | None = None  # what the runs are to confirm

    def __len__(self) -> int:
        return len(next(iter(self.settings.values())))
