"""Ending a run and finding a program, here and, away from Windows, under a simulation of what it lacks."""

import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from nextrun.runner import Command

ON_WINDOWS = sys.platform == "win32"
ON_WINE = ON_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")

# Loaded by every Python process that the test starts.
WINDOWS = """
import os, signal, subprocess, threading

kill, pthread_kill, popen = os.kill, signal.pthread_kill, subprocess.Popen.__init__
del os.setsid, os.killpg, os.getpgid, signal.pthread_kill
signal.CTRL_BREAK_EVENT = signal.SIGBREAK = signal.SIGUSR1
subprocess.CREATE_NEW_PROCESS_GROUP = 512
groups = set()

def start(self, *args, creationflags=0, **options):
    popen(self, *args, **options)
    if creationflags & 512:
        groups.add(self.pid)

def send(pid, number):
    # Ctrl-Break reaches only a group, and every other signal is TerminateProcess.
    if number != signal.CTRL_BREAK_EVENT:
        kill(pid, number and signal.SIGKILL)
    elif pid in groups:
        kill(pid, number)

def raise_here(number):
    if number == signal.SIGINT:  # no other wakes a sleeping main thread
        pthread_kill(threading.main_thread().ident, number)

subprocess.Popen.__init__, os.kill, signal.raise_signal = start, send, raise_here
"""

RIG = """
import signal, sys, time
from pathlib import Path

def rig(settings, pause=600):
    try:
        Path("valve open").touch()
        for _ in range(round(600 / pause)):
            time.sleep(pause)
    finally:
        time.sleep(0.2)
        Path("valve closed").touch()

if sys.argv[1] == "rig":
    signal.signal(getattr(signal, "SIGBREAK", signal.SIGTERM), lambda *_: sys.exit(1))
    rig({}, pause=0.1)  # Ctrl-Break wakes no sleep

from nextrun import Campaign
from nextrun.runner import Command

function = Command([sys.executable, __file__, "rig"]) if sys.argv[1] == "command" else rig
Campaign("loop.toml").run(function, 1, timeout=3 if sys.argv[2] == "time-out" else None)
"""


@pytest.mark.parametrize("ending", ["time-out", "Ctrl-C", "killed driver"])
@pytest.mark.parametrize(
    ("system", "kind"), [("windows", "function"), ("windows", "command"), ("", "command")]
)
def test_a_run_that_is_ended_closes_its_valve(folder, script, until, monkeypatch, system, kind, ending):
    if ON_WINDOWS and (not system or ending == "Ctrl-C"):
        pytest.skip("needs POSIX signals")
    if ON_WINE and kind == "command":
        pytest.skip("Wine does not deliver Ctrl-Break")
    if system and not ON_WINDOWS:
        (folder / "sitecustomize.py").write_text(WINDOWS)
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    driver = script(RIG, kind, ending)
    until((folder / "valve open").exists)
    if ending == "Ctrl-C":
        driver.send_signal(signal.SIGINT)
    elif ending == "killed driver":
        driver.kill()
    driver.wait(60)
    until((folder / "valve closed").exists, 10)


@pytest.mark.skipif(ON_WINDOWS, reason="its program is a shell script")
def test_the_program_is_found_before_it_is_started(folder, monkeypatch):
    """Windows would look beside the base interpreter before PATH, and for a relative path outside `cwd`."""
    program = folder / "venv" / "python"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho '{\"loss\": 7}'")
    program.chmod(0o755)
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda argv, **how: started.append(argv[0]) or popen(argv, **how)
    )
    monkeypatch.setenv("PATH", str(program.parent))
    commands = [Command(["python"]), Command(["venv/python"])]
    monkeypatch.chdir(folder.parent)
    assert [command({}) for command in commands] == [{"loss": 7}] * 2
    assert started == [str(program)] * 2


def test_python_is_found_in_a_venv_that_is_not_activated(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    command = Command([Path(sys.executable).name, "-c", "print('{}')"])
    assert command({}) == {}
