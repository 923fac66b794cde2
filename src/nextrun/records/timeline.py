"""From the runs to each outcome's observations: what was read, how exactly, when and in which blocks."""

from functools import cached_property

import numpy as np
import pandas as pd

from nextrun.arrays import Floats, Ints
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
        time, rows = np.zeros(len(self._runs)), self._by_result
        time[rows] = self._dates() if self._dated else self._places()
        age = np.zeros(len(time))
        if len(rows) and (span := np.ptp(time[rows])):
            age[rows] = (time[rows].max() - time[rows]) / span
        return age

    @cached_property
    def order(self) -> Ints:
        """The rows of the finished runs, oldest first."""
        return self._by_result[np.argsort(-self.age[self._by_result], kind="stable")]

    @cached_property
    def blocks(self) -> Ints:
        """A column for the day, or else for the batch or the sheet; then one for each of the user's."""
        runs = self._runs
        together = np.where(runs.batch > 0, runs.batch, -self._recorded)
        if self._dated:
            together[self._by_result] = np.floor(self._dates())
        return np.column_stack([together, *(pd.factorize(levels)[0] for levels in runs.blocks.values())])

    def _dates(self) -> Floats:
        """A run with no date was done about when those recorded around it were."""
        assert self._runs.dates is not None
        dates = self._runs.dates[self._by_result]
        known = np.flatnonzero(np.isfinite(dates))
        return np.asarray(np.interp(np.arange(len(dates)), known, dates[known]))

    def _places(self) -> Floats:
        """The rows of a sheet that was sorted by a column say nothing of time, and count as one moment."""
        rows = self._by_result
        places = np.arange(len(rows), dtype=float)
        _, starts, sizes = np.unique(self._recorded[rows], return_index=True, return_counts=True)
        for start, size in zip(starts[sizes >= FEWEST_SORTED], sizes[sizes >= FEWEST_SORTED], strict=True):
            sheet = rows[start : start + size]
            columns = [*self._points[sheet].T, *(values[sheet] for values in self._runs.outcomes.values())]
            if any(map(_sorted, columns)):
                places[start : start + size] = start + size / 2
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
