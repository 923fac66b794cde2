"""The table of the best runs, with notes on what it leaves out."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from nextrun.analysis.cross_validation import trust_sentences
from nextrun.analysis.operating import operating_point
from nextrun.analysis.ranking import SAME, Ranking
from nextrun.analysis.reliance import settings_text, today_text, unreliable
from nextrun.analysis.support import extrapolation_notes, unknown_notes
from nextrun.analysis.waiting import awaited, lacking_points, waiting_sentences
from nextrun.arrays import Bools, Ints
from nextrun.errors import Wording
from nextrun.records import stated_limits
from nextrun.space.space import Fixed
from nextrun.spec import CurveScore, Outcome, Spec
from nextrun.surrogates import Surrogates, with_words
from nextrun.wording import MEASURED_DIGITS, amount, counted, listed, percent, runs_named

SIGNS = np.array(["", ">", "<"], dtype=object)  # by the side of a bound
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
    estimates = ranking.whole.predict(surrogates.points[rows]) if len(rows) else {}
    for outcome in ranking.spec.outcomes:
        columns[outcome.name] = _numbers_or_words(ranking, outcome.name, rows)
        if (sides := ranking.readings[outcome.name].side[rows]).any():
            columns[f"{outcome.name}_bound"] = SIGNS[sides]
        for name in (f"{outcome.name}_predicted", f"{outcome.name}_sd"):
            columns[name] = estimates.get(name, np.full(len(rows), np.nan))
    if len(rows):
        return _noted(
            ranking.spec,
            columns,
            [*passed_over(ranking), *_view_notes(ranking), *_left_out(ranking), *_remarks(ranking)],
        )
    hint = (
        ["For the model's estimate there, " + Wording("use --model (model=True).", "see “What if”.")]
        if ranking.fixed
        else []
    )
    return _noted(ranking.spec, columns, [no_best_reason(ranking), *_left_out(ranking), *hint])


def _numbers_or_words(ranking: Ranking, name: str, rows: Ints) -> Any:
    numbers, words = ranking.values[name][rows], ranking.runs.words.get(name)
    if words is None or not any(words[rows]):
        return numbers
    return [word or number for word, number in zip(words[rows], numbers.tolist(), strict=True)]


def passed_over(ranking: Ranking) -> list[str]:
    """Why the run with the best reading is not the best run, where it is not."""
    if len(ranking.spec.objectives) != 1 or not len(ranking.best):
        return []
    surrogates, objective, best = ranking.surrogates, ranking.spec.objectives[0], ranking.best[0]
    name, aside = objective.name, surrogates.set_aside(objective.name)
    aside = aside[(ranking.in_view & ranking.feasible)[aside]]
    readings = np.where(ranking.eligible, ranking.values[name], np.nan)
    readings[aside] = surrogates.values(name)[aside]
    costs = np.fmax(surrogates.costs({name: readings})[:, 0], ranking.costs[:, 0] + 0 * readings)
    if costs[top := int(np.nanargmin(costs))] >= ranking.costs[best, 0]:
        return []
    if top not in aside and (lacking := lacking_points(ranking, objective, top)):
        reason = f"it lacks {listed(lacking)}"
    elif top in aside or ranking.estimates is None:
        reason = "that reading is set aside as an outlier"
    else:
        model = surrogates.model(name)
        cause = "it was made under other conditions" if model and model.corrected else "it was probably lucky"
        estimates = ranking.estimates[name][[top, best]].clip(*surrogates.extent(name))
        there, here = (amount(estimate, objective) for estimate in estimates)
        reason = f"{cause}. The model puts it at {there}, and run {ranking.runs.number[best]} at {here}"
    return [
        f"Run {ranking.runs.number[top]} read {name} = {value_text(readings[top], objective)}, but {reason}. "
        f"So run {ranking.runs.number[best]} is more probably the best."
    ]


def value_text(value: float, outcome: Outcome, side: int = 0) -> str:
    """As it was recorded: a number with its unit, a bound or a grade."""
    return outcome.word(value) if outcome.worded else SIGNS[side] + amount(value, outcome, MEASURED_DIGITS)


def no_best_reason(ranking: Ranking) -> str:
    runs = ranking.whole.runs
    if not runs.finished.any():
        return "No result has been recorded yet."
    if not runs.done.any():
        return "Every finished run has failed so far."
    if not ranking.spec.objectives and not ranking.spec.limits:
        return "No run is the best, as no outcome has a goal or a limit. Give one a goal."
    if not ranking.leads.any():
        return f"No run has been done at or near {settings_text(ranking.fixed)}."
    if not (ranking.leads & ranking.complete & ~_unfinished(ranking)).any():
        return f"No run{where_text(ranking)} has a result for every goal and limit yet{_obstacles(ranking)}"
    if ranking.unsafe_now.any():
        return f"No run that was within the limits is still safe {today_text(ranking)}. Ask for a suggestion."
    if ranking.missed_now.any():
        return "The readings have shifted, and no run that was within the limits would still be so today."
    rules = " and rules" if ranking.spec.rules else ""
    return f"No run{where_text(ranking)} is within all the limits{rules} yet{_obstacles(ranking)}"


def where_text(ranking: Ranking) -> str:
    """To follow a noun. Empty where nothing is fixed."""
    return (
        f" {'near' if ranking.reach > SAME else 'at'} {settings_text(ranking.fixed)}" if ranking.fixed else ""
    )


def _unfinished(ranking: Ranking) -> Bools:
    """The runs that only the missing points of a curve keep from being judged."""
    scores = (o for o in ranking.spec.steering if isinstance(o, CurveScore))
    return np.asarray(ranking.unproven & np.any([awaited(ranking, o.name) for o in scores], axis=0))


def _obstacles(ranking: Ranking) -> str:
    """The end of a sentence: what keeps the runs out, the commonest first."""
    spec, readings = ranking.spec, ranking.readings
    needed = dict.fromkeys(outcome.name for outcome in spec.objectives + spec.limits)
    applies = {f"{name} is missing": np.isnan(readings[name].ends[:, 0]) for name in needed}
    for o in spec.limits:
        applies[f"the limit on {o.name} is missed"] = readings[o.name].margin(*stated_limits(o)) < 0
    applies["a curve lacks too many points"] = _unfinished(ranking)
    applies["a reading is only a bound that shows too little"] = ranking.unproven & ~_unfinished(ranking)
    for rule in spec.rules:
        applies[f"the rule '{rule.text}' is broken"] = ~rule.holds(ranking.surrogates.points)
    done = ranking.runs.done & ranking.in_view
    counts = Counter({text: int(which[ranking.leader][done].sum()) for text, which in applies.items()})
    texts = [f"{text} in {counted(count, 'run')}" for text, count in (+counts).most_common()]
    return f": {listed(texts, 4)}." if texts else "."


def _model_table(ranking: Ranking) -> pd.DataFrame:
    surrogates = ranking.at_held.surrogates
    known = ranking.informed and all(surrogates.known(o.name) for o in ranking.spec.objectives)
    points, notes = operating_point(ranking).model_settings() if known else (surrogates.points[:0], [])
    if len(points):
        estimates = "These are the model's estimates, not measurements."
        notes = [estimates, *extrapolation_notes(surrogates, points), *caveats(ranking), *notes]
    elif ranking.informed and not known:
        notes = unknown_notes(surrogates)
    elif not ranking.informed:
        notes = ["The model needs a result for every goal and limit before it can name its best settings."]
    if ranking.assumed and len(points):
        notes.append(f"No context was given, so they are for {settings_text(ranking.assumed)}.")
    return _noted(ranking.spec, {**surrogates.space.settings(points), **surrogates.predict(points)}, notes)


def caveats(ranking: Ranking) -> list[str]:
    """Why a setting that the models recommend may be no better than another."""
    return trust_sentences(unreliable(ranking))


def _noted(spec: Spec, columns: dict[str, Any], notes: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(with_words(spec, columns))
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
    aside = np.zeros(len(obeys), dtype=bool)
    for outcome in ranking.spec.steering:
        aside[ranking.surrogates.set_aside(outcome.name)] = True
    bounded = ranking.unproven & ~_unfinished(ranking)
    reasons: dict[str, Bools] = {
        "for a reading that is set aside": obeys & ~ranking.complete & aside,
        f"as no longer safe {today_text(ranking)}": ranking.unsafe_now,
        "because it would miss a limit today, now that the readings have shifted": ranking.missed_now,
        "for breaking a rule": ~obeys,
        "until more points of its curve are in": obeys & _unfinished(ranking),
        "because a bound does not show how good it was, or that it met the limits": obeys & bounded,
        "until every goal and limit is measured": obeys & ~ranking.complete & ~aside,
    }
    return [
        f"Left out {reason}: {runs_named(ranking.runs.number[rows])}."
        for reason, applies in reasons.items()
        if (rows := ranking.leads & applies).any()
    ] + waiting_sentences(ranking)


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
    outside &= ranking.surrogates.space.conditions.applies(points)
    return rows[np.flatnonzero(outside.any(axis=1))]
