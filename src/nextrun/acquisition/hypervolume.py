"""Expected hypervolume improvement in closed form, for two objectives or more."""

from functools import reduce

import numpy as np

from nextrun.acquisition.boxes import Boxes, undominated_boxes
from nextrun.acquisition.normal import log_difference, log_sum
from nextrun.acquisition.outlook import Forecast, Outlook, Score
from nextrun.arrays import Floats

BEHIND = 0.6  # of the front's extent
CHUNK_ENTRIES = 60_000


def hypervolume_improvement(outlook: Outlook) -> Score | None:
    """None where the front needs too many boxes."""
    if (boxes := undominated_boxes(outlook.front, reference_point(outlook))) is None:
        return None

    def score(points: Floats) -> Floats:
        forecast = outlook.forecast(points)
        return _log_volume(outlook, forecast, boxes) + outlook.log_feasible(forecast, objectives=False)

    return score


def reference_point(outlook: Outlook) -> Floats:
    """Well behind the front, so that its ends are worth extending."""
    worst, best = outlook.front.max(axis=0), outlook.front.min(axis=0)
    return np.asarray(np.maximum(worst + BEHIND * np.maximum(worst - best, 0.3), outlook.typical))


def _log_volume(outlook: Outlook, forecast: Forecast, boxes: Boxes) -> Floats:
    reach = [
        objective.log_improvement(edges[:, None], mean, sd)
        for objective, edges, mean, sd in zip(
            outlook.objectives, boxes.edges, forecast.mean, forecast.sd, strict=False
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
