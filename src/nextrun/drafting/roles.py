"""A role for each column of old data, proposed by a few rules for the user to confirm."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from nextrun.arrays import Ints
from nextrun.drafting import vocabulary as words
from nextrun.drafting.columns import ENOUGH_ROWS, FEW_LEVELS, SheetColumn
from nextrun.drafting.relations import derived
from nextrun.drafting.replicates import Replicates
from nextrun.sheets import NOT_MEASURED, STATUS_WORDS, fold, header_key
from nextrun.spec import reserved_names
from nextrun.spec.layout import JOINER
from nextrun.spec.stored_reading import split_sign

Role = Literal["parameter", "maximize", "minimize", "result", "status", "extra"]
ROLES: tuple[Role, ...] = get_args(Role)
GOALS = ("maximize", "minimize")
OUTCOMES = (*GOALS, "result")
Verdict = tuple[Role, str]

_TEST = ["fail", "pass"]
_DATE = re.compile(
    r"\d\d:\d\d:\d\d|(19|20)\d\d[-/.]\d\d?[-/.]\d\d?(\D.*)?"
    r"|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](\d\d){1,2}\b.*"
)
_RATIO = re.compile(r"[<>≤≥]? ?[\d.,]+ ?: ?[\d.,]+")
# Headers that describe a design only with such cells: a run's signs, as in +-0, and its block's number.
_DESIGN_CELLS = {"pattern": re.compile(r"[-−+0aA]+"), "block": re.compile(r"(block|day)? ?\d", re.IGNORECASE)}
_YES_AND_NO = (("1", "0"), ("yes", "no"), ("y", "n"), ("true", "false"), ("pass", "fail"), ("good", "bad"))
_WORKED = re.compile(r"(?<!un)success|succeed|\bpass(ed)?\b|\bok\b|worked|status|(?<!^p )\bfeasible")
_FAILED = re.compile(r"fail|crash|infeasible|unsuccess")


@dataclass(frozen=True)
class Proposal:
    header: str
    role: Role
    reason: str  # follows "it"; empty where there is nothing to say


def propose_roles(
    columns: Sequence[SheetColumn],
    named: dict[SheetColumn, Role],
    replicates: Sequence[Replicates],
    points: Mapping[SheetColumn, str],
) -> dict[SheetColumn, Proposal]:
    """Each rule decides only the columns that those before it left open. `points` has their curves' names."""
    found: dict[SheetColumn, Verdict] = {column: (role, "") for column, role in named.items()}

    def undecided() -> list[SheetColumn]:
        return [column for column in columns if column not in found]

    found |= {c: ("extra", "is about single readings") for c in undecided() if _about_readings(c)}
    for status in [c for c in undecided() if "status" not in named.values() and status_words(c)][:1]:
        found[status] = "status", "says whether the run worked"
    pooled = {column for group in replicates for column in group.columns} | points.keys()
    found |= {c: ("extra", why) for c in undecided() if c not in pooled and (why := bookkeeping(c))}
    if len(undecided()) > 2 and columns[0] in undecided() and _numbers_the_rows(columns[0]):
        found[columns[0]] = "extra", "numbers the rows"
    goals = [column for column in named if named[column] in GOALS]
    numeric = [column for column in undecided() if column.numeric]
    for goal in [] if goals else sorted(numeric, key=lambda c: (*_promise(c), c in pooled))[-1:]:
        found[goal] = "minimize" if goal.words & words.TO_MINIMIZE else "maximize", "is a guess at the goal"
        goals = [goal]
    found |= {c: ("result", f"is a point of the curve {points[c]}") for c in undecided() if c in points}
    for group in replicates:
        role: Role = next((found[column][0] for column in group.columns if column in found), "result")
        goals += group.columns if role in GOALS else ()
        found |= dict.fromkeys(group.readings, (role, f"is a repeated reading of {group.stem}"))
        found |= {group.mean: (role, "is the mean of repeated readings")} if group.mean else {}
    rows = np.flatnonzero(np.any([~goal.absent for goal in goals], axis=0))
    sole_molecule = sum(column.molecules for column in undecided()) == 1
    found |= {c: verdict for c in undecided() if (verdict := _by_itself(c, rows, sole_molecule))}
    first_goal = min(map(columns.index, goals), default=len(columns))
    found |= _by_place(undecided(), columns[first_goal:], rows)
    if "parameter" in named.values():
        found |= dict.fromkeys(undecided(), ("extra", "was not named as a parameter"))
    else:
        found |= {c: ("extra", why) for c, why in derived(undecided(), thinned(rows)).items()}
    ours = reserved_names(column.name for column in columns)
    for column, (role, why) in found.items():
        if (
            role == "result"
            and why
            and column not in pooled
            and (column.odd or not column.numeric or column.name.lower() in ours)
            and column.grades != _TEST
        ):
            found[column] = "extra", f"{why}, but is no plain measurement"
    return {column: Proposal(column.header, *found.get(column, ("parameter", ""))) for column in columns}


