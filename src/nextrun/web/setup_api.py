"""The API for making and changing the campaign file."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from nextrun.drafting import Draft, draft, survey_columns
from nextrun.web.campaign_file import hide_secrets, version_of
from nextrun.web.inputs import SHEET_BODY, Sheet, SheetPattern
from nextrun.web.setup_form import SetupForm, form_text
from nextrun.web.workspace import Open, OpenCampaign

router = APIRouter(tags=["The campaign"])

Headers = Annotated[list[str], Query(default_factory=list, description="A header. May be repeated.")]


class CampaignText(BaseModel):
    text: str = Field(
        max_length=1_000_000,
        examples=['[parameters]\ntime = { range = [5, 60] }\n\n[outcomes]\nyield = { goal = "max" }\n'],
    )
    version: str | None = Field(None, description="The version that was edited. A new file has none.")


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
def save_file(workspace: Open, edit: CampaignText) -> CampaignText:
    """Create or replace the campaign file. A file with a mistake is refused, and the old one stays."""
    workspace.save(edit.text, edit.version)
    return get_file(workspace)


@router.post("/setup/form")
def create_from_form(workspace: Open, form: SetupForm) -> CampaignText:
    """Create the campaign file from the fields of the set-up form, as typed."""
    workspace.save(form_text(form), None)
    return get_file(workspace)


@router.post("/setup/columns", openapi_extra=SHEET_BODY)
def list_columns(upload: Sheet, sheet: SheetPattern = None) -> list[str]:
    """The headers of a sheet of earlier data, as a list."""
    return survey_columns(upload, sheet=sheet)


@router.post("/setup/draft", openapi_extra=SHEET_BODY)
def draft_from_sheet(
    upload: Sheet, maximize: Headers, minimize: Headers, parameter: Headers, sheet: SheetPattern = None
) -> Draft:
    """Draft a campaign file from a sheet of earlier data. Gives `text` and `notes`, and saves nothing."""
    return draft(upload, maximize=maximize, minimize=minimize, parameters=parameter, sheet=sheet)
