"""The best runs among all the others: by their outcomes, and by their settings."""

import numpy as np

from nextrun.analysis.ranking import thinned
from nextrun.arrays import Bools, Floats, Ints
from nextrun.report.overlays import limit_lines
from nextrun.report.run_charts import allowed_region
from nextrun.report.scene import MOST_DRAWN, Scene
from nextrun.report.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    SCALE,
    Chart,
    Part,
    axis,
    chart,
    colour_bar,
    column_axis,
    dots,
    line,
    plain,
)
from nextrun.spec import Column, Outcome, Parameter
from nextrun.wording import counted, number

MOST_AXES = 12
MOST_LINES = 300
MOST_LEVEL_LABELS = 12


def front_chart(scene: Scene) -> Chart:
    objectives = scene.spec.objectives
    if len(objectives) > 3:
        return _parallel(scene, list(objectives), "The axis of a minimized objective is reversed")
    first, second, *third = objectives
    x, y = scene.places(first.name), scene.places(second.name)
    traces = [
        trace | {"marker": trace["marker"] | {"color": FAINT}, "name": "other runs"}
        if trace["marker"]["symbol"] == "circle"
        else trace
        for trace in scene.by_state(x, y, _others(scene))
    ]
    front = _best_dots(scene, scene.ranking.values[first.name], scene.ranking.values[second.name], *third)
    shifted = any((model := scene.surrogates.model(o.name)) and model.corrected for o in objectives)
    if not (third or shifted) and isinstance(first.goal, str):
        front |= {"mode": "lines+markers", "line": {"color": BLUE, "width": 1}}
    shapes = limit_lines(x=first, y=second)
    (across, far_x), (up, far_y) = _goal_axis(scene, first), _goal_axis(scene, second)
    far = int((far_x | far_y).sum())
    notes = [
        scene.thinning_note,
        f"Off the chart: {counted(far, 'run')}" * (far > 0),
        "Drawn as read; the front allows for shifts" * shifted,
    ]
    return chart([*traces, front], across, up, ". ".join(filter(None, notes)), shapes=shapes)


def front_settings_chart(scene: Scene) -> Chart:
    parameters, first = scene.spec.parameters, scene.spec.objectives[0]
    if len(parameters) > 2:
        chosen = scene.most_important(MOST_AXES - 1)
        note = f"The {len(chosen)} of {len(parameters)} parameters that matter most"
        return _parallel(scene, [*chosen, first], note if len(chosen) < len(parameters) else "")
    across, up = [*parameters, first][:2]
    x, y = scene.places(across.name), scene.places(up.name)
    rows = scene.shown[(scene.runs.finished & _others(scene))[scene.shown]]
    others = dots(
        x[rows], y[rows], "other runs", {"color": FAINT, "size": scene.marker_size}, **scene.hover(rows)
    )
    best = _best_dots(scene, x, scene.ranking.values.get(up.name, y), first)
    traces = [*allowed_region(scene, across.name, up.name), others, best]
    return chart(traces, column_axis(across), column_axis(up), scene.thinning_note)


def _others(scene: Scene) -> Bools:
    """Not the replicates of a best run: hidden under their mean, they would answer for it in a tooltip."""
    return ~np.isin(scene.ranking.leader, scene.ranking.best)


def _goal_axis(scene: Scene, outcome: Outcome) -> tuple[Part, Bools]:
    """It leaves out the runs that would flatten the front, by Tukey's outer fences. And which those are."""
    hint = {"max": ", more is better", "min": ", less is better"}.get(str(outcome.goal), "")
    values, front = scene.places(outcome.name)[scene.shown], scene.ranking.values[outcome.name]
    front, finite = front[scene.ranking.best], values[np.isfinite(values)]
    lower, upper = np.quantile(finite, [0.25, 0.75])
    reach = 3 * (max(upper - lower, np.ptp(front)) or np.inf)
    far = (values < min(lower, front.min()) - reach) | (values > max(upper, front.max()) + reach)
    whole = axis(plain(outcome.label, 32) + hint)
    if not far.any():
        return whole, far
    kept = np.append(front, values[np.isfinite(values) & ~far])
    return whole | {"range": [kept.min() - 0.07 * np.ptp(kept), kept.max() + 0.07 * np.ptp(kept)]}, far


