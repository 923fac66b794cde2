"""Expected hypervolume improvement in closed form, for two objectives or more."""

from functools import reduce

import numpy as np

from nextrun import tuning
from nextrun.acquisition.box_decomposition import Boxes, undominated_boxes
from nextrun.acquisition.context import AcquisitionContext, Forecast
from nextrun.acquisition.improvement import Bonus, feasible_gain
from nextrun.arrays import Floats, Score
from nextrun.models.normal import log_difference, log_sum

CHUNK_ENTRIES = 60_000


def hypervolume_improvement(
    context: AcquisitionContext, bonus: Bonus | None = None, reference: Floats | None = None
) -> Score | None:
    """Log EHVI, in closed form for independent objectives (Yang et al., 2019), weighted by feasibility.

    `reference` has a cost for each objective. None where the front decomposes into too many boxes.
    """
    reference = reference_point(context) if reference is None else reference
    if (boxes := undominated_boxes(context.front, reference)) is None:
        return None
    return feasible_gain(context, lambda forecast: _log_volume(context, forecast, boxes), bonus)


def reference_point(context: AcquisitionContext) -> Floats:
    """Well behind the front, so that its ends are worth extending."""
    worst, best = context.front.max(axis=0), context.front.min(axis=0)
    return np.asarray(
        np.maximum(worst + tuning.REFERENCE_BEHIND * np.maximum(worst - best, 0.3), context.typical)
    )


def _log_volume(context: AcquisitionContext, forecast: Forecast, boxes: Boxes) -> Floats:
    reach = [
        objective.log_improvement(edges[:, None], marginal)
        for objective, edges, marginal in zip(
            context.objectives, boxes.edges, forecast.marginals, strict=False
        )
    ]
    tables = np.array([np.concatenate([np.full_like(logs[:1], -1e300), logs - logs[-1]]) for logs in reach])
    volume = _summed(np.exp(np.maximum(tables, -80)).astype(np.float32), boxes)
    value = np.log(np.maximum(volume, 1e-30), dtype=float)
    if (faint := volume < 1e-25).mean() > 0.9:  # too small for single precision, and nothing better in sight
        sides = zip(tables[:, :, faint], boxes.lower, boxes.upper, strict=True)
        widths = (log_difference(logs[upper], logs[lower]) for logs, lower, upper in sides)
        value[faint] = log_sum(reduce(np.add, widths))
    return np.asarray(value + sum(logs[-1] for logs in reach))


def _summed(tables: Floats, boxes: Boxes) -> Floats:
    """Σ over boxes of Π over axes of the table's rise across the box, for each point."""
    total, size = np.zeros(tables.shape[2], tables.dtype), max(8, CHUNK_ENTRIES // tables.shape[2])
    for start in range(0, boxes.upper.shape[1], size):
        lower, upper = boxes.lower[:, start : start + size], boxes.upper[:, start : start + size]
        product = tables[0][upper[0]]  # the first axis is open below
        for j in range(1, len(tables)):
            product *= tables[j][upper[j]] - tables[j][lower[j]]
        total += product.sum(axis=0)
    return total
