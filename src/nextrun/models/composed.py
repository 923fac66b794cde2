"""A known function of modelled outcomes: the composite objective of Astudillo and Frazier (2019).

It has no model of its own. All that it says is worked out from samples of its parts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtri

from nextrun.arrays import Floats, Ints
from nextrun.models.linalg import inverse_cholesky
from nextrun.models.marginals import Marginal, SampledMarginal
from nextrun.models.surrogate import Surrogate

SAMPLES = 256
BLOCK_ENTRIES = 1_000_000
NOISE_RUNS = 50
UNDEFINED = 1e6  # stands for the value where no sample has one


@cache
def normal_scores(width: int) -> Floats:
    """Standard normal samples, as width × SAMPLES: a mirrored Latin hypercube with little correlation."""
    half, rng = SAMPLES // 2, np.random.default_rng(0)
    sizes, scores = ndtri(0.5 + (np.arange(half) + 0.5) / SAMPLES), rng.standard_normal((width, half))
    for _ in range(8):
        if 2 * width < half:
            scores = inverse_cholesky(scores @ scores.T) @ scores
        scores = np.sign(scores) * sizes[np.abs(scores).argsort(axis=1).argsort(axis=1)]
    return np.hstack([scores, -scores])


@dataclass(frozen=True, eq=False)
class ComposedSurrogate(Surrogate):
    """Its mean is the function of its parts' means, which is what a run is expected to leave."""

    parts: tuple[Surrogate, ...]
    # From x and each part's latent values, as samples × points, to its own. NaN where it is undefined.
    function: Callable[[Floats, Sequence[Floats]], Floats]
    scores: Floats  # parts × samples. Functions that share a part share its row, so their samples are joint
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

    def fantasize(self, x: Floats, exactly: bool = False) -> "ComposedSurrogate":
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
        for rows in np.array_split(np.arange(len(x)), 1 + len(x) * scores.size // BLOCK_ENTRIES):
            values = self.function(x[rows], list(moments[:, :1, rows] + scores * moments[:, 1:, rows]))
            values[:, np.isnan(values).all(axis=0)] = self.undefined
            found.append(SampledMarginal.of(values[0], values[1:]))
        return SampledMarginal(
            *(np.hstack([getattr(each, name) for each in found]) for name in ("mean", "sd", "quantiles"))
        )
