"""Moments from generated campaigns, each with some points that could have been run and their true worth.

A point's worth is the fall in log regret that it brings at once, and with the few runs after it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from benchmarks.training.campaigns import campaign
from benchmarks.training.generator import generate, sometimes_noisy
from benchmarks.training.problem import Problem
from nextrun.acquisition import AcquisitionContext
from nextrun.acquisition.learned_ei import without_caution
from nextrun.planner.batch import Batch
from nextrun.runs import Runs
from nextrun.search.regions import permitted_region
from nextrun.spec import Spec
from nextrun.surrogates import Surrogates

MOMENTS = 28  # of one campaign, on average
LEADING, NEARBY, CHOICES, FOLLOWERS = 4, 12, 48, 130
LOOKAHEAD = 5  # runs
SMALLEST_REGRET = 0.004


class Example(NamedTuple):
    points: np.ndarray
    campaign: np.ndarray
    plain: np.ndarray
    now: np.ndarray  # the fall in log regret from each point itself
    soon: np.ndarray  # its mean over that run and the next few


def examples(seed: int, index: int) -> list[Example]:
    """From one campaign, played by the planner as it stands."""
    rng, found = np.random.default_rng([index, seed]), []
    problem = sometimes_noisy(generate(index), rng)

    class Watched(Batch):
        def _choose(self) -> np.ndarray:
            point, strategy, search = super()._choose(), self._strategy, self._search
            corrected = getattr(strategy, "meta_features", None) and len(search.pool) > CHOICES + FOLLOWERS
            if corrected and rng.random() < MOMENTS / problem.budget:
                regret = _regrets(problem, np.vstack([self._surrogates.points, self.points])).min()
                if regret > SMALLEST_REGRET / 4:
                    found.append(self._example(point, regret))
            return point

        def _example(self, chosen: np.ndarray, regret: float) -> Example:
            strategy, points = self._strategy, self._choices(chosen)
            context, planned, choices = strategy.context, strategy.planned_x, points[:CHOICES]
            forecast = context.forecast(choices)
            plain = without_caution(
                forecast, replace(strategy, meta_features=None).step(points).score(choices)
            )
            regrets = np.minimum(_regrets(problem, points), regret)
            falls = np.log((regret + SMALLEST_REGRET) / (regrets + SMALLEST_REGRET))
            paths = _paths(context, points, _latent_truth(problem, self._surrogates, points))
            return Example(
                strategy.meta_features.of_points(context, choices, forecast, plain, planned),
                strategy.meta_features.of_campaign(context, len(planned)),
                plain - plain.max(),
                falls[:CHOICES],
                np.maximum.accumulate(falls[paths]).mean(axis=0),
            )

        def _choices(self, chosen: np.ndarray) -> np.ndarray:
            """The best points, some around the chosen one, then others with a lean to good scores."""
            search, ranked = self._search, self._search.ranked()
            places = np.arange(LEADING, len(ranked))
            others = ranked[rng.choice(places, len(places), replace=False, p=1 / places / (1 / places).sum())]
            steps = search.region.moves(0.25 * 0.04 ** rng.random(NEARBY), rng)
            near = ranked[:0] if search.listed else search.region.near(chosen.repeat(NEARBY, 0), steps, rng)
            return np.vstack([ranked[:LEADING], near, others])[: CHOICES + FOLLOWERS]

    def planner(spec: Spec, runs: Runs, count: int) -> dict:
        surrogates = Surrogates(spec, runs)
        fixed_features = surrogates.space.fixed_features(None, need_context=True)
        batch = Watched(
            surrogates, permitted_region(surrogates, fixed_features, 0), None, fixed_features, count
        )
        batch.fill(None)
        return surrogates.space.settings(batch.points)

    if len(problem.scale["reference"]) == 1:
        campaign(problem, seed, planner)
    return found


def _regrets(problem: Problem, points: np.ndarray) -> np.ndarray:
    gains = problem.scale["reference"][0] - problem.costs(problem.truth(points))[:, 0]
    return (1 - np.nan_to_num(gains) / problem.scale["gain"]).clip(0, 1)


def _latent_truth(problem: Problem, surrogates: Surrogates, points: np.ndarray) -> np.ndarray:
    columns = zip(problem.outcomes, problem.truth(points).T, strict=True)
    return np.array([surrogates.model(outcome.name).scale.to_latent(values) for outcome, values in columns])


def _paths(context: AcquisitionContext, points: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A column for each choice: its index, then those that plain improvement would run after it.

    The kernels are held, so a result updates the arrays (quantity, choice, point) by one outer product.
    """
    quantities, forecast, each = context.quantities, context.forecast(points), np.arange(CHOICES)
    noise, low, high = np.array([[q.surrogate.noise + 1e-4, q.low, q.high] for q in quantities], "f4").T[
        ..., None
    ]
    covariance = np.array(
        [q.surrogate.covariance(forecast.x, forecast.x) for q in quantities],
        "f4",
    )
    mean = np.repeat(forecast.mean[:, None].astype("f4"), CHOICES, axis=1)
    variance = np.repeat(covariance.diagonal(axis1=1, axis2=2)[:, None], CHOICES, axis=1)
    sign, best, path, updates = quantities[0].sign, np.full(CHOICES, context.front[0, 0], "f4"), [each], []
    while len(path) < LOOKAHEAD:
        run = path[-1]
        size = np.sqrt(np.maximum(variance[:, each, run], 0) + noise)
        update = (covariance[:, run] - sum(u[:, each, run, None] * u for u in updates)) / size[..., None]
        updates.append(update)
        mean += update * np.nan_to_num((truth[:, run] - mean[:, each, run]) / size)[..., None]
        variance -= update**2
        met = ((low <= truth[:, run]) & (truth[:, run] <= high)).all(axis=0)
        best = np.where(met, np.minimum(best, sign * mean[0, each, run]), best)
        sd = np.sqrt(np.maximum(variance, 1e-8))
        margins = np.minimum(mean[1:] - low[1:, None], high[1:, None] - mean[1:]) / sd[1:]
        scores = _rough_log_h(((best[:, None] - sign * mean[0]) / sd[0]).clip(-1e9, 1e9)) + np.log(sd[0])
        scores += log_ndtr(margins).sum(axis=0) + forecast.log_success
        scores[each, path] = -np.inf
        path.append(scores.argmax(axis=1))
    return np.array(path)


def _rough_log_h(z: np.ndarray) -> np.ndarray:
    """Near enough to rank points by, in a tenth of the time."""
    return np.log(np.maximum(z, 0) + 0.4 / (1 + 1.2 * np.abs(z) + 0.6 * z * z)) - 0.5 * np.minimum(z, 0) ** 2
