"""The formula by which a column of numbers was worked out from others, recovered from its values."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.drafting.columns import CHANCE, ENOUGH_ROWS, SheetColumn

_MOST_ROWS = 60  # that are fitted
_MOST_INPUTS, _MOST_TRIED = 4, 200  # of one formula; and the sets of inputs of each size
_FEWEST_VALUES = 4  # a column with fewer may be a factor of a fractional design


@dataclass(frozen=True)
class Relation:
    inputs: tuple[SheetColumn, ...]
    pattern: str  # in the language of rules, with {} for each input; empty where it is not that simple

    @property
    def is_sum(self) -> bool:
        return len(self.inputs) > 1 and self.pattern == sum_of(self.inputs).pattern

    @property
    def is_ratio(self) -> bool:
        return self.pattern == "{} / {}" and self.inputs[0].unit == self.inputs[1].unit

    @property
    def reason(self) -> str:
        headers = [f"'{column.header}'" for column in self.inputs]
        if self.is_ratio:
            return "is " + " divided by ".join(headers)
        return ("is the sum of " if self.is_sum else "is worked out from ") + " and ".join(headers)


def worked_out(column: SheetColumn, others: Sequence[SheetColumn], rows: Ints) -> Relation | None:
    """How the column follows from the fewest of the others in these rows, if it does."""
    others = [c for c in others if c.numeric and np.isfinite(c.numbers[rows]).mean() > 0.6]
    table = np.column_stack([c.numbers[rows] for c in (column, *others)])
    table = np.unique(table[np.isfinite(table).all(axis=1)], axis=0)
    if not (column.numeric and others and len(table)):
        return None
    y, values = table[:, 0], {c: v for c, v in zip(others, table.T[1:], strict=True) if np.ptp(v)}
    plain = _sum_or_ratio(column, y, values) if len(y) >= ENOUGH_ROWS and np.ptp(y) else None
    return plain or (_fitted(column, y, values) if values and len(set(y)) >= _FEWEST_VALUES else None)


def sum_of(parts: Sequence[SheetColumn]) -> Relation:
    return Relation(tuple(parts), " + ".join(["{}"] * len(parts)))


def _sum_or_ratio(column: SheetColumn, y: Floats, values: dict[SheetColumn, Floats]) -> Relation | None:
    """The units support these two, so a few rows may be mistyped."""
    alike = [other for other in values if other.unit == column.unit]
    if 2 <= len(alike) <= len(y) / 2:
        weights = np.linalg.lstsq(np.column_stack([values[other] for other in alike]), y)[0]
        parts = [other for other, weight in zip(alike, weights, strict=True) if weight > 0.5]
        if len(parts) > 1 and _close(np.sum([values[part] for part in parts], axis=0), y):
            return sum_of(parts)
    for top, bottom in permutations([other for other in values if other.unit and not column.unit], 2):
        if top.unit == bottom.unit and _close(y * values[bottom], values[top]):
            return Relation((top, bottom), "{} / {}")
    return None


def _close(a: Floats, b: Floats) -> bool:
    """Equal but for rounding, in nearly every row that is not all zeros."""
    near = np.abs(a - b) <= np.minimum(0.02 * np.abs(b), 0.2 * b.std())
    return bool(near[(a != 0) | (b != 0)].mean() > 0.9)


def _fitted(column: SheetColumn, y: Floats, values: dict[SheetColumn, Floats]) -> Relation | None:
    """The first form that gives every row but for rounding, and more closely than chance would."""
    columns, x = list(values), np.column_stack(list(values.values()))
    some = np.linspace(0, len(y) - 1, min(len(y), _MOST_ROWS)).astype(int)
    spread = float(np.diff(np.quantile(np.unique(y), [0.25, 0.75]))[0])
    allowed = 2 * column.rounding + np.minimum(0.005 * np.abs(y), spread / 50)
    trials = list(_trials(x, y))
    tried = sum(len(sets) for _, sets in trials) * len(columns)
    for form, sets in trials:
        with np.errstate(all="ignore"):
            rough = form(x[some][:, sets].swapaxes(0, 1), y[some])[0]
        for inputs in sets[(np.abs(rough - y[some]) <= allowed[some]).all(axis=1)]:
            with np.errstate(all="ignore"):
                (fit,), (weights,) = form(x[None, :, inputs], y)
            misses = np.abs(fit - y)
            checks = len(np.unique(x[:, inputs], axis=0)) - len(weights)
            spare = min(checks, len(set(y)) - 1)
            luck = min(1, 2 * max(misses.max(), 1e-9 * spread) / spread) ** max(spare, 0)
            # Among round values such as 20, 40 and 60, even an exact fit comes easily.
            luck = max(luck * tried, _grid_size(y, column.rounding) ** -max(checks, 0))
            if spare > 1 and (misses <= allowed).all() and luck < CHANCE:
                return _written(form, [columns[j] for j in inputs], y, weights)
    return None


def _grid_size(y: Floats, rounding: float) -> float:
    """The number of points on the coarsest even grid that holds all the values."""
    steps = [round(step / (2 * rounding)) for step in np.diff(np.unique(y)).tolist()]
    return float(sum(steps) / (math.gcd(*steps) or 1) + 1)


# Each form takes several sets of inputs (sets × rows × inputs), and gives each set's fit and weights.
Form = Callable[[Floats, Floats], tuple[Floats, Floats]]


def _linear(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    size = np.abs(x).max(axis=1, keepdims=True) + 1e-300
    design = np.concatenate([x / size, np.ones((*x.shape[:2], 1))], axis=2)
    weights = np.linalg.pinv(design) @ y
    fit = (design @ weights[..., None])[..., 0]
    weights[:, :-1] /= size[:, 0]
    return fit, weights


def _powers(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A product of whole or half powers. Rows with a zero are checked, but not fitted."""
    positive = (y > 0) & (x > 0).all(axis=2)
    logs = np.concatenate([np.log(np.where(x > 0, x, 1)), np.ones((*x.shape[:2], 1))], axis=2)
    heed = positive * np.sqrt(np.abs(y))  # rounding weighs most on the smallest
    weights = np.linalg.pinv(logs * heed[..., None]) @ (heed * np.log(np.where(y > 0, y, 1)))[..., None]
    powers = np.rint(2 * weights[:, :-1, 0]) / 2
    product = np.prod(x ** powers[:, None], axis=2)
    factor = (product @ y / (product**2).sum(axis=1))[:, None]
    return factor * product, np.hstack([powers, factor])


