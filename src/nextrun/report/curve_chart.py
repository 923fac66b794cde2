"""Measured curves, beside the wanted one, its limits and a prediction."""

import numpy as np

from nextrun.analysis.ranking import thinned
from nextrun.arrays import Floats, Ints
from nextrun.report.model_charts import band
from nextrun.report.scene import Scene
from nextrun.report.style import FAINT, GREEN, INK, VERMILION, Chart, Part, axis, chart, line, plain
from nextrun.spec.curves import Curve

BEST = "the best"
MOST_CURVES, MOST_PLACES, MOST_CHOICES = 60, 400, 200
LOG_SPAN = 100  # places that span this factor, and crowd at the low end, get a logarithmic axis


def run_choices(scene: Scene) -> list[str]:
    """The latest first."""
    rows = scene.shown[~scene.runs.failed[scene.shown]]
    return [BEST, *map(str, scene.runs.number[rows][: -MOST_CHOICES - 1 : -1])]


def curve_chart(scene: Scene, outcome: str, shown: str) -> Chart:
    curve, runs = scene.spec.curves[outcome], scene.runs
    places = thinned(np.arange(len(curve)), MOST_PLACES)
    at, values = curve.at[places], np.column_stack([scene.places(curve.points[j]) for j in places])
    row = scene.anchor_row if shown == BEST else int(runs.number.searchsorted(int(shown)))
    point = scene.anchor if shown == BEST else scene.surrogates.points[row]
    read = scene.shown[np.isfinite(values[scene.shown]).any(axis=1)]
    others, dotted = read[read != row][-MOST_CURVES:], "lines" if curve.long else "lines+markers"
    traces = [
        _measured(scene, at, values, other, "other runs", {"color": FAINT, "width": 1})
        | {"mode": dotted, "marker": {"size": 3}, "legendgroup": "others", "showlegend": i == 0}
        for i, other in enumerate(others.tolist())
    ]
    traces += _predicted(scene, curve, places, point)
    for name, asked, style in (
        ("lower limit", curve.low, {"color": VERMILION, "dash": "dot"}),
        ("upper limit", curve.high, {"color": VERMILION, "dash": "dot"}),
        ("wanted", curve.wanted, {"color": GREEN, "dash": "dash"}),
    ):
        if len(some := thinned(np.flatnonzero(~np.isnan(asked)), MOST_PLACES)):
            gaps = np.union1d(some, places[np.isnan(asked[places])])
            mode = dotted if len(some) > MOST_CURVES else "lines+markers"
            traces.append(line(curve.at[gaps], asked[gaps], name, style | {"width": 2}, mode=mode))
    if row in read:
        own = _measured(scene, at, values, row, f"run {runs.number[row]}", {"color": INK, "width": 1.5})
        traces.append(own | {"mode": dotted})
    note = f"Predicted for run {runs.number[row]}"
    if len(others) < np.count_nonzero(read != row):
        note += f". The latest {len(others)} other runs are drawn"
    crowded = at[0] > 0 and at[-1] >= LOG_SPAN * at[0] and np.median(at) < at[-1] / 5
    across = axis(plain(curve.at_unit or "place"), type="log" if crowded else "linear")
    return chart(traces, across, axis(plain(curve.label)), note)


def _measured(scene: Scene, at: Floats, values: Floats, row: int, name: str, style: Part) -> Part:
    label = f"Run {scene.runs.number[row]}<br>%{{x}}: %{{y}}<extra></extra>"
    return line(at, values[row], name, style, connectgaps=True, hovertemplate=label)


def _predicted(scene: Scene, curve: Curve, places: Ints, point: Floats) -> list[Part]:
    """The band is for a new reading, so that the run's own curve can be held against it."""
    surrogates = scene.surrogates
    found = [
        (curve.at[j], predictive.truth()[0][0], *predictive.interval(noisy=True)[:, 0])
        for j in places.tolist()
        if surrogates.known(curve.points[j])
        and (predictive := surrogates.predictive(curve.points[j], point[None]))
    ]
    return band(*np.transpose(found)) if found else []
