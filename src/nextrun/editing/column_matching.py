"""Matches today's parameters and outcomes with those of the stored campaign file."""

from collections.abc import Callable, Collection, Sequence
from itertools import count
from typing import Literal

from pydantic import TypeAdapter

from nextrun.editing.column_history import ColumnHistory, ColumnVersion, edit_mistake
from nextrun.editing.conversions import same, with_stated
from nextrun.errors import NextrunError, Remedy, Wording
from nextrun.sheets import header_key, is_unit, split_header
from nextrun.spec import Column, Outcome, Parameter, Spec, Value
from nextrun.storage import StoredRun
from nextrun.wording import text_of

COLUMN_HISTORIES = TypeAdapter(list[ColumnHistory])


def histories_json(histories: list[ColumnHistory]) -> str:
    """The JSON to store. It omits empty fields that older stores lack, or that would look like an edit."""
    optional = ("extras", "curve", "at_unit")
    unused = {i: {key for key in optional if not getattr(x, key)} for i, x in enumerate(histories)}
    return COLUMN_HISTORIES.dump_json(histories, exclude=unused, by_alias=True).decode()


def carry_over(
    stored: Sequence[ColumnHistory], spec: Spec, extra_headers: Callable[[], Collection[str]]
) -> list[ColumnHistory]:
    """A history for each parameter and measured outcome, in the file's order, then those no longer listed."""
    columns = [*spec.parameters, *spec.entered]
    claims, unclaimed = _claims(stored, columns)
    keys = {version.key for history in stored for version in history.versions}
    only_kept = set(map(header_key, spec.sheet.extras))
    listed = []
    for column in columns:
        past = claims[column.name]
        extras = {header: unit for history in past for header, unit in history.extras.items()}
        # Once a column is listed, an extra column that is named like it holds something else.
        if not any(history.listed for history in past):
            extras |= _namesakes(column, [h for h in extra_headers() if header_key(h) not in only_kept])
        extras |= {header: _split(header)[1] for header in column.columns if header in extra_headers()}
        extras = {header: unit for header, unit in extras.items() if header_key(header) not in only_kept}
        listed.append(_continued(past, column, keys, extras))
    return listed + [history.model_copy(update={"listed": False}) for history in unclaimed]


def refuse_bare_rename(
    stored: Sequence[ColumnHistory], histories: Sequence[ColumnHistory], spec: Spec, runs: Sequence[StoredRun]
) -> None:
    """One outcome gone and another new would quietly start again with no data, if it was a rename."""
    keys = {history.key for history in stored}
    said_new = {o.name for o in spec.entered if "was" in o.model_fields_set and not o.was}
    listed_before = {history.name for history in stored if history.listed}
    outcomes = [history for history in histories if history.section == "outcomes"]
    new = [x for x in outcomes if x.name not in said_new and keys.isdisjoint(e.key for e in x.versions)]
    entries = {x.entry for x in outcomes if x.listed}  # a curve may gain and lose places
    for old in (x for x in outcomes if new and x.entry not in entries and x.name in listed_before):
        if any(old.read(run) is not None for run in runs):
            raise new[0].mistake(
                f"The outcome {old.entry}, which has results, is gone from the campaign file, and "
                f"{new[0].entry} is new. "
                + Wording(
                    f'If it was renamed, add was = "{old.entry}" to its new name. '
                    f"If {new[0].entry} is another measurement, add was = [] to it.",
                    "Is it the same measurement?",
                ),
                *(Remedy("was", name) for name in (old.entry, "")),
            )


def refuse_other_place_unit(
    stored: Sequence[ColumnHistory], histories: Sequence[ColumnHistory], runs: Sequence[StoredRun]
) -> None:
    """A point is stored under its place, so the reading at 7 weeks would become that at 7 days."""
    today = {name: x for x in histories if x.listed and x.at_unit for name in (x.entry, *x.names)}
    for old in (x for x in stored if x.listed and x.at_unit):
        new = today.get(old.name) or today.get(old.entry)
        if new and not same(old.at_unit, new.at_unit) and any(old.read(run) is not None for run in runs):
            raise edit_mistake(
                f"outcomes.{new.entry}.at_unit",
                f"The places of {new.entry} are now in {new.at_unit}, but its results were recorded at "
                f"places in {old.at_unit}. Keep the places in {old.at_unit}. If that unit was a mistake, "
                f"take it out, record or suggest a run, and then enter {new.at_unit}.",
            )


