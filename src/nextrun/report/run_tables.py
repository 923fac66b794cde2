"""The report's tables, as text."""

import re
from dataclasses import dataclass, replace
from itertools import groupby
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from nextrun.analysis.ranking import Ranking, thinned
from nextrun.handover import Window
from nextrun.space.conditional_parameters import is_gap
from nextrun.spec import CurveScore, Outcome, Parameter, Spec
from nextrun.spec.curves import Curve
from nextrun.wording import cell_text, estimate_text, listed, setting_text

MOST_BEST, MOST_BATCHES, MOST_PENDING = 200, 30, 96
MOST_CELLS = 6000  # of one table: hundreds of parameters leave room for fewer runs
WIDEST = 105  # characters of a wide font that fit across a printed page
GUTTER, LONGEST_WORD = 3, 24  # characters; a longer word is broken
WIDEST_LINE = 8  # columns of a single run that fit a tablet
MOST_DIGITS = 8  # earlier data can come with 17, which no page has room for


@dataclass(frozen=True)
class ReportTable:
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    note: str = ""
    seam: int = 0  # the column before which it is best divided

    def parts(self) -> list["ReportTable"]:
        """As many tables as it takes to fit the page. Each starts with the first column."""
        widths = [
            GUTTER + min(LONGEST_WORD, max(map(len, [*re.split("(?<=_)| ", label), *cells])))
            for label, *cells in zip(self.header, *self.rows, strict=True)
        ]
        groups = [[0]]
        for j in range(1, len(widths)):
            if sum(widths[i] for i in groups[-1]) + widths[j] > WIDEST or (
                j == self.seam and sum(widths) > WIDEST
            ):
                groups.append([0])
            groups[-1].append(j)
        return [
            ReportTable(
                [self.header[j] for j in group],
                [[row[j] for j in group] for row in self.rows],
                [self.numeric[j] for j in group],
            )
            for group in groups
        ]


