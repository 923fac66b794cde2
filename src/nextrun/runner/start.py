"""Setting up a closed loop, and taking it down whatever happens."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from nextrun.errors import NextrunError
from nextrun.runner.attempt import Function
from nextrun.runner.executors import ExternalPool, LocalPool, Pool
from nextrun.runner.job import Job
from nextrun.runner.progress import Progress, ProgressLines

if TYPE_CHECKING:
    from nextrun.runner.protocols import State, Suggest


def run_loop(
    state: "State",
    suggest: "Suggest",
    function: Function,
    *,
    runs: int | None = None,
    budget: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    time_limit: float | None = None,
    stop_on_advice: bool = False,
    fixed: Mapping[str, Any] | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Progress:
    """Call `function` on suggested settings and record what it returns, until `runs` are finished.

    `runs` counts every done or failed run of the campaign, so the same call again resumes. `budget` is
    the most that they may cost together. `timeout` is for one run and `time_limit` for starting new ones,
    both in seconds. `executor` may be a Dask client.
    """
    from nextrun.runner.driver import Driver
    from nextrun.runner.writer import StoreWriter

    if not callable(function):
        raise NextrunError(
            f"run() needs a function from settings to outcomes, not {function!r:.80}. "
            'For a program, pass nextrun.runner.Command(["python", "simulate.py"]).'
        )
    job = Job(runs, budget, workers, timeout, time_limit, stop_on_advice, fixed)
    state.surrogates(state.view()).space.fixed_features(fixed, need_context=True)
    with _deferred_signals() as signals, closing(_pool(function, executor, job)) as pool:
        return Driver(StoreWriter(state, suggest, job), pool, signals, progress or ProgressLines()).drive()


def _pool(function: Function, executor: Executor | None, job: Job) -> Pool:
    if executor is not None:
        return ExternalPool(function, executor, job.workers, job.timeout)
    # One at a time unless asked: the function may drive a rig, and each run then learns from the last.
    return LocalPool(function, min(job.workers or 1, job.total), job.timeout)


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM, and act on them at the end: an exception at any line could drop a result."""
    received: list[int] = []
    previous: dict[int, Any] = {}
    driver = os.getpid()

    def note(number: int, _: object) -> None:
        if os.getpid() == driver:
            received.append(number)
        else:  # a worker that an executor forked, and that must stay possible to end
            signal.signal(number, previous[number])
            signal.raise_signal(number)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                previous[number] = signal.signal(number, note)
    try:
        yield received
    finally:
        for caught, handler in previous.items():
            signal.signal(caught, handler)
    if signal.SIGTERM in received:
        raise SystemExit(128 + signal.SIGTERM)
    if received:
        raise KeyboardInterrupt
