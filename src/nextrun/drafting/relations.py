"""Columns that others determine, and so are no free settings."""

from collections.abc import Iterator, Sequence

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.drafting.columns import CHANCE, ENOUGH_ROWS, MOST_COMPARED, SheetColumn
from nextrun.drafting.formulas import Relation, worked_out
from nextrun.drafting.totals import fixed_totals
from nextrun.drafting.vocabulary import AMOUNTS, CLASSES, IDENTIFIERS, SCALES, SUBSTANCES
from nextrun.loader.molecules import means_no_molecule
from nextrun.sheets import conversion


def derived(columns: Sequence[SheetColumn], rows: Ints) -> dict[SheetColumn, str]:
    """How each such column follows from the others. Of two that go together, a name stays and a code goes."""
    columns = [column for column in columns if len(set(np.nan_to_num(column.codes[rows]))) > 1]
    reasons: dict[SheetColumn, str] = {}
    for find in (_copies, _looked_up, _formulas) if len(columns) <= MOST_COMPARED else ():
        reasons |= find([column for column in columns if column not in reasons], rows)
    return reasons


def structures_of(column: SheetColumn, others: Sequence[SheetColumn]) -> dict[str, str] | None:
    """The SMILES of each level, if one of the other columns gives them."""
    for other in (other for other in others if other.molecules and not (column.numeric or column.molecules)):
        substances = sum(not means_no_molecule(level) for level in column.levels)
        pairs = list(dict.fromkeys(filter(all, zip(column.spelt, other.spelt, strict=True))))
        if len(pairs) == len(dict(pairs)) == len({smiles for _, smiles in pairs}) > substances / 2:
            return dict(pairs)
    return None


def fixed_by_levels(columns: Sequence[SheetColumn], rows: Ints) -> dict[SheetColumn, list[SheetColumn]]:
    """For each category, the columns that have one value at each of its levels."""
    if len(columns) < 2 or not len(rows):
        return {}
    table = np.unique(np.nan_to_num([column.codes[rows] for column in columns], nan=-1e300), axis=-1)
    codes, tried = dict(zip(columns, table, strict=True)), len(columns) ** 2
    return {
        key: [column for column in columns if column is not key and _fixes(codes[key], codes[column], tried)]
        for key in columns
        if not key.numeric
    }


def conditions(
    columns: Sequence[SheetColumn], rows: Ints
) -> Iterator[tuple[SheetColumn, tuple[SheetColumn, list[str]]]]:
    """Each setting that is empty or 0 at just some levels of a category, with that category and those levels.

    The dose of "none" needs no more proof. Otherwise gaps and levels must agree in too many rows for chance.
    """
    keys = [c for c in columns if not (c.numeric or c.absent[rows].any() or "`" in c.header)]
    for column in columns if keys and len(columns) <= MOST_COMPARED else ():
        idle = unused(column)[rows]
        for key in keys if idle.any() and not idle.all() else ():
            levels = np.array(key.spelt)[rows]
            off = [str(level) for level in dict.fromkeys(levels[idle])]
            if np.isin(levels[~idle], off).any() or any("'" in x and '"' in x for x in off):
                continue
            some = np.unique(np.nan_to_num([idle, *(c.codes[rows] for c in (key, *columns))]), axis=1)
            its_amount = column.words & key.words or column.words <= AMOUNTS
            if (its_amount and all(map(means_no_molecule, off))) or _fixes(some[1], some[0], len(keys)):
                yield column, (key, off)
                break


def unused(column: SheetColumn) -> Bools:
    """Where it is empty, or is an amount of 0. A temperature of 0 is a setting like any other."""
    scale = column.words & SCALES or (column.unit and conversion(column.unit, "K"))
    if not column.numeric or scale or (column.distinct < 0).any():
        return column.absent
    return np.asarray(column.absent | (column.numbers == 0))


