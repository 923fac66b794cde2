"""What pages and API both take from a request."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any

import pandas as pd
from fastapi import Depends, Query, Request

from nextrun.campaign import Campaign
from nextrun.errors import Fault, NextrunError
from nextrun.sheets import Upload, parse_number
from nextrun.sheets.numerals import TWO_WAYS
from nextrun.spec import Spec
from nextrun.web.workspace import OpenCampaign

SHEET_BODY = {
    "requestBody": {
        "required": True,
        "description": "The sheet's bytes.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


async def _upload(
    request: Request, name: Annotated[str, Query(description="The sheet's file name, such as runs.xlsx.")]
) -> Upload:
    """The sheet stays in memory: its name is only a label, never a path."""
    return Upload(name, await request.body())


def typed_settings(spec: Spec, given: Mapping[str, Any]) -> dict[str, Any]:
    """A number may be typed with a decimal comma."""
    settings = dict(given)
    for name in (parameter.name for parameter in spec.parameters if not parameter.categorical):
        if isinstance(text := given.get(name), str) and "," in text:
            try:
                settings[name] = parse_number(_read_one_way(text, spec))
            except NextrunError as error:
                raise NextrunError(f"{name}: {error}", [Fault(str(error), name)]) from None
    return settings


def typed_rows(campaign: Campaign, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Rows from a page's fields, where a number means what it does when the page prints it."""
    spec = campaign.spec
    numeric = {p.name for p in spec.parameters if not p.categorical}
    numeric |= {outcome.name for outcome in spec.entered if not outcome.worded}
    if spec.sheet.decimal == ",":
        _ask_about_thousands(campaign, rows, numeric)
    return [
        {
            name: _read_one_way(cell, spec) if name in numeric and isinstance(cell, str) else cell
            for name, cell in row.items()
        }
        for row in rows
    ]


def _ask_about_thousands(campaign: Campaign, rows: Sequence[Mapping[str, Any]], numeric: set[str]) -> None:
    """Among decimal commas, refuses a number such as 1.250 where its point may well mark the thousands.

    That is so if it ends in a zero, which no page prints, or if the column's values are nearer to 1250.
    """
    runs = cache(campaign.runs)
    for number, row in enumerate(rows, 1):
        for name, text in ((name, str(cell)) for name, cell in row.items() if isinstance(cell, str)):
            if name not in numeric or not (found := TWO_WAYS.match(text)) or found[0][-4] != ".":
                continue
            typed = found[0].strip()
            usual = pd.to_numeric(runs()[name], errors="coerce").abs().median() if name in runs() else 0
            if typed.endswith("0") or usual > 1000**0.5 * float(re.sub(r"[^\d.]", "", typed)):
                either = " or ".join(typed.replace(".", mark) for mark in (",", ""))
                message = f"'{text}' reads two ways. Type {either}."
                raise NextrunError(f"{name}: {message}", [Fault(message, name, number)])


def _read_one_way(text: str, spec: Spec) -> str:
    """Adds a zero to a number such as 81.125, so that no other cell or sheet's mark makes it a thousand.

    Pages print a decimal point, and in their fields the campaign's mark.
    """
    if not (found := TWO_WAYS.match(text)) or found[0][-4] not in (".", spec.sheet.decimal):
        return text
    return f"{found[0]}0{text[found.end() :]}"


async def _typed(request: Request) -> dict[str, str]:
    pairs = request.query_params.items()
    return {
        key.removeprefix("fix."): value for key, value in pairs if key.startswith("fix.") and value.strip()
    }


TypedQuery = Annotated[dict[str, str], Depends(_typed)]  # as typed, for a form to show again


def _fixed(campaign: OpenCampaign, typed: TypedQuery) -> dict[str, Any]:
    return typed_settings(campaign.spec, typed)


async def _options(request: Request) -> dict[str, str]:
    given = request.query_params.items()
    return {key: value for key, value in given if key != "run" and not key.startswith("fix.")}


Sheet = Annotated[Upload, Depends(_upload)]
SheetPattern = Annotated[
    str | None, Query(description="Which sheets of a workbook to read: a name or pattern.")
]
FixedQuery = Annotated[dict[str, Any], Depends(_fixed)]
OptionQuery = Annotated[dict[str, str], Depends(_options)]
