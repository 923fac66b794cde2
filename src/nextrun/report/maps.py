"""The models over any two parameters."""

from dataclasses import replace
from typing import Any

import numpy as np

from nextrun.analysis.ranking import thinned
from nextrun.analysis.summary import CHANCES
from nextrun.arrays import Bools, Floats
from nextrun.planner import acquisition_values, safe_set
from nextrun.report.cuts import Cut, cut_through
from nextrun.report.overlays import forbidden_area
from nextrun.report.scene import Scene
from nextrun.report.style import (
    INK,
    SCALE,
    Chart,
    Part,
    chart,
    colour_bar,
    column_axis,
    dots,
    key,
    line,
    plain,
)

MOST_RUNS = 300  # more would hide the map
GRID_SIZE = 41
FINE_GRID_SIZE = 61  # for sharp edges
PALE_BLUE = "#9ccfee"
VEIL = "#dde1e6"
BLUES = [[0, "#f7fafc"], [1, PALE_BLUE]]  # pale, so that black contours and every marker stand out


def prediction_map(scene: Scene, outcome: str, x: str, y: str) -> Chart:
    cut = cut_through(scene, [x, y], GRID_SIZE)
    mean, _ = scene.surrogates.outcome(outcome, cut.points)
    return _map(scene, x, y, cut, [_surface(scene, x, y, cut, mean, f"predicted {_label(scene, outcome)}")])


def uncertainty_map(scene: Scene, outcome: str, x: str, y: str) -> Chart:
    cut = cut_through(scene, [x, y], GRID_SIZE)
    _, sd = scene.surrogates.outcome(outcome, cut.points)
    surface = _surface(scene, x, y, cut, sd, f"sd of {_label(scene, outcome)}", colorscale="Cividis")
    return _map(scene, x, y, cut, [surface])


def feasibility_map(scene: Scene, x: str, y: str) -> Chart:
    cut = cut_through(scene, [x, y], FINE_GRID_SIZE)
    return probability_map(scene, x, y, cut, scene.surrogates.feasibility(cut.points))


def probability_map(
    scene: Scene, x: str, y: str, cut: Cut, chance: Floats, *marks: Part, among: Bools | None = None
) -> Chart:
    layers = [_surface(scene, x, y, cut, chance, "probability", colorscale=BLUES, zmin=0, zmax=1)]
    if _smooth(scene, x, y):
        for level, dash in zip(CHANCES, ("dot", "dash", "solid"), strict=True):
            style = {"color": INK, "width": 1.3, "dash": dash}
            contours = {"start": level, "end": level, "size": 1, "coloring": "none"}
            contour = {"type": "contour", "contours": contours, "line": style, "showlegend": False}
            layers += [
                _cells(cut, chance) | contour | {"hoverinfo": "skip"},
                line([None], [None], str(level), style),
            ]
    return _map(scene, x, y, cut, layers, *marks, among=among)


def acquisition_map(scene: Scene, x: str, y: str) -> Chart:
    cut = cut_through(scene, [x, y], GRID_SIZE)
    if scene.spec.safety_limits:
        cut = replace(cut, allowed=cut.allowed & safe_set(scene.surrogates, cut.points))
    worth = relative(acquisition_values(scene.surrogates, cut.points, scene.ranking.held), cut)
    # Late in a campaign the peak is a needle, which a linear scale of colours would hide.
    marks = np.array([0, 0.01, 0.1, 0.5, 1])
    bar = colour_bar("worth of a run", tickvals=marks**0.25, ticktext=[f"{mark:g}" for mark in marks])
    surface = _surface(scene, x, y, cut, worth**0.25, "", zmin=0, zmax=1, colorbar=bar)
    hover = {"customdata": cut.shaped(worth), "hovertemplate": _hover(x, y, "worth of a run", "customdata")}
    return _map(scene, x, y, cut, [surface | hover], *_peak(scene, x, y, cut.points, worth * cut.allowed))


