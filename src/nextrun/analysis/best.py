"""The table of the best runs, with notes on what it leaves out."""

from typing import Any

import numpy as np
import pandas as pd

from nextrun.analysis.standing import SAME, Standing
from nextrun.arrays import Bools, Ints
from nextrun.planner import Surrogates, model_best, predictions
from nextrun.space.space import Fixed
from nextrun.wording import counted, listed, percent, runs_named, setting_text

OUTSIDE = 0.01  # of a range: a lab that overshoots its end by less has not left it


def best_table(surrogates: Surrogates, fixed: Fixed = None, model: bool = False) -> pd.DataFrame:
    """The best run or the Pareto front; with `model`, the model's best settings, tried or not."""
    standing = Standing(surrogates, fixed)
    return _model_table(standing) if model else measured_table(standing)


def measured_table(standing: Standing) -> pd.DataFrame:
    rows, runs, surrogates = standing.best, standing.runs, standing.surrogates
    columns: dict[str, Any] = {"run": runs.number[rows]}
    for parameter in standing.spec.parameters:
        values = runs.settings[parameter.name][rows]
        whole = parameter.integer and not (values % 1).any()
        columns[parameter.name] = values.astype(int) if whole else values
    estimates = predictions(surrogates, surrogates.points[rows]) if len(rows) else {}
    for outcome in standing.spec.outcomes:
        columns[outcome.name] = standing.values[outcome.name][rows]
        for name in (f"{outcome.name}_predicted", f"{outcome.name}_sd"):
            columns[name] = estimates.get(name, np.full(len(rows), np.nan))
    if len(rows):
        return _noted(columns, [*_view_notes(standing), *_left_out(standing), *_remarks(standing)])
    hint = ["For the model's estimate there, use --model (model=True)."] if standing.fixed else []
    return _noted(columns, [no_best_reason(standing), *_left_out(standing), *hint])


def no_best_reason(standing: Standing) -> str:
    runs = standing.runs
    if not runs.finished.any():
        return "No result has been recorded yet."
    if not runs.done.any():
        return "Every finished run has failed so far."
    if not standing.leads.any():
        return f"No run has been done at or near {settings_text(standing.fixed)}."
    if not (standing.leads & standing.complete).any():
        return "No run has a result for every goal and limit yet."
    return f"No run is within all the limits{' and rules' if standing.spec.rules else ''} yet."


def settings_text(settings: dict[str, Any]) -> str:
    return listed(f"{name} = {setting_text(value)}" for name, value in settings.items())


def _model_table(standing: Standing) -> pd.DataFrame:
    surrogates = standing.surrogates
    points = model_best(surrogates, standing.held) if standing.informed else surrogates.points[:0]
    if len(points):
        notes = ["These are the model's estimates, not measurements. Run a setting to confirm it."]
    elif standing.informed:
        notes = ["The model knows of no allowed setting that is likely to be feasible."]
    else:
        notes = ["The model needs a result for every goal and limit before it can name its best settings."]
    if standing.assumed and len(points):
        notes.append(f"No context was given, so they are for {settings_text(standing.assumed)}.")
    return _noted({**surrogates.space.settings(points), **predictions(surrogates, points)}, notes)


def _noted(columns: dict[str, Any], notes: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    table.attrs["notes"] = notes
    return table


def _view_notes(standing: Standing) -> list[str]:
    notes = []
    if standing.assumed:
        notes.append(
            f"Runs at every {listed(standing.assumed)} are ranked together. Fix a value to see its best."
        )
    if standing.reach > SAME:
        notes.append(
            f"No run was done at exactly {settings_text(standing.fixed)}, so these are the best of the "
            f"{counted(int((standing.in_view & standing.runs.done).sum()), 'run')} within "
            f"{percent(standing.reach)} of the range from it."
        )
    return notes


def _left_out(standing: Standing) -> list[str]:
    """Runs that a reader could miss from the table. Missing a limit is too common to remark on."""
    obeys = standing.surrogates.obeys_rules
    reasons: dict[str, Bools] = {
        "for breaking a rule": ~obeys,
        "until every goal and limit is measured": obeys & ~standing.complete,
    }
    return [
        f"Left out {reason}: {runs_named(standing.runs.number[rows])}."
        for reason, applies in reasons.items()
        if (rows := standing.leads & applies).any()
    ]


def _remarks(standing: Standing) -> list[str]:
    rows, numbers = standing.best, standing.runs.number
    notes = []
    repeated = rows[standing.replicates[rows] > 1]
    if len(repeated) > 3:
        notes.append(f"The outcomes of {runs_named(numbers[repeated])} are means over their replicates.")
    else:
        notes += [
            f"Run {numbers[row]} shows the mean of {runs_named(numbers[standing.leader == row])}, "
            "which have the same settings."
            for row in repeated
        ]
    if len(outside := _outside_ranges(standing, rows)):
        notes.append(f"Outside today's ranges or levels: {runs_named(numbers[outside])}.")
    return notes


def _outside_ranges(standing: Standing, rows: Ints) -> Ints:
    axes, points = standing.surrogates.space.axes, standing.surrogates.points[rows]
    outside = np.where(
        axes.categorical, points > axes.high, np.abs(axes.to_unit(points) - 0.5) > 0.5 + OUTSIDE
    )
    return rows[np.flatnonzero(outside.any(axis=1))]
