"""Who may call the app, and how much they may send."""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextrun.capacity import MAX_SHEET_BYTES
from nextrun.web.failures import refusal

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
    "cache-control": "no-cache, private",
}
_TOO_LARGE = (
    f"The upload is larger than the limit of {MAX_SHEET_BYTES // 10**6} MB. Split it into several sheets."
)


class Guard:
    """Middleware that lets in the holder of the token, from our own pages or from a program."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token
        self._cookie = f"nextrun-{port}"  # a browser shares cookies between ports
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
        # The browser adds the cookie by itself, so a change that rests on it must prove where it is from.
        needs_origin = request.method != "GET" and self._is_token(request.cookies.get(self._cookie))
        origin = request.headers.get("origin")
        if origin != f"http://{host}" and (origin or (needs_origin and not self._has_bearer(request))):
            return refusal(request, 403, "The request did not come from the app's own pages.")
        return None

    def _check_token(self, request: Request) -> Response | None:
        if request.scope["path"] == "/" and self._is_token(request.query_params.get("token")):
            welcome = RedirectResponse("/", 303)  # takes the token out of the address bar
            welcome.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
            return welcome
        if self._has_bearer(request) or self._is_token(request.cookies.get(self._cookie)):
            return None
        if request.scope["path"].startswith("/static/"):
            return None  # the same for everyone, and the page that asks for the token needs them
        return refusal(
            request,
            401,
            "Open the whole link that `nextrun serve` printed; it changes each time the app starts. "
            "A program sends the link's token in the header 'Authorization: Bearer TOKEN'.",
            {"www-authenticate": "Bearer"},
        )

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
