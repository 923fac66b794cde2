"""What the planner sees, for figures and advice."""

from dataclasses import replace

import numpy as np

from nextrun.acquisition.from_surrogates import context_of
from nextrun.arrays import Bools, Floats
from nextrun.models import one_blas_thread
from nextrun.planner.strategy import model_based
from nextrun.safety import safety_test
from nextrun.search.regions import permitted_region
from nextrun.search.search import Search
from nextrun.search.subregions import principal_directions
from nextrun.space.region import Region
from nextrun.space.space import Fixed
from nextrun.surrogates import Surrogates

MOST_REFERENCES = 2_000


def acquisition_values(
    surrogates: Surrogates, points: Floats, fixed: Fixed = None, acquisition: str | None = None
) -> Floats:
    """What a run at each point is worth, on the model's own scale; NaN with no results."""
    with one_blas_thread():
        fixed_features, rng = surrogates.space.fixed_features(fixed), np.random.default_rng(0)
        context, seeds = context_of(surrogates, fixed_features)
        if not context.quantities:
            return np.full(len(points), np.nan)
        method = surrogates.spec.method.model_copy(update={"acquisition": acquisition} if acquisition else {})
        references = points
        if method.acquisition == "ieci" and len(
            pool := Search.start(permitted_region(surrogates, fixed_features), seeds, rng).pool
        ):
            references = pool[:: 1 + len(pool) // MOST_REFERENCES]
        strategy = model_based(surrogates, context, fixed_features, method)
        if acquisition:  # a named score is shown as it is defined
            strategy = replace(strategy, exploring=False, compromise=None, widening=None)
        return np.exp(strategy.step(references).score(points))


def safe_set(surrogates: Surrogates, points: Floats) -> Bools:
    """Where safe mode would allow a run."""
    with one_blas_thread():
        return safety_test(surrogates)(points)


def sample(surrogates: Surrogates, count: int, rng: np.random.Generator, fixed: Fixed = None) -> Floats:
    """Up to `count` points spread over what the rules allow."""
    return Region.whole(surrogates.space, surrogates.space.fixed_features(fixed)).sample(count, rng)


def explained_variance(surrogates: Surrogates) -> Floats:
    """The share of each direction that `pca` finds, largest first."""
    with one_blas_thread():
        return principal_directions(surrogates)[1]
