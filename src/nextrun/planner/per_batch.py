"""Split-plot batches: the hard-to-change (`per_batch`) settings under which a whole batch is worth most."""

from dataclasses import dataclass, replace

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats
from nextrun.models.normal import log_sum
from nextrun.planner.strategy import InitialDesign, Strategy
from nextrun.search.search import Search


@dataclass(frozen=True, eq=False)
class Trial:
    room: int  # how many runs of the batch these shared settings have settings for
    worth: float
    points: Floats


def shared_settings(
    strategy: Strategy, search: Search, n: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Pins for the shared parameters, and good points that have them.

    Each of a few promising values gets a short trial batch, whose scores add up to its worth.
    """
    shared = np.array([parameter.per_batch for parameter in search.region.space.spec.parameters])
    roomy = _roomiest(search, shared, n) if search.listed else search
    options = _options(strategy, roomy, shared, rng)
    trials = [
        _trial(strategy, _sharing(search, option, shared, n, rng), option, n, rng) for option in options
    ]
    best = max(trials, key=lambda trial: (trial.room, trial.worth))
    return np.where(shared, best.points[0], np.nan), best.points


def _roomiest(search: Search, shared: Bools, n: int) -> Search:
    """A search of the listed points whose shared settings can fill the batch, or come closest."""
    keys = search.region.space.keys(np.where(shared, search.pool, 1.0))
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return Search(search.region, search.pool[sizes[group] >= min(n, sizes.max())], listed=True)


def _options(strategy: Strategy, search: Search, shared: Bools, rng: np.random.Generator) -> list[Floats]:
    """The best point, then the best ones whose shared settings are clearly different."""
    step = strategy.step(search.pool)
    options = [search.best(step.score, rng, effort=step.effort)[0]]
    ranked, axes = search.ranked(), search.region.axes
    apart = np.where(
        axes.categorical,
        0,
        tuning.SHARED_APART * (axes.to_unit(search.region.high) - axes.to_unit(search.region.low)),
    )
    while len(options) < tuning.SHARED_OPTIONS:
        ranked = ranked[
            ((np.abs(axes.to_unit(ranked) - axes.to_unit(options[-1])) > apart) & shared).any(axis=1)
        ]
        if not len(ranked):
            break
        options.append(ranked[0])
    return options


def _sharing(search: Search, option: Floats, shared: Bools, n: int, rng: np.random.Generator) -> Search:
    """A small search of the points that have the option's shared settings."""
    region = replace(search.region, directions=None).pinned(np.where(shared, option, np.nan))
    if not search.listed:
        return Search.start(region, option[None], rng, max(0.6, n / 100))
    others = rng.permutation(search.pool[(search.pool == option)[:, shared].all(axis=1)])
    return Search(region, np.concatenate([option[None], others[: max(n, tuning.TRIAL_POOL)]]), listed=True)


def _trial(strategy: Strategy, search: Search, option: Floats, n: int, rng: np.random.Generator) -> Trial:
    room = min(n, len(np.unique(search.region.space.keys(search.pool))))
    if (
        isinstance(strategy, InitialDesign) or not room
    ):  # a design's scores do not add up: its first choice stands
        return Trial(room, 0.0, option[None])
    scores: list[Floats] = []
    points: list[Floats] = []
    while len(search.pool) and len(points) < min(n, tuning.TRIAL_RUNS):
        step = strategy.step(search.pool)
        point = search.best(step.score, rng, step.lazy, step.effort * tuning.TRIAL_EFFORT)
        scores.append(step.score(point))
        points.append(point)
        search.leave(point, search.region)
        strategy = strategy.fantasize(point)
    return Trial(room, float(log_sum(np.array(scores))[0]), np.concatenate(points))
