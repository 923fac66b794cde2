"""Puts a Spec together, section by section."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from nextrun.capacity import MAX_PARAMETERS, check_capacity
from nextrun.errors import NextrunError
from nextrun.loader.candidates import read_candidates
from nextrun.loader.contradictions import check_campaign, check_outcome, check_parameter
from nextrun.loader.curves import Curves, check_long_curves
from nextrun.loader.expressions import check_reachable, check_rules, with_expressions
from nextrun.loader.faults import Faults
from nextrun.loader.head_starts import costs_by_level, with_head_starts
from nextrun.loader.keys import TopLevel, misplaced, validate
from nextrun.loader.libraries import Libraries
from nextrun.loader.normalize import in_full, plain, with_grades_numbered, without_units
from nextrun.loader.paths import check_path, table_source
from nextrun.loader.properties import with_properties
from nextrun.loader.toml_text import parse_toml
from nextrun.sheets import read_descriptors, read_text
from nextrun.spec import Method, Outcome, Parameter, Spec
from nextrun.spec.layout import SheetLayout

Kind = TypeVar("Kind", Parameter, Outcome)

_EXAMPLES = {"parameters": '{ range = [50, 150] } or { values = ["a", "b"] }', "outcomes": '{ goal = "max" }'}
# For one with a mistake, so that the rest of the file is checked in the same round.
_STAND_INS: dict[str, dict[str, Any]] = {"parameters": {"range": (0, 1)}, "outcomes": {"min": 0}}
_NOT_CAMPAIGN_FILES = (".db", ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".docx", ".rtf")


def load_spec(source: str | os.PathLike[str] | Mapping[str, Any]) -> Spec:
    """Paths are relative to the file or, in a dict, to the working folder."""
    if isinstance(source, Mapping):
        return _build(source, Path.cwd(), "the campaign")
    if not isinstance(source, str | os.PathLike):
        raise NextrunError(f"A campaign is the path of its file, or a dict, not a {type(source).__name__}.")
    path = Path(source)
    if path.suffix.lower() in _NOT_CAMPAIGN_FILES:
        raise NextrunError(f"{path} is not a campaign file. Give the text file whose name ends in .toml.")
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a name that is too long
        raise NextrunError(
            f"There is no campaign file {path}. Check the name, or make one with `nextrun init`."
        )
    notes: list[str] = []
    spec = _build(parse_toml(read_text(path, notes=notes), path.name), path.absolute().parent, path.name)
    return replace(spec, notes=(*notes, *spec.notes))


def parse_spec(text: str, folder: Path, *, try_rules: bool = False) -> Spec:
    """`try_rules` also searches for a setting that meets them, which is too slow for every opening."""
    origin = "the campaign file"
    return _build(parse_toml(text, origin), folder, origin, try_rules)


def _build(source: Mapping[str, Any], folder: Path, origin: str, try_rules: bool = False) -> Spec:
    faults = Faults(origin)
    libraries = Libraries()
    document, tables = _without_tables(libraries.spelt_out({**source, "related": None}, folder, faults))
    spec = _read_sections(document, folder, faults)
    for key, message in check_campaign(spec, has_candidates=None in tables):
        faults.add(key, message)
    rules = in_full(document).get("rules", ())
    spec = with_properties(spec, rules, libraries.found, tables, folder)
    spec = with_expressions(spec, rules, faults)
    check_reachable(spec, faults)
    if try_rules and None not in tables:
        check_rules(spec, rules, faults)
    spec = with_head_starts(spec, source.get("related"), folder, faults)
    for key, message in check_long_curves(spec):
        faults.add(key, message)
    spec = libraries.added_to(_with_tables(spec, tables, folder, faults), faults)
    faults.raise_any()
    return spec


def _without_tables(source: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str | None, Any]]:
    """Takes out the descriptors, by parameter, and the candidates, under None. They may be huge."""
    document = dict(source)
    tables: dict[str | None, Any] = {None: document.pop("candidates", None)}
    if isinstance(parameters := document.get("parameters"), Mapping):
        check_capacity(len(parameters), MAX_PARAMETERS, "parameters", "Hold the least important ones still.")
        document["parameters"] = {
            name: dict(p) if isinstance(p, Mapping) else p for name, p in parameters.items()
        }
        for name, entry in document["parameters"].items():
            if isinstance(entry, dict):
                tables[str(name)] = entry.pop("descriptors", None)
    return plain(document), {name: table for name, table in tables.items() if table is not None}


def _read_sections(document: dict[str, Any], folder: Path, faults: Faults) -> Spec:
    top = validate(TopLevel, in_full(document), "", faults)
    faults.raise_any()
    assert top is not None
    if top.storage:
        with faults.at("storage"):
            check_path(top.storage)
    parameters = _read_columns(Parameter, "parameters", top.parameters, faults)
    curves = Curves(folder, top.sheet.get("decimal"), faults)
    outcomes = _read_outcomes(top.outcomes, curves, faults)
    method = validate(Method, top.method, "method.", faults)
    sheet = validate(SheetLayout, in_full(top.sheet), "sheet.", faults)
    if not (parameters and outcomes):
        faults.raise_any()
    stored = {key: value for key, value in document.items() if key != "storage"}
    return Spec(
        parameters,
        outcomes,
        curves=curves.found,
        files=tuple(dict.fromkeys(curves.files)),
        method=method or Method(),
        sheet=sheet or SheetLayout(),
        aim=top.aim,
        seed=top.seed,
        repeats=top.repeats,
        storage=os.environ.get("NEXTRUN_STORAGE") or top.storage,
        document=json.loads(json.dumps(stored, default=lambda _: "a Python function"), parse_constant=str),
    )


def _read_outcomes(entries: dict[str, Any], curves: Curves, faults: Faults) -> tuple[Outcome, ...]:
    placed = [name for name, entry in entries.items() if isinstance(entry, dict) and "at" in entry]
    outcomes = [] if entries else list(_read_columns(Outcome, "outcomes", entries, faults))
    for name, entry in entries.items():
        if name not in placed:
            outcomes += _read_columns(Outcome, "outcomes", {name: entry}, faults)
        elif found := curves.outcomes(name, _spelt_out(Outcome, entry, name, faults), len(placed) == 1):
            outcomes += found
        else:
            faults.unsound.add(name)
            outcomes.append(Outcome(name=name, **_STAND_INS["outcomes"]))
    return tuple(outcomes)


def _read_columns(
    kind: type[Kind], section: str, entries: dict[str, Any], faults: Faults
) -> tuple[Kind, ...]:
    if not entries:
        faults.add(section, f"Add a section [{section}], with lines such as NAME = {_EXAMPLES[section]}.")
    columns = []
    for name, entry in entries.items():
        key, before, column = f"{section}.{name}", len(faults), None
        if not isinstance(entry, dict):
            faults.add(key, misplaced(name) or f"Write its keys in braces, as in {_EXAMPLES[section]}.")
        elif "name" in entry:
            faults.add(f"{key}.name", "There is no such key. The name is what stands before the first =.")
        elif column := validate(
            kind, {**_spelt_out(kind, entry, key, faults), "name": name}, f"{key}.", faults
        ):
            for part, message in (
                check_parameter(column) if isinstance(column, Parameter) else check_outcome(column)
            ):
                faults.add(f"{key}.{part}", message)
        if column is None or len(faults) > before:
            faults.unsound.add(name)
            column = kind.model_validate({"name": name} | _STAND_INS[section])
        columns.append(column)
    return tuple(columns)


def _spelt_out(kind: type[Kind], entry: dict[str, Any], key: str, faults: Faults) -> dict[str, Any]:
    # This one only answers a question about an edit, and is read from the document.
    entry = {part: value for part, value in entry.items() if part != "numbers_in"}
    if kind is Parameter:
        return in_full(costs_by_level(entry))
    return with_grades_numbered(
        without_units(in_full(entry)), lambda part, why: faults.add(f"{key}.{part}", why)
    )


def _with_tables(spec: Spec, tables: dict[str | None, Any], folder: Path, faults: Faults) -> Spec:
    sources, descriptors, candidates, parameters = [], {}, None, spec.parameters
    notes: list[str] = []
    for parameter in (parameter for parameter in parameters if parameter.name in tables):
        with faults.at(f"parameters.{parameter.name}.descriptors"):
            if not parameter.categorical:
                raise NextrunError("Descriptors describe categories, and this is a number. Quote its values.")
            sources.append(table_source(tables[parameter.name], folder))
            descriptors[parameter.name] = read_descriptors(
                sources[-1], parameter, layout=spec.sheet, notes=notes
            )
            _note_path(spec.document["parameters"][parameter.name], "descriptors", tables[parameter.name])
    if None in tables:
        with faults.at("candidates"):
            sources.append(table_source(tables[None], folder))
            candidates = read_candidates(sources[-1], spec, notes)
            _note_path(spec.document, "candidates", tables[None])
        parameters = tuple(map(_without_step, parameters))
    files = tuple(source for source in sources if isinstance(source, Path))
    return replace(
        spec,
        parameters=parameters,
        candidates=candidates,
        descriptors=descriptors,
        files=(*spec.files, *files),
        notes=tuple(dict.fromkeys(notes)),
    )


def _without_step(parameter: Parameter) -> Parameter:
    """Candidates are never rounded. A copy would keep what the parameter has cached."""
    keys = {key: getattr(parameter, key) for key in parameter.model_fields_set - {"step"}}
    return Parameter(**keys).with_properties(parameter.properties)


def _note_path(section: dict[str, Any], key: str, table: object) -> None:
    if isinstance(table, str | os.PathLike):
        section[key] = os.fspath(table)
