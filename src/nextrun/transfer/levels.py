"""Levels that may behave quite otherwise: those of cheap and final runs, and of context categories.

A level is modelled from its own runs, with the other levels' as related sources. It is given as a point,
with NaN for every other parameter.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models.transfer import tuning
from nextrun.records import Records
from nextrun.runs import Runs
from nextrun.spec import Spec
from nextrun.transfer.source_runs import Source, columns_of

OTHERS = "other levels"


def _levelled(spec: Spec) -> Bools:
    """Safe mode keeps one model, as its bounds go by how near all the readings are."""
    levelled = np.array([p.context and p.categorical and not spec.safety_limits for p in spec.parameters])
    if spec.fidelity:
        levelled[spec.fidelity.column] = True
    return levelled


def level_of(spec: Spec, fixed_features: Floats) -> Floats:
    return np.where(_levelled(spec), fixed_features, np.nan)


def levels_among(records: Records, points: Floats) -> Iterator[tuple[Floats, Ints]]:
    """Each level with its rows of the points. One with few results is left to the model of all runs."""
    levelled, left = _levelled(records.spec), np.ones(len(points), dtype=bool)
    if levelled.any():
        levels, counts = np.unique(records.points[records.runs.done][:, levelled], axis=0, return_counts=True)
        for i in np.argsort(-counts, kind="stable")[: tuning.MOST_SOURCES]:
            rows = np.flatnonzero((points[:, levelled] == levels[i]).all(axis=1))
            if len(rows) and counts[i] >= tuning.STARTING_RUNS:
                left[rows] = False
                yield np.where(levelled, points[rows[0]], np.nan), rows
    if left.any() or not len(points):
        yield np.full(len(levelled), np.nan), np.flatnonzero(left)


@dataclass(frozen=True, eq=False)
class Focus:
    whole: Records
    level: Floats

    @cached_property
    def held(self) -> Bools:
        return ~np.isnan(self.level)

    @cached_property
    def among(self) -> Bools:
        """For each run, whether it is at this level."""
        return np.asarray((self.whole.points == self.level)[:, self.held].all(axis=1))

    @property
    def columns(self) -> Bools:
        """The features that the level holds still."""
        return columns_of(self.whole.space, self.held)

    @property
    def runs(self) -> Runs:
        runs = self.whole.runs
        status = np.where(self.among, runs.status, "cancelled")
        return replace(runs, status=status, just_cancelled=runs.just_cancelled & self.among)

    def name_of(self, point: Floats) -> str:
        values = self.whole.space.values(np.nan_to_num(point)[None])
        return ", ".join(
            f"{name} = {value}"
            for (name, (value,)), held in zip(values.items(), self.held, strict=True)
            if held
        )

    @cached_property
    def sources(self) -> list[Source]:
        """One for each other level. Those with too few runs to have a shape of their own count as one."""
        whole, rows = self.whole, np.flatnonzero(self.whole.runs.finished & ~self.among)
        _, group, counts = np.unique(
            whole.points[rows][:, self.held], axis=0, return_inverse=True, return_counts=True
        )
        largest = np.argsort(-counts, kind="stable")[: tuning.MOST_SOURCES - 1]
        alone = np.sort(largest[counts[largest] >= tuning.FEWEST_READINGS])
        parts = {self.name_of(whole.points[rows[group == i][0]]): rows[group == i] for i in alone}
        parts[OTHERS] = rows[~np.isin(group, alone)]
        return [
            Source(
                name,
                "level",
                whole.space.features(np.where(self.held, self.level, whole.points[some])),
                np.zeros((len(some), len(self.level)), dtype=object),
                {outcome.name: whole.values(outcome.name)[some] for outcome in whole.spec.operands},
                whole.runs.failed[some],
            )
            for name, some in parts.items()
            if len(some)
        ]
