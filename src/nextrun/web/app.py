"""The app put together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import FileResponse

from nextrun.report import STATIC, plotly_script
from nextrun.web import api, folder, pages, parts, reference, setup_api, setup_pages
from nextrun.web.error_responses import explain_failures
from nextrun.web.guard import Guard
from nextrun.web.workspace import Workspace

# Stated here, since Python would ask the Windows registry, where .js is often text/plain.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(served: Workspace | folder.Folder, token: str, port: int) -> FastAPI:
    app = campaign_app(served) if isinstance(served, Workspace) else _folder_app(served)
    app.add_route("/static/{name}", _static)
    app.add_middleware(Guard, token=token, port=port)
    return app


def campaign_app(workspace: Workspace) -> FastAPI:
    app = _app(workspace)
    for router in (api.router, setup_api.router):
        app.include_router(router, prefix="/api", **reference.SHARED)
    for router in (pages.router, setup_pages.router, parts.router, reference.router):
        app.include_router(router, include_in_schema=False)
    return app


def _folder_app(served: folder.Folder) -> FastAPI:
    app = _app(served)
    app.include_router(folder.router)
    app.mount(folder.PREFIX, served)
    return app


def _app(served: Workspace | folder.Folder) -> FastAPI:
    # FastAPI's own reference pages load their scripts from the internet.
    app = FastAPI(title="nextrun", version=version("nextrun"), docs_url=None, redoc_url=None)
    app.state.served = served
    explain_failures(app)
    return app


def _static(request: Request) -> FileResponse:
    files = {file.name: file for file in Path(__file__).with_name("static").iterdir()}
    files |= {"plotly.min.js": plotly_script(), "nextrun.css": STATIC / "nextrun.css"}
    if (file := files.get(request.path_params["name"])) is None:
        raise HTTPException(404)
    return FileResponse(file, media_type=_TYPES.get(file.suffix))
