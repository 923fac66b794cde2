"""One model of a whole curve: each of its components is a Gaussian process of the settings.

A point is a weighted sum of these independent parts, so all points learn from every reading.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models.candidate_model import FitRequest
from nextrun.models.curve_factors import Component, Factors, factored
from nextrun.models.curve_scales import place_scales
from nextrun.models.linalg import squares
from nextrun.models.modelling import model_outcome
from nextrun.models.outcome import OutcomeModel
from nextrun.models.outliers import Outlier
from nextrun.models.scaling import Scale
from nextrun.models.settings_kernel import Smoothness
from nextrun.models.surrogate import Surrogate
from nextrun.models.time_effects import TimeEffect

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Widened(Surrogate):
    """A late component, which is less sure where the early points are unlike those of the complete runs."""

    plain: Surrogate
    factor: Callable[[Floats], Floats]  # on σ, at x

    @property
    def noise(self) -> float:
        return self.plain.noise

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean, sd = self.plain.predict(x)
        return mean, sd * self.factor(x)

    def mean(self, x: Floats) -> Floats:
        return self.plain.mean(x)

    def covariance(self, a: Floats, b: Floats) -> Floats:
        return self.factor(a)[:, None] * self.plain.covariance(a, b) * self.factor(b)

    def fantasize(self, x: Floats, exactly: bool = False) -> "Widened":
        return replace(self, plain=self.plain.fantasize(x, exactly))

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self.plain.leave_one_out()


@dataclass(frozen=True, eq=False)
class Parts:
    """The components' surrogates. All points ask them the same in turn, so the last answers are kept."""

    surrogates: tuple[Surrogate, ...]
    _last: dict[str, tuple[bytes, Any]] = field(default_factory=dict)

    @cached_property
    def noise(self) -> Floats:
        return np.array([part.noise for part in self.surrogates])

    def predict(self, x: Floats) -> Floats:
        """Means and standard deviations, as 2 × components × points."""
        return self._kept("predict", x, lambda: np.swapaxes([p.predict(x) for p in self.surrogates], 0, 1))

    def fantasize(self, x: Floats, exactly: bool) -> "Parts":
        return self._kept(
            str(exactly), x, lambda: Parts(tuple(p.fantasize(x, exactly) for p in self.surrogates))
        )

    def _kept(self, question: str, x: Floats, answer: Callable[[], T]) -> T:
        last = self._last.get(question)
        if last is None or last[0] != x.tobytes():
            last = self._last[question] = x.tobytes(), answer()
        found: T = last[1]
        return found


@dataclass(frozen=True, eq=False)
class PointSurrogate(Surrogate):
    """A curve at one place."""

    parts: Parts
    level: float
    loadings: Floats
    leftover: float  # the variance that the components leave out; it counts as noise
    left_out: Callable[[], tuple[Floats, Floats]]

    @property
    def noise(self) -> float:
        return float(self.loadings**2 @ self.parts.noise) + self.leftover + 1e-12

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        means, sds = self.parts.predict(x)
        return self.level + self.loadings @ means, np.sqrt(self.loadings**2 @ sds**2 + 1e-14)

    def mean(self, x: Floats) -> Floats:
        return self.predict(x)[0]

    def covariance(self, a: Floats, b: Floats) -> Floats:
        terms = zip(self.loadings, self.parts.surrogates, strict=True)
        return np.asarray(sum(loading**2 * part.covariance(a, b) for loading, part in terms))

    def fantasize(self, x: Floats, exactly: bool = False) -> "PointSurrogate":
        return replace(self, parts=self.parts.fantasize(x, exactly))

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self.left_out()


