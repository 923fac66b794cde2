"""Rounds projected points to values that can be dialled in, so that the comparisons still hold."""

from functools import cache

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.space.repair.grid import Grid
from nextrun.space.repair.projection import project
from nextrun.space.repair.system import Subproblem, System, reach

MOVED = 6  # parameters that one trial may change
TRIAL_NUMBERS = 60_000  # in the trials of one round: rows × trials × parameters
ROUNDS = 4
ROUND_SHARE = 0.1
ROUNDOFF = 4e-15
EXTRA_DIGITS = (1, 2, 3, 4, 6, 8, 9, 10, 11, 13)


def round_off(
    ideal: Floats, problem: Subproblem, grid: Grid, system: System, rng: np.random.Generator
) -> Floats:
    """Steps are settled first, since continuous parameters can make up for them, and not the reverse."""
    continuous, free = grid.axes.continuous, (problem.low < problem.high).any(axis=0)
    points = ideal
    if (free & ~continuous).any():
        points = _descend(ideal, problem, ~continuous, grid, system, rng)
        if not (free & continuous).any():
            return points
        problem = problem.moving_only(continuous, points)
        points = project(points, problem, grid, system)
    points = _descend(points, problem, continuous, grid, system, rng)
    if system.equality.any():
        rough = (_misses(points, problem, system) & system.equality).any(axis=1)
        # Long numbers are a nuisance at the bench, so they are used only where round ones are rare.
        if rough.mean() < 1 - ROUND_SHARE:
            rough &= (problem.active & system.equality & system.curved).any(axis=1)
        if rough.any():
            points[rough] = _refine(points[rough], problem[rough], grid, system, rng)
    return points


def _noise(points: Floats, slopes: Floats) -> Floats:
    """How large a value may be by rounding error alone."""
    return np.asarray(ROUNDOFF * (np.abs(slopes) @ np.abs(points)[..., None])[..., 0] + 1e-300)


def _misses(points: Floats, problem: Subproblem, system: System) -> Bools:
    return np.asarray(
        (system.misses(system.values(points)) > _noise(points, system.slopes(points))) & problem.active
    )


def _descend(
    ideal: Floats, problem: Subproblem, movable: Bools, grid: Grid, system: System, rng: np.random.Generator
) -> Floats:
    """Rounds the movable columns, then takes the best of some trial moves until the comparisons hold."""
    points = np.where(movable, grid.snap(ideal, problem.low, problem.high), ideal)
    rows, patience, widening = np.arange(len(points)), ROUNDS + len(system), 0
    while patience > 0 and widening <= ROUNDS:
        scorer = _Scorer(points[rows], problem[rows], movable, grid, system)
        missing = scorer.total > 0
        if not missing.all():
            rows = rows[missing]
            if not len(rows):
                break
            scorer = _Scorer(points[rows], problem[rows], movable, grid, system)
        best, total = scorer.best(scorer.trials(widening, rng), ideal[rows], rng)
        better = total <= scorer.total
        points[rows[better]] = best[better]
        stalled = (total >= 0.9 * scorer.total).mean() > 0.5
        patience, widening = patience - 1, widening + int(stalled)
    return points


