"""Effects as a design of experiments shows them: with intervals, side by side, and two at a time."""

import numpy as np

from nextrun.analysis.contrasts import Factor
from nextrun.analysis.effects import OutcomeEffects, effects_of
from nextrun.arrays import Floats
from nextrun.report.scene import Scene
from nextrun.report.style import (
    BAND,
    BLUE,
    DASHES,
    FAINT,
    GREY,
    HEIGHT,
    INK,
    ORANGE,
    SERIES,
    Chart,
    Part,
    axis,
    chart,
    column_axis,
    dots,
    key,
    line,
    named_ticks,
    plain,
)
from nextrun.spec import Parameter
from nextrun.wording import number, with_unit

MOST_TERMS, MOST_FACTORS, MOST_LEVELS = 20, 8, 6
VALUES = 7  # along a range
WIDTH = 0.62  # of each parameter's place among the main effects
LOOKS = {
    "yes": ("matters", BLUE, "circle"),
    "unclear": ("unclear", ORANGE, "diamond"),
    "no": ("does not matter", GREY, "circle-open"),
}


def with_effects(scene: Scene) -> list[str]:
    effects = effects_of(scene.ranking)
    return [o.name for o in scene.predicted if effects.of(o) and effects.contrasts.factors]


def strongest_pair(scene: Scene, outcome: str) -> list[str]:
    """The parameters of the largest interaction. Other aims go by importance, which is at hand."""
    terms = _effects(scene, outcome).terms if scene.spec.aim == "learn" else []
    pairs = ([scene.spec.parameters[j].name for j in e.columns] for e in terms if len(set(e.columns)) == 2)
    return next(pairs, None) or scene.leading_for(outcome)


