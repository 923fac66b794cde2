"""The readings of one outcome, with all that is known of how each came about."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from nextrun.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Observations:
    """Every array has an entry for each reading."""

    x: Floats
    y: Floats
    rank: Floats  # lowest for the runs that matter most, which a long campaign keeps exact
    known_sd: Floats  # the part of a reading's noise that is known
    learnt_share: Floats  # of the learnt noise variance: 1 for a plain reading, 0 where its noise is known

    @classmethod
    def plain(cls, x: Floats, y: Floats, noise_sd: Floats | float | None = None) -> Self:
        """Readings in order of importance. Their noise is learnt where `noise_sd` is None or NaN."""
        stated = np.full(len(y), np.nan if noise_sd is None else noise_sd)
        return cls(x, y, np.arange(len(y), dtype=float), np.nan_to_num(stated), 1.0 * np.isnan(stated))

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    def standardized(self, centre: float, spread: float) -> Self:
        return replace(self, y=(self.y - centre) / spread, known_sd=self.known_sd / spread)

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
