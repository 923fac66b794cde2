"""Limits and rules, drawn over a chart."""

from typing import Literal

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.report.style import GREEN, SHADE, VERMILION, Part, key
from nextrun.spec import Column, Outcome
from nextrun.wording import setting_text

FORBIDDEN = "ruled out"


def limit_lines(**columns: Column) -> list[Part]:
    """A line for each limit and target of the outcomes on the axes `x` and `y`."""
    shapes = []
    for along, outcome in columns.items():
        if not isinstance(outcome, Outcome):
            continue
        target = outcome.goal if isinstance(outcome.goal, float) else None
        for word, value in (("at least", outcome.min), ("at most", outcome.max), ("target", target)):
            if value is not None:
                colour = GREEN if word == "target" else VERMILION
                shapes.append(_rule_line("x" if along == "x" else "y", value, word, colour))
    return shapes


def _rule_line(along: Literal["x", "y"], value: float, word: str, colour: str) -> Part:
    across = "y" if along == "x" else "x"
    return {
        "type": "line",
        f"{along}0": value,
        f"{along}1": value,
        f"{across}ref": f"{across} domain",
        f"{across}0": 0,
        f"{across}1": 1,
        "line": {"color": colour, "width": 1.5, "dash": "dash"},
        "label": {
            "text": f"{word} {setting_text(value)}",
            "textposition": "start",
            "yanchor": "bottom",
            "font": {"size": 11, "color": colour},
        },
    }


def forbidden_area(x: Floats, y: Floats, allowed: Bools, colour: str = SHADE) -> list[Part]:
    """Shading for the cells of a grid, of shape [y, x], that are not allowed."""
    if allowed.all():
        return []
    shading = {
        "type": "heatmap",
        "x": x,
        "y": y,
        "z": np.where(allowed, None, 1),  # type: ignore[call-overload]
        "colorscale": [[0, colour], [1, colour]],
        "showscale": False,
        "hoverinfo": "skip",
    }
    return [shading, key(FORBIDDEN, colour)]


def forbidden_spans(x: Floats, allowed: Bools) -> list[Part]:
    """Shading for the stretches of an axis that are not allowed."""
    edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
    changes = np.flatnonzero(np.diff(allowed, prepend=True, append=True))
    return [
        {"type": "rect", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
        | {"fillcolor": SHADE, "line": {"width": 0}, "layer": "below"}
        for start, end in edges[changes].reshape(-1, 2).tolist()
    ]
