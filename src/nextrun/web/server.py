"""Listening on the loopback address, from the printed link to Ctrl-C."""

import os
import re
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from nextrun.errors import NextrunError
from nextrun.web.app import create_app
from nextrun.web.workspace import Workspace


class LocalServer(uvicorn.Server):
    """The app for one campaign file. Its port is open, and its link good, from the moment it is made."""

    def __init__(self, path: Path, port: int | None = None) -> None:
        path = path.expanduser().absolute()
        if not path.parent.is_dir():
            raise NextrunError(f"The folder {path.parent} does not exist. Make it, or name another.")
        self.token = _choose_token()
        self._listener = _listen(port or 0)
        port = self._listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{port}"
        self.link = f"{self.address}/?token={self.token}"
        self._workspace = Workspace(path)
        app = create_app(self._workspace, self.token, port)
        # No access log, which would hold the token. The caller's logging is left as it is.
        super().__init__(
            uvicorn.Config(app, access_log=False, log_config=None, proxy_headers=False, ws="none")
        )

    def run_until_stopped(self) -> None:
        with self._listener, closing(self._workspace), suppress(KeyboardInterrupt):
            self.run([self._listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._workspace.stop_planning()  # or Ctrl-C would wait for a large batch
        await super().shutdown(sockets)


def serve(path: Path, port: int | None, open_browser: bool, announce: Callable[[str], None]) -> None:
    """Serve the campaign until Ctrl-C. A file that does not exist yet is set up in the browser."""
    server = LocalServer(path, port)
    announce(f"Open {path.name} at {server.link}")
    announce("Only this computer can use the link. Keep this window open; Ctrl-C stops the app.")
    if open_browser:
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[server.link], daemon=True).start()
    server.run_until_stopped()


def _choose_token() -> str:
    token = os.environ.get("NEXTRUN_TOKEN") or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[A-Za-z0-9_-]{20,}", token):
        raise NextrunError(
            "NEXTRUN_TOKEN must be 20 or more letters, digits, '-' or '_'. Unset it to get a random token."
        )
    return token


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise NextrunError(
            f"Port {port} cannot be used: {error}. Choose another, or leave out --port to get a free one."
        ) from error
    # Asyncio does not set this on a socket that it is handed, and each answer would wait for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
