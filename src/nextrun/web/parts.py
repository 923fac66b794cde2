"""The pieces of pages that need the model. Scripts fetch them, so that no page waits for a fit."""

import pandas as pd
from fastapi import APIRouter, Request, Response

from nextrun.campaign import Campaign
from nextrun.planner import predictions, safety_warnings, with_words
from nextrun.report import window_ranges
from nextrun.spec import Parameter
from nextrun.web.inputs import FixedQuery
from nextrun.web.paging import page_of
from nextrun.web.rendering import render
from nextrun.web.workspace import Open, OpenCampaign

router = APIRouter(prefix="/parts")

_PLATE = 384  # rows on a page, so that a whole plate's results can be pasted at once


@router.get("/pending")
def pending(request: Request, campaign: OpenCampaign, page: int = 1) -> Response:
    runs = campaign.pending()
    surrogates = campaign.surrogates()
    shown = page_of(runs.assign(status="pending"), page, _PLATE)
    # Not predict(), which refuses a level that the file has since dropped.
    points = surrogates.points[shown.frame["run"].to_numpy() - 1]
    return render(
        request,
        "parts/pending.html",
        spec=campaign.spec,
        page=shown,
        numbers=runs["run"].tolist(),
        campaign_id=campaign.id,
        predicted=pd.DataFrame(with_words(campaign.spec, predictions(surrogates, points)))
        if shown.total
        else None,
        warnings=[*safety_warnings(surrogates), *runs.attrs["notes"]],
    )


@router.get("/summary")
def summary(request: Request, workspace: Open, fixed: FixedQuery) -> Response:
    status = workspace.answer(Campaign.status, fixed)
    return render(request, "parts/summary.html", spec=workspace.campaign.spec, summary=status)


@router.get("/figures")
def figures(request: Request, workspace: Open, fixed: FixedQuery) -> Response:
    figures = workspace.answer(Campaign.figures, fixed)
    window = figures.scene.operating.window
    ranges = window_ranges(window) if window.box else None
    return render(request, "parts/figures.html", entries=figures.catalogue(), window=ranges)


@router.get("/model-best")
def model_best(request: Request, workspace: Open, fixed: FixedQuery) -> Response:
    best = workspace.answer(Campaign.best, fixed, model=True)
    return render(request, "parts/model-best.html", spec=workspace.campaign.spec, best=best)


@router.get("/prediction")
def prediction(request: Request, campaign: OpenCampaign, fixed: FixedQuery) -> Response:
    spec = campaign.spec
    predicted = campaign.predict({p.name: _dialled(p, fixed.get(p.name)) for p in spec.parameters})
    point = campaign.surrogates().space.points({p.name: predicted[p.name] for p in spec.parameters})
    broken = [rule.text for rule in spec.rules if not rule.holds(point)[0]]
    return render(request, "parts/prediction.html", spec=spec, predicted=predicted, broken=broken)


def _dialled(parameter: Parameter, text: str | None) -> str | float | None:
    """The sliders write a decimal point, whatever mark the campaign's sheets use."""
    try:
        return text if parameter.categorical else float(text or "")
    except ValueError:
        return text
