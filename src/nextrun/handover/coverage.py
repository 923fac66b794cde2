"""The region that the runs cover. A model can be sure of itself beyond it, and wrong."""

from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.handover import tuning
from nextrun.surrogates import Surrogates

RIDGE = 0.02  # of each variance: settings that always moved together may still part a little


class Coverage:
    """Of the runs that measured each outcome in `names`, over the numbers that are not fixed."""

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

        That is hidden extrapolation, judged by the Mahalanobis distance as in regression.
        """
        unit, applies = self.space.axes.to_unit(points), self.space.conditions.applies(points)
        distances = [
            np.linalg.norm(np.where(applies, unit - centre, 0)[:, self.numbers] @ whitening, axis=1)
            for centre, whitening in self._ellipsoids
        ]
        return np.asarray(1 - np.max([np.zeros(len(points)), *distances], axis=0))

    @cached_property
    def span(self) -> Floats:
        """Over all levels, as a row of low ends and one of high ends."""
        return self._span_of(self.groups)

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
    def _ellipsoids(self) -> list[tuple[Floats, Floats]]:
        """For each group of runs, their centre, and a map that takes the region they cover to a unit ball."""
        found = []
        for rows in filter(len, self.groups if self.numbers.any() else []):
            unit, applies = self.space.axes.to_unit(self.points[rows]), self.applies[rows]
            # Each stretch of the region counts once, however many runs gathered there.
            distinct = np.unique(np.rint(10 * unit), axis=0, return_index=True)[1]
            centre = (unit * applies)[distinct].sum(axis=0) / np.maximum(applies[distinct].sum(axis=0), 1)
            offsets = np.where(applies, unit - centre, 0)[:, self.numbers]
            covariance = offsets[distinct].T @ offsets[distinct] / len(distinct)
            covariance += np.diag(RIDGE * covariance.diagonal() + 1e-4)
            whitening = np.linalg.cholesky(np.linalg.inv(covariance))
            highest = max(((offsets @ whitening) ** 2).sum(axis=1).max(), 1.5 * self.numbers.sum())
            found.append((centre, whitening / np.sqrt(tuning.LEVERAGE * highest)))
        return found
