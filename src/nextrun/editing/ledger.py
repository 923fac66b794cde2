"""Carries the lineages of the stored campaign file over to today's file."""

from collections.abc import Callable, Collection, Sequence
from itertools import count
from typing import Literal

from pydantic import TypeAdapter

from nextrun.editing.conversions import same, with_stated
from nextrun.editing.lineage import Era, Lineage, edit_mistake
from nextrun.errors import NextrunError
from nextrun.sheets import header_key, is_unit, split_header
from nextrun.spec import Column, Outcome, Parameter, Spec, Value
from nextrun.wording import text_of

LEDGER = TypeAdapter(list[Lineage])


def ledger_text(ledger: list[Lineage]) -> str:
    """Empty fields that came later are left out, so that a ledger from before is not taken for an edit."""
    unused = {i: {key for key in ("extras", "curve") if not getattr(x, key)} for i, x in enumerate(ledger)}
    return LEDGER.dump_json(ledger, exclude=unused).decode()


def carry_over(
    stored: Sequence[Lineage], spec: Spec, extra_headers: Callable[[], Collection[str]]
) -> list[Lineage]:
    """A lineage for each parameter and measured outcome, in the file's order, then those no longer listed."""
    columns = [*spec.parameters, *spec.entered]
    claims, unclaimed = _claims(stored, columns)
    keys = {era.key for lineage in stored for era in lineage.eras}
    only_kept = set(map(header_key, spec.sheet.extras))
    listed = []
    for column in columns:
        past = claims[column.name]
        extras = {header: unit for lineage in past for header, unit in lineage.extras.items()}
        # Once a column is listed, an extra column that is named like it holds something else.
        if not any(lineage.listed for lineage in past):
            extras |= _namesakes(column, [h for h in extra_headers() if header_key(h) not in only_kept])
        extras |= {header: _split(header)[1] for header in column.columns if header in extra_headers()}
        extras = {header: unit for header, unit in extras.items() if header_key(header) not in only_kept}
        listed.append(_continued(past, column, keys, extras))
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


def _namesakes(column: Column, headers: Sequence[str]) -> dict[str, str | None]:
    """The headers that name a column, with their units. Of several, those in its own unit."""
    names = {header_key(_split(name)[0]) for name in (column.name, *column.columns, *column.was)}
    found = {header: _split(header)[1] for header in headers if header_key(_split(header)[0]) in names}
    own = column.unit or _split(column.name)[1]
    known = [own, *column.convert]
    fitting = {header: unit for header, unit in found.items() if any(same(unit, each) for each in known)}
    units = [unit for unit in found.values() if unit]
    if not fitting and not column.unit and not all(same(unit, own or units[0]) for unit in units):
        raise edit_mistake(
            f"{_section(column)}.{column.name}.unit",
            f"The stored runs have {column.name} in {' and '.join(units)}. Give it the unit that you mean.",
        )
    return fitting or found


def _split(header: str) -> tuple[str, str | None]:
    name, unit = split_header(header)
    return (name, unit) if unit and is_unit(unit) else (header, None)


def _section(column: Column) -> Literal["parameters", "outcomes"]:
    return "parameters" if isinstance(column, Parameter) else "outcomes"


def _continued(
    past: Sequence[Lineage], column: Column, keys: set[str], extras: dict[str, str | None]
) -> Lineage:
    parameter = column if isinstance(column, Parameter) else None
    outcome = column if isinstance(column, Outcome) else None
    words = [value for value in getattr(column, "values", None) or () if isinstance(value, str)]
    levels, renamed = words or None, dict(column.renamed)
    named = column.unit or _split(column.name)[1]
    past = [_with_unit_of_name(lineage, named) for lineage in past]
    eras = [era for lineage in past for era in _eras_today(lineage, levels, renamed)]
    unit = (named or eras[0].unit) if eras and eras[0].unit is not None else column.unit
    eras = [_with_unit(era, unit, column) for era in eras]
    if eras and same(eras[0].unit, unit):
        unit = eras[0].unit
    if not eras or eras[0].unit != unit or eras[0].levels or bool(past[0].levels) != bool(levels):
        eras.insert(0, Era(key=_new_key(column.name, keys), unit=unit))
    # A parameter that comes back is asked about again: its old `earlier` says nothing of the gap.
    earlier = next((lineage.earlier for lineage in past if lineage.earlier and lineage.listed), None)
    # A stored `earlier` may be in an older unit. It is read anew when it is changed, or the unit is.
    if parameter and parameter.earlier is not None:
        stands = earlier and earlier[1] == parameter.earlier and same(past[0].unit, unit)
        earlier = earlier if stands else (eras[0].key, parameter.earlier)
    names = [column.name, *column.was, *(name for lineage in past for name in lineage.names)]
    used = [*(era.unit or "" for era in eras), *filter(None, extras.values())]
    try:
        conversions = with_stated(
            [step for old in past for step in old.conversions], column, unit or "", used
        )
    except NextrunError as error:
        raise edit_mistake(f"{_section(column)}.{column.name}.convert", error.message) from None
    return Lineage(
        name=column.name,
        names=sorted(set(names)),
        section=_section(column),
        curve=getattr(column, "curve", None),
        levels=levels,
        eras=eras,
        conversions=conversions,
        renamed=renamed,
        earlier=earlier if parameter else None,
        extras=extras,
        detection_limit=outcome.detection_limit if outcome else None,
    )


def _with_unit_of_name(lineage: Lineage, today: str | None) -> Lineage:
    """From `time (min)` to `time (h)` is a change of unit, though the file states none."""
    before = _split(lineage.name)[1]
    return lineage.in_unit(before) if before and today and not same(before, today) else lineage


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


def _new_key(name: str, keys: set[str]) -> str:
    key = name if name not in keys else next(k for i in count(2) if (k := f"{name}#{i}") not in keys)
    keys.add(key)
    return key
