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
from nextrun.home_folder import with_home_folder
from nextrun.storage.location import STORAGE_VARIABLE
from nextrun.web.app import campaign_app, create_app
from nextrun.web.folder import Folder
from nextrun.web.workspace import Workspace


class LocalServer(uvicorn.Server):
    """The app for a campaign file or a folder of them. Its link is good from the moment it is made."""

    def __init__(self, path: Path, port: int | None = None) -> None:
        path = with_home_folder(path).absolute()
        path = path.resolve() if path.is_dir() else path
        if not path.parent.is_dir():
            raise NextrunError(f"The folder {path.parent} does not exist. Make it, or name another.")
        if path.is_dir() and os.environ.get(STORAGE_VARIABLE, "").strip():
            raise NextrunError(
                f"{STORAGE_VARIABLE} is one campaign's store, and every campaign of the folder would use it. "
                "Unset it, or name that campaign's file."
            )
        self.token = _choose_token()
        self._listener = _listen(port or 0)
        port = self._listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{port}"
        self.link = f"{self.address}/?token={self.token}"
        self._served = Folder(path, campaign_app) if path.is_dir() else Workspace(path)
        app = create_app(self._served, self.token, port)
        # No access log, which would hold the token. The caller's logging is left as it is.
        super().__init__(
            uvicorn.Config(app, access_log=False, log_config=None, proxy_headers=False, ws="none")
        )

    def run_until_stopped(self) -> None:
        with self._listener, closing(self._served), suppress(KeyboardInterrupt):
            self.run([self._listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._served.stop_planning()  # or Ctrl-C would wait for a large batch
        await super().shutdown(sockets)


def serve(path: Path, port: int | None, open_browser: bool, announce: Callable[[str], None]) -> None:
    """Serve a campaign or a folder until Ctrl-C. A file that does not exist yet is set up there."""
    server = LocalServer(path, port)
    announce(f"Open {path.name or path} at {server.link}")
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
