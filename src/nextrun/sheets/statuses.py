"""Which run each row is, and how it ended."""

import math
import re

import numpy as np

from nextrun.arrays import Floats, Objects
from nextrun.errors import Wording
from nextrun.sheets.cells import NOT_MEASURED, STATUS_WORDS, Cell, fold, per_cell, shown
from nextrun.sheets.problems import ON_THE_FORM, Problem, literal
from nextrun.sheets.reader import Reader

_DONE_OR_NOT = Problem(
    "the run is marked done, but an outcome says otherwise",
    "Change the status, or empty the outcome if only its measurement failed.",
)


def read_run_numbers(reader: Reader) -> Floats:
    if "run" not in reader.found:
        return np.full(len(reader.table.rows), math.nan)

    def read(cell: Cell) -> float | Problem:
        text = shown(cell)
        if number := re.fullmatch(r"#?(\d{1,15})([.,]0{1,2})?", text):
            return float(number[1])
        if fold(text) in NOT_MEASURED:
            return math.nan
        return Problem(f"'{text}' is not a run number", _how_to_set_aside(reader, "run"))

    return reader.checked("run", per_cell(reader.table.columns[reader.found["run"]], read), math.nan)


def read_statuses(reader: Reader) -> Objects:
    """From the status column, and from words such as 'failed' in the outcomes that have been read."""
    words = STATUS_WORDS | {fold(shown(word)): "done" for word in reader.layout.done}
    words |= {fold(shown(word)): "failed" for word in reader.layout.failed}

    def read(cell: Cell) -> str | Problem | None:
        word = re.sub(r"^(\d+)[.,]0+$", r"\1", fold(shown(cell)))
        if word in words or word in NOT_MEASURED:
            return words.get(word)
        return Problem(
            f"'{shown(cell)}' is not a status",
            "A status is done, failed, cancelled or pending. Other words can be given "
            + Wording('under [sheet] in the campaign file: done = ["good"], failed = ["bad"]', ON_THE_FORM)
            + ". "
            + _how_to_set_aside(reader, "status"),
        )

    cells = reader.cells("status") if "status" in reader.found else [None] * len(reader.table.rows)
    values = per_cell(cells, read)
    for i, status in reader.said.items():
        if values[i] in (None, "pending", "done"):
            values[i] = _DONE_OR_NOT if values[i] == "done" else status
    return reader.checked("status", values, None)


def _how_to_set_aside(reader: Reader, name: str) -> str:
    header = reader.table.headers[reader.found[name]]
    remedy = "If the column means something else in your lab, rename it"
    if header in reader.layout.extras or (header == name and not reader.table.file):
        return f"{remedy}."
    return f"{remedy}, or " + Wording(
        f"add extras = [{literal(header)}] under [sheet] in the campaign file.",
        f"list it as only kept {ON_THE_FORM}.",
    )
