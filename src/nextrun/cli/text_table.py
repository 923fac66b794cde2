"""Tables for people. No cell is ever cut: a table too wide for the terminal goes on in a block below."""

import re
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len

from nextrun.cli.console import printable
from nextrun.sheets import Columns, is_empty
from nextrun.spec import Spec
from nextrun.wording import cell_text, estimate_text, readable, text_of

GAP = "  "
ONLY_ENDS = "Only the ends of a long curve are shown. For every point, add --format csv."
_WHOLE_PART = re.compile(r"\D*\d+")


@dataclass(frozen=True)
class _Column:
    name: str
    lines: list[str]  # heading, unit, rule and cells, all of one width

    @property
    def width(self) -> int:
        return cell_len(self.lines[0])


def layout(table: Columns, spec: Spec, width: int | None, rounded: bool = False) -> str:
    """The table as text. Stored values are exact; `rounded` is for outcomes that may be means."""
    units, whole = _units(spec), table
    if isinstance(table, dict):
        table = {name: column for name, column in table.items() if name not in spec.hidden}
    else:
        table = readable(table, spec)
    has_units = any(name in units for name in table)
    columns = []
    for name, cells in _cells(table, spec, rounded).items():
        heading = [name, units.get(name, "")] if has_units else [name]
        numeric = table[name].dtype.kind in "biuf"
        columns.append(_aligned(heading, _on_the_point(cells) if numeric else cells, right=numeric))
    note = [] if spec.hidden.isdisjoint(whole) else [ONLY_ENDS]
    return "\n\n".join([*map(_joined, _blocks(columns, width)), *note])


def _units(spec: Spec) -> dict[str, str]:
    units = {column.name: column.unit for column in (*spec.parameters, *spec.entered)}
    for outcome in spec.outcomes:
        units |= {outcome.name + suffix: outcome.unit for suffix in ("", "_predicted", "_margin")}
    return {name: f"({unit})" for name, unit in units.items() if unit}


def _cells(table: Columns, spec: Spec, rounded: bool) -> dict[str, list[str]]:
    values = {str(name): column.tolist() for name, column in table.items()}
    predicted = [outcome.name for outcome in spec.outcomes if f"{outcome.name}_predicted" in values]
    spreads = {f"{name}_predicted": values.pop(f"{name}_sd", None) for name in predicted}
    derived = {"p_feasible", *spec.formulas, *spec.derived, *(f"{o.name}_margin" for o in spec.outcomes)}
    settings = {parameter.name for parameter in spec.parameters}
    cells = {}
    for name, column in values.items():
        if (spread := spreads.get(name)) is not None:
            cells[name] = list(map(estimate_text, column, spread))
        elif name in derived or (rounded and name not in settings):
            cells[name] = [cell_text(name, value, spec) for value in column]
        else:
            cells[name] = [_exact(value) for value in column]
    if not spec.limits and set(values.get("p_feasible", ())) == {1}:
        del cells["p_feasible"]  # no limit to miss, and no run has failed
    # Before there is a model, the columns of its estimates are empty.
    return {name: texts for name, texts in cells.items() if any(texts) or name not in {*spreads, *derived}}


def _exact(value: Any) -> str:
    return "" if is_empty(value) else text_of(value)


def _on_the_point(numbers: list[str]) -> list[str]:
    """Padded on the right, so that their decimal points line up."""
    tails = [len(_WHOLE_PART.sub("", number, count=1)) for number in numbers]
    longest = max(tails, default=0)
    return [number + " " * (longest - tail) for number, tail in zip(numbers, tails, strict=True)]


def _aligned(heading: list[str], cells: list[str], right: bool) -> _Column:
    texts = [printable(text).replace("\n", " ") for text in (*heading, *cells)]
    lengths = [len(text) if text.isascii() else cell_len(text) for text in texts]
    width = max(lengths)
    paddings = (" " * (width - length) for length in lengths)
    lines = [pad + text if right else text + pad for text, pad in zip(texts, paddings, strict=True)]
    lines.insert(len(heading), "-" * width)
    return _Column(heading[0], lines)


def _blocks(columns: list[_Column], width: int | None) -> list[list[_Column]]:
    """Groups of columns that fit the width. Each group starts with the run's number, if there is one."""
    key = [column for column in columns if column.name == "run"]
    blocks = [list(key)]
    for column in columns:
        if column.name == "run":
            continue
        needed = sum(each.width + len(GAP) for each in blocks[-1]) + column.width
        if width is not None and needed > width and len(blocks[-1]) > len(key):
            blocks.append(list(key))
        blocks[-1].append(column)
    return blocks


def _joined(block: list[_Column]) -> str:
    lines = (GAP.join(cells).rstrip() for cells in zip(*(column.lines for column in block), strict=True))
    return "\n".join(lines)
