"""What pages and API both take from a request."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import Depends, Query, Request

from nextrun.errors import Fault, NextrunError
from nextrun.sheets import Upload, parse_number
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
                settings[name] = parse_number(text)
            except NextrunError as error:
                raise NextrunError(f"{name}: {error}", [Fault(str(error), name)]) from None
    return settings


async def _typed(request: Request) -> dict[str, str]:
    pairs = request.query_params.items()
    return {
        key.removeprefix("fix."): value for key, value in pairs if key.startswith("fix.") and value.strip()
    }


TypedQuery = Annotated[dict[str, str], Depends(_typed)]  # as typed, for a form to show again


def _fixed(campaign: OpenCampaign, typed: TypedQuery) -> dict[str, Any]:
    return typed_settings(campaign.spec, typed)


async def _options(request: Request) -> dict[str, str]:
    return {key: value for key, value in request.query_params.items() if not key.startswith("fix.")}


Sheet = Annotated[Upload, Depends(_upload)]
SheetPattern = Annotated[
    str | None, Query(description="Which sheets of a workbook to read: a name or pattern.")
]
FixedQuery = Annotated[dict[str, Any], Depends(_fixed)]
OptionQuery = Annotated[dict[str, str], Depends(_options)]
