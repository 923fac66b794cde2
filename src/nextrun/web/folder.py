"""A lab's folder of campaigns: their list, and a whole app for each under its own address."""

import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from nextrun.campaign import Campaign
from nextrun.errors import NextrunError
from nextrun.storage import hide_passwords, refuse_leftover
from nextrun.web.folder_files import campaigns_in, new_campaign
from nextrun.web.rendering import render
from nextrun.web.workspace import Workspace

PREFIX = "/campaigns"

router = APIRouter()


class Folder:
    """The ASGI app under PREFIX. A campaign's address is its path in the folder."""

    def __init__(self, path: Path, app_for: Callable[[Workspace], ASGIApp]) -> None:
        self.path = path
        self._app_for = app_for
        self._workspaces: dict[str, Workspace] = {}
        self._apps: dict[str, ASGIApp] = {}
        self._lock = threading.RLock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        address = re.fullmatch(rf"{PREFIX}/(.+?\.toml)(/.*)?", scope["path"])
        if address is None:
            raise HTTPException(404)
        name = address[1]
        app = self._apps.get(name) or await run_in_threadpool(self._app, name)
        handler = app if address[2] else RedirectResponse(address_of(name))
        await handler({**scope, "root_path": f"{PREFIX}/{name}"}, receive, send)

    def workspace(self, name: str) -> Workspace:
        """Of a listed campaign, or of one that could be made."""
        with self._lock:
            if name not in self._workspaces:
                try:
                    file = campaigns_in(self.path).get(name) or new_campaign(self.path, name)
                except NextrunError:
                    file = None
                if file != self.path / name:
                    raise HTTPException(404, f"There is no campaign {name} in this folder.")
                self._workspaces[name] = Workspace(self.path / name, self.path)
            return self._workspaces[name]

    def stop_planning(self) -> None:
        for workspace in list(self._workspaces.values()):
            workspace.stop_planning()

    def close(self) -> None:
        for workspace in self._workspaces.values():
            workspace.close()

    def _app(self, name: str) -> ASGIApp:
        return self._apps.setdefault(name, self._app_for(self.workspace(name)))


def address_of(name: str) -> str:
    return f"{PREFIX}/{quote(name)}/"


async def _folder(request: Request) -> Folder:
    folder: Folder = request.app.state.served
    return folder


OpenFolder = Annotated[Folder, Depends(_folder)]


class Start(BaseModel):
    name: str
    source: str = ""


@router.get("/")
def campaigns_page(request: Request, folder: OpenFolder) -> Response:
    return render(request, "folder.html", campaigns=list_campaigns(folder))


@router.get("/parts/standing")
def standing(request: Request, folder: OpenFolder, name: str) -> Response:
    try:
        summary, problem = folder.workspace(name).answer(Campaign.status, {}), None
    except NextrunError as error:
        summary, problem = None, hide_passwords(str(error))
    return render(request, "parts/standing.html", summary=summary, problem=problem)


@router.get("/api/campaigns")
def list_campaigns(folder: OpenFolder) -> list[dict[str, str]]:
    return [{"file": name, "address": address_of(name)} for name in campaigns_in(folder.path)]


@router.post("/api/campaigns")
def begin_campaign(folder: OpenFolder, start: Start) -> dict[str, str]:
    """Where a campaign of this name is set up. Nothing is written until then."""
    file = new_campaign(folder.path, start.name)
    refuse_leftover(file)
    return {
        "address": address_of(file.name) + (f"?{urlencode({'from': start.source})}" if start.source else "")
    }
