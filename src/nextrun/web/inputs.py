"""What pages and API both take from a request."""

from typing import Annotated

from fastapi import Depends, Query, Request

from nextrun.sheets import Upload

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


async def _fixed(request: Request) -> dict[str, str]:
    pairs = request.query_params.items()
    return {
        key.removeprefix("fix."): value for key, value in pairs if key.startswith("fix.") and value.strip()
    }


async def _options(request: Request) -> dict[str, str]:
    return {key: value for key, value in request.query_params.items() if not key.startswith("fix.")}


Sheet = Annotated[Upload, Depends(_upload)]
SheetPattern = Annotated[
    str | None, Query(description="Which sheets of a workbook to read: a name or pattern.")
]
FixedQuery = Annotated[dict[str, str], Depends(_fixed)]
OptionQuery = Annotated[dict[str, str], Depends(_options)]
