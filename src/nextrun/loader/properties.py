"""Gives each parameter the properties of its levels that rules and formulas name, as in `ligand.price`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nextrun.constraints.syntax import properties_named
from nextrun.errors import NextrunError
from nextrun.loader.paths import table_source
from nextrun.sheets.libraries import Library
from nextrun.sheets.properties import LevelTable, read_property
from nextrun.sheets.settings import table_of_levels
from nextrun.spec import Parameter, Spec


def with_properties(
    spec: Spec,
    rules: Iterable[str],
    libraries: Mapping[str, Library],
    descriptors: Mapping[str | None, Any],
    folder: Path,
) -> Spec:
    """They are read from the file of a parameter's `values`, or else from its `descriptors`."""
    texts: list[object] = [*rules, *(p.only_if for p in spec.parameters)]
    texts += [text for outcome in spec.outcomes for text in (outcome.formula, outcome.expect)]
    named = {pair for text in texts if isinstance(text, str) for pair in properties_named(text)}

    def read(parameter: Parameter, name: str) -> tuple[float | str, ...] | str:
        try:
            tables = []
            if library := libraries.get(parameter.name):
                tables.append(_listed(library, parameter))
            if parameter.name in descriptors:
                table, _, places = table_of_levels(
                    table_source(descriptors[parameter.name], folder), parameter
                )
                tables.append(LevelTable(table, places))
            if tables:
                return read_property(tables, name, spec.sheet.decimal)
        except NextrunError as error:
            return str(error)
        return (
            f"{parameter.name} has no table to take '{name}' from. Give its values or its descriptors as a "
            f"file with a row for each level, and a column '{name}'."
        )

    parameters = (
        p.with_properties(
            {name: read(p, name) for owner, name in named if owner == p.name} if p.values else {}
        )
        for p in spec.parameters
    )
    return replace(spec, parameters=tuple(parameters)) if named else spec


def _listed(library: Library, parameter: Parameter) -> LevelTable:
    """Levels that are numbers have been put in rising order."""
    levels: list[Any] = library.levels if parameter.categorical else library.numbers or []
    places = {level: i for i, level in enumerate(levels)}
    return LevelTable(library.table, [places[level] for level in parameter.values or ()])
