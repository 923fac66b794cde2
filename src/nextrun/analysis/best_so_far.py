"""How good the best was after each run: one objective's value, or the hypervolume of several."""

from collections.abc import Sequence

import moocore
import numpy as np

from nextrun.analysis.ranking import Ranking
from nextrun.arrays import Floats, Ints
from nextrun.pareto import hypervolume, pareto_mask

REFERENCE_MARGIN = 0.1  # of each objective's spread, so that the ends of the front count too
EXACT_OBJECTIVES = 4  # beyond this, the exact hypervolume takes exponential time
DIRECTIONS = 2048
CURVE_STEPS = 100


def reference_point(rankings: Sequence[Ranking]) -> Floats:
    """Costs just behind the worst feasible run of any of the campaigns, as far as that is possible."""
    costs = np.concatenate([ranking.costs[ranking.ranked] for ranking in rankings])
    worst, spread = costs.max(axis=0), np.ptp(costs, axis=0)
    size = np.where(spread > 0, spread, np.where(worst != 0, np.abs(worst), 1.0))
    records = rankings[0].surrogates
    ends = {o.name: np.array(records.extent(o.name)) for o in records.spec.objectives}
    return np.asarray(
        np.minimum(worst + REFERENCE_MARGIN * size, np.maximum(records.costs(ends).max(axis=0), worst))
    )


def volume(costs: Floats, reference: Floats) -> float:
    """The hypervolume, estimated where there are many objectives."""
    if len(reference) <= EXACT_OBJECTIVES or not len(costs):
        return hypervolume(costs, reference)
    size = reference - costs.min(axis=0)  # the estimate is only good on axes of equal length
    unit = moocore.hv_approx((costs - reference) / size, ref=0.0, nsamples=DIRECTIONS)
    return float(unit * size.prod())


def best_so_far(ranking: Ranking) -> Ints:
    """The rows at which a single objective reached a new best."""
    rows = np.flatnonzero(ranking.ranked)
    lowest = np.minimum.accumulate(ranking.costs[rows, 0])
    return rows[np.diff(lowest, prepend=np.inf) < 0]


def volume_so_far(ranking: Ranking, reference: Floats) -> tuple[Ints, Floats]:
    """Rows, thinned in a long campaign, and the hypervolume of the runs up to each."""
    rows = np.flatnonzero(ranking.ranked)
    blocks = np.array_split(rows, min(len(rows), CURVE_STEPS)) if len(rows) else []
    front, volumes = ranking.costs[:0], []
    for block in blocks:
        front = np.concatenate([front, ranking.costs[block]])
        front = front[pareto_mask(front)]
        volumes.append(volume(front, reference))
    return np.array([block[-1] for block in blocks], dtype=int), np.maximum.accumulate(volumes)
