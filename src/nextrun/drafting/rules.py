"""Rules that every row of the sheet obeys, so that suggestions resemble the rows."""

import keyword
import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from itertools import combinations

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.capacity import MAX_RULE_CHARACTERS
from nextrun.constraints import Formula
from nextrun.drafting.columns import CHANCE, MOST_COMPARED, SheetColumn
from nextrun.drafting.formulas import Relation, sum_of, worked_out
from nextrun.drafting.relations import fixed_by_levels
from nextrun.drafting.roles import bookkeeping
from nextrun.drafting.survey import Survey
from nextrun.drafting.totals import MOST_PARTS, by_unit, fixed_totals, nearly_constant, subsets, usual_totals
from nextrun.spec import Parameter

_DRAWS = 4000  # settings made by drawing each column's value from a row of its own
_NARROW, _TIGHT = 0.5, 0.1  # the shares of the draws that a range lets through, to be a rule and a total


def drafted_rules(survey: Survey, names: Mapping[SheetColumn, str]) -> dict[str, str]:
    """Each rule, with a remark on where it comes from."""
    return _on_numbers(survey, names) | dict(_on_levels(survey, names))


def _on_levels(survey: Survey, names: Mapping[SheetColumn, str]) -> Iterator[tuple[str, str]]:
    """Where each level of one category comes with only one level of another."""
    columns = [c for c in survey.parameters if "`" not in names[c] and not survey.unclear[c]]
    columns = [column for column in columns if column not in survey.conditions]
    tied = fixed_by_levels(columns if len(columns) <= MOST_COMPARED else (), survey.compared_rows)
    for key, other in ((a, b) for a in tied for b in tied[a] if not b.numeric):
        pairs = dict.fromkeys(pair for pair in zip(other.spelt, key.spelt, strict=True) if all(pair))
        if any("'" in text and '"' in text for pair in pairs for text in pair):
            continue
        choices = (
            f"{in_rule(names[other])} == {_level(level)} and {in_rule(names[key])} in "
            f"[{', '.join(_level(ours) for theirs, ours in pairs if theirs == level)}]"
            for level in dict(pairs.keys())
        )
        rule = " or ".join(f"({choice})" for choice in choices)
        if len(rule) <= MAX_RULE_CHARACTERS and not (key in tied[other] and key.header > other.header):
            yield rule, "the levels that go together"


def only_if(column: SheetColumn, survey: Survey, names: Mapping[SheetColumn, str]) -> str:
    """The condition under which one of the survey's `conditions` applies."""
    key, levels = survey.conditions[column]
    if len(levels) == 1:
        return f"{in_rule(names[key])} != {_level(levels[0])}"
    return f"{in_rule(names[key])} not in [{', '.join(map(_level, levels))}]"


def _level(text: str) -> str:
    return f'"{text}"' if "'" in text else f"'{text}'"


def _on_numbers(survey: Survey, names: Mapping[SheetColumn, str]) -> dict[str, str]:
    columns = [c for c in survey.parameters if c.numeric and len(c.distinct) > 1 and "`" not in names[c]]
    if len(columns) < 2:
        return {}
    rows = _Rows({column: names[column] for column in columns})
    totals = list(fixed_totals(columns))
    rules = {rows.total(rows.written(sum_of(group))): "the total of every row" for group in totals}
    for group, strays in usual_totals([c for c in columns if not any(c in group for group in totals)]):
        totals.append(group)
        remark = f"the total of all but {strays} of the rows: check for a typing mistake"
        rules[rows.total(rows.written(sum_of(group)), usual=True)] = remark
    # A cell that is still unexplained may turn out to lie anywhere.
    known = [column for column in columns if not survey.unclear[column]]
    for extra, text in _kept_columns(survey, known, rows):
        if rows.share_within(text, rows.box) < 1:
            rules[rows.range(text)] = f"the range of '{extra.header}'"
    free = [column for column in known if not any(column in group for group in totals)]
    return rules | dict(_narrow_ranges(free, rows) if len(free) <= MOST_COMPARED else ())


