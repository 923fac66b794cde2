"""A lab's own column that says whether each run worked."""

import re
from dataclasses import dataclass

from nextrun.sheets.tables import Table
from nextrun.sheets.words import NOT_MEASURED, STATUS_WORDS, fold, shown

_YES_AND_NO = (("1", "0"), ("yes", "no"), ("y", "n"), ("true", "false"), ("pass", "fail"), ("good", "bad"))
_WORKED = re.compile(r"(?<!un)success|succeed|\bpass(ed)?\b|\bok\b|worked|status|\bfeasible")
_FAILED = re.compile(r"fail|crash|infeasible|unsuccess")


@dataclass(frozen=True)
class StatusColumn:
    header: str
    done: list[str]  # the lab's words, beyond those that are understood anyway
    failed: list[str]


def status_column(table: Table) -> StatusColumn | None:
    for header, cells in zip(table.headers, table.columns, strict=True):
        name = fold(header).replace("_", " ")
        if name == "p feasible" or not (_WORKED.search(name) or _FAILED.search(name)):
            continue
        words = {fold(shown(cell)).removesuffix(".0") for cell in cells} - NOT_MEASURED
        # Both words of a pair are kept, since a later sheet may have the one that this sheet lacks.
        pairs = [pair for pair in _YES_AND_NO if (words - STATUS_WORDS.keys()) & set(pair)]
        yes, no = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        if words and words <= {*STATUS_WORDS, *yes, *no}:
            asks_if_failed = not _WORKED.search(name) and not words & {"pass", "good", "bad"}
            return StatusColumn(header, no, yes) if asks_if_failed else StatusColumn(header, yes, no)
    return None
