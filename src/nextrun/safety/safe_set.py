"""The settings that safe mode allows, and what it tells the user of those that it does not."""

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.errors import NothingToSuggest
from nextrun.safety import tuning
from nextrun.safety.alarms import Alarms
from nextrun.safety.bounds import Bound
from nextrun.safety.forecast import forecasts
from nextrun.safety.plant import Plant, is_running, runs_ahead
from nextrun.safety.reach import Reach
from nextrun.space.region import Region, Test
from nextrun.surrogates import Surrogates
from nextrun.wording import amount, listed, runs_named, setting_text

BLOCK = 4_000
STOP = "Go further back by your own procedures, and record the readings."


class SafeSet:
    """The safe set, as in SafeOpt (Sui et al., 2015): for each of n points, whether a run may be made there.

    Only finished runs with a reading of every safety limit certify anything.
    """

    def __init__(self, surrogates: Surrogates, size: int = 1) -> None:
        """`size` is that of the batch, which on a running plant takes time."""
        self._surrogates, self._alarms = surrogates, Alarms(surrogates)
        self._read_safe = np.all([side.margins(surrogates) > 0 for side in self._alarms.sides], axis=0)
        self._read_safe &= ~self._alarms.too_good
        if not self._read_safe.any():
            raise self._no_safe_run()
        rows, caution = self._kept_runs(), self._alarms.caution
        anchors = rows[self._read_safe[rows]]
        self._anchors: Floats = surrogates.points[anchors]
        unread = surrogates.points[self._alarms.unread][-tuning.KEPT_RUNS :]
        self._reach = Reach(surrogates.space, self._anchors, unread, caution)
        ahead = forecasts(surrogates, runs_ahead(surrogates, size))
        self.bounds = [Bound(surrogates, f, rows, anchors, self._reach) for f in ahead]
        self.plant = Plant(surrogates, self.bounds)

    def __call__(self, points: Floats) -> Bools:
        return _in_blocks(self._allowed, points)

    def ahead(self, points: Floats) -> Bools:
        """Which points are a few steps away at most."""
        near = self._reach(points, tuning.STEPS_AHEAD * self._reach.radii, tuning.STEPS_AHEAD)
        return np.asarray(near.any(axis=1))

    def hopeful(self, points: Floats) -> Bools:
        """Which of those are expected to be safe."""
        return _in_blocks(self._hopeful, points)

    def way_back(self, region: Region, rng: np.random.Generator) -> Floats:
        """For a running plant with nothing allowed in reach: the safest move near a run that read safe."""

        def known(points: Floats) -> Bools:
            return np.asarray(self._reach(points, self._reach.radii, 1, any_context=True).any(axis=1))

        if not is_running(self._surrogates.spec):
            return self._anchors[:0]
        return self.plant.way_back(region.passing(known), rng)

    def notes(self, region: Region) -> list[str]:
        """What has gone wrong, and which levels of the region are left out."""
        return _warnings(self._surrogates, self._alarms, self.may_stay_pending) + self._untried_levels(region)

    def may_stay_pending(self, points: Floats) -> Bools:
        return self(points) | self.plant.leads_back(points)

    def holding(self, region: Region, points: Floats) -> list[str]:
        """On the present settings: with every refusal, and with suggested points where they will not do."""
        spec, plant = self._surrogates.spec, self.plant
        if not (is_running(spec) or (not len(points) and any(p.context for p in spec.parameters))):
            return []
        held, first = plant.held(region), points[:1]
        verdict = plant.verdict(held, certified=bool(self(held)[0]))
        if not len(first):
            return [
                verdict
                + (
                    f" It knows of no safer move within max_change. {STOP}"
                    if is_running(spec) and plant.unsafe(held)
                    else ""
                )
            ]
        if self(first)[0]:
            way = f"The first run here is the way back: {plant.outlook(first)}."
            return [f"{verdict} {way}"] if plant.unsafe(held) else []
        rest = f"That may not be enough. {STOP}" if plant.unsafe(first) else "Record it, and ask again."
        return [
            f"{verdict} This run is the way back. No setting within max_change is known to be safe, and "
            f"this is the safest: {plant.outlook(first)}. {rest}"
        ]

    def advice(self, region: Region, pending: int) -> str:
        """What would let more of the region be certified."""
        if (odd := self._alarms.too_good).any():
            runs = runs_named(self._surrogates.runs.number[odd])
            return f"The safety reading of {runs} looks too good beside the others. Check it for a mistake."
        if values := self._out_of_reach(region):
            return f"No safe run is close to {values}. Record one that you know to be safe there."
        if pending:
            return "Record the pending runs first: only a safety reading shows that nearby settings are safe."
        for bound in self.bounds:
            outcome, noise = bound.forecast.side.outcome, bound.noise
            if bound.largest < 2 * self._surrogates.spec.method.safety_sigmas * noise:
                return (
                    f"The largest margin of {outcome.name} is {amount(bound.largest, outcome)}, which is "
                    f"little against noise of {amount(noise, outcome, 2)}. Record a run that is further "
                    "inside the limit, or repeat the safe runs."
                )
        return (
            "It moves in short steps from runs that read safe with margin to spare. Record a run that you "
            "know to be safe, elsewhere or further inside the limits, or allow settings nearer the safe runs."
        )

    def _out_of_reach(self, region: Region) -> str:
        """The sides of a region that keep every safe run well outside it, in words."""
        space = self._surrogates.space
        nearest = self._anchors.clip(region.low, region.high)
        nearest = np.where(space.conditions.applies(self._anchors) | region.demanded, nearest, self._anchors)
        outside = np.abs(space.axes.to_unit(self._anchors) - space.axes.to_unit(nearest))
        reach = np.where(self._reach.context, tuning.CONTEXT_REACH, tuning.REACH / tuning.FULL_REACH_RUNS)
        blocking = outside > np.where(space.axes.categorical, 0, reach)
        if not blocking.any(axis=1).all():
            return ""
        i = np.where(space.axes.categorical, outside > 0, outside).sum(axis=1).argmin()
        settings = zip(space.values(nearest[[i]]).items(), blocking[i], strict=True)
        return listed(f"{name} = {setting_text(values[0])}" for (name, values), far in settings if far)

    def _allowed(self, points: Floats) -> Bools:
        near, x = self._reach(points, self._reach.radii, 1), self._surrogates.space.features(points)
        passing = np.asarray(near.any(axis=1))
        for bound, room in zip(self.bounds, self.plant.rooms, strict=True):
            near[passing] &= bound.short_steps(x[passing])
            passing &= near.any(axis=1)
            passing[passing] = bound.holds(x[passing], room)
        return passing

    def _hopeful(self, points: Floats) -> Bools:
        passing = self.ahead(points)
        for bound in self.bounds:
            passing[passing] = bound.hopeful(self._surrogates.space.features(points[passing]))
        return passing

    def _kept_runs(self) -> Ints:
        """The best and the latest runs that read safe, and the latest of the others."""
        surrogates = self._surrogates
        safe = surrogates.timeline.in_order(self._read_safe)
        best = safe[np.argsort(surrogates.rank[safe], kind="stable")[: tuning.KEPT_RUNS]]
        counted = surrogates.runs.finished & ~self._alarms.too_good
        others = surrogates.timeline.in_order(counted & ~self._read_safe)
        return np.unique(np.concatenate([best, safe[-tuning.KEPT_RUNS :], others[-tuning.KEPT_RUNS :]]))

    def _untried_levels(self, region: Region) -> list[str]:
        untried = []
        for j, parameter in enumerate(self._surrogates.spec.parameters):
            if parameter.categorical and region.free[j]:
                tried = set(self._anchors[:, j].tolist())
                if levels := [level for i, level in enumerate(parameter.values or ()) if i not in tried]:
                    untried.append(f"{parameter.name} {listed(levels)}")
        if not untried:
            return []
        return [
            f"Safe mode leaves out levels that no safe run has had: {'; '.join(untried)}. "
            "To bring one in, run it at settings that you know to be safe, and record the readings."
        ]

    def _no_safe_run(self) -> NothingToSuggest:
        names = listed(outcome.name for outcome in self._surrogates.spec.safety_limits)
        reason = (
            "Safe mode starts from a run that reads safe, and there is none. Run settings that you know to "
            f"be safe, and record them with {names} measured and inside the limits. "
            "About five such runs, a little apart, make a good start."
        )
        if is_running(self._surrogates.spec) and self._surrogates.runs.finished.any():
            reason += " Until then, it cannot show the present settings to be safe."
        return NothingToSuggest("\n".join([*_warnings(self._surrogates, self._alarms, _nowhere), reason]))


