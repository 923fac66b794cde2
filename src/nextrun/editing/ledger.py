"""Carries the lineages of the stored campaign file over to today's file."""

from collections.abc import Sequence
from itertools import count

from pydantic import TypeAdapter

from nextrun.editing.lineage import Era, Lineage
from nextrun.sheets import same_unit
from nextrun.spec import Column, Parameter, Spec, Value
from nextrun.wording import text_of

LEDGER = TypeAdapter(list[Lineage])


def carry_over(stored: Sequence[Lineage], spec: Spec) -> list[Lineage]:
    """A lineage for each parameter and measured outcome, in the file's order, then those no longer listed."""
    columns = [*spec.parameters, *spec.measured]
    claims, unclaimed = _claims(stored, columns)
    keys = {era.key for lineage in stored for era in lineage.eras}
    listed = [_continued(claims[column.name], column, keys) for column in columns]
    return listed + [lineage.model_copy(update={"listed": False}) for lineage in unclaimed]


def _claims(
    stored: Sequence[Lineage], columns: Sequence[Column]
) -> tuple[dict[str, list[Lineage]], list[Lineage]]:
    """Which lineages each column continues. `was` goes first, so that a name may be swapped or reused."""
    by_name = {lineage.name: lineage for lineage in stored}
    free = dict(by_name)
    claims: dict[str, list[Lineage]] = {}
    for column in columns:
        applied = by_name[column.name].names if column.name in by_name else []
        claims[column.name] = [free.pop(old) for old in column.was if old in free and old not in applied]
    for column in columns:
        if column.name in free:
            claims[column.name].insert(0, free.pop(column.name))
    for column in columns:
        # A rename that was undone, or a colleague's older copy of the file.
        if not claims[column.name]:
            claims[column.name] = [free.pop(n) for n, old in list(free.items()) if column.name in old.names]
    return claims, list(free.values())


def _continued(past: Sequence[Lineage], column: Column, keys: set[str]) -> Lineage:
    parameter = column if isinstance(column, Parameter) else None
    levels = [str(level) for level in parameter.values or ()] if parameter and parameter.categorical else None
    renamed: dict[str, Value] = dict(parameter.renamed) if parameter else {}
    eras = [era for lineage in past for era in _eras_today(lineage, levels, renamed)]
    unit = column.unit or (eras[0].unit if eras else None)
    eras = [_with_unit(era, unit, column) for era in eras]
    if eras and _same(eras[0].unit, unit):
        unit = eras[0].unit
    if not eras or eras[0].unit != unit or eras[0].levels or bool(past[0].levels) != bool(levels):
        eras.insert(0, Era(key=_new_key(column.name, keys), unit=unit))
    # A parameter that comes back is asked about again: its old `earlier` says nothing of the gap.
    earlier = next((lineage.earlier for lineage in past if lineage.earlier and lineage.listed), None)
    # An `earlier` that stands unchanged keeps the unit that it was written in.
    if parameter and parameter.earlier is not None and (not earlier or earlier[1] != parameter.earlier):
        earlier = (eras[0].key, parameter.earlier)
    names = [column.name, *column.was, *(name for lineage in past for name in lineage.names)]
    return Lineage(
        name=column.name,
        names=sorted(set(names)),
        section="parameters" if parameter else "outcomes",
        levels=levels,
        eras=eras,
        conversions=_conversions(past, column, eras),
        renamed=renamed,
        earlier=earlier if parameter else None,
    )


def _eras_today(lineage: Lineage, levels: list[str] | None, renamed: dict[str, Value]) -> list[Era]:
    """The lineage's eras, with the renamings of levels that today's file brings."""
    fresh = {old: new for old, new in renamed.items() if lineage.renamed.get(old) != new}
    by_case = {level.casefold(): level for level in levels or ()}
    for old in set(lineage.levels or ()) - set(levels or ()):
        if old.casefold() in by_case:
            fresh.setdefault(old, by_case[old.casefold()])
    mended = {old: new for old, new in fresh.items() if old in lineage.renamed}
    eras = []
    for era in lineage.eras:
        onward = {old: fresh.get(text_of(now), now) for old, now in era.levels.items()}
        eras.append(Era(key=era.key, unit=era.unit, levels=fresh | onward | mended))
    return eras


def _with_unit(era: Era, unit: str | None, column: Column) -> Era:
    """Stating a unit for the first time changes no value, unless `convert` says that it does."""
    if era.unit is None and unit is not None:
        return Era(key=era.key, unit="" if "" in column.convert else unit, levels=era.levels)
    return era


def _conversions(
    past: Sequence[Lineage], column: Column, eras: Sequence[Era]
) -> list[tuple[str, str, tuple[float, float]]]:
    """Today's conversions, under the stored spellings of the units, then the older ones that still stand."""
    unit = eras[0].unit or ""
    others = sorted({era.unit or "" for era in eras} - {unit})
    today = [(old, unit, (1.0, 0.0)) for old in others if _same(old, unit)]
    today += [
        (old, unit, scale) for old in others for typed, scale in column.convert.items() if _same(old, typed)
    ]
    stated = [{a, b} for a, b, _ in today]
    return today + [step for lineage in past for step in lineage.conversions if set(step[:2]) not in stated]


def _same(a: str | None, b: str | None) -> bool:
    return a == b or bool(a and b and same_unit(a, b))


def _new_key(name: str, keys: set[str]) -> str:
    key = name if name not in keys else next(k for i in count(2) if (k := f"{name}#{i}") not in keys)
    keys.add(key)
    return key
