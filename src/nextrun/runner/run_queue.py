"""Where a driver's next runs come from: those that a driver left unfinished, then new suggestions."""

import logging
import time
from dataclasses import dataclass, field, replace

import numpy as np

from nextrun.analysis import remaining_gain
from nextrun.arrays import Bools, Floats, Ints
from nextrun.errors import NextrunError, NothingToSuggest
from nextrun.planner import safe_set
from nextrun.runner.budget import Allowance, allowance
from nextrun.runner.leases import LeasedRun
from nextrun.runner.process_tree import died_here
from nextrun.runner.writer import RENEW_SECONDS, StoreWriter
from nextrun.search.regions import permitted_region
from nextrun.spec import Spec
from nextrun.storage import StorageUnavailable
from nextrun.surrogates import Surrogates

_NO_LONGER_ALLOWED = "The ranges, levels, rules or safety limits no longer allow its settings."

log = logging.getLogger("nextrun")


@dataclass(frozen=True)
class NextRuns:
    """With neither runs nor an ending, the driver should wait for results and ask again."""

    runs: list[LeasedRun] = field(default_factory=list)
    ending: str = ""
    spec: Spec | None = None  # the campaign file that allows these runs


class Abandoned(Exception):
    """The driver no longer wants the batch that is being planned."""


class RunQueue:
    """For one thread at a time, which is not the one that feeds the workers."""

    def __init__(self, writer: StoreWriter) -> None:
        self.wanted = True
        self._writer, self._leases, self._job = writer, writer.leases, writer.job
        self._handed_out: set[int] = set()
        self._said: set[str] = set()
        self._refusal: tuple[object, NextrunError] | None = None  # the state it was for, and why

    def fetch(self, count: int, returned: list[int]) -> NextRuns:
        """`returned` are runs that were handed out before an edit of the file, to be checked again."""
        self._handed_out.difference_update(returned)
        self._writer.caught_up().result()  # so that the plan knows every result that is in
        spec = self._writer.follow_edits()
        offer = self._writer.patiently(lambda: self._fetch(count))
        self._handed_out.update(run.number for run in offer.runs)
        return replace(offer, spec=spec)

    def _fetch(self, count: int) -> NextRuns:
        total = self._job.total
        finished, held = self._survey()
        if finished >= total:
            return NextRuns(ending="All the runs asked for are finished.")
        if runs := self._take_up(held, count):
            return NextRuns(runs)
        in_flight = [run.number for run in held if not run.expired or run.owner == self._writer.owner]
        room = total - finished - len(in_flight)
        if room <= 0 or (self._just_reconnected() and len(in_flight) < len(held)):
            return NextRuns()
        state = (finished, in_flight)
        if self._refusal is not None and self._refusal[0] == state:
            return NextRuns() if in_flight else _ending(self._refusal[1], finished)
        try:
            now = self._writer.surrogates()
            paid = allowance(
                self._job.budget, now.spec, now.runs, in_flight, min(count, room), self._job.fixed
            )
            if not paid.count:
                return NextRuns() if in_flight else NextRuns(ending="The budget pays for no further run.")
            return self._suggest(paid)
        except StorageUnavailable:
            raise
        except NextrunError as refusal:
            self._refusal = (state, refusal)
        return self._fetch(count)

    def _survey(self) -> tuple[int, list[LeasedRun]]:
        finished, held = self._leases.survey()
        dead = [owner for owner in {run.owner for run in held if not run.expired} if died_here(owner)]
        for owner in dead:
            self._leases.release(owner)
        return self._leases.survey() if dead else (finished, held)

    def _just_reconnected(self) -> bool:
        """After an outage, leases may have run out on drivers that are alive and about to renew them."""
        return time.monotonic() - self._writer.last_outage < 2 * RENEW_SECONDS

    def _take_up(self, held: list[LeasedRun], count: int) -> list[LeasedRun]:
        """Pending runs to do before any new one."""
        # Besides those returned: the store may have given us runs and dropped the line before it said so.
        ours = [run for run in held if run.owner == self._writer.owner]
        if waiting := [run for run in ours if run.number not in self._handed_out]:
            allowed = self._sift(self._writer.surrogates(), [run.number for run in waiting])
            return [run for run in waiting if run.number in allowed]
        left = [run.number for run in held if run.expired and run not in ours]
        if not left or self._just_reconnected():
            return []
        surrogates = self._writer.surrogates()
        fixed_features = self._pins(surrogates)
        # Runs at other fixed settings are for a driver that has those.
        fitting = surrogates.runs.number[
            (np.isnan(fixed_features) | (surrogates.points == fixed_features)).all(axis=1)
        ]
        numbers = self._sift(surrogates, np.intersect1d(left, fitting).tolist())[:count]
        return self._leases.take_over(numbers, self._job.total) if numbers else []

    def _pins(self, surrogates: Surrogates) -> Floats:
        """Unless its level of cost is fixed, a driver makes cheap runs and final ones."""
        fixed_features, scale = surrogates.space.fixed_features(self._job.fixed), surrogates.spec.fidelity
        if scale and scale.name not in (self._job.fixed or {}):
            fixed_features[scale.column] = np.nan
        return fixed_features

    def _sift(self, surrogates: Surrogates, numbers: list[int]) -> list[int]:
        """Those that may still be run. The others are cancelled."""
        rows = np.flatnonzero(np.isin(surrogates.runs.number, numbers) & surrogates.runs.pending)
        if not len(rows):
            return []
        allowed = _still_allowed(surrogates, rows, self._pins(surrogates))
        for number in surrogates.runs.number[rows[~allowed]].tolist():
            log.warning("Run %s is cancelled. %s", number, _NO_LONGER_ALLOWED)
            self._writer.cancel(number, _NO_LONGER_ALLOWED)
        self._writer.caught_up().result()
        kept: list[int] = surrogates.runs.number[rows[allowed]].tolist()
        return kept

    def _suggest(self, paid: Allowance) -> NextRuns:
        job, count = self._job, paid.count
        if job.stop_on_advice and (gain := remaining_gain(self._writer.surrogates(), job.fixed)).stop:
            return NextRuns(ending=gain.sentence)
        runs, notes = self._leases.suggest(count, job.total, paid.fixed, self._check_wanted)
        if not runs and notes:
            raise NothingToSuggest(" ".join(notes))
        # The last note on a short batch says why it is short, which matters only once nothing is left.
        for note in notes if len(runs) == count else notes[:-1]:
            if note not in self._said:
                log.warning("%s", note)
                self._said.add(note)
        return NextRuns(runs)

    def _check_wanted(self, done: int, total: int) -> None:
        if not self.wanted:
            raise Abandoned


def _ending(refusal: NextrunError, finished: int) -> NextRuns:
    """Some campaigns end with nothing left to suggest. Before any result, that is a mistake."""
    if finished and isinstance(refusal, NothingToSuggest):
        return NextRuns(ending=str(refusal))
    raise refusal


def _still_allowed(surrogates: Surrogates, rows: Ints, fixed_features: Floats) -> Bools:
    """The file may have been edited, and results may have come in, since these runs were suggested."""
    spec, points = surrogates.spec, surrogates.points[rows]
    allowed = surrogates.space.obeys_rules(points) & permitted_region(surrogates, fixed_features).contains(
        points
    )
    if spec.safety_limits:
        allowed &= safe_set(surrogates, points)
    if any(parameter.max_change for parameter in spec.parameters):
        # Each step was measured from the run before it, so the chain holds only whole and as the latest.
        allowed &= allowed.all() and not surrogates.runs.finished[rows[0] :].any()
    return allowed
