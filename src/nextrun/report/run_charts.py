"""The runs as they were measured, with no model."""

import numpy as np
from scipy.spatial.distance import pdist

from nextrun.analysis.best_so_far import best_so_far, reference_point, volume_so_far
from nextrun.analysis.ranking import Ranking, thinned
from nextrun.arrays import Floats, Ints
from nextrun.report.cuts import LEAST_ALLOWED, grid_points, grid_values
from nextrun.report.overlays import forbidden_area, forbidden_spans, limit_lines
from nextrun.report.scene import Scene
from nextrun.report.style import (
    BLUE,
    DASHES,
    FAINT,
    GREY,
    INK,
    SCALE,
    SERIES,
    VERMILION,
    Chart,
    Part,
    axis,
    chart,
    colour_bar,
    column_axis,
    count_axis,
    dots,
    line,
    plain,
)

RULE_GRID_SIZE = 121
MOST_ALLOWED_DOTS = 1000
MOST_BATCHES, MOST_OF_A_BATCH = 200, 200


def progress_chart(scene: Scene) -> Chart:
    objectives = scene.spec.objectives
    campaigns = {"best so far" if not scene.others else "this campaign": scene.ranking, **scene.others}
    reference = reference_point(list(campaigns.values()))
    traces, shapes, up, note = [], [], axis("hypervolume"), ""
    if len(objectives) == 1:
        traces = [
            t | {"opacity": 0.75} for t in scene.by_state(scene.runs.number, scene.places(objectives[0].name))
        ]
        shapes, up, note = limit_lines(y=objectives[0]), column_axis(objectives[0]), scene.thinning_note
    for i, (label, ranking) in enumerate(campaigns.items()):
        if ranking.ranked.any():
            style = {"color": _colour(i), "dash": DASHES[i % len(DASHES)]}
            traces.append(
                line(*_steps(ranking, reference), plain(label), style | {"shape": "hv", "width": 2.2})
            )
    return chart(traces, count_axis("run", scene.runs.number[-1]), up, note, shapes=shapes)


def _colour(campaign: int) -> str:
    """This campaign is number 0, and its comparisons follow."""
    return (BLUE, GREY, *SERIES[2:])[campaign % len(SERIES)]


def _steps(ranking: Ranking, reference: Floats) -> tuple[Ints, Floats]:
    """Run numbers and heights, carried on to the last finished run."""
    if len(reference) == 1:
        rows = best_so_far(ranking)
        heights = ranking.values[ranking.spec.objectives[0].name][rows]
    else:
        rows, heights = volume_so_far(ranking, reference)
    numbers = ranking.runs.number
    return np.append(numbers[rows], numbers[ranking.runs.finished][-1]), np.append(heights, heights[-1])


def runs_chart(scene: Scene, x: str, y: str, colour: str) -> Chart:
    across, up = scene.places(x), scene.places(y)
    runs = scene.by_state(across, up) if colour == "state" else [_by_batch(scene, across, up)]
    shapes = limit_lines(x=scene.columns[x], y=scene.columns[y])
    if len(scene.index) == 1 and x in scene.index:
        ticks = grid_values(scene, scene.parameters[x], RULE_GRID_SIZE)
        shapes += forbidden_spans(ticks, scene.surrogates.space.obeys_rules(ticks[:, None]))
    traces = [*allowed_region(scene, x, y), *runs, *scene.best_rings(across, up)]
    axes = column_axis(scene.columns[x]), column_axis(scene.columns[y])
    return chart(traces, *axes, scene.thinning_note, shapes=shapes)


def _by_batch(scene: Scene, x: Floats, y: Floats) -> Part:
    rows = scene.shown
    batches = scene.runs.batch[rows]
    bar = colour_bar("batch", tickformat="d", **({"dtick": 1} if batches.max() < 10 else {}))
    marker = {"color": batches, "colorscale": SCALE, "reversescale": True, "colorbar": bar}
    marker |= {"size": scene.marker_size + 1, "line": {"color": INK, "width": 0.5}}
    return dots(x[rows], y[rows], "runs", marker, showlegend=False, **scene.hover(rows))