def _claims(
    stored: Sequence[ColumnHistory], columns: Sequence[Column]
) -> tuple[dict[str, list[ColumnHistory]], list[ColumnHistory]]:
    """Which histories each column continues. `was` goes first, so that a name may be swapped or reused."""
    by_name = {history.name: history for history in stored}
    free = dict(by_name)
    claims: dict[str, list[ColumnHistory]] = {}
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
    past: Sequence[ColumnHistory], column: Column, keys: set[str], extras: dict[str, str | None]
) -> ColumnHistory:
    parameter = column if isinstance(column, Parameter) else None
    outcome = column if isinstance(column, Outcome) else None
    words = [value for value in getattr(column, "values", None) or () if isinstance(value, str)]
    levels, renamed = words or None, dict(column.renamed)
    named = column.unit or _split(column.name)[1]
    past = [_with_unit_of_name(history, named) for history in past]
    versions = [version for history in past for version in _versions_today(history, levels, renamed)]
    unit = (named or versions[0].unit) if versions and versions[0].unit is not None else column.unit
    versions = [_with_unit(version, unit, column) for version in versions]
    if versions and same(versions[0].unit, unit):
        unit = versions[0].unit
    if not versions or versions[0].unit != unit or versions[0].levels or bool(past[0].levels) != bool(levels):
        versions.insert(0, ColumnVersion(key=_new_key(column.name, keys), unit=unit))
    # A parameter that comes back is asked about again: its old `earlier` says nothing of the gap.
    earlier = next((history.earlier for history in past if history.earlier and history.listed), None)
    # A stored `earlier` may be in an older unit. It is read anew when it is changed, or the unit is.
    if parameter and parameter.earlier is not None:
        stands = earlier and earlier[1] == parameter.earlier and same(past[0].unit, unit)
        earlier = earlier if stands else (versions[0].key, parameter.earlier)
    names = [column.name, *column.was, *(name for history in past for name in history.names)]
    used = [*(version.unit or "" for version in versions), *filter(None, extras.values())]
    try:
        conversions = with_stated(
            [step for old in past for step in old.conversions], column, unit or "", used
        )
    except NextrunError as error:
        raise edit_mistake(f"{_section(column)}.{column.name}.convert", error.message) from None
    return ColumnHistory(
        name=column.name,
        names=sorted(set(names)),
        section=_section(column),
        curve=getattr(column, "curve", None),
        at_unit=getattr(column, "at_unit", None),
        levels=levels,
        versions=versions,
        conversions=conversions,
        renamed=renamed,
        earlier=earlier if parameter else None,
        extras=extras,
        detection_limit=outcome.detection_limit if outcome else None,
    )


def _with_unit_of_name(history: ColumnHistory, today: str | None) -> ColumnHistory:
    """From `time (min)` to `time (h)` is a change of unit, though the file states none."""
    before = _split(history.name)[1]
    return history.in_unit(before) if before and today and not same(before, today) else history


def _versions_today(
    history: ColumnHistory, levels: list[str] | None, renamed: dict[str, Value]
) -> list[ColumnVersion]:
    """The history's versions, with the renamings of levels that today's file brings."""
    fresh = {old: new for old, new in renamed.items() if history.renamed.get(old) != new}
    by_case = {level.casefold(): level for level in levels or ()}
    for old in set(history.levels or ()) - set(levels or ()):
        if old.casefold() in by_case:
            fresh.setdefault(old, by_case[old.casefold()])
    mended = {old: new for old, new in fresh.items() if old in history.renamed}
    versions = []
    for version in history.versions:
        onward = {old: fresh.get(text_of(now), now) for old, now in version.levels.items()}
        versions.append(ColumnVersion(key=version.key, unit=version.unit, levels=fresh | onward | mended))
    return versions


def _with_unit(version: ColumnVersion, unit: str | None, column: Column) -> ColumnVersion:
    """Stating a unit for the first time changes no value, unless `convert` says that it does."""
    if version.unit is None and unit is not None:
        return ColumnVersion(
            key=version.key, unit="" if "" in column.convert else unit, levels=version.levels
        )
    return version


def _new_key(name: str, keys: set[str]) -> str:
    key = name if name not in keys else next(k for i in count(2) if (k := f"{name}#{i}") not in keys)
    keys.add(key)
    return key
