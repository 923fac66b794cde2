"""Where runs take place: a pool of local processes, or the user's own executor."""

import logging
import math
import sys
import time
from collections.abc import Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, Protocol

from nextrun.errors import NextrunError
from nextrun.runner.attempt import (
    MOST_ATTEMPTS,
    AttemptResult,
    Function,
    Portable,
    Reply,
    Settings,
    attempt,
    pack,
)
from nextrun.runner.command import Command
from nextrun.runner.worker import Worker, attempt_alone

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2

log = logging.getLogger("nextrun")


class Pool(Protocol):
    def size(self) -> int:
        """How many runs to have in flight now."""

    def submit(self, settings: Settings, losses: int) -> Future[Reply]:
        """Start a run. Its last try is in a process that does no other, so a crash is surely its own."""

    def withdraw(self) -> list[Future[Reply]]:
        """Take back the runs that no worker is doing, so that an ending loop need not wait for them."""

    def close(self) -> None:
        """End the runs in flight, as far as that is possible."""


class LocalPool:
    def __init__(self, function: Function, workers: int, timeout: float | None) -> None:
        packed = pack(function)
        self._timeout = timeout
        self._threads = ThreadPoolExecutor(workers, "nextrun-worker")
        self._workers = [Worker(packed) for _ in range(workers)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def size(self) -> int:
        return len(self._workers)

    def submit(self, settings: Settings, losses: int) -> Future[Reply]:
        return self._threads.submit(self._call, settings)

    def withdraw(self) -> list[Future[Reply]]:
        return []

    def _call(self, settings: Settings) -> Reply:
        worker = self._idle.get()
        try:
            return worker.call(settings, self._timeout)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.abort()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.close()


class ExternalPool:
    """The user's executor or Dask client, which stays theirs to shut down."""

    def __init__(self, function: Function, executor: Any, workers: int | None, timeout: float | None) -> None:
        self._client = getattr(executor, "_client", executor)
        dask = hasattr(self._client, "get_executor")
        if dask and executor is self._client:
            executor = executor.get_executor()
        if not hasattr(executor, "submit"):
            raise NextrunError(
                f"executor must be a concurrent.futures.Executor or a Dask Client, not {executor!r:.80}."
            )
        self._executor: Executor = executor
        self._function = Portable(function)
        self._timeout = timeout
        self._options = {"pure": False} if dask else {}  # or a repeated setting would get its first result
        if timeout is not None or isinstance(function, Command):
            self._alone_after = 0
        else:  # by the time Dask reports a loss, it has itself tried the run on several workers
            self._alone_after = 1 if dask else MOST_ATTEMPTS - 1
        self._dask, self._workers = dask, workers
        self._threads: int | None = None
        self._counted = -math.inf
        self._futures: list[Future[Reply]] = []

    def size(self) -> int:
        # Executors have no public size.
        own = self._cluster_size() if self._dask else getattr(self._executor, "_max_workers", 1)
        return self._workers or own or 1

    def _cluster_size(self) -> int:
        if self._threads is None or time.monotonic() - self._counted > _RECOUNT_SECONDS:
            before, self._threads, self._counted = self._threads, 0, time.monotonic()
            with _executor_errors():
                self._threads = sum(self._client.nthreads().values())
            if not self._threads and before != 0:
                log.warning("The cluster has no workers. Its runs wait for one.")
        return self._threads

    def withdraw(self) -> list[Future[Reply]]:
        # Only the standard executors are known to refuse to cancel a run that has begun. Dask's does not.
        standard = isinstance(self._executor, ThreadPoolExecutor | ProcessPoolExecutor)
        if standard or (self._dask and not self._cluster_size()):
            return [future for future in self._futures if future.cancel()]
        return []

    def submit(self, settings: Settings, losses: int) -> Future[Reply]:
        submit: Any = self._executor.submit
        with _executor_errors():
            future: Future[Reply] = (
                submit(attempt_alone, self._function, settings, self._timeout, **self._options)
                if losses >= self._alone_after
                else submit(attempt, self._function, settings, **self._options)
            )
        self._futures = [future, *(other for other in self._futures if not other.done())]
        return future

    def close(self) -> None:
        for future in self._futures:
            future.cancel()


@contextmanager
def _executor_errors() -> Iterator[None]:
    try:
        yield
    except NextrunError:
        raise
    except Exception as error:
        raise NextrunError(
            f"The executor takes no more runs ({type(error).__name__}: {error}). No run was marked failed "
            "for it. Start again with a new executor, or with none: the default pool replaces a dead worker."
        ) from error


def reply_of(future: Future[Reply]) -> Reply:
    """The function's own errors come back as replies, so whatever is raised here is the executor's."""
    losses: tuple[type[Exception], ...] = (BrokenExecutor, CancelledError, OSError)
    if distributed := sys.modules.get("distributed"):
        losses += (distributed.KilledWorker,)
    try:
        return future.result()
    except losses as error:
        return Reply(AttemptResult.LOST, str(error) or "The executor dropped it.")
    except Exception as error:
        return Reply(
            AttemptResult.FAULT, f"The executor could not do the run. {type(error).__name__}: {error}"
        )


def dask_client(address: str) -> Any:
    """A connection to a running Dask scheduler. Use it in a `with` block, as the executor of a loop."""
    try:
        from distributed import Client
    except ImportError as error:
        raise NextrunError('Dask is missing. In the folder of nextrun, run: pip install ".[dask]"') from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NextrunError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786."
        ) from error
