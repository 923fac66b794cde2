"""The pages that set up a campaign and change its plan."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response

from nextrun.errors import NextrunError
from nextrun.web.cloning import cloned_campaign_text
from nextrun.web.folder_files import campaigns_in, relative, sheets_in
from nextrun.web.rendering import render
from nextrun.web.setup_api import at_lines, get_file, plan_of
from nextrun.web.workspace import Open, Workspace

router = APIRouter()


def setup_page(request: Request, workspace: Workspace) -> Response:
    """With `from` in the query, the form starts as a clone of that campaign of the folder."""
    source, text = request.query_params.get("from"), ""
    if source is not None:
        if (other := campaigns_in(workspace.folder).get(source)) is None:
            raise NextrunError(f"There is no campaign {source} in this folder to start from.")
        text = cloned_campaign_text(other, workspace.path)
    return render(request, "setup.html", plan=plan_of(text).model_dump(), source=source, **_files(workspace))


@router.get("/plan")
def plan_page(request: Request, workspace: Open) -> Response:
    if not workspace.text().strip():
        return setup_page(request, workspace)
    try:
        plan_of(get_file(workspace).text)
    except NextrunError:
        return file_page(request, workspace)
    is_broken = workspace.problem() is not None
    return render(request, "plan.html", is_broken=is_broken, **_files(workspace))


@router.get("/file")
def file_page(request: Request, workspace: Open) -> Response:
    saved, problem = get_file(workspace), workspace.problem()
    faults = [asdict(fault) for fault in at_lines(problem, saved.text)] if problem else []
    return render(request, "file.html", saved=saved, problem=problem, faults=faults, here="plan")


def _files(workspace: Workspace) -> dict[str, list[str]]:
    """Those that the form offers, as the campaign file would name them."""
    here, others = workspace.path.parent, campaigns_in(workspace.folder).values()
    return {
        "sheets": [relative(file, here) for file in sheets_in(workspace.folder)],
        "campaigns": [relative(file, here) for file in others if file != workspace.path],
    }
