"""A sheet of earlier runs as the set-up page shows it: its table, its open questions and the draft."""

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, Field

from nextrun.drafting import (
    MOST_ASKED,
    Answers,
    Proposal,
    Role,
    SheetColumn,
    Survey,
    column_names,
    file_text,
    outcome_names,
)
from nextrun.errors import Fault, NextrunError, on_page
from nextrun.sheets import STATUS_WORDS, Upload, fold, is_number
from nextrun.spec.stored_reading import split_sign
from nextrun.web.form_fields import Meaning
from nextrun.web.form_keys import Place

_ROWS_SHOWN = 6


class SheetChoices(BaseModel):
    """Those that do not fit the sheet as it is now read are passed over."""

    sheet: str = Field("", description="Which sheets of a workbook to read: a name or pattern.")
    decimal: Literal["", ".", ","] = ""
    wide: bool = Field(False, description="Each row is a run, though the sheet looks like a long export.")
    roles: dict[str, Role] = Field({}, description="By header, where the proposed one is wrong.")
    numeric: dict[str, bool] = Field({}, description="By header: whether it holds numbers, or categories.")
    cells: list[Meaning] = Field([], description="The `meaning` of each odd `cell` of a `column`.")
    rows: dict[str, Literal["run", "skip"]] = Field({}, description="By label, for rows such as Max.")


@dataclass(frozen=True)
class OddCell:
    column: str
    name: str  # the column's, in the draft
    cell: str
    count: int
    is_result: bool
    fault: str  # of the meaning that was given


@dataclass(frozen=True)
class Reading:
    columns: list[Proposal]
    names: list[str]  # of each column's parameter or outcome, in the draft
    first_rows: list[list[str]]
    row_count: int
    odd_cells: list[OddCell]
    odd_rows: list[str]
    notes: list[str]
    can_record: bool  # at once: an export with no settings needs runs with its samples' names first
    text: str  # the draft
    obstacle: Fault | None  # why there is none


def read_sheet(upload: Upload, choices: SheetChoices) -> Reading:
    answers = Answers(sheet=choices.sheet or None, decimal=choices.decimal or None, wide=choices.wide)
    first = Survey(upload, answers)
    proposed = {each.header: each for each in first.roles.values()}
    numeric = {header: holds for header, holds in choices.numeric.items() if header in proposed}
    rows = {label: kind for label, kind in choices.rows.items() if label in first.unsure_rows}
    survey = Survey(upload, replace(first.with_roles(choices.roles.items()), numeric=numeric, rows=rows))
    odd_cells, meanings = _odd_cells(survey, {(m.column, m.cell): m.meaning for m in choices.cells})
    told = Survey(upload, replace(survey.answers, cells=meanings)) if meanings else survey
    told.roles |= {c: proposed[p.header] for c, p in told.roles.items() if proposed[p.header].role == p.role}
    text, obstacle = "", None
    try:
        told.check(needs_goal=False)
        text = file_text(told)
    except NextrunError as error:
        obstacle = Fault(on_page(error.message), remedies=error.faults[0].remedies if error.faults else ())
    notes = [note for table in survey.tables for note in table.notes]
    notes += survey.notes("pick one", "tick “Each row is a run”")
    return Reading(
        columns=list(told.roles.values()),
        names=list(outcome_names(told).values()),
        first_rows=[list(row) for row in zip(*(c.texts[:_ROWS_SHOWN] for c in survey.columns), strict=True)],
        row_count=len(survey.columns[0].texts),
        odd_cells=odd_cells,
        odd_rows=first.unsure_rows,
        notes=notes,
        can_record=bool(told.parameters),
        text=text,
        obstacle=obstacle,
    )


def _odd_cells(
    survey: Survey, said: dict[tuple[str, str], str]
) -> tuple[list[OddCell], dict[tuple[str, str], float | str]]:
    """Those that are answered and the next to ask, and the meanings that can be used."""
    found, meanings = [], {}
    for column, name in column_names(survey).items():
        cells = survey.unclear.get(column, [])
        later = set([cell for cell in cells if not said.get((column.header, cell))][MOST_ASKED:])
        for cell in (cell for cell in cells if cell not in later):
            place, is_result, fault = (column.header, cell), column in survey.outcomes, ""
            if said.get(place):
                try:
                    meanings[place] = _meaning(said[place], column, is_result)
                except NextrunError as error:
                    fault = error.message
            found.append(
                OddCell(
                    column.header,
                    name,
                    cell,
                    column.counts[cell] or column.texts.count(cell),
                    is_result,
                    fault,
                )
            )
    return found, meanings


def _meaning(typed: str, column: SheetColumn, is_result: bool) -> float | str:
    if not column.numeric:
        return typed
    meaning = Place("", 0, []).meaning("", typed)
    if not isinstance(meaning, str):
        return float(meaning)
    if not is_result:
        raise NextrunError("This setting is a number. Type one such as 22, with no unit.")
    side, rest = split_sign(meaning)
    if meaning and STATUS_WORDS.get(fold(meaning)) != "failed" and not (side and is_number(rest)):
        raise NextrunError("Type a number, a bound such as <0.1, “not measured” or “failed”.")
    return meaning
