"""Columns that hold the points of one curve, as 'Released 1 h', 'Released 2 h' and 'Released 4 h' do."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextrun.drafting import vocabulary
from nextrun.drafting.columns import SheetColumn, name_and_unit, words_of
from nextrun.sheets import header_key, is_unit
from nextrun.sheets.headers import places_in
from nextrun.spec.curves import FEW_POINTS, point_name

FEWEST_POINTS = 3
SMOOTH = 0.8  # the correlation of neighbouring points, where only that tells a curve from numbered settings
_PLACE_AS_UNIT = re.compile(r"1 ?\w")  # as in 'Strength (1 d)'
_TIMES = frozenset(("d", "day", "days", "week", "weeks", "month", "months", "hour", "hours", "year", "years"))


@dataclass(frozen=True)
class SheetCurve:
    name: str
    pattern: str  # its headers, with {} for the place
    at_unit: str | None
    readings: dict[float, tuple[SheetColumn, ...]]  # by rising place; several are replicates

    @property
    def columns(self) -> list[SheetColumn]:
        return [column for some in self.readings.values() for column in some]

    @property
    def points(self) -> dict[SheetColumn, str]:
        """The name of each column's point."""
        return {c: point_name(self.name, place) for place, some in self.readings.items() for c in some}


def find_curves(columns: Sequence[SheetColumn], others: Collection[SheetColumn]) -> list[SheetCurve]:
    """The longest first. No column is in two of them, and none of `others` is in any."""
    found, used = list[SheetCurve](), set[SheetColumn]()
    families = _families([column for column in columns if column.numeric and column not in others])
    for curve in sorted(families, key=lambda curve: -len(curve.readings)):
        if len(curve.readings) >= FEWEST_POINTS and used.isdisjoint(curve.columns) and _is_curve(curve):
            names = [c.name for c in columns if c not in curve.columns] + [other.name for other in found]
            clashes = header_key(curve.name) in map(header_key, names)
            found.append(replace(curve, name=f"{curve.name} curve {len(found) + 1}") if clashes else curve)
            used.update(curve.columns)
    return found


def _families(columns: Sequence[SheetColumn]) -> Iterator[SheetCurve]:
    """Each set of columns in one unit whose headers differ by one number."""
    families = defaultdict[tuple[str, str, str | None], dict[float, tuple[SheetColumn, ...]]](dict)
    for column in columns:
        label, unit = (
            (column.header, None) if _PLACE_AS_UNIT.match(column.unit or "") else (column.name, column.unit)
        )
        for before, place, after in places_in(column.analyte or label):
            family = families[before, after, unit]
            family[place] = (*family.get(place, ()), column)
    for (before, after, _), family in families.items():
        first = next(iter(family.values()))[0]
        if not first.analyte and any(len(some) > 1 for some in family.values()):
            continue
        word, _, rest = after.strip(" _)]").partition(" ")
        at_unit = word if word and (is_unit(word) or word.lower() in _TIMES) else None
        name = re.sub(r"\b(at|after)\W*$|[(\[@=]\s*$", "", before.replace("_", " ")) + (
            rest if at_unit else after
        )
        name = " ".join(name.split()).strip(" _-,:") or name_and_unit(first.heading)[0] or "curve"
        if len(family) >= FEWEST_POINTS:
            yield SheetCurve(name, f"{before}{{}}{after}", at_unit, dict(sorted(family.items())))


def _is_curve(curve: SheetCurve) -> bool:
    """x1, x2 and x3 are settings or replicates, and so is a temperature at several times."""
    first, places = curve.columns[0], np.array(list(curve.readings))
    words = words_of(curve.name) | first.banner
    measured = first.analyte or words & vocabulary.MEASURED or first.banner & vocabulary.RESULTS
    if words & vocabulary.SET and not measured:
        return False
    counts = places[0] <= 2 and not (places % 1).any() and np.median(np.diff(places)) == 1
    if curve.at_unit or (first.analyte and curve.pattern.endswith("_{}")) or (measured and not counts):
        return True
    table = np.column_stack([some[0].numbers for some in curve.readings.values()])
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < FEWEST_POINTS or (counts and len(places) <= FEW_POINTS):
        return False
    z = (table - table.mean(axis=0)) / (table.std(axis=0) + 1e-100)
    return bool(np.median((z[:, 1:] * z[:, :-1]).mean(axis=0)) > SMOOTH)
