"""A program as the function of a closed loop."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from nextrun.errors import NextrunError
from nextrun.runner.attempt import CommandExited, CommandFault, Killed, Settings
from nextrun.runner.process_tree import POLL_SECONDS

_LONGEST_LAST_LINE = 1_000_000
_ERROR_TEXT_BYTES = 2_000
_SENT_FROM_OUTSIDE = {"SIGHUP", "SIGINT", "SIGKILL", "SIGTERM"}
_INTERPRETERS = re.compile(
    r"(python[\d.]*|py|(ba|z)?sh|rscript|julia|octave|node|perl)(\.exe)?", re.IGNORECASE
)
_SCRIPTS = {".py", ".sh", ".r", ".jl", ".m", ".js", ".pl"}


class Command:
    """Reads a JSON object of settings on standard input, and prints one of outcomes as its last line."""

    def __init__(self, argv: Sequence[str | os.PathLike[str]]) -> None:
        if isinstance(argv, str) or not argv:
            raise NextrunError(
                'A command is a list of the program and its arguments, such as ["python", "simulate.py"].'
            )
        self._argv = [str(word) for word in argv]
        self._home = Path.cwd()

    def __call__(self, settings: Settings) -> dict[str, Any]:
        # Files, not pipes: a simulator may print gigabytes, or leave a child that holds a pipe open.
        with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
            given.write(json.dumps(settings).encode() + b"\n")
            given.seek(0)
            process = self._start(given, output, errors)
            _wait(process)
            if process.returncode:
                said = _tail(errors, _ERROR_TEXT_BYTES) or _tail(output, _ERROR_TEXT_BYTES)
                raise self._missing_script(said) or _failure(process.returncode, said)
            return _outcomes(_tail(output, _LONGEST_LAST_LINE), _tail(errors, _ERROR_TEXT_BYTES))

    @property
    def _folder(self) -> Path:
        return self._home if self._home.is_dir() else Path.cwd()  # a cluster's nodes may not share it

    def _missing_script(self, said: str) -> CommandFault | None:
        """An interpreter that finds no script exits as a failed run does, and would fail every run."""
        script = Path(next((word for word in self._argv[1:] if not word.startswith("-")), ""))
        interpreted = _INTERPRETERS.fullmatch(Path(self._argv[0]).name) and script.suffix.lower() in _SCRIPTS
        if not interpreted or script.name not in said or (self._folder / script).exists():
            return None
        return CommandFault(f"The command cannot start: there is no {script} in {self._folder}.\n{said}")

    def _program(self) -> str:
        """Left to itself, Windows looks beside the worker's interpreter first, which is outside the venv."""
        name = self._argv[0]
        if Path(name).name != name:
            name = str(self._folder / name)
        places = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
        found = shutil.which(name, path=places)
        return str(Path(found).absolute()) if found else name

    def _start(self, given: IO[bytes], output: IO[bytes], errors: IO[bytes]) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                [self._program(), *self._argv[1:]],
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=self._folder,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # for Ctrl-Break
            )
        except OSError as error:
            raise CommandFault(
                f"The command {shlex.join(self._argv)} cannot start: {error.strerror}. It runs without a "
                "shell, so give the program first and each argument apart, as in: python simulate.py"
            ) from error


def _wait(process: subprocess.Popen[bytes]) -> None:
    ctrl_break = getattr(signal, "CTRL_BREAK_EVENT", None)
    if ctrl_break is None:
        process.wait()  # the SIGTERM that interrupts this reaches the command too
        return
    try:
        while process.poll() is None:  # in steps, since Windows interrupts no wait for a process
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
    except BaseException:
        with suppress(OSError, SystemError):  # Python 3.11 raises the second where there is no console
            process.send_signal(ctrl_break)
        raise


def _tail(file: IO[bytes], size: int) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - size))
    return file.read().decode("utf-8-sig", "replace").replace("\0", "").strip()


def _failure(code: int, said: str) -> Exception:
    name = next((number.name for number in signal.Signals if number == -code), None)
    if name in _SENT_FROM_OUTSIDE:
        return Killed(f"The command was ended by {name}.")
    ending = f"crashed with {name}" if name else f"exited with code {code}"
    return CommandExited(f"The command {ending}. {said}".strip())


def _outcomes(printed: str, errors: str) -> dict[str, Any]:
    last_line = printed.replace("\r", "\n").rpartition("\n")[2]
    try:
        outcomes = json.loads(last_line)
    except ValueError:
        outcomes = None
    if isinstance(outcomes, dict):
        return outcomes
    found = f"The command's last line was: {last_line:.300}" if printed else "The command printed nothing."
    raise CommandFault(
        f'{found}\nIts last line must be one JSON object of outcomes, such as {{"yield": 81.5}}.'
        + (f"\nOn standard error it said:\n{errors}" if errors else "")
    )
