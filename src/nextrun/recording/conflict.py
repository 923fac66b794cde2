"""The errors that stop a sheet from being recorded."""

from collections.abc import Iterable, Sequence
from typing import Literal

from nextrun.errors import Fault, NextrunError

Option = Literal["correct", "new"]

CORRECT = "--correct (correct=True)"
NEW = "--new (new=True)"
SHOWN = 20


class Conflict(NextrunError):
    """The rows can be read in more than one way. Each of `options` is a keyword that picks one."""

    def __init__(self, message: str, faults: Iterable[Fault] = (), options: Iterable[Option] = ()) -> None:
        super().__init__(message, faults)
        self.options = tuple(options)


def refusal(cause: str, faults: Sequence[Fault], remedy: str, *options: Option) -> NextrunError:
    lines = [f"  {fault.message}" for fault in faults[:SHOWN]]
    if len(faults) > SHOWN:
        lines.append(f"  and {len(faults) - SHOWN:,} more")
    message = "\n".join([f"Nothing was recorded. {cause}", *lines, remedy])
    return Conflict(message, faults, options) if options else NextrunError(message, faults)
