"""A known function of modelled outcomes: the composite objective of Astudillo and Frazier (2019).

It has no model of its own. All that it says is worked out from samples of its parts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtri

from nextrun.arrays import Floats, Ints
from nextrun.models.linalg import add_to_diagonal, inverse_cholesky
from nextrun.models.marginals import Marginal, SampledMarginal
from nextrun.models.surrogate import Surrogate

SAMPLES, FEW_SAMPLES = 256, 64
BLOCK_ENTRIES = 100_000  # samples are made in blocks that fit the processor's cache
NOISE_RUNS = 50
JITTER = 1e-8
KNOWN_SD = 1e-7  # of what is known exactly
UNDEFINED = 1e6  # stands for the value where no sample has one


@cache
def normal_scores(width: int) -> Floats:
    """Standard normal samples, as width × SAMPLES: a mirrored Latin hypercube with little correlation.

    The first FEW_SAMPLES are such a sample by themselves.
    """
    half, rng = FEW_SAMPLES // 2, np.random.default_rng(0)
    sizes = ndtri(0.5 + (np.arange(SAMPLES // 2) + 0.5) / SAMPLES).reshape(half, -1).T
    blocks = []
    for own in np.roll(sizes, len(sizes) // 2, axis=0):
        scores = rng.standard_normal((width, half))
        for _ in range(8):
            if width < half:
                scores = inverse_cholesky(add_to_diagonal(scores @ scores.T, JITTER)) @ scores
            scores = np.sign(scores) * own[np.abs(scores).argsort(axis=1).argsort(axis=1)]
        blocks += [scores, -scores]
    return np.hstack(blocks)


@dataclass(frozen=True, eq=False)
class CompositeSurrogate(Surrogate):
    """Its mean is the function of its parts' means, which is what a run is expected to leave."""

    parts: tuple[Surrogate, ...]
    # From x and each part's latent values, as samples × points, to its own. NaN where it is undefined.
    function: Callable[[Floats, Sequence[Floats]], Floats]
    scores: Floats  # standard normal samples, as parts × samples
    x: Floats  # the runs that read every part
    rows: tuple[Ints, ...]  # their places among each part's observations
    undefined: float = UNDEFINED

    @cached_property
    def noise(self) -> float:
        slopes = self.slopes(self.x[:: 1 + len(self.x) // NOISE_RUNS])
        return (
            float(np.mean([part.noise for part in self.parts] @ slopes**2)) + 1e-12 if len(self.x) else 1e-12
        )

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        marginal = self.marginal(x)
        return marginal.mean, marginal.sd

    def mean(self, x: Floats) -> Floats:
        values = self.function(x, [part.mean(x)[None] for part in self.parts])[0]
        return np.where(np.isnan(values), self.undefined, values)

    def marginal(self, x: Floats, noisy: bool = False) -> Marginal:
        marginals = [part.marginal(x, noisy) for part in self.parts]
        return self._of(x, np.array([(each.mean, each.sd) for each in marginals]))

    def sample(self, x: Floats, count: int, rng: np.random.Generator) -> Floats:
        draws = self.function(x, [part.sample(x, count, rng) for part in self.parts])
        return np.nan_to_num(draws, nan=self.undefined)

    def slopes(self, x: Floats) -> Floats:
        """By each part, across its standard deviation, as parts × points."""
        means, sds = np.swapaxes([part.predict(x) for part in self.parts], 0, 1)
        steps = np.eye(len(self.parts))[:, :, None] * sds[:, None]
        up, down = (self.function(x, list(means[:, None] + way * steps)) for way in (1, -1))
        return np.asarray(np.nan_to_num((up - down) / (2 * sds)))

    def covariance(self, a: Floats, b: Floats) -> Floats:
        """To first order."""
        terms = zip(self.parts, self.slopes(a), self.slopes(b), strict=True)
        return np.asarray(sum(p[:, None] * part.covariance(a, b) * q for part, p, q in terms))

    def fantasize(self, x: Floats, exactly: bool = False) -> "CompositeSurrogate":
        return replace(self, parts=tuple(part.fantasize(x, exactly) for part in self.parts))

    def leave_one_out(self) -> tuple[Floats, Floats]:
        moments = [
            np.array(part.leave_one_out())[:, rows] for part, rows in zip(self.parts, self.rows, strict=True)
        ]
        marginal = self._of(self.x, np.array(moments))
        return marginal.quantile(0.0), marginal.sd

    def _of(self, x: Floats, moments: Floats) -> Marginal:
        """From each part's means and standard deviations, as parts × 2 × points."""
        scores = np.pad(self.scores, ((0, 0), (1, 0)))[:, :, None]  # the first sample is the means
        found = []
        for rows in _blocks(len(x), scores.size):
            values = self.function(x[rows], list(moments[:, :1, rows] + scores * moments[:, 1:, rows]))
            values[:, np.isnan(values).all(axis=0)] = self.undefined
            found.append(SampledMarginal.of(values[0], values[1:]))
        return SampledMarginal.joined(found)


class JointSamples:
    """A few samples of a formula at some fixed points, and samples anywhere else that are joint with them."""

    def __init__(self, surrogate: CompositeSurrogate, x: Floats) -> None:
        self._surrogate, self._x = surrogate, x
        own = surrogate.scores[:, :FEW_SAMPLES]
        orders = [np.random.default_rng(k).permutation(FEW_SAMPLES) for k in range(len(x))]
        # Parts × samples × the fixed points and one more. The first sample is the means.
        self._scores = np.pad(
            np.stack([*(own[:, order] for order in orders), own], -1), ((0, 0), (1, 0), (0, 0))
        )
        self._covariances = [part.covariance(x, x) for part in surrogate.parts if len(x)]
        self._roots = [inverse_cholesky(add_to_diagonal(each.copy(), JITTER)) for each in self._covariances]

    @cached_property
    def values(self) -> Floats:
        """At the fixed points, as samples × points, after a row for the function of the parts' means."""
        terms = zip(self._surrogate.parts, self._scores, self._roots, self._covariances, strict=True)
        latents = [part.mean(self._x) + scores[:, :-1] @ root @ each for part, scores, root, each in terms]
        return self._surrogate.function(self._x, latents)

    def marginal(self, x: Floats, shift: Floats | float) -> SampledMarginal:
        """Of the formula plus a shift for each sample."""
        surrogate, found = self._surrogate, []
        means, sds = np.swapaxes([part.predict(x) for part in surrogate.parts], 0, 1)
        shared = np.zeros((len(means), len(self._x), len(x)))
        for i, root in enumerate(self._roots):
            shared[i] = root @ surrogate.parts[i].covariance(self._x, x)
        own = np.sqrt(np.maximum(sds**2 - (shared**2).sum(axis=1), 0))
        loadings = np.concatenate([shared, own[:, None]], axis=1)
        for rows in _blocks(len(x), self._scores[..., 0].size):
            values = surrogate.function(
                x[rows], list(means[:, None, rows] + self._scores @ loadings[..., rows])
            )
            values[:, np.isnan(values).all(axis=0)] = surrogate.undefined
            marginal = SampledMarginal.of(values[0], values[1:] + shift)
            # The formula's variance is shared out by how closely its samples follow those of each part.
            shares = (self._scores[:, 1:, -1] @ np.nan_to_num(values[1:] - values[0])) ** 2 + 1e-30
            shares *= sds[:, rows] != KNOWN_SD
            squared = shares / shares.sum(axis=0) * (marginal.sd / sds[:, rows]) ** 2
            found.append(replace(marginal, squared_slopes=squared))
        return SampledMarginal.joined(found)


def _blocks(count: int, entries_each: int) -> list[slice]:
    size = max(BLOCK_ENTRIES // entries_each, 64)
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]
