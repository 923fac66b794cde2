"""The readings of one outcome, with all that is known of how each came about."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from nextrun.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Observations:
    """Every array has an entry for each reading."""

    x: Floats
    y: Floats
    low: Floats  # the ends of a censored reading or a grade; y for an exact one
    high: Floats
    known_sd: Floats  # the part of a reading's noise that is known
    learnt_share: Floats  # of the learnt noise variance: 1 for a plain reading, 0 where its noise is known
    age: Floats  # from 0 for the campaign's latest run to 1 for its first
    blocks: Ints  # a column of levels for the batch, then one for each of the user's blocks
    rank: Floats  # lowest for the runs that matter most, which a long campaign keeps exact

    @classmethod
    def plain(cls, x: Floats, y: Floats, noise_sd: Floats | float | None = None) -> Self:
        """Numbers that were all read today. Their noise is learnt where `noise_sd` is None or NaN."""
        stated, zeros = np.full(len(y), np.nan if noise_sd is None else noise_sd), np.zeros(len(y))
        learnt = np.isnan(stated)
        return cls(
            x, y, y, y, np.where(learnt, 0, stated), 1.0 * learnt, zeros, np.zeros((len(y), 1), int), zeros
        )

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    @cached_property
    def inputs(self) -> Floats:
        """The age, the blocks and then x, for the kernels of errors that readings share."""
        return np.column_stack([self.age, self.blocks, self.x])

    @cached_property
    def exact(self) -> Bools:
        return np.asarray(self.low == self.high)

    def representative(self, count: int, best_share: float) -> Ints:
        """The indices of the best runs, and of others taken evenly through the ranking."""
        if len(self) <= count:
            return np.arange(len(self))
        order, best = np.argsort(self.rank, kind="stable"), int(count * best_share)
        others = np.linspace(best, len(self) - 1, count - best).round().astype(int)
        return np.sort(np.concatenate([order[:best], order[others]]))

    def fingerprint(self) -> bytes:
        """Equal for equal readings, however they rank."""
        return b"".join(getattr(self, field.name).tobytes() for field in fields(self) if field.name != "rank")
