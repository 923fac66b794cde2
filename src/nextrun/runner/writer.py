"""A driver's dealings with the store. They have a thread of their own, so no worker waits for a disk."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from nextrun.analysis import Ranking, cell_text
from nextrun.errors import NextrunError
from nextrun.runner.budget import spent
from nextrun.runner.job import Job
from nextrun.runner.leases import Leases
from nextrun.runner.process_tree import new_owner
from nextrun.runner.progress import Progress
from nextrun.runner.protocols import State, Suggest
from nextrun.runner.reading import Row, read_row
from nextrun.sheets import table_text, write_table
from nextrun.spec import Spec
from nextrun.storage import StorageUnavailable
from nextrun.surrogates import Surrogates
from nextrun.wording import counted, listed, runs_named, with_unit

LEASE_SECONDS = 60.0
RENEW_SECONDS = 5.0
PATIENCE_SECONDS = 600.0  # with a store that cannot be reached
_RETRY_SECONDS = 0.5
_COUNTING_SHARE = 0.1  # of the writer's time, at most, goes to finding the best so far

T = TypeVar("T")
log = logging.getLogger("nextrun")


class StoreWriter:
    def __init__(self, state: State, suggest: Suggest, job: Job) -> None:
        self._state, self.job, self.owner = state, job, new_owner()
        self.spec = state.spec
        self.leases = Leases(state, suggest, self.owner, LEASE_SECONDS, job.budget)
        self.progress = Progress(
            job.total, finished=0, failed=0, running=0, seconds=0, best="", budget=job.budget
        )
        self.unmeasured: list[str] = []  # the goals and limits that no run has a result for
        self.has_results = False
        self.trouble: Exception | None = None  # what stopped a write for good
        self.hurried = False  # set to stop waiting for the store
        self.last_outage = -math.inf
        self._outage_began: float | None = None
        self._unsaved: dict[int, Row] = {}
        self._thread = ThreadPoolExecutor(1, "nextrun-writer")
        self._closing = threading.Event()
        self._next_count, self._changed = 0.0, False
        self._count()
        self._heartbeat = threading.Thread(target=self._keep_leases, name="nextrun-leases", daemon=True)
        self._heartbeat.start()

    def surrogates(self) -> Surrogates:
        return self._state.surrogates(self._state.view())

    def patiently(self, action: Callable[[], T]) -> T:
        """Repeat the action while the store cannot be reached. For any thread."""
        while True:
            try:
                result = action()
            except StorageUnavailable as error:
                self.last_outage, began = time.monotonic(), self._outage_began
                if self.hurried or self.last_outage - (began or math.inf) > PATIENCE_SECONDS:
                    raise
                if began is None:
                    self._outage_began = self.last_outage
                    log.warning("%s Runs go on, and their results are kept until it is back.", error)
                time.sleep(_RETRY_SECONDS)
            else:
                self._outage_began = None
                return result

    def save(self, row: Row) -> None:
        self._unsaved[row["run"]] = row
        self._later(lambda: self._record(row))

    def cancel(self, number: int, reason: str) -> None:
        row = {"run": number, "status": "cancelled", "note": reason}
        self._later(lambda: self.leases.finish(read_row(row, self.spec, row)))

    def count_attempt(self, number: int) -> None:
        self._later(lambda: self.leases.count_attempt(number))

    def caught_up(self) -> Future[None]:
        """Done once the writes asked for so far are."""
        return self._thread.submit(lambda: None)

    def refresh(self) -> None:
        """Bring `progress` up to date in the background, if that is due."""
        if self._changed and time.monotonic() >= self._next_count:
            self._changed, self._next_count = False, math.inf
            self._later(self._count)

    def follow_edits(self) -> Spec:
        """Take in an edit of the campaign file, unless the function's values would mean something else."""
        try:
            spec = self._state.spec
        except NextrunError:
            return self.spec  # half-edited: planning will say so, and results can still be saved
        if gone := _labels(self.spec).items() - _labels(spec).items():
            raise NextrunError(
                f"The campaign file no longer has {listed(sorted(label for _, label in gone))}, so the loop "
                "stopped. Bring the function's names and units into line with the file, and start again."
            )
        self.spec = spec
        return spec

    def close(self) -> None:
        """Hand back the unfinished runs, so that the next driver need not wait for their leases."""
        self.hurried = True
        self._closing.set()
        self._heartbeat.join()
        self._thread.shutdown()
        with suppress(Exception):  # whatever it is, the rest are rescued below
            for row in list(self._unsaved.values()):
                self._record(row)
        with suppress(StorageUnavailable):
            self.leases.release(self.owner)
            self._count()
        if self._unsaved:
            raise NextrunError(f"{self.trouble}\n{self._rescue()}") from self.trouble

    def _later(self, action: Callable[[], object]) -> Future[None]:
        def guarded() -> None:
            if self.hurried and isinstance(self.trouble, StorageUnavailable):
                return  # each further try could take as long as the one that just failed
            try:
                self.patiently(action)
            except Exception as error:
                self.trouble = error

        return self._thread.submit(guarded)

    def _keep_leases(self) -> None:
        while not self._closing.wait(RENEW_SECONDS):
            self._later(self.leases.renew).result()
            self._changed = True  # others may have recorded meanwhile

    def _record(self, row: Row) -> None:
        self.follow_edits()
        if not self.leases.finish(read_row(row, self.spec, row)):
            log.warning("Run %s is no longer pending, so this result is not recorded: %s", row["run"], row)
        del self._unsaved[row["run"]]
        self._changed = True

    def _count(self) -> None:
        began = time.monotonic()
        finished, _ = self.leases.survey()
        failed, best, cost = self.progress.failed, self.progress.best, self.progress.spent
        with suppress(NextrunError):  # a half-edited file must not stop results from being saved
            surrogates = self.surrogates()
            ranking = Ranking(surrogates, self.job.fixed)
            failed, best = int(surrogates.runs.failed.sum()), _best(ranking)
            self.has_results = bool(surrogates.runs.done.any())
            self.unmeasured = [outcome.name for outcome in surrogates.unmeasured]
            cost = spent(surrogates.spec, surrogates.runs) if self.job.budget else 0.0
        self.progress = replace(self.progress, finished=finished, failed=failed, best=best, spent=cost)
        self._next_count = began + (time.monotonic() - began) / _COUNTING_SHARE

    def _rescue(self) -> str:
        table = pd.DataFrame(self._unsaved.values()).rename(columns=_labels(self.spec))
        home = self._state.path or Path("nextrun")
        path = home.with_name(
            f"{home.stem}-unsaved-{time.strftime('%Y%m%d-%H%M%S')}-{min(self._unsaved)}.csv"
        )
        try:
            write_table(table, path)
        except (OSError, UnicodeError, NextrunError):
            return f"Save these results as a CSV file, and record it:\n{table_text(table, 'csv')}"
        return f"What came of {runs_named(sorted(self._unsaved))} is in {path}. Record that sheet first."


def _labels(spec: Spec) -> dict[str, str]:
    return {column.name: column.label for column in (*spec.parameters, *spec.entered)}


def _best(ranking: Ranking) -> str:
    rows, spec = ranking.best, ranking.spec
    if not len(rows):
        return ""
    if len(spec.objectives) != 1:
        return f"{counted(len(rows), 'run')} {'on the front' if spec.objectives else 'within the limits'}"
    [goal] = spec.objectives
    value = cell_text(goal.name, float(ranking.values[goal.name][rows[0]]), spec)
    return f"{goal.name} {with_unit(value, goal)} (run {ranking.runs.number[rows[0]]})"
