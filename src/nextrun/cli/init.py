"""The commands to begin with: watch a demo, and make a campaign file."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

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


def _columns(option: str, help: str) -> Any:
    return Option(option, metavar="COLUMN", help=f"{help} Can be repeated.")


def init(
    file: CampaignFile,
    source: Annotated[
        Path | None, Option("--from", metavar="SHEET", help="Draft it from a sheet of earlier runs.")
    ] = None,
    sheet: SheetOption = None,
    maximize: Annotated[list[str] | None, _columns("--maximize", "An outcome to raise.")] = None,
    minimize: Annotated[list[str] | None, _columns("--minimize", "An outcome to lower.")] = None,
    parameter: Annotated[
        list[str] | None, _columns("--parameter", "Each setting, in place of a guess.")
    ] = None,
    result: Annotated[list[str] | None, _columns("--result", "An outcome without a goal.")] = None,
    extra: Annotated[list[str] | None, _columns("--extra", "A label or other column to only keep.")] = None,
    status: Annotated[
        str | None, Option("--status", metavar="COLUMN", help="Says whether each run worked.")
    ] = None,
    cell: Annotated[
        list[str] | None,
        Option("--cell", metavar="COLUMN:TEXT=VALUE", help="What a cell stands for, as in T:rt=22."),
    ] = None,
    decimal: Annotated[
        str | None, Option("--decimal", metavar="MARK", help="The decimal mark: . or ,")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Take the proposed roles without asking.")] = False,
) -> None:
    """Write a commented campaign file to edit."""
    named = (parameter, maximize, minimize, result, [status] if status else None, extra)
    if source is None and (sheet or cell or decimal or any(named)):
        raise NextrunError(
            "These options describe a sheet of earlier runs. Give it with --from, or leave them out and "
            "edit the file."
        )
    if decimal not in (None, ".", ","):
        raise NextrunError(f"--decimal is . or , and not '{decimal}'.")
    from nextrun.cli.confirm import cell_meanings, confirm, show_roles
    from nextrun.cli.output import check_writable
    from nextrun.drafting import ROLES, Answers, Survey, draft, template
    from nextrun.storage import refuse_leftover

    check_writable(file, ("toml",))
    if file.exists():  # before any question is asked
        raise _exists(file)
    refuse_leftover(file)
    if source is None:
        _create(file, template())
        advise(f"Wrote {file}. Edit it for your process, then get the first runs", "suggest", file, "-n", 4)
        return
    roles = [(name, role) for role, names in zip(ROLES, named, strict=True) for name in names or ()]
    answers = Answers(roles, cell_meanings(cell or ()), sheet=sheet, decimal=decimal)
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() and not (yes or parameter):
        survey = confirm(source, answers)
    else:
        with Working("Reading the sheet"):
            survey = Survey(source, answers)
        show_roles(survey)
        say("To choose other roles, edit the file, or see the options in --help.")
    with Working("Drafting"):
        drafted = draft(survey)
    _create(file, drafted.text)
    say(*drafted.notes)
    advise(f"Wrote {file}. Check its ranges and goals, then record the earlier runs", "record", file, source)


def _create(file: Path, text: str) -> None:
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        raise _exists(file) from None


def _exists(file: Path) -> NextrunError:
    remedy = next_step("Choose another name, or see where that campaign stands", "status", file)
    return NextrunError(f"'{file}' exists already, and was left as it is. {remedy}")
