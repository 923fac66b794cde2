"""What the models have learnt, and how well."""

import numpy as np

from nextrun.analysis.ranking import thinned
from nextrun.arrays import Floats
from nextrun.planner import acquisition_values, explained_variance
from nextrun.report.cuts import Cut, cut_through
from nextrun.report.maps import relative
from nextrun.report.overlays import FORBIDDEN, forbidden_spans, limit_lines
from nextrun.report.scene import MARKERS, MOST_DRAWN, SET_ASIDE, Scene
from nextrun.report.style import (
    BAND,
    BLUE,
    FAINT,
    GREEN,
    GREY,
    HEIGHT,
    INK,
    PINK,
    SCALE,
    SERIES,
    SHADE,
    VERMILION,
    Chart,
    Part,
    axis,
    chart,
    colour_bar,
    column_axis,
    count_axis,
    dots,
    key,
    line,
    named_ticks,
    plain,
)
from nextrun.surrogates import Z90, outliers_of, shifts_of

SLICE_SIZE = 101
MOST_PARAMETERS = 15
MOST_BARS = 3  # outcomes side by side; more make a grid
MOST_CHECKED = 400
NEAR_SLICE = 0.05  # of every other parameter's range


def slice_chart(scene: Scene, outcome: str, parameter: str) -> Chart:
    """The prediction along one parameter, and under it what a run there is worth."""
    cut = cut_through(scene, [parameter], SLICE_SIZE)
    along, discrete = cut.ticks[0], scene.parameters[parameter].categorical
    mean, predictive = (
        scene.surrogates.outcome(outcome, cut.points)[0],
        scene.surrogates.predictive(outcome, cut.points),
    )
    low, high = predictive.interval() if predictive else (mean, mean)
    traces = [
        *(_intervals if discrete else band)(along, mean, low, high),
        *_runs_on_slice(scene, outcome, parameter, cut.anchor),
    ]
    for name, (values, colour, dash, symbol) in _worth(scene, cut).items():
        style = (
            {"mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": 8}} if discrete else {}
        )
        traces.append(
            line(along, values, name, {"color": colour, "dash": dash, "width": 1.6}, yaxis="y2") | style
        )
    # Every slice spans the readings, so that a small effect looks small.
    extent = np.quantile(
        scene.surrogates.values(outcome)[scene.surrogates.measured(outcome)], [0.1, 0.9]
    ).tolist()
    spans = forbidden_spans(along, cut.allowed)
    return chart(
        traces + ([key(FORBIDDEN, SHADE)] if spans else []),
        column_axis(scene.parameters[parameter]) | {"anchor": "y2"},
        column_axis(scene.outcomes[outcome]) | {"domain": [0.3, 1], "autorangeoptions": {"include": extent}},
        cut.note,
        yaxis2=axis("worth", domain=[0, 0.22], range=[-0.1, 1.1], tickvals=[0, 1]),
        shapes=spans + limit_lines(y=scene.outcomes[outcome]),
        height=HEIGHT + 30,
    )


def band(along: Floats, mean: Floats, low: Floats, high: Floats) -> list[Part]:
    """A predicted line in its shaded interval."""
    outline = np.concatenate([along, along[::-1]]), np.concatenate([high, low[::-1]])
    return [
        line(*outline, "90% interval", {"width": 0}, fill="toself", fillcolor=BAND, hoverinfo="skip"),
        line(along, mean, "predicted", {"color": BLUE, "width": 2}),
    ]


def _intervals(along: Floats, mean: Floats, low: Floats, high: Floats) -> list[Part]:
    marker = {"symbol": "line-ew-open", "size": 22, "color": BLUE, "line": {"width": 2}}
    bars = {"array": high - mean, "arrayminus": mean - low, "color": BAND, "thickness": 22, "width": 0}
    return [dots(along, mean, "predicted, with 90% interval", marker, error_y=bars)]


def _runs_on_slice(scene: Scene, outcome: str, parameter: str, anchor: Floats) -> list[Part]:
    """Only runs close to the slice: the others differ for reasons that the chart does not show."""
    axes, rows = scene.surrogates.space.axes, scene.shown
    gaps = np.abs(axes.to_unit(scene.surrogates.points[rows]) - axes.to_unit(anchor))
    gaps *= scene.surrogates.space.conditions.applies(scene.surrogates.points[rows])
    gaps[:, scene.index[parameter]] = 0
    rows = rows[(gaps <= np.where(axes.categorical, 0, NEAR_SLICE)).all(axis=1) & scene.runs.finished[rows]]
    name = "runs" if len(scene.index) == 1 else "runs nearby"
    marker = {"color": INK, "size": min(6, scene.marker_size)}
    along, up = scene.places(parameter), scene.places(outcome)
    failed = np.isin(np.arange(len(along)), rows) & scene.runs.failed
    rows = rows[scene.runs.done[rows]]
    return [
        dots(along[rows], up[rows], name, marker, **scene.hover(rows)),
        *scene.by_state(along, up, failed),
    ]


