"""The next batch, with what the user should know about it."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

from nextrun.arrays import Floats
from nextrun.capacity import MAX_BATCH, check_capacity
from nextrun.errors import NextrunError
from nextrun.models.linalg import one_blas_thread
from nextrun.planning.batch import Batch
from nextrun.planning.belief import Belief
from nextrun.planning.regions import after_last_run, permitted_region
from nextrun.planning.safety import SafeSet
from nextrun.planning.shortfall import explain_shortfall
from nextrun.space.space import Fixed
from nextrun.spec import Value


@dataclass(frozen=True)
class Plan:
    settings: dict[str, list[Value]]
    notes: list[str]
    margins: dict[str, Floats]  # by safety outcome: how far inside its limit each run is predicted to be

    def __len__(self) -> int:
        return len(next(iter(self.settings.values())))


def plan(
    belief: Belief, n: int, fixed: Fixed = None, progress: Callable[[int, int], None] | None = None
) -> Plan:
    """Up to n runs. Where there are fewer, a note says why."""
    if isinstance(n, bool) or not isinstance(n, Integral) or n < 1:
        raise NextrunError(f"The number of runs to suggest must be a whole number from 1 up, not {n!r}.")
    check_capacity(n, MAX_BATCH, "runs in one batch", "Ask for them in several batches.")
    spec, pins = belief.spec, belief.space.pins(fixed, need_context=True)
    with one_blas_thread():
        permitted = after_last_run(belief, permitted_region(belief, pins))
        safe = SafeSet(belief) if spec.safety_limits else None
        batch = Batch(belief, permitted, safe, pins, n)
        while len(batch.points) < n and batch.extend():
            if progress:
                progress(len(batch.points), n)
        notes = safe.notes(permitted) if safe else []
        if len(batch.points) < n:
            notes.append(explain_shortfall(belief, batch, pins))
        margins = safe.margins(batch.points) if safe else {}
    return Plan(belief.space.settings(batch.points), notes, margins)
