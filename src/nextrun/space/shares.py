"""A fair share of a sample for each choice that the rules leave few points: a level, or a side of an "or"."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.constraints import Rule
from nextrun.constraints.conditions import Condition, Junction, on_levels_alone
from nextrun.spec import Spec

SWEEPS = 4


class Fork(NamedTuple):
    """The branches of an "or" that are about numbers, and where one of them has to be chosen."""

    reached: Condition
    branches: list[Condition]


class Shares:
    def __init__(self, spec: Spec) -> None:
        # Whether a parameter applies is a choice too. These rules only name it: they forbid nothing.
        self.switches = [
            Rule(f"({rule.text}) or not ({rule.text})", spec.parameters)
            for rule in spec.conditions.values()
            if not on_levels_alone(rule.condition)
        ]
        named = {name for rule in (*spec.rules, *spec.conditions.values()) for name in rule.names}
        self._categories = [j for j, p in enumerate(spec.parameters) if p.categorical and p.name in named]
        # Where two categories cannot both be even, the one with fewer levels has the last word.
        self._categories.sort(key=lambda j: -spec.parameters[j].bounds[1])
        self._forks = [fork for rule in (*spec.rules, *self.switches) for fork in _forks(rule.condition, ())]

    def draw(self, points: Floats, count: int, rng: np.random.Generator, *, repeats: bool) -> Ints:
        """The rows of a fair sample. With `repeats`, a choice that has too few points has them repeated."""
        if not (self._categories or self._forks) or not len(points):
            return rng.choice(len(points), count, replace=False)
        return rng.choice(len(points), count, replace=repeats, p=self._weights(points))

    def _weights(self, points: Floats) -> Floats:
        """By raking: each choice in turn is given its share, a few times over, as they interact."""
        weights = np.ones(len(points))
        forks = [
            (rows, [branch.holds(points[rows]) for branch in fork.branches])
            for fork in self._forks
            if (rows := fork.reached.holds(points)).any()
        ]
        for _ in range(SWEEPS):
            for rows, branches in forks:
                weights[rows] = _lifted(weights[rows], [branch for branch in branches if branch.any()])
            for j in self._categories:
                rows = points[:, j] >= 0
                levels = points[rows, j].astype(int)
                totals = np.bincount(levels, weights[rows])
                weights[rows] *= totals.sum() / max(np.count_nonzero(totals), 1) / totals[levels]
        weights = np.maximum(weights / weights.sum(), 1e-100)
        return np.asarray(weights / weights.sum())


def _lifted(weights: Floats, branches: list[Bools]) -> Floats:
    """Branches may overlap, so only those with less than an equal share are changed."""
    total = weights.sum()
    for branch in branches:
        inside, outside = weights[branch].sum(), weights[~branch].sum()
        if inside < (fair := total / len(branches)):
            weights = weights * np.where(branch, fair / inside, (total - fair) / outside)
    return weights


def _forks(condition: Condition, path: tuple[Condition, ...]) -> Iterator[Fork]:
    if not isinstance(condition, Junction):
        return
    if condition.every:
        for part in condition.parts:
            yield from _forks(part, path)
        return
    # Where the levels meet the rule by themselves, it says nothing of the numbers.
    path += tuple(part.negated() for part in condition.parts if on_levels_alone(part))
    branches = [part for part in condition.parts if not on_levels_alone(part)]
    if len(branches) > 1:
        yield Fork(Junction(path, every=True), branches)
    for branch in branches:
        yield from _forks(branch, (*path, branch))
