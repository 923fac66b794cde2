"""Errors that readings share: those of a batch or a lot, a lasting shift, and drift.

Each is a kernel of `Observations.inputs`. One that lasts is measured from today, so that the true values are
today's and a prediction needs to know nothing of it.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats, Ints
from nextrun.models.hyperparameters import Pullback
from nextrun.models.kernels import ColumnsKernel, ConstantKernel, Kernel
from nextrun.models.observations import Observations
from nextrun.models.settings_kernel import Layout, SettingsKernel


class Effect(Kernel):
    """A kernel of one column, with no hyperparameter. `covariance` gives it a fitted variance."""

    @property
    def kind(self) -> Literal["shift", "drift", "batch"]:
        return "shift"

    @property
    def name(self) -> str:
        """That of its variance."""
        return repr(self)

    def covariance(self, settings: SettingsKernel) -> Kernel:
        return ConstantKernel(self.name) * self

    def embed(self, x: Floats) -> Floats:
        return x[:, 0]

    def between(self, a: Floats, b: Floats) -> Floats:
        return self._pattern(a[:, None], b)

    def variance(self, a: Floats) -> Floats:
        return self._pattern(a, a)

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        return self(x, x), lambda _: {}

    @abstractmethod
    def _pattern(self, a: Floats, b: Floats) -> Floats:
        """The covariance of each pair of entries. The arrays broadcast."""


@dataclass(frozen=True)
class Block(Effect):
    """Readings with the same level of one block share an offset. Each new batch gets another."""

    column: int  # of `Observations.blocks`
    current: int | None = None  # today's level, where one level follows another

    @property
    def kind(self) -> Literal["shift", "batch"]:
        return "batch" if self.current is None else "shift"

    def embed(self, x: Floats) -> Floats:
        return x[:, 1 + self.column]

    def _pattern(self, a: Floats, b: Floats) -> Floats:
        same: Floats = 1.0 * (a == b)
        if self.current is None:
            return same
        return np.asarray((same + 1) / 2 * (a != self.current) * (b != self.current))


@dataclass(frozen=True)
class Shift(Effect):
    """Readings that are older than some age share an offset."""

    age: float

    def _pattern(self, a: Floats, b: Floats) -> Floats:
        return np.asarray(1.0 * (a > self.age) * (b > self.age))


@dataclass(frozen=True)
class Drift(Effect):
    """A steady slope and a random walk, back from today."""

    @property
    def kind(self) -> Literal["drift"]:
        return "drift"

    def _pattern(self, a: Floats, b: Floats) -> Floats:
        return np.asarray(a * b + tuning.WANDERING * np.minimum(a, b))


@dataclass(frozen=True)
class LocalDrift(Drift):
    """A drift that differs from one setting to another, as smoothly as the outcome does."""

    def covariance(self, settings: SettingsKernel) -> Kernel:
        return super().covariance(settings) * ColumnsKernel(
            settings, slice(-len(settings.layout.group), None)
        )


def blocks_of(observations: Observations, layout: Layout) -> list[Block]:
    """An effect for each block that groups the readings. The first block is the batch.

    Batches that each have their own `per_batch` settings differ by those, for all that the runs can tell.
    """
    order, found = np.argsort(-observations.age, kind="stable"), []
    shared = observations.x[order][:, list(layout.per_batch)]
    for column, levels in enumerate(observations.blocks[order].T):
        count = len(np.unique(levels))
        confounded = shared.size and len(np.unique(shared, axis=0)) == count == len(
            np.unique(np.column_stack([levels, shared]), axis=0)
        )
        if (1 if column else 2) < count <= 0.75 * len(levels) and not confounded:  # two batches are a step
            found.append(Block(column, _current(levels, count) if column else None))
    return found


def _current(levels: Ints, count: int) -> int | None:
    """Lots follow each other and last a while, so the latest is still in use. Operators and days are not."""
    in_turn = np.count_nonzero(np.diff(levels)) < 2 * count - 1
    return int(levels[-1]) if in_turn and len(levels) >= tuning.LASTING_RUNS * count else None
