"""The API for making and changing the campaign file."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import Base64Bytes, BaseModel, Field

from nextrun.drafting import ROLES, Answers, Draft, Proposal, Survey, draft
from nextrun.errors import Fault, NextrunError
from nextrun.loader import key_lines, parse_toml
from nextrun.sheets import Upload
from nextrun.web.api import Recorded
from nextrun.web.campaign_file import hide_secrets, version_of
from nextrun.web.form_fields import SetupForm
from nextrun.web.form_reading import form_of
from nextrun.web.form_saving import save_form
from nextrun.web.inputs import SHEET_BODY, Sheet, SheetPattern
from nextrun.web.saving import checked
from nextrun.web.setup_sheet import Reading, SheetChoices, read_sheet
from nextrun.web.workspace import Open, OpenCampaign

router = APIRouter(tags=["The campaign"])

Headers = Annotated[list[str], Query(default_factory=list, description="A header. May be repeated.")]

_MOST_CHARACTERS = 1_000_000


class CampaignText(BaseModel):
    text: str = Field(
        max_length=_MOST_CHARACTERS,
        examples=['[parameters]\ntime = { range = [5, 60] }\n\n[outcomes]\nyield = { goal = "max" }\n'],
    )
    version: str | None = Field(None, description="The version that was edited. A new file has none.")


class Edit(CampaignText):
    seen: str | None = Field(None, description="The text that was edited, in place of its `version`.")


class SheetFile(BaseModel):
    name: str = Field(description="The sheet's file name.")
    data: Base64Bytes = Field(description="The sheet's bytes, in Base64.")


class NewCampaign(SheetFile, CampaignText):
    pass


class SetupRequest(BaseModel):
    text: str = Field(max_length=_MOST_CHARACTERS, description="The text that the form showed at first.")
    form: SetupForm


class ChangedPlan(SetupRequest):
    is_draft: bool = Field(
        False, description="Whether `text` is a draft for a new campaign, and not the file."
    )
    sheet: SheetFile | None = Field(
        None, description="Earlier runs to record: a `name`, and `data` in Base64."
    )


class SheetToRead(SheetFile):
    choices: SheetChoices


class SheetRead(BaseModel):
    reading: Reading
    plan: SetupRequest | None


@router.get("/spec")
def get_spec(campaign: OpenCampaign) -> dict[str, Any]:
    """The parameters, outcomes and rules: the campaign file as JSON, without `storage`."""
    return campaign.spec.document


@router.get("/file")
def get_file(workspace: Open) -> CampaignText:
    """The campaign file's `text` and `version`. A line that may hold a password is hidden."""
    text = workspace.text()
    return CampaignText.model_construct(text=hide_secrets(text), version=version_of(text))


@router.put("/file")
def save_file(workspace: Open, edit: Edit) -> CampaignText:
    """Create or replace the campaign file. A file with a mistake is refused, and the old one stays."""
    try:
        checked(workspace, edit.text, edit.seen, edit.version).write()
    except NextrunError as error:
        raise NextrunError(str(error), at_lines(error, edit.text)) from None
    return get_file(workspace)


@router.post("/setup/form")
def create_from_form(workspace: Open, form: SetupForm) -> CampaignText:
    """Create the campaign file from the fields of the set-up form, as typed."""
    save_form(workspace, form, "", None, None)
    return get_file(workspace)


@router.post("/setup/columns", openapi_extra=SHEET_BODY)
def list_columns(upload: Sheet, sheet: SheetPattern = None) -> list[str]:
    """The headers of a sheet of earlier data, as a list."""
    return [column.header for column in Survey(upload, Answers(sheet=sheet)).columns]


def _answers(
    parameter: Headers,
    maximize: Headers,
    minimize: Headers,
    result: Headers,
    status: Headers,
    extra: Headers,
    sheet: SheetPattern = None,
    decimal: Literal[".", ","] | None = None,
) -> Answers:
    named = zip(ROLES, (parameter, maximize, minimize, result, status, extra), strict=True)
    return Answers([(name, role) for role, names in named for name in names], sheet=sheet, decimal=decimal)


Said = Annotated[Answers, Depends(_answers)]


@router.post("/setup/roles", openapi_extra=SHEET_BODY)
def propose_roles(upload: Sheet, answers: Said) -> list[Proposal]:
    """For each column of a sheet of earlier data, its `header`, a proposed `role` and the `reason`."""
    return list(Survey(upload, answers).roles.values())


@router.post("/setup/draft", openapi_extra=SHEET_BODY)
def draft_from_sheet(upload: Sheet, answers: Said) -> Draft:
    """Draft a campaign file from a sheet of earlier data. Gives `text` and `notes`, and saves nothing."""
    return draft(Survey(upload, answers))


@router.post("/setup/create")
def create_with_runs(workspace: Open, new: NewCampaign) -> Recorded:
    """Create the campaign file and record a sheet of earlier runs. A refused sheet makes nothing."""
    upload = Upload(new.name, new.data)
    replacement = checked(workspace, new.text, None)
    replacement.try_sheet(upload)
    replacement.write()
    return Recorded.model_validate(workspace.campaign.record(upload))


@router.post("/setup/sheet")
def survey_sheet(sheet: SheetToRead) -> SheetRead:
    """A sheet's first rows, roles and odd cells under the `choices` so far, and the drafted `plan`."""
    reading = read_sheet(Upload(sheet.name, sheet.data), sheet.choices)
    return SheetRead(reading=reading, plan=plan_of(reading.text) if reading.text else None)


@router.get("/plan")
def get_plan(workspace: Open) -> SetupRequest:
    """The campaign file's `text`, and the fields of the `form` that shows it."""
    return plan_of(get_file(workspace).text)


@router.put("/plan")
def save_plan(workspace: Open, plan: ChangedPlan) -> Recorded | None:
    """Create or change the campaign file from the `form`. Only what differs from `text` is written."""
    upload = Upload(plan.sheet.name, plan.sheet.data) if plan.sheet else None
    save_form(workspace, plan.form, plan.text, None if plan.is_draft else plan.text, upload)
    return Recorded.model_validate(workspace.campaign.record(upload)) if upload else None


def plan_of(text: str) -> SetupRequest:
    return SetupRequest.model_construct(text=text, form=form_of(parse_toml(text, "the campaign file")))


def at_lines(error: NextrunError, text: str) -> list[Fault]:
    """Each fault with its line as its `row`, and in the file's own terms."""
    lines = key_lines(text) if any(fault.field for fault in error.faults) else {}

    def line(key: str) -> int | None:
        return lines.get(key) or (line(key.rpartition(".")[0]) if key else None)

    return [replace(f, message=str(f.message), row=f.row or line(f.field or "")) for f in error.faults]
