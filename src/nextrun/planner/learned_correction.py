"""From the surrogates to what the learnt correction is told."""

import numpy as np

from nextrun import tuning
from nextrun.acquisition import AcquisitionContext, MetaFeatures
from nextrun.records import sign_of
from nextrun.surrogates import Surrogates


def meta_features_of(surrogates: Surrogates, context: AcquisitionContext) -> MetaFeatures | None:
    """Of the best runs. None unless the objective is measured itself, as it was where the network learnt."""
    runs, objective = surrogates.runs, surrogates.spec.objectives[0]
    best = np.argsort(surrogates.rank, kind="stable")
    rows = best[runs.done[best]][: tuning.LEARNED_RUNS]
    rows = rows[np.argsort(surrogates.timeline.turn[rows])]
    if (model := surrogates.model(objective.name)) is None or objective.formula or not len(rows):
        return None
    (mean, sd), surprise = model.surrogate.leave_one_out(), np.zeros(len(runs))
    surprise[surrogates.kept(objective.name)] = sign_of(objective) * ((model.y[model.kept] - mean) / sd).clip(
        -3, 3
    )
    believed = context.objectives[0].predict(surrogates.points[rows], surrogates.x[rows]).mean
    behind = context.objectives[0].cost(believed) - context.front[0, 0]
    categories = np.flatnonzero(surrogates.space.axes.categorical).tolist()
    return MetaFeatures(
        model,
        sign_of(objective),
        surrogates.x[rows],
        surrogates.points[rows],
        behind,
        surprise[rows],
        int(np.lexsort((behind, ~surrogates.within_limits[rows]))[0]),
        surrogates.x[runs.failed][-tuning.LEARNED_RUNS :],
        {j: int(surrogates.layout.levels[j]) for j in categories},
    )
