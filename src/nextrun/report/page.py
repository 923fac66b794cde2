"""The report: one HTML file that holds its own styles, scripts and data."""

from dataclasses import dataclass
from datetime import date
from itertools import groupby
from os import PathLike
from pathlib import Path

import plotly
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from nextrun.insight.summary import Comparisons, summary_of
from nextrun.planning import Belief
from nextrun.report import tables
from nextrun.report.catalogue import Entry
from nextrun.report.figures import Figures
from nextrun.report.scene import Scene
from nextrun.space.space import Fixed

STATIC = Path(__file__).with_name("static")
MOST_OUTCOMES = 4  # that get their own copy of a figure
MOST_SLICES = 6


@dataclass(frozen=True)
class Panel:
    section: str
    title: str
    caption: str
    wide: bool
    json: str


def plotly_script() -> Path:
    return Path(plotly.__file__).with_name("package_data") / "plotly.min.js"


def render_report(belief: Belief, title: str, fixed: Fixed = None, comparisons: Comparisons = None) -> str:
    figures = Figures(belief, fixed, comparisons)
    standing, spec = figures.scene.standing, belief.spec
    summary = summary_of(standing, figures.scene.others)
    panels = [panel for entry in figures.catalogue() for panel in _panels(figures, entry)]
    templates = Environment(loader=FileSystemLoader(STATIC), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("report.html").render(
        title=title,
        today=date.today().isoformat(),
        summary=summary,
        best=tables.best_runs(summary.best, spec),
        pending=tables.pending_runs(standing),
        batches=tables.best_of_batches(summary.batches, spec),
        definition=tables.definition(spec),
        sections={name: list(group) for name, group in groupby(panels, lambda panel: panel.section)},
        plotly=plotly_script().read_text(encoding="utf-8") if panels else "",
    )


def write_report(
    path: str | PathLike[str],
    belief: Belief,
    title: str,
    fixed: Fixed = None,
    comparisons: Comparisons = None,
) -> Path:
    Path(path).write_text(render_report(belief, title, fixed, comparisons), encoding="utf-8")
    return Path(path)


def _panels(figures: Figures, entry: Entry) -> list[Panel]:
    """A printed page has no menus, so a figure appears once for each choice worth seeing."""
    scene = figures.scene
    many_axes = {"front": len(scene.spec.objectives) > 5, "front_settings": len(scene.index) > 5}
    return [
        Panel(
            entry.section,
            ": ".join(filter(None, [entry.title, subject])),
            "" if i else entry.caption,
            many_axes.get(entry.name, False),
            figures.json(entry.name, **options),
        )
        for i, (subject, options) in enumerate(_variants(scene, entry).items())
    ]


def _variants(scene: Scene, entry: Entry) -> dict[str, dict[str, str]]:
    choices = {option.name: option.choices for option in entry.options}
    if "parameter" in choices:
        outcomes = choices["outcome"][: min(2, max(1, len(scene.spec.objectives)))]
        return {
            f"{outcome} against {parameter}": {"outcome": outcome, "parameter": parameter}
            for parameter in choices["parameter"][: MOST_SLICES // len(outcomes)]
            for outcome in outcomes
        }
    if "outcome" in choices:
        return {outcome: {"outcome": outcome} for outcome in choices["outcome"][:MOST_OUTCOMES]}
    if "colour" in choices and len(set(scene.runs.batch[scene.shown])) > 1:
        return {"": {}, "by batch": {"colour": "batch"}}
    return {"": {}}