def effects_chart(scene: Scene, outcome: str) -> Chart:
    found = _effects(scene, outcome)
    ranked = sorted(found.terms, key=lambda e: (e.matters != "yes", not e.notable, -abs(e.effect)))
    shown = sorted((e for e in ranked[:MOST_TERMS] if e.notable), key=lambda e: -abs(e.effect))
    traces, size = [], found.worth_having
    for matters, (name, colour, symbol) in LOOKS.items():
        if rows := [i for i, each in enumerate(shown) if each.matters == matters]:
            effect, low, high = np.array([(shown[i].effect, shown[i].low, shown[i].high) for i in rows]).T
            bars = {"array": high - effect, "arrayminus": effect - low, "color": colour, "width": 3}
            texts = [
                plain(f"{shown[i].label}: {number(shown[i].effect, 3)} {found.note(shown[i])}", 120)
                for i in rows
            ]
            marker = {"color": colour, "symbol": symbol, "size": 9}
            traces.append(dots(effect, rows, name, marker, error_x=bars, text=texts, hoverinfo="text"))
    small = {"type": "rect", "x0": -size, "x1": size, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return chart(
        [*traces, key("too small to matter", BAND)],
        axis(plain(f"effect on {found.outcome.label}"), zeroline=True, zerolinecolor=INK),
        axis("", **named_ticks([each.label for each in shown], 36), autorange="reversed"),
        f"{len(shown)} of {len(ranked):,} terms" if len(shown) < len(ranked) else "",
        shapes=[small | {"fillcolor": BAND, "line": {"width": 0}}],
        height=max(HEIGHT, 110 + 18 * len(shown)),
    )


def main_effects_chart(scene: Scene, outcome: str) -> Chart:
    found, contrasts = _effects(scene, outcome), effects_of(scene.ranking).contrasts
    leading = list(
        dict.fromkeys(j for e in sorted(found.terms, key=lambda e: -abs(e.effect)) for j in e.columns)
    )
    traces, ticks, names = [], dict[float, str](), []
    for place, j in enumerate(sorted(leading[:MOST_FACTORS])):
        parameter, values = scene.spec.parameters[j], _values(scene, contrasts.factor(j), VALUES)
        unit = contrasts.unit(j, values)
        along = place + WIDTH * (
            np.linspace(0, 1, len(values)) if parameter.categorical else (unit - unit[0]) / np.ptp(unit)
        )
        traces += _curve(
            parameter, along, found.averages((j,), values[:, None]), parameter.name, BLUE, "solid"
        )
        labelled = range(len(values)) if parameter.categorical else (0, -1)
        ticks |= {float(along[i]): plain(_text(parameter, values[i]), 12) for i in labelled}
        names.append(
            {
                "x": place + WIDTH / 2,
                "y": 1,
                "yref": "paper",
                "yanchor": "bottom",
                "showarrow": False,
                "text": plain(parameter.name, 14),
            }
        )
    return chart(
        traces,
        axis("", tickvals=list(ticks), ticktext=list(ticks.values()), showgrid=False, tickfont={"size": 10}),
        column_axis(found.outcome),
        f"The {MOST_FACTORS} of {len(leading)} with the largest effects"
        if len(leading) > MOST_FACTORS
        else "",
        annotations=names,
        shapes=[
            {
                "type": "line",
                "x0": x,
                "x1": x,
                "yref": "paper",
                "y0": 0,
                "y1": 1,
                "line": {"color": FAINT, "width": 1},
            }
            for x in np.arange(len(names) - 1) + (1 + WIDTH) / 2
        ],
        showlegend=False,
        margin={"l": 56, "r": 16, "t": 48, "b": 44},
    )


def interaction_chart(scene: Scene, outcome: str, x: str, y: str) -> Chart:
    """Along x, with a line for each end or level of y."""
    found, contrasts, columns = (
        _effects(scene, outcome),
        effects_of(scene.ranking).contrasts,
        (scene.index[x], scene.index[y]),
    )
    along, lines = (_values(scene, contrasts.factor(j), n) for j, n in zip(columns, (VALUES, 2), strict=True))
    traces, second = [], scene.parameters[y]
    for i, value in enumerate(lines):
        averages = found.averages(columns, np.column_stack([along, np.full(len(along), value)]))
        name = f"{y} = {with_unit(_text(second, value), second)}"
        traces += _curve(scene.parameters[x], along, averages, name, SERIES[i], DASHES[i % len(DASHES)])
    note = "" if len(traces) >= len(lines) > 0 else "These two cannot take all of these values together"
    return chart(traces, column_axis(scene.parameters[x]), column_axis(found.outcome), note)


def _curve(
    parameter: Parameter, along: Floats, averages: Floats, name: str, colour: str, dash: str
) -> list[Part]:
    if np.isnan(averages).all():
        return []
    (mean, low, high), style = averages, {"color": colour, "dash": dash, "width": 2}
    if parameter.categorical:
        bars = {"array": high - mean, "arrayminus": mean - low, "color": colour, "width": 3}
        return [
            line(along, mean, plain(name), style | {"width": 1}, error_y=bars) | {"mode": "lines+markers"}
        ]
    outline = np.concatenate([along, along[::-1]]), np.concatenate([high, low[::-1]])
    band = {"fill": "toself", "fillcolor": colour, "opacity": 0.16, "hoverinfo": "skip", "showlegend": False}
    return [
        line(*outline, "90% interval", {"width": 0}, **band),
        line(along, mean, plain(name), style, hoverinfo="y+name"),
    ]


def _values(scene: Scene, factor: Factor, count: int) -> Floats:
    values = effects_of(scene.ranking).contrasts.values_of(factor, count)
    return values[:MOST_LEVELS] if scene.spec.parameters[factor.column].categorical else values


def _text(parameter: Parameter, value: float) -> str:
    return str(parameter.values[int(value)]) if parameter.categorical and parameter.values else number(value)


def _effects(scene: Scene, outcome: str) -> OutcomeEffects:
    found = effects_of(scene.ranking).of(scene.outcomes[outcome])
    assert found is not None
    return found
