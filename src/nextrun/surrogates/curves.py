"""The posterior of a curve. Its points, its distance and its band are all views of one model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models import (
    ComposedSurrogate,
    FitRequest,
    Layout,
    Observations,
    OutcomeModel,
    normal_scores,
    plain_scale,
)
from nextrun.models.curve import CurveModel, model_curve
from nextrun.models.curve_tuning import SAMPLED_PLACES, TESTED_PLACES
from nextrun.records import Records, marks
from nextrun.spec import Outcome
from nextrun.spec.curves import FEW_POINTS, Curve, CurveFormula, Distance, Excess

BLOCK = 512  # samples whose values at all places fit the processor's cache

Function = Callable[[Sequence[Floats]], Floats]  # of an array for each component


class CurvePosterior:
    """`alone` gives the model of one point by itself."""

    def __init__(
        self, records: Records, curve: Curve, layout: Layout, alone: Callable[[str], OutcomeModel | None]
    ) -> None:
        self._records, self._layout, self.curve, self._alone = records, layout, curve, alone
        self._first = records.spec.outcome(curve.points[0])
        self._readings = [records.readings(name) for name in curve.points]
        self._values = np.column_stack([each.value for each in self._readings])
        read = ~np.isnan(self._values) & records.runs.finished[:, None]
        self.rows, self._places = np.flatnonzero(read.any(axis=1)), np.flatnonzero(read.any(axis=0))
        # A place that no run has read has no model.
        self.columns = {curve.points[place]: j for j, place in enumerate(self._places.tolist())}

    @cached_property
    def model(self) -> CurveModel:
        records, rows, cells = self._records, self.rows, np.ix_(self.rows, self._places)
        where = replace(
            Observations.plain(records.x[rows], np.zeros(len(rows))),
            age=records.timeline.age[rows],
            blocks=records.timeline.blocks[rows],
            rank=records.rank[rows],
        )
        stated, noise = self._first.noise_sd, None
        if stated is not None:
            noise = stated / np.sqrt(np.column_stack([each.count for each in self._readings])[cells].clip(1))
        request = FitRequest(self._layout, where, log=self._first.log or None)
        sides = np.column_stack([each.side for each in self._readings])[cells]
        names = list(self.columns)
        alone = {j: model for j in self._tested() if (model := self._alone(names[j]))}
        return model_curve(request, self.curve.at[self._places], self._values[cells], sides, noise, alone)

    def _tested(self) -> list[int]:
        """The columns to model alone.

        Of a long curve: those that formulas name, a few along it, and a few with a stray reading.
        """
        if not self.curve.long or len(self.rows) < 2:
            return list(range(min(len(self.columns), FEW_POINTS)))
        values = self._values[np.ix_(self.rows, self._places)]
        second, first = np.sort(np.nan_to_num(np.abs(values - np.nanmedian(values, axis=0))), axis=0)[-2:]
        stray = [j for j in np.argsort(second - first)[:TESTED_PLACES] if first[j] > 2 * second[j]]
        shares = np.cumsum(second**2)
        spread = shares.searchsorted(shares[-1] * (np.arange(TESTED_PLACES) + 0.5) / TESTED_PLACES)
        formulas = (f for f in self._records.spec.derived.values() if not isinstance(f, CurveFormula))
        named = [self.columns[name] for formula in formulas for name in formula.names if name in self.columns]
        return sorted(map(int, {*sorted(named)[:FEW_POINTS], *spread, *stray}))

    def point(self, name: str) -> OutcomeModel | None:
        return self.model.point(self.columns[name]) if name in self.columns else None

    def score(self, outcome: Outcome) -> OutcomeModel | None:
        """Of its distance or its band. None while the readings say nothing of it."""
        if (formula := self._formula(outcome.name)) is None:
            return None
        model, function = self.model, self._function(formula)
        usual = function([part.mean(model.x[:: 1 + len(model.x) // 500]) for part in model.parts.surrogates])
        scale, complete = plain_scale(usual, marks(outcome)), model.fitted.all(axis=0)
        complete &= (model.kept == model.read).all(axis=1)
        own = np.isin(self.rows, self._records.measured(outcome.name))
        surrogate = ComposedSurrogate(
            model.parts.surrogates,
            lambda _, parts: scale.to_latent(function(parts)),
            normal_scores(len(model.models)),
            model.x[complete & own],
            tuple(fitted.cumsum()[complete & own] - 1 for fitted in model.fitted),
        )
        places = self._places_of(formula)
        today = formula.of(model.values(model.today[own][:, places], places))
        y, kept = scale.to_latent(today), complete[own]
        return OutcomeModel(scale, surrogate, model.smoothness, kept, y, corrected=model.corrected)

    def draws(
        self, names: Sequence[str], x: Floats, count: int, rng: np.random.Generator
    ) -> dict[str, Floats]:
        """Joint samples of some points and scores, as count × settings. Those with no model are left out."""
        model, found = self.model, {}
        parts = [part.sample(x, count, rng) for part in model.parts.surrogates]
        for name in names:
            if name in self.columns:
                found[name] = self._at(parts, np.array([self.columns[name]]))[..., 0]
            elif formula := self._formula(name):
                found[name] = self._function(formula)(parts)
        return found

    def correlated(self, names: Sequence[str], scores: Floats) -> Floats:
        """Independent normal samples, a row for each of these points, given the posterior's correlation."""
        model, columns = self.model, [self.columns[name] for name in names]
        loadings = model.loadings[:, columns]
        covariance = loadings.T * self._usual_variances @ loadings + np.diag(model.factors.leftover[columns])
        sds = np.sqrt(covariance.diagonal()) + 1e-12
        sizes, ways = np.linalg.eigh(covariance / sds / sds[:, None])
        return np.asarray(ways * np.sqrt(sizes.clip(0)) @ ways.T @ scores)

    @cached_property
    def _usual_variances(self) -> Floats:
        """Of each component, at a setting among the runs that is not one of them."""
        parts, x = self.model.parts, self.model.x[:: 1 + len(self.model.x) // 100]
        return np.asarray(np.mean(parts.predict((x + np.roll(x, 1, axis=0)) / 2)[1] ** 2, axis=1))

    def _formula(self, name: str) -> CurveFormula | None:
        """A distance is taken over the places that some run has reached. A band needs all of its own."""
        formula = self._records.spec.derived.get(name)
        if not isinstance(formula, CurveFormula) or self.columns.keys().isdisjoint(formula.names):
            return None
        if isinstance(formula, Distance):
            return formula.among(self._places)
        return formula if self.columns.keys() >= set(formula.names) else None

    def _places_of(self, formula: CurveFormula) -> Ints:
        return np.array([self.columns[name] for name in formula.names])

    def _at(self, parts: Sequence[Floats], places: Ints) -> Floats:
        return self.model.values(self.model.latent(parts, places), places).clip(*self._first.extent)

    def _function(self, formula: CurveFormula) -> Function:
        """What the components leave out adds to a distance, as it does to that of a run."""
        model, places = self.model, self._places_of(formula)
        if isinstance(formula, Excess):
            return self._worst(formula, places)
        wanted, level = self.curve.wanted[formula.places], model.level[places]
        middle = model.values(level, places)
        rest = np.mean((model.values(level + np.sqrt(model.factors.leftover[places]), places) - middle) ** 2)
        if len(places) > SAMPLED_PLACES and not any(scale.warp for scale in model.scales):
            # The sum of squares is a quadratic form in the components, whatever the number of places.
            shapes = model.values(level + model.loadings[:, places], places) - middle
            root = np.linalg.qr(np.vstack([middle - wanted, shapes]).T).R.T / np.sqrt(len(places))
            return lambda parts: np.sqrt(np.sum((root[0] + np.stack(parts, -1) @ root[1:]) ** 2, -1) + rest)
        some = np.arange(0, len(places), 1 + (len(places) - 1) // SAMPLED_PLACES)
        return lambda parts: np.sqrt(np.mean((self._at(parts, places[some]) - wanted[some]) ** 2, -1) + rest)

    def _worst(self, formula: Excess, places: Ints) -> Function:
        """Among many places, it looks at those that are the worst in some curves like the runs'."""
        model, some = self.model, np.arange(len(places))
        if len(places) > SAMPLED_PLACES:
            means = model.parts.predict(model.x)[0]
            inside = formula.of(self._at(list(means), places)).argsort()[:8]
            spread = normal_scores(len(means))[:, None] * np.array([0.1, 0.5])[:, None]
            near = (np.tile(means[:, inside], 256)[:, None, : spread.shape[2]] + spread).reshape(
                len(means), -1
            )
            worst = formula.at_each(self._at(list(np.hstack([means, near])), places)).argmax(axis=1)
            some = np.unique(worst)
            some = np.union1d(some[:: 1 + len(some) // SAMPLED_PLACES], worst[inside])
        low, high = self.curve.low[formula.places[some]], self.curve.high[formula.places[some]]
        if not any(scale.warp for scale in model.scales):
            # Each limit's excess is then linear in the components. One that nothing possible breaks is none.
            (lowest, highest), level = self._first.extent, model.level[places[some]]
            middle = model.values(level, places[some])
            slopes = (model.values(level + model.loadings[:, places[some]], places[some]) - middle).T
            if (binding := np.concatenate([low > lowest, high < highest])).any():
                offsets = np.concatenate([low - middle, middle - high])
                return partial(_highest, np.vstack([-slopes, slopes])[binding], offsets[binding])

        def worst_of(parts: Sequence[Floats]) -> Floats:
            values = self._at(parts, places[some])
            return np.asarray(np.fmax(low - values, values - high).max(axis=-1))

        return worst_of


def _highest(slopes: Floats, offsets: Floats, parts: Sequence[Floats]) -> Floats:
    """The highest of several linear functions of the parts. `slopes` is functions × parts."""
    flat = np.vstack([np.reshape(parts, (len(parts), -1)), np.ones(parts[0].size)])
    weights, highest = np.column_stack([slopes, offsets]), np.empty(parts[0].size)
    for start in range(0, len(highest), BLOCK):
        highest[start : start + BLOCK] = (weights @ flat[:, start : start + BLOCK]).max(axis=0)
    return highest.reshape(parts[0].shape)