def allowed_region(scene: Scene, x: str, y: str) -> list[Part]:
    """Shading where the rules concern just these two parameters, or else a scatter of allowed settings."""
    if x not in scene.index or y not in scene.index:
        return []
    if {x, y} & scene.spec.conditions.keys():  # an absent value has no place on its axis
        return []
    rules = [rule for rule in scene.spec.rules if {x, y} & set(rule.names)]
    varied = [scene.index[x], scene.index[y]]
    if scene.spec.candidates is None and all(set(rule.names) <= {x, y} for rule in rules):
        if not rules:
            return []
        ticks = [grid_values(scene, scene.parameters[name], RULE_GRID_SIZE) for name in (x, y)]
        points = grid_points(scene.surrogates.points[0], varied, ticks)
        allowed = np.all([rule.holds(points) for rule in rules], axis=0)
        if allowed.mean() >= LEAST_ALLOWED:
            return forbidden_area(ticks[0], ticks[1], allowed.reshape(len(ticks[1]), -1))
    pairs = np.unique(scene.ranking.sample[:MOST_ALLOWED_DOTS, varied], axis=0)
    return [
        dots(pairs[:, 0], pairs[:, 1], "some allowed settings", {"color": FAINT, "size": 3}, hoverinfo="skip")
    ]


def limit_chart(scene: Scene, outcome: str) -> Chart:
    column = scene.outcomes[outcome]
    traces = scene.by_state(scene.runs.number, scene.places(outcome))
    for i, (label, other) in enumerate(scene.others.items() if column.safety else ()):
        rows = thinned(other.surrogates.measured(outcome), len(scene.shown))
        marker = {"symbol": ("cross-thin-open", "square-open")[i % 2], "color": _colour(i + 1), "size": 7}
        traces.insert(
            0, dots(other.runs.number[rows], other.surrogates.values(outcome)[rows], plain(label), marker)
        )
    across = count_axis("run", scene.runs.number[-1])
    return chart(traces, across, column_axis(column), scene.thinning_note, shapes=limit_lines(y=column))


def shared_batches(scene: Scene) -> Ints:
    """The suggested batches that hold more than one run."""
    sizes = np.bincount(scene.runs.batch[scene.runs.finished | scene.runs.pending])
    return np.flatnonzero(sizes[1:] > 1) + 1


def spread_chart(scene: Scene) -> Chart:
    batches = thinned(shared_batches(scene), MOST_BATCHES)
    live = scene.runs.finished | scene.runs.pending
    distances = [_distances(scene, np.flatnonzero(live & (scene.runs.batch == batch))) for batch in batches]
    traces = [
        line(
            batches,
            [measure(d) for d in distances],
            name,
            {"color": colour, "dash": dash},
            mode="lines+markers",
        )
        for name, measure, colour, dash in (
            ("average pair", np.mean, BLUE, "solid"),
            ("closest pair", np.min, VERMILION, "dot"),
        )
    ]
    up = axis("distance, as a share of the ranges", tickformat=".1~%", rangemode="tozero")
    only_pairs = all(len(d) == 1 for d in distances)
    return chart(traces[:1] if only_pairs else traces, count_axis("batch", batches[-1]), up)


def _distances(scene: Scene, rows: Ints) -> Floats:
    """Between each pair of runs: the root mean square over parameters, with unlike categories 1 apart."""
    axes = scene.surrogates.space.axes
    unit = axes.to_unit(scene.surrogates.points[thinned(rows, MOST_OF_A_BATCH)])
    squares = pdist(np.where(axes.categorical, 0, unit), "sqeuclidean") / unit.shape[1]
    distances: Floats = np.sqrt(squares + pdist(np.where(axes.categorical, unit, 0), "hamming"))
    return distances
