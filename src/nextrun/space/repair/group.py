"""Repairs points for rules that share parameters, trying harder for as long as too few come right."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.constraints import Rule
from nextrun.space.axes import Axes
from nextrun.space.repair.choices import Choices
from nextrun.space.repair.constraints import Constraints
from nextrun.space.repair.grid import Grid
from nextrun.space.repair.projection import project
from nextrun.space.repair.rounding import round_off
from nextrun.space.repair.system import Subproblem, System

RETRIED = 64, 256  # the fewest rows in a later attempt, by copying, and the most while none comes right
MOST_NUMBERS = 2_000_000  # in the slopes of one block: rows × comparisons × parameters


class Attempt(NamedTuple):
    enough: float  # no need for it once this share of the rows is right
    jitter: float  # how far the points are moved at random first, in the unit cube
    noise: float  # added to the distances by which each "or" is settled
    extra_digits: int


ATTEMPTS = (
    Attempt(1.0, 0.0, 1e-4, 0),
    Attempt(0.85, 0.0, 0.05, 0),
    Attempt(0.35, 0.03, 0.3, 0),
    Attempt(0.2, 0.2, 1.0, 0),
    Attempt(0.1, 0.1, 0.1, 2),
    Attempt(0.05, 1.0, 0.01, 0),
    Attempt(0.02, 1.0, 3.0, 0),
    Attempt(0.01, 0.5, 0.3, 6),
)


class Group:
    """Its points have only its own columns."""

    def __init__(self, rules: Sequence[Rule], axes: Axes, groups: int = 1) -> None:
        """Where there are many `groups`, each has to repair a larger share for some rows to be left."""
        names = {name for rule in rules for name in rule.names}
        self.rules, self._groups = rules, groups
        self.columns = np.array([j for j, parameter in enumerate(axes.parameters) if parameter.name in names])
        self._parameters, self._digits = [axes.parameters[j] for j in self.columns], axes.extra_digits
        self._conditions = [Rule(rule.text, self._parameters).condition for rule in rules]
        self._toolkits: dict[int, tuple[Grid, Constraints, System]] = {}

    def holds(self, points: Floats) -> Bools:
        holds = np.ones(len(points), dtype=bool)
        for condition in self._conditions:
            holds &= condition.holds(points)
        return holds

    @property
    def forks(self) -> int:
        return self._toolkit(0)[1].forks

    def repair(
        self, points: Floats, low: Floats, high: Floats, redraw: Floats, rng: np.random.Generator
    ) -> Bools:
        """Changes the points in place, each within its own box, and says which now meet the rules."""
        right = self.holds(points)
        for number, attempt in enumerate(ATTEMPTS):
            settled = right & (redraw == 0) if number == 0 and self.forks else right
            if settled.mean() >= attempt.enough ** (1 / self._groups) or not (low < high).any():
                break
            rows = np.flatnonzero(~settled)
            if number:
                rows = np.resize(rows, np.clip(len(rows), RETRIED[0], None if right.any() else RETRIED[1]))
            blocks = 1 + len(rows) * len(self.columns) * len(self._toolkit(0)[2]) // MOST_NUMBERS
            for block in np.array_split(rows, min(blocks, len(rows))):
                with np.errstate(all="ignore"):
                    fair = None if number else redraw[block]
                    repaired = self._attempt(points[block], low[block], high[block], attempt, fair, rng)
                holds = self.holds(repaired)
                points[block[holds]], right[block[holds]] = repaired[holds], True
        return right

    def _toolkit(self, extra_digits: int) -> tuple[Grid, Constraints, System]:
        if extra_digits not in self._toolkits:
            grid = Grid(Axes(self._parameters, self._digits + extra_digits))
            constraints = Constraints(self._conditions, grid)
            self._toolkits[extra_digits] = (
                grid,
                constraints,
                System(constraints.comparisons, len(self.columns)),
            )
        return self._toolkits[extra_digits]

    def _attempt(
        self,
        points: Floats,
        low: Floats,
        high: Floats,
        attempt: Attempt,
        redraw: Floats | None,
        rng: np.random.Generator,
    ) -> Floats:
        grid, constraints, system = self._toolkit(attempt.extra_digits)
        count, every_row = len(points), np.ones(len(points), dtype=bool)
        if attempt.jitter:
            points = grid.snap(_jittered(points, grid.axes, attempt.jitter, rng), low, high)
        problem = Subproblem(low, high, np.zeros((count, len(system)), bool))
        choices = Choices(points, problem, grid, system, attempt.noise, rng, redraw)
        for constraint in constraints.certain:
            choices.take(constraint, every_row)
        if constraints.open and problem.active.any():
            # Which side of an "or" is nearest shows only once the other rules are met.
            points[:] = project(points, problem, grid, system, rng)
        for i in rng.permutation(len(constraints.open)):
            choices.take(constraints.open[i], every_row)
        problem = problem.moving_only(~grid.axes.categorical, points)
        blocked = (system.blocked(points, problem) & problem.active).any(axis=1)
        hopeful = np.flatnonzero(problem.active.any(axis=1) & ~blocked)
        repaired = grid.snap(points, problem.low, problem.high)
        if len(hopeful):
            ideal = project(points[hopeful], problem[hopeful], grid, system, rng)
            repaired[hopeful] = round_off(ideal, problem[hopeful], grid, system, rng)
        return repaired


def _jittered(points: Floats, axes: Axes, amount: float, rng: np.random.Generator) -> Floats:
    moved = axes.from_unit(axes.to_unit(points) + amount * rng.uniform(-1, 1, points.shape))
    levels = np.where(
        rng.random(points.shape) < amount, rng.random(points.shape) * (axes.high + 1) - 0.5, points
    )
    return np.where(axes.categorical, levels, moved)
