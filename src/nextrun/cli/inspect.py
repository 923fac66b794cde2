"""The commands that read a campaign and change nothing."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nextrun.cli.console import advise, say
from nextrun.cli.options import (
    CampaignFile,
    FixOption,
    Format,
    FormatOption,
    OutOption,
    SheetOption,
    advise_suggest,
    fixed_settings,
    open_campaign,
    repeat_fix,
    sheet_or_pairs,
)
from nextrun.cli.progress_bar import Working

if TYPE_CHECKING:
    from nextrun.analysis import Summary
    from nextrun.spec import Spec

BATCHES_SHOWN = 20


def runs(file: CampaignFile, format: FormatOption = None, out: OutOption = None) -> None:
    """List every run, with its status and results."""
    from nextrun.cli.output import Output

    with open_campaign(file) as campaign:
        Output(campaign, format, out).show(table := campaign.runs(), as_sheet=True)
        if not len(table):
            advise_suggest("There are no runs yet. To get the first ones", file, campaign)


def best(
    file: CampaignFile,
    model: Annotated[bool, Option("--model", help="Give the recommended set-point, tried or not.")] = False,
    fix: FixOption = None,
    format: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Show the best run, or the best trade-offs, within all limits.

    Replicates are averaged. Beside each measured value stands the model's estimate.
    """
    from nextrun.cli.output import Output

    with open_campaign(file) as campaign:
        output = Output(campaign, format, out)
        with Working("Fitting the models"):
            table = campaign.best(fixed=fixed_settings(fix, campaign), model=model)
        output.show(table, rounded=True)
    if len(table):
        advise("To see this in figures", "report", file, *repeat_fix(fix))
    else:
        advise("To see what is missing", "status", file, *repeat_fix(fix))


def status(
    file: CampaignFile, fix: FixOption = None, format: FormatOption = None, out: OutOption = None
) -> None:
    """Sum up the campaign, and say whether to go on."""
    import pandas as pd

    from nextrun.campaign.frames import SUMMARY_COLUMNS
    from nextrun.cli.output import Output

    with open_campaign(file) as campaign:
        output = Output(campaign, format, out)
        with Working("Fitting the models"):
            summary = campaign.status(fixed=fixed_settings(fix, campaign))
        if out is None and format in (None, Format.table):
            _print_summary(summary, campaign.spec)
        else:
            advice = [("Advice", sentence) for sentence in summary.advice]
            rows = [("Summary", summary.headline), *summary.rows(), *advice]
            output.show(pd.DataFrame(rows, columns=SUMMARY_COLUMNS))
        finished_window = summary.gain.stop and campaign.spec.aim == "window"
        confirmed = finished_window and len(campaign.confirmations()) > 0
    if summary.counts["pending"]:
        advise("To see the pending runs", "pending", file)
    elif confirmed:
        advise("To write the document", "handover", file, *repeat_fix(fix))
    elif finished_window:
        advise("To confirm the window", "confirm", file, *repeat_fix(fix))
    elif summary.gain.stop:
        advise("To write the report", "report", file, *repeat_fix(fix))
    else:
        advise_suggest("To get the next runs", file, campaign, fix)


def _print_summary(summary: "Summary", spec: "Spec") -> None:
    from nextrun.cli.output import print_facts, print_table

    print_facts([("", summary.headline), ("", summary.next_step)])
    print_facts(summary.rows())
    if len(summary.ends) > 1:
        print("The ends of the front:")
        print_table(summary.ends.drop(columns=_estimates(spec)), spec, Format.table, rounded=True)
        print()
    if len(summary.batches) and spec.aim != "learn":
        which = f"the last {BATCHES_SHOWN} batches" if len(summary.batches) > BATCHES_SHOWN else "each batch"
        print(f"The best of {which}:")
        print_table(summary.batches.tail(BATCHES_SHOWN), spec, Format.table, rounded=True)
        print()
    if summary.other_advice:
        print_facts([("-", sentence) for sentence in summary.other_advice])


def _estimates(spec: "Spec") -> list[str]:
    return [outcome.name + suffix for outcome in spec.outcomes for suffix in ("_predicted", "_sd")]


def effects(
    file: CampaignFile,
    outcome: Annotated[str | None, Option("--outcome", metavar="NAME", help="Only this outcome.")] = None,
    every: Annotated[bool, Option("--all", help="List every curvature and interaction.")] = False,
    fix: FixOption = None,
    format: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Show which parameters matter, and by how much.

    An effect is the change from the low end of a range to the high end, with a 90% interval.
    a:b is an interaction, and a:a is curvature.
    """
    from nextrun.analysis import Ranking
    from nextrun.analysis.effects import Effects
    from nextrun.cli.output import Output

    with open_campaign(file) as campaign:
        output = Output(campaign, format, out)
        with Working("Fitting the models"):
            found = Effects(Ranking(campaign.surrogates(), fixed_settings(fix, campaign)))
            to_read = out is None and format in (None, Format.table)
            table = found.table(outcome, rounded=to_read, brief=to_read and not every)
        blank = [name for name in ("level", "note") if to_read and not any(table[name])]
        output.show(table.drop(columns=blank))
        if table.empty:
            advise_suggest("To get runs", file, campaign, fix)


def history(
    file: CampaignFile,
    run: Annotated[int | None, Option("--run", metavar="N", help="Show only this run's changes.")] = None,
    format: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Show who changed what and when, with the old values."""
    from nextrun.cli.output import Output

    with open_campaign(file) as campaign:
        Output(campaign, format, out).show(table := campaign.history(run))
    if not len(table):
        advise("Nothing has been changed yet. To see the runs", "runs", file)


def predict(
    file: CampaignFile,
    settings: Annotated[list[str], Argument(metavar="SHEET | NAME=VALUE...", hidden=True)],
    sheet: SheetOption = None,
    fix: FixOption = None,
    format: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Predict the outcomes of settings, without running them.

    \b
    nextrun predict reactor.toml settings.csv
    nextrun predict reactor.toml temperature=110 pressure=45
    """
    from nextrun.cli.output import Output

    given = sheet_or_pairs(settings, sheet)
    with open_campaign(file) as campaign:
        output = Output(campaign, format, out)
        with Working("Fitting the models"):
            table = campaign.predict(given, fixed=fixed_settings(fix, campaign), sheet=sheet)
        output.show(table)
        unknown = [
            o.name
            for o in campaign.spec.measured
            if o.name not in campaign.spec.hidden and table[f"{o.name}_predicted"].isna().any()
        ]
    if unknown:
        say(f"There is no prediction for {', '.join(unknown)} until a result is recorded.")


def report(
    file: CampaignFile,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Where to write it. reactor.toml gives reactor.html."),
    ] = None,
    fix: FixOption = None,
) -> None:
    """Write one HTML page with the answer, advice and figures."""
    from nextrun.cli.output import announce_report, check_report

    with open_campaign(file) as campaign:
        path = out or file.with_suffix(".html")
        check_report(campaign, path)
        with Working("Writing the report"):
            campaign.report(path, fixed=fixed_settings(fix, campaign))
    announce_report(path)