def _peak(scene: Scene, x: str, y: str, points: Floats, worth: Floats) -> list[Part]:
    if not worth.any():
        return []
    top = points[[worth.argmax()]]
    star = {"symbol": "star", "size": 15, "color": "white", "line": {"color": INK, "width": 1}}
    return [dots(top[:, scene.index[x]], top[:, scene.index[y]], "highest", star, hoverinfo="x+y")]


def safe_map(scene: Scene, x: str, y: str) -> Chart:
    cut = cut_through(scene, [x, y], FINE_GRID_SIZE)
    safe = safe_set(scene.surrogates, cut.points).astype(int)
    colours = {"colorscale": [[0, "white"], [1, PALE_BLUE]], "zmin": 0, "zmax": 1, "showscale": False}
    area = _cells(cut, safe) | colours | {"type": "heatmap", "hoverinfo": "skip"}
    return _map(scene, x, y, cut, [area, key("safe to try", PALE_BLUE)])


def relative(values: Floats, cut: Cut) -> Floats:
    """From 0 to 1 over the allowed part of the cut: an acquisition's own scale means nothing to a reader."""
    usable = values[cut.allowed & np.isfinite(values)]
    if not len(usable) or np.ptp(usable) == 0:
        return np.zeros(len(values))
    scaled: Floats = np.nan_to_num((values - usable.min()) / np.ptp(usable)).clip(0, 1)
    return scaled


def _label(scene: Scene, outcome: str) -> str:
    return plain(scene.outcomes[outcome].label, 36)


def _smooth(scene: Scene, x: str, y: str) -> bool:
    parameters = scene.parameters[x], scene.parameters[y]
    return not any(p.categorical or p.bounds[0] == p.bounds[1] for p in parameters)


def _hover(x: str, y: str, title: str, field: str) -> str:
    return f"{plain(x)}: %{{x}}<br>{plain(y)}: %{{y}}<br>{title}: %{{{field}:.4~g}}<extra></extra>"


def _cells(cut: Cut, values: Any) -> Part:
    return {"x": cut.ticks[0], "y": cut.ticks[1], "z": cut.shaped(values)}


def _surface(scene: Scene, x: str, y: str, cut: Cut, values: Floats, title: str, **colours: Any) -> Part:
    seen = values[cut.allowed & np.isfinite(values)]
    smooth = {"type": "contour", "ncontours": 21, "contours": {"showlines": False}}
    return {
        **_cells(cut, values),
        **(smooth if _smooth(scene, x, y) else {"type": "heatmap"}),
        "colorscale": SCALE,
        "colorbar": colour_bar(title),
        **({"zmin": seen.min(), "zmax": seen.max()} if len(seen) else {}),
        "hovertemplate": _hover(x, y, title, "z"),
        **colours,
    }


def _map(
    scene: Scene, x: str, y: str, cut: Cut, layers: list[Part], *marks: Part, among: Bools | None = None
) -> Chart:
    across, up = scene.places(x), scene.places(y)
    inside = np.zeros(len(across), dtype=bool)
    inside[np.append(thinned(scene.shown, MOST_RUNS), scene.ranking.ends)] = True
    inside &= True if among is None else among
    axes = []
    for name, places, ticks in zip((x, y), (across, up), cut.ticks, strict=True):
        parameter = scene.parameters[name]
        inside &= (places >= ticks[0]) & (places <= ticks[-1])
        ends = np.log10(ticks[[0, -1]]) if parameter.log else ticks[[0, -1]]
        axes.append(
            column_axis(parameter) | ({"range": ends} if _smooth(scene, x, y) else {"showgrid": False})
        )
    runs = [trace | {"cliponaxis": False} for trace in (*scene.by_state(across, up, inside), *marks)]
    shading = forbidden_area(cut.ticks[0], cut.ticks[1], cut.shaped(cut.allowed) > 0, VEIL)
    if shading:  # Plotly puts it under the contours unless told otherwise
        runs = [trace | {"zorder": 1} for trace in shading + runs]
    return chart([*layers, *runs], axes[0], axes[1], cut.note)
