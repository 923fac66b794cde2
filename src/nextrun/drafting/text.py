"""The text of a drafted campaign file."""

import keyword
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import numpy as np
import tomlkit

from nextrun.drafting.columns import SheetColumn
from nextrun.drafting.relations import fixed_totals
from nextrun.drafting.roles import GOALS, bookkeeping, status_words
from nextrun.drafting.survey import Survey
from nextrun.drafting.vocabulary import YIELDS
from nextrun.sheets import header_key, meaning_of
from nextrun.spec import reserved_names
from nextrun.spec.readings import impossible, not_detected, side_and_number

_LIST_TRIED, _MOST_SHOWN = 6, 30  # values in a comment


def column_names(survey: Survey) -> dict[SheetColumn, str]:
    """Without the unit, unless two would then be alike."""
    used = (*survey.parameters, *survey.outcomes)
    shared = {key for key, count in Counter(header_key(column.name) for column in used).items() if count > 1}
    shared |= set(map(header_key, reserved_names(column.name for column in survey.outcomes)))
    return {c: c.header if header_key(c.name) in shared else c.name for c in survey.columns}


def file_text(survey: Survey) -> str:
    names = column_names(survey)
    rows = sum(len(table.rows) for table in survey.tables)
    lines = [comment(f"Drafted from the {rows:,} rows of {survey.tables[0].file or 'a table'}.")]
    lines += ["# These are guesses: check each line. You may edit this file at any time."]
    if rules := list(_mixture_rules({column: names[column] for column in survey.parameters})):
        lines += ["\n# These add up so in every row, but for rounding.", entry("rules", rules)]
    lines += ["\n# What you set. Ranges are those tried so far: widen them to search further.\n[parameters]"]
    lines += [_parameter_line(names[column], column) for column in survey.parameters]
    for column in survey.having("extra"):
        lines += [comment(f"Only kept: '{column.header}' {survey.roles[column].reason}".rstrip() + ".")]
        if not bookkeeping(column) and (len(column.distinct) or column.variety <= _MOST_SHOWN):
            lines += [comment(_parameter_line(names[column], column))]
    lines += ["\n# What you measure. Give any of them a goal, or a limit with min or max.\n[outcomes]"]
    lines += [_outcome_line(names[column], column, survey.roles[column].role) for column in survey.outcomes]
    if layout := list(_layout(survey, names)):
        lines += ["\n# How the sheet is read.\n[sheet]", *layout]
    return "\n".join(lines) + "\n"


def _layout(survey: Survey, names: Mapping[SheetColumn, str]) -> Iterator[str]:
    answers, sheets = survey.answers, survey.sheets
    pattern = ", ".join(re.sub(r"[,;\[\]*]", "?", sheet) for sheet in sheets) if survey.other_sheets else None
    keys: dict[str, object] = {"decimal": answers.decimal}
    keys["pattern"] = sheets and (pattern or answers.sheet or (len(sheets) > 1 and "*"))
    for status in survey.having("status"):
        keys["status"] = header_key(status.header) != "status" and status.header
        keys["done"], keys["failed"] = status_words(status, surely=True) or ([], [])
    keys["extras"] = [c.header for c in survey.having("extra") if header_key(c.header) in ("run", "status")]
    yield from (entry(key, value) for key, value in keys.items() if value)
    for label in survey.unsure_rows:
        line = "rows." + entry(label, answers.rows.get(label, ...))
        yield line if label in answers.rows else comment(f'{line}  # "run", or "skip" for a summary')
    if any(survey.unclear.values()):
        yield '# Say what each cell stands for, and remove its #. A result may be "failed", or "" for none.'
    for column, cells in survey.unclear.items():
        key = f"cells.{tomlkit.key(names[column]).as_string()}."
        yield from (key + entry(text, meaning) for text, meaning in column.meanings.items())
        for text in cells:
            offer = meaning_of(text) if column.numeric else "none"
            hint = "" if column.numeric else f"  # add it to the values of {names[column]} too"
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


def _identity(column: SheetColumn) -> dict[str, object]:
    """Its unit, and the headers that it has on other sheets."""
    headers = {header_key(table.headers[j]): table.headers[j] for table, j in column.places}
    others = [header for key, header in headers.items() if key != header_key(column.header)]
    keys = {"unit": column.numeric and column.unit, "columns": others}
    return {key: value for key, value in keys.items() if value}


def _parameter_line(name: str, column: SheetColumn) -> str:
    if not column.numeric:
        return entry(name, {"values": column.levels} | _identity(column))
    tried = column.distinct.tolist()
    if len(tried) < 2 or tried == [0, 1]:
        return entry(name, {"values": tried} | _identity(column))
    keys: dict[str, object] = {"range": [_rounded(tried, 0, ROUND_FLOOR), _rounded(tried, -1, ROUND_CEILING)]}
    if all(value.is_integer() for value in tried):
        keys = {"range": [tried[0], tried[-1]], "step": 1}
    if tried[0] > 0 and tried[-1] >= 100 * tried[0] and np.median(tried) < tried[-1] / 5:
        keys["log"] = True
    hint = f"  # if only those tried will do: values = {toml(tried)}" if len(tried) <= _LIST_TRIED else ""
    return entry(name, keys | _identity(column)) + hint


def _outcome_line(name: str, column: SheetColumn, role: str) -> str:
    keys: dict[str, object] = {"goal": role[:3]} if role in GOALS else {}
    hint = ""
    if column.grades:
        keys |= {"values": column.grades} | ({"min": "pass"} if "pass" in column.grades and not keys else {})
    if (
        column.unit == "%"
        and column.words & YIELDS
        and not any(impossible(x, (0, 100)) for x in column.distinct)
    ):
        keys["possible"], hint = (
            [0, 100],
            "# `possible` says that it cannot truly pass 100. Remove that if it can.\n",
        )
    if undetected := next(filter(not_detected, column.unread), None):
        stated = [number for side, number in map(side_and_number, column.unread) if side < 0]
        if limit := min(stated or column.distinct[column.distinct > 0].tolist(), default=None):
            keys["detection_limit"] = limit
            hint += (
                comment(
                    f"'{undetected}' is taken as below the lowest reading. Put in the true detection limit."
                )
                + "\n"
            )
    return hint + entry(name, keys | _identity(column))


def _rounded(values: Sequence[float], end: int, direction: str) -> float:
    """An end of the range, moved outward to three digits of the range's width, or of itself if smaller."""
    size = min(values[-1] - values[0], abs(values[end]) or math.inf)
    place = Decimal(1).scaleb(math.floor(math.log10(size)) - 2)
    return float((Decimal(f"{values[end]:.15g}") / place).to_integral_value(direction) * place)


def _mixture_rules(names: Mapping[SheetColumn, str]) -> Iterator[str]:
    for group, total in fixed_totals([column for column, name in names.items() if "`" not in name]):
        yield f"{' + '.join(in_rule(names[column]) for column in group)} == {toml(float(total))}"


def in_rule(name: str) -> str:
    return name if name.isidentifier() and not keyword.iskeyword(name.lower()) else f"`{name}`"
