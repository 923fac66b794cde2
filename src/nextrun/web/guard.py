"""Who may call the app, and how much they may send."""

import re
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextrun.capacity import MAX_SHEET_BYTES
from nextrun.web.error_responses import refusal

_HEADERS = {
    # Plotly writes inline styles, and saves a picture through data: and blob: addresses.
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; connect-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",  # or the browser's Back button would show runs as they once were
}
_API = re.compile(r"(/campaigns/.+\.toml)?/api/")
_NEEDS_LINK = "Open the whole link that `nextrun serve` printed; it changes each time the app starts."
# A cookie would also go to every other port of this computer. So a browser first gets this, which holds
# nothing, and its script asks again with the token that it keeps for this port alone.
_DOORWAY = (
    '<!doctype html><script src="/static/doorway.js"></script>'
    f"<noscript>This app needs JavaScript. {_NEEDS_LINK}</noscript>"
)
_TOO_LARGE = (
    f"The upload is larger than the limit of {MAX_SHEET_BYTES // 10**6} MB. Split it into several sheets."
)


class Guard:
    """Middleware that lets in the holder of the token, from our own pages or from a program."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token
        suffix = "" if port == 80 else f":{port}"
        self._hosts = {f"127.0.0.1{suffix}", f"localhost{suffix}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        handler = (
            self._check_source(request) or self._check_token(request) or _check_size(request) or self._app
        )
        return await handler(scope, _limited(receive), _with_headers(send))

    def _check_source(self, request: Request) -> Response | None:
        host = request.headers.get("host")
        if host not in self._hosts:
            return refusal(request, 403, "Use the address in the link that `nextrun serve` printed.")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal(request, 403, "The request did not come from the app's own pages.")
        return None

    def _check_token(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        # Static files are the same for everyone, and the page that asks for the token needs them.
        if self._has_bearer(request) or path.startswith("/static/"):
            return None
        if request.method == "GET" and "authorization" not in headers and not _API.match(path):
            if headers.get("sec-fetch-mode") == "navigate" or self._is_token(
                request.query_params.get("token")
            ):
                return HTMLResponse(_DOORWAY)
            if "text/html" in headers.get("accept", ""):  # an older browser, or a program
                return HTMLResponse(_DOORWAY, 401, {"www-authenticate": "Bearer"})
        advice = "A program sends the link's token in the header 'Authorization: Bearer TOKEN'."
        return refusal(request, 401, f"{_NEEDS_LINK} {advice}", {"www-authenticate": "Bearer"})

    def _has_bearer(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self._is_token(token)

    def _is_token(self, text: str | None) -> bool:
        return compare_digest((text or "").encode(), self._token.encode())


def _check_size(request: Request) -> Response | None:
    if int(request.headers.get("content-length", 0)) > MAX_SHEET_BYTES:
        return refusal(request, 413, _TOO_LARGE)
    return None


def _limited(receive: Receive) -> Receive:
    """Counts a body as it comes, since a chunked one states no length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_SHEET_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counted


def _with_headers(send: Send) -> Send:
    async def stamped(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(_HEADERS)
        await send(message)

    return stamped