def _best_name(scene: Scene) -> str:
    return "on the front" if len(scene.spec.objectives) > 1 else "best run"


def _best_dots(scene: Scene, x: Floats, y: Floats, coloured_by: Outcome | None = None) -> Part:
    rows = thinned(scene.ranking.best, MOST_DRAWN)
    marker: Part = {"color": BLUE, "size": scene.marker_size + 2, "line": {"color": INK, "width": 0.8}}
    if coloured_by and np.ptp(scene.ranking.values[coloured_by.name][rows]) > 0:
        values = scene.ranking.values[coloured_by.name][rows]
        marker |= {"color": values, "colorscale": SCALE, "colorbar": colour_bar(plain(coloured_by.label, 36))}
    return dots(x[rows], y[rows], _best_name(scene), marker, **scene.hover_of_means(rows))


def _parallel(scene: Scene, columns: list[Column], note: str) -> Chart:
    """Parallel coordinates: an axis for each column, and a line for each run."""
    done = scene.shown[scene.runs.done[scene.shown]]
    scales = [_scale(scene, column, done) for column in columns]
    heights, means = np.stack([height for height, _ in scales], axis=-1)
    best = thinned(scene.ranking.best, MOST_LINES)
    style = {
        "color": BLUE if len(best) < 20 else "rgba(0,114,178,0.45)",
        "width": 2 if len(best) < 4 else 1.2,
    }
    hover = scene.hover_of_means(np.repeat(best, len(columns) + 1))
    pale = {"color": "rgba(125,136,148,0.25)", "width": 1}
    traces = [
        line(*_polylines(heights[thinned(done, MOST_LINES)]), "other runs", pale, hoverinfo="skip"),
        line(*_polylines(means[best]), _best_name(scene), style, **hover),
    ]
    labels = [
        {"x": place, "y": height, "text": plain(text, 14), "showarrow": False, "font": {"size": 10}}
        | {"bgcolor": "rgba(255,255,255,0.8)", "yshift": 9 if height >= 1 else -9 if height <= 0 else 0}
        for place, (_, ticks) in enumerate(scales)
        for height, text in ticks.items()
    ]
    names = [plain(c.name, 22) + (f"<br>({plain(c.unit, 16)})" if c.unit else "") for c in columns]
    across = axis("", tickvals=list(range(len(names))), ticktext=names, gridcolor=GREY, showline=False)
    across |= {"range": [-0.45, len(names) - 0.55], "ticklabeloverflow": "allow", "tickfont": {"size": 11}}
    up = axis("", visible=False, range=[-0.09, 1.09])
    return chart(traces, across, up, note, annotations=labels, margin={"l": 16, "r": 16, "t": 28, "b": 44})


def _polylines(heights: Floats) -> tuple[Floats, Floats]:
    """All lines as one trace, with a gap after each."""
    broken = np.column_stack([heights, np.full(len(heights), np.nan)])
    return np.tile(np.arange(broken.shape[1], dtype=float), len(broken)), broken.ravel().round(4)


def _scale(scene: Scene, column: Column, rows: Ints) -> tuple[Floats, dict[float, str]]:
    """Heights on a column's axis, from 0 to 1, of each run and of its setting's mean. And the labels."""
    values = scene.places(column.name)
    both = np.array([values, scene.ranking.values.get(column.name, values)])
    if isinstance(column, Parameter) and column.categorical:
        levels = [str(level) for level in column.values or ()]
        last = max(len(levels) - 1, values[rows].max(), 1)
        labelled = (
            range(len(levels)) if len(levels) <= MOST_LEVEL_LABELS else values[scene.ranking.ends].astype(int)
        )
        return both / last, {i / last: levels[i] for i in labelled if i < len(levels)}
    seen = np.concatenate([values[rows], column.bounds if isinstance(column, Parameter) else []])
    bottom, top = np.nanmin(seen), np.nanmax(seen)
    if isinstance(column, Outcome) and column.goal == "min":
        bottom, top = top, bottom
    if bottom == top:
        return np.full(both.shape, 0.5), {0.5: number(top)}
    warp = np.log if isinstance(column, Parameter) and column.log else np.asarray
    heights = (warp(both) - warp(bottom)) / (warp(top) - warp(bottom))
    return heights, {0.0: number(bottom), 1.0: number(top)}