def outward(values: Sequence[float]) -> list[float]:
    """The ends of rising values, each moved outward to three digits of their width, or of itself if less."""

    def moved(end: float, direction: str) -> float:
        size = min(values[-1] - values[0], abs(end) or math.inf)
        place = Decimal(1).scaleb(math.floor(math.log10(size)) - 2)
        return float((Decimal(f"{end:.15g}") / place).to_integral_value(direction) * place)

    return [moved(values[0], ROUND_FLOOR), moved(values[-1], ROUND_CEILING)]


def in_rule(name: str) -> str:
    return name if name.isidentifier() and not keyword.iskeyword(name.lower()) else f"`{name}`"


class _Rows:
    """The numeric settings of the rows, on which each quantity is worked out just as a rule would."""

    def __init__(self, names: Mapping[SheetColumn, str]) -> None:
        self.terms = {column: in_rule(name) for column, name in names.items()}
        self._variables = [
            Parameter(name=name, range=(c.distinct[0], c.distinct[-1])) for c, name in names.items()
        ]
        self._points = np.column_stack([column.numbers for column in names])
        rng = np.random.default_rng(0)
        self.draws = np.column_stack([rng.choice(x[~np.isnan(x)], _DRAWS) for x in self._points.T])
        self.box = rng.uniform(self.draws.min(axis=0), self.draws.max(axis=0), self.draws.shape)

    def written(self, relation: Relation) -> str:
        return relation.pattern.format(*(self.terms[column] for column in relation.inputs))

    def values(self, text: str) -> Floats:
        """In the rows that have its inputs."""
        formula = Formula(text, self._variables)
        used = [variable.name in formula.names for variable in self._variables]
        return formula.evaluate(np.nan_to_num(self._points[~np.isnan(self._points[:, used]).any(axis=1)]))

    def share_within(self, text: str, points: Floats) -> float:
        """Of some points, in the rows' range of a quantity. It is 1 if a row has no value."""
        values = self.values(text)
        return float(self._within(text, points).mean()) if len(values) and np.isfinite(values).all() else 1

    def range(self, text: str) -> str:
        """The rule that keeps a quantity in its range. Only the draws that obey it remain."""
        values, self.draws = self.values(text), self.draws[self._within(text, self.draws)]
        if np.ptp(values) <= 1e-12 * np.abs(values).max():
            return self.total(text)
        low, high = outward([values.min(), values.max()])
        return f"{low:.15g} <= {text} <= {high:.15g}"

    def total(self, text: str, *, usual: bool = False) -> str:
        """The rule that holds a quantity at the roundest value that fits, with the rows' tolerance.

        With `usual`, the value has to fit the middle half of the rows.
        """
        low, lower, middle, upper, high = np.quantile(self.values(text), [0, 0.25, 0.5, 0.75, 1])
        least, most = (0.998 * lower, 1.002 * upper) if usual else (low, high)
        total = next((t for n in range(15) if least <= (t := float(f"{middle:.{n}e}")) <= most), middle)
        total_text = f"{total:.15g}"
        stray = max(abs(Decimal(f"{end:.15g}") - Decimal(total_text)) for end in (low, high))
        if stray <= 1e-12 * abs(total):
            return f"{text} == {total_text}"
        tolerance = stray.quantize(Decimal(1).scaleb(stray.adjusted() - 1), ROUND_CEILING)
        return f"{text} == {total_text} ± {float(tolerance):g}"

    def _within(self, text: str, points: Floats) -> Bools:
        values, drawn = self.values(text), Formula(text, self._variables).evaluate(points)
        return np.asarray((values.min() <= drawn) & (drawn <= values.max()))