def safety_test(surrogates: Surrogates) -> Test:
    """Where a run would be allowed: everywhere with no safety limit, and nowhere with no safe run."""
    if not surrogates.spec.safety_limits:
        return lambda points: ~_nowhere(points)
    try:
        return SafeSet(surrogates)
    except NothingToSuggest:
        return _nowhere


def safety_warnings(surrogates: Surrogates) -> list[str]:
    """A few sentences for each thing that has gone wrong with a safety limit."""
    if not surrogates.spec.safety_limits:
        return []

    def may_stay_pending(points: Floats) -> Bools:
        try:
            return SafeSet(surrogates).may_stay_pending(points)
        except NothingToSuggest:
            return _nowhere(points)

    return _warnings(surrogates, Alarms(surrogates), may_stay_pending)


def _warnings(surrogates: Surrogates, alarms: Alarms, allowed: Test) -> list[str]:
    sentences, pending = alarms.sentences(), np.flatnonzero(surrogates.runs.pending)
    if sentences and len(pending) and len(uncertified := pending[~allowed(surrogates.points[pending])]):
        sentences.append(
            f"Safe mode no longer finds pending {runs_named(surrogates.runs.number[uncertified])} safe. "
            "Cancel what has not been started."
        )
    return sentences


def _nowhere(points: Floats) -> Bools:
    return np.zeros(len(points), dtype=bool)


def _in_blocks(test: Test, points: Floats) -> Bools:
    return np.concatenate([test(block) for block in np.array_split(points, 1 + len(points) // BLOCK)])
