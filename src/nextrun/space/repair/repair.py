"""Repairs whole points, group by group, and names the rules to blame where that cannot be done."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.constraints import Rule
from nextrun.errors import Fault, NextrunError
from nextrun.space.axes import Axes
from nextrun.space.repair.group import Group
from nextrun.spec import Parameter

PROBES = 100
MOST_QUESTIONS = 40  # to narrow the blame; each is a search that may fail


class Repair:
    def __init__(self, rules: Sequence[Rule], axes: Axes, switches: Sequence[Rule] = ()) -> None:
        """`switches` always hold: they only offer branches to choose from."""
        self._rules, self._axes = rules, axes
        linked = _linked([*rules, *switches])
        self._groups = [Group(some, axes, len(linked)) for some in linked]

    @cached_property
    def forks(self) -> int:
        """How many times an "or" leaves a choice between numbers."""
        return sum(group.forks for group in self._groups)

    def __call__(self, points: Floats, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
        """For each snapped point, a nearby one in the box that meets every rule, unless none is found.

        The sides of the box are values that may be suggested, or else pins: low == high.
        """
        return self.rows(points, low, high, np.zeros(len(points)), rng)[0]

    def rows(
        self, points: Floats, low: Floats, high: Floats, redraw: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Ints]:
        """The repaired points, and the rows that they came from. Each row may have a box of its own.

        `redraw` is each row's chance that an "or" takes any of its branches, and not the nearest.
        """
        points, rows = points.clip(low, high), np.arange(len(points))
        low, high = np.broadcast_to(low, points.shape), np.broadcast_to(high, points.shape)
        for group in self._groups:
            if len(rows):
                cells = np.ix_(rows, group.columns)
                own = points[cells]
                right = group.repair(own, low[cells], high[cells], redraw[rows], rng)
                points[cells], rows = own, rows[right]
        return points[rows], rows

    def impossible(self, low: Floats, high: Floats) -> NextrunError:
        """The error for a box in which no point was found."""
        failing = (rules for rules in _linked(self._rules) if not self._can_meet(rules, low, high))
        rules = self._fewest(next(failing, self._rules), low, high)
        listed = "".join(f"\n    {rule.text}" for rule in rules)
        subject, them = ("this rule", "it") if len(rules) == 1 else ("these rules together", "one")
        names = {name for rule in rules for name in rule.names}
        axes, remedy = self._axes, f"Loosen {them}, or change the parameters' ranges, steps or values."
        narrowed = [
            _limit(parameter, low[j], high[j])
            for j, parameter in enumerate(axes.parameters)
            if parameter.name in names and (low[j] != axes.low[j] or high[j] != axes.top[j])
        ]
        if narrowed and self._can_meet(rules, axes.low, axes.top):
            subject += f" with {', '.join(narrowed)}"
            remedy = f"Loosen {them}, fix other values, or allow a larger max_change."
        message = f"No setting could be found that meets {subject}:{listed}\n{remedy}"
        return NextrunError(
            message, [Fault(message, f"rules.{self._rules.index(rule) + 1}") for rule in rules]
        )

    def _fewest(self, rules: Sequence[Rule], low: Floats, high: Floats) -> list[Rule]:
        """Drops rules, many at a time and then fewer, for as long as the rest still cannot be met."""
        blamed, size, questions = list(rules), len(rules), 0
        while size > 1:
            size, start = (size + 1) // 2, 0
            while start < len(blamed) and questions < MOST_QUESTIONS:
                rest, questions = blamed[:start] + blamed[start + size :], questions + 1
                if rest and not self._can_meet(rest, low, high):
                    blamed = rest
                else:
                    start += size
        return blamed

    def _can_meet(self, rules: Sequence[Rule], low: Floats, high: Floats) -> bool:
        rng = np.random.default_rng(0)
        points = self._axes.snap(self._axes.from_unit(rng.random((PROBES, len(low)))))
        return len(Repair(rules, self._axes)(points, low, high, rng)) > 0


def _linked(rules: Sequence[Rule]) -> list[list[Rule]]:
    """The rules in groups that share no parameter, each in the order given."""
    leaders: dict[str, str] = {}
    for rule in rules:
        merged = {leaders.setdefault(name, name) for name in rule.names}
        if len(merged) > 1:
            leaders = {
                name: rule.names[0] if leader in merged else leader for name, leader in leaders.items()
            }
    groups: dict[str, list[Rule]] = {}
    for rule in rules:
        groups.setdefault(leaders[rule.names[0]], []).append(rule)
    return list(groups.values())


def _limit(parameter: Parameter, low: float, high: float) -> str:
    if parameter.categorical and parameter.values:
        level = parameter.values[int(low)] if low < len(parameter.values) else "a level that is not listed"
        return f"{parameter.name} = {level}"
    return (
        f"{parameter.name} = {low:.12g}"
        if low == high
        else f"{parameter.name} from {low:.12g} to {high:.12g}"
    )
