"""Lines and planes through the space of settings, on which the models are drawn."""

from dataclasses import dataclass

import numpy as np

from nextrun.analysis.mixture_directions import with_totals
from nextrun.arrays import Bools, Floats
from nextrun.report.scene import Scene
from nextrun.spec import Parameter

MOST_LEVELS = 100
LEAST_ALLOWED = 0.08  # of a cut; below it, shading would hide the picture


@dataclass(frozen=True)
class Cut:
    ticks: list[Floats]  # the values of each parameter that varies
    points: Floats  # the first parameter runs fastest
    allowed: Bools
    note: str
    anchor: Floats  # what the other parameters are held at

    def shaped(self, values: Floats | Bools) -> Floats:
        return np.reshape(values, [len(ticks) for ticks in reversed(self.ticks)])


def cut_through(scene: Scene, names: list[str], size: int) -> Cut:
    """A grid over these parameters, with the others as in the scene's anchor run."""
    ticks = [grid_values(scene, scene.parameters[name], size) for name in names]
    varied = [scene.index[name] for name in names]
    row, anchor = _anchor(scene, varied)
    grid = grid_points(anchor, varied, ticks)
    points = with_totals(scene.ranking, grid, varied)
    notes = []
    if len(scene.index) > len(names):
        notes.append(f"Other parameters as in run {scene.runs.number[row]}")
    if not np.array_equal(points, grid):
        notes[0] += ", scaled to keep the mixture"
    allowed = scene.surrogates.space.obeys_rules(points) & _within_ranges(scene, anchor, points)
    if allowed.mean() < LEAST_ALLOWED:
        allowed[:] = True
        notes.append("Rules are not drawn")
    elif not allowed.all() and len(scene.index) > len(names) and np.array_equal(points, grid):
        notes[0] += ", also for the shading"  # a run made with other values may well lie on it
    return Cut(ticks, scene.surrogates.space.conditions.canonical(points), allowed, ". ".join(notes), anchor)


def _anchor(scene: Scene, varied: list[int]) -> tuple[int, Floats]:
    """The scene's anchor or, if what varies does not apply there, the best run in which it does.

    A parameter that comes to apply along the cut has its value from the best run that has one.
    """
    surrogates, row = scene.surrogates, scene.anchor_row
    if not (conditions := surrogates.space.conditions):
        return row, scene.anchor
    best_first = np.argsort(surrogates.rank, kind="stable")
    rows = np.append(row, best_first[scene.runs.finished[best_first]])
    points = scene.ranking.moved_to_held(surrogates.points[rows])
    first = int(conditions.applies(points)[:, varied].sum(axis=1).argmax())
    others = np.concatenate([points, scene.ranking.sample])
    return int(rows[first]), conditions.filled_from(points[[first]], others)[0]


def grid_values(scene: Scene, parameter: Parameter, size: int) -> Floats:
    axes, j = scene.surrogates.space.axes, scene.index[parameter.name]
    if parameter.categorical or axes.counts[j] <= size:
        return axes.levels(j)[:MOST_LEVELS]
    values = (np.geomspace if parameter.log else np.linspace)(*parameter.bounds, size)
    return np.array([float(f"{value:.12g}") for value in values])  # or a rule's edge comes out ragged


def grid_points(base: Floats, varied: list[int], ticks: list[Floats]) -> Floats:
    grid = np.column_stack([values.ravel() for values in np.meshgrid(*ticks)])
    points = np.tile(base, (len(grid), 1))
    points[:, varied] = grid
    return points


def _within_ranges(scene: Scene, anchor: Floats, points: Floats) -> Bools:
    """The anchor run may itself lie outside a range; only moving further out counts."""
    axes = scene.surrogates.space.axes
    slack = 1e-9 * (axes.high - axes.low)
    low, high = np.minimum(axes.low, anchor) - slack, np.maximum(axes.high, anchor) + slack
    within: Bools = ((points >= low) & (points <= high)).all(axis=1)
    return within
