"""A Markov chain over which terms are real and over the variances, with all coefficients integrated out.

Terms are drawn by Gibbs sampling, and the rest by Metropolis steps. A factor is *active* if any of its terms
is real. Becoming active has a price, so interactions are looked for mostly among factors that matter.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from nextrun.arrays import Floats, Ints
from nextrun.models.averaging import tuning
from nextrun.models.averaging.terms import Terms, whole_plots
from nextrun.models.hyperparameters import Normal
from nextrun.models.likelihoods import SMALLEST_NOISE
from nextrun.models.linalg import add_to_diagonal, cholesky, inverse_cholesky
from nextrun.models.observations import Observations
from nextrun.models.settings_kernel import Layout, SettingsKernel

LEVEL_VARIANCE = 4.0  # of the constant term
NOISE, REMAINDER, WHOLE_PLOT = range(3)
CENTRES, SPREADS = np.array([tuning.NOISE, tuning.REMAINDER, tuning.WHOLE_PLOT]).T
LENGTHSCALE_STEPS = 3  # in each sweep
FURTHEST = 5.0  # standard deviations of the prior


@dataclass(frozen=True, eq=False)
class ChainInputs:
    """What a chain holds constant."""

    layout: Layout
    observations: Observations
    terms: Terms
    lengthscales: Normal  # the prior of their logarithms
    shared_errors: Floats  # the covariance from established shifts, drift and batch effects
    unseen: float  # the factor on prior variances, where the runs span only part of the ranges

    @cached_property
    def columns(self) -> Floats:
        return self.terms(self.observations.x)

    @cached_property
    def centres(self) -> Floats:
        """The prior means of the log variances: of the noise, the Matérn process and a whole plot."""
        return np.asarray(CENTRES - self.screen_discount * (np.arange(len(CENTRES)) == REMAINDER))

    @cached_property
    def screen_discount(self) -> float:
        """The log odds against a free shape or a warp, where there are few runs for so many factors."""
        runs = len(self.observations) / math.comb(len(self.layout.levels) + 2, 2)
        return float(np.interp(runs, tuning.SCREEN_RUNS, (tuning.SCREEN_DISCOUNT, 0)))

    @cached_property
    def slight(self) -> Floats:
        """The covariance of the runs from the small coefficient that every term has, over the noise."""
        return np.asarray(self.columns * self.terms.slight @ self.columns.T)

    @cached_property
    def same_plot(self) -> Floats:
        """1 for two runs of one batch with the same `per_batch` settings, in a campaign that has any."""
        plots = whole_plots(self.layout, self.observations.x, self.observations.blocks[:, 0])
        return np.asarray(np.equal.outer(plots, plots) * float(bool(self.layout.per_batch)))

    @cached_property
    def known_errors(self) -> Floats:
        return add_to_diagonal(self.shared_errors.copy(), self.observations.known_sd**2 + SMALLEST_NOISE)

    @cached_property
    def usual_noise(self) -> float:
        """What is known of the variance of a reading."""
        return float(np.median(self.observations.exact * self.observations.known_sd**2))


class ChainState(NamedTuple):
    """One step of a chain, as the covariances of a Gaussian process."""

    coefficients: Floats  # the variance of each
    remainder: Floats  # among the runs
    errors: Floats
    precision: Floats  # of the readings
    remainder_variance: float
    lengthscales: Floats
    noise: float  # of a new reading, in a new batch


class Chain:
    """Stochastic search variable selection (George and McCulloch 1993) for readings y. It starts empty."""

    def __init__(
        self, problem: ChainInputs, y: Floats, lengthscales: Floats, rng: np.random.Generator
    ) -> None:
        self.y, self._problem, self._rng = y, problem, rng
        self._variances = np.append(0, problem.unseen * np.square(tuning.SIZES))
        self._size = np.zeros(problem.columns.shape[1], dtype=int)  # of each term; 0 where it is slight
        self._logs = np.array([-2.0, -2.0, CENTRES[WHOLE_PLOT]])
        self._lengths = np.log(lengthscales)
        self._whitening = np.linalg.inv(np.atleast_2d(problem.lengthscales.spread))
        self._shape = self._correlations(self._lengths)
        self._trend = np.full_like(self._shape, LEVEL_VARIANCE)
        self._pair_share = tuning.PAIRS_PRIOR[0] / sum(tuning.PAIRS_PRIOR)

    def sweep(self) -> ChainState:
        """Draws every variance and every term once, and gives the new state."""
        self._draw_variances()
        errors, amplitude = self._errors(self._logs), self._amplitude(self._logs)
        root = inverse_cholesky(self._covariance(self._logs, self._shape))
        precision = self._draw_terms(root.T @ root)
        problem, noise = self._problem, math.exp(self._logs[NOISE])
        new = noise * float(np.median(problem.observations.learnt_share)) + problem.usual_noise
        return ChainState(
            self._variances[self._size] + noise * problem.terms.slight,
            amplitude * self._shape,
            errors,
            precision,
            amplitude,
            np.exp(self._lengths),
            new + self._whole_plot(self._logs),
        )

    def _amplitude(self, logs: Floats) -> float:
        return self._problem.unseen * math.exp(logs[REMAINDER])

    def _whole_plot(self, logs: Floats) -> float:
        problem = self._problem
        noise = math.exp(logs[NOISE]) + problem.usual_noise
        return noise * math.exp(logs[WHOLE_PLOT]) if problem.layout.per_batch else 0.0

    def _errors(self, logs: Floats) -> Floats:
        problem = self._problem
        errors = problem.known_errors + self._whole_plot(logs) * problem.same_plot
        return add_to_diagonal(errors, math.exp(logs[NOISE]) * problem.observations.learnt_share)

    def _covariance(self, logs: Floats, shape: Floats) -> Floats:
        covariance = self._errors(logs)
        covariance += self._trend
        covariance += math.exp(logs[NOISE]) * self._problem.slight
        covariance += self._amplitude(logs) * shape
        return covariance

    def _correlations(self, lengths: Floats) -> Floats:
        kernel = SettingsKernel(self._problem.layout, np.exp(lengths))
        embedded = kernel.embed(self._problem.observations.x)
        return kernel.between(embedded, embedded)

    def _log_probability(self, logs: Floats, lengths: Floats, shape: Floats) -> float:
        scores = (logs - self._problem.centres) / SPREADS
        if np.abs(scores).max() > FURTHEST:
            return -math.inf
        apart = self._whitening @ (lengths - self._problem.lengthscales.centre)
        factor = cholesky(self._covariance(logs, shape))
        white = lapack.dtrtrs(factor, self.y, lower=True)[0]
        return float(-(white @ white + scores @ scores + apart @ apart) / 2 - np.log(factor.diagonal()).sum())

    def _draw_variances(self) -> None:
        rng, count = self._rng, len(self._lengths)
        current = self._log_probability(self._logs, self._lengths, self._shape)
        unit, none = np.eye(3), np.zeros(count)
        moves = [(unit[NOISE], none), (2 * unit[REMAINDER], none), (unit[REMAINDER], none + 0.35)]
        moves += [(0 * unit[0], np.arange(count) == j) for j in rng.integers(count, size=LENGTHSCALE_STEPS)]
        moves += [(1.5 * unit[WHOLE_PLOT], none)] * bool(self._problem.layout.per_batch)
        steps = rng.standard_normal(len(moves)) * rng.choice([0.4, 1.2], len(moves))
        for (of_logs, of_lengths), step in zip(moves, steps, strict=True):
            logs, lengths = self._logs + step * of_logs, self._lengths + step * of_lengths
            shape = self._shape if of_lengths is none else self._correlations(lengths)
            if (proposed := self._log_probability(logs, lengths, shape)) - current > -rng.exponential():
                current, self._logs, self._lengths, self._shape = proposed, logs, lengths, shape

    def _draw_terms(self, precision: Floats) -> Floats:
        """A Gibbs sweep over the terms' sizes. It updates the readings' precision in place, and returns it.

        Few terms change, so all are drawn at once, and those after each one that changes are drawn again.
        """
        columns, size = self._problem.columns, self._size
        projected = precision @ columns
        information, pull = np.vecdot(columns.T, projected.T), self.y @ projected
        luck = self._rng.gumbel(size=(len(size), len(self._variances)))  # the largest sum is then a draw
        start, odds = 0, self._log_prior_odds()
        while start < len(size):
            change = self._variances - self._variances[size[start:], None]
            grown = np.maximum(1 + change * information[start:, None], 1e-12)
            gain = (change * pull[start:, None] ** 2 / grown - np.log(grown)) / 2 + luck[start:]
            gain[:, 1:] += odds[start:]
            drawn = gain.argmax(axis=1)
            if not len(changed := np.flatnonzero(drawn != size[start:])):
                break
            first = changed[0]
            term, weight = start + first, change[first, drawn[first]] / grown[first, drawn[first]]
            direction = precision @ columns[:, term]
            overlap = direction @ columns
            precision -= weight * direction[:, None] * direction
            information -= weight * overlap**2
            pull -= weight * pull[term] * overlap
            resized = size[term] and drawn[first]
            size[term], start = drawn[first], term + 1
            odds = odds if resized else self._log_prior_odds()
        real = columns[:, size > 0]
        self._trend = LEVEL_VARIANCE + real * self._variances[size[size > 0]] @ real.T
        self._draw_pair_share()
        return precision

    def _counts(self) -> Ints:
        """For each factor, how many real terms it is in."""
        first, second = self._problem.terms.factors[:, self._size > 0]
        return np.bincount(np.append(first, second[first != second]), minlength=len(self._lengths))

    def _log_prior_odds(self) -> Floats:
        """That a term has each size and is not slight, given all the other terms, as terms × sizes."""
        terms, counts = self._problem.terms, self._counts()
        (first, second), real = terms.factors, self._size > 0
        is_pair = first != second
        alone = (counts[first] == real) + 1 * (is_pair & (counts[second] == real))
        others = np.count_nonzero(counts) - alone * real
        prices, share = (
            self._activation + np.arange(len(counts) + 1) * math.log1p(-self._pair_share),
            self._pair_share,
        )
        total = np.append(0, prices.cumsum())
        odds = total[others + alone] - total[others] + is_pair * math.log(share / (1 - share))
        return np.asarray(terms.log_odds + odds[:, None])

    @cached_property
    def _activation(self) -> Floats:
        """The log odds of one more active factor, by how many there are, over the ways to be active."""
        (some, rest), active = tuning.ACTIVE_PRIOR, np.arange(len(self._lengths) + 1)
        ways = math.prod(1 + tuning.ODDS[kind] for kind in ("linear", "square", "cube")) - 1
        return np.asarray(np.log((active + some) / (active[::-1] - 1 + rest) / ways))

    def _draw_pair_share(self) -> None:
        first, second = self._problem.terms.factors[:, self._size > 0]
        active, real = (
            np.count_nonzero(self._counts()),
            len({(a, b) for a, b in zip(first, second, strict=True) if a != b}),
        )
        some, rest = tuning.PAIRS_PRIOR
        self._pair_share = float(self._rng.beta(some + real, rest + active * (active - 1) // 2 - real))
