"""The pages. They only read: their scripts make changes through the API."""

from collections.abc import Hashable
from typing import Any, get_args

import pandas as pd
from fastapi import APIRouter, HTTPException, Request, Response

from nextrun.analysis.mixture_directions import mixture_parts
from nextrun.campaign import Campaign
from nextrun.capacity import MAX_BATCH
from nextrun.runs import Status
from nextrun.web.inputs import TypedQuery
from nextrun.web.paging import page_of, runs_with
from nextrun.web.rendering import render
from nextrun.web.setup_pages import setup_page
from nextrun.web.workspace import Open, OpenCampaign
from nextrun.wording import signed

router = APIRouter()


@router.get("/")
def next_runs(request: Request, workspace: Open, repeat: int | None = None) -> Response:
    if not workspace.text().strip():
        return setup_page(request, workspace)
    spec = workspace.campaign.spec
    return render(
        request,
        "next.html",
        spec=spec,
        planning=workspace.batches.progress(),
        most_runs=MAX_BATCH,
        repeat=_repeat(workspace.campaign, repeat) if repeat else {},
    )


def _repeat(campaign: Campaign, number: int) -> dict[Hashable, Any]:
    """What the form for a new run starts with."""
    names = [parameter.name for parameter in campaign.spec.parameters]
    return _one_run(campaign, number)[names].to_dict("records")[0] | {"note": f"repeat of run {number}"}


def _one_run(campaign: Campaign, number: int) -> pd.DataFrame:
    runs = campaign.runs()
    if not 1 <= number <= len(runs):
        raise HTTPException(404, f"There is no run {number}.")
    return runs.iloc[[number - 1]]


@router.get("/results")
def results(request: Request, campaign: OpenCampaign, fixed: TypedQuery) -> Response:
    return render(request, "results.html", spec=campaign.spec, fixed=fixed)


@router.get("/set-point")
def set_point(request: Request, campaign: OpenCampaign, fixed: TypedQuery) -> Response:
    return render(request, "set-point.html", spec=campaign.spec, fixed=fixed)


@router.get("/checks")
def checks(request: Request, campaign: OpenCampaign, fixed: TypedQuery) -> Response:
    return render(request, "checks.html", spec=campaign.spec, fixed=fixed)


@router.get("/what-if")
def what_if(request: Request, campaign: OpenCampaign, fixed: TypedQuery) -> Response:
    spec, latest = campaign.spec, runs_with(campaign, "done").tail(1).to_dict("records")
    start = latest[0] if latest else None
    return render(request, "what-if.html", spec=spec, start=start, fixed=fixed, mixture=mixture_parts(spec))


@router.get("/runs")
def all_runs(
    request: Request, campaign: OpenCampaign, status: Status | None = None, page: int = 1
) -> Response:
    shown = page_of(runs_with(campaign, status).iloc[::-1], page)
    return render(
        request, "runs.html", spec=campaign.spec, page=shown, status=status, statuses=get_args(Status)
    )


@router.get("/run")
def one_run(request: Request, campaign: OpenCampaign, number: int) -> Response:
    found = _one_run(campaign, number)
    stored = signed(found).dropna(axis="columns").to_dict("records")[0]
    history = campaign.history(number)
    return render(request, "run.html", spec=campaign.spec, found=found, stored=stored, history=history)


@router.get("/history")
def history(request: Request, campaign: OpenCampaign, page: int = 1) -> Response:
    return render(
        request, "history.html", spec=campaign.spec, page=page_of(campaign.history().iloc[::-1], page)
    )
