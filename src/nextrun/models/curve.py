"""One model of a whole curve: each of its components is a Gaussian process of the settings.

A point is a weighted sum of these independent parts, so all points learn from every reading.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import curve_tuning as tuning
from nextrun.models.curve_factors import Component, Factors, factored
from nextrun.models.hypotheses import Task
from nextrun.models.linalg import squares
from nextrun.models.modelling import model_outcome
from nextrun.models.outcome import OutcomeModel
from nextrun.models.outliers import Outlier
from nextrun.models.scaling import Scale, log_scale, plain_scale, spans_decades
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
    read: Bools  # rows × places
    scales: list[Scale]
    factors: Factors
    models: list[OutcomeModel]  # of the components

    @cached_property
    def loadings(self) -> Floats:
        return self.factors.loadings * np.array([[model.scale.spread] for model in self.models])

    @cached_property
    def level(self) -> Floats:
        return self.factors.level + np.array([m.scale.centre for m in self.models]) @ self.factors.loadings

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
        for own, component, model in zip(fitted, self.factors.components, self.models, strict=True):
            own[component.rows] = model.kept
        return fitted

    @cached_property
    def today(self) -> Floats:
        """Rows × places: the latent readings without shifts and drift, and with gaps filled in."""
        offsets = np.zeros(self.fitted.shape)
        for own, component, model in zip(offsets, self.factors.components, self.models, strict=True):
            own[component.rows] = model.scale.to_latent(component.scores) - model.y
        return np.asarray(self.factors.filled - offsets.T @ self.loadings)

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
        rows, odd = np.flatnonzero(self.read[:, j]), self._outliers.get(j, [])
        kept = np.ones(len(rows), dtype=bool)
        outliers = [each._replace(place=int(rows.searchsorted(each.place))) for each in odd]
        kept[[each.place for each in outliers]] = False

        def left_out() -> tuple[Floats, Floats]:
            return self._left_out[0][rows[kept], j], self._left_out[1][rows[kept], j]

        own = float(self.level[j]), self.loadings[:, j], float(self.factors.leftover[j])
        surrogate, effects = PointSurrogate(self.parts, *own, left_out), self._time_effects.get(j, [])
        y = self.today[rows, j]
        return OutcomeModel(
            self.scales[j], surrogate, self.smoothness, kept, y, outliers, effects, self.corrected
        )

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
    def _outliers(self) -> dict[int, list[Outlier]]:
        """By place, with a row as each one's `place`. A run that is odd is so at its oddest point."""
        pairs = zip(self.factors.components, self.models, strict=True)
        odd = [(int(component.rows[each.place]), each) for component, m in pairs for each in m.outliers]
        found: dict[int, list[Outlier]] = {}
        for row, each in dict(sorted(odd, key=lambda pair: pair[1].established)).items():
            mean, sd = (moment[row] for moment in self._left_out)
            j = int((self.read[row] * np.abs(self.today[row] - mean) / sd).argmax())
            found.setdefault(j, []).append(each._replace(place=row, mean=float(mean[j]), sd=float(sd[j])))
        return found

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


def model_curve(task: Task, at: Floats, values: Floats, sides: Ints, noise_sd: Floats | None) -> CurveModel:
    """`values`, their `sides` and their stated noise are runs × places. No row or column is empty.

    The task's observations say where and when each run was made.
    """
    read = ~np.isnan(values)
    scales = _scales(values, read, task)
    z = np.column_stack([scale.to_latent(column) for scale, column in zip(scales, values.T, strict=True)])
    factors = factored(at, z, np.where(sides < 0, -np.inf, z), np.where(sides > 0, np.inf, z))
    stated = np.zeros(z.shape)
    if noise_sd is not None:
        slopes = np.column_stack(
            [scale.slope(column) for scale, column in zip(scales, values.T, strict=True)]
        )
        stated = np.nan_to_num(noise_sd * slopes) ** 2
    models = []
    for component in factors.components:
        y, rows = component.scores, component.rows
        sd = np.sqrt(component.doubt + stated[rows] @ component.weights**2)
        learnt = np.full(len(y), float(noise_sd is None))
        observations = replace(task.observations[rows], y=y, low=y, high=y, known_sd=sd, learnt_share=learnt)
        models.append(model_outcome(replace(task, observations=observations, log=False, marks=())))
    return CurveModel(task.observations.x, read, scales, factors, models)


def _scales(values: Floats, read: Bools, task: Task) -> list[Scale]:
    """Each place has its own. One that hardly varies is not magnified to the size of the others."""
    columns = [column[some] for column, some in zip(values.T, read.T, strict=True)]
    scales = [plain_scale(column, task.marks) for column in columns]
    sample = columns[:: 1 + len(columns) // 30]
    if task.log or (task.log is None and np.nanmin(values) > 0 and all(map(spans_decades, sample))):
        return [
            log_scale(s, column) if np.ptp(column) else s for s, column in zip(scales, columns, strict=True)
        ]
    variances = np.nanvar(values, axis=0)
    if not variances.any():
        return scales
    spreads = np.sqrt(variances + tuning.SHARED_SPREAD * variances.mean())
    return [Scale(scale.centre, spread) for scale, spread in zip(scales, spreads.tolist(), strict=True)]
