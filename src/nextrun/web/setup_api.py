"""The API for making and changing the campaign file."""

import threading
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import Base64Bytes, BaseModel, Field

from nextrun.campaign import Campaign
from nextrun.campaign.state import check_edit
from nextrun.drafting import ROLES, Answers, Draft, Proposal, Survey, draft
from nextrun.errors import NextrunError
from nextrun.loader import parse_spec
from nextrun.sheets import Upload, write_bytes
from nextrun.spec import Spec
from nextrun.storage import refuse_leftover
from nextrun.web.api import Recorded
from nextrun.web.campaign_file import accept_edit, check_seen, hide_secrets, version_of
from nextrun.web.inputs import SHEET_BODY, Sheet, SheetPattern
from nextrun.web.setup_form import SetupForm, form_text
from nextrun.web.workspace import Open, OpenCampaign, Workspace

router = APIRouter(tags=["The campaign"])

Headers = Annotated[list[str], Query(default_factory=list, description="A header. May be repeated.")]

_saving = threading.Lock()


class CampaignText(BaseModel):
    text: str = Field(
        max_length=1_000_000,
        examples=['[parameters]\ntime = { range = [5, 60] }\n\n[outcomes]\nyield = { goal = "max" }\n'],
    )
    version: str | None = Field(None, description="The version that was edited. A new file has none.")


class Edit(CampaignText):
    seen: str | None = Field(None, description="The text that was edited, in place of its `version`.")


class NewCampaign(CampaignText):
    name: str = Field(description="The sheet's file name.")
    data: Base64Bytes = Field(description="The sheet's bytes, in Base64.")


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
    _save(workspace, edit)
    return get_file(workspace)


@router.post("/setup/form")
def create_from_form(workspace: Open, form: SetupForm) -> CampaignText:
    """Create the campaign file from the fields of the set-up form, as typed."""
    _save(workspace, Edit.model_construct(text=form_text(form)))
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
    _save(workspace, Edit.model_construct(text=new.text), upload)
    return Recorded.model_validate(workspace.campaign.record(upload))


def _save(workspace: Workspace, edit: Edit, sheet: Upload | None = None) -> None:
    """Replace the campaign file, or create it, unless that would leave the campaign broken."""
    path = workspace.path
    with _saving:
        original = workspace.text()
        if original and hide_secrets(original) == edit.text:  # sent twice, or nothing was changed
            parse_spec(original, path.parent)
            return
        check_seen(original, edit.seen, edit.version, path.name)
        text = accept_edit(edit.text, original, path.parent)
        spec = parse_spec(text, path.parent)
        refuse_leftover(path)
        try:
            campaign = workspace.campaign
        except NextrunError:  # the file is missing or broken, but there may be runs
            check_edit(path, spec)
        else:
            campaign.check(spec)
        if sheet is not None:
            _try_sheet(spec, sheet)
        write_bytes(path, text.encode())


def _try_sheet(spec: Spec, sheet: Upload) -> None:
    # Other files play no part in recording, and a dict would look for them in another folder.
    parameters = {
        name: keys | {"descriptors": None, "smiles": None}
        for name, keys in spec.document["parameters"].items()
    }
    for parameter in (p for p in spec.parameters if isinstance(parameters[p.name].get("values"), str)):
        parameters[parameter.name]["values"] = parameter.values
    document = spec.document | {"parameters": parameters, "candidates": None, "related": None}
    with Campaign(document, ":memory:") as trial:
        trial.record(sheet, dry_run=True)
