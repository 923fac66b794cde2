"""The next batch, with what the user should know about it."""

from collections.abc import Callable
from functools import cache, partial
from numbers import Integral

import numpy as np

from nextrun.arrays import Floats
from nextrun.capacity import MAX_BATCH, check_capacity
from nextrun.errors import NextrunError
from nextrun.models import one_blas_thread
from nextrun.plan import Plan
from nextrun.planner.batch import Batch
from nextrun.planner.fidelity import Levelled, choose_level
from nextrun.planner.repeats import repeat_notes
from nextrun.planner.shortfall import explain_shortfall
from nextrun.planner.strategy import can_learn
from nextrun.safety import SafeSet
from nextrun.search.regions import after_last_run, permitted_region
from nextrun.space.region import Region
from nextrun.space.space import Fixed
from nextrun.surrogates import Surrogates
from nextrun.wording import listed

SLIVER_DIGITS = 3  # more for a range with no step, where the rules leave too few of its round values


def plan(
    surrogates: Surrogates, n: int, fixed: Fixed = None, progress: Callable[[int, int], None] | None = None
) -> Plan:
    """Up to n runs. Where there are fewer, a note says why."""
    if isinstance(n, bool) or not isinstance(n, Integral) or n < 1:
        raise NextrunError(f"The number of runs to suggest must be a whole number from 1 up, not {n!r}.")
    check_capacity(n, MAX_BATCH, "runs in one batch", "Ask for them in several batches.")
    with one_blas_thread():
        safe = SafeSet(surrogates, n) if surrogates.spec.safety_limits else None
        filled = cache(partial(_filled, surrogates, safe, n, progress))
        chosen, points = choose_level(surrogates, fixed, n, lambda option: filled(option)[0].points)
        (batch, permitted), surrogates, fixed_features = (
            filled(chosen),
            chosen.surrogates,
            chosen.fixed_features,
        )
        notes = safe.holding(permitted, points) + safe.notes(permitted) if safe else []
        notes += _unmeasured(surrogates) + repeat_notes(surrogates, batch.repeats)
        if len(batch.points) < n:
            notes.append(explain_shortfall(surrogates, batch, fixed_features))
    predicted = surrogates.predict(batch.points) if safe else {}
    margins = {outcome.name: predicted[f"{outcome.name}_margin"] for outcome in surrogates.spec.safety_limits}
    return Plan(surrogates.space.settings(points), notes, margins, surrogates)


def _filled(
    whole: Surrogates,
    safe: SafeSet | None,
    n: int,
    progress: Callable[[int, int], None] | None,
    option: Levelled,
) -> tuple[Batch, Region]:
    """With the region that it started from."""
    surrogates, fixed_features = option.surrogates, option.fixed_features
    for finer in (0, SLIVER_DIGITS):
        permitted = after_last_run(whole, permitted_region(surrogates, fixed_features, finer))
        batch = Batch(
            surrogates, permitted.passing(option.test) if option.test else permitted, safe, fixed_features, n
        )
        batch.fill(progress)
        if len(batch.points) == n or safe or not _has_finer_values(surrogates, fixed_features):
            break
    return batch, permitted


def _unmeasured(surrogates: Surrogates) -> list[str]:
    if surrogates.spec.aim == "learn" and not surrogates.spec.safety_limits:
        return []
    if not (outcomes := surrogates.unmeasured) or not surrogates.runs.done.any():
        return []
    names, them = listed(outcome.name for outcome in outcomes), "it" if len(outcomes) == 1 else "them"
    how = f"cannot take {them} into account" if can_learn(surrogates) else "are spread out, not optimized"
    return [
        f"There is no result yet for {names}, so these runs {how}. "
        f"Record {them}, or take away the goal or limit if it will not be measured."
    ]


def _has_finer_values(surrogates: Surrogates, fixed_features: Floats) -> bool:
    return surrogates.spec.candidates is None and bool(
        (surrogates.space.axes.continuous & np.isnan(fixed_features)).any()
    )