@dataclass(frozen=True, eq=False)
class CurveModel:
    """Rows are the runs that read any point. At each place, the latent value is level + parts @ loadings."""

    x: Floats
    readings: Floats  # rows × places, on the latent scale
    kept: Bools  # likewise: those that the components were made from
    scales: list[Scale]
    factors: Factors
    models: list[OutcomeModel]  # of the components
    alone: dict[int, OutcomeModel]  # of some places on their own

    @cached_property
    def read(self) -> Bools:
        return ~np.isnan(self.readings)

    @cached_property
    def loadings(self) -> Floats:
        return np.asarray(self.factors.loadings * [[model.scale.spread] for model in self.models])

    @cached_property
    def level(self) -> Floats:
        centres = np.array([model.scale.centre for model in self.models])
        return np.asarray(self.factors.level + centres @ self.factors.loadings)

    @cached_property
    def parts(self) -> Parts:
        return Parts(tuple(map(self._widened, self.factors.components, self.models)))

    @cached_property
    def smoothness(self) -> Smoothness:
        """The shortest lengthscales among the components that make up most of the curve."""
        shares = squares(self.loadings)
        main = [
            m.smoothness for m, share in zip(self.models, shares, strict=True) if share >= 0.1 * shares.max()
        ]
        return main[0]._replace(lengthscales=np.min([each.lengthscales for each in main], axis=0))

    @cached_property
    def corrected(self) -> bool:
        return any(model.corrected for model in self.models)

    @cached_property
    def fitted(self) -> Bools:
        """Components × rows: whether the component's surrogate was fitted to that run."""
        fitted = np.zeros((len(self.models), len(self.x)), dtype=bool)
        for own, component in zip(fitted, self.factors.components, strict=True):
            own[component.rows] = True
        return fitted

    @cached_property
    def today(self) -> Floats:
        """Rows × places: the latent readings without shifts and drift. Gaps are filled in, or predicted."""
        offsets = np.zeros(self.fitted.shape)
        for own, component, model in zip(offsets, self.factors.components, self.models, strict=True):
            own[component.rows] = model.scale.to_latent(component.scores) - model.y
        known = (
            np.where(self.read & ~self.kept, self.readings, self.factors.filled) - offsets.T @ self.loadings
        )
        return np.where(np.isnan(known), self.level + self.parts.predict(self.x)[0].T @ self.loadings, known)

    def values(self, latent: Floats, places: Ints) -> Floats:
        """In the curve's own unit, from latent values that have these places along their last axis."""
        scales = [self.scales[j] for j in places]
        if any(scale.warp for scale in scales):
            return np.stack([scale.from_latent(latent[..., j]) for j, scale in enumerate(scales)], axis=-1)
        centres, spreads = np.array([(scale.centre, scale.spread) for scale in scales]).T
        return np.asarray(centres + spreads * latent)

    def latent(self, parts: Sequence[Floats], places: Ints) -> Floats:
        """From an array for each component, with the places along a new last axis."""
        return np.asarray(self.level[places] + np.stack(parts, axis=-1) @ self.loadings[:, places])

    def point(self, j: int) -> OutcomeModel:
        """The view of one place. Its observations are the rows that read it."""
        rows = np.flatnonzero(self.read[:, j])
        kept, outliers = self.kept[rows, j], self._outliers(j) if j in self.alone else []

        def left_out() -> tuple[Floats, Floats]:
            return self._left_out[0][rows[kept], j], self._left_out[1][rows[kept], j]

        own = float(self.level[j]), self.loadings[:, j], float(self.factors.leftover[j])
        surrogate, effects = PointSurrogate(self.parts, *own, left_out), self._time_effects.get(j, [])
        y = self.today[rows, j]
        return OutcomeModel(
            self.scales[j], surrogate, self.smoothness, kept, y, outliers, effects, self.corrected
        )

    def _outliers(self, j: int) -> list[Outlier]:
        """Those of the place on its own, on the curve's scale."""
        found = []
        for each in self.alone[j].outliers:
            expected = self.alone[j].scale.from_latent(each.mean + each.sd * np.arange(-1.0, 2))
            low, mean, high = self.scales[j].to_latent(expected).tolist()
            found.append(each._replace(mean=mean, sd=(high - low) / 2))
        return found

    def _widened(self, component: Component, model: OutcomeModel) -> Surrogate:
        if not component.leverage.size:
            return model.surrogate
        earlier = self.models[: len(component.centres)]

        def factor(x: Floats) -> Floats:
            scores = np.column_stack([each.scale.from_latent(each.surrogate.mean(x)) for each in earlier])
            return np.sqrt(1 + squares((scores - component.centres) @ component.leverage))

        return Widened(model.surrogate, factor)

    @cached_property
    def _left_out(self) -> tuple[Floats, Floats]:
        """Rows × places: the mean and standard deviation of each reading, given the other runs."""
        means, sds = self.parts.predict(self.x).copy()
        sds = np.sqrt(sds**2 + self.parts.noise[:, None])
        for k, model in enumerate(self.models):
            means[k, self.fitted[k]], sds[k, self.fitted[k]] = model.surrogate.leave_one_out()
        variance = sds.T**2 @ self.loadings**2 + self.factors.leftover + 1e-12
        return self.level + means.T @ self.loadings, np.sqrt(variance)

    @cached_property
    def _time_effects(self) -> dict[int, list[TimeEffect]]:
        """By place. Each kind is told once, at the place where it is largest."""
        found: dict[int, list[TimeEffect]] = {}
        told, spreads = set(), np.array([scale.spread for scale in self.scales])
        effects = [(k, each) for k, model in enumerate(self.models) for each in model.time_effects]
        for k, each in sorted(effects, key=lambda pair: not pair[1].established):
            if each.effect.kind not in told:
                told.add(each.effect.kind)
                j, offsets = int(np.abs(self.factors.loadings[k] * spreads).argmax()), np.zeros(len(self.x))
                offsets[self.factors.components[k].rows] = each.offsets * self.factors.loadings[k, j]
                after, before = (self.scales[j].from_latent(self.today[:, j] + o) for o in (offsets, 0))
                found.setdefault(j, []).append(replace(each, offsets=(after - before)[self.read[:, j]]))
        return found


