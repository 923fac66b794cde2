"""When each run was made, and which runs were made together."""

from functools import cached_property

import numpy as np
import pandas as pd

from nextrun.arrays import Bools, Floats, Ints
from nextrun.runs import Runs

FEWEST_SORTED = 6  # fewer rows may be in order by chance


class Timeline:
    """When each finished run was done, as far as that is known. Arrays have an entry for each run."""

    def __init__(self, runs: Runs, points: Floats) -> None:
        self._runs, self._points = runs, points
        self._recorded = runs.batch if runs.recorded is None else runs.recorded
        finished = np.flatnonzero(runs.finished)
        self._dated = runs.dates is not None and bool(np.isfinite(runs.dates[finished]).any())
        self._by_result = finished[np.argsort(self._recorded[finished], kind="stable")]

    @cached_property
    def age(self) -> Floats:
        """From 0 for the latest run to 1 for the first: by date, or else in the order of the results."""
        return self._age(self._dates if self._dated else self._places())

    @cached_property
    def age_as_listed(self) -> Floats:
        """The same, but the rows of a sheet keep their order even if it looks sorted, as a ramp does."""
        return self.age if self._dated else self._age(np.arange(len(self._by_result), dtype=float))

    def _age(self, times: Floats) -> Floats:
        time, rows = np.zeros(len(self._runs)), self._by_result
        time[rows] = times
        age = np.zeros(len(time))
        if len(rows) and (span := np.ptp(time[rows])):
            age[rows] = (time[rows].max() - time[rows]) / span
        return age

    @cached_property
    def turn(self) -> Ints:
        """Each run's place in the order of time. That goes by the date, and without one by its number."""
        time, tie = np.zeros(len(self._runs)), np.arange(len(self._runs))
        if self._dated:
            rows, time = self._by_result, np.full(len(time), -np.inf)
            time[rows] = self._dates
            # A run that is not finished follows those that were there before it.
            time = np.where(self._runs.finished, time, np.maximum.accumulate(time))
            for sheet in self._sheets:
                if (steps := np.diff(time[rows[sheet]])).any() and (steps <= 0).all():  # newest first
                    tie[rows[sheet]] = tie[rows[sheet]][::-1]
        return np.lexsort((tie, time)).argsort()

    def in_order(self, which: Bools) -> Ints:
        """The rows of these runs, oldest first."""
        rows = np.flatnonzero(which)
        return rows[np.argsort(self.turn[rows])]

    @cached_property
    def order(self) -> Ints:
        """The rows of the finished runs, oldest first."""
        return self.in_order(self._runs.finished)

    @cached_property
    def present(self) -> Ints:
        """The row of the latest run that was not cancelled, which is where the plant stands. Or no row."""
        return self.in_order(self._runs.finished | self._runs.pending)[-1:]

    @cached_property
    def blocks(self) -> Ints:
        """A column for the day, or else for the batch or the sheet; then one for each of the user's."""
        runs = self._runs
        together = np.where(runs.batch > 0, runs.batch, -self._recorded)
        if self._dated:
            together[self._by_result] = np.floor(self._dates)
        return np.column_stack([together, *(pd.factorize(levels)[0] for levels in runs.blocks.values())])

    @cached_property
    def _sheets(self) -> list[Ints]:
        """The places in `_by_result` of the runs that were recorded together."""
        starts = np.flatnonzero(np.diff(self._recorded[self._by_result])) + 1
        return np.split(np.arange(len(self._by_result)), starts)

    @cached_property
    def _dates(self) -> Floats:
        """A row with no date is of about the same time as those around it in its sheet.

        A sheet with no dates at all follows the latest run before it, at the usual pace.
        """
        assert self._runs.dates is not None
        dates = self._runs.dates[self._by_result]
        if np.isfinite(dates).all():
            return dates
        undated = np.zeros(len(dates), dtype=bool)
        for sheet in self._sheets:
            known = sheet[np.isfinite(dates[sheet])]
            dates[sheet] = np.interp(sheet, known, dates[known]) if len(known) else np.nan
            undated[sheet] = not len(known)
        places, latest = np.flatnonzero(~undated), np.fmax.accumulate(dates)[~undated]
        pace, guessed = (np.ptp(dates[places]) or 1) / len(places), np.flatnonzero(undated)
        later = np.interp(guessed, places, latest) + pace * np.maximum(guessed - places[-1], 0)
        dates[guessed] = np.where(guessed < places[0], dates[places].min(), later)
        return dates

    def _places(self) -> Floats:
        """The rows of a sheet that was sorted by a column say nothing of time, and count as one moment."""
        rows = self._by_result
        places = np.arange(len(rows), dtype=float)
        for together in (sheet for sheet in self._sheets if len(sheet) >= FEWEST_SORTED):
            sheet = rows[together]
            columns = [*self._points[sheet].T, *(each.value[sheet] for each in self._runs.readings.values())]
            if any(map(_sorted, columns)):
                places[together] = together.mean() + 0.5
        return places


def _sorted(column: Floats) -> bool:
    """Rising, falling, or with equal values kept together, as levels are when sorted by name."""
    column = column[np.isfinite(column)]
    if len(column) < FEWEST_SORTED:
        return False
    steps = column[1:] - column[:-1]
    groups = np.count_nonzero(steps) + 1
    if steps.min() >= 0 or steps.max() <= 0:
        return bool(groups > 1)
    return bool(groups <= len(column) / 2 and groups == len(np.unique(column)))
