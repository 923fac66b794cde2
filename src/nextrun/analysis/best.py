"""The table of the best runs, with notes on what it leaves out."""

from typing import Any

import numpy as np
import pandas as pd

from nextrun.analysis.ranking import SAME, Ranking
from nextrun.arrays import Bools, Ints
from nextrun.planner import Surrogates, model_best, predictions
from nextrun.space.space import Fixed
from nextrun.wording import counted, listed, percent, runs_named, setting_text

OUTSIDE = 0.01  # of a range: a lab that overshoots its end by less has not left it


def best_table(surrogates: Surrogates, fixed: Fixed = None, model: bool = False) -> pd.DataFrame:
    """The best run or the Pareto front; with `model`, the model's best settings, tried or not."""
    ranking = Ranking(surrogates, fixed)
    return _model_table(ranking) if model else measured_table(ranking)


def measured_table(ranking: Ranking) -> pd.DataFrame:
    rows, runs, surrogates = ranking.best, ranking.runs, ranking.surrogates
    columns: dict[str, Any] = {"run": runs.number[rows]}
    for parameter in ranking.spec.parameters:
        values = runs.settings[parameter.name][rows]
        whole = parameter.integer and not (values % 1).any()
        columns[parameter.name] = values.astype(int) if whole else values
    estimates = predictions(surrogates, surrogates.points[rows]) if len(rows) else {}
    for outcome in ranking.spec.outcomes:
        columns[outcome.name] = ranking.values[outcome.name][rows]
        for name in (f"{outcome.name}_predicted", f"{outcome.name}_sd"):
            columns[name] = estimates.get(name, np.full(len(rows), np.nan))
    if len(rows):
        return _noted(columns, [*_view_notes(ranking), *_left_out(ranking), *_remarks(ranking)])
    hint = ["For the model's estimate there, use --model (model=True)."] if ranking.fixed else []
    return _noted(columns, [no_best_reason(ranking), *_left_out(ranking), *hint])


def no_best_reason(ranking: Ranking) -> str:
    runs = ranking.runs
    if not runs.finished.any():
        return "No result has been recorded yet."
    if not runs.done.any():
        return "Every finished run has failed so far."
    if not ranking.leads.any():
        return f"No run has been done at or near {settings_text(ranking.fixed)}."
    if not (ranking.leads & ranking.complete).any():
        return "No run has a result for every goal and limit yet."
    return f"No run is within all the limits{' and rules' if ranking.spec.rules else ''} yet."


def settings_text(settings: dict[str, Any]) -> str:
    return listed(f"{name} = {setting_text(value)}" for name, value in settings.items())


def _model_table(ranking: Ranking) -> pd.DataFrame:
    surrogates = ranking.surrogates
    points = model_best(surrogates, ranking.held) if ranking.informed else surrogates.points[:0]
    if len(points):
        notes = ["These are the model's estimates, not measurements. Run a setting to confirm it."]
    elif ranking.informed:
        notes = ["The model knows of no allowed setting that is likely to be feasible."]
    else:
        notes = ["The model needs a result for every goal and limit before it can name its best settings."]
    if ranking.assumed and len(points):
        notes.append(f"No context was given, so they are for {settings_text(ranking.assumed)}.")
    return _noted({**surrogates.space.settings(points), **predictions(surrogates, points)}, notes)


def _noted(columns: dict[str, Any], notes: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    table.attrs["notes"] = notes
    return table


def _view_notes(ranking: Ranking) -> list[str]:
    notes = []
    if ranking.assumed:
        notes.append(
            f"Runs at every {listed(ranking.assumed)} are ranked together. Fix a value to see its best."
        )
    if ranking.reach > SAME:
        notes.append(
            f"No run was done at exactly {settings_text(ranking.fixed)}, so these are the best of the "
            f"{counted(int((ranking.in_view & ranking.runs.done).sum()), 'run')} within "
            f"{percent(ranking.reach)} of the range from it."
        )
    return notes


def _left_out(ranking: Ranking) -> list[str]:
    """Runs that a reader could miss from the table. Missing a limit is too common to remark on."""
    obeys = ranking.surrogates.obeys_rules
    reasons: dict[str, Bools] = {
        "for breaking a rule": ~obeys,
        "until every goal and limit is measured": obeys & ~ranking.complete,
    }
    return [
        f"Left out {reason}: {runs_named(ranking.runs.number[rows])}."
        for reason, applies in reasons.items()
        if (rows := ranking.leads & applies).any()
    ]


def _remarks(ranking: Ranking) -> list[str]:
    rows, numbers = ranking.best, ranking.runs.number
    notes = []
    repeated = rows[ranking.replicates[rows] > 1]
    if len(repeated) > 3:
        notes.append(f"The outcomes of {runs_named(numbers[repeated])} are means over their replicates.")
    else:
        notes += [
            f"Run {numbers[row]} shows the mean of {runs_named(numbers[ranking.leader == row])}, "
            "which have the same settings."
            for row in repeated
        ]
    if len(outside := _outside_ranges(ranking, rows)):
        notes.append(f"Outside today's ranges or levels: {runs_named(numbers[outside])}.")
    return notes


def _outside_ranges(ranking: Ranking, rows: Ints) -> Ints:
    axes, points = ranking.surrogates.space.axes, ranking.surrogates.points[rows]
    outside = np.where(
        axes.categorical, points > axes.high, np.abs(axes.to_unit(points) - 0.5) > 0.5 + OUTSIDE
    )
    return rows[np.flatnonzero(outside.any(axis=1))]