def _kept_columns(
    survey: Survey, settings: Sequence[SheetColumn], rows: _Rows
) -> Iterator[tuple[SheetColumn, str]]:
    """The columns that are only kept and are worked out from several settings, each with its formula."""
    extras = [column for column in survey.having("extra") if column.numeric and not bookkeeping(column)]
    if len(settings) + len(extras) > MOST_COMPARED:
        return
    found = {extra: worked_out(extra, settings, survey.compared_rows) for extra in extras}
    sums = {extra: relation for extra, relation in found.items() if relation and relation.is_sum}
    rows.terms |= {extra: f"({rows.written(relation)})" for extra, relation in sums.items()}
    for extra, relation in found.items():
        if sums and not (relation and relation.pattern):
            relation = worked_out(extra, [*settings, *sums], survey.compared_rows)
        if relation and relation.pattern and len(relation.inputs) > 1:
            yield extra, rows.written(relation)


def _narrow_ranges(columns: Sequence[SheetColumn], rows: _Rows) -> Iterator[tuple[str, str]]:
    """Sums, ratios and products that vary far less than they would if each column were set by itself."""
    sums, tried = _steadiest_sums(columns)
    candidates = sums + [
        Relation(pair, pattern)
        for a, b in combinations(columns, 2)
        if min(a.distinct[0], b.distinct[0]) >= 0
        for pair, pattern in (((a, b), "{} * {}"), ((a, b) if b.distinct[0] else (b, a), "{} / {}"))
    ]
    tried += len(candidates)
    promising = [relation for relation in candidates if relation.is_sum or _go_together(*relation.inputs)]
    while promising and len(rows.draws) > 0.05 * _DRAWS:
        shares = {each: rows.share_within(rows.written(each), rows.draws) for each in promising}
        promising = [each for each in promising if _is_narrow(each, shares[each], len(rows.draws), tried)]
        if best := min(promising, key=shares.__getitem__, default=None):
            text = rows.written(best)
            if best.is_sum and shares[best] < _TIGHT and nearly_constant(rows.values(text)):
                yield rows.total(text), "the total of every row"
            else:
                yield rows.range(text), "the range that every row keeps to"
            promising = [each for each in promising if {*each.inputs} != {*best.inputs}]


def _go_together(a: SheetColumn, b: SheetColumn) -> bool:
    """A quick test that spares most pairs the full one."""
    both = ~np.isnan(a.numbers + b.numbers)
    x, y = (column.numbers[both].argsort().argsort() - (both.sum() - 1) / 2 for column in (a, b))
    return bool(abs(x @ y) > 0.5 * (x @ x))


def _is_narrow(relation: Relation, share: float, draws: int, tried: int) -> bool:
    """The range of n independent values spans no more than a share s with chance n s^(n-1) - (n-1) s^n."""
    table = np.column_stack([column.numbers for column in relation.inputs])
    n, share = len(np.unique(table[~np.isnan(table).any(axis=1)], axis=0)), max(share, 1 / draws)
    return share <= _NARROW and (n * share ** (n - 1) - (n - 1) * share**n) * tried < CHANCE


def _steadiest_sums(columns: Sequence[SheetColumn]) -> tuple[list[Relation], int]:
    """For each unit, the sum of all and that whose parts best offset each other; and how many were tried."""
    found, tried = [], 0
    for alike in by_unit(columns):
        x = np.array([column.numbers for column in alike])
        x = x[:, ~np.isnan(x).any(axis=0)]
        if len(alike) < 2 or x.shape[1] < 3 or not np.ptp(x, axis=1).all():
            continue
        tied = np.sort(np.argsort(-np.abs(np.linalg.eigh(np.corrcoef(x))[1][:, 0]))[:MOST_PARTS])
        sets, covariance = subsets(len(tied)), np.cov(x[tied])
        steadiness = ((sets @ covariance) * sets).sum(axis=1) / (sets @ covariance.diagonal())
        best = sets[np.argmin((steadiness + 1e-12) * 1.2 ** sets.sum(axis=1))]  # each part has to help
        found.append(sum_of([alike[j] for j in tied[best > 0]]))
        found += [sum_of(alike)] if alike[0].unit and best.sum() < len(alike) else []
        tried += len(sets)
    return found, tried
