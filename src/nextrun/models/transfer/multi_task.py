"""Other campaigns' runs as a head start: one multi-task Gaussian process, fitted to them alone.

Each source is a multiple of a shape that they all share, plus a shape of its own. The multiple may be
zero or negative. Here x has one more column than usual, the last, which holds the source's index.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from nextrun import tuning as general
from nextrun.arrays import Floats, Ints
from nextrun.models.fitting import fit
from nextrun.models.gp import exact_posterior, sparse_posterior
from nextrun.models.hyperparameters import Normal, Pullback, Values
from nextrun.models.kernels import Kernel
from nextrun.models.likelihoods import SMALLEST_NOISE, Gaussian
from nextrun.models.linalg import add_to_diagonal, squares
from nextrun.models.means import ZeroMean
from nextrun.models.observations import Observations
from nextrun.models.prior import fitted_prior
from nextrun.models.scaling import Scale, Warp, plain_scale
from nextrun.models.settings_kernel import Embedded, Layout, SettingsKernel
from nextrun.models.transfer import tuning
from nextrun.models.transfer.informed_prior import VARIANCES, HeadStart, PriorTerms

BLOCK = 1_000


@dataclass(frozen=True)
class SourceReadings:
    """Of one outcome in all the sources. Equal readings give equal fits, so this is a key for a cache."""

    layout: Layout = field(compare=False)  # our own columns, then those for levels that only they have
    x: Floats = field(compare=False)
    y: Floats = field(compare=False)
    source: Ints = field(compare=False)
    anywhere: Floats = field(compare=False)  # our own columns, from all over the space
    sign: float  # what makes the outcome a cost
    warped: bool
    _data: tuple[bytes, ...] = field(init=False)

    def __post_init__(self) -> None:
        data = self.layout.fingerprint(), self.x.tobytes(), self.y.tobytes(), self.source.tobytes()
        object.__setattr__(self, "_data", data)


@dataclass(frozen=True, eq=False)
class MultiTaskKernel(Kernel):
    """Intrinsic coregionalization: a kernel of the settings times a covariance between sources."""

    settings: SettingsKernel
    task_correlation: Floats  # each source's correlation with what they share
    amplitude: Floats

    def at(self, values: Values) -> "MultiTaskKernel":
        if len(self.task_correlation) == 1:
            return replace(self, settings=self.settings.at(values))
        return MultiTaskKernel(
            self.settings.at(values), np.tanh(values["task_correlation"]), np.exp(values["amplitude"])
        )

    @cached_property
    def loadings(self) -> Floats:
        return self.amplitude * self.task_correlation

    @cached_property
    def among(self) -> Floats:
        return add_to_diagonal(np.outer(self.loadings, self.loadings), self.amplitude**2 - self.loadings**2)

    def embed(self, x: Floats) -> tuple[Embedded, Ints]:
        return self.settings.embed(x[:, :-1]), x[:, -1].astype(int)

    def between(self, a: tuple[Embedded, Ints], b: tuple[Embedded, Ints]) -> Floats:
        shapes = self.settings.between(a[0], b[0]) * self.among[a[1]][:, b[1]]
        return np.asarray(shapes + general.CONSTANT_VARIANCE * (a[1][:, None] == b[1]))

    def variance(self, a: tuple[Embedded, Ints]) -> Floats:
        return self.settings.variance(a[0]) * self.amplitude[a[1]] ** 2 + general.CONSTANT_VARIANCE

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        member = np.eye(len(self.task_correlation))[x[:, -1].astype(int)]
        shapes, by_settings = self.settings.differentiated(x[:, :-1])
        factor = member @ self.among @ member.T

        def pullback(slope: Floats) -> dict[str, Any]:
            pairs = member.T @ (slope * shapes) @ member
            by_loadings = 2 * (pairs @ self.loadings - pairs.diagonal() * self.loadings)
            return by_settings(slope * factor) | {
                "task_correlation": by_loadings * self.amplitude * (1 - self.task_correlation**2),
                "amplitude": 2 * (pairs * self.among).sum(axis=1),
            }

        return shapes * factor + general.CONSTANT_VARIANCE * member @ member.T, pullback


@dataclass(frozen=True, eq=False)
class SourcesNoise(Gaussian):
    """Each source has a noise of its own."""

    noises: Floats = field(default_factory=lambda: np.zeros(1))

    def at(self, values: Values) -> "SourcesNoise":
        return SourcesNoise(warp=self.warp and self.warp.at(values), noises=np.exp(values["noise"]))

    def variances(self, observations: Observations) -> Floats:
        return np.asarray(self.noises[observations.x[:, -1].astype(int)] + SMALLEST_NOISE)

    def add_errors(self, covariance: Floats, observations: Observations) -> Pullback:
        add_to_diagonal(covariance, self.variances(observations))
        source = observations.x[:, -1].astype(int)
        return lambda slope: {"noise": self.noises * np.bincount(source, slope.diagonal(), len(self.noises))}


class SourceModel(HeadStart):
    """The multi-task GP of the sources (Bonilla et al. 2008). The head start's shape is what they share."""

    reversible = True

    def __init__(self, readings: SourceReadings) -> None:
        count, layout = int(readings.source.max()) + 1, readings.layout
        scales = [plain_scale(readings.y[readings.source == s], ()) for s in range(count)]
        centres, spreads = np.array([(scale.centre, scale.spread) for scale in scales]).T
        y = (readings.y - centres[readings.source]) / spreads[readings.source]
        self._used = layout.variance > 0
        every = Observations.plain(np.column_stack([readings.x, readings.source]), y)
        every = replace(every, rank=_ranks(readings.sign * y, readings.source))

        found = fit(
            every[every.representative(tuning.FITTED_RUNS, 0.2)],
            MultiTaskKernel(SettingsKernel(layout, np.ones(len(layout.levels))), *np.ones((2, count))),
            ZeroMean(),
            SourcesNoise(warp=Warp(float(y.min()), float(np.ptp(y))) if readings.warped else None),
            _hyperprior(layout, count, readings.warped),
        )
        assert isinstance(found.kernel, MultiTaskKernel)
        assert isinstance(found.likelihood, SourcesNoise)
        kernel, noise = found.kernel, found.likelihood
        latent = Scale(0.0, 1.0, noise.warp).observed(every)
        if len(latent) <= tuning.EXACT_RUNS:
            posterior = exact_posterior(latent, kernel, found.mean, noise)
        else:
            inducing = latent.representative(tuning.EXACT_RUNS, 0.4)
            posterior = sparse_posterior(latent, kernel, found.mean, noise, inducing)

        self._kernel, self.noises, self._values = kernel, noise.noises, found.hyperparameters
        self._basis, self._source = kernel.embed(posterior.basis)
        self._root, loadings = posterior.root, kernel.loadings[self._source]
        self._shared_root = posterior.root * loadings
        self._shared = loadings * posterior.weights
        self._each = kernel.among[self._source] * posterior.weights[:, None]
        self._particular = (self._each - np.outer(self._shared, kernel.loadings)) / kernel.amplitude
        self.odds, self.particulars = tuning.SOURCES_ODDS, count if count > 1 else 0
        self.scale = Scale(float(np.median(centres)), float(np.median(spreads)), noise.warp)
        self._scales = [replace(scale, warp=noise.warp) for scale in scales]
        self._levels = general.CONSTANT_VARIANCE * np.bincount(self._source, posterior.weights, count)
        self._level = float(np.median(self._levels))
        self._typical, self._sign = self.shapes(readings.anywhere).mean(axis=0), readings.sign
        self.own, self.experience = tuning.OWN, tuning.EXPERIENCE * len(y)
        if count > 1:
            shared = float(np.average(kernel.task_correlation**2, weights=kernel.amplitude**2))
            self.own += tuning.OWN_FROM_SOURCES * (math.log((1.01 - shared) / (shared + 0.01)) - self.own)

    def shape(self, x: Floats) -> Floats:
        return self._weighted(x, self._shared) + self._level

    def shapes(self, x: Floats) -> Floats:
        """A column for each source."""
        return self._weighted(x, self._each)

    def height_odds(self, x: Floats, y: Floats, sign: float = 1.0) -> float:
        """Runs where the sources did well should read above a typical run, if we share a source's scale."""
        promises = self.shapes(x) - self._typical
        spoken_for = -self._sign * promises if self._sign else np.abs(promises)
        shares = np.maximum(spoken_for, 0.1) ** 2
        shares /= shares.sum(axis=0)
        heights = (
            np.column_stack([scale.to_latent(y) for scale in self._scales]) - self._levels - self._typical
        )
        promised, found = (shares * promises).sum(axis=0), (shares * heights).sum(axis=0)
        kept, kept_sd = tuning.PROMISE_KEPT
        chance = tuning.HEIGHT_SD**2 + 0.5 * (shares**2).sum(axis=0)
        related = _density(found - sign * kept * promised, chance + (kept_sd * promised) ** 2)
        return math.log((related + tuning.OTHER_SCALE) / (_density(found, chance) + tuning.OTHER_SCALE))

    def settled(self, x: Floats, source: int) -> Floats:
        """By how much one more run of a source at each point would lower the shape's variance there."""
        kernel, (embedded, shared) = self._kernel, self.prior_terms(x).unsure
        cross = kernel.between((embedded, np.full(len(x), source)), (self._basis, self._source))
        explained, prior = cross @ self._root.T, kernel.settings.variance(embedded)
        together = kernel.loadings[source] * prior - np.vecdot(shared, explained)
        variance = kernel.variance((embedded, np.full(len(x), source))) - squares(explained)
        # The level of the shape is no part of it, though it is only known together with the source's own.
        if len(self.noises) == 1:
            together = variance
        return np.asarray(together**2 / (variance + self.noises[source]))

    def prior_terms(self, x: Floats) -> PriorTerms:
        embedded = self._embed(x)
        cross = self._kernel.settings.between(embedded, self._basis)
        particular = cross @ self._particular[:, : self.particulars]
        return PriorTerms(
            cross @ self._shared + self._level, particular, (embedded, cross @ self._shared_root.T)
        )

    def error_covariance(self, a: Any, b: Any) -> Floats:
        return np.asarray(self._kernel.settings.between(a[0], b[0]) - a[1] @ b[1].T)

    def error_variance(self, a: Any) -> Floats:
        return self._kernel.settings.variance(a[0]) - squares(a[1])

    def informing(self, prior: dict[str, Normal]) -> dict[str, Normal]:
        theirs = {name: self._values[name] for name in ("lengthscales", *VARIANCES)}
        theirs["noise"] = float(np.median(self._values["noise"]))
        moved = {
            name: Normal(
                prior[name].centre + tuning.KERNEL_FROM_SOURCES * (value - prior[name].centre),
                prior[name].spread * tuning.KERNEL_NARROWING,
            )
            for name, value in theirs.items()
        }
        if "skew" in prior and "skew" in self._values:
            moved["skew"] = Normal(tuning.SKEW_FROM_SOURCES * self._values["skew"], prior["skew"].spread)
        return prior | moved

    def _embed(self, x: Floats) -> Embedded:
        padded = np.zeros((len(x), len(self._used)))
        padded[:, : x.shape[1]] = x
        return self._kernel.settings.embed(padded * self._used)

    def _weighted(self, x: Floats, weights: Floats) -> Floats:
        blocks = (x[start : start + BLOCK] for start in range(0, max(len(x), 1), BLOCK))
        between = self._kernel.settings.between
        return np.concatenate([between(self._embed(block), self._basis) @ weights for block in blocks])


