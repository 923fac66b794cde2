"""A driver's dealings with the store. They have a thread of their own, so no worker waits for a disk."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import pandas as pd

from nextrun.errors import NextrunError
from nextrun.insight import cell_text
from nextrun.insight.standing import Standing
from nextrun.insight.wording import counted, runs_named, with_unit
from nextrun.runner.job import Job
from nextrun.runner.processes import new_owner
from nextrun.runner.progress import Progress
from nextrun.runner.reading import Row
from nextrun.sheets import read_results, table_text, write_table
from nextrun.storage import StorageUnavailable

if TYPE_CHECKING:
    from nextrun.campaign import Campaign

LEASE_SECONDS = 60.0
RENEW_SECONDS = 5.0
PATIENCE_SECONDS = 600.0  # with a store that cannot be reached
_RETRY_SECONDS = 0.5
_COUNTING_SHARE = 0.1  # of the clerk's time, at most, goes to finding the best so far

T = TypeVar("T")
log = logging.getLogger("nextrun")


class Clerk:
    def __init__(self, campaign: "Campaign", job: Job) -> None:
        self.campaign, self.job, self.owner = campaign, job, new_owner()
        self.spec = campaign.spec  # the last one that could be read
        self.leases = campaign.leases(self.owner, LEASE_SECONDS)
        self.progress = Progress(job.total, finished=0, failed=0, running=0, seconds=0, best="")
        self.trouble: Exception | None = None  # what stopped a write for good
        self.hurried = False  # set to stop waiting for the store
        self.last_outage = -math.inf
        self._outage_began: float | None = None
        self._unsaved: dict[int, Row] = {}
        self._thread = ThreadPoolExecutor(1, "nextrun-clerk")
        self._chores: Future[None] | None = None
        self._renewed, self._next_count, self._changed = time.monotonic(), 0.0, False
        self._count()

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
        self._later(lambda: self.leases.finish(read_results([row], self.spec)))

    def count_attempt(self, number: int) -> None:
        self._later(lambda: self.leases.count_attempt(number))

    def caught_up(self) -> Future[None]:
        """Done once the writes asked for so far are."""
        return self._thread.submit(lambda: None)

    def tick(self) -> None:
        """Call often: it keeps the leases alive and `progress` fresh."""
        if self._chores is None or self._chores.done():
            self._chores = self._later(self._do_chores)

    def close(self) -> None:
        """Hand back the unfinished runs, so that the next driver need not wait for their leases."""
        self._thread.shutdown()
        with suppress(NextrunError):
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

    def _record(self, row: Row) -> None:
        if not self.leases.finish(read_results([row], self.spec)):
            log.warning("Run %s is no longer pending, so this result is not recorded: %s", row["run"], row)
        del self._unsaved[row["run"]]
        self._changed = True

    def _do_chores(self) -> None:
        began = time.monotonic()
        if began - self._renewed >= RENEW_SECONDS:
            self.leases.renew()
            self._renewed, self._changed = began, True  # others may have recorded meanwhile
        if self._changed and began >= self._next_count:
            self._count()
            self._changed, self._next_count = False, began + (time.monotonic() - began) / _COUNTING_SHARE

    def _count(self) -> None:
        with suppress(NextrunError):  # a half-edited file must not stop results from being saved
            standing = Standing(self.campaign.belief(), self.job.fixed)
            finished, failed = int(standing.runs.finished.sum()), int(standing.runs.failed.sum())
            self.progress = replace(self.progress, finished=finished, failed=failed, best=_best(standing))

    def _rescue(self) -> str:
        table, runs = pd.DataFrame(self._unsaved.values()), runs_named(sorted(self._unsaved))
        home = self.campaign.path or Path("nextrun")
        path = home.with_name(
            f"{home.stem}-unsaved-{time.strftime('%Y%m%d-%H%M%S')}-{min(self._unsaved)}.csv"
        )
        try:
            write_table(table, path)
        except (OSError, NextrunError):
            return f"Save these results as a CSV file, and record it:\n{table_text(table, 'csv')}"
        return f"The results of {runs} are in {path}. Record that sheet before you start again."


def _best(standing: Standing) -> str:
    rows, spec = standing.best, standing.spec
    if not len(rows):
        return ""
    if len(spec.objectives) != 1:
        return f"{counted(len(rows), 'run')} {'on the front' if spec.objectives else 'within the limits'}"
    [goal] = spec.objectives
    value = cell_text(goal.name, float(standing.values[goal.name][rows[0]]), spec)
    return f"{goal.name} {with_unit(value, goal)} (run {standing.runs.number[rows[0]]})"
