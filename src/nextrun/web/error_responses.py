"""One shape for everything that goes wrong: JSON for programs and scripts, a page for a person."""

import json
import logging
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from nextrun.errors import Fault, NextrunError, in_both, on_page
from nextrun.recording import Conflict
from nextrun.storage import hide_passwords
from nextrun.web.rendering import render


class ErrorResponse(BaseModel):
    message: str
    faults: list[Fault] = []
    options: list[str] = Field(
        [], description="Which of `correct`, `new` and `skip_unknown` would settle a conflict."
    )
    confirm: str | None = Field(None, description="Send it back to make just the listed changes.")
    rows: list[dict[str, Any]] = Field([], description="The rows as read, in a dry run.")


def refusal(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None, **details: Any
) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return render(request, "refusal.html", status, headers, message=message, code=status)
    for_page = status in (409, 422) and "nextrun-page" in request.headers
    words: Callable[[str], str] = on_page if for_page else str
    faults = [
        replace(fault, message=words(fault.message), advice=words(fault.advice))
        for fault in details.pop("faults", ())
    ]
    failure = ErrorResponse(message=words(message), faults=faults, **details)
    if for_page:
        # A typing mistake is ordinary for a page, but a browser logs every such status as an error.
        status, headers = 200, {"nextrun-failure": str(status)}
    # As ASCII, since the message may quote input that is not valid Unicode.
    return Response(json.dumps(failure.model_dump()), status, headers, "application/json")


def explain_failures(app: FastAPI) -> None:
    @app.exception_handler(NextrunError)
    async def mistake(request: Request, error: NextrunError) -> Response:
        return refusal(request, 422, in_both(hide_passwords, error.message), faults=error.faults)

    @app.exception_handler(Conflict)
    async def conflict(request: Request, error: Conflict) -> Response:
        return refusal(
            request,
            409,
            error.message,
            faults=error.faults,
            options=error.options,
            confirm=error.confirm,
            rows=error.rows,
        )

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        faults = [
            Fault(each["msg"], ".".join(map(str, each["loc"][1:])) or "body") for each in error.errors()
        ]
        message = " ".join(f"{fault.field}: {fault.message}." for fault in faults[:5])
        return refusal(request, 422, message, faults=faults)

    @app.exception_handler(HTTPException)
    async def unanswerable(request: Request, error: HTTPException) -> Response:
        return refusal(request, error.status_code, error.detail, error.headers)

    app.add_middleware(_LastResort)


class _LastResort:
    """The server would log a traceback as it is, and a database driver's may quote a password."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except ClientDisconnect:
            pass  # an upload was broken off, and nobody is left to tell
        except Exception:
            logging.getLogger("nextrun").error("%s", hide_passwords(traceback.format_exc()))
            message = "This is a fault in nextrun. The window that runs the app has the details."
            await refusal(Request(scope), 500, message)(scope, receive, send)
