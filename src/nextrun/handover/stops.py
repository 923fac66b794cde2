"""What stops each end of a window."""

import numpy as np

from nextrun.arrays import Floats
from nextrun.handover import tuning
from nextrun.handover.box_search import BoxSearch
from nextrun.handover.boxes import Box
from nextrun.handover.requirements import BREACH, FEW_RUNS, Requirements
from nextrun.handover.risk import Limit

OWN_RANGE = "the end of its range"
COMBINATION = (
    f"'{FEW_RUNS.capitalize()}' can mean that runs had the value, but not with these other settings."
)
NUDGES = (0.005, 0.02, 0.06, 0.2, 1)  # of a range: how far beyond an end to look


def stops(requirements: Requirements, box: Box) -> list[list[str]]:
    """For each range, what its low end and its high end would meet first if they moved out."""
    if not len(box.widths):
        return []
    search = BoxSearch(requirements, Box.point(box.frame))
    places = search.checked(box)[0]
    return [[_stop(search, box, places, side, j) for side in (0, 1)] for j in range(len(box.widths))]


def _stop(search: BoxSearch, box: Box, places: Floats, side: int, j: int) -> str:
    frame, axes = box.frame, box.frame.space.axes
    if abs(box.faces[side, j] - frame.unit(np.array([axes.low, axes.top]))[side, j]) < 1e-9:
        return OWN_RANGE
    step, on_face = np.zeros(box.faces.shape), np.where(np.arange(len(box.widths)) == j, side, places)
    for nudge in NUDGES:
        step[side, j] = nudge
        points = search.points(box.moved(step, search.outer).snapped(), on_face)
        causes = []
        for requirement in search.wanted:
            if (found := requirement.rows(points).min(axis=0)).min() < 0:
                point = points[[found.argmin()]]
                if requirement.name == BREACH:
                    return search.requirements.breaches.nearest_text(point)
                unsure = requirement.limit and not _leads_to(requirement.limit, box, point, side, j)
                causes.append(FEW_RUNS if unsure else requirement.name)
        if causes:
            return next((cause for cause in causes if cause != FEW_RUNS), FEW_RUNS)
    return FEW_RUNS


def _leads_to(limit: Limit, box: Box, point: Floats, side: int, j: int) -> bool:
    """Whether parameter j is shown to move the outcome, and is expected to take it past the limit.

    Otherwise it is only the model's uncertainty that stops the parameter.
    """
    face = box.faces[side, j]
    inner, outer = np.linspace(box.faces[1 - side, j], face, 5), np.linspace(face, side, 9)
    unit = box.frame.unit(point).repeat(len(inner) + len(outer), axis=0)
    unit[:, j] = np.concatenate([inner, outer])
    x = box.frame.space.features(box.frame.points(unit))
    expected = limit.margins(x, 0)
    expected = expected[expected[:, len(inner) :].min(axis=1).argmin()]
    covariance = limit.surrogate.covariance(x, x)
    variances = covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance
    falls = (expected[:, None] - expected) / (limit.narrowing * np.sqrt(variances.clip(1e-12)))
    return bool(expected[len(inner) :].min() < 0 and falls[: len(inner)].max() > tuning.SHOWN_SIGMAS)
