"""Progress of long work: a live bar on a terminal, and a line now and then in a log."""

import sys
import threading

from nextrun.cli.console import printable, say

SECONDS_BEFORE_BAR = 0.7  # quick work shows nothing, and never loads Rich
SECONDS_BETWEEN_LINES = 10.0


class Working:
    """Shows progress while its `with` block runs. Call it with the work done so far."""

    def __init__(self, title: str) -> None:
        self._title, self._detail = title, ""
        self._done = self._total = 0
        self._finished = threading.Event()
        self._display = threading.Thread(target=self._bar if sys.stderr.isatty() else self._lines)

    def __call__(self, done: int, total: int, detail: str = "") -> None:
        self._done, self._total, self._detail = done, total, detail

    def __enter__(self) -> "Working":
        self._display.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        self._display.join()

    def _heading(self) -> str:
        return f"{self._title}: {self._done:,} of {self._total:,}" if self._total else f"{self._title}..."

    def _lines(self) -> None:
        shown = ""
        while not self._finished.wait(SECONDS_BETWEEN_LINES):
            line = f"{self._heading()}  {self._detail}".strip()
            if line != shown:
                say(shown := line)

    def _bar(self) -> None:
        if self._finished.wait(SECONDS_BEFORE_BAR):
            return
        from rich.console import Console, Group
        from rich.live import Live
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
        from rich.text import Text

        console = Console(stderr=True)
        heading = TextColumn("{task.description}", markup=False)
        bar = Progress(heading, BarColumn(), TimeElapsedColumn(), console=console)
        task = bar.add_task("", total=None)
        with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            while not self._finished.wait(0.1):
                bar.update(task, description=self._heading(), completed=self._done, total=self._total or None)
                live.update(Group(bar, Text(printable(self._detail))), refresh=True)
