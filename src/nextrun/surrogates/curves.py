"""The posterior of a curve. Its points, its distance and its band are all views of one model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models import (
    CompositeSurrogate,
    FitRequest,
    Layout,
    Observations,
    OutcomeModel,
    normal_scores,
    plain_scale,
)
from nextrun.models.composed import KNOWN_SD
from nextrun.models.curve import CurveModel, model_curve
from nextrun.models.curve_surrogates import ReadingError
from nextrun.models.curve_tuning import SAMPLED_PLACES, TESTED_PLACES
from nextrun.records import Records, marks
from nextrun.spec import Outcome
from nextrun.spec.curves import FEW_POINTS, Curve, CurveFormula, Distance, Excess

BEST_CURVES = 8  # those nearest to a band, which say where it is likely to be broken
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

    @cached_property
    def outliers(self) -> Ints:
        """The rows in which most of the curve is taken for a mistake."""
        model = self.model
        return np.asarray(self.rows[2 * model.kept.sum(axis=1) < model.read.sum(axis=1)])

    def point(self, name: str) -> OutcomeModel | None:
        return self.model.point(self.columns[name]) if name in self.columns else None

    def score(self, outcome: Outcome) -> OutcomeModel | None:
        """Of its distance or its band. None while the readings say nothing of it."""
        if (formula := self._formula(outcome.name)) is None:
            return None
        model, (function, errors) = self.model, self._function(formula)
        parts = (*model.parts.surrogates, *errors)
        usual = function([part.mean(model.x[:: 1 + len(model.x) // 500]) for part in parts])
        scale, complete = plain_scale(usual, marks(outcome)), model.fitted.all(axis=0)
        complete &= (model.kept == model.read).all(axis=1)
        # A run with too few points has only a bound, which any prediction would agree with.
        complete &= np.isfinite(self._records.readings(outcome.name).ends[self.rows, 1])
        own = np.isin(self.rows, self._records.measured(outcome.name))
        checked = np.flatnonzero(complete & own)
        surrogate = CompositeSurrogate(
            parts,
            lambda _, samples: scale.to_latent(function(samples)),
            normal_scores(len(parts)),
            model.x[checked],
            (*model.parts.observations[:, checked], *(checked for _ in errors)),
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
                function, errors = self._function(formula)
                found[name] = function([*parts, *(np.zeros_like(parts[0]) for _ in errors)])
        return found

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

    def _function(self, formula: CurveFormula) -> tuple[Function, list[ReadingError]]:
        """Of the components, and then of any further parts, which come with it."""
        places = self._places_of(formula)
        if isinstance(formula, Excess):
            return self._excess(formula, places)
        return self._distance(formula, places), []

    def _in_units(self, variances: Floats, places: Ints) -> Floats:
        """Standard deviations in the curve's own unit, from latent variances at these places."""
        model, level = self.model, self.model.level[places]
        return model.values(level + np.sqrt(variances), places) - model.values(level, places)

    def _distance(self, formula: CurveFormula, places: Ints) -> Function:
        """What the components leave out of the runs' curves adds to it, as it does to their distances."""
        model = self.model
        wanted, level = self.curve.wanted[formula.places], model.level[places]
        rests = model.factors.rests[np.ix_(model.fitted.all(axis=0), places)]
        middle = model.values(level, places)
        rest = np.mean(self._in_units(np.mean(rests**2, axis=0), places) ** 2)
        if len(places) > SAMPLED_PLACES and not any(scale.warp for scale in model.scales):
            # The sum of squares is a quadratic form in the components, whatever the number of places.
            shapes = model.values(level + model.loadings[:, places], places) - middle
            root = np.linalg.qr(np.vstack([middle - wanted, shapes]).T).R.T / np.sqrt(len(places))
            return lambda parts: np.sqrt(np.sum((root[0] + np.stack(parts, -1) @ root[1:]) ** 2, -1) + rest)
        some = np.arange(0, len(places), 1 + (len(places) - 1) // SAMPLED_PLACES)
        return lambda parts: np.sqrt(np.mean((self._at(parts, places[some]) - wanted[some]) ** 2, -1) + rest)

    def _excess(self, formula: Excess, places: Ints) -> tuple[Function, list[ReadingError]]:
        """The worst of many noisy points lies further out than the smooth curve does.

        So each place is moved outward by some number of its leftover standard deviations. That number has
        the mean and variance that it takes for the best runs' curves, with each other's leftovers added.
        """
        model = self.model
        sds = self._in_units(model.factors.leftover[places] + KNOWN_SD**2, places)
        rows = np.flatnonzero(model.fitted.all(axis=0))
        rows = rows[:: 1 + len(rows) // 500]
        means = model.parts.predict(model.x[rows])[0]
        nearest = formula.of(self._at(list(means), places)).argsort()[:BEST_CURVES]
        best, rests = means[:, nearest], model.factors.rests[np.ix_(rows[nearest], places)]
        read = model.values(model.latent(list(best), places) + rests[:, None], places).clip(
            *self._first.extent
        )
        smooth = formula.at_each(self._at(list(best), places))
        moves = ((formula.of(read)[..., None] - smooth) / sds).min(axis=-1)
        usual, some = float(moves.mean()), self._critical(formula, places, means, best, moves.mean() * sds)
        low, high = self.curve.low[formula.places[some]], self.curve.high[formula.places[some]]
        errors, places, sds = [ReadingError(float(moves.var()), len(model.x))], places[some], sds[some]
        (lowest, highest), level = self._first.extent, model.level[places]
        binding = np.concatenate([low > lowest, high < highest])  # a limit that nothing can break is none
        if binding.any() and not any(scale.warp for scale in model.scales):
            # Each limit's excess is then linear in the parts.
            middle = model.values(level, places)
            slopes = (model.values(level + model.loadings[:, places], places) - middle).T
            slopes = np.column_stack([np.vstack([-slopes, slopes]), np.tile(sds, 2)])
            offsets = np.concatenate([low - middle, middle - high]) + usual * slopes[:, -1]
            return partial(_highest, slopes[binding], offsets[binding]), errors

        def worst_of(parts: Sequence[Floats]) -> Floats:
            values, moved = self._at(parts[:-1], places), (usual + parts[-1][..., None]) * sds
            return np.asarray((np.fmax(low - values, values - high) + moved).max(axis=-1))

        return worst_of, errors

    def _critical(self, formula: Excess, places: Ints, means: Floats, best: Floats, moved: Floats) -> Ints:
        """Which of the places to look at. Among many, those that are the worst in curves like the runs'.

        `means` and `best` are components × runs, of all runs and of those that keep best to the band.
        """
        if len(places) <= SAMPLED_PLACES:
            return np.arange(len(places))
        scores = normal_scores(len(means))
        centres = best[:, np.arange(scores.shape[1]) % best.shape[1]]
        curves = np.hstack([best, means, centres + 0.1 * scores, centres + 0.5 * scores])
        worst = (formula.at_each(self._at(list(curves), places)) + moved).argmax(axis=1)
        some = np.unique(worst)
        return np.union1d(some[:: 1 + len(some) // SAMPLED_PLACES], worst[: best.shape[1]])


def _highest(slopes: Floats, offsets: Floats, parts: Sequence[Floats]) -> Floats:
    """The highest of several linear functions of the parts. `slopes` is functions × parts."""
    flat = np.vstack([np.reshape(parts, (len(parts), -1)), np.ones(parts[0].size)])
    weights, highest = np.column_stack([slopes, offsets]), np.empty(parts[0].size)
    for start in range(0, len(highest), BLOCK):
        highest[start : start + BLOCK] = (weights @ flat[:, start : start + BLOCK]).max(axis=0)
    return highest.reshape(parts[0].shape)
