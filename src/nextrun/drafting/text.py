"""The text of a drafted campaign file."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import tomlkit

from nextrun.drafting.columns import SheetColumn, name_and_unit, words_of
from nextrun.drafting.curves import SheetCurve
from nextrun.drafting.relations import structures_of, unused
from nextrun.drafting.roles import GOALS, bookkeeping, status_words
from nextrun.drafting.rules import drafted_rules, in_rule, only_if, outward
from nextrun.drafting.survey import MOST_ASKED, Survey
from nextrun.drafting.vocabulary import YIELDS
from nextrun.loader.molecules import has_rdkit, is_smiles, means_no_molecule
from nextrun.sheets import header_key, meaning_of, quoted
from nextrun.spec import reserved_names
from nextrun.spec.curves import FEW_POINTS
from nextrun.spec.scales import factor_text
from nextrun.spec.stored_reading import impossible, not_detected

_LIST_TRIED, _MOST_SHOWN = 6, 30  # values in a comment


def column_names(survey: Survey) -> dict[SheetColumn, str]:
    """Without the unit, unless two would then be alike."""
    used = (*survey.parameters, *survey.outcomes)
    shared = {key for key, count in Counter(header_key(column.name) for column in used).items() if count > 1}
    shared |= set(map(header_key, reserved_names(column.name for column in survey.outcomes)))
    names = {c: c.header if header_key(c.name) in shared else c.name for c in survey.columns}
    for group in (g for g in survey.replicates if g.readings[0].header == g.readings[1].header):
        names |= {column: f"{column.name} {i}" for i, column in enumerate(group.readings, 1)}
    return names | {column: point for curve in survey.curves for column, point in curve.points.items()}


def outcome_names(survey: Survey) -> dict[SheetColumn, str]:
    """As `column_names`, but a replicate has the name of the outcome that it is a reading of."""
    names = column_names(survey)
    for group in survey.replicates:
        name = names[group.mean] if group.mean else name_and_unit(group.stem)[0]
        taken = {*map(header_key, (*names.values(), *reserved_names(())))}
        name += " mean" if not group.mean and header_key(name) in taken else ""
        names |= dict.fromkeys(group.columns, name)
    return names


def file_text(survey: Survey) -> str:
    names = column_names(survey)
    rows = sum(len(table.rows) for table in survey.tables)
    what = f"{rows:,} {'samples' if survey.long else 'rows'}"
    lines = [comment(f"Drafted from the {what} of {survey.tables[0].file or 'a table'}.")]
    lines += ["# These are guesses: check each line. You may edit this file at any time."]
    if rules := drafted_rules(survey, names):
        lines += [
            "\n# Every row obeys these, and so will suggestions. Remove any that need not hold.\nrules = ["
        ]
        lines += [*(f"  {toml(rule)},  {comment(origin)}" for rule, origin in rules.items()), "]"]
    lines += ["\n# What you set. Ranges are those tried so far: widen them to search further.\n[parameters]"]
    for column in survey.parameters:
        condition = only_if(column, survey, names) if column in survey.conditions else ""
        lines += [_parameter_line(names[column], column, survey.having("extra"), condition)]
    lines += [] if survey.parameters else ["# Add each one, as in: temperature = { range = [50, 150] }"]
    for column in survey.having("extra"):
        lines += [comment(f"Only kept: '{column.header}' {survey.roles[column].reason}".rstrip() + ".")]
        if not (bookkeeping(column) or column.gathered) and (
            len(column.distinct) or column.variety <= _MOST_SHOWN
        ):
            lines += [comment(_parameter_line(names[column], column))]
    lines += ["\n# What you measure. Give any of them a goal, or a limit with min or max.\n[outcomes]"]
    lines += _outcome_lines(survey, names)
    if layout := list(_layout(survey, names)):
        lines += ["\n# How the sheet is read.\n[sheet]", *layout]
    return "\n".join(lines) + "\n"


def _layout(survey: Survey, names: Mapping[SheetColumn, str]) -> Iterator[str]:
    answers, sheets = survey.answers, survey.sheets
    pattern = (
        ", ".join(
            re.sub(r"[,;\[\]*]", "?", sheet) for sheet in filter(None, (survey.settings_sheet, *sheets))
        )
        if survey.other_sheets or survey.settings_sheet
        else None
    )
    keys: dict[str, object] = {"id": survey.id}
    keys |= {"long": survey.long and survey.long.model_dump(exclude_none=True), "decimal": answers.decimal}
    keys["pattern"] = sheets and (pattern or answers.sheet or (len(sheets) > 1 and "*"))
    for status in survey.having("status"):
        keys["status"] = (survey.long or header_key(status.header) != "status") and status.header
        keys["done"], keys["failed"] = status_words(status, surely=True) or ([], [])
    kept = (c.header for c in survey.having("extra") if c.header != survey.id)
    keys["extras"] = [header for header in kept if header_key(header) in ("run", "status")]
    yield from (entry(key, value) for key, value in keys.items() if value)
    for label in survey.unsure_rows:
        line = "rows." + entry(label, answers.rows.get(label, ...))
        yield line if label in answers.rows else comment(f'{line}  # "run", or "skip" to leave it out')
    if any(survey.unclear.values()):
        yield '# Say what each cell stands for, and remove its #. A result may be "failed", or "" for none.'
    for column, cells in survey.unclear.items():
        key = f"cells.{tomlkit.key(names[column]).as_string()}."
        yield from (key + entry(text, meaning) for text, meaning in column.meanings.items())
        for text in cells[:MOST_ASKED]:
            offer = meaning_of(text) if column.numeric else "none"
            hint = "" if column.numeric else f"  # add it to the values of {names[column]} too"
            if column.numeric and column in survey.parameters:
                hint = f"  # widen the range of {names[column]} to take it in"
            if column.gaps_are_zero and text not in column.unread:
                offer, hint = 0, "  # with 0, every row has the same total"
            hint = '  # the detection limit, as in "<0.05"' if column.numeric and not_detected(text) else hint
            yield comment(key + entry(text, ... if offer == "" else offer) + hint)


def toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(entry(key, item) for key, item in value.items()) + " }" if value else "{}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    if value is ...:
        return "..."
    return f"{value:.15g}" if isinstance(value, float) else tomlkit.item(value).as_string()


def entry(key: str, value: object) -> str:
    return f"{tomlkit.key(key).as_string()} = {toml(value)}"


def comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)


def _identity(*columns: SheetColumn) -> dict[str, object]:
    """The unit of a column or of replicates, their other units, and a column's headers on other sheets."""
    column = columns[0]
    headers = {header_key(table.headers[j]): table.headers[j] for table, j in column.places}
    others = [header for key, header in headers.items() if key != header_key(column.header)]
    scales = {unit: scale for c in columns for unit, scale in c.convert.items() if c.numeric}
    keys = {
        "unit": column.numeric and len({c.unit for c in columns}) == 1 and column.unit,
        "columns": len(columns) == 1 and others,
        "convert": {unit: _scale(*scale) for unit, scale in scales.items()},
    }
    return {key: value for key, value in keys.items() if value}


