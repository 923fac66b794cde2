"""The report: one HTML file that holds its own styles, scripts and data."""

from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from os import PathLike
from pathlib import Path

import plotly
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from nextrun.analysis.effects import effects_of
from nextrun.analysis.summary import Comparisons, summary_of
from nextrun.errors import NextrunError
from nextrun.report import run_tables, window_map
from nextrun.report.effect_tables import MEANING, effect_tables
from nextrun.report.figure_catalogue import EFFECTS, KINDS, WINDOW, Entry
from nextrun.report.figures import Figures
from nextrun.report.scene import Scene
from nextrun.sheets import write_bytes
from nextrun.space.space import Fixed
from nextrun.surrogates import Surrogates

STATIC = Path(__file__).with_name("static")
TEMPLATES = Environment(loader=FileSystemLoader(STATIC), autoescape=True, undefined=StrictUndefined)
MOST_OUTCOMES = 4  # that get their own copy of a figure
MOST_SLICES = 6
STRETCHY = {"curves", "progress", "limits", "batch_spread", "importance", "slice"}


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    caption: str
    wide: bool
    json: str


def plotly_script() -> Path:
    return Path(plotly.__file__).with_name("package_data") / "plotly.min.js"


def render_report(
    surrogates: Surrogates, title: str, fixed: Fixed = None, comparisons: Comparisons = None
) -> str:
    figures = Figures(surrogates, fixed, comparisons)
    ranking, spec = figures.scene.ranking, surrogates.spec
    summary = summary_of(ranking, figures.scene.others)
    learning = spec.aim == "learn"
    # Effects take longer than all the rest of a report, so it has them where they are the aim.
    kinds = KINDS.keys() - (() if learning else {"effects", "main_effects", "interaction"})
    catalogue = sorted(figures.catalogue(kinds), key=lambda entry: learning and entry.section != EFFECTS)
    sections = {
        name: _section(figures, list(entries))
        for name, entries in groupby(catalogue, lambda entry: entry.section)
    }
    window, window_panels = figures.scene.window, sections.pop(WINDOW, [])
    return TEMPLATES.get_template("report.html").render(
        title=title,
        today=date.today().isoformat(),
        summary=summary,
        best=run_tables.best_runs(summary.best, spec),
        pending=run_tables.pending_runs(ranking),
        batches=run_tables.best_of_batches(summary.batches, spec),
        definition=run_tables.definition(spec),
        sections=sections,
        effects=effect_tables(effects_of(ranking)) if learning else [],
        effects_meaning=MEANING,
        window=run_tables.window_ranges(window) if window.box else None,
        window_notes=figures.scene.operating.context_notes(),
        window_panels=window_panels,
        window_first=spec.aim == "window",
        plotly=plotly_script().read_text(encoding="utf-8") if sections or window_panels else "",
    )


def write_report(
    path: str | PathLike[str],
    surrogates: Surrogates,
    title: str,
    fixed: Fixed = None,
    comparisons: Comparisons = None,
) -> Path:
    return write_page(path, render_report(surrogates, title, fixed, comparisons), "report")


def write_page(path: str | PathLike[str], text: str, kind: str) -> Path:
    file = Path(path)
    if file.exists() and file.suffix.lower() not in (".html", ".htm"):
        raise NextrunError(f"The {kind} would replace {file}. Give it a name that ends in .html.")
    write_bytes(file, text.encode())
    return file


def _section(figures: Figures, entries: list[Entry]) -> list[Panel]:
    """A printed page has no menus, so a figure appears once for each choice worth seeing."""
    scene = figures.scene
    many_axes = {"front": len(scene.spec.objectives) > 5, "front_settings": len(scene.index) > 5}
    panels = [
        Panel(
            entry.name,
            title,
            "" if i else entry.caption,
            many_axes.get(entry.name, False),
            figures.json(entry.name, **options),
        )
        for entry in entries
        for i, (title, options) in enumerate(_variants(scene, entry).items())
    ]
    # In two columns, a figure that would leave a hole beside it takes the whole row.
    cells = sum(1 + panel.wide for panel in panels)
    for i in (0, -1):
        if cells % 2 and panels[i].name in STRETCHY and not panels[i].wide:
            panels[i] = replace(panels[i], wide=True)
            break
    return panels


def _variants(scene: Scene, entry: Entry) -> dict[str, dict[str, str]]:
    """Options, by the title that they get."""
    choices = {option.name: option.choices for option in entry.options}
    if "parameter" in choices:
        modelled = [outcome.name for outcome in scene.predicted if outcome in scene.spec.steering]
        outcomes = modelled[: 2 if len(scene.spec.objectives) > 1 else 1]
        return {
            f"{outcome} against {parameter}": {"outcome": outcome, "parameter": parameter}
            for parameter in scene.leading_for(*outcomes)[: MOST_SLICES // len(outcomes)]
            for outcome in outcomes
        }
    if entry.name == "front_settings" and len(scene.index) <= 2 and len(scene.spec.objectives) == 1:
        return {}  # the figure of all runs shows the same
    if entry.name == "window" and len(narrowest := window_map.narrowest(scene)) > 2:
        x, y = narrowest[2:4] if len(narrowest) > 3 else narrowest[::2]
        return {entry.title: {}, "The same, over another pair": {"x": x, "y": y}}
    if "outcome" in choices:
        outcomes = list(choices["outcome"][: 2 if entry.name == "uncertainty" else MOST_OUTCOMES])
        return {f"{entry.title}: {name}": {"outcome": name} for name in outcomes}
    if "colour" in choices and len(set(scene.runs.batch[scene.shown])) > 1:
        return {entry.title: {}, "The same, by batch": {"colour": "batch"}}
    return {entry.title: {}}