def model_curve(
    request: FitRequest,
    at: Floats,
    values: Floats,
    sides: Ints,
    noise_sd: Floats | None,
    alone: dict[int, OutcomeModel],
) -> CurveModel:
    """`values`, their `sides` and their stated noise are runs × places. No row or column is empty.

    The request's observations say where and when each run was made. `alone` has, by column, the model of some
    places on their own. These say which readings are outliers, whether time matters, and how to warp.
    """
    read = ~np.isnan(values)
    kept = _kept(read, alone)
    scales = place_scales(at, np.where(kept, values, np.nan), request.log, alone)
    latent = np.column_stack(
        [scale.to_latent(column) for scale, column in zip(scales, values.T, strict=True)]
    )
    z = np.where(kept, latent, np.nan)
    factors = factored(
        at, z, np.where(kept & (sides < 0), -np.inf, z), np.where(kept & (sides > 0), np.inf, z)
    )
    stated = np.zeros(z.shape)
    if noise_sd is not None:
        slopes = np.column_stack(
            [scale.slope(column) for scale, column in zip(scales, values.T, strict=True)]
        )
        stated = np.nan_to_num(noise_sd * slopes) ** 2
    models, effects = [], any(model.time_effects for model in alone.values())
    for component in factors.components:
        y, rows = component.scores, component.rows
        sd = np.sqrt(component.gap_variance + stated[rows] @ component.weights**2)
        learnt = np.full(len(y), float(noise_sd is None))
        observations = replace(
            request.observations[rows], y=y, low=y, high=y, known_sd=sd, learnt_share=learnt
        )
        models.append(model_outcome(FitRequest(request.layout, observations, detect_effects=effects)))
    return CurveModel(request.observations.x, latent, kept, scales, factors, models, alone)


def _kept(read: Bools, alone: dict[int, OutcomeModel]) -> Bools:
    """An outlier counts as a gap. A run that is one at most of the places that were tested is left out."""
    odd, tested = np.zeros_like(read), read[:, list(alone)].sum(axis=1)
    for j, model in alone.items():
        odd[read[:, j], j] = ~model.kept
    kept = read & ~odd & (odd.sum(axis=1) <= np.maximum(tested / 2, 1))[:, None]
    return np.where(kept.any(axis=0), kept, read)
