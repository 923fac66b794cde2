"""Telling whether a process lives, and ending one with all that it started."""

import os
import signal
import socket
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

GRACE_SECONDS = 2.0  # between asking a process to end and making it
POLL_SECONDS = 0.1
_HAS_SIGNALS = hasattr(os, "killpg")


def is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.AccessDenied)


def end_family(pid: int, ask_head: Callable[[], object]) -> None:
    """End a process and its descendants. They get a moment to close a valve or hand back a licence."""
    family = _family(pid)
    with suppress(OSError):
        ask_head()
    for process in family:
        if process.pid != pid and _HAS_SIGNALS:  # on Windows, SIGTERM is a kill
            with suppress(psutil.Error):
                process.send_signal(signal.SIGTERM)
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline and any(is_running(process.pid) for process in family):
        time.sleep(0.01)
    for process in [*(other for other in family if other.pid != pid), *_family(pid)]:
        with suppress(psutil.Error):
            process.kill()


def _family(pid: int) -> list[psutil.Process]:
    """The process group also has orphans, and the descendants also have those that left the group."""
    family = set()
    with suppress(psutil.Error):
        head = psutil.Process(pid)
        family = {head, *head.children(recursive=True)}
    if _HAS_SIGNALS:
        for other in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getpgid(other) == pid:
                    family.add(psutil.Process(other))
    return sorted(family, key=lambda process: process.pid == pid)  # the head last: it may be the caller


def new_owner() -> str:
    """The name under which a driver holds its runs: its machine, its process, and this one loop."""
    return f"{_machine()} {os.getpid()} {uuid.uuid4().hex[:8]}"


def died_here(owner: str) -> bool:
    """Whether the owner was a process on this machine that has gone. Of others, only the lease can tell."""
    machine, _, rest = owner.partition(" ")
    return machine == _machine() and not is_running(int(rest.split()[0]))


def _machine() -> str:
    """Containers and cloned machines may share a host name, yet cannot see each other's processes."""
    name = socket.gethostname().replace(" ", "-")
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
        return f"{name}/{boot}/{Path('/proc/self/ns/pid').stat().st_ino}"
    except OSError:
        return name