def _scale(factor: float, offset: float) -> object:
    """A number that no decimal gives is written as "1/60"."""
    both = [text if "/" in (text := factor_text(number)) else number for number in (factor, offset)]
    return both if offset else both[0]


def _parameter_line(
    name: str, column: SheetColumn, extras: Sequence[SheetColumn] = (), condition: str = ""
) -> str:
    rest = _identity(column) | ({"only_if": condition} if condition else {})
    if not column.numeric:
        structures, line = _structures(column, extras), {"values": column.levels} | rest
        if isinstance(structures, str):
            return f"{entry(name, line)}  {comment(structures)}"
        return entry(name, line | structures)
    tried = (
        np.unique(column.numbers[~unused(column) & ~np.isnan(column.numbers)])
        if condition
        else column.distinct
    ).tolist()
    if len(tried) < 2 or tried == [0, 1]:
        return entry(name, {"values": tried} | rest)
    keys: dict[str, object] = {"range": outward(tried)}
    if all(value.is_integer() for value in tried):
        keys = {"range": [tried[0], tried[-1]], "step": 1}
    if tried[0] > 0 and tried[-1] >= 100 * tried[0] and np.median(tried) < tried[-1] / 5:
        keys["log"] = True
    hint = f"  # if only those tried will do: values = {toml(tried)}" if len(tried) <= _LIST_TRIED else ""
    return entry(name, keys | rest) + hint


