"""A campaign's goals, limits and formulas as they stood when a confirmation was planned."""

from dataclasses import replace

import numpy as np

from nextrun.confirmation_record import ConfirmationRecord, Specification
from nextrun.loader.expressions import with_expressions
from nextrun.loader.faults import Faults
from nextrun.spec import CurveScore, Outcome, Spec
from nextrun.spec.curves import Curve

_AIMS = {"unit", "goal", "min", "max", "safety", "formula", "values"}


def frozen_spec(today: Spec, record: ConfirmationRecord) -> tuple[Spec, bool]:
    """Today's parameters with the record's outcomes, and whether its formulas had to be left out.

    An outcome that is measured only today has no goal or limit in it.
    """
    no_aims = {"goal": None, "min": None, "max": None, "safety": False}
    outcomes = {outcome.name: outcome.model_copy(update=no_aims) for outcome in today.measured}
    curves, faults = dict(today.curves), Faults("")
    for name, specified in record.outcomes.items():
        outcome = outcomes.get(name) or Outcome(name=name)
        if specified.formula and name in today.derived | today.formulas:
            outcome = Outcome(name=name, possible=today.outcome(name).possible)
        if specified.curve:
            if (curve := _frozen_curve(today, specified)) is None:
                faults.add(name, "Its points are gone.")
                continue
            curves[curve.name], outcome = curve, CurveScore(name=name, curve=curve.name)
            if specified.goal:  # a distance from the wanted curve
                outcome = outcome.model_copy(update={"possible": (0.0, np.inf)})
        outcomes[name] = outcome.model_copy(update=specified.model_dump(include=_AIMS))
    spec = replace(
        today, aim="best", outcomes=tuple(outcomes.values()), curves=curves, formulas={}, derived={}
    )
    whole = with_expressions(spec, (), faults)
    return (replace(spec, outcomes=spec.measured), True) if faults else (whole, False)


def _frozen_curve(today: Spec, specified: Specification) -> Curve | None:
    for curve in today.curves.values():
        if specified.curve.keys() <= set(curve.points):
            aims = np.array([specified.curve.get(point, (None,) * 3) for point in curve.points], dtype=float)
            return replace(curve, wanted=aims[:, 0], low=aims[:, 1], high=aims[:, 2])
    return None


def changed_limits(today: Spec, frozen: Spec) -> list[str]:
    """Today's outcomes whose limits were others then, or are new.

    A formula keeps its own name and unit in the record, so it is known by its text. One that has only its
    name in common may be in other units, and is not compared.
    """
    then, changed = {outcome.name: outcome for outcome in frozen.outcomes}, []
    for outcome in today.limits:
        same_text = (old for old in frozen.outcomes if old.formula and old.formula == outcome.formula)
        if (old := then.get(outcome.name) or next(same_text, None)) is None:
            changed.append(outcome.name)
        elif old.formula == outcome.formula:
            ends = np.array([[outcome.min, outcome.max], [old.min, old.max]], dtype=float)
            changed += [outcome.name] * (not np.allclose(ends[0], ends[1], atol=0, equal_nan=True))
    return changed
