"""A campaign file drafted from a sheet of earlier runs."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from nextrun.drafting.survey import Survey
from nextrun.drafting.text import file_text
from nextrun.errors import NextrunError
from nextrun.loader import parse_spec
from nextrun.sheets import quoted, read_results


@dataclass(frozen=True)
class Draft:
    text: str
    notes: list[str]  # which sheets were read, and what stands in the way of recording them


def template() -> str:
    return files(__package__).joinpath("template.toml").read_text(encoding="utf-8")


def draft(survey: Survey) -> Draft:
    survey.check()
    text, notes = file_text(survey), survey.notes("name one with --sheet", "add --wide")
    if unclear := [column.header for column, cells in survey.unclear.items() if cells]:
        notes.append(f"Some cells under {quoted(unclear)} are unclear. Say under [sheet] what they mean.")
    if not survey.parameters:
        return Draft(text, notes)
    spec = parse_spec(text, Path())
    try:
        notes += read_results(survey.source, spec).notes
    except NextrunError as error:
        notes.append("Before the sheet can be recorded: " + str(error).removeprefix("Nothing was recorded. "))
    return Draft(text, notes)
