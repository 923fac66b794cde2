"""Plans a confirmation with its record, and tells the verdicts."""

from dataclasses import replace
from importlib import metadata

import numpy as np
import pandas as pd

from nextrun.analysis.cross_validation import FEWEST_READINGS, trust_sentences
from nextrun.analysis.findings import finding_sentences
from nextrun.analysis.operating import OperatingPoint
from nextrun.analysis.ranking import Ranking
from nextrun.arrays import Floats
from nextrun.confirmation_record import ConfirmationRecord, Range, Specification
from nextrun.errors import NextrunError
from nextrun.handover import Window, corner_plan, repeat_plan
from nextrun.handover.predictions import planned_setting
from nextrun.handover.robustness import out_of_spec_rate
from nextrun.plan import Plan
from nextrun.space.space import Fixed
from nextrun.spec import CurveScore, Outcome
from nextrun.surrogates import Surrogates
from nextrun.transfer.levels import levels_among

STATED = ("unit", "goal", "min", "max", "safety", "formula", "values", "replicates")
FEWEST_REPEATS = 3  # of one setting: a prediction there rests on them, and not on the model's shape


def plan_confirmation(surrogates: Surrogates, n: int, row: int | None, fixed: Fixed) -> Plan:
    """n repeats of the run in this row or of the set-point, or the window's corners."""
    operating = OperatingPoint(Ranking(surrogates, fixed))
    if surrogates.spec.safety_limits:
        surrogates.space.fixed_features(fixed, need_context=True)
    at_corners = row is None and surrogates.spec.aim == "window"
    if not (recommendation := operating.recommendation(row)):
        raise NextrunError("There is no window to confirm. " * at_corners + recommendation.reason)
    window, point = operating.window_around(recommendation), recommendation.point
    if at_corners:
        planned = corner_plan(window, n)
    else:
        planned = repeat_plan(operating.surrogates, point, recommendation.name, n)
    planned.notes.extend(operating.context_notes() if row is None else [])

    ranking, limited = operating.ranking, bool(surrogates.spec.limits)
    at_level = surrogates.at_level(next(levels_among(surrogates, point))[0])  # as `predict` answers
    outcomes = {o.name: _specified(ranking, o, point) for o in surrogates.spec.outcomes}
    measured = (outcomes[o.name] for o in surrogates.spec.steering if o.limited)
    founded = all(each.reliable or each.always_met or each.values for each in measured)
    chance = float(at_level.feasibility(point)[0]) if limited and founded else np.nan
    points = surrogates.space.points(planned.settings)
    keys = surrogates.space.keys(points)
    repeats = (keys == surrogates.space.keys(point)[0]) | (not at_corners)
    others = [np.flatnonzero(keys == key) for key in pd.unique(keys[~repeats])]
    record = ConfirmationRecord(
        set_point=planned_setting(at_level, point, tuple(np.flatnonzero(repeats).tolist())),
        corners=tuple(planned_setting(at_level, points[some[:1]], tuple(some.tolist())) for some in others),
        outcomes=outcomes,
        window=_ranges(window),
        chance=chance if np.isfinite(chance) else None,
        rate=out_of_spec_rate(at_level, point) if operating.robust and np.isfinite(chance) else None,
        notes=(*recommendation.notes, *(operating.context_notes() if row is None else [])),
        window_notes=tuple(window.promises(with_rate=False)) if window.box else (window.reason,) * limited,
        checks=(*trust_sentences(ranking.checks), *finding_sentences(ranking.surrogates, ranking.findings)),
        version=metadata.version("nextrun"),
    )
    return replace(planned, confirmation=record)


def _specified(ranking: Ranking, outcome: Outcome, point: Floats) -> Specification:
    """An outcome's goal and limits, and how far its prediction at `point` can be relied on."""
    surrogates, keys = ranking.surrogates, ranking.surrogates.space.keys
    stated = {name: getattr(outcome, name) for name in STATED}
    if isinstance(outcome, CurveScore):
        curve = ranking.spec.curves[outcome.curve]
        aims = np.column_stack([curve.wanted, curve.low, curve.high])
        stated["curve"] = dict(
            zip(curve.points, ([None if np.isnan(x) else x for x in row] for row in aims), strict=True)
        )
    if outcome.goal is None and not outcome.limited:
        return Specification(**stated)
    rows = np.setdiff1d(surrogates.measured(outcome.name), surrogates.set_aside(outcome.name))
    values, enough = surrogates.values(outcome.name)[rows], len(rows) >= FEWEST_READINGS
    checked = any(c.outcome == outcome and c.verdict in ("good", "rough") for c in ranking.checks)
    repeated = np.count_nonzero(keys(surrogates.points[rows]) == keys(point)[0]) >= FEWEST_REPEATS
    met = surrogates.margins(outcome)[surrogates.measured(outcome.name)] >= 0
    return Specification(
        **stated,
        seen=(values.min(), values.max()) if len(rows) else None,
        reliable=checked or bool(enough and repeated),
        always_met=bool(enough and met.all()),
    )


def _ranges(window: Window) -> dict[str, Range]:
    if not window.box:
        return {}
    return {
        name: Range(low=low, high=high, stops=tuple(window.stops.get(name, ())))
        for name, (low, high) in window.surrogates.space.settings(window.ends).items()
        if low != high
    }