def best_runs(best: pd.DataFrame, spec: Spec) -> ReportTable:
    """Each outcome's estimate shares a cell with its standard deviation."""
    width = 1 + len(spec.parameters) + 2 * len(spec.shown)
    chosen = best.iloc[thinned(np.arange(len(best)), min(MOST_BEST, MOST_CELLS // width))]
    columns = [("run", _texts(chosen, "run", spec))]
    columns += [(p.label, _texts(chosen, p.name, spec)) for p in spec.parameters]
    for outcome in spec.shown:
        signs = chosen.get(f"{outcome.name}_bound", [""] * len(chosen))
        columns.append((outcome.label, list(map(add, signs, _texts(chosen, outcome.name, spec)))))
        if outcome.values:
            columns.append((f"{outcome.name}, predicted", _texts(chosen, f"{outcome.name}_predicted", spec)))
        elif outcome.name not in spec.formulas and chosen[f"{outcome.name}_predicted"].notna().any():
            estimates = map(estimate_text, chosen[f"{outcome.name}_predicted"], chosen[f"{outcome.name}_sd"])
            columns.append((f"{outcome.name}, predicted", list(estimates)))
    note = f"Showing {len(chosen)} of {len(best):,}, evenly spread." if len(chosen) < len(best) else ""
    return replace(_table(columns, spec, note), seam=1 + len(spec.parameters))


def window_ranges(window: Window) -> ReportTable:
    """With what stops each end."""
    rows = [
        [
            parameter.label,
            *("" if pd.isna(value) else setting_text(value) for value in values),
            *window.stops.get(name, ["", ""]),
        ]
        for parameter, (name, *values) in zip(
            window.surrogates.spec.parameters, window.table().to_numpy(), strict=True
        )
    ]
    header = ["parameter", "low", "set-point", "high", "stopped below by", "stopped above by"]
    return ReportTable(header, rows, [False, True, True, True, False, False], " ".join(window.promises()))


def pending_runs(ranking: Ranking) -> ReportTable:
    runs, spec = ranking.whole.runs, ranking.spec
    pending = np.flatnonzero(runs.pending)
    rows = pending[: min(MOST_PENDING, MOST_CELLS // len(spec.parameters))]
    columns = [("run", [str(run) for run in runs.number[rows]])]
    columns += [
        (p.label, ["" if is_gap(x) else setting_text(x) for x in runs.settings[p.name][rows]])
        for p in spec.parameters
    ]
    return _table(
        columns, spec, f"The first {len(rows)} of {len(pending):,}." if len(rows) < len(pending) else ""
    )


def best_of_batches(batches: pd.DataFrame, spec: Spec) -> ReportTable:
    latest = batches.tail(MOST_BATCHES)
    labels = {f"best {outcome.name}": f"best {outcome.label}" for outcome in spec.objectives}
    columns = [("batch", [str(batch or "earlier data") for batch in latest["batch"]])]
    columns += [(labels.get(name, name), _texts(latest, name, spec)) for name in latest.columns[1:]]
    note = f"The latest {len(latest)} of {len(batches):,}." if len(latest) < len(batches) else ""
    return _table(columns, spec, note)


def definition(spec: Spec) -> list[tuple[str, str]]:
    """The campaign file in words. It is built from the parts, so a storage address cannot slip in."""
    alike = groupby(spec.parameters, _allowed)
    rows = [(", ".join(parameter.label for parameter in group), allowed) for allowed, group in alike]
    rows += [(outcome.label, _outcome_text(outcome)) for outcome in spec.typed]
    rows += [(curve.label, _curve_text(curve)) for curve in spec.curves.values()]
    rows += [("Rule", rule.text) for rule in spec.rules]
    if spec.aim == "window":
        rows.append(("Aim", "a wide operating window"))
    if spec.aim == "learn":
        rows.append(("Aim", "to learn the process"))
    if spec.candidates is not None:
        rows.append(("Candidates", f"{len(spec.candidates):,} listed settings"))
    if method := spec.method.model_dump(exclude_defaults=True):
        rows.append(("Method", ", ".join(f"{name} = {value}" for name, value in method.items())))
    return rows


def _texts(frame: pd.DataFrame, column: str, spec: Spec) -> list[str]:
    """Numbers get zeros up to the same decimal place, so that they line up."""
    values = [float(f"{v:.{MOST_DIGITS}g}") if isinstance(v, float) else v for v in frame[column].tolist()]
    texts = [cell_text(column, value, spec) for value in values]
    places = {len(text.partition(".")[2]) for text in texts if text}
    if (
        frame[column].dtype != float
        or "e" in "".join(texts)
        or max(places, default=0) - min(places, default=0) > 2
    ):
        return texts
    return [text and f"{float(text):.{max(places)}f}" for text in texts]


def _table(columns: list[tuple[str, list[str]]], spec: Spec, note: str) -> ReportTable:
    """A single long row is turned on its side."""
    if len(columns) > WIDEST_LINE and len(columns[0][1]) == 1:
        header, *rows = ([label, *texts] for label, texts in columns)
        return ReportTable(header, rows, [False] + [True] * (len(header) - 1), note)
    words = {parameter.label for parameter in spec.parameters if parameter.categorical}
    header = [label for label, _ in columns]
    rows = [list(row) for row in zip(*(texts for _, texts in columns), strict=True)]
    return ReportTable(header, rows, [label not in words for label in header], note)


def _phrases(templates: dict[str, Any]) -> list[str]:
    """Each template whose value is set, with the value put in."""
    return [
        template.format(setting_text(value))
        for template, value in templates.items()
        if value is not None and value is not False
    ]


def _allowed(parameter: Parameter) -> str:
    if parameter.values:
        extent = listed(map(setting_text, parameter.values), 30)
    else:
        extent = " to ".join(map(setting_text, parameter.bounds))
    details = {
        "in steps of {}": parameter.step,
        "on a log scale": parameter.log,
        "one value for a whole batch": parameter.per_batch,
        "observed, not chosen": parameter.context,
        "only if {}": parameter.only_if,
        "moves by at most {}": parameter.max_change,
        "scatters by ± {}": parameter.tolerance,
    }
    return ", ".join([extent, *_phrases(details)])


def goal_text(outcome: Outcome) -> str:
    """Its goal and limits. Empty for an outcome that is only recorded."""
    if isinstance(outcome, CurveScore):
        aim = "as close as possible to the wanted curve" if outcome.goal else "no point outside the band"
        return ", ".join([aim, *_phrases({"weight {}": outcome.weight})])

    def shown(mark: float | None) -> float | str | None:
        return outcome.word(mark) if outcome.worded and mark is not None else mark

    details = {
        "maximize": outcome.goal == "max",
        "minimize": outcome.goal == "min",
        "as close as possible to {}": None if isinstance(outcome.goal, str) else shown(outcome.goal),
        "weight {}": outcome.weight,
        "at least {}": shown(outcome.min),
        "at most {}": shown(outcome.max),
        "a safety limit": outcome.safety,
    }
    return ", ".join(_phrases(details))


def _curve_text(curve: Curve) -> str:
    ends = " to ".join(map(setting_text, curve.at[[0, -1]]))
    text = f"a curve of {len(curve):,} points, from {ends} {curve.at_unit or ''}".rstrip()
    if curve.long or np.isnan(curve.wanted).all():
        return text
    wanted = ("any" if np.isnan(value) else setting_text(value) for value in curve.wanted)
    return f"{text}; wanted: {listed(wanted, len(curve))}"


def _outcome_text(outcome: Outcome) -> str:
    details = {
        "on a log scale": outcome.log,
        "graded {}": outcome.values and listed(map(setting_text, outcome.values), 30),
        "possible from {}": outcome.possible and " to ".join(map(setting_text, outcome.possible)),
        "noise {}": outcome.noise,
        "calculated as {}": outcome.formula,
    }
    return ", ".join([goal_text(outcome) or "only recorded", *_phrases(details)])
