import io
import sys
import threading

import pytest

from nextrun.cli import progress_bar as progress


class Screen(io.StringIO):
    def __init__(self, terminal, awaited):
        super().__init__()
        self.isatty = lambda: terminal
        self.awaited, self.seen = awaited, threading.Event()

    def write(self, text):
        if self.awaited in text:
            self.seen.set()
        return super().write(text)


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_its_progress_and_users_text_as_it_is(monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "SECONDS_BEFORE_BAR", 0)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(sys, "stderr", screen := Screen(terminal, "[bold]yield[/] 81.5"))
    with progress.Working("Runs") as show:
        show(3, 60, "[bold]yield[/] 81.5")
        assert screen.seen.wait(30)
    assert "Runs: 3 of 60" in screen.getvalue()
    assert ("\x1b" in screen.getvalue()) == terminal
