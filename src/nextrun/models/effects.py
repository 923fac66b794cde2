"""Errors that readings share: those of a batch or a lot, a lasting shift, and drift.

Each is a kernel over when and how a run was made, with a fitted variance. One that lasts is measured
from today, so that the true values are today's and a prediction needs to know nothing of it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats, Ints
from nextrun.models.observations import Observations


class Effect(ABC):
    @property
    def fresh(self) -> bool:
        """Whether each new reading gets another one, which adds to its noise."""
        return False

    @property
    def name(self) -> str:
        """That of its variance."""
        return repr(self)

    @abstractmethod
    def pattern(self, a: Observations, b: Observations) -> Floats:
        """The covariances between two sets of readings, for a variance of 1."""

    def diagonal(self, a: Observations) -> Floats:
        parts = (a[rows] for rows in np.array_split(np.arange(len(a)), 1 + len(a) // 500))
        return np.concatenate([self.pattern(part, part).diagonal() for part in parts])


@dataclass(frozen=True)
class Block(Effect):
    """Readings with the same level of one block share an offset."""

    column: int  # of `Observations.blocks`
    current: int | None = None  # today's level, where one level follows another

    @property
    def fresh(self) -> bool:
        return self.current is None

    def pattern(self, a: Observations, b: Observations) -> Floats:
        rows, columns = a.blocks[:, self.column, None], b.blocks[:, self.column]
        same: Floats = 1.0 * (rows == columns)
        if self.current is None:
            return same
        return np.asarray((same + 1) / 2 * (rows != self.current) * (columns != self.current))


@dataclass(frozen=True)
class Step(Effect):
    """Readings that are older than some age share an offset."""

    age: float

    def pattern(self, a: Observations, b: Observations) -> Floats:
        return np.outer(1.0 * (a.age > self.age), b.age > self.age)


@dataclass(frozen=True)
class Drift(Effect):
    """A steady slope and a random walk, back from today."""

    def pattern(self, a: Observations, b: Observations) -> Floats:
        return np.outer(a.age, b.age) + tuning.WANDERING * np.minimum.outer(a.age, b.age)


def blocks_of(observations: Observations) -> list[Block]:
    """An effect for each block that groups the readings. The first block is the batch."""
    order, found = np.argsort(-observations.age, kind="stable"), []
    for column, levels in enumerate(observations.blocks[order].T):
        count = len(np.unique(levels))
        if (1 if column else 2) < count <= 0.75 * len(levels):  # two batches are a step
            found.append(Block(column, _current(levels, count) if column else None))
    return found


def _current(levels: Ints, count: int) -> int | None:
    """Lots follow each other and last a while, so the latest is still in use. Operators and days are not."""
    in_turn = np.count_nonzero(np.diff(levels)) < 2 * count - 1
    return int(levels[-1]) if in_turn and len(levels) >= tuning.LASTING_RUNS * count else None
