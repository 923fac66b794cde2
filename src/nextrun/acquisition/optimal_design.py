"""Bayesian optimal design (Chaloner and Verdinelli 1995): what one more run adds to those that are planned.

The D-criterion is the information in its reading. The I-criterion is the fall in the variance of the true
value, averaged over reference points. Neither depends on what the planned runs will read.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models import Surrogate, squares
from nextrun.models.gp import JITTER
from nextrun.models.linalg import add_to_diagonal, inverse_cholesky


@dataclass(frozen=True, eq=False)
class PlannedReadings:
    """One outcome's model, and readings that are yet to be made. Those of one whole plot share an error."""

    surrogate: Surrogate
    references: Floats  # the features at which the I-criterion is taken
    plot_share: float  # of the noise
    x: Floats
    plots: Ints
    among: Floats  # the covariance of the readings
    with_references: Floats  # readings × references

    @classmethod
    def none(cls, surrogate: Surrogate, references: Floats, plot_share: float) -> Self:
        empty = references[:0], np.empty(0, dtype=int), np.empty((0, 0)), np.empty((0, len(references)))
        return cls(surrogate, references, plot_share, *empty)

    def adding(self, x: Floats, plots: Ints, copies: Floats | float = 1.0) -> Self:
        """A run that is made several times counts as the mean of its `copies`."""
        old, every, all_plots = len(self.x), np.concatenate([self.x, x]), np.append(self.plots, plots)
        rows = self.surrogate.covariance(every, x).T + self._plot_variance * np.equal.outer(plots, all_plots)
        add_to_diagonal(rows[:, old:], (self.surrogate.noise - self._plot_variance) / copies + JITTER)
        among = np.empty((len(every), len(every)))
        among[:old, :old], among[old:], among[:, old:] = self.among, rows, rows.T
        with_references = np.concatenate([self.with_references, self._with_references(x)])
        return replace(self, x=every, plots=all_plots, among=among, with_references=with_references)

    def without(self, index: int) -> Self:
        """With one planned reading taken out."""
        kept = np.delete(np.arange(len(self.x)), index)
        among, with_references = self.among[kept][:, kept], self.with_references[kept]
        return replace(
            self, x=self.x[kept], plots=self.plots[kept], among=among, with_references=with_references
        )

    def gain(self, x: Floats, plot: int, criterion: Literal["D", "I"]) -> Floats:
        """What a run at each x adds, if it is made in that whole plot."""
        noise, weights = self.surrogate.noise, np.empty((len(x), 0))
        variance = self.surrogate.predict(x)[1] ** 2 + noise
        if len(self.x):
            shared = self.surrogate.covariance(x, self.x) + self._plot_variance * (self.plots == plot)
            explained = shared @ self._root.T
            variance, weights = variance - squares(explained), explained @ self._root
        own = max(noise - self._plot_variance, JITTER)  # a formula has no noise of its own
        variance = np.maximum(variance, own * (1 + 1e-9))
        if criterion == "D":
            return np.asarray(np.log(variance / own))
        left = self._with_references(x) - weights @ self.with_references
        return np.asarray(squares(left) / len(self.references) / variance)

    def _with_references(self, x: Floats) -> Floats:
        return (
            self.surrogate.covariance(x, self.references) if len(self.references) else np.empty((len(x), 0))
        )

    @property
    def _plot_variance(self) -> float:
        return self.plot_share * self.surrogate.noise

    @cached_property
    def _root(self) -> Floats:
        return inverse_cholesky(self.among)