def thinned(rows: Ints) -> Ints:
    """Enough of them to compare columns in."""
    return rows[:: 1 + len(rows) // 1000]


def status_words(column: SheetColumn, *, surely: bool = False) -> tuple[list[str], list[str]] | None:
    """The lab's own words for done and for failed, if the column says whether each run worked."""
    name = fold(column.header).replace("_", " ")
    if not (surely or _WORKED.search(name) or _FAILED.search(name)):
        return None
    used = {fold(text).removesuffix(".0") for text in column.counts} - NOT_MEASURED
    # Both words of a pair are kept, since a later sheet may have the one that this sheet lacks.
    pairs = [pair for pair in _YES_AND_NO if (used - STATUS_WORDS.keys()) & set(pair)]
    yes, no = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    asks_if_failed = _FAILED.search(name) and not _WORKED.search(name) and not used & {"pass", "good", "bad"}
    if not used or not used <= {*STATUS_WORDS, *yes, *no}:
        return None
    return (no, yes) if asks_if_failed else (yes, no)


def _promise(column: SheetColumn) -> tuple[bool, ...]:
    """How much it looks like the goal."""
    own = column.words
    hints = (
        _is_analysed(column),
        not own & words.SPREADS,
        own & words.TO_MAXIMIZE,
        _named_like_result(column),
        not own & words.SET,
    )
    return *map(bool, hints), column.variety > 2


def bookkeeping(column: SheetColumn) -> str | None:
    """Why the column says nothing of how a run was made or how it went, if so."""
    sample, own, rows = list(column.counts)[:200], column.words, len(column.texts)
    if not sample:
        return "is empty"
    if any(
        table.samples is not None and j not in (*table.analytes, *table.gathered)
        for table, j in column.places
    ):
        return "names the samples"
    if own & words.NOTES:
        return "holds notes"
    if own & words.DATES or sum(bool(_DATE.fullmatch(text)) for text in sample) > 0.8 * len(sample):
        return "holds dates"
    if _describes_design(column):
        return "describes the design"
    named = own & words.LABELS and own <= words.LABELS | words.COUNTERS
    whole = not column.numeric or not (column.distinct % 1).any()
    many = column.variety >= min(ENOUGH_ROWS, rows) or own & {"id", "condition"}
    numbered = whole and many and own & words.COUNTERS and "of" not in own
    counts_rows = rows >= ENOUGH_ROWS and (np.diff(column.numbers) == 1).all()
    label = named or ((numbered or counts_rows) and not own & words.SET)
    return "looks like a label or a count" if label and not column.unit else None


def _describes_design(column: SheetColumn) -> bool:
    key = header_key(column.header)
    return (
        key in words.DESIGN_HEADERS
        or (key in _DESIGN_CELLS and all(map(_DESIGN_CELLS[key].fullmatch, column.counts)))
        or (key == "std" and sorted(column.numbers) == list(range(1, len(column.texts) + 1)))
    )


def _numbers_the_rows(column: SheetColumn) -> bool:
    """Whether it reads 1, 2, 3, 4 or V1, V2, V3, V4, under a header that names no setting."""
    parts = [re.fullmatch(r"(\D*)0*(\d+)", text) for text in column.texts]
    counted = [(parts[0] and parts[0][1], str(i)) for i in range(1, len(parts) + 1)]
    named = column.unit or column.words & (words.SET | words.SUBSTANCES | words.SEQUENCES)
    return len(parts) > 3 and not named and [part and part.groups() for part in parts] == counted


def _named_like_result(column: SheetColumn) -> bool:
    own = column.words
    return bool(own & words.MEASURED or (own & words.PROPERTIES and not own & words.SET))


def _about_readings(column: SheetColumn) -> bool:
    """A setting has one value for a sample. Where its header says that it is one, a few may be mistyped."""
    several = sum(JOINER in text for text in column.texts) if column.gathered else 0
    varies = several > (len(column.texts) / 2 if column.unit or column.words & words.SET else 0)
    return column.gathered and (
        varies or bool(column.words & words.ABOUT_READINGS and not column.words & words.SET)
    )


def _is_analysed(column: SheetColumn) -> bool:
    """A long table may list the settings among its analytes."""
    own = column.words - {"reaction", "set", "setpoint"}
    return bool(column.analyte) and not (own and own <= words.SET - words.ANALYSED)


def _by_itself(column: SheetColumn, rows: Ints, sole_molecule: bool) -> Verdict | None:
    """What its header says, and its cells in the rows with results."""
    gaps = 0 if column.gaps_are_zero else column.absent[rows].sum()
    like_setting = bool((column.words | column.banner) & words.SET)
    measured = column.numeric or all(map(_RATIO.fullmatch, column.counts))
    if column.grades == _TEST:
        return "result", "holds passes and fails"
    if _is_analysed(column):
        return "result", "is an analyte"
    if column.banner & words.RESULTS:
        return "result", "stands under a heading for results"
    if measured and _named_like_result(column) and not column.banner & words.INPUTS:
        return "result", "is named like a result"
    if column.numeric and not like_setting and any(split_sign(text)[0] for text in column.unread):
        return "result", "holds bounds, as measurements do"
    if column.banner & words.CALCULATED and not column.banner & words.INPUTS:
        return "extra", "stands under a heading for calculations"
    if column.variety == 1 and not (like_setting and gaps):
        return "extra", "never changes"
    if gaps and len(column.places) < len(column.parts):
        return "extra", "is not in every sheet"
    if 2 * gaps > len(rows) and not like_setting:
        return "extra", "is empty in most rows"
    like_setting = like_setting or (column.molecules and sole_molecule)
    if not (column.numeric or like_setting) and column.variety > max(FEW_LEVELS, min(100, len(rows) / 2)):
        return "extra", "has too many different texts"
    return None


def _by_place(
    columns: list[SheetColumn], after_goal: Sequence[SheetColumn], rows: Ints
) -> dict[SheetColumn, Verdict]:
    """Results follow the settings: from the goal on, or from the first column that varies in replicates."""
    found = {
        c: "stands to the right of a goal"
        for c in columns
        if c in after_goal and columns[0] not in after_goal
    }
    repeats = np.ones(max(len(rows) - 1, 0), dtype=bool)
    for j, column in enumerate(columns if len(rows) >= ENOUGH_ROWS else ()):
        same = np.diff(np.nan_to_num(column.codes[rows])) == 0
        if j >= 3 and 2 * column.variety > len(rows) and repeats.mean() > 0.3 and same[repeats].mean() < 0.2:
            found = dict.fromkeys(columns[j:], "varies between replicates") | found
        repeats &= same
    dialled = [c for c in found if c.unit and 3 * c.variety <= len(rows) and not c.absent[rows].any()]
    return {
        c: ("result", why)
        for c, why in found.items()
        if c not in dialled and not (c.words | c.banner) & words.SET
    }
