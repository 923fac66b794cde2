"""Cheap and costly runs (multi-fidelity): at which level the next batch is made.

Each cheap level first gets a short campaign of its own. After that the planner proposes final runs, and
makes them at a cheap level instead where that would settle more of their uncertainty for the cost.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.models.transfer import tuning
from nextrun.models.transfer.multi_task import SourceModel
from nextrun.planner.repeats import wanted_repeats
from nextrun.planner.warm_start import promise_odds
from nextrun.search.regions import formula_limits, other_than, permitted_region
from nextrun.space.region import Test
from nextrun.space.space import Fixed
from nextrun.spec.head_starts import Fidelity
from nextrun.surrogates import Surrogates
from nextrun.transfer.levels import level_of


@dataclass(frozen=True, eq=False)
class Levelled:
    """How to plan a batch: with these models and fixed features, among the points that pass a test."""

    surrogates: Surrogates
    fixed_features: Floats
    test: Test | None = None


Planner = Callable[[Levelled], Floats]
Option = tuple[Levelled, float]  # with the level at which its runs are made


def choose_level(whole: Surrogates, fixed: Fixed, n: int, planner: Planner) -> tuple[Levelled, Floats]:
    """How the batch was planned, and its points. `planner` may be asked twice, so it should remember."""
    fixed_features, fidelity = whole.space.fixed_features(fixed, need_context=True), whole.spec.fidelity
    if fidelity is None or fidelity.name in (fixed or {}):
        return (chosen := _at(whole, fixed_features)), planner(chosen)
    final = _at(whole, _moved(fidelity, fixed_features, fidelity.final))
    for option, level in _cheap_options(whole, fidelity, final, n, planner):
        if len(points := planner(option)) == n:
            return option, _moved(fidelity, points, level)
    return final, planner(final)


def _at(whole: Surrogates, fixed_features: Floats) -> Levelled:
    return Levelled(whole.at_level(level_of(whole.spec, fixed_features)), fixed_features)


def _moved(fidelity: Fidelity, points: Floats, level: float) -> Floats:
    return np.where(np.arange(points.shape[-1]) == fidelity.column, level, points)


def _cheap_options(
    whole: Surrogates, fidelity: Fidelity, final: Levelled, n: int, planner: Planner
) -> list[Option]:
    """The best first; none where a final batch is due."""
    shares = fidelity.costs / fidelity.final_cost
    cheap = [(float(fidelity.levels[i]), float(shares[i])) for i in np.argsort(shares) if shares[i] < 1]
    made = whole.points[whole.runs.finished | whole.runs.pending, fidelity.column]
    finals = np.flatnonzero(fidelity.is_final(made))
    most = tuning.RUNS_PER_PARAMETER * len(whole.spec.parameters)

    def own_campaign(level: float) -> Option:
        return _at(whole, _moved(fidelity, final.fixed_features, level)), level

    warm_start = [
        own_campaign(level)
        for level, share in cheap
        if (made == level).sum() + n / 2
        < min(max(tuning.WARM_START_COST / len(cheap) / share, tuning.FEWEST_READINGS + 1, n), max(most, n))
        and share <= 0.5
    ]
    if warm_start or not len(finals):
        return warm_start
    since = made[finals[-1] + 1 :]
    spent = fidelity.cost(since).sum() / fidelity.final_cost
    if spent >= tuning.BETWEEN_COST * n - 1e-9 or len(since) >= max(most, n):
        return []
    if wanted_repeats(final.surrogates, permitted_region(final.surrogates, final.fixed_features), n):
        return []  # at another level, it would settle nothing
    if final.surrogates.runs.done.sum() < tuning.STARTING_RUNS:
        borne_out = promise_odds(final.surrogates) > tuning.PROMISE_ODDS
        return [own_campaign(level) for level, share in cheap[:1] if share <= 0.5 and borne_out]

    points = planner(final)
    worth = {level: _settled(final, points, level) / share for level, share in cheap}
    levels = sorted((level for level in worth if worth[level] > tuning.CHEAP_WORTH), key=lambda k: -worth[k])
    return [(_screening(whole, fidelity, final, points, level), level) for level in levels]


def _settled(final: Levelled, points: Floats, level: float) -> float:
    """The share of the final outcomes' variance at these points that runs at a cheap level would remove."""
    surrogates, fidelity, shares = final.surrogates, final.surrogates.spec.fidelity, []
    if not (fidelity and surrogates.focus and len(points)):
        return 0.0
    x, name = surrogates.space.features(points), surrogates.focus.name_of(_moved(fidelity, points[0], level))
    for outcome in surrogates.spec.modelled:
        shares.append(0.0)
        if (model := surrogates.model(outcome.name)) is None or not model.head_starts:
            continue
        (offer, *_), (start, weight) = (
            surrogates.head_starts.offers[outcome.name],
            next(iter(model.head_starts.items())),
        )
        names = [source.name for source, _ in offer.sources]
        if isinstance(start, SourceModel) and name in names and model.head_start_odds > 0:
            removed = weight**2 * start.settled(x, names.index(name))
            shares[-1] = float(np.mean(np.minimum(removed / model.surrogate.predict(x)[1] ** 2, 1)))
    return float(np.mean(shares))


def _screening(
    whole: Surrogates, fidelity: Fidelity, final: Levelled, points: Floats, level: float
) -> Levelled:
    """The final level's proposals, to be made at a cheap one. Runs under way there hold them off."""
    runs, space = whole.runs, whole.space
    there = whole.points[:, fidelity.column] == level
    taken = there & (runs.pending | runs.just_cancelled | runs.finished & (not whole.spec.repeats))
    new, limits = other_than(space, whole.points[taken]), list(formula_limits(whole.spec))

    def test(points: Floats) -> Bools:
        cheap = _moved(fidelity, points, level)
        return np.asarray(
            np.all([new(cheap), space.obeys_rules(cheap), *(r.holds(cheap) for r in limits)], axis=0)
        )

    if (waiting := there & runs.pending).any():
        column = runs.settings[fidelity.name].copy()
        column[waiting] = space.values(np.nan_to_num(final.fixed_features)[None])[fidelity.name][0]
        final = _at(
            Surrogates(whole.spec, replace(runs, settings=runs.settings | {fidelity.name: column})),
            final.fixed_features,
        )
    elif test(points).all():
        return final
    return replace(final, test=test)
