"""A process that does one run at a time, so that a crash or a time-out touches no other run.

No library's pool will do. loky's can only kill every worker, and Pebble's kills one outright on Windows,
where a run must still get to close its valves.
"""

import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import closing, suppress
from multiprocessing.connection import Connection

from loky.backend import get_context

from nextrun.runner.attempt import AttemptResult, Function, Packed, Reply, Settings, Terminated, attempt, pack
from nextrun.runner.process_tree import GRACE_SECONDS, POLL_SECONDS, end_family, is_running


class Worker:
    """Starts at once, and again on the next call after it has died. Only `abort` is for other threads."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._aborted = False
        self._start()

    def _start(self) -> None:
        self._connection, far_end = multiprocessing.Pipe()
        listening, self._stop_line = multiprocessing.Pipe(duplex=False)
        # Unlike the standard library's, loky's processes neither fork nor import the user's script again.
        self._process = get_context("loky").Process(target=_serve, args=(far_end, listening, os.getpid()))
        self._process.start()
        far_end.close()
        listening.close()
        self._loaded = False

    def call(self, settings: Settings, timeout: float | None) -> Reply:
        if not self._process.is_alive():
            self._start()
        try:
            if not self._loaded:
                self._ask(self._packed, None)
                self._loaded = True
            return self._ask(settings, timeout)
        except TimeoutError:
            self._end()
            return Reply(AttemptResult.TIMED_OUT, f"The run took longer than the time-out of {timeout:g} s.")
        except (EOFError, OSError):
            self._end()
            verdict = AttemptResult.CRASHED if self._loaded else AttemptResult.LOST
            return Reply(verdict, f"The worker process died with exit code {self._process.exitcode}.")

    def _ask(self, message: bytes | Settings, timeout: float | None) -> Reply:
        self._connection.send(message)
        deadline = time.monotonic() + (timeout or math.inf)
        while not self._connection.poll(max(0, min(POLL_SECONDS, deadline - time.monotonic()))):
            if self._aborted or not self._process.is_alive():  # its children may hold the pipe open
                raise EOFError
            if time.monotonic() >= deadline:
                raise TimeoutError
        reply: Reply = self._connection.recv()
        return reply

    def abort(self) -> None:
        """Make the call in progress end the process and return."""
        self._aborted = True

    def dismiss(self) -> None:
        """Let an idle process exit by itself, with its exit handlers run."""
        self._connection.close()

    def close(self) -> None:
        self.dismiss()
        self._process.join(GRACE_SECONDS)
        if self._process.is_alive():
            self._end()

    def _end(self) -> None:
        end_family(self._process.pid, lambda: self._stop_line.send(None))
        self._process.join()


def attempt_alone(function: Function, settings: Settings, timeout: float | None) -> Reply:
    """For another executor's worker: do one run in a child process, which can be ended or can crash."""
    # Dask's workers are daemons, which may have no children lest they be orphaned. Ours end themselves.
    multiprocessing.current_process().daemon = False
    with closing(Worker(pack(function))) as worker:
        return worker.call(settings, timeout)


def _serve(connection: Connection, stop_line: Connection, parent: int) -> None:
    stopping = threading.Event()

    def unwind(number: int, _: object) -> None:
        if stopping.is_set() or number == signal.SIGTERM:
            signal.signal(number, lambda *_: None)  # a second one would cut the `finally` blocks short
            raise Terminated

    signal.signal(signal.SIGTERM, unwind)
    if hasattr(os, "setsid"):
        os.setsid()  # a group of its own: Ctrl-C is for the driver, and orphans can be found
    else:
        signal.signal(signal.SIGINT, unwind)
    watcher = threading.Thread(target=_watch, args=(stop_line, parent, stopping), daemon=True)
    watcher.start()
    with suppress(EOFError, OSError, Terminated):
        _answer(connection)
    if stopping.is_set() or not is_running(parent):
        with suppress(Terminated):
            watcher.join()
        watcher.join()


def _answer(connection: Connection) -> None:
    function = Packed(connection.recv())
    function.load()  # imports take time that the first run's time-out should not be charged for
    connection.send(Reply(AttemptResult.RETURNED))
    while True:
        reply = attempt(function, connection.recv())
        sys.stdout.flush()
        try:
            connection.send(reply)
        except Exception as error:
            connection.send(
                Reply(AttemptResult.FAULT, f"What the function returned cannot be sent back: {error}")
            )


def _watch(stop_line: Connection, parent: int, stopping: threading.Event) -> None:
    """Stop when told to, or with the driver: a run that outlived it would share the rig with its repeat."""

    def interrupt() -> None:
        stopping.set()
        if hasattr(signal, "pthread_kill"):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        else:  # Windows has no signals between processes, and only this one wakes the main thread
            signal.raise_signal(signal.SIGINT)

    with suppress(EOFError, OSError):
        while is_running(parent):
            if stop_line.poll(2 * POLL_SECONDS):
                stop_line.recv()
                return interrupt()
    return end_family(os.getpid(), interrupt)
