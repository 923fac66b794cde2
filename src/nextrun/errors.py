"""The exceptions that users meet."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self


class Wording(str):
    """Text that names an option or a key, with the words for a page, which has fields and buttons instead.

    `+` and `joined` keep both. An f-string keeps only the first.
    """

    on_page: str

    def __new__(cls, typed: str, on_page: str = "") -> Self:
        text = super().__new__(cls, typed)
        text.on_page = on_page
        return text

    def __add__(self, other: str) -> str:
        return joined("", [self, other])

    def __radd__(self, other: str) -> str:
        return joined("", [other, self])


def on_page(text: str) -> str:
    return text.on_page if isinstance(text, Wording) else text


def joined(separator: str, parts: Iterable[str]) -> str:
    parts = list(parts)
    return Wording(separator.join(parts), separator.join(map(on_page, parts)))


def in_both(change: Callable[[str], str], text: str) -> str:
    return Wording(change(text), change(on_page(text)))


@dataclass(frozen=True)
class Remedy:
    """An answer that would settle a fault, so that a form can ask for it."""

    key: str  # the option or the campaign file's key that takes the answer, such as "sheet" or "convert"
    about: str = ""  # the earlier name, unit or level that it is about
    offer: tuple[float, ...] = ()  # a likely answer, such as a conversion's factor and offset
    offer_text: tuple[str, ...] = ()  # the same for a field, such as 1/60


@dataclass(frozen=True)
class Fault:
    """One mistake in the user's input, placed so that a form can show it beside its field."""

    message: str
    field: str | None = None  # a column's name, or a key such as "parameters.time.range"
    row: int | None = None  # as the user counts: a sheet's row number, or from 1 in a list
    remedies: tuple[Remedy, ...] = ()
    advice: str = ""  # what to do about it, where the message does not say


class NextrunError(Exception):
    """A mistake that the user can put right. The message names the cause, the place and the remedy."""

    def __init__(self, message: str, faults: Iterable[Fault] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.faults = tuple(faults)


class NothingToSuggest(NextrunError):
    """No run can be suggested until the campaign has other results or another file."""


class RunFailed(Exception):
    """Raised by the user's function in `Campaign.run`: these settings gave no result."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing where no choice is close."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[close[0]]}'?" if close else ""
