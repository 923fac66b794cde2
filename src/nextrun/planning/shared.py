"""The `per_batch` settings: those under which the rest of the batch is worth most."""

from dataclasses import replace

import numpy as np

from nextrun.acquisition.normal import log_sum
from nextrun.arrays import Floats
from nextrun.planning.strategy import Design, Strategy
from nextrun.search.search import Search

OPTIONS = 6
TRIAL_RUNS = 6


def shared_settings(
    strategy: Strategy, search: Search, n: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Pins for the shared parameters, and good points that have them.

    Each of a few promising values gets a short trial batch, whose scores add up to its worth.
    """
    region = search.region
    shared = np.array([parameter.per_batch for parameter in region.space.spec.parameters])
    options = _options(strategy, search, shared, rng)
    trials = []
    for option in options:
        pins, trial, scores, chosen = np.where(shared, option, np.nan), strategy, [], [option[None]]
        inner = Search.start(replace(region, directions=None).pinned(pins), options, rng, max(0.6, n / 100))
        room = min(n, len(np.unique(region.space.keys(inner.pool))))
        while len(inner.pool) and len(scores) < min(n, TRIAL_RUNS):
            step = trial.step(inner.pool)
            point = inner.best(step.score, rng, step.lazy, step.effort * 0.3)
            scores.append(step.score(point))
            chosen.append(point)
            inner.leave(point, inner.region)
            trial = trial.given(point)
        worth = float(log_sum(np.array(scores))[0]) if scores else -np.inf
        trials.append(
            (room, -len(trials) if isinstance(strategy, Design) else worth, pins, np.concatenate(chosen))
        )
    *_, pins, points = max(trials, key=lambda trial: trial[:2])
    return pins, points


def _options(strategy: Strategy, search: Search, shared: Floats, rng: np.random.Generator) -> Floats:
    """The best point, then the best ones whose shared settings are clearly different."""
    step = strategy.step(search.pool)
    options = [search.best(step.score, rng, effort=step.effort)[0]]
    ranked, axes = search.ranked(), search.region.axes
    apart = np.where(axes.categorical, 1e-9, 0.1)[shared]
    while len(options) < OPTIONS:
        ranked = ranked[
            (np.abs(axes.to_unit(ranked) - axes.to_unit(options[-1]))[:, shared] > apart).any(axis=1)
        ]
        if not len(ranked):
            break
        options.append(ranked[0])
    return np.array(options)