def _copies(columns: Sequence[SheetColumn], rows: Ints) -> dict[SheetColumn, str]:
    columns = sorted(columns, key=lambda column: bool(column.words & IDENTIFIERS or column.molecules))
    reasons: dict[SheetColumn, str] = {}
    for j, column in enumerate(columns):
        if twin := next((c for c in columns[:j] if c not in reasons and _twins(c, column, rows)), None):
            reasons[column] = f"goes with '{twin.header}'"
    return reasons


def _twins(first: SheetColumn, second: SheetColumn, rows: Ints) -> bool:
    """Whether they are one quantity in two units, or two names for the same levels."""
    a, b = first.codes[rows], second.codes[rows]
    if structures_of(first, [second]):
        return True
    if len(rows) < ENOUGH_ROWS or np.isnan(a + b).any():
        return False
    if first.numeric and second.numeric:
        namesake = bool(first.unit) and second.header.startswith((f"{first.name} (", f"{first.name} ["))
        return bool(np.corrcoef(a, b)[0, 1] > (0.8 if namesake else 0.99999)) and first.variety > 3
    pairs = len(set(zip(a, b, strict=True)))
    return 2 * pairs <= len(a) and pairs <= 1.1 * min(len(set(a)), len(set(b)))


def _looked_up(columns: Sequence[SheetColumn], rows: Ints) -> dict[SheetColumn, str]:
    """A substance fixes its properties. Other words that fix several numbers only name a recipe.

    One substance that another fixes stays a setting, since a suggestion has to name it. A rule ties them.
    """
    reasons: dict[SheetColumn, str] = {}
    for key, found in fixed_by_levels(columns, rows).items():
        fixed = [c for c in found if key not in reasons and c not in reasons and not _is_substance(c)]
        numbers = [column for column in fixed if column.numeric]
        recipes = len(set(zip(*(np.nan_to_num(column.codes[rows]) for column in numbers), strict=True)))
        if len(numbers) > 1 and recipes == len(set(key.codes[rows])) and not _is_substance(key):
            reasons[key] = "names the combination of " + " and ".join(f"'{c.header}'" for c in numbers)
        else:
            reasons |= dict.fromkeys(fixed, f"is fixed by '{key.header}'")
    return reasons


def _is_substance(column: SheetColumn) -> bool:
    named = column.words & SUBSTANCES and not column.words & CLASSES
    return not column.numeric and bool(named or column.molecules)


def _fixes(key: Floats, values: Floats, tried: int) -> bool:
    """Whether each level has one value, in too many rows for chance."""
    levels, shares = len(set(key)), np.unique(values, return_counts=True)[1] / len(values)
    luck = float(shares @ shares) ** (len(key) - levels)
    return len(set(zip(key, values, strict=True))) == levels and luck * tried < CHANCE


def _formulas(columns: Sequence[SheetColumn], rows: Ints) -> Iterator[tuple[SheetColumn, str]]:
    """Each column of a formula follows from the rest, so the likeliest to be its result goes first."""
    free = [column for column in columns if column.numeric]
    found = {c: worked_out(c, [other for other in free if other is not c], rows) for c in free}
    sums: dict[SheetColumn, Relation] = {}  # these may still go into a ratio
    while candidates := {column: relation for column, relation in found.items() if relation}:
        column = max(candidates, key=lambda c: (*_likelihood(c, candidates[c]), columns.index(c)))
        relation = candidates[column]
        del found[column]
        if not relation.is_sum and any(column in group for group in fixed_totals(free)):
            continue  # a mixture's part, which a rule keeps in step
        yield column, relation.reason
        free.remove(column)
        sums |= {column: relation} if relation.is_sum else {}
        for other in (c for c in found if c in candidates and column in candidates[c].inputs):
            usable = [total for total in sums if other not in sums[total].inputs]
            found[other] = worked_out(other, [c for c in (*free, *usable) if c is not other], rows)


def _likelihood(column: SheetColumn, relation: Relation) -> tuple[bool, ...]:
    """A result has about as many different values as what goes into it, or more."""
    varied = all(1.5 * column.variety >= other.variety for other in relation.inputs)
    return relation.is_sum, relation.is_ratio and not column.unit and bool(relation.inputs[0].unit), varied
