"""The one set-point that every answer shows."""

from dataclasses import dataclass

from nextrun.arrays import Floats
from nextrun.handover.settings import settings_at, settings_text
from nextrun.surrogates import Surrogates


@dataclass(frozen=True, eq=False)
class Recommendation:
    """A set-point. Where there is none it is false, and `reason` says why and what is needed."""

    surrogates: Surrogates
    point: Floats  # one row, or none
    name: str = ""  # for use in a sentence, such as "the compromise"
    row: int | None = None  # of the run that it is taken from
    reason: str = ""
    notes: tuple[str, ...] = ()  # sentences to show beside it

    @classmethod
    def none(cls, surrogates: Surrogates, reason: str) -> "Recommendation":
        return cls(surrogates, surrogates.points[:0], reason=reason)

    def __bool__(self) -> bool:
        return len(self.point) > 0

    def text(self) -> str:
        """The settings that apply, with their units."""
        return settings_text(self.surrogates.spec, settings_at(self.surrogates, self.point))
