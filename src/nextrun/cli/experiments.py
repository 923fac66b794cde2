"""The commands of the daily round: get runs to do, and record what came of them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nextrun.cli.console import advise, next_step, say
from nextrun.cli.options import (
    CampaignFile,
    FixOption,
    FormatOption,
    SheetOption,
    advise_suggest,
    fixed_settings,
    open_campaign,
    sheet_or_pairs,
)
from nextrun.cli.progress_bar import Working
from nextrun.errors import NextrunError

if TYPE_CHECKING:
    from nextrun.campaign import Campaign
    from nextrun.sheets import Columns

BlankSheetOption = Annotated[
    Path | None,
    Option("--out", "-o", metavar="FILE", help="Also write a sheet to fill in: .xlsx, .csv, .tsv or .json."),
]


def suggest(
    file: CampaignFile,
    n: Annotated[int, Option("-n", "--batch", metavar="N", help="How many runs to suggest.")] = 1,
    fix: FixOption = None,
    format: FormatOption = None,
    out: BlankSheetOption = None,
) -> None:
    """Suggest the next runs.

    They stay pending until you record or cancel them, and later suggestions take them into account.
    A file that holds anything not yet recorded is never overwritten.
    """
    from nextrun.cli.output import check_sheet

    with open_campaign(file) as campaign:
        if out is not None:
            check_sheet(campaign, out)
        with Working("Planning") as progress:
            runs = campaign.hand_out(n, fixed_settings(fix, campaign), progress)
        hand_out(campaign, file, runs.columns, format, out)
        if len(runs) and (earlier := len(campaign.handed_out()) - len(runs)) > 0:
            advise(f"To see these and the {earlier:,} pending from before", "pending", file)


def pending(file: CampaignFile, format: FormatOption = None, out: BlankSheetOption = None) -> None:
    """Show the pending runs, or write their sheet again."""
    from nextrun.cli.output import check_sheet

    with open_campaign(file) as campaign:
        if out is not None:
            check_sheet(campaign, out)
        runs = campaign.handed_out()
        hand_out(campaign, file, runs.columns, format, out)
        if not len(runs):
            advise_suggest("No run is pending. To get the next runs", file, campaign)


def hand_out(
    campaign: "Campaign", file: Path, runs: "Columns", format: FormatOption, out: Path | None
) -> None:
    import pandas as pd

    from nextrun.cli.output import print_table, save_sheet

    spec, numbers = campaign.spec, runs["run"].tolist()
    if out is not None and numbers:  # before printing, which a closed pipe can cut short
        try:
            save_sheet(campaign, campaign.as_sheet(pd.DataFrame(runs), blank=True), out)
        except NextrunError as error:
            again = out.with_stem(f"{out.stem}-2")
            remedy = next_step("The runs are pending. To write their sheet", "pending", file, "--out", again)
            raise NextrunError(f"{error}\n{remedy}") from None
    print_table(_with_predictions(campaign, runs), spec, format)
    if not numbers:
        return
    if out is not None:
        advise("Fill in the results, save the sheet, then record it", "record", file, out)
    else:
        together = {c: name for name, columns in spec.long_curve_columns.items() for c in columns}
        blanks = dict.fromkeys(
            f"{together[o.name]}=...;..." if o.name in together else f"{o.name}=..." for o in spec.asked
        )
        advise("Record each result", "record", file, "--run", numbers[0], *blanks)
        advise("Or get a sheet to fill in", "pending", file, "--out", "runs.xlsx")


def _with_predictions(campaign: "Campaign", runs: "Columns") -> "Columns":
    import numpy as np

    from nextrun.surrogates import with_words  # slow to import

    if not len(runs["run"]):
        return runs
    surrogates = campaign.surrogates()  # not predict(), which refuses a level that the file has since dropped
    with Working("Predicting"):
        predicted = surrogates.predict(surrogates.points[surrogates.runs.number.searchsorted(runs["run"])])
    settings = {str(name): column for name, column in runs.items() if name not in predicted}
    columns = settings | with_words(campaign.spec, predicted)
    return {name: np.asarray(column) for name, column in columns.items()}


def record(
    file: CampaignFile,
    results: Annotated[list[str] | None, Argument(metavar="[SHEET | NAME=VALUE...]", hidden=True)] = None,
    run: Annotated[
        list[int] | None,
        Option("--run", metavar="N", help="The run's number. Repeat it to fail or cancel several."),
    ] = None,
    failed: Annotated[bool, Option("--failed", help="The run gave no result: avoid such settings.")] = False,
    cancel: Annotated[bool, Option("--cancel", help="Set the run aside: it teaches nothing.")] = False,
    reopen: Annotated[bool, Option("--pending", help="Make the run pending again, without results.")] = False,
    erase: Annotated[
        list[str] | None,
        Option("--erase", metavar="NAME", help="Remove a wrong outcome or a note. Repeat it for several."),
    ] = None,
    note: Annotated[str | None, Option("--note", metavar="TEXT", help="Keep a note with the run.")] = None,
    sheet: SheetOption = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the values as read; store nothing.")] = False,
    confirm: Annotated[
        str | None, Option("--confirm", metavar="CODE", help="Make just the changes that a refusal listed.")
    ] = None,
    correct: Annotated[bool, Option("--correct", help="Replace every stored value that differs.")] = False,
    new: Annotated[
        bool,
        Option("--new", help="Rows that look familiar are other runs: replicates, or old data."),
    ] = False,
    skip_unknown: Annotated[
        bool, Option("--skip-unknown", help="Leave out the samples that no run is named after.")
    ] = False,
    request_id: Annotated[
        str | None,
        Option("--request-id", metavar="ID", help="For scripts: a repeat with this ID does nothing."),
    ] = None,
) -> None:
    """Record results from a sheet, or type them in.

    A sheet goes in whole or not at all. Recording it again adds only what is new.

    \b
    nextrun record reactor.toml runs.xlsx
    nextrun record reactor.toml --run 12 yield=81.5 energy=140
    nextrun record reactor.toml --run 13 --failed --note "blocked tube"
    nextrun record reactor.toml --run 12 --erase energy
    """
    from nextrun.recording import Conflict

    given = sheet_or_pairs(results or [], sheet)
    marked = _marks({"failed": failed, "cancelled": cancel, "pending": reopen}, note)
    if isinstance(given, Path) and (run or marked or erase):
        raise NextrunError(
            f"'{given}' would be read as a sheet, which has its own columns for run, status and note. "
            "Leave out --run, --failed, --cancel, --pending, --erase and --note, "
            "or type the results as in yield=81.5."
        )
    if (reopen or erase) and (not run or given or (note and reopen) or (erase and marked)):
        raise NextrunError(
            "--pending and --erase each take --run N and nothing else. Record new values afterwards."
        )
    with open_campaign(file) as campaign:
        source = given if isinstance(given, Path) else _typed_rows(run or [], given, marked, bool(erase))
        try:
            with Working("Recording"):
                receipt = campaign.record(
                    source,
                    sheet=sheet,
                    dry_run=dry_run,
                    correct=correct or reopen or bool(erase),
                    new=new,
                    skip_unknown=skip_unknown,
                    confirm=confirm,
                    erase=dict.fromkeys(run or (), erase) if erase else None,
                    request_id=request_id,
                )
        except Conflict as conflict:
            _show_as_read(campaign, conflict.rows)
            if conflict.confirm is None:
                raise
            raise NextrunError(
                f"{conflict}\nTo make these changes and no others, even if someone else records meanwhile, "
                f"give the command again with --confirm {conflict.confirm}"
            ) from None
        _show_as_read(campaign, receipt.rows)
        say(*receipt.messages)
        if dry_run and receipt.changed:
            say("To record it, give the command again without --dry-run.")
        elif waiting := len(campaign.handed_out()):
            advise(f"To see the {waiting:,} still pending", "pending", file)
        else:
            advise("To see where the campaign stands", "status", file)
            advise_suggest("To get the next runs", file, campaign)


def _show_as_read(campaign: "Campaign", rows: Sequence[Mapping[str, object]]) -> None:
    import pandas as pd

    from nextrun.cli.output import print_table

    if rows:
        print_table(pd.DataFrame(list(rows), dtype=object), campaign.spec, None)


def _marks(statuses: Mapping[str, bool], note: str | None) -> dict[str, str]:
    """The options that stand for a sheet's columns."""
    if sum(statuses.values()) > 1:
        raise NextrunError(
            "Choose --failed (it gave no result), --cancel (it does not count) "
            "or --pending (it is still to do)."
        )
    marks = {"status": next(filter(statuses.get, statuses), None), "note": note}
    return {name: value for name, value in marks.items() if value is not None}


def _typed_rows(
    numbers: list[int], values: dict[str, str], marked: dict[str, str], erases: bool
) -> list[dict[str, object]]:
    if not (values or marked or erases) or not (values or numbers):
        raise NextrunError(
            "There is nothing to record. Give a sheet, or --run N with results as in yield=81.5, "
            "with --failed or with --cancel."
        )
    if values and len(numbers) > 1:
        raise NextrunError("Typed results belong to one run. Give --run once, or record a sheet.")
    for name in values:
        if name.lower() in marked or (numbers and name.lower() == "run"):
            raise NextrunError(
                f"{name}={values[name]} repeats what --run, --failed, --cancel or --note says."
            )
    return [{**values, **marked, "run": number} for number in numbers] or [{**values, **marked}]