class _Scorer:
    """Scores points near some that miss, allowing for what the columns that are rounded later can do."""

    def __init__(
        self, points: Floats, problem: Subproblem, movable: Bools, grid: Grid, system: System
    ) -> None:
        self._points, self._grid, self._system = points, grid, system
        self._problem = problem.moving_only(movable, points)
        self._slopes, self._scale = system.slopes(points), grid.scale(points)
        later = problem.moving_only(~movable, points)
        fall, rise = reach(self._slopes, points, later.low, later.high)
        noise = _noise(points, self._slopes) + np.where(system.curved, 1e-3, 1e-9) * (rise - fall)
        # An equality that is curved in a continuous parameter is met by more digits, not by trials.
        counted = problem.active & ~(system.equality & system.curved & (movable & grid.axes.continuous).any())
        allowance = np.where(system.strict & (rise == fall), -noise, noise)
        self._ceiling = np.where(counted, allowance - fall, np.inf)[:, None]
        self._floor = np.where(counted & system.equality, -noise - rise, -np.inf)[:, None]
        steepness = np.abs(self._slopes * self._scale[:, None]).max(axis=2)
        self._weights = (counted / np.where(steepness > 0, steepness, 1.0))[:, None]
        self._now = self._sizes(self._excess(points[:, None]))[:, 0]
        self.total = self._now.sum(axis=1)

    def best(self, trials: Floats, ideal: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Each row's trial that misses least, and by how much. Among equals, the nearest to the ideal."""
        totals = self._sizes(self._excess(trials)).sum(axis=2)
        strayed = (np.abs(trials - ideal[:, None]) / self._scale[:, None]).sum(axis=2)
        strayed *= 1 + 0.1 * rng.random(strayed.shape)
        strayed[totals > totals.min(axis=1, keepdims=True) * (1 + 1e-9)] = np.inf
        chosen = np.arange(len(trials)), strayed.argmin(axis=1)
        return trials[chosen], totals[chosen]

    def trials(self, widening: int, rng: np.random.Generator) -> Floats:
        """A few steps along some columns, and then a leap along one, to repair the worst that is left."""
        count, width = self._points.shape
        columns, low, high = (
            self._columns(widening, rng),
            self._problem.low[:, None],
            self._problem.high[:, None],
        )
        moved = columns.shape[1]
        offsets = _offsets(moved, widening)
        if widening:
            affordable = np.clip(TRIAL_NUMBERS // (count * width), 16, 1000)
            offsets = offsets[rng.integers(len(offsets), size=affordable)]
        rows, each = np.arange(count)[:, None], np.arange(len(offsets))
        steps = np.zeros((count, len(offsets), width))
        steps[rows[..., None], each[:, None], columns[:, None]] = offsets
        trials = np.minimum(np.maximum(self._grid.shifted(self._points[:, None], steps), low), high)
        excess, leaper = self._excess(trials), columns[:, each % moved]
        worst = self._sizes(excess).argmax(axis=2)
        leap = -excess[rows, each, worst] / self._slopes[rows, worst, leaper]
        gaps = np.broadcast_to(self._grid.gaps(self._points), self._points.shape)[rows, leaper]
        leap += 0.499 * gaps * np.sign(leap) * ~self._system.equality[worst]  # round past an inequality
        trials[rows, each, leaper] += np.where(np.isfinite(leap), leap, 0.0)
        return self._grid.snap(trials, low, high)

    def _excess(self, trials: Floats) -> Floats:
        values = self._system.values(trials)
        return np.asarray(values - np.minimum(np.maximum(values, self._floor), self._ceiling))

    def _sizes(self, excess: Floats) -> Floats:
        return np.asarray(np.fmin(np.abs(excess), 1e100) * self._weights)

    def _columns(self, widening: int, rng: np.random.Generator) -> Ints:
        """Mostly those that bear on a missed comparison, and are not on a side where they may belong."""
        points, problem = self._points, self._problem
        bears = ((self._now > 0)[:, None].astype(float) @ np.abs(self._slopes))[:, 0] > 0
        inside = (problem.low < points) & (points < problem.high)
        merit = (
            2.0 * bears
            + inside
            + (1 + widening) * rng.random(points.shape)
            + 100 * (problem.low < problem.high)
        )
        count = np.clip((problem.low < problem.high).sum(axis=1).max(), 1, MOVED)
        return np.argsort(-merit, axis=1)[:, :count]


@cache
def _offsets(columns: int, widening: int) -> Floats:
    """At first no step, or one. Then more of them, and longer where there are few columns to try."""
    if not widening:
        single = np.roll(np.eye(columns), 1, axis=1)
        return np.concatenate([0 * single, single, -single])
    rng, radius = np.random.default_rng(widening), widening * 400 ** (1 / max(columns - 1, 1)) / 4
    return np.asarray(np.rint(rng.standard_normal((4000, columns)) * radius ** rng.random((4000, 1))))


def _refine(
    points: Floats, problem: Subproblem, grid: Grid, system: System, rng: np.random.Generator
) -> Floats:
    """One parameter for each equality gets as many more digits as it takes. The others stay round."""
    pivots = _pivots(points, problem, grid, system, rng)
    exact = project(points, problem.moving_only(pivots, points), grid, system, tolerance=1e-15)
    places = np.rint(-np.log10(grid.gaps(exact))) + np.array(EXTRA_DIGITS)[:, None, None]
    up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
    options = np.where(
        pivots, (np.rint(exact * up / down) * down / up).clip(problem.low, problem.high), points
    )
    size = _noise(exact, system.slopes(exact)) / ROUNDOFF
    met = (system.misses(system.values(options)) <= np.minimum(2e-10, 1e-10 * size)) | ~problem.active
    met[-1] = True
    return np.asarray(options[met.all(axis=2).argmax(axis=0), np.arange(len(points))] + 0.0)


def _pivots(
    points: Floats, problem: Subproblem, grid: Grid, system: System, rng: np.random.Generator
) -> Bools:
    """Columns that can meet all the equalities between them, found by Gaussian elimination."""
    room = np.minimum(points - problem.low, problem.high - points) + 1e-3 * (problem.high - problem.low)
    slopes = (system.slopes(points) * problem.active[..., None])[:, system.equality]
    slopes = slopes * (room * rng.uniform(0.5, 1, room.shape))[:, None]
    rows, pivots = np.arange(len(points)), np.zeros(points.shape, dtype=bool)
    negligible = 1e-9 * np.abs(slopes).max(axis=2)
    for i in range(slopes.shape[1]):
        column = np.abs(slopes[:, i]).argmax(axis=1)
        usable = np.abs(slopes[rows, i, column]) > negligible[:, i]
        pivots[rows[usable], column[usable]] = True
        ratio = np.where(usable[:, None], slopes[rows, :, column] / slopes[rows, i, column][:, None], 0.0)
        slopes = slopes - ratio[..., None] * slopes[:, i, None]
    return pivots
