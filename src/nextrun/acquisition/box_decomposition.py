"""The region that a front does not dominate, cut into boxes that do not overlap.

This is the decomposition by local upper bounds of Lacour, Klamroth and Fonseca (2017). It works on
ranks, so ties need no care: they only give boxes of no width.
"""

from dataclasses import dataclass

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Boxes:
    edges: Floats  # objectives × (front + 1): each axis's costs in rising order, then the reference
    lower: Ints  # objectives × boxes; 0 is minus infinity, and i is edges[i - 1]
    upper: Ints


def undominated_boxes(front: Floats, reference: Floats) -> Boxes | None:
    """None where there would be too many."""
    front = front[(front < reference).all(axis=1)]
    count, width = front.shape
    if count > tuning.MOST_BOXES // 8:
        return None
    front = front[np.lexsort(front.T)]
    ranks = front.argsort(axis=0, kind="stable").argsort(axis=0) + 1
    edges = np.concatenate([np.sort(front, axis=0), reference[None]]).T
    if width == 2:
        reach = np.minimum.accumulate(np.append(count + 1, ranks[:, 0]))
        steps = np.arange(count + 1)
        return Boxes(edges, np.array([0 * steps, steps]), np.array([reach, steps + 1]))
    diagonal = np.eye(width, dtype=bool)
    defining = (diagonal * (count + 1))[None]  # for each bound and axis, the point that sets it there
    for point in ranks:
        beaten = (defining.diagonal(axis1=1, axis2=2) > point).all(axis=1)
        old = defining[beaten]
        bound, axis = np.nonzero(point > np.where(diagonal, 0, old).max(axis=1))
        new = old[bound]
        new[np.arange(len(new)), axis] = point
        defining = np.concatenate([defining[~beaten], new])
        if len(defining) > tuning.MOST_BOXES:
            return None
    lower = (defining * np.tri(width, k=-1, dtype=int).T).max(axis=1)
    return Boxes(edges, lower.T, defining.diagonal(axis1=1, axis2=2).T)
