"""The app put together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from nextrun.report import STATIC, plotly_script
from nextrun.web import api, pages, parts, reference, setup_api
from nextrun.web.failures import explain_failures
from nextrun.web.guard import Guard
from nextrun.web.workspace import Workspace


def create_app(workspace: Workspace, token: str, port: int) -> FastAPI:
    # FastAPI's own reference pages load their scripts from the internet.
    app = FastAPI(title="nextrun", version=version("nextrun"), docs_url=None, redoc_url=None)
    app.state.workspace = workspace
    for router in (api.router, setup_api.router):
        app.include_router(router, prefix="/api", **reference.SHARED)
    for router in (pages.router, parts.router, reference.router):
        app.include_router(router, include_in_schema=False)
    app.add_route("/static/plotly.min.js", lambda _: FileResponse(plotly_script()))
    app.add_route("/static/nextrun.css", lambda _: FileResponse(STATIC / "nextrun.css"))
    app.mount("/static", StaticFiles(packages=[("nextrun.web", "static")]))
    explain_failures(app)
    app.add_middleware(Guard, token=token, port=port)
    return app
