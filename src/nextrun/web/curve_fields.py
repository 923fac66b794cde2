"""A long curve has one field on a page, which holds all its readings with semicolons between them."""

from collections.abc import Mapping, Sequence
from typing import Any

from nextrun.errors import Fault, NextrunError
from nextrun.sheets.curves import SEPARATOR, split_readings
from nextrun.spec import Spec
from nextrun.web.paging import editable


def curve_text(stored: Mapping[str, Any], columns: Sequence[str], spec: Spec) -> str:
    texts = [editable(stored.get(column), spec) for column in columns]
    return f"{SEPARATOR} ".join(texts) if any(texts) else ""


def spread_fields(
    spec: Spec, rows: Sequence[Mapping[str, Any]], erase: Mapping[int, Sequence[str]]
) -> tuple[list[dict[str, Any]], dict[int, list[str]]]:
    """The rows and what to erase from each run, by point. A gap in a field erases that point."""
    fields = spec.long_curve_columns
    spread = [dict(row) for row in rows]
    erased = {run: [c for name in names for c in fields.get(name, [name])] for run, names in erase.items()}
    for number, row in enumerate(spread, 1):
        for name in fields.keys() & row.keys():
            texts, columns = split_readings(str(row.pop(name))), fields[name]
            if len(texts) != len(columns):
                message = f"It takes {len(columns):,} readings, and has {len(texts):,}. "
                message += "Paste a row or a column with a cell for each place."
                raise NextrunError(f"{name}: {message}", [Fault(message, name, number)])
            row |= {column: text for column, text in zip(columns, texts, strict=True) if text}
            if row.get("run") in erased:
                erased[row["run"]] += [column for column in columns if column not in row]
    return spread, erased