def _fraction(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """One sum of products over another, as in total * ratio / (1 + ratio)."""
    x, terms = x / (np.abs(x).max(axis=1, keepdims=True) + 1e-300), np.ones((*x.shape[:2], 1))
    for j in range(x.shape[2]):
        terms = np.concatenate([terms, terms * x[..., j : j + 1]], axis=2)
    size, count = np.abs(y).max(), terms.shape[2]
    design = np.concatenate([terms, -terms * y[:, None] / size], axis=2)
    weights = np.linalg.svd(design, full_matrices=False)[2][:, -1]
    top, bottom = ((terms @ half[..., None])[..., 0] for half in (weights[:, :count], weights[:, count:]))
    return size * top / bottom, weights[:, 1:]


def _trials(x: Floats, y: Floats) -> Iterator[tuple[Form, Ints]]:
    """Each form with the sets of inputs to try it on, the simplest first."""
    rows, count = x.shape
    sizes = [k for k in range(1, min(count, _MOST_INPUTS) + 1) if math.comb(count, k) <= _MOST_TRIED]
    sets = {k: np.array(list(combinations(range(count), k))) for k in sizes}
    yield from ((form, sets[k]) for k in sizes for form in (_linear, _powers))
    for form in (_linear, _powers) if rows > count + 2 else ():  # those that count in a fit to all columns
        with np.errstate(all="ignore"):
            weights = form(x[None], y)[1][0, :-1]
        shares = weights * x.std(axis=0) / y.std() if form is _linear else weights
        if len(inputs := np.flatnonzero(np.abs(shares) > 0.01)):
            yield form, inputs[None]
    yield from ((_fraction, sets[k]) for k in sizes if 2 ** (k + 1) < min(rows, _MOST_ROWS / 2))


def _written(form: Form, inputs: list[SheetColumn], y: Floats, weights: Floats) -> Relation:
    """With its numbers rounded to three digits."""
    *each, last = (float(f"{weight:.3g}") for weight in weights)
    order = np.argsort(np.array(each) < 0, kind="stable")
    if form is _linear:
        terms = [("{}" if abs(abs(w) - 1) < 0.02 else f"{abs(w):g} * {{}}", w) for w in each]
        pattern = "".join((" - " if terms[j][1] < 0 else " + ") + terms[j][0] for j in order)
        pattern = (f"{last:g}" + pattern) if abs(last) > 0.02 * y.std() else pattern.removeprefix(" + ")
    elif form is _powers:
        terms = [("{}" if abs(w) == 1 else f"{{}}^{abs(w):g}", w) for w in each]
        pattern = "".join((" / " if terms[j][1] < 0 else " * ") + terms[j][0] for j in order)
        pattern = (f"{last:g}" + pattern).removeprefix("1 * ")
    else:
        return Relation(tuple(inputs), "")
    return Relation(tuple(inputs[j] for j in order), pattern.strip())
