"""Saves the form, or gives all its mistakes and questions in one round."""

from contextlib import suppress

from nextrun.errors import Fault, NextrunError
from nextrun.runs import Runs
from nextrun.sheets import Upload
from nextrun.web.campaign_file import Stale
from nextrun.web.form_change import Change
from nextrun.web.form_fields import SetupForm
from nextrun.web.form_questions import questions, sheet_questions, with_offers
from nextrun.web.saving import checked
from nextrun.web.workspace import Workspace


def save_form(
    workspace: Workspace, form: SetupForm, base: str, seen: str | None, sheet: Upload | None
) -> None:
    """`base` is the text that the form showed: the file as it was `seen`, or a draft for a new one."""
    runs = stored_runs(workspace)
    change = Change(base, form, "columns" if sheet else "was" if runs is not None else None)
    faults = [*change.faults, *(() if runs is None else questions(change, runs))]
    try:
        replacement = checked(workspace, change.text, seen)
    except NextrunError as error:
        if isinstance(error, Stale) or not (error.faults or faults):
            raise
        faults += change.placed(error.faults)
        if not faults:
            raise
    if not faults and sheet is not None:
        try:
            replacement.try_sheet(sheet)
        except NextrunError as error:
            if not (faults := sheet_questions(change, error.faults)):
                raise
    if faults:
        faults = sorted((with_offers(fault, change) for fault in faults), key=_order_on_the_form)
        raise NextrunError("Nothing was saved. Put the marked fields right.", faults)
    replacement.write()


def _order_on_the_form(fault: Fault) -> tuple[int, int]:
    parts, part = list(SetupForm.model_fields), (fault.field or "").partition(".")[0]
    return parts.index(part) if part in parts else len(parts), fault.row or 0


def stored_runs(workspace: Workspace) -> Runs | None:
    """If there are any, and the file as it stands can read them."""
    with suppress(NextrunError):
        runs = workspace.campaign.surrogates().runs
        return runs if len(runs.number) else None
    return None
