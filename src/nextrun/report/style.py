"""The look that all charts share.

A chart is Plotly's own JSON as plain dicts, since building it from Plotly's classes is 100 times slower.
No chart uses WebGL, which does not print and is missing on many remote desktops.
"""

from typing import Any

from nextrun.spec import Column, Outcome, Parameter

Part = dict[str, Any]  # a trace, an axis, a shape or a layout
Chart = dict[str, Any]

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PINK, SKY = "#cc79a7", "#56b4e9"
SERIES = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY)
DASHES = ("solid", "dash", "dot", "dashdot")
INK, GREY, FAINT, GRID = "#1c2530", "#7d8894", "#c3cad2", "#e9edf1"
BAND, SHADE = "rgba(0,114,178,0.16)", "rgba(90,98,108,0.22)"
SCALE = "Viridis"

HEIGHT = 360
RUG = "y3"  # a hidden axis whose 0 is the foot of the chart
CONFIG = {
    "responsive": True,
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
}

# Plotly reads tags in any text, %{…} in templates and, in a notebook, $…$ as LaTeX.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "{": "&#123;", "$": "&#36;"})


def plain(text: str, longest: int = 48) -> str:
    """A user's text, such that Plotly shows it as it was typed, shortened in the middle if need be."""
    if len(text) > longest:
        text = f"{text[: longest * 2 // 3]}…{text[-(longest // 3 - 1) :]}"
    return text.translate(_ENTITIES)


def chart(traces: list[Part], x: Part, y: Part, note: str = "", **layout: Any) -> Chart:
    if any(trace.get("yaxis") == RUG for trace in traces):
        layout["yaxis3"] = {"overlaying": "y", "range": [0, 1], "fixedrange": True, "visible": False}
    return {
        "data": traces,
        "layout": {
            "height": HEIGHT,
            "font": {"family": "system-ui, 'Segoe UI', Roboto, Arial, sans-serif", "size": 12, "color": INK},
            "margin": {"l": 56, "r": 16, "t": 28, "b": 44},
            "title": {"text": note, "font": {"size": 11, "color": GREY}, "x": 0.01, "y": 0.97},
            "legend": {"orientation": "h", "x": 0, "yref": "container", "y": 0, "yanchor": "bottom"},
            "showlegend": True,
            "hovermode": "closest",
            "hoverlabel": {"bgcolor": "white", "align": "left", "font": {"color": INK}},
            "xaxis": x,
            "yaxis": y,
            **layout,
        },
    }


def axis(title: str, **more: Any) -> Part:
    return {
        "title": {"text": title, "standoff": 8},
        "automargin": True,
        "gridcolor": GRID,
        "linecolor": FAINT,
        "zeroline": False,
        "tickformat": ".7~g",
        **more,
    }


def count_axis(title: str, last: int) -> Part:
    """For run and batch numbers, which must not get ticks at 1.5."""
    return axis(title, tickformat=",d", **({"dtick": 1} if last < 10 else {}))


def named_ticks(names: list[str], longest: int = 22) -> Part:
    return {"tickvals": list(range(len(names))), "ticktext": [plain(name, longest) for name in names]}


def column_axis(column: Column) -> Part:
    title = plain(column.label)
    if isinstance(column, Outcome) and column.worded:
        return axis(title, **named_ticks([str(grade) for grade in column.values or ()]))
    if not isinstance(column, Parameter):
        return axis(title)
    low, high = column.bounds
    whole = axis(title, autorangeoptions={"include": [low, high]})
    if column.categorical:
        return whole | named_ticks([str(level) for level in column.values or ()])
    if column.values and len(column.values) <= 6:
        whole["tickvals"] = column.values
    elif column.log and high >= 100 * low:
        whole["dtick"] = 1
    return whole | {"type": "log" if column.log else "linear"}


def colour_bar(title: str, **more: Any) -> Part:
    return {
        "title": {"text": title, "side": "right"},
        "thickness": 12,
        "outlinewidth": 0,
        "tickformat": ".7~g",
        **more,
    }


def line(x: Any, y: Any, name: str, style: Part, **more: Any) -> Part:
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": style, **more}


def dots(x: Any, y: Any, name: str, marker: Part, **more: Any) -> Part:
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "marker": marker, **more}


def key(name: str, colour: str) -> Part:
    """A legend's entry for a shaded area."""
    return dots([None], [None], name, {"symbol": "square", "size": 12, "color": colour})
