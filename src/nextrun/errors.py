"""The exceptions that users meet."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Fault:
    """One mistake in the user's input, placed so that a form can show it beside its field."""

    message: str
    field: str | None = None  # a column's name, or a key such as "parameters.time.range"
    row: int | None = None  # as the user counts: a sheet's row number, or from 1 in a list


class NextrunError(Exception):
    """A mistake that the user can put right. The message names the cause, the place and the remedy."""

    def __init__(self, message: str, faults: Iterable[Fault] = ()) -> None:
        super().__init__(message)
        self.faults = tuple(faults)


class NothingToSuggest(NextrunError):
    """No run can be vouched for until the campaign has other results or another file."""


class RunFailed(Exception):
    """Raised by the user's function in `Campaign.run`: these settings gave no result."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing where no choice is close."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[close[0]]}'?" if close else ""
