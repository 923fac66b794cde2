"""A lone goal that is a formula of outcomes, judged against the runs that are already planned.

Elsewhere a planned run is believed to give its prediction. A distance is predicted to be 0 wherever the
parts' means are on target, however unsure they are, so the first planned run would leave the others nothing
to gain. Here each sample has its own results for the planned runs, as in q-EI (Wilson et al., 2018).
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from nextrun import tuning
from nextrun.acquisition.context import AcquisitionContext
from nextrun.acquisition.quantities import Measured, Quantity
from nextrun.arrays import Bools, Floats
from nextrun.models import ComposedSurrogate, Marginal, SampledMarginal
from nextrun.models.composed import JointSamples


@dataclass(frozen=True, eq=False)
class Composite(Quantity):
    """Each sample is moved by how far the best run, made or planned, is from expectation in that sample."""

    surrogate: ComposedSurrogate
    best: float  # the cost of the best run that is not sampled
    sampled: Floats = field(default_factory=lambda: np.empty((0, 0)))  # the features of planned runs

    def predict(self, points: Floats, x: Floats) -> Marginal:
        return self._samples.marginal(x, self._shift).trimmed(self.sign)

    def mean(self, points: Floats, x: Floats) -> Floats:
        return self.surrogate.mean(x)

    @property
    def modelled(self) -> ComposedSurrogate:
        return self.surrogate

    def noise(self, marginal: Marginal) -> Floats | float:
        return np.array([part.noise for part in self.surrogate.parts]) @ _squared_slopes(marginal)

    def log_reachable(self, lead: Floats, marginal: Marginal) -> Floats | float:
        """It falls by 1 for each standard deviation of their readings that the parts would have to move."""
        return np.asarray(np.minimum(lead, 0) / np.sqrt(_squared_slopes(marginal).sum(axis=0)))

    def fantasize(self, x: Floats, exactly: bool = False) -> Self:
        return replace(self, surrogate=self.surrogate.fantasize(x, exactly)) if len(x) else self

    def planning(self, x: Floats, feasible: Bools, exactly: bool) -> Self:
        """Those that cannot be the best run, and the later ones of a large batch, are believed."""
        sampled = feasible & (len(self.sampled) + feasible.cumsum() <= tuning.MOST_SAMPLED_RUNS)
        best = self.cost(self.surrogate.mean(x[feasible & ~sampled])).min(initial=self.best)
        planned = np.concatenate([self.sampled.reshape(-1, x.shape[1]), x[sampled]])
        return replace(self.fantasize(x[~sampled], exactly), best=float(best), sampled=planned)

    @cached_property
    def _samples(self) -> JointSamples:
        return JointSamples(self.surrogate, self.sampled)

    @cached_property
    def _shift(self) -> Floats | float:
        if not len(self.sampled):
            return 0.0
        best = np.fmin.reduce(self.cost(self._samples.values), axis=1, initial=self.best)
        return np.asarray(self.sign * (best[0] - best[1:, None]))


def _squared_slopes(marginal: Marginal) -> Floats:
    assert isinstance(marginal, SampledMarginal) and marginal.squared_slopes is not None
    return marginal.squared_slopes


def sampling_planned_runs(context: AcquisitionContext) -> AcquisitionContext:
    """The same context, unless its only objective is such a formula and has a run to beat."""
    if len(context.objectives) != 1 or not len(context.front):
        return context
    goal, *limits = context.quantities
    if not (isinstance(goal, Measured) and isinstance(goal.surrogate, ComposedSurrogate) and goal.sign):
        return context
    # Each part's σ adds to a distance, so with all of it the runs would creep along beside the known ones.
    bolder = replace(goal.surrogate, scores=tuning.FORMULA_SD * goal.surrogate.scores)
    composite = Composite(bolder, float(context.front[0, 0]), sign=goal.sign, low=goal.low, high=goal.high)
    return replace(context, quantities=(composite, *limits))
