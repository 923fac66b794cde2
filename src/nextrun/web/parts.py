"""The pieces of pages that need the model. Scripts fetch them, so that no page waits for a fit."""

from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter, Depends, Request, Response
from pydantic import BeforeValidator

from nextrun.acquisition.compromise import needs_choice
from nextrun.analysis.best import caveats
from nextrun.analysis.cross_validation import trust_sentences
from nextrun.analysis.effects import effects_of
from nextrun.analysis.failures import failure_sentences
from nextrun.analysis.findings import grounds, shift_text
from nextrun.analysis.head_start import label_of
from nextrun.analysis.mixture_directions import mixture_parts, with_totals
from nextrun.analysis.typos import typo_sentences
from nextrun.campaign import Campaign
from nextrun.capacity import MAX_BATCH
from nextrun.handover import verdicts
from nextrun.handover.settings import settings_at
from nextrun.report import KINDS, Entry, Figures, window_ranges
from nextrun.report.confirmation_tables import comparison_table, settings_table
from nextrun.report.effect_tables import MEANING, effect_tables
from nextrun.safety import safety_warnings
from nextrun.spec import Parameter
from nextrun.surrogates import OddReading, TimeEffectFinding, with_words
from nextrun.web.inputs import FixedQuery
from nextrun.web.paging import page_of
from nextrun.web.rendering import render
from nextrun.web.set_point_page import chosen_row, set_point, trade_offs
from nextrun.web.workspace import Open, OpenCampaign

router = APIRouter(prefix="/parts")

_PLATE = 384  # rows on a page, so that a whole plate's results can be pasted at once


def _figures(workspace: Open, fixed: FixedQuery) -> Figures:
    return workspace.answer(Campaign.figures, fixed, run=None)


FiguresAtFixed = Annotated[Figures, Depends(_figures)]
ChosenRun = Annotated[int | None, BeforeValidator(lambda text: text or None)]  # a form sends "" for no choice


@router.get("/pending")
def pending(request: Request, campaign: OpenCampaign, page: int = 1) -> Response:
    runs = campaign.pending()
    surrogates = campaign.surrogates()
    shown = page_of(runs.assign(status="pending"), page, _PLATE)
    # Not predict(), which refuses a level that the file has since dropped.
    points = surrogates.points[shown.frame["run"].to_numpy() - 1]
    batches = surrogates.runs.batch
    latest = (each for each in verdicts(surrogates) if each.runs.batch[0] == batches.max())
    return render(
        request,
        "parts/pending.html",
        spec=campaign.spec,
        page=shown,
        numbers=runs["run"].tolist(),
        campaign_id=campaign.id,
        predicted=pd.DataFrame(with_words(campaign.spec, surrogates.predict(points)))
        if shown.total
        else None,
        warnings=[*safety_warnings(surrogates), *runs.attrs["notes"]],
        blocks={name: sorted(set(levels.tolist()) - {""}) for name, levels in surrogates.runs.blocks.items()},
        verdict=next(latest, None),
    )


@router.get("/summary")
def summary(request: Request, workspace: Open, fixed: FixedQuery) -> Response:
    status = workspace.answer(Campaign.status, fixed)
    return render(request, "parts/summary.html", spec=workspace.campaign.spec, summary=status)


@router.get("/effects")
def effects(request: Request, figures: FiguresAtFixed) -> Response:
    tables = effect_tables(effects_of(figures.scene.ranking))
    return render(request, "parts/effects.html", effects=tables, meaning=MEANING)


@router.get("/figures")
def all_figures(request: Request, figures: FiguresAtFixed, fixed: FixedQuery) -> Response:
    entries = figures.catalogue(KINDS.keys() - {"window"})
    choices = trade_offs(figures.scene.ranking) if any(entry.name == "front" for entry in entries) else {}
    return render(request, "parts/figures.html", entries=entries, trade_offs=choices, fixed=fixed)


@router.get("/handover")
def handover(request: Request, figures: FiguresAtFixed, run: ChosenRun = None) -> Response:
    operating, ranking = figures.scene.operating, figures.scene.ranking
    front = _entries(figures, "front")
    if run is None and needs_choice(ranking.spec) and (row := operating.recommendation().row) is not None:
        run = row + 1
    chosen_row(ranking, run)
    return render(
        request,
        "parts/handover.html",
        spec=ranking.spec,
        confirmations=[
            (each, comparison_table(each), settings_table(each))
            for each in verdicts(ranking.surrogates)[::-1]
        ],
        front=front.get("front"),
        trade_offs=trade_offs(ranking, run) if front else {},
        run=run,
        needs_choice=needs_choice(operating.spec),
        most_runs=MAX_BATCH,
    )


