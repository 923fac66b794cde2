"""From the surrogates to what the learnt correction is told."""

import numpy as np

from nextrun import tuning
from nextrun.acquisition import AcquisitionContext, MetaFeatures, lead
from nextrun.pareto import pareto_mask
from nextrun.planner.goals import sign_of
from nextrun.planner.surrogates import Surrogates


def meta_features_of(surrogates: Surrogates, context: AcquisitionContext) -> MetaFeatures | None:
    """Of the best runs. None where no objective has a model."""
    runs, objectives = surrogates.runs, surrogates.spec.objectives
    modelled = [(objective, model) for objective in objectives if (model := surrogates.model(objective.name))]
    best = np.argsort(surrogates.rank, kind="stable")
    rows = np.sort(best[runs.done[best]][: tuning.LEARNED_RUNS])
    if not modelled or not len(rows):
        return None
    surprise = np.zeros(len(runs))
    for objective, model in modelled:
        mean, sd = model.surrogate.leave_one_out()
        surprise[surrogates.kept(objective.name)] += sign_of(objective) * ((model.y - mean) / sd).clip(-3, 3)
    costs = context.costs(context.forecast(surrogates.points[rows]))
    within = np.flatnonzero(surrogates.within_limits[rows] >= surrogates.within_limits[rows].max())
    categories = np.flatnonzero(surrogates.space.axes.categorical).tolist()
    return MetaFeatures(
        tuple(model for _, model in modelled),
        tuple(sign_of(objective) for objective, _ in modelled),
        surrogates.x[rows],
        surrogates.points[rows],
        -lead(costs, context.front),
        surprise[rows] / len(modelled),
        within[pareto_mask(costs.T[within])],
        surrogates.x[runs.failed][-tuning.LEARNED_RUNS :],
        {j: int(surrogates.layout.levels[j]) for j in categories},
    )