def _structures(column: SheetColumn, extras: Sequence[SheetColumn]) -> dict[str, object] | str:
    """The key that makes its levels molecules, or a remark on why it cannot be used yet."""
    table = structures_of(column, extras)
    if not (table or column.molecules):
        return {}
    if not has_rdkit():
        return "With RDKit installed, `smiles` lets a run on one molecule teach about its like."
    texts = table.values() if table else column.levels
    if bad := quoted((x for x in texts if not (means_no_molecule(x) or is_smiles(x))), most=3):
        return f"These would be molecules, with `smiles`, but for what is no valid SMILES: {bad}."
    return {"smiles": table or True}


def _curve_lines(survey: Survey, curve: SheetCurve) -> Iterator[str]:
    """A point that has a goal becomes a formula, since a curve's own goal is a curve to match."""
    at, name = list(curve.readings), curve.name
    steps = np.unique(np.diff(at).round(9)).tolist()
    even = len(at) > FEW_POINTS and len(steps) == 1
    keys: dict[str, object] = {"at": {"from": at[0], "to": at[-1], "step": steps[0]} if even else at}
    repeats = max(map(len, curve.readings.values()))
    plain = header_key(curve.pattern.replace("{}", "")) == header_key(name)
    more = {
        "at_unit": curve.at_unit,
        "columns": not plain and curve.pattern,
        "replicates": repeats > 1 and [f"{name} rep{i + 1}" for i in range(repeats)],
    }
    keys |= _identity(*curve.columns) | {key: value for key, value in more.items() if value}
    yield "# A curve. To match one, add goal = [...] with a number for each place. A band has min and max."
    yield entry(name, keys)
    points = curve.points
    for place, columns in curve.readings.items():
        if goals := [role for c in columns if (role := survey.roles[c].role) in GOALS]:
            aim = {"formula": in_rule(points[columns[0]]), "goal": goals[0][:3], "unit": columns[0].unit}
            label = f"{'highest' if goals[0] == 'maximize' else 'lowest'} {name} at {toml(place)}"
            yield entry(label, {key: value for key, value in aim.items() if value})


def _outcome_lines(survey: Survey, names: Mapping[SheetColumn, str]) -> Iterator[str]:
    groups, outcomes = {c: g for g in survey.replicates for c in g.columns}, outcome_names(survey)
    curves = {column: curve for curve in survey.curves for column in curve.columns}
    firsts = {curve.columns[0] for curve in survey.curves}
    for column in survey.outcomes:
        role, group = survey.roles[column].role, groups.get(column)
        if column in firsts:
            yield from _curve_lines(survey, curves[column])
        if column in curves or (group and column is not group.readings[0]):
            continue
        columns, identity = group.columns if group else (column,), _identity(column)
        if group:
            identity = {"replicates": [names[c] for c in group.readings]} | _identity(*group.readings)
            identity |= {"unit": unit} if (unit := name_and_unit(group.stem)[1]) else {}
        keys: dict[str, object] = {"goal": role[:3]} if role in GOALS else {}
        if column.grades:
            keys |= {"values": column.grades}
            keys |= {"min": "pass"} if "pass" in column.grades and role not in GOALS else {}
        if identity.get("unit") == "%" and words_of(outcomes[column]) & YIELDS:
            readings = (x for c in columns for x in (*c.distinct, *(text.rstrip("% ") for text in c.unread)))
            if not any(impossible(reading, (0, 100)) for reading in readings):
                keys["possible"] = [0, 100]
                yield "# `possible` says that it cannot truly pass 100. Remove that if it can."
        yield entry(outcomes[column], keys | identity)
