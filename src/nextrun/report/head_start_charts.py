"""How far the campaign's own runs bear out each head start."""

import math

from nextrun.analysis.head_start import label_of
from nextrun.analysis.transfer_diagnostics import Diagnostic
from nextrun.report.scene import Scene
from nextrun.report.style import BLUE, GREY, INK, SKY, VERMILION, Chart, axis, chart, named_ticks

# Each verdict has a pattern too, for print in black and white.
_LOOKS = {
    "followed": (BLUE, ""),
    "reversed": (VERMILION, "/"),
    "ignored": (GREY, "x"),
    "untested": (SKY, "."),
}


def compared_starts(scene: Scene) -> list[Diagnostic]:
    return [each for each in scene.ranking.head_starts.diagnostics if not math.isnan(each.agreement)]


def helped_outcomes(scene: Scene) -> list[str]:
    return list(dict.fromkeys(each.outcome for each in compared_starts(scene)))


def head_start_chart(scene: Scene, outcome: str) -> Chart:
    diagnostics = sorted(
        (h for h in compared_starts(scene) if h.outcome == outcome), key=lambda h: -h.agreement
    )
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": verdict,
            "x": [diagnostics[i].agreement for i in places],
            "y": places,
            "marker": {"color": colour, "pattern": {"shape": pattern}},
            "hovertemplate": "%{x:.2f}",
        }
        for verdict, (colour, pattern) in _LOOKS.items()
        if (places := [i for i, each in enumerate(diagnostics) if each.verdict == verdict])
    ]
    across = axis("agreement with this campaign", range=[-1, 1], zeroline=True, zerolinecolor=INK)
    up = axis("", **named_ticks(list(map(label_of, diagnostics)), 32), autorange="reversed", showgrid=False)
    return chart(bars, across, up, bargap=0.35, barmode="overlay")
