"""Each effect as a contrast: a weighted sum of an outcome at a few values, averaged over the other settings.

| term | contrast |
| --- | --- |
| `a` | the high end less the low end; for a category, a level less the mean of the others |
| `a:a` | the mean of both ends less the middle |
| `a:b` | half the change in a's effect from b's low end to its high end |
| `a:b`, parts of one mixture | their even blend less the mean of the two blends that are richest in each |

Where a part of a mixture moves, the others make up the total in proportion: Cox's (1971) direction.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np

from nextrun.analysis.mixture_directions import mixture_sums, with_totals
from nextrun.analysis.ranking import SAMPLE_SIZE, Ranking
from nextrun.arrays import Floats
from nextrun.space.region import Region

BACKGROUNDS, FEWEST_BACKGROUNDS = 64, 8  # settings of the other parameters
TERM_POINTS, PAIR_POINTS = 400, 5_000  # for one term, and for all the interactions together
MOST_LEVELS, MOST_PAIR_ROWS = 100, 40
FEW_COLUMNS = 12  # up to here, backgrounds are balanced in every pair of columns
CENTRE = 0.1  # of a range: a centre point is so near the middle


@dataclass(frozen=True, eq=False)
class Factor:
    """A parameter, with the values that its main effect compares."""

    column: int
    values: Floats  # its low and high end, or its levels
    weights: Floats  # rows × values
    levels: list[str]  # for each row; empty text for a number


@dataclass(frozen=True, eq=False)
class Contrast:
    """One term. It has a row for each level, or pair of levels, that is reported."""

    columns: tuple[int, ...]  # of the parameters: one, one twice over, or two
    levels: list[str]
    points: Floats  # cells × backgrounds × parameters
    weights: Floats  # rows × cells
    coding: Floats  # rows × runs: the term's columns in a regression, whose coefficients are its effects

    def of(self, values: Floats) -> Floats:
        """From values at its points, as … × points, to … × rows."""
        return np.asarray(self.by_background(values).mean(axis=-1))

    def by_background(self, values: Floats) -> Floats:
        """From values at its points, as … × points, to … × rows × backgrounds."""
        return self.weights @ values.reshape(*values.shape[:-1], *self.points.shape[:2])


class Contrasts:
    """For the parameters that `fixed` leaves free. A context is one of them, unless it is fixed."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking, self._space = ranking, ranking.surrogates.space
        self._region = Region.whole(self._space, ranking.fixed_features)
        self._runs = ranking.surrogates.points
        self.sums = [weights * self._region.free for weights in mixture_sums(ranking.spec)]

    @cached_property
    def sample(self) -> Floats:
        """Settings spread over what the rules allow."""
        if self._ranking.spec.candidates is not None:  # which hold no context
            return self._ranking.sample
        return self._region.sample(SAMPLE_SIZE, np.random.default_rng(0))

    @cached_property
    def factors(self) -> list[Factor]:
        """In a mixture of two parts, the first stands for both."""
        mirrored = {int(np.flatnonzero(each)[1]) for each in self.sums if np.count_nonzero(each) == 2}
        free = np.flatnonzero(np.ptp(self.sample, axis=0) > 0).tolist() if len(self.sample) else []
        return [self.factor(j) for j in free if j not in mirrored]

    def single(self) -> Iterator[Contrast]:
        """Main effects and curvature."""
        axes = self._space.axes
        for factor in self.factors:
            j, ends = factor.column, factor.values
            yield from self._contrast([factor], factor.levels, ends[:, None], factor.weights)
            if not axes.categorical[j] and len(between := self.values_of(factor, 3)) == 3:
                low, middle, high = self.unit(j, between)
                weights = np.array([[high - middle, low - high, middle - low]]) / (high - low)
                yield from self._contrast([factor, factor], [""], between[:, None], weights)

    def pairs(self, factors: list[Factor]) -> Iterator[Contrast]:
        """Interactions. A category is crossed over those of its levels at which the other one applies."""
        most = PAIR_POINTS // max(len(factors) * (len(factors) - 1) // 2, 1)
        for first, second in combinations(factors, 2):
            a, b = self._beside(first, second), self._beside(second, first)
            if not 0 < len(a.levels) * len(b.levels) <= MOST_PAIR_ROWS:
                continue
            columns = a.column, b.column
            if shared := [weights for weights in self.sums if weights[list(columns)].all()]:
                points = self._blends(columns, shared[0], self.backgrounds(most // 3))
                yield from self._coded([a, b], [""], points, np.array([[-0.5, 1, -0.5]]))
                continue
            levels = [":".join(filter(None, pair)) for pair in product(a.levels, b.levels)]
            cells = np.array(list(product(a.values, b.values)))
            yield from self._contrast([a, b], levels, cells, np.kron(a.weights, b.weights) / 2, most)

    def _beside(self, factor: Factor, other: Factor) -> Factor:
        conditional = other.column in self._space.conditions.columns
        return self.factor(factor.column, other.column) if conditional else factor

    def groups(self, terms: list[tuple[int, ...]]) -> list[int]:
        """A number for each term, given by its columns. Terms that stand for each other have the same one.

        Those are the levels of a category, and the parts of a mixture.
        """
        mixture = {j: -1 - i for i, each in enumerate(self.sums) for j in np.flatnonzero(each).tolist()}
        keys = [
            frozenset(mixture.get(j, j) for j in each) if mixture.keys() & each else each for each in terms
        ]
        numbers = {key: i for i, key in enumerate(keys)}
        return [numbers[key] for key in keys]

    def values_of(self, factor: Factor, count: int) -> Floats:
        """Up to so many values that can be set, from end to end; or a category's levels."""
        axes, j = self._space.axes, factor.column
        if axes.categorical[j]:
            return factor.values
        unit = np.zeros((count, len(axes.low)))
        low, high = self.unit(j, factor.values).tolist()
        unit[:, j] = np.linspace(low, high, count)
        return np.unique(
            np.append(axes.snap(axes.from_unit(unit))[1:-1, j].clip(*factor.values), factor.values)
        )

    def grid(self, columns: tuple[int, ...], cells: Floats, backgrounds: Floats) -> Floats:
        """Cells × backgrounds × parameters, of the backgrounds in which every cell is a real setting."""
        moved, conditions = list(dict.fromkeys(columns)), self._space.conditions
        points = np.tile(backgrounds, (len(cells), 1))
        points[:, moved] = cells.repeat(len(backgrounds), axis=0)
        real = conditions.applies(points)[:, moved].all(axis=1)
        if self.sums:
            points = with_totals(self._ranking, points, moved)
        points = conditions.canonical(points)
        for weights in (weights for weights in self.sums if weights[moved].any()):
            real &= np.isclose(points @ weights, self.sample[0] @ weights, rtol=1e-3)
        shape = len(cells), len(backgrounds)
        return np.asarray(points.reshape(*shape, -1)[:, real.reshape(shape).all(axis=0)])

    def backgrounds(self, count: int = BACKGROUNDS) -> Floats:
        return self._backgrounds[: max(min(count, BACKGROUNDS) // 2 * 2, FEWEST_BACKGROUNDS)]

    @cached_property
    def _backgrounds(self) -> Floats:
        """Ordered so that the first few already stand for the region, by herding (Chen et al. 2010).

        Without rules each is followed by its mirror image, which makes the average of a straight line exact.
        """
        space, sample = self._space, self._space.conditions.filled_from(self.sample, self.sample)
        axes, groups = space.axes, sample[:, None]
        if not space.spec.rules and space.spec.candidates is None:
            mirrors = np.where(self._region.free, axes.snap(axes.from_unit(1 - axes.to_unit(sample))), sample)
            groups = self._as_factorial(np.stack([sample, mirrors], axis=1))
        x = space.features.undescribed(groups.reshape(-1, sample.shape[1]))
        products = (x[:, :, None] * x[:, None]).reshape(len(x), -1) if x.shape[1] <= FEW_COLUMNS else x * x
        moments = np.hstack([2 * x, products]).reshape(*groups.shape[:2], -1).mean(axis=1)
        moments -= moments.mean(axis=0)
        total, chosen = np.zeros(moments.shape[1]), []
        for _ in range(BACKGROUNDS // groups.shape[1]):
            chosen.append(int((2 * moments @ total + np.vecdot(moments, moments)).argmin()))
            total += moments[chosen[-1]]
            if len(chosen) < len(moments) // 2:
                moments[chosen[-1]] = 1e6  # so that it is not chosen again
        return np.asarray(groups[chosen].reshape(-1, sample.shape[1]))

    def _as_factorial(self, groups: Floats) -> Floats:
        """A number that the runs had at two levels, but for centre points, is averaged over those two."""
        axes, runs = self._space.axes, self._runs[self._ranking.runs.done]
        numbers = self._region.free & ~axes.categorical
        runs = runs[(np.abs(axes.to_unit(runs) - 0.5)[:, numbers] > CENTRE).any(axis=1)]
        for j in np.flatnonzero(numbers):
            if len(levels := np.unique(runs[:, j])) == 2 and j not in self._space.conditions.columns:
                groups[..., j] = np.where(groups[..., j] > groups[:, ::-1, j], levels[1], levels[0])
        return groups

    def _contrast(
        self,
        factors: list[Factor],
        levels: list[str],
        cells: Floats,
        weights: Floats,
        most: int = TERM_POINTS,
    ) -> Iterator[Contrast]:
        count, columns = min(most, TERM_POINTS) // len(cells), tuple(factor.column for factor in factors)
        points = self.grid(columns, cells, self.backgrounds(BACKGROUNDS if self._space.conditions else count))
        yield from self._coded(factors, levels, points[:, : len(self.backgrounds(count))], weights)

    def _coded(
        self, factors: list[Factor], levels: list[str], points: Floats, weights: Floats
    ) -> Iterator[Contrast]:
        """The term of these factors, unless it has no points because they never apply together."""
        if not points.size:
            return
        both = np.concatenate([self._runs, points.reshape(-1, points.shape[2])])
        coding, *others = (self._coding(factor, both) for factor in factors)
        if others:
            coding = (coding[:, None] * others[0]).reshape(-1, len(both))
        at_runs, at_points = np.split(coding, [len(self._runs)], axis=1)
        contrast = Contrast(tuple(factor.column for factor in factors), levels, points, weights, at_runs)
        effects = contrast.of(at_points).diagonal()[:, None]
        yield replace(contrast, coding=at_runs / np.where(np.abs(effects) > 1e-9, effects, np.inf))

    def _blends(self, columns: tuple[int, int], weights: Floats, backgrounds: Floats) -> Floats:
        """Two parts trade what they hold together: the least of the first, half-way, and the most."""
        (a, b), axes, conditions = columns, self._space.axes, self._space.conditions
        backgrounds = conditions.canonical(
            backgrounds[conditions.applies(backgrounds)[:, [a, b]].all(axis=1)]
        )
        both = backgrounds[:, [a, b]] @ weights[[a, b]]
        ends = ((both - weights[b] * np.array([[axes.high[b]], [axes.low[b]]])) / weights[a]).clip(
            axes.low[a], axes.high[a]
        )
        points = np.tile(backgrounds, (3, 1, 1))
        points[:, :, a] = ends[0], ends.mean(axis=0), ends[1]
        points[:, :, b] = (both - weights[a] * points[:, :, a]) / weights[b]
        return points

    def factor(self, j: int, beside: int | None = None) -> Factor:
        """Parameter j. With `beside`, a category keeps only the levels at which that parameter applies."""
        axes, parameter = self._space.axes, self._ranking.spec.parameters[j]
        applies = self._space.conditions.applies(self.sample)
        allowed = self.sample[applies[:, j], j]
        if parameter.categorical and parameter.values:
            levels = np.unique(
                allowed if beside is None else self.sample[applies[:, j] & applies[:, beside], j]
            )
            times = (self._runs[self._ranking.runs.done, j] == levels[:, None]).sum(axis=1)
            levels = levels[np.sort(np.argsort(-times, kind="stable")[:MOST_LEVELS])]
            weights: Floats = (np.eye(len(levels)) * len(levels) - 1) / max(len(levels) - 1, 1)
            rows = slice(1, None) if len(levels) <= 2 else slice(None)
            return Factor(j, levels, weights[rows], [str(parameter.values[int(i)]) for i in levels[rows]])
        ends = np.array([axes.low[j], axes.top[j]])
        if self._ranking.spec.candidates is not None:
            ends = np.array([allowed.min(), allowed.max()])
        least = np.where(np.isin(np.arange(len(axes.low)), self._space.conditions.columns), 0, axes.low)
        for weights in (weights for weights in self.sums if weights[j]):
            others = np.array([axes.high, least]) @ np.where(np.arange(len(weights)) == j, 0, weights)
            ends = ends.clip(*(self.sample[0] @ weights - others) / weights[j])
        return Factor(j, ends, np.array([[-1.0, 1.0]]), [""])

    def _coding(self, factor: Factor, points: Floats) -> Floats:
        """Rows × points, for points that begin with the runs. It is 0 where the parameter does not apply.

        A number is coded from the middle of what the runs have had.
        """
        j, count = factor.column, len(self._runs)
        if self._space.axes.categorical[j]:
            return np.asarray(factor.weights @ (points[:, j] == factor.values[:, None]))
        unit, applies = self.unit(j, points[:, j]), self._space.conditions.applies(points)[:, j]
        made = unit[:count][applies[:count] & self._ranking.runs.done]
        return np.asarray((unit - (made.min() + made.max()) / 2 if len(made) else unit) * applies)[None]

    def unit(self, j: int, values: Floats) -> Floats:
        """Values of parameter j, from 0 at the low end of its range to 1 at the high end."""
        points = np.tile(self._space.axes.low, (len(values), 1))
        points[:, j] = values
        return self._space.axes.to_unit(points)[:, j]
