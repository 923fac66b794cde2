"""A batch as it grows: choose a point, condition on it, and repeat."""

import math
from collections.abc import Callable

import numpy as np

from nextrun import tuning
from nextrun.acquisition.from_surrogates import context_of
from nextrun.arrays import Floats
from nextrun.planner.exchange import exchanged
from nextrun.planner.other_peaks import with_cold_search
from nextrun.planner.per_batch import shared_settings
from nextrun.planner.repeats import wanted_repeats
from nextrun.planner.strategy import InitialDesign, ModelBased, OptimalDesign, strategy_for
from nextrun.safety import Expansion, SafeSet, Travel, is_running
from nextrun.search.regions import away_from_cancelled, other_than, permitted_region, within_reach
from nextrun.search.search import Search
from nextrun.search.subregions import searched_region
from nextrun.space.region import Region
from nextrun.surrogates import Surrogates


class Batch:
    """`permitted` narrows as the batch grows, by its shared settings and by `max_change`."""

    def __init__(
        self,
        surrogates: Surrogates,
        permitted: Region,
        safe: SafeSet | None,
        fixed_features: Floats,
        size: int,
    ) -> None:
        self.permitted, self.safe, self.size, self.points = permitted, safe, size, surrogates.points[:0]
        self._surrogates, self._rng = surrogates, _generator(surrogates)
        self._strategy, self._seeds = with_cold_search(
            surrogates, fixed_features, *strategy_for(surrogates, fixed_features, size)
        )
        shared = permitted.free & [parameter.per_batch for parameter in surrogates.spec.parameters]
        self.repeats = wanted_repeats(surrogates, self._if_safe(permitted), size)
        if self.repeats:
            self.points = np.concatenate([repeat.point for repeat in self.repeats])
            self._strategy = self._strategy.fantasize(self.points)
            sharing = permitted.pinned(np.where(shared, self.points[0], np.nan))
            self.permitted, shared = within_reach(sharing, self.points[-1]), np.zeros_like(shared)
        self._search = self._start()
        if size > 1 and shared.any() and len(self._search.pool):
            values, promising = shared_settings(self._strategy, self._search, size, self._rng)
            self.permitted = permitted.pinned(values)
            # A design spreads its runs over the pool, so that must not crowd around one point.
            designed = not isinstance(self._strategy, ModelBased)
            spread_out = designed and len((search := self._start()).pool) >= size
            if not spread_out:
                self._seeds = np.concatenate([promising, self._seeds])
            self._search = search if spread_out else self._start()
        self._expansion: Expansion | Travel | None = None
        if safe and is_running(surrogates.spec):
            context, region = (
                context_of(surrogates, fixed_features)[0],
                permitted_region(surrogates, fixed_features),
            )
            self._expansion = Travel(surrogates, safe, context, region, self._rng)
        elif safe:
            self._expansion = Expansion(surrogates, safe, self.unused(self.permitted), self._seeds, self._rng)

    def fill(self, progress: Callable[[int, int], None] | None) -> None:
        """Adds points until there are enough, or none is left."""
        if self.safe and not len(self._search.pool) and not len(self.points):
            self.points = self.safe.way_back(self.permitted, self._rng)
        while len(self._search.pool) and len(self.points) < self.size:
            chosen = self._choose()
            self.points = np.concatenate([self.points, chosen])
            if progress:
                progress(len(self.points), self.size)
            if len(self.points) == self.size:
                return
            self._move_on(chosen)

    def unused(self, region: Region) -> Region:
        """Without the settings that are taken or were just cancelled."""
        surrogates, runs = self._surrogates, self._surrogates.runs
        again = surrogates.spec.repeats or is_running(surrogates.spec)
        taken = surrogates.points[runs.pending if again else runs.pending | runs.finished]
        new = other_than(surrogates.space, np.concatenate([taken, self.points]))
        return away_from_cancelled(surrogates, region).passing(new)

    def _choose(self) -> Floats:
        if isinstance(self._strategy, OptimalDesign) and not (self.safe or self._in_turn):
            return exchanged(self._strategy.learning, self._search, self.size - len(self.points), self._rng)
        step = self._strategy.step(self._search.pool)
        # In a large batch, where the runs go matters more than how finely each is placed.
        effort = step.effort * min(1.0, (tuning.FULL_EFFORT_RUNS / self.size) ** 0.5)
        lazy = step.lazy and not self._expansion
        search = self._search if lazy or len(self.points) < tuning.WHOLE_POOL_RUNS else self._part_of_pool()
        if self._expansion:
            return self._expansion.choose(search, step.score, effort)
        if (count := min(self._at_once, self.size - len(self.points))) == 1:
            return search.best(step.score, self._rng, lazy, effort)
        made = self._surrogates.points[self._surrogates.runs.finished][-tuning.MOST_AVOIDED :]
        return search.several(step.score, self._rng, lazy, effort, count, np.concatenate([made, self.points]))

    @property
    def _at_once(self) -> int:
        """Conditioning on each run makes the next one dearer, so a large batch is chosen in groups."""
        return 1 if self._in_turn else math.ceil(self.size / tuning.MOST_STEPS)

    @property
    def _in_turn(self) -> bool:
        return any(parameter.max_change for parameter in self._surrogates.spec.parameters)

    def _part_of_pool(self) -> Search:
        """Late in a large batch every score is dear, and the best of a few points is nearly as good."""
        search = self._search
        some = search.pool[self._rng.permutation(len(search.pool))[: tuning.PART_OF_POOL]]
        return Search(
            search.region.passing(other_than(self._surrogates.space, self.points)), some, search.listed
        )

    def _move_on(self, chosen: Floats) -> None:
        self._strategy = self._strategy.fantasize(chosen)
        self.permitted = within_reach(self.permitted, chosen[-1])
        self._search.leave(chosen, within_reach(self._search.region, chosen[-1]))
        if not len(self._search.pool):
            self._search = self._start()

    def _start(self) -> Search:
        """A search of new settings where `search` looks, or failing that wherever a run is allowed."""
        surrogates, seeds = self._surrogates, self._seeds
        new = self._if_safe(self.unused(self.permitted))
        choices = [(new, seeds)]
        if isinstance(self._strategy, ModelBased) and len(seeds):
            leaders = min(max(len(self._strategy.context.front), 1), len(seeds))
            centre = seeds[[self._rng.integers(leaders)]]
            if (narrow := searched_region(surrogates, new, centre[0], self._rng)) is not new:
                choices.insert(0, (narrow, seeds if narrow.directions is None else centre))
        if surrogates.spec.repeats:
            choices.append((self._if_safe(away_from_cancelled(surrogates, self.permitted)), seeds))
        breadth = max(1.0, self.size / tuning.RUNS_PER_POOL) * (
            2 if isinstance(self._strategy, InitialDesign) else 1
        )
        for region, starts in choices:
            if len((search := Search.start(region, starts, self._rng, breadth)).pool):
                break
        return search

    def _if_safe(self, region: Region) -> Region:
        return region.passing(self.safe) if self.safe else region


def _generator(surrogates: Surrogates) -> np.random.Generator:
    """With a seed, the same for the same runs."""
    seed, runs = surrogates.spec.seed, surrogates.runs
    return np.random.default_rng(None if seed is None else [seed, int((runs.finished | runs.pending).sum())])
