"""How many runs a budget still pays for, where runs differ in cost."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from nextrun.errors import NextrunError
from nextrun.runs import Runs
from nextrun.space.space import Fixed, Space
from nextrun.spec import Spec

_ROUNDING = 1e-9  # so that ten runs of 0.1 fit into 1


@dataclass(frozen=True)
class Allowance:
    """So many runs may be planned with these settings fixed, whatever level the planner then picks."""

    count: int
    fixed: Fixed


def spent(spec: Spec, runs: Runs, in_flight: Collection[int] = ()) -> float:
    """On every finished run, and on those with these numbers."""
    if spec.fidelity is None:
        raise NextrunError(
            "A budget needs runs with a cost: give a parameter final and run_cost. "
            "If all runs cost the same, give their number with --runs (runs= in Python)."
        )
    entries = Space(spec, runs).points(runs.settings)[:, spec.fidelity.column]
    return float(spec.fidelity.cost(entries[runs.finished | np.isin(runs.number, list(in_flight))]).sum())


def affordable(budget: float | None, spec: Spec, runs: Runs, in_flight: Collection[int]) -> bool:
    return budget is None or spent(spec, runs, in_flight) <= budget * (1 + _ROUNDING)


def allowance(
    budget: float | None, spec: Spec, runs: Runs, in_flight: Collection[int], count: int, fixed: Fixed
) -> Allowance:
    """The last of the budget is kept for a final run, since cheap ones alone give no answer."""
    if budget is None:
        return Allowance(count, fixed)
    left, scale = budget * (1 + _ROUNDING) - spent(spec, runs, in_flight), spec.fidelity
    assert scale is not None
    pinned = scale.name in (fixed or {})
    dearest = (
        scale.cost(Space(spec, runs).fixed_features(fixed)[[scale.column]])[0] if pinned else scale.final_cost
    )
    count = max(0, min(count, math.floor(left / dearest)))
    if pinned or left - count * scale.costs[scale.levels != scale.final].max() >= scale.final_cost:
        return Allowance(count, fixed)
    return Allowance(count, {**(fixed or {}), scale.name: spec.parameters[scale.column].final})
