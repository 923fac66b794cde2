"""The region that the runs cover. A model can be sure of itself beyond it, and wrong."""

from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.handover.leverage import Leverage
from nextrun.surrogates import Surrogates


class Coverage:
    """The region covered by the runs that measured each outcome in `names`."""

    def __init__(self, surrogates: Surrogates, names: list[str], fixed_features: Floats) -> None:
        self.space, self.points = surrogates.space, surrogates.points
        self.applies = self.space.conditions.applies(self.points)
        free, categorical = np.isnan(fixed_features), self.space.axes.categorical
        self.numbers, self.categories = free & ~categorical, np.flatnonzero(categorical).tolist()
        groups = [surrogates.kept(name) for name in names] or [np.flatnonzero(surrogates.runs.done)]
        self.groups = list({rows.tobytes(): rows for rows in groups}.values())

    def spans(self, points: Floats) -> Floats:
        """The ends of what runs had at each of a point's levels, as 2 × points × parameters.

        They cross at a level that no run had.
        """
        low, high = (np.tile(end, (len(points), 1)) for end in self.span)
        applies = self.space.conditions.applies(points)
        for j, by_level in self._level_spans.items():
            has = applies[:, j]
            ends = by_level[points[has, j].astype(int)]
            low[has], high[has] = np.maximum(low[has], ends[:, 0]), np.minimum(high[has], ends[:, 1])
        return np.array([low, high])

    def within_spans(self, points: Floats) -> Bools:
        low, high = self.spans(points)
        judged = self.space.conditions.applies(points) & (self.numbers | self.space.axes.categorical)
        return np.asarray((((points >= low) & (points <= high)) | ~judged).all(axis=1))

    def leverage_margin(self, points: Floats) -> Floats:
        """Negative for values that the runs had one by one, but nothing like together.

        Fixed values and contexts count too: a setting that followed one was tried only beside its values.
        """
        unit, applies = self.space.axes.to_unit(points), self.space.conditions.applies(points)
        distances = [
            each.distance(unit[:, self._varied], applies[:, self._varied]) for each in self._leverages
        ]
        return np.asarray(1 - np.max([np.zeros(len(points)), *distances], axis=0))

    @cached_property
    def span(self) -> Floats:
        """The ends of what runs had at any level, as a row of low ends and one of high ends."""
        return self._span_of(self.groups)

    @cached_property
    def _varied(self) -> Bools:
        """The free numbers, and the fixed ones in which the runs differ."""
        return np.asarray(self.numbers | (~self.space.axes.categorical & (self.span[0] < self.span[1])))

    @cached_property
    def _level_spans(self) -> dict[int, Floats]:
        return {
            j: np.array(
                [
                    self._span_of([rows[self.points[rows, j] == level] for rows in self.groups])
                    for level in range(int(max(self.space.axes.high[j], *self.points[:, j])) + 1)
                ]
            )
            for j in self.categories
        }

    def _span_of(self, groups: list[Ints]) -> Floats:
        if not all(map(len, groups)):
            return np.array([[np.inf], [-np.inf]]).repeat(len(self.numbers), axis=1)
        low, high = (
            side
            * np.min(
                [
                    (side * self.points[rows]).max(0, where=self.applies[rows], initial=-np.inf)
                    for rows in groups
                ],
                axis=0,
            )
            for side in (-1, 1)
        )
        # Runs at 54.8 and 54.9 cover 55, where that is the nearest value that can be set.
        axes, spanned = self.space.axes, low <= high
        middle = axes.snap(np.where(spanned, [low, high], axes.low).mean(axis=0)[None])[0]
        spanned &= (high >= axes.low) & (low <= axes.high)
        return np.where(spanned, [np.minimum(low, middle), np.maximum(high, middle)], [low, high])

    @cached_property
    def _leverages(self) -> list[Leverage]:
        unit, applies = self.space.axes.to_unit(self.points), self.applies
        groups = filter(len, self.groups if self.numbers.any() else [])
        return [Leverage(unit[rows][:, self._varied], applies[rows][:, self._varied]) for rows in groups]
