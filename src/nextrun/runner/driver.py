"""The loop: keep the workers fed, and decide what each reply means."""

import logging
import math
import signal
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from nextrun.capacity import MAX_BATCH
from nextrun.errors import NextrunError
from nextrun.runner.attempt import MOST_ATTEMPTS, AttemptResult, Reply
from nextrun.runner.executors import Pool, reply_of
from nextrun.runner.fail_fast import EarlyFailure, FailFastCheck
from nextrun.runner.leases import LeasedRun
from nextrun.runner.prefetch import PrefetchPolicy
from nextrun.runner.progress import Progress
from nextrun.runner.reading import Row, failed_row, returned_row
from nextrun.runner.run_queue import Abandoned, NextRuns, RunQueue
from nextrun.runner.writer import StoreWriter

_TICK_SECONDS = 0.1
_ASK_AGAIN_SECONDS = 0.5
_BRIEF_SECONDS = 2.0  # a fault that is raised sooner than this need not be shown twice

log = logging.getLogger("nextrun")


@dataclass(frozen=True)
class Flight:
    run: LeasedRun
    started: float


class Driver:
    """Planning and writing each go on in a thread of their own, while this one only dispatches."""

    def __init__(
        self, writer: StoreWriter, pool: Pool, signals: list[int], show: Callable[[Progress], object]
    ) -> None:
        self._writer, self._pool, self._signals, self._show = writer, pool, signals, show
        self._queue, self._prefetch = RunQueue(writer), PrefetchPolicy(writer.job)
        self._planner = ThreadPoolExecutor(1, "nextrun-planner")
        self._asking: Future[NextRuns] | None = None
        self._asked, self._next_ask = 0.0, 0.0
        self._ready: deque[LeasedRun] = deque()
        self._retries: deque[LeasedRun] = deque()
        self._flights: dict[Future[Reply], Flight] = {}
        self._returned: list[int] = []  # runs to be checked against an edited file
        self._allowed_by = writer.spec  # the file under which the waiting runs were checked
        self._fail_fast = FailFastCheck()
        self._ending = ""
        self._fault: NextrunError | None = None
        self._began, self._warn_at = time.monotonic(), math.inf
        self._shown: tuple[Progress, int] | None = None

    def drive(self) -> Progress:
        with closing(self._writer):
            try:
                while not self._signals and (self._flights or not self._stopping):
                    self._step()
                self._judge()
            finally:
                self._wind_down()
        if self._fault is not None:
            raise self._fault
        end = replace(self._progress(), ending=self._ending or "Interrupted. Every finished result is kept.")
        self._show(end)
        return end

    @property
    def _stopping(self) -> bool:
        """No more runs are started. Those in flight are left to finish, because they cost as much."""
        return bool(self._ending) or self._fault is not None

    def _step(self) -> None:
        try:
            self._collect_replies()
            self._collect_offer()
            self._check_limits()
            if self._fail_fast.due and not self._flights:  # successes often take longer than failures
                self._judge()
            if self._stopping:
                for future in self._pool.withdraw():
                    self._flights.pop(future, None)
            elif not (self._signals or self._fail_fast.due):
                self._dispatch()
                self._ask()
        except NextrunError as fault:
            self._stop_for(fault)
        self._writer.refresh()
        self._report()
        awaited: list[Future[Any]] = [*self._flights, *filter(None, [self._asking])]
        if awaited:
            wait(awaited, _TICK_SECONDS, FIRST_COMPLETED)
        elif not self._stopping:
            time.sleep(_TICK_SECONDS)

    def _collect_replies(self) -> None:
        for future in [future for future in self._flights if future.done()]:
            self._settle(self._flights.pop(future), reply_of(future))
            self._next_ask = 0.0

    def _collect_offer(self) -> None:
        if self._asking is None or not self._asking.done():
            return
        asking, self._asking = self._asking, None
        offer = asking.result()
        if offer.spec is not None and offer.spec is not self._allowed_by:
            self._return_waiting()
            self._allowed_by = offer.spec
        self._ready.extend(offer.runs)
        self._ending = self._ending or offer.ending
        if offer.runs:
            self._prefetch.planned(time.monotonic() - self._asked)
            self._next_ask = 0.0
        elif not (self._flights or self._ready or self._retries or self._returned):
            self._judge()

    def _check_limits(self) -> None:
        limit = self._writer.job.time_limit or math.inf
        if not self._stopping and time.monotonic() - self._began >= limit:
            self._ending = "The time limit was reached."
        if isinstance(trouble := self._writer.trouble, NextrunError):
            self._stop_for(trouble)
        elif trouble is not None:
            raise trouble

    def _dispatch(self) -> None:
        while (queue := self._retries or self._ready) and len(self._flights) < self._pool.size():
            if self._writer.follow_edits() is not self._allowed_by:
                self._return_waiting()
                return
            run = queue[0]
            future = self._pool.submit(run.settings, run.attempts)
            self._flights[future] = Flight(queue.popleft(), time.monotonic())
            if queue is self._retries:  # only now: a loss that broke the whole executor counts for no run
                self._writer.count_attempt(run.number)

    def _return_waiting(self) -> None:
        self._returned += [run.number for run in (*self._retries, *self._ready)]
        self._retries.clear()
        self._ready.clear()
        self._next_ask = 0.0

    def _ask(self) -> None:
        if self._asking is not None or time.monotonic() < self._next_ask:
            return
        held = len(self._flights) + len(self._retries) + len(self._ready)
        if count := min(self._prefetch.runs_to_plan(self._writer.spec, self._pool.size(), held), MAX_BATCH):
            self._asked, self._next_ask = time.monotonic(), time.monotonic() + _ASK_AGAIN_SECONDS
            returned, self._returned = self._returned, []
            self._asking = self._planner.submit(self._queue.fetch, count, returned)

    def _settle(self, flight: Flight, reply: Reply) -> None:
        run = flight.run
        match reply.verdict:
            case AttemptResult.RETURNED:
                try:
                    row = returned_row(run, reply.outcomes, self._writer.spec, self._writer.unmeasured)
                    self._finish(flight, row)
                except NextrunError as error:
                    self._blame_code(run, f"It returned {reply.outcomes!r:.1000}. {error}")
            case AttemptResult.INTERRUPTED:
                self._signals.append(signal.SIGINT)
            case _ if self._signals:
                pass  # the signal may have reached the run too, so it is done again and not judged
            case AttemptResult.FAILED:
                self._finish(flight, failed_row(run, reply.text))
            case AttemptResult.EXITED | AttemptResult.TIMED_OUT:
                self._suspect(flight, reply)
            case AttemptResult.FAULT:
                self._blame_code(run, reply.text)
            case AttemptResult.CRASHED | AttemptResult.LOST:
                self._retry(flight, reply)

    def _finish(self, flight: Flight, row: Row) -> None:
        self._prefetch.ran(time.monotonic() - flight.started)
        if row.get("status") != "failed":
            self._fail_fast.passed = True
            self._acquit()
        self._save(row)

    def _save(self, row: Row) -> None:
        self._writer.save(row)
        if row.get("status") == "failed":
            log.warning("Run %s failed. %s", row["run"], row.get("note") or "")

    def _suspect(self, flight: Flight, reply: Reply) -> None:
        # Safe mode must know of a failure before it plans the next run.
        record = self._fail_fast.passed or bool(self._writer.spec.safety_limits)
        if record:
            self._finish(flight, failed_row(flight.run, reply.text))
        else:
            log.warning("Run %s gave no result. %s", flight.run.number, reply.text.rpartition("\n")[2])
        if not self._fail_fast.passed:
            self._fail_fast.failures.append(EarlyFailure(flight.run, reply, record))

    def _judge(self) -> None:
        if self._signals or self._fault is not None:
            return
        if fault := self._fail_fast.fault(self._writer.has_results):
            self._stop_for(fault)
        else:
            self._acquit()

    def _acquit(self) -> None:
        for failure in self._fail_fast.acquit():
            self._save(failed_row(failure.run, failure.reply.text))

    def _retry(self, flight: Flight, reply: Reply) -> None:
        run = replace(flight.run, attempts=flight.run.attempts + 1)
        if run.attempts < MOST_ATTEMPTS:
            log.warning("Run %s lost its worker and will be tried again. %s", run.number, reply.text)
            self._retries.append(run)
        elif reply.verdict is AttemptResult.CRASHED:
            self._suspect(flight, replace(reply, text=f"Tried {run.attempts} times. {reply.text}"))
        else:
            self._stop_for(
                NextrunError(
                    f"Run {run.number} lost its worker {run.attempts} times, the last time through no fault "
                    f"of its own, so it is not marked failed. Check the workers and resume. {reply.text}"
                )
            )

    def _blame_code(self, run: LeasedRun, text: str) -> None:
        settings = ", ".join(f"{name} = {value}" for name, value in run.settings.items())
        self._stop_for(
            NextrunError(
                f"Run {run.number} ({settings}) met a fault, so the loop stopped.\n{text.rstrip()}\n"
                "The run stays pending. Put the fault right and start again to resume."
            )
        )

    def _stop_for(self, fault: NextrunError) -> None:
        if self._fault is None:
            self._fault, self._warn_at = fault, time.monotonic() + _BRIEF_SECONDS

    def _progress(self) -> Progress:
        seconds = time.monotonic() - self._began
        return replace(self._writer.progress, running=len(self._flights), seconds=seconds)

    def _report(self) -> None:
        if self._flights and time.monotonic() >= self._warn_at:
            log.warning("%s\nWaiting for the runs in flight. Ctrl-C ends them now.", self._fault)
            self._warn_at = math.inf
        now = self._progress()
        if self._shown != (shown := (replace(now, seconds=0), int(now.seconds))):
            self._shown = shown
            self._show(now)

    def _wind_down(self) -> None:
        self._queue.wanted = False
        self._collect_replies()
        self._flights.clear()
        self._pool.close()
        saved = self._writer.caught_up()
        while not (saved.done() or self._signals):
            wait([saved], _TICK_SECONDS)
        self._writer.hurried = True
        self._planner.shutdown()
        with suppress(Abandoned, NextrunError):
            self._collect_offer()
        if self._ending and self._fault is None and not self._signals:
            for number in [*self._returned, *(run.number for run in self._ready)]:
                self._writer.cancel(number, "Planned ahead, but the loop ended first.")
