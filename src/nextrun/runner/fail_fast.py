"""Tells a broken script from failed experiments.

An exit code, a crash or a time-out may come of the settings, or of a mistake that would fail every run.
So until one run has succeeded, such failures are held back, and several alike are taken for a mistake.
"""

import re
from dataclasses import dataclass

from nextrun.errors import NextrunError
from nextrun.runner.attempt import AttemptResult, Reply
from nextrun.runner.leases import LeasedRun
from nextrun.wording import runs_named

FAILURES_ALIKE = 5


@dataclass(frozen=True)
class EarlyFailure:
    run: LeasedRun
    reply: Reply
    recorded: bool

    @property
    def gist(self) -> str:
        """Its last line, without the numbers and levels that differ from run to run."""
        line = self.reply.text.rpartition("\n")[2]
        levels = [re.escape(value) for value in self.run.settings.values() if isinstance(value, str)]
        return re.sub("|".join([*(rf"(?<!\w){level}(?!\w)" for level in levels), r"\S*\d\S*"]), "", line)


class FailFastCheck:
    def __init__(self) -> None:
        self.passed = False
        self.failures: list[EarlyFailure] = []

    @property
    def due(self) -> bool:
        return len(self.failures) >= FAILURES_ALIKE

    def acquit(self) -> list[EarlyFailure]:
        """Take the failures for real ones. Returns those that are still to be recorded."""
        failures, self.failures = self.failures, []
        return [failure for failure in failures if not failure.recorded]

    def fault(self, has_results: bool) -> NextrunError | None:
        """What the failures show, once they are due or the loop has nothing else to try."""
        if len({failure.gist for failure in self.failures}) != 1:
            return None
        last = self.failures[-1]
        if not self.due and (
            last.reply.verdict is not AttemptResult.EXITED or (has_results and self._single)
        ):
            return None
        numbers = sorted(failure.run.number for failure in self.failures)
        fate = (
            "Safe mode counts a failed run as unsafe, so they are recorded. If they never ran, cancel them."
            if last.recorded
            else "They stay pending, teach the model nothing and do not count toward the total."
        )
        return NextrunError(
            f"No run succeeded, and {runs_named(numbers)} failed{'' if self._single else ' alike'}, so the "
            f"loop stopped: the script may be broken.\n{last.reply.text}\n{fate} Put the fault right and "
            "start again to resume. If these settings really give no result, have the script say so: print "
            '{"status": "failed"} and exit with 0, or raise nextrun.RunFailed in a function.'
        )

    @property
    def _single(self) -> bool:
        return len(self.failures) == 1
