"""Expected hypervolume improvement in closed form. Expected improvement is its one-box case."""

import numpy as np

from nextrun.acquisition.boxes import Boxes, undominated_boxes
from nextrun.acquisition.normal import log_difference, log_sum
from nextrun.acquisition.outlook import Forecast, Outlook, Score
from nextrun.arrays import Floats

BEHIND = 0.8
AEI = 1.0
CHUNK_ENTRIES = 60_000


def hypervolume_improvement(outlook: Outlook, surprise: Score | None = None) -> Score | None:
    """None where the front needs too many boxes. `surprise` is a log gain to add, by features."""
    if len(outlook.objectives) == 1:
        boxes: Boxes | None = Boxes(outlook.front[:1], np.array([[0]]), np.array([[1]]))
    else:
        boxes = undominated_boxes(outlook.front, reference_point(outlook))
    if boxes is None:
        return None

    def score(points: Floats) -> Floats:
        forecast = outlook.forecast(points)
        gain = _log_volume(outlook, forecast, boxes)
        if AEI and len(outlook.objectives) == 1 and (noise := outlook.objectives[0].noise):
            gain += AEI * np.log(1 - (1 + forecast.sd[0] ** 2 / noise) ** -0.5 + 1e-12)
        return outlook.weighed(gain, forecast, surprise)

    return score


def reference_point(outlook: Outlook) -> Floats:
    """Well behind the front, so that its ends are worth extending."""
    worst, best = outlook.front.max(axis=0), outlook.front.min(axis=0)
    return np.maximum(worst + BEHIND * np.maximum(worst - best, 0.3), outlook.typical)


def _log_volume(outlook: Outlook, forecast: Forecast, boxes: Boxes) -> Floats:
    reach = [
        objective.log_improvement(edges[:, None], mean, sd)
        for objective, edges, mean, sd in zip(
            outlook.objectives, boxes.edges, forecast.mean, forecast.sd, strict=False
        )
    ]
    if len(reach) == 1:
        return np.asarray(reach[0][0])
    tables = np.array([np.concatenate([np.full_like(logs[:1], -1e300), logs - logs[-1]]) for logs in reach])
    volume = _summed(np.exp(np.maximum(tables, -80)).astype(np.float32), boxes)
    value = np.log(np.maximum(volume, 1e-30), dtype=float)
    if (faint := volume < 1e-25).any():  # too small for single precision: the slow way keeps their order
        some = tables[:, :, faint]
        if faint.mean() > 0.9:
            sides = zip(some, boxes.lower, boxes.upper, strict=True)
            value[faint] = log_sum(
                sum(log_difference(logs[upper], logs[lower]) for logs, lower, upper in sides)
            )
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
