"""The questions that `init --from` asks in a terminal."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from nextrun.cli.console import printable, say
from nextrun.drafting import MOST_ASKED, ROLES, Answers, Proposal, Survey
from nextrun.errors import NextrunError
from nextrun.sheets import fold, is_number, parse_number, quoted
from nextrun.spec.curves import FEW_POINTS


def show_roles(survey: Survey) -> None:
    columns = survey.roles.values()
    width = min(40, max(len(column.header) for column in columns))
    inner = {c for curve in survey.curves if len(curve.readings) > FEW_POINTS for c in curve.columns[2:-1]}
    for number, (column, each) in enumerate(survey.roles.items(), 1):
        if column not in inner or each.role != "result":
            say(f"{number:>3}  {each.header:<{width}}  {each.role:<9}  {each.reason}".rstrip())


def cell_meanings(words: Iterable[str]) -> dict[tuple[str, str], float | str]:
    """What --cell gives. The text may be empty, and so may the value."""
    meanings = {}
    for word in words:
        place, equals, value = word.rpartition("=")
        column, colon, text = place.rpartition(":")
        if not (equals and colon):
            raise NextrunError(
                f"'{word}' is not COLUMN:TEXT=VALUE. Write it as in T:rt=22 or Additive:=none."
            )
        meanings[column.strip(), text.strip()] = _meaning(value.strip())
    return meanings


def confirm(source: Path, answers: Answers) -> Survey:
    """The survey, once the user has seen each column's role and has been asked about what is unclear."""
    survey = Survey(source, answers)
    question = f"Press Enter if {quoted(survey.sheets)} are one study, or type the sheet to read:"
    if len(survey.sheets) > 1 and not answers.sheet and (sheet := _ask(question)):
        survey = Survey(source, replace(answers, sheet=sheet))
    while True:
        show_roles(survey)
        if changed := _change_roles(list(survey.roles.values())):
            survey = Survey(source, survey.with_roles((c.header, c.role) for c in changed))
        elif (survey.parameters or survey.id) and survey.having("maximize", "minimize"):
            break
        else:
            say("A campaign needs a parameter, and a column to maximize or minimize. Ctrl-C stops.")
    survey.check()
    cells, rows = dict(answers.cells), dict(answers.rows)
    confirmed = survey.with_roles()  # what a row or a cell means must not change the roles
    for label in survey.unsure_rows:
        while (answer := _ask(f"Is the row '{label}' a run? Type run or skip:")) not in ("run", "skip", ""):
            pass
        rows |= {label: answer} if answer else {}
    survey = Survey(source, replace(confirmed, rows=rows)) if rows else survey
    if any(survey.unclear[column] for column in survey.outcomes):
        say("A result may stand for a number, a bound such as <0.1, not measured or failed.")
    for column, texts in survey.unclear.items():
        for text in texts[:MOST_ASKED]:
            cell = f"'{text}'" if text else "an empty cell"
            if answer := _ask(f"What does {cell} under '{column.header}' stand for? Enter leaves it open:"):
                cells[column.header, text] = _meaning(answer)
    return Survey(source, replace(confirmed, cells=cells, rows=rows)) if cells else survey


def _change_roles(columns: Sequence[Proposal]) -> list[Proposal]:
    """The columns whose role was typed, or none if all were right."""
    while words := _ask(
        "Press Enter if these are right, or type numbers and a role, as in 2 3 result:"
    ).split():
        *numbers, typed = (word.strip(",").lower() for word in words)
        roles = [role for role in ROLES if role.startswith(typed)]
        chosen = {i for i in range(len(columns)) if str(i + 1) in numbers}
        if len(roles) == 1 and len(chosen) == len(set(numbers)) > 0:
            return [replace(columns[i], role=roles[0]) for i in sorted(chosen)]
        say(f"The numbers go from 1 to {len(columns)}, and the roles are {', '.join(ROLES)}.")
    return []


def _ask(question: str) -> str:
    print(printable(question), end=" ", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise NextrunError("There was no answer, so nothing was written. Add --yes to take the guesses.")
    return line.strip()


def _meaning(typed: str) -> float | str:
    if fold(typed) == "not measured":
        return ""
    return parse_number(typed) if is_number(typed) else typed.strip('"')
