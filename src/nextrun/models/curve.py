"""One model of a whole curve: each of its components is a Gaussian process of the settings.

A point is a weighted sum of these independent parts, so all points learn from every reading.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.models.candidate_model import FitRequest
from nextrun.models.curve_factors import Component, Factors, factored
from nextrun.models.curve_scales import place_scales
from nextrun.models.curve_surrogates import Components, LateComponent, PointSurrogate
from nextrun.models.linalg import squares
from nextrun.models.modelling import model_outcome
from nextrun.models.outcome import OutcomeModel
from nextrun.models.outliers import Outlier
from nextrun.models.scaling import Scale
from nextrun.models.settings_kernel import Smoothness
from nextrun.models.surrogate import Surrogate
from nextrun.models.time_effects import TimeEffect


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
    def parts(self) -> Components:
        surrogates = tuple(map(self._surrogate, self.factors.components, self.models))
        return Components(surrogates, self.fitted.cumsum(axis=1) - 1)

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
        own = float(self.level[j]), self.loadings[:, j], float(self.factors.leftover[j])
        surrogate, effects = PointSurrogate(self.parts, *own, rows[kept]), self._time_effects.get(j, [])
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

    def _surrogate(self, component: Component, model: OutcomeModel) -> Surrogate:
        if not len(component.centres):
            return model.surrogate
        earlier = self.models[: len(component.centres)]

        def leverage(x: Floats) -> Floats:
            scores = np.column_stack([each.scale.from_latent(each.surrogate.mean(x)) for each in earlier])
            return squares((scores - component.centres) @ component.leverage)

        return LateComponent(model.surrogate, component.inflation, leverage)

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
