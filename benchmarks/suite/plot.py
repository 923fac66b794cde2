"""Median regret against runs, with a panel for each problem."""

import math
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from benchmarks.scoring import TOLERANCE
from benchmarks.suite.curves import Curves

COLUMNS = 4
LINES = {
    "random": {"label": "Random", "color": "#999999", "linestyle": ":"},
    "optuna": {"label": "Optuna", "color": "#e69f00"},
    "botorch": {"label": "BoTorch", "color": "#009e73", "linestyle": "--"},
    "ax": {"label": "Ax", "color": "#cc79a7", "linestyle": "-."},
    "baybe": {"label": "BayBE", "color": "#d55e00", "linestyle": "-."},
    "nextrun": {"label": "nextrun", "color": "#0060a0", "linewidth": 2.4, "zorder": 3},
}


def plot(by_problem: dict[str, Curves], path: Path) -> None:
    rows = math.ceil(len(by_problem) / COLUMNS)
    figure = Figure(figsize=(2.6 * COLUMNS, 2 * rows + 0.6), layout="constrained")
    legend = {}
    for place, (name, by_driver) in enumerate(by_problem.items()):
        axes = figure.add_subplot(rows, COLUMNS, place + 1, yscale="log", ylim=(0.8 * TOLERANCE, 1.15))
        for driver, curves in by_driver.items():
            median = np.maximum(np.median(curves, axis=0), TOLERANCE)
            (legend[driver],) = axes.plot(np.arange(len(median)) + 1, median, **LINES[driver])
        axes.set_title(name, fontsize=10)
        axes.set_yticks([0.01, 0.1, 1], ["1%", "10%", "100%"])
        axes.minorticks_off()
        axes.tick_params(labelleft=place % COLUMNS == 0, labelsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("Runs")
    figure.supylabel("Gain still missing (median)")
    figure.legend(handles=list(legend.values()), loc="outside upper center", ncols=len(legend), frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "nextrun"}):
        figure.savefig(path, metadata={"Date": None})