@lru_cache(maxsize=8)  # sources seldom change between batches
def source_model(readings: SourceReadings) -> SourceModel:
    return SourceModel(readings)


def _density(errors: Floats, variances: Floats) -> float:
    """Of a normal error, averaged over the sources."""
    return float(np.mean(np.exp(-0.5 * errors**2 / variances) / np.sqrt(2 * math.pi * variances)))


def _ranks(costs: Floats, source: Ints) -> Floats:
    """Each reading's place in its own source, as a share, so that every source keeps its best."""
    ranks = np.zeros(len(costs))
    for rows in (np.flatnonzero(source == s) for s in np.unique(source)):
        ranks[rows] = costs[rows].argsort(kind="stable").argsort() / len(rows)
    return ranks


def _hyperprior(layout: Layout, count: int, warped: bool) -> dict[str, Normal]:
    prior = fitted_prior().of(layout, None, warped)
    noise, noise_sd = prior["noise"]
    prior["noise"] = _exchangeable(float(noise), 0.5 * float(noise_sd), 0.85 * float(noise_sd), count)
    if count > 1:
        prior["task_correlation"] = _exchangeable(
            tuning.CORRELATION, tuning.CORRELATION_SD, tuning.SHARED_CORRELATION_SD, count
        )
        prior["amplitude"] = _exchangeable(0.0, tuning.AMPLITUDE_SD, 0.0, count)
    return prior


def _exchangeable(centre: float, own_sd: float, shared_sd: float, count: int) -> Normal:
    together = math.sqrt(own_sd**2 + count * shared_sd**2)
    return Normal(np.full(count, centre), own_sd * np.eye(count) + (together - own_sd) / count)
