"""The best setting tends to lie on a limit. The set-point is the best that has room for a window."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.handover import tuning
from nextrun.handover.box_search import PROBES, worst_places
from nextrun.handover.boxes import Box, Frame, probe_places
from nextrun.handover.model_best import ModelBest
from nextrun.handover.requirements import BREACH, FEW_RUNS, Requirements, margins
from nextrun.search.search import Search
from nextrun.wording import change_text, listed

PENALTY = 30  # for each unit of a margin that is missing, in the units of the score
SPARE = 0.002  # of a margin, so that the search's last step does not decide
NEARLY = 0.8  # of the room will do, since the worst place moves with the setting
ROUNDS = 4


def stepped_back(best: ModelBest, requirements: Requirements) -> tuple[Floats, list[str]]:
    """The set-point, and what it cost if it is not the best setting.

    It keeps that setting's levels. Where room would cost too much, or cannot be had, it is that setting.
    """
    frame = Frame.around(best.surrogates.space, best.best[0], best.fixed_features)
    if not frame.ranged.any():
        return best.best, []
    # The plant tests readings, so it is worth trying for room for their noise too.
    for wanted, room in product([replace(requirements, noisy=True), requirements], tuning.ROOMS):
        if not len(offsets := _cramped(wanted, best.best, room)):
            break
        if len(point := _with_room(best, wanted, frame, room, offsets)):
            return point, _cost_notes(best, wanted, frame, point, offsets)
    return best.best, []


def _cramped(requirements: Requirements, point: Floats, room: float) -> Floats:
    """For each margin that runs out within `room` of the point, the offset at which it is lowest."""
    frame = Frame.around(requirements.surrogates.space, point[0], requirements.fixed_features)
    box = Box.point(frame).moved(np.array(room), requirements.outer(frame))
    places = np.concatenate([probe_places(PROBES, len(box.widths)), requirements.suspect_places(box)])
    places, found = worst_places(box, requirements.of_outcomes, places)
    return np.asarray(room * (2 * places[found.argmin(axis=1)[found.min(axis=1) < 0]] - 1))


def _with_room(
    best: ModelBest, requirements: Requirements, frame: Frame, room: float, offsets: Floats
) -> Floats:
    """The best setting with `room` around it, as one row, or none.

    It is an exchange method: each search also heeds the offsets at which the last one's answer failed.
    """
    applying = frame.space.conditions.applies(best.best)

    def in_frame(points: Floats) -> Bools:
        same = (points == best.best)[:, frame.held].all(axis=1)
        return np.asarray(same & (frame.space.conditions.applies(points) == applying).all(axis=1))

    def score(offsets: Floats, points: Floats) -> Floats:
        found = margins(requirements.of_outcomes, _beside(requirements, frame, points, offsets))
        lowest = found.min(axis=0).reshape(len(points), -1).min(axis=1)
        return np.asarray(best.score(points) - PENALTY * np.maximum(SPARE - lowest, 0))

    levels = frame.space.axes.categorical & applying[0]
    region = best.region.within(*(np.where(levels, frame.origin, end) for end in (-np.inf, np.inf)))
    rng, seeds = np.random.default_rng(0), np.concatenate([best.best, best.seeds])
    search = Search.start(region.passing(in_frame), seeds, rng, breadth=0.25)
    offsets = np.concatenate([0 * offsets[:1], offsets])
    for _ in range(ROUNDS if len(search.pool) else 0):
        point = search.best(partial(score, offsets), rng)
        before, after = (best.context.costs(best.context.forecast(each)) for each in (best.best, point))
        unmet = margins(requirements.of_outcomes, _beside(requirements, frame, point, offsets)).min() < 0
        if unmet or (after - before).max() > tuning.DEAREST_STEP_BACK:
            break
        more = _cramped(requirements, point, room * NEARLY)
        if not len(more):
            return point
        offsets = np.concatenate([offsets, more / NEARLY])
    return best.best[:0]


def _beside(requirements: Requirements, frame: Frame, points: Floats, offsets: Floats) -> Floats:
    """Each point with each offset in turn, within the span of the runs."""
    unit = (frame.unit(points)[:, None] + offsets).clip(*requirements.outer(frame))
    return frame.points(unit.reshape(-1, offsets.shape[1]))


def _cost_notes(
    best: ModelBest, requirements: Requirements, frame: Frame, point: Floats, offsets: Floats
) -> list[str]:
    surrogates, both = best.surrogates, np.concatenate([best.best, point])
    beside = _beside(requirements, frame, best.best, offsets)
    words = {BREACH: "runs that broke a limit", FEW_RUNS: "the edge of the runs"}
    causes = [
        words.get(each.name, each.name) for each in requirements.of_outcomes if each.rows(beside).min() < 0
    ]
    goals = surrogates.spec.objectives
    before, after = surrogates.costs({goal.name: surrogates.outcome(goal.name, both)[0] for goal in goals})
    costs = [
        f"{change_text(lost, goal)} of {goal.name}"
        for goal, lost in zip(goals, after - before, strict=True)
        if lost > 0
    ]
    cost = f"about {listed(costs)}" if costs else "next to nothing"
    return [
        "The best setting leaves no room for a window, so the set-point steps back from "
        f"{listed(causes) or 'the limits'}. That costs {cost}."
    ]
