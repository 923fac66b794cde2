"""The commands to begin with: watch a demo, and make a campaign file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nextrun.cli.console import advise, next_step, say
from nextrun.cli.options import CampaignFile, FormatOption, OutOption, SheetOption, pairs
from nextrun.cli.progress import Working
from nextrun.errors import NextrunError


def demo(
    name: Annotated[str, Argument(metavar="[NAME]", hidden=True)] = "yield-energy",
    runs: Annotated[int | None, Option("--runs", metavar="N", min=1, help="How many runs to make.")] = None,
    n: Annotated[int | None, Option("-n", "--batch", metavar="N", min=1, help="Runs in a batch.")] = None,
    method: Annotated[
        list[str] | None,
        Option("--method", metavar="KEY=VALUE", help="A key of [method], such as acquisition=parego."),
    ] = None,
    seed: Annotated[int, Option("--seed", metavar="N", min=0, help="Seeds the planner and the noise.")] = 0,
    report: Annotated[
        Path | None, Option("--report", metavar="FILE", help="Where to write it. Default: demo-NAME.html.")
    ] = None,
    format: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Run a whole campaign on a simulated process.

    It prints the best runs and writes a report. NAME is one of:

    \b
    yield-energy      two goals that pull apart (the default)
    limited-reactor   limits that the result must meet
    safe-reactor      limits that no run should break
    ten-parameters    many settings at once
    forbidden-middle  a rule that forbids part of a range
    failing-middle    the same part, found only by runs failing there
    flow-reactor      aromatic substitution, with published kinetics
    """
    from nextrun import demos
    from nextrun.analysis import summarize
    from nextrun.cli.output import PAGE_ENDINGS, Output, announce_report, check_writable
    from nextrun.report import write_report
    from nextrun.wording import counted

    chosen = demos.find_demo(name).using(**pairs(method))
    chosen = replace(chosen, runs=runs or chosen.runs, batch=n or chosen.batch)
    page = report or Path(f"demo-{chosen.name}.html")
    check_writable(page, PAGE_ENDINGS)
    with demos.begin(chosen, seed) as campaign:
        output = Output(campaign, format, out)
        say(f"{chosen.title}: {counted(chosen.runs, 'simulated run')}, {chosen.batch:,} at a time.")
        with Working("Running") as progress:
            demos.play(chosen, campaign, progress)
        output.show(campaign.best(), rounded=True)
        with Working("Writing the report"):
            surrogates, others = campaign.surrogates(), demos.comparisons(chosen, seed)
            summary = summarize(surrogates, comparisons=others)
            write_report(page, surrogates, chosen.title, comparisons=others)
    say(summary.headline, *(f"  {label}: {value}" for label, value in summary.rows()))
    advise("To start a campaign of your own", "init", "reactor.toml")
    announce_report(page)


def init(
    file: CampaignFile,
    source: Annotated[
        Path | None, Option("--from", metavar="SHEET", help="Draft it from a sheet of earlier runs.")
    ] = None,
    sheet: SheetOption = None,
    maximize: Annotated[
        list[str] | None, Option("--maximize", metavar="COLUMN", help="An outcome to raise. Can be repeated.")
    ] = None,
    minimize: Annotated[
        list[str] | None, Option("--minimize", metavar="COLUMN", help="An outcome to lower. Can be repeated.")
    ] = None,
    parameter: Annotated[
        list[str] | None,
        Option("--parameter", metavar="COLUMN", help="Name each parameter, in place of a guess."),
    ] = None,
) -> None:
    """Write a commented campaign file to edit."""
    if source is None and (sheet or maximize or minimize or parameter):
        raise NextrunError(
            "--sheet, --maximize, --minimize and --parameter describe a sheet of earlier runs. "
            "Give it with --from, or leave them out and edit the file."
        )
    from nextrun.cli.output import check_writable
    from nextrun.drafting import draft, template

    check_writable(file, ("toml",))
    if source is None:
        _create(file, template())
        advise(f"Wrote {file}. Edit it for your process, then get the first runs", "suggest", file, "-n", 4)
        return
    with Working("Reading the sheet"):
        drafted = draft(
            source, maximize=maximize or (), minimize=minimize or (), parameters=parameter or (), sheet=sheet
        )
    _create(file, drafted.text)
    say(*drafted.notes)
    advise(f"Wrote {file}. Check its ranges and goals, then record the earlier runs", "record", file, source)


def _create(file: Path, text: str) -> None:
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        remedy = next_step("Choose another name, or see where that campaign stands", "status", file)
        raise NextrunError(f"'{file}' exists already, and was left as it is. {remedy}") from None
