"""A running plant: it cannot stop, it moves by `max_change` at most, and tomorrow brings another context."""

from collections.abc import Sequence

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.safety import tuning
from nextrun.safety.bounds import Bound
from nextrun.search.regions import within_reach
from nextrun.search.search import Search
from nextrun.space.region import Region
from nextrun.spec import Method, Spec
from nextrun.surrogates import Surrogates
from nextrun.wording import MEASURED_DIGITS, amount, listed, setting_text

MOVES = 64  # that are tried as tomorrow's way back


def is_running(spec: Spec) -> bool:
    return bool(spec.safety_limits) and any(parameter.max_change for parameter in spec.parameters)


def method_for(spec: Spec, method: Method) -> Method:
    """A running plant can only climb from where it is, and the best of its past may be out of reach."""
    if method.acquisition == "auto" and is_running(spec) and len(spec.objectives) == 1:
        return method.model_copy(update={"acquisition": "ucb", "explore": tuning.EXPLORE})
    return method


def runs_ahead(surrogates: Surrogates, size: int) -> int:
    """For how many runs drift must be allowed for. A running plant makes them in turn, and then another."""
    return int(surrogates.runs.pending.sum()) + size + 1 if is_running(surrogates.spec) else 1


class Plant:
    """The present settings are those of the latest run that was not cancelled."""

    def __init__(self, surrogates: Surrogates, bounds: Sequence[Bound]) -> None:
        self._surrogates, self._bounds, self._space = surrogates, bounds, surrogates.space
        self._present = surrogates.points[surrogates.whole.timeline.present]
        self._context = np.array([parameter.context for parameter in surrogates.spec.parameters])
        self._sigmas = surrogates.spec.method.safety_sigmas
        self._largest = np.array([[bound.largest] for bound in bounds])
        self.rooms = self._room_for_tomorrow()

    def held(self, region: Region) -> Floats:
        """The present settings under a region's context, as one row."""
        return np.where(self._context, region.low, self._present)

    def way_back(self, region: Region, rng: np.random.Generator) -> Floats:
        """The safest point of a region, as one row. No row where holding will do, or nothing is safer."""
        held = self.held(region)
        wanted = np.array([bound.reserve + self._sigmas * bound.noise for bound in self._bounds]) + self.rooms

        def spare(points: Floats, sigmas: float = tuning.WAY_BACK_SIGMAS) -> Floats:
            return np.asarray(((self._margins(points, sigmas) - wanted[:, None]) / self._largest).min(axis=0))

        if spare(held, self._sigmas)[0] < 0 and len((search := Search.start(region, held, rng)).pool):
            point = search.best(spare, rng)
            if spare(point)[0] > spare(held)[0]:
                return point
        return held[:0]

    def unsafe(self, point: Floats) -> bool:
        """Whether a reading there is expected past a limit, or within the noise of it."""
        return bool((self._margins(point)[:, 0] < [self._sigmas * b.noise for b in self._bounds]).any())

    def leads_back(self, points: Floats) -> Bools:
        """Which points are safer than the last finished run would be under their context."""
        last = self._surrogates.points[self._surrogates.whole.timeline.order[-1]]
        there, here = (self.least_margin(p) for p in (points, np.where(self._context, points, last)))
        return np.asarray((there > here) & is_running(self._surrogates.spec))

    def verdict(self, held: Floats, certified: bool) -> str:
        """Whether it is safe to hold the present settings."""
        settings = zip(self._space.values(held).items(), self._context, strict=True)
        given = listed(f"{name} = {setting_text(values[0])}" for (name, values), shown in settings if shown)
        where = f" at {given}" if given else ""
        if certified:
            return f"Holding the present settings is safe{where}: {self.outlook(held)}."
        if self.unsafe(held):
            return f"The present settings are no longer safe{where}: {self.outlook(held)}."
        return f"Safe mode cannot show the present settings to be safe{where}: {self.outlook(held)}."

    def outlook(self, point: Floats) -> str:
        """Of the limit that is nearest there."""
        side = self._bounds[int((self._margins(point) / self._largest).argmin())].forecast.side
        expected = amount(self._surrogates.outcome(side.outcome.name, point)[0][0], side.outcome)
        limit = amount(side.limit, side.outcome, MEASURED_DIGITS)
        return f"{side.outcome.name} is expected at {expected}, and its {side.word} is {limit}"

    def least_margin(self, points: Floats) -> Floats:
        """That is expected of any limit, as a share of its largest."""
        return np.asarray((self._margins(points) / self._largest).min(axis=0))

    def _margins(self, points: Floats, sigmas: float = 0) -> Floats:
        """With a row for each bound."""
        x = self._space.features(points)
        return np.array([bound.forecast.margin(x, sigmas) for bound in self._bounds])

    def _room_for_tomorrow(self) -> Floats:
        """For each bound, the margin that the next context may take and the next move cannot win back."""
        surrogates, axes, present = self._surrogates, self._space.axes, self._present
        wandering, recent = (
            self._context & ~axes.categorical,
            surrogates.timeline.order[-tuning.RECENT_RUNS :],
        )
        if not is_running(surrogates.spec) or not wandering.any() or len(recent) < 2:
            return np.zeros(len(self._bounds))
        usual = np.sqrt((np.diff(axes.to_unit(surrogates.points[recent]), axis=0) ** 2).mean(axis=0))
        jumps, here = np.diag(tuning.CONTEXT_SIGMAS * usual)[wandering], self._margins(present)
        tomorrow = (axes.from_unit((axes.to_unit(present) + way * jumps).clip(0, 1)) for way in (1, -1))
        worst = np.minimum(*(self._margins(np.where(jumps > 0, moved, present)) for moved in tomorrow))
        loss = np.linalg.norm(np.maximum(here - worst, 0), axis=1, keepdims=True)
        whole = Region.whole(self._space, np.where(self._context, present[0], np.nan))
        moves = within_reach(whole, present[0]).sample(MOVES, np.random.default_rng(0))
        moved = self._margins(np.concatenate([present, moves]))
        won = moved[:, [((moved - loss) / self._largest).min(axis=0).argmax()]] - here
        return np.asarray(np.maximum(loss - tuning.RECOVERY * np.maximum(won, 0), 0)[:, 0])
