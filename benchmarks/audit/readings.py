"""What the cells of a run prove, worked out without nextrun."""

import math
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from statistics import fmean, stdev
from typing import Any, NamedTuple

from benchmarks.audit.truth import Case, Run, Setting

FAR = 1e12  # stands for no bound, so that formulas and means need no arithmetic on infinities
GRID = 16


class Interval(NamedTuple):
    """Where a value is known to lie. An exact one has equal ends."""

    low: float
    high: float

    def within(self, low: float, high: float) -> bool:
        return low - _slack(low) <= self.low and self.high <= high + _slack(high)

    def outside(self, low: float, high: float) -> bool:
        return self.high < low - _slack(low) or self.low > high + _slack(high)


def _slack(value: float) -> float:
    return 1e-9 * abs(value)


def is_unbounded(end: float) -> bool:
    return abs(end) > FAR / 1e4


def image(function: Callable[[dict[str, float]], float], box: dict[str, Interval]) -> Interval:
    """The values that a function takes over a box. Its corners are tried, and a grid near each finite end."""
    values = [function(dict(zip(box, point, strict=True))) for point in product(*map(_grid, box.values()))]
    return Interval(min(values), max(values))


def _grid(interval: Interval) -> set[float]:
    low, high = interval
    start = high - abs(high) if is_unbounded(low) else low
    end = low + abs(low) if is_unbounded(high) else high
    return {low, high, *(start + (end - start) * i / GRID for i in range(GRID))}


def _cell(case: Case, outcome: str, cell: Any) -> Interval:
    given, (lowest, highest) = case.outcomes[outcome], case.extent(outcome)
    if "values" in given or not isinstance(cell, str):
        return Interval(case.number(outcome, cell), case.number(outcome, cell))
    if cell.startswith(">"):
        return Interval(float(cell[1:]), min(highest, FAR))
    edge = given["detection_limit"] if cell == "n.d." else float(cell[1:])
    return Interval(0.0 if edge > 0 and _is_amount(case, outcome) else max(lowest, -FAR), edge)


def _is_amount(case: Case, outcome: str) -> bool:
    """Whether <0.05 is taken to be above 0: not with `possible`, a negative reading or a safety limit."""
    if "possible" in case.outcomes[outcome] or any(outcome in case.parts(n) for n in case.having("safety")):
        return False
    headers = case.outcomes[outcome].get("replicates", [outcome])
    cells = (str(run.cells.get(header, "")) for run in case.history for header in headers)
    return not any(cell.lstrip("<>").startswith("-") for cell in cells)


def singles(case: Case, run: Run, outcome: str) -> list[Interval]:
    """Each replicate of a measured outcome, or the one value of a formula."""
    if outcome in case.formulas or outcome in case.replicate_sds:
        return [value] if (value := reading(case, run, outcome)) else []
    headers = case.outcomes[outcome].get("replicates", [outcome])
    return [_cell(case, outcome, run.cells[header]) for header in headers if header in run.cells]


def mean(intervals: Iterable[Interval | None]) -> Interval | None:
    known = [interval for interval in intervals if interval]
    return Interval(*map(fmean, zip(*known, strict=True))) if known else None


@cache  # with bounds among them, the grid is large
def _sd(*replicates: Interval) -> Interval:
    return image(lambda values: stdev(values.values()), {str(i): one for i, one in enumerate(replicates)})


def reading(case: Case, run: Run, outcome: str) -> Interval | None:
    """The run's value, or None where it has none."""
    if name := case.replicate_sds.get(outcome):
        return _sd(*replicates) if len(replicates := singles(case, run, name)) > 1 else None
    if not (formula := case.formulas.get(outcome)):
        return mean(singles(case, run, outcome))
    box = {part: reading(case, run, part) for part in formula.parts}
    return image(lambda parts: formula.value(run.setting | parts), box) if all(box.values()) else None


def noise(case: Case, run: Run, outcome: str) -> float:
    """The true standard deviation of one reading. For a formula, that of all its parts erring one way."""
    if name := case.replicate_sds.get(outcome):
        return run.noise[name] / math.sqrt(2 * len(case.outcomes[name]["replicates"]) - 2)
    if not (formula := case.formulas.get(outcome)):
        return run.noise[outcome]
    true = {part: case.truth(part, run.setting, run.day) for part in formula.parts}
    box = {part: Interval(value, value + run.noise[part]) for part, value in true.items()}
    low, high = image(lambda parts: formula.value(run.setting | parts), box)
    return high - low


def meets_limits(case: Case, run: Run) -> bool:
    """Whether its readings prove it."""
    values = {name: reading(case, run, name) for name in case.having("min", "max")}
    return run.status == "done" and all(v and v.within(*case.limits(name)) for name, v in values.items())


def is_unsafe(case: Case, run: Run) -> bool:
    """Whether any one reading proves it."""
    limits = case.having("safety")
    return any(one.outside(*case.limits(name)) for name in limits for one in singles(case, run, name))


def is_safe(case: Case, run: Run) -> bool:
    """Whether every reading proves it."""
    readings = {name: singles(case, run, name) for name in case.having("safety")}
    return all(
        some and all(one.within(*case.limits(name)) for one in some) for name, some in readings.items()
    )


def latest(runs: Iterable[Run], statuses: tuple[str, ...] = ("done", "failed")) -> Run | None:
    return max((run for run in runs if run.status in statuses), key=lambda run: run.day, default=None)


def same(first: Any, second: Any) -> bool:
    """Of two cells: numbers, words or None."""
    if first is None or second is None or isinstance(first, str) or isinstance(second, str):
        return first == second
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-12)


def same_setting(first: Setting, second: Setting, names: Iterable[str]) -> bool:
    return all(same(first[name], second[name]) for name in names)
