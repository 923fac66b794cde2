"""The verbs of `Campaign` as JSON. The pages make every change through these routes."""

import json
from dataclasses import asdict
from typing import Annotated, Any, Literal
from urllib.parse import quote

import pandas as pd
from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from nextrun.campaign import Campaign
from nextrun.capacity import MAX_BATCH
from nextrun.errors import NextrunError, on_page
from nextrun.recording import Receipt
from nextrun.recording.conflict import NEW as NEW_OPTION
from nextrun.report import render_report
from nextrun.runs import Status
from nextrun.sheets import table_bytes, table_text
from nextrun.web.curve_fields import spread_fields
from nextrun.web.inputs import (
    SHEET_BODY,
    FixedQuery,
    OptionQuery,
    Sheet,
    SheetPattern,
    typed_rows,
    typed_settings,
)
from nextrun.web.paging import runs_with
from nextrun.web.planning import Planning
from nextrun.web.workspace import Open, OpenCampaign

router = APIRouter()

RUNS, ANSWERS, DOWNLOADS = "Runs", "Answers", "Downloads"
CORRECT = "Replace every stored value that differs, seen or not."
CONFIRM = "The `confirm` of a 409: make just the changes that it listed."
SEEN = "The runs as `/runs` gave them. A value is replaced only if it is still the one seen."
NEW = "The rows are new runs, whatever their numbers and however like stored ones."
SKIP_UNKNOWN = "Leave out the samples that no run is named after."
DRY_RUN = "Only say what would happen, and give the `rows` as read."
Row = dict[str, Any]
Offset = Annotated[int, Query(ge=0, description="How many rows to skip.")]
RequestId = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="A request repeated with this key is applied once."),
]
BatchKey = Annotated[
    str | None, Query(description="The `Idempotency-Key` of one batch. By default, the one in hand.")
]
Limit = Annotated[int, Query(ge=1, description="The most rows to give.")]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class BatchRequest(_Body):
    n: int = Field(1, ge=1, le=MAX_BATCH, description="How many runs.", examples=[4])
    fixed: Row = Field({}, description="Context values, and settings to pin.", examples=[{"humidity": 55}])


class ConfirmRequest(BatchRequest):
    n: int = Field(3, ge=1, le=MAX_BATCH, description="How many runs.")
    run: int | None = Field(None, description="The run to repeat, in place of the recommended setting.")


class ResultsRequest(_Body):
    rows: list[Row] = Field(
        description="A row with `run` completes that run. Others match by settings, or are new runs.",
        examples=[[{"run": 1, "yield": 81.5}, {"run": 2, "status": "failed", "note": "clogged"}]],
    )
    seen: list[Row] | None = Field(None, description=SEEN)
    erase: dict[int, list[str]] = Field(
        {}, description="Outcomes or notes to remove from the rows' runs, by run."
    )
    units: dict[str, str | None] = Field({}, description="The units that you mean. Others are refused.")
    confirm: str | None = Field(None, description=CONFIRM)
    correct: bool = Field(False, description=CORRECT)
    new: bool = Field(False, description=NEW)
    skip_unknown: bool = Field(False, description=SKIP_UNKNOWN)
    dry_run: bool = Field(False, description=DRY_RUN)


class RunNumbers(_Body):
    runs: list[int] = Field(min_length=1, description="Run numbers.", examples=[[3, 4]])
    seen: list[Row] | None = Field(None, description=SEEN)


class Settings(_Body):
    rows: list[Row] = Field(description="A value for each parameter.", examples=[[{"time": 30}]])
    fixed: Row = Field({}, description="Values that all rows share.")


class TableRequest(BaseModel):
    rows: list[Row]
    total: int
    notes: list[str]