@router.get("/set-point")
def chosen_setting(request: Request, figures: FiguresAtFixed, run: ChosenRun = None) -> Response:
    operating, ranking = figures.scene.operating, figures.scene.ranking
    recommended = operating.recommendation(row := chosen_row(ranking, run))
    return render(
        request,
        "parts/set-point.html",
        spec=ranking.spec,
        point=set_point(ranking, recommended),
        reason=recommended.reason,
        needs_choice=run is None and needs_choice(operating.spec) and len(ranking.best) > 0,
        caveats=caveats(ranking),
        notes=operating.context_notes(row),
    )


@router.get("/window")
def window(request: Request, workspace: Open, fixed: FixedQuery, run: ChosenRun = None) -> Response:
    figures = workspace.answer(Campaign.figures, fixed, run=run)
    scene = figures.scene
    return render(
        request,
        "parts/window.html",
        window=scene.window,
        run=run,
        ranges=window_ranges(scene.window) if scene.window.box else None,
        notes=scene.operating.context_notes(scene.row),
        entries=_entries(figures, "window"),
    )


@router.get("/checks")
def checks(request: Request, figures: FiguresAtFixed) -> Response:
    ranking = figures.scene.ranking
    surrogates, found = ranking.surrogates, ranking.findings
    return render(
        request,
        "parts/checks.html",
        spec=ranking.spec,
        runs=ranking.whole.runs,
        alarms=safety_warnings(surrogates),
        outliers=[(each, grounds(each)) for each in found if isinstance(each, OddReading)],
        typos=typo_sentences(surrogates),
        shifts=[shift_text(surrogates, each) for each in found if isinstance(each, TimeEffectFinding)],
        failures=failure_sentences(ranking),
        trust=trust_sentences(ranking.checks),
        diagnostics=[(label_of(each), each) for each in ranking.head_starts.diagnostics],
        head_starts=ranking.head_starts.facts(),
        entries=_entries(figures, "shifts", "runs", "head_starts", "leave_one_out"),
    )


@router.get("/model-best")
def model_best(request: Request, workspace: Open, figures: FiguresAtFixed, fixed: FixedQuery) -> Response:
    best, ranking = workspace.answer(Campaign.best, fixed, model=True), figures.scene.ranking
    return render(request, "parts/model-best.html", spec=ranking.spec, best=best, caveats=caveats(ranking))


@router.get("/prediction")
def prediction(request: Request, workspace: Open, fixed: FixedQuery, moved: str = "") -> Response:
    """If `moved` is part of a mixture, its other parts make up the total."""
    campaign, ranking = workspace.campaign, workspace.answer(Campaign.figures, {}).scene.ranking
    spec, space = ranking.spec, ranking.whole.space
    names, parts = [parameter.name for parameter in spec.parameters], mixture_parts(spec)
    predicted = campaign.predict({p.name: _dialled(p, fixed.get(p.name)) for p in spec.parameters})
    point = space.points({name: predicted[name] for name in names})
    if moved in parts:
        point = with_totals(ranking, point, [names.index(moved)], snapped=True)
        predicted = campaign.predict(space.settings(point))
    settings = settings_at(ranking.whole, point)
    return render(
        request,
        "parts/prediction.html",
        spec=spec,
        predicted=predicted,
        broken=[rule.text for rule in spec.rules if not rule.holds(point)[0]],
        balanced={name: settings[name] for name in (settings.keys() & parts) - {moved} if moved in parts},
        idle=[name for name in names if name not in settings],
        verdicts={check.outcome.name: check.verdict for check in ranking.checks},
        worded=[name for name, words in ranking.runs.words.items() if any(words)],
    )


def _dialled(parameter: Parameter, text: Any) -> Any:
    """The sliders write a decimal point, whatever mark the campaign's sheets use."""
    try:
        return text if parameter.categorical or text is None else float(text)
    except ValueError:
        return text


def _entries(figures: Figures, *names: str) -> dict[str, Entry]:
    return {entry.name: entry for entry in figures.catalogue(names)}
