"""Where a forecast that beats every run can be believed."""

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.handover import tuning
from nextrun.space.region import Test
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates


def supported_gains(surrogates: Surrogates, goal: Outcome, fixed_features: Floats) -> Test | None:
    """A test that fails settings which promise more than any feasible run, on thinner evidence.

    A model is checked by predicting each run from the others, so it has been tried only where it is no more
    in doubt than it was then. The measure is the median sd at the best runs, each left out.
    None where there is no model or no feasible run.
    """
    model, rows = surrogates.model(goal.name), surrogates.kept(goal.name)
    if model is None or not (feasible := surrogates.within_limits[rows]).any():
        return None
    surrogate, column = model.surrogate, surrogates.spec.objectives.index(goal)

    def forecast(points: Floats) -> tuple[Floats, Floats]:
        mean, sd = surrogate.predict(surrogates.space.features(points))
        values = model.scale.from_latent(mean)
        return surrogates.costs({o.name: values for o in surrogates.spec.objectives})[:, column], sd

    # Under a context that no run had, the sd is greater everywhere.
    costs, sd = forecast(
        np.where(np.isnan(fixed_features), surrogates.points[rows[feasible]], fixed_features)
    )
    left_out = np.sqrt((surrogate.leave_one_out()[1][feasible] ** 2 - surrogate.noise).clip(0))
    best = costs.argsort(kind="stable")[: tuning.BEST_RUNS]
    largest_sd = np.median(np.maximum(left_out, sd)[best])

    def test(points: Floats) -> Bools:
        cost, cost_sd = forecast(points)
        return np.asarray((cost >= costs[best[0]]) | (cost_sd <= largest_sd))

    return test