class Recorded(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    changed: bool
    added: list[int]
    completed: list[int]
    updated: list[int]
    cancelled: list[int]
    messages: list[str]
    notes: list[str] = Field(description="Those of the messages that are remarks on the rows.")
    rows: list[Row]
    unsafe: list[int] = Field([], description="The changed runs that count as unsafe.")
    options: list[str] = Field([], description="Has `new` where rows were known, but may be new runs.")


def _recorded(request: Request, campaign: Campaign, receipt: Receipt) -> Recorded:
    answer = Recorded.model_validate(receipt)
    answer.options = ["new"] * any(NEW_OPTION in note for note in receipt.notes)
    if "nextrun-page" in request.headers:
        answer.messages, answer.notes = (list(map(on_page, x)) for x in (receipt.messages, receipt.notes))
        answer.rows = [{k: v for k, v in row.items() if k not in campaign.spec.hidden} for row in answer.rows]
    if campaign.spec.safety_limits and not receipt.dry_run:
        unsafe = campaign.surrogates().unsafe
        answer.unsafe = sorted(n for n in answer.added + answer.completed + answer.updated if unsafe[n - 1])
    return answer


def _rows(frame: pd.DataFrame) -> list[Row]:
    rows: list[Row] = json.loads(table_text(frame, "json"))
    return rows


def _table(frame: pd.DataFrame, offset: int = 0, limit: int | None = None) -> TableRequest:
    return TableRequest(
        rows=_rows(frame.iloc[min(offset, len(frame)) :].iloc[: min(limit or len(frame), len(frame))]),
        total=len(frame),
        notes=frame.attrs.get("notes", []),
    )


@router.post("/suggest", tags=[RUNS])
def suggest(
    campaign: OpenCampaign, workspace: Open, batch: BatchRequest, key: RequestId = None
) -> TableRequest:
    """Plan the next runs, which become pending. Answers when the whole batch is planned."""
    fixed = typed_settings(campaign.spec, batch.fixed)
    return _table(workspace.batches.suggest(campaign, batch.n, fixed, key))


@router.post("/confirm", tags=[RUNS])
def confirm_runs(campaign: OpenCampaign, asked: ConfirmRequest, key: RequestId = None) -> TableRequest:
    """Make pending repeats of a run or of the recommended setting, or a window's riskiest corners."""
    fixed = typed_settings(campaign.spec, asked.fixed)
    return _table(campaign.confirm(asked.n, asked.run, fixed, request_id=key))


@router.get("/planning", tags=[RUNS])
async def get_planning(workspace: Open, key: BatchKey = None) -> Planning:
    """How far the batch that is being planned has come."""
    return workspace.batches.progress(key)


@router.delete("/planning", tags=[RUNS])
async def stop_planning(workspace: Open, key: BatchKey = None) -> Planning:
    """Stop planning. None of the batch is stored."""
    workspace.batches.stop(key)
    return workspace.batches.progress(key)


@router.post("/record", tags=[RUNS])
def record(
    request: Request, campaign: OpenCampaign, results: ResultsRequest, key: RequestId = None
) -> Recorded:
    """Record results, failures or corrections: all of the rows, or none."""
    for column in (*campaign.spec.parameters, *campaign.spec.entered):
        if (meant := results.units.get(column.name, column.unit)) != column.unit:
            raise NextrunError(
                f"Nothing was recorded. The unit of {column.name} is now {column.unit or 'none'}, not "
                f"{meant or 'none'}. Load the runs again, and check the values."
            )
    rows = results.rows
    if "nextrun-page" in request.headers:
        rows, results.erase = spread_fields(campaign.spec, rows, results.erase)
        rows = typed_rows(campaign, rows)
    receipt = campaign.record(rows, request_id=key, **results.model_dump(exclude={"rows", "units"}))
    return _recorded(request, campaign, receipt)


@router.post("/record/sheet", tags=[RUNS], openapi_extra=SHEET_BODY)
def record_sheet(
    request: Request,
    campaign: OpenCampaign,
    upload: Sheet,
    sheet: SheetPattern = None,
    correct: Annotated[bool, Query(description=CORRECT)] = False,
    new: Annotated[bool, Query(description=NEW)] = False,
    skip_unknown: Annotated[bool, Query(description=SKIP_UNKNOWN)] = False,
    dry_run: Annotated[bool, Query(description=DRY_RUN)] = False,
    confirm: Annotated[str | None, Query(description=CONFIRM)] = None,
    key: RequestId = None,
) -> Recorded:
    """Record a CSV, TSV, xlsx, xlsb, xls or ods file. Sending it again adds only what is new."""
    receipt = campaign.record(
        upload,
        sheet=sheet,
        dry_run=dry_run,
        correct=correct,
        new=new,
        skip_unknown=skip_unknown,
        confirm=confirm,
        request_id=key,
    )
    return _recorded(request, campaign, receipt)


@router.post("/cancel", tags=[RUNS])
def cancel(campaign: OpenCampaign, numbers: RunNumbers, key: RequestId = None) -> Recorded:
    """Set runs aside, pending or finished. They teach the model nothing."""
    return Recorded.model_validate(campaign.cancel(*numbers.runs, seen=numbers.seen, request_id=key))


@router.post("/reopen", tags=[RUNS])
def reopen(campaign: OpenCampaign, numbers: RunNumbers, key: RequestId = None) -> Recorded:
    """Make runs pending again. Their outcomes are removed, and stay in the history."""
    return Recorded.model_validate(campaign.reopen(*numbers.runs, seen=numbers.seen, request_id=key))


@router.get("/runs", tags=[RUNS])
def list_runs(
    campaign: OpenCampaign, status: Status | None = None, offset: Offset = 0, limit: Limit = 2000
) -> TableRequest:
    """The runs in order of their number. `total` counts those on every page."""
    table = _table(runs_with(campaign, status), offset, limit)
    if status in (None, "pending"):
        table.notes = campaign.pending().attrs["notes"]
    return table


@router.get("/history", tags=[RUNS])
def list_history(
    campaign: OpenCampaign, run: int | None = None, offset: Offset = 0, limit: Limit = 2000
) -> TableRequest:
    """What was changed, by whom and when, for all runs or for one."""
    return _table(campaign.history(run), offset, limit)


@router.get("/best", tags=[ANSWERS])
def best(workspace: Open, fixed: FixedQuery, model: bool = False) -> TableRequest:
    """The best run, or the Pareto front. With `model`, the recommended set-point, tried or not."""
    return _table(workspace.answer(Campaign.best, fixed, model=model))


@router.get("/window", tags=[ANSWERS])
def window(workspace: Open, fixed: FixedQuery, run: int | None = None) -> TableRequest:
    """Ranges around the set-point, or a run, within which the limits hold. With no rows, `notes` says why."""
    return _table(workspace.answer(Campaign.window, fixed, run=run))


@router.get("/effects", tags=[ANSWERS])
def effects(campaign: OpenCampaign, fixed: FixedQuery, outcome: str | None = None) -> TableRequest:
    """Main effects, curvature and interactions, each with a 90% interval and whether it matters."""
    return _table(campaign.effects(outcome, fixed))


@router.get("/confirmations", tags=[ANSWERS])
def confirmations(campaign: OpenCampaign) -> TableRequest:
    """Each confirmation's verdict and set-point. `notes` has the grounds of each."""
    return _table(campaign.confirmations())


@router.get("/status", tags=[ANSWERS])
def status(workspace: Open, fixed: FixedQuery) -> dict[str, Any]:
    """The answer so far, the next step, facts, advice, findings, and whether to stop."""
    summary = workspace.answer(Campaign.status, fixed)
    return {
        "headline": summary.headline,
        "next_step": summary.next_step,
        "facts": dict(summary.rows()),
        "advice": summary.advice,
        "findings": summary.findings.to_dict("records"),
        "counts": summary.counts,
        "hypervolume": summary.hypervolume,
        "spent": summary.spent,
        "stop": summary.gain.stop,
    }


@router.post("/predict", tags=[ANSWERS])
def predict(campaign: OpenCampaign, settings: Settings) -> TableRequest:
    """Each outcome's prediction and standard deviation, and the chance of meeting the limits."""
    return _table(campaign.predict(settings.rows, typed_settings(campaign.spec, settings.fixed)))


@router.get("/figures", tags=[ANSWERS])
def list_figures(workspace: Open, fixed: FixedQuery) -> list[dict[str, Any]]:
    """The figures that apply to the campaign, with their options."""
    return [asdict(entry) for entry in workspace.answer(Campaign.figures, fixed).catalogue()]


@router.get("/figures/{name}", tags=[ANSWERS])
def get_figure(
    workspace: Open, fixed: FixedQuery, options: OptionQuery, name: str, run: int | None = None
) -> Response:
    """One figure as Plotly JSON. Its options go in the query."""
    return Response(
        workspace.answer(Campaign.figures, fixed, run=run).json(name, **options),
        media_type="application/json",
    )


@router.get("/download/report.html", tags=[DOWNLOADS])
def download_report(campaign: OpenCampaign, workspace: Open, fixed: FixedQuery) -> Response:
    """The report: one HTML file that opens offline."""
    title = workspace.path.stem
    return _download(render_report(campaign.surrogates(), title, fixed).encode(), f"{title}-report.html")


@router.get("/download/handover.html", tags=[DOWNLOADS])
def download_handover(campaign: OpenCampaign, workspace: Open, confirmation: int | None = None) -> Response:
    """The document to sign, for that confirmation or the latest."""
    return _download(campaign.handover_html(confirmation).encode(), f"{workspace.path.stem}-handover.html")


@router.get("/download/{table}.{format}", tags=[DOWNLOADS])
def download_table(
    campaign: OpenCampaign,
    workspace: Open,
    fixed: FixedQuery,
    table: Literal["pending", "runs", "effects"],
    format: Literal["xlsx", "csv", "tsv", "json"],
) -> Response:
    """All runs, the effects, or the sheet of pending runs with empty columns to fill in."""
    if table == "effects":
        frame = campaign.effects(fixed=fixed)
    else:
        frame = campaign.as_sheet(
            campaign.runs() if table == "runs" else campaign.pending(), table == "pending"
        )
    return _download(table_bytes(frame, format), f"{workspace.path.stem}-{table}.{format}")


def _download(data: bytes, name: str) -> Response:
    headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}"}
    return Response(data, headers=headers, media_type="application/octet-stream")
