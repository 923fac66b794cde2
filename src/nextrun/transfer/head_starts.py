"""All that a campaign knows before its own runs, offered to each outcome's model."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import log_expit

from nextrun import tuning as general
from nextrun.arrays import Bools, Floats
from nextrun.models import Layout, LogProbability, Observations, gp_classifier
from nextrun.models.outliers import placeholders, stand_apart
from nextrun.models.transfer import tuning
from nextrun.models.transfer.informed_prior import HeadStart, SignedStart
from nextrun.models.transfer.multi_task import SourceReadings, source_model
from nextrun.models.transfer.parametric import Curve, FittedCurve, peak
from nextrun.records import sign_of
from nextrun.space.region import Region
from nextrun.space.space import Space
from nextrun.spec import Outcome
from nextrun.transfer.expected import formula_curve
from nextrun.transfer.source_runs import Source, columns_of, related_source, stacked

SAMPLE = 256


class Offer(NamedTuple):
    kind: Literal["sources", "guess", "formula"]
    head_start: HeadStart
    sources: tuple[tuple[Source, int], ...] = ()  # each with the number of its readings


class HeadStarts:
    def __init__(self, space: Space, layout: Layout, levels: list[Source]) -> None:
        self._space, self._layout, spec = space, layout, space.spec
        self.sources = [related_source(space, name, runs) for name, runs in spec.related.items()] + levels
        self.guessed = np.array([parameter.guess is not None for parameter in spec.parameters])
        self.offers: dict[str, list[Offer]] = {}  # by outcome, once they have been asked for

    def __bool__(self) -> bool:
        return bool(self.sources or self.guessed.any() or self._space.spec.expectations)

    def signed_starts(
        self, outcome: Outcome, observations: Observations, warped: bool
    ) -> tuple[SignedStart, ...]:
        if outcome.name not in self.offers:
            self.offers[outcome.name] = list(self._offered(outcome, observations, warped)) if self else []
        return tuple(SignedStart(offer.head_start) for offer in self.offers[outcome.name])

    @cached_property
    def guess(self) -> Floats:
        """As a point. What is not guessed is mid-range."""
        axes = self._space.axes
        point: Floats = axes.snap(axes.from_unit(np.full((1, len(axes.low)), 0.5)))[0]
        for j in np.flatnonzero(self.guessed):
            parameter = self._space.spec.parameters[j]
            guess, values = parameter.guess, parameter.values or ()
            point[j] = values.index(guess) if parameter.categorical else guess
        return point

    @cached_property
    def sample(self) -> Floats:
        """Points from all over the space, the same each time."""
        space, rng = self._space, np.random.default_rng(0)
        points = Region.whole(space, space.fixed_features(None)).sample(SAMPLE, rng)
        return np.vstack([points, self.guess]) if self.guessed.any() or not len(points) else points

    @cached_property
    def anywhere(self) -> Floats:
        return self._space.features(self.sample)

    def log_success(self, ours: LogProbability | None, x: Floats, succeeded: Bools) -> LogProbability | None:
        """Where the sources' runs failed, ours may, as far as our own runs so far bear that out."""
        if not any(source.failed.any() for source in self.sources):
            return ours
        layout, where = stacked(self._layout, [(s, np.ones(len(s.x), dtype=bool)) for s in self.sources])
        classifier = gp_classifier(layout, where, ~np.concatenate([s.failed for s in self.sources]))

        def theirs(x: Floats) -> Floats:
            return classifier(np.pad(x, ((0, 0), (0, where.shape[1] - x.shape[1]))) * (layout.variance > 0))

        # A failure of ours where theirs went well has a cause of its own, so only our successes test them.
        odds = tuning.FAILURE_ODDS + float((theirs(x[succeeded]) - math.log(0.9)).sum().clip(max=3))

        def log_success(x: Floats) -> Floats:
            heeded = np.logaddexp(log_expit(odds) + theirs(x), log_expit(-odds))
            return np.asarray(np.minimum(heeded, ours(x)) if ours else heeded)

        return log_success

    def _offered(self, outcome: Outcome, observations: Observations, warped: bool) -> Iterator[Offer]:
        space, sign = self._space, sign_of(outcome)
        if parts := [(s, rows) for s in self.sources if (rows := _usable(s.values[outcome.name])).any()]:
            layout, x = stacked(self._layout, parts)
            y, counts = [s.values[outcome.name][rows] for s, rows in parts], [int(r.sum()) for _, r in parts]
            if layout.variance.any():
                source = np.repeat(np.arange(len(parts)), counts)
                readings = SourceReadings(layout, x, np.concatenate(y), source, self.anywhere, sign, warped)
                yield Offer(
                    "sources", source_model(readings), tuple(zip((s for s, _ in parts), counts, strict=True))
                )
        some = observations[observations.representative(tuning.FITTED_RUNS, 0.2)]
        some = some[_usable(some.y)]
        if expectation := space.spec.expectations.get(outcome.name):
            curve, count = formula_curve(space, expectation), len(expectation.constants)
            if (fitted := FittedCurve(curve, count, self.anywhere, some.x, some.y, measures=True)).varies:
                yield Offer("formula", fitted)
        if sign and self.guessed.any():
            curve, count = self.peak
            fitted = FittedCurve(
                lambda x, scores: -sign * curve(x, scores),
                count,
                self.anywhere,
                some.x,
                some.y,
                measures=False,
            )
            if fitted.varies:
                yield Offer("guess", fitted)

    @cached_property
    def peak(self) -> tuple[Curve, int]:
        columns = np.flatnonzero(columns_of(self._space, self.guessed))
        return peak(self._layout, self._space.features(self.guess[None])[0], columns)


def _usable(values: Floats) -> Bools:
    """The readings that are no placeholders; none, unless there are enough to show a shape."""
    rows = np.isfinite(values)
    if (
        rows.sum() >= general.FEWEST_FOR_SELECTION
    ):  # a lone high value may be the one success, but not 9999 twice
        rows[rows] = ~placeholders(values[rows], stand_apart(values, rows)[rows])
    return np.asarray(rows & (rows.sum() >= tuning.FEWEST_READINGS and np.ptp(values[rows]) > 0))
