"""How far a closed loop has come."""

import sys
from dataclasses import dataclass
from datetime import timedelta

from nextrun.wording import counted

_QUIET_SECONDS = 10


@dataclass(frozen=True)
class Progress:
    total: int
    finished: int  # done or failed, by anyone, earlier data included
    failed: int
    running: int  # in this driver
    seconds: float
    best: str  # such as "yield 81.5 % (run 12)" or "7 runs on the front"; empty while there is none
    ending: str = ""  # why the loop stopped, once it has
    budget: float | None = None
    spent: float = 0.0  # on the finished runs, where there is a budget

    def __str__(self) -> str:
        parts = [f"{self.finished} of {self.total} runs finished"]
        if self.budget is not None:
            parts = [f"{self.spent:g} of {self.budget:g} spent", f"{counted(self.finished, 'run')} finished"]
        if self.failed:
            parts.append(f"{self.failed} failed")
        if self.running:
            parts.append(f"{self.running} running")
        best = f" Best so far: {self.best}." if self.best else ""
        return f"[{timedelta(seconds=round(self.seconds))}] {', '.join(parts)}.{best} {self.ending}".strip()


class ProgressLines:
    """The default display. Whole lines read as well in a notebook or a job's log as in a terminal."""

    def __init__(self) -> None:
        self._shown: Progress | None = None

    def __call__(self, progress: Progress) -> None:
        if self._is_news(progress):
            print(progress, file=sys.stderr, flush=True)
            self._shown = progress

    def _is_news(self, now: Progress) -> bool:
        shown = self._shown
        if shown is None or now.ending or now.best != shown.best:
            return True
        moved = (now.finished, now.running) != (shown.finished, shown.running)
        return moved and now.seconds - shown.seconds >= _QUIET_SECONDS
