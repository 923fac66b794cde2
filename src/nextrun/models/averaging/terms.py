"""The polynomial terms that an outcome may have, each a column of a model matrix; and its whole plots."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models.averaging import tuning
from nextrun.models.settings_kernel import Layout


@dataclass(frozen=True, eq=False)
class Terms:
    """In order: each column of x, each number's square, its cube, and products of two factors' columns."""

    numbers: Ints  # the columns of x that are numbers
    pairs: Ints  # 2 × products, as columns of x
    factors: Ints  # 2 × terms: whose term it is, twice over unless it is a pair's
    log_odds: Floats  # terms × sizes: against being slight, where its factors are active
    slight: Floats  # the variance of each slight coefficient, over the noise

    @classmethod
    def of(cls, layout: Layout) -> Self:
        group, numbers = layout.group, np.flatnonzero(layout.numeric)
        width = np.bincount(group)[group]
        first, second = np.triu_indices(len(group), 1)
        crossed = (group[first] != group[second]) & (width[first] * width[second] <= tuning.MOST_PAIR_COLUMNS)
        crossed &= crossed.sum() <= tuning.MOST_PAIRS
        first, second = first[crossed], second[crossed]
        kinds = {
            "linear": width,
            "square": width[numbers],
            "cube": width[numbers],
            "pair": width[first] * width[second],
        }
        # The columns of a category share the odds of one term.
        odds = [np.outer(tuning.ODDS[kind] / w, tuning.SIZE_SHARES[kind]) for kind, w in kinds.items()]
        slight = [
            np.full(len(w), min(tuning.SLIGHT_VARIANCE, tuning.SLIGHT_TOTAL / max(len(w), 1)))
            for w in kinds.values()
        ]
        own = np.concatenate([np.arange(len(group)), numbers, numbers])
        factors = group[np.array([np.append(own, first), np.append(own, second)])]
        return cls(numbers, np.array([first, second]), factors, np.log(np.vstack(odds)), np.hstack(slight))

    def __call__(self, x: Floats) -> Floats:
        """Legendre polynomials of the settings coded from -1 to 1, as points × terms."""
        z = 2 * x
        v = z[:, self.numbers]
        square = v * v
        return np.hstack(
            [z, 1.5 * square - 0.5, (2.5 * square - 1.5) * v, z[:, self.pairs[0]] * z[:, self.pairs[1]]]
        )


def whole_plots(layout: Layout, x: Floats, batches: Ints) -> Ints:
    """For each run, a number from 0 that it shares with those of the same batch and `per_batch` settings."""
    held = np.column_stack([batches, x[:, list(layout.per_batch)]])
    return np.unique(held, axis=0, return_inverse=True)[1].ravel()
