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
from nextrun.arrays import Bools, Floats, Score
from nextrun.models import CompositeSurrogate, Marginal, SampledMarginal
from nextrun.models.composed import JointSamples
from nextrun.search.regions import permitted_region
from nextrun.spec import CurveScore
from nextrun.surrogates import Surrogates

EDGE_SAMPLE = 64


@dataclass(frozen=True, eq=False)
class CompositeObjective(Quantity):
    """A formula, sampled jointly with the planned runs.

    Each sample is moved by how far the best run, made or planned, is from expectation in that sample.
    """

    surrogate: CompositeSurrogate
    best: float  # the cost of the best run that is not sampled
    sampled: Floats = field(default_factory=lambda: np.empty((0, 0)))  # the features of planned runs
    penalty: Score | None = None  # of features: by how many σ a point is taken to be worse than predicted

    def predict(self, points: Floats, x: Floats) -> Marginal:
        marginal = self._samples.marginal(x, self._shift).trimmed(self.sign)
        worse = self.sign * self.penalty(x) * marginal.sd if self.penalty else 0.0
        return replace(marginal, quantiles=marginal.quantiles + worse)

    def mean(self, points: Floats, x: Floats) -> Floats:
        return self.surrogate.mean(x)

    @property
    def modelled(self) -> CompositeSurrogate:
        return self.surrogate

    def noise(self, marginal: Marginal) -> Floats | float:
        return np.asarray([part.noise for part in self.surrogate.parts] @ _squared_slopes(marginal))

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


def _edge_penalty(surrogates: Surrogates, fixed_features: Floats) -> Score:
    """Of features: by how many σ a point is taken to be worse than predicted. It grows toward the ends.

    Far from the runs a part is predicted to be typical, so yield / cost looks best in the cheapest corner.
    But what is paid for is usually needed, and a process seldom works with every setting at an end.

    A curve's few components can all happen to be right, so its samples match more often than new runs do.
    Its distance has a penalty everywhere. That of any other formula is 0 on average.
    """
    numeric = surrogates.layout.numeric
    weights = 12 * tuning.EDGE_PENALTY * numeric / max(numeric.sum(), 1)
    sample = permitted_region(surrogates, fixed_features).sample(EDGE_SAMPLE, np.random.default_rng(0))
    usual = (surrogates.space.features(sample) ** 2 @ weights).sum() / max(len(sample), 1)
    curves = any(
        isinstance(o, CurveScore) and o.curve in surrogates.curves for o in surrogates.spec.objectives
    )
    return lambda x: x**2 @ weights - usual + curves * tuning.CURVE_PENALTY


def sampling_planned_runs(
    context: AcquisitionContext, surrogates: Surrogates, fixed_features: Floats
) -> AcquisitionContext:
    """The same context, unless its only objective is such a formula and has a run to beat."""
    if len(context.objectives) != 1 or not len(context.front):
        return context
    goal, *limits = context.quantities
    if not (isinstance(goal, Measured) and isinstance(goal.surrogate, CompositeSurrogate) and goal.sign):
        return context
    # Each part's σ adds to a distance, so with all of it the runs would creep along beside the known ones.
    bolder = replace(goal.surrogate, scores=tuning.FORMULA_SD * goal.surrogate.scores)
    best, penalty = float(context.front[0, 0]), _edge_penalty(surrogates, fixed_features)
    composite = CompositeObjective(
        bolder, best, penalty=penalty, sign=goal.sign, low=goal.low, high=goal.high
    )
    return replace(context, quantities=(composite, *limits))