def _worth(scene: Scene, cut: Cut) -> dict[str, tuple[Floats, str, str, str]]:
    surrogates, ranking, objectives = scene.surrogates, scene.ranking, scene.spec.objectives
    if not ranking.informed:
        return {}
    curves = {}
    if objectives:
        improvement = relative(acquisition_values(surrogates, cut.points, ranking.held, "ei"), cut)
        curves["EI"] = (np.where(cut.allowed, improvement, np.nan), VERMILION, "solid", "circle")
    if len(objectives) == 1:
        learning = relative(acquisition_values(surrogates, cut.points, ranking.held, "ieci"), cut)
        curves["IECI"] = (np.where(cut.allowed, learning, np.nan), GREEN, "dash", "diamond-open")
    if scene.spec.limits or scene.runs.failed.any():
        curves["chance of feasible"] = (surrogates.feasibility(cut.points), PINK, "dot", "x")
    return curves


def importance_chart(scene: Scene) -> Chart:
    names = scene.leading[:MOST_PARAMETERS]
    shares = {
        outcome: values[[scene.index[name] for name in names]]
        for outcome, values in scene.importances.items()
    }
    note = f"The {len(names)} of {len(scene.index)} that matter most" if len(names) < len(scene.index) else ""
    up = axis("", **named_ticks(names, 28), autorange="reversed", showgrid=False)
    title = "share of the variation"
    if len(shares) > MOST_BARS:
        grid = {"type": "heatmap", "z": np.transpose(list(shares.values())), "colorscale": SCALE, "zmin": 0}
        grid |= {"colorbar": colour_bar(title, tickformat=".1~%"), "hovertemplate": "%{z:.0%}<extra></extra>"}
        return chart([grid], axis("", **named_ticks(list(shares))), up, note, showlegend=False)
    bars = [
        {"type": "bar", "orientation": "h", "x": values, "name": plain(outcome), "marker": {"color": colour}}
        for (outcome, values), colour in zip(shares.items(), SERIES, strict=False)
    ]
    return chart(bars, axis(title, tickformat=".1~%", rangemode="tozero"), up, note, bargap=0.35)


def components_chart(scene: Scene) -> Chart:
    shares = explained_variance(scene.surrogates)
    order = np.arange(1, len(shares) + 1)
    traces = [
        {"type": "bar", "x": order, "y": shares, "name": "each", "marker": {"color": BLUE}},
        line(order, np.cumsum(shares), "together", {"color": VERMILION}),
    ]
    up = axis("explained variance", tickformat=".1~%", range=[0, 1.03])
    return chart(traces, count_axis("principal component", len(shares)), up)


def shift_chart(scene: Scene, outcome: str) -> Chart:
    """Each reading less what its settings would give today, with the shifts and drift that explain that."""
    surrogates, column, numbers = scene.surrogates, scene.outcomes[outcome], scene.runs.number
    rows, beside = scene.shown[scene.runs.finished[scene.shown]], np.full(len(numbers), np.nan)
    beside[rows] = scene.places(outcome)[rows] - surrogates.outcome(outcome, surrogates.points[rows])[0]
    beside[surrogates.set_aside(outcome)] = np.nan  # a wild one would flatten the rest
    traces = scene.by_state(numbers, beside)
    if shifts := shifts_of(surrogates, column):
        order = thinned(np.argsort(shifts[0].measured), MOST_DRAWN)
        total = np.sum([shift.offsets for shift in shifts], axis=0)
        style = {"color": VERMILION, "width": 2.2, "shape": "hvh"}
        traces.append(line(numbers[shifts[0].measured[order]], total[order], "shift or drift", style))
    up = axis(f"{plain(column.label, 28)}, beside today's", zeroline=True, zerolinecolor=GREY)
    return chart(traces, count_axis("run", numbers[-1]), up, scene.thinning_note)


def check_chart(scene: Scene, outcome: str) -> Chart:
    column = scene.outcomes[outcome]
    check = next(check for check in scene.ranking.run_checks if check.outcome is column)
    ends = [np.min([check.measured, check.predicted]), np.max([check.measured, check.predicted])]
    traces = [line(ends, ends, "perfect", {"color": GREY, "dash": "dash", "width": 1}, hoverinfo="skip")]
    chosen, outliers = (
        thinned(np.arange(len(check.rows)), MOST_CHECKED),
        outliers_of(scene.surrogates, column),
    )
    groups = [
        (
            "runs, with 90% interval",
            MARKERS["feasible"],
            check.rows[chosen],
            check.predicted[chosen],
            check.sd[chosen],
        )
    ]
    if outliers:
        rows, means, sds = zip(
            *((each.row, each.expected, (each.high - each.low) / (2 * Z90)) for each in outliers), strict=True
        )
        groups.append(("odd readings", MARKERS[SET_ASIDE], np.array(rows), np.array(means), np.array(sds)))
    for name, marker, shown, predicted, sd in groups:
        bars = {"array": Z90 * sd, "color": FAINT, "thickness": 1, "width": 0}
        style = marker | {"size": 7 if len(shown) < 150 else 4}
        traces.append(
            dots(scene.places(outcome)[shown], predicted, name, style, error_y=bars, **scene.hover(shown))
        )
    label = plain(column.label, 36)
    return chart(traces, axis(f"measured {label}"), axis(f"predicted {label}"))
