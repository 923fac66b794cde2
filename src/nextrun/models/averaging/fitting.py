"""From the likeliest account of the readings to the averaged posterior."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.averaging import tuning
from nextrun.models.averaging.chain import LEVEL_VARIANCE, Chain, ChainInputs, ChainState
from nextrun.models.averaging.surrogate import AveragedSurrogate
from nextrun.models.averaging.terms import Terms
from nextrun.models.candidate_model import CandidateModel
from nextrun.models.linalg import add_to_diagonal, cholesky, inverse_cholesky
from nextrun.models.observations import Observations
from nextrun.models.prior import coverage
from nextrun.models.scaling import Logarithm, Scale, Warp
from nextrun.models.settings_kernel import SettingsKernel

NUGGET = 1e-4  # of the Matérn process, so that runs close together can take any draw of it

Averaged = tuple[CandidateModel, Observations, AveragedSurrogate]


def averaged(candidate: CandidateModel, latent: Observations) -> Averaged | None:
    """The candidate, its readings and the averaged model of them, all with a warp that may be chosen anew.

    `latent` holds the readings that the candidate keeps, on its scale.
    None where the Gaussian process is the better model: with a head start, or with very few or many readings.
    """
    request = candidate.request
    if candidate.fit.kernel is not candidate.kernel or not np.ptp(latent.y):
        return None
    if not tuning.FEWEST_RUNS <= len(latent) <= tuning.MOST_RUNS:
        return None
    key = request, candidate.outliers.tobytes(), candidate.effects
    return _averaged(_CacheKey(key, candidate, latent))


@dataclass(frozen=True)
class _CacheKey:
    key: Hashable
    candidate: CandidateModel = field(compare=False)
    latent: Observations = field(compare=False)


@lru_cache(maxsize=16)  # pending runs change the campaign, and not its readings
def _averaged(key: _CacheKey) -> Averaged:
    candidate, latent = key.candidate, key.latent
    request, rng = candidate.request, np.random.default_rng(0)
    problem = ChainInputs(
        request.layout,
        latent,
        Terms.of(request.layout),
        request.prior.of(request.layout, None, False)["lengthscales"],
        candidate.fit.likelihood.shared(latent, latent) + np.zeros((len(latent), len(latent))),
        1 / coverage(request.layout, latent.x),
    )
    effort = min(1.0, tuning.FULL_EFFORT_RUNS / len(latent))
    sweeps, scale = max(round(effort * tuning.SWEEPS), 2 * tuning.WARM_UP), candidate.scale
    if scale.warp and not request.log and latent.exact.all() and not candidate.effects:
        scale = _likeliest_scale(candidate, problem, 3 * tuning.WARM_UP, rng)
        problem = replace(problem, observations=scale.observed(request.observations[~candidate.outliers]))
    chains = (
        Chain(problem, problem.observations.y, candidate.kernel.lengthscales, rng)
        for _ in range(tuning.CHAINS)
    )
    states = (state for chain in chains for state in islice(iter(chain.sweep, None), tuning.WARM_UP, sweeps))
    surrogate = _pooled(problem, states, tuning.CHAINS * (sweeps - tuning.WARM_UP), rng)
    return replace(candidate, scale=scale), problem.observations, surrogate


def _likeliest_scale(
    candidate: CandidateModel, problem: ChainInputs, sweeps: int, rng: np.random.Generator
) -> Scale:
    """The scale that a chain over warps and terms visits most. No warp is favoured beforehand."""
    y, plain = candidate.request.observations.y[~candidate.outliers], replace(candidate.scale, warp=None)
    standard = plain.standardized(y)
    warps = (Warp(float(standard.min()), float(np.ptp(standard)), skew) for skew in tuning.SKEWS)
    scales = [plain, *(replace(plain, warp=warp.standardizing(standard)) for warp in warps)]
    scales += [candidate.scale] * isinstance(candidate.scale.warp, Logarithm)
    latents = np.array([scale.to_latent(y) for scale in scales])
    before = np.array([np.log(scale.slope(y)).sum() for scale in scales])
    before[0] += (
        math.log(tuning.UNWARPED / (1 - tuning.UNWARPED) * (len(scales) - 1)) + problem.screen_discount
    )
    chain, visits = Chain(problem, latents[0], candidate.kernel.lengthscales, rng), np.zeros(len(scales))
    for sweep in range(sweeps):
        odds = before - np.vecdot(latents @ chain.sweep().precision, latents) / 2
        chain.y = latents[(odds + rng.gumbel(size=len(odds))).argmax()]
        visits += (sweep >= tuning.WARM_UP) * np.exp(odds - np.logaddexp.reduce(odds))
    return scales[int(visits.argmax())]


def _pooled(
    problem: ChainInputs, states: Iterator[ChainState], count: int, rng: np.random.Generator
) -> AveragedSurrogate:
    x, y = problem.observations.x, problem.observations.y
    columns = np.column_stack([np.ones(len(x)), problem.columns])
    means, draws, left_out, sizes, inverse_lengths, noises = [], [], [], [], [], []
    for state in states:
        mean, drawn = _weights(columns, y, state, math.ceil(tuning.DRAWS / count), rng)
        means.append(mean)
        draws.append(drawn)
        left_out.append((state.precision @ y, state.precision.diagonal().clip(1e-12)))
        sizes.append(state.remainder_variance)
        inverse_lengths.append(1 / state.lengthscales)
        noises.append(state.noise)
    lengthscales = 1 / np.average(inverse_lengths, axis=0, weights=sizes)
    kernel = SettingsKernel(problem.layout, lengthscales, float(np.mean(sizes)))
    root = inverse_cholesky(add_to_diagonal(kernel(x, x), NUGGET * kernel.matern))
    weights = np.column_stack([np.mean(means, axis=0), *draws])
    weights[-len(x) :] = root @ weights[-len(x) :]
    return AveragedSurrogate(
        problem.terms,
        kernel,
        x,
        root,
        weights[:, 0],
        weights[:, 1:] - weights[:, 1:].mean(axis=1, keepdims=True),
        float(np.mean(noises)),
        _left_out(problem.observations, *np.swapaxes(left_out, 0, 1)),
    )


def _weights(
    columns: Floats, y: Floats, state: ChainState, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The coefficients and then the Matérn process at the runs: their mean, and draws by Matheron's rule."""
    variances = np.append(LEVEL_VARIANCE, state.coefficients)[:, None]
    coefficients = np.sqrt(variances) * rng.standard_normal((len(variances), count))
    remainder, errors = (
        cholesky(add_to_diagonal(each.copy(), 1e-10)) @ rng.standard_normal((len(y), count))
        for each in (state.remainder, state.errors)
    )
    pulls = state.precision @ np.column_stack([y, columns @ coefficients + remainder + errors])
    moved = np.vstack([variances * (columns.T @ pulls), state.remainder @ pulls])
    return moved[:, 0], np.vstack([coefficients, remainder]) + moved[:, :1] - moved[:, 1:]


def _left_out(observations: Observations, pulls: Floats, precisions: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each reading given the others, from arrays of states × runs.

    Each state is weighted as if that run had not helped to choose it (Gelfand, Dey and Chang 1992).
    """
    misses = pulls / precisions
    surprise = (misses * pulls - np.log(precisions)) / 2
    weights = np.exp(surprise - surprise.max(axis=0))
    weights = np.minimum(weights, weights.mean(axis=0) * math.sqrt(len(weights)))  # Ionides (2008)
    miss = np.average(misses, axis=0, weights=weights)
    variance = np.average(1 / precisions + (misses - miss) ** 2, axis=0, weights=weights)
    variance -= ~observations.exact * observations.known_sd**2
    return observations.y - miss, np.sqrt(variance.clip(1e-12))
