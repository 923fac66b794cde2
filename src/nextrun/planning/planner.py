"""The next batch: choose a point, condition on it, and repeat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from nextrun.arrays import Floats
from nextrun.capacity import MAX_BATCH, check_capacity
from nextrun.errors import NextrunError, NothingToSuggest
from nextrun.models.linalg import one_blas_thread
from nextrun.planning import regions
from nextrun.planning.belief import Belief, margin
from nextrun.planning.safety import SafeSet
from nextrun.planning.shared import shared_settings
from nextrun.planning.strategy import Design, Strategy, strategy_for
from nextrun.search.search import Search
from nextrun.space.region import Region
from nextrun.space.space import Fixed
from nextrun.spec import Value

FULL_EFFORT_RUNS = 8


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
    points = belief.points[:0]
    with one_blas_thread():
        permitted = regions.after_last_run(belief, regions.permitted_region(belief, pins))
        safe = SafeSet(belief) if spec.safety_limits else None
        for point in _batch(belief, permitted.passing(safe) if safe else permitted, pins, n):
            points = np.concatenate([points, point])
            if progress:
                progress(len(points), n)
        notes = list(safe.notes) if safe else []
        if len(points) < n:
            notes.append(_shortfall(belief, permitted, len(points), n))
    margins = {o.name: margin(o, belief.outcome(o.name, points)[0]) for o in spec.safety_limits}
    return Plan(belief.space.settings(points), notes, margins)


def _batch(belief: Belief, allowed: Region, pins: Floats, n: int) -> Iterator[Floats]:
    spec, runs = belief.spec, belief.runs
    seed = np.random.SeedSequence(None if spec.seed is None else spec.seed % 2**64).generate_state(1)[0]
    rng = np.random.default_rng([seed, (runs.finished | runs.pending).sum()])
    strategy, seeds = strategy_for(belief, pins)
    allowed = regions.away_from_cancelled(belief, allowed)
    taken = belief.points[runs.pending if spec.repeats else runs.pending | runs.finished]
    breadth = max(1.0, n / 50) * (2 if isinstance(strategy, Design) else 1)

    def begin(region: Region) -> Search:
        """A search of new settings where `search` looks, or failing that wherever they are allowed."""
        new = region.passing(regions.other_than(belief, taken))
        choices = [new, region] if spec.repeats else [new]
        if len(seeds):
            centre = seeds[0 if len(spec.objectives) < 2 else rng.integers(min(len(seeds), 5))]
            choices.insert(0, regions.searched_region(belief, new, centre, (spec.seed or 0) % 2**64))
        for choice in dict.fromkeys(choices):
            if len((search := Search.start(choice, seeds, rng, breadth)).pool):
                break
        return search

    search = begin(allowed)
    if len(search.pool) and any(
        p.per_batch and free for p, free in zip(spec.parameters, allowed.free, strict=True)
    ):
        shared, promising = shared_settings(strategy, search, n, rng)
        seeds, allowed = np.concatenate([promising, seeds]), allowed.pinned(shared)
        search = begin(allowed)
    for count in range(1, n + 1):
        if not len(search.pool) and (count == 1 or not len((search := begin(allowed)).pool)):
            return
        point = _choose(strategy, search, n, rng)
        yield point
        if count < n:
            strategy, taken = strategy.given(point), np.concatenate([taken, point])
            allowed = regions.within_reach(allowed, point[0])
            search.leave(point, regions.within_reach(search.region, point[0]))


def _choose(strategy: Strategy, search: Search, n: int, rng: np.random.Generator) -> Floats:
    step = strategy.step(search.pool)
    # In a large batch, where the runs go matters more than how finely each is placed.
    return search.best(step.score, rng, step.lazy, step.effort * min(1.0, (FULL_EFFORT_RUNS / n) ** 0.5))


def _shortfall(belief: Belief, permitted: Region, found: int, wanted: int) -> str:
    if found == 0 and not len(Search.start(permitted, belief.points[:0], np.random.default_rng(0)).pool):
        if permitted.repair is not None:
            raise permitted.repair.impossible(permitted.low, permitted.high)
        raise NextrunError("No setting is allowed.")
    if belief.spec.safety_limits and found == 0:
        raise NothingToSuggest("Nothing new can be certified.")
    return f"Only {found} of {wanted} are left."
