"""The app put together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import FileResponse

from nextrun.report import STATIC, plotly_script
from nextrun.web import api, pages, parts, reference, setup_api
from nextrun.web.failures import explain_failures
from nextrun.web.guard import Guard
from nextrun.web.workspace import Workspace

# Stated here, since Python would ask the Windows registry, where .js is often text/plain.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(workspace: Workspace, token: str, port: int) -> FastAPI:
    # FastAPI's own reference pages load their scripts from the internet.
    app = FastAPI(title="nextrun", version=version("nextrun"), docs_url=None, redoc_url=None)
    app.state.workspace = workspace
    for router in (api.router, setup_api.router):
        app.include_router(router, prefix="/api", **reference.SHARED)
    for router in (pages.router, parts.router, reference.router):
        app.include_router(router, include_in_schema=False)
    app.add_route("/static/{name}", _static)
    explain_failures(app)
    app.add_middleware(Guard, token=token, port=port)
    return app


def _static(request: Request) -> FileResponse:
    files = {file.name: file for file in Path(__file__).with_name("static").iterdir()}
    files |= {"plotly.min.js": plotly_script(), "nextrun.css": STATIC / "nextrun.css"}
    if (file := files.get(request.path_params["name"])) is None:
        raise HTTPException(404)
    return FileResponse(file, media_type=_TYPES.get(file.suffix))
