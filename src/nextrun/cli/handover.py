"""The commands that hand a process over: its operating window, runs that confirm it, and the document."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nextrun.cli.console import advise
from nextrun.cli.experiments import BlankSheetOption, hand_out
from nextrun.cli.options import (
    CampaignFile,
    FixOption,
    FormatOption,
    OutOption,
    fixed_settings,
    open_campaign,
    repeat_fix,
)
from nextrun.cli.progress_bar import Working


def window(
    file: CampaignFile,
    run: Annotated[int | None, Option("--run", metavar="N", help="Take this run as the set-point.")] = None,
    fix: FixOption = None,
    format: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Show the set-point, and ranges that meet every limit.

    This is the operating window, or design space. It allows for what the models do not know yet.
    """
    from nextrun.cli.output import Output

    with open_campaign(file) as campaign:
        output = Output(campaign, format, out)
        with Working("Searching for the window"):
            table = campaign.window(fixed_settings(fix, campaign), run=run)
        output.show(table)
        if len(table):
            at_corners = run is None and campaign.spec.aim == "window"
            chosen = () if run is None else ("--run", run)
            what = "its riskiest corners" if at_corners else "the set-point"
            advise(f"To test {what}", "confirm", file, *chosen, *repeat_fix(fix))


def confirm(
    file: CampaignFile,
    n: Annotated[int, Option("-n", "--batch", metavar="N", help="How many runs; the default is 3.")] = 3,
    run: Annotated[int | None, Option("--run", metavar="N", help="Repeat this run's settings.")] = None,
    fix: FixOption = None,
    format: FormatOption = None,
    out: BlankSheetOption = None,
) -> None:
    """Suggest runs that confirm the answer.

    They repeat the recommended setting or, with aim = "window", test the window's riskiest corners. The
    set-point, window, predictions and limits are stored with them.
    """
    from nextrun.cli.output import check_sheet

    with open_campaign(file) as campaign:
        if out is not None:
            check_sheet(campaign, out)
        with Working("Planning"):
            runs = campaign.confirm(n, run, fixed=fixed_settings(fix, campaign))
        hand_out(campaign, file, runs, format, out)
    advise("Then get the verdict", "confirmations", file)


def confirmations(file: CampaignFile, format: FormatOption = None, out: OutOption = None) -> None:
    """Show each confirmation's verdict and set-point."""
    from nextrun.cli.output import Output

    with open_campaign(file) as campaign:
        output, table = Output(campaign, format, out), campaign.confirmations()
        output.show(table)
    if table.empty:
        advise("There is no confirmation yet. To plan one", "confirm", file)
    elif table["verdict"].iloc[-1] == "confirmed":
        advise("To write the document to sign", "handover", file)


def handover(
    file: CampaignFile,
    confirmation: Annotated[
        int | None, Option("--confirmation", metavar="N", help="Which one; the default is the latest.")
    ] = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Where to write it. mix.toml gives mix-handover.html."),
    ] = None,
) -> None:
    """Write a confirmation's document, to print and sign."""
    from nextrun.cli.output import announce_report, check_report

    with open_campaign(file) as campaign:
        path = out or file.with_name(f"{file.stem}-handover.html")
        check_report(campaign, path, "hand-over document")
        with Working("Writing the document"):
            campaign.handover(path, confirmation)
    announce_report(path, "hand-over document")
