"""The operating window, drawn over the probability of meeting the limits."""

import numpy as np

from nextrun.handover.requirements import all_met, of_formulas, of_frame
from nextrun.report.cuts import Cut, grid_points, grid_values
from nextrun.report.maps import FINE_GRID_SIZE, probability_map
from nextrun.report.scene import Scene
from nextrun.report.style import GREEN, Chart, dots, line


def ranged(scene: Scene) -> list[str]:
    """The parameters that have a range of their own in the window."""
    box = scene.window.box
    return [name for name, j in scene.index.items() if box and box.frame.ranged[j]]


def narrowest(scene: Scene) -> list[str]:
    """The parameters that have a range in the window, the narrowest first."""
    box, names = scene.window.box, ranged(scene)
    assert box is not None
    return [names[i] for i in np.argsort(box.faces[1] - box.faces[0], kind="stable")]


def window_map(scene: Scene, x: str, y: str) -> Chart:
    window, varied = scene.window, [scene.index[x], scene.index[y]]
    assert window.box is not None
    frame, centre = window.box.frame, window.set_point[0]
    ticks = [grid_values(scene, scene.parameters[name], FINE_GRID_SIZE) for name in (x, y)]
    points = frame.balanced(grid_points(centre, varied, ticks))
    allowed = all_met([*of_frame(frame), *of_formulas(scene.surrogates)], points)
    note = "Others at their set-points; only runs within their ranges" if len(scene.index) > 2 else ""
    cut = Cut(ticks, points, allowed, note, centre)
    across, up = window.ends[:, varied].T
    outline = line(
        across[[0, 1, 1, 0, 0]], up[[0, 0, 1, 1, 0]], "window", {"color": GREEN, "width": 3}, hoverinfo="x+y"
    )
    cross = {"symbol": "cross", "size": 13, "color": GREEN, "line": {"color": "white", "width": 1}}
    middle = dots(centre[varied[:1]], centre[varied[1:]], "set-point", cross, hoverinfo="x+y")
    runs, (low, high) = scene.surrogates.points, window.ends
    among = np.delete((runs >= low) & (runs <= high), varied, axis=1).all(axis=1)
    return probability_map(
        scene, x, y, cut, scene.surrogates.feasibility(points, noisy=False), outline, middle, among=among
    )
