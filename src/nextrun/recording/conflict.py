"""The errors that stop a sheet from being recorded."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any, Literal

from nextrun.errors import Fault, NextrunError, Wording, joined

Option = Literal["correct", "new", "skip_unknown"]

CORRECT = Wording("--correct (correct=True)", "“Replace the stored values”")
NEW = Wording("--new (new=True)", "“Record them as new runs”")
SKIP = Wording("--skip-unknown (skip_unknown=True)", "“Leave those samples out”")
ADD = Wording("add ", "choose ")
SHOWN = 20


class Conflict(NextrunError):
    """The rows can be read in more than one way. Each of `options` is a keyword that picks one."""

    def __init__(self, message: str, faults: Iterable[Fault] = (), options: Iterable[Option] = ()) -> None:
        super().__init__(message, faults)
        self.options = tuple(options)
        self.rows: tuple[dict[str, Any], ...] = ()  # as they were read, in a dry run

    @property
    def confirm(self) -> str | None:
        """A code that stands for exactly the listed changes, where they can be confirmed."""
        listed = ascii([fault.message for fault in self.faults])
        return sha256(listed.encode()).hexdigest()[:10] if "correct" in self.options else None


def refusal(cause: str, faults: Sequence[Fault], remedy: str, *options: Option) -> NextrunError:
    """The error for a sheet that is not recorded: a Conflict if any of `options` would let it in."""
    shown = faults if "correct" in options else faults[:SHOWN]  # nobody can confirm what was left out
    lines = [f"  {fault.message}" for fault in shown]
    if len(faults) > len(shown):
        lines.append(f"  and {len(faults) - len(shown):,} more")
    message = joined("\n", [f"Nothing was recorded. {cause}", *lines, remedy])
    if options:
        return Conflict(message, faults, options)
    return NextrunError(message, (replace(fault, advice=remedy) for fault in faults))
